//! The way of requests out of an SM. Each needs an entry until it is answered: an MSHR, one of the
//! texture unit's own, or a write buffer. A request that finds none free, or no way in L1, waits
//! here, and until it has left no memory instruction issues.

use super::credits::Credits;
use super::crossbar_port::CrossbarPort;
use super::mshrs::{Mshrs, RequestId};
use super::tlb::Tlb;
use crate::base::{Cycle, Ready};
use crate::device::Device;
use crate::memory::{Answer, Request, RequestKind};
use std::collections::VecDeque;
use std::ops::Range;

/// The kinds of entry. A request's tag has its kind in the low bits, and above them its MSHR.
const READ: u32 = 0;
const TEXELS: u32 = 1;
const WRITE: u32 = 2;
const KIND_BITS: u32 = 2;

pub struct RequestQueue {
    /// By kind of entry.
    credits: [Credits; 3],
    /// Requests that cannot leave in this quantum, the oldest first, each with the read that it must
    /// wait for.
    stalled: VecDeque<(Request, Option<RequestId>)>,
    /// When the last request that has left could do so. No later one leaves sooner.
    last_left: Cycle,
    tlb: Tlb,
    port: CrossbarPort,
}

impl RequestQueue {
    pub fn new(device: &Device) -> Self {
        Self {
            credits: [device.l1_mshrs, device.texture_mshrs, device.write_buffers]
                .map(Credits::new),
            stalled: VecDeque::new(),
            last_left: 0,
            tlb: Tlb::new(device),
            port: CrossbarPort::new(device),
        }
    }

    /// The tag for a request of `kind` that has the MSHR `index`, unless it writes.
    #[inline(always)]
    pub fn tag(kind: RequestKind, index: u32) -> u32 {
        match kind {
            RequestKind::Read | RequestKind::Atomic(..) => index << KIND_BITS | READ,
            RequestKind::Texels => index << KIND_BITS | TEXELS,
            RequestKind::Write(_) => WRITE,
        }
    }

    /// How many requests are under way, and how many are stalled.
    pub fn lengths(&self) -> (u64, u64) {
        (self.credits.iter().map(Credits::in_use).sum::<usize>() as u64, self.stalled.len() as u64)
    }

    /// From when another memory instruction may issue.
    #[inline(always)]
    pub fn room_at(&self) -> Cycle {
        if self.stalled.is_empty() { self.last_left } else { Ready::UNKNOWN }
    }

    /// Lets no request leave before `cycle`.
    fn hold_until(&mut self, cycle: Cycle) {
        self.last_left = self.last_left.max(cycle);
    }

    /// Adds `request` to `sent`, now or in a later quantum, but not before the read `after` has
    /// completed. So far it `arrives` when it is issued.
    #[inline(always)]
    pub fn send(
        &mut self,
        request: Request,
        after: Option<RequestId>,
        mshrs: &Mshrs,
        sent: &mut Vec<Request>,
    ) {
        if !(self.stalled.is_empty() && self.try_to_send(request, after, mshrs, sent)) {
            self.stalled.push_back((request, after));
        }
    }

    #[inline(always)]
    fn try_to_send(
        &mut self,
        mut request: Request,
        after: Option<RequestId>,
        mshrs: &Mshrs,
        sent: &mut Vec<Request>,
    ) -> bool {
        let has_way = after.map_or(0, |read| mshrs.completion(read));
        if has_way == Ready::UNKNOWN {
            return false;
        }
        let Some(has_entry) = self.credits[kind_of(request.sender.tag)].take() else {
            return false;
        };
        self.hold_until(has_way.max(has_entry));
        let leaves = self.port.book(&request, request.arrives.max(self.last_left));
        request.arrives = leaves + Cycle::from(self.tlb.delay(request.line));
        sent.push(request);
        true
    }

    /// Frees the entry of a request that has been answered. Returns its MSHR, unless it wrote.
    #[inline(always)]
    pub fn release(&mut self, Answer { done, tag }: Answer) -> Option<u32> {
        self.credits[kind_of(tag)].give_back(done);
        (tag != WRITE).then_some(tag >> KIND_BITS)
    }

    /// Starts a quantum, once memory's answers are in, and sends what can leave in it.
    #[inline(always)]
    pub fn open_quantum(&mut self, quantum: &Range<Cycle>, mshrs: &Mshrs, sent: &mut Vec<Request>) {
        for credits in &mut self.credits {
            credits.open_quantum(quantum);
        }
        while let Some(&(request, after)) = self.stalled.front() {
            self.hold_until(quantum.start);
            if !self.try_to_send(request, after, mshrs, sent) {
                break;
            }
            self.stalled.pop_front();
        }
    }
}

#[inline(always)]
fn kind_of(tag: u32) -> usize {
    (tag & ((1 << KIND_BITS) - 1)) as usize
}

#[test]
fn with_one_mshr_each_read_leaves_when_the_last_is_back() {
    let mut device = Device::named("gtx480").unwrap();
    device.set("l1_mshrs", "1").unwrap();
    device.set("tlb_l2_miss_cycles", "0").unwrap();
    let (mut queue, mshrs, mut sent) = (RequestQueue::new(&device), Mshrs::default(), Vec::new());
    queue.open_quantum(&(0..300), &mshrs, &mut sent);
    for _ in 0..2 {
        queue.send(
            Request { arrives: 10, sectors: 1, ..Request::default() },
            None,
            &mshrs,
            &mut sent,
        );
    }
    assert_eq!((sent.len(), queue.room_at()), (1, Ready::UNKNOWN));

    assert_eq!(queue.release(Answer { done: 650, tag: sent[0].sender.tag }), Some(0));
    queue.open_quantum(&(300..600), &mshrs, &mut sent);
    assert_eq!(sent.len(), 1);
    queue.open_quantum(&(600..900), &mshrs, &mut sent);
    assert_eq!((sent[1].arrives, queue.room_at()), (650, 650));
}
