//! What a build read, and whether any of it has changed since.

use super::cache::digest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// File systems keep times as coarse as this, so a younger file could change and keep its stamp.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);
/// The most components that the name in an `#include` is taken to have.
const NAME_DEPTH: usize = 4;

static FILES_READ: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// All that this process's builds are made from, whether they ran or came from the cache.
pub fn files_read() -> Vec<PathBuf> {
    FILES_READ.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

pub fn note_read(files: impl IntoIterator<Item = PathBuf>) {
    FILES_READ.lock().unwrap_or_else(PoisonError::into_inner).extend(files);
}

/// What changes whenever a file does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    bytes: u64,
    /// The status change time, which no program can set back.
    changed: Duration,
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let found = path.metadata()?;
        let changed = Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32);
        Ok(Self { inode: found.ino(), bytes: found.len(), changed })
    }
}

/// The files that a build read, the folders in which it looked for them, and what it said of them.
#[derive(Default)]
pub struct Reads {
    pub warnings: String,
    pub files: BTreeSet<PathBuf>,
    pub folders: BTreeSet<PathBuf>,
}

impl Reads {
    pub fn merge(&mut self, other: Self) {
        self.warnings += &other.warnings;
        self.files.extend(other.files);
        self.folders.extend(other.folders);
    }
}

#[derive(Serialize, Deserialize)]
struct File {
    path: PathBuf,
    /// While this stamp matches, the file is not read again. A file that was too new has none.
    stamp: Option<Stamp>,
    contents: String,
}

#[derive(Serialize, Deserialize)]
pub struct Dependencies {
    files: Vec<File>,
    folders: BTreeSet<PathBuf>,
    /// The digest of the names in `folders` that a search could find in place of one of `files`.
    rivals: String,
}

impl Dependencies {
    /// `None` if a file has changed since the build `started`, as it may have read either text.
    pub fn record(reads: Reads, started: SystemTime) -> Option<Self> {
        let started = started.duration_since(UNIX_EPOCH).ok()?;
        let mut files = Vec::new();
        for path in reads.files {
            let contents = digest(&std::fs::read(&path).ok()?);
            let stamp = Stamp::of(&path).ok().filter(|stamp| stamp.changed <= started)?;
            let stamp = (stamp.changed + CLOCK_GRAIN < started).then_some(stamp);
            files.push(File { path, stamp, contents });
        }
        let rivals = rivals(&files, &reads.folders);
        Some(Self { files, folders: reads.folders, rivals })
    }

    pub fn into_files(self) -> impl Iterator<Item = PathBuf> {
        self.files.into_iter().map(|file| file.path)
    }

    /// `None` if anything has changed. Otherwise whether a stamp was renewed, which is worth keeping.
    pub fn check(&mut self) -> Option<bool> {
        let mut is_renewed = false;
        for file in &mut self.files {
            is_renewed |= file.check()?;
        }
        (rivals(&self.files, &self.folders) == self.rivals).then_some(is_renewed)
    }
}

impl File {
    fn check(&mut self) -> Option<bool> {
        let stamp = Stamp::of(&self.path).ok()?;
        if self.stamp == Some(stamp) {
            return Some(false);
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        self.stamp = (stamp.changed + CLOCK_GRAIN < now).then_some(stamp);
        (digest(&std::fs::read(&self.path).ok()?) == self.contents).then_some(self.stamp.is_some())
    }
}

fn rivals(files: &[File], folders: &BTreeSet<PathBuf>) -> String {
    let names = files.iter().flat_map(|file| file.path.iter().rev().take(NAME_DEPTH)).collect();
    let mut found = BTreeSet::new();
    for folder in folders {
        find_rivals(folder, &names, NAME_DEPTH, &mut found);
    }
    digest(&found)
}

/// Any header counts, as `__has_include` may have asked for it, and any library.
fn find_rivals(
    folder: &Path,
    names: &BTreeSet<&OsStr>,
    depth: usize,
    found: &mut BTreeSet<PathBuf>,
) {
    for entry in Path::new(".").join(folder).read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        let is_named = names.contains(&*entry.file_name());
        let suffix = path.extension().and_then(OsStr::to_str);
        if is_named && path.is_dir() {
            if depth > 1 {
                find_rivals(&path, names, depth - 1, found);
            }
        } else if is_named || matches!(suffix, Some("h" | "hpp" | "cuh" | "so" | "a")) {
            found.insert(path);
        }
    }
}

/// The prerequisites in a rule for `make`, as the compiler's `-MD` writes it.
pub fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut bytes = rule.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        let literal = match byte {
            b'\\' if bytes.peek() == Some(&b'\n') => None,
            b'\\' => bytes.next_if(|next| b" #".contains(next)).or(Some(byte)),
            b'$' => bytes.next_if_eq(&b'$').or(Some(byte)),
            b' ' | b'\n' => None,
            _ => Some(byte),
        };
        match (literal, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
    }
    let words = words.into_iter().filter(|word| !word.is_empty());
    words.skip(1).map(|word| OsString::from_vec(word).into()).collect()
}
