//! Loads, stores and atomics: finds out which memory each lane names, and moves the data.

use super::fault::{Outcome, Problem};
use super::{Effect, Executor};
use crate::base::Transfer;
use crate::device::Device;
use crate::kernel::MemoryOp;
use crate::memory::{Deferred, Region};
use fermisim_isa::Features;
use fermisim_isa::address_map::{WINDOW_BYTES, space_of, window_base};
use fermisim_isa::machine::Space;
use fermisim_warp::{LaneMask, Lanes, Pattern};

impl Executor<'_> {
    /// Does an access for `lanes`, and leaves what it touched in the footprint.
    #[inline(always)]
    pub fn access(&mut self, op: &MemoryOp, lanes: LaneMask) -> Outcome<Effect> {
        self.footprint.groups.clear();
        if op.access.space == Space::Shared {
            self.level.run(
                #[inline(always)]
                move || self.access_shared(op, lanes),
            )?;
        } else {
            self.level.run(
                #[inline(always)]
                move || self.access_group_by_group(op, lanes),
            )?;
        }
        Ok(Effect::Accessed)
    }

    /// The low words of the lanes' addresses.
    #[inline(always)]
    pub fn addresses(&self, op: &MemoryOp) -> Lanes {
        let warp = &self.residents.warps[self.slot];
        let frame = if op.access.space == Space::Frame { warp.stack.running.frame } else { 0 };
        let base = warp.registers.read(op.address[0], &self.grid.constants);
        let offset = frame.wrapping_add(op.access.offset as u32);
        Lanes::from_fn(|lane| base[lane].wrapping_add(offset))
    }

    /// The high words that go with `low`.
    #[inline(always)]
    pub fn pages(&self, op: &MemoryOp, low: &Lanes) -> Lanes {
        if !op.access.wide_address {
            return Lanes::default();
        }
        let base =
            self.residents.warps[self.slot].registers.read(op.address[1], &self.grid.constants);
        let (offset, sign) = (op.access.offset as u32, (op.access.offset >> 31) as u32);
        Lanes::from_fn(|lane| {
            base[lane].wrapping_add(sign).wrapping_add((low[lane] < offset).into())
        })
    }

    /// One lane's whole address.
    #[inline(always)]
    pub fn address_of(&self, op: &MemoryOp, lane: usize) -> u64 {
        let low = self.addresses(op);
        u64::from(self.pages(op, &low)[lane]) << 32 | u64::from(low[lane])
    }

    #[inline(always)]
    fn access_shared(&mut self, op: &MemoryOp, lanes: LaneMask) -> Outcome<()> {
        let grid = self.grid;
        self.access_on_chip(op, Space::Shared, self.addresses(op), lanes)?;
        grid.code.compute(op.then.clone(), &mut self.warp().registers, &grid.constants, lanes);
        Ok(())
    }

    /// The lanes may name different allocations, and with a generic address different spaces. So
    /// this serves the first lane that is left, with all that lie where it does, until none is left.
    #[inline(always)]
    fn access_group_by_group(&mut self, op: &MemoryOp, mut lanes: LaneMask) -> Outcome<()> {
        let low = self.addresses(op);
        let (high, is_generic) = (self.pages(op, &low), op.access.space == Space::Generic);
        while !lanes.is_empty() {
            let (first, page) = (lanes.first(), high[lanes.first()]);
            let address = u64::from(page) << 32 | u64::from(low[first]);
            let within = |origin: u32, last: u32| {
                lanes
                    & LaneMask::from_fn(|lane| {
                        (high[lane] == page) & (low[lane].wrapping_sub(origin) <= last)
                    })
            };
            let space = if is_generic { space_of(address) } else { op.access.space };
            let group;
            if space != Space::Global {
                let window = if is_generic { window_base(space) } else { 0 };
                group = if is_generic { within(window, WINDOW_BYTES - 1) } else { lanes };
                self.check_atomic_space(op, space, first)?;
                self.access_on_chip(
                    op,
                    space,
                    Lanes::from_fn(|lane| low[lane].wrapping_sub(window)),
                    group,
                )?;
            } else if let Some(region) = self.region_at(op, address) {
                group = within(region.origin(), region.last_start);
                self.access_global(op, region, low, group)?;
            } else {
                group =
                    self.forgive_unallocated(op, u64::from(page) << 32, low, within(0, u32::MAX))?;
            }
            lanes = lanes & !group;
        }
        Ok(())
    }

    #[inline(always)]
    fn region_at(&self, op: &MemoryOp, address: u64) -> Option<Region> {
        self.memory
            .region(address, op.access.bytes.into())
            .or_else(|| self.forgive_padding(op, address))
    }

    /// The compiler checks atomics whose space it knows; a generic one is checked here.
    #[inline(always)]
    pub fn check_atomic_space(&self, op: &MemoryOp, space: Space, lane: usize) -> Outcome<()> {
        match op.transfer {
            Transfer::Atomic(_) if !has_atomics(self.device, space, op.access.bytes) => {
                Err(self.fault(lane, Problem::AtomicSpace(space)))
            }
            _ => Ok(()),
        }
    }

    /// Shared, local and constant memory and the parameters, whose data the SM itself holds.
    #[inline(always)]
    fn access_on_chip(
        &mut self,
        op: &MemoryOp,
        space: Space,
        addresses: Lanes,
        lanes: LaneMask,
    ) -> Outcome<()> {
        let (grid, bytes) = (self.grid, u32::from(op.access.bytes));
        let size = match space {
            Space::Shared => grid.shared_bytes,
            Space::Const | Space::Param if op.transfer != Transfer::Load => 0,
            Space::Const | Space::Param => grid.read_only(space).len() as u32,
            _ => grid.local_bytes,
        };
        let starts = (size + 1).saturating_sub(bytes);
        let bad = lanes
            & LaneMask::from_fn(|lane| {
                (addresses[lane] >= starts) | (addresses[lane] & (bytes - 1) != 0)
            });
        if !bad.is_empty() {
            self.forgive(op, space, 0, addresses, bad)?;
            if bad == lanes {
                self.touch_as_strays(op, space, 0, addresses, bad);
                return Ok(());
            }
        }
        let has_shapes = !self.level.is_scalar() && !matches!(op.transfer, Transfer::Atomic(_));
        let pattern = Pattern::new(addresses, lanes & !bad, bytes, has_shapes);
        if let Some((monitor, scene)) = self.monitor() {
            monitor.on_chip_access(scene, op, space, &pattern);
        }
        self.move_on_chip(op, space, &pattern);
        self.footprint.add(space, 0, &pattern);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn move_on_chip(&mut self, op: &MemoryOp, space: Space, pattern: &Pattern) {
        let (grid, warp) = (self.grid, &mut self.residents.warps[self.slot]);
        let shared = &mut self.residents.blocks[warp.block.index()].shared;
        match op.transfer {
            Transfer::Load => {
                for (word, &result) in op.results.iter().enumerate() {
                    let into = warp.registers.word_mut(result);
                    match space {
                        Space::Shared => pattern.load(shared, 0, word, op.access.signed, into),
                        Space::Const | Space::Param => {
                            pattern.load(grid.read_only(space), 0, word, op.access.signed, into)
                        }
                        _ => warp.local.load(pattern, word, op.access.signed, into),
                    }
                }
            }
            Transfer::Store => {
                for (word, &source) in op.data.iter().enumerate() {
                    let from = warp.registers.read(source, &grid.constants);
                    if space == Space::Shared {
                        pattern.store(shared, 0, word, from)
                    } else {
                        warp.local.store(pattern, word, from)
                    }
                }
            }
            Transfer::Atomic(atomic) => {
                let data = &mut [Lanes::default(); 4];
                for (words, &source) in data.iter_mut().zip(&op.data) {
                    *words = *warp.registers.read(source, &grid.constants);
                }
                pattern.update(shared, 0, atomic.in_shared_memory(), data);
                for (&result, old) in op.results.iter().zip(data) {
                    warp.registers.word_mut(result).assign(*old, pattern.lanes);
                }
            }
        }
    }

    #[inline(always)]
    fn access_global(
        &mut self,
        op: &MemoryOp,
        region: Region,
        addresses: Lanes,
        lanes: LaneMask,
    ) -> Outcome<()> {
        let (bytes, page) = (u32::from(op.access.bytes), region.page());
        let misaligned = lanes & LaneMask::from_fn(|lane| addresses[lane] & (bytes - 1) != 0);
        if !misaligned.is_empty() {
            self.forgive(op, Space::Global, page, addresses, misaligned)?;
            if misaligned == lanes {
                self.touch_as_strays(op, Space::Global, page, addresses, misaligned);
                return Ok(());
            }
        }
        let pattern = Pattern::new(addresses, lanes & !misaligned, bytes, !self.level.is_scalar());
        if let Some((monitor, scene)) = self.monitor() {
            monitor.global_access(scene, op, region, &pattern);
        }
        if op.transfer == Transfer::Load && !self.mailbox.has_written(region, &pattern) {
            self.load_global(op, region, &pattern);
        } else {
            self.defer(op, region, &pattern);
        }
        self.footprint.add(Space::Global, page, &pattern);
        Ok(())
    }

    #[inline(always)]
    fn load_global(&mut self, op: &MemoryOp, region: Region, pattern: &Pattern) {
        let registers = &mut self.residents.warps[self.slot].registers;
        self.memory.load(
            region,
            pattern,
            #[inline(always)]
            |pattern, bytes, origin| {
                for (word, &result) in op.results.iter().enumerate() {
                    pattern.load(bytes, origin, word, op.access.signed, registers.word_mut(result));
                }
            },
        );
    }

    /// Leaves the access in the mailbox, with its operands and room for its results.
    #[inline(always)]
    fn defer(&mut self, op: &MemoryOp, region: Region, pattern: &Pattern) {
        let (warp, data) = (&mut self.residents.warps[self.slot], &mut self.mailbox.deferred.data);
        let start = data.len();
        for &source in &op.data {
            data.push(*warp.registers.read(source, &self.grid.constants));
        }
        if op.transfer == Transfer::Load {
            data.resize(start + op.results.len(), Lanes::default());
        }
        warp.awaits_value |= !op.results.is_empty();
        self.mailbox.defer(Deferred {
            warp: self.slot,
            transfer: op.transfer,
            signed: op.access.signed,
            region,
            pattern: *pattern,
            data: start as u32,
            results: op.results.len() as u8,
            into: std::array::from_fn(|word| op.results.get(word).map_or(0, |reg| reg.0 as u8)),
        });
    }
}

/// Whether memory on the chip has atomics of this size.
#[inline(never)]
fn has_atomics(device: &Device, space: Space, bytes: u8) -> bool {
    let Features { shared_atomics, wide_shared_atomics, .. } = device.features();
    space == Space::Shared && if bytes == 8 { wide_shared_atomics } else { shared_atomics }
}
