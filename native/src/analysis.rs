//! What the generator must know of the whole kernel before it starts.

use fermisim_isa::Type;
use fermisim_isa::alu::{Alu, FloatOp};
use fermisim_isa::machine::{Class, Op, Opcode, Reg};

/// How many of a warp's registers stay in the host's while the code runs.
pub const PINNED: usize = 13;
/// Rounds after which liveness is given up on. Each settles one more level of nested loops.
const ROUNDS: usize = 16;

/// A bit for each register. Those beyond the last bit count as members of every set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RegisterSet(u128);

impl RegisterSet {
    fn of(registers: impl Iterator<Item = Reg>) -> u128 {
        registers.fold(0, |set, reg| set | 1_u128.unbounded_shl(reg.0))
    }

    pub fn contains(self, reg: Reg) -> bool {
        reg.0 >= u128::BITS || self.0 >> reg.0 & 1 != 0
    }
}

pub struct Analysis {
    /// The registers that are used most.
    pub pinned: Vec<Reg>,
    /// For each operation, the registers that a thread may still read.
    pub live: Vec<RegisterSet>,
    /// Those of them in which it could tell one NaN from another.
    pub seen_as_bits: Vec<RegisterSet>,
    /// Whether paths reconverge there, and whether its lanes may be others than those of the one before.
    pub is_meeting_point: Vec<bool>,
    pub starts_line: Vec<bool>,
}

impl Analysis {
    pub fn new(ops: &[Op]) -> Self {
        let (mut is_meeting_point, mut starts_line) =
            (vec![false; ops.len() + 1], vec![false; ops.len() + 1]);
        for (pc, op) in ops.iter().enumerate() {
            starts_line[pc + 1] |= op.opcode.class() == Class::Control;
            if let Opcode::Branch(branch) = op.opcode {
                starts_line[branch.target as usize] = true;
                if let Some(point) = branch.reconverge {
                    (is_meeting_point[point as usize], starts_line[point as usize]) = (true, true);
                }
            }
        }
        Self {
            pinned: most_used(ops),
            live: liveness(ops, |op| !matches!(op.opcode, Opcode::Step(_))),
            seen_as_bits: liveness(ops, tells_nans_apart),
            is_meeting_point,
            starts_line,
        }
    }
}

fn tells_nans_apart(op: &Op) -> bool {
    match op.opcode {
        Opcode::Alu(Alu::Single(op, _)) => matches!(op, FloatOp::Abs | FloatOp::Neg),
        Opcode::Alu(Alu::Compare(_, Type::F32, _)) | Opcode::Step(_) => false,
        _ => true,
    }
}

/// For each operation, the registers whose present values an operation that `counts` may read.
fn liveness(ops: &[Op], counts: impl Fn(&Op) -> bool) -> Vec<RegisterSet> {
    let uses = |op: &Op| {
        let read = if counts(op) { RegisterSet::of(op.reads()) } else { 0 };
        (read, RegisterSet::of(op.dst.iter().copied()))
    };
    let (uses, mut live): (Vec<_>, _) = (ops.iter().map(uses).collect(), vec![0; ops.len() + 1]);
    for _ in 0..ROUNDS {
        let mut has_changed = false;
        for (pc, (op, &(read, written))) in ops.iter().zip(&uses).enumerate().rev() {
            let when_run = match op.opcode {
                Opcode::Branch(branch) => live[branch.target as usize],
                Opcode::Call { .. } | Opcode::Return => !0,
                Opcode::Exit | Opcode::Trap => 0,
                _ => live[pc + 1] & !written,
            };
            let found = read | when_run | if op.guard.is_some() { live[pc + 1] } else { 0 };
            has_changed |= std::mem::replace(&mut live[pc], found) != found;
        }
        if !has_changed {
            return live.into_iter().map(RegisterSet).collect();
        }
    }
    vec![RegisterSet(!0); ops.len() + 1]
}

/// A use counts eight times for each loop around it.
fn most_used(ops: &[Op]) -> Vec<Reg> {
    let mut loops_entered = vec![0_i32; ops.len() + 1];
    for (pc, op) in ops.iter().enumerate() {
        if let Opcode::Branch(branch) = op.opcode
            && branch.target as usize <= pc
        {
            loops_entered[branch.target as usize] += 1;
            loops_entered[pc + 1] -= 1;
        }
    }
    let (mut uses, mut depth) = (Vec::<u64>::new(), 0);
    for (op, entered) in ops.iter().zip(loops_entered) {
        depth += entered;
        let registers = op.reads().chain(op.dst.iter().copied());
        for reg in registers.filter(|_| !matches!(op.opcode, Opcode::Step(_))) {
            uses.resize(uses.len().max(reg.index() + 1), 0);
            uses[reg.index()] += 1 << (3 * depth.min(8));
        }
    }
    let mut registers: Vec<Reg> = (Reg::PREDICATES..uses.len() as u32).map(Reg).collect();
    registers.retain(|reg| uses[reg.index()] > 0);
    registers.sort_by_key(|reg| !uses[reg.index()]);
    registers.truncate(PINNED);
    registers
}
