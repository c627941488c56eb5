//! Moves values between a block's file and its warps' own registers, where the plain path and the
//! timed one look for them.

use super::{GroupRunner, Home};
use crate::base::WarpSlot;
use crate::kernel::{BlockCode, Grid};
use crate::sm::core::Core;
use crate::sm::execute::{BarrierWait, Outcome, Residents, Warp};
use crate::sm::functional::{BlockTurn, run_group};
use crate::sm::probe::probe_if_due;
use fermisim_isa::machine::Reg;
use fermisim_warp::{
    Affine, LaneMask, Lanes, Predicate, RegisterSet, Slope, Source, WARP_SIZE, Writers,
};
use std::ops::ControlFlow;

/// Whether the results of a warp's last operation have yet to come.
fn is_owed(warp: &Warp) -> bool {
    warp.awaits_value || matches!(warp.barrier, Some(BarrierWait { result: Some(_), .. }))
}

/// All lanes of `warps`, with every register taken to matter to the other warps.
fn whole(warps: LaneMask) -> Writers {
    let (live_in_warps, live_in_block) = (RegisterSet::NONE, RegisterSet::ALL);
    Writers { lanes: warps.spread(), warps, live_in_warps, live_in_block }
}

impl GroupRunner {
    /// Lets the plain path run the group's operation.
    #[inline(never)]
    pub(super) fn lend(
        &mut self,
        core: &mut Core,
        turn: &mut BlockTurn<'_>,
        code: &BlockCode,
    ) -> Outcome<ControlFlow<()>> {
        let (pc, members, level) = (self.group.pc, self.group.writers.warps, core.level);
        level.run(
            #[inline(always)]
            || self.give_operands(&mut core.residents, turn),
        );
        let began = turn.now;
        let flow = run_group(core, turn, self.paths.slots_of(members), pc)?;
        level.run(
            #[inline(always)]
            || {
                let Residents { warps, blocks, at_barrier, .. } = &core.residents;
                for &reg in
                    turn.grid.code.compiled.ops[pc as usize].dst.iter().filter(|_| turn.now > began)
                {
                    self.take(reg, members, &core.residents);
                }
                self.take_owed(&core.residents, turn.grid);
                let slots = self.paths.slots_of(members).into_iter();
                self.owed
                    .extend(slots.filter(|&slot| is_owed(&warps[slot])).map(|slot| (slot, pc)));
                self.paths.read(&blocks[turn.block.index()], warps, *at_barrier, code);
            },
        );
        Ok(flow)
    }

    #[inline(never)]
    pub(super) fn probe(&mut self, core: &mut Core, turn: &BlockTurn<'_>) {
        core.level.run(
            #[inline(always)]
            || self.give_operands(&mut core.residents, turn),
        );
        probe_if_due(core, turn, self.paths.slots_of(self.group.writers.warps), self.group.pc);
    }

    /// Gives the group's warps their places in the code, and the registers that they are about to use.
    #[inline(always)]
    fn give_operands(&mut self, residents: &mut Residents, turn: &BlockTurn<'_>) {
        self.paths.write(&mut residents.blocks[turn.block.index()], &mut residents.warps);
        let (op, group) = (&turn.grid.code.compiled.ops[self.group.pc as usize], &self.group);
        let members = group.writers.warps;
        // The lanes that do not take part keep what a result held.
        let has_other_lanes = op.guard.is_some() || !group.has_all_lanes;
        let results = op.dst.iter().filter(|reg| has_other_lanes || reg.0 < Reg::PREDICATES);
        for reg in op.reads().chain(results.copied()) {
            self.give(reg, members, residents);
        }
    }

    #[inline(always)]
    fn give(&mut self, reg: Reg, warps: LaneMask, residents: &mut Residents) {
        if reg.0 < Reg::PREDICATES {
            for warp in warps {
                let mask = LaneMask(self.file.predicate_mut(reg)[warp]);
                residents.warps[self.paths.slot(warp)].registers.set_predicate(
                    reg,
                    mask,
                    LaneMask::ALL,
                );
            }
            return;
        }
        self.file.prepare_to_read(RegisterSet::of(Source::register(reg)));
        let words = self.file.read(Source::register(reg));
        for warp in warps {
            *residents.warps[self.paths.slot(warp)].registers.word_mut(reg) = *words(warp);
        }
    }

    #[inline(always)]
    fn take(&mut self, reg: Reg, warps: LaneMask, residents: &Residents) {
        let registers_of = |warp: usize| &residents.warps[self.paths.slot(warp)].registers;
        if reg.0 < Reg::PREDICATES {
            for warp in warps {
                self.file.predicate_mut(reg)[warp] =
                    registers_of(warp).test(Predicate::new(reg, false)).0;
            }
            return;
        }
        self.file.prepare_to_write(RegisterSet::of(Source::register(reg)), &whole(warps));
        for warp in warps {
            *self.file.row_mut(reg, warp) = *registers_of(warp).read(Source::register(reg), &[]);
        }
    }

    /// Takes the results that memory or a barrier has brought since.
    #[inline(always)]
    pub(super) fn take_owed(&mut self, residents: &Residents, grid: &Grid) {
        let has_come = |&(slot, _): &(WarpSlot, u32)| !is_owed(&residents.warps[slot]);
        while let Some(index) = self.owed.iter().rposition(has_come) {
            let (slot, pc) = self.owed.swap_remove(index);
            for &reg in &grid.code.compiled.ops[pc as usize].dst {
                self.take(reg, LaneMask(1 << residents.warps[slot].number), residents);
            }
        }
    }

    /// Takes over a block that has run on another path, and finds which of its values are affine.
    #[inline(never)]
    pub(super) fn take_all(&mut self, residents: &Residents, grid: &Grid, code: &BlockCode) {
        let running = self.paths.running();
        self.file.reset();
        (0..Reg::PREDICATES).for_each(|number| self.take(Reg(number), running, residents));
        let slots: [_; WARP_SIZE] = std::array::from_fn(|warp| self.paths.slot(warp));
        let paths_of = |warp: usize| {
            let stack = &residents.warps[slots[warp]].stack;
            stack.waiting().iter().chain([&stack.running])
        };
        for reg in (0..grid.code.compiled.registers).map(|index| Reg(Reg::PREDICATES + index)) {
            let (source, mut lanes) = (Source::register(reg), Lanes::default());
            for warp in running {
                let readers = paths_of(warp)
                    .filter(|path| code.live[path.pc as usize].meets(RegisterSet::of(source)));
                lanes[warp] = readers.fold(0, |all, path| all | path.lanes.0);
            }
            let is_high = RegisterSet::of(source) == RegisterSet::THE_REST;
            match Affine::fit(
                |warp| residents.warps[slots[warp]].registers.read(source, &[]),
                &lanes,
            )
            .filter(|_| !is_high)
            {
                Some(value) => {
                    let is_uniform =
                        value.slope == Slope::FLAT && value.bases == Lanes::splat(value.bases[0]);
                    self.file.write_affine(reg, &value, is_uniform, &Writers::default());
                }
                None => self.take(reg, running, residents),
            }
        }
        for slot in self.paths.slots_of(running) {
            let barrier = residents.warps[slot].barrier.filter(|wait| wait.result.is_some());
            self.owed.extend(barrier.map(|wait| (slot, wait.pc)));
        }
    }

    /// Leaves the block's values in its warps, for another path to go on with.
    pub fn hand_back(&mut self, residents: &mut Residents, grid: &Grid) {
        if std::mem::take(&mut self.home) == Home::File {
            self.take_owed(residents, grid);
            self.owed.clear();
            for number in 0..Reg::PREDICATES + grid.code.compiled.registers {
                self.give(Reg(number), self.paths.running(), residents);
            }
        }
    }
}
