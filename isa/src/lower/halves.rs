//! Arithmetic and comparisons in half precision, on one half or a pair.

use super::Lowering;
use super::builder::{constant, narrow};
use super::decode::Decoder;
use crate::alu::{Alu, Comparison, Half, HalfOp, IntOp};
use crate::diagnostic::{Diagnostic, Result};
use crate::machine::Operand;
use crate::ptx::ast::Expr;
use crate::{Feature, Type};

/// The half 1.0.
const ONE: u64 = 0x3c00;
/// The register types of a half and of a pair.
const HALF_TYPES: [(&str, Type); 2] = [("f16", Type::F16), ("f16x2", Type::B32)];

impl<'m> Lowering<'m> {
    pub(super) fn half_arithmetic(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        self.require(Feature::Halves, d.mnemonic, "half-precision arithmetic");
        let (op, sources) = match d.opcode {
            "add" => (HalfOp::Add, 2),
            "sub" => (HalfOp::Sub, 2),
            "mul" => (HalfOp::Mul, 2),
            "fma" => (HalfOp::Fma, 3),
            "min" => (HalfOp::Min, 2),
            "max" => (HalfOp::Max, 2),
            "abs" => (HalfOp::Abs, 1),
            "neg" => (HalfOp::Neg, 1),
            "set" | "setp" => return self.half_comparison(d),
            _ => {
                return Err(Diagnostic::new(format!("`{}` is not supported", d.mnemonic))
                    .hint("convert the halves to singles, and compute with those"));
            }
        };
        let ty = d.must_choose(&HALF_TYPES)?;
        d.flag("rn");
        let half =
            Half { op, is_pair: ty == Type::B32, flush: d.flag("ftz"), saturate: d.flag("sat") };
        if d.operands.len() != 1 + sources {
            return Err(d.wrong_count(&(1 + sources).to_string()));
        }
        let mut words = [Operand::ZERO; 3];
        for (word, operand) in words.iter_mut().zip(&d.operands[1..]) {
            *word = self.read_word(operand, ty)?;
        }
        let result = self.code.alu(Alu::Half(half), &words);
        self.write(&d.operands[0], ty, narrow(result))
    }

    /// Halves are compared as singles.
    fn half_comparison(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let comparison = d.must_choose(&[&Comparison::ORDERED[..], &Comparison::FLOAT].concat())?;
        let integers =
            [("u32", Type::B32), ("s32", Type::B32), ("u16", Type::B16), ("s16", Type::B16)];
        let (result, truth) = match (d.opcode, d.choose(&integers)) {
            ("setp", _) => (Type::Pred, 1),
            (_, Some(ty)) => (ty, (1 << ty.bits()) - 1),
            (_, None) => (d.must_choose(&HALF_TYPES)?, ONE),
        };
        let ty = d.must_choose(&HALF_TYPES)?;
        let [to, a, b] = d.take()?;
        let (a, b) = (self.read(a, ty)?, self.read(b, ty)?);
        let [low, high] = [0, 2].map(|offset| {
            let [a, b] = [a, b].map(|words| {
                let half = self.code.unpack(&words, offset, Type::F16);
                self.code.convert_float(half, Type::F16, Type::F32)
            });
            Operand::Reg(self.code.compare(comparison, Type::F32, false, a, b))
        });
        match (result, ty, to) {
            (Type::Pred, Type::B32, Expr::Pair(p, q)) => self.write_pair([p, q], [low, high]),
            (Type::Pred, ..) => self.write(to, result, narrow(low)),
            (_, Type::B32, _) => {
                let parts = [(low, 0), (high, 16)].map(|(holds, shift)| {
                    self.code.select(constant((truth & 0xffff) << shift), constant(0), holds)[0]
                });
                let pair = self.code.int(IntOp::Or, &parts);
                self.write(to, result, narrow(pair))
            }
            _ => {
                let value = self.code.select(constant(truth), constant(0), low);
                self.write(to, result, value)
            }
        }
    }
}
