//! Fuses a float product with the sum that uses it, where neither names a rounding mode, and
//! folds negations into the instructions that can negate a source for free.

use super::{Facts, Sources};
use crate::alu::{Alu, FloatMode, FloatOp, Round};
use crate::machine::Operand;

/// An operation on singles or doubles, with its sources one value to an element.
struct Float {
    op: FloatOp,
    mode: FloatMode,
    is_double: bool,
    values: Vec<Sources>,
}

impl Float {
    fn new(alu: Alu, sources: &[Operand]) -> Option<Self> {
        let (op, mode, is_double) = match alu {
            Alu::Single(op, mode) => (op, mode, false),
            Alu::Double(op, mode) => (op, mode, true),
            _ => return None,
        };
        let values = sources.chunks(1 + usize::from(is_double)).map(Sources::from).collect();
        (mode.round == Round::Nearest).then_some(Self { op, mode, is_double, values })
    }

    /// The `op` that computes the source at `index`, if it treats denormals as this one does.
    fn source(&self, facts: &Facts, index: usize, op: FloatOp) -> Option<Self> {
        let (alu, sources) = facts.computation_of_words(&self.values[index])?;
        Self::new(alu, &sources).filter(|found| {
            (found.op, found.is_double, found.mode.flush) == (op, self.is_double, self.mode.flush)
                && !found.mode.saturate
        })
    }

    fn fuse_product(&mut self, facts: &Facts, index: usize) -> Option<()> {
        let result = self.values[index][0];
        let product = self.source(facts, index, FloatOp::Mul).filter(|product| {
            product.mode.may_fuse && facts.is_read_once(result) && facts.is_from_this_block(result)
        })?;
        let subtracts = self.op == FloatOp::Sub;
        self.mode.negates_product = subtracts && index == 1;
        self.mode.negates_addend = subtracts && index == 0;
        let truncates = !self.is_double && !facts.features.ieee_arithmetic;
        self.op = if truncates { FloatOp::Mad } else { FloatOp::Fma };
        let addend = self.values.swap_remove(1 - index);
        self.values = product.values;
        self.values.push(addend);
        Some(())
    }

    fn fold_negation(&mut self, facts: &Facts, index: usize) -> Option<()> {
        let mut negation = self.source(facts, index, FloatOp::Neg)?;
        match (self.op, index) {
            (FloatOp::Add, _) => self.op = FloatOp::Sub,
            (FloatOp::Sub, 1) => self.op = FloatOp::Add,
            (FloatOp::Fma | FloatOp::Mad, 2) => self.mode.negates_addend ^= true,
            (FloatOp::Fma | FloatOp::Mad, _) => self.mode.negates_product ^= true,
            _ => return None,
        }
        self.values[index] = negation.values.swap_remove(0);
        if self.op == FloatOp::Sub {
            self.values.swap(index, 1);
        }
        Some(())
    }
}

pub fn rewrite(facts: &Facts, alu: Alu, sources: &[Operand]) -> Option<(Alu, Sources)> {
    let mut float = Float::new(alu, sources)?;
    let may_fuse = alu.may_absorb_product();
    let mut indices = 0..float.values.len();
    let changed = indices.clone().any(|index| float.fold_negation(facts, index).is_some())
        || (may_fuse && indices.any(|index| float.fuse_product(facts, index).is_some()));
    let alu = if float.is_double { Alu::Double } else { Alu::Single };
    changed.then(|| (alu(float.op, float.mode), float.values.into_iter().flatten().collect()))
}
