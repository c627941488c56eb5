//! The sixteen stream cores. A bundle takes them four cycles, a quarter of a wavefront in each, and its
//! results take eight. So two wavefronts alternate, an even and an odd one, each for a whole clause.

use super::clause::ClauseRun;
use crate::base::{Counter, Cycle, Stall};
use crate::sm::core::Core;
use fermisim_isa::vliw::{BUNDLE_CYCLES, BUNDLE_SLOTS};

/// Issue slots count for half a wavefront each, as an SM's do for a warp.
const SLOTS_IN_A_BUNDLE: u64 = 2 * BUNDLE_SLOTS as u64;

#[derive(Default)]
pub struct Alu {
    /// When the even and the odd turn are free.
    free: [Cycle; 2],
}

impl Alu {
    #[inline(always)]
    pub fn free_at(&self) -> Cycle {
        self.free[0].min(self.free[1])
    }

    pub fn skip_to(&mut self, now: Cycle) {
        self.free = self.free.map(|free| free.max(now));
    }

    /// Gives the turn that is free first to `clause`, which the local data share holds up for
    /// `stalled` cycles. Charges each slot that goes unused until its end, and returns that.
    #[inline(always)]
    pub fn book(&mut self, core: &mut Core, clause: &ClauseRun<'_>, stalled: Cycle) -> Cycle {
        let &ClauseRun { subject, packing, halves, pc, ready, start, .. } = clause;
        let launch = &mut core.launches[core.residents.warps[subject.slot].launch.index()];
        let (counters, stalls) = (&mut launch.statistics.counters, &mut launch.statistics.stalls);
        let (first, end) = (packing.places[pc as usize].bundle, packing.clause_at(pc).bundles.end);
        let (bundles, halves) =
            (&packing.bundles[first as usize..end as usize], u64::from(halves.warps()));
        for bundle in bundles {
            let lost = &mut stalls[bundle.pc as usize];
            lost[Stall::EmptySlots as usize] += halves * u64::from(BUNDLE_SLOTS - bundle.slots);
            lost[Stall::ArithmeticBusy as usize] +=
                halves * u64::from(bundle.slots - bundle.operations);
            lost[Stall::Branch as usize] += (2 - halves) * u64::from(BUNDLE_SLOTS);
        }
        counters[Counter::Bundles] += bundles.len() as u64;
        counters[Counter::AluClauses] += 1;

        let turn = &mut self.free[usize::from(self.free[1] < self.free[0])];
        // A stall stops both wavefronts, which comes to the same as this one stopping twice as long.
        let (idle, stalled) = (start - launch.start.max(*turn).min(start), 2 * stalled);
        let lost = &mut stalls[pc as usize];
        lost[ready.reason_index()] += idle * SLOTS_IN_A_BUNDLE / BUNDLE_CYCLES;
        lost[Stall::SharedMemory as usize] += stalled * SLOTS_IN_A_BUNDLE / BUNDLE_CYCLES;
        *turn = start + bundles.len() as Cycle * BUNDLE_CYCLES + stalled;
        *turn
    }
}
