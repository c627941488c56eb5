//! Command queues. One that keeps its order is a stream; the others take turns among several.

use super::Call;
use super::calls::Api;
use super::commands::{Command, Order, Type};
use super::contexts::Context;
use super::events::Event;
use super::info::{ListIn, Request, uint, unknown, word};
use super::objects::Kind;
use super::status::{Code, Status, require};
use fermisim_sim::driver::StreamKind;
use fermisim_sim::{Gpu, Stream};
use std::collections::{BTreeMap, VecDeque};

const OUT_OF_ORDER_EXEC_MODE_ENABLE: u64 = 1;
const PROFILING_ENABLE: u64 = 2;
pub const QUEUE_PROPERTIES: u64 = OUT_OF_ORDER_EXEC_MODE_ENABLE | PROFILING_ENABLE;
/// As many as Fermi runs kernels at once.
const STREAMS_OUT_OF_ORDER: usize = 16;

#[derive(Default)]
pub struct Queue {
    properties: u64,
    /// The one that was used last is at the back.
    streams: VecDeque<Stream>,
    /// The event of the last command that all later ones come after.
    pub barrier: Option<u64>,
    /// The events of its commands since then, by their order.
    pub since_barrier: BTreeMap<u64, u64>,
}

impl Kind for Queue {
    const NOUN: &str = "command queue";
    const INVALID: Code = Code::InvalidCommandQueue;
}

impl Queue {
    pub fn keeps_order(&self) -> bool {
        self.properties & OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn is_profiled(&self) -> bool {
        self.properties & PROFILING_ENABLE != 0
    }

    pub fn next_stream(&mut self, gpu: &mut Gpu) -> Stream {
        let most = if self.keeps_order() { 1 } else { STREAMS_OUT_OF_ORDER };
        let reused = (self.streams.len() >= most).then(|| self.streams.pop_front()).flatten();
        let stream = reused.unwrap_or_else(|| gpu.driver().create_stream(StreamKind::NonBlocking));
        self.streams.push_back(stream);
        stream
    }

    /// The events of all commands that nothing else in it comes after.
    pub fn ends(&self) -> Vec<u64> {
        self.barrier.into_iter().chain(self.since_barrier.values().copied()).collect()
    }
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateCommandQueue", create);
    api.add_maker("clCreateCommandQueueWithProperties", create_with_list);
    api.add_counting::<Queue>("CommandQueue");
    api.add("clGetCommandQueueInfo", describe);
    api.add("clSetCommandQueueProperty", set_property);
    // Commands are submitted as soon as they can be.
    api.add("clFlush", |call: &mut Call<'_>, queue| call.get::<Queue>(queue).map(drop));
    api.add("clFinish", finish);
    api.add("clEnqueueMarkerWithWaitList", |call: &mut Call<'_>, queue, order| {
        call.enqueue(Command::new(Type::Marker, queue, order))
    });
    api.add("clEnqueueBarrierWithWaitList", barrier);
    api.add("clEnqueueMarker", |call: &mut Call<'_>, queue, event: u64| {
        call.get::<Queue>(queue)?;
        require(event != 0, Code::InvalidValue, "the pointer to the event is null")?;
        call.enqueue(Command::new(Type::Marker, queue, Order { event, ..Order::NONE }))
    });
    api.add("clEnqueueBarrier", |call: &mut Call<'_>, queue| barrier(call, queue, Order::NONE));
    api.add("clEnqueueWaitForEvents", wait_for_events);
}

fn check_properties(properties: u64) -> Status {
    const ON_DEVICE: u64 = 4 | 8;
    let is_known = properties & !(QUEUE_PROPERTIES | ON_DEVICE) == 0;
    require(is_known, Code::InvalidValue, "a queue has no such property")?;
    require(properties & ON_DEVICE == 0, Code::InvalidQueueProperties, "the device has no queues")
}

fn create(call: &mut Call<'_>, context: u64, device: u64, properties: u64) -> Status<u64> {
    call.get::<Context>(context)?;
    call.check_device_id(device)?;
    require(properties <= QUEUE_PROPERTIES, Code::InvalidValue, "a queue has no such property")?;
    call.add_object(Queue { properties, ..Queue::default() }, Some(context))
}

/// From OpenCL 2.0, but today's headers lead programs to it.
fn create_with_list(call: &mut Call<'_>, context: u64, device: u64, list: u64) -> Status<u64> {
    let properties = match call.read_properties(list)?[..] {
        [] => 0,
        [[0x1093, properties]] => properties,
        _ => return Err(Code::InvalidValue.because("the only property is CL_QUEUE_PROPERTIES")),
    };
    check_properties(properties)?;
    create(call, context, device, properties)
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let (device, queue) = (call.device_id()?, call.get::<Queue>(handle)?);
    let value = match request.name {
        0x1090 => word(call.process.objects.context(handle)),
        0x1091 => word(device),
        0x1092 => uint(call.process.objects.references(handle)),
        0x1093 => word(queue.properties),
        _ => return unknown(),
    };
    call.answer(request, &value)
}

fn set_property(call: &mut Call<'_>, handle: u64, changed: u64, is_set: u32, old: u64) -> Status {
    check_properties(changed)?;
    barrier(call, handle, Order::NONE)?;
    let Queue { properties, .. } = call.get_mut(handle)?;
    let before = *properties;
    *properties = if is_set == 0 { before & !changed } else { before | changed };
    call.client.write_if_wanted(old, before)
}

fn finish(call: &mut Call<'_>, queue: u64) -> Status {
    let ends = call.get::<Queue>(queue)?.ends();
    call.wait_for_events(&ends)?;
    call.check_device()
}

fn barrier(call: &mut Call<'_>, queue: u64, order: Order) -> Status {
    call.enqueue(Command::new(Type::Barrier, queue, order))
}

fn wait_for_events(call: &mut Call<'_>, queue: u64, waits: ListIn) -> Status {
    call.get::<Queue>(queue)?;
    let events = call.read_list(waits, Code::InvalidValue)?;
    require(!events.is_empty(), Code::InvalidValue, "no event is given")?;
    events.into_iter().try_for_each(|event| call.get::<Event>(event).map(drop))?;
    barrier(call, queue, Order { waits, event: 0 })
}
