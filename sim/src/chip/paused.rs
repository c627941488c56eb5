//! The device between two slots, as a debugger sees it.

use crate::base::{Cycle, WarpSlot};
use crate::memory::{Deferred, DeferredAccesses, GlobalMemory};
use crate::sm::{Sm, Trouble, WarpView, little_endian};
use fermisim_isa::machine::Reg;
use fermisim_warp::{LaneMask, Lanes, Pattern};
use std::sync::MutexGuard;

/// No access is wider than this many bytes, or crosses a multiple of it.
const WINDOW: u64 = 16;

pub struct Paused<'a> {
    sms: &'a [MutexGuard<'a, Sm>],
    /// The SMs whose deferred accesses are of this quantum.
    due: &'a [usize],
    memory: &'a GlobalMemory,
    /// All slots before this cycle have issued.
    pub now: Cycle,
    /// The SM and slot of each warp that has started, issued or left a barrier since the last look.
    pub moved: &'a [(usize, WarpSlot)],
    pub troubles: &'a [Trouble],
}

impl<'a> Paused<'a> {
    pub(crate) fn new(
        sms: &'a [MutexGuard<'a, Sm>],
        due: &'a [usize],
        memory: &'a GlobalMemory,
        now: Cycle,
        moved: &'a [(usize, WarpSlot)],
        troubles: &'a [Trouble],
    ) -> Self {
        Self { sms, due, memory, now, moved, troubles }
    }

    pub(crate) fn at_rest(memory: &'a GlobalMemory, now: Cycle) -> Self {
        Self::new(&[], &[], memory, now, &[], &[])
    }

    /// By SM and slot.
    pub fn warps(&self) -> impl Iterator<Item = WarpView<'a>> {
        let memory = self.memory;
        self.sms.iter().flat_map(move |sm| sm.warp_views(memory))
    }

    pub fn warp_at(&self, sm: usize, slot: WarpSlot) -> Option<WarpView<'a>> {
        self.sms.get(sm)?.warp_view(slot, self.memory)
    }

    pub fn describe(&self, address: u64) -> String {
        self.memory.describe(address)
    }

    /// Up to eight aligned bytes of global memory, with every store that has issued.
    pub fn read_global(&self, address: u64, bytes: u64) -> Option<u64> {
        self.memory.region(address, bytes).filter(|_| address.is_multiple_of(bytes))?;
        little_endian(&self.settle_window(address, |_, _| {})?, address % WINDOW, bytes)
    }

    /// One lane's register, with the result of an atomic or a load that has been deferred.
    pub fn register(&self, warp: &WarpView<'_>, reg: Reg, lane: usize) -> Option<u32> {
        let mut value = warp.register(reg)?[lane];
        let deferred = self.due.contains(&warp.sm).then(|| self.sms[warp.sm].deferred());
        for awaited in deferred.into_iter().flat_map(|deferred| &deferred.general) {
            let mut results = awaited.into[..awaited.results.into()].iter();
            if let Some(word) = results.position(|&number| Reg(number.into()) == reg)
                && awaited.warp == warp.slot
                && awaited.pattern.lanes.0 >> lane & 1 == 1
            {
                let address = awaited.region.page() | u64::from(awaited.pattern.addresses[lane]);
                self.settle_window(address, |access, results| {
                    if std::ptr::eq(access, awaited) {
                        value = results[word][lane];
                    }
                })?;
            }
        }
        Some(value)
    }

    /// The window of memory around `address`, after the deferred accesses. `look` is shown each of
    /// those with its results.
    fn settle_window(
        &self,
        address: u64,
        mut look: impl FnMut(&Deferred, &[Lanes]),
    ) -> Option<[u8; WINDOW as usize]> {
        let start = address / WINDOW * WINDOW;
        let region = self.memory.region(start, 1)?;
        let (first, bytes) = self.memory.allocation_at(start)?;
        let mut window = [0; WINDOW as usize];
        self.memory.read(start, &mut window[..WINDOW.min(first + bytes - start) as usize]).ok()?;

        let mut accesses = Vec::new();
        for &number in self.due {
            // A debugged launch takes no shortcut, so none of its stores is to rows.
            let DeferredAccesses { moves, general, data, .. } = self.sms[number].deferred();
            let all = moves.iter().zip(general);
            let near = all.filter(|(_, access)| access.region.allocation == region.allocation);
            accesses.extend(near.map(|(moved, access)| (moved.slot, access, data)));
        }
        accesses.sort_by_key(|&(slot, ..)| slot);
        for (_, access, data) in accesses {
            let Pattern { addresses, lanes, bytes, .. } = access.pattern;
            let inside = |lane: usize| addresses[lane].wrapping_sub(start as u32) < WINDOW as u32;
            let lanes = lanes & LaneMask::from_fn(inside);
            if !lanes.is_empty() {
                let mut data: Vec<Lanes> =
                    data[access.data as usize..].iter().take(4).copied().collect();
                let pattern = Pattern::new(addresses, lanes, bytes, false);
                access.perform(&pattern, &mut window, start as u32, &mut data);
                look(access, &data);
            }
        }
        Some(window)
    }
}
