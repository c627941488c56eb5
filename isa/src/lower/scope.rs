//! What names mean, through nested braces and inlined calls.

use super::Lowering;
use super::builder::Label;
use crate::Type;
use crate::alu::Alu;
use crate::diagnostic::{Diagnostic, Result, did_you_mean};
use crate::machine::{Opcode, Operand, Reg};
use crate::ptx::ast::{Function, Item, StateSpace, Statement, Variable};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub enum Binding<'m> {
    /// A register of a type and vector length, whose words are consecutive from the given one.
    Register(Type, u32, Reg),
    /// A parameter of so many bytes, held in consecutive registers.
    Parameter(Reg, u32),
    /// A parameter whose address is taken: its frame offset and size.
    FrameParameter(u32, u32),
    /// A parameter of the kernel: its offset and its size, in bytes.
    KernelParameter(u32, u32),
    Item(Item),
    Targets(&'m [String]),
}

#[derive(Default)]
struct Scope<'m> {
    number: u32,
    names: FxHashMap<&'m str, Binding<'m>>,
    /// Declarations like `%r<100>`, whose registers are made on first use.
    ranges: FxHashMap<&'m str, &'m Variable>,
}

/// The state of lowering one copy of a function's body. Each inlined call has its own.
pub struct Activation<'m> {
    pub index: usize,
    /// Its number in the notes for a debugger.
    pub instance: usize,
    pub source: &'m Function,
    pub first_label: Label,
    /// Where `ret` leads.
    pub end: Label,
    /// The carry flag of `add.cc`, as a word.
    pub carry: Reg,
    start_block: usize,
    scopes: Vec<Scope<'m>>,
}

impl<'m> Activation<'m> {
    /// What `name` means, if it has been declared or used.
    pub fn known(&self, name: &str) -> Option<Binding<'m>> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(name).copied())
    }
}

impl<'m> Lowering<'m> {
    pub(super) fn activation(&mut self) -> &mut Activation<'m> {
        self.activations.last_mut().expect("statements are read within a function")
    }

    fn scope(&mut self) -> &mut Scope<'m> {
        self.activation().scopes.last_mut().expect("the parser balances braces")
    }

    /// Starts on the module's `index`th function.
    pub(super) fn enter(&mut self, index: usize) -> Result<()> {
        let source = &self.ast.functions[index];
        // Long text takes time even if it has few statements, so it counts towards the bound on
        // inlining too.
        self.work += (source.text_bytes - source.pragma_bytes) / 256;
        let start_block = self.code.start_function();
        let activation = Activation {
            index,
            instance: self.note_instance(source),
            source,
            first_label: self.code.new_labels(source.labels.len()),
            end: self.code.new_labels(1),
            carry: self.code.declare_regs(1, false, start_block),
            start_block,
            scopes: vec![Scope::default()],
        };
        self.activations.push(activation);
        if self.activations.len() == 1 {
            if !source.is_kernel
                && let Some(register) = self.ast.registers.first()
            {
                let message =
                    "registers at module scope cannot be used with recursive or indirect calls";
                return Err(Diagnostic::new(message)
                    .at(register.position)
                    .hint("declare them in each function"));
            }
            self.ast.registers.iter().try_for_each(|variable| self.declare_variable(variable))?;
        }
        self.activation().scopes.push(Scope::default());
        Ok(())
    }

    pub(super) fn declare(&mut self, statement: &'m Statement) -> Result<()> {
        match statement {
            &Statement::Open(number) => {
                self.activation().scopes.push(Scope { number, ..Scope::default() })
            }
            Statement::Close => drop(self.activation().scopes.pop()),
            Statement::Declare(variable) => self.declare_variable(variable)?,
            &Statement::Variable(index) => {
                self.bind(&self.ast.variables[index], Binding::Item(Item::Variable(index)))?
            }
            Statement::Targets(name, targets) => {
                self.scope().names.insert(name, Binding::Targets(targets));
            }
            Statement::Label(_) | Statement::Instruction(_) | Statement::Mark(_) => {}
        }
        Ok(())
    }

    pub(super) fn declare_variable(&mut self, variable: &'m Variable) -> Result<()> {
        if variable.range.is_some() {
            self.scope().ranges.insert(&variable.name, variable);
            return Ok(());
        }
        let bytes = variable.bytes as u32;
        let binding = if variable.space == StateSpace::Reg {
            self.new_register(variable, self.activations.len() - 1)
        } else if self.ast.address_taken.contains(&variable.name) {
            let offset =
                self.code.function.reserve(bytes.next_multiple_of(4).into(), variable.align.max(4));
            Binding::FrameParameter(offset, bytes)
        } else {
            // Zeroed, so that writing a part of a word does not make it live from the entry.
            let first = self.code.new_regs(bytes.div_ceil(4) as usize, false);
            for word in 0..bytes.div_ceil(4) {
                self.code.emit(Opcode::Alu(Alu::Mov), &[Reg(first.0 + word)], &[Operand::ZERO]);
            }
            Binding::Parameter(first, bytes)
        };
        self.bind(variable, binding)
    }

    fn new_register(&mut self, variable: &Variable, activation: usize) -> Binding<'m> {
        let ty =
            if variable.ty == Type::F64 && self.demote_doubles { Type::F32 } else { variable.ty };
        let (count, start_block) =
            (ty.words() * variable.vector as usize, self.activations[activation].start_block);
        let first = self.code.declare_regs(count, ty == Type::Pred, start_block);
        Binding::Register(ty, variable.vector, first)
    }

    pub(super) fn bind(&mut self, variable: &'m Variable, binding: Binding<'m>) -> Result<()> {
        match self.scope().names.insert(&variable.name, binding) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::new(format!("`{}` is declared twice", variable.name))
                .at(variable.position)
                .hint("rename one of them, or put it in braces of its own")),
        }
    }

    /// What `name` means here. `v.x` is an element of the vector register `v`.
    pub(super) fn lookup(&mut self, name: &'m str) -> Option<Binding<'m>> {
        if let Some((vector, element)) = name.split_once('.') {
            let Binding::Register(ty, length @ 2.., first) = self.lookup(vector)? else {
                return None;
            };
            let index = ["x", "y", "z", "w", "r", "g", "b", "a"]
                .iter()
                .position(|known| *known == element)? as u32
                % 4;
            return (index < length)
                .then(|| Binding::Register(ty, 1, Reg(first.0 + index * ty.words() as u32)));
        }
        let innermost = self.activations.len() - 1;
        let own_scopes =
            (1..self.activations[innermost].scopes.len()).rev().map(|scope| (innermost, scope));
        // The outermost scope of all holds the module's registers.
        for (activation, scope) in own_scopes.chain([(0, 0)]) {
            let found = &self.activations[activation].scopes[scope];
            if let Some(&binding) = found.names.get(name) {
                return Some(binding);
            }
            if let Some(variable) = found.range_holding(name) {
                let binding = self.new_register(variable, activation);
                self.activations[activation].scopes[scope].names.insert(name, binding);
                return Some(binding);
            }
        }
        self.ast.names.get(name).map(|&item| Binding::Item(item))
    }

    /// The number, within its function, of the label `name`.
    pub(super) fn label_number(&mut self, name: &str) -> Option<usize> {
        let Activation { source, scopes, .. } = self.activation();
        scopes
            .iter()
            .rev()
            .find_map(|scope| source.labels.get(&(scope.number, name.to_owned())).copied())
    }

    pub(super) fn undeclared(&mut self, name: &str) -> Diagnostic {
        let ast = self.ast;
        let Activation { source, scopes, .. } = &*self.activation();
        let error = Diagnostic::new(format!("`{name}` is not declared"));
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(count) = scopes.iter().find_map(|scope| scope.ranges.get(stem)?.range) {
            return error
                .help(format!("`{stem}<{count}>` declares only the numbers below {count}"));
        }
        let known = scopes.iter().flat_map(|scope| scope.names.keys().copied());
        let known = known.chain(source.labels.keys().map(|(_, label)| label.as_str()));
        let known =
            known.chain(ast.names.keys().map(String::as_str)).chain(super::special::COMMON_NAMES);
        error.help(did_you_mean(name, known)).hint("declare it first, as in `.reg .u32 %r<10>;`")
    }
}

impl<'m> Scope<'m> {
    fn range_holding(&self, name: &str) -> Option<&'m Variable> {
        let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
        (name.len() - digits..name.len()).find_map(|split| {
            let (stem, number) = name.split_at(split);
            let is_canonical = number == "0" || !number.starts_with('0');
            let variable = *self.ranges.get(stem)?;
            (is_canonical && number.parse::<u32>().ok()? < variable.range?).then_some(variable)
        })
    }
}
