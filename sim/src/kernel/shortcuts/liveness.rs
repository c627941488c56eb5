//! Finds the registers whose values a thread may still read.

use fermisim_isa::machine::{Op, Opcode};
use fermisim_warp::RegisterSet;

/// Rounds after which the answer is given up on. Each settles one more level of nested loops.
const ROUNDS: usize = 16;

/// For each operation, the registers that are live just before it.
pub fn live_registers(ops: &[Op]) -> Vec<RegisterSet> {
    let mut live = vec![RegisterSet::NONE; ops.len() + 1];
    for _ in 0..ROUNDS {
        let mut has_changed = false;
        for (pc, op) in ops.iter().enumerate().rev() {
            let when_run = match op.opcode {
                Opcode::Branch(branch) => live[branch.target as usize],
                Opcode::Call { .. } | Opcode::Return => RegisterSet::ALL,
                Opcode::Exit | Opcode::Trap => RegisterSet::NONE,
                _ => live[pc + 1] & !op.dst.iter().copied().collect::<RegisterSet>(),
            };
            let when_skipped = if op.guard.is_some() { live[pc + 1] } else { RegisterSet::NONE };
            let found = RegisterSet::THE_REST | when_run | when_skipped | op.reads().collect();
            has_changed |= std::mem::replace(&mut live[pc], found) != found;
        }
        if !has_changed {
            return live;
        }
    }
    vec![RegisterSet::ALL; ops.len() + 1]
}
