//! Follows values through a kernel's registers: where each comes from, and what becomes of it.

use fermisim_isa::alu::{Alu, AtomicOp};
use fermisim_isa::machine::{Access, Kernel, Op, Opcode, Operand, Reg, Space, Uniform};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

/// What becomes of a value: a set of the bits below.
pub type Uses = u8;
/// It is compared with something.
pub const TESTED: Uses = 1;
/// It is stored, or goes into an address.
pub const KEPT: Uses = 2;
/// It is what an `atomicCAS` expects to find.
pub const GUESSED: Uses = 4;

/// A bit for each of [`Flow::uniforms`] that a value is computed from.
pub type Sources = u128;
/// It is computed from something that was loaded, too.
const LOADED: Sources = 1 << (Sources::BITS - 1);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Value {
    sources: Sources,
    /// If every thread of a launch always has the same here: a hash of how that is computed.
    constant: Option<u64>,
}

impl Value {
    const UNKNOWN: Self = Self { sources: LOADED, constant: None };

    fn or(self, other: Self) -> Self {
        let constant = self.constant.filter(|_| self.constant == other.constant);
        Self { sources: self.sources | other.sources, constant }
    }
}

/// What is known of one load, store or atomic.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// What becomes of its result.
    pub uses: Uses,
    pub address: Sources,
    /// What it stores, if that is the same for the whole launch.
    pub constant: Option<u64>,
    pub is_zero: bool,
    /// Whether the thread may have [only tested](Self::is_test) something in the same array before.
    pub follows_test: bool,
}

impl Facts {
    /// Whether the result only decides what the thread does next, or tries next.
    pub fn is_test(&self) -> bool {
        self.uses & KEPT == 0 || self.uses & GUESSED != 0
    }
}

/// Where an operation lies in a run of those with one guard. Such a run is a side of a branch that has
/// become predicates, so a thread does all of it or none.
struct Side {
    begins: bool,
    ends: bool,
}

fn sides(ops: &[Op]) -> Vec<Side> {
    let targets: FxHashSet<u32> = ops.iter().filter_map(target).collect();
    let guard_at = |pc: usize| {
        let op = ops.get(pc)?;
        op.guard.filter(|_| !leaves(op))
    };
    let goes_on = |pc: usize| {
        guard_at(pc).is_some_and(|guard| !ops[pc].dst.contains(&guard.predicate))
            && guard_at(pc) == guard_at(pc + 1)
            && !targets.contains(&(pc as u32 + 1))
    };
    let side = |pc: usize| Side {
        begins: guard_at(pc).is_some() && (pc == 0 || !goes_on(pc - 1)),
        ends: guard_at(pc).is_some() && !goes_on(pc),
    };
    (0..ops.len()).map(side).collect()
}

pub struct Flow {
    /// By operation.
    pub facts: Vec<Facts>,
    /// The parameters, constants and symbols that the kernel reads, any of which may be a pointer.
    pub uniforms: Vec<Uniform>,
}

impl Flow {
    pub fn new(kernel: &Kernel) -> Self {
        let (ops, registers) = without_spills(kernel);
        let mut flow = Self { facts: vec![Facts::default(); ops.len()], uniforms: Vec::new() };
        let (sides, callees) = (sides(&ops), kernel.callees.iter().map(|callee| callee.entry));
        flow.find_uses(&ops, &sides, registers);
        flow.find_sources(&ops, &sides, registers, callees);
        flow
    }

    /// Sweeps backwards until nothing changes.
    fn find_uses(&mut self, ops: &[Op], sides: &[Side], registers: usize) {
        let mut at_targets: FxHashMap<u32, Vec<Uses>> =
            ops.iter().filter_map(target).map(|pc| (pc, vec![0; registers])).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            let (mut uses, mut if_skipped) = (vec![0; registers], Vec::new());
            for (pc, op) in ops.iter().enumerate().rev() {
                if !may_go_straight(op) {
                    uses.fill(0);
                }
                if let Some(there) = target(op).map(|target| &at_targets[&target]) {
                    uses.iter_mut().zip(there).for_each(|(uses, there)| *uses |= there);
                }
                if sides[pc].ends {
                    if_skipped.clone_from(&uses);
                }
                self.facts[pc].uses = step_back(op, &mut uses);
                if sides[pc].begins {
                    uses.iter_mut().zip(&if_skipped).for_each(|(uses, other)| *uses |= other);
                }
                if let Some(known) = at_targets.get_mut(&(pc as u32)) {
                    has_changed |= std::mem::replace(known, uses.clone()) != uses;
                }
            }
        }
    }

    /// Sweeps forwards until nothing changes. One more register gathers the addresses of tests.
    fn find_sources(
        &mut self,
        ops: &[Op],
        sides: &[Side],
        registers: usize,
        callees: impl Iterator<Item = u32>,
    ) {
        let mut start = vec![Value::UNKNOWN; registers];
        start.push(Value { sources: 0, constant: None });
        let mut at_targets: FxHashMap<u32, Vec<Value>> =
            callees.chain([0]).map(|entry| (entry, start.clone())).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            let (mut state, mut if_skipped) = (None::<Vec<Value>>, Vec::new());
            for (pc, op) in ops.iter().enumerate() {
                if let Some(jumped) = at_targets.get(&(pc as u32)) {
                    state = Some(merge(jumped, state.as_deref()));
                }
                let Some(values) = &mut state else { continue };
                if sides[pc].begins {
                    if_skipped.clone_from(values);
                }
                self.step(pc, op, values);
                if sides[pc].ends {
                    *values = merge(values, Some(&if_skipped));
                }
                if let Some(target) = target(op) {
                    let merged = merge(values, at_targets.get(&target).map(Vec::as_slice));
                    has_changed |= at_targets.insert(target, merged.clone()) != Some(merged);
                }
                state.take_if(|_| !may_go_straight(op));
            }
        }
    }

    fn step(&mut self, pc: usize, op: &Op, values: &mut [Value]) {
        let [values @ .., tested] = values else { return };
        let inputs: Vec<Value> = op.src.iter().map(|&src| self.value_of(src, values)).collect();
        let result = match op.opcode {
            Opcode::Step(_) => return,
            Opcode::Call { .. } => return values.fill(Value::UNKNOWN),
            Opcode::Alu(Alu::Mov) => inputs[0],
            Opcode::Alu(alu) => computed(alu, &inputs),
            Opcode::Special(_) => Value { sources: 0, constant: None },
            _ => Value::UNKNOWN,
        };
        if let Some(access) = op.opcode.access() {
            let facts = &mut self.facts[pc];
            facts.address = inputs[0].sources;
            let (data, zero) = (&inputs[access.address_words()..], hash_of(Operand::ZERO));
            facts.constant = computed(Alu::Mov, data).constant;
            facts.is_zero = data.iter().all(|word| word.constant == Some(zero));
            facts.follows_test = tested.sources & facts.address != 0;
            if matches!(op.opcode, Opcode::Load(_)) && facts.is_test() {
                tested.sources |= facts.address;
            }
        }
        for (word, to) in (0..).zip(&op.dst) {
            values[to.index()] =
                Value { constant: result.constant.map(|hash| hash ^ word), ..result };
        }
    }

    fn value_of(&mut self, operand: Operand, values: &[Value]) -> Value {
        let sources = match operand {
            Operand::Reg(reg) => return values[reg.index()],
            Operand::Imm(_) => 0,
            Operand::Uniform(uniform) => {
                let known = self.uniforms.iter().position(|&known| known == uniform);
                let number = known.unwrap_or(self.uniforms.len());
                if known.is_none() && number + 1 < Sources::BITS as usize {
                    self.uniforms.push(uniform);
                }
                1 << number
            }
        };
        Value { sources, constant: Some(hash_of(operand)) }
    }
}

fn hash_of(operand: Operand) -> u64 {
    FxBuildHasher.hash_one(operand)
}

fn computed(alu: Alu, inputs: &[Value]) -> Value {
    let constants: Option<Vec<u64>> = inputs.iter().map(|input| input.constant).collect();
    Value {
        sources: inputs.iter().fold(0, |all, input| all | input.sources),
        constant: constants.map(|constants| FxBuildHasher.hash_one((alu, constants))),
    }
}

fn merge(values: &[Value], others: Option<&[Value]>) -> Vec<Value> {
    values.iter().zip(others.unwrap_or(values)).map(|(value, &other)| value.or(other)).collect()
}

/// Turns the `uses` of the registers after `op` into those before it. Returns those of its results.
fn step_back(op: &Op, uses: &mut [Uses]) -> Uses {
    let of_results = op.dst.iter().fold(0, |all, to| all | uses[to.index()]);
    let of_sources = match op.opcode {
        Opcode::Step(_) => return 0,
        Opcode::Call { .. } | Opcode::Return => {
            uses.fill(TESTED | KEPT);
            KEPT
        }
        Opcode::Alu(Alu::Compare(..)) | Opcode::SharedOperand(_, Alu::Compare(..), _) => TESTED,
        Opcode::Alu(_) | Opcode::SharedOperand(..) | Opcode::Exchange(_) => of_results,
        // One thread often asks for its whole block.
        Opcode::Store(Access { space: Space::Shared, .. }) => TESTED | KEPT,
        _ => KEPT,
    };
    for to in &op.dst {
        uses[to.index()] = 0;
    }
    for from in op.src.iter().filter_map(|src| src.reg()) {
        uses[from.index()] |= of_sources;
    }
    if let Opcode::Atomic(access, AtomicOp::Cas) = op.opcode
        && let Some(guess) = op.src[access.address_words()].reg()
    {
        uses[guess.index()] |= GUESSED;
    }
    of_results
}

/// The kernel's operations with a further register for each slot that it spills to, and how many
/// registers that makes.
fn without_spills(kernel: &Kernel) -> (Vec<Op>, usize) {
    let (mut ops, first) = (kernel.ops.clone(), Reg::PREDICATES + kernel.registers + 1);
    let mut slots = FxHashMap::default();
    for op in &mut ops {
        let (Opcode::Load(access) | Opcode::Store(access)) = op.opcode else { continue };
        if (access.space, access.bytes, op.src[0]) != (Space::Frame, 4, Operand::ZERO) {
            continue;
        }
        let next = Reg(first + slots.len() as u32);
        let slot = *slots.entry(access.offset).or_insert(next);
        if matches!(op.opcode, Opcode::Load(_)) {
            op.src[0] = Operand::Reg(slot);
        } else {
            op.src.remove(0);
            op.dst.push(slot);
        }
        op.opcode = Opcode::Alu(Alu::Mov);
    }
    (ops, first as usize + slots.len())
}

pub fn target(op: &Op) -> Option<u32> {
    if let Opcode::Branch(branch) = op.opcode { Some(branch.target) } else { None }
}

pub fn may_go_straight(op: &Op) -> bool {
    op.guard.is_some() || !leaves(op)
}

fn leaves(op: &Op) -> bool {
    matches!(op.opcode, Opcode::Branch(_) | Opcode::Exit | Opcode::Return | Opcode::Trap)
}
