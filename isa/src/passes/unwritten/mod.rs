//! Makes a register that is read before it is written hold 0.
//!
//! A physical register or a spill slot holds what its last user left, so such a register gets a
//! `mov` of zero. That goes as late as it can, to keep the register's life short.

mod paths;

use super::function::Function;
use super::{dominators, liveness};
use crate::alu::Alu;
use crate::diagnostic::Result;
use crate::machine::{Op, Opcode, Operand, Reg};
use paths::Paths;
use petgraph::algo::kosaraju_scc;
use std::collections::{BTreeMap, BTreeSet};

/// Inserts the zeros. This must be the first pass, since later ones change the block numbers that
/// `function.inlined_at` holds.
pub fn zero(function: &mut Function) -> Result<()> {
    let inlined_at = std::mem::take(&mut function.inlined_at);
    let live_at_entry = liveness::analyse(function)?.live_at_entry;
    // Only registers that are written somewhere need a zero: `simplify` replaces the others by 0.
    let mut suspects = BTreeMap::<Reg, BTreeSet<usize>>::new();
    for &reg in function.ops().flat_map(|op| &op.dst) {
        if live_at_entry[reg.index()] {
            suspects.entry(reg).or_default();
        }
    }
    if suspects.is_empty() {
        return Ok(());
    }

    let tree = DominatorTree::of(function);
    for (rank, &block) in tree.blocks.iter().enumerate() {
        for reg in function.blocks[block].iter().flat_map(mentioned) {
            suspects.entry(reg).and_modify(|ranks| _ = ranks.insert(rank));
        }
    }
    let mut paths = Paths::new(function, &live_at_entry);
    let mut zeroed = BTreeMap::<usize, BTreeSet<Reg>>::new();
    for (reg, ranks) in suspects {
        let scope_start = inlined_at.get(&reg).copied().unwrap_or(0);
        let last_stage = ranks.iter().map(|&rank| tree.stages[tree.blocks[rank]]).max();
        let block = tree.once_before(ranks, scope_start);
        if paths.may_read_unwritten(reg, block, |next| Some(tree.stages[next]) <= last_stage) {
            zeroed.entry(block).or_default().insert(reg);
        }
    }
    for (block, regs) in zeroed {
        insert_zeros(function, block, regs);
    }
    Ok(())
}

fn mentioned(op: &Op) -> impl Iterator<Item = Reg> + '_ {
    op.reads().chain(op.dst.iter().copied())
}

/// Zeroes each of `regs` where `block` first mentions it, or else at the block's end.
fn insert_zeros(function: &mut Function, block: usize, mut regs: BTreeSet<Reg>) {
    let later = function.blocks[block..].iter().flatten().next();
    let mut origin = later.map_or(function.head, |op| op.origin.aside());
    let zero = |reg: Reg, origin| {
        let copy = if function.is_predicate(reg) { Alu::COPY_PREDICATE } else { Alu::Mov };
        Op::new(Opcode::Alu(copy), &[reg], &[Operand::ZERO], origin)
    };
    let mut ops = Vec::new();
    for op in &function.blocks[block] {
        origin = op.origin.aside();
        for reg in mentioned(op) {
            ops.extend(regs.take(&reg).map(|reg| zero(reg, origin)));
        }
        ops.push(op.clone());
    }
    let jump = ops.pop_if(|op| op.opcode.ends_block());
    ops.extend(regs.into_iter().map(|reg| zero(reg, origin)).chain(jump));
    function.blocks[block] = ops;
}

/// The reachable blocks by their rank in reverse postorder, where a dominator ranks lower.
struct DominatorTree {
    blocks: Vec<usize>,
    parents: Vec<usize>,
    is_in_loop: Vec<bool>,
    /// For each block, a number that never falls along a path, and is the same throughout a loop.
    /// So a block cannot reach one with a lower number.
    stages: Vec<usize>,
}

impl DominatorTree {
    fn of(function: &Function) -> Self {
        let blocks = function.reverse_postorder();
        let mut ranks = vec![0; function.blocks.len()];
        for (rank, &block) in blocks.iter().enumerate() {
            ranks[block] = rank;
        }
        let mut edges = Vec::new();
        for (rank, &block) in blocks.iter().enumerate() {
            edges.extend(function.successors(block).into_iter().map(|next| (rank, ranks[next])));
        }
        let graph = dominators::graph(blocks.len(), edges.into_iter());
        let mut is_in_loop = vec![false; blocks.len()];
        let mut stages = vec![0; function.blocks.len()];
        for (stage, component) in kosaraju_scc(&graph).iter().rev().enumerate() {
            for &node in component {
                stages[blocks[node.index()]] = stage;
                is_in_loop[node.index()] = component.len() > 1 || graph.contains_edge(node, node);
            }
        }
        let parents = dominators::immediate(&graph, 0).into_iter().map(|rank| rank.unwrap_or(0));
        Self { blocks, parents: parents.collect(), is_in_loop, stages }
    }

    /// The last block that dominates all of `ranks` and runs at most once after `scope_start`.
    fn once_before(&self, mut ranks: BTreeSet<usize>, scope_start: usize) -> usize {
        while let Some(last) = ranks.pop_last() {
            let runs_once = !self.is_in_loop[last] || self.blocks[last] == scope_start;
            if last == 0 || (ranks.is_empty() && runs_once) {
                return self.blocks[last];
            }
            ranks.insert(self.parents[last]);
        }
        scope_start
    }
}
