//! Times a launch in windows, until it has settled to a steady rate.

use super::drift::Drift;
use super::gauge::{Gauge, Reading};
use super::work::{Work, gap};
use crate::base::{Cycle, Statistics};
use crate::kernel::Code;

/// The shortest window: long enough to fill the queues of memory, and for each warp to get on.
const WINDOW_CYCLES: Cycle = 4000;
const WINDOW_INSTRUCTIONS_A_WARP: u64 = 64;
/// Less work than this is timed in a few hundredths of a second, and is too little to judge by.
const LEAST_WORK: f64 = 400_000.0;
/// With this many windows, they are joined in pairs.
const MOST_WINDOWS: usize = 24;
/// How far two stretches may differ in their rates, and in their mixes, and still agree.
const STEADY_RATE: f64 = 0.03;
const STEADY_MIX: f64 = 0.06;

/// What timing has found of a stretch.
pub struct Measurement {
    pub cycles: Cycle,
    pub counts: Statistics,
    pub work: Work,
    /// For each SM, the instructions that it ran.
    pub by_sm: Vec<u64>,
    pub drift: Drift,
    /// The warps that were running at its end.
    pub warps: u64,
}

impl Measurement {
    fn between(first: &Reading, last: &Reading, code: &Code) -> Self {
        let counts = last.counts.since(&first.counts);
        let by_sm =
            last.by_sm.iter().zip(&first.by_sm).map(|(last, first)| last.saturating_sub(*first));
        let (cycles, work) = (last.time - first.time, Work::timed(code, &counts));
        Self {
            cycles,
            counts,
            work,
            by_sm: by_sm.collect(),
            drift: Drift::between(first, last),
            warps: last.warps,
        }
    }

    /// Cycles for each unit of work.
    pub fn rate(&self) -> f64 {
        self.cycles as f64 / self.work.total.max(1.0)
    }
}

pub struct Windows {
    /// One after each window.
    readings: Vec<Reading>,
    /// How many of the shortest windows make one.
    scale: u64,
    /// The time and the launch's instructions at the start.
    began: (Cycle, u64),
    next_look: Cycle,
}

impl Windows {
    pub fn new(now: Cycle, instructions: u64) -> Self {
        Self {
            readings: Vec::new(),
            scale: 1,
            began: (now, instructions),
            next_look: now + WINDOW_CYCLES,
        }
    }

    /// Call it after each quantum. The first third of the time only warms the chip up. If the other
    /// two agree, this returns their measurement.
    pub fn measure(&mut self, gauge: &Gauge<'_>) -> Option<Measurement> {
        if gauge.now < self.next_look {
            return None;
        }
        let reading = gauge.read();
        let (time, instructions) =
            self.readings.last().map_or(self.began, |last| (last.time, last.instructions()));
        let wanted = self.scale * WINDOW_INSTRUCTIONS_A_WARP * reading.warps;
        let done = reading.instructions() - instructions;
        if done < wanted {
            let to_go = (gauge.now - time) * (wanted - done) / done.max(1);
            self.next_look = gauge.now + to_go.clamp(WINDOW_CYCLES / 4, gauge.now - time);
            return None;
        }
        self.readings.push(reading);
        if self.readings.len() == MOST_WINDOWS {
            self.readings = self.readings.drain(..).skip(1).step_by(2).collect();
            self.scale *= 2;
        }
        self.next_look = gauge.now + self.scale * WINDOW_CYCLES;

        let (code, third) = (&*gauge.grid.code, self.readings.len() / 3);
        let mut latest = self.readings.iter().rev().step_by(third.max(1));
        let (last, middle, first) = (latest.next()?, latest.next()?, latest.next()?);
        let [earlier, later] = [(first, middle), (middle, last)]
            .map(|(from, to)| Measurement::between(from, to, code));
        let is_steady = earlier.work.total + later.work.total >= LEAST_WORK
            && gap(earlier.rate(), later.rate()) <= STEADY_RATE
            && earlier.work.distance(&later.work) <= STEADY_MIX
            && (gauge.has_blocks_left || gap(first.warps as f64, last.warps as f64) <= STEADY_MIX);
        (is_steady && last.warps > 0).then(|| Measurement::between(first, last, code))
    }
}
