//! Arithmetic on singles, and conversions.

use super::operands::{SIGN, source};
use super::*;
use crate::assembler::Operand as Value;
use fermisim_isa::Type;
use fermisim_isa::alu::{Conversion, FloatMode, FloatOp, Round};

const EXPONENT: u32 = 0x7f80_0000;
const NAN: u32 = 0x7fff_ffff;

impl Generator<'_> {
    /// Makes denormals zero, in the lanes of `vector` that `mask` has, or in all.
    fn flush(&mut self, vector: Register, mask: Option<Register>) {
        let operands = [K5.into(), vector.into(), self.each(EXPONENT)];
        self.assembler.encode(VPTESTNMD, mask, &operands);
        emit!(self: VPANDD{K5}(vector, vector, self.each(SIGN)););
    }

    /// Half of a source. If it must change, that is done in `spare`.
    pub(super) fn read_single(
        &mut self,
        operand: Operand,
        half: usize,
        flush: bool,
        spare: Register,
    ) -> Value {
        let value = self.value(operand, half);
        if !flush {
            return value;
        }
        self.fill(spare, None, value);
        self.flush(spare, None);
        spare.into()
    }

    fn negated(&mut self, value: Value, negates: bool, spare: Register) -> Value {
        if negates {
            emit!(self: VPXORD(spare, self.in_vector(value, spare), self.each(SIGN)););
        }
        if negates { spare.into() } else { value }
    }

    /// Writes half of a result as [`Self::write`] does, and then clamps and flushes it.
    pub(super) fn write_single(
        &mut self,
        (to, half): (Reg, usize),
        [flush, saturate]: [bool; 2],
        write: impl FnOnce(&mut Self, Register, Register),
    ) {
        self.write(to, half, |this, vector, mask| {
            write(this, vector, mask);
            if saturate {
                emit!(this:
                    VMAXPS{mask}(vector, vector, this.each(0));
                    VMINPS{mask}(vector, vector, this.each(1_f32.to_bits()));
                );
            } else if this.analysis.seen_as_bits[this.pc + 1].contains(to) {
                emit!(this:
                    VCMPPS{mask}(K5, vector, vector, UNORDERED);
                    VPBROADCASTD{K5}(vector, this.assembler.constant(&[NAN]));
                );
            }
            if flush {
                this.flush(vector, Some(mask));
            }
        });
    }

    pub(super) fn single(&mut self, op: &Op, operation: FloatOp, mode: FloatMode) -> bool {
        use FloatOp::*;
        let count = match operation {
            _ if mode.round != Round::Nearest => return false,
            Sin | Cos | Ex2 | Lg2 => return self.transcendental(op, operation, mode),
            Rcp | RcpApprox | Sqrt | SqrtApprox | Rsqrt | RsqrtCoarse | Abs | Neg => 1,
            Add | Sub | Mul | Div | DivFull | DivApprox | Min | Max => 2,
            Fma | Mad => 3,
        };
        for half in HALVES {
            let read = |index: usize| match index < count {
                true => self.read_single(source(op, index), half, mode.flush, T[index]),
                false => T[index].into(),
            };
            let [a, b, c] = [0, 1, 2].map(read);
            let a = self.negated(a, mode.negates_product, T[0]);
            let (a, c) = (self.in_vector(a, T[0]), self.negated(c, mode.negates_addend, T[2]));
            match operation {
                Abs => self.assign_with(op.dst[0], half, VPANDD, a, !SIGN),
                Neg => self.assign_with(op.dst[0], half, VPXORD, a, SIGN),
                _ => {
                    let (a, b) = self.prepare_single(operation, a, b, c);
                    self.write_single(
                        (op.dst[0], half),
                        [mode.flush, mode.saturate],
                        |this, to, mask| this.finish_single(operation, (to, mask), a, b, c),
                    );
                }
            }
        }
        true
    }

    fn assign_with(
        &mut self,
        to: Reg,
        half: usize,
        code: iced_x86::Code,
        vector: Register,
        word: u32,
    ) {
        let sources = [vector.into(), self.each(word)];
        self.assign_result(to, half, code, &sources);
    }

    /// Does all of an operation but its last instruction, and returns the first two sources of that.
    fn prepare_single(
        &mut self,
        operation: FloatOp,
        a: Register,
        b: Value,
        c: Value,
    ) -> (Register, Value) {
        use FloatOp::*;
        let one = self.each(1_f32.to_bits());
        match operation {
            Rcp | RcpApprox => (self.in_vector(one, T[1]), a.into()),
            Rsqrt | RsqrtCoarse => {
                emit!(self: VSQRTPS(T[0], a););
                (self.in_vector(one, T[1]), T[0].into())
            }
            DivApprox => {
                emit!(self: VDIVPS(T[1], self.in_vector(one, T[2]), b););
                self.flush(T[1], None);
                (a, T[1].into())
            }
            Min | Max => {
                // Of two zeros the host's instruction takes the second, and so it does beside a NaN.
                let (choose, of_zeros) =
                    if operation == Min { (VMINPS, VPORD) } else { (VMAXPS, VPANDD) };
                let b = self.in_vector(b, T[1]);
                emit!(self:
                    choose(T[2], a, b);
                    VCMPPS(K5, a, b, EQUAL);
                    of_zeros{K5}(T[2], a, b);
                    VCMPPS(K5, b, b, UNORDERED);
                    VLOAD{K5}(T[2], a);
                );
                (T[2], b.into())
            }
            Mad => {
                let (b, c) = (self.in_vector(b, T[1]), self.in_vector(c, T[2]));
                self.truncating_mad(a, b, c);
                (T[0], b.into())
            }
            _ => (a, b),
        }
    }

    fn finish_single(
        &mut self,
        operation: FloatOp,
        (to, mask): (Register, Register),
        a: Register,
        b: Value,
        c: Value,
    ) {
        use FloatOp::*;
        let is_result = |value: Value| matches!(value, Value::Register(vector) if vector == to);
        match operation {
            Add => emit!(self: VADDPS{mask}(to, a, b);),
            Sub => emit!(self: VSUBPS{mask}(to, a, b);),
            Mul | DivApprox => emit!(self: VMULPS{mask}(to, a, b);),
            Sqrt | SqrtApprox => emit!(self: VSQRTPS{mask}(to, a);),
            Min | Max | Mad => emit!(self: VLOAD{mask}(to, a);),
            Fma if is_result(c) => emit!(self: VFMADD231PS{mask}(to, a, b);),
            Fma if a == to => emit!(self: VFMADD213PS{mask}(to, self.in_vector(b, T[1]), c);),
            Fma if is_result(b) => emit!(self: VFMADD213PS{mask}(to, a, c);),
            Fma => {
                self.fill(to, Some(mask), c);
                emit!(self: VFMADD231PS{mask}(to, a, b););
            }
            _ => emit!(self: VDIVPS{mask}(to, a, b);),
        }
    }

    /// Leaves the multiply-add of cc 1.x in the first free vector. Its steps are those in `fermisim-isa`.
    fn truncating_mad(&mut self, a: Register, b: Register, c: Register) {
        let kept_bits = self.table(|word| if word % 2 == 0 { !0 << 29 } else { !0 });
        emit!(self: VMULPS(T[3], a, b););
        self.flush(T[3], None);
        emit!(self:
            VADDPS(T[3], T[3], c);
            VCMPPS(K6, c, self.each(0), EQUAL);
        );
        self.widen(VCVTPS2PD, a, [T[0], T[4]]);
        self.widen(VCVTPS2PD, b, [T[1], T[5]]);
        emit!(self:
            VMULPD(T[0], T[0], T[1]);
            VMULPD(T[1], T[4], T[5]);
        );
        self.widen(VCVTPS2PD, c, [T[2], T[4]]);
        for (product, addend) in [(T[0], T[2]), (T[1], T[4])] {
            emit!(self:
                VPANDD(product, product, kept_bits);
                VADDPD(product, product, addend);
            );
        }
        self.narrow(VCVTPD2PS, [T[0], T[1]]);
        emit!(self: VLOAD{K6}(T[0], T[3]););
    }

    pub(super) fn convert(&mut self, op: &Op, conversion: Conversion) -> bool {
        let Conversion { from, to, round, integral, flush, saturate } = conversion;
        let (a, is_plain) = (source(op, 0), round == Round::Nearest && !saturate);
        let rounding: u8 = match round {
            Round::Nearest => 0,
            Round::Down => 1,
            Round::Up => 2,
            Round::Zero => 3,
        };
        match (from, to) {
            (Type::S32 | Type::U32, Type::F32) if is_plain => {
                for half in HALVES {
                    let sources = [self.value(a, half)];
                    self.assign_result(
                        op.dst[0],
                        half,
                        if from == Type::S32 { VCVTDQ2PS } else { VCVTUDQ2PS },
                        &sources,
                    );
                }
            }
            (Type::F32, Type::F32) => {
                for half in HALVES {
                    let mut value = self.read_single(a, half, flush, T[0]);
                    if integral {
                        emit!(self: VRNDSCALEPS(T[0], value, rounding););
                        value = T[0].into();
                    }
                    self.write_single((op.dst[0], half), [flush, saturate], |this, to, mask| {
                        this.fill(to, Some(mask), value)
                    });
                }
            }
            (Type::F32, Type::S32 | Type::U32) if integral || round == Round::Zero => {
                // The host gives one value for all that are out of range.
                let (truncate, invalid) =
                    if to == Type::S32 { (VCVTTPS2DQ, SIGN) } else { (VCVTTPS2UDQ, !0) };
                for (half, found) in [K7, K6].into_iter().enumerate() {
                    emit!(self:
                        VRNDSCALEPS(T[half], self.read_single(a, half, flush, T[half]), rounding);
                        truncate(T[half], T[half]);
                        VPCMPD{self.mask.halves[half]}(found, T[half], self.each(invalid), EQUAL);
                    );
                }
                emit!(self: KORW(K5, K7, K7););
                self.stop_if_any();
                HALVES.into_iter().for_each(|half| self.assign(op.dst[0], half, T[half].into()));
            }
            _ => return self.convert_double(op, conversion),
        }
        true
    }
}
