//! One pass over a source file, for the host or for a device: clang is run until nothing is left
//! to mend. Source that needs no mending takes one run.

use super::dependencies::prerequisites;
use super::dialects::diagnostics::{self, Diagnostic};
use super::dialects::{self, Dialect, qualifiers};
use super::flags::{Flags, Language};
use super::invoke::as_operand;
use super::toolchain::capture;
use super::{Toolchain, cache, read, write};
use crate::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Output;

/// One error can hide others, so a file may need several.
const MENDING_ROUNDS: usize = 16;
/// An old library has hundreds of errors, and they are best mended in one round.
const ERROR_LIMIT: &str = "-ferror-limit=1000";

pub struct Pass<'a> {
    pub toolchain: &'a Toolchain,
    pub source: &'a Path,
    pub flags: &'a Flags,
    /// A path in a scratch folder. Passes run at once, so each keeps its own files beside this.
    pub output: &'a Path,
}

impl Pass<'_> {
    /// The first pass over a source leaves its dialect in the scratch folder, and the others start
    /// from that. So an old library is mended once, and not for each architecture and the host.
    pub fn run(&self) -> Result<Output> {
        let kept = self.output.with_file_name(format!("{}.dialect", cache::digest(&self.source)));
        if kept.exists() {
            return self.run_from(&mut Dialect::load(&kept)?);
        }
        let mut dialect = Dialect::default();
        let outcome = self.run_from(&mut dialect)?;
        dialect.save(&kept).map(|()| outcome)
    }

    fn run_from(&self, dialect: &mut Dialect) -> Result<Output> {
        let mut outcome = self.attempt(dialect, &[])?;
        for _ in 0..MENDING_ROUNDS {
            let errors = diagnostics::errors(&outcome.stderr);
            let has_failed = !outcome.status.success();
            if self.mend(dialect, &errors, has_failed)? {
                outcome = self.attempt(dialect, &[])?;
            } else if has_failed && let Some(other) = self.change_standard(dialect, &errors)? {
                outcome = other;
            } else {
                break;
            }
        }
        if self.flags.values("-ferror-limit=").is_empty() {
            outcome.stderr = diagnostics::shorten(&outcome.stderr);
        }
        Ok(outcome)
    }

    fn attempt(&self, dialect: &Dialect, more_flags: &[&str]) -> Result<Output> {
        let rule = self.output.with_extension("d");
        let mut flags = Flags::default();
        flags.add(more_flags).add(["-MD", "-MT", "unit"]).add_with("-MF", rule);
        self.clang(dialect, flags.add_with("-o", self.output))
    }

    fn clang(&self, dialect: &Dialect, last_flags: &Flags) -> Result<Output> {
        let mut command = self.toolchain.command();
        command.arg(ERROR_LIMIT).args(&self.flags.0);
        command.args(dialect.flags(&self.output.with_extension("mended"))?.0);
        capture(command.args(&last_flags.0).arg(as_operand(self.source)))
    }

    /// Mends what the last attempt has shown, and says whether there was anything.
    fn mend(&self, dialect: &mut Dialect, errors: &[Diagnostic], has_failed: bool) -> Result<bool> {
        match self.flags.language() {
            Some(Language::Cuda) => {
                dialect.take_in(self.users_files().union(&self.named_files(errors)))?;
                // Refusals first, as their places are in the text that clang has read.
                let has_mended = dialect.mend_refusals(errors) | dialect.mend_habits();
                Ok(has_mended
                    || (self.may_lack_device(errors, has_failed)? && self.probe(dialect)?))
            }
            Some(Language::Cpp) => {
                dialect.take_in(&self.named_files(errors))?;
                Ok(dialect.mend_refusals(errors))
            }
            _ => Ok(false),
        }
    }

    /// The user's files that the last attempt read. clang lists none if a header was missing.
    fn users_files(&self) -> BTreeSet<PathBuf> {
        let rule = read(&self.output.with_extension("d")).unwrap_or_default();
        prerequisites(&rule).into_iter().filter(|path| self.toolchain.is_users(path)).collect()
    }

    /// The files that `errors` name, so that a library is mended wherever it is installed. But
    /// ours never are, and nor are the system's for an error of the user's.
    fn named_files(&self, errors: &[Diagnostic]) -> BTreeSet<PathBuf> {
        let mut named = BTreeSet::new();
        for error in errors {
            let is_mendable = |path: &&PathBuf| match self.toolchain.is_users(&error.place.file) {
                true => self.toolchain.is_users(path),
                false => !self.toolchain.cache.holds(path),
            };
            let files = error.parts().flat_map(|part| [&part.place.file, &part.spelling.file]);
            named.extend(files.filter(is_mendable).filter(|path| path.is_file()).cloned());
        }
        named
    }

    fn may_lack_device(&self, errors: &[Diagnostic], has_failed: bool) -> Result<bool> {
        if has_failed || !self.flags.0.iter().any(|flag| flag == "-emit-llvm") {
            return Ok(errors.iter().any(qualifiers::may_lack_device));
        }
        Ok(qualifiers::lacks_definition(&String::from_utf8_lossy(&read(self.output)?)))
    }

    /// Mends the definitions that lack the `__device__` of their declarations, if there are any.
    fn probe(&self, dialect: &mut Dialect) -> Result<bool> {
        let header = self.output.with_extension("probe.h");
        write(&header, qualifiers::PROBE)?;
        let mut flags = Flags::default();
        flags.add(["-fsyntax-only", "-w", "-ferror-limit=0"]).add_with("-include", header);
        let mut errors = diagnostics::errors(&self.clang(dialect, &flags)?.stderr);
        errors.retain(|error| error.message.contains("cannot overload"));
        dialect.take_in(&self.named_files(&errors))?;
        Ok(dialect.mend_probed(&errors))
    }

    /// The outcome in another standard, if the source compiles in one.
    fn change_standard(
        &self,
        dialect: &mut Dialect,
        errors: &[Diagnostic],
    ) -> Result<Option<Output>> {
        for &standard in dialects::other_standards(self.flags, errors) {
            if dialect.standard.as_deref() != Some(standard) {
                // Nobody will see these errors, so the first may end the run.
                let outcome = self.attempt(dialect, &[standard, "-Wfatal-errors"])?;
                if outcome.status.success() {
                    dialect.standard = Some(standard.into());
                    return Ok(Some(outcome));
                }
            }
        }
        Ok(None)
    }
}
