//! While a sampled run is not timed, works out now and then how many passes an access would take.
//! That shows when the same instructions have begun to touch memory in another way.

use super::core::{Core, ResidentLaunch, Subject};
use super::execute::LaneGroup;
use crate::kernel::MemoryOp;
use crate::trace::Tracing;
use fermisim_isa::address_map::space_of;
use fermisim_isa::machine::Space;
use fermisim_warp::Pattern;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// The most accesses of one operation between two probes.
const LONGEST_INTERVAL: u64 = 1024;

impl ResidentLaunch {
    /// Counts an access by operation `pc`, and says whether to probe it. A fixed interval could keep
    /// meeting the same warp, or the same round of a loop.
    #[inline(always)]
    fn count_down(&mut self, pc: usize, sm: u32) -> bool {
        let (countdown, lanes) = (&mut self.countdowns[pc], self.statistics.probes[pc].lanes);
        let is_due = *countdown == 0;
        *countdown = match is_due {
            true => ((FxBuildHasher.hash_one((lanes, pc, sm)) >> 32) % LONGEST_INTERVAL) as u32,
            false => *countdown - 1,
        };
        is_due
    }
}

/// Probes the access `op` that the warp is about to make, if it is time to.
#[inline(always)]
pub fn probe_if_due(core: &mut Core, subject: Subject<'_>, op: &MemoryOp) {
    if !core.port.is_probed || !op.is_probed() || matches!(subject.grid.tracing, Tracing::Replay(_))
    {
        return;
    }
    let warp = &core.residents.warps[subject.slot];
    let (pc, launch) = (warp.pc() as usize, warp.launch.index());
    if !core.executor(subject).0.next_lanes().is_empty()
        && core.launches[launch].count_down(pc, core.residents.sm)
    {
        let group = about_to_access(core, subject, op);
        let passes = core.memory_pipeline.passes(op, &group);
        core.launches[launch].statistics.probes[pc].note(group.pattern.lanes, passes);
    }
}

/// The same for a replay, whose addresses are known only once the access at `pc` has been made.
#[inline(always)]
pub fn probe_footprint(core: &mut Core, subject: Subject<'_>, pc: usize) {
    let (op, launch) = (subject.grid.code.access_at(pc), core.residents.warps[subject.slot].launch);
    let launch = &mut core.launches[launch.index()];
    if op.is_probed() && launch.count_down(pc, core.residents.sm) {
        for group in &core.footprint.groups {
            launch.statistics.probes[pc]
                .note(group.pattern.lanes, core.memory_pipeline.passes(op, group));
        }
    }
}

/// The addresses that a warp will name, taken to be all in the space of the first.
#[inline(never)]
fn about_to_access(core: &mut Core, subject: Subject<'_>, op: &MemoryOp) -> LaneGroup {
    let (executor, _) = core.executor(subject);
    let (lanes, mut low) = (executor.next_lanes(), executor.addresses(op));
    let first = executor.address_of(op, lanes.first());
    let space = match op.access.space {
        Space::Generic => space_of(first),
        space => space,
    };
    // The addresses have not been checked yet.
    let bytes = u32::from(op.access.bytes);
    low.0.iter_mut().for_each(|address| *address &= !(bytes - 1));
    let pattern = Pattern::new(low, lanes, bytes, true);
    LaneGroup { pattern, space, page: first >> 32 << 32 }
}
