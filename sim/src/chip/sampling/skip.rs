//! An untimed stretch of a launch, and the time that it is taken to have lasted.

use super::gauge::Gauge;
use super::pace::Pace;
use super::windows::Measurement;
use super::work::{Work, gap};
use crate::base::{Counter, Cycle, SLOT_CYCLES, Statistics};
use crate::kernel::Code;

/// How far the mix, or in a launch's tail the number of warps, may differ from what was timed.
pub const LIKE_MODEL: f64 = 0.1;
/// It must do so for this many times the work that was timed.
const UNLIKE_FOR_GOOD: f64 = 2.5;
/// Reading the counts takes time, so it waits for at least this many instructions.
const LEAST_BETWEEN_READINGS: u64 = 100_000;

/// How many generations of blocks it takes until they have drifted apart as they do with timing.
const LIVES_TO_SETTLE: f64 = 3.0;

/// The work since the launch's last timed quantum.
pub struct Skip {
    /// What it is timed by.
    pub model: Measurement,
    /// It ends after this much work.
    limit: f64,
    /// Whether it also ends when the work is no longer like the model's.
    pub watches_mix: bool,
    pace: Pace,
    /// Whether blocks that start now may outlast it.
    pub is_near_timing: bool,
    /// The launch's instructions when it began, and its counts at the last reading.
    first: u64,
    pub last: Statistics,
    unread: u64,
    /// The work that was like the model's, and what then was not.
    pub like: Work,
    pub unlike: Work,
    /// The cycles that have been let pass for it.
    pub passed: Cycle,
    /// Cycles to add to its estimate, which make up for earlier ones.
    pub correction: f64,
}

impl Skip {
    /// Goes on from a stretch that has been timed, for `times` its work.
    pub fn after(model: Measurement, times: f64, correction: f64, gauge: &Gauge<'_>) -> Self {
        let (last, watches_mix) = (gauge.read_issues(), !model.by_sm.is_empty());
        Self {
            limit: times * model.work.total,
            watches_mix,
            pace: Pace::new(model.by_sm.clone(), model.drift, gauge),
            is_near_timing: watches_mix,
            first: last.counters[Counter::WarpInstructions],
            last,
            model,
            unread: 0,
            like: Work::default(),
            unlike: Work::default(),
            passed: 0,
            correction,
        }
    }

    pub fn work(&self) -> f64 {
        self.like.total + self.unlike.total
    }

    /// The cycles that the work read so far stands for.
    pub fn cycles(&self) -> f64 {
        self.work() * self.model.rate() + self.correction
    }

    /// Lets whole issue slots pass until it has lasted `cycles`, and returns how long that is.
    pub fn let_pass(&mut self, cycles: f64) -> Cycle {
        let more = (cycles as Cycle).saturating_sub(self.passed) / SLOT_CYCLES * SLOT_CYCLES;
        self.passed += more;
        more
    }

    /// The instructions in it, up to the last reading.
    pub fn instructions(&self) -> u64 {
        self.last.counters[Counter::WarpInstructions] - self.first
    }

    /// Takes in the launch's `counts` as they now are, and says whether the work has changed for good.
    /// One odd reading is no proof, since blocks that start together go through their phases together.
    pub fn read(&mut self, code: &Code, counts: Statistics) -> bool {
        self.unlike.add(&Work::probed(code, &counts.since(&self.last), &counts.probes));
        (self.last, self.unread) = (counts, 0);
        if !self.watches_mix || self.unlike.distance(&self.model.work) <= LIKE_MODEL {
            self.like.add(&std::mem::take(&mut self.unlike));
        }
        self.unlike.total >= UNLIKE_FOR_GOOD * self.model.work.total
    }

    /// Call it after each turn. Says whether to go on untimed.
    pub fn note_turn(&mut self, gauge: &Gauge<'_>) -> bool {
        let instructions = self.pace.note_turn(gauge);
        let warps = self.pace.running_warps();
        self.unread += instructions;
        let has_thinned = self.watches_mix
            && !gauge.has_blocks_left
            && gap(warps as f64, self.model.warps as f64) > LIKE_MODEL;
        let in_model = self.model.counts.counters[Counter::WarpInstructions];
        let enough =
            if self.watches_mix { in_model } else { (in_model / 2).max(LEAST_BETWEEN_READINGS) };
        if self.unread >= enough || has_thinned {
            let has_changed = self.read(&gauge.grid.code, gauge.read_issues());
            if has_changed || has_thinned || self.work() >= self.limit {
                return false;
            }
        }
        self.is_near_timing = self.watches_mix && self.is_near_its_end(gauge, warps);
        self.pace.set_turns(gauge, instructions, self.is_near_timing);
        true
    }

    /// Whether it may end, or the launch's tail begin, within a few lives of a block.
    fn is_near_its_end(&self, gauge: &Gauge<'_>, warps: u64) -> bool {
        let running = warps / u64::from(gauge.grid.warps_per_block());
        let blocks_left = gauge.grid.grid.count().saturating_sub(gauge.finished_blocks + running);
        let instructions = self.last.counters[Counter::WarpInstructions] + self.unread;
        let each_block = instructions as f64 / gauge.finished_blocks as f64;
        let each_work =
            self.model.counts.counters[Counter::WarpInstructions] as f64 / self.model.work.total;
        let to_go = (self.limit - self.work()) * each_work - self.unread as f64;
        (to_go / each_block).min(blocks_left as f64) <= LIVES_TO_SETTLE * running as f64
    }
}
