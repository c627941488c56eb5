//! Which files the command reads and writes, so that no output replaces one of them.
//!
//! Inputs and outputs are entered in any order, and the second of a clashing pair is refused.

use crate::{Error, Result};
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Identifies a file, whichever of its names is used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Identity {
    Existing {
        device: u64,
        inode: u64,
    },
    /// A file that does not exist yet, by its path with all links followed.
    New(PathBuf),
}

impl Identity {
    /// `None` for a pipe or a device, which writing does not destroy.
    pub fn of(found: &Metadata) -> Option<Self> {
        found.is_file().then(|| Self::Existing { device: found.dev(), inode: found.ino() })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    /// An output that takes the place of what was there.
    Replaced,
    /// An output that is open already, such as `/dev/stdout`. Several can follow each other.
    Appended,
}

type Entries = BTreeMap<Identity, (Role, PathBuf)>;

fn entries() -> MutexGuard<'static, Entries> {
    static ENTRIES: Mutex<Entries> = Mutex::new(BTreeMap::new());
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that outlives a command, and may then replace what that has read or written.
pub fn forget_files() {
    entries().clear();
}

pub fn enter(identity: Identity, role: Role, name: &Path) -> Result<()> {
    let mut entries = entries();
    match entries.get(&identity) {
        None => _ = entries.insert(identity, (role, name.into())),
        Some((earlier, _)) if *earlier == role && role != Role::Replaced => {}
        Some((Role::Input, input)) => return Err(clash("both input and output", name, input)),
        Some((_, output)) if role == Role::Input => {
            return Err(clash("both input and output", output, name));
        }
        Some((_, output)) => return Err(clash("named for two outputs", name, output)),
    }
    Ok(())
}

fn clash(problem: &str, output: &Path, other: &Path) -> Error {
    let alias = match output == other {
        true => String::new(),
        false => format!(": it is the same file as `{}`", other.display()),
    };
    Error::input(format!("`{}` is {problem}{alias}", output.display()))
        .hint("give the output another name")
}

/// Enters the files among `paths` that exist as inputs.
pub fn note_inputs(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    for path in paths {
        let path = path.as_ref();
        if let Some(identity) = path.metadata().ok().as_ref().and_then(Identity::of) {
            enter(identity, Role::Input, path)?;
        }
    }
    Ok(())
}

/// Enters the sources, headers and libraries that have been compiled or linked so far. Call it
/// after the outputs are entered: there are hundreds, and they matter only if an output exists.
pub fn note_compiler_inputs() -> Result<()> {
    let is_at_risk = |(identity, (role, _)): (&Identity, &(Role, PathBuf))| {
        matches!(identity, Identity::Existing { .. }) && *role != Role::Input
    };
    if !entries().iter().any(is_at_risk) {
        return Ok(());
    }
    note_inputs(fermisim_toolchain::compiler::files_read())
}
