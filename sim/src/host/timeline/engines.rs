//! Each engine takes commands from one queue, strictly in the order in which they were issued,
//! whatever their streams: that alone makes issue order matter.

use super::{COMPUTE, Timeline, URGENT};
use crate::base::{Cycle, Result};
use crate::chip::Workers;
use crate::host::commands::{Hold, Work};
use crate::host::copies::{CopyCommand, Memories};
use crate::memory::{GlobalMemory, Side};
use crate::trace::CopyKind;
use std::sync::Arc;

/// What one move of the device was.
#[derive(PartialEq, Eq)]
pub enum Advance {
    /// There is nothing to do by the deadline.
    None,
    /// A command started, or a copy ended.
    Command,
    /// Kernels ran for a quantum.
    Quantum,
}

impl Timeline {
    /// Makes the device's next move, unless that comes after `deadline`.
    pub fn advance(
        &mut self,
        deadline: Cycle,
        workers: &Workers<'_>,
        host: &mut GlobalMemory,
    ) -> Result<Advance> {
        if let Some(advance) = self.await_return(deadline) {
            return Ok(advance);
        }
        // While kernels run, nothing may be decided for a time that they have not reached.
        let horizon = (!self.compute.is_idle()).then_some(self.compute.now);
        let start = (0..self.engines.len())
            .filter_map(|engine| Some((self.head_hold(engine)?, engine)))
            .min_by_key(|(hold, _)| hold.until);
        let end = self.link.next_end().filter(|&(at, _)| horizon.is_none_or(|now| at <= now));
        let next_times = [horizon, start.map(|(hold, _)| hold.until), end.map(|(at, _)| at)];
        if next_times.into_iter().flatten().all(|time| time > deadline) {
            return Ok(Advance::None);
        }
        match (start, end) {
            (_, Some((at, engine))) if start.is_none_or(|(hold, _)| at <= hold.until) => {
                if let Some(command) = self.link.end(engine, at) {
                    self.finish(command, at);
                }
            }
            (Some((hold, engine)), _)
                if horizon.is_none_or(|now| hold.until < now + self.lookahead(engine)) =>
            {
                self.start(engine, hold, workers, host)?
            }
            _ => {
                self.compute.step(
                    workers,
                    self.link.bytes_per_cycle(),
                    &mut self.observed.defects,
                    self.observed.races.as_deref_mut(),
                )?;
                if self.migrations.is_in_use {
                    self.migrations.pending += workers.chip.memory_mut().serve_faults();
                }
                self.collect_kernels();
                return Ok(Advance::Quantum);
            }
        }
        Ok(Advance::Command)
    }

    /// Whether any command has yet to end.
    pub fn has_work(&self) -> bool {
        let is_queued = self.engines.iter().any(|engine| !engine.queue.is_empty());
        is_queued
            || self.calling.is_some()
            || !self.compute.is_idle()
            || self.link.next_end().is_some()
    }

    /// A kernel is handed over in time for the quantum in which it starts.
    fn lookahead(&self, engine: usize) -> Cycle {
        if matches!(engine, COMPUTE | URGENT) { self.device.quantum() } else { 1 }
    }

    /// When the command at the head of a queue can start, if that is known by now.
    fn head_hold(&mut self, engine: usize) -> Option<Hold> {
        let number = *self.engines[engine].queue.front().filter(|_| !self.link.is_busy(engine))?;
        let is_kernel = matches!(self.commands[number].work, Work::Queued(_));
        let gap = match (is_kernel, self.commands[number].is_in_graph) {
            (true, false) => self.device.cycles(self.device.kernel_gap_us),
            (true, true) => self.device.cycles(self.device.graph_gap_us),
            (false, _) => 0,
        };
        let mut hold = self.take_in_waits(number, gap)?;
        let (last_taken, stream) = (self.engines[engine].last_taken, self.commands[number].stream);
        let (last_end, last_command) = self.engines[engine].last_ended.unzip();
        let is_in_the_way = |kernel: usize| match self.commands[number].work {
            Work::Signal => !self.streams.are_independent(stream, self.commands[kernel].stream),
            // A fill or a copy on this engine is itself a kernel, and may overlap as those do.
            _ => self.device.concurrent_kernels == 1,
        };
        if let Work::Queued(grid) = &self.commands[number].work {
            let opening = self.compute.opening(engine == URGENT);
            let (dispatched, vacated) = opening.filter(|_| self.compute.can_join(grid))?;
            let limit = if self.device.concurrent_kernels == 1 { "engine" } else { "kernel_limit" };
            hold.consider(if vacated == 0 { 0 } else { vacated + gap }, limit, last_command);
            hold.consider(dispatched, "queue", last_taken.and_then(|taken| taken.on));
        } else if engine == COMPUTE && self.compute.running().any(is_in_the_way) {
            return None;
        } else {
            hold.consider(last_end.unwrap_or(0), "engine", last_command);
        }
        if let Some(taken) = last_taken {
            hold.consider(taken.until, taken.reason, taken.on);
        }
        Some(hold)
    }

    /// The hold that its stream puts on a command, once all that it waits for has ended.
    fn take_in_waits(&mut self, number: usize, gap: Cycle) -> Option<Hold> {
        let needs_signals = usize::from(self.commands[number].engine) < COMPUTE;
        while let Some(&(other, reason)) = self.commands[number].waits.last() {
            let (mut hold, awaited) = (self.commands[number].hold, &self.commands[other]);
            hold.consider(awaited.end? + gap, reason, self.commands.cause(other));
            if let Some(signal) = awaited.signal.filter(|_| needs_signals) {
                let signal = &self.commands[signal];
                hold.consider(signal.end?, "signal", signal.hold.on);
            }
            self.commands[number].hold = hold;
            self.commands[number].waits.pop();
        }
        Some(self.commands[number].hold)
    }

    fn start(
        &mut self,
        engine: usize,
        hold: Hold,
        workers: &Workers<'_>,
        host: &mut GlobalMemory,
    ) -> Result<()> {
        let number = self.engines[engine].queue.pop_front().expect("the queue has a head");
        let command = &mut self.commands[number];
        (command.start, command.hold, command.has_started) = (hold.until, hold, true);
        self.engines[engine].last_taken =
            Some(Hold { until: hold.until, reason: "queue", on: Some(number) });
        match std::mem::replace(&mut command.work, Work::Signal) {
            Work::Queued(mut grid) => {
                let mut memory = workers.chip.memory_mut();
                if let Some(flips) = self.flips.filter(|flips| flips.before_launch == grid.number) {
                    let counts = self.observed.bit_flips.insert(Default::default());
                    flips.strike(&mut memory, &self.device, counts)?;
                }
                grid.prepare(&mut memory)?;
                if let Some(races) = &mut self.observed.races {
                    races.start_launch(number, &mut grid, &memory);
                }
                drop(memory);
                let grid = Arc::from(grid);
                command.work = Work::Running(Arc::clone(&grid));
                self.compute.launch(workers.chip, number, grid, hold.until, engine == URGENT);
            }
            Work::Copy(mut copy) => {
                self.check_copy(number, &copy, &workers.chip.memory());
                if let Some(movement) = copy.data.take() {
                    Memories { device: workers.chip.memory_mut(), host }.perform(&movement)?;
                }
                if let Some(addresses) = copy.prefetch.take()
                    && let Some(migration) = self.migrations.of_commands.get_mut(&number)
                {
                    let to = if migration.is_to_host { Side::Host } else { Side::Device };
                    let moved = workers.chip.memory_mut().migrate(*addresses, to);
                    (migration.pages, migration.bytes) = (moved.pages, moved.bytes);
                    copy.bytes = moved.bytes;
                }
                let cycles = self.copy_cycles(&copy);
                let command = &mut self.commands[number];
                command.start = self.link.start(engine, number, copy.bytes, cycles, hold.until);
                command.work = Work::Copy(copy);
            }
            Work::Callback(function) => {
                command.work = Work::Callback(None);
                self.call(number, function);
            }
            _ => {
                self.commands.end(number, hold.until);
                self.engines[engine].last_taken = Some(Hold { reason: "signal", ..hold });
            }
        }
        Ok(())
    }

    /// The time that `copy` takes with the link to itself.
    fn copy_cycles(&self, copy: &CopyCommand) -> Cycle {
        let device = &self.device;
        let dram_gbs = device.bandwidth_gbs * device.dram_efficiency;
        let (latency_us, gbs) = match copy.kind {
            CopyKind::WithinDevice => (device.kernel_gap_us, dram_gbs / 2.0),
            CopyKind::Memset => (device.kernel_gap_us, dram_gbs),
            _ if copy.is_pinned => (device.pcie_latency_us, device.pcie_gbs),
            _ => (device.pcie_latency_us, device.pageable_gbs),
        };
        device.cycles(latency_us) + device.transfer_cycles(copy.bytes, gbs)
    }

    fn finish(&mut self, number: usize, end: Cycle) {
        self.commands.end(number, end);
        let command = &self.commands[number];
        let engine = &mut self.engines[usize::from(command.engine)];
        engine.last_ended = engine.last_ended.max(Some((end, number)));
        if let (Work::Copy(_), COMPUTE) = (&command.work, usize::from(command.engine)) {
            engine.last_taken = Some(Hold { until: end, reason: "engine", on: Some(number) });
        }
    }

    pub(super) fn collect_kernels(&mut self) {
        for ended in std::mem::take(&mut self.compute.ended) {
            let delay = self.wait_for_pages(ended.id, ended.start);
            let (id, end, command) = (ended.id, ended.end + delay, &mut self.commands[ended.id]);
            command.start = ended.start + delay;
            if let Work::Running(grid) = &command.work {
                self.observed.races.iter_mut().for_each(|races| races.end_launch(grid.number));
                let record = self.records.make(grid, &ended, self.timed);
                if grid.is_timed == self.timed {
                    self.observed.profiles.add(grid, &record, ended);
                }
                command.work = Work::Ended(record);
            }
            self.finish(id, end);
        }
    }
}
