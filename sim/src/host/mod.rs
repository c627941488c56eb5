//! The device as a host program sees it: memory, modules, launches, copies and streams.

mod arguments;
mod choice;
mod commands;
mod copies;
mod doorbell;
pub mod driver;
mod flips;
mod history;
mod launch;
mod leaks;
mod loading;
mod managed;
mod options;
mod pcie;
mod pointer_arguments;
mod printf;
mod probes;
mod queries;
mod services;
mod streams;
mod textures;
mod timeline;
mod tracing;
mod waiting;

pub use arguments::Arg;
pub use choice::Launches;
pub use flips::Flips;
pub use launch::Launch;
pub use options::Options;
pub use probes::Probes;
pub use streams::{Event, Stream};

use crate::base::{Cause, Cycle, Error, ErrorKind, Pointer, Result};
use crate::chip::{Chip, Progress};
use crate::device::Device;
use crate::kernel::{Grid, Kernel, Module, Strays};
use crate::memory::GlobalMemory;
use crate::report::Report;
use crate::sm::Sm;
use crate::trace::{Call, StreamKind, Tracing};
use bytemuck::Pod;
use copies::{CopyCommand, HOST_BASE, Memories, Movement, Origin, Rows};
use doorbell::Doorbell;
use fermisim_isa::address_map::GLOBAL_BASE;
use fermisim_warp::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};
use services::Services;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use timeline::Timeline;
use tracing::Recording;

/// A simulated GPU. Launches and copies are queued, and run when something waits for them.
pub struct Gpu {
    device: Arc<Device>,
    options: Options,
    level: Level,
    chip: Chip,
    host_memory: GlobalMemory,
    timeline: Timeline,
    /// The threads that help this one to run SMs.
    pool: Option<ThreadPool>,
    on_progress: Box<dyn FnMut(&Progress) + Send>,
    /// The quanta since `on_progress` was last called.
    quanta: u32,
    doorbell: Doorbell,
    launches: u32,
    /// The streams that a runtime has made.
    streams_created: u32,
    services: Services,
    strays: Option<Arc<Strays>>,
    /// Warnings about kernels whose doubles are computed as singles, until they are taken.
    demotions: Arc<std::sync::Mutex<Vec<Error>>>,
    stack_bytes: u32,
    /// The allocations that stand for host memory.
    mapped: BTreeSet<u64>,
    compilers: BTreeSet<String>,
    recording: Option<Recording>,
    probes: Probes,
    /// The host's time spent in running the device.
    running_time: Duration,
    /// After a fault, as on the real thing, nothing more runs.
    failure: Option<Error>,
    /// Whether the host has waited long enough to hear of that.
    knows_failure: bool,
}

/// Idle SMs beside `memory`.
fn new_chip(device: &Arc<Device>, level: Level, options: &Options, memory: GlobalMemory) -> Chip {
    let sms = (0..device.sms).map(|number| Sm::new(number, device, level, !options.no_shortcuts));
    let chip = Chip::new(device, level, sms, memory);
    chip.all_sms().for_each(|mut sm| sm.port().is_probed = options.sample);
    chip
}

impl Gpu {
    /// A timed GPU that uses every core.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_options(device, &Options::default())
    }

    /// A GPU that is simulated as `options` say.
    pub fn with_options(device: &Device, options: &Options) -> Result<Self> {
        let (device, (options, level)) = (Arc::new(device.clone()), options.resolve(device)?);
        let start_workers = || ThreadPoolBuilder::new().num_threads(options.jobs - 1).build();
        let pool = (options.jobs > 1).then(start_workers).transpose();
        let address_limit =
            if device.features().wide_addresses { driver::PINNED.start } else { 1 << 32 };
        let memory = GlobalMemory::new(GLOBAL_BASE..address_limit, device.usable_bytes());
        Ok(Self {
            chip: new_chip(&device, level, &options, memory),
            host_memory: GlobalMemory::new(HOST_BASE..2 * HOST_BASE, HOST_BASE),
            timeline: Timeline::new(&device, level, &options),
            pool: pool.map_err(|error| {
                Error::input(format!("cannot start {} threads: {error}", options.jobs))
            })?,
            on_progress: Box::new(|_| {}),
            quanta: 0,
            doorbell: Doorbell::default(),
            launches: 0,
            streams_created: 0,
            services: Services::new(&device),
            strays: options.forgiving.then(Arc::default),
            demotions: Arc::default(),
            stack_bytes: device.stack_bytes,
            mapped: BTreeSet::new(),
            compilers: BTreeSet::new(),
            recording: None,
            probes: Probes::default(),
            failure: None,
            knows_failure: false,
            running_time: Duration::ZERO,
            device,
            options,
            level,
        })
    }

    /// The device that it simulates.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The options in force. There are no more jobs than SMs, or than cores.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Calls `report` now and then while kernels run.
    pub fn on_progress(&mut self, report: impl FnMut(&Progress) + Send + 'static) {
        self.on_progress = Box::new(report);
    }

    /// Loads a module from PTX text. `file_name` is for errors.
    pub fn load(&mut self, file_name: &str, ptx: &str) -> Result<Module> {
        self.synchronize()?;
        self.load_module(file_name, ptx, None)
    }

    /// Zeroed device memory. `name` stands for it in errors.
    pub fn allocate(&mut self, name: &str, bytes: u64) -> Result<Pointer> {
        self.synchronize()?;
        self.chip.memory_mut().allocate(bytes, 1, &format!("`{name}`")).map(Pointer)
    }

    /// Zeroed host memory, for timed copies.
    pub fn allocate_host(&mut self, name: &str, bytes: u64) -> Result<Pointer> {
        self.host_memory.allocate(bytes, 1, &format!("`{name}`")).map(Pointer)
    }

    /// Frees an allocation of either kind, once all work has ended.
    pub fn free(&mut self, pointer: Pointer) -> Result<()> {
        self.synchronize()?;
        self.driver().free(pointer.0)
    }

    fn set_stream_kind(&mut self, stream: Stream, kind: StreamKind) {
        if kind != StreamKind::Blocking && stream != Stream::DEFAULT {
            self.note(Call::Stream { stream: stream.0, kind });
            self.timeline.streams.set_kind(stream, kind);
            if let Some(order) = self.timeline.order() {
                order.has_non_blocking |= kind == StreamKind::NonBlocking;
            }
        }
    }

    fn map_host_memory(&mut self, address: u64, bytes: u64) {
        self.note(Call::Map { address, bytes });
        self.chip.memory_mut().map_to_host(address, bytes);
    }

    /// Waits for all work, then lets `use_bytes` read and change memory at no simulated cost.
    pub fn access<R>(
        &mut self,
        pointer: Pointer,
        bytes: u64,
        use_bytes: impl FnOnce(&mut [u8]) -> R,
    ) -> Result<R> {
        self.synchronize()?;
        self.memories().range(pointer.0, bytes).map(use_bytes)
    }

    /// Device memory that holds `values`, at no simulated cost.
    pub fn upload<T: Pod>(&mut self, name: &str, values: &[T]) -> Result<Pointer> {
        let pointer = self.allocate(name, size_of_val(values) as u64)?;
        self.write(pointer, values).map(|()| pointer)
    }

    /// Waits for all work, then writes `values` at no simulated cost.
    pub fn write<T: Pod>(&mut self, pointer: Pointer, values: &[T]) -> Result<()> {
        self.access(pointer, size_of_val(values) as u64, |bytes| {
            bytes.copy_from_slice(bytemuck::cast_slice(values))
        })
    }

    /// Waits for all work, then reads `count` values at no simulated cost.
    pub fn read<T: Pod>(&mut self, pointer: Pointer, count: usize) -> Result<Vec<T>> {
        self.access(pointer, count.saturating_mul(size_of::<T>()) as u64, |bytes| {
            bytemuck::pod_collect_to_vec(bytes)
        })
    }

    /// Queues a kernel. It is refused at once if the device cannot run it.
    pub fn launch(&mut self, kernel: &Kernel, launch: &Launch) -> Result<()> {
        let tracing = self
            .recording
            .as_ref()
            .map_or(Tracing::Off, |recording| Tracing::Record(Arc::clone(&recording.sink)));
        self.prepare_images(&kernel.module, launch)?;
        let launch = &*launch.with_pointers_placed(kernel, &self.chip.memory())?;
        let grid = self.accept(kernel, launch, tracing)?;
        self.note_pause();
        let command = self.timeline.next_command();
        self.recording
            .iter_mut()
            .for_each(|recording| recording.note_launch(&grid, launch, command));
        self.issue_kernel(grid, launch.stream);
        Ok(())
    }

    fn issue_kernel(&mut self, grid: Grid, stream: Stream) {
        self.launches += 1;
        self.timeline.issue_kernel(grid, stream);
        self.wait_for_room();
    }

    fn note(&mut self, call: Call) {
        if let Some(recording) = &mut self.recording {
            recording.note(call);
        }
    }

    fn note_pause(&mut self) {
        if let cycles @ 1.. = self.timeline.polled_cycles() {
            let nanoseconds = (1000.0 * self.device.microseconds(cycles)).round() as u64;
            self.note(Call::Pause { nanoseconds });
            self.timeline.paused_until = self.timeline.host;
        }
    }

    /// Queues a timed copy between pinned host memory and the device, or within the device.
    pub fn copy(&mut self, to: Pointer, from: Pointer, bytes: u64, stream: Stream) -> Result<()> {
        self.issue_movement(
            Movement::linear(to, Origin::Memory(Rows::linear(from.0)), bytes),
            true,
            stream,
        )
    }

    /// Like [`Self::copy`], with the host memory pageable: slower, and overlapping nothing.
    pub fn copy_pageable(
        &mut self,
        to: Pointer,
        from: Pointer,
        bytes: u64,
        stream: Stream,
    ) -> Result<()> {
        self.issue_movement(
            Movement::linear(to, Origin::Memory(Rows::linear(from.0)), bytes),
            false,
            stream,
        )
    }

    /// Queues a timed fill of device memory with one byte.
    pub fn memset(&mut self, to: Pointer, value: u8, bytes: u64, stream: Stream) -> Result<()> {
        self.issue_movement(Movement::linear(to, Origin::Value(vec![value]), bytes), true, stream)
    }

    fn issue_movement(
        &mut self,
        movement: Movement,
        is_pinned: bool,
        stream: Stream,
    ) -> Result<()> {
        self.memories().check(&movement)?;
        self.issue_copy(CopyCommand::moving(movement.kind()?, movement, is_pinned), stream);
        Ok(())
    }

    fn issue_copy(&mut self, copy: CopyCommand, stream: Stream) {
        let CopyCommand { kind, bytes, is_pinned, .. } = copy;
        self.note_pause();
        self.note(Call::Copy { kind, bytes, is_pinned, stream: stream.0 });
        self.timeline.issue_copy(copy, stream);
        self.wait_for_room();
    }

    /// An event that happens when what `stream` has been given so far has ended.
    pub fn record_event(&mut self, stream: Stream) -> Event {
        let number = self.recording.as_mut().map_or(0, |recording| recording.note_event(stream));
        let clock = self.timeline.order_in(stream).map(|(order, stream)| order.record(stream));
        Event { number, clock, ..self.timeline.record(stream) }
    }

    /// When `event` happened, in microseconds; `None` until something has waited that long.
    pub fn event_time_us(&self, event: &Event) -> Option<f64> {
        let time = self.timeline.time_of(event)?;
        Some(if self.options.functional { 0.0 } else { self.device.microseconds(time) })
    }

    /// Makes what `stream` is given from now on wait for `event`.
    pub fn wait_event(&mut self, stream: Stream, event: &Event) {
        self.note(Call::WaitEvent { stream: stream.0, event: event.number });
        self.timeline.wait(stream, event);
        if let Some(((order, stream), clock)) =
            self.timeline.order_in(stream).zip(event.clock.as_ref())
        {
            order.wait(stream, clock);
        }
    }

    /// What kernels have printed since the last call, up to the last time that none was running.
    pub fn take_printed(&mut self) -> Vec<u8> {
        let heard = if self.knows_failure { Cycle::MAX } else { self.timeline.awaited };
        self.services.take_printed(heard)
    }

    /// What has gone wrong since the last call without stopping a kernel.
    pub fn take_warnings(&mut self) -> Vec<Error> {
        let mut warnings =
            self.strays.as_ref().map_or_else(Vec::new, |strays| strays.take_warnings());
        warnings.append(&mut self.demotions.lock().unwrap_or_else(|held| held.into_inner()));
        if let lost @ 1.. = std::mem::take(&mut self.services.lost_bytes) {
            let message = format!("the buffer of `printf` was full, and {lost} bytes did not fit");
            let warning = Error::new(ErrorKind::Fault, message).because(Cause::LostOutput);
            warnings.push(warning.hint("print less in one launch"));
        }
        warnings
    }

    /// Runs until all work has ended, and reports on all of it.
    pub fn report(&mut self) -> Result<Report> {
        self.synchronize().map(|()| self.timeline.history().into_report())
    }

    /// After a fault or a limit: drops the work that is left, and reports on what had run. Launches
    /// that a limit has cut short keep their figures. The GPU can then run again.
    pub fn partial_report(&mut self) -> Report {
        self.driver().abandon();
        self.timeline.history().into_report()
    }

    fn memories(&mut self) -> Memories<'_> {
        Memories { device: self.chip.memory_mut(), host: &mut self.host_memory }
    }
}
