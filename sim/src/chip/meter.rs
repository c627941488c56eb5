//! Reads the chip between quanta, for its counters over time.

use super::Chip;
use super::compute_engine::ComputeEngine;
use crate::base::{Counter, Counters, Cycle, Interval, Population, Series, add_each};

pub struct Meter {
    pub series: Series,
    open: Interval,
    /// What launches that have ended counted, and what all had when the open interval began.
    pub(super) retired: Counters,
    before: Counters,
}

impl Meter {
    pub fn new(series: Series) -> Self {
        let (open, retired, before) = Default::default();
        Self { series, open, retired, before }
    }
}

impl ComputeEngine {
    fn counted_so_far(&self, chip: &Chip, meter: &Meter) -> Counters {
        let mut all = meter.retired.clone();
        for (launch, _) in self.launches() {
            add_each(&mut all.0, &self.memory_system.counters(chip, launch).0);
            for mut sm in chip.all_sms() {
                sm.statistics(launch).iter().for_each(|own| add_each(&mut all.0, &own.counters.0));
            }
        }
        all[Counter::WarpInstructions] = self.issued_instructions(chip);
        all
    }

    /// Call it before each timed quantum. What was counted while nothing was timed is in no interval.
    pub(super) fn open_interval(&mut self, chip: &Chip) {
        if let Some(mut meter) = self.meter.take_if(|meter| meter.open.cycles == 0) {
            (meter.before, meter.open.start) = (self.counted_so_far(chip, &meter), self.now);
            self.meter = Some(meter);
        }
    }

    /// Call it after each, with its `cycles`. Returns whether the interval is long enough.
    pub(super) fn extend_interval(&mut self, chip: &Chip, cycles: Cycle) -> bool {
        let Some(Meter { open, series, .. }) = self.meter.as_deref_mut() else { return false };
        (open.end, open.cycles) = (self.now, open.cycles + cycles);
        let mut add = |to: Population, count: u64| open.populations[to as usize] += count * cycles;
        for sm in chip.all_sms() {
            let (under_way, stalled) = sm.requests();
            add(Population::Warps, sm.resident_warps());
            add(Population::Requests, under_way + stalled);
            add(Population::StalledRequests, stalled);
        }
        for partition in chip.all_partitions() {
            let (before_l2, before_dram) = partition.queue_lengths();
            add(Population::PartitionQueue, before_l2);
            add(Population::DramQueue, before_dram);
        }
        open.cycles >= series.length
    }

    pub(super) fn close_interval(&mut self, chip: &Chip) {
        let Some(mut meter) = self.meter.take_if(|meter| meter.open.cycles > 0) else { return };
        let (now, mut interval) =
            (self.counted_so_far(chip, &meter), std::mem::take(&mut meter.open));
        interval.counters.0 =
            std::array::from_fn(|at| now.0[at].saturating_sub(meter.before.0[at]));
        meter.series.push(interval);
        self.meter = Some(meter);
    }
}
