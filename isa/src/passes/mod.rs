//! From lowered functions to a machine program, in the order that the passes run.

mod allocate;
mod branches;
mod budget;
mod coalesce;
pub mod convention;
mod dead_code;
mod divergence;
mod division;
mod dominators;
pub mod function;
mod joins;
mod layout;
mod legalize;
mod lifetimes;
mod link;
mod liveness;
mod loops;
mod predicate;
mod pressure;
mod reconverge;
mod rematerialize;
mod routines;
mod schedule;
mod shared_operands;
mod simplify;
mod sink;
mod spill;
mod unwritten;

use crate::diagnostic::{Diagnostic, Result};
use crate::locate::{History, Notes};
use crate::machine::{Class, Kernel, Op, Opcode};
use crate::{Features, InstructionSet, limits, vliw};
use budget::Budget;
use function::Function;

/// A kernel straight from lowering.
pub struct Program {
    /// What is known already; linking fills in the rest.
    pub kernel: Kernel,
    /// The kernel's own code first, then the functions that were not inlined.
    pub functions: Vec<Function>,
    pub features: Features,
    pub max_registers: u32,
    pub max_grid_extent: u32,
    pub constant_bytes: u32,
    /// The module's `.version`.
    pub version: (u32, u32),
    /// Code from this line on stands for the driver's, which a kernel calls but does not hold.
    pub first_service_line: Option<u32>,
    pub notes: Option<Notes>,
}

/// The kernel, and the history of each function that keeps one.
pub fn compile(mut program: Program) -> Result<(Kernel, Vec<History>)> {
    let Program { features, max_registers, .. } = program;
    let is_radeon = features.instruction_set.is_radeon();
    let bounds = simplify::Bounds {
        parameter_bytes: program.kernel.parameter_bytes.next_multiple_of(4),
        constant_bytes: program.constant_bytes,
        grid_extent: program.max_grid_extent,
    };
    let (mut operations, mut live_ranges, mut size) = (0, 0, routines::CodeSize::default());
    for (number, function) in program.functions.iter_mut().enumerate() {
        function.subroutine_calls = convention::SubroutineCalls::of(program.version);
        unwritten::zero(function)?;
        live_ranges += optimise(function, features, bounds)?;
        legalize::run(function, features);
        routines::expand_inline(function, features);
        if features.shared_operands {
            shared_operands::fold(function);
        }
        operations += function.ops().map(|op| routines::length(op, features)).sum::<usize>();
        if operations > limits::KERNEL_OPERATIONS || live_ranges > limits::LIVE_RANGES {
            return Err(too_large());
        }
        function.isolate_entry();
        let may_diverge = divergence::branches(function);
        let variables = function.frame_bytes;
        size.count_calls(function, features);
        sink::run(function, features)?;
        let registers = Budget { features, limit: max_registers }.fit(function)?;
        program.kernel.registers = program.kernel.registers.max(registers);
        if number > 0 {
            convention::save_preserved(function);
        } else if features.instruction_set == InstructionSet::Fermi {
            let set_stack_pointer = Op::new(Opcode::Step(Class::Simple), &[], &[], function.head);
            function.blocks[0].insert(0, set_stack_pointer);
        }
        program.kernel.spill_bytes += function.frame_bytes - variables;
        reconverge::mark(function);
        predicate::run(function, features, &may_diverge);
        if !is_radeon {
            joins::add(function, features, &may_diverge);
        }
    }
    let histories = program.functions.iter_mut().filter_map(|function| function.history.take());
    let histories = histories.map(|history| *history).collect();
    let mut kernel = link::run(program, &size);
    kernel.packing = is_radeon.then(|| vliw::pack(&kernel, features.instruction_set));
    Ok((kernel, histories))
}

/// Returns the most live ranges that it met, a measure of what the function costs to compile.
fn optimise(
    function: &mut Function,
    features: Features,
    bounds: simplify::Bounds,
) -> Result<usize> {
    let mut most_ranges = 0;
    // Products are fused last, once address arithmetic has had its chance to fold.
    for (round, fuse) in [false, false, true, true].into_iter().enumerate() {
        branches::tidy(function);
        if round == 2 {
            layout::run(function);
        }
        simplify::run(function, features, bounds, fuse)?;
        if round == 0 {
            division::reduce(function);
        }
        most_ranges = most_ranges.max(dead_code::remove(function)?);
        coalesce::run(function);
    }
    Ok(most_ranges)
}

pub fn too_large() -> Diagnostic {
    Diagnostic::new(format!(
        "the kernel is over the limit of {} operations, or of {} live ranges",
        limits::KERNEL_OPERATIONS,
        limits::LIVE_RANGES
    ))
    .hint("unroll and inline less, or split it")
}
