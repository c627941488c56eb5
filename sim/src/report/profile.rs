//! Counts by operation, summed over launches so that they take no more room as a run goes on.

use super::launch_record::{LaunchRecord, Totals};
use super::results::KernelReport;
use crate::base::{Cycle, Sample, Statistics};
use crate::chip::Ended;
use crate::kernel::{Grid, Kernel};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The launches of one kernel that fill an SM in the same way.
pub struct Profile {
    pub kernel: Kernel,
    /// The number of its first launch among all launches of the run.
    pub first_launch: u32,
    pub launches: u64,
    pub cycles: Cycle,
    /// The cycles in which only stores were still under way.
    pub draining: Cycle,
    pub statistics: Statistics,
    /// The launch that stands for all, and its sample.
    pub longest: KernelReport,
    pub sample: Option<Box<Sample>>,
}

#[derive(Default)]
pub struct Profiles {
    pub list: Vec<Profile>,
    /// Where in `list` each is, by its code, the warps in a block and the blocks on an SM.
    indices: FxHashMap<(usize, u32, u32), usize>,
}

impl Profile {
    pub fn totals(&self) -> Totals {
        Totals::new(self.cycles, &self.statistics)
    }
}

impl Profiles {
    pub fn add(&mut self, grid: &Grid, record: &LaunchRecord, ended: Ended) {
        let Ended { draining, statistics, sample, .. } = ended;
        let code = Arc::as_ptr(&grid.code).addr();
        let key = (code, grid.warps_per_block(), grid.occupancy.blocks_per_sm);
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
                sample,
            });
            return;
        };
        profile.launches += 1;
        profile.first_launch = profile.first_launch.min(grid.number);
        profile.cycles += record.cycles;
        profile.draining += draining;
        profile.statistics.absorb(&statistics);
        let longest = (profile.longest.cycles, profile.longest.warp_instructions);
        if (record.cycles, record.warp_instructions) > longest {
            (profile.longest, profile.sample) = (record.report(), sample.or(profile.sample.take()));
        }
    }
}
