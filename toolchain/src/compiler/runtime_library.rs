//! Builds our runtime library, in each form in which a program may meet it.

use super::cache::digest;
use super::dependencies::{Reads, Stamp};
use super::flags::Flags;
use super::toolchain::run;
use super::{Toolchain, write};
use crate::{Error, Result};
use std::hash::Hash;
use std::path::{Path, PathBuf};

const FLAGS: [&str; 4] = ["-O1", "-fPIC", "-pthread", "-w"];
const FAILURE: &str = "the runtime library does not compile";

/// The C library that programs link to in place of NVIDIA's. Whoever answers its calls supplies it.
pub struct RuntimeLibrary {
    /// The major version of CUDA whose calls our own headers declare.
    pub own_abi: u32,
    /// Its source, for programs that expect the structures of CUDA `abi` and import `missing` too.
    pub source: fn(abi: u32, missing: &[String]) -> String,
    /// The source of the installable client driver, which OpenCL's loader finds.
    pub opencl_driver: fn() -> String,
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
        self.cache.file("runtime.o", &(&self.identity, &flags, origin(source)), |output| {
            self.compile_text(&source(), &flags, output)
        })
    }

    /// OpenCL's driver, and a folder of vendors that names it alone.
    pub(crate) fn opencl_driver(&self, library: &RuntimeLibrary) -> Result<[PathBuf; 2]> {
        const NAME: &str = "libfermisim-opencl.so";
        let (mut flags, source) = (Flags::default(), library.opencl_driver);
        flags.add(FLAGS).add(["-shared", "-Wl,--no-as-needed", "-ldl"]);
        let driver = self.cache.file(NAME, &(&self.identity, origin(source)), |output| {
            self.compile_text(&source(), &flags, output)
        })?;
        let line = [driver.as_os_str().as_encoded_bytes(), b"\n"].concat();
        let fill = |folder: &Path| write(&folder.join("fermisim.icd"), &line);
        Ok([driver, self.cache.folder(&digest(&line), fill)?])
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
}

/// For a key of the cache: this executable's stamp, in place of the `source` that the executable
/// fixes. Generating that would take longer than a small kernel does.
fn origin(source: impl FnOnce() -> String) -> impl Hash {
    crate::own_command().and_then(|path| Stamp::of(&path)).map_err(|_| source())
}

/// `path` as the inside of a C string.
fn c_string(path: &Path) -> String {
    path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect()
}
