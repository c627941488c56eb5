//! Launching kernels, in each of the ways that the two APIs have had.
#![allow(clippy::too_many_arguments, reason = "they are CUDA's")]

use super::Call;
use super::calls::{Api, Queue};
use super::graphs::Action;
use super::modules::Named;
use super::pinned::PinnedBlock;
use super::resources::Resource;
use super::status::{Code, Status, require};
use fermisim_sim::{Arg, BlockResources, Cause, Kernel, Launch, Limiter, Stream, occupancy};

pub const PREFER_L1: u32 = 2;
const MOST_PARAMETER_BYTES: usize = 1 << 16;

#[derive(Clone)]
pub struct Function {
    pub named: Named,
    /// The kernel's `cudaFuncCache`. Zero means that the device's setting applies.
    pub cache_preference: u32,
    /// Whether the program has asked for its registers or occupancy. If so, that count must hold.
    pub is_count_known: bool,
    /// What the driver API's first way to launch sets up call by call.
    block: [u32; 3],
    shared_bytes: u32,
    parameters: Vec<u8>,
}

impl Function {
    pub fn new(named: Named) -> Self {
        Self {
            named,
            cache_preference: 0,
            is_count_known: false,
            block: [0; 3],
            shared_bytes: 0,
            parameters: Vec::new(),
        }
    }
}

struct Configuration {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u64,
    queue: Queue,
}

/// A launch with its arguments, which a graph can keep.
#[derive(Clone)]
pub struct KernelCall {
    function: u64,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    arguments: Vec<Vec<u8>>,
    is_cooperative: bool,
}

enum Arguments {
    /// The address of an array that holds a pointer to each argument.
    Pointers(u64),
    Packed(Vec<u8>),
}

pub fn register(api: &mut Api) {
    api.add("cudaLaunchKernel cudaLaunchCooperativeKernel", launch_with_pointers);
    api.add("cudaLaunch", launch_packed);
    api.add("cuLaunchKernel", launch_from_driver);
    api.add("cuFuncSetBlockShape", set_block);
    api.add("cuFuncSetSharedSize", set_shared);
    api.add("cuParamSetSize", set_parameter_bytes);
    api.add("cuParamSeti", |call: &mut Call<'_>, function, offset, value: u32| {
        call.set_parameter(function, offset, &value.to_le_bytes())
    });
    api.add("cuParamSetv", set_parameter);
    api.add("cuLaunch", |call: &mut Call<'_>, function| {
        launch_grid(call, function, 1, 1, Queue::Blocking)
    });
    api.add_with_async("cuLaunchGrid", launch_grid);
    // A chip without doubles demotes them when the kernel loads them.
    api.add("cudaSetDoubleForDevice cudaSetDoubleForHost", |_: &mut Call<'_>| Ok(()));
}

fn threads_in(block: [u32; 3]) -> u32 {
    block.into_iter().fold(1, u32::saturating_mul)
}

impl Call<'_> {
    pub fn function(&mut self, handle: u64) -> Status<&mut Function> {
        let mut key = Some(handle);
        if !self.process.registry.functions.contains_key(&handle) {
            let functions = self.process.registry.functions.iter();
            let known = functions.map(|(&key, function)| (key, function.named.clone())).collect();
            key = self.find_registered(handle, &known);
        }
        key.and_then(|key| self.process.registry.functions.get_mut(&key))
            .ok_or_else(|| Code::InvalidDeviceFunction.because("that is not a kernel"))
    }

    pub fn kernel(&mut self, handle: u64) -> Status<Kernel> {
        let Named { module, name } = self.function(handle)?.named.clone();
        self.module(module)?.kernel(&name).map_err(|error| Code::InvalidDeviceFunction.with(error))
    }

    pub fn prefers_l1(&mut self, handle: u64) -> Status<bool> {
        Ok(match self.function(handle)?.cache_preference {
            0 => self.process.settings.cache_preference == PREFER_L1,
            own => own == PREFER_L1,
        })
    }

    pub fn has_unified_addresses(&self) -> bool {
        self.gpu.device().features().generic_addresses
    }

    fn launch(
        &mut self,
        handle: u64,
        configuration: &Configuration,
        arguments: &Arguments,
    ) -> Status {
        let stream = self.stream(configuration.queue)?;
        let kernel_call = self.describe_launch(handle, configuration, arguments)?;
        match self.is_capturing(stream) {
            true => self.capture(stream, Action::Kernel(kernel_call)),
            false => self.issue_launch(kernel_call, stream),
        }
    }

    fn describe_launch(
        &mut self,
        function: u64,
        &Configuration { grid, block, shared_bytes, .. }: &Configuration,
        arguments: &Arguments,
    ) -> Status<KernelCall> {
        let is_cooperative = self.name.contains("Cooperative");
        if is_cooperative {
            self.require_feature("barriers of a whole grid", |device| device.grid_barriers)?;
        }
        let kernel = self.kernel(function)?;
        let mut arguments = self.read_arguments(&kernel, arguments)?;
        self.translate_host_pointers(&mut arguments);
        let shared_bytes = shared_bytes.try_into().unwrap_or(u32::MAX);
        Ok(KernelCall { function, grid, block, shared_bytes, arguments, is_cooperative })
    }

    /// The launch that a `cudaKernelNodeParams` describes.
    pub fn read_kernel_node(&mut self, address: u64) -> Status<KernelCall> {
        let [gx, gy, gz, bx, by, bz, shared]: [u32; 7] = self.client.read(address + 8)?;
        let (grid, block, queue) = ([gx, gy, gz], [bx, by, bz], Queue::Blocking);
        let configuration = Configuration { grid, block, shared_bytes: shared.into(), queue };
        let (function, pointers) = (self.client.read(address)?, self.client.read(address + 40)?);
        self.describe_launch(function, &configuration, &Arguments::Pointers(pointers))
    }

    pub fn issue_launch(&mut self, kernel_call: KernelCall, stream: Stream) -> Status {
        let KernelCall { function, grid, block, shared_bytes, arguments, .. } = kernel_call;
        let kernel = self.kernel(function)?;
        let mut launch = Launch::new(grid, block).shared_bytes(shared_bytes).stream(stream);
        if self.prefers_l1(function)? {
            launch = launch.prefer_l1();
        }
        if kernel_call.is_cooperative {
            launch = launch.cooperative(self.grid_barrier(stream)?);
        }
        if !self.function(function)?.is_count_known {
            launch = self.fit_registers(launch, &kernel, threads_in(block));
        }
        launch = arguments.into_iter().map(Arg::Bytes).fold(launch, Launch::arg);
        let module = self.function(function)?.named.module;
        self.refresh_textures(module)?;
        self.gpu.launch(&kernel, &launch).map_err(|error| match error.cause() {
            Some(Cause::GridTooLarge) => Code::CooperativeLaunchTooLarge.with(error),
            _ => self.refusal(&kernel, block).with(error),
        })
    }

    /// The launches of a stream run one after another, so they can share one barrier.
    fn grid_barrier(&mut self, stream: Stream) -> Status<u64> {
        let known = self.process.settings.grid_barriers.get(&stream).copied();
        let is_live =
            |address: &u64| self.process.resources.contains_key(&Resource::Allocation(*address));
        if let Some(address) = known.filter(is_live) {
            return Ok(address);
        }
        let allocated = self.gpu.driver().allocate("the grid's barrier", 8);
        let (address, context) =
            (allocated.map_err(|error| Code::MemoryAllocation.with(error))?, self.context()?);
        self.process.resources.insert(Resource::Allocation(address), context);
        self.process.settings.grid_barriers.insert(stream, address);
        Ok(address)
    }

    fn read_arguments(&mut self, kernel: &Kernel, arguments: &Arguments) -> Status<Vec<Vec<u8>>> {
        let parameters = &kernel.compiled().parameters;
        let mut values: Vec<_> =
            parameters.iter().map(|parameter| vec![0; parameter.bytes as usize]).collect();
        match arguments {
            Arguments::Pointers(array) => {
                let addresses: Vec<u64> = self.client.read_many(*array, values.len())?;
                self.client.read_all(
                    addresses.into_iter().zip(values.iter_mut().map(Vec::as_mut_slice)),
                )?;
            }
            Arguments::Packed(bytes) => {
                for (parameter, value) in parameters.iter().zip(&mut values) {
                    let given = bytes
                        .get(parameter.offset as usize..)
                        .and_then(|rest| rest.get(..value.len()));
                    value.copy_from_slice(given.ok_or_else(|| {
                        let (name, needed) =
                            (kernel.display_name(), kernel.compiled().parameter_bytes);
                        Code::InvalidValue.because(format!(
                            "`{name}` takes {needed} bytes of arguments, not {}",
                            bytes.len()
                        ))
                    })?);
                }
            }
        }
        Ok(values)
    }

    /// With unified addresses a kernel may be given the host's own pointers to pinned memory, and to
    /// its end. Only those to registered memory and managed variables differ from the device's.
    fn translate_host_pointers(&self, arguments: &mut [Vec<u8>]) {
        let (pinned, mut last_block) = (&self.process.pinned, None);
        let words = arguments.iter_mut().flat_map(|argument| argument.as_chunks_mut().0);
        for word in words.filter(|_| self.has_unified_addresses()) {
            let address = u64::from_le_bytes(*word);
            let could_be_a_number = address < 1 << 32;
            if let Some(on_device) = self.process.managed.on_device(address) {
                *word = on_device.to_le_bytes();
                continue;
            }
            // The end of one block may be the start of the next. It goes with the pointer before it.
            let ends_here = last_block
                .filter(|&(start, block): &(u64, &PinnedBlock)| start + block.bytes == address);
            if let Some((start, block)) = ends_here.or(pinned.find(address, 0))
                && !could_be_a_number
            {
                *word = (block.address() + (address - start)).to_le_bytes();
                last_block = ends_here.is_none().then_some((start, block));
                self.server.unattended.lock().is_watched = true;
            }
        }
    }

    /// A block that the device could run, if not of this kernel, is out of resources.
    fn refusal(&self, kernel: &Kernel, block: [u32; 3]) -> Code {
        let (device, threads) = (self.gpu.device(), threads_in(block));
        let is_valid = (1..=device.max_block_threads).contains(&threads);
        let fit = occupancy(device, BlockResources::new(threads, kernel.registers(), 0));
        let lacks_registers =
            fit.blocks_per_sm == 0 && fit.limited_by.contains(&Limiter::Registers);
        let is_over_bounds = kernel.compiled().max_threads.is_some_and(|most| threads > most);
        if is_valid && (lacks_registers || is_over_bounds) {
            Code::LaunchOutOfResources
        } else {
            Code::InvalidConfiguration
        }
    }

    fn set_parameter(&mut self, function: u64, offset: u32, value: &[u8]) -> Status {
        let (parameters, end) =
            (&mut self.function(function)?.parameters, offset as usize + value.len());
        require(end <= MOST_PARAMETER_BYTES, Code::InvalidValue)?;
        parameters.resize(parameters.len().max(end), 0);
        parameters[offset as usize..end].copy_from_slice(value);
        Ok(())
    }

    fn read_packed(&mut self, address: u64, bytes: u64) -> Status<Vec<u8>> {
        require(bytes <= MOST_PARAMETER_BYTES as u64, Code::InvalidValue)?;
        self.client.read_many(address, bytes as usize)
    }
}

fn launch_with_pointers(
    call: &mut Call<'_>,
    function: u64,
    gx: u32,
    gy: u32,
    gz: u32,
    bx: u32,
    by: u32,
    bz: u32,
    shared_bytes: u64,
    queue: Queue,
    pointers: u64,
) -> Status {
    let configuration =
        Configuration { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, queue };
    call.launch(function, &configuration, &Arguments::Pointers(pointers))
}

fn launch_packed(
    call: &mut Call<'_>,
    function: u64,
    gx: u32,
    gy: u32,
    gz: u32,
    bx: u32,
    by: u32,
    bz: u32,
    shared_bytes: u64,
    queue: Queue,
    buffer: u64,
    bytes: u64,
) -> Status {
    let configuration =
        Configuration { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, queue };
    let arguments = Arguments::Packed(call.read_packed(buffer, bytes)?);
    call.launch(function, &configuration, &arguments)
}

fn launch_from_driver(
    call: &mut Call<'_>,
    function: u64,
    gx: u32,
    gy: u32,
    gz: u32,
    bx: u32,
    by: u32,
    bz: u32,
    shared_bytes: u32,
    queue: Queue,
    pointers: u64,
    mut extra: u64,
) -> Status {
    const BUFFER: u64 = 1;
    const BUFFER_SIZE: u64 = 2;
    if extra == 0 {
        return launch_with_pointers(
            call,
            function,
            gx,
            gy,
            gz,
            bx,
            by,
            bz,
            shared_bytes.into(),
            queue,
            pointers,
        );
    }
    require(pointers == 0, Code::InvalidValue)?;
    let (mut buffer, mut bytes) = (0, 0);
    while let key @ 1.. = call.client.read::<u64>(extra)? {
        let value: u64 = call.client.read(extra + 8)?;
        match key {
            BUFFER => buffer = value,
            // NVIDIA's own samples point this at an `int`, not the `size_t` that it should be.
            BUFFER_SIZE => bytes = call.client.read::<u32>(value)?.into(),
            _ => return Err(Code::InvalidValue.into()),
        }
        extra += 16;
    }
    launch_packed(call, function, gx, gy, gz, bx, by, bz, shared_bytes.into(), queue, buffer, bytes)
}

fn launch_grid(call: &mut Call<'_>, handle: u64, width: u32, height: u32, queue: Queue) -> Status {
    let Function { block, shared_bytes, parameters, .. } = call.function(handle)?.clone();
    let configuration =
        Configuration { grid: [width, height, 1], block, shared_bytes: shared_bytes.into(), queue };
    call.launch(handle, &configuration, &Arguments::Packed(parameters))
}

fn set_block(call: &mut Call<'_>, function: u64, x: u32, y: u32, z: u32) -> Status {
    call.function(function)?.block = [x, y, z];
    Ok(())
}

fn set_shared(call: &mut Call<'_>, function: u64, bytes: u32) -> Status {
    call.function(function)?.shared_bytes = bytes;
    Ok(())
}

fn set_parameter_bytes(call: &mut Call<'_>, function: u64, bytes: u32) -> Status {
    call.set_parameter(function, bytes, &[])
}

fn set_parameter(
    call: &mut Call<'_>,
    function: u64,
    offset: u32,
    value: u64,
    bytes: u32,
) -> Status {
    let value = call.read_packed(value, bytes.into())?;
    call.set_parameter(function, offset, &value)
}
