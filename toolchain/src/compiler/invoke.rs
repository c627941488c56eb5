//! Compiling one source file, and the list of what that read.

use super::dependencies::{Reads, note_read, prerequisites};
use super::dialects::diagnostics;
use super::flags::Flags;
use super::pass::Pass;
use super::text::FOLDER_PREFIX;
use super::toolchain::{capture, report};
use super::{Toolchain, cache, read};
use crate::Result;
use std::ffi::{OsStr, OsString};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Output;

/// A digest of this crate's source, and so of every rewrite that it applies. See `build.rs`.
const OWN_SOURCE: &str = env!("FERMISIM_SOURCE_DIGEST");
const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

impl Toolchain {
    /// All that decides what compiling `source` gives, but for the contents of files.
    pub(super) fn recipe(&self, source: &Path, flags: impl Hash) -> String {
        let environment = (INCLUDE_VARIABLES.map(std::env::var_os), std::env::current_dir().ok());
        cache::digest(&(OWN_SOURCE, &self.identity, environment, source, flags))
    }

    /// Compiles to `output`, a path in a scratch folder, and passes the diagnostics on.
    pub(super) fn compile(&self, source: &Path, flags: &Flags, output: &Path) -> Result<Reads> {
        self.conclude(self.try_compile(source, flags, output)?, source, flags, output)
    }

    /// Passes on the diagnostics of what [`Self::try_compile`] has done.
    pub(super) fn conclude(
        &self,
        outcome: Output,
        source: &Path,
        flags: &Flags,
        output: &Path,
    ) -> Result<Reads> {
        let warnings = diagnostics::without_colour(&outcome.stderr);
        report(outcome, &format!("`{}` does not compile", source.display()))?;
        Ok(Reads { warnings, ..self.reads(source, flags, output)? })
    }

    /// If no dialect compiles, the diagnostics are those of the standard that was tried first.
    pub(super) fn try_compile(
        &self,
        source: &Path,
        flags: &Flags,
        output: &Path,
    ) -> Result<Output> {
        let outcome = Pass { toolchain: self, source, flags, output }.run()?;
        if !outcome.status.success() {
            // The results of a failed build are written too, and must not replace what it read.
            note_read(self.list_files(source, flags.clone().add(["-MG"]))?.unwrap_or_default());
        }
        Ok(outcome)
    }

    /// `source` and all that it includes, or the output of the preprocessor that has failed.
    pub(super) fn list_files(
        &self,
        source: &Path,
        flags: &Flags,
    ) -> Result<std::result::Result<Vec<PathBuf>, Output>> {
        let mut command = self.command();
        let output =
            capture(command.args(&flags.0).args(["-M", "-MT", "unit"]).arg(as_operand(source)))?;
        Ok(if output.status.success() { Ok(prerequisites(&output.stdout)) } else { Err(output) })
    }

    /// What the compilation that made `output` read.
    pub(super) fn reads(&self, source: &Path, flags: &Flags, output: &Path) -> Result<Reads> {
        let mut reads = Reads::default();
        reads.files.extend(prerequisites(&read(&output.with_extension("d"))?));
        reads.files.insert(source.into());
        let own_files = reads.files.iter().filter(|path| self.is_users(path));
        reads.folders.extend(own_files.filter_map(|path| path.parent()).map(PathBuf::from));
        reads
            .folders
            .extend(["-I", "-isystem", "-iquote"].iter().flat_map(|flag| flags.values(flag)));
        for list in INCLUDE_VARIABLES.into_iter().filter_map(std::env::var_os) {
            reads.folders.extend(std::env::split_paths(&list));
        }
        reads.folders.insert("/usr/local/include".into());
        Ok(reads)
    }

    /// Whether a file is neither ours, nor the compiler's, nor the system's.
    pub(super) fn is_users(&self, path: &Path) -> bool {
        let is_text = |part: &OsStr| part.as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes());
        !is_systems(path) && self.cache.entry_of(path).is_none_or(is_text)
    }
}

/// Whether a file is the system's or the compiler's.
pub(super) fn is_systems(path: &Path) -> bool {
    ["/usr/include", "/usr/lib"].iter().any(|root| path.starts_with(root))
        || ["/lib/clang/", "/lib/gcc/"].iter().any(|part| path.to_string_lossy().contains(part))
}

/// `path`, spelt so that the compiler takes it for neither a flag nor a file of flags.
pub fn as_operand(path: &Path) -> OsString {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path).into(),
        _ => path.into(),
    }
}
