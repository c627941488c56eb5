//! What a fix would gain.
//!
//! Removing one cause gains only as much as the next limit allows. So a kernel's counts are turned
//! into the time that each part of the chip needs for them, and the time that its warps would take
//! with nothing in their way. Those *limits* foretell the kernel's time. A remedy changes the counts,
//! and the new limits foretell the new time. Nothing is simulated again.
//!
//! `tests/advice/` holds the result against kernels that have really been fixed.

mod atomics;
mod demand;
mod limits;
mod radeon;
mod remedy;
mod work;

pub use radeon::RadeonWork;
pub use remedy::Remedy;

use super::profile::Profile;
use crate::base::{Counter, SLOT_CYCLES, Stall};
use crate::device::Device;
use limits::Limits;
use work::Work;

/// Halvings of the range in which an unknown limit is looked for.
const BISECTIONS: usize = 12;
/// How many times the idle latency requests take, times the share of the time that they are waited for.
const QUEUING: f64 = 1.2;

/// The mean launch of a profile, fitted to the time that it took.
pub struct Model<'a> {
    work: Work<'a>,
    limits: Limits,
}

impl<'a> Model<'a> {
    /// The SMs have had no warp for `idle_share` of their time.
    pub fn new(device: &'a Device, profile: &'a Profile, idle_share: f64) -> Self {
        let mut work = Work::new(device, profile, idle_share);
        let (measured, mut limits) = (work.cycles, Limits::of(&work));
        // What makes queues long is not counted, so they get the time that nothing else explains.
        if profile.atomic_wait() > work.memory_latency {
            work.atomic_cycles = fit(measured, |atomics| Limits { atomics, ..limits }.cycles());
        } else if is_held_by_queues(device, profile, work.memory_latency) {
            work.queue_cycles = fit(measured, |queues| Limits { queues, ..limits }.cycles());
        }
        (limits.atomics, limits.queues) = (work.atomic_cycles, work.queue_cycles);
        Self { work, limits }
    }

    /// The share of the time that `remedy` would save, if applied to the operations `pcs`.
    pub fn gain(&self, remedy: &Remedy, pcs: &[u32]) -> f64 {
        let mut work = self.work.clone();
        remedy.apply(&mut work, pcs);
        let (before, after, measured) = (&self.limits, Limits::of(&work), work.cycles);
        let ratio = after.cycles() / before.cycles();
        // A kernel takes longer than foretold when its limits overlap badly: the warps run in step,
        // and all want the same unit. That loss shrinks with what is left to overlap, and by a part
        // of the fix itself, since a unit that is swamped is what keeps them in step.
        let excess = measured - before.cycles();
        let excess_left = match excess > 0.0 {
            true => after.overlapped() / before.overlapped() * ratio.sqrt(),
            false => ratio,
        };
        let least = after.least_cycles() * (measured / before.least_cycles()).min(1.0);
        let cycles = (after.cycles() + excess * excess_left).max(least);
        (1.0 - cycles / measured).clamp(0.0, 1.0)
    }
}

/// Requests also queue in bursts that cost nothing, so the SMs must have stalled on them too.
fn is_held_by_queues(device: &Device, profile: &Profile, idle_latency: f64) -> bool {
    let (lost, blocks) = (profile.statistics.lost_slots(), profile.mean(Counter::Blocks));
    let stalled = Stall::OFF_CHIP.iter().map(|&reason| lost[reason as usize]).sum::<u64>();
    let schedulers = f64::from(device.issue_width()) * blocks.min(device.sms.into());
    let waiting = (stalled * SLOT_CYCLES) as f64 / schedulers + profile.draining as f64;
    profile.request_latency() / idle_latency * waiting / profile.cycles as f64 > QUEUING
}

/// The limit at which `cycles` comes to `measured`, or zero if it is beyond that already.
fn fit(measured: f64, cycles: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, measured);
    for _ in 0..BISECTIONS {
        let middle = (low + high) / 2.0;
        if cycles(middle) > measured {
            high = middle;
        } else {
            low = middle;
        }
    }
    low
}
