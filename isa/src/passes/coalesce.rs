//! Turns `t = op …; d = t` into `d = op …`.
//!
//! Such copies have two origins. Lowering writes every result through one, so that no expansion has
//! to mind its guard or a destination that is also a source. And compilers end loops with them.

use super::function::Function;
use crate::locate::Write;
use crate::machine::{Op, Opcode, Reg};

/// How far from a copy its source's definition and other uses are looked for.
const REACH: usize = 32;

pub fn run(function: &mut Function) {
    let (mut reads, mut replaced) = (function.read_counts(), Vec::new());
    for block in &mut function.blocks {
        let mut later = std::mem::take(block).into_iter();
        while let Some(op) = later.next() {
            if !absorb(&op, block, later.as_mut_slice(), &mut reads, &mut replaced) {
                block.push(op);
            }
        }
    }
    function.note_replaced(replaced);
}

fn absorb(
    copy: &Op,
    earlier: &mut [Op],
    later: &mut [Op],
    reads: &mut [u32],
    replaced: &mut Vec<(Write, Write)>,
) -> bool {
    let Some((to, from)) = copy.as_copy().and_then(|(to, from)| Some((to, from.reg()?))) else {
        return false;
    };
    if to == from {
        return true;
    }
    let Some(distance) = earlier.iter().rev().take(REACH).position(|op| op.dst.contains(&from))
    else {
        return false;
    };
    let at = earlier.len() - 1 - distance;
    let (producer, between) = (&earlier[at], &earlier[at + 1..]);
    if producer.guard.is_some() || producer.dst.contains(&to) {
        return false;
    }
    let can_write_early =
        !between.iter().any(|op| op.dst.contains(&to) || op.reads().any(|reg| reg == to));
    if reads[from.index()] == 1 {
        let is_plain = producer.dst.len() == 1 && matches!(producer.opcode, Opcode::Alu(_));
        let guard_holds = copy.guard.is_none_or(|guard| {
            is_plain && !earlier[at..].iter().any(|op| op.dst.contains(&guard.predicate))
        });
        let can_compute_late =
            is_plain && !between.iter().any(|op| producer.reads().any(|reg| op.dst.contains(&reg)));
        if !guard_holds || !(can_write_early || can_compute_late) {
            return false;
        }
    } else if copy.guard.is_some()
        || !can_write_early
        || !redirect_reads(&mut earlier[at + 1..], later, (from, to), reads[from.index()] - 1)
    {
        return false;
    }
    reads[to.index()] += reads[from.index()] - 1;
    let producer = &mut earlier[at];
    let heir = Write::of(producer, to);
    replaced.extend([(Write::of(copy, to), heir), (Write::of(producer, from), heir)]);
    producer.guard = copy.guard;
    producer.dst.iter_mut().filter(|reg| **reg == from).for_each(|reg| *reg = to);
    if !can_write_early {
        earlier[at..].rotate_left(1);
    }
    true
}

/// Makes the operations around a copy read its destination, if they hold all `count` other reads
/// of its source.
fn redirect_reads(before: &mut [Op], after: &mut [Op], (from, to): (Reg, Reg), count: u32) -> bool {
    let keeps_both = |op: &&Op| !op.dst.contains(&from) && !op.dst.contains(&to);
    let unchanged = after.iter().take(REACH).take_while(keeps_both).count();
    let after = &mut after[..unchanged];
    let nearby = before.iter().chain(&*after).flat_map(Op::reads);
    if nearby.filter(|&reg| reg == from).count() != count as usize {
        return false;
    }
    for op in before.iter_mut().chain(after) {
        op.rename_reads(|reg| if reg == from { to } else { reg });
    }
    true
}
