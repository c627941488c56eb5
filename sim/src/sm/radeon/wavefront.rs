//! A wavefront of 64 threads is held as two warps, its *halves*, each with its own reconvergence stack.
//! Choosing well which of them runs makes the two act as one stack of 64 lanes.

use crate::base::{WarpSet, WarpSlot};
use crate::sm::execute::Residents;

/// The halves of each wavefront of a block that has these `warps`. The last may have only one.
pub fn wavefronts(warps: WarpSet) -> impl Iterator<Item = WarpSet> {
    let mut warps = warps.into_iter();
    std::iter::from_fn(move || Some(warps.by_ref().take(2).collect::<WarpSet>()))
        .take_while(|halves| !halves.is_empty())
}

/// Which of a wavefront's `halves` run its next operation. If they have parted, it is the one that
/// must catch up: one with lanes waiting where the other stands, or else the one further back, since
/// the compiler puts a meeting point after the paths that lead to it.
#[inline(always)]
pub fn next_halves(residents: &Residents, halves: WarpSet) -> WarpSet {
    let able = halves & residents.running & !residents.at_barrier;
    let mut slots = able.into_iter();
    let (Some(low), Some(high)) = (slots.next(), slots.next()) else { return able };
    let pc = |half: WarpSlot| residents.warps[half].pc();
    if pc(low) == pc(high) {
        return able;
    }
    let will_reach = |half: WarpSlot, other: WarpSlot| {
        residents.warps[half].stack.waiting().iter().any(|path| path.pc == pc(other))
    };
    WarpSet::only(match (will_reach(low, high), will_reach(high, low)) {
        (true, false) => low,
        (false, true) => high,
        _ if pc(low) < pc(high) => low,
        _ => high,
    })
}
