//! Half precision. A register holds two halves, and each operation does both.
//!
//! They are computed as doubles, which hold a sum, a product or a multiply-add of halves so nearly
//! that rounding it again changes nothing.

use super::{LaneVisitor, nan};

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
/// What the exponent of a double is above that of a half of the same value.
const EXTRA_BIAS: u64 = 1023 - 15;
/// The bits of a double's fraction that a half lacks.
const EXTRA_BITS: u32 = 52 - 10;
const LEAST_NORMAL: f64 = 1.0 / (1 << 14) as f64;
const DENORMAL_STEP: f64 = 1.0 / (1 << 24) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HalfOp {
    Add,
    Sub,
    Mul,
    Fma,
    Min,
    Max,
    Abs,
    Neg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Half {
    pub op: HalfOp,
    /// Whether the upper half of the result is wanted too.
    pub is_pair: bool,
    pub flush: bool,
    pub saturate: bool,
}

#[inline(always)]
pub fn decode(bits: u16) -> f64 {
    let size = bits & !SIGN;
    let value = match size {
        0..0x400 => f64::from(size) * DENORMAL_STEP,
        INFINITY => f64::INFINITY,
        0x7c01.. => f64::NAN,
        _ => f64::from_bits((u64::from(size) << EXTRA_BITS) + (EXTRA_BIAS << 52)),
    };
    if bits & SIGN == 0 { value } else { -value }
}

/// The nearest half, and of two the even one.
#[inline(always)]
pub fn encode(value: f64) -> u16 {
    let size = value.abs();
    let bits = if size < LEAST_NORMAL {
        (size / DENORMAL_STEP).round_ties_even() as u16
    } else {
        let rebiased = size.to_bits() - (EXTRA_BIAS << 52);
        let under_half_a_step = (1 << (EXTRA_BITS - 1)) - 1 + (rebiased >> EXTRA_BITS & 1);
        ((rebiased + under_half_a_step) >> EXTRA_BITS).min(INFINITY.into()) as u16
    };
    let sign = if value.is_sign_negative() { SIGN } else { 0 };
    if value.is_nan() { nan::HALF as u16 } else { sign | bits }
}

/// `bits`, or a zero of its sign if it is a denormal and `flush` is set.
#[inline(always)]
fn flushed(bits: u16, flush: bool) -> u16 {
    if flush && bits & INFINITY == 0 { bits & SIGN } else { bits }
}

impl Half {
    pub const ADD_PAIR: Self =
        Self { op: HalfOp::Add, is_pair: true, flush: false, saturate: false };

    pub(super) fn visit<V: LaneVisitor>(self, visitor: V) -> V::Output {
        visitor.word(move |words| self.apply(words))
    }

    #[inline(always)]
    pub fn apply(self, [a, b, c]: [u32; 3]) -> u32 {
        let part = |shift: u32| {
            let read = |word: u32| decode(flushed((word >> shift) as u16, self.flush));
            let value = self.op.apply(read(a), read(b), read(c));
            let value = match self.saturate {
                true if value > 0.0 => value.min(1.0),
                true => 0.0,
                false => value,
            };
            u32::from(flushed(encode(value), self.flush)) << shift
        };
        part(0) | if self.is_pair { part(16) } else { 0 }
    }

    pub(super) fn flops(self) -> u32 {
        let each = match self.op {
            HalfOp::Add | HalfOp::Sub | HalfOp::Mul => 1,
            HalfOp::Fma => 2,
            _ => 0,
        };
        each << u32::from(self.is_pair)
    }
}

impl HalfOp {
    #[inline(always)]
    fn apply(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Fma => a * b + c,
            // A NaN gives way to a number, and -0 is below +0.
            Self::Min | Self::Max if b.is_nan() => a,
            Self::Min | Self::Max if a.is_nan() => b,
            Self::Min => std::cmp::min_by(a, b, f64::total_cmp),
            Self::Max => std::cmp::max_by(a, b, f64::total_cmp),
            Self::Abs => a.abs(),
            Self::Neg => -a,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustc_apfloat::{Float, ieee};

    #[test]
    fn every_half_comes_back_from_a_double() {
        for bits in 0..=u16::MAX {
            let is_nan = bits & !SIGN > INFINITY;
            assert_eq!(encode(decode(bits)), if is_nan { 0x7fff } else { bits });
        }
    }

    #[test]
    fn arithmetic_agrees_with_software_floats() {
        let mut state = 2010_u64;
        for _ in 0..200_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let words = [16, 32, 48].map(|shift| u32::from((state >> shift) as u16));
            let [a, b, c] = words.map(|word| ieee::Half::from_bits(word.into()));
            let exact =
                [(HalfOp::Add, a + b), (HalfOp::Mul, a * b), (HalfOp::Fma, a.mul_add(b, c))];
            for (op, exact) in exact {
                let wanted =
                    if exact.value.is_nan() { 0x7fff } else { exact.value.to_bits() as u32 };
                let half = Half { op, is_pair: false, ..Half::ADD_PAIR };
                assert_eq!(half.apply(words), wanted, "{op:?} {words:x?}");
            }
        }
    }
}
