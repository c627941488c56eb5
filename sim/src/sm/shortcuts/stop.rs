//! The operation before which a warp has stopped running ahead, and what is known of it already.

use crate::base::WarpSlot;
use crate::kernel::{BarrierOp, Control};
use crate::sm::core::{Core, Subject};
use crate::sm::execute::{BarrierArrival, Effect, Outcome};
use crate::trace::Tracing;
use fermisim_warp::LaneMask;

/// Unless it is `Open` or `Other`, the operation has been counted, and the mask has the lanes that
/// pass its guard.
#[derive(Clone, Copy, Default)]
pub enum Stop {
    /// Nothing is in the way: the warp may run ahead again.
    #[default]
    Open,
    /// An access to a pair of rows in global memory.
    Rows,
    Access(LaneMask),
    Exit(LaneMask),
    /// `__syncthreads`, with the barrier's number.
    Barrier(LaneMask, u8),
    /// Something that only the plain path can run.
    Other,
}

impl Stop {
    /// The stop before a control operation that `lanes` take part in.
    #[inline(always)]
    pub fn before(control: &Control, lanes: LaneMask) -> Self {
        match *control {
            Control::Exit => Self::Exit(lanes),
            Control::Barrier(BarrierOp { of_block: Some(number), .. }) => {
                Self::Barrier(lanes, number)
            }
            Control::Barrier(_)
            | Control::Call { .. }
            | Control::Return
            | Control::Vote { .. }
            | Control::Exchange(_)
            | Control::Fence { .. }
            | Control::Trap => Self::Other,
        }
    }

    /// Undoes the count of the operation of the warp in `slot`, which will not run after all.
    #[inline(always)]
    pub fn take_back(self, core: &mut Core, slot: WarpSlot) {
        let lanes = match self {
            Self::Open | Self::Other => return,
            Self::Rows => LaneMask::ALL,
            Self::Access(lanes) | Self::Exit(lanes) | Self::Barrier(lanes, _) => lanes,
        };
        let warp = &core.residents.warps[slot];
        core.launches[warp.launch.index()].statistics.tallies[warp.pc() as usize]
            .issued
            .take_back(lanes);
    }

    /// Runs the operation. Rows are taken as any other access, so callers try `rows.rs` first.
    #[inline(always)]
    pub fn run(self, core: &mut Core, subject: Subject<'_>) -> Outcome<Effect> {
        match self {
            Self::Open | Self::Other => core.run_next(subject),
            Self::Rows => run_access(core, subject, LaneMask::ALL),
            Self::Access(lanes) => run_access(core, subject, lanes),
            Self::Exit(lanes) => core.executor(subject).0.exit(lanes),
            Self::Barrier(lanes, number) => {
                core.executor(subject).0.arrive(BarrierArrival::of_block(number, lanes))
            }
        }
    }
}

#[inline(always)]
fn run_access(core: &mut Core, subject: Subject<'_>, lanes: LaneMask) -> Outcome<Effect> {
    let (mut executor, player) = core.executor(subject);
    let op = subject.grid.code.access_at(executor.warp().pc() as usize);
    let effect = match &subject.grid.tracing {
        Tracing::Off | Tracing::Record(_) => executor.access(op, lanes)?,
        Tracing::Replay(replay) => player.access(&mut executor, replay, op, lanes)?,
    };
    core.residents.warps[subject.slot].stack.advance(1);
    Ok(effect)
}
