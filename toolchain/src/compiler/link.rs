//! Builds a host program from its sources and objects.

use super::dependencies::Reads;
use super::flags::Flags;
use super::invoke::as_operand;
use super::options::is_compiled;
use super::toolchain::run;
use super::{BuildOptions, RuntimeLibrary, Toolchain, cannot, libraries};
use crate::{Error, Result};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;

/// NVIDIA's libraries that ours stands for.
const RUNTIME_LIBRARIES: [&str; 4] = ["-lcuda", "-lcudart", "-lcudart_static", "-lcudadevrt"];

pub(crate) fn is_buildable(path: &Path, options: &BuildOptions) -> bool {
    is_compiled(path) || options.language_of(path).is_some()
}

/// Refuses what is not a source file, an object file or a library.
pub fn check_input(path: &Path, options: &BuildOptions) -> Result<()> {
    let found = path.metadata().map_err(|error| cannot("read", path, &error))?;
    if found.is_file() && is_buildable(path, options) {
        return Ok(());
    }
    Err(Error::input(format!("`{}` is not a .cu, .cpp, .c, .o, .a or .so file", path.display())))
}

impl Toolchain {
    /// The object files of `inputs`, in order. The sources among them are compiled in parallel.
    pub fn objects(&self, inputs: &[PathBuf], options: &BuildOptions) -> Result<Vec<PathBuf>> {
        let object = |input: &PathBuf| match options.language_of(input) {
            Some(language) => self.object(input, language, options),
            None => Ok(input.clone()),
        };
        match inputs {
            [only] => Ok(vec![object(only)?]),
            _ => inputs.par_iter().map(object).collect(),
        }
    }

    /// An executable in the cache. Started directly, it runs itself under `simulator`, if given.
    pub fn program(
        &self,
        inputs: &[PathBuf],
        options: &BuildOptions,
        library: &RuntimeLibrary,
        simulator: Option<&Path>,
    ) -> Result<PathBuf> {
        let mut flags = Flags::default();
        flags.add(["--driver-mode=g++", "-Qunused-arguments", "-pie", "-pthread"]);
        let objects = self.objects(inputs, options)?;
        flags.add(objects.iter().map(|object| as_operand(object)));
        flags
            .add([self.runtime_object(library, simulator)?])
            .add(&options.flags)
            .add(&options.host_flags);
        let is_ours =
            |flag: &str| RUNTIME_LIBRARIES.contains(&flag) || libraries::is_named_by(flag);
        flags.add(options.link_flags.iter().filter(|flag| !is_ours(flag)));
        flags.add(self.named_libraries(options)?);
        // The C++ library comes after these, and is slow to load.
        self.drop_missing_openmp(flags.add(["-lm", "-ldl", "-Wl,--as-needed"]));
        let recipe = self.recipe(Path::new(""), (&flags, std::env::var_os("LIBRARY_PATH")));
        self.cache.file("program", &recipe, |output| {
            let mut command = self.command();
            // With `-t` the linker lists the files that it opens.
            command.args(&flags.0).args(["-Wl,-t", "-o"]).arg(output);
            let listing = run(&mut command, "the program does not link")
                .map_err(|error| libraries::hint_at_flag(error, options))?;
            let mut reads = Reads::default();
            reads.files.extend(String::from_utf8_lossy(&listing).lines().filter_map(traced_file));
            reads.files.extend(objects);
            reads.folders.extend(flags.values("-L"));
            Ok(reads)
        })
    }

    /// A static library in the cache.
    pub fn archive(&self, objects: &[PathBuf]) -> Result<PathBuf> {
        self.cache.file("library.a", &self.recipe(Path::new(""), objects), |output| {
            let mut command = Command::new("ar");
            // `q` keeps members of the same name, as all from the cache are.
            command.arg("qcs").arg(output).args(objects.iter().map(|object| as_operand(object)));
            run(&mut command, "`ar` cannot make the library")?;
            Ok(Reads { files: objects.iter().cloned().collect(), ..Reads::default() })
        })
    }
}

/// The file in a line of the linker's trace: `path`, `archive(member)` or `-lname (path)`.
fn traced_file(line: &str) -> Option<PathBuf> {
    std::iter::once(line).chain(line.split(['(', ')'])).map(PathBuf::from).find(|p| p.is_file())
}
