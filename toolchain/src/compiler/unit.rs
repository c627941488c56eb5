//! Compiles one source file: to PTX, to an object file, or only through the preprocessor.

use super::architectures::DeviceCode;
use super::dependencies::Reads;
use super::flags::{Flags, Language};
use super::ir::UNOPTIMISED_IR;
use super::toolchain::{report, run};
use super::translate::Translated;
use super::{BuildOptions, Toolchain, headers, ptx, read, write};
use crate::device_link::Interface;
use crate::{Result, fatbin};
use std::hash::Hash;
use std::path::{Path, PathBuf};

/// clang registers no device code for a file that has only functions, and no kernel or variable.
const ANCHOR: &str = "__attribute__((used)) static __device__ char __fermisim_anchor;\n";
const OPTIMISED_IR_TO_OBJECT: [&str; 7] =
    ["-xir", "-c", "-w", "-O2", "-fPIC", "-Xclang", "-disable-llvm-passes"];

/// Whether `path` names source code for the device.
pub fn is_device_source(path: &Path) -> bool {
    Language::of(path) == Some(Language::Cuda) || is_opencl(path) || Translated::of(path).is_some()
}

pub fn is_opencl(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("cl"))
}

impl Toolchain {
    /// The PTX of a file of OpenCL C, HLSL or Brook+, or of a CUDA file's device code.
    pub fn ptx(&self, source: &Path, options: &BuildOptions) -> Result<String> {
        if let Some(language) = Translated::of(source) {
            return self.translated_ptx(source, language, options);
        }
        let is_opencl = is_opencl(source);
        let (toolchain, mut flags) = match is_opencl {
            true => self.for_opencl(options)?,
            false => (self.clone(), Flags::device(options, &headers::unpack(&self.cache)?)),
        };
        flags.add(["-S"]).add(UNOPTIMISED_IR);
        let product =
            self.cache.file("module.ptx", &toolchain.recipe(source, &flags), |output| {
                let reads = match is_opencl {
                    true => toolchain.compile_opencl(source, &flags, output, options.capability)?,
                    false => toolchain.compile(source, &flags, output)?,
                };
                toolchain.finish_device_code(source, output, options)?;
                Ok(reads)
            })?;
        self.read_ptx(&product, options)
    }

    pub(super) fn read_ptx(&self, path: &Path, options: &BuildOptions) -> Result<String> {
        let is_users = |file: &str| self.is_users(file.as_ref());
        Ok(ptx::finish(&String::from_utf8_lossy(&read(path)?), is_users, options))
    }

    /// An object file in the cache. That of a CUDA file carries the PTX.
    pub fn object(
        &self,
        source: &Path,
        language: Language,
        options: &BuildOptions,
    ) -> Result<PathBuf> {
        let (compiler, mut host) = self.for_host(language, options)?;
        let device =
            (language == Language::Cuda).then(|| self.device_recipe(options)).transpose()?;
        self.cache.file(
            "unit.o",
            &compiler.recipe(source, (&host, device)),
            |output| match language {
                Language::Cuda => self.compile_cuda(source, options, host, output),
                _ => compiler.compile_host(source, host.add(["-c"]), output),
            },
        )
    }

    /// A CUDA file's device code for all its architectures, as a file in the cache.
    pub fn fat_binary(&self, source: &Path, options: &BuildOptions) -> Result<PathBuf> {
        self.cache.file(
            "unit.fatbin",
            &self.recipe(source, self.device_recipe(options)?),
            |output| {
                let code = self.device_code(source, options, output)?;
                write(output, fatbin::write(&code.modules)).map(|()| code.reads)
            },
        )
    }

    /// All that decides what device code a source file gives.
    fn device_recipe(&self, options: &BuildOptions) -> Result<impl Hash> {
        let flags = Flags::device(options, &headers::unpack(&self.cache)?);
        let BuildOptions { targets, max_registers, bypass_l1, relocatable, .. } = options;
        Ok((flags, targets, max_registers, bypass_l1, relocatable))
    }

    fn compile_cuda(
        &self,
        source: &Path,
        options: &BuildOptions,
        mut host: Flags,
        output: &Path,
    ) -> Result<Reads> {
        let DeviceCode { modules, mut reads } = self.device_code(source, options, output)?;
        let embedded = output.with_extension("fatbin");
        host.add(["-Xclang", "-fcuda-include-gpubinary"]).add_with("-Xclang", &embedded);
        if !options.relocatable {
            write(&embedded, fatbin::write(&modules))?;
            reads.merge(self.compile(source, host.add(["-c"]), output)?);
            return Ok(reads);
        }
        write(&embedded, fatbin::write_relocatable(&modules))?;
        let (anchor, ir) = (output.with_extension("h"), output.with_extension("ll"));
        write(&anchor, ANCHOR)?;
        host.add_with("-include", anchor);
        reads.merge(self.compile(source, host.add(["-S", "-emit-llvm"]), &ir)?);
        let interface = Interface::of(modules.iter().map(|(_, ptx)| ptx.as_str()));
        write(&ir, interface.add_to(&String::from_utf8_lossy(&read(&ir)?)))?;
        let mut command = self.command();
        command.args(OPTIMISED_IR_TO_OBJECT).arg("-o").args([output, &ir]);
        run(&mut command, &format!("`{}` does not compile", source.display())).map(|_| reads)
    }

    /// The source as the compiler of host code sees it.
    pub fn preprocess(
        &self,
        source: &Path,
        language: Language,
        options: &BuildOptions,
    ) -> Result<Vec<u8>> {
        let scratch = self.cache.scratch()?;
        let output = scratch.path().join("unit.i");
        let (compiler, mut flags) = self.for_host(language, options)?;
        compiler.compile_host(source, flags.add(["-E"]), &output)?;
        read(&output)
    }

    /// The headers that `source` includes, but for ours, which may leave the cache at any time.
    pub fn headers_of(
        &self,
        source: &Path,
        options: &BuildOptions,
        with_system: bool,
    ) -> Result<Vec<PathBuf>> {
        let language = options.language_of(source).unwrap_or(Language::Cuda);
        let (compiler, flags) = self.for_host(language, options)?;
        let files = match compiler.list_files(source, &flags)? {
            Ok(files) => files,
            Err(failed) => {
                return report(failed, &format!("`{}` does not compile", source.display()))
                    .map(|_| Vec::new());
            }
        };
        let is_listed =
            |path: &PathBuf| self.is_users(path) || (with_system && !self.cache.holds(path));
        Ok(files.into_iter().filter(|path| path != source).filter(is_listed).collect())
    }
}
