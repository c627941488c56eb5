//! Reads the counts of a launch while it runs.

use crate::base::{Counter, Cycle, LaunchSlot, Statistics, Tally, add_each};
use crate::chip::Chip;
use crate::chip::memory_system::MemorySystem;
use crate::kernel::Grid;

/// The chip between two quanta or turns, with one launch running.
pub struct Gauge<'a> {
    pub chip: &'a Chip,
    pub memory_system: &'a MemorySystem,
    pub launch: LaunchSlot,
    pub grid: &'a Grid,
    pub now: Cycle,
    /// Whether blocks still wait for room.
    pub has_blocks_left: bool,
    pub finished_blocks: u64,
    /// When it started.
    pub start: Cycle,
}

/// All that a launch has counted by some time.
#[derive(Clone, Default)]
pub struct Reading {
    pub time: Cycle,
    pub counts: Statistics,
    /// For each SM, the instructions that it has run.
    pub by_sm: Vec<u64>,
    /// For each SM, its blocks' numbers and how far their warps have come.
    pub progress: Vec<Vec<(u64, Vec<f64>)>>,
    /// The warps that are running or about to start.
    pub warps: u64,
}

impl Gauge<'_> {
    pub fn read(&self) -> Reading {
        let (code, mut by_sm) = (&self.grid.code, Vec::new());
        let mut counts = Statistics::new(code.ops.len());
        for mut sm in self.chip.all_sms() {
            let own = sm.statistics(self.launch);
            own.iter().for_each(|own| counts.absorb(own));
            by_sm.push(own.map_or(0, |own| code.instructions_in(own)));
        }
        code.complete_counts(&mut counts);
        add_each(&mut counts.counters.0, &self.memory_system.counters(self.chip, self.launch).0);
        let progress = self.chip.all_sms().map(|sm| sm.progress()).collect();
        Reading { time: self.now, counts, by_sm, progress, warps: self.warps().sum() }
    }

    /// Only what an untimed stretch counts, which is quicker.
    pub fn read_issues(&self) -> Statistics {
        let tallies = vec![Tally::default(); self.grid.code.ops.len()];
        let mut counts = Statistics { tallies, ..Statistics::default() };
        for mut sm in self.chip.all_sms() {
            sm.statistics(self.launch).into_iter().for_each(|own| counts.absorb(own));
        }
        self.grid.code.complete_counts(&mut counts);
        counts
    }

    /// A guess at the launch's whole length, from the blocks that have ended or else from its age.
    pub fn likely_cycles(&self) -> f64 {
        let age = self.now.saturating_sub(self.start) as f64;
        let started = (self.finished_blocks + self.running_blocks()).max(1);
        age * (self.grid.grid.count() as f64 / started as f64).max(if self.has_blocks_left {
            1.0
        } else {
            4.0
        })
    }

    fn running_blocks(&self) -> u64 {
        self.warps().sum::<u64>() / u64::from(self.grid.warps_per_block())
    }

    /// For each SM, the warps that are running or about to start.
    pub fn warps(&self) -> impl Iterator<Item = u64> {
        self.chip.all_sms().map(|sm| sm.warps(self.grid))
    }
}

impl Reading {
    pub fn instructions(&self) -> u64 {
        self.counts.counters[Counter::WarpInstructions]
    }
}
