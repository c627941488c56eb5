//! Counts the entries of a table, such as the MSHRs, that are free or will be at known times.

use crate::base::{Cycle, Event, sort_events};
use std::ops::Range;

#[derive(Default)]
pub struct Credits {
    entries: usize,
    /// Those that were free when the quantum began.
    free: usize,
    /// Those that come free within it, in order, and how many of them have been taken.
    soon: Vec<Event>,
    taken: usize,
    quantum_start: Cycle,
    /// When the others come free, as far as is known.
    returning: Vec<Cycle>,
    scratch: Vec<Event>,
}

impl Credits {
    pub fn new(entries: u32) -> Self {
        Self { entries: entries as usize, free: entries as usize, ..Self::default() }
    }

    /// How many are still in use when the quantum ends.
    pub fn in_use(&self) -> usize {
        self.entries - self.free - (self.soon.len() - self.taken)
    }

    /// Notes that an entry comes free at `cycle`. That is only ever learnt between quanta.
    #[inline(always)]
    pub fn give_back(&mut self, cycle: Cycle) {
        self.returning.push(cycle);
    }

    pub fn open_quantum(&mut self, quantum: &Range<Cycle>) {
        let Self { free, soon, taken, quantum_start, returning, scratch, .. } = self;
        *free += soon.len() - std::mem::take(taken);
        soon.clear();
        if returning.is_empty() {
            return;
        }
        *quantum_start = quantum.start;
        // Each is written to both lists and counted in at most one, which takes no branch.
        soon.resize(returning.len(), Event::default());
        let (mut within, mut later) = (0, 0);
        for number in 0..returning.len() {
            let cycle = returning[number];
            soon[within] = Event::new(cycle.wrapping_sub(quantum.start), 0);
            returning[later] = cycle;
            within += usize::from((quantum.start < cycle) & (cycle < quantum.end));
            later += usize::from(quantum.end <= cycle);
        }
        *free += returning.len() - within - later;
        returning.truncate(later);
        soon.truncate(within);
        sort_events(soon, scratch);
    }

    /// Takes an entry, and says from when it is free, unless none is within this quantum.
    #[inline(always)]
    pub fn take(&mut self) -> Option<Cycle> {
        if self.free > 0 {
            self.free -= 1;
            return Some(0);
        }
        let event = self.soon.get(self.taken)?;
        self.taken += 1;
        Some(self.quantum_start + event.cycle())
    }
}

#[test]
fn entries_are_taken_in_the_order_in_which_they_come_free() {
    let mut credits = Credits::new(1);
    [250, 90, 400, 120].into_iter().for_each(|cycle| credits.give_back(cycle));
    credits.open_quantum(&(100..300));
    let taken: Vec<_> = std::iter::from_fn(|| credits.take()).collect();
    assert_eq!(taken, [0, 0, 120, 250]);
    credits.open_quantum(&(300..500));
    assert_eq!(credits.take(), Some(400));
}
