//! Reads the counts of a launch while it runs.

use crate::base::{Counter, Cycle, LaunchSlot, Statistics, add_each};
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
}

/// All that a launch has counted by some time.
#[derive(Clone)]
pub struct Reading {
    pub time: Cycle,
    pub counts: Statistics,
    /// For each SM, the instructions that it has run.
    pub by_sm: Vec<u64>,
    /// The warps that are running or about to start.
    pub warps: u64,
}

impl Gauge<'_> {
    pub fn read(&self) -> Reading {
        let (code, mut by_sm) = (&self.grid.code, Vec::new());
        let mut counts = Statistics::new(code.ops.len());
        for sm in self.chip.all_sms() {
            let own = sm.statistics(self.launch);
            own.iter().for_each(|own| counts.absorb(own));
            by_sm.push(own.map_or(0, |own| code.instructions_in(own)));
        }
        code.complete_counts(&mut counts);
        add_each(&mut counts.counters.0, &self.memory_system.counters(self.chip, self.launch).0);
        Reading { time: self.now, counts, by_sm, warps: self.warps().sum() }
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
