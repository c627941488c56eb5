//! Switches the chip between timing and running for values, as the sampler and `--kernels` want it.

use super::Chip;
use super::compute_engine::ComputeEngine;
use super::sampling::{Gauge, SampledLaunch, Sampler};
use crate::base::{Cycle, LaunchSlot};
use crate::kernel::Grid;
use crate::sm::Mode;

impl ComputeEngine {
    /// Lets `decide` look at the launch in `slot`, if the run is sampled.
    fn consult<R>(
        &mut self,
        chip: &Chip,
        slot: usize,
        decide: impl FnOnce(&mut Sampler, &mut Option<SampledLaunch>, &Gauge<'_>) -> R,
    ) -> Option<R> {
        let (sampler, running) = (self.sampler.as_mut()?, self.running[slot].as_mut()?);
        let gauge = Gauge {
            chip,
            memory_system: &self.memory_system,
            launch: LaunchSlot(slot as u8),
            grid: &running.grid,
            now: self.now,
            finished_blocks: running.grid.grid.count() - running.unfinished_blocks,
            start: running.start,
            has_blocks_left: self.distributor.has_blocks_left(),
        };
        Some(decide(sampler, &mut running.sampled, &gauge))
    }

    /// The slot of the launch that is running, if there is just one.
    fn only_launch(&self) -> Option<usize> {
        let mut slots = (0..self.running.len()).filter(|&slot| self.running[slot].is_some());
        slots.next().filter(|_| slots.next().is_none())
    }

    /// Whether blocks that start now, in an untimed turn, may still be running when timing goes on.
    pub(super) fn may_time_new_blocks(&self) -> bool {
        let mut sampled = self.running.iter().flatten().flat_map(|running| &running.sampled);
        sampled.any(SampledLaunch::may_time_new_blocks)
    }

    /// Another launch is about to begin, so one that is running must be timed.
    pub(super) fn make_way(&mut self, chip: &Chip, next: &Grid) {
        let Some(slot) = self.only_launch().filter(|_| next.is_timed) else { return };
        let make_way = |_: &mut _, sampled: &mut Option<SampledLaunch>, gauge: &Gauge<'_>| {
            sampled.as_mut().map_or(0, |sampled| sampled.make_way(gauge))
        };
        if let Some(cycles) = self.consult(chip, slot, make_way) {
            self.switch(chip, Mode::Timed, cycles);
        }
    }

    pub(super) fn begin_steering(&mut self, chip: &Chip, slot: usize) {
        if !self.grid(LaunchSlot(slot as u8)).is_timed {
            return self.switch(chip, Mode::Untimed, 0);
        }
        let (is_alone, busy_cycles) = (self.only_launch().is_some(), self.busy_cycles);
        let begin =
            |sampler: &mut Sampler, sampled: &mut Option<SampledLaunch>, gauge: &Gauge<'_>| {
                sampled.insert(sampler.begin(gauge, is_alone, busy_cycles)).mode()
            };
        let mode = self.consult(chip, slot, begin).unwrap_or(Mode::Timed);
        self.switch(chip, mode, 0);
    }

    /// Call it after each quantum or turn.
    pub(super) fn steer(&mut self, chip: &Chip) {
        let Some(slot) = self.sampler.as_ref().and_then(|_| self.only_launch()) else { return };
        let follow = |_: &mut _, sampled: &mut Option<SampledLaunch>, gauge: &Gauge<'_>| {
            sampled.as_mut().map(|sampled| (sampled.follow(gauge), sampled.mode()))
        };
        if let Some((cycles, mode)) = self.consult(chip, slot, follow).flatten() {
            self.switch(chip, mode, cycles);
        }
    }

    /// Lets `cycles` pass, and goes on in `mode`.
    fn switch(&mut self, chip: &Chip, mode: Mode, cycles: Cycle) {
        self.now += cycles;
        self.busy_cycles += cycles;
        if self.mode == mode {
            return;
        }
        self.close_interval(chip);
        let (old, memory) = (std::mem::replace(&mut self.mode, mode), chip.memory());
        for mut sm in chip.all_sms() {
            match (old, mode) {
                (Mode::Timed, _) => sm.stop_issuing(self.now, &memory),
                (_, Mode::Timed) => sm.resume_issuing(self.now, &memory),
                _ => {}
            }
        }
        self.next_work.fill(0);
    }
}
