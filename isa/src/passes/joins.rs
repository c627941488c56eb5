//! Adds the instructions by which lanes meet again: one that names the meeting point before the
//! branches that may split a warp (`ssy`), and a `nop` there if no instruction can carry the
//! flag that waits. They only take time, as the simulator reads the point from the branch.

use super::function::Function;
use super::loops::Loops;
use super::predicate::Choice;
use crate::machine::{Branch, Class, Op, Opcode};
use crate::{Features, InstructionSet};

/// How many loops an `ssy` is moved out of, at most.
const DEEPEST_EXIT: usize = 8;

pub fn add(function: &mut Function, features: Features, may_diverge: &[bool]) {
    let (loops, entries) = (Loops::of(function), function.entry_counts());
    let mut is_named = vec![false; function.blocks.len()];
    let mut joins = Vec::new();
    for block in (0..function.blocks.len()).filter(|&block| may_diverge[block]) {
        let Some(&Op {
            opcode: Opcode::Branch(Branch { reconverge: Some(point), .. }),
            origin,
            ..
        }) = function.blocks[block].last()
        else {
            continue;
        };
        let point = point as usize;
        // Fermi needs no `ssy` for paths without inner branches: it guards their instructions, and
        // branches around them only if the whole warp does.
        let is_guarded = features.instruction_set == InstructionSet::Fermi
            && Choice::at(function, &entries, block).is_some();
        let only_exits = function.blocks[point].first().is_some_and(|op| op.opcode == Opcode::Exit);
        if !is_guarded && !only_exits && !std::mem::replace(&mut is_named[point], true) {
            joins.push((before_loops(&loops, block, point), point, origin.aside()));
        }
    }
    for (block, point, origin) in joins {
        let ops = &mut function.blocks[block];
        let leaves = ops.last().is_some_and(|op| op.opcode.ends_block());
        // The `ssy` goes just before the branch, where it fills the wait for the comparison.
        let at = ops.len() - usize::from(leaves);
        ops.insert(at, Op::new(Opcode::Step(Class::Control), &[], &[], origin));
        let ops = &mut function.blocks[point];
        if let Some(first) = ops.first().filter(|op| op.opcode.class() == Class::Control) {
            ops.insert(0, Op::new(Opcode::Nop, &[], &[], first.origin));
        }
    }
}

/// `block`, or the block before the loops around it that lanes leave to meet at `point`.
fn before_loops(loops: &Loops, mut block: usize, point: usize) -> usize {
    let depth = |block: usize| loops.depth[block] + u32::from(loops.is_header[block]);
    let around = std::iter::successors(loops.innermost(block), |&header| loops.outer[header]);
    for header in around.take(DEEPEST_EXIT).filter(|&header| depth(header) > depth(point)) {
        block = header.saturating_sub(1);
    }
    block
}
