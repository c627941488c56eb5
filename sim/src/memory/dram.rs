//! One partition's DRAM channel: a queue, banks that each keep a row open, and a data bus. All times
//! here are in ticks.
//!
//! Whenever the bus is free, the scheduler picks a request. A controller opens rows while the bus
//! serves other banks, so the request's row is taken to have been opened as early as it could be.

use super::address_map::BankMap;
use super::check_bits::CheckBits;
use super::l2_mshrs::FillId;
use super::request::Sender;
use crate::base::{Error, LaunchSlot, Result, SECTOR_BYTES, SLOT_TICKS, TICKS_PER_CYCLE};
use crate::device::Device;
use crate::policy::{
    ChannelSetup, DramQueue, DramRequest, DramScheduler, LONGEST_REFUSAL, Policy, QUEUE_PLACES,
};

/// No decision is due.
pub const NEVER: u64 = u64::MAX;

/// What the channel keeps of a request, beside what its scheduler sees.
#[derive(Clone, Copy, Default)]
pub struct Access {
    line: u64,
    sectors: u8,
    /// Whose counters it goes to, unless that launch has ended.
    pub launch: Option<LaunchSlot>,
    /// What it fills, if it is a read.
    pub fill: Option<FillId>,
}

pub struct Served {
    pub access: Access,
    /// When its data starts to cross the bus.
    pub start: u64,
    pub was_row_hit: bool,
}

/// With the names that data sheets use.
struct Timings {
    /// For a sector to cross the bus.
    sector: f64,
    /// The same, rounded, for each number of sectors that one access can move.
    sectors: [u64; 8],
    /// tRCD, from the command that opens a row to its first access.
    activate: u64,
    /// tRP, to close a row.
    precharge: u64,
    /// tRC, between rows of one bank.
    row_cycle: u64,
    /// tRRD, between rows of any two banks.
    row_to_row: u64,
    /// tWR, from the end of a write until its row may close.
    write_recovery: u64,
    turnaround: u64,
    /// How long a row stays open with no use.
    idle_row: u64,
}

pub struct Dram {
    queue: DramQueue,
    /// By place in the queue.
    accesses: Box<[Access; QUEUE_PLACES]>,
    pub waiting: u32,
    capacity: u32,
    policy: Policy<dyn DramScheduler>,
    scheduler: Box<dyn DramScheduler>,
    /// When the scheduler is next asked.
    pub next_decision: u64,
    /// Since when it has served nothing, though requests wait.
    idle_since: u64,
    bus_free: u64,
    banks: BankMap,
    check_bits: Option<CheckBits>,
    timings: Timings,
}

impl Dram {
    pub fn new(channel: u32, device: &Device) -> Self {
        let ticks_per_ns = device.shader_mhz / 1000.0 * TICKS_PER_CYCLE as f64;
        let ticks = |ns: f64| (ns * ticks_per_ns).round() as u64;
        let bytes_per_ns =
            device.bandwidth_gbs * device.dram_efficiency / f64::from(device.partitions());
        let sector = f64::from(SECTOR_BYTES) / bytes_per_ns * ticks_per_ns;
        let setup = ChannelSetup { channel, banks: device.dram_banks, sms: device.sms };
        Self {
            queue: DramQueue::new(device.dram_banks),
            accesses: Box::new([Access::default(); QUEUE_PLACES]),
            waiting: 0,
            capacity: device.dram_queue,
            policy: device.dram_scheduler,
            scheduler: device.dram_scheduler.make(&setup),
            next_decision: NEVER,
            idle_since: 0,
            bus_free: 0,
            banks: BankMap::new(device),
            check_bits: device.ecc.then(|| CheckBits::new(device)),
            timings: Timings {
                sector,
                sectors: std::array::from_fn(|count| (count as f64 * sector + 0.5) as u64),
                activate: ticks(device.dram_activate_ns),
                precharge: ticks(device.dram_precharge_ns),
                row_cycle: ticks(device.dram_row_ns),
                row_to_row: ticks(device.dram_row_to_row_ns),
                write_recovery: ticks(device.dram_write_recovery_ns),
                turnaround: ticks(device.dram_turnaround_ns),
                idle_row: ticks(device.dram_idle_row_ns),
            },
        }
    }

    /// Whether it can take a read, and the write-backs that come with it.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.waiting < self.capacity && self.queue.has_places()
    }

    /// Queues `sectors` of `line` at `now`: a read for `fill`, or with none a write.
    #[inline(always)]
    pub fn push(&mut self, line: u64, sectors: u8, fill: Option<FillId>, by: Sender, now: u64) {
        let (bank, row) = self.banks.locate(line);
        let Timings { idle_row, precharge, activate, .. } = self.timings;
        let is_closed = self.queue.close_if_idle_since(bank, now.saturating_sub(idle_row));
        let soonest = now + activate + if is_closed { 0 } else { precharge };
        let (is_write, sm) = (fill.is_none(), by.sm.into());
        let place = self.queue.push(DramRequest { place: 0, bank, row, is_write, sm, soonest });
        self.accesses[place % QUEUE_PLACES] =
            Access { line, sectors, launch: Some(by.launch), fill };
        if self.waiting == 0 {
            self.idle_since = now;
        }
        self.waiting += 1;
        self.next_decision = self.next_decision.min(now.max(self.bus_free));
    }

    /// Asks the scheduler, at [`Self::next_decision`], and serves what it picks.
    #[inline(always)]
    pub fn decide(&mut self) -> Result<Option<Served>> {
        self.queue.now = self.next_decision;
        let Some(place) = self.scheduler.pick(&self.queue) else {
            return self.wait().map(|()| None);
        };
        let request = self.queue.remove(place).ok_or_else(|| self.blame_place(place))?;
        self.waiting -= 1;
        let served = self.serve(&request);
        self.idle_since = self.bus_free;
        self.next_decision = if self.waiting == 0 { NEVER } else { self.bus_free };
        Ok(Some(served))
    }

    #[inline(always)]
    fn serve(&mut self, request: &DramRequest) -> Served {
        let (queue, timings) = (&mut self.queue, &self.timings);
        let access = self.accesses[request.place % QUEUE_PLACES];
        let mut start = queue.now;
        if std::mem::replace(&mut queue.is_writing, request.is_write) != request.is_write {
            start = start.max(self.bus_free + timings.turnaround);
        }
        let was_row_hit = queue.is_row_hit(request);
        if !was_row_hit {
            let opens = queue.ready_at(request);
            queue.open_row(request.bank, request.row);
            queue.hold_bank(request.bank, opens + timings.row_cycle);
            queue.next_row = opens + timings.row_to_row;
            start = start.max(opens);
        }
        let sectors = match &mut self.check_bits {
            Some(ecc) => ecc.sectors_moved(access.line, access.sectors, request.is_write),
            None => access.sectors.count_ones(),
        };
        self.bus_free = start + timings.sectors[sectors as usize];
        let closes = self.bus_free + if request.is_write { timings.write_recovery } else { 0 };
        queue.hold_bank(request.bank, closes + timings.precharge + timings.activate);
        Served { access, start, was_row_hit }
    }

    /// After the scheduler has declined, waits until another request is ready, or else for a slot.
    fn wait(&mut self) -> Result<()> {
        let now = self.queue.now;
        match self.queue.next_ready() {
            Some(ready) => self.next_decision = ready,
            None if now > self.idle_since + LONGEST_REFUSAL * TICKS_PER_CYCLE => {
                let deed = format_args!("has served no request for {LONGEST_REFUSAL} cycles");
                return Err(self.policy.blame(deed));
            }
            None => self.next_decision = now + SLOT_TICKS,
        }
        Ok(())
    }

    #[cold]
    fn blame_place(&self, place: usize) -> Error {
        self.policy.blame(format_args!("picked place {place} of the queue, where no request waits"))
    }

    /// Holds the bus from `now` on for so many sectors of a copy.
    pub fn take_bus(&mut self, sectors: f64, now: u64) {
        let moved = self.check_bits.as_ref().map_or(sectors, |_| CheckBits::in_a_stream(sectors));
        self.bus_free = self.bus_free.max(now) + (moved * self.timings.sector) as u64;
        self.next_decision = self.next_decision.max(self.bus_free);
        self.idle_since = self.bus_free;
    }

    /// Stops counting for a launch that has ended. Its write-backs may still wait here.
    pub fn forget(&mut self, launch: LaunchSlot) {
        for request in self.queue.requests() {
            self.accesses[request.place].launch.take_if(|owner| *owner == launch);
        }
    }
}
