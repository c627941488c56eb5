//! Gives PTX its meaning: one kernel, with the functions that it calls, becomes operations on
//! 32-bit virtual registers for one generation.

mod addresses;
mod arithmetic;
mod bits;
mod builder;
mod calls;
mod compare;
mod control;
mod decode;
mod dispatch;
mod exchange;
mod floating;
mod halves;
mod memory;
mod moves;
mod notes;
mod operands;
mod scope;
mod spaces;
mod special;
mod sync;
mod texture;
mod video;

use crate::diagnostic::{Diagnostic, Position, Problem, Result};
use crate::locate::Notes;
use crate::machine::{Kernel, Opcode, Operand, Parameter, SharedVariable, Uniform};
use crate::passes::Program;
use crate::passes::function::reserve;
use crate::ptx::ast::{Ast, Function};
use crate::{ComputeCapability, Feature, Features, Module, Target, limits};
use builder::Builder;
use rustc_hash::FxHashMap;
use scope::{Activation, Binding};

/// On cc 1.x shared memory also holds the launch's sizes and the block's index, before the
/// parameters (Wong et al. report the parameters; the 16 bytes are eight 16-bit values).
const LAUNCH_HEADER_BYTES: u32 = 16;

struct Lowering<'m> {
    module: &'m Module,
    ast: &'m Ast,
    features: Features,
    /// Doubles are computed as singles, as `map_f64_to_f32` asks of chips without them.
    demote_doubles: bool,
    first_demotion: Option<Position>,
    /// The function being built, and those before it. The kernel is the first.
    code: Builder,
    finished: Vec<Builder>,
    /// The functions that get code of their own; the `n`th is the program's function `n + 1`.
    callees: Vec<usize>,
    callee_numbers: FxHashMap<usize, u32>,
    /// The stack of functions being inlined into each other. The last is the one being read.
    activations: Vec<Activation<'m>>,
    shared_offsets: FxHashMap<usize, u32>,
    shared_end: u32,
    dynamic_shared_align: u32,
    /// The lowest capability that has every feature used so far.
    needs: ComputeCapability,
    /// The newest feature used so far that the chip lacks, and the error for its first use.
    lacked: Option<(Feature, Diagnostic)>,
    /// The mnemonics of atomics, whose needs are known once their spaces are.
    atomics: FxHashMap<Position, &'m str>,
    /// Statements read and operations finished, to bound inlining.
    work: usize,
    instructions: u32,
    /// What a debugger needs, if it is wanted, and the function of each instance in that.
    notes: Option<Notes>,
    noted_sources: Vec<&'m Function>,
}

pub fn kernel(
    module: &Module,
    index: usize,
    target: Target,
    notes: Option<Notes>,
) -> Result<Program> {
    let (ast, features) = (&module.ast, target.features);
    let source = &ast.functions[index];
    let mut lowering = Lowering {
        module,
        ast,
        features,
        demote_doubles: ast.demotes_doubles && !features.doubles,
        first_demotion: None,
        code: Builder::new(source, index),
        finished: Vec::new(),
        callees: Vec::new(),
        callee_numbers: FxHashMap::default(),
        activations: Vec::new(),
        shared_offsets: FxHashMap::default(),
        shared_end: 0,
        dynamic_shared_align: 1,
        needs: ComputeCapability::default(),
        lacked: None,
        atomics: FxHashMap::default(),
        work: 0,
        instructions: 0,
        notes,
        noted_sources: Vec::new(),
    };
    let (parameters, parameter_bytes) = lay_out_parameters(source);
    lowering.enter(index)?;
    for (variable, parameter) in source.parameters.iter().zip(&parameters) {
        lowering.bind(variable, Binding::KernelParameter(parameter.offset, parameter.bytes))?;
    }
    lowering.body()?;
    lowering.activations.pop();
    lowering.code.emit(Opcode::Exit, &[], &[]);
    while let Some(&callee) = lowering.callees.get(lowering.finished.len()) {
        lowering.callable_function(callee)?;
    }
    lowering.complete_symbols();
    lowering.finish(source, parameters, parameter_bytes, target)
}

fn lay_out_parameters(source: &Function) -> (Vec<Parameter>, u32) {
    let mut end = 0;
    let parameters = source.parameters.iter().map(|variable| Parameter {
        name: variable.name.clone(),
        scalar: (!variable.is_array && variable.vector == 1).then_some(variable.ty),
        points_to: match variable.points_to {
            Some(crate::ptx::ast::StateSpace::Shared) => Some(crate::machine::Space::Shared),
            Some(crate::ptx::ast::StateSpace::Const) => Some(crate::machine::Space::Const),
            _ => None,
        },
        offset: reserve(&mut end, variable.bytes, variable.align),
        bytes: variable.bytes as u32,
    });
    (parameters.collect(), end)
}

/// The tightest of the user's limit, `.maxnreg`, and what the launch bounds leave each thread.
fn register_limit(source: &Function, target: Target) -> u32 {
    let required =
        source.required_block.map(|shape| shape.into_iter().fold(1, u32::saturating_mul));
    let bounded = source.max_threads.or(required).map(|threads| {
        let resident = threads
            .clamp(1, 1 << 16)
            .next_multiple_of(64)
            .saturating_mul(source.min_blocks.unwrap_or(1));
        // Registers are allocated in units, so round down to a multiple of 4: the exact quotient
        // might not fit once the hardware has rounded it up.
        target.register_file / resident.max(1) / 4 * 4
    });
    [bounded, source.max_registers]
        .into_iter()
        .flatten()
        .map(|limit| limit.max(limits::MIN_REGISTERS))
        .fold(target.max_registers, u32::min)
}

impl Lowering<'_> {
    /// Notes that the current instruction uses `feature`, which an error would describe as `what`.
    /// Errors wait for the end of the kernel, so that the one reported names a capability that can
    /// run all of it.
    fn require(&mut self, feature: Feature, mnemonic: &str, what: &str) {
        self.needs = self.needs.max(feature.since());
        let is_newest =
            self.lacked.as_ref().is_none_or(|(newest, _)| feature.since() > newest.since());
        if is_newest && !self.features.has(feature) {
            let error =
                lacking(feature, self.features, mnemonic, what).at(self.code.origin.position);
            self.lacked = Some((feature, error));
        }
    }

    fn finish(
        mut self,
        source: &Function,
        parameters: Vec<Parameter>,
        parameter_bytes: u32,
        target: Target,
    ) -> Result<Program> {
        let static_shared_bytes = self.shared_end.next_multiple_of(self.dynamic_shared_align);
        let mut builders = std::mem::take(&mut self.finished);
        builders.push(std::mem::take(&mut self.code));
        let mut functions = Vec::new();
        for builder in builders {
            let (mut function, window_pointers) = builder.finish();
            spaces::infer(&mut function, &window_pointers);
            for op in function.blocks.iter_mut().flatten() {
                self.require_for_atomic(op);
                self.require_for_store(op);
                for source in op
                    .src
                    .iter_mut()
                    .filter(|source| **source == Operand::Uniform(Uniform::DynamicSharedBase))
                {
                    *source = Operand::Imm(static_shared_bytes);
                }
            }
            functions.push(function);
        }
        if let Some((_, error)) = self.lacked {
            return Err(error);
        }
        let in_shared =
            if self.features.shared_operands { LAUNCH_HEADER_BYTES + parameter_bytes } else { 0 };
        let mut shared_variables = Vec::new();
        for (&index, &offset) in &self.shared_offsets {
            let variable = &self.ast.variables[index];
            let (name, bytes) = (variable.name.clone(), variable.bytes as u32);
            shared_variables.push(SharedVariable { offset, bytes, name });
        }
        shared_variables.sort();
        let kernel = Kernel {
            name: source.name.clone(),
            position: source.position,
            needs: self.needs,
            ops: Vec::new(),
            instructions: 0,
            callees: Vec::new(),
            packing: None,
            is_listing: false,
            parameters,
            parameter_bytes,
            registers: 0,
            static_shared_bytes,
            shared_variables,
            shared_bytes: static_shared_bytes + in_shared,
            local_bytes: 0,
            callee_frame_bytes: 0,
            spill_bytes: 0,
            max_threads: source.max_threads,
            required_block: source.required_block,
            first_demotion: self.first_demotion,
        };
        Ok(Program {
            kernel,
            functions,
            features: self.features,
            max_registers: register_limit(source, target),
            max_grid_extent: target.max_grid_extent,
            constant_bytes: self.module.constant_bytes(),
            version: self.ast.version,
            first_service_line: self.module.first_service_line(),
            notes: self.notes,
        })
    }
}

/// Whoever knows the board ends the sentence.
fn lacking(feature: Feature, features: Features, mnemonic: &str, what: &str) -> Diagnostic {
    let message = match features.instruction_set.is_radeon() {
        true => format!("`{mnemonic}` ({what}) does not exist"),
        false => format!("`{mnemonic}` ({what}) needs compute capability {}", feature.since()),
    };
    Diagnostic { problem: Problem::Needs(feature), ..Diagnostic::new(message) }
}
