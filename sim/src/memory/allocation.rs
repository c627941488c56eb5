//! Making and freeing allocations, and saying which one an address is in or near.

use super::address_space::{ALIGN, AddressSpace, GUARD_BYTES};
use super::changes::Change;
use super::global::{GlobalMemory, POISON};
use super::managed::Pages;
use super::remote::{ProcessMemory, Remote};
use super::storage::{SharedPages, Storage};
use crate::base::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// How many freed allocations are remembered, so that an error can name them.
const REMEMBERED: usize = 4096;
/// How the label of memory begins that lives only while a graphics resource is mapped.
pub const MAPPING_OF: &str = "the mapping of ";

pub(super) struct Allocation {
    pub start: u64,
    pub end: u64,
    /// Its bytes, with the padding that rounds them up to [`ALIGN`]. For remote memory, only a copy.
    pub bytes: Storage,
    /// How many of those bytes a warp can reach with no further check.
    pub direct_bytes: usize,
    pub remote: Option<Remote>,
    pub managed: Option<Box<Pages>>,
    label: String,
    /// What it takes from the device's capacity.
    charged: u64,
}

/// Where a host program's pinned memory is kept.
#[derive(Clone)]
pub enum HostBacking {
    /// In pages that both processes map, from this offset on.
    Shared(SharedPages, u64),
    /// In the other process, from this address on, which is a multiple of 256.
    Remote(Arc<dyn ProcessMemory>, u64),
}

impl Allocation {
    fn new(start: u64, length: u64, mut bytes: Storage, label: &str) -> Self {
        let direct_bytes = length as usize;
        bytes[direct_bytes..].fill(POISON);
        let (end, label) = (start + length, label.to_owned());
        Self { start, end, bytes, direct_bytes, remote: None, managed: None, label, charged: 0 }
    }

    #[inline(always)]
    pub fn offset(&self, address: u64) -> usize {
        address.wrapping_sub(self.start) as usize
    }

    pub fn padded_end(&self) -> u64 {
        self.end.next_multiple_of(ALIGN)
    }
}

fn zeroed(bytes: u64, is_dense: bool, label: &str) -> Result<Storage> {
    let padded = usize::try_from(bytes.next_multiple_of(ALIGN)).ok();
    padded.and_then(|padded| Storage::zeroed(padded, is_dense)).ok_or_else(|| {
        Error::input(format!("this machine cannot reserve {bytes} bytes for {label}"))
    })
}

impl GlobalMemory {
    pub fn new(addresses: Range<u64>, capacity: u64) -> Self {
        let quarantine = match (4_u64 << 30).saturating_sub(capacity) {
            // A board that needs wide addresses anyway hands them out as a GTX 480 does.
            0 if addresses.end > 1 << 32 => 640 << 20,
            // Small enough that 32-bit addresses still reach the whole memory.
            spare => (spare / 4).max(16 << 20),
        };
        let space = AddressSpace::new(addresses.clone(), quarantine);
        Self { space, addresses, free_bytes: capacity, ..Self::default() }
    }

    /// Zeroed memory. `label` names it in errors.
    pub fn allocate(&mut self, bytes: u64, align: u64, label: &str) -> Result<u64> {
        self.place(bytes, bytes, align, label)
    }

    /// Like [`Self::allocate`], for memory that takes addresses but none of the capacity.
    pub fn allocate_apart(&mut self, bytes: u64, label: &str) -> Result<u64> {
        self.place(bytes, 0, 1, label)
    }

    fn place(&mut self, bytes: u64, charged: u64, align: u64, label: &str) -> Result<u64> {
        let start = self.take_addresses(bytes, charged, align, label)?;
        let storage = zeroed(bytes, charged > 0, label)
            .inspect_err(|_| self.space.give_back(start, bytes))?;
        self.insert(Allocation { charged, ..Allocation::new(start, bytes, storage, label) });
        Ok(start)
    }

    fn take_addresses(&mut self, bytes: u64, charged: u64, align: u64, label: &str) -> Result<u64> {
        let mut free = self.free_bytes;
        if charged <= free {
            match self.space.take(bytes, align) {
                Some(start) => return Ok(start),
                None => free = free.min(self.space.longest_gap()),
            }
        }
        let message = format!("out of memory: {label} needs {bytes} bytes, and {free} are free");
        Err(Error::refused(message).hint("make it smaller, or try `--set memory_mib=N`"))
    }

    /// Gives host memory an address: `start`, which lies outside this memory's range, or else a free one.
    pub fn adopt(
        &mut self,
        start: Option<u64>,
        bytes: u64,
        backing: HostBacking,
        label: &str,
    ) -> Result<u64> {
        let storage = match &backing {
            HostBacking::Shared(pages, offset) => {
                pages.part(*offset as usize..(offset + bytes.next_multiple_of(ALIGN)) as usize)
            }
            HostBacking::Remote(..) => zeroed(bytes, false, label)?,
        };
        let start = start.map_or_else(|| self.take_addresses(bytes, 0, 1, label), Ok)?;
        let mut allocation = Allocation::new(start, bytes, storage, label);
        if let HostBacking::Remote(process, address) = backing {
            allocation.remote = Some(Remote { process, offset: address.wrapping_sub(start) });
            allocation.direct_bytes = 0;
        }
        self.insert(allocation);
        self.log.iter_mut().for_each(|log| log.watch(start, bytes));
        Ok(start)
    }

    /// Makes the copy of an allocation that another memory has.
    pub(super) fn allocate_at(&mut self, start: u64, bytes: u64, label: &str) -> Result<()> {
        self.insert(Allocation::new(start, bytes, zeroed(bytes, false, label)?, label));
        Ok(())
    }

    fn insert(&mut self, allocation: Allocation) {
        if let Some(log) = &mut self.log {
            let Allocation { start, end, ref label, .. } = allocation;
            log.note(Change::Allocate { start, bytes: end - start, label: label.clone() });
        }
        let slot = self.vacant_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.free_bytes -= allocation.charged;
        self.directory.insert(allocation.start, slot);
        self.slots[slot as usize] = Some(allocation);
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        let unknown = || Error::input(format!("no allocation starts at {address:#x}"));
        self.settle();
        let slot = self.directory.remove(address).ok_or_else(unknown)?;
        self.log.iter_mut().for_each(|log| log.note(Change::Free(address)));
        let Allocation { start, end, label, charged, .. } =
            self.slots[slot as usize].take().expect("the directory has only full slots");
        self.vacant_slots.push(slot);
        self.revision += 1;
        self.free_bytes += charged;
        if self.addresses.contains(&start) {
            self.space.give_back(start, end - start);
        }
        self.freed.truncate(REMEMBERED - 1);
        self.freed.push_front((start..end, label));
        if let Some(shadow) = &mut self.shadow {
            shadow.note_free(start);
        }
        Ok(())
    }

    pub fn free_bytes(&self) -> u64 {
        self.free_bytes
    }

    /// The start and size of the allocation that holds `address`.
    pub fn allocation_at(&self, address: u64) -> Option<(u64, u64)> {
        let &Allocation { start, end, .. } = self.preceding(address)?.1;
        (address < end).then_some((start, end - start))
    }

    /// The label of the allocation that holds `address`, without its quotes.
    pub fn label_at(&self, address: u64) -> Option<&str> {
        let Allocation { end, label, .. } = self.preceding(address)?.1;
        (address < *end).then(|| label.trim_matches('`'))
    }

    /// The start, size and label of each allocation that takes up device memory.
    pub fn charged_allocations(&self) -> impl Iterator<Item = (u64, u64, &str)> {
        let all = self.directory.slots().map(|slot| self.in_slot(slot));
        let charged = all.filter(|allocation| allocation.charged > 0);
        charged.map(|allocation| (allocation.start, allocation.charged, allocation.label.as_str()))
    }

    /// Whether `address` is in an allocation or the guard on either side of one.
    pub fn is_near(&self, address: u64) -> bool {
        self.preceding(address.saturating_add(GUARD_BYTES))
            .is_some_and(|(_, allocation)| address < allocation.end + GUARD_BYTES)
    }

    /// Which freed allocation `address` was in, unless it is in use again.
    pub fn describe_freed(&self, address: u64) -> Option<String> {
        if self.preceding(address).is_some_and(|(_, live)| address < live.padded_end()) {
            return None;
        }
        let (freed, label) = self.freed.iter().find(|(freed, _)| freed.contains(&address))?;
        let (byte, bytes) = (address - freed.start, freed.end - freed.start);
        Some(match label.strip_prefix(MAPPING_OF) {
            Some(name) => format!("that was byte {byte} of {name}, which is not mapped any more"),
            None => format!(
                "that is byte {byte} of {label}, which had {bytes} bytes and has been freed"
            ),
        })
    }

    /// Where `address` lies, for an error.
    pub fn describe(&self, address: u64) -> String {
        if let Some(freed) = self.describe_freed(address) {
            return freed;
        }
        let distance = |allocation: &&Allocation| {
            allocation.start.saturating_sub(address).max(address.saturating_sub(allocation.end))
        };
        let neighbours = [self.directory.preceding(address), self.directory.following(address)];
        let nearest =
            neighbours.into_iter().flatten().map(|slot| self.in_slot(slot)).min_by_key(distance);
        match nearest.filter(|allocation| distance(allocation) < 1 << 22) {
            Some(Allocation { start, end, label, .. }) => {
                let byte = i128::from(address) - i128::from(*start);
                format!("that is byte {byte} of {label}, which has {} bytes", end - start)
            }
            None if address < 1 << 20 => {
                "that is a null pointer, or a number used as a pointer".into()
            }
            None => "no allocation is near that address".into(),
        }
    }
}
