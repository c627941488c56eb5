//! Which branches may split a warp, as far as a compiler can tell. Only costs depend on it.

use super::function::Function;
use crate::machine::{Op, Opcode, Space, Special};
use smallvec::SmallVec;

/// By block: whether it ends in a branch whose condition may differ between lanes.
pub fn branches(function: &Function) -> Vec<bool> {
    let mut readers = vec![SmallVec::<[&Op; 2]>::new(); function.regs.len()];
    for op in function.ops() {
        op.reads().for_each(|reg| readers[reg.index()].push(op));
    }
    let mut varies = vec![false; function.regs.len()];
    let mut pending: Vec<&Op> = function.ops().filter(|op| is_per_lane(op.opcode)).collect();
    while let Some(op) = pending.pop() {
        for reg in op.dst.iter().filter(|_| !matches!(op.opcode, Opcode::Vote(_))) {
            varies[reg.index()] = true;
            pending.extend(readers[reg.index()].drain(..));
        }
    }
    let splits = |op: &Op| {
        matches!(op.opcode, Opcode::Branch(_)) && op.reads().any(|reg| varies[reg.index()])
    };
    function.blocks.iter().map(|ops| ops.last().is_some_and(splits)).collect()
}

/// Whether lanes with the same sources can get different results.
fn is_per_lane(opcode: Opcode) -> bool {
    match opcode {
        Opcode::Special(special) => matches!(special, Special::Thread(_) | Special::Lane),
        Opcode::Load(access) => {
            matches!(access.space, Space::Local | Space::Frame | Space::Outgoing | Space::Generic)
        }
        Opcode::Atomic(..) | Opcode::Exchange(_) => true,
        _ => false,
    }
}
