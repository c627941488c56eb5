//! What an implementation of CUDA's APIs needs beyond the public interface. None of it is stable.

pub use super::commands::HostFunction;
pub use super::copies::{Extent, Movement, Origin, Rows};
pub use super::doorbell::Doorbell;
pub use super::leaks::leak;
pub use super::loading::PlaceManaged;
pub use super::queries::answer;
pub use super::services::ServicesUsed;
pub use crate::device::{ALIGNMENT, MOST_PITCH, attribute};
pub use crate::device::{ChannelOrder, ImageFormat, Sampler};
pub use crate::device::{TRY_WHAT_IF, WHAT_IF, registers_that_fit};
pub use crate::kernel::ConstantSource;
pub use crate::memory::{AddressSpace, Advice, HostBacking, ProcessMemory, SharedPages};
pub use crate::report::{History, Launched, Totals};
pub use crate::trace::{CopyKind, StreamKind};

use super::Gpu;
use super::copies::CopyCommand;
use super::probes::Probes;
use super::services::DEFAULT_HEAP_BYTES;
use super::streams::{Event, Stream};
use crate::base::{Checks, Cycle, Defect, Error, Pointer, Result, Series};
use crate::chip::Paused;
use crate::kernel::{Module, demangle};
use crate::memory::MAPPING_OF;
use crate::report::Profile;
use crate::trace::{Call, Query};
use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

/// The addresses of pinned memory, in a host program and with unified addressing on the device too.
/// They are the same on every run, since cycles depend on them. Their low words start high, so that
/// a 32-bit kernel that is given one by mistake faults.
pub const PINNED: Range<u64> = 0x200_c000_0000..0x280_c000_0000;

/// A [`Gpu`], seen from inside.
pub struct Driver<'a>(pub(super) &'a mut Gpu);

impl Gpu {
    #[doc(hidden)]
    pub fn driver(&mut self) -> Driver<'_> {
        Driver(self)
    }
}

pub fn pointer(address: u64) -> Pointer {
    Pointer(address)
}

/// A symbol's name as in its C++ source.
pub fn plain_name(symbol: &str) -> String {
    demangle(symbol, false)
}

impl<'a> Driver<'a> {
    /// Call it before anything is loaded or allocated.
    pub fn attach(self, probes: Probes) {
        if probes.checks.memory {
            self.0.chip.memory_mut().keep_shadow();
        }
        self.0.chip.memory_mut().log = probes.journal.is_some().then(Box::default);
        self.0.timeline.attach(&probes, self.0.level);
        self.0.probes = probes;
    }

    /// The host's time for running the device so far, and the part of it that threads can share.
    pub fn host_time(self) -> (Duration, Duration) {
        (self.0.running_time, self.0.timeline.compute.divisible_time)
    }

    /// The launches that have ended, summed by kernel and shape.
    pub fn profiles(self) -> &'a [Profile] {
        &self.0.timeline.observed.profiles.list
    }

    /// The counters over time, if they are being kept.
    pub fn series(self) -> Option<&'a Series> {
        self.0.timeline.compute.meter.as_ref().map(|meter| &meter.series)
    }

    /// Warnings about the parts of `--kernels` that no launch has matched.
    pub fn unmatched_choices(self) -> Vec<Error> {
        self.0.timeline.chooser.as_ref().map_or_else(Vec::new, |chooser| chooser.misses())
    }

    /// The versions of clang that compiled the modules which have been loaded.
    pub fn compilers(self) -> &'a BTreeSet<String> {
        &self.0.compilers
    }

    /// What the checkers have found so far, once a site.
    pub fn defects(self) -> &'a [Defect] {
        &self.0.timeline.observed.defects.list
    }

    pub fn checks(self) -> Checks {
        self.0.probes.checks
    }

    /// Notes what the program has asked about the device, if a trace is being recorded.
    pub fn note_query(self, query: impl FnOnce() -> Query) {
        if let Some(recording) = &mut self.0.recording {
            recording.note_query(query());
        }
    }

    /// Tells the memory checker that a new allocation has been given no values.
    pub fn mark_uninitialised(self, address: u64) {
        self.0.chip.memory_mut().mark_uninitialised(address);
    }

    /// Tells the memory checker that the host has written these rows through [`Self::peek`].
    pub fn mark_written(self, rows: Rows, extent: Extent) {
        let mut memory = self.0.chip.memory_mut();
        rows.starts(extent).for_each(|start| memory.mark_written(start, extent.width));
    }

    /// Shows a debugger the device while no kernel runs.
    pub fn at_rest<R>(self, look: impl FnOnce(&Paused<'_>) -> R) -> R {
        look(&Paused::at_rest(&self.0.chip.memory(), self.0.timeline.last_end()))
    }

    /// Memory as it is now, whatever work is still to run.
    pub fn peek<R>(
        self,
        address: u64,
        bytes: u64,
        use_bytes: impl FnOnce(&mut [u8]) -> R,
    ) -> Result<R> {
        self.0.memories().range(address, bytes).map(use_bytes)
    }

    /// The start and size of the device allocation that holds `address`.
    pub fn allocation_at(self, address: u64) -> Option<(u64, u64)> {
        self.0.chip.memory().allocation_at(address)
    }

    pub fn free_bytes(self) -> u64 {
        self.0.chip.memory().free_bytes()
    }

    /// This, `free` and `load` do not wait for the device, unlike their namesakes on [`Gpu`].
    pub fn allocate(self, name: &str, bytes: u64) -> Result<u64> {
        self.0.chip.memory_mut().allocate(bytes, 1, &format!("`{name}`"))
    }

    /// For memory that is freed when it is unmapped, as a fault then says.
    pub fn allocate_while_mapped(self, name: &str, bytes: u64) -> Result<u64> {
        self.0.chip.memory_mut().allocate(bytes, 1, &format!("{MAPPING_OF}{name}"))
    }

    pub fn free(self, address: u64) -> Result<()> {
        self.0.memories().holding(Pointer(address)).free(address)?;
        if self.0.mapped.remove(&address) {
            self.0.map_host_memory(address, 0);
        }
        Ok(())
    }

    pub fn load(self, file_name: &str, ptx: &str, managed: PlaceManaged<'_>) -> Result<Module> {
        self.0.load_module(file_name, ptx, Some(managed))
    }

    /// Lets copies and kernels reach a program's memory: at `start`, which is among [`PINNED`], or
    /// else at an address of the device's own, which is returned.
    pub fn pin(
        self,
        name: &str,
        start: Option<u64>,
        bytes: u64,
        backing: HostBacking,
    ) -> Result<u64> {
        let address =
            self.0.chip.memory_mut().adopt(start, bytes, backing, &format!("`{name}`"))?;
        self.0.mapped.insert(address);
        self.0.map_host_memory(address, bytes);
        Ok(address)
    }

    /// A stream that has had no work yet.
    pub fn create_stream(self, kind: StreamKind) -> Stream {
        self.0.streams_created += 1;
        let stream = Stream(self.0.streams_created);
        self.0.set_stream_kind(stream, kind);
        stream
    }

    /// Gives a stream that has had no work yet the higher of the two priorities.
    pub fn make_urgent(self, stream: Stream) {
        self.0.note(Call::Priority { stream: stream.0 });
        self.0.timeline.streams.urgent.insert(stream);
    }

    pub fn is_urgent(self, stream: Stream) -> bool {
        self.0.timeline.streams.urgent.contains(&stream)
    }

    /// Queues a call of the host. A replay has no function to call.
    pub fn call_back(self, function: Option<Box<dyn HostFunction>>, stream: Stream) {
        self.0.note_pause();
        self.0.note(Call::Callback { stream: stream.0 });
        self.0.timeline.issue_callback(function, stream);
        self.0.wait_for_room();
    }

    /// Makes what is issued from now on a part of the launch of one graph, or ends that.
    pub fn set_in_graph(self, begins: bool) {
        self.0.note_pause();
        self.0.note(Call::Graph { begins });
        self.0.timeline.set_in_graph(begins);
    }

    /// Begins a named range of the host's time, and returns its number.
    pub fn begin_range(self, name: &str) -> u32 {
        self.0.note_pause();
        self.0.note(Call::BeginRange { name: name.into() });
        self.0.timeline.begin_range(name)
    }

    pub fn end_range(self, range: u32) {
        self.0.note_pause();
        self.0.note(Call::EndRange { range });
        self.0.timeline.end_range(range);
    }

    pub fn stream_kind(self, stream: Stream) -> StreamKind {
        self.0.timeline.streams.kind(stream)
    }

    /// Queues a copy that is timed as one of `kind` with pinned memory, whatever its addresses.
    pub fn transfer(self, kind: CopyKind, movement: Movement, stream: Stream) -> Result<()> {
        self.0.memories().check(&movement)?;
        self.0.issue_copy(CopyCommand::moving(kind, movement, true), stream);
        Ok(())
    }

    /// Queues the time of a copy with pageable memory, whose bytes the caller moves to or from `rows`.
    pub fn time_pageable(self, kind: CopyKind, rows: Rows, extent: Extent, stream: Stream) {
        let copy = CopyCommand::new(kind, extent.bytes(), false);
        self.0
            .issue_copy(CopyCommand { device_end: Some(Box::new((rows, extent))), ..copy }, stream);
    }

    /// Whether `event` has happened by the host's clock. Asking in vain takes the host some time,
    /// and `slept` more has passed since it last called.
    pub fn poll(self, event: &Event, slept: Duration) -> Result<bool> {
        let slept = self.0.device.cycles(slept.as_secs_f64() * 1e6);
        self.0.poll(event, slept)
    }

    /// Whether the host's clock has passed `event` already.
    pub fn has_passed(self, event: &Event) -> bool {
        self.0.timeline.end_of(event).is_some_and(|end| end <= self.0.timeline.awaited)
    }

    /// The number that the next launch or copy will get.
    pub fn next_command(self) -> usize {
        self.0.timeline.next_command()
    }

    /// When the launch or copy with this number began to run, if it has ended.
    pub fn start_us(self, command: usize) -> Option<f64> {
        let start = self.0.timeline.began(command)?;
        Some(if self.0.options.functional { 0.0 } else { self.0.device.microseconds(start) })
    }

    /// Events for all the work that the host has not waited for, or for that of blocking streams.
    pub fn outstanding_ends(self, with_non_blocking: bool) -> Vec<Event> {
        self.0.outstanding_ends(with_non_blocking)
    }

    /// Runs until `event` has happened, or with none until all work has ended, but leaves the host's
    /// clock alone. Returns false if `should_pause`, given [`Self::busy_cycles`], has cut that short.
    pub fn run_towards(self, event: Option<&Event>, should_pause: &dyn Fn(Cycle) -> bool) -> bool {
        let mut is_paused = false;
        self.0.run(Cycle::MAX, &mut |timeline| {
            let is_done = event.map_or(!timeline.has_work(), |end| timeline.end_of(end).is_some());
            is_paused = !is_done && should_pause(timeline.compute.busy_cycles);
            is_done || is_paused
        });
        !is_paused
    }

    /// Runs as far as the host's clock, where no later call can change anything.
    pub fn catch_up(self) {
        let deadline = self.0.timeline.host.saturating_sub(self.0.device.quantum());
        self.0.run(deadline, &mut |_| false);
    }

    /// The cycles for which kernels have run, which `max_cycles` limits.
    pub fn busy_cycles(self) -> Cycle {
        self.0.timeline.compute.busy_cycles
    }

    /// For how many more of those no limit can be reached. `None` if there is none.
    pub fn cycles_left(self) -> Option<Cycle> {
        self.0.timeline.compute.cycles_left(&self.0.chip)
    }

    /// The host's clock, which moves whenever it issues work, polls or has to wait.
    pub fn host_cycles(self) -> Cycle {
        self.0.timeline.host
    }

    /// Whether there is work that can still run.
    pub fn has_work(self) -> bool {
        self.0.failure.is_none() && self.0.timeline.has_work()
    }

    /// The streams, but the default one, whose work that stream's does not yet wait for.
    pub fn streams_in_use(self) -> impl Iterator<Item = Stream> {
        self.0.timeline.streams.in_use()
    }

    /// The simulated time that the host has spent in calls. In a functional run there is none.
    pub fn host_clock(self) -> Duration {
        let cycles = if self.0.options.functional { 0 } else { self.0.timeline.host };
        Duration::from_secs_f64(self.0.device.microseconds(cycles) / 1e6)
    }

    pub fn doorbell(self) -> Doorbell {
        self.0.doorbell.clone()
    }

    /// All that has ended.
    pub fn history(self) -> History {
        self.0.timeline.history()
    }

    /// What stopped the device, if anything has.
    pub fn failure(self) -> Option<Error> {
        self.0.failure.clone()
    }

    /// What stopped the device, once the host has waited long enough to hear of it.
    pub fn known_failure(self) -> Result<()> {
        self.0.known_failure()
    }

    /// Drops all work that has not ended, and any fault, so that the device can run again. After a
    /// limit, the launches that were running are kept as partial ones.
    pub fn abandon(self) {
        let gpu = self.0;
        if gpu.failure.as_ref().is_some_and(Error::is_limit) {
            gpu.timeline.cut(&gpu.chip);
        }
        (gpu.failure, gpu.knows_failure) = (None, false);
        gpu.services.release_printed();
        let memory = std::mem::take(&mut *gpu.chip.memory_mut());
        gpu.chip = super::new_chip(&gpu.device, gpu.level, &gpu.options, memory);
        gpu.timeline.abandon(gpu.level, &gpu.options);
    }

    /// Frees a module's variables. Its kernels must have ended, and not be launched again.
    pub fn unload(self, module: &Module) -> Result<()> {
        module.own_allocations().try_for_each(|address| self.0.chip.memory_mut().free(address))
    }

    pub fn heap_limit(self) -> u64 {
        self.0.services.heap_limit
    }

    /// Gives kernels an empty heap from which they can `malloc` this much. None may be running.
    pub fn renew_heap(self, bytes: u64) -> Result<()> {
        self.0.services.heap_limit = bytes;
        self.0.services.renew_heap(&mut self.0.chip.memory_mut())
    }

    pub fn services_used(self) -> ServicesUsed {
        self.0.services.used
    }

    /// Empties the heap, and sets it and the stack to their first sizes. No kernel may be running.
    pub fn reset_limits(self) -> Result<()> {
        let (stack_bytes, gpu) = (self.0.device.stack_bytes, self.0);
        if gpu.stack_bytes != stack_bytes {
            gpu.driver().set_stack_bytes(stack_bytes);
        }
        gpu.services.used = ServicesUsed::default();
        gpu.driver().renew_heap(DEFAULT_HEAP_BYTES)
    }

    pub fn stack_bytes(self) -> u32 {
        self.0.stack_bytes
    }

    pub fn set_stack_bytes(self, bytes: u32) {
        self.0.note(Call::Stack { bytes });
        self.0.stack_bytes = bytes.min(self.0.device.local_bytes);
    }
}
