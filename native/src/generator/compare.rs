//! Operations that write or read predicates.

use super::operands::source;
use super::*;
use fermisim_isa::Type;
use fermisim_isa::alu::Comparison;

/// What `VPCMPD` and `VCMPPS` must be told, by the set of outcomes for which a comparison holds: bit
/// 0 for less, 1 for equal, 2 for greater and 3 for unordered.
const INTEGER_TESTS: [u8; 8] = [3, 1, 0, 2, 6, 4, 5, 7];
const FLOAT_TESTS: [u8; 16] =
    [0xb, 0x1, 0x0, 0x2, 0xe, 0xc, 0xd, 0x7, 0x3, 0x9, 0x8, 0xa, 0x6, 0x4, 0x5, 0xf];
const WHEN_EQUAL: usize = 2;

impl Generator<'_> {
    pub(super) fn compare(
        &mut self,
        op: &Op,
        comparison: Comparison,
        ty: Type,
        flush: bool,
    ) -> bool {
        let (outcomes, [a, b, c, d]) =
            (comparison.outcomes(), [0, 1, 2, 3].map(|index| source(op, index)));
        let integers = if ty.is_signed() { VPCMPD } else { VPCMPUD };
        // Reading a single may use K5.
        for (half, holds) in [K7, K6].into_iter().enumerate() {
            match ty {
                Type::F32 => {
                    let [a, b] = [(a, T[0]), (b, T[1])]
                        .map(|(operand, spare)| self.read_single(operand, half, flush, spare));
                    emit!(self: VCMPPS(holds, self.in_vector(a, T[0]), b, FLOAT_TESTS[outcomes]););
                }
                Type::F64 => {
                    for (quarter, holds) in [(2 * half, K5), (2 * half + 1, holds)] {
                        (0..2).for_each(|number| self.read_double(op, number, quarter, T[number]));
                        emit!(self: VCMPPD(holds, T[0], T[1], FLOAT_TESTS[outcomes]););
                    }
                    emit!(self: KUNPCKBW(holds, holds, K5););
                }
                // The high words decide, unless they are equal.
                Type::S64 | Type::U64 | Type::B64 => {
                    let (high, other_high) = (self.vector(b, half, T[0]), self.value(d, half));
                    emit!(self:
                        integers(holds, high, other_high, INTEGER_TESTS[(outcomes % 8) & !WHEN_EQUAL]);
                        VPCMPD(K5, high, other_high, EQUAL);
                        VPCMPUD{K5}(K5, self.vector(a, half, T[1]), self.value(c, half), INTEGER_TESTS[outcomes % 8]);
                        KORW(holds, holds, K5);
                    );
                }
                _ => {
                    emit!(self: integers(holds, self.vector(a, half, T[0]), self.value(b, half), INTEGER_TESTS[outcomes % 8]);)
                }
            }
        }
        emit!(self:
            KUNPCKWD(K5, K6, K7);
            KMOVD_OUT(EAX, K5);
        );
        self.assign_predicate(op.dst[0]);
        true
    }

    /// Gives the lanes that take part their bits of EAX.
    fn assign_predicate(&mut self, to: Reg) {
        emit!(self:
            ANDN(ECX, self.mask.bits, predicate(to));
            AND(EAX, self.mask.bits);
            OR(EAX, ECX);
            STORE(predicate(to), EAX);
        );
    }

    fn read_predicate(&mut self, operand: Operand, into: Register) {
        match operand {
            Operand::Reg(reg) => emit!(self: LOAD(into, predicate(reg));),
            _ => emit!(self: SET(into, if operand == Operand::ZERO { 0 } else { u32::MAX });),
        }
    }

    pub(super) fn select(&mut self, op: &Op) -> bool {
        self.read_predicate(source(op, 2), EAX);
        self.spread_mask(Mask { bits: EAX, halves: [K5, K6], ..self.mask });
        for (half, is_set) in [K5, K6].into_iter().enumerate() {
            emit!(self: VPBLENDMD{is_set}(T[0], self.vector(source(op, 1), half, T[0]), self.value(source(op, 0), half)););
            self.assign(op.dst[0], half, T[0].into());
        }
        true
    }

    /// The result has the lanes of each row of `table` that holds.
    pub(super) fn logic(&mut self, op: &Op, table: u8) -> bool {
        emit!(self: XOR(EAX, EAX););
        for row in (0..4).filter(|row| table >> row & 1 != 0) {
            for (index, register) in [ECX, EDX].into_iter().enumerate() {
                self.read_predicate(source(op, index), register);
                if row >> index & 1 == 0 {
                    emit!(self: NOT(register););
                }
            }
            emit!(self:
                AND(ECX, EDX);
                OR(EAX, ECX);
            );
        }
        self.assign_predicate(op.dst[0]);
        true
    }
}
