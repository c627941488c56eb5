//! Another compiler than clang for plain C and C++, as nvcc's `-ccbin` chooses one.

use super::dependencies::{Reads, note_read};
use super::dialects::OTHER_STANDARDS;
use super::flags::{Flags, Language, OLD_C};
use super::invoke::as_operand;
use super::toolchain::{capture, find_program, is_executable, report};
use super::{BuildOptions, Toolchain, headers};
use crate::Result;
use std::path::{Path, PathBuf};

/// What a compiler is called in a folder that `-ccbin` names.
const NAMES: [&str; 6] = ["g++", "gcc", "c++", "cc", "clang++", "clang"];

// gcc and clang both take all these. As with nvcc, nothing is optimised unless the user asks.
const EVERYWHERE: &[&str] = &[
    "-fPIC",
    "-pthread",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-delete-null-pointer-checks",
];
const OLD_CPP: &[&str] = &["-std=gnu++14", "-fpermissive", "-Wno-narrowing", "-Wno-write-strings"];

/// The compiler that `name` means: a program, which may be on PATH, or a folder that holds one.
pub fn find_host_compiler(name: &Path) -> Option<PathBuf> {
    let inside = || NAMES.iter().map(|program| name.join(program)).find(|path| is_executable(path));
    find_program(name).or_else(inside)
}

impl Toolchain {
    /// The compiler of host code in `language`, and its flags. Only clang can compile CUDA.
    pub(super) fn for_host(
        &self,
        language: Language,
        options: &BuildOptions,
    ) -> Result<(Self, Flags)> {
        let headers = headers::unpack(&self.cache)?;
        match &options.host_compiler {
            Some(chosen) if language != Language::Cuda && chosen != self.compiler() => {
                Ok((self.with_compiler(chosen)?, portable_flags(language, options, &headers)))
            }
            _ => {
                let mut flags = Flags::host(language, options, &headers);
                self.drop_missing_openmp(&mut flags);
                Ok((self.clone(), flags))
            }
        }
    }

    /// Compiles host code, with the compiler and the flags that [`Self::for_host`] gave.
    pub(super) fn compile_host(
        &self,
        source: &Path,
        flags: &Flags,
        output: &Path,
    ) -> Result<Reads> {
        if self.is_clang {
            return self.compile(source, flags, output);
        }
        let attempt = |standard: Option<&str>| {
            let mut command = self.command();
            command.args(&flags.0).args(standard).args(["-MD", "-MT", "unit", "-MF"]);
            command.arg(output.with_extension("d")).arg("-o").arg(output);
            capture(command.arg(as_operand(source)))
        };
        let mut outcome = attempt(None)?;
        // Unless the user has chosen a standard, as with clang.
        for standard in OTHER_STANDARDS {
            if !outcome.status.success() && flags.values("-std=") == [Path::new("gnu++14")] {
                outcome = Some(attempt(Some(standard))?)
                    .filter(|o| o.status.success())
                    .unwrap_or(outcome);
            }
        }
        if !outcome.status.success() {
            // The results of a failed build must not replace what it read.
            note_read(self.list_files(source, flags.clone().add(["-MG"]))?.unwrap_or_default());
        }
        report(outcome, &format!("`{}` does not compile", source.display()))?;
        self.reads(source, flags, output)
    }

    /// The compiler that links. A chosen one knows where the libraries of its own code are. But
    /// only clang's OpenMP runtime serves the code of both.
    pub fn linker<'a>(&'a self, options: &'a BuildOptions) -> &'a Path {
        let uses_openmp = options.host_flags.iter().any(|flag| flag == "-fopenmp");
        match &options.host_compiler {
            Some(chosen) if !(uses_openmp && self.has_openmp()) => chosen,
            _ => self.compiler(),
        }
    }
}

fn portable_flags(language: Language, options: &BuildOptions, headers: &Path) -> Flags {
    let mut flags = Flags::default();
    match language {
        Language::C => flags.add(["-x", "c"]).add(OLD_C),
        _ => flags.add(["-x", "c++"]).add(OLD_CPP),
    };
    flags.add(EVERYWHERE).add_with("-I", headers);
    flags.add_with("-idirafter", headers.join(headers::FALLBACK)).add_preprocessor(options);
    // The rest of these may be flags that clang alone knows.
    let shared = Flags::default().add(&options.flags).clone();
    for flag in ["-U", "-isystem", "-include"] {
        for value in shared.values(flag) {
            flags.add_with(flag, value);
        }
    }
    let is_standard = |flag: &str| flag.starts_with("-std=");
    let portable = options.flags.iter().filter(|flag| *flag == "-w" || is_standard(flag));
    let applies =
        |flag: &&String| !is_standard(flag) || flag.contains("++") == (language != Language::C);
    flags.add(portable.chain(&options.host_flags).filter(applies));
    flags
}
