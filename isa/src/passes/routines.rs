//! Expands the operations that a chip runs as a sequence of instructions.
//!
//! The sequence is made of steps, which issue and wait like the real instructions but compute
//! nothing, and ends with the operation itself, which gives the exact value.

use super::function::Function;
use crate::alu::{Alu, FloatOp, IntOp, LongOp, Round};
use crate::machine::Class::{Double, Integer, Simple, Transcendental};
use crate::machine::{Class, Op, Opcode, Operand};
use crate::{Features, InstructionSet, Type};
use rustc_hash::FxHashSet;

/// Runs of dependent steps, then a number of simple steps off that critical path.
struct Routine(&'static [(Class, u8)], u8);

const NATIVE: Routine = Routine(&[], 0);

/// A routine that Fermi calls, of which a kernel holds one copy.
pub struct Subroutine {
    /// From the call to the return, for operands that need no special care.
    usual_path: Routine,
    instructions: u32,
    /// In an ordinary call, it overwrites the registers below this number that are not preserved.
    pub registers: u32,
    /// How many registers it works in, with its operands, where it may choose them.
    pub temporaries: u32,
}

/// Expands the routines that are written out where they are used.
pub fn expand_inline(function: &mut Function, features: Features) {
    function.expand_ops(|function, op, out| {
        let routine = match op.opcode {
            Opcode::Alu(alu) => match features.instruction_set {
                InstructionSet::Tesla => on_tesla(alu),
                InstructionSet::Fermi => on_fermi(alu),
                set @ (InstructionSet::R700 | InstructionSet::Evergreen) => {
                    on_radeon(alu, &op.src, set)
                }
            },
            _ => NATIVE,
        };
        // A Radeon multiplies and then adds, so the product need not wait for the addend.
        let is_mad = matches!(op.opcode, Opcode::Alu(Alu::Int(IntOp::Mad | IntOp::Mad24, _)));
        let awaited = if is_mad && features.instruction_set.is_radeon() { 2 } else { op.src.len() };
        routine.append(function, awaited, op, out);
    });
}

/// Writes out the usual path of the subroutine at each call.
pub fn expand_calls(function: &mut Function, features: Features) {
    function.expand_ops(|function, op, out| match subroutine(&op, features) {
        Some(called) => called.usual_path.append(function, op.src.len(), op, out),
        None => out.push(op),
    });
}

/// How many operations `op` will be once calls are expanded.
pub fn length(op: &Op, features: Features) -> usize {
    1 + subroutine(op, features).map_or(0, |called| called.usual_path.steps())
}

/// Counts what is needed to work out the size of the real machine code, which holds each subroutine
/// once where our operations repeat it at every call.
#[derive(Default)]
pub struct CodeSize {
    subroutines: FxHashSet<(Opcode, u32)>,
    written_out: u32,
    calls: u32,
}

impl CodeSize {
    pub fn count_calls(&mut self, function: &Function, features: Features) {
        for op in function.ops() {
            let Some(called) = subroutine(op, features) else { continue };
            self.subroutines.insert((op.opcode, called.instructions));
            self.written_out += length(op, features) as u32;
            self.calls += 1;
        }
    }

    pub fn instructions(&self, operations: usize) -> u32 {
        /// The call, and copies to and from the subroutine's registers.
        const CALL: u32 = 3;
        let bodies: u32 = self.subroutines.iter().map(|&(_, instructions)| instructions).sum();
        (operations as u32).saturating_sub(self.written_out) + CALL * self.calls + bodies
    }
}

impl Routine {
    fn steps(&self) -> usize {
        let Self(chain, beside) = self;
        chain.iter().map(|&(_, count)| usize::from(count)).sum::<usize>() + usize::from(*beside)
    }

    /// The first step waits for the first `awaited` sources of `op`.
    fn append(self, function: &mut Function, awaited: usize, mut op: Op, out: &mut Vec<Op>) {
        let Self(chain, beside) = self;
        let classes =
            chain.iter().flat_map(|&(class, count)| std::iter::repeat_n(class, count.into()));
        let mut fillers = (0..beside).map(|_| Op::new(Opcode::Step(Simple), &[], &[], op.origin));
        let mut previous = None;
        for class in classes {
            let result = function.new_reg(false);
            let sources = previous.as_ref().map_or(&op.src[..awaited], std::slice::from_ref);
            out.push(Op::new(Opcode::Step(class), &[result], sources, op.origin));
            out.extend(fillers.next());
            previous = Some(Operand::Reg(result));
        }
        out.extend(fillers);
        op.src.extend(previous);
        out.push(op);
    }
}

pub fn is_call(op: &Op, features: Features) -> bool {
    matches!(op.opcode, Opcode::Call { .. }) || subroutine(op, features).is_some()
}

/// The subroutine that computes `op`. Those for singles and for double division and reciprocal
/// are counted in the code that NVIDIA's assembler made of the CUDA SDK's samples; the other
/// roots are estimated from them. The temporaries are fitted to the register counts for PTX 3.0.
pub fn subroutine(op: &Op, features: Features) -> Option<Subroutine> {
    use FloatOp::{Div, Rcp, Rsqrt, Sqrt};
    let Opcode::Alu(alu) = op.opcode else { return None };
    let (usual_path, instructions, registers, temporaries) = match alu {
        _ if features.instruction_set != InstructionSet::Fermi => return None,
        Alu::Single(Div, _) => (
            Routine(&[(Integer, 4), (Simple, 4), (Transcendental, 1), (Simple, 14)], 10),
            110,
            11,
            9,
        ),
        Alu::Single(Rcp, _) => {
            (Routine(&[(Integer, 4), (Simple, 2), (Transcendental, 1), (Simple, 3)], 1), 70, 12, 7)
        }
        Alu::Single(Sqrt, _) => {
            (Routine(&[(Simple, 4), (Transcendental, 1), (Simple, 7)], 3), 31, 7, 3)
        }
        Alu::Double(Div, _) => (
            Routine(
                &[(Integer, 4), (Simple, 4), (Transcendental, 1), (Double, 11), (Simple, 9)],
                16,
            ),
            137,
            34,
            16,
        ),
        Alu::Double(Rcp | Sqrt | Rsqrt, _) => (
            Routine(&[(Simple, 4), (Transcendental, 1), (Double, 6), (Simple, 5)], 10),
            135,
            16,
            12,
        ),
        _ => return None,
    };
    Some(Subroutine { usual_path, instructions, registers, temporaries })
}

/// cc 1.x. The first group is fitted to the GTX 280's latency and throughput in Wong et al.,
/// "Demystifying GPU Microarchitecture through Microbenchmarking", tables III and IV.
/// The second is estimated from the work that each routine has to do.
fn on_tesla(alu: Alu) -> Routine {
    use {FloatOp as F, IntOp as I};
    match alu {
        Alu::Int(I::Mul, _) => Routine(&[(Simple, 3)], 0),
        Alu::Int(I::Mad, _) => Routine(&[(Simple, 4)], 0),
        Alu::Int(I::MulHi, false) => Routine(&[(Simple, 5)], 2),
        Alu::Int(I::MulHi, true) => Routine(&[(Simple, 6)], 3),
        Alu::Int(I::Div, false) => Routine(&[(Transcendental, 1), (Simple, 23)], 4),
        Alu::Int(I::Div, true) => Routine(&[(Transcendental, 1), (Simple, 26)], 7),
        Alu::Int(I::Rem, false) => Routine(&[(Transcendental, 1), (Simple, 28)], 4),
        Alu::Int(I::Rem, true) => Routine(&[(Transcendental, 1), (Simple, 30)], 9),
        Alu::Single(F::DivFull, _) => Routine(&[(Simple, 3), (Transcendental, 1)], 1),
        Alu::Double(F::Div | F::Rcp | F::Sqrt | F::Rsqrt, _) => {
            Routine(&[(Simple, 25), (Double, 15)], 0)
        }

        Alu::Single(F::Div | F::Rcp | F::Sqrt | F::Fma, _) => Routine(&[(Simple, 40)], 10),
        Alu::Single(_, mode) if matches!(mode.round, Round::Up | Round::Down) => {
            Routine(&[(Simple, 20)], 5)
        }
        Alu::Int(I::Popc | I::Brev | I::Prmt(_), _) => Routine(&[(Simple, 9)], 3),
        Alu::Int(I::Clz | I::Bfind | I::BfindShift | I::Bfi, _) => Routine(&[(Simple, 3)], 0),
        Alu::Long(LongOp::Div | LongOp::Rem, _) => {
            Routine(&[(Transcendental, 1), (Simple, 120)], 60)
        }
        Alu::Long(LongOp::MulHi, _) => Routine(&[(Simple, 16)], 30),
        _ => on_every_chip(alu),
    }
}

/// cc 2.x, estimated from the work that each routine has to do.
fn on_fermi(alu: Alu) -> Routine {
    use {FloatOp as F, IntOp as I};
    match alu {
        Alu::Int(I::Div | I::Rem, signed) => Routine(
            &[(Integer, 1), (Transcendental, 1), (Integer, 6), (Simple, 3)],
            if signed { 8 } else { 3 },
        ),
        Alu::Int(I::Mul24Hi, _) => Routine(&[(Integer, 1)], 1),
        Alu::Single(F::DivFull, _) => Routine(&[(Simple, 2), (Transcendental, 1)], 1),
        // Denormal sources and results are scaled, unless they are flushed.
        Alu::Single(F::Ex2, mode) if !mode.flush => Routine(&[(Simple, 3)], 1),
        Alu::Single(F::Lg2 | F::Rsqrt, mode) if !mode.flush => Routine(&[(Simple, 2)], 1),
        Alu::Long(LongOp::Div | LongOp::Rem, _) => {
            Routine(&[(Transcendental, 1), (Integer, 30)], 35)
        }
        Alu::Long(LongOp::MulHi, _) => Routine(&[(Integer, 7)], 3),
        _ => on_every_chip(alu),
    }
}

/// Estimated from the work that each routine has to do. A transcendental step is any that needs the
/// t slot, such as an integer product.
fn on_radeon(alu: Alu, sources: &[Operand], set: InstructionSet) -> Routine {
    use {FloatOp as F, IntOp as I};
    let is_r700 = set == InstructionSet::R700;
    match alu {
        Alu::Int(I::Mad, _) if sources[1].imm().is_some_and(u32::is_power_of_two) => {
            Routine(&[(Simple, 1)], 0)
        }
        Alu::Int(I::Mad, _) => Routine(&[(Transcendental, 1)], 0),
        Alu::Int(I::Mad24, _) if is_r700 => Routine(&[(Transcendental, 1)], 0),
        Alu::Int(I::AddHigh | I::SubHigh | I::AddHighOfMad, _) => Routine(&[(Simple, 1)], 1),
        Alu::Int(I::Div | I::Rem, signed) => {
            Routine(&[(Transcendental, 5), (Simple, 6)], if signed { 10 } else { 4 })
        }
        Alu::Int(I::Popc | I::Brev | I::Clz | I::Bfind | I::BfindShift, _) if is_r700 => {
            Routine(&[(Simple, 9)], 3)
        }
        Alu::Int(I::Bfe | I::Bfi, _) if is_r700 => Routine(&[(Simple, 1)], 0),
        Alu::Int(I::Prmt(_), _) => Routine(&[(Simple, 2)], 3),
        Alu::Single(F::DivFull, _) => Routine(&[(Transcendental, 1)], 0),
        Alu::Single(F::Div | F::Rcp | F::Sqrt, _) => {
            Routine(&[(Transcendental, 1), (Simple, 4)], 3)
        }
        Alu::Single(F::SqrtApprox | F::Ex2, _) => NATIVE,
        Alu::Single(F::Sin | F::Cos, _) => Routine(&[(Simple, 3)], 0),
        Alu::Double(F::Div | F::Rcp | F::Sqrt | F::Rsqrt, _) => {
            Routine(&[(Simple, 2), (Transcendental, 1), (Double, 7)], 6)
        }
        Alu::Long(LongOp::Div | LongOp::Rem, _) => {
            Routine(&[(Transcendental, 20), (Simple, 30)], 50)
        }
        Alu::Long(LongOp::MulHi, _) => Routine(&[(Transcendental, 7)], 8),
        _ => on_every_chip(alu),
    }
}

fn on_every_chip(alu: Alu) -> Routine {
    match alu {
        // A range reduction, a reciprocal, or a reciprocal square root comes first (Wong et al.).
        Alu::Single(FloatOp::Sin | FloatOp::Cos | FloatOp::Ex2, _) => Routine(&[(Simple, 1)], 0),
        Alu::Single(FloatOp::DivApprox | FloatOp::SqrtApprox, _) => {
            Routine(&[(Transcendental, 1)], 0)
        }
        Alu::Compare(_, Type::S64 | Type::U64, _) => Routine(&[(Simple, 1)], 0),
        Alu::Int(IntOp::ShlHigh | IntOp::ShrLow, _) => Routine(&[(Integer, 1)], 0),
        Alu::Long(..) => Routine(&[(Integer, 3)], 2),
        _ => NATIVE,
    }
}
