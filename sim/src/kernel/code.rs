//! A compiled kernel, decoded into the form that SMs run: no lookup by name, no allocation.

use super::decode::Decoder;
use super::names::demangle;
use super::operation::{Decoded, MemoryOp};
use super::shortcuts::{mark_shortcuts, writes_before_barrier};
use super::timing::{Course, Step, Timing, run_steps, timing_table};
use crate::base::{Counter, Statistics};
use crate::device::Device;
use crate::trace::Sites;
use fermisim_isa::machine;
use fermisim_isa::machine::{Access, Caching, Class, Opcode, Operand, Space, Special, Uniform};
use fermisim_native::{NativeKernel, Observed};
use fermisim_warp::{LaneMask, Lanes, Level, Registers, WarpFn};
use std::ops::Range;
use std::sync::OnceLock;

pub struct Code {
    pub compiled: machine::Kernel,
    /// Its name as in its C++ source.
    pub display_name: String,
    pub ops: Vec<Decoded>,
    /// The arithmetic of the operations that have any, in their order.
    pub computes: Vec<WarpFn>,
    /// How each operation is timed. A [`Step`] is an index here.
    pub timings: Vec<Timing>,
    /// Each operation's step when it is part of a run, padded so that several can be copied at once.
    pub run_steps: Vec<Step>,
    /// For each operation: see [`writes_before_barrier`].
    pub writes_before_barrier: Vec<bool>,
    /// The operands that are not registers. Each launch lays their values out as vectors.
    pub constants: Vec<Operand>,
    /// Whether it uses the texture caches, as a Radeon's loads do too.
    pub reads_texels: bool,
    pub reads_clock: bool,
    /// Whether its threads could tell, with no barrier, how far the others have come.
    pub may_rely_on_lockstep: bool,
    sites: OnceLock<Sites>,
    /// Without the race checker's log, and with it.
    native: [OnceLock<Option<NativeKernel>>; 2],
}

fn is_seen_at_once(access: Access) -> bool {
    matches!(access.space, Space::Shared | Space::Generic) || access.caching == Caching::Volatile
}

impl Code {
    pub fn new(compiled: machine::Kernel, device: &Device, level: Level) -> Self {
        let mut decoder = Decoder::new(compiled.registers, level);
        let mut ops = decoder.decode(&compiled.ops);
        mark_shortcuts(&mut ops, &compiled, device, level);
        Self {
            display_name: demangle(&compiled.name, false),
            computes: decoder.computes,
            timings: timing_table(&compiled, &ops, device),
            run_steps: run_steps(&ops),
            writes_before_barrier: writes_before_barrier(&compiled.ops),
            constants: decoder.constants.operands,
            reads_texels: device.is_radeon()
                || compiled.ops.iter().any(|op| op.opcode.reads_texels()),
            may_rely_on_lockstep: compiled
                .ops
                .iter()
                .filter_map(|op| op.opcode.access())
                .any(is_seen_at_once),
            reads_clock: compiled.ops.iter().any(|op| op.opcode == Opcode::Special(Special::Clock)),
            sites: OnceLock::new(),
            native: Default::default(),
            compiled,
            ops,
        }
    }

    pub fn has_grid_barrier(&self) -> bool {
        self.constants.contains(&Operand::Uniform(Uniform::GridBarrier { high: false }))
    }

    /// How operation `pc` is timed when it takes `course`.
    #[inline(always)]
    pub fn timing(&self, pc: u32, course: Course) -> &Timing {
        Step::new(pc, course).timing(&self.timings)
    }

    #[inline(always)]
    pub fn access_at(&self, pc: usize) -> &MemoryOp {
        self.ops[pc].action.access().expect("the caller has seen an access there")
    }

    /// Does the arithmetic that lies at `range` in [`Self::computes`].
    #[inline(always)]
    pub fn compute(
        &self,
        range: Range<u32>,
        registers: &mut Registers,
        constants: &[Lanes],
        lanes: LaneMask,
    ) {
        for index in range {
            self.computes[index as usize](registers, constants, lanes);
        }
    }

    /// Adds to `sum` what only timing counts in `timed`: its events times `by_work`, and its stalls
    /// times `by_time`.
    pub fn add_timing_counts(
        &self,
        sum: &mut Statistics,
        timed: &Statistics,
        by_work: f64,
        by_time: f64,
    ) {
        let add =
            |sum: &mut u64, part: u64, factor: f64| *sum += (part as f64 * factor).round() as u64;
        for &counter in &Counter::ALL[Counter::DualIssued as usize..] {
            add(&mut sum.counters[counter], timed.counters[counter], by_work);
        }
        sum.tallies.resize(self.ops.len(), Default::default());
        for ((sum, mut part), op) in
            sum.tallies.iter_mut().zip(timed.tallies.iter().copied()).zip(&self.compiled.ops)
        {
            if op.opcode.class() == Class::Memory {
                sum.costs()
                    .into_iter()
                    .zip(part.costs())
                    .for_each(|(sum, part)| add(sum, *part, by_work));
            }
        }
        sum.stalls.resize(self.ops.len(), Default::default());
        for (sum, &part) in sum.stalls.iter_mut().flatten().zip(timed.stalls.iter().flatten()) {
            add(sum, part, by_time);
        }
    }

    /// Its code for the host, if that can have any. Only untimed runs need that. All calls must agree
    /// on whether accesses are probed.
    #[inline(always)]
    pub fn native(&self, observed: Observed, level: Level) -> Option<&NativeKernel> {
        let generate = || NativeKernel::new(&self.compiled, &self.constants, observed, level);
        self.native[usize::from(observed.is_checked)].get_or_init(generate).as_ref()
    }

    /// What a trace holds of each operation. Only recording and replay need that.
    #[inline(always)]
    pub fn sites(&self) -> &Sites {
        self.sites.get_or_init(|| Sites::new(&self.compiled.ops))
    }
}
