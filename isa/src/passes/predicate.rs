//! Replaces a branch around a few instructions by guards on them.
//!
//! It runs after register allocation, where a guarded write no longer lengthens a value's life, and
//! it does not renumber blocks. Each guard remembers the branch that it replaced, because traces
//! record the decision under that branch.

use super::function::Function;
use super::routines;
use crate::machine::{Branch, Guard, Op, Opcode, Special};
use crate::{Features, InstructionSet};

/// A conditional branch whose paths are straight lines that meet again.
pub struct Choice {
    branch: Branch,
    /// Whether the branch's target is a second path, not the meeting point.
    has_else: bool,
    /// The path that falls through ends by jumping to where the branch leads.
    keeps_jump: bool,
}

impl Choice {
    /// The choice that `block` ends in. `entries` counts each block's predecessors.
    pub fn at(function: &Function, entries: &[usize], block: usize) -> Option<Self> {
        let Op { opcode: Opcode::Branch(branch), guard: Some(_), .. } =
            *function.blocks[block].last()?
        else {
            return None;
        };
        let (target, path) = (branch.target as usize, function.blocks.get(block + 1)?);
        let (has_else, keeps_jump) = match path.last()? {
            Op { opcode: Opcode::Branch(jump), guard: None, .. } => {
                (jump.target as usize == block + 3, jump.target == branch.target)
            }
            last if last.opcode.ends_block() => return None,
            _ => (false, false),
        };
        let choice = Self { branch, has_else: has_else && !keeps_jump, keeps_jump };
        let is_closed = entries[block + 1] == 1
            && (keeps_jump || target == block + 2)
            && (!choice.has_else || entries[target] == 1);
        let is_straight = || choice.paths(function, block).all(may_take_guard);
        (is_closed && is_straight()).then_some(choice)
    }

    /// The operations on both paths, but for the jump from the first.
    pub fn paths<'f>(
        &self,
        function: &'f Function,
        block: usize,
    ) -> impl Iterator<Item = &'f Op> + use<'f> {
        let first = &function.blocks[block + 1];
        let jumps = usize::from(self.has_else || self.keeps_jump);
        let second = if self.has_else { &function.blocks[block + 2][..] } else { &[] };
        first[..first.len() - jumps].iter().chain(second)
    }
}

fn may_take_guard(op: &Op) -> bool {
    let is_plain = match op.opcode {
        Opcode::Alu(_) | Opcode::Step(_) | Opcode::Texture(_) => true,
        Opcode::Special(special) => special != Special::Clock,
        opcode => opcode.access().is_some(),
    };
    is_plain && op.guard.is_none()
}

/// The most instructions that are predicated. For cc 1.x these are the Programming Guide's
/// thresholds. Fermi's assembler keeps a branch around more than three, for warps to skip them.
/// The Radeons' is an estimate: a branch costs them two changes of clause.
pub fn longest(features: Features, may_diverge: bool) -> usize {
    match (features.instruction_set, may_diverge) {
        (InstructionSet::Fermi, _) => 3,
        (InstructionSet::Tesla, true) => 7,
        (InstructionSet::Tesla, false) => 4,
        (InstructionSet::R700 | InstructionSet::Evergreen, _) => 12,
    }
}

pub fn run(function: &mut Function, features: Features, may_diverge: &[bool]) {
    let entries = function.entry_counts();
    for (block, &may_diverge) in may_diverge.iter().enumerate() {
        let Some(choice) = Choice::at(function, &entries, block) else { continue };
        let Some(&Op { guard: Some(taken), origin, .. }) = function.blocks[block].last() else {
            continue;
        };
        let paths = || choice.paths(function, block);
        // Empty paths keep their branch: no guard would be left to record its decision in a trace.
        if !(1..=longest(features, may_diverge)).contains(&paths().count())
            || paths().any(|op| op.dst.contains(&taken.predicate))
            || paths().any(|op| routines::is_call(op, features))
        {
            continue;
        }
        let mut falling = std::mem::take(&mut function.blocks[block + 1]);
        let jump = if choice.has_else || choice.keeps_jump { falling.pop() } else { None };
        let jumping =
            if choice.has_else { std::mem::take(&mut function.blocks[block + 2]) } else { vec![] };
        let mut paths = [(jumping, taken), (falling, Guard { negated: !taken.negated, ..taken })];
        // As with the branch, the path that the PTX calls taken goes first.
        if choice.branch.inverted {
            paths.reverse();
        }
        let ops = &mut function.blocks[block];
        ops.pop();
        for (path, guard) in paths {
            for mut op in path {
                op.origin.predicated_for = Some(origin.instance);
                ops.push(op.guarded(Some(guard)));
            }
        }
        ops.extend(jump.filter(|_| choice.keeps_jump));
    }
}
