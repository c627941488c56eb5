//! A kernel, decoded a second time for running the warps of a block together.

use super::liveness::live_registers;
use crate::base::Transfer;
use crate::kernel::code::Code;
use crate::kernel::operation::{Action, BarrierOp, Control, Decoded, MemoryOp};
use crate::units::BARRIERS;
use arrayvec::ArrayVec;
use fermisim_isa::machine::{Access, Branch, Op, Opcode, Operand, Reg, Special};
use fermisim_warp::{BlockAlu, Layout, Level, Predicate, RegisterSet, Source};
use rustc_hash::FxHashMap;

pub struct BlockCode {
    pub ops: Vec<BlockOp>,
    /// For each operation, the registers that are live just before it.
    pub live: Vec<RegisterSet>,
    pub layout: Layout,
}

pub struct BlockOp {
    pub guard: Option<Predicate>,
    pub action: BlockAction,
}

#[repr(u8)]
pub enum BlockAction {
    /// It only takes time.
    Idle,
    Compute(BlockAlu),
    /// It reads an axis of `%tid`, or of `%ctaid`.
    ThreadIndex(usize, Reg),
    BlockIndex(usize, Reg),
    Access(BlockAccess),
    Branch(Branch),
    Exit,
    /// `__syncthreads`, with the barrier's number.
    Barrier(usize),
    /// Only the plain path can run it.
    Other,
}

/// A [`MemoryOp`], with no pointer to follow.
pub struct BlockAccess {
    pub transfer: Transfer,
    pub access: Access,
    /// The low and the high word.
    pub address: [Source; 2],
    pub data: ArrayVec<Source, 4>,
    pub results: ArrayVec<Reg, 4>,
    /// The registers among those two.
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    /// On cc 1.x, the arithmetic that takes what it has loaded as an operand.
    pub then: Option<Box<BlockAlu>>,
}

impl BlockCode {
    pub fn new(code: &Code, level: Level) -> Self {
        // The register past the kernel's own holds an operand from shared memory.
        let registers = code.compiled.registers + 1;
        let numbered = code.constants.iter().enumerate();
        let decoder = Decoder {
            constants: numbered
                .map(|(index, &operand)| (operand, Source::constant(index)))
                .collect(),
            layout: Layout::new(registers as usize, code.constants.len()),
            latch: Reg(Reg::PREDICATES + code.compiled.registers),
            level,
        };
        let decode = |(op, decoded): (&Op, &Decoded)| BlockOp {
            guard: op.guard.map(|_| decoded.guard),
            action: decoder.action(op, &decoded.action),
        };
        let ops = code.compiled.ops.iter().zip(&code.ops).map(decode).collect();
        Self { ops, live: live_registers(&code.compiled.ops), layout: decoder.layout }
    }
}

struct Decoder {
    constants: FxHashMap<Operand, Source>,
    layout: Layout,
    latch: Reg,
    level: Level,
}

impl Decoder {
    fn action(&self, op: &Op, action: &Action) -> BlockAction {
        match (action, op.opcode, op.dst.first()) {
            (Action::Compute(None), ..) => BlockAction::Idle,
            (_, Opcode::Special(Special::Thread(axis)), Some(&to)) => {
                BlockAction::ThreadIndex(axis.into(), to)
            }
            (_, Opcode::Special(Special::Block(axis)), Some(&to)) => {
                BlockAction::BlockIndex(axis.into(), to)
            }
            (Action::Compute(_), ..) => {
                self.arithmetic(op).map_or(BlockAction::Other, BlockAction::Compute)
            }
            (Action::Memory(access), ..) => BlockAction::Access(self.access(op, access)),
            (&Action::Branch(branch), ..) => BlockAction::Branch(branch),
            (Action::Control(Control::Exit), ..) => BlockAction::Exit,
            (&Action::Control(Control::Barrier(BarrierOp { of_block: Some(number), .. })), ..)
                if usize::from(number) < BARRIERS =>
            {
                BlockAction::Barrier(number.into())
            }
            _ => BlockAction::Other,
        }
    }

    fn arithmetic(&self, op: &Op) -> Option<BlockAlu> {
        let Opcode::Alu(alu) = op.opcode else { return None };
        let source = |index: usize| {
            let operand = op.src.get(index).copied().unwrap_or(Operand::ZERO);
            operand.reg().map_or_else(|| self.constants[&operand], Source::register)
        };
        Some(BlockAlu::new(alu, op, self.layout, self.level, &source))
    }

    fn access(&self, op: &Op, access: &MemoryOp) -> BlockAccess {
        let parts = op.split_shared_operand(self.latch);
        BlockAccess {
            transfer: access.transfer,
            access: access.access,
            address: access.address,
            data: access.data.iter().copied().collect(),
            results: access.results.iter().copied().collect(),
            reads: access
                .data
                .iter()
                .fold(RegisterSet::NONE, |all, &data| all | RegisterSet::of(data)),
            writes: access.results.iter().copied().collect(),
            then: parts.and_then(|[_, arithmetic]| self.arithmetic(&arithmetic)).map(Box::new),
        }
    }
}
