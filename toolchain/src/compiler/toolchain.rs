//! Finding clang and running it.

use super::cache::Cache;
use super::dependencies::Stamp;
use super::flags::Flags;
use super::{BuildOptions, cannot};
use crate::cleanup::{self, Temporary};
use crate::{Error, Result};
use std::io::{self, IsTerminal};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const HOW_TO_INSTALL: &str = "install clang 14 or later (`sudo apt install clang`), or name it with `--clang PATH` or FERMISIM_CLANG; `fermisim doctor` says what else is missing";

/// A compiler, and the cache of what it has built.
#[derive(Clone)]
pub struct Toolchain {
    /// Its path, and what changes when it is upgraded.
    pub(super) identity: (PathBuf, Stamp),
    is_users_choice: bool,
    /// Whether it is the one that compiles CUDA, and not one that `-ccbin` has chosen.
    pub(super) is_clang: bool,
    pub(super) cache: Cache,
}

impl Toolchain {
    pub fn find(options: &BuildOptions) -> Result<Self> {
        let (compiler, is_users_choice) = Self::find_clang(options)?;
        Self::at(compiler, is_users_choice)
    }

    /// The clang that `options` or FERMISIM_CLANG names, else `clang`, else the newest `clang-N`;
    /// and whether it was named.
    pub(super) fn find_clang(options: &BuildOptions) -> Result<(PathBuf, bool)> {
        let from_environment = std::env::var_os("FERMISIM_CLANG").filter(|name| !name.is_empty());
        let named = options.clang.clone().or(from_environment.map(PathBuf::from));
        let found = match &named {
            Some(name) => find_program(name)
                .ok_or_else(|| format!("there is no clang at `{}`", name.display())),
            None => find_program(Path::new("clang"))
                .or_else(newest_numbered_clang)
                .ok_or_else(|| "compiling needs clang, and there is none on PATH".to_owned()),
        };
        let compiler = found.map_err(|message| Error::input(message).hint(HOW_TO_INSTALL))?;
        Ok((compiler, named.is_some()))
    }

    /// Finds clang, or else `cc` or `gcc`, since any of them can compile plain C.
    pub(crate) fn find_for_c(options: &BuildOptions) -> Result<Self> {
        Self::find(options).or_else(|error| {
            let other = ["cc", "gcc"].into_iter().find_map(|name| find_program(name.as_ref()));
            Self::at(other.filter(|_| options.clang.is_none()).ok_or(error)?, false)
        })
    }

    /// The newest `clang-N`, unless the user has chosen this one.
    pub(super) fn newest(&self) -> Option<Self> {
        Self::at(newest_numbered_clang().filter(|_| !self.is_users_choice)?, false).ok()
    }

    fn at(compiler: PathBuf, is_users_choice: bool) -> Result<Self> {
        let stamp = Stamp::of(&compiler).map_err(|error| cannot("read", &compiler, &error))?;
        Ok(Self {
            identity: (compiler, stamp),
            is_users_choice,
            is_clang: true,
            cache: Cache::open()?,
        })
    }

    /// Another compiler, with the same cache.
    pub(super) fn with_compiler(&self, compiler: &Path) -> Result<Self> {
        let stamp = Stamp::of(compiler).map_err(|error| cannot("read", compiler, &error))?;
        let is_clang = compiler == self.compiler();
        Ok(Self { identity: (compiler.to_owned(), stamp), is_clang, ..self.clone() })
    }

    pub fn compiler(&self) -> &Path {
        &self.identity.0
    }

    /// The folder that holds its `bin` and `lib`.
    pub(super) fn prefix(&self) -> PathBuf {
        let real = self.identity.0.canonicalize().unwrap_or_default();
        real.ancestors().nth(2).unwrap_or(&real).to_owned()
    }

    /// Where its own headers and libraries are.
    pub(super) fn resource_folders(&self) -> impl Iterator<Item = PathBuf> {
        let versions = self.prefix().join("lib/clang").read_dir();
        versions.into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// Whether clang's OpenMP runtime, which is a package apart, is installed.
    pub(super) fn has_openmp(&self) -> bool {
        self.resource_folders().any(|folder| folder.join("include/omp.h").exists())
    }

    /// Without that, host code runs on one thread.
    pub(super) fn drop_missing_openmp(&self, flags: &mut Flags) {
        flags.0.retain(|flag| flag != "-fopenmp" || self.has_openmp());
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.identity.0);
        if io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
            command.arg("-fdiagnostics-color");
        }
        command
    }
}

pub(super) fn capture(command: &mut Command) -> Result<Output> {
    // A tool that is interrupted does not remove its own temporary files.
    let folder = Temporary::folder_in(&std::env::temp_dir());
    if let Ok(folder) = &folder {
        command.env("TMPDIR", folder.path());
    }
    let output = cleanup::output(command);
    output.map_err(|error| cannot("run", command.get_program().as_ref(), &error))
}

/// Passes a tool's diagnostics on, and returns its standard output if it has succeeded.
pub(super) fn report(output: Output, failure: &str) -> Result<Vec<u8>> {
    super::crash::check(&output, failure)?;
    super::warnings::show(&output.stderr);
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(super::first_error::explain(failure, &output.stderr)),
    }
}

pub(super) fn run(command: &mut Command, failure: &str) -> Result<Vec<u8>> {
    report(capture(command)?, failure)
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// Looks for a program as a shell does.
pub(crate) fn find_program(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return is_executable(name).then(|| name.to_owned());
    }
    search_path().into_iter().map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// The newest `clang-N` on PATH. Trying each name is much quicker than listing the folders.
fn newest_numbered_clang() -> Option<PathBuf> {
    /// The versions to look for. The upper end allows for ten more years of releases.
    const VERSIONS: std::ops::RangeInclusive<u32> = 3..=42;
    let mut folders = search_path();
    let mut seen = std::collections::BTreeSet::new();
    folders.retain(|folder| folder.canonicalize().is_ok_and(|real| seen.insert(real)));
    let mut candidates = VERSIONS.rev().flat_map(|version| {
        folders.iter().map(move |folder| folder.join(format!("clang-{version}")))
    });
    candidates.find(|path| is_executable(path))
}
