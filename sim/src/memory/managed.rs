//! Managed memory: which side each page is on. Both sides share the bytes, so only time depends on
//! that.
//!
//! A kernel runs as if its pages were there already. Those that were not are noted, and the timeline
//! makes the kernel wait for them.

use super::global::{GlobalMemory, Region};
use fermisim_warp::Pattern;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

/// What a program can say about how it uses pages.
#[derive(Clone, Copy)]
pub enum Advice {
    /// Each side keeps a copy.
    ReadMostly,
    /// Kernels reach them across the bus.
    StayOnHost,
}

#[derive(Default)]
struct Page {
    /// A page that nothing has touched is on neither side.
    is_on: [bool; 2],
    advice: [bool; 2],
    /// Whether a kernel has touched it, and it has yet to migrate.
    has_faulted: AtomicBool,
}

/// The pages of one allocation.
pub(super) struct Pages {
    pages: Vec<Page>,
    page_bytes: u64,
    /// How many at its start need no fault. Shortcuts may reach those.
    ready: usize,
}

/// The addresses at which kernels have faulted since the last look.
pub(super) type Faults = Mutex<Vec<u64>>;

/// Pages that have changed sides, and their bytes that had to cross the bus.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub pages: u64,
    pub bytes: u64,
}

impl std::ops::AddAssign for Moved {
    fn add_assign(&mut self, more: Self) {
        (self.pages, self.bytes) = (self.pages + more.pages, self.bytes + more.bytes);
    }
}

impl Page {
    fn needs_fault(&self) -> bool {
        !self.is_on[Side::Device as usize] && !self.advice[Advice::StayOnHost as usize]
    }
}

impl Pages {
    /// The numbers of the pages that hold some of the bytes at these offsets.
    fn holding(&self, offsets: Range<u64>) -> Range<usize> {
        let end = offsets.end.div_ceil(self.page_bytes).min(self.pages.len() as u64);
        (offsets.start / self.page_bytes).min(end) as usize..end as usize
    }
}

impl GlobalMemory {
    /// Follows the pages of the allocation at `start` from now on.
    pub fn manage(&mut self, start: u64, page_bytes: u64) {
        let slot = self.slot_before(start).expect("it has been allocated");
        let allocation = self.in_slot_mut(slot);
        let count = (allocation.end - start).div_ceil(page_bytes);
        let pages = (0..count).map(|_| Page::default()).collect();
        allocation.managed = Some(Box::new(Pages { pages, page_bytes, ready: 0 }));
        allocation.direct_bytes = 0;
    }

    /// Notes the pages of `pattern` that are not on the device. SMs call it at once, but the set of
    /// pages is the same whichever comes first.
    #[inline(never)]
    pub(super) fn note_faults(&self, region: Region, pattern: &Pattern) {
        let allocation = self.in_slot(region.allocation);
        let Some(Pages { pages, page_bytes, .. }) = allocation.managed.as_deref() else { return };
        for lane in pattern.lanes {
            let address = region.page() | u64::from(pattern.addresses[lane]);
            let page = &pages[allocation.offset(address) >> page_bytes.ilog2()];
            if page.needs_fault() && !page.has_faulted.load(Relaxed) {
                page.has_faulted.store(true, Relaxed);
                self.faults.lock().unwrap_or_else(PoisonError::into_inner).push(address);
            }
        }
    }

    /// Notes that a kernel may touch any of these bytes, as through a texture.
    pub fn note_all_touched(&mut self, addresses: Range<u64>) {
        let Some((_, allocation)) = self.preceding(addresses.start) else { return };
        let Some(managed) = &allocation.managed else { return };
        let (start, page_bytes) = (allocation.start, managed.page_bytes);
        let pages = managed.holding(addresses.start - start..addresses.end - start);
        let faults = self.faults.get_mut().unwrap_or_else(PoisonError::into_inner);
        faults.extend(pages.map(|page| start + page as u64 * page_bytes));
    }

    /// Brings the pages on which kernels have faulted to the device.
    pub fn serve_faults(&mut self) -> Moved {
        let faults = std::mem::take(self.faults.get_mut().unwrap_or_else(PoisonError::into_inner));
        let mut moved = Moved::default();
        for address in faults {
            moved += self.migrate(address..address + 1, Side::Device);
        }
        moved
    }

    /// Puts the pages that hold `addresses` on one side. It does nothing to other kinds of memory.
    pub fn migrate(&mut self, addresses: Range<u64>, to: Side) -> Moved {
        let mut moved = Moved::default();
        self.change_pages(addresses, |page, bytes| {
            let (here, there) = (to as usize, 1 - to as usize);
            if page.is_on[here] || (to == Side::Device && !page.needs_fault()) {
                return;
            }
            // The host's first touch of a page is no business of the device.
            if page.is_on[there] || to == Side::Device {
                moved += Moved { pages: 1, bytes: if page.is_on[there] { bytes } else { 0 } };
            }
            page.is_on[here] = true;
            page.is_on[there] &= page.advice[Advice::ReadMostly as usize];
        });
        moved
    }

    pub fn advise(&mut self, addresses: Range<u64>, advice: Advice, holds: bool) {
        self.change_pages(addresses, |page, _| {
            page.advice[advice as usize] = holds;
            if page.advice[Advice::StayOnHost as usize] {
                page.is_on = [true, false];
            }
        });
    }

    /// The runs of pages that stay on the host, in the allocation that holds `address`.
    pub fn runs_on_host(&self, address: u64) -> Vec<Range<u64>> {
        let Some((_, allocation)) = self.preceding(address) else { return Vec::new() };
        let Some(managed) = &allocation.managed else { return Vec::new() };
        let stays = |page: &Page| page.advice[Advice::StayOnHost as usize];
        let (mut runs, mut start) = (Vec::new(), allocation.start);
        for run in managed.pages.chunk_by(|one, next| stays(one) == stays(next)) {
            let end = allocation.end.min(start + run.len() as u64 * managed.page_bytes);
            runs.extend(stays(&run[0]).then_some(start..end));
            start = end;
        }
        runs
    }

    /// Calls `change` with each page that holds some of `addresses`, and its size.
    fn change_pages(&mut self, addresses: Range<u64>, mut change: impl FnMut(&mut Page, u64)) {
        let Some(slot) = self.slot_before(addresses.start) else { return };
        let allocation = self.in_slot_mut(slot);
        let Some(managed) = allocation.managed.as_deref_mut() else { return };
        let (start, bytes) = (allocation.start, allocation.end - allocation.start);
        for number in managed.holding(addresses.start - start..addresses.end - start) {
            let page = &mut managed.pages[number];
            change(page, managed.page_bytes.min(bytes - number as u64 * managed.page_bytes));
            *page.has_faulted.get_mut() = false;
            if page.needs_fault() {
                managed.ready = managed.ready.min(number);
            }
        }
        let rest = managed.pages[managed.ready..].iter();
        managed.ready += rest.take_while(|page| !page.needs_fault()).count();
        let direct_bytes = bytes.min(managed.ready as u64 * managed.page_bytes) as usize;
        if std::mem::replace(&mut allocation.direct_bytes, direct_bytes) > direct_bytes {
            self.revision += 1;
        }
    }
}
