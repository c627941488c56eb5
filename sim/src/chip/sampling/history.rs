//! The launches of one kernel that have been timed, and whether those foretell the next.

use super::work::{Work, gap};
use crate::base::{Cycle, Statistics};
use std::collections::VecDeque;

const KEPT: usize = 16;
/// How far a launch may differ from a timed one, in its mix and in its size, and still be like it.
const LIKE_MIX: f64 = 0.1;
const LIKE_SIZE: f64 = 0.2;
/// Up to this many waves of blocks, one more makes a step in the time that sizes do not show.
const FEW_WAVES: u64 = 6;
/// The error of a forecast that earns trust.
const GOOD_FORECAST: f64 = 0.03;
/// The error that the sum of all forecasts should have, as a share of the run. Each precedent stands
/// for at most one part in `LEAST_TIMED` of the run so far.
const WANTED_ERROR: f64 = 0.015;
const LEAST_TIMED: f64 = 12.0;
const ERRORS_REMEMBERED: f64 = 4.0;
/// Launches that go untimed in a row: at first, and at most.
const FIRST_RUN: u32 = 4;
const LONGEST_RUN: u32 = 512;

/// How a launch's blocks fill the chip.
#[derive(Clone, Copy)]
pub struct Filling {
    pub blocks: u64,
    /// The blocks that the busiest SM gets, and how many times over they fill it.
    pub deepest: u64,
    pub waves: u64,
}

impl Filling {
    fn is_like(self, other: Self) -> bool {
        gap(self.deepest as f64, other.deepest as f64) <= LIKE_SIZE && self.has_waves_like(other)
    }

    fn has_waves_like(self, other: Self) -> bool {
        self.waves == other.waves || self.waves.min(other.waves) > FEW_WAVES
    }

    /// The busiest SM's share of `work`.
    pub fn size(self, work: &Work) -> f64 {
        work.total.max(1.0) * self.deepest as f64 / self.blocks as f64
    }
}

/// A launch that was timed, wholly or in windows.
pub struct Precedent {
    pub filling: Filling,
    pub work: Work,
    pub cycles: Cycle,
    pub draining: Cycle,
    pub counts: Statistics,
}

impl Precedent {
    pub fn size(&self) -> f64 {
        self.filling.size(&self.work)
    }
}

pub struct Forecast<'a> {
    pub cycles: f64,
    /// The precedent that is most like the launch, and whether it is like it at all.
    pub nearest: &'a Precedent,
    pub is_like: bool,
}

#[derive(Default)]
pub struct KernelHistory {
    /// The latest first.
    precedents: VecDeque<Precedent>,
    /// Good forecasts in a row.
    streak: u32,
    /// The mean for the latest forecasts that were checked.
    squared_error: f64,
    /// The launches that go untimed after each precedent, and those of them that are left.
    run: u32,
    left: u32,
    /// The number of its last launch, and when that ended.
    pub last_launch: Option<(u32, Cycle)>,
    /// The cycles that have been forecast since the last precedent.
    forecast_cycles: f64,
    /// What earlier forecasts seem to have lacked. The next ones make up for it.
    correction: f64,
}

impl KernelHistory {
    /// The largest precedent for a launch that fills the chip like this, if that may go untimed.
    pub fn allows(&self, filling: Filling) -> Option<&Precedent> {
        let like =
            self.precedents.iter().filter(|known| self.left > 0 && known.filling.is_like(filling));
        like.max_by(|a, b| a.size().total_cmp(&b.size()))
    }

    pub fn forecast(&self, filling: Filling, work: &Work) -> Option<Forecast<'_>> {
        let size = filling.size(work);
        let remoteness = |known: &&Precedent| {
            f64::from(!known.filling.is_like(filling))
                + known.work.distance(work)
                + gap(known.size(), size)
        };
        let nearest =
            self.precedents.iter().min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)))?;
        let is_like = nearest.filling.is_like(filling)
            && nearest.work.distance(work) <= LIKE_MIX
            && gap(nearest.size(), size) <= LIKE_SIZE;

        // Time may be fixed, or grow with the size. A precedent of another size shows which.
        let (cycles, steepest) = (nearest.cycles as f64, nearest.cycles as f64 / nearest.size());
        let others = self.precedents.iter().filter(|known| {
            gap(known.size(), nearest.size()) > GOOD_FORECAST
                && known.filling.has_waves_like(nearest.filling)
                && known.work.distance(&nearest.work) <= 2.0 * LIKE_MIX
        });
        let other = others.min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
        let slope = other.map_or(steepest, |other| {
            (other.cycles as f64 - cycles) / (other.size() - nearest.size())
        });
        let cycles = cycles + slope.clamp(0.0, 1.5 * steepest) * (size - nearest.size());
        Some(Forecast { cycles: cycles.max(steepest * size / 2.0), nearest, is_like })
    }

    /// Takes in a timed launch, and trusts the forecasts as far as it bears them out. Kernels have run
    /// for `busy_cycles` so far.
    pub fn learn(&mut self, precedent: Precedent, busy_cycles: Cycle) {
        let forecast = self.forecast(precedent.filling, &precedent.work);
        let cycles = precedent.cycles as f64;
        let (error, lacked) = forecast.map_or((1.0, 0.0), |forecast| {
            (
                gap(forecast.cycles, cycles),
                if forecast.is_like { cycles / forecast.cycles - 1.0 } else { 0.0 },
            )
        });
        let is_first = self.precedents.is_empty();
        // The error has grown since the last precedent, so on average it was half as great.
        self.correction += std::mem::take(&mut self.forecast_cycles) * lacked / 2.0;
        if error <= GOOD_FORECAST {
            self.streak += 1;
            self.run = if self.streak < 2 {
                self.run
            } else {
                (3 * self.run).clamp(FIRST_RUN, LONGEST_RUN)
            };
        } else {
            self.streak = 0;
            self.run = if error <= 2.0 * GOOD_FORECAST { self.run / 2 } else { 0 };
        }
        // Where each launch is a small part of the run, errors of chance even out.
        if !is_first {
            self.squared_error += (error * error - self.squared_error) / ERRORS_REMEMBERED;
        }
        let needed = self.squared_error / (WANTED_ERROR * WANTED_ERROR);
        let affordable = busy_cycles as f64 / cycles / needed.max(LEAST_TIMED);
        if self.precedents.len() >= ERRORS_REMEMBERED as usize {
            self.run = self.run.max((affordable as u32).min(LONGEST_RUN));
        }
        // Runs of one length could keep meeting the same one of a pattern of launches.
        self.left = self.run - self.run.min(self.streak % 3);
        self.precedents.truncate(KEPT - 1);
        self.precedents.push_front(precedent);
    }

    /// The `cycles` of a forecast, with a part of the correction that is due.
    pub fn corrected(&mut self, cycles: f64) -> f64 {
        let most = GOOD_FORECAST * cycles;
        let part = (self.correction / f64::from(self.left.max(1))).clamp(-most, most);
        self.correction -= part;
        self.forecast_cycles += cycles;
        cycles + part
    }

    /// Takes note of an untimed launch. If it `was_like` no precedent, the next is timed.
    pub fn note_untimed(&mut self, was_like: bool) {
        self.left = if was_like { self.left.saturating_sub(1) } else { 0 };
    }
}
