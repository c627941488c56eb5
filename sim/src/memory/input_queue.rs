//! The requests that wait at a partition, in the order in which they have passed its port.

use super::request::{Request, RequestKind};
use super::write_port::WritePort;
use crate::base::{Cycle, Event, TICKS_PER_CYCLE, sort_events};
use crate::device::Device;
use std::ops::Range;

/// Requests that have arrived. Here `arrives` is the tick at which each has passed the port.
#[derive(Default)]
struct Fifo {
    requests: Vec<Request>,
    /// So many at the front have left.
    taken: usize,
}

pub struct InputQueue {
    /// Requests that have been sent, but have not arrived.
    on_their_way: Vec<Request>,
    arrivals: Vec<Event>,
    scratch: Vec<Event>,
    writes: Fifo,
    others: Fifo,
    port: WritePort,
}

impl Fifo {
    #[inline(always)]
    fn first(&self) -> Option<&Request> {
        self.requests.get(self.taken)
    }

    /// Only once half have left, so that a long queue is not moved in every quantum.
    #[inline(always)]
    fn drop_taken(&mut self) {
        if 2 * self.taken >= self.requests.len() {
            self.requests.drain(..std::mem::take(&mut self.taken));
        }
    }
}

impl InputQueue {
    pub fn new(device: &Device) -> Self {
        Self {
            on_their_way: Vec::new(),
            arrivals: Vec::new(),
            scratch: Vec::new(),
            writes: Fifo::default(),
            others: Fifo::default(),
            port: WritePort::new(device),
        }
    }

    /// How many have arrived, and wait.
    pub fn waiting(&self) -> usize {
        [&self.writes, &self.others].iter().map(|fifo| fifo.requests.len() - fifo.taken).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.on_their_way.is_empty() && self.first().is_none()
    }

    /// Takes what the SMs have `sent`, and lines up all that arrives in the quantum, in the order
    /// of time, SM and sequence. No order of the host's threads can change that.
    #[inline(always)]
    pub fn receive<'a>(
        &mut self,
        sent: impl Iterator<Item = &'a [Request]>,
        quantum: &Range<Cycle>,
    ) {
        let Self { on_their_way, arrivals, scratch, writes, others, port } = self;
        for requests in sent {
            on_their_way.extend(requests.iter().copied());
        }
        arrivals.clear();
        for (number, request) in on_their_way.iter().enumerate() {
            if request.arrives < quantum.end {
                arrivals.push(Event::new(request.arrives - quantum.start, number));
            }
        }
        sort_events(arrivals, scratch);
        writes.drop_taken();
        others.drop_taken();
        for event in &*arrivals {
            let request = on_their_way[event.number()];
            let (fifo, arrives) = match request.kind {
                RequestKind::Write(_) => (&mut *writes, port.pass(&request)),
                _ => (&mut *others, request.arrives * TICKS_PER_CYCLE),
            };
            fifo.requests.push(Request { arrives, ..request });
        }
        if arrivals.len() == on_their_way.len() {
            on_their_way.clear();
        } else {
            on_their_way.retain(|request| request.arrives >= quantum.end);
        }
    }

    /// The oldest request. It `arrives` at the tick from which the partition can take it.
    #[inline(always)]
    pub fn first(&self) -> Option<&Request> {
        match (self.writes.first(), self.others.first()) {
            (Some(write), Some(other)) => {
                Some(std::hint::select_unpredictable(other.arrives < write.arrives, other, write))
            }
            (write, other) => write.or(other),
        }
    }

    /// Removes the `first` request.
    #[inline(always)]
    pub fn remove(&mut self, first: &Request) {
        let is_write = matches!(first.kind, RequestKind::Write(_));
        self.writes.taken += usize::from(is_write);
        self.others.taken += usize::from(!is_write);
    }
}
