//! Finds where the lanes that part at each branch meet again: its immediate post-dominator.
//!
//! An early `return` would push that point to the kernel's end, and the lanes that stay would
//! never meet. The hardware just drops lanes that exit, so *dead ends*, paths that exit without
//! rejoining the rest, are left out of the graph wherever another way on exists.

use super::dominators::{self, graph};
use super::function::Function;
use crate::machine::Opcode;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// The blocks that one block dominates.
#[derive(Clone, Copy, Default)]
struct Region {
    /// Whether it has a barrier or a shuffle, for which lanes must be together.
    has_barrier: bool,
    operations: usize,
    /// It has one way in, and no way out but to exit.
    is_dead_end: bool,
}

pub fn mark(function: &mut Function) {
    let exit = function.blocks.len();
    let leaves = |block: usize| {
        let last = function.blocks[block].last().map(|op| op.opcode);
        matches!(last, Some(Opcode::Exit | Opcode::Return | Opcode::Trap))
    };
    let ways_on =
        |block: usize| function.successors(block).into_iter().chain(leaves(block).then_some(exit));
    let flow = graph(
        exit,
        (0..exit).flat_map(|from| function.successors(from).into_iter().map(move |to| (from, to))),
    );
    let mut regions = regions(function, &flow);
    regions.push(Region { is_dead_end: true, ..Region::default() });
    let is_optional = |to: usize| regions[to].is_dead_end && !regions[to].has_barrier;

    let mut kept = Vec::new();
    let mut never_rejoins = vec![false; exit];
    for component in kosaraju_scc(&flow) {
        let mut blocks: Vec<usize> = component.iter().map(|node| node.index()).collect();
        blocks.sort_unstable();
        let edges = blocks.iter().flat_map(|&from| ways_on(from).map(move |to| (from, to)));
        let (inner, outward): (Vec<_>, Vec<_>) =
            edges.partition(|(_, to)| blocks.binary_search(to).is_ok());
        if outward.iter().all(|&(_, to)| is_optional(to)) {
            let main = outward.iter().copied().max_by_key(|&(_, to)| regions[to].operations);
            // An endless loop gets a way out too, so that the branches inside it reconverge.
            kept.push(main.unwrap_or((blocks[blocks.len() - 1], exit)));
            never_rejoins[blocks[0]] = inner.is_empty();
        }
        kept.extend(
            inner.into_iter().chain(outward.into_iter().filter(|&(_, to)| !is_optional(to))),
        );
    }

    let backwards = graph(exit + 1, kept.into_iter().map(|(from, to)| (to, from)));
    let post_dominators = dominators::immediate(&backwards, exit);
    for (block, ops) in
        function.blocks.iter_mut().enumerate().filter(|&(block, _)| !never_rejoins[block])
    {
        if let Some(op) = ops.last_mut().filter(|op| op.guard.is_some())
            && let Opcode::Branch(branch) = &mut op.opcode
        {
            branch.reconverge =
                post_dominators[block].filter(|&point| point != exit).map(|point| point as u32);
        }
    }
}

fn regions(function: &Function, flow: &DiGraph<(), ()>) -> Vec<Region> {
    let parents = dominators::immediate(flow, 0);
    let order = function.reverse_postorder();
    let (mut depth, mut rank) = (vec![0; function.blocks.len()], vec![0; function.blocks.len()]);
    for (position, &block) in order.iter().enumerate() {
        depth[block] = parents[block].map_or(0, |parent| depth[parent] + 1);
        rank[block] = position;
    }
    let predecessors = function.predecessors();
    let mut regions = vec![Region::default(); function.blocks.len()];
    // An edge leaves a region exactly when it leads no deeper into the dominator tree than the
    // region's head, and not back to that head.
    let mut shallowest = vec![(usize::MAX, 0); function.blocks.len()];
    for &block in order.iter().rev() {
        let ops = &function.blocks[block];
        for next in function.successors(block) {
            let is_back_edge = rank[next] <= rank[block];
            shallowest[block] = shallowest[block].min((depth[next], usize::from(is_back_edge)));
        }
        let entries = predecessors[block].iter().filter(|&&from| rank[from] < rank[block]).count();
        let region = Region {
            has_barrier: regions[block].has_barrier
                || ops
                    .iter()
                    .any(|op| matches!(op.opcode, Opcode::Barrier(_) | Opcode::Exchange(_))),
            operations: regions[block].operations + ops.len(),
            is_dead_end: entries == 1 && shallowest[block] > (depth[block], 0),
        };
        regions[block] = region;
        if let Some(parent) = parents[block] {
            regions[parent].has_barrier |= region.has_barrier;
            regions[parent].operations += region.operations;
            shallowest[parent] = shallowest[parent].min(shallowest[block]);
        }
    }
    regions
}
