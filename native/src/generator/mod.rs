//! Writes a kernel's code, an operation at a time. Each file here has the code for one kind.
//!
//! Most code is written twice, for the lower half of the warp and for the upper. What seldom runs is
//! put off, so that it comes after all the rest.

/// A field of the [`Frame`](crate::Frame).
macro_rules! frame {
    ($($field:tt)+) => {
        $crate::assembler::at($crate::generator::FRAME, std::mem::offset_of!($crate::Frame, $($field)+))
    };
}

/// A field of the site of an operation.
macro_rules! site {
    ($pc:expr, $field:ident) => {{
        use $crate::sites::Site;
        let offset = $pc as usize * size_of::<Site>() + std::mem::offset_of!(Site, $field);
        $crate::assembler::at($crate::generator::SITES, offset)
    }};
}

/// A field of the [`Member`](crate::Member) that RAX points at.
macro_rules! member {
    ($field:ident) => {
        $crate::assembler::at(RAX, std::mem::offset_of!($crate::Member<'_>, $field))
    };
}

mod access;
mod by_lanes;
mod compare;
mod control;
mod crew;
mod double;
mod entry;
mod integer;
mod logging;
mod operands;
mod rows;
mod shapes;
mod single;
mod transcendental;

pub use entry::Generated;

use crate::analysis::Analysis;
use crate::assembler::{Assembler, At, Label, at};
use crate::frame::SHAPES;
use crate::instructions::*;
use crate::run::Observed;
use entry::Stubs;
use fermisim_isa::alu::Alu;
use fermisim_isa::machine::{Guard, Kernel, Op, Opcode, Operand, Reg, Special};
use fermisim_warp::Lanes;
use iced_x86::Register::{self, *};
use rustc_hash::FxHashMap;
use shapes::KeptShape;
use std::option::Option::None;

// What the host's registers hold. RAX, RCX, RDX and RSI are free, as are K5 to K7.
const FRAME: Register = RBX;
const REGISTERS: Register = RBP;
const PREDICATES: Register = RDI;
const CONSTANTS: Register = R12;
const SITES: Register = R13;
const SHARED: Register = R14;
/// The clock of the running [`Member`](crate::Member).
const CLOCK: Register = R15;
/// The running path: its lanes, how many they are, and where it ends.
const ACTIVE: Register = R8D;
const ACTIVE_COUNT: Register = R10;
const UNTIL: Register = R9D;
/// The lanes that have passed a guard.
const PASSED: Register = R11D;
/// Vectors that are free. The last is also where a result that is not pinned is put together.
const T: [Register; 6] = [ZMM0, ZMM1, ZMM2, ZMM3, ZMM4, ZMM5];

const HALVES: [usize; 2] = [0, 1];
const HALF_BYTES: usize = size_of::<Lanes>() / 2;

/// The lanes that take part in an operation.
#[derive(Clone, Copy)]
struct Mask {
    bits: Register,
    halves: [Register; 2],
    /// The first lane of each half.
    firsts: At,
}

impl Mask {
    fn active() -> Self {
        Self { bits: ACTIVE, halves: [K1, K2], firsts: frame!(first_active) }
    }

    fn passed() -> Self {
        Self { bits: PASSED, halves: [K3, K4], firsts: frame!(first_passed) }
    }
}

type PutOff<'a> = Box<dyn FnOnce(&mut Generator<'a>) + 'a>;

struct Generator<'a> {
    assembler: Assembler,
    ops: &'a [Op],
    analysis: &'a Analysis,
    /// The number of each constant's vector.
    constants: FxHashMap<Operand, usize>,
    /// The register past the kernel's own, which holds an operand from shared memory.
    latch: Reg,
    observed: Observed,
    /// The code of each operation.
    labels: Vec<Label>,
    stubs: Stubs,
    /// The operation being written, and its lanes.
    pc: usize,
    mask: Mask,
    shapes: [Option<KeptShape>; SHAPES],
    put_off: Vec<(usize, Mask, Label, PutOff<'a>)>,
}

pub fn generate(
    kernel: &Kernel,
    constants: &[Operand],
    observed: Observed,
) -> (Vec<u8>, Generated) {
    let (ops, mut assembler) = (&kernel.ops[..], Assembler::new());
    let mut generator = Generator {
        labels: (0..=ops.len()).map(|_| assembler.label()).collect(),
        stubs: Stubs::new(&mut assembler, ops.len()),
        assembler,
        ops,
        analysis: &Analysis::new(ops),
        constants: constants.iter().copied().zip(0..).collect(),
        latch: Reg(Reg::PREDICATES + kernel.registers),
        observed,
        pc: 0,
        mask: Mask::active(),
        shapes: [None; SHAPES],
        put_off: Vec::new(),
    };
    let are_covered: Vec<bool> = (0..ops.len()).map(|pc| generator.operation(pc)).collect();
    generator.assembler.place(generator.labels[ops.len()]);
    while let Some((pc, mask, label, write)) = generator.put_off.pop() {
        (generator.pc, generator.mask) = (pc, mask);
        generator.assembler.place(label);
        write(&mut generator);
    }
    let generated = generator.ways_in_and_out(&are_covered);
    (generator.assembler.finish(), generated)
}

impl<'a> Generator<'a> {
    /// A label for code that `write` writes later, for the present operation.
    fn later(&mut self, write: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.assembler.label();
        self.put_off.push((self.pc, self.mask, label, Box::new(write)));
        label
    }

    /// Writes operation `pc`, and says whether the code can run it.
    fn operation(&mut self, pc: usize) -> bool {
        let (op, next) = (&self.ops[pc], self.labels[pc + 1]);
        (self.pc, self.mask) = (pc, Mask::active());
        self.assembler.place(self.labels[pc]);
        if self.analysis.starts_line[pc] {
            self.shapes = [None; SHAPES];
        }
        if self.analysis.is_meeting_point[pc] {
            self.meet();
        }
        if let Some(guard) = op.guard {
            self.pass(guard, next);
        }
        let is_covered = match op.opcode {
            Opcode::Branch(branch) => self.branch(branch),
            Opcode::Exit => self.exit(),
            _ if op.block_barrier().is_some() && op.guard.is_none() => self.barrier(),
            _ => self.straight(op),
        };
        if !is_covered {
            emit!(self: JMP(self.stop()););
        }
        for shape in &mut self.shapes {
            *shape = shape.filter(|kept| !op.dst.contains(&kept.key.0));
        }
        is_covered
    }

    /// Finds the lanes that pass `guard`, and goes on at `skip` if there are none.
    fn pass(&mut self, guard: Guard, skip: Label) {
        emit!(self: LOAD(PASSED, predicate(guard.predicate)););
        if guard.negated {
            emit!(self: ANDN(PASSED, PASSED, ACTIVE););
        } else {
            emit!(self: AND(PASSED, ACTIVE););
        }
        emit!(self: JE(skip););
        self.mask = Mask::passed();
    }

    /// Counts those lanes, if there was a guard.
    fn count_passed(&mut self) {
        if self.mask.bits == PASSED {
            emit!(self:
                POPCNT(EAX, PASSED);
                ADD_Q_TO(site!(self.pc, passed), RAX);
            );
        }
    }

    /// Makes the mask registers follow the bits of `mask`.
    fn spread_mask(&mut self, Mask { bits, halves: [low, high], .. }: Mask) {
        emit!(self:
            KMOVD_IN(low, bits);
            KSHIFTRD(high, low, 16_u8);
        );
    }

    /// Notes the first lanes of `mask`. It leaves RAX alone.
    fn find_first_lanes(&mut self, Mask { bits, firsts, .. }: Mask) {
        emit!(self:
            TZCNT(ECX, bits);
            LOAD(EDX, bits);
            AND_WITH(EDX, 0xffff_0000_u32);
            TZCNT(EDX, EDX);
            CMOVC(EDX, ECX);
            STORE(firsts, ECX);
            STORE(firsts.plus(4), EDX);
        );
    }

    /// An operation after which the warp goes on with the next.
    fn straight(&mut self, op: &'a Op) -> bool {
        if op.guard.is_some() {
            self.spread_mask(self.mask);
            if op.opcode.access().is_some() {
                self.find_first_lanes(self.mask);
            }
        }
        let is_covered = match op.split_shared_operand(self.latch) {
            Some([load, arithmetic]) => self.access(&load) && self.compute(&arithmetic),
            None if op.opcode.access().is_some() => self.access(op),
            None => self.compute(op),
        };
        if is_covered {
            self.count_passed();
        }
        is_covered
    }

    fn compute(&mut self, op: &Op) -> bool {
        match op.opcode {
            Opcode::Step(_) | Opcode::Nop => true,
            Opcode::Special(special) => {
                op.dst.first().is_some_and(|&to| self.read_special(special, to))
            }
            Opcode::Alu(alu) => match alu {
                Alu::Mov => self.copy(op),
                Alu::Int(operation, signed) => self.integer(op, operation, signed),
                Alu::Single(operation, mode) => self.single(op, operation, mode),
                Alu::Double(operation, mode) => self.double(op, operation, mode),
                Alu::Convert(conversion) => self.convert(op, conversion),
                Alu::Compare(comparison, ty, flush) => self.compare(op, comparison, ty, flush),
                Alu::Select => self.select(op),
                Alu::Logic(table) => self.logic(op, table),
                Alu::Long(..) | Alu::Classify(..) | Alu::Video(_) => false,
                Alu::Half(_) | Alu::ShuffleInRange(_) => false,
            },
            _ => false,
        }
    }

    fn read_special(&mut self, special: Special, to: Reg) -> bool {
        if let Special::Thread(_) = special {
            emit!(self: LOAD_Q(RAX, frame!(thread_indices)););
        }
        for half in HALVES {
            let value = match special {
                Special::Thread(axis) => {
                    at(RAX, (2 * usize::from(axis) + half) * HALF_BYTES).into()
                }
                Special::Block(axis) => frame!(block_index).plus(4 * usize::from(axis)).each(),
                Special::Lane => self.table(|lane| 16 * half as u32 + lane).into(),
                Special::Frame => frame!(running.frame).each(),
                Special::Warp | Special::Sm | Special::Clock => return false,
            };
            self.assign(to, half, value);
        }
        true
    }
}

fn predicate(reg: Reg) -> At {
    at(PREDICATES, 4 * (reg.0 % Reg::PREDICATES) as usize)
}
