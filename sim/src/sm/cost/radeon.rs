//! What an access costs a Radeon. Loads of buffers go through the texture unit and its caches. Stores
//! take the *fast path* straight to DRAM. On the *complete path* loads are not cached, and each store
//! is done as an atomic is.

use super::{Charge, MemoryPipeline};
use crate::base::{Counter, Cycle, Ready, Stall, Transfer};
use crate::device::Coalescing;
use crate::kernel::{Grid, MemoryOp};
use crate::sm::execute::LaneGroup;
use crate::units::coalesce;
use fermisim_isa::machine::{Caching, Space};
use fermisim_isa::vliw::ClauseKind;
use fermisim_warp::Pattern;

/// A bundle can move two words of the local data share for each thread.
const WORDS_IN_A_BUNDLE: u32 = 2;

impl MemoryPipeline {
    /// Times what half a wavefront has touched, in a clause of this `kind`.
    #[inline(always)]
    pub fn time_on_radeon(
        &mut self,
        charge: &mut Charge<'_>,
        grid: &Grid,
        op: &MemoryOp,
        group: &LaneGroup,
        kind: ClauseKind,
    ) {
        let LaneGroup { space, page, ref pattern } = *group;
        let is_complete =
            grid.code.compiled.packing.as_ref().is_some_and(|it| it.takes_complete_path);
        match (space, op.transfer) {
            (Space::Shared, _) => self.time_data_share(charge, op, pattern, kind),
            (Space::Global, Transfer::Load) => {
                if is_complete || op.access.caching == Caching::Volatile {
                    self.time_global(charge, op, page, pattern);
                } else {
                    self.fetch_from_buffer(charge, page, pattern);
                }
            }
            (Space::Global, Transfer::Store) if is_complete => {
                self.send_to_atomic_units(
                    charge,
                    op,
                    page,
                    pattern,
                    Counter::GlobalStoreTransactions,
                );
                charge.counters[Counter::GlobalStores] += 1;
            }
            _ => self.time_access(charge, grid, op, std::slice::from_ref(group)),
        }
    }

    /// Each pass of the banks takes a cycle, and atomics need no lock. Within a bundle, only the passes
    /// that do not fit cost anything. The R700 reaches the banks through its texture unit.
    #[inline(always)]
    fn time_data_share(
        &mut self,
        charge: &mut Charge<'_>,
        op: &MemoryOp,
        pattern: &Pattern,
        kind: ClauseKind,
    ) {
        let ((passes, most_on_a_word), counter) = match op.transfer {
            Transfer::Load => ((self.banks.passes(pattern, false), 1), Counter::SharedLoads),
            Transfer::Store => ((self.banks.passes(pattern, false), 1), Counter::SharedStores),
            Transfer::Atomic(_) => (self.banks.atomic_passes(pattern), Counter::SharedAtomics),
        };
        let (conflicts, retries) =
            (u64::from(passes.needed - passes.ideal), u64::from(most_on_a_word - 1));
        charge.counters[counter] += 1;
        charge.counters[Counter::SharedBankConflicts] += conflicts;
        charge.counters[Counter::SharedAtomicRetries] += retries;
        charge.tally.passes += u64::from(passes.needed);
        charge.tally.conflicts += conflicts;
        charge.tally.retries += retries;
        let stalled =
            conflicts + retries + u64::from(passes.ideal.saturating_sub(WORDS_IN_A_BUNDLE));
        charge.cost.busy += stalled;
        if kind != ClauseKind::Alu {
            self.texture_unit.lines.clear();
            let done = self.texture_unit.take_turn_for(pattern.lanes, charge.now) + stalled;
            let ready =
                Ready::new(done + Cycle::from(self.device.shared_latency), Stall::SharedMemory);
            charge.cost.results = charge.cost.results.max(ready);
        }
    }

    #[inline(always)]
    fn fetch_from_buffer(&mut self, charge: &mut Charge<'_>, page: u64, pattern: &Pattern) {
        let lines = &mut self.texture_unit.lines;
        coalesce(Coalescing::Lines, pattern, page, lines);
        let moved: u32 = lines.iter().map(|line| line.bytes()).sum();
        let named = u64::from(pattern.lanes.lanes() * pattern.bytes);
        charge.counters[Counter::GlobalLoads] += 1;
        charge.counters[Counter::GlobalLoadTransactions] += lines.len() as u64;
        charge.counters[Counter::GlobalBytesRequested] += named;
        charge.counters[Counter::GlobalBytesMoved] += u64::from(moved);
        charge.tally.passes += lines.len() as u64;
        charge.tally.bytes_named += named;
        charge.tally.bytes_sent += u64::from(moved);
        let turn = self.texture_unit.take_turn_for(pattern.lanes, charge.now);
        let ready = Ready::new(self.look_up_lines(charge, turn), Stall::GlobalMemory);
        charge.cost.results = charge.cost.results.max(ready);
    }
}
