//! What the hardware and Fermi's calling convention ask of register numbers, as seen in the
//! code of NVIDIA's assembler.

use super::function::Function;
use crate::Type;
use crate::alu::Alu;
use crate::machine::{Access, Op, Opcode, Operand, Reg, Space};
use smallvec::SmallVec;

/// Fermi's stack pointer, which every kernel sets first.
pub const STACK_POINTER: u32 = 1;

/// Whether a call leaves this register as it was.
pub fn is_preserved(number: u32) -> bool {
    matches!(number, 2 | 3 | 16..32 | 44..)
}

/// How a kernel shares its registers with the subroutines for division and roots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SubroutineCalls {
    /// Like any other call: what outlives it must be in a preserved register.
    Ordinary,
    /// The subroutine works in whichever registers are free at the call.
    #[default]
    InFreeRegisters,
}

impl SubroutineCalls {
    /// The habit of the assembler that came with this version of PTX. It changed in CUDA 4.0.
    pub fn of(version: (u32, u32)) -> Self {
        if version < (2, 3) { Self::Ordinary } else { Self::InFreeRegisters }
    }
}

pub type Tuple = SmallVec<[Reg; 4]>;

/// The sets of `op`'s registers that must have consecutive numbers, from a multiple of their
/// count: the words of a 64-bit address or value, and the elements of a vector.
pub fn tuples(op: &Op) -> SmallVec<[Tuple; 4]> {
    let registers = |words: &[Operand]| words.iter().filter_map(|word| word.reg()).collect();
    let mut tuples: SmallVec<[Tuple; 4]> = SmallVec::new();
    match (op.opcode, op.opcode.access()) {
        (Opcode::SharedOperand(..) | Opcode::Step(_), _) => return tuples,
        (_, Some(access)) => {
            let (address, data) = op.src.split_at(access.address_words());
            tuples.extend([address, data].map(registers));
        }
        (Opcode::Texture(_), _) => tuples.push(registers(&op.src)),
        (Opcode::Alu(Alu::Double(..) | Alu::Compare(_, Type::F64, _)), _) => {
            tuples.extend(op.src.chunks(2).map(registers))
        }
        _ => {}
    }
    tuples.push(op.dst.clone());
    tuples.retain(|tuple| (2..=4).contains(&tuple.len()));
    tuples
}

/// Makes a function that is called save the preserved registers that it writes. Its first block
/// must run only once.
pub fn save_preserved(function: &mut Function) {
    let written = function.ops().flat_map(|op| op.dst.iter().copied());
    let mut saved: Vec<Reg> = written
        .filter(|reg| reg.0.checked_sub(Reg::PREDICATES).is_some_and(is_preserved))
        .collect();
    saved.sort_unstable();
    saved.dedup();
    let origin = function.ops().next().map_or(function.head, |op| op.origin.aside());
    let mut slot = |reg| (reg, Access::word(Space::Frame, function.reserve(4, 4)));
    let slots: Vec<(Reg, Access)> = saved.into_iter().map(&mut slot).collect();
    let save = |&(reg, slot): &(Reg, Access)| {
        Op::new(Opcode::Store(slot), &[], &[Operand::ZERO, Operand::Reg(reg)], origin)
    };
    function.blocks[0].splice(..0, slots.iter().map(save));
    function.expand_ops(|_, op, out| {
        for &(reg, slot) in slots.iter().filter(|_| op.opcode == Opcode::Return) {
            out.push(Op::new(Opcode::Load(slot), &[reg], &[Operand::ZERO], op.origin));
        }
        out.push(op);
    });
}
