//! The device runs only while something waits for it. These are the ways to wait.
//!
//! It may also be run further than the host has waited. The host learns nothing from that: it sees
//! an event, a fault or printed text only when its own clock gets there.

use super::Gpu;
use super::streams::{Event, Stream};
use super::timeline::{Advance, Timeline};
use crate::base::{Cause, Cycle, Error, ErrorKind, Result};
use crate::chip::Workers;
use crate::trace::Call;
use std::time::Instant;

const QUANTA_BETWEEN_PROGRESS: u32 = 128;

impl Gpu {
    /// Runs until `event` has happened. The host's later calls come after it.
    pub fn synchronize_event(&mut self, event: &Event) -> Result<()> {
        self.note(Call::Synchronize { event: event.number });
        if let Some((order, clock)) = self.timeline.order().zip(event.clock.as_ref()) {
            order.synchronize(clock);
        }
        self.run(Cycle::MAX, &mut |timeline| timeline.end_of(event).is_some());
        match self.timeline.end_of(event) {
            Some(end) => self.timeline.resume_host(end),
            None => self.knows_failure = true,
        }
        self.known_failure()
    }

    /// Runs until all work has ended.
    pub fn synchronize(&mut self) -> Result<()> {
        for end in self.outstanding_ends(true) {
            self.synchronize_event(&end)?;
        }
        self.known_failure()
    }

    /// Events for all the work that the host has not waited for, and is about to.
    pub(super) fn outstanding_ends(&mut self, with_non_blocking: bool) -> Vec<Event> {
        self.timeline
            .order()
            .into_iter()
            .for_each(|order| order.synchronize_all(with_non_blocking));
        let mut streams = vec![Stream::DEFAULT];
        if with_non_blocking {
            streams.extend(&self.timeline.streams.busy_non_blocking);
        }
        streams.retain(|&stream| self.timeline.is_outstanding(stream));
        streams.into_iter().map(|stream| self.record_event(stream)).collect()
    }

    /// Whether `event` has happened by the host's clock, which asking in vain moves on. The host has
    /// also let `idle_cycles` pass since it last called.
    pub(super) fn poll(&mut self, event: &Event, idle_cycles: Cycle) -> Result<bool> {
        let deadline = self.timeline.end_of_next_poll() + idle_cycles;
        self.run(deadline, &mut |timeline| timeline.end_of(event).is_some());
        match self.timeline.time_of(event) {
            Some(time) if time <= deadline => return self.synchronize_event(event).map(|()| true),
            None if self.timeline.compute.now <= deadline => {
                self.knows_failure = self.failure.is_some()
            }
            _ => {}
        }
        self.known_failure()?;
        self.timeline.host = deadline;
        Ok(false)
    }

    /// Holds the host up while an engine's queue is full.
    pub(super) fn wait_for_room(&mut self) {
        if let Some(command) = self.timeline.take_backlog() {
            self.run(Cycle::MAX, &mut |timeline| timeline.start_of(command).is_some());
            match self.timeline.start_of(command) {
                Some(start) => self.timeline.resume_host(start),
                None => self.knows_failure = true,
            }
        }
    }

    pub(super) fn known_failure(&self) -> Result<()> {
        self.failure.clone().filter(|_| self.knows_failure).map_or(Ok(()), Err)
    }

    /// Runs until `is_done`, a fault, or there is nothing more to do by `deadline`.
    pub(super) fn run(&mut self, deadline: Cycle, is_done: &mut dyn FnMut(&Timeline) -> bool) {
        if self.failure.is_some() || is_done(&self.timeline) {
            return;
        }
        let Self { chip, pool, timeline, host_memory, services, doorbell, .. } = self;
        let (started, mut assertions) = (Instant::now(), Vec::new());
        doorbell.note_start();
        // A program may write to mapped memory while a kernel waits for it.
        let compare_shared = |timeline: &Timeline| {
            if timeline.compute.journal.is_some() && !timeline.compute.is_idle() {
                chip.memory_mut().compare_shared();
            }
        };
        compare_shared(timeline);
        let ran = Workers::gather(chip, pool.as_ref(), |workers| {
            loop {
                match timeline.advance(deadline, workers, host_memory)? {
                    Advance::None => return Ok(()),
                    Advance::Command => {}
                    Advance::Quantum if timeline.compute.is_idle() => {
                        assertions =
                            services.collect(&mut chip.memory_mut(), timeline.last_end())?
                    }
                    Advance::Quantum if doorbell.is_rung() => {
                        return Err(Error::input("the run was stopped").because(Cause::Abandoned));
                    }
                    Advance::Quantum => {
                        self.quanta += if timeline.compute.is_untimed() { 16 } else { 1 };
                        if self.quanta >= QUANTA_BETWEEN_PROGRESS {
                            self.quanta = 0;
                            timeline.compute.progress().iter().for_each(&mut self.on_progress);
                        }
                    }
                }
                if is_done(timeline) {
                    return Ok(());
                }
            }
        });
        compare_shared(timeline);
        let is_stopped = ran.as_ref().is_err_and(|error| error.cause() == Some(Cause::Abandoned));
        doorbell.note_stop(is_stopped.then(|| timeline.compute.whereabouts(chip)));
        self.running_time += started.elapsed();
        self.failure = ran.err();
        if self.failure.is_some() {
            timeline.fail_callbacks();
            assertions = services.collect(&mut chip.memory_mut(), Cycle::MAX).unwrap_or_default();
        }
        if let Some(first) = assertions.first() {
            let text: Vec<&str> = assertions.iter().map(|failed| failed.text.as_str()).collect();
            let error = Error::new(ErrorKind::Fault, text.join("\n")).because(Cause::Assertion);
            self.failure = Some(error.stated_at(&first.file, first.line));
        }
    }
}
