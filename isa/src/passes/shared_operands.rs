//! On cc 1.x an arithmetic instruction can take one of its first two sources from shared memory,
//! which saves the load and its register.

use super::function::Function;
use crate::Type;
use crate::alu::{Alu, FloatOp, IntOp};
use crate::locate::Write;
use crate::machine::{Access, Caching, Op, Opcode, Operand, Space, Special, Uniform};

/// How far back from an instruction the load is looked for.
const REACH: usize = 48;

pub fn fold(function: &mut Function) {
    let reads = function.read_counts();
    function.expand_ops(|function, mut op, earlier| {
        if let Opcode::Alu(alu) = op.opcode
            && takes_shared_operand(alu, &op)
            && let Some((at, access, position)) = find_load(&op, earlier, &reads)
        {
            let load = earlier.remove(at);
            op.src[position] = Operand::ZERO;
            op.src.insert(0, load.src[0]);
            function.note_replaced([(Write::of(&op, op.dst[0]), Write::of(&load, op.dst[0]))]);
            // Keep the load's origin, since traces, faults and checkers refer to the access.
            op.origin = load.origin;
            op.opcode = Opcode::SharedOperand(access, alu, position as u8);
        }
        earlier.push(op);
    });
}

fn takes_shared_operand(alu: Alu, op: &Op) -> bool {
    use {FloatOp as F, IntOp as I};
    let has_form = matches!(
        alu,
        Alu::Single(F::Add | F::Sub | F::Mul | F::Mad | F::Min | F::Max, _)
            | Alu::Int(I::Add | I::Sub | I::Mul24 | I::Mad24 | I::Min | I::Max | I::Sad, _)
            | Alu::Int(I::And | I::Or | I::Xor, _)
            | Alu::Compare(_, Type::F32 | Type::S32 | Type::U32, _)
    );
    // An instruction has room for one shared operand, and parameters and the launch's sizes lie in
    // shared memory too.
    let is_in_shared = |source: &Operand| {
        use Uniform::*;
        matches!(source, Operand::Uniform(Param(_) | BlockSize(_) | GridSize(_)))
    };
    has_form && op.guard.is_none() && !op.src.iter().any(is_in_shared)
}

/// The latest load that only `op` uses and that can wait until then: its place in `earlier`, its
/// access, and which source it is.
fn find_load(op: &Op, earlier: &[Op], reads: &[u32]) -> Option<(usize, Access, usize)> {
    for (at, candidate) in earlier.iter().enumerate().rev().take(REACH) {
        if let Opcode::Load(access @ Access { space: Space::Shared, bytes: 4, .. }) =
            candidate.opcode
            && let [result] = candidate.dst[..]
            && let Some(position) = op.src[..2].iter().position(|src| src.reg() == Some(result))
            && candidate.guard.is_none()
            && reads[result.index()] == 1
            && earlier[at + 1..].iter().all(|later| may_pass(candidate, access, later))
        {
            return Some((at, access, position));
        }
        if candidate.opcode.has_effect() || candidate.opcode == Opcode::Special(Special::Clock) {
            break;
        }
    }
    None
}

fn may_pass(load: &Op, access: Access, later: &Op) -> bool {
    let is_disturbed = load.reads().chain([load.dst[0]]).any(|reg| later.dst.contains(&reg));
    !is_disturbed && (access.caching != Caching::Volatile || later.opcode.access().is_none())
}
