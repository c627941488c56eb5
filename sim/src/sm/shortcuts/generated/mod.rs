//! A block's untimed turn in the code that `fermisim-native` has generated for its kernel. Where that
//! stops, the plain path runs one operation.
#![allow(unsafe_code)]

mod crew;

use super::stop::Stop;
use crate::base::{Count, Cycle, Statistics};
use crate::kernel::{Action, Grid};
use crate::memory::{DeferredAccesses, GlobalMemory};
use crate::sm::core::{Core, Subject};
use crate::sm::execute::{Block, Outcome, Residents, Warp};
use crate::sm::functional::{
    BlockTurn, Pause, Round, WarpTurn, awaits_store, pass_operation, run_operation,
};
use crew::is_crew;
use fermisim_native::{
    AccessLog, Counts, Frame, Halt, Member, NativeKernel, Sites, Surroundings, Writes,
};

/// A kernel's code, and the frame and the log to call it with.
pub struct Callable<'a> {
    pub kernel: &'a NativeKernel,
    pub frame: &'a mut Frame,
    pub access_log: &'a mut AccessLog,
}

/// What generated code keeps for a launch on one SM.
pub struct GeneratedLaunch {
    sites: Sites,
    /// [`GlobalMemory::revision`], when the sites' windows were opened.
    revision: u64,
}

impl GeneratedLaunch {
    pub fn new(grid: &Grid) -> Self {
        let lengths =
            [grid.shared_bytes as usize, grid.constant_memory.len(), grid.parameters.len()];
        let mut sites = Sites::new(&grid.code.compiled.ops, lengths, grid.local_bytes as usize);
        sites.watch(&grid.watched);
        Self { sites, revision: 0 }
    }

    /// Moves what the code has counted to the launch's `statistics`.
    pub fn hand_over(&mut self, grid: &Grid, statistics: &mut Statistics) {
        self.sites.take_counts(&grid.code.compiled.ops, |pc, Counts { warps, lanes, splits }| {
            statistics.tallies[pc].issued.add(Count { warps, lanes });
            statistics.tallies[pc].conflicts += splits;
        });
    }

    /// Gives the same results as [`run_block`](crate::sm::functional::run_block) on the plain path.
    #[inline(always)]
    pub fn run_block(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        block: &mut BlockTurn<'_>,
    ) -> Outcome<()> {
        self.close_stale_windows(block.memory);
        let (mut round, mut is_new) = (Round::default(), true);
        loop {
            let mut warps = round.runnable(core, block);
            if warps.is_empty() {
                return Ok(());
            }
            if is_crew(&core.residents, block.grid, code.kernel, warps) {
                warps = self.run_crew(core, code, block, &mut round, is_new)?;
            }
            round.run_each(core, block, warps, &mut |core, turn| {
                self.run_warp(core, code, turn, None)
            })?;
            is_new = false;
        }
    }

    /// Runs a warp until it pauses. If the code has just run it, `halt` says how that ended.
    fn run_warp(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        turn: &mut WarpTurn<'_>,
        halt: Option<Halt>,
    ) -> Outcome<Pause> {
        core.level.run(
            #[inline(always)]
            || self.run_warp_inline(core, code, turn, halt),
        )
    }

    #[inline(always)]
    fn run_warp_inline(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        turn: &mut WarpTurn<'_>,
        mut halt: Option<Halt>,
    ) -> Outcome<Pause> {
        let Subject { slot, grid, .. } = turn.subject;
        loop {
            if halt.is_none() && code.kernel.is_worth_running(&core.residents.warps[slot].stack) {
                halt = Some(self.call_for_warp(core, code, turn));
            }
            match halt.take() {
                Some(Halt::Yielded) => return Ok(Pause::EndOfTurn),
                Some(Halt::Finished) => return finish(core, turn.subject),
                Some(Halt::Stopped) | None => {}
            }
            let (mut executor, _) = core.executor(turn.subject);
            let (action, lanes) =
                (&grid.code.ops[executor.warp().pc() as usize].action, executor.next_lanes());
            let pause = match action {
                Action::Control(control)
                    if let stop @ Stop::Barrier(..) = Stop::before(control, lanes)
                        && !lanes.is_empty() =>
                {
                    executor.count(lanes);
                    let effect = stop.run(core, turn.subject)?;
                    pass_operation(core, turn, effect)?
                }
                _ if awaits_store(core, turn) => Some(Pause::EndOfTurn),
                _ if self.open_window(core, turn.subject) => None,
                _ => run_operation(core, turn)?,
            };
            if let Some(pause) = pause {
                return Ok(pause);
            }
        }
    }

    #[inline(always)]
    fn call_for_warp(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        WarpTurn { subject, end, writes }: &mut WarpTurn<'_>,
    ) -> Halt {
        let Residents { warps, blocks, .. } = &mut core.residents;
        let Warp { registers, local, stack, block, launch, .. } = &mut warps[subject.slot];
        let (grid, credit) = (subject.grid, *end as i64 - subject.now as i64);
        let mut members =
            [Member::new((registers, local, stack), &grid.constants, credit, writes.own)];
        let deferred = &mut core.port.mailbox.deferred;
        let (logged, countdowns) =
            (deferred.log.end(), &mut core.launches[launch.index()].countdowns);
        let around = self.surroundings(
            grid,
            &mut blocks[block.index()],
            writes,
            countdowns,
            deferred,
            code.access_log,
        );
        let ending = code.kernel.run(code.frame, &mut members, false, around);
        ending.settle(code.frame, &mut members, &mut self.sites);
        deferred.note_logged(logged);
        subject.now += (credit - members[0].credit()) as Cycle;
        writes.own = members[0].written;
        if let Some(checker) = &mut core.observers.checker {
            checker.check_logged(subject.among(&core.residents).into(), code.access_log, 0);
        }
        ending.halt
    }

    #[inline(always)]
    fn surroundings<'a>(
        &'a mut self,
        grid: &'a Grid,
        block: &'a mut Block,
        writes: &'a mut Writes,
        countdowns: &'a mut [u32],
        deferred: &'a mut DeferredAccesses,
        access_log: &'a mut AccessLog,
    ) -> Surroundings<'a> {
        Surroundings {
            constants: &grid.constants,
            block_index: block.index,
            writes,
            shared: &mut block.shared,
            constant_memory: &grid.constant_memory,
            parameters: &grid.parameters,
            sites: &mut self.sites,
            countdowns,
            log: &mut deferred.log,
            access_log,
        }
    }

    #[inline(always)]
    fn close_stale_windows(&mut self, memory: &GlobalMemory) {
        if std::mem::replace(&mut self.revision, memory.revision) != memory.revision {
            self.sites.close_windows();
        }
    }

    /// If the warp's next operation names an allocation that the code cannot yet reach, lets it, and says so.
    #[inline(always)]
    fn open_window(&mut self, core: &mut Core, subject: Subject<'_>) -> bool {
        let (mut executor, _) = core.executor(subject);
        let (code, pc) = (&subject.grid.code, executor.warp().pc() as usize);
        let Some(op) = code.ops[pc].action.access().filter(|op| op.may_be_global()) else {
            return false;
        };
        let address = executor.address_of(op, executor.next_lanes().first());
        let Some(window) = subject.memory.window_at(address) else { return false };
        // SAFETY: an allocation's bytes stay where they are until it is freed, and after that
        // `run_block` closes all windows first. Global memory is borrowed while an SM has its turn.
        unsafe { self.sites.open_window(&code.compiled.ops, pc, &window) }
    }
}

#[inline(always)]
fn finish(core: &mut Core, subject: Subject<'_>) -> Outcome<Pause> {
    core.executor(subject).0.finish()?;
    core.retire(subject).map(|()| Pause::Blocked)
}
