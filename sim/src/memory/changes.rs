//! What the host does to device memory, noted so that a debugger can repeat it on a copy.

use super::global::GlobalMemory;
use crate::base::Result;
use std::collections::BTreeMap;

/// Changed bytes are found and kept this many at a time.
const PAGE: usize = 4096;

pub enum Change {
    Allocate {
        start: u64,
        bytes: u64,
        label: String,
    },
    Free(u64),
    Write(u64, Box<[u8]>),
    /// A page of one byte, over and over.
    Fill(u64, u8),
    /// These bytes lie in the host. With none, the range that starts there no longer does.
    Map {
        address: u64,
        bytes: u64,
    },
}

#[derive(Default)]
pub struct ChangeLog {
    changes: Vec<Change>,
    /// The range that the host was last given to change, as it was before.
    lent: Option<(u64, Vec<u8>)>,
    /// Each allocation that a program can write with no call, as it was last seen.
    shared: BTreeMap<u64, Vec<u8>>,
}

impl Change {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + if let Self::Write(_, bytes) = self { bytes.len() } else { 0 }
    }
}

impl ChangeLog {
    pub(super) fn note(&mut self, change: Change) {
        if let Change::Free(start) = change {
            self.shared.remove(&start);
        }
        self.changes.push(change);
    }

    pub(super) fn watch(&mut self, start: u64, bytes: u64) {
        self.shared.insert(start, vec![0; bytes as usize]);
    }
}

impl GlobalMemory {
    /// Notes the pages at `address` that differ from `seen`, and brings that up to date.
    fn compare(&self, address: u64, seen: &mut [u8], changes: &mut Vec<Change>) {
        let mut buffer = [0; PAGE];
        for (address, old) in (address..).step_by(PAGE).zip(seen.chunks_mut(PAGE)) {
            let new = &mut buffer[..old.len()];
            if self.read(address, new).is_ok() && new != old {
                old.copy_from_slice(new);
                changes.push(match new.len() == PAGE && new[1..] == new[..PAGE - 1] {
                    true => Change::Fill(address, new[0]),
                    false => Change::Write(address, (*new).into()),
                });
            }
        }
    }

    /// Notes what has become of the range that was lent.
    pub(super) fn settle(&mut self) {
        let Some(mut log) = self.log.take() else { return };
        if let Some((address, mut before)) = log.lent.take() {
            self.compare(address, &mut before, &mut log.changes);
        }
        self.log = Some(log);
    }

    /// Call it before the host may change these bytes, which must lie in one allocation.
    pub(super) fn lend(&mut self, address: u64, bytes: u64) {
        if self.log.is_some() {
            self.settle();
            let mut before = vec![0; bytes as usize];
            let lent = self.read(address, &mut before).ok().map(|()| (address, before));
            self.log.iter_mut().zip(lent).for_each(|(log, lent)| log.lent = Some(lent));
        }
    }

    /// Notes what has changed in the memory that is shared with a program. Call it whenever that
    /// passes from the hands of one side to those of the other.
    pub fn compare_shared(&mut self) {
        self.settle();
        let Some(mut log) = self.log.take() else { return };
        for (&start, seen) in &mut log.shared {
            self.compare(start, seen, &mut log.changes);
        }
        self.log = Some(log);
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        self.settle();
        self.log.as_mut().map(|log| std::mem::take(&mut log.changes)).unwrap_or_default()
    }

    /// Has the lines of these bytes cross PCIe. With no bytes, it ends that.
    pub fn map_to_host(&mut self, address: u64, bytes: u64) {
        self.log.iter_mut().for_each(|log| log.note(Change::Map { address, bytes }));
        self.host_lines.map(address, bytes);
    }

    /// Does to this memory what was done to another.
    pub fn repeat(&mut self, change: &Change) -> Result<()> {
        match *change {
            Change::Allocate { start, bytes, ref label } => self.allocate_at(start, bytes, label),
            Change::Free(start) => self.free(start),
            Change::Write(address, ref bytes) => self.write(address, bytes),
            Change::Fill(address, byte) => self.write(address, &[byte; PAGE]),
            Change::Map { address, bytes } => {
                self.map_to_host(address, bytes);
                Ok(())
            }
        }
    }
}
