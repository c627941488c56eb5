//! A command's life. It *waits* here while it depends on a user event that is not set, since the
//! device's engines would hold up all else behind it. Then it is *submitted* to a stream. It is
//! *retired* once the host's clock has passed its end, and lets go of the objects that it used.

use super::Call;
use super::events::{Event, State, Submission};
use super::info::ListIn;
use super::process::ClProcess;
use super::queues::Queue;
use super::status::{Code, Status};
use crate::server::{Argument, Process};
use fermisim_sim::{Gpu, Stream};
use std::collections::{BTreeMap, VecDeque};

/// `cl_command_type`
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    NdRangeKernel = 0x11f0,
    Task = 0x11f1,
    ReadBuffer = 0x11f3,
    WriteBuffer = 0x11f4,
    CopyBuffer = 0x11f5,
    ReadImage = 0x11f6,
    WriteImage = 0x11f7,
    CopyImage = 0x11f8,
    CopyImageToBuffer = 0x11f9,
    CopyBufferToImage = 0x11fa,
    MapBuffer = 0x11fb,
    MapImage = 0x11fc,
    UnmapMemObject = 0x11fd,
    Marker = 0x11fe,
    AcquireGlObjects = 0x11ff,
    ReleaseGlObjects = 0x1200,
    ReadBufferRect = 0x1201,
    WriteBufferRect = 0x1202,
    CopyBufferRect = 0x1203,
    User = 0x1204,
    Barrier = 0x1205,
    MigrateMemObjects = 0x1206,
    FillBuffer = 0x1207,
    FillImage = 0x1208,
}

/// The last arguments of a command: the events that it waits for, and where its own goes.
#[derive(Clone, Copy)]
pub struct Order {
    pub waits: ListIn,
    pub event: u64,
}

impl Order {
    pub const NONE: Self = Self { waits: ListIn { count: 0, items: 0 }, event: 0 };
}

impl Argument for Order {
    const WORDS: usize = 3;

    fn from_words(words: &[u64]) -> Self {
        Self { waits: ListIn::from_words(words), event: words[2] }
    }
}

type Work = Box<dyn FnOnce(&mut Call<'_>, Stream) -> Status + Send>;

pub struct Command {
    kind: Type,
    queue: u64,
    order: Order,
    is_blocking: bool,
    uses: Vec<u64>,
    work: Work,
}

impl Command {
    /// One that does nothing.
    pub fn new(kind: Type, queue: u64, order: Order) -> Self {
        let work = Box::new(|_: &mut Call<'_>, _| Ok(()));
        Self { kind, queue, order, is_blocking: false, uses: Vec::new(), work }
    }

    pub fn blocking(self, is_blocking: u32) -> Self {
        Self { is_blocking: is_blocking != 0, ..self }
    }

    /// Keeps these objects alive until it has ended.
    pub fn using(self, objects: impl Into<Vec<u64>>) -> Self {
        Self { uses: objects.into(), ..self }
    }

    pub fn doing(
        self,
        work: impl FnOnce(&mut Call<'_>, Stream) -> Status + Send + 'static,
    ) -> Self {
        Self { work: Box::new(work), ..self }
    }
}

struct Waiting {
    name: String,
    event: u64,
    /// The events that its call has named, and those that its queue puts before it.
    named: Vec<u64>,
    before: Vec<u64>,
    work: Work,
}

#[derive(Default)]
pub struct Commands {
    count: u64,
    waiting: Vec<Waiting>,
    /// The events of those that are not retired, in each stream's order.
    submitted: BTreeMap<Stream, VecDeque<u64>>,
}

impl Call<'_> {
    pub fn enqueue(&mut self, command: Command) -> Status {
        let Command { kind, queue, order, is_blocking, uses, work } = command;
        self.get::<Queue>(queue)?;
        let named = self.read_list(order.waits, Code::InvalidEventWaitList)?;
        for &event in &named {
            if self.get::<Event>(event).is_err() {
                return Err(Code::InvalidEventWaitList.because("one of them is no live event"));
            }
            self.process.objects.get_beside::<Event>(event, queue)?;
        }
        self.check_device()?;

        let Queue { barrier, .. } = *self.get(queue)?;
        let is_a_join = matches!(kind, Type::Marker | Type::Barrier) && named.is_empty();
        let before =
            if is_a_join { self.get::<Queue>(queue)?.ends() } else { Vec::from_iter(barrier) };
        self.process.commands.count += 1;
        let event = Event::of_command(self, kind, queue, self.process.commands.count, uses)?;
        let event = self.add_object(event, Some(queue))?;
        self.process.hold_for(event, named.iter().chain(&before));
        let waiting = Waiting { name: self.name.into(), event, named, before, work };
        let mut status = Ok(());
        if self.is_ready(&waiting) {
            status = self.submit(waiting);
        } else {
            self.process.commands.waiting.push(waiting);
        }
        if status.is_ok() {
            self.process.put_last(queue, event)?;
        }
        if status.is_ok() && is_blocking {
            status = self.wait_for_events(&[event]).and_then(|()| self.check_success(&[event]));
        }
        if status.is_err() || order.event == 0 {
            self.process.objects.release(event);
            return status;
        }
        self.client.write(order.event, event)
    }

    fn is_ready(&self, Waiting { named, before, .. }: &Waiting) -> bool {
        let is_waiting = |&event| self.get(event).is_ok_and(Event::is_waiting);
        !named.iter().chain(before).any(is_waiting)
    }

    /// Submits the commands that no longer wait. Each can only have waited for earlier ones.
    pub fn submit_ready(&mut self) {
        for waiting in std::mem::take(&mut self.process.commands.waiting) {
            if !self.is_ready(&waiting) {
                self.process.commands.waiting.push(waiting);
            } else if let (name, Err(failure)) = (waiting.name.clone(), self.submit(waiting)) {
                ClProcess::explain(&name, failure, &mut self.server.messages.lock());
            }
        }
    }

    fn submit(&mut self, Waiting { event, named, before, work, .. }: Waiting) -> Status {
        let has_failed = |&event| self.get(event).is_ok_and(Event::has_failed);
        let outcome = match named.iter().any(has_failed) {
            true => Ok(State::Set(Code::ExecStatusErrorForEventsInWaitList as i32)),
            false => self.issue(event, named.iter().chain(&before), work).map(State::Submitted),
        };
        named.into_iter().chain(before).for_each(|other| self.process.objects.let_go(other));
        let status = outcome.as_ref().map(drop).map_err(Clone::clone);
        let state = outcome.unwrap_or_else(|failure| State::Set(failure.code as i32));
        let stream =
            if let State::Submitted(submission) = &state { Some(submission.stream) } else { None };
        self.get_mut::<Event>(event)?.state = state;
        match stream {
            Some(stream) => {
                self.process.commands.submitted.entry(stream).or_default().push_back(event)
            }
            None => self.process.retire(event, &mut self.gpu),
        }
        status
    }

    fn issue<'e>(
        &mut self,
        event: u64,
        dependencies: impl Iterator<Item = &'e u64>,
        work: Work,
    ) -> Status<Submission> {
        let (queue, uses) = self.get(event).map(|it: &Event| (it.queue, it.uses.clone()))?;
        let stream = self.process.objects.get_mut::<Queue>(queue)?.next_stream(&mut self.gpu);
        for &other in dependencies {
            if let State::Submitted(other) = &self.process.objects.get::<Event>(other)?.state
                && other.stream != stream
            {
                self.gpu.wait_event(stream, &other.end);
            }
        }
        let time = self.gpu.driver().host_clock();
        uses.into_iter().try_for_each(|object| self.upload_if_new(object, stream))?;
        let first = self.gpu.driver().next_command();
        work(self, stream)?;
        let first = Some(first).filter(|&first| first != self.gpu.driver().next_command());
        Ok(Submission { stream, time, first, end: self.gpu.record_event(stream) })
    }
}

impl ClProcess {
    /// A new command holds its event and what it uses until it is retired, and the events that it
    /// depends on until it is submitted.
    fn hold_for<'e>(&mut self, event: u64, dependencies: impl Iterator<Item = &'e u64>) {
        let uses = self.objects.get(event).map_or(Vec::new(), |event: &Event| event.uses.clone());
        for object in uses.into_iter().chain(dependencies.copied()).chain([event]) {
            self.objects.hold(object);
        }
    }

    /// A queue names only events that are not retired, so it need not hold them.
    fn put_last(&mut self, queue: u64, event: u64) -> Status {
        let &Event { kind, number, is_retired, .. } = self.objects.get(event)?;
        let queue: &mut Queue = self.objects.get_mut(queue)?;
        match queue.keeps_order() || kind == Type::Barrier {
            _ if is_retired => {}
            true => queue.barrier = Some(event),
            false => _ = queue.since_barrier.insert(number, event),
        }
        Ok(())
    }

    /// Retires the commands that the host's clock has passed, or all if the device has stopped.
    pub fn retire_ended(&mut self, gpu: &mut Gpu) {
        let (has_stopped, mut ended) = (gpu.driver().known_failure().is_err(), Vec::new());
        self.commands.submitted.retain(|_, events| {
            while let Some(&handle) = events.front()
                && let Ok(Event { state, .. }) = self.objects.get_mut(handle)
            {
                match state {
                    State::Submitted(it) if gpu.driver().has_passed(&it.end) => {}
                    _ if has_stopped => *state = State::Set(Code::OutOfResources as i32),
                    _ => break,
                }
                ended.extend(events.pop_front());
            }
            !events.is_empty()
        });
        ended.into_iter().for_each(|event| self.retire(event, gpu));
    }

    fn retire(&mut self, handle: u64, gpu: &mut Gpu) {
        let Ok(event) = self.objects.get_mut::<Event>(handle) else { return };
        event.is_retired = true;
        let (queue, number, uses) = (event.queue, event.number, std::mem::take(&mut event.uses));
        if let Ok(queue) = self.objects.get_mut::<Queue>(queue) {
            queue.barrier.take_if(|barrier| *barrier == handle);
            queue.since_barrier.remove(&number);
        }
        self.call_back(handle, gpu);
        uses.into_iter().chain([handle]).for_each(|object| self.objects.let_go(object));
    }
}
