//! Puts blocks in the order of the source: each after those that lead to it, and loops in one
//! piece. Today's compilers move the bodies of conditions out of line, which costs two jumps
//! and hides them from predication.

use super::branches;
use super::function::Function;
use super::loops::Loops;
use crate::machine::{Branch, Op, Opcode};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Reorders the blocks of `function`, which must all be reachable.
pub fn run(function: &mut Function) {
    let order = order(function);
    if order.is_sorted() {
        return;
    }
    // A block that fell through may now need a jump, so each gets a spare block after it, and block
    // numbers double.
    let mut places = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&block, place)| places[block] = 2 * place);
    let (mut blocks, mut origin) = (Vec::new(), function.head);
    for block in order {
        let falls_through = function.falls_through(block);
        let mut ops = std::mem::take(&mut function.blocks[block]);
        if let Some(last) = ops.last_mut() {
            origin = last.origin.aside();
            if let Opcode::Branch(branch) = &mut last.opcode {
                branch.target = places[branch.target as usize];
            }
        }
        let jump = falls_through.then(|| {
            let branch = Branch { target: places[block + 1], reconverge: None, inverted: false };
            Op::new(Opcode::Branch(branch), &[], &[], origin)
        });
        blocks.extend([ops, jump.into_iter().collect()]);
    }
    function.blocks = blocks;
    branches::tidy(function);
}

fn order(function: &Function) -> Vec<usize> {
    let loops = &Loops::of(function);
    let forward = |block: usize| {
        function.successors(block).into_iter().filter(move |&to| loops.rank[to] > loops.rank[block])
    };
    let mut waiting_for = vec![0; function.blocks.len()];
    (0..function.blocks.len()).flat_map(forward).for_each(|to| waiting_for[to] += 1);
    let (mut order, mut ready) = (Vec::new(), BinaryHeap::from([(0, Reverse(0))]));
    while let Some((_, Reverse(block))) = ready.pop() {
        order.push(block);
        for to in forward(block) {
            waiting_for[to] -= 1;
            if waiting_for[to] == 0 {
                ready.push((loops.depth[to], Reverse(to)));
            }
        }
    }
    order
}
