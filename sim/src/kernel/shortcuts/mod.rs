//! What the shortcuts of `sm/shortcuts/` need to know of a kernel, found once when it is decoded.

mod counts;
mod private_run;
mod read_only;
mod regular_access;
mod shared_run;

pub use read_only::writes_before_barrier;
pub use regular_access::RegularAccess;
pub use shared_run::SharedRun;

use super::operation::{Action, Decoded, MemoryOp};
use crate::base::Transfer;
use crate::device::Device;
use crate::units::Banks;
use fermisim_isa::machine::{Branch, Kernel, Op, Opcode, Space};
use fermisim_warp::Level;
use private_run::mark_private_runs;
use shared_run::mark_shared_runs;

/// Notes in `decoded` where each shortcut may be tried.
pub fn mark_shortcuts(decoded: &mut [Decoded], kernel: &Kernel, device: &Device, level: Level) {
    let ops = &kernel.ops;
    for op in decoded.iter_mut() {
        if let Action::Memory(access) = &mut op.action {
            access.regular = RegularAccess::new(access, device, level);
            access.may_be_rows = may_be_rows(access);
        }
    }
    let mut is_meeting_point = meeting_points(ops);
    // No run may lead out of its clause.
    for clause in kernel.packing.iter().flat_map(|packing| &packing.clauses) {
        is_meeting_point[clause.ops.start as usize] = true;
    }
    mark_private_runs(decoded, ops, &is_meeting_point);
    mark_shared_runs(decoded, ops, &is_meeting_point, Banks::new(device));
}

/// Whether it moves at most a word of global memory for each lane, as a [`RowPair`](crate::memory::RowPair) holds.
fn may_be_rows(op: &MemoryOp) -> bool {
    let is_word = match op.transfer {
        Transfer::Load => op.access.bytes <= 4 && op.results.len() == 1,
        Transfer::Store => op.access.bytes == 4,
        Transfer::Atomic(_) => false,
    };
    is_word && op.access.space == Space::Global
}

/// Whether paths reconverge at each operation, so that the active lanes may change there.
fn meeting_points(ops: &[Op]) -> Vec<bool> {
    let mut is_meeting_point = vec![false; ops.len()];
    for op in ops {
        if let Opcode::Branch(Branch { reconverge: Some(pc), .. }) = op.opcode {
            is_meeting_point[pc as usize] = true;
        }
    }
    is_meeting_point
}
