//! Runs one clause for its values, and takes its accesses through the memory pipeline. The halves take
//! turns at every operation that another thread could notice, so all 64 threads are in lockstep.

use crate::base::{Counter, Cycle, Ready, Stall, Statistics, WarpSet};
use crate::kernel::Action;
use crate::sm::core::{Core, Subject};
use crate::sm::cost::{Charge, Cost};
use crate::sm::execute::{Effect, Outcome};
use crate::sm::shortcuts::run_private;
use fermisim_isa::vliw::{BUNDLE_CYCLES, ClauseKind, Packing};
use fermisim_warp::LaneMask;

pub struct ClauseRun<'a> {
    /// The wavefront's first half, whether that takes part or not.
    pub subject: Subject<'a>,
    pub packing: &'a Packing,
    pub halves: WarpSet,
    /// Its first operation, unless timing has gone on in the middle of it.
    pub pc: u32,
    /// When the wavefront was ready, and when it gets the unit.
    pub ready: Ready,
    pub start: Cycle,
    pub takes_shortcuts: bool,
}

impl ClauseRun<'_> {
    #[inline(always)]
    pub fn run(&self, core: &mut Core) -> Outcome<Cost> {
        let (clause, grid) = (self.packing.clause_at(self.pc), self.subject.grid);
        let launch = core.residents.warps[self.subject.slot].launch;
        if clause.kind != ClauseKind::Alu {
            // These take no slot of a bundle.
            let counters = &mut core.launches[launch.index()].statistics.counters;
            counters[Counter::DualIssued] +=
                u64::from((clause.ops.end - self.pc) * self.halves.warps());
            counters[Counter::FetchClauses] += u64::from(clause.kind == ClauseKind::Fetch);
        }
        let is_watched = core.observers.watch_issues(grid, launch);
        let (mut pc, mut cost) = (self.pc, Cost::default());
        while pc < clause.ops.end {
            let mut computed_along = 0;
            for slot in self.halves {
                let half = Subject { slot, now: self.start, ..self.subject };
                if self.takes_shortcuts && !is_watched {
                    if !(clause.kind == ClauseKind::Alu && try_regular_access(core, half, pc)) {
                        self.run_operation(core, half, &mut cost, false)?;
                    }
                    computed_along = run_private(core, half, pc);
                } else {
                    self.run_operation(core, half, &mut cost, is_watched)?;
                }
            }
            pc += 1 + computed_along;
        }
        Ok(cost)
    }

    /// Runs the next operation of one `half`, and adds to the clause's `cost`.
    #[inline(always)]
    fn run_operation(
        &self,
        core: &mut Core,
        half: Subject<'_>,
        cost: &mut Cost,
        is_watched: bool,
    ) -> Outcome<()> {
        let path = core.residents.warps[half.slot].stack.running;
        let effect = core.executor(half).0.step()?;
        if is_watched {
            let bundle = |pc: u32| Cycle::from(self.packing.places[pc as usize].bundle);
            let cycle = self.start + (bundle(path.pc) - bundle(self.pc)) * BUNDLE_CYCLES;
            let ready =
                if cycle == self.start { self.ready } else { Ready::new(cycle, Stall::Dependency) };
            core.observers.note_issue_at(&half.among(&core.residents), path, ready, cycle);
        }
        match effect {
            Effect::Accessed | Effect::Fetched => self.charge(core, half, path.pc, effect, cost),
            Effect::DeviceFence => {
                let drained = half.now + Cycle::from(core.device.dram_latency);
                cost.held = Ready::new(drained, Stall::GlobalMemory);
            }
            Effect::Finished => core.retire(half)?,
            Effect::Computed | Effect::Jumped | Effect::BlockFence | Effect::Blocked => {}
        }
        Ok(())
    }

    /// Takes the footprint of operation `pc` through the memory pipeline.
    #[inline(always)]
    fn charge(&self, core: &mut Core, half: Subject<'_>, pc: u32, effect: Effect, cost: &mut Cost) {
        let Subject { slot: warp, grid, now, .. } = half;
        if grid.watch.accesses {
            core.observers.note_footprint(&half.among(&core.residents), pc, &core.footprint);
        }
        let launch = core.residents.warps[warp].launch;
        let Statistics { counters, tallies, .. } = &mut core.launches[launch.index()].statistics;
        let (tally, mailbox) = (&mut tallies[pc as usize], &mut core.port.mailbox);
        let mut charge =
            Charge { now, warp, launch, counters, tally, mailbox, cost: Cost::default() };
        if effect == Effect::Fetched {
            core.memory_pipeline.time_fetch(&mut charge, &core.footprint.taps);
        } else {
            let (op, kind) = (grid.code.access_at(pc as usize), self.packing.clause_at(pc).kind);
            for group in &core.footprint.groups {
                core.memory_pipeline.time_on_radeon(&mut charge, grid, op, group, kind);
            }
        }
        cost.busy += charge.cost.busy;
        cost.results = cost.results.max(charge.cost.results);
    }
}

/// A shortcut: does operation `pc` if it moves a word of the local data share with no conflict.
#[inline(always)]
fn try_regular_access(core: &mut Core, Subject { slot, grid, .. }: Subject<'_>, pc: u32) -> bool {
    let (op, warp) = (&grid.code.ops[pc as usize], &mut core.residents.warps[slot]);
    let Action::Memory(access) = &op.action else { return false };
    let Some(regular) = access.regular.as_ref().filter(|_| access.access.bytes == 4) else {
        return false;
    };
    let shared = &mut core.residents.blocks[warp.block.index()].shared;
    let is_done = warp.stack.running.lanes & warp.registers.test(op.guard) == LaneMask::ALL
        && !grid.watch.checks.any()
        && (regular.attempt)(&mut warp.registers, &grid.constants, shared, true);
    if is_done {
        let Statistics { counters, tallies, .. } =
            &mut core.launches[warp.launch.index()].statistics;
        tallies[pc as usize].issued.note(LaneMask::ALL);
        regular.count(&mut tallies[pc as usize], counters);
        warp.stack.advance(1);
    }
    is_done
}
