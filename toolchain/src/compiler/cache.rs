//! The build cache.
//!
//! A *record*, named by how something was built, lists what that build read and names its
//! *product*: a folder named by its contents. Both appear by renaming, and a product never
//! changes, so builds that run at once or are killed need no lock. What has been damaged since
//! breaks its seal, and is built again.

use super::cannot;
use super::dependencies::{Dependencies, Reads, note_read};
use super::{seal, warnings};
use crate::Result;
use crate::cleanup::{self, Temporary};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs::{self, DirBuilder, File};
use std::hash::{Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const LIMIT_BYTES: u64 = 512 << 20;
/// What was used this lately may be about to be linked or run, so it stays.
const GRACE: Duration = Duration::from_secs(30 * 60);
/// The cache is this subfolder, so trimming touches nothing else in a folder that the user names.
pub const FOLDER: &str = "fermisim-builds";

#[derive(Clone)]
pub struct Cache {
    root: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    dependencies: Dependencies,
    product: String,
    warnings: String,
}

struct Sha(Sha256);

impl Hasher for Sha {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize()[..8].iter().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}

/// 128 bits of SHA-256, in hexadecimal.
pub fn digest(value: &impl Hash) -> String {
    let mut hasher = Sha(Sha256::new());
    value.hash(&mut hasher);
    hasher.0.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Cache {
    /// In FERMISIM_CACHE, else in the user's cache folder, else among the temporary files.
    pub fn open() -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        if let Some(chosen) = variable("FERMISIM_CACHE") {
            return Self::inside(&chosen)
                .map_err(|error| cannot("keep the build cache in", &chosen, &error));
        }
        let usual = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        usual.and_then(|folder| Self::inside(&folder).ok()).map(Ok).unwrap_or_else(|| {
            Self::temporary().map_err(|error| {
                cannot("keep the build cache in", &std::env::temp_dir(), &error)
                    .hint("set FERMISIM_CACHE to a folder of yours")
            })
        })
    }

    fn inside(folder: &Path) -> io::Result<Self> {
        let root = std::path::absolute(folder.join(FOLDER))?;
        fs::create_dir_all(&root)?;
        tempfile::tempfile_in(&root)?;
        Ok(Self { root })
    }

    /// What is in the cache gets run, so it must be this user's alone.
    fn temporary() -> io::Result<Self> {
        let user = tempfile::tempfile()?.metadata()?.uid();
        let folder = std::env::temp_dir().join(format!("fermisim-{user}"));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let found = folder.symlink_metadata()?;
        if found.uid() != user || found.mode() & 0o022 != 0 {
            return Err(io::Error::other(format!("others can write to `{}`", folder.display())));
        }
        Self::inside(&folder)
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.root)
    }

    /// The name of its folder that `path` is in.
    pub fn entry_of<'a>(&self, path: &'a Path) -> Option<&'a std::ffi::OsStr> {
        Some(path.strip_prefix(&self.root).ok()?.iter().next().unwrap_or_default())
    }

    pub fn scratch(&self) -> Result<Temporary> {
        Temporary::folder_in(&self.root).map_err(|error| cannot("write in", &self.root, &error))
    }

    /// The folder for contents that `key` determines, which `fill` writes unless it is intact.
    pub fn folder(&self, key: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self.root.join(key);
        if mark_used(&folder).is_err() || !seal::is_intact(&folder) {
            let scratch = self.scratch()?;
            // `fill` might make the scratch folder again after a signal has removed it.
            let whole = cleanup::hold();
            fill(scratch.path())?;
            drop(whole);
            let kept = seal::close(scratch.path()).and_then(|()| put(scratch.path(), &folder));
            kept.map_err(|error| cannot("write", &folder, &error))?;
            self.trim(LIMIT_BYTES);
        }
        Ok(folder)
    }

    /// The file `name` that `build` makes at the path it is given. It is run unless it has been
    /// with this `recipe`, and nothing that it read has changed.
    pub fn file(
        &self,
        name: &str,
        recipe: &impl Hash,
        build: impl FnOnce(&Path) -> Result<Reads>,
    ) -> Result<PathBuf> {
        let record_path = self.root.join(digest(&(name, recipe))).with_extension("json");
        if let Some(product) = self.up_to_date(&record_path, name) {
            return Ok(product);
        }
        let (scratch, started) = (self.scratch()?, SystemTime::now());
        let built = scratch.path().join(name);
        let mut reads = build(&built)?;
        reads.files.retain(|path| !self.holds(path));
        reads.folders.retain(|path| !self.holds(path));
        note_read(reads.files.iter().cloned());
        let warnings = std::mem::take(&mut reads.warnings);
        warnings::note(&warnings);
        let product = digest(&(name, super::read(&built)?));
        let keep = |folder: &Path| {
            fs::rename(&built, folder.join(name)).map_err(|error| cannot("write", folder, &error))
        };
        let path = self.folder(&product, keep)?.join(name);
        if let Some(dependencies) = Dependencies::record(reads, started) {
            // Without a record the next build only takes longer.
            let _ = seal::save(&record_path, &Record { dependencies, product, warnings });
        }
        Ok(path)
    }

    fn up_to_date(&self, record_path: &Path, name: &str) -> Option<PathBuf> {
        let mut record: Record = seal::load(record_path)?;
        let folder = self.root.join(&record.product);
        mark_used(record_path).and_then(|()| mark_used(&folder)).ok()?;
        if !seal::is_intact(&folder) {
            return None;
        }
        if record.dependencies.check()? {
            // Without the new stamps the next check only takes longer.
            let _ = seal::save(record_path, &record);
        }
        note_read(record.dependencies.into_files());
        warnings::repeat(&record.warnings);
        Some(folder.join(name))
    }

    /// Removes what has been unused for longest, until the rest fits in `limit` bytes.
    fn trim(&self, limit: u64) {
        let mut entries = Vec::new();
        for entry in self.root.read_dir().into_iter().flatten().flatten() {
            let used = entry.metadata().and_then(|found| found.modified());
            let idle = used.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
            entries.push((idle, entry.path()));
        }
        entries.sort();
        let mut total = 0;
        for (idle, path) in entries {
            total += bytes_in(&path);
            if total > limit && idle > GRACE {
                // Moved first, so that nobody finds half of it.
                let _ = self.scratch().map(|bin| fs::rename(&path, bin.path().join("old")));
            }
        }
    }
}

/// Renames `new` to `path`. A folder there is damaged, or another process came first. Builds may
/// be reading it, so it is never taken away: its files are replaced one by one.
fn put(new: &Path, path: &Path) -> io::Result<()> {
    match (fs::rename(new, path), new.is_dir(), path.is_dir()) {
        (Ok(()), ..) => Ok(()),
        (Err(_), true, true) => {
            for entry in new.read_dir()?.collect::<io::Result<Vec<_>>>()? {
                put(&entry.path(), &path.join(entry.file_name()))?;
            }
            Ok(())
        }
        (Err(_), true, false) => fs::remove_file(path).and_then(|()| fs::rename(new, path)),
        (Err(_), false, true) => fs::remove_dir_all(path).and_then(|()| fs::rename(new, path)),
        (failure, false, false) => failure,
    }
}

fn mark_used(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now())
}

fn bytes_in(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|e| bytes_in(&e.path())).sum()
        }
        found => found.map_or(0, |found| found.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_takes_the_longest_unused_and_spares_what_is_in_use() {
        let home = tempfile::tempdir().unwrap();
        let cache = Cache::inside(home.path()).unwrap();
        let folders = [0, 1, 2, 3].map(|age| {
            let fill = |folder: &Path| crate::compiler::write(&folder.join("file"), [0; 10_000]);
            let folder = cache.folder(&age.to_string(), fill).unwrap();
            File::open(&folder).unwrap().set_modified(SystemTime::now() - 2 * GRACE * age).unwrap();
            folder
        });
        cache.trim(25_000);
        assert_eq!(folders.each_ref().map(|folder| folder.exists()), [true, true, false, false]);
        cache.trim(0);
        assert_eq!(folders.each_ref().map(|folder| folder.exists()), [true, false, false, false]);
    }
}
