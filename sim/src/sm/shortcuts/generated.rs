//! A block's untimed turn in the code that `fermisim-native` has generated for its kernel. Where that
//! stops, the plain path runs one operation.
#![allow(unsafe_code)]

use super::stop::Stop;
use crate::base::{Count, Counter, Cycle, Statistics, WarpSet};
use crate::kernel::{Action, Grid};
use crate::memory::GlobalMemory;
use crate::sm::core::{Core, Subject};
use crate::sm::execute::{Outcome, Residents, Warp};
use crate::sm::functional::{BlockTurn, Pause, Round, WarpTurn, pass_operation, run_operation};
use arrayvec::ArrayVec;
use fermisim_native::{
    Counts, Ending, Frame, Halt, Member, NativeKernel, Sites, Surroundings, Writes,
};

/// The most warps in a crew.
const MOST_WARPS: usize = 32;

/// A kernel's code, and the frame to call it with.
pub struct Callable<'a> {
    pub kernel: &'a NativeKernel,
    pub frame: &'a mut Frame,
}

/// What generated code keeps for a launch on one SM.
pub struct GeneratedLaunch {
    sites: Sites,
    /// [`GlobalMemory::frees`], when the sites' windows were opened.
    frees: u64,
}

impl GeneratedLaunch {
    pub fn new(grid: &Grid) -> Self {
        let lengths =
            [grid.shared_bytes as usize, grid.constant_memory.len(), grid.parameters.len()];
        Self {
            sites: Sites::new(&grid.code.compiled.ops, lengths, grid.local_bytes as usize),
            frees: 0,
        }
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
        let mut round = Round::default();
        loop {
            let mut warps = round.runnable(core, block);
            if warps.is_empty() {
                return Ok(());
            }
            if is_crew(&core.residents, code.kernel, warps) {
                warps = self.run_crew(core, code, block, &mut round, warps)?;
            }
            round.run_each(core, block, warps, &mut |core, turn| {
                self.run_warp(core, code, turn, None)
            })?;
        }
    }

    /// Runs a `crew` for as long as it is one. Returns the warps that have yet to run after the last barrier.
    #[inline(always)]
    fn run_crew(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        block: &mut BlockTurn<'_>,
        round: &mut Round,
        mut crew: WarpSet,
    ) -> Outcome<WarpSet> {
        let (ran, ending) =
            self.call::<MOST_WARPS>(core, code, block.grid, (crew, true), &mut round.writes);
        block.now += ran;
        if ending.barriers > 0 {
            let launch = &mut core.launches[core.residents.warps[crew.first()].launch.index()];
            launch.statistics.counters[Counter::Barriers] +=
                u64::from(ending.barriers * crew.warps());
            core.residents.blocks[block.block.index()].is_read_only = false;
        }
        for (member, slot) in (0..=ending.member).zip(crew) {
            crew.remove(slot);
            let halt = match member == ending.member {
                true => ending.halt,
                false if core.residents.warps[slot].stack.running.lanes.is_empty() => {
                    Halt::Finished
                }
                false => Halt::Stopped,
            };
            round.run(core, block, slot, |core, turn| match halt {
                Halt::Finished => finish(core, turn.subject),
                _ => self.run_warp(core, code, turn, Some(halt)),
            })?;
        }
        Ok(crew)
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
            let warp = &mut core.residents.warps[slot];
            if halt.is_none() && code.kernel.is_worth_running(&warp.stack) {
                (warp.credit, warp.written) =
                    (turn.end as i64 - turn.subject.now as i64, turn.writes.own);
                let (ran, ending) = self.call::<1>(
                    core,
                    code,
                    grid,
                    (WarpSet::only(slot), false),
                    &mut turn.writes,
                );
                (turn.writes.own, halt) = (core.residents.warps[slot].written, Some(ending.halt));
                turn.subject.now += ran;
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
                _ if self.open_window(core, turn.subject) => None,
                _ => run_operation(core, turn)?,
            };
            if let Some(pause) = pause {
                return Ok(pause);
            }
        }
    }

    /// Calls the code for at most `MOST` `warps` of one block. Returns how many instructions they ran.
    #[inline(always)]
    fn call<const MOST: usize>(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        grid: &Grid,
        (slots, is_crew): (WarpSet, bool),
        writes: &mut Writes,
    ) -> (Cycle, Ending) {
        let Residents { warps, blocks, .. } = &mut core.residents;
        let Warp { block, launch, .. } = warps[slots.first()];
        let (block, deferred) = (&mut blocks[block.index()], &mut core.port.mailbox.deferred);
        let logged = deferred.log.end();
        let surroundings = Surroundings {
            constants: &grid.constants,
            block_index: block.index,
            writes,
            shared: &mut block.shared,
            constant_memory: &grid.constant_memory,
            parameters: &grid.parameters,
            sites: &mut self.sites,
            countdowns: &mut core.launches[launch.index()].countdowns,
            log: &mut deferred.log,
        };
        let (mut members, mut accounts) = (ArrayVec::<_, MOST>::new(), ArrayVec::<_, MOST>::new());
        for Warp { registers, local, stack, credit, written, .. } in warps.each_mut(slots) {
            members.push(Member::new(
                (registers, local, stack),
                &grid.constants,
                *credit,
                *written,
            ));
            accounts.push((credit, written));
        }
        let (ending, mut ran) =
            (code.kernel.run(code.frame, &mut members, is_crew, surroundings), 0);
        for (member, (credit, written)) in members.iter().zip(&mut accounts) {
            ran += (**credit - member.credit()) as Cycle;
            (**credit, **written) = (member.credit(), member.written);
        }
        deferred.note_logged(logged);
        (ran, ending)
    }

    #[inline(always)]
    fn close_stale_windows(&mut self, memory: &GlobalMemory) {
        if std::mem::replace(&mut self.frees, memory.frees) != memory.frees {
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
        let (lane, low) = (executor.next_lanes().first(), executor.addresses(op));
        let address = u64::from(executor.pages(op, &low)[lane]) << 32 | u64::from(low[lane]);
        let Some(window) = subject.memory.window_at(address) else { return false };
        // SAFETY: an allocation's bytes stay where they are until it is freed, and after that
        // `run_block` closes all windows first. Global memory is borrowed while an SM has its turn.
        unsafe { self.sites.open_window(&code.compiled.ops, pc, &window) }
    }
}

/// Whether `warps` are all that their block has left, and can run as a crew.
#[inline(always)]
fn is_crew(residents: &Residents, kernel: &NativeKernel, warps: WarpSet) -> bool {
    let (block, pc) = (residents.block_of(warps.first()), residents.warps[warps.first()].pc());
    let can_join = |warp: &Warp| warp.credit > 0 && kernel.can_join_crew(&warp.stack, pc);
    warps == block.running
        && warps.warps() as usize <= MOST_WARPS
        && warps.into_iter().all(|slot| can_join(&residents.warps[slot]))
        && block.barriers.iter().all(|barrier| barrier.arrivals == 0)
}

#[inline(always)]
fn finish(core: &mut Core, subject: Subject<'_>) -> Outcome<Pause> {
    core.executor(subject).0.finish()?;
    core.retire(subject).map(|()| Pause::Blocked)
}
