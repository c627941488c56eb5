//! Completes the counts of a launch, in which a run of several operations was counted only once.

use crate::base::{Count, Counter, Statistics, Tally};
use crate::kernel::code::Code;
use crate::kernel::operation::{Action, Decoded};
use fermisim_isa::machine::Class;
use fermisim_warp::WARP_SIZE;

impl Code {
    /// Works out what follows from the tallies of a launch that has ended.
    pub fn complete_counts(&self, statistics: &mut Statistics) {
        self.spread_shared_runs(statistics);
        let Statistics { tallies, counters, .. } = statistics;
        let mut in_runs = Count::default();
        for ((tally, op), compiled) in tallies.iter_mut().zip(&self.ops).zip(&self.compiled.ops) {
            tally.issued.add(in_runs);
            in_runs.add(std::mem::take(&mut tally.private_runs));
            if op.private_run == 0 {
                in_runs = Count::default();
            }
            counters[Counter::WarpInstructions] += tally.issued.warps;
            counters[Counter::ThreadInstructions] += tally.issued.lanes;
            // A guard that stops all lanes idles none, and nor does a branch that they do not take.
            let is_a_choice = compiled.opcode.class() == Class::Control || tally.issued.lanes == 0;
            if compiled.guard.is_some() && is_a_choice {
                counters[Counter::Choices] += tally.issued.warps;
                counters[Counter::ChoiceLanes] += tally.issued.lanes;
            }
            if let Action::Branch(_) = op.action {
                counters[Counter::Branches] += tally.issued.warps;
                counters[Counter::DivergentBranches] += tally.conflicts;
            }
        }
    }

    /// Takes one issue of each of the operations `pcs` out of completed `statistics`. Their lanes are
    /// not known any more, and are taken to be the mean.
    pub fn take_back(&self, statistics: &mut Statistics, pcs: impl Iterator<Item = usize>) {
        for pc in pcs {
            let Tally { issued, passes, .. } = &mut statistics.tallies[pc];
            let regular = self.ops[pc].action.access().and_then(|access| access.regular.as_ref());
            if let Some(load) = regular.filter(|access| access.is_load) {
                *passes = passes.saturating_sub(load.passes.into());
                let loads = &mut statistics.counters[Counter::SharedLoads];
                *loads = loads.saturating_sub(1);
            }
            if let Some(lanes) = issued.lanes.checked_div(issued.warps) {
                *issued = Count { warps: issued.warps - 1, lanes: issued.lanes - lanes };
            }
        }
        let derived = Counter::WarpInstructions as usize..=Counter::DivergentBranches as usize;
        statistics.counters.0[derived].fill(0);
        self.complete_counts(statistics);
    }

    /// The instructions in `statistics` that have not been completed.
    pub fn instructions_in(&self, statistics: &Statistics) -> u64 {
        let of_op = |(tally, op): (&Tally, &Decoded)| {
            let shared_run = op.action.access().and_then(|access| access.shared_run.as_ref());
            tally.issued.warps
                + tally.private_runs.warps * u64::from(op.private_run)
                + (tally.shared_runs + tally.untimed_shared_runs)
                    * shared_run.map_or(0, |run| run.length.into())
        };
        statistics.tallies.iter().zip(&self.ops).map(of_op).sum()
    }

    fn spread_shared_runs(&self, statistics: &mut Statistics) {
        let (mut timed, mut times, mut left) = (0, 0, 0);
        for (tally, op) in statistics.tallies.iter_mut().zip(&self.ops) {
            let access = op.action.access();
            if let Some(run) = access.and_then(|access| access.shared_run.as_ref()) {
                (timed, left) = (std::mem::take(&mut tally.shared_runs), run.length);
                times = timed + std::mem::take(&mut tally.untimed_shared_runs);
            }
            if left == 0 {
                continue;
            }
            left -= 1;
            tally.issued.add(Count { warps: times, lanes: times * WARP_SIZE as u64 });
            if let Some(load) = access.and_then(|access| access.regular.as_ref()) {
                tally.passes += timed * u64::from(load.passes);
                statistics.counters[Counter::SharedLoads] += timed;
            }
        }
    }
}
