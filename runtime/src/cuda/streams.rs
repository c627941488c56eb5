//! Streams, and events, which measure simulated time.

use super::Call;
use super::calls::{Api, Queue, uses_own_stream};
use super::graphs::Point;
use super::resources::Resource;
use super::status::{Code, Status, require};
use fermisim_sim::driver::StreamKind;
use fermisim_sim::{Event, Stream};

/// `cudaStreamLegacy` and `cudaStreamPerThread`.
const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;
const NON_BLOCKING: u32 = 1;
/// As on Kepler there are two priorities, and the lower number is the higher.
const HIGH_PRIORITY: i32 = -1;
const DISABLE_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;

pub struct EventState {
    is_timed: bool,
    recorded: Option<Event>,
    /// Where it stands in a graph, if it was last recorded in a capture.
    captured: Option<Point>,
}

pub fn register(api: &mut Api) {
    api.add("cudaStreamCreate", |call: &mut Call<'_>, stream| create_stream(call, stream, 0));
    api.add("cudaStreamCreateWithFlags cuStreamCreate", create_stream);
    api.add("cudaStreamCreateWithPriority cuStreamCreateWithPriority", create_with_priority);
    api.add("cudaDeviceGetStreamPriorityRange cuCtxGetStreamPriorityRange", priority_range);
    api.add("cudaStreamGetPriority cuStreamGetPriority", priority);
    api.add("cudaStreamGetFlags cuStreamGetFlags", stream_flags);
    api.add("cudaStreamDestroy cuStreamDestroy", destroy_stream);
    api.add("cudaStreamSynchronize cuStreamSynchronize", synchronize_stream);
    api.add("cudaStreamQuery cuStreamQuery", query_stream);
    api.add("cudaStreamWaitEvent cuStreamWaitEvent", wait_event);
    api.add("cudaEventCreate", |call: &mut Call<'_>, event| create_event(call, event, 0));
    api.add("cudaEventCreateWithFlags cuEventCreate", create_event);
    api.add("cudaEventDestroy cuEventDestroy", destroy_event);
    api.add("cudaEventRecord cuEventRecord", record);
    api.add("cudaEventSynchronize cuEventSynchronize", synchronize_event);
    api.add("cudaEventQuery cuEventQuery", query_event);
    api.add("cudaEventElapsedTime cuEventElapsedTime", elapsed);
}

impl Call<'_> {
    /// Fails too if the device has stopped, since work given to a stream would never run.
    pub fn stream(&mut self, queue: Queue) -> Status<Stream> {
        self.check_device()?;
        self.look_for_host_touches()?;
        let stream = self.named_stream(queue)?;
        self.check_implicit_capture(stream).map(|()| stream)
    }

    /// The stream, for a call that gives it no work.
    pub fn named_stream(&mut self, queue: Queue) -> Status<Stream> {
        match queue {
            Queue::Stream(PER_THREAD) => self.own_stream(),
            Queue::Blocking | Queue::Stream(0) if uses_own_stream(self.name) => self.own_stream(),
            Queue::Blocking | Queue::Stream(0 | LEGACY) => Ok(Stream::DEFAULT),
            Queue::Stream(handle) => Ok(self.process.streams.get(handle).copied()?),
        }
    }

    /// The calling thread's own default stream, which is made when it is first used.
    fn own_stream(&mut self) -> Status<Stream> {
        let known = self.process.thread_streams.get(&self.thread).copied();
        let handle = match known.filter(|&handle| self.process.streams.get(handle).is_ok()) {
            Some(handle) => handle,
            None => self.add_stream(StreamKind::PerThread)?,
        };
        self.process.thread_streams.insert(self.thread, handle);
        Ok(self.process.streams.get(handle).copied()?)
    }

    /// Makes a stream, and returns its handle.
    pub fn add_stream(&mut self, kind: StreamKind) -> Status<u64> {
        let (context, stream) = (self.context()?, self.gpu.driver().create_stream(kind));
        let handle = self.process.streams.add(stream);
        self.process.resources.insert(Resource::Stream(handle), context);
        self.server.unattended.lock().open(stream, kind);
        Ok(handle)
    }

    fn recorded(&self, event: u64) -> Status<Option<Event>> {
        match self.process.events.get(event)? {
            EventState { captured: Some(_), .. } => Err(Code::CapturedEvent
                .because("the event was last recorded in a capture, where it only orders work")),
            EventState { recorded, .. } => Ok(recorded.clone()),
        }
    }

    fn add_stream_with(&mut self, made: u64, flags: u32) -> Status<Stream> {
        require(made != 0 && flags <= NON_BLOCKING, Code::InvalidValue)?;
        let kind =
            if flags == NON_BLOCKING { StreamKind::NonBlocking } else { StreamKind::Blocking };
        let handle = self.add_stream(kind)?;
        self.client.write(made, handle)?;
        self.named_stream(Queue::Stream(handle))
    }

    fn query(&mut self, event: &Event) -> Status {
        require(self.poll(event)?, Code::NotReady)
    }
}

fn create_stream(call: &mut Call<'_>, made: u64, flags: u32) -> Status {
    call.add_stream_with(made, flags).map(drop)
}

fn create_with_priority(call: &mut Call<'_>, made: u64, flags: u32, priority: i32) -> Status {
    call.require_feature("stream priorities", |device| device.stream_priorities)?;
    let stream = call.add_stream_with(made, flags)?;
    if priority <= HIGH_PRIORITY {
        call.gpu.driver().make_urgent(stream);
    }
    Ok(())
}

fn priority_range(call: &mut Call<'_>, least: u64, greatest: u64) -> Status {
    let highest = if call.gpu.device().stream_priorities { HIGH_PRIORITY } else { 0 };
    call.client.write_if_wanted(least, 0_i32)?;
    call.client.write_if_wanted(greatest, highest)
}

fn priority(call: &mut Call<'_>, stream: Queue, priority: u64) -> Status {
    let stream = call.named_stream(stream)?;
    let is_urgent = call.gpu.driver().is_urgent(stream);
    call.client.write(priority, if is_urgent { HIGH_PRIORITY } else { 0 })
}

fn stream_flags(call: &mut Call<'_>, stream: Queue, flags: u64) -> Status {
    let stream = call.stream(stream)?;
    let is_non_blocking = call.gpu.driver().stream_kind(stream) == StreamKind::NonBlocking;
    call.client.write(flags, if is_non_blocking { NON_BLOCKING } else { 0 })
}

fn destroy_stream(call: &mut Call<'_>, stream: u64) -> Status {
    call.release(Resource::Stream(stream))
}

fn synchronize_stream(call: &mut Call<'_>, stream: Queue) -> Status {
    let stream = call.stream(stream)?;
    call.refuse_in_capture(stream)?;
    call.wait_for_stream(stream)
}

fn query_stream(call: &mut Call<'_>, stream: Queue) -> Status {
    let stream = call.stream(stream)?;
    call.refuse_in_capture(stream)?;
    let end = call.gpu.record_event(stream);
    call.query(&end)
}

fn wait_event(call: &mut Call<'_>, stream: Queue, event: u64, flags: u32) -> Status {
    require(flags == 0, Code::InvalidValue)?;
    let stream = call.stream(stream)?;
    if let Some(point) = call.process.events.get(event)?.captured.clone() {
        return call.join_capture(stream, point);
    } else if let Some(event) = call.recorded(event)? {
        call.refuse_uncaptured_event(stream)?;
        call.gpu.wait_event(stream, &event);
    }
    Ok(())
}

fn create_event(call: &mut Call<'_>, event: u64, flags: u32) -> Status {
    let is_timed = flags & DISABLE_TIMING == 0;
    require(flags < 8 && !(is_timed && flags & INTERPROCESS != 0), Code::InvalidValue)?;
    let context = call.context()?;
    let handle = call.process.events.add(EventState { is_timed, recorded: None, captured: None });
    call.process.resources.insert(Resource::Event(handle), context);
    call.client.write(event, handle)
}

fn destroy_event(call: &mut Call<'_>, event: u64) -> Status {
    call.release(Resource::Event(event))
}

fn record(call: &mut Call<'_>, event: u64, stream: Queue) -> Status {
    let stream = call.stream(stream)?;
    let captured = call.point_in_capture(stream);
    let recorded = captured.is_none().then(|| call.gpu.record_event(stream));
    let event = call.process.events.get_mut(event)?;
    (event.recorded, event.captured) = (recorded, captured);
    Ok(())
}

fn synchronize_event(call: &mut Call<'_>, event: u64) -> Status {
    call.recorded(event)?.map_or(Ok(()), |event| call.wait_for(&event))
}

fn query_event(call: &mut Call<'_>, event: u64) -> Status {
    call.recorded(event)?.map_or(Ok(()), |event| call.query(&event))
}

fn elapsed(call: &mut Call<'_>, milliseconds: u64, start: u64, end: u64) -> Status {
    let timed = |event: u64| {
        require(call.process.events.get(event)?.is_timed, Code::InvalidResourceHandle)?;
        call.recorded(event)?.ok_or(Code::InvalidResourceHandle.into())
    };
    let (start, end): (Status<Event>, _) = (timed(start), timed(end));
    let (start, end) = (start?, end?);
    call.check_device()?;
    let mut time_us = |event: &Event| {
        if !call.gpu.driver().has_passed(event) {
            call.query(event)?;
        }
        Status::Ok(call.gpu.event_time_us(event).ok_or(Code::NotReady)?)
    };
    let (start, end) = (time_us(&start)?, time_us(&end)?);
    call.client.write(milliseconds, ((end - start) / 1000.0) as f32)
}
