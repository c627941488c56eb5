//! The table from which the schedulers time a kernel's operations.

use super::operation::{Action, Decoded};
use crate::base::{Delay, Stall, TICKS_PER_CYCLE, Transfer};
use crate::device::Device;
use crate::policy::InstructionKind;
use crate::units::{Banks, Dependencies, PASS_CYCLES, Unit};
use fermisim_isa::machine;
use fermisim_isa::machine::{Class, Opcode, Space};

/// Steps are copied this many at a time, which is quicker than stopping at the exact end.
pub const STEPS_AT_ONCE: usize = 8;

/// What an operation has done, as far as its timing depends on that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Course {
    /// It has yet to run. Only plans tell this apart from `Straight`.
    NotRun,
    /// It has touched no memory, and left its warp on the straight line.
    Straight,
    /// A branch that was taken, or an access to shared memory with no conflict.
    Taken,
}

const COURSE_BITS: u32 = 2;

/// An operation and its course, as the index of its timing in the table.
#[derive(Clone, Copy, Default)]
pub struct Step(u32);

impl Step {
    #[inline(always)]
    pub fn new(pc: u32, course: Course) -> Self {
        Self(pc << COURSE_BITS | course as u32)
    }

    #[inline(always)]
    pub fn pc(self) -> usize {
        (self.0 >> COURSE_BITS) as usize
    }

    #[inline(always)]
    pub fn timing(self, table: &[Timing]) -> &Timing {
        &table[self.0 as usize]
    }
}

/// How much the fast issue loop must do for a step.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// It holds one unit and writes one register.
    #[default]
    Simple,
    /// It involves a second unit, the other schedulers or several results.
    Intricate,
    /// It has yet to run.
    NotRun,
}

/// How a step is timed.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Timing {
    pub dependencies: Dependencies,
    /// From its issue until its results can be used, and until its warp can go on.
    pub results: Delay,
    pub resume: Delay,
    /// The unit that it waits for, the one that it then holds, and for how many ticks.
    pub queue: Unit,
    pub unit: Unit,
    pub ticks: u32,
    pub effort: Effort,
    pub kind: InstructionKind,
}

// A warp's entry in the instruction buffer holds one, and must fit a line of the host's cache.
const _: () = assert!(size_of::<Timing>() == 32);

impl Timing {
    /// For each course of an operation, padded to a power of two.
    fn of(
        action: &Action,
        op: &machine::Op,
        dependencies: Dependencies,
        device: &Device,
    ) -> [Self; 1 << COURSE_BITS] {
        let (queue, kind) = (Unit::for_op(op, device), kind_of(op, action));
        let resume = Delay::new(device.warp_issue_cycles, Stall::Dependency);
        let is_intricate =
            dependencies.writes_several() || matches!(queue, Unit::SpOrSfu | Unit::Double);
        let effort = if is_intricate { Effort::Intricate } else { Effort::Simple };
        let free = Self {
            dependencies,
            resume,
            queue,
            unit: Unit::Control,
            effort,
            kind,
            ..Self::default()
        };
        let arithmetic = |unit: Unit, lanes: u32, latency: u32| Self {
            results: Delay::new(latency, Stall::Dependency),
            ticks: Device::ticks_per_warp(lanes) as u32,
            unit,
            ..free
        };
        let straight = match queue {
            // One pass of shared memory's crossbar, in which no bank is read.
            Unit::LoadStore if op.opcode.class() == Class::Crossbar => Self {
                results: Delay::new(device.shared_latency, Stall::SharedMemory),
                unit: Unit::LoadStore,
                ticks: (PASS_CYCLES * TICKS_PER_CYCLE) as u32,
                ..free
            },
            Unit::Sp | Unit::SpOrSfu => arithmetic(Unit::Sp, device.sp_lanes, device.sp_latency),
            Unit::Integer => arithmetic(queue, device.integer_lanes, device.sp_latency),
            Unit::Sfu => arithmetic(queue, device.sfu_lanes, device.sfu_latency),
            Unit::Double => arithmetic(queue, device.double_lanes, device.double_latency),
            Unit::LoadStore | Unit::Memory | Unit::Control => free,
        };
        let taken = match action.access() {
            Some(op) => {
                let passes = Banks::new(device)
                    .fewest_passes(op.access.bytes.into(), op.transfer == Transfer::Load);
                Self {
                    results: Delay::new(op.shared_latency(device), Stall::SharedMemory),
                    unit: Unit::LoadStore,
                    ticks: passes * (PASS_CYCLES * TICKS_PER_CYCLE) as u32,
                    effort: if device.sp_issues_all { Effort::Intricate } else { effort },
                    ..free
                }
            }
            None => Self {
                resume: resume.max(Delay::new(device.branch_latency, Stall::Branch)),
                ..straight
            },
        };
        [Self { effort: Effort::NotRun, ..straight }, straight, taken, taken]
    }
}

fn kind_of(op: &machine::Op, action: &Action) -> InstructionKind {
    match (op.opcode.class(), action.access()) {
        (_, Some(op)) => match (op.access.space, op.transfer) {
            (Space::Shared | Space::Const | Space::Param, _) => InstructionKind::OnChip,
            (_, Transfer::Load) => InstructionKind::Load,
            (_, Transfer::Store) => InstructionKind::Store,
            (_, Transfer::Atomic(_)) => InstructionKind::Atomic,
        },
        (Class::Memory, None) => InstructionKind::Texture,
        (Class::Crossbar, None) => InstructionKind::OnChip,
        (Class::Control, None) => InstructionKind::Control,
        _ => InstructionKind::Arithmetic,
    }
}

/// The timing of each operation on each course.
pub fn timing_table(kernel: &machine::Kernel, decoded: &[Decoded], device: &Device) -> Vec<Timing> {
    let mut timings = Vec::new();
    let dependencies = Dependencies::of_all(&kernel.ops, &jump_targets(kernel));
    for ((op, decoded), dependencies) in kernel.ops.iter().zip(decoded).zip(dependencies) {
        timings.extend(Timing::of(&decoded.action, op, dependencies, device));
    }
    timings
}

/// The step of each operation within a run, where every access is free of conflicts.
pub fn run_steps(decoded: &[Decoded]) -> Vec<Step> {
    let mut steps = Vec::new();
    for (pc, op) in (0..).zip(decoded) {
        let is_access = op.action.access().is_some();
        steps.push(Step::new(pc, if is_access { Course::Taken } else { Course::Straight }));
    }
    steps.extend([Step::default(); STEPS_AT_ONCE]);
    steps
}

/// Whether a warp can come to each operation other than straight from the one before. The path
/// that falls through a branch may wait while the other runs.
fn jump_targets(kernel: &machine::Kernel) -> Vec<bool> {
    let mut targets = vec![kernel.is_listing; kernel.ops.len() + 1];
    kernel.callees.iter().for_each(|callee| targets[callee.entry as usize] = true);
    for (pc, op) in kernel.ops.iter().enumerate() {
        targets[pc + 1] |= op.opcode.class() == Class::Control;
        let others = match op.opcode {
            Opcode::Branch(branch) => [Some(branch.target), branch.reconverge],
            Opcode::Call { target, .. } => [target, None],
            _ => [None; 2],
        };
        others.into_iter().flatten().for_each(|other| targets[other as usize] = true);
    }
    targets
}
