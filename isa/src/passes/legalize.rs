//! Fits operations to the instruction format: one operand may be a constant or a parameter,
//! and what is stored or used as an address must be in a register.

use super::function::Function;
use super::routines;
use crate::alu::{Alu, IntOp};
use crate::machine::{Op, Opcode, Operand, Space};
use crate::{Features, InstructionSet};
use rustc_hash::FxHashMap;

/// A constant that was put in a register is reused for this many operations, or until a call.
const REUSE_REACH: usize = 12;

pub fn run(function: &mut Function, features: Features) {
    if features.instruction_set == InstructionSet::Tesla {
        add_global_offsets(function);
    }
    // By constant: its register, and the place in the block where that was last used.
    let mut held = FxHashMap::default();
    function.expand_ops(|function, mut op, out| {
        if out.last().is_none_or(|previous| routines::is_call(previous, features)) {
            held = FxHashMap::default();
        }
        restore_shift(&mut op);
        let (skipped, mut allowed) = match op.opcode {
            // A bundle carries its own constants.
            Opcode::Alu(_) if features.instruction_set.is_radeon() => (op.src.len(), 0),
            _ => free_constants(&op, out.last()),
        };
        for source in op.src[skipped..].iter_mut().rev() {
            if source.reg().is_some() || *source == Operand::ZERO {
                continue;
            }
            if allowed > 0 {
                allowed -= 1;
                continue;
            }
            let recent = held.get(source).filter(|(_, used)| out.len() - used <= REUSE_REACH);
            let reg = recent.map(|&(reg, _)| reg).unwrap_or_else(|| {
                let reg = function.new_reg(false);
                out.push(Op::new(Opcode::Alu(Alu::Mov), &[reg], &[*source], op.origin));
                reg
            });
            held.insert(*source, (reg, out.len()));
            *source = Operand::Reg(reg);
        }
        out.push(op);
    });
}

fn restore_shift(op: &mut Op) {
    if let (Opcode::Alu(Alu::Int(IntOp::Mul, _)), &[_, Operand::Imm(by)]) = (op.opcode, &op.src[..])
        && by.is_power_of_two()
    {
        (op.opcode, op.src[1]) =
            (Opcode::Alu(Alu::Int(IntOp::Shl, false)), Operand::Imm(by.ilog2()));
    }
}

/// How many leading sources may be anything, and how many of the rest may be constants.
fn free_constants(op: &Op, previous: Option<&Op>) -> (usize, usize) {
    let sets_carry = previous.is_some_and(|high| {
        matches!(high.opcode, Opcode::Alu(Alu::Int(IntOp::AddHighOfMad, _)))
            && high.src.starts_with(&op.src)
    });
    match (op.opcode, &op.src[..]) {
        (Opcode::Alu(Alu::Int(IntOp::Shl, _)), [_, Operand::Imm(_)]) => (2, 0),
        // Multiplying by a power of two and adding is one instruction, with a field of its own for
        // the shift. That form cannot set the carry.
        (Opcode::Alu(Alu::Int(IntOp::Mad, _)), &[_, Operand::Imm(by), _])
            if by.is_power_of_two() && !sets_carry =>
        {
            (2, 1)
        }
        (Opcode::Alu(Alu::Int(IntOp::Mad | IntOp::Mad24, _) | Alu::Single(..)), _) => (0, 1),
        (Opcode::Alu(Alu::Int(IntOp::Bfe, _)), &[_, Operand::Imm(0), Operand::Imm(24)]) => (0, 1),
        (Opcode::Alu(Alu::Int(..)), [_, _]) => (0, 1),
        (Opcode::Load(_) | Opcode::Store(_) | Opcode::Atomic(..), _) => (0, 0),
        _ => (op.src.len(), 0),
    }
}

/// Turns the offset of each global access into an addition, since cc 1.x has no field for it.
fn add_global_offsets(function: &mut Function) {
    let mut parts = FxHashMap::<u32, u32>::default();
    for op in function.ops().filter(|op| op.opcode.access().is_some()) {
        *parts.entry(op.origin.instance).or_default() += 1;
    }
    function.expand_ops(|function, mut op, out| {
        // A trace tells the halves of a split access apart by their offsets.
        if let Some(access) = op.opcode.access_mut()
            && access.space == Space::Global
            && access.offset != 0
            && parts[&op.origin.instance] == 1
        {
            let (address, offset) = (function.new_reg(false), std::mem::take(&mut access.offset));
            let sources = [op.src[0], Operand::Imm(offset as u32)];
            let add = Opcode::Alu(Alu::Int(IntOp::Add, false));
            out.push(Op::new(add, &[address], &sources, op.origin));
            op.src[0] = Operand::Reg(address);
        }
        out.push(op);
    });
}
