//! Comparison and selection.

use super::Lowering;
use super::builder::{constant, narrow};
use super::decode::{Decoder, SCALARS};
use crate::Type;
use crate::alu::{Alu, Comparison};
use crate::diagnostic::Result;
use crate::machine::Operand;
use crate::ptx::ast::Expr;

impl<'m> Lowering<'m> {
    pub(super) fn comparison(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let result =
            if d.opcode == "set" { d.ty(&[Type::U32, Type::S32, Type::F32])? } else { Type::Pred };
        let ty = d.ty(SCALARS)?;
        let extra: &[_] = match ty {
            _ if ty.is_float() => &Comparison::FLOAT,
            _ if ty.is_signed() => &[],
            _ => &Comparison::UNSIGNED,
        };
        let comparison = d.must_choose(&[&Comparison::ORDERED, extra].concat())?;
        let flush = ty == Type::F32 && self.flushes(d);
        let combine = d.choose(&[
            ("and", Alu::AND_PREDICATES),
            ("or", Alu::OR_PREDICATES),
            ("xor", Alu::XOR_PREDICATES),
        ]);
        let (to, a, b, c) = match combine {
            Some(_) => d.take().map(|[to, a, b, c]| (to, a, b, Some(c)))?,
            None => d.take().map(|[to, a, b]| (to, a, b, None))?,
        };
        let (a, b) = (self.read(a, ty)?, self.read(b, ty)?);
        let holds = Operand::Reg(self.code.compare(comparison, ty, flush, a, b));
        let mut outcomes = [holds, Operand::Reg(self.code.predicate(Alu::NOT_PREDICATE, &[holds]))];
        if let Some((alu, c)) = combine.zip(c) {
            let c = self.read_word(c, Type::Pred)?;
            outcomes =
                outcomes.map(|outcome| Operand::Reg(self.code.predicate(alu, &[outcome, c])));
        }
        match (result, to) {
            (Type::Pred, Expr::Pair(p, q)) => self.write_pair([p, q], outcomes),
            (Type::Pred, _) => self.write(to, result, narrow(outcomes[0])),
            _ => {
                let truth = if result == Type::F32 { 1.0_f32.to_bits() } else { !0 };
                let value = self.code.select(constant(truth.into()), constant(0), outcomes[0]);
                self.write(to, result, value)
            }
        }
    }

    pub(super) fn write_pair(
        &mut self,
        names: [&'m String; 2],
        outcomes: [Operand; 2],
    ) -> Result<()> {
        let mut writes = Vec::new();
        for (name, outcome) in names.into_iter().zip(outcomes).filter(|(name, _)| *name != "_") {
            writes.push((self.register(name, Type::Pred)?, outcome));
        }
        // One of the two results may be the instruction's own guard. That one is written last, so
        // that both writes see its old value.
        writes.sort_by_key(|&(reg, _)| self.code.guard.is_some_and(|guard| guard.predicate == reg));
        writes.into_iter().for_each(|(reg, outcome)| self.copy(reg, Type::Pred, narrow(outcome)));
        Ok(())
    }

    pub(super) fn selection(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let ty = d.ty(SCALARS)?;
        let [to, a, b, c] = d.take()?;
        let predicate = if d.opcode == "selp" {
            self.read_word(c, Type::Pred)?
        } else {
            let tested = d.ty(&[Type::S32, Type::F32])?;
            let (c, flush) = (self.read(c, tested)?, tested == Type::F32 && self.flushes(d));
            Operand::Reg(self.code.compare(Comparison::GE, tested, flush, c, constant(0)))
        };
        let (a, b) = (self.read(a, ty)?, self.read(b, ty)?);
        let value = self.code.select(a, b, predicate);
        self.write(to, ty, value)
    }
}
