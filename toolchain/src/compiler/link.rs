//! Builds a host program from its sources and objects.

use super::dependencies::Reads;
use super::flags::Flags;
use super::invoke::as_operand;
use super::options::is_compiled;
use super::toolchain::{capture, run};
use super::toolkit::RUNTIME_NAMES;
use super::{BuildOptions, RuntimeLibrary, Toolchain, cannot, libraries, link_errors, write};
use crate::{Error, Result};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn is_buildable(path: &Path, options: &BuildOptions) -> bool {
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
        let (linker, mut flags) = (self.with_compiler(self.linker(options))?, Flags::default());
        let is_clang = linker.is_clang;
        flags.add(["--driver-mode=g++", "-Qunused-arguments"].into_iter().filter(|_| is_clang));
        flags.add(["-pie", "-pthread"]);
        let objects = self.objects(inputs, options)?;
        flags.add(objects.iter().map(|object| as_operand(object)));
        flags.add([self.runtime_object(library, simulator)?]);
        flags.add(options.flags.iter().filter(|_| is_clang)).add(&options.host_flags);
        flags.add(own_link_flags(options)).add(self.named_libraries(options)?);
        // The C++ library comes after these, and is slow to load.
        flags.add(["-lm", "-ldl", "-Wl,--as-needed"]);
        match is_clang {
            true => self.drop_missing_openmp(&mut flags),
            false => _ = flags.add(["-lstdc++"]),
        }
        let recipe = linker.recipe(Path::new(""), (&flags, std::env::var_os("LIBRARY_PATH")));
        self.cache.file("program", &recipe, |output| {
            let mut command = linker.command();
            // With `-t` the linker lists the files that it opens.
            command.args(&flags.0).args(["-Wl,-t", "-o"]).arg(output);
            let listing = link_errors::report(capture(&mut command)?, inputs, &objects)
                .map_err(|error| libraries::hint_at_flag(error, options))?;
            let mut reads = Reads::default();
            reads.files.extend(String::from_utf8_lossy(&listing).lines().filter_map(traced_file));
            reads.files.extend(objects);
            reads.folders.extend(flags.values("-L"));
            Ok(reads)
        })
    }

    /// What `-dlink` makes: an empty object, as device code is linked when its program starts.
    /// A trial link finds the device symbols that are undefined or defined twice.
    pub fn device_link(&self, inputs: &[PathBuf], options: &BuildOptions) -> Result<PathBuf> {
        let (objects, scratch) = (self.objects(inputs, options)?, self.cache.scratch()?);
        let mut trial = self.command();
        trial.args(["-shared", "-nostdlib", "-o"]).arg(scratch.path().join("trial"));
        trial.arg("-Wl,--start-group").args(objects.iter().map(|object| as_operand(object)));
        trial.args(own_link_flags(options)).arg("-Wl,--end-group");
        let outcome = capture(&mut trial)?;
        // What is wrong with host code is for the real link to say.
        if link_errors::is_about_device_code(&outcome) {
            link_errors::report(outcome, inputs, &objects)?;
        }
        self.cache.file("empty.o", &self.identity, |output| {
            let source = output.with_file_name("device_link.c");
            write(&source, "")?;
            let mut command = self.command();
            run(command.args(["-c", "-o"]).args([output, &source]), "clang does not compile C")?;
            Ok(Reads::default())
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

/// The user's flags for linking, less the libraries that ours stands for.
fn own_link_flags(options: &BuildOptions) -> impl Iterator<Item = &String> {
    let is_ours = |flag: &str| flag.strip_prefix("-l").is_some_and(|l| RUNTIME_NAMES.contains(&l));
    options.link_flags.iter().filter(move |flag| !is_ours(flag) && !libraries::is_named_by(flag))
}

/// The file in a line of the linker's trace: `path`, `archive(member)` or `-lname (path)`.
fn traced_file(line: &str) -> Option<PathBuf> {
    std::iter::once(line).chain(line.split(['(', ')'])).map(PathBuf::from).find(|p| p.is_file())
}
