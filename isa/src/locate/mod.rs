//! Says where a debugger finds the source's variables when a thread stands at an operation.
//!
//! The PTX *marks* the places at which a variable comes to be in a register. The passes never see
//! those marks, so they change no code. Instead the kernel is compiled again, and kept in two forms:
//! the *reference*, as it was lowered, and the form in which it got its registers. A register holds
//! what a mark names only if the same writes reach it in both. Else the value is worked out again
//! from its sources, or it is gone.

mod allocated;
mod flow;
mod history;
mod reference;

pub(crate) use history::{History, Write};
pub(crate) use reference::Mark;

use crate::alu::Alu;
use crate::machine::{Access, Caching, Kernel, Op, Opcode, Operand, Origin, Reg, Space, Special};
use crate::passes::function::Function;
use allocated::Allocated;
use flow::Point;
use reference::Reference;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// How many operations may be repeated to work out one value.
const MOST_REPEATED: u32 = 200;

/// How to come by a word of a thread.
#[derive(Clone, Debug)]
pub enum Word {
    /// A register here is a physical one.
    Operand(Operand),
    Special(Special),
    /// A load of up to four bytes, and its address.
    Load(Access, Box<Word>),
    /// The low or the high word of arithmetic on these.
    Compute {
        alu: Alu,
        sources: Vec<Word>,
        is_high: bool,
    },
}

/// What the last mark of a variable says.
#[derive(Clone, Debug)]
pub struct Marked {
    /// The number of a formula in the function's description.
    pub formula: u32,
    /// The words of the formula's operands, the low one first.
    pub operands: Vec<Vec<Word>>,
}

/// One copy of a function of the PTX: the kernel itself, or one that it calls.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// What the compiler says of the function's variables.
    pub description: Option<Arc<str>>,
    /// The generic address of each symbol that the description numbers, if the kernel has it.
    pub symbols: Vec<Option<[Operand; 2]>>,
    /// If it is inlined: the instance that calls it, and where.
    pub caller: Option<(usize, Origin)>,
}

/// What lowering notes for a [`Locator`].
#[derive(Default)]
pub(crate) struct Notes {
    pub instances: Vec<Instance>,
    /// For each instruction, by [`Origin::instance`] less one, the instance that it is in.
    pub owners: Vec<usize>,
    /// For each function that has code of its own: its instance, and its marks.
    pub functions: Vec<(usize, Vec<Mark>)>,
}

struct Forms {
    instance: usize,
    reference: Reference,
    allocated: Allocated,
}

pub struct Locator {
    pub instances: Vec<Instance>,
    owners: Vec<usize>,
    functions: Vec<Forms>,
    kernel: Kernel,
}

impl Locator {
    pub(crate) fn new(
        notes: Notes,
        lowered: Vec<Function>,
        histories: Vec<History>,
        kernel: Kernel,
    ) -> Self {
        let forms = |(((instance, marks), function), history)| Forms {
            instance,
            reference: Reference::new(function, marks),
            allocated: Allocated::new(history),
        };
        let functions = notes.functions.into_iter().zip(lowered).zip(histories).map(forms);
        let (instances, owners) = (notes.instances, notes.owners);
        Self { instances, owners, functions: functions.collect(), kernel }
    }

    fn function_at(&self, pc: u32) -> &Forms {
        &self.functions[self.kernel.callees.partition_point(|callee| callee.entry <= pc)]
    }

    /// The instance that operation `pc` is in.
    pub fn instance_at(&self, pc: u32) -> usize {
        match self.kernel.ops[pc as usize].origin.instance.checked_sub(1) {
            Some(index) => self.owners[index as usize],
            None => self.function_at(pc).instance,
        }
    }

    /// For each operation, a number that differs between the rounds of an unrolled loop. Only the
    /// marks of its counter are left to tell those apart. `may_count` is given instance and piece.
    pub fn rounds(&self, may_count: impl Fn(usize, u32) -> bool) -> Vec<u32> {
        let rounds = self.functions.iter().flat_map(|forms| forms.reference.rounds(&may_count));
        let rounds: FxHashMap<u32, u32> = rounds.collect();
        let of = |op: &Op| rounds.get(&op.origin.instance).copied().unwrap_or(0);
        self.kernel.ops.iter().map(of).collect()
    }

    /// Where a `piece` of one of an instance's variables is just before operation `pc`.
    pub fn find(&self, pc: u32, instance: usize, piece: u32) -> Option<Marked> {
        // What is added after allocation has no number, and mostly changes no register.
        let matters = |op: &&Op| op.serial.is_some() || !op.dst.is_empty();
        let op = self.kernel.ops[pc as usize..].iter().find(matters)?;
        // By its return, a function has put its caller's values back.
        let serial = op.serial.filter(|_| op.opcode != Opcode::Return)?;
        let Forms { reference, allocated, .. } = self.function_at(pc);
        let (now, origin) = allocated.point_of(serial);
        let here = reference.point_of(origin.instance)?;
        let (now, known) = (Some(now), FxHashMap::default());
        let mut search = Search { reference, allocated, here, now, known, repeated: 0 };
        search.with_source(reference.variable(instance, piece)?, |search, mark| {
            let (formula, operands) = Mark::decode(mark)?;
            let operands = operands.map(|words| search.words(words)).collect::<Option<_>>()?;
            Some(Marked { formula, operands })
        })
    }
}

struct Search<'a> {
    reference: &'a Reference,
    allocated: &'a Allocated,
    /// Where the thread stands, in each of the two. With no `now`, `here` is a place that it has
    /// left, and no register can be read.
    here: Point,
    now: Option<Point>,
    /// The registers that were looked for so far in the allocated form.
    known: FxHashMap<Reg, Option<Word>>,
    repeated: u32,
}

impl<'a> Search<'a> {
    /// Shows `look` the operation that has given `reg` its value. If its sources have changed since,
    /// they can still be worked out from what never does, such as the thread's index.
    fn with_source<T>(
        &mut self,
        reg: Reg,
        look: impl FnOnce(&mut Self, &'a Op) -> Option<T>,
    ) -> Option<T> {
        if let Some(op) = self.reference.computation(reg, self.here) {
            return look(self, op);
        }
        let [write] = self.reference.reaching(reg, self.here, &[])?[..] else { return None };
        let present = (self.here, self.now);
        (self.here, self.now) = (write, None);
        let found = look(self, self.reference.op(write));
        (self.here, self.now) = present;
        found
    }

    fn words(&mut self, operands: &[Operand]) -> Option<Vec<Word>> {
        let word = |&operand: &Operand| match operand {
            Operand::Reg(reg) => self.held(reg).or_else(|| self.repeat(reg)),
            constant => Some(Word::Operand(constant)),
        };
        operands.iter().map(word).collect()
    }

    /// The register or spill slot that holds what `reg` does in the reference.
    fn held(&mut self, reg: Reg) -> Option<Word> {
        let Self { reference, allocated, here, .. } = *self;
        let now = self.now?;
        let look = || {
            let describe = |point: Point| {
                let write = Write { instance: reference.op(point).origin.instance, reg };
                (write, reference.is_before(point, here))
            };
            let writes = reference.reaching(reg, here, &[])?;
            allocated.holder(&writes.into_iter().map(describe).collect::<Vec<_>>(), now)
        };
        self.known.entry(reg).or_insert_with(look).clone()
    }

    /// The value of `reg`, from the sources of the operation that gave it.
    fn repeat(&mut self, reg: Reg) -> Option<Word> {
        self.repeated += 1;
        if self.repeated > MOST_REPEATED {
            return None;
        }
        self.with_source(reg, |search, op| search.result(op, reg))
    }

    fn result(&mut self, op: &Op, reg: Reg) -> Option<Word> {
        let word = op.dst.iter().position(|&written| written == reg)?;
        match op.opcode {
            Opcode::Alu(Alu::Mov) => self.words(&op.src)?.pop(),
            // Fused with a product, it would have been rounded otherwise.
            Opcode::Alu(alu) if alu.may_absorb_product() => None,
            Opcode::Alu(alu) => {
                Some(Word::Compute { alu, sources: self.words(&op.src)?, is_high: word == 1 })
            }
            Opcode::Special(special @ (Special::Thread(_) | Special::Block(_)))
            | Opcode::Special(special @ (Special::Lane | Special::Frame)) => {
                Some(Word::Special(special))
            }
            Opcode::Load(access @ Access { space: Space::Param | Space::Const, .. })
                if access.caching != Caching::Volatile =>
            {
                let offset = access.offset.wrapping_add(4 * word as i32);
                let access = Access { offset, bytes: access.bytes.min(4), ..access };
                Some(Word::Load(access, self.words(&op.src[..1])?.pop()?.into()))
            }
            _ => None,
        }
    }
}
