//! The sine, the cosine, and powers and logarithms of two, step by step as `fermisim-isa` has them.

use super::operands::{SIGN, source};
use super::*;
use crate::assembler::Operand as Value;
use fermisim_isa::alu::transcendental::*;
use fermisim_isa::alu::{FloatMode, FloatOp};
use std::f64::consts::FRAC_1_PI;

/// For `VGETMANTPD`: from 0.75 up to 1.5, and a NaN for what is negative.
const MANTISSA_NEAR_ONE: u8 = 0b1111;

impl Generator<'_> {
    pub(super) fn transcendental(&mut self, op: &Op, operation: FloatOp, mode: FloatMode) -> bool {
        if matches!(operation, FloatOp::Sin | FloatOp::Cos) {
            self.stop_at_large_angle(source(op, 0));
        }
        for half in HALVES {
            let singles = self.read_single(source(op, 0), half, mode.flush, T[0]);
            let singles = self.in_vector(singles, T[0]);
            self.widen(VCVTPS2PD, singles, [T[0], T[1]]);
            for doubles in [T[0], T[1]] {
                match operation {
                    FloatOp::Sin => self.sine(doubles, 0.0),
                    FloatOp::Cos => self.sine(doubles, 0.5),
                    FloatOp::Ex2 => self.power_of_two(doubles),
                    _ => self.logarithm(doubles),
                }
            }
            self.narrow(VCVTPD2PS, [T[0], T[1]]);
            self.write_single((op.dst[0], half), [mode.flush, mode.saturate], |this, to, mask| {
                this.fill(to, Some(mask), T[0].into())
            });
        }
        true
    }

    fn stop_at_large_angle(&mut self, angle: Operand) {
        for (half, found) in [K5, K6].into_iter().enumerate() {
            emit!(self:
                VPANDD(T[0], self.vector(angle, half, T[0]), self.each(!SIGN));
                VPCMPUD{self.mask.halves[half]}(found, T[0], self.each(LARGEST_ANGLE.to_bits() + 1), NOT_LESS);
            );
        }
        self.stop_if_any();
    }

    fn double_at(&mut self, value: f64) -> At {
        self.assembler.constant(&[value.to_bits() as u32, (value.to_bits() >> 32) as u32])
    }

    fn each_double(&mut self, value: f64) -> Value {
        self.double_at(value).each()
    }

    /// Leaves the sum of `series` at `x` in the fifth free vector, and returns that.
    fn sum(&mut self, series: &[f64], x: Register) -> Register {
        emit!(self: VBROADCASTSD(T[4], self.double_at(series[0])););
        for &coefficient in &series[1..] {
            emit!(self:
                VMULPD(T[4], T[4], x);
                VADDPD(T[4], T[4], self.each_double(coefficient));
            );
        }
        T[4]
    }

    fn sine(&mut self, x: Register, shift: f64) {
        let [rounded, half_turns] = [T[2], T[3]];
        emit!(self:
            VMULPD(rounded, x, self.each_double(FRAC_1_PI));
            VADDPD(rounded, rounded, self.each_double(shift));
            VADDPD(rounded, rounded, self.each_double(ROUNDER));
            VSUBPD(half_turns, rounded, self.each_double(ROUNDER));
            VSUBPD(half_turns, half_turns, self.each_double(shift));
        );
        for part in PI_PARTS {
            emit!(self:
                VMULPD(T[4], half_turns, self.each_double(part));
                VSUBPD(x, x, T[4]);
            );
        }
        emit!(self:
            VPSLLQ(rounded, rounded, 63_u8);
            VPXORD(x, x, rounded);
            VMULPD(T[2], x, x);
            VMULPD(x, self.sum(&SINE_SERIES, T[2]), x);
        );
    }

    fn power_of_two(&mut self, x: Register) {
        // Beside a NaN these take their second source.
        for (choose, limit) in [(VMAXPD, -LARGEST_POWER), (VMINPD, LARGEST_POWER)] {
            emit!(self:
                VBROADCASTSD(T[2], self.double_at(limit));
                choose(x, T[2], x);
            );
        }
        let whole = T[2];
        emit!(self:
            VADDPD(whole, x, self.each_double(ROUNDER));
            VSUBPD(whole, whole, self.each_double(ROUNDER));
            VSUBPD(x, x, whole);
            VSCALEFPD(x, self.sum(&POWER_SERIES, x), whole);
        );
    }

    /// The host takes zero and infinity for one, times two to an infinite power.
    fn logarithm(&mut self, x: Register) {
        let [ratio, spare] = [T[2], T[3]];
        emit!(self:
            VGETMANTPD(ratio, x, MANTISSA_NEAR_ONE);
            VGETEXPPD(x, x);
            VGETEXPPD(spare, ratio);
            VSUBPD(x, x, spare);
            VADDPD(spare, ratio, self.each_double(1.0));
            VSUBPD(ratio, ratio, self.each_double(1.0));
            VDIVPD(ratio, ratio, spare);
            VMULPD(spare, ratio, ratio);
            VMULPD(ratio, self.sum(&LOGARITHM_SERIES, spare), ratio);
            VADDPD(x, ratio, x);
        );
    }
}
