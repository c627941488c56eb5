//! Events: their status, waiting for them, and their simulated times.

use super::Call;
use super::calls::Api;
use super::commands::Type;
use super::contexts::Context;
use super::info::{ListIn, Request, uint, unknown, word};
use super::objects::Kind;
use super::queues::Queue;
use super::status::{Code, Status, require};
use fermisim_sim::{Error, Stream};
use std::time::Duration;

pub const COMPLETE: i32 = 0;
pub const RUNNING: i32 = 1;
pub const SUBMITTED: i32 = 2;
const QUEUED: i32 = 3;

pub struct Event {
    pub kind: Type,
    /// Both are zero for a user event.
    pub queue: u64,
    pub number: u64,
    pub state: State,
    pub is_retired: bool,
    /// The objects that its command holds.
    pub uses: Vec<u64>,
    /// When it was enqueued, if its queue is profiled.
    queued: Option<Duration>,
}

pub enum State {
    Waiting,
    Submitted(Submission),
    /// A user event that has been set, or a command that has failed.
    Set(i32),
}

pub struct Submission {
    pub stream: Stream,
    pub time: Duration,
    /// The device's first launch or copy for it.
    pub first: Option<usize>,
    pub end: fermisim_sim::Event,
}

impl Kind for Event {
    const NOUN: &str = "event";
    const INVALID: Code = Code::InvalidEvent;
}

impl Event {
    fn new(kind: Type) -> Self {
        let (queue, number, is_retired, uses, queued) = Default::default();
        Self { kind, queue, number, state: State::Waiting, is_retired, uses, queued }
    }

    pub fn of_command(
        call: &mut Call<'_>,
        kind: Type,
        queue: u64,
        number: u64,
        uses: Vec<u64>,
    ) -> Status<Self> {
        let queued =
            call.get::<Queue>(queue)?.is_profiled().then(|| call.gpu.driver().host_clock());
        Ok(Self { queue, number, uses, queued, ..Self::new(kind) })
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.state, State::Waiting)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.state, State::Set(..0))
    }

    pub fn end(&self) -> Option<fermisim_sim::Event> {
        if let State::Submitted(submission) = &self.state {
            Some(submission.end.clone())
        } else {
            None
        }
    }
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateUserEvent", |call: &mut Call<'_>, context| {
        call.get::<Context>(context)?;
        call.add_object(Event::new(Type::User), Some(context))
    });
    api.add("clSetUserEventStatus", set_status);
    api.add_counting::<Event>("Event");
    api.add("clWaitForEvents", wait);
    api.add("clGetEventInfo", describe);
    api.add("clGetEventProfilingInfo", profile);
}

impl Call<'_> {
    /// Waits until these have ended, well or not.
    pub fn wait_for_events(&mut self, events: &[u64]) -> Status {
        events.iter().for_each(|&event| self.process.objects.hold(event));
        let status = events.iter().try_for_each(|&event| {
            self.wait_for_submission(event)?;
            self.get::<Event>(event)?.end().map_or(Ok(()), |end| self.wait_for(&end))
        });
        events.iter().for_each(|&event| self.process.objects.let_go(event));
        status
    }

    fn wait_for_submission(&mut self, event: u64) -> Status {
        while self.get::<Event>(event)?.is_waiting() {
            // A callback may be what sets the user event.
            let watched = self.process.first_watched();
            if watched.is_none() && self.process.is_alone(self.peer.threads()) {
                let error = Error::input("it would wait for ever for a user event that is not set");
                return Err(
                    Code::InvalidOperation.with(error.hint("call `clSetUserEventStatus` first"))
                );
            }
            watched.map_or(Ok(()), |end| self.wait_for(&end))?;
            self.process.catch_up(&mut self.gpu, self.server);
            self.nap();
        }
        Ok(())
    }

    pub fn check_success(&self, events: &[u64]) -> Status {
        match events.iter().any(|&event| self.get(event).is_ok_and(Event::has_failed)) {
            true => Err(Code::ExecStatusErrorForEventsInWaitList.into()),
            false => Ok(()),
        }
    }

    fn execution_status(&mut self, handle: u64) -> Status<i32> {
        let event: &Event = self.process.objects.get(handle)?;
        Ok(match (&event.state, event.end()) {
            (&State::Set(status), _) => status,
            (_, None) if event.kind == Type::User => SUBMITTED,
            (_, None) => QUEUED,
            (_, Some(end)) if self.gpu.driver().has_passed(&end) => {
                _ = self.gpu.synchronize_event(&end);
                COMPLETE
            }
            (_, Some(end)) => match self.poll(&end) {
                Ok(true) => COMPLETE,
                Ok(false) => SUBMITTED,
                Err(failure) => failure.code as i32,
            },
        })
    }
}

fn set_status(call: &mut Call<'_>, handle: u64, status: i32) -> Status {
    let event = call.get_mut::<Event>(handle)?;
    require(event.kind == Type::User, Code::InvalidEvent, "that is a command's event")?;
    require(status <= COMPLETE, Code::InvalidValue, "the status is CL_COMPLETE, or negative")?;
    require(event.is_waiting(), Code::InvalidOperation, "the event has been set already")?;
    (event.state, event.is_retired) = (State::Set(status), true);
    call.process.call_back(handle, &mut call.gpu);
    call.submit_ready();
    Ok(())
}

fn wait(call: &mut Call<'_>, list: ListIn) -> Status {
    let events = call.read_list(list, Code::InvalidValue)?;
    require(!events.is_empty(), Code::InvalidValue, "no event is given")?;
    for &event in &events {
        call.process.objects.get_beside::<Event>(event, events[0])?;
    }
    call.wait_for_events(&events)?;
    call.check_success(&events)
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let event = call.get::<Event>(handle)?;
    let value = match request.name {
        0x11d0 => word(event.queue),
        0x11d1 => uint(event.kind as u32),
        0x11d2 => uint(call.process.objects.references(handle)),
        0x11d3 => uint(call.execution_status(handle)? as u32),
        0x11d4 => word(call.process.objects.context(handle)),
        _ => return unknown(),
    };
    call.answer(request, &value)
}

fn profile(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let refuse = |problem: &str| Err(Code::ProfilingInfoNotAvailable.because(problem));
    let is_complete = call.execution_status(handle)? == COMPLETE;
    let event: &Event = call.process.objects.get(handle)?;
    let (queued, Submission { time, first, end, .. }) = match (event.queued, &event.state) {
        (Some(queued), State::Submitted(submission)) if is_complete => (queued, submission),
        (Some(_), _) => return refuse("the command has not ended"),
        (None, _) if event.kind == Type::User => return refuse("that is a user event"),
        (None, _) => return refuse("its queue was made without CL_QUEUE_PROFILING_ENABLE"),
    };
    let nanoseconds = |us: f64| ((1000.0 * us).round() as u64).max(time.as_nanos() as u64);
    let start = first.and_then(|first| call.gpu.driver().start_us(first));
    let end = call.gpu.event_time_us(end).unwrap_or_default();
    let value = match request.name {
        0x1280 => queued.as_nanos() as u64,
        0x1281 => time.as_nanos() as u64,
        0x1282 => nanoseconds(start.unwrap_or(end)),
        0x1283 => nanoseconds(end),
        _ => return unknown(),
    };
    call.answer(request, &word(value))
}
