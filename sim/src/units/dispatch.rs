//! The dispatch stage: until when each execution unit is busy, and which warps queue for it.

use crate::base::{Cycle, SLOT_CYCLES, Stall, TICKS_PER_CYCLE, WarpSet, WarpSlot};
use crate::device::Device;
use fermisim_isa::machine::{Class, Op, Space};

/// What an operation queues for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    #[default]
    Sp,
    /// Whichever is free: on cc 1.x the SFUs multiply too.
    SpOrSfu,
    /// The SPs that also shift, compare, convert and multiply integers.
    Integer,
    Sfu,
    Double,
    LoadStore,
    /// The load/store unit, and room for one more request to memory.
    Memory,
    /// Never busy.
    Control,
}

const UNITS: usize = Unit::Control as usize + 1;

impl Unit {
    const ALL: [Self; UNITS] = [
        Self::Sp,
        Self::SpOrSfu,
        Self::Integer,
        Self::Sfu,
        Self::Double,
        Self::LoadStore,
        Self::Memory,
        Self::Control,
    ];

    pub fn for_op(op: &Op, device: &Device) -> Self {
        let space = op.opcode.access().map(|access| access.space);
        match op.opcode.class() {
            Class::Multiply if device.sfu_multiply_lanes > 0 => Self::SpOrSfu,
            Class::Integer if device.integer_lanes < device.sp_lanes => Self::Integer,
            Class::Control if !device.sp_issues_all => Self::Control,
            Class::Simple | Class::Multiply | Class::Integer | Class::Control => Self::Sp,
            Class::Transcendental => Self::Sfu,
            Class::Double => Self::Double,
            Class::Memory if matches!(space, Some(Space::Shared | Space::Const | Space::Param)) => {
                Self::LoadStore
            }
            Class::Crossbar => Self::LoadStore,
            Class::Memory => Self::Memory,
        }
    }
}

/// Spaced out, or the optimiser reads several as a vector, which must wait for the stores just made.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct UnitState {
    /// The tick from which it can take another instruction. For `Memory`, from which there is room
    /// for a request.
    pub free: u64,
    /// The warps whose next instruction needs it. Every warp slot is in exactly one queue.
    pub queue: WarpSet,
}

pub struct Dispatch {
    each: [UnitState; UNITS],
    /// No unit is busy beyond this tick.
    pub busy_until: u64,
    /// On cc 1.x a memory instruction issues through the SPs.
    load_store_sp_ticks: u64,
}

impl Dispatch {
    pub fn new(device: &Device) -> Self {
        let mut each = [UnitState::default(); UNITS];
        each[Unit::default() as usize].queue = WarpSet::ALL;
        Self {
            each,
            busy_until: 0,
            load_store_sp_ticks: u64::from(device.sp_issues_all)
                * Device::ticks_per_warp(device.sp_lanes),
        }
    }

    pub fn issue_memory_through_sps(&self) -> bool {
        self.load_store_sp_ticks != 0
    }

    #[inline(always)]
    pub fn requeue(&mut self, warp: WarpSlot, from: Unit, to: Unit) {
        self.toggle(WarpSet::only(warp), from);
        self.toggle(WarpSet::only(warp), to);
    }

    /// Takes `warps` out of the queue for `unit` if they are in it, and else puts them in.
    #[inline(always)]
    pub fn toggle(&mut self, warps: WarpSet, unit: Unit) {
        self.each[unit as usize].queue ^= warps;
    }

    #[inline(always)]
    pub fn state(&self, unit: Unit) -> UnitState {
        self.each[unit as usize]
    }

    #[inline(always)]
    fn free_tick(&self, unit: Unit) -> u64 {
        let of = |unit: Unit| self.each[unit as usize].free;
        match unit {
            Unit::SpOrSfu => of(Unit::Sp).min(of(Unit::Sfu)),
            Unit::Memory => of(Unit::LoadStore).max(of(Unit::Memory)),
            _ => of(unit),
        }
    }

    /// The cycle in which `unit` comes free. It can take an instruction in any slot that ends later.
    #[inline(always)]
    pub fn free_at(&self, unit: Unit) -> Cycle {
        self.free_tick(unit) / TICKS_PER_CYCLE
    }

    /// The warps whose units are busy throughout the issue slot that starts at `now`.
    pub fn held_up(&self, now: Cycle) -> WarpSet {
        let mut held = WarpSet::NONE;
        for unit in Unit::ALL {
            if self.free_at(unit) >= now + SLOT_CYCLES {
                held |= self.state(unit).queue;
            }
        }
        held
    }

    /// The first cycle in which a unit that one of `warps` needs is free.
    #[inline(always)]
    pub fn first_free(&self, warps: WarpSet) -> Cycle {
        let mut first = u64::MAX;
        for unit in Unit::ALL {
            if !(self.state(unit).queue & warps).is_empty() {
                first = first.min(self.free_tick(unit));
            }
        }
        first / TICKS_PER_CYCLE
    }

    /// Whether an instruction that can start now goes to the SFUs because the SPs are busy.
    #[inline(always)]
    pub fn overflows_to_sfu(&self, unit: Unit, now: Cycle) -> bool {
        unit == Unit::SpOrSfu && self.free_at(Unit::Sp) >= now + SLOT_CYCLES
    }

    /// Holds `unit` for `ticks`, from the tick `now` or from when it is free.
    #[inline(always)]
    pub fn hold(&mut self, unit: Unit, now: u64, ticks: u64) {
        let free = self.each[unit as usize].free.max(now) + ticks;
        self.each[unit as usize].free = free;
        self.busy_until = self.busy_until.max(free);
    }

    /// Holds the load/store unit for `cycles`. On cc 1.x it holds the SPs to issue, and for all of
    /// those cycles that are `passing` through shared memory.
    #[inline(always)]
    pub fn hold_load_store(&mut self, now: Cycle, cycles: Cycle, passing: Cycle, room_at: Cycle) {
        let [now, ticks, passing] = [now, cycles, passing].map(|cycles| cycles * TICKS_PER_CYCLE);
        self.hold(Unit::LoadStore, now, ticks);
        if self.issue_memory_through_sps() {
            let issuing = self.load_store_sp_ticks.min(ticks);
            self.hold(Unit::Sp, now, issuing + passing.saturating_sub(self.load_store_sp_ticks));
        }
        self.await_room(room_at);
    }

    /// From when there is room for a request to memory.
    pub fn room_at(&self) -> Cycle {
        self.each[Unit::Memory as usize].free / TICKS_PER_CYCLE
    }

    /// Makes requests to memory wait until `room_at`.
    #[inline(always)]
    pub fn await_room(&mut self, room_at: Cycle) {
        self.each[Unit::Memory as usize].free = room_at * TICKS_PER_CYCLE;
        self.busy_until = self.busy_until.max(room_at * TICKS_PER_CYCLE);
    }

    /// Works `busy_until` out afresh, since room that was unknown may have turned out to come sooner.
    pub fn recount(&mut self) {
        self.busy_until = self.each.iter().fold(0, |last, unit| unit.free.max(last));
    }

    /// What a warp that has its operands waits for, if the unit that it needs is busy.
    #[inline(always)]
    pub fn busy_reason(&self, queue: Unit) -> Stall {
        let is_full = || self.free_at(Unit::Memory) > self.free_at(Unit::LoadStore);
        match queue {
            Unit::Memory if is_full() => Stall::MemoryQueueFull,
            Unit::Memory | Unit::LoadStore => Stall::LoadStoreBusy,
            Unit::Sp | Unit::SpOrSfu | Unit::Integer | Unit::Sfu | Unit::Double | Unit::Control => {
                Stall::ArithmeticBusy
            }
        }
    }
}
