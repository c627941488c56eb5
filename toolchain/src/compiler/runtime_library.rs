//! Builds our runtime library, in each form in which a program may meet it.

use super::dependencies::{Reads, Stamp};
use super::flags::Flags;
use super::toolchain::run;
use super::{Toolchain, cannot, headers, read, write};
use crate::{Error, Result};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const FLAGS: [&str; 4] = ["-O1", "-fPIC", "-pthread", "-w"];
const FAILURE: &str = "the runtime library does not compile";

/// The C library that programs link to in place of NVIDIA's. Whoever answers its calls supplies it.
pub struct RuntimeLibrary {
    /// The major version of CUDA whose calls our own headers declare.
    pub own_abi: u32,
    /// Its source, for programs that expect the structures of CUDA `abi` and import `missing` too.
    pub source: fn(abi: u32, missing: &[String]) -> String,
    /// Whether every build of it has a working function of this name.
    pub implements: fn(&str) -> bool,
}

impl Toolchain {
    /// As an object file. A program started directly runs itself under `simulator`, if given.
    pub(super) fn runtime_object(
        &self,
        library: &RuntimeLibrary,
        simulator: Option<&Path>,
    ) -> Result<PathBuf> {
        let (mut flags, source) = (Flags::default(), || (library.source)(library.own_abi, &[]));
        flags.add(FLAGS).add(["-c"]);
        flags.add(simulator.map(|path| format!("-DFERMISIM_PATH=\"{}\"", c_string(path))));
        // The key has this executable's stamp in place of the source, which the executable fixes.
        // Generating the source would take longer than a small kernel does.
        let origin =
            std::env::current_exe().and_then(|path| Stamp::of(&path)).map_err(|_| source());
        self.cache.file("runtime.o", &(&self.identity, &flags, origin), |output| {
            self.compile_text(&source(), &flags, output)
        })
    }

    /// The C `source` as the shared library `name`, with its symbols versioned as NVIDIA's are.
    pub(crate) fn shared_library(
        &self,
        name: &str,
        soname: &str,
        source: &str,
        needs: Option<&Path>,
    ) -> Result<PathBuf> {
        if !soname.chars().all(|c| c.is_ascii_alphanumeric() || c == '.') {
            return Err(Error::input(format!("`{soname}` is not a name of NVIDIA's runtime")));
        }
        self.cache.file(name, &(&self.identity, soname, source, needs), |output| {
            let versions = output.with_extension("map");
            // The clocks get no version, so that they can stand in for the C library's.
            write(&versions, format!("{soname} {{ global: cu*; __cu*; }};\n"))?;
            let mut flags = Flags::default();
            flags.add(FLAGS).add(["-shared", &format!("-Wl,-soname,{soname}")]);
            flags.add(["-Xlinker", "--version-script"]).add_with("-Xlinker", versions);
            flags.add(["-Wl,--no-as-needed"]).add(needs).add(["-lm", "-ldl"]);
            self.compile_text(source, &flags, output)
        })
    }

    fn compile_text(&self, source: &str, flags: &Flags, output: &Path) -> Result<Reads> {
        let path = output.with_extension("c");
        write(&path, source)?;
        run(self.command().arg(&path).args(&flags.0).arg("-o").arg(output), FAILURE)?;
        Ok(Reads::default())
    }

    /// Writes a folder laid out as NVIDIA's toolkit is, for Makefiles that look inside one.
    pub fn write_toolkit(
        &self,
        folder: &Path,
        library: &RuntimeLibrary,
        simulator: &Path,
    ) -> Result<()> {
        let nvcc = folder.join("bin/nvcc");
        let quoted = simulator.to_string_lossy().replace('\'', r"'\''");
        let is_ours = read(&nvcc).is_ok_and(|script| script.ends_with(b" cc \"$@\"\n"));
        if !is_ours && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::input(format!("`{}` is not empty", folder.display()))
                .hint("name a new folder"));
        }
        let archive = read(&self.archive(&[self.runtime_object(library, Some(simulator))?])?)?;
        let libraries = self.toolkit_libraries()?;
        let _whole = crate::cleanup::hold();
        for name in ["bin", "lib", "lib64"].map(|name| folder.join(name)) {
            fs::create_dir_all(&name).map_err(|error| cannot("create", &name, &error))?;
        }
        write(&nvcc, format!("#!/bin/sh\nexec '{quoted}' cc \"$@\"\n"))?;
        fs::set_permissions(&nvcc, Permissions::from_mode(0o755))
            .map_err(|error| cannot("write", &nvcc, &error))?;
        for name in ["lib/libcudart.a", "lib/libcuda.a", "lib64/libcudart.a", "lib64/libcuda.a"] {
            write(&folder.join(name), &archive)?;
        }
        for (name, contents) in libraries {
            write(&folder.join("lib").join(&name), &contents)?;
            write(&folder.join("lib64").join(&name), &contents)?;
        }
        headers::write_into(&folder.join("include"))
    }
}

/// `path` as the inside of a C string.
fn c_string(path: &Path) -> String {
    path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect()
}
