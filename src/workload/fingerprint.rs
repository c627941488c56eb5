//! All that decides what a workload does, so that a sweep can tell whether it has changed.

use super::spec::Value;
use super::{Home, Workload};
use crate::files::cannot;
use crate::{Error, Result};
use digest_io::IoWrapper;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::time::SystemTime;

/// The size of each data file and when it was written. Quick to take, unlike a fingerprint.
pub type DataStamps = Vec<Option<(u64, SystemTime)>>;

impl Workload {
    fn data_files(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for buffer in self.spec.buffers.values() {
            for described in buffer.init.iter().chain(&buffer.expect) {
                if let Value::Table(contents) = described.get_ref() {
                    names.extend(contents.file.as_deref());
                }
            }
        }
        names
    }

    /// Its text, and the digests of its data files.
    pub fn fingerprint(&self) -> Result<String> {
        let mut fingerprint = self.source.text.clone();
        for name in self.data_files() {
            let mut digest = IoWrapper(Sha256::new());
            std::io::copy(&mut self.home.open(name)?.0, &mut digest)
                .map_err(|error| cannot("read", name.as_ref(), &error))?;
            fingerprint += &hex::encode(digest.0.finalize());
        }
        Ok(fingerprint)
    }

    pub fn data_stamps(&self) -> DataStamps {
        let Home::Folder(folder) = &self.home else { return Vec::new() };
        let stamp = |name| {
            let found = folder.join(name).metadata().ok()?;
            Some((found.len(), found.modified().ok()?))
        };
        self.data_files().into_iter().map(stamp).collect()
    }

    /// Each run reads the data files again, so they must stay as they were at `earlier`.
    pub fn check_data_unchanged(&self, earlier: &DataStamps) -> Result<()> {
        let now = self.data_stamps();
        match self.data_files().into_iter().zip(now.iter().zip(earlier)).find(|(_, (a, b))| a != b)
        {
            Some((name, _)) => Err(Error::input(format!("`{name}` has changed during the sweep"))),
            None => Ok(()),
        }
    }
}
