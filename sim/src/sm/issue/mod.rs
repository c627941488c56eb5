//! The issue stage: which warps are ready, which sleep until when, and what each is to issue next.
//! Times that are not typed as cycles are in ticks.
//!
//! No counter is ticked down. When a warp issues, the scoreboard says when its next instruction will
//! have its operands, and the warp sleeps in a calendar until then.

mod arbiter;
mod calendar;
mod scheduler;
mod warp_limit;

pub use arbiter::Arbiter;
pub use scheduler::charge_stalls;

use super::cost::{Cost, Requester};
use crate::base::{
    Cycle, Delay, LaunchSlot, PerWarp, Ready, Result, SLOT_CYCLES, SLOT_TICKS, Stall,
    TICKS_PER_CYCLE, WarpSet, WarpSlot,
};
use crate::device::Device;
use crate::kernel::Timing;
use crate::policy::next_after;
use crate::units::{Dispatch, Scoreboard, Unit};
use arbiter::Question;
use calendar::Calendar;
use scheduler::Scheduler;
use std::ops::Range;

pub const MAX_SCHEDULERS: usize = 4;

/// A scheduler's choice of a warp, in the issue slot that starts at the tick `now`.
#[derive(Clone, Copy)]
pub struct Turn {
    pub scheduler: usize,
    pub warp: WarpSlot,
    pub now: u64,
}

impl Turn {
    #[inline(always)]
    pub fn cycle(self) -> Cycle {
        self.now / TICKS_PER_CYCLE
    }
}

/// A warp's entry in the instruction buffer.
#[derive(Default)]
#[repr(C, align(64))]
pub struct NextInstruction {
    pub timing: Timing,
    /// When the warp may issue again, if it had its operands.
    pub resume: Ready,
    /// When it may, and has them.
    pub wake: Ready,
    pub launch: LaunchSlot,
}

pub struct IssueStage {
    pub schedulers: [Scheduler; MAX_SCHEDULERS],
    pub scheduler_count: usize,
    /// The scheduler that chooses first. It changes, so that none starves at a shared unit.
    pub leader: usize,
    /// No scheduler is blocked beyond this.
    pub last_blocked: u64,
    /// With none, the schedulers take their warps in turn.
    pub arbiter: Option<Box<Arbiter>>,
    pub dual_issue: bool,
    double_blocks_issue: bool,
    warp_issue_cycles: Cycle,
    /// For a multiply that goes to the SFUs: the ticks for which it holds them, and its latency.
    sfu_multiply: (u32, Delay),
    /// The warps whose next instruction has its operands.
    pub ready: WarpSet,
    pub calendar: Calendar,
    pub next: PerWarp<NextInstruction>,
    pub scoreboard: Scoreboard,
    pub dispatch: Dispatch,
}

impl IssueStage {
    pub fn new(device: &Device) -> Self {
        let scheduler_count = device.schedulers as usize;
        let mut schedulers = [Scheduler::default(); MAX_SCHEDULERS];
        for warp in WarpSet::ALL {
            schedulers[warp.index() % scheduler_count].warps.insert(warp);
        }
        let sfu_ticks = Device::ticks_per_warp(device.sfu_multiply_lanes.max(1)) as u32;
        Self {
            schedulers,
            scheduler_count,
            leader: 0,
            last_blocked: 0,
            arbiter: Arbiter::is_needed(device).then(|| Box::new(Arbiter::new(device))),
            dual_issue: device.dual_issue,
            double_blocks_issue: device.double_blocks_issue,
            warp_issue_cycles: device.warp_issue_cycles.into(),
            sfu_multiply: (sfu_ticks, Delay::new(device.sfu_latency, Stall::Dependency)),
            ready: WarpSet::NONE,
            calendar: Calendar::default(),
            next: PerWarp::default(),
            scoreboard: Scoreboard::default(),
            dispatch: Dispatch::new(device),
        }
    }

    /// Takes a new warp, which may issue its `first` instruction from `start` on.
    pub fn add_warp(&mut self, warp: WarpSlot, launch: LaunchSlot, start: Cycle, first: &Timing) {
        if let Some(arbiter) = &mut self.arbiter {
            arbiter.add_warp(warp, start);
        }
        let (next, resume) = (&mut self.next[warp], Ready::new(start, Stall::BlockLaunch));
        (next.launch, next.resume, next.wake) = (launch, resume, resume);
        self.calendar.park(WarpSet::only(warp));
        self.line_up(warp, first);
    }

    /// Forgets all warps. It must be between quanta.
    pub fn drop_warps(&mut self, now: Cycle) {
        self.ready = WarpSet::NONE;
        self.calendar.unpark(WarpSet::ALL);
        if let Some(arbiter) = &mut self.arbiter {
            arbiter.follow_warps(WarpSet::NONE, WarpSet::NONE, now);
        }
    }

    /// Goes on from `now` after that, once the `running` warps have been added again.
    pub fn resume(&mut self, running: WarpSet, at_barrier: WarpSet, now: Cycle) {
        self.calendar.unpark(at_barrier);
        for scheduler in &mut self.schedulers {
            scheduler.accounted = now * TICKS_PER_CYCLE;
        }
        if let Some(arbiter) = &mut self.arbiter {
            arbiter.follow_warps(running, at_barrier, now);
        }
    }

    /// Starts a quantum, with room for a request to memory from `room_at` on.
    pub fn open_quantum(&mut self, cycles: Range<Cycle>, room_at: Cycle) {
        self.dispatch.await_room(room_at);
        self.dispatch.recount();
        self.dispatch.busy_until = self.dispatch.busy_until.max(self.last_blocked);
        let (first, end) = (cycles.start * TICKS_PER_CYCLE, cycles.end * TICKS_PER_CYCLE);
        let mut parked = WarpSet::NONE;
        for warp in self.calendar.open(first..end) {
            let wake = self.next[warp].wake.tick();
            if wake >= end {
                parked.insert(warp);
            } else {
                self.calendar.sleep(warp, wake.max(first));
            }
        }
        self.calendar.park(parked);
    }

    /// The number, within this quantum, of the issue slot that starts at `now`.
    #[inline(always)]
    pub fn slot_of(&self, now: u64) -> u8 {
        ((now - self.calendar.quantum.start) / SLOT_TICKS) as u8
    }

    /// The warps whose scheduler has lost the slot at `now` to another.
    #[inline(always)]
    pub fn without_scheduler(&self, now: u64) -> WarpSet {
        let mut warps = WarpSet::NONE;
        for scheduler in &self.schedulers {
            if scheduler.blocked_until > now {
                warps |= scheduler.warps;
            }
        }
        warps
    }

    /// Lets a scheduler choose among its warps that are `ready`. Only a policy can decline or fail.
    #[inline(always)]
    pub fn pick(&mut self, scheduler: usize, ready: WarpSet, now: u64) -> Result<Option<WarpSlot>> {
        let (last, now) = (self.schedulers[scheduler].last, now / TICKS_PER_CYCLE);
        let warp = match &mut self.arbiter {
            None => next_after(last, ready),
            Some(arbiter) => {
                match arbiter.pick(Question { now, scheduler, ready, last }, &self.next)? {
                    Some(warp) => warp,
                    None => return Ok(None),
                }
            }
        };
        // A multiply that slips over to the SFUs takes no turn from the warps that wait for the SPs.
        if !self.dispatch.overflows_to_sfu(self.next[warp].timing.queue, now) {
            self.schedulers[scheduler].last = warp;
        }
        Ok(Some(warp))
    }

    /// Sends an instruction to its unit, and says when its warp may go on.
    #[inline(always)]
    pub fn start(&mut self, Turn { scheduler, warp, now }: Turn, timing: &Timing) -> Ready {
        let Timing { mut unit, mut ticks, mut results, .. } = *timing;
        match unit {
            Unit::Double if self.double_blocks_issue => self.take_other_slots(scheduler, now),
            Unit::Sp if self.dispatch.overflows_to_sfu(timing.queue, now / TICKS_PER_CYCLE) => {
                (unit, (ticks, results)) = (Unit::Sfu, self.sfu_multiply);
            }
            // On cc 1.x every pass of shared memory goes through the SPs.
            Unit::LoadStore if self.dispatch.issue_memory_through_sps() => {
                self.dispatch.hold(Unit::Sp, now, ticks.into())
            }
            _ => {}
        }
        self.dispatch.hold(unit, now, ticks.into());
        self.scoreboard.set_results(warp, timing.dependencies.written, results.after(now));
        timing.resume.after(now)
    }

    /// [`Self::start`], for a warp's next instruction if that has gone to memory at `cost`.
    #[inline(always)]
    pub fn start_access(&mut self, turn: Turn, cost: Cost, requester: &mut Requester) -> Ready {
        let Requester { mshrs, queue, .. } = requester;
        let timing = &self.next[turn.warp].timing;
        let written = timing.dependencies.written;
        self.dispatch.hold_load_store(turn.cycle(), cost.busy, cost.passing, queue.room_at());
        self.scoreboard.set_results(
            turn.warp,
            written,
            mshrs.close_load(turn.warp, written, cost.results),
        );
        timing.resume.after(turn.now).max(cost.held)
    }

    /// Takes one slot from every other scheduler: this one, or the next if it has used this one.
    fn take_other_slots(&mut self, taker: usize, now: u64) {
        for number in (0..self.scheduler_count).filter(|&number| number != taker) {
            let other = &mut self.schedulers[number];
            other.blocked_until = other.blocked_until.max(other.accounted).max(now) + SLOT_TICKS;
            self.last_blocked = self.last_blocked.max(other.blocked_until);
            self.dispatch.busy_until = self.dispatch.busy_until.max(other.blocked_until);
        }
    }

    /// Queues a warp for its next instruction's unit, and says when that has its operands.
    #[inline(always)]
    pub fn line_up(&mut self, warp: WarpSlot, timing: &Timing) -> Ready {
        let next = &mut self.next[warp];
        self.dispatch.requeue(warp, next.timing.queue, timing.queue);
        next.timing = *timing;
        self.scoreboard.operands_ready(warp, &timing.dependencies)
    }

    /// Whether a warp's next instruction can issue along with the one that just did, for unit `first`.
    #[inline(always)]
    pub fn can_pair(&self, turn: Turn, first: Unit, resume: Ready, operands: Ready) -> bool {
        let (second, now) = (self.next[turn.warp].timing.queue, turn.cycle());
        first != Unit::Control
            && second != Unit::Double
            && operands.at() <= now
            && resume.at() == now + self.warp_issue_cycles
            && self.dispatch.free_at(second) < now + SLOT_CYCLES
            && !(first == Unit::Double && self.double_blocks_issue)
    }

    /// Puts a warp to sleep until both times, which lie after the current slot.
    #[inline(always)]
    pub fn sleep(&mut self, warp: WarpSlot, resume: Ready, operands: Ready) {
        let next = &mut self.next[warp];
        (next.resume, next.wake) = (resume, resume.max(operands));
        self.calendar.sleep(warp, next.wake.tick());
    }

    /// Works out again when the `answered` warps wake, now that loads of theirs have their times.
    pub fn complete_loads(&mut self, answered: WarpSet) {
        for warp in answered & self.calendar.parked() {
            let next = &mut self.next[warp];
            next.wake =
                next.resume.max(self.scoreboard.operands_ready(warp, &next.timing.dependencies));
        }
    }

    /// The first cycle after this quantum in which a warp might issue. Any answer before `soon` is
    /// as good as another, so the search ends at the first.
    pub fn next_work(&self, soon: Cycle) -> Cycle {
        let mut first = self.dispatch.first_free(self.ready).min(Ready::UNKNOWN);
        for warp in self.calendar.parked() {
            if first < soon {
                break;
            }
            first = first.min(self.next[warp].wake.at());
        }
        first
    }
}
