//! The order for a Radeon: full bundles, and as few changes of clause as the registers allow.

use super::graph::Graph;
use super::live_values::{Live, LiveValues};
use crate::InstructionSet;
use crate::machine::Op;
use crate::vliw::{ClauseKind, Demand, OpenBundle};

/// Far wider than an SM's, since the source often has its independent chains one after the other. A
/// very long block gets a narrower one, or it would take too long.
const WINDOWS: std::ops::RangeInclusive<usize> = 128..=1024;
const MOST_COMPARISONS: usize = 1 << 22;

/// How well an operation would follow those placed so far, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It joins the open bundle, or the open clause of fetches.
    Joins,
    NewBundle,
    /// All arithmetic that can go has gone, so that these fetches have the most company.
    NewFetchClause,
    OwnClause,
}

pub fn order(graph: &Graph, ops: &[Op], set: InstructionSet, budget: Live) -> Vec<usize> {
    let mut values = LiveValues::new(graph);
    let mut leaders: Vec<u32> = graph.nodes.iter().map(|node| node.leaders).collect();
    let needs: Vec<_> =
        ops.iter().map(|op| (ClauseKind::of(op, set), Demand::of(op, set))).collect();
    // A group is a bundle or another clause. An operation must lie in a later one than its sources.
    let (mut group, mut earliest_group) = (0, vec![0; ops.len()]);
    let (mut open_kind, mut bundle) = (ClauseKind::Alu, OpenBundle::default());
    let (mut order, mut window, mut outside) = (Vec::new(), Vec::new(), 0..ops.len());
    let width = (MOST_COMPARISONS / ops.len().max(1)).clamp(*WINDOWS.start(), *WINDOWS.end());
    loop {
        window.extend(outside.by_ref().take(width - window.len()));
        let Some(&first) = window.first() else { return order };
        let fit = |index: usize| {
            let (kind, demand) = needs[index];
            let may_join = kind == open_kind && earliest_group[index] <= group;
            match kind {
                ClauseKind::Alu if may_join && bundle.has_room_for(demand) => Fit::Joins,
                ClauseKind::Alu => Fit::NewBundle,
                ClauseKind::Fetch if may_join => Fit::Joins,
                ClauseKind::Fetch => Fit::NewFetchClause,
                ClauseKind::Export | ClauseKind::Control => Fit::OwnClause,
            }
        };
        // What can go into only some slots goes first, while those are free.
        let rank = |index: usize| {
            (fit(index), needs[index].1 == Demand::AnySlot, !graph.nodes[index].height)
        };
        let mut best = (rank(first), first);
        let (mut live, mut peak) = (values.live, values.live);
        for &index in &window {
            if leaders[index] == 0
                && rank(index) < best.0
                && peak.has_room_for(values.growth_now(index), budget)
            {
                best = (rank(index), index);
            }
            live += values.growth_in_turn(index);
            peak = peak.max(live);
        }

        let ((fit, ..), chosen) = best;
        if fit != Fit::Joins {
            (group, open_kind) = (group + 1, needs[chosen].0);
            bundle.clear();
        }
        if open_kind == ClauseKind::Alu {
            bundle.add(needs[chosen].1);
        }
        values.place(chosen);
        for &(follower, gap) in &graph.nodes[chosen].followers {
            leaders[follower] -= 1;
            earliest_group[follower] = earliest_group[follower].max(group + u32::from(gap > 0));
        }
        window.retain(|&index| index != chosen);
        order.push(chosen);
    }
}
