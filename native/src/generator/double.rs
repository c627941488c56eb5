//! Arithmetic on doubles. Half a warp has them as a vector of low words and one of high words, and the
//! host as two vectors of eight. NaNs have rules of their own, so the code stops at any.

use super::operands::{source, staged, ymm};
use super::*;
use fermisim_isa::Type;
use fermisim_isa::alu::{Conversion, FloatMode, FloatOp, Round};
use iced_x86::Code;

impl Generator<'_> {
    /// Converts 16 `words` by `code` to two vectors of doubles. Only the first of those may be `words`.
    pub(super) fn widen(&mut self, code: Code, words: Register, [first, second]: [Register; 2]) {
        emit!(self:
            VEXTRACTI64X4(ymm(second), words, 1_u8);
            code(first, ymm(words));
            code(second, ymm(second));
        );
    }

    /// Converts two vectors of doubles by `code` to 16 words, in the first.
    pub(super) fn narrow(&mut self, code: Code, [first, second]: [Register; 2]) {
        emit!(self:
            code(ymm(first), first);
            code(ymm(second), second);
            VINSERTI64X4(first, first, ymm(second), 1_u8);
        );
    }

    /// Puts a `quarter` of the warp's lanes of the double that is source `number` in `into`.
    pub(super) fn read_double(&mut self, op: &Op, number: usize, quarter: usize, into: Register) {
        let (half, first) = (quarter / 2, 8 * (quarter as u32 % 2));
        emit!(self:
            VLOAD(into, self.table(|word| first + word / 2 + 16 * (word % 2)));
            VPERMI2D(into, self.vector(source(op, 2 * number), half, T[5]), self.value(source(op, 2 * number + 1), half));
        );
    }

    /// Stops if a lane of `half` has a NaN among these `doubles`.
    fn stop_at_nan(&mut self, half: usize, [first, second]: [Register; 2]) {
        emit!(self:
            KSHIFTRD(K6, self.mask.halves[half], 8_u8);
            VCMPPD{self.mask.halves[half]}(K5, first, first, UNORDERED);
            VCMPPD{K6}(K6, second, second, UNORDERED);
        );
        self.stop_if_any();
    }

    /// Stages the doubles in the first two free vectors as half of a result.
    fn stage_doubles(&mut self, half: usize) {
        self.stop_at_nan(half, [T[0], T[1]]);
        for word in 0..2 {
            emit!(self:
                VLOAD(T[2], self.table(|lane| 2 * lane + word as u32));
                VPERMI2D(T[2], T[0], T[1]);
                VSTORE(staged(word, half), T[2]);
            );
        }
    }

    pub(super) fn double(&mut self, op: &Op, operation: FloatOp, mode: FloatMode) -> bool {
        use FloatOp::*;
        let count = match operation {
            _ if mode.round != Round::Nearest => return false,
            Rcp | Sqrt | SqrtApprox | Rsqrt => 1,
            Add | Sub | Mul | Div | DivFull | DivApprox => 2,
            Fma => 3,
            _ => return false,
        };
        let sign = self.table(|word| (word % 2) << 31);
        let one = self.table(|word| (word % 2) * (1_f64.to_bits() >> 32) as u32);
        for half in HALVES {
            for (quarter, to) in [(2 * half, T[0]), (2 * half + 1, T[1])] {
                let [a, b, c] = [T[2], T[3], to];
                (0..count)
                    .for_each(|number| self.read_double(op, number, quarter, [a, b, c][number]));
                for (vector, _) in [(a, mode.negates_product), (c, mode.negates_addend)]
                    .into_iter()
                    .filter(|&(_, negates)| negates)
                {
                    emit!(self: VPXORD(vector, vector, sign););
                }
                match operation {
                    Add => emit!(self: VADDPD(to, a, b);),
                    Sub => emit!(self: VSUBPD(to, a, b);),
                    Mul => emit!(self: VMULPD(to, a, b);),
                    Fma => emit!(self: VFMADD231PD(to, a, b);),
                    Sqrt | SqrtApprox => emit!(self: VSQRTPD(to, a);),
                    Rcp | Rsqrt => {
                        if operation == Rsqrt {
                            emit!(self: VSQRTPD(a, a););
                        }
                        emit!(self:
                            VLOAD(b, one);
                            VDIVPD(to, b, a);
                        );
                    }
                    _ => emit!(self: VDIVPD(to, a, b);),
                }
            }
            self.stage_doubles(half);
        }
        self.assign_staged(op);
        true
    }

    pub(super) fn convert_double(&mut self, op: &Op, conversion: Conversion) -> bool {
        let Conversion { from, to, round, flush, saturate, .. } = conversion;
        let code = match (from, to) {
            _ if saturate || flush => return false,
            (Type::F32, Type::F64) => VCVTPS2PD,
            (Type::S32, Type::F64) => VCVTDQ2PD,
            (Type::U32, Type::F64) => VCVTUDQ2PD,
            (Type::F64, Type::F32) if round == Round::Nearest => VCVTPD2PS,
            _ => return false,
        };
        for half in HALVES {
            if to == Type::F64 {
                let words = self.vector(source(op, 0), half, T[0]);
                self.widen(code, words, [T[0], T[1]]);
                self.stage_doubles(half);
            } else {
                (0..2).for_each(|part| self.read_double(op, 0, 2 * half + part, T[part]));
                self.stop_at_nan(half, [T[0], T[1]]);
                self.narrow(code, [T[0], T[1]]);
                emit!(self: VSTORE(staged(0, half), T[0]););
            }
        }
        self.assign_staged(op);
        true
    }
}
