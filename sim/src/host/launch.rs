//! A launch as the host describes it, and the checks that it must pass.

use super::Gpu;
use super::arguments::Arg;
use super::streams::Stream;
use crate::base::{Cause, Dim3, Error, Pointer, Result};
use crate::device::{BlockResources, Device, Limiter, TRY_WHAT_IF, Texture};
use crate::device::{occupancy, registers_that_fit};
use crate::kernel::{ConstantBuffer, ConstantSource, Grid, Kernel, Module};
use crate::trace::{LaunchCall, Replay, Tracing};
use std::sync::Arc;

/// The Guide's limit, the same on every generation.
const MAX_BLOCK_DEPTH: u32 = 64;

/// How to launch a kernel.
#[derive(Clone, Debug)]
pub struct Launch {
    grid: Dim3,
    block: Dim3,
    pub(super) args: Vec<Arg>,
    pub(super) dynamic_shared_bytes: u32,
    pub(super) constant_buffers: Vec<ConstantBuffer>,
    registers: Option<u32>,
    pub(super) spills_to: Option<u32>,
    prefers_l1: bool,
    work_dimensions: u32,
    global_offset: [u32; 3],
    pub(super) images: Vec<Texture>,
    barrier: u64,
    pub(super) stream: Stream,
}

impl Launch {
    /// `grid` blocks of `block` threads, in the default stream.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        let (grid, block) = (grid.into(), block.into());
        Self {
            grid,
            block,
            args: Vec::new(),
            dynamic_shared_bytes: 0,
            constant_buffers: Vec::new(),
            registers: None,
            spills_to: None,
            prefers_l1: false,
            work_dimensions: 0,
            global_offset: [0; 3],
            images: Vec::new(),
            barrier: 0,
            stream: Stream::DEFAULT,
        }
    }

    /// Adds the next argument.
    pub fn arg(mut self, arg: impl Into<Arg>) -> Self {
        self.args.push(arg.into());
        self
    }

    /// Sets each block's dynamic shared memory.
    pub fn shared_bytes(self, bytes: u32) -> Self {
        Self { dynamic_shared_bytes: bytes, ..self }
    }

    /// Counts this many registers a thread towards occupancy, whatever the kernel uses.
    pub fn registers(self, registers: u32) -> Self {
        Self { registers: Some(registers), ..self }
    }

    /// Runs a form of the kernel that is compiled for at most this many registers a thread.
    #[doc(hidden)]
    pub fn spill_to(self, registers: u32) -> Self {
        Self { spills_to: Some(registers), ..self }
    }

    /// On Fermi, asks for 48 KB of L1 and 16 KB of shared memory, if a block fits in that.
    pub fn prefer_l1(self) -> Self {
        Self { prefers_l1: true, ..self }
    }

    /// Sets what OpenCL's `get_work_dim` returns.
    #[doc(hidden)]
    pub fn work_dimensions(self, work_dimensions: u32) -> Self {
        Self { work_dimensions, ..self }
    }

    /// Sets what OpenCL's `get_global_offset` returns.
    #[doc(hidden)]
    pub fn global_offset(self, global_offset: [u32; 3]) -> Self {
        Self { global_offset, ..self }
    }

    /// Makes it cooperative: all its blocks run at once, and count their arrivals at this address.
    #[doc(hidden)]
    pub fn cooperative(self, barrier: u64) -> Self {
        Self { barrier, ..self }
    }

    /// Gives the module's constant variable at `symbol` other bytes, for this launch alone.
    #[doc(hidden)]
    pub fn constants(mut self, module: &Module, symbol: Pointer, source: ConstantSource) -> Self {
        let offset = symbol.address() - module.0.constants;
        self.constant_buffers.push(ConstantBuffer { source, offset });
        self
    }

    /// Sets the stream.
    pub fn stream(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    pub(super) fn as_call(&self, kernel: u32) -> LaunchCall {
        let Self { dynamic_shared_bytes, registers, prefers_l1, .. } = *self;
        LaunchCall {
            kernel,
            grid: self.grid.0,
            block: self.block.0,
            dynamic_shared_bytes,
            registers,
            prefers_l1,
            stream: self.stream.0,
        }
    }

    pub(super) fn from_call(call: LaunchCall) -> Self {
        let LaunchCall { dynamic_shared_bytes, registers, prefers_l1, .. } = call;
        Self {
            dynamic_shared_bytes,
            registers,
            prefers_l1,
            stream: Stream(call.stream),
            ..Self::new(call.grid, call.block)
        }
    }

    /// The form of `kernel` that it runs.
    pub(super) fn form_of(&self, kernel: &Kernel) -> Result<Kernel> {
        let (device, threads) = (&kernel.module.0.device, self.block.count());
        let must_fit = device.spills_to_fit && self.registers.is_none();
        let fitting = || {
            let fitting = registers_that_fit(device, threads.try_into().ok()?, kernel.registers())?;
            (fitting < kernel.registers()).then_some(fitting)
        };
        kernel.recompiled(self.grid, self.spills_to.or_else(|| must_fit.then(fitting)?))
    }

    fn check_shape(&self, kernel: &Kernel, device: &Device) -> std::result::Result<(), String> {
        let (compiled, grid, block) = (&kernel.code.compiled, self.grid.0, self.block.0);
        // OpenCL has no limits of grids. Its driver cut a large one into several.
        let (dimensions, most) = match kernel.module.0.parsed.is_opencl() {
            true => (3, i32::MAX as u32),
            false => (device.grid_dimensions as usize, device.max_grid_extent),
        };
        if grid.iter().any(|extent| !(1..=most).contains(extent)) {
            let is_later_size = grid.iter().all(|extent| (1..=i32::MAX as u32).contains(extent));
            let remedy = if is_later_size { format!("; {TRY_WHAT_IF}") } else { String::new() };
            Err(format!(
                "a grid has 1 to {most} blocks in each dimension (`--set max_grid_extent=N`), not {grid:?}{remedy}"
            ))
        } else if grid[dimensions..].iter().any(|&extent| extent > 1) {
            Err(format!(
                "its grids have {dimensions} dimensions (`--set grid_dimensions=N`); three need compute capability 2.0"
            ))
        } else if block[2] > MAX_BLOCK_DEPTH {
            Err(format!("a block is at most {MAX_BLOCK_DEPTH} threads deep, not {}", block[2]))
        } else if let Some(most) =
            compiled.max_threads.filter(|&most| self.block.count() > most.into())
        {
            Err(format!(
                "the kernel's `.maxntid` allows {most} threads a block, not {}",
                self.block.count()
            ))
        } else if let Some(required) = compiled.required_block.filter(|required| *required != block)
        {
            Err(format!("the kernel's `.reqntid` requires blocks of {required:?}, not {block:?}"))
        } else if compiled.parameter_bytes > device.parameter_bytes {
            Err(format!(
                "parameters are limited to {} bytes, and these take {}",
                device.parameter_bytes, compiled.parameter_bytes
            ))
        } else if compiled.local_bytes > device.local_bytes {
            Err(format!(
                "a thread has {} bytes of local memory, and the kernel needs {}",
                device.local_bytes, compiled.local_bytes
            ))
        } else {
            Ok(())
        }
    }
}

impl Gpu {
    /// The grid that `launch` describes, unless the device refuses it.
    pub(super) fn accept(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        tracing: Tracing,
    ) -> Result<Grid> {
        let device = &self.device;
        if !Arc::ptr_eq(device, &kernel.module.0.device) {
            return Err(Error::input("the kernel's module was loaded on another GPU"));
        }
        let kernel = &launch.form_of(kernel)?;
        let compiled = &kernel.code.compiled;
        let refuse = |reason: String| {
            Error::refused(format!(
                "the {} cannot launch `{}`: {reason}",
                device.title,
                kernel.display_name()
            ))
        };
        let parameters = match tracing {
            Tracing::Replay(_) => vec![
                0;
                compiled.parameter_bytes.min(device.parameter_bytes).next_multiple_of(4)
                    as usize
            ],
            _ => super::arguments::pack(kernel, &launch.args)?,
        };
        launch.check_shape(kernel, device).map_err(refuse)?;

        let resources = BlockResources::new(
            launch.block.count().try_into().unwrap_or(u32::MAX),
            launch.registers.unwrap_or(compiled.registers),
            compiled.shared_bytes.saturating_add(launch.dynamic_shared_bytes),
        );
        let swapped = (launch.prefers_l1 && device.l1_bytes > 0).then(|| {
            let (less, more) = (
                device.shared_bytes.min(device.l1_bytes),
                device.shared_bytes.max(device.l1_bytes),
            );
            (occupancy(&device.with_shared_bytes(less), resources), more)
        });
        let (occupancy, l1_bytes) = swapped
            .filter(|(occupancy, _)| occupancy.blocks_per_sm > 0)
            .unwrap_or_else(|| (occupancy(device, resources), device.l1_bytes));
        if let Some(reason) = occupancy.reason.clone() {
            return Err(refuse(reason).hint(match occupancy.limited_by[0] {
                Limiter::Registers if resources.registers > device.max_thread_registers => {
                    "`--set max_thread_registers=N` raises the limit"
                }
                Limiter::Registers => {
                    "use smaller blocks, `--maxrregcount N`, or `--set registers=N`"
                }
                Limiter::Shared => "use less of it, or `--set shared_bytes=N`",
                _ => "use smaller blocks, or `--set max_block_threads=N` and `--set max_warps=N`",
            }));
        }
        let resident = u64::from(occupancy.blocks_per_sm * device.sms);
        if launch.barrier != 0 && launch.grid.count() > resident {
            let blocks = launch.grid.count();
            return Err(refuse(format!("all blocks of a cooperative launch must run at once, and only {resident} of its {blocks} can"))
                .because(Cause::GridTooLarge)
                .hint("size the grid with `cudaOccupancyMaxActiveBlocksPerMultiprocessor`"));
        }
        let has_calls = !compiled.callees.is_empty() || compiled.callee_frame_bytes > 0;
        let stack =
            if has_calls { self.stack_bytes.max(compiled.callee_frame_bytes) + 16 } else { 0 };
        let mut textures = Arc::clone(&kernel.module.bindings());
        if !launch.images.is_empty() {
            Arc::make_mut(&mut textures).images.clone_from(&launch.images);
        }
        Ok(Grid {
            kernel: kernel.clone(),
            code: Arc::clone(&kernel.code),
            grid: launch.grid,
            block: launch.block,
            work_dimensions: launch.work_dimensions,
            global_offset: launch.global_offset,
            barrier: launch.barrier,
            resources,
            occupancy,
            shared_bytes: compiled.static_shared_bytes + launch.dynamic_shared_bytes,
            local_bytes: (compiled.local_bytes + stack).min(device.local_bytes),
            l1_bytes,
            parameters,
            textures,
            constant_buffers: launch.constant_buffers.clone(),
            number: self.launches,
            is_timed: !self.options.functional,
            runs_ahead: matches!(
                tracing,
                Tracing::Off | Tracing::Replay(Replay { sites: Some(_), .. })
            ),
            first_service_line: kernel.module.0.parsed.first_service_line(),
            watch: self.probes.watch(matches!(tracing, Tracing::Record(_))),
            tracing,
            constant_memory: Vec::new(),
            constants: Vec::new(),
            watched: Vec::new(),
        })
    }
}
