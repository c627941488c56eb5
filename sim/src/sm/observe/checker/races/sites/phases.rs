//! Finds the accesses to shared memory that could race. Between two barriers a block often only loads,
//! or only does atomics, and then none of those needs watching.

use super::flow::{may_go_straight, target};
use fermisim_isa::machine::{Op, Opcode, Space};

fn is_shared(op: &Op) -> bool {
    op.opcode.access().is_some_and(|access| matches!(access.space, Space::Shared | Space::Generic))
}

fn ends_phase(op: &Op) -> bool {
    op.block_barrier().is_some() && op.guard.is_none()
}

/// For each operation, whether it is such an access.
pub fn may_race_in_shared_memory(ops: &[Op]) -> Vec<bool> {
    // Flags and calls are not followed.
    if ops.iter().any(|op| matches!(op.opcode, Opcode::Fence { .. } | Opcode::Call { .. })) {
        return ops.iter().map(is_shared).collect();
    }
    let (mut may_race, mut last_phase) = (vec![false; ops.len()], vec![None; ops.len()]);
    for start in (0..ops.len()).filter(|&pc| pc == 0 || ends_phase(&ops[pc - 1])) {
        let (mut pending, mut accesses) = (vec![start], Vec::new());
        while let Some(pc) = pending.pop() {
            let Some(op) = ops.get(pc) else { continue };
            if last_phase[pc].replace(start) != Some(start) && !ends_phase(op) {
                accesses.extend(is_shared(op).then_some(pc));
                pending.extend(target(op).map(|target| target as usize));
                pending.extend(may_go_straight(op).then_some(pc + 1));
            }
        }
        let all = |is_kind: fn(Opcode) -> bool| accesses.iter().all(|&pc| is_kind(ops[pc].opcode));
        if !all(|opcode| matches!(opcode, Opcode::Load(_) | Opcode::SharedOperand(..)))
            && !all(|opcode| matches!(opcode, Opcode::Atomic(_, op) if !super::may_lock(op)))
        {
            accesses.iter().for_each(|&pc| may_race[pc] = true);
        }
    }
    may_race
}
