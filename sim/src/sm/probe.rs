//! While a sampled run is not timed, works out now and then how many passes an access would take.
//! That shows when the same instructions have begun to touch memory in another way.

use super::core::{Core, Subject};
use super::execute::LaneGroup;
use super::functional::BlockTurn;
use crate::base::WarpSet;
use crate::kernel::MemoryOp;
use crate::trace::Tracing;
use fermisim_isa::address_map::space_of;
use fermisim_isa::machine::Space;
use fermisim_warp::Pattern;

/// Probes an access at `pc` that `group` is about to make, if it is time to.
#[inline(always)]
pub fn probe_if_due(core: &mut Core, turn: &BlockTurn<'_>, group: WarpSet, pc: u32) {
    if core.launches[turn.launch.index()].statistics.is_due_for_probe(pc)
        && !matches!(turn.grid.tracing, Tracing::Replay(_))
        && let Some(op) = turn.grid.code.ops[pc as usize].action.access()
    {
        probe(core, turn, group, pc, op);
    }
}

#[inline(never)]
fn probe(core: &mut Core, turn: &BlockTurn<'_>, group: WarpSet, pc: u32, op: &MemoryOp) {
    let statistics = &mut core.launches[turn.launch.index()].statistics;
    let chance = statistics.put_off_probe(pc, core.residents.sm);
    let slot = group.into_iter().nth((chance % group.warps()) as usize).unwrap_or(group.first());
    if let Some(lanes) = about_to_access(core, turn.of_warp(slot), op) {
        let probe = &mut core.launches[turn.launch.index()].statistics.probes[pc as usize];
        probe.note(lanes.pattern.lanes, core.memory_pipeline.passes(op, &lanes));
    }
}

/// The same for a replay, whose addresses are known only once the access at `pc` has been made.
#[inline(always)]
pub fn probe_footprint(core: &mut Core, turn: &BlockTurn<'_>, pc: u32) {
    let statistics = &mut core.launches[turn.launch.index()].statistics;
    if statistics.is_due_for_probe(pc) {
        statistics.put_off_probe(pc, core.residents.sm);
        for group in &core.footprint.groups {
            let passes = core.memory_pipeline.passes(turn.grid.code.access_at(pc as usize), group);
            statistics.probes[pc as usize].note(group.pattern.lanes, passes);
        }
    }
}

/// The addresses that a warp will name, taken to be all in the space of the first.
fn about_to_access(core: &mut Core, subject: Subject<'_>, op: &MemoryOp) -> Option<LaneGroup> {
    let (executor, _) = core.executor(subject);
    let (lanes, mut low) = (executor.next_lanes(), executor.addresses(op));
    let page = u64::from(executor.pages(op, &low)[lanes.first()]) << 32;
    let space = match op.access.space {
        Space::Generic => space_of(page | u64::from(low[lanes.first()])),
        space => space,
    };
    // The addresses have not been checked yet.
    let bytes = u32::from(op.access.bytes);
    low.0.iter_mut().for_each(|address| *address &= !(bytes - 1));
    let pattern = Pattern::new(low, lanes, bytes, true);
    (!lanes.is_empty()).then_some(LaneGroup { pattern, space, page })
}
