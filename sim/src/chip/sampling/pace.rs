//! Sets the lengths of untimed turns, so that blocks get on about as they would with timing. What is
//! left for a launch's tail then has the right size.

use super::drift::Drift;
use super::gauge::Gauge;
use std::f64::consts::GOLDEN_RATIO;

/// Instructions for each warp.
const FIRST_TURN: u64 = 32;
const LONGEST_TURN: u64 = 256;
/// For blocks that will have ended before timing goes on.
const LONGEST_CARELESS_TURN: u64 = 1024;

pub struct Pace {
    /// For each SM, its speed when timed, and the instructions that it has run since.
    speeds: Vec<u64>,
    done: Vec<u64>,
    /// The warps that had the last turn, and for each SM those that will have the next.
    last_warps: u64,
    warps: Vec<u64>,
    drift: Drift,
    rounding: f64,
}

impl Pace {
    /// With no `speeds`, all SMs are taken to be alike.
    pub fn new(speeds: Vec<u64>, drift: Drift, gauge: &Gauge<'_>) -> Self {
        let (done, warps) = (vec![0; speeds.len()], gauge.warps().collect());
        let mut pace = Self { speeds, done, last_warps: 1, warps, drift, rounding: 0.0 };
        pace.set_turns(gauge, FIRST_TURN, true);
        pace
    }

    /// Takes note of the turn that has ended, and returns its instructions.
    pub fn note_turn(&mut self, gauge: &Gauge<'_>) -> u64 {
        let mut all = 0;
        for (number, mut sm) in gauge.chip.all_sms().enumerate() {
            let instructions = std::mem::take(&mut sm.port().elapsed);
            self.done.get_mut(number).into_iter().for_each(|done| *done += instructions);
            self.warps[number] = sm.warps(gauge.grid);
            all += instructions;
        }
        all
    }

    pub fn running_warps(&self) -> u64 {
        self.warps.iter().sum()
    }

    /// Prepares the next turn, after one of so many `instructions`. Long and even turns are faster, and
    /// will do unless the running blocks may be `timed_again`.
    pub fn set_turns(&mut self, gauge: &Gauge<'_>, instructions: u64, timed_again: bool) {
        let all_warps = self.running_warps();
        let mean = instructions / std::mem::replace(&mut self.last_warps, all_warps).max(1);
        // A long block must not get much further in a turn than the short ones beside it.
        let (length, spreads) = match timed_again {
            true => ((mean + mean / 8 + 8).min(LONGEST_TURN), self.drift.spreads()),
            false => ((2 * mean + 8).min(LONGEST_CARELESS_TURN), [0.0; 2]),
        };
        self.rounding = (self.rounding + GOLDEN_RATIO).fract();
        let speed = |number: usize| self.speeds.get(number).map_or(1, |&speed| speed.max(1)) as f64;
        let time_of =
            |number: usize| self.done.get(number).map_or(0.0, |&done| done as f64) / speed(number);
        let busy = || (0..self.warps.len()).filter(|&number| self.warps[number] > 0);
        let step = (length * all_warps) as f64 / busy().map(speed).sum::<f64>();
        let until = busy().map(time_of).fold(f64::INFINITY, f64::min) + step;
        for number in busy() {
            let paced = (until - time_of(number)) * speed(number) / self.warps[number] as f64;
            let mut sm = gauge.chip.sm(number);
            sm.port().turn_length =
                if self.speeds.is_empty() { length } else { paced.ceil() as u64 };
            (sm.port().pace_spreads, sm.port().rounding) = (spreads, self.rounding);
        }
    }
}
