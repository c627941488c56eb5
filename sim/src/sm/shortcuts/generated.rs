//! A warp's untimed turn in the code that `fermisim-native` has generated for its kernel. Where that
//! stops, the plain path runs one operation.
#![allow(unsafe_code)]

use super::stop::Stop;
use crate::base::{Count, Cycle, Statistics};
use crate::kernel::{Action, Grid};
use crate::memory::GlobalMemory;
use crate::sm::core::{Core, Subject};
use crate::sm::execute::{Outcome, Residents, Warp};
use crate::sm::functional::{Pause, WarpTurn, pass_operation, run_operation};
use fermisim_native::{Counts, Frame, Halt, NativeKernel, Sites, Surroundings, WarpState};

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

    /// Gives the same results as [`run_warp_plainly`](crate::sm::functional::run_warp_plainly).
    #[inline(always)]
    pub fn run_warp(
        &mut self,
        core: &mut Core,
        (kernel, frame): (&NativeKernel, &mut Frame),
        turn: &mut WarpTurn<'_>,
    ) -> Outcome<Pause> {
        let Subject { slot, grid, memory, .. } = turn.subject;
        self.close_stale_windows(memory);
        loop {
            if kernel.is_worth_running(&core.residents.warps[slot].stack) {
                match self.run_code(core, kernel, frame, turn) {
                    Halt::Stopped => {}
                    Halt::Yielded => return Ok(Pause::EndOfTurn),
                    Halt::Finished => {
                        core.executor(turn.subject).0.finish()?;
                        return core.retire(turn.subject).map(|()| Pause::Blocked);
                    }
                }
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
                _ => core.level.run(
                    #[inline(always)]
                    || {
                        if self.open_window(core, turn.subject) {
                            Ok(None)
                        } else {
                            run_operation(core, turn)
                        }
                    },
                )?,
            };
            if let Some(pause) = pause {
                return Ok(pause);
            }
        }
    }

    #[inline(always)]
    fn run_code(
        &mut self,
        core: &mut Core,
        kernel: &NativeKernel,
        frame: &mut Frame,
        turn: &mut WarpTurn<'_>,
    ) -> Halt {
        let (Residents { warps, blocks, .. }, grid) = (&mut core.residents, turn.subject.grid);
        let Warp { registers, stack, local, block, launch, .. } = &mut warps[turn.subject.slot];
        let deferred = &mut core.port.mailbox.deferred;
        let logged = deferred.log.end();
        let surroundings = Surroundings {
            constants: &grid.constants,
            shared: &mut blocks[block.index()].shared,
            constant_memory: &grid.constant_memory,
            parameters: &grid.parameters,
            sites: &mut self.sites,
            countdowns: &mut core.launches[launch.index()].countdowns,
            log: &mut deferred.log,
        };
        let warp = WarpState { registers, stack, local, writes: &mut turn.writes };
        let (ran, halt) =
            kernel.run(frame, warp, surroundings, turn.end.saturating_sub(turn.subject.now) as u32);
        deferred.note_logged(logged);
        turn.subject.now += Cycle::from(ran);
        halt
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
        // `run_warp` closes all windows first. Global memory is borrowed while an SM has its turn.
        unsafe { self.sites.open_window(&code.compiled.ops, pc, &window) }
    }
}
