//! Counts by operation, summed over launches so that they take no more room as a run goes on.

use super::launch_record::{LaunchRecord, Totals};
use super::results::KernelReport;
use crate::base::{Counter, Cycle, Sample, Statistics};
use crate::chip::Ended;
use crate::kernel::{Grid, Kernel};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The launches of one kernel that fill an SM, and the chip, in the same way.
pub struct Profile {
    pub kernel: Kernel,
    /// The number of its first launch among all launches of the run.
    pub first_launch: u32,
    pub launches: u64,
    pub cycles: Cycle,
    /// The cycles in which only stores were still under way.
    pub draining: Cycle,
    pub statistics: Statistics,
    /// The launch that stands for all, and its sample, unless only another's was timed.
    pub longest: KernelReport,
    pub sample: Option<Box<Sample>>,
    /// If it is sampled, the numbers of its first launches, by which the report finds it.
    pub early_launches: Vec<u32>,
}

const EARLY_LAUNCHES: usize = 1000;

#[derive(Default)]
pub struct Profiles {
    pub list: Vec<Profile>,
    /// Where in `list` each is, by its code, the warps in a block, the blocks on an SM, and whether
    /// its grid is too small to give each SM a block, and to fill it. A launch that was cut short is apart.
    indices: FxHashMap<(usize, u32, u32, [bool; 2], bool), usize>,
}

impl Profile {
    pub fn totals(&self) -> Totals {
        Totals::new(self.cycles, &self.statistics)
    }

    /// A counter's mean over the launches.
    pub(super) fn mean(&self, counter: Counter) -> f64 {
        self.statistics.counters[counter] as f64 / self.launches as f64
    }

    /// The mean cycles of a request to memory, apart from its wait for other atomics.
    pub(super) fn request_latency(&self) -> f64 {
        let counters = &self.statistics.counters;
        let cycles = counters[Counter::MemoryRequestCycles] as f64;
        (cycles - counters[Counter::AtomicQueueCycles] as f64)
            / counters[Counter::MemoryRequests].max(1) as f64
    }

    /// The mean cycles for which a global atomic waits for others.
    pub(super) fn atomic_wait(&self) -> f64 {
        let counters = &self.statistics.counters;
        counters[Counter::AtomicQueueCycles] as f64
            / counters[Counter::GlobalAtomicTransactions].max(1) as f64
    }
}

impl Profiles {
    pub fn add(&mut self, grid: &Grid, record: &LaunchRecord, ended: Ended) {
        let Ended { draining, statistics, sample, .. } = ended;
        let code = Arc::as_ptr(&grid.code).addr();
        let (sms, blocks_per_sm) = (grid.kernel.module.0.device.sms, grid.occupancy.blocks_per_sm);
        let (blocks, sms) = (grid.grid.count(), u64::from(sms));
        let is_small = [blocks < sms, blocks.div_ceil(sms) < blocks_per_sm.into()];
        let key =
            (code, grid.warps_per_block(), blocks_per_sm, is_small, record.coverage.is_partial);
        let index = *self.indices.entry(key).or_insert(self.list.len());
        let Some(profile) = self.list.get_mut(index) else {
            let (kernel, cycles, longest) = (grid.kernel.clone(), record.cycles, record.report());
            self.list.push(Profile {
                kernel,
                first_launch: grid.number,
                launches: 1,
                cycles,
                draining,
                statistics,
                longest,
                early_launches: sample.iter().map(|_| grid.number).collect(),
                sample,
            });
            return;
        };
        profile.launches += 1;
        profile.first_launch = profile.first_launch.min(grid.number);
        if profile.sample.is_some() && profile.early_launches.len() < EARLY_LAUNCHES {
            profile.early_launches.push(grid.number);
        }
        profile.cycles += record.cycles;
        profile.draining += draining;
        profile.statistics.absorb(&statistics);
        let longest = (profile.longest.cycles, profile.longest.warp_instructions);
        let is_longest = (record.cycles, record.warp_instructions) > longest;
        if is_longest {
            profile.longest = record.report();
        }
        let is_timed = |sample: &Option<Box<Sample>>| sample.as_ref().map(|sample| sample.is_timed);
        if (is_timed(&sample), is_longest) > (is_timed(&profile.sample), false) {
            profile.sample = sample;
        }
    }
}
