//! A Radeon's SIMD engine, which stands where an SM has its schedulers. The values, the observers and
//! the way to memory are the [`Core`]'s.
//!
//! It has no scoreboard. A wavefront runs a whole clause, waits until all of that is done, and is then
//! scheduled again. So time moves a clause at a time: wavefronts wait in one queue, in the order in
//! which they become ready, and each books the unit that its clause needs.

mod alu;
mod clause;
mod untimed;
mod wavefront;

pub use untimed::run_block_in_lockstep;

use super::core::{Context, Core, Subject};
use super::execute::Outcome;
use crate::base::{Cycle, PerWarp, Ready, SLOT_CYCLES, Stall, WarpSet, WarpSlot};
use alu::Alu;
use clause::ClauseRun;
use fermisim_isa::vliw::ClauseKind;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use wavefront::{next_halves, wavefronts};

#[derive(Clone, Copy, Default)]
struct Wavefront {
    halves: WarpSet,
    /// When it can go on, and the chief reason that it has not been in the ALU since it last was.
    ready: Ready,
    is_at_barrier: bool,
}

pub struct SimdEngine {
    /// Each is kept in the slot of its first half, which `first_halves` gives for both.
    wavefronts: PerWarp<Wavefront>,
    first_halves: PerWarp<WarpSlot>,
    /// Those whose time is known: by that, and then by when they joined.
    queue: BinaryHeap<Reverse<(Cycle, u64, u8)>>,
    joined: u64,
    alu: Alu,
    /// When it has exported all the stores that it has taken.
    exported: Cycle,
    takes_shortcuts: bool,
}

impl SimdEngine {
    pub fn new(takes_shortcuts: bool) -> Self {
        let (wavefronts, first_halves, queue, alu) = Default::default();
        Self { wavefronts, first_halves, queue, joined: 0, alu, exported: 0, takes_shortcuts }
    }

    /// Takes on the `warps` of a block, from `start` on.
    pub fn start_block(&mut self, warps: WarpSet, start: Cycle) {
        for halves in wavefronts(warps) {
            let first = halves.first();
            halves.into_iter().for_each(|half| self.first_halves[half] = first);
            self.wavefronts[first] = Wavefront { halves, ..Wavefront::default() };
            self.enqueue(first, Ready::new(start, Stall::BlockLaunch));
        }
    }

    /// Forgets all wavefronts. Time that passes until `now` is nobody's loss.
    pub fn restart(&mut self, now: Cycle) {
        self.queue.clear();
        self.alu.skip_to(now);
    }

    /// All that the wavefront in `slot` has fetched is there at `arrival`.
    pub fn complete_fetches(&mut self, slot: WarpSlot, arrival: Ready, switch_cycles: u32) {
        self.enqueue(slot, arrival.no_sooner_than(arrival.at() + Cycle::from(switch_cycles)));
    }

    /// The first cycle in which a wavefront is known to be ready.
    pub fn next_work(&self) -> Cycle {
        self.queue.peek().map_or(Ready::UNKNOWN, |&Reverse((at, ..))| at)
    }

    fn enqueue(&mut self, slot: WarpSlot, ready: Ready) {
        (self.wavefronts[slot].ready, self.joined) = (ready, self.joined + 1);
        self.queue.push(Reverse((ready.at(), self.joined, slot.0 as u8)));
    }

    /// Runs the clauses that begin within `quantum`. A fault is left in the port.
    pub fn run(&mut self, core: &mut Core, context: Context<'_>, quantum: Range<Cycle>) {
        core.level.run(
            #[inline(always)]
            || {
                while self.next_work() < quantum.end
                    && let Some(Reverse((at, _, slot))) = self.queue.pop()
                {
                    let (slot, now) = (WarpSlot(slot.into()), at.max(quantum.start));
                    let grid = context.grid(core.residents.warps[slot].launch);
                    core.port.mailbox.slot = ((now - quantum.start) / SLOT_CYCLES) as u8;
                    let subject = Subject { slot, grid, memory: context.memory, now };
                    if let Err(fault) = self.run_next_clause(core, subject, quantum.end) {
                        core.port.fault = Some((now, fault));
                        return;
                    }
                }
            },
        );
    }

    /// Runs the next clause of the wavefront whose first half is the `subject`, and has it wait.
    #[inline(always)]
    fn run_next_clause(
        &mut self,
        core: &mut Core,
        subject: Subject<'_>,
        quantum_end: Cycle,
    ) -> Outcome<()> {
        let Subject { slot, grid, now, .. } = subject;
        let Wavefront { halves: both, ready, .. } = self.wavefronts[slot];
        let halves = next_halves(&core.residents, both);
        let packing = grid.code.compiled.packing.as_ref().expect("it is compiled for a Radeon");
        let pc = core.residents.warps[halves.first()].pc();
        let kind = packing.clause_at(pc).kind;
        let room = core.memory_pipeline.requester.queue.room_at();
        if matches!(kind, ClauseKind::Fetch | ClauseKind::Export) && room > now {
            self.enqueue(slot, Ready::new(room.min(quantum_end), Stall::MemoryQueueFull));
            return Ok(());
        }

        let start = if kind == ClauseKind::Alu { self.alu.free_at().max(now) } else { now };
        let takes_shortcuts = self.takes_shortcuts;
        let clause = ClauseRun { subject, packing, halves, pc, ready, start, takes_shortcuts };
        let cost = clause.run(core)?;
        let switch = core.device.clause_switch_cycles;
        let after_switch = |done: Cycle| done + Cycle::from(switch);
        match kind {
            ClauseKind::Alu => {
                let end = self.alu.book(core, &clause, cost.busy);
                self.enqueue(slot, Ready::new(after_switch(end), Stall::ClauseSwitch));
            }
            ClauseKind::Fetch => {
                // A load of what this engine has just written gets its value between quanta.
                let is_deferred =
                    halves.into_iter().any(|half| core.residents.warps[half].awaits_value);
                let earliest =
                    cost.results.no_sooner_than(if is_deferred { quantum_end } else { now });
                let mshrs = &mut core.memory_pipeline.requester.mshrs;
                let arrival = mshrs.close_load(slot, Default::default(), earliest);
                if arrival.at() != Ready::UNKNOWN {
                    self.complete_fetches(slot, arrival, switch);
                }
            }
            ClauseKind::Export => {
                // The wavefront goes on once the export has begun.
                let begins = self.exported.max(now);
                self.exported = begins + Cycle::from(core.device.export_cycles).max(cost.busy);
                let queued = Ready::new(begins, Stall::MemoryQueueFull);
                self.enqueue(slot, ready.no_sooner_than(after_switch(now)).max(queued));
            }
            ClauseKind::Control => {
                let ready = ready.no_sooner_than(after_switch(now)).max(cost.held);
                let came_last = !(both & core.residents.released).is_empty();
                if !came_last && !next_halves(&core.residents, both).is_empty() {
                    self.enqueue(slot, ready);
                } else if !(both & core.residents.running).is_empty() {
                    self.wavefronts[slot] = Wavefront { halves: both, ready, is_at_barrier: true };
                }
                self.wake_released(core, now);
            }
        }
        Ok(())
    }

    /// Queues the wavefronts that a barrier has let go, the oldest first.
    #[inline(always)]
    fn wake_released(&mut self, core: &mut Core, now: Cycle) {
        for half in std::mem::take(&mut core.residents.released) {
            let first = self.first_halves[half];
            if std::mem::take(&mut self.wavefronts[first].is_at_barrier) {
                let released = now + Cycle::from(core.device.barrier_latency);
                let ready = self.wavefronts[first].ready.max(Ready::new(released, Stall::Barrier));
                self.enqueue(first, ready);
            }
        }
    }
}
