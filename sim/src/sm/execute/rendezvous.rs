//! Lanes that a branch has parted, and that must meet at a shuffle or at `__syncwarp`.
//!
//! After `if (a || b)`, or a `break` that no lane takes, the lanes come to the same operation by
//! different ways, well before their reconvergence point. Programs count on their meeting there.

use super::Executor;
use super::fault::{Outcome, Problem};
use fermisim_isa::machine::{Op, Opcode};
use fermisim_warp::{LaneMask, Path};
use rustc_hash::FxHashSet;

impl Executor<'_> {
    /// Lets other lanes catch up with the exchange that the warp has come to, and says whether that
    /// puts it off. It reads no mask, so a replay does the same.
    pub fn gather_lanes(&mut self) -> bool {
        let (ops, stack) =
            (&self.grid.code.compiled.ops, &mut self.residents.warps[self.slot].stack);
        let here = stack.running.pc;
        if stack.depth() == 0 || ops[here as usize].guard.is_some() {
            return false;
        }
        // Two paths that stand at different exchanges would yield to each other for ever.
        let is_coming = |path: &Path| {
            path.pc == here || (!is_exchange(ops, path.pc) && can_reach(ops, path, |pc| pc == here))
        };
        let coming = stack.siblings().find(|(_, path)| is_coming(path));
        match coming.map(|(place, path)| (place, path.pc)) {
            Some((place, pc)) if pc == here => stack.join(place),
            Some((place, _)) => stack.yield_to(place),
            None => return false,
        }
        true
    }

    /// From cc 7.0 on, lanes at different operations can wait for each other and then exchange.
    /// Here they cannot, and to go on without the `missed` lanes would be wrong.
    pub(super) fn refuse_rendezvous(&self, lane: usize, missed: LaneMask) -> Outcome<()> {
        let (ops, stack) = (&self.grid.code.compiled.ops, &self.residents.warps[self.slot].stack);
        let is_awaited = |path: &Path| {
            !(path.lanes & missed).is_empty()
                && (path.lanes & stack.running.lanes).is_empty()
                && can_reach(ops, path, |pc| is_exchange(ops, pc))
        };
        match stack.waiting().iter().any(is_awaited) {
            true => Err(self.fault(lane, Problem::ExchangeAcrossBranch)),
            false => Ok(()),
        }
    }
}

fn is_exchange(ops: &[Op], pc: u32) -> bool {
    ops.get(pc as usize).is_some_and(|op| matches!(op.opcode, Opcode::Exchange(_)))
}

/// Whether a waiting path can come to an operation that `is_wanted`, before it reconverges.
fn can_reach(ops: &[Op], path: &Path, is_wanted: impl Fn(u32) -> bool) -> bool {
    if path.pc == path.until {
        return false;
    }
    let (mut pending, mut seen) = (vec![path.pc], FxHashSet::from_iter([path.until]));
    while let Some(pc) = pending.pop() {
        let Some(op) = ops.get(pc as usize).filter(|_| seen.insert(pc)) else { continue };
        let falls_through = match op.opcode {
            _ if is_wanted(pc) => return true,
            Opcode::Branch(branch) => {
                pending.push(branch.target);
                op.guard.is_some()
            }
            Opcode::Exit | Opcode::Return | Opcode::Trap => op.guard.is_some(),
            _ => true,
        };
        pending.extend(falls_through.then_some(pc + 1));
    }
    false
}
