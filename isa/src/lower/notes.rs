//! Notes what a debugger needs to find variables. It adds no operation and no register.

use super::Lowering;
use super::scope::Binding;
use crate::address_map::window_base;
use crate::locate::{Instance, Mark};
use crate::machine::{Operand, Space, Uniform};
use crate::ptx::ast::{self, Function, Item, StateSpace, Statement};

impl<'m> Lowering<'m> {
    /// Notes the function that is being entered, and returns the number of that instance.
    pub(super) fn note_instance(&mut self, source: &'m Function) -> usize {
        let Some(notes) = &mut self.notes else { return 0 };
        let caller = self.activations.last().map(|caller| (caller.instance, self.code.origin));
        let number = notes.instances.len();
        if caller.is_none() {
            notes.functions.push((number, Vec::new()));
        }
        let description = source.description.clone();
        notes.instances.push(Instance { description, symbols: Vec::new(), caller });
        self.noted_sources.push(source);
        number
    }

    pub(super) fn note_instruction(&mut self) {
        let instance = self.activation().instance;
        self.notes.iter_mut().for_each(|notes| notes.owners.push(instance));
    }

    fn marks(&mut self) -> Option<&mut Vec<Mark>> {
        Some(&mut self.notes.as_mut()?.functions.last_mut()?.1)
    }

    pub(super) fn note_mark(&mut self, &ast::Mark { piece, formula, .. }: &ast::Mark) {
        let (point, instance) = (self.code.next_point(), self.activation().instance);
        if let Some(marks) = self.marks() {
            marks.push(Mark { point, instance, piece, formula, operands: Vec::new() });
        }
    }

    /// Marks with no instruction before the label that was just placed would hold for every path
    /// to it, so they can only say that the old value is gone.
    pub(super) fn note_label(&mut self) {
        let point = self.code.next_point();
        let latest = self.marks().into_iter().flat_map(|marks| marks.iter_mut().rev());
        latest.take_while(|mark| mark.point == point).for_each(|mark| mark.formula = None);
    }

    /// Finds the registers that the function's marks name. They are made on first use, so this must
    /// wait for the end of its body.
    pub(super) fn complete_marks(&mut self) {
        let Some((notes, activation)) = self.notes.as_mut().zip(self.activations.last()) else {
            return;
        };
        let written = activation.source.body.iter().flatten().filter_map(|found| match found {
            Statement::Mark(mark) => Some(mark),
            _ => None,
        });
        let register = |name: &String| match activation.known(name)? {
            Binding::Register(ty, 1, first) => Some((first, ty.words() as u32)),
            _ => None,
        };
        let marks = notes.functions.last_mut().into_iter().flat_map(|(_, marks)| marks);
        for (mark, written) in
            marks.filter(|mark| mark.instance == activation.instance).zip(written)
        {
            match written.operands.iter().map(register).collect() {
                Some(operands) => mark.operands = operands,
                None => mark.formula = None,
            }
        }
    }

    /// Finds the symbols that descriptions name, once the whole kernel has placed its own.
    pub(super) fn complete_symbols(&mut self) {
        let Some(mut notes) = self.notes.take() else { return };
        for (instance, source) in notes.instances.iter_mut().zip(&self.noted_sources) {
            let address = |name: &String| self.placed_address(source, name);
            instance.symbols = source.described_symbols.iter().map(address).collect();
        }
        self.notes = Some(notes);
    }

    fn placed_address(&self, function: &Function, name: &str) -> Option<[Operand; 2]> {
        let own = function.variables.get(name).copied().map(Item::Variable);
        let Item::Variable(index) = own.or(self.ast.names.get(name).copied())? else { return None };
        let variable = &self.ast.variables[index];
        let (space, offset) = match variable.space {
            StateSpace::Shared if variable.is_extern || variable.bytes == 0 => {
                (Space::Shared, self.shared_end.next_multiple_of(self.dynamic_shared_align))
            }
            _ if variable.is_extern => return None,
            StateSpace::Shared => (Space::Shared, *self.shared_offsets.get(&index)?),
            StateSpace::Const => (Space::Const, self.module.symbols()[index].offset),
            StateSpace::Global => {
                let halves = [Uniform::SymbolLow(index as u32), Uniform::SymbolHigh(index as u32)];
                return Some(halves.map(Operand::Uniform));
            }
            _ => return None,
        };
        Some([Operand::Imm(window_base(space) + offset), Operand::ZERO])
    }
}
