//! Calls. Direct ones are inlined. Recursive and indirect ones, which only Fermi has, pass their
//! arguments and results at the start of the callee's frame in local memory.

use super::Lowering;
use super::builder::Builder;
use super::decode::Decoder;
use super::scope::Binding;
use crate::alu::Alu;
use crate::diagnostic::{Diagnostic, Result};
use crate::machine::{Access, Opcode, Operand, Reg, Space};
use crate::ptx::ast::{Expr, Function, Item, StateSpace, Variable};
use crate::ptx::too_many_parameters;
use crate::{Feature, Type, limits};
use rustc_hash::FxHashSet;

/// Past this many statements Fermi code calls instead of inlining.
const INLINE_BUDGET: usize = 100_000;

/// Where one word of an argument or result is kept.
#[derive(Clone, Copy)]
enum Slot {
    Word(Operand),
    Predicate(Reg),
    Memory(Space, u32),
    /// A result that the caller discards, written `_`.
    Sink,
}

fn memory_slots(space: Space) -> impl Iterator<Item = Slot> {
    (0..).map(move |word| Slot::Memory(space, 4 * word))
}

impl<'m> Lowering<'m> {
    pub(super) fn call(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        d.flag("uni");
        let malformed = || {
            Diagnostic::new("this call is malformed")
                .hint("write `call (result), function, (arguments);`")
        };
        let split_list = |operands: &'m [Expr]| match operands {
            [Expr::List(items), rest @ ..] => (&items[..], rest),
            _ => (&[][..], operands),
        };
        let (results, [Expr::Name(target), rest @ ..]) = split_list(d.operands) else {
            return Err(malformed());
        };
        let (arguments, rest) = split_list(rest);
        let mnemonic = d.mnemonic;
        match (self.lookup(target), rest) {
            (Some(Binding::Item(Item::Function(index))), []) => {
                self.unless_guarded_off(|lowering| {
                    lowering.direct_call(mnemonic, index, arguments, results)
                })
            }
            (Some(Binding::Register(..)), [Expr::Name(list)]) => {
                self.require(Feature::Calls, mnemonic, "indirect calls");
                self.unless_guarded_off(|lowering| {
                    lowering.indirect_call(target, list, arguments, results)
                })
            }
            (None, _) => Err(self.undeclared(target)),
            _ => Err(malformed()),
        }
    }

    fn direct_call(
        &mut self,
        mnemonic: &str,
        index: usize,
        arguments: &'m [Expr],
        results: &'m [Expr],
    ) -> Result<()> {
        let callee = &self.ast.functions[index];
        if callee.is_kernel {
            return Err(Diagnostic::new(format!("`{}` is a kernel", callee.name))
                .hint("only a `.func` can be called"));
        }
        if callee.body.is_none() {
            return Err(Diagnostic::new(format!(
                "the external function `{}` is not supported",
                callee.name
            ))
            .hint(
                "a kernel can call printf, assert, malloc, free and what its own file defines; \
                 to link other files to it, build with `exec --rdc` or `cc -rdc=true`",
            ));
        }
        if let Some(name) = self.module.service_spelling(&callee.name) {
            self.require(Feature::Calls, name, "calls to the driver from a kernel");
        }
        let arguments = self.passed_slots(arguments, Some(&callee.parameters))?;
        let results = self.passed_slots(results, Some(&callee.returns))?;
        if self.activations.iter().any(|activation| activation.index == index) {
            self.require(Feature::Calls, mnemonic, "recursion");
        } else if self.activations.len() >= limits::NESTING {
            self.require(
                Feature::Calls,
                mnemonic,
                &format!("calls nested deeper than {}", limits::NESTING),
            );
        } else if !self.features.calls || self.work < INLINE_BUDGET {
            let (origin, open_block) = (self.code.origin, self.code.function.blocks.len() - 1);
            self.expand(index, arguments.into_iter(), results.into_iter())?;
            // A library's function has no lines, and counts as part of its call.
            if callee.first_line.is_none() {
                for op in self.code.function.blocks[open_block..].iter_mut().flatten() {
                    op.origin.borrow_line(origin);
                }
            }
            self.code.origin = origin;
            return Ok(());
        }
        let target = Some(self.callee_number(index));
        self.real_call(target, &[], arguments, results)
    }

    fn indirect_call(
        &mut self,
        pointer: &'m str,
        list: &'m str,
        arguments: &'m [Expr],
        results: &'m [Expr],
    ) -> Result<()> {
        let ast = self.ast;
        let listed = self.listed_targets(list)?;
        let signature = listed.first().and_then(|name| match ast.names.get(*name) {
            Some(&Item::Function(index)) => Some(&ast.functions[index]),
            _ => None,
        });
        let argument_slots =
            self.passed_slots(arguments, signature.map(|callee| &callee.parameters[..]))?;
        let result_slots =
            self.passed_slots(results, signature.map(|callee| &callee.returns[..]))?;
        let listed: FxHashSet<&str> = listed.into_iter().collect();
        let may_be_called = |function: &Function| {
            function.body.is_some()
                && !function.is_kernel
                && (ast.address_taken.contains(&function.name)
                    || listed.contains(function.name.as_str()))
                && word_count(&function.parameters) == argument_slots.len()
                && word_count(&function.returns) == result_slots.len()
        };
        for index in (0..ast.functions.len()).filter(|&index| may_be_called(&ast.functions[index]))
        {
            self.callee_number(index);
        }
        let parameters: usize = ast
            .functions
            .iter()
            .map(|function| function.parameters.len() + function.returns.len())
            .sum();
        self.work += (ast.functions.len() + parameters) / 16;
        let pointer = self.code_pointer(pointer)?;
        self.real_call(None, &[pointer], argument_slots, result_slots)
    }

    fn callee_number(&mut self, index: usize) -> u32 {
        *self.callee_numbers.entry(index).or_insert_with(|| {
            self.callees.push(index);
            self.callees.len() as u32
        })
    }

    fn real_call(
        &mut self,
        target: Option<u32>,
        pointer: &[Operand],
        arguments: Vec<Slot>,
        results: Vec<Slot>,
    ) -> Result<()> {
        let function = &mut self.code.function;
        function.outgoing_bytes =
            function.outgoing_bytes.max(4 * arguments.len().max(results.len()) as u32);
        self.transfer(arguments.into_iter(), memory_slots(Space::Outgoing))?;
        self.code.emit(Opcode::Call { target, caller_frame: 0 }, &[], pointer);
        self.transfer(memory_slots(Space::Outgoing), results.into_iter())
    }

    /// Builds the module's `index`th function as code of its own.
    pub(super) fn callable_function(&mut self, index: usize) -> Result<()> {
        let source = &self.ast.functions[index];
        self.work += self.code.operations / 4;
        self.finished.push(std::mem::replace(&mut self.code, Builder::new(source, index)));
        self.code.function.frame_bytes =
            4 * word_count(&source.parameters).max(word_count(&source.returns)) as u32;
        self.expand(index, memory_slots(Space::Frame), memory_slots(Space::Frame))?;
        self.code.emit(Opcode::Return, &[], &[]);
        Ok(())
    }

    /// Emits a function's body between the copies of its arguments and of its results.
    fn expand(
        &mut self,
        index: usize,
        arguments: impl Iterator<Item = Slot>,
        results: impl Iterator<Item = Slot>,
    ) -> Result<()> {
        let source = &self.ast.functions[index];
        self.enter(index)?;
        let (parameters, returns) =
            (self.declare_slots(&source.parameters)?, self.declare_slots(&source.returns)?);
        self.transfer(arguments, parameters.into_iter())?;
        self.body()?;
        self.activations.pop();
        self.transfer(returns.into_iter(), results)
    }

    fn declare_slots(&mut self, variables: &'m [Variable]) -> Result<Vec<Slot>> {
        let mut slots = Vec::new();
        for variable in variables {
            self.declare_variable(variable)?;
            slots.extend(self.named_slots(&variable.name)?);
        }
        Ok(slots)
    }

    fn named_slots(&mut self, name: &'m str) -> Result<Vec<Slot>> {
        let registers = |first: Reg, count: u32| (first.0..first.0 + count).map(Reg);
        let words = |first: Reg, count: u32| {
            registers(first, count).map(|reg| Slot::Word(Operand::Reg(reg))).collect()
        };
        Ok(match self.lookup(name).ok_or_else(|| self.undeclared(name))? {
            Binding::Register(Type::Pred, length, first) => {
                registers(first, length).map(Slot::Predicate).collect()
            }
            Binding::Register(ty, length, first) => words(first, length * ty.words() as u32),
            Binding::Parameter(first, bytes) => words(first, bytes.div_ceil(4)),
            Binding::FrameParameter(offset, bytes) => (0..bytes.div_ceil(4))
                .map(|word| Slot::Memory(Space::Frame, offset + 4 * word))
                .collect(),
            _ => return Err(not_passable()),
        })
    }

    /// The words of a call's arguments or results, checked against the callee's where known.
    fn passed_slots(
        &mut self,
        operands: &'m [Expr],
        declared: Option<&[Variable]>,
    ) -> Result<Vec<Slot>> {
        let mismatch = || {
            Diagnostic::new("this call does not match the function's declaration")
                .hint("pass as many arguments and results, each of the declared size")
        };
        if declared.is_some_and(|declared| declared.len() != operands.len()) {
            return Err(mismatch());
        }
        let mut slots = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let variable = declared.map(|declared| &declared[index]);
            let is_demoted = |variable: &Variable| {
                self.demote_doubles && variable.ty == Type::F64 && variable.space == StateSpace::Reg
            };
            let ty = variable.map_or(Type::B32, |variable| {
                if is_demoted(variable) { Type::F32 } else { variable.ty }
            });
            let expected = variable.map(|variable| {
                if is_demoted(variable) { variable.vector as usize } else { words_of(variable) }
            });
            let words = match operand {
                Expr::Name(name) if name == "_" => vec![Slot::Sink; expected.unwrap_or(1)],
                Expr::Name(name) => self.named_slots(name)?,
                Expr::Not(_) => return Err(not_passable()),
                literal => {
                    self.read(literal, ty)?[..ty.words()].iter().copied().map(Slot::Word).collect()
                }
            };
            if expected.is_some_and(|expected| expected != words.len()) {
                return Err(mismatch());
            }
            slots.extend(words);
            if 4 * slots.len() as u64 > limits::PARAMETER_LIST_BYTES {
                return Err(too_many_parameters());
            }
        }
        Ok(slots)
    }

    fn transfer(
        &mut self,
        from: impl Iterator<Item = Slot>,
        to: impl Iterator<Item = Slot>,
    ) -> Result<()> {
        for (from, to) in from.zip(to) {
            let word = match from {
                Slot::Word(word) => word,
                Slot::Sink => return Err(not_passable()),
                Slot::Predicate(reg) => {
                    self.code.alu(Alu::Select, &[Operand::Imm(1), Operand::ZERO, Operand::Reg(reg)])
                }
                Slot::Memory(space, at) => {
                    self.code.word(Opcode::Load(Access::word(space, at)), &[Operand::ZERO])
                }
            };
            match to {
                Slot::Sink => {}
                Slot::Word(to) => self.code.emit(
                    Opcode::Alu(Alu::Mov),
                    &[to.reg().ok_or_else(not_passable)?],
                    &[word],
                ),
                Slot::Predicate(reg) => {
                    let is_set = Alu::Compare(crate::alu::Comparison::NE, Type::U32, false);
                    self.code.emit(Opcode::Alu(is_set), &[reg], &[word, Operand::ZERO]);
                }
                Slot::Memory(space, at) => self.code.emit(
                    Opcode::Store(Access::word(space, at)),
                    &[],
                    &[Operand::ZERO, word],
                ),
            }
        }
        Ok(())
    }
}

fn words_of(variable: &Variable) -> usize {
    match variable.space {
        StateSpace::Reg => variable.ty.words() * variable.vector as usize,
        _ => variable.bytes.div_ceil(4) as usize,
    }
}

fn word_count(variables: &[Variable]) -> usize {
    variables.iter().map(words_of).sum()
}

fn not_passable() -> Diagnostic {
    Diagnostic::new("this call passes something that cannot be passed").hint(
        "arguments are registers, literals or `.param` variables, and results cannot be literals",
    )
}
