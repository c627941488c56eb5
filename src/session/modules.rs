//! Modules from text and from files, and their launches.

use super::Session;
use crate::build_error::from_toolchain;
use crate::workload::{build_options, read_module};
use crate::{Device, Error, Kernel, Launch, Module, Result, files};
use fermisim_toolchain::compiler::{Text, check_nd_range, is_opencl, keep_diagnostics};
use fermisim_toolchain::{BuildOptions, Toolchain, Variables};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Cuda,
    OpenCl,
    Hlsl,
    Brook,
    Ptx,
}

impl Language {
    pub fn named(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "cuda" => Ok(Self::Cuda),
            "opencl" => Ok(Self::OpenCl),
            "hlsl" => Ok(Self::Hlsl),
            "brook" | "brook+" => Ok(Self::Brook),
            "ptx" => Ok(Self::Ptx),
            _ => Err(Error::input(format!("`{name}` is not a language"))
                .hint("write `cuda`, `opencl`, `hlsl`, `brook` or `ptx`")),
        }
    }

    /// By the word with which each declares a kernel.
    pub fn of_text(text: &str) -> Self {
        let has_line = |start: &str| text.lines().any(|line| line.trim_start().starts_with(start));
        match () {
            _ if text.contains("__global__") => Self::Cuda,
            _ if has_line(".version") || text.contains(".entry ") => Self::Ptx,
            _ if text.to_ascii_lowercase().contains("numthreads") && text.contains("SV_") => {
                Self::Hlsl
            }
            _ if text.contains("[numthreads") => Self::Hlsl,
            _ if text.contains("<>") || has_line("reduce void") => Self::Brook,
            _ if text.contains("__kernel") || text.contains("kernel void") => Self::OpenCl,
            _ => Self::Cuda,
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Cuda => "cu",
            Self::OpenCl => "cl",
            Self::Hlsl => "hlsl",
            Self::Brook => "br",
            Self::Ptx => "ptx",
        }
    }
}

#[derive(Default)]
pub struct Compilation {
    pub defines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    pub fast_math: bool,
    pub clang: Option<PathBuf>,
    pub flags: Vec<String>,
}

pub struct Compiled {
    pub module: Module,
    pub ptx: String,
    pub is_opencl: bool,
}

impl Compilation {
    fn options(&self, device: &Device, is_checked: bool) -> BuildOptions {
        let mut options = build_options(device);
        options.defines.extend_from_slice(&self.defines);
        BuildOptions {
            include_dirs: self.include_dirs.clone(),
            fast_math: self.fast_math,
            clang: self.clang.clone(),
            flags: self.flags.clone(),
            // They tell the types of a kernel's parameters.
            variables: Variables::Described,
            is_checked,
            ..options
        }
    }
}

impl Session {
    /// Also returns what the compiler has said.
    pub fn compile(
        &mut self,
        text: &str,
        language: Language,
        compilation: &Compilation,
    ) -> (Result<Compiled>, String) {
        let number = self.modules + 1;
        let stem = if number == 1 { "kernel".into() } else { format!("kernel{number}") };
        let name = format!("{stem}.{}", language.suffix());
        if language == Language::Ptx {
            return (self.load(&name, text.into(), false), String::new());
        }
        let mut options = self.build_options(compilation);
        options.include_dirs.push(".".into());
        let source = Text { name: &name, text, headers: &[] };
        let (ptx, diagnostics) = source.compile(&options, Toolchain::ptx);
        let compiled = ptx.map_err(from_toolchain).and_then(|ptx| {
            self.load(&format!("PTX of {name}"), ptx, language == Language::OpenCl)
        });
        (compiled.inspect(|compiled| compiled.module.keep_source(&name, text)), diagnostics)
    }

    /// As [`Self::compile`], in the language of the file's suffix.
    pub fn compile_file(
        &mut self,
        path: &Path,
        compilation: &Compilation,
    ) -> (Result<Compiled>, String) {
        files::forget_files();
        let options = self.build_options(compilation);
        let (read, diagnostics) = keep_diagnostics(|| read_module(path, &options));
        self.sources.look_beside(path);
        (read.and_then(|(name, ptx)| self.load(&name, ptx, is_opencl(path))), diagnostics)
    }

    fn build_options(&mut self, compilation: &Compilation) -> BuildOptions {
        let is_checked = self.gpu.driver().checks().memory;
        compilation.options(self.gpu.device(), is_checked)
    }

    fn load(&mut self, name: &str, ptx: String, is_opencl: bool) -> Result<Compiled> {
        let module = self.gpu.load(name, &ptx)?;
        self.modules += 1;
        Ok(Compiled { module, ptx, is_opencl })
    }

    /// Queues a kernel. One of OpenCL has the dimensions that its sizes were written with.
    pub fn launch(
        &mut self,
        kernel: &Kernel,
        launch: Launch,
        nd_range: Option<([u32; 3], [u32; 3], u32)>,
    ) -> Result<()> {
        let Some((groups, items, dimensions)) = nd_range else {
            return self.gpu.launch(kernel, &launch);
        };
        check_nd_range(groups, items).map_err(from_toolchain)?;
        self.gpu.launch(kernel, &launch.work_dimensions(dimensions))
    }
}
