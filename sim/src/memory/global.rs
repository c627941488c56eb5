//! The bytes of an address space, as warps and copies reach them.

use super::address_space::AddressSpace;
use super::allocation::Allocation;
use super::changes::ChangeLog;
use super::directory::Directory;
use super::host_link::HostLines;
use super::managed::Faults;
use super::shadow::Shadow;
use crate::base::{Error, ROW_BYTES, Result};
use fermisim_native::Window;
use fermisim_warp::Pattern;
use std::collections::VecDeque;
use std::ops::Range;

/// Each byte that lies just outside a program's memory. It makes a huge number of every type, so
/// that a sum or a maximum that takes one in is plainly wrong. A NaN would not do: a program that
/// multiplies what it should not have read by zero works on hardware.
pub const POISON: u8 = 0x7f;

const FULL: &str = "regions and the directory name only full slots";

#[derive(Default)]
pub struct GlobalMemory {
    /// An allocation keeps its slot, so others can be made while warps refer to it.
    pub(super) slots: Vec<Option<Allocation>>,
    pub(super) vacant_slots: Vec<u32>,
    pub(super) directory: Directory,
    pub(super) addresses: Range<u64>,
    pub(super) space: AddressSpace,
    pub(super) free_bytes: u64,
    /// The allocations that have been freed, with their labels, latest first.
    pub(super) freed: VecDeque<(Range<u64>, String)>,
    /// Changes whenever a window that has been handed out may have become too wide.
    pub revision: u64,
    pub(super) faults: Faults,
    pub host_lines: HostLines,
    /// What the host has done to it, if a debugger may want to go back.
    pub log: Option<Box<ChangeLog>>,
    /// What the memory checker knows, if it is on.
    pub shadow: Option<Box<Shadow>>,
}

/// The part of an allocation that lies in one 4 GiB page, so that lanes need only low words.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub allocation: u32,
    /// The last offset from its start at which the access fits.
    pub last_start: u32,
    start: u64,
}

impl Region {
    /// The region of the allocation in `slot`, if its `addresses` hold `bytes` at `address`.
    #[inline(always)]
    fn around(address: u64, bytes: u64, slot: u32, addresses: Range<u64>) -> Option<Self> {
        let page = address >> 32 << 32;
        let (start, end) =
            (addresses.start.max(page), addresses.end.min(page.saturating_add(1 << 32)));
        (address.checked_add(bytes)? <= end).then(|| Self {
            allocation: slot,
            last_start: (end - bytes - start) as u32,
            start,
        })
    }

    #[inline(always)]
    pub fn page(self) -> u64 {
        self.start >> 32 << 32
    }

    #[inline(always)]
    pub fn origin(self) -> u32 {
        self.start as u32
    }
}

impl GlobalMemory {
    #[inline(always)]
    pub(super) fn in_slot(&self, slot: u32) -> &Allocation {
        self.slots[slot as usize].as_ref().expect(FULL)
    }

    #[inline(always)]
    pub(super) fn in_slot_mut(&mut self, slot: u32) -> &mut Allocation {
        self.slots[slot as usize].as_mut().expect(FULL)
    }

    /// The slot of the last allocation that starts at or before `address`.
    #[inline(always)]
    pub fn slot_before(&self, address: u64) -> Option<u32> {
        self.directory.preceding(address)
    }

    #[inline(always)]
    pub(super) fn preceding(&self, address: u64) -> Option<(u32, &Allocation)> {
        self.slot_before(address).map(|slot| (slot, self.in_slot(slot)))
    }

    /// The region that holds `bytes` at `address`, if one does.
    #[inline(always)]
    pub fn region(&self, address: u64, bytes: u64) -> Option<Region> {
        let (slot, allocation) = self.preceding(address)?;
        Region::around(address, bytes, slot, allocation.start..allocation.end)
    }

    /// [`Self::region`], with the padding that rounds an allocation's size up.
    pub fn padded_region(&self, address: u64, bytes: u64) -> Option<Region> {
        let (slot, allocation) = self.preceding(address)?;
        Region::around(address, bytes, slot, allocation.start..allocation.padded_end())
    }

    /// The bytes from the region's start on. Remote memory is as [`Self::refresh`] last found it.
    #[inline(always)]
    pub fn bytes(&self, region: Region) -> &[u8] {
        let allocation = self.in_slot(region.allocation);
        &allocation.bytes[allocation.offset(region.start)..]
    }

    /// The allocation that holds `address`, if generated code may reach it. Its bytes stay where they
    /// are for as long as [`Self::revision`] stays the same.
    pub fn window_at(&self, address: u64) -> Option<Window<'_>> {
        let (slot, allocation) = self.preceding(address)?;
        let bytes = &allocation.bytes[..allocation.direct_bytes];
        (allocation.offset(address) < bytes.len()).then_some(Window {
            allocation: slot,
            start: allocation.start,
            bytes,
        })
    }

    /// The bytes of such an allocation.
    #[inline(always)]
    pub fn all_bytes_mut(&mut self, slot: u32) -> &mut [u8] {
        &mut self.in_slot_mut(slot).bytes
    }

    /// Calls `load` with lanes of `pattern`, bytes that hold all that those name, and the low word
    /// of the bytes' address, until each lane has had its turn.
    #[inline(always)]
    pub fn load(
        &self,
        region: Region,
        pattern: &Pattern,
        mut load: impl FnMut(&Pattern, &[u8], u32),
    ) {
        let allocation = self.in_slot(region.allocation);
        if allocation.managed.is_some() {
            self.note_faults(region, pattern);
        }
        match &allocation.remote {
            None => load(pattern, self.bytes(region), region.origin()),
            Some(remote) => remote.access(region.page(), pattern, false, &mut |part, bytes, at| {
                load(part, bytes, at)
            }),
        }
    }

    /// [`Self::load`], for an access that may write.
    #[inline(always)]
    pub fn access(
        &mut self,
        region: Region,
        pattern: &Pattern,
        writes: bool,
        mut access: impl FnMut(&Pattern, &mut [u8], u32),
    ) {
        if self.in_slot(region.allocation).managed.is_some() {
            self.note_faults(region, pattern);
        }
        let allocation = self.in_slot_mut(region.allocation);
        let offset = allocation.offset(region.start);
        match &allocation.remote {
            None => access(pattern, &mut allocation.bytes[offset..], region.origin()),
            Some(remote) => remote.access(region.page(), pattern, writes, &mut access),
        }
    }

    /// The rows at `starts`, if the allocation in that slot holds them.
    #[inline(always)]
    pub fn rows(&self, slot: u32, starts: [u64; 2]) -> Option<[&[u8; ROW_BYTES]; 2]> {
        let allocation = self.slots.get(slot as usize)?.as_ref()?;
        let last = allocation.direct_bytes.checked_sub(ROW_BYTES)?;
        let (low, high) = (allocation.offset(starts[0]), allocation.offset(starts[1]));
        if low > last || high > last {
            return None;
        }
        Some([allocation.bytes[low..].first_chunk()?, allocation.bytes[high..].first_chunk()?])
    }

    /// Stores to rows that [`Self::rows`] has found.
    #[inline(always)]
    pub fn write_rows(&mut self, slot: u32, starts: [u64; 2], words: &[[u32; ROW_BYTES / 4]; 2]) {
        let allocation = self.in_slot_mut(slot);
        let (offsets, bytes) =
            ([allocation.offset(starts[0]), allocation.offset(starts[1])], &mut *allocation.bytes);
        for half in 0..2 {
            let mut words = words[half];
            words.iter_mut().for_each(|word| *word = word.to_le());
            bytes[offsets[half]..][..ROW_BYTES].copy_from_slice(bytemuck::bytes_of(&words));
        }
    }

    /// The slot of the one allocation that holds `bytes` at `address`.
    pub fn check(&self, address: u64, bytes: u64) -> Result<u32> {
        match self.preceding(address) {
            Some((slot, allocation)) if address.saturating_add(bytes) <= allocation.end => Ok(slot),
            _ => {
                let message = format!("{bytes} bytes at {address:#x} do not lie in one allocation");
                Err(Error::input(message).help(self.describe(address)))
            }
        }
    }

    /// The `bytes` at `address`, which must lie in one allocation. Remote ones are only a copy.
    pub fn range(&mut self, address: u64, bytes: u64) -> Result<&mut [u8]> {
        let slot = self.check(address, bytes)?;
        self.lend(address, bytes);
        let allocation = self.in_slot_mut(slot);
        let offset = allocation.offset(address);
        Ok(&mut allocation.bytes[offset..][..bytes as usize])
    }

    /// Brings the copy of these bytes up to date, if they are remote.
    pub fn refresh(&mut self, address: u64, bytes: u64) -> Result<()> {
        let allocation = self.in_slot_mut(self.check(address, bytes)?);
        let offset = allocation.offset(address);
        if let Some(remote) = &allocation.remote {
            remote.read(address, &mut allocation.bytes[offset..][..bytes as usize]);
        }
        Ok(())
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let allocation = self.in_slot(self.check(address, bytes.len() as u64)?);
        match &allocation.remote {
            Some(remote) => remote.read(address, bytes),
            None => bytes
                .copy_from_slice(&allocation.bytes[allocation.offset(address)..][..bytes.len()]),
        }
        Ok(())
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let slot = self.check(address, bytes.len() as u64)?;
        self.lend(address, bytes.len() as u64);
        let allocation = self.in_slot_mut(slot);
        let offset = allocation.offset(address);
        let target = &mut allocation.bytes[offset..][..bytes.len()];
        match &allocation.remote {
            Some(remote) => remote.write(address, bytes),
            // Zeros are not written over zeros, so that untouched memory stays untouched.
            None if bytes.iter().all(|&byte| byte == 0) && target == bytes => {}
            None => target.copy_from_slice(bytes),
        }
        Ok(())
    }
}
