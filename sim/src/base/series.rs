//! What the chip did over time, in intervals.

use super::{Counter, Counters, Cycle, add_each};

/// A series of no fixed interval has at most this many, and at least half as many if the run is long.
const MOST_INTERVALS: usize = 1000;

/// How many wait or work somewhere on the chip, at one time.
#[derive(Clone, Copy)]
pub enum Population {
    Warps,
    /// Requests that SMs have made, and that memory has not answered yet.
    Requests,
    /// Those of them that have to wait in their SM, for want of an MSHR.
    StalledRequests,
    /// Those that have come to their partition, and wait for L2.
    PartitionQueue,
    DramQueue,
}

pub type Populations = [u64; Population::DramQueue as usize + 1];

#[derive(Clone, Default)]
pub struct Interval {
    pub start: Cycle,
    pub end: Cycle,
    /// The cycles of it in which timed kernels ran.
    pub cycles: Cycle,
    pub counters: Counters,
    /// Summed over those cycles.
    pub populations: Populations,
}

impl Interval {
    pub fn mean(&self, population: Population) -> f64 {
        self.populations[population as usize] as f64 / self.cycles as f64
    }

    /// The share of hits, unless there was no access.
    pub fn hit_rate(&self, hits: Counter, misses: Counter) -> Option<f64> {
        let (hits, misses) = (self.counters[hits], self.counters[misses]);
        (hits + misses > 0).then(|| hits as f64 / (hits + misses) as f64)
    }

    fn absorb(&mut self, next: &Self) {
        (self.end, self.cycles) = (next.end, self.cycles + next.cycles);
        add_each(&mut self.counters.0, &next.counters.0);
        add_each(&mut self.populations, &next.populations);
    }
}

#[derive(Clone)]
pub struct Series {
    pub intervals: Vec<Interval>,
    /// The cycles after which an interval is closed.
    pub length: Cycle,
    is_fixed: bool,
}

impl Series {
    /// With no `length`, the intervals grow with the run.
    pub fn new(length: Option<Cycle>) -> Self {
        Self { intervals: Vec::new(), length: length.unwrap_or(1), is_fixed: length.is_some() }
    }

    /// With no more intervals than a picture can show.
    pub fn coarse(&self) -> Self {
        let mut coarse = Self { intervals: Vec::new(), length: self.length, is_fixed: false };
        self.intervals.iter().for_each(|interval| coarse.push(interval.clone()));
        coarse
    }

    pub fn push(&mut self, interval: Interval) {
        self.intervals.push(interval);
        while !self.is_fixed && self.intervals.len() > MOST_INTERVALS {
            self.length *= 2;
            let length = self.length;
            self.intervals.dedup_by(|next, last| {
                let fits = last.cycles + next.cycles <= length;
                if fits {
                    last.absorb(next);
                }
                fits
            });
        }
    }
}
