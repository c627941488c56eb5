//! `--sample`: decides which parts of a run are timed, and estimates the rest.
//!
//! Within a launch, timing and running for values take turns (`launch.rs`). A launch that is like
//! earlier ones of its kernel is not timed at all (`history.rs`).
//!
//! Kernels that overlap are always timed, and so are those that read the clock.

mod drift;
mod gauge;
mod history;
mod launch;
mod pace;
mod skip;
mod windows;
mod work;

pub use gauge::Gauge;
pub use launch::SampledLaunch;

use super::Ended;
use crate::base::{Counter, Cycle, SLOT_CYCLES, Statistics};
use crate::device::Device;
use crate::kernel::Grid;
use drift::Drift;
use history::{Filling, KernelHistory, Precedent};
use rustc_hash::FxHashMap;
use skip::Skip;
use std::sync::Arc;
use windows::Measurement;
use work::Work;

/// A launch goes wholly untimed only if the run so far has been this many times as long.
const SMALL_PART: Cycle = 8;
/// What the caches hold at its start matters little to a launch of this many cycles, or to one whose
/// kernel last ran more than this many launches ago.
const LONG_LAUNCH: Cycle = 200_000;
const RECENT_LAUNCHES: u32 = 8;

pub struct Sampler {
    device: Arc<Device>,
    /// By the code's address, a block's shape, and its bytes of shared memory and of L1.
    kernels: FxHashMap<(usize, [u32; 5]), KernelHistory>,
    /// The latest launches that were timed in a row, and those that have yet to be.
    timed_in_a_row: u32,
    to_be_timed: u32,
}

impl Sampler {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: Arc::clone(device),
            kernels: FxHashMap::default(),
            timed_in_a_row: 0,
            to_be_timed: 0,
        }
    }

    fn history_of(&mut self, grid: &Grid) -> (&mut KernelHistory, Filling) {
        let (blocks, [x, y, z]) = (grid.grid.count(), grid.block.0);
        let deepest = blocks.div_ceil(self.device.sms.into());
        let filling = Filling {
            blocks,
            deepest,
            waves: deepest.div_ceil(grid.occupancy.blocks_per_sm.into()),
        };
        let key =
            (Arc::as_ptr(&grid.code).addr(), [x, y, z, grid.resources.shared_bytes, grid.l1_bytes]);
        (self.kernels.entry(key).or_default(), filling)
    }

    /// Decides how a launch begins, when kernels have run for `busy_cycles` so far.
    pub fn begin(
        &mut self,
        gauge: &Gauge<'_>,
        is_alone: bool,
        busy_cycles: Cycle,
    ) -> SampledLaunch {
        let may_skip = is_alone && self.to_be_timed == 0 && !gauge.grid.code.reads_clock;
        self.to_be_timed = self.to_be_timed.saturating_sub(1);
        let (history, filling) = self.history_of(gauge.grid);
        let precedent = history
            .allows(filling)
            .filter(|known| may_skip && SMALL_PART * known.cycles <= busy_cycles);
        let skip = precedent.map(|known| {
            let Precedent { cycles, counts, work, .. } = known;
            let model = Measurement {
                cycles: *cycles,
                counts: counts.clone(),
                work: work.clone(),
                by_sm: Vec::new(),
                drift: Drift::default(),
                warps: 0,
            };
            let times = 1.25 * filling.blocks as f64 / known.filling.blocks as f64;
            Box::new(Skip::after(model, times, 0.0, gauge))
        });
        SampledLaunch::new(skip, busy_cycles, is_alone)
    }

    /// Puts the estimates into a launch that has ended, and learns from it.
    pub fn finish(&mut self, mut sampled: SampledLaunch, grid: &Grid, ended: &mut Ended) {
        let (code, whole) =
            (&*grid.code, |cycles: f64| (cycles as Cycle).next_multiple_of(SLOT_CYCLES));
        let (timed_in_a_row, mut was_like) = (self.timed_in_a_row, false);
        let (history, filling) = self.history_of(grid);
        if let Some(mut skip) = sampled.take_skip() {
            skip.read(code, ended.statistics.clone());
            match history.forecast(filling, &skip.like).filter(|_| !skip.watches_mix) {
                Some(forecast) => {
                    let Precedent { work, cycles, counts, draining, .. } = forecast.nearest;
                    let [by_work, by_time] =
                        [skip.work() / work.total.max(1.0), forecast.cycles / *cycles as f64];
                    code.add_timing_counts(&mut sampled.estimated, counts, by_work, by_time);
                    sampled.untimed_instructions = skip.instructions();
                    let (cycles, draining) = (forecast.cycles, *draining);
                    was_like = forecast.is_like;
                    ended.end = ended.end.max(ended.start + whole(history.corrected(cycles)));
                    ended.draining = draining.min(ended.end - ended.start);
                }
                None => {
                    sampled.account_for(&skip, grid);
                    ended.end += skip.let_pass(skip.cycles());
                }
            }
        }
        ended.untimed_instructions = Some(sampled.untimed_instructions);
        if sampled.untimed_instructions > 0 {
            code.add_timing_counts(&mut ended.statistics, &sampled.estimated, 1.0, 1.0);
            fit_slots(ended, &grid.kernel.module.0.device);
        }

        let (cycles, last_launch) =
            (ended.end - ended.start, history.last_launch.replace((grid.number, ended.end)));
        let (period, since) = last_launch.map_or((u32::MAX, 0), |(last, end)| {
            (grid.number.abs_diff(last), ended.end.abs_diff(end))
        });
        let is_warm = timed_in_a_row >= period
            || period > RECENT_LAUNCHES
            || cycles >= LONG_LAUNCH
            || SMALL_PART * cycles < since && period > 1;
        if sampled.is_forecast {
            history.note_untimed(was_like);
            ended.sample = None;
            self.timed_in_a_row = 0;
            return;
        } else if is_warm && sampled.is_alone {
            let (work, counts) = (Work::timed(code, &ended.statistics), ended.statistics.clone());
            let precedent = Precedent { filling, work, cycles, draining: ended.draining, counts };
            history.learn(precedent, sampled.earlier_cycles);
        } else if sampled.is_alone && history.allows(filling).is_none() {
            // The caches lacked what the untimed launches would have left there. They will have it
            // when this kernel comes round again.
            self.to_be_timed = self.to_be_timed.max(period);
        }
        self.timed_in_a_row = timed_in_a_row.saturating_add(1);
    }
}

/// Makes the estimates agree: each issue slot is used, lost or idle.
pub fn fit_slots(ended: &mut Ended, device: &Device) {
    let Statistics { counters, stalls, .. } = &mut ended.statistics;
    let most_beside = counters[Counter::WarpInstructions] / if device.is_radeon() { 1 } else { 2 };
    counters[Counter::DualIssued] = counters[Counter::DualIssued].min(most_beside);
    let used = counters[Counter::WarpInstructions] - counters[Counter::DualIssued];
    let at_once = u64::from(device.sms * device.issue_width());
    ended.end = ended.end.max(ended.start + used.div_ceil(at_once) * SLOT_CYCLES);
    let unused = (ended.end - ended.start) / SLOT_CYCLES * at_once - used;
    let lost: u64 = stalls.iter().flatten().sum();
    if lost > unused {
        let scaled =
            |slots: u64| (u128::from(slots) * u128::from(unused) / u128::from(lost)) as u64;
        stalls.iter_mut().flatten().for_each(|slots| *slots = scaled(*slots));
    }
}
