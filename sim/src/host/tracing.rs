//! Recording the host's calls, and making them again from a trace.

use super::Gpu;
use super::copies::CopyCommand;
use super::launch::Launch;
use super::streams::{Event, Stream};
use super::timeline::Migrations;
use crate::base::{Error, Result};
use crate::device::Device;
use crate::kernel::{Grid, Kernel, Module};
use crate::trace::{
    Call, KernelCode, Migration, Program, Query, Replay, Site, TraceSink, TraceSource,
    TracedKernel, Tracing,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub struct Recording {
    pub sink: Arc<dyn TraceSink>,
    program: Program,
    modules: Vec<Module>,
    kernels: Vec<Kernel>,
    events: u32,
    queries: FxHashSet<Query>,
    /// The commands that may turn out to move managed memory: each with its stream, after the number
    /// of calls that came before it.
    migrating: Vec<(usize, usize, Stream)>,
}

impl Recording {
    pub fn note(&mut self, call: Call) {
        self.program.calls.push(call);
    }

    pub fn note_query(&mut self, query: Query) {
        if self.queries.insert(query.clone()) {
            self.note(Call::Query(query));
        }
    }

    /// Returns the event's number.
    pub fn note_event(&mut self, stream: Stream) -> u32 {
        self.note(Call::RecordEvent { stream: stream.0 });
        self.events += 1;
        self.events - 1
    }

    pub fn note_unknown_migration(&mut self, command: usize, stream: Stream) {
        self.migrating.push((self.program.calls.len(), command, stream));
    }

    /// The trace, once all migrations are known.
    fn finish(mut self, migrations: &Migrations) -> Program {
        let mut calls = std::mem::take(&mut self.program.calls).into_iter();
        let mut taken = 0;
        for (before, command, Stream(stream)) in self.migrating {
            if let Some(&migration) = migrations.of_commands.get(&command) {
                self.program.calls.extend(calls.by_ref().take(before - taken));
                self.program.calls.push(Call::Migrate { migration, stream });
                taken = before;
            }
        }
        self.program.calls.extend(calls);
        self.program
    }

    pub fn note_launch(&mut self, Grid { kernel, .. }: &Grid, launch: &Launch, command: usize) {
        self.note_unknown_migration(command, launch.stream);
        if let Some(registers) = launch.spills_to {
            self.note(Call::Spill { registers });
        }
        let number = self
            .kernels
            .iter()
            .position(|known| Arc::ptr_eq(&known.code, &kernel.code))
            .unwrap_or_else(|| {
                let module = self
                    .modules
                    .iter()
                    .position(|known| Arc::ptr_eq(&known.0, &kernel.module.0))
                    .unwrap_or_else(|| {
                        let source = &kernel.module.0.source;
                        self.program.modules.push((source.name.clone(), source.text.clone()));
                        self.modules.push(kernel.module.clone());
                        self.modules.len() - 1
                    });
                let code = KernelCode::Ptx {
                    module: module as u32,
                    sites: kernel.code.sites().list.clone(),
                };
                self.program.kernels.push(TracedKernel { name: kernel.name().to_owned(), code });
                self.kernels.push(kernel.clone());
                self.kernels.len() - 1
            });
        self.note(Call::Launch(launch.as_call(number as u32)));
    }
}

fn missing(what: &str, number: u32) -> Error {
    Error::input(format!("the trace is corrupt: it uses {what} {number}, which it does not have"))
}

/// Refuses a call that is past all reason, or that needs what `device` lacks.
fn check_call(call: &Call, device: &Device) -> Result<()> {
    let feature = match *call {
        Call::Copy { bytes, .. } | Call::Migrate { migration: Migration { bytes, .. }, .. }
            if bytes > 1 << 42 =>
        {
            return Err(Error::input("the trace copies more bytes than any device has"));
        }
        Call::Migrate { migration, .. } if migration.pages > 1 << 26 => {
            return Err(Error::input("the trace moves more pages than any device has"));
        }
        Call::Pause { nanoseconds: 3_600_000_000_000.. } => {
            return Err(Error::input("the trace pauses for over an hour"));
        }
        Call::Migrate { .. } if !device.managed_memory => "managed memory",
        Call::Priority { .. } if !device.stream_priorities => "stream priorities",
        Call::Callback { .. } if !device.stream_callbacks => "callbacks",
        Call::Graph { .. } if !device.graphs => "graphs",
        _ => return Ok(()),
    };
    Err(device.lacks("the trace", feature))
}

/// A trace's kernels, compiled for the device that replays it.
struct ReplayedKernels<'a> {
    /// Each with the sites that its events name, unless it is a listing.
    kernels: Vec<(Kernel, Option<&'a [Site]>)>,
    source: Arc<dyn TraceSource>,
    /// By kernel, and by the address of the form of its code that a launch has needed.
    replays: FxHashMap<(u32, usize), Replay>,
}

impl ReplayedKernels<'_> {
    fn for_launch(&mut self, number: u32, launch: &Launch) -> Result<(&Kernel, Replay)> {
        let (kernel, sites) =
            self.kernels.get(number as usize).ok_or_else(|| missing("kernel", number))?;
        let code = launch.form_of(kernel)?.code;
        let replay = self.replays.entry((number, Arc::as_ptr(&code).addr())).or_insert_with(|| {
            let sites = sites.map(|sites| code.sites().translate(sites).into());
            Replay { source: Arc::clone(&self.source), sites }
        });
        Ok((kernel, replay.clone()))
    }
}

impl Gpu {
    /// Records all that follows; call it first. The warps go to `sink` as they run.
    #[doc(hidden)]
    pub fn start_recording(&mut self, sink: Arc<dyn TraceSink>) {
        let program = Program {
            device: self.device.name.clone(),
            max_registers: self.options.max_registers,
            ..Program::default()
        };
        self.recording = Some(Recording {
            sink,
            program,
            modules: Vec::new(),
            kernels: Vec::new(),
            events: 0,
            queries: FxHashSet::default(),
            migrating: Vec::new(),
        });
    }

    /// Runs all work to its end, and returns the rest of the trace.
    #[doc(hidden)]
    pub fn finish_recording(&mut self) -> Result<Program> {
        self.synchronize()?;
        let recording = self.recording.take();
        Ok(recording
            .map(|recording| recording.finish(&self.timeline.migrations))
            .unwrap_or_default())
    }

    /// Compiles a trace's kernels for this device. Returns what makes the trace's calls, and warnings.
    #[doc(hidden)]
    pub fn prepare_replay<'a>(
        &mut self,
        program: &'a Program,
        source: Arc<dyn TraceSource>,
    ) -> Result<(impl FnOnce(&mut Self) -> Result<()> + use<'a>, Vec<Error>)> {
        self.device.refuse_radeon("replaying a trace")?;
        if self.options.functional {
            return Err(Error::input(
                "a trace holds no values, so it cannot be replayed functionally",
            ));
        }
        let modules: Vec<Module> = program
            .modules
            .iter()
            .map(|(name, ptx)| self.load(name, ptx))
            .collect::<Result<_>>()?;
        let compile = |traced: &'a TracedKernel| match &traced.code {
            KernelCode::Listing(listing) => Ok((self.load_listing(&traced.name, listing)?, None)),
            KernelCode::Ptx { module, sites } => {
                let module =
                    modules.get(*module as usize).ok_or_else(|| missing("module", *module))?;
                Ok((module.kernel(&traced.name)?, Some(&sites[..])))
            }
        };
        let kernels: Vec<_> = program.kernels.iter().map(compile).collect::<Result<_>>()?;
        let launched: Vec<&Kernel> = kernels.iter().map(|(kernel, _)| kernel).collect();
        let warnings = self.changed_answers(&program.calls, &launched);
        let mut kernels = ReplayedKernels { kernels, source, replays: FxHashMap::default() };
        Ok((move |gpu: &mut Self| gpu.make_calls(&program.calls, &mut kernels), warnings))
    }

    fn make_calls(&mut self, calls: &[Call], kernels: &mut ReplayedKernels<'_>) -> Result<()> {
        let (mut events, mut spills_to) = (Vec::<Event>::new(), None);
        for call in calls {
            let recorded =
                |number: u32| events.get(number as usize).ok_or_else(|| missing("event", number));
            check_call(call, &self.device)?;
            match *call {
                Call::Copy { kind, bytes, is_pinned, stream } => {
                    self.issue_copy(CopyCommand::new(kind, bytes, is_pinned), Stream(stream));
                }
                Call::Spill { registers } => spills_to = Some(registers),
                Call::Launch(call) => {
                    let mut launch = Launch::from_call(call);
                    launch.spills_to = spills_to.take();
                    let (kernel, replay) = kernels.for_launch(call.kernel, &launch)?;
                    let grid = self.accept(kernel, &launch, Tracing::Replay(replay))?;
                    self.issue_kernel(grid, launch.stream);
                }
                Call::RecordEvent { stream } => events.push(self.record_event(Stream(stream))),
                Call::WaitEvent { stream, event } => {
                    self.wait_event(Stream(stream), recorded(event)?)
                }
                Call::Synchronize { event } => self.synchronize_event(recorded(event)?)?,
                Call::Pause { nanoseconds } => {
                    self.timeline.host += self.device.cycles(nanoseconds as f64 / 1000.0)
                }
                Call::Map { address, bytes } => self.map_host_memory(address, bytes),
                Call::Stream { stream, kind } => self.set_stream_kind(Stream(stream), kind),
                Call::Stack { bytes } => self.driver().set_stack_bytes(bytes),
                Call::Priority { stream } => self.driver().make_urgent(Stream(stream)),
                Call::Migrate { migration, stream } if migration.is_prefetch => {
                    self.issue_prefetch(migration, None, Stream(stream))
                }
                Call::Migrate { migration, .. } if migration.is_to_host => {
                    self.serve_host_faults(migration)
                }
                Call::Migrate { migration, .. } => {
                    let launch = self.timeline.next_command();
                    self.timeline.migrations.of_commands.insert(launch, migration);
                }
                Call::Graph { begins } => self.driver().set_in_graph(begins),
                Call::Callback { stream } => self.driver().call_back(None, Stream(stream)),
                Call::BeginRange { ref name } => _ = self.driver().begin_range(name),
                Call::EndRange { range } => self.driver().end_range(range),
                Call::Query(_) => {}
            }
        }
        Ok(())
    }
}
