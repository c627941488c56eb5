//! Running kernels.

use super::Call;
use super::calls::Api;
use super::commands::{Command, Order, Type};
use super::device::{largest_work_group, lockstep_size, most_work_items};
use super::kernels::{Kernel, Value};
use super::queues::Queue;
use super::status::{Code, Failure, Status, require};
use fermisim_isa::machine::Space;
use fermisim_sim::driver::pointer;
use fermisim_sim::{Arg, Device, Error, Launch};
use fermisim_toolchain::compiler::MOST_WORK_ITEMS;

/// The size of group that we aim for if the program leaves it to us. It fills an SM of each generation.
const USUAL_GROUP: u32 = 256;

struct Range {
    dimensions: u32,
    offset: [u64; 3],
    global: [u64; 3],
    local: Option<[u64; 3]>,
}

pub fn register(api: &mut Api) {
    api.add("clEnqueueNDRangeKernel", over_range);
    api.add("clEnqueueTask", |call: &mut Call<'_>, queue, kernel, order| {
        let range = Range { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
        call.launch(Command::new(Type::Task, queue, order), queue, kernel, &range)
    });
    api.add("clEnqueueNativeKernel", |call: &mut Call<'_>, queue| {
        call.get::<Queue>(queue)?;
        Err(Code::InvalidOperation.because("the device runs no functions of the host"))
    });
}

/// For each dimension in turn, the largest divisor that still fits; in whole warps if that can be.
fn choose_local_size(global: [u64; 3], device: &Device, mut room: u32) -> [u64; 3] {
    let largest = largest_work_group(device);
    [0, 1, 2].map(|axis| {
        let sizes = 1..=room.min(largest[axis] as u32);
        let divisors = sizes.filter(|&size| global[axis].is_multiple_of(size.into()));
        let size =
            divisors.max_by_key(|size| size.is_multiple_of(lockstep_size(device))).unwrap_or(1);
        room /= size;
        size.into()
    })
}

impl Range {
    fn local_size(&self, kernel: &Kernel, device: &Device) -> Status<[u64; 3]> {
        let (global, largest) = (self.global, largest_work_group(device));
        let required = kernel.required_size().map(|size| size.map(u64::from));
        let chosen =
            || choose_local_size(global, device, USUAL_GROUP.min(kernel.largest_group(device)));
        let local = self.local.or(required).unwrap_or_else(chosen);
        let wrong = |problem: String| Err(Code::InvalidWorkGroupSize.because(problem));
        if let Some(required) = required.filter(|&required| required != local) {
            wrong(format!("the kernel requires groups of {required:?}, not {local:?}"))
        } else if (0..3).any(|axis| local[axis] == 0 || !global[axis].is_multiple_of(local[axis])) {
            let error = Error::input(format!(
                "the local size {local:?} does not divide the global size {global:?}"
            ));
            Err(Code::InvalidWorkGroupSize.with(error.hint("round the global size up")))
        } else if local.into_iter().fold(1, u64::saturating_mul) > most_work_items(device).into() {
            wrong(format!(
                "a group has at most {} work-items, not {local:?}",
                most_work_items(device)
            ))
        } else if (0..3).any(|axis| local[axis] > largest[axis]) {
            Err(Code::InvalidWorkItemSize
                .because(format!("a group is at most {largest:?}, not {local:?}")))
        } else {
            Ok(local)
        }
    }

    fn check(&self) -> Status {
        let limit = format!("a dimension has 1 to {MOST_WORK_ITEMS} work-items, with its offset");
        let is_size = |size: &u64| (1..=MOST_WORK_ITEMS).contains(size);
        require(self.global.iter().all(is_size), Code::InvalidGlobalWorkSize, &limit)?;
        let fits = |axis: usize| is_size(&self.global[axis].saturating_add(self.offset[axis]));
        require((0..3).all(fits), Code::InvalidGlobalOffset, &limit)
    }
}

impl Call<'_> {
    fn launch(&mut self, command: Command, queue: u64, handle: u64, range: &Range) -> Status {
        self.get::<Queue>(queue)?;
        let kernel: &Kernel = self.process.objects.get_beside(handle, queue)?;
        range.check()?;
        let local = range.local_size(kernel, self.gpu.device())?;
        let groups = [0, 1, 2].map(|axis| (range.global[axis] / local[axis]) as u32);
        let (local, offset) = (local.map(|size| size as u32), range.offset.map(|it| it as u32));
        let mut launch =
            Launch::new(groups, local).work_dimensions(range.dimensions).global_offset(offset);
        let mut uses = vec![handle];
        for index in 0..kernel.arguments.len() {
            let named = |failure: Failure| Failure {
                reason: failure
                    .reason
                    .map(|it| it.after(&format!("{}: ", kernel.argument_name(index as u32)))),
                ..failure
            };
            launch = launch.arg(self.argument(kernel, index, queue, &mut uses).map_err(named)?);
        }
        let code = kernel.code.clone();
        let launch = self.fit_registers(launch, &code, local.into_iter().product());
        self.enqueue(command.using(uses).doing(move |call, stream| {
            call.gpu
                .launch(&code, &launch.stream(stream))
                .map_err(|it| Code::OutOfResources.with(it))
        }))
    }

    fn argument(
        &self,
        kernel: &Kernel,
        index: usize,
        queue: u64,
        uses: &mut Vec<u64>,
    ) -> Status<Arg> {
        Ok(match kernel.arguments[index] {
            None => return Err(Code::InvalidKernelArgs.because("it has not been set")),
            Some(Value::Bytes(ref bytes)) => Arg::Bytes(bytes.clone()),
            Some(Value::Local(bytes)) => Arg::Local(bytes.try_into().unwrap_or(u32::MAX)),
            Some(Value::Memory(handle)) => {
                let memory = self.usable(handle, queue)?;
                uses.push(handle);
                match (memory.image, kernel.code.compiled().parameters[index].points_to) {
                    (Some(image), _) => Arg::Image(image.texture(memory.address)),
                    (None, Some(Space::Const)) => {
                        Arg::Constant(pointer(memory.address), memory.bytes)
                    }
                    (None, _) => pointer(memory.address).into(),
                }
            }
        })
    }
}

fn over_range(
    call: &mut Call<'_>,
    [queue, kernel]: [u64; 2],
    dimensions: u32,
    [offset, global, local]: [u64; 3],
    order: Order,
) -> Status {
    call.get::<Queue>(queue)?;
    call.get::<Kernel>(kernel)?;
    require(
        (1..=3).contains(&dimensions),
        Code::InvalidWorkDimension,
        "there are 1 to 3 dimensions",
    )?;
    let mut sizes = |address: u64, otherwise: u64| {
        let given = (address != 0)
            .then(|| call.client.read_many(address, dimensions as usize))
            .transpose()?;
        Status::Ok(
            given.map(|given| [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(otherwise))),
        )
    };
    let (offset, global) =
        (sizes(offset, 0)?.unwrap_or_default(), sizes(global, 1)?.unwrap_or_default());
    let range = Range { dimensions, offset, global, local: sizes(local, 1)? };
    call.launch(Command::new(Type::NdRangeKernel, queue, order), queue, kernel, &range)
}
