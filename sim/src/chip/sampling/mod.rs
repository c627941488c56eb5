//! `--sample`: decides which parts of a run are timed, and estimates the rest.
//!
//! A launch is timed until its rate is steady (`windows.rs`). It then runs for values alone, and its
//! work is charged at that rate (`skip.rs`), until the work changes or it is time to check the rate.
//! A launch that is like earlier ones of its kernel is not timed at all (`history.rs`).
//!
//! Kernels that overlap are always timed, and so are those that read the clock.

mod gauge;
mod history;
mod pace;
mod skip;
mod windows;
mod work;

pub use gauge::Gauge;

use super::Ended;
use crate::base::{Counter, Cycle, SLOT_CYCLES, Statistics};
use crate::device::Device;
use crate::kernel::Grid;
use crate::sm::Mode;
use history::{Filling, KernelHistory, Precedent};
use rustc_hash::FxHashMap;
use skip::{DRIFT, Skip};
use std::sync::Arc;
use windows::{Measurement, Windows};
use work::{Work, gap};

/// A skip is this many times as long as the measurement before it: at least, and at most.
const SHORTEST_SKIP: f64 = 8.0;
const LONGEST_SKIP: f64 = 512.0;
/// The error that a launch's estimate should have, and the one that a measurement is first taken to have.
const WANTED_ERROR: f64 = 0.02;
const FIRST_ERROR: f64 = 0.06;
/// A launch goes wholly untimed only if the run so far has been this many times as long.
const SMALL_PART: Cycle = 8;
/// What the caches hold at its start matters little to a launch of this many cycles, or to one whose
/// kernel last ran more than this many launches ago.
const LONG_LAUNCH: Cycle = 200_000;
const RECENT_LAUNCHES: u32 = 8;

enum State {
    /// It is timed, with no thought of a skip.
    Exact,
    Measuring(Windows),
    /// Memory answers what has been sent, from this time on.
    Draining(Box<Measurement>, Cycle),
    Skipping(Box<Skip>),
}

/// How a running launch is being sampled.
pub struct SampledLaunch {
    state: State,
    /// The skip before the present timing.
    last_skip: Option<Box<Skip>>,
    /// The measurements so far, and the sum of the squares of their likely errors.
    measurements: f64,
    squared_errors: f64,
    /// How long kernels had run before it. Its errors are a share of the whole run.
    earlier_cycles: Cycle,
    /// Cycles that the estimate so far lacks, and that the next skip makes up for.
    correction: f64,
    /// What timing would have counted in the skips, and their instructions.
    estimated: Statistics,
    untimed_instructions: u64,
    /// Whether it began with a skip, and whether it has had the chip to itself.
    is_forecast: bool,
    is_alone: bool,
}

impl SampledLaunch {
    pub fn mode(&self) -> Mode {
        match self.state {
            State::Exact | State::Measuring(_) => Mode::Timed,
            State::Draining(..) => Mode::Draining,
            State::Skipping(_) => Mode::Untimed,
        }
    }

    pub fn may_time_new_blocks(&self) -> bool {
        !matches!(&self.state, State::Skipping(skip) if !skip.is_near_timing)
    }

    /// Call it after each quantum or turn in which the launch ran alone. Returns the cycles to let pass.
    pub fn follow(&mut self, gauge: &Gauge<'_>) -> Cycle {
        match &mut self.state {
            State::Exact if gauge.grid.code.reads_clock => {}
            State::Exact => self.state = State::Measuring(Windows::new(gauge.now, 0)),
            State::Measuring(windows) => {
                if let Some(measurement) = windows.measure(gauge) {
                    self.weigh(&measurement);
                    self.state = State::Draining(Box::new(measurement), gauge.now);
                }
            }
            State::Draining(..)
                if gauge.chip.all_sms().any(|mut sm| sm.port().mailbox.has_mail()) => {}
            State::Draining(..) => {
                if let State::Draining(model, since) =
                    std::mem::replace(&mut self.state, State::Exact)
                {
                    // No work was done while memory drained.
                    let correction =
                        std::mem::take(&mut self.correction) - (gauge.now - since) as f64;
                    let length = self.skip_length(&model, gauge);
                    self.state =
                        State::Skipping(Box::new(Skip::after(*model, length, correction, gauge)));
                }
            }
            State::Skipping(skip) => {
                if !skip.note_turn(gauge) {
                    return self.stop_skipping(gauge);
                }
                // A forecast is known only at the launch's end, and time cannot go back.
                return skip.let_pass(if self.is_forecast {
                    skip.cycles() / 2.0
                } else {
                    skip.cycles()
                });
            }
        }
        0
    }

    /// Goes back to timing, since another launch is about to run beside it. Returns the cycles to let pass.
    pub fn make_way(&mut self, gauge: &Gauge<'_>) -> Cycle {
        let mut cycles = 0;
        if let State::Skipping(skip) = &mut self.state {
            skip.read(&gauge.grid.code, gauge.read_issues());
            cycles = self.stop_skipping(gauge);
        }
        (self.state, self.last_skip, self.is_alone) = (State::Exact, None, false);
        cycles
    }

    fn stop_skipping(&mut self, gauge: &Gauge<'_>) -> Cycle {
        let State::Skipping(mut skip) = std::mem::replace(&mut self.state, State::Exact) else {
            return 0;
        };
        let cycles = skip.let_pass(skip.cycles());
        self.correction = skip.cycles() - skip.passed as f64;
        self.account_for(&skip, gauge.grid);
        self.state = State::Measuring(Windows::new(
            gauge.now + cycles,
            skip.last.counters[Counter::WarpInstructions],
        ));
        self.last_skip = Some(skip).filter(|skip| !skip.model.by_sm.is_empty());
        cycles
    }

    fn account_for(&mut self, skip: &Skip, grid: &Grid) {
        let share = skip.work() / skip.model.work.total.max(1.0);
        grid.code.add_timing_counts(&mut self.estimated, &skip.model.counts, share, share);
        self.untimed_instructions += skip.instructions();
    }

    /// Compares a new measurement with the one before the last skip. The truth for that skip lay
    /// between the two, nearer to the one whose work was more like its own.
    fn weigh(&mut self, new: &Measurement) {
        const HAIR: f64 = 0.01;
        const FEW_WARPS_GONE: f64 = 0.25;
        let Some(skip) = self.last_skip.take() else { return };
        let old = &skip.model;
        // If many warps have gone, they went after the skip, and the new rate says little about it.
        let thinned = (gap(old.warps as f64, new.warps as f64) - FEW_WARPS_GONE).max(0.0);
        for work in [&skip.like, &skip.unlike] {
            let [from_old, from_new] = [old, new].map(|known| work.distance(&known.work) + HAIR);
            self.correction +=
                work.total * (new.rate() - old.rate()) * from_old / (from_old + from_new + thinned);
        }
        if skip.unlike.total == 0.0 && gap(old.warps as f64, new.warps as f64) < DRIFT {
            let change = gap(old.rate(), new.rate());
            self.squared_errors += change * change / 2.0;
            self.measurements += 1.0;
        }
    }

    /// How many times as long as `measurement` the skip after it may be. The errors of n skips of one
    /// length add up to that of one over the root of n.
    fn skip_length(&self, measurement: &Measurement, gauge: &Gauge<'_>) -> f64 {
        let skips = self.squared_errors / self.measurements / (WANTED_ERROR * WANTED_ERROR);
        let cycles = gauge.likely_cycles() + self.earlier_cycles as f64;
        let length = cycles / skips.max(4.0) / measurement.cycles as f64;
        length.clamp(SHORTEST_SKIP, LONGEST_SKIP)
    }
}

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
                spreads: [0.0; 2],
                warps: 0,
            };
            let times = 1.25 * filling.blocks as f64 / known.filling.blocks as f64;
            Box::new(Skip::after(model, times, 0.0, gauge))
        });
        SampledLaunch {
            is_forecast: skip.is_some(),
            state: skip.map_or(State::Exact, State::Skipping),
            last_skip: None,
            measurements: 1.0,
            squared_errors: FIRST_ERROR * FIRST_ERROR,
            earlier_cycles: busy_cycles,
            correction: 0.0,
            estimated: Statistics::default(),
            untimed_instructions: 0,
            is_alone,
        }
    }

    /// Puts the estimates into a launch that has ended, and learns from it.
    pub fn finish(&mut self, mut sampled: SampledLaunch, grid: &Grid, ended: &mut Ended) {
        let (code, whole) =
            (&*grid.code, |cycles: f64| (cycles as Cycle).next_multiple_of(SLOT_CYCLES));
        let (timed_in_a_row, mut was_like) = (self.timed_in_a_row, false);
        let (history, filling) = self.history_of(grid);
        if let State::Skipping(mut skip) = std::mem::replace(&mut sampled.state, State::Exact) {
            skip.read(code, ended.statistics.clone());
            match history.forecast(filling, &skip.like).filter(|_| skip.model.by_sm.is_empty()) {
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
fn fit_slots(ended: &mut Ended, device: &Device) {
    let Statistics { counters, stalls, .. } = &mut ended.statistics;
    counters[Counter::DualIssued] =
        counters[Counter::DualIssued].min(counters[Counter::WarpInstructions] / 2);
    let used = counters[Counter::WarpInstructions] - counters[Counter::DualIssued];
    let at_once = u64::from(device.sms * device.schedulers);
    ended.end = ended.end.max(ended.start + used.div_ceil(at_once) * SLOT_CYCLES);
    let unused = (ended.end - ended.start) / SLOT_CYCLES * at_once - used;
    let lost: u64 = stalls.iter().flatten().sum();
    if lost > unused {
        let scaled =
            |slots: u64| (u128::from(slots) * u128::from(unused) / u128::from(lost)) as u64;
        stalls.iter_mut().flatten().for_each(|slots| *slots = scaled(*slots));
    }
}
