//! A launch is timed until its rate is steady (`windows.rs`). It then runs for values alone, and its
//! work is charged at that rate (`skip.rs`), until the work changes or it is time to check the rate.

use super::drift::Drift;
use super::gauge::Gauge;
use super::skip::{LIKE_MODEL, Skip};
use super::windows::{Measurement, Windows};
use super::work::gap;
use crate::base::{Counter, Cycle, Statistics};
use crate::kernel::Grid;
use crate::sm::Mode;

/// A skip is this many times as long as the measurement before it: at least, and at most.
const SHORTEST_SKIP: f64 = 8.0;
const LONGEST_SKIP: f64 = 512.0;
/// The error that a launch's estimate should have, and the one that a measurement is first taken to have.
const WANTED_ERROR: f64 = 0.02;
const FIRST_ERROR: f64 = 0.06;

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
    drift: Drift,
    /// How long kernels had run before it. Its errors are a share of the whole run.
    pub(super) earlier_cycles: Cycle,
    /// Cycles that the estimate so far lacks, and that the next skip makes up for.
    correction: f64,
    /// What timing would have counted in the skips, and their instructions.
    pub(super) estimated: Statistics,
    pub(super) untimed_instructions: u64,
    /// Whether it began with a skip, and whether it has had the chip to itself.
    pub(super) is_forecast: bool,
    pub(super) is_alone: bool,
}

impl SampledLaunch {
    /// It begins with `skip`, if it has one.
    pub(super) fn new(skip: Option<Box<Skip>>, earlier_cycles: Cycle, is_alone: bool) -> Self {
        Self {
            is_forecast: skip.is_some(),
            state: skip.map_or(State::Exact, State::Skipping),
            last_skip: None,
            measurements: 1.0,
            squared_errors: FIRST_ERROR * FIRST_ERROR,
            drift: Drift::default(),
            earlier_cycles,
            correction: 0.0,
            estimated: Statistics::default(),
            untimed_instructions: 0,
            is_alone,
        }
    }

    /// Goes back to timing, and returns the skip that was under way.
    pub(super) fn take_skip(&mut self) -> Option<Box<Skip>> {
        match std::mem::replace(&mut self.state, State::Exact) {
            State::Skipping(skip) => Some(skip),
            _ => None,
        }
    }

    pub fn mode(&self) -> Mode {
        match self.state {
            State::Exact | State::Measuring(_) => Mode::Timed,
            State::Draining(..) => Mode::Draining,
            State::Skipping(_) => Mode::Untimed,
        }
    }

    pub fn may_time_new_blocks(&self) -> bool {
        match &self.state {
            State::Skipping(skip) => skip.is_near_timing,
            _ => true,
        }
    }

    /// Call it after each quantum or turn in which the launch ran alone. Returns the cycles to let pass.
    pub fn follow(&mut self, gauge: &Gauge<'_>) -> Cycle {
        match &mut self.state {
            State::Exact if gauge.grid.code.reads_clock => {}
            State::Exact => self.state = State::Measuring(Windows::new(gauge.now, 0)),
            State::Measuring(windows) => {
                if let Some(mut measurement) = windows.measure(gauge) {
                    self.drift.follow(measurement.drift);
                    measurement.drift = self.drift;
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
        let Some(mut skip) = self.take_skip() else { return 0 };
        let cycles = skip.let_pass(skip.cycles());
        self.correction = skip.cycles() - skip.passed as f64;
        self.account_for(&skip, gauge.grid);
        self.state = State::Measuring(Windows::new(
            gauge.now + cycles,
            skip.last.counters[Counter::WarpInstructions],
        ));
        self.last_skip = Some(skip).filter(|skip| skip.watches_mix);
        cycles
    }

    pub(super) fn account_for(&mut self, skip: &Skip, grid: &Grid) {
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
        if skip.unlike.total == 0.0 && gap(old.warps as f64, new.warps as f64) < LIKE_MODEL {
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
