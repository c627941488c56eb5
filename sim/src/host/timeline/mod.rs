//! The whole device over time. This file is the host's side: its clock, and the commands and events
//! that it issues. `engines` runs them.
//!
//! A chip that overlaps kernels does not tell its copy engines when each one ends. For a copy that
//! must know, a *signal* goes into the compute queue, and passes once all kernels before it have.

mod callbacks;
mod engines;
mod migrations;
mod order;

pub use engines::Advance;
pub use migrations::{Migrations, fault_cycles};

use super::choice::Chooser;
use super::commands::{Commands, Dependency, Hold, Work};
use super::copies::CopyCommand;
use super::flips::Flips;
use super::history::history_of;
use super::options::Options;
use super::pcie::Link;
use super::probes::{Observed, Probes};
use super::streams::{Event, Stream, Streams};
use crate::base::Cycle;
use crate::chip::{Chip, ComputeEngine, Meter};
use crate::device::Device;
use crate::kernel::Grid;
use crate::report::{History, RangeReport, Records, explain_run};
use crate::sm::GlobalRaces;
use crate::trace::CopyKind;
use callbacks::Calling;
use fermisim_warp::Level;
use std::collections::VecDeque;
use std::sync::Arc;

/// The number of the compute engine, which follows the two copy engines.
const COMPUTE: usize = 2;
/// Kernels of the higher priority have a queue of their own, and so have functions of the host.
const URGENT: usize = 3;
const HOST: usize = 4;
/// A real driver makes the host wait when an engine's queue is full, and so bounds its memory. The
/// length is an estimate, on the generous side.
const QUEUE_LENGTH: usize = 4096;
/// A host that has filled a queue is let go when this many places are free again.
const QUEUE_REFILL: usize = 512;

#[derive(Default)]
struct Engine {
    queue: VecDeque<usize>,
    /// The latest commands to enter it, which the host does not know to have left.
    entered: VecDeque<usize>,
    /// The last command to leave its queue, and the one that ended last.
    last_taken: Option<Hold>,
    last_ended: Option<(Cycle, usize)>,
}

pub struct Timeline {
    device: Arc<Device>,
    timed: bool,
    is_sampled: bool,
    pub chooser: Option<Chooser>,
    /// Whether a limit has cut the run short.
    is_partial: bool,
    pub streams: Streams,
    commands: Commands,
    engines: [Engine; HOST + 1],
    /// Kernels with no signal behind them yet.
    unsignalled: Vec<usize>,
    /// The host's clock.
    pub host: Cycle,
    /// What that clock would say if the host had not polled since it last issued work.
    unpolled: Cycle,
    /// Its polls up to this time are in the trace that is being recorded.
    pub paused_until: Cycle,
    /// The latest end that the host has waited for.
    pub awaited: Cycle,
    pub compute: ComputeEngine,
    link: Link,
    records: Records,
    pub observed: Observed,
    flips: Option<Flips>,
    pub migrations: Migrations,
    calling: Option<Calling>,
    is_in_graph: bool,
    /// The names of the host's ranges, with their starts and ends.
    ranges: Vec<(String, Cycle, Option<Cycle>)>,
}

/// Joins `members`, and keeps track of whether they need a signal.
fn join(commands: &mut Commands, unsignalled: &mut Vec<usize>, members: &[Dependency]) -> usize {
    let join = commands.join(members);
    if members.iter().any(|(member, _)| unsignalled.binary_search(member).is_ok()) {
        unsignalled.push(join);
    }
    join
}

impl Timeline {
    pub fn new(device: &Arc<Device>, level: Level, options: &Options) -> Self {
        Self {
            device: Arc::clone(device),
            timed: !options.functional,
            is_sampled: options.sample,
            chooser: options.kernels.as_ref().map(Chooser::new),
            is_partial: false,
            streams: Streams::default(),
            commands: Commands::default(),
            engines: Default::default(),
            unsignalled: Vec::new(),
            host: 0,
            unpolled: 0,
            awaited: 0,
            compute: ComputeEngine::new(device, level, options.fidelity(), options.limits()),
            link: Link::new(device.pcie_duplex),
            records: Records::default(),
            observed: Observed::default(),
            flips: None,
            paused_until: 0,
            migrations: Migrations::default(),
            calling: None,
            is_in_graph: false,
            ranges: Vec::new(),
        }
    }

    pub fn attach(&mut self, probes: &Probes, level: Level) {
        self.compute.debugger = probes.debugger.clone();
        self.compute.journal = probes.journal.clone();
        self.compute.meter = probes.series.clone().map(|series| Box::new(Meter::new(series)));
        self.flips = probes.flips;
        self.observed.races = probes.checks.races.then(|| Box::new(GlobalRaces::new(level)));
    }

    pub fn last_end(&self) -> Cycle {
        self.commands.last_end
    }

    /// The number that the next command will get.
    pub fn next_command(&self) -> usize {
        self.commands.len()
    }

    pub fn issue_kernel(&mut self, mut grid: Grid, stream: Stream) {
        grid.is_timed &= self.chooser.as_mut().is_none_or(|chooser| chooser.takes(&grid.kernel));
        let latency = self.device.cycles(self.device.launch_latency_us);
        let engine = if self.streams.urgent.contains(&stream) { URGENT } else { COMPUTE };
        let command = self.issue(Work::Queued(Box::new(grid)), stream, engine, latency, false);
        if self.device.concurrent_kernels > 1 && engine == COMPUTE {
            self.unsignalled.push(command);
        }
    }

    fn engine_for(&self, copy: &CopyCommand) -> usize {
        match self.device.copy_engines {
            engines @ 1.. if copy.crosses_pcie() => {
                usize::from(engines == 2 && copy.kind == CopyKind::ToHost)
            }
            _ => COMPUTE,
        }
    }

    pub fn issue_copy(&mut self, copy: CopyCommand, stream: Stream) {
        let engine = self.engine_for(&copy);
        let serialises = !copy.is_pinned || !copy.crosses_pcie();
        self.issue(Work::Copy(copy), stream, engine, 0, serialises);
    }

    fn issue(
        &mut self,
        work: Work,
        stream: Stream,
        engine: usize,
        latency: Cycle,
        serialises: bool,
    ) -> usize {
        // The command's number is taken first, so a signal that it needs comes after it in the
        // list but before it in the queue.
        let command = self.commands.add(work, stream, engine, self.host + latency);
        match self.order_in(stream) {
            // A function of the host may tell the program that its stream has got there.
            Some((order, stream)) if engine == HOST => order.synchronize_stream(stream),
            Some((order, stream)) => order.issue(command, stream),
            None => {}
        }
        let mut waits = self.streams.append(stream, command, serialises);
        let is_unsignalled =
            |(other, _): &Dependency| self.unsignalled.binary_search(other).is_ok();
        if engine < COMPUTE && waits.iter().any(is_unsignalled) {
            let signal = self.commands.add(Work::Signal, stream, COMPUTE, 0);
            self.engines[COMPUTE].queue.push_back(signal);
            for kernel in self.unsignalled.drain(..) {
                self.commands[kernel].signal = Some(signal);
            }
        }
        waits.reverse();
        self.commands[command].waits = waits;
        self.engines[engine].queue.push_back(command);
        self.engines[engine].entered.push_back(command);
        self.commands[command].is_in_graph = self.is_in_graph;
        self.end_call();
        command
    }

    fn end_call(&mut self) {
        if !self.is_in_graph {
            self.host += self.device.cycles(self.device.host_call_us);
        }
        self.unpolled = self.host;
    }

    /// A whole graph costs the host one call.
    pub fn set_in_graph(&mut self, begins: bool) {
        self.is_in_graph = begins;
        self.end_call();
    }

    pub fn begin_range(&mut self, name: &str) -> u32 {
        self.ranges.push((name.into(), self.host, None));
        self.ranges.len() as u32 - 1
    }

    pub fn end_range(&mut self, range: u32) {
        if let Some((.., end)) = self.ranges.get_mut(range as usize) {
            end.get_or_insert(self.host);
        }
    }

    /// If a queue may be full: the command that must start before the host goes on.
    pub fn take_backlog(&mut self) -> Option<usize> {
        let full = self.engines.iter_mut().find(|engine| engine.entered.len() >= QUEUE_LENGTH)?;
        full.entered.drain(..QUEUE_REFILL).next_back()
    }

    /// When `command` left its queue, if it has.
    pub fn start_of(&self, command: usize) -> Option<Cycle> {
        let command = &self.commands[command];
        command.has_started.then_some(command.hold.until)
    }

    /// When `command` began to run, if it has ended.
    pub fn began(&self, command: usize) -> Option<Cycle> {
        let command = self.commands.get(command)?;
        command.end.map(|end| command.start.min(end))
    }

    pub fn record(&mut self, stream: Stream) -> Event {
        let Self { commands, unsignalled, .. } = self;
        let waits =
            self.streams.end_of(stream, &mut |members| join(commands, unsignalled, members));
        Event { waits, number: 0, recorded: self.host, clock: None }
    }

    pub fn wait(&mut self, stream: Stream, event: &Event) {
        let Self { commands, unsignalled, .. } = self;
        let issued = commands.len();
        // An event of another GPU must not make anything wait for a command that is yet to come.
        let known = event.waits.iter().map(|&(command, _)| command).filter(|&other| other < issued);
        let mut join = |members: &[Dependency]| join(commands, unsignalled, members);
        self.streams.wait(stream, known, &mut join);
    }

    /// When the work before `event` ended, if the device has been run that far.
    pub fn end_of(&self, event: &Event) -> Option<Cycle> {
        let waits = event.waits.iter().rev();
        let mut commands = waits.filter_map(|&(command, _)| self.commands.get(command));
        commands.try_fold(0, |time: Cycle, command| Some(time.max(command.end?)))
    }

    /// When `event` happened, if the device has been run that far.
    pub fn time_of(&self, event: &Event) -> Option<Cycle> {
        self.end_of(event).map(|end| end.max(event.recorded))
    }

    /// Whether the host has yet to wait for some of the work in `stream`.
    pub fn is_outstanding(&mut self, stream: Stream) -> bool {
        let end = self.record(stream);
        let is_outstanding = self.end_of(&end).is_none_or(|end| end > self.awaited);
        if !is_outstanding {
            self.streams.busy_non_blocking.remove(&stream);
        }
        is_outstanding
    }

    /// The host has waited until `time`.
    pub fn resume_host(&mut self, time: Cycle) {
        self.awaited = self.awaited.max(time);
        self.unpolled = self.unpolled.max(time);
        self.host = self.host.max(time);
    }

    /// Polls get further apart as the wait goes on, so that a long one does not need millions.
    pub fn end_of_next_poll(&self) -> Cycle {
        let one_call = self.device.cycles(self.device.host_call_us).max(self.device.quantum());
        self.host + one_call.max((self.host - self.unpolled) / 16)
    }

    /// The time for which polls that found nothing hold up the host's next work.
    pub fn polled_cycles(&self) -> Cycle {
        self.host - self.unpolled.max(self.paused_until)
    }

    /// Ends the launches that are running, with what they have counted so far.
    pub fn cut(&mut self, chip: &Chip) {
        self.is_partial = true;
        self.compute.cut(chip);
        self.collect_kernels();
    }

    /// Drops every command that has not ended. They are left out of the report.
    pub fn abandon(&mut self, level: Level, options: &Options) {
        self.resume_host(self.host.max(self.compute.now).max(self.last_end()));
        self.commands.drop_unended(self.host);
        let mut compute =
            ComputeEngine::new(&self.device, level, options.fidelity(), options.limits());
        self.compute.hand_over_debugging(&mut compute);
        compute.meter = self.compute.meter.take().map(|old| Box::new(Meter::new(old.series)));
        self.compute = compute;
        self.link = Link::new(self.device.pcie_duplex);
        (self.streams, self.engines) = (self.streams.emptied(), Default::default());
        self.unsignalled.clear();
        self.calling = None;
        self.observed.races.iter_mut().for_each(|races| races.abandon());
    }

    /// All that has ended.
    pub fn history(&self) -> History {
        let mut history = history_of(&self.device, &self.commands, &self.migrations, self.timed);
        let us = |cycles: Cycle| if self.timed { self.device.microseconds(cycles) } else { 0.0 };
        for &(ref name, start, end) in &self.ranges {
            let end = end.unwrap_or(self.host.max(self.last_end()));
            history.ranges.push(RangeReport {
                name: name.clone(),
                start_us: us(start),
                end_us: us(end),
            });
        }
        history.partial = self.is_partial;
        if self.timed {
            history.findings = explain_run(&self.device, &history, &self.observed.profiles.list);
        }
        history.sampled = self.is_sampled.then(|| history.sampling());
        History { bit_flips: self.observed.bit_flips.clone(), ..history }
    }
}
