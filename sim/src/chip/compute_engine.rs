//! The compute engine: runs the launches that it has been given, a quantum at a time.

use super::Chip;
use super::journal::{Entry, Journal};
use super::limits::Limits;
use super::lockstep::{SharedDebugger, run_in_lockstep};
use super::memory_system::MemorySystem;
use super::meter::Meter;
use super::sampling::{SampledLaunch, Sampler};
use super::texture_clusters::share_texture_units;
use super::work_distributor::WorkDistributor;
use super::workers::Workers;
use crate::base::{
    Counter, Cycle, Defects, LaunchSlot, Result, SLOT_CYCLES, Sample, Statistics, add_each,
};
use crate::device::Device;
use crate::kernel::Grid;
use crate::memory::Mailbox;
use crate::sm::{Arrival, Departure, GlobalRaces, Mode, Port, Sm, count_by_line};
use crate::trace::{Piece, Tracing};
use fermisim_warp::Level;
use smallvec::SmallVec;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

pub(super) struct Running {
    /// The caller's name for it.
    id: usize,
    pub grid: Arc<Grid>,
    pub start: Cycle,
    end: Cycle,
    pub unfinished_blocks: u64,
    pub sampled: Option<SampledLaunch>,
}

/// How much of a run is timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    Exact,
    Sampled,
    Functional,
}

/// A launch that has ended.
pub struct Ended {
    pub id: usize,
    pub start: Cycle,
    pub end: Cycle,
    /// Cycles from its last block's end until its stores had reached memory.
    pub draining: Cycle,
    pub statistics: Statistics,
    pub sample: Option<Box<Sample>>,
    /// In a sampled run, the instructions whose time is an estimate.
    pub untimed_instructions: Option<u64>,
    /// Whether a limit has cut it short.
    pub is_partial: bool,
}

/// How far the oldest running kernel has come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Its name.
    pub kernel: String,
    /// The blocks in its grid.
    pub blocks: u64,
    /// Those that have ended.
    pub finished_blocks: u64,
    /// Cycles for which kernels have run so far.
    pub cycles: u64,
}

pub struct ComputeEngine {
    pub(super) device: Arc<Device>,
    pub(super) fidelity: Fidelity,
    pub(super) mode: Mode,
    pub(super) sampler: Option<Sampler>,
    pub(super) limits: Limits,
    /// Those of the launches that have ended.
    pub(super) retired_instructions: u64,
    /// The start of the next quantum.
    pub now: Cycle,
    quantum: Cycle,
    /// Cycles during which some kernel ran.
    pub busy_cycles: Cycle,
    pub(super) distributor: WorkDistributor,
    pub(super) memory_system: MemorySystem,
    /// By launch slot: the launch, and when the slot's last launch ended.
    pub(super) running: Vec<Option<Running>>,
    vacated: Vec<Cycle>,
    /// For each SM, the first cycle in which it has something to do.
    pub(super) next_work: Vec<Cycle>,
    due: Vec<usize>,
    /// Each with its SM's place in `due`.
    departures: Vec<(usize, Departure)>,
    pub ended: Vec<Ended>,
    /// The host's time for the work that threads can share.
    pub divisible_time: Duration,
    pub debugger: Option<SharedDebugger>,
    pub journal: Option<Journal>,
    pub meter: Option<Box<Meter>>,
}

impl ComputeEngine {
    pub fn new(device: &Arc<Device>, level: Level, fidelity: Fidelity, limits: Limits) -> Self {
        let slots = device.concurrent_kernels as usize;
        Self {
            device: Arc::clone(device),
            mode: if fidelity == Fidelity::Functional { Mode::Untimed } else { Mode::Timed },
            sampler: (fidelity == Fidelity::Sampled).then(|| Sampler::new(device)),
            fidelity,
            limits,
            retired_instructions: 0,
            now: 0,
            quantum: device.quantum(),
            busy_cycles: 0,
            distributor: WorkDistributor::new(device),
            memory_system: MemorySystem::new(device, level),
            running: (0..slots).map(|_| None).collect(),
            vacated: vec![0; slots],
            next_work: vec![Cycle::MAX; device.sms as usize],
            due: Vec::new(),
            departures: Vec::new(),
            ended: Vec::new(),
            divisible_time: Duration::ZERO,
            debugger: None,
            journal: None,
            meter: None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running.iter().all(Option::is_none)
    }

    /// Whether a step is a turn, which takes the host longer than a quantum.
    pub fn is_untimed(&self) -> bool {
        self.mode == Mode::Untimed
    }

    /// The caller's names for the launches that are running.
    pub fn running(&self) -> impl Iterator<Item = usize> {
        self.running.iter().flatten().map(|running| running.id)
    }

    pub(super) fn launches(&self) -> impl Iterator<Item = (LaunchSlot, &Running)> {
        let slots = (0..).map(LaunchSlot).zip(&self.running);
        slots.filter_map(|(slot, running)| Some((slot, running.as_ref()?)))
    }

    /// The whole chip is timed or not, so a launch that differs in that must wait for all others.
    pub fn can_join(&self, grid: &Grid) -> bool {
        self.launches().all(|(_, running)| running.grid.is_timed == grid.is_timed)
    }

    fn free_slot(&self) -> Option<usize> {
        (0..self.running.len())
            .filter(|&slot| self.running[slot].is_none())
            .min_by_key(|&slot| self.vacated[slot])
    }

    /// If another launch can be taken: when the last one's blocks had all started, and since
    /// when there has been a slot for it.
    pub fn opening(&self, is_urgent: bool) -> Option<(Cycle, Cycle)> {
        if is_urgent && self.distributor.can_be_overtaken() {
            return Some((0, self.vacated[self.free_slot()?]));
        }
        let slot = self.free_slot().filter(|_| !self.distributor.has_blocks_left())?;
        Some((self.distributor.last_start, self.vacated[slot]))
    }

    /// Takes a launch, for which there must be an opening.
    pub fn launch(
        &mut self,
        chip: &Chip,
        id: usize,
        grid: Arc<Grid>,
        earliest: Cycle,
        is_urgent: bool,
    ) {
        if let Some(journal) = &self.journal {
            chip.memory_mut().compare_shared();
            journal.add(chip, Entry::Launch { id, grid: Arc::clone(&grid), earliest, is_urgent });
        }
        self.make_way(chip, &grid);
        let earliest = earliest.max(self.now).next_multiple_of(SLOT_CYCLES);
        if self.is_idle() {
            self.now = earliest;
        }
        let slot = self.free_slot().expect("the caller has asked for an opening");
        if grid.code.reads_texels {
            chip.all_partitions().for_each(|mut partition| partition.clear_texture_cache());
        }
        self.distributor.begin(LaunchSlot(slot as u8), &grid, earliest, is_urgent);
        self.running[slot] = Some(Running {
            id,
            start: Cycle::MAX,
            end: 0,
            unfinished_blocks: grid.grid.count(),
            grid,
            sampled: None,
        });
        self.fit_quantum(chip);
        self.deliver_blocks(|number, arrival| chip.sm(number).port().arriving.push(arrival));
        self.begin_steering(chip, slot);
    }

    fn reads_texels(&self) -> bool {
        self.running.iter().flatten().any(|running| running.grid.code.reads_texels)
    }

    /// Texels can come back sooner than anything else, so only their readers pay for that.
    fn fit_quantum(&mut self, chip: &Chip) {
        let fetches = self.reads_texels();
        let quantum = if fetches { self.device.texture_quantum() } else { self.device.quantum() };
        if std::mem::replace(&mut self.quantum, quantum) != quantum {
            (0..self.next_work.len()).for_each(|number| chip.sm(number).port().quantum = quantum);
        }
    }

    fn deliver_blocks(&mut self, mut deliver: impl FnMut(usize, Arrival)) {
        for (number, arrival) in self.distributor.placed.drain(..) {
            if let Some(running) = &mut self.running[arrival.launch.index()] {
                running.start = running.start.min(arrival.time);
            }
            self.next_work[number] = 0;
            deliver(number, arrival);
        }
    }

    /// Runs one quantum, during which copies move `copy_rate` bytes a cycle through DRAM.
    pub fn step(
        &mut self,
        workers: &Workers<'_>,
        copy_rate: f64,
        defects: &mut Defects,
        races: Option<&mut GlobalRaces>,
    ) -> Result<()> {
        let (chip, quantum) = (workers.chip, self.quantum);
        let mut due = std::mem::take(&mut self.due);
        due.clear();
        due.extend(
            (0..self.next_work.len()).filter(|&number| self.next_work[number] < self.now + quantum),
        );
        if let Some(journal) = &self.journal {
            journal.add(chip, Entry::Steps { count: 1, copy_rate });
        }
        let is_timed = self.mode == Mode::Timed;
        if is_timed {
            self.open_interval(chip);
        }
        match &self.debugger {
            Some(debugger) => run_in_lockstep(debugger, chip, &due, self.now..self.now + quantum)?,
            None => {
                self.divisible_time +=
                    workers.run_sms(&due, self.now..self.now + quantum, self.mode)
            }
        }
        if self.mode == Mode::Timed && self.device.cluster_sms > 1 && self.reads_texels() {
            share_texture_units(chip, &self.device, self.now);
        }

        let mut sms: SmallVec<[MutexGuard<'_, Sm>; 32]> =
            due.iter().map(|&number| chip.sm(number)).collect();
        for checker in sms.iter_mut().filter_map(|sm| sm.observers().checker.as_mut()) {
            checker.hand_over(defects, &mut chip.memory_mut());
        }
        if let Some(races) = races {
            let checkers = sms.iter_mut().map(|sm| sm.observers().checker.as_mut());
            let journals =
                due.iter().zip(checkers).filter_map(|(&sm, it)| Some((sm, &mut it?.journal)));
            races.check_quantum(journals.collect(), &chip.memory(), defects);
        }
        let faults = sms.iter_mut().filter_map(|sm| sm.port().fault.take());
        if let Some((_, fault)) = faults.min_by_key(|&(time, _)| time) {
            // What was stored before the fault stays, and with it what was printed.
            self.memory_system.commit(chip, &mut mailboxes_of(&mut sms));
            return Err(fault.explain(self.grid(fault.whereabouts.launch), &chip.memory()));
        }
        for sm in &mut sms {
            self.write_pieces(&mut sm.observers().recorder.pieces)?;
        }
        let mut mailboxes = mailboxes_of(&mut sms);
        self.memory_system.commit(chip, &mut mailboxes);
        if self.mode != Mode::Untimed {
            if copy_rate > 0.0 {
                let bytes = copy_rate * quantum as f64 / f64::from(self.device.partitions());
                chip.all_partitions().for_each(|mut part| part.carry_copy(bytes, self.now));
            }
            let cycles = self.now..self.now + quantum;
            self.divisible_time += self.memory_system.run(workers, &due, &mut mailboxes, cycles)?;
        }
        drop(mailboxes);
        let mut ports: SmallVec<[&mut Port; 32]> = sms.iter_mut().map(|sm| sm.port()).collect();
        self.let_time_pass(&ports);
        self.replace_blocks(&due, &mut ports);
        drop(ports);
        drop(sms);
        self.due = due;

        let is_interval_over = is_timed && self.extend_interval(chip, quantum);
        self.retire_launches(chip);
        if is_interval_over || self.is_idle() {
            self.close_interval(chip);
        }
        if self.journal.is_some() && !self.ended.is_empty() {
            chip.memory_mut().compare_shared();
        }
        self.steer(chip);
        self.check_limits(chip)
    }

    fn let_time_pass(&mut self, ports: &[&mut Port]) {
        let (elapsed, moves_clock) = match self.mode {
            Mode::Timed | Mode::Draining => (self.quantum, true),
            // The sampler says how long a turn has taken.
            Mode::Untimed if self.launches().any(|(_, running)| running.sampled.is_some()) => {
                return;
            }
            Mode::Untimed => {
                let longest = ports.iter().map(|port| port.elapsed).max();
                // Among timed launches it takes no time, unless it may be waiting for the clock.
                let moves_clock = self.fidelity == Fidelity::Functional
                    || self.launches().any(|(_, running)| running.grid.code.reads_clock);
                (longest.unwrap_or(0).max(1).next_multiple_of(SLOT_CYCLES), moves_clock)
            }
        };
        self.now += if moves_clock { elapsed } else { 0 };
        self.busy_cycles += elapsed;
    }

    /// Passes the parts of warps' traces that an SM has completed on to their launches' files.
    fn write_pieces(&self, pieces: &mut Vec<Piece>) -> Result<()> {
        if pieces.is_empty() {
            return Ok(());
        }
        for piece in pieces.drain(..) {
            let mut grids = self.running.iter().flatten().map(|running| &running.grid);
            if let Some(grid) = grids.find(|grid| grid.number == piece.launch)
                && let Tracing::Record(sink) = &grid.tracing
            {
                sink.write(piece)?;
            }
        }
        Ok(())
    }

    /// Gives each SM that ended a block its next one, in the order in which they ended.
    fn replace_blocks(&mut self, due: &[usize], ports: &mut [&mut Port]) {
        for (place, (&number, port)) in due.iter().zip(ports.iter_mut()).enumerate() {
            self.next_work[number] = if port.mailbox.has_mail() { 0 } else { port.next_work };
            self.departures.extend(port.departed.drain(..).map(|departure| (place, departure)));
        }
        // If they will never be timed, each SM gets blocks in a row, whose data lies together.
        if self.mode != Mode::Untimed || self.may_time_new_blocks() {
            self.departures.sort_by_key(|(_, departure)| departure.time);
        }
        let mut departures = std::mem::take(&mut self.departures);
        for (place, mut departure) in departures.drain(..) {
            if self.mode == Mode::Untimed {
                departure.time = self.now;
            }
            let running =
                self.running[departure.launch.index()].as_mut().expect("its launch is running");
            running.unfinished_blocks -= 1;
            running.end = running.end.max(departure.time + SLOT_CYCLES);
            self.distributor.release(due[place], departure, &running.grid);
            self.deliver_blocks(|_, arrival| ports[place].arriving.push(arrival));
        }
        self.departures = departures;
    }

    fn retire_launches(&mut self, chip: &Chip) {
        for slot in 0..self.running.len() {
            let launch = LaunchSlot(slot as u8);
            let is_answered = || {
                let issued = chip.all_sms().map(|mut sm| sm.port().mailbox.issued[slot]);
                issued.sum::<u64>() == self.memory_system.answered(chip, launch)
            };
            let Some(running) = self.running[slot]
                .take_if(|running| running.unfinished_blocks == 0 && is_answered())
            else {
                continue;
            };
            let last_block_end = running.end;
            let ended = self.retire(chip, launch, running, last_block_end);
            self.vacated[slot] = ended.end;
            if self.is_idle() {
                self.busy_cycles = (self.busy_cycles + ended.end).saturating_sub(self.now);
            }
            self.ended.push(ended);
        }
    }

    /// Gathers the counts of a launch whose warps ran until `last_cycle`.
    pub(super) fn retire(
        &mut self,
        chip: &Chip,
        launch: LaunchSlot,
        running: Running,
        last_cycle: Cycle,
    ) -> Ended {
        let Running { id, start, grid, sampled, .. } = running;
        let traffic = self.memory_system.retire(chip, launch);
        let (mut statistics, mut sample) = (Statistics::new(grid.code.ops.len()), None);
        for (part, own_sample) in chip.all_sms().filter_map(|mut sm| sm.retire(launch)) {
            statistics.absorb(&part);
            sample = sample.or(own_sample);
        }
        grid.code.complete_counts(&mut statistics);
        add_each(&mut statistics.counters.0, &traffic.counters.0);
        self.retired_instructions += statistics.counters[Counter::WarpInstructions];
        if let Some(meter) = &mut self.meter {
            add_each(&mut meter.retired.0, &statistics.counters.0);
        }
        let end = last_cycle.max(traffic.drained).max(start).next_multiple_of(SLOT_CYCLES);
        let (draining, untimed_instructions) = (end - last_cycle.max(start), None);
        let mut ended = Ended {
            id,
            start,
            end,
            draining,
            statistics,
            sample,
            untimed_instructions,
            is_partial: false,
        };
        if let Some((sampler, sampled)) = self.sampler.as_mut().zip(sampled) {
            sampler.finish(sampled, &grid, &mut ended);
        }
        ended
    }

    pub(super) fn grid(&self, launch: LaunchSlot) -> &Grid {
        &self.running[launch.index()].as_ref().expect("its launch is running").grid
    }

    /// Which kernels are running, and the lines at which their warps stand.
    pub fn whereabouts(&self, chip: &Chip) -> String {
        let warps: Vec<_> = chip.all_sms().flat_map(|sm| sm.whereabouts()).collect();
        let mut kernels = Vec::new();
        for (slot, running) in self.running.iter().enumerate() {
            let Some(Running { grid, unfinished_blocks, .. }) = running else { continue };
            let (name, blocks) = (grid.kernel.display_name(), grid.grid.count());
            let own = warps.iter().filter(|warp| warp.launch.index() == slot);
            kernels.push(format!(
                "kernel `{name}` was running, and {} of its {blocks} blocks had ended{}",
                blocks - unfinished_blocks,
                count_by_line(own, grid)
            ));
        }
        kernels.join("\n")
    }

    pub fn progress(&self) -> Option<Progress> {
        let running = self.running.iter().flatten().min_by_key(|running| running.id)?;
        let blocks = running.grid.grid.count();
        let (kernel, finished_blocks) =
            (running.grid.kernel.display_name(), blocks - running.unfinished_blocks);
        Some(Progress { kernel, blocks, finished_blocks, cycles: self.busy_cycles })
    }
}

#[inline(always)]
fn mailboxes_of<'a>(sms: &'a mut [MutexGuard<'_, Sm>]) -> SmallVec<[&'a mut Mailbox; 32]> {
    sms.iter_mut().map(|sm| &mut sm.port().mailbox).collect()
}
