//! Arithmetic on whole numbers.

use super::operands::source;
use super::*;
use crate::assembler::Operand as Value;
use fermisim_isa::alu::IntOp;
use iced_x86::Code;

impl Generator<'_> {
    pub(super) fn integer(&mut self, op: &Op, operation: IntOp, signed: bool) -> bool {
        if let IntOp::Div | IntOp::Rem = operation {
            for (half, found) in [K5, K6].into_iter().enumerate() {
                let divisor = self.vector(source(op, 1), half, T[0]);
                emit!(self: VPTESTNMD{self.mask.halves[half]}(found, divisor, divisor););
            }
            self.stop_if_any();
        }
        HALVES.into_iter().all(|half| {
            let last = self.all_but_last(op, operation, signed, half);
            last.map(|(code, sources)| self.assign_result(op.dst[0], half, code, &sources))
                .is_some()
        })
    }

    /// Writes half of an operation up to its last instruction, and returns that with its sources.
    fn all_but_last(
        &mut self,
        op: &Op,
        operation: IntOp,
        signed: bool,
        half: usize,
    ) -> Option<(Code, Vec<Value>)> {
        use IntOp::*;
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|index| source(op, index));
        let by_sign = |if_signed: Code, if_not: Code| if signed { if_signed } else { if_not };
        let simple = match operation {
            Add => Some(VPADDD),
            Sub => Some(VPSUBD),
            Min => Some(by_sign(VPMINSD, VPMINUD)),
            Max => Some(by_sign(VPMAXSD, VPMAXUD)),
            And => Some(VPANDD),
            Or => Some(VPORD),
            Xor => Some(VPXORD),
            Shl => Some(VPSLLVD),
            Shr => Some(by_sign(VPSRAVD, VPSRLVD)),
            _ => None,
        };
        if let Some(code) = simple {
            return Some((code, vec![self.vector(a, half, T[0]).into(), self.value(b, half)]));
        }
        let shift_right = by_sign(VPSRAD, VPSRLD);
        Some(match operation {
            Abs => (VPABSD, vec![self.value(a, half)]),
            Clz => (VPLZCNTD, vec![self.value(a, half)]),
            Mul => self.product(a, b, half),
            Mad => {
                self.product_to(T[0], a, b, half);
                (VPADDD, vec![T[0].into(), self.value(c, half)])
            }
            Mul24 | Mad24 => {
                for (factor, extended) in [(a, T[0]), (b, T[1])] {
                    emit!(self:
                        VPSLLD(extended, self.value(factor, half), 8_u8);
                        shift_right(extended, extended, 8_u8);
                    );
                }
                emit!(self: VPMULLD(T[0], T[0], T[1]););
                (
                    VPADDD,
                    vec![
                        T[0].into(),
                        self.value(if operation == Mad24 { c } else { Operand::ZERO }, half),
                    ],
                )
            }
            MulHi => self.high_product(a, b, signed, half),
            AddHigh => {
                let low = self.vector(a, half, T[0]);
                self.add_with_carry(low, b, [c, d], half)
            }
            AddHighOfMad => {
                self.product_to(T[0], a, b, half);
                self.add_with_carry(T[0], d, [c, e], half)
            }
            SubHigh => {
                emit!(self:
                    VPCMPUD(K5, self.vector(a, half, T[0]), self.value(c, half), LESS);
                    VPSUBD(T[0], self.vector(b, half, T[0]), self.value(d, half));
                    VPSUBD{K5}(T[0], T[0], self.each(1));
                );
                (VLOAD, vec![T[0].into()])
            }
            Lop3(table) => {
                let first = self.value(a, half);
                self.fill(T[0], None, first);
                emit!(self: VPTERNLOGD(T[0], self.vector(b, half, T[1]), self.value(c, half), table););
                (VLOAD, vec![T[0].into()])
            }
            ShlHigh | ShrLow => {
                let bits = c.imm().filter(|bits| (1..32).contains(bits))? as u8;
                let left = if operation == ShlHigh { bits } else { 32 - bits };
                emit!(self:
                    VPSRLD(T[0], self.value(a, half), 32 - left);
                    VPSLLD(T[1], self.value(b, half), left);
                );
                (VPORD, vec![T[0].into(), T[1].into()])
            }
            Extend(_) | Bfe => {
                let (start, length) = if let Extend(bits) = operation {
                    (0, bits.into())
                } else {
                    (b.imm()?, c.imm()?)
                };
                let above =
                    32_u32.checked_sub(start)?.checked_sub(length).filter(|_| length > 0)?;
                emit!(self: VPSLLD(T[0], self.value(a, half), above as u8););
                (shift_right, vec![T[0].into(), (32 - length as u8).into()])
            }
            Div | Rem => {
                self.quotient(a, b, signed, half);
                if operation == Div {
                    return Some((VLOAD, vec![T[0].into()]));
                }
                emit!(self: VPMULLD(T[0], T[0], self.value(b, half)););
                (VPSUBD, vec![self.vector(a, half, T[1]).into(), T[0].into()])
            }
            _ => return None,
        })
    }

    fn product(&mut self, a: Operand, b: Operand, half: usize) -> (Code, Vec<Value>) {
        match b.imm().filter(|factor| factor.is_power_of_two()) {
            Some(factor) => (VPSLLD, vec![self.value(a, half), (factor.ilog2() as u8).into()]),
            None => (VPMULLD, vec![self.vector(a, half, T[0]).into(), self.value(b, half)]),
        }
    }

    fn product_to(&mut self, vector: Register, a: Operand, b: Operand, half: usize) {
        let (code, sources) = self.product(a, b, half);
        emit!(self: code(vector, sources[0], sources[1]););
    }

    fn high_product(
        &mut self,
        a: Operand,
        b: Operand,
        signed: bool,
        half: usize,
    ) -> (Code, Vec<Value>) {
        /// Puts each odd lane in the place of the even one before it.
        const ODD_LANES: u8 = 0b11_11_01_01;
        if let Some(factor) =
            b.imm().filter(|&factor| factor.is_power_of_two() && (2..1 << 31).contains(&factor))
        {
            let shift = if signed { VPSRAD } else { VPSRLD };
            return (shift, vec![self.value(a, half), (32 - factor.ilog2() as u8).into()]);
        }
        let multiply = if signed { VPMULDQ } else { VPMULUDQ };
        let (a, b) = (self.vector(a, half, T[0]), self.vector(b, half, T[1]));
        emit!(self:
            VPSHUFD(T[2], a, ODD_LANES);
            VPSHUFD(T[3], b, ODD_LANES);
            multiply(T[2], T[2], T[3]);
            multiply(T[0], a, b);
            // The high words, of lanes 0, 2, 1 and 3 in each four.
            VSHUFPS(T[0], T[0], T[2], 0b11_01_11_01_u8);
        );
        (VPSHUFD, vec![T[0].into(), 0b11_01_10_00_u8.into()])
    }

    /// The high word of a sum of two pairs of words.
    fn add_with_carry(
        &mut self,
        low: Register,
        high: Operand,
        other: [Operand; 2],
        half: usize,
    ) -> (Code, Vec<Value>) {
        emit!(self:
            VPADDD(T[1], low, self.value(other[0], half));
            VPCMPUD(K5, T[1], low, LESS);
            VPADDD(T[0], self.vector(high, half, T[0]), self.value(other[1], half));
            VPADDD{K5}(T[0], T[0], self.each(1));
        );
        (VLOAD, vec![T[0].into()])
    }

    /// Leaves `a / b` in the first free vector. Doubles hold words exactly, and no quotient of those
    /// rounds up to a whole number.
    fn quotient(&mut self, a: Operand, b: Operand, signed: bool, half: usize) {
        let (widen, narrow) =
            if signed { (VCVTDQ2PD, VCVTTPD2DQ) } else { (VCVTUDQ2PD, VCVTTPD2UDQ) };
        for (operand, into) in [(a, [T[0], T[1]]), (b, [T[2], T[3]])] {
            let words = self.vector(operand, half, into[0]);
            self.widen(widen, words, into);
        }
        emit!(self:
            VDIVPD(T[0], T[0], T[2]);
            VDIVPD(T[1], T[1], T[3]);
        );
        self.narrow(narrow, [T[0], T[1]]);
    }
}
