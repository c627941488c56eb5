//! A memory partition: a port on the crossbar, a slice of L2 if the chip has one, an atomic unit and
//! a DRAM channel. It touches nothing but its own state, so partitions run in parallel.
//!
//! It takes requests in the order of their arrival. One that needs an MSHR or room in DRAM's queue,
//! and finds none, holds up all behind it. All times here are in ticks.

use super::atomic_unit::AtomicUnit;
use super::cache::Cache;
use super::crossbar::Network;
use super::dram::{Dram, NEVER, Served};
use super::input_queue::InputQueue;
use super::l2::{L2Cache, Lookup};
use super::l2_mshrs::{FillId, L2Mshrs, Waiter};
use super::replies::Replies;
use super::request::{Request, RequestKind, Sender, Traffic, Transaction};
use crate::base::{
    Counter, Cycle, Error, LINE_BYTES, LaunchSlot, Result, SECTOR_BYTES, TICKS_PER_CYCLE,
};
use crate::device::Device;
use std::ops::Range;

const TEXTURE_L2_WAYS: u32 = 8;

pub struct Partition {
    number: usize,
    input: InputQueue,
    /// When it can take the next request.
    free: u64,
    l2: L2Cache,
    texture_l2: L2Cache,
    mshrs: L2Mshrs,
    atomic_unit: AtomicUnit,
    dram: Dram,
    pub replies: Replies,
    /// What a policy has done wrong.
    pub failure: Option<Error>,
    l2_sector_ticks: u64,
    l2_latency: u64,
    dram_latency: u64,
    texture_l2_latency: u64,
    texture_miss_ticks: u64,
}

impl Partition {
    pub fn new(number: u32, device: &Device) -> Self {
        let ticks = |cycles: u32| u64::from(cycles) * TICKS_PER_CYCLE;
        let texture_lines = device.texture_l2_partition_bytes / LINE_BYTES as u32;
        Self {
            number: number as usize,
            input: InputQueue::new(device),
            free: 0,
            l2: L2Cache::new(
                Cache::with_shape(device.l2_shape()),
                device.l2_dirty_share,
                device.ecc,
            ),
            texture_l2: L2Cache::new(Cache::new(texture_lines, TEXTURE_L2_WAYS), 0.0, false),
            mshrs: L2Mshrs::new(device),
            atomic_unit: AtomicUnit::new(device),
            dram: Dram::new(number, device),
            replies: Replies::new(device),
            failure: None,
            l2_sector_ticks: ticks(SECTOR_BYTES) / u64::from(device.l2_bytes_per_cycle),
            l2_latency: ticks(device.l2_latency),
            dram_latency: ticks(device.dram_latency),
            texture_l2_latency: ticks(device.texture_l2_latency),
            texture_miss_ticks: ticks(device.texture_miss_cycles),
        }
    }

    /// Whether it has work left from earlier quanta.
    pub fn is_busy(&self) -> bool {
        !self.input.is_empty() || self.dram.next_decision != NEVER
    }

    /// The requests that wait for L2, and those that wait for DRAM.
    pub fn queue_lengths(&self) -> (u64, u64) {
        (self.input.waiting() as u64, self.dram.waiting.into())
    }

    /// Runs a quantum, for which the SMs have sent `requests`. No latency is shorter than a quantum,
    /// so whatever it has not answered by the end completes after the next one.
    #[inline(always)]
    pub fn run(&mut self, requests: &Network<Request>, quantum: Range<Cycle>) {
        self.replies.outbox.clear();
        self.input.receive(requests.deliveries(self.number), &quantum);
        let ran = self.run_until(quantum.end * TICKS_PER_CYCLE);
        if let Err(error) = ran.and_then(|()| self.l2.check_policy()) {
            self.failure = Some(error);
        }
    }

    /// Takes requests and lets DRAM decide, whichever is due first.
    #[inline(always)]
    fn run_until(&mut self, end: u64) -> Result<()> {
        while let Some(&request) = self.input.first()
            && let Some(now) = self.wait_for_turn(&request, end)?
        {
            self.input.remove(&request);
            self.take(request, now);
        }
        while self.dram.next_decision < end {
            self.let_dram_decide()?;
        }
        Ok(())
    }

    /// Lets DRAM go on until `request` can be taken, and says when that is, if before `end`.
    #[inline(always)]
    fn wait_for_turn(&mut self, request: &Request, end: u64) -> Result<Option<u64>> {
        // Nothing that DRAM does changes a tag.
        let mut would_hit = None;
        loop {
            let mut due = request.arrives.max(self.free);
            if due <= self.dram.next_decision
                && let room = self.room_at()
                && room > due
                && !*would_hit.get_or_insert_with(
                    #[inline(always)]
                    || self.cache_for(request).would_hit(request),
                )
            {
                due = room;
            }
            if due.min(self.dram.next_decision) >= end {
                return Ok(None);
            } else if due <= self.dram.next_decision {
                return Ok(Some(due));
            }
            self.let_dram_decide()?;
        }
    }

    /// From when a miss finds all that it needs, unless that waits for DRAM to serve something.
    #[inline(always)]
    fn room_at(&self) -> u64 {
        self.mshrs.free_at().filter(|_| self.dram.has_room()).unwrap_or(NEVER)
    }

    #[inline(always)]
    fn cache_for(&self, request: &Request) -> &L2Cache {
        if self.is_for_texture_l2(request) { &self.texture_l2 } else { &self.l2 }
    }

    #[inline(always)]
    fn is_for_texture_l2(&self, request: &Request) -> bool {
        request.kind == RequestKind::Texels && !self.texture_l2.is_absent()
    }

    #[inline(always)]
    fn let_dram_decide(&mut self) -> Result<()> {
        // A request that has been waiting for room gets it no sooner than this.
        self.free = self.free.max(self.dram.next_decision);
        let Some(Served { access, start, was_row_hit }) = self.dram.decide()? else {
            return Ok(());
        };
        if let Some(launch) = access.launch {
            let counter = if was_row_hit { Counter::DramRowHits } else { Counter::DramRowMisses };
            self.replies.counters(launch)[counter] += 1;
        }
        if let Some(fill) = access.fill {
            self.mshrs.complete(fill, start, &mut self.replies);
        }
        Ok(())
    }

    #[inline(always)]
    fn take(&mut self, request: Request, now: u64) {
        self.free = now;
        let extra = match request.kind {
            RequestKind::Read | RequestKind::Write(_) => 0,
            RequestKind::Texels => self.texture_miss_ticks,
            RequestKind::Atomic(lanes, collisions) => {
                let delay = self.atomic_unit.delay(request.line, lanes, collisions, now);
                self.replies.counters(request.sender.launch)[Counter::AtomicQueueCycles] +=
                    delay / TICKS_PER_CYCLE;
                delay
            }
        };
        if self.is_for_texture_l2(&request) {
            self.through_texture_l2(request, now);
        } else if self.l2.is_absent() {
            self.straight_to_dram(request, extra, now);
        } else {
            self.through_l2(request, extra, now);
        }
    }

    #[inline(always)]
    fn through_l2(&mut self, request: Request, extra: u64, now: u64) {
        let Request { sender, sectors, kind, .. } = request;
        self.free += u64::from(sectors.count_ones()) * self.l2_sector_ticks;
        let lookup = self.l2.access(&request, || self.mshrs.allocate());
        self.send_to_dram(&request, &lookup, now);
        if let RequestKind::Write(_) = kind {
            return self.replies.answer(sender, now + self.l2_latency);
        }
        let counter = if lookup.missing == 0 { Counter::L2Hits } else { Counter::L2Misses };
        self.replies.counters(sender.launch)[counter] += 1;
        let waiter = Waiter { sender, as_hit: now + self.l2_latency + extra, extra };
        self.mshrs.merge(lookup.fill, waiter, &mut self.replies);
    }

    #[inline(never)]
    fn through_texture_l2(&mut self, request: Request, now: u64) {
        let (sender, extra) = (request.sender, self.texture_miss_ticks);
        let lookup = self.texture_l2.access(&request, || self.mshrs.allocate());
        self.send_to_dram(&request, &lookup, now);
        let counter =
            if lookup.missing == 0 { Counter::TextureL2Hits } else { Counter::TextureL2Misses };
        self.replies.counters(sender.launch)[counter] += 1;
        let waiter = Waiter { sender, as_hit: now + self.texture_l2_latency, extra };
        self.mshrs.merge(lookup.fill, waiter, &mut self.replies);
    }

    /// With no cache, an atomic both reads and writes DRAM.
    #[inline(always)]
    fn straight_to_dram(&mut self, request: Request, extra: u64, now: u64) {
        let Request { line, sectors, sender, kind, .. } = request;
        if let RequestKind::Write(_) = kind {
            self.replies.answer(sender, now + self.dram_latency);
        } else {
            let fill = self.mshrs.allocate();
            self.mshrs.merge(fill, Waiter { sender, as_hit: 0, extra }, &mut self.replies);
            self.queue(Transaction { line, sectors }, Some(fill), sender, now);
        }
        if kind.writes() {
            self.queue(Transaction { line, sectors }, None, sender, now);
        }
    }

    #[inline(always)]
    fn send_to_dram(&mut self, request: &Request, lookup: &Lookup, now: u64) {
        if lookup.missing != 0 {
            let missing = Transaction { line: request.line, sectors: lookup.missing };
            self.queue(missing, Some(lookup.fill), request.sender, now);
        }
        for dirty in &lookup.write_backs {
            if dirty.sectors != 0 {
                self.queue(*dirty, None, request.sender, now);
            }
        }
    }

    /// Queues a read for `fill`, or with none a write.
    #[inline(always)]
    fn queue(&mut self, transaction: Transaction, fill: Option<FillId>, sender: Sender, now: u64) {
        let counter = if fill.is_some() { Counter::DramReadBytes } else { Counter::DramWriteBytes };
        self.replies.counters(sender.launch)[counter] += u64::from(transaction.bytes());
        self.dram.push(transaction.line, transaction.sectors, fill, sender, now);
    }

    /// Texture caches do not see writes, so each launch that fetches finds them empty.
    pub fn clear_texture_cache(&mut self) {
        self.texture_l2.clear();
    }

    /// Takes DRAM's time, from `now` on, for `bytes` that a copy engine moves.
    pub fn carry_copy(&mut self, bytes: f64, now: Cycle) {
        self.dram.take_bus(bytes / f64::from(SECTOR_BYTES), now * TICKS_PER_CYCLE);
    }

    /// Forgets a launch that has ended, and returns what it has counted for it.
    pub fn retire(&mut self, launch: LaunchSlot) -> Traffic {
        self.dram.forget(launch);
        std::mem::take(&mut self.replies.traffic[launch.index()])
    }
}
