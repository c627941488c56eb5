//! `cvt`. Floats clamp to the integer range, where x86 would give its lowest value.

use super::float::{read_double, read_single, write_single};
use super::{LaneVisitor, Round, half, join, nan};
use crate::Type;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub from: Type,
    pub to: Type,
    pub round: Round,
    /// The value is rounded to a whole number.
    pub integral: bool,
    pub flush: bool,
    pub saturate: bool,
}

impl Conversion {
    pub(super) fn visit<V: LaneVisitor>(self, v: V) -> V::Output {
        use Type::{F16, F32, F64, S32, U32};
        let Self { round, flush, saturate, .. } = self;
        let plain = round == Round::Nearest && !saturate;
        match (self.from, self.to) {
            (S32, F32) if plain => v.word(|[a]| (a as i32 as f32).to_bits()),
            (U32, F32) if plain => v.word(|[a]| (a as f32).to_bits()),
            (F32, S32) if round == Round::Zero => v.word(|[a]| f32::from_bits(a) as i32 as u32),
            (F32, U32) if round == Round::Zero => v.word(|[a]| f32::from_bits(a) as u32),
            (F32, F32) if !self.integral => {
                v.word(move |[a]| write_single(read_single(a, flush), flush, saturate))
            }
            (F32, F16) if plain && !self.integral => {
                v.word(move |[a]| half::encode(read_single(a, flush).into()).into())
            }
            (F16, F32) if !self.integral => {
                v.word(move |[a]| write_single(half::decode(a as u16) as f32, flush, saturate))
            }
            (F32, F64) if !saturate => v.wide(move |[a]| {
                let value = read_single(a, flush);
                let wide = f64::from(value).to_bits();
                if value.is_nan() { nan::convert(a.into(), F32, F64) } else { wide }
            }),
            (F64, F32) if plain => v.word(move |[low, high]| {
                let (bits, value) = (join(low, high), read_double(low, high));
                let narrow = write_single(value as f32, flush, false);
                if value.is_nan() { nan::convert(bits, F64, F32) as u32 } else { narrow }
            }),
            _ if self.to.bits() == 64 => v.wide(move |[low, high]| self.apply(join(low, high))),
            _ => v.word(move |[low, high]| self.apply(join(low, high)) as u32),
        }
    }

    /// Any conversion. An integer result is extended to 64 bits by its own sign.
    fn apply(self, bits: u64) -> u64 {
        let value = match self.from {
            Type::F16 => half::decode(bits as u16),
            Type::F32 => read_single(bits as u32, self.flush).into(),
            Type::F64 => f64::from_bits(bits),
            _ => return self.apply_to_integer(wrap(bits.into(), self.from)),
        };
        let value = match self.round {
            _ if !self.integral => value,
            Round::Nearest => value.round_ties_even(),
            Round::Zero => value.trunc(),
            Round::Down => value.floor(),
            Round::Up => value.ceil(),
        };
        if self.to.is_float() && value.is_nan() && !self.saturate {
            nan::convert(bits, self.from, self.to)
        } else if self.to.is_float() {
            self.encode(value)
        } else if !value.is_nan() {
            clamp(value as i128, self.to) as u64
        } else if self.from == Type::F64 || self.to.bits() == 64 {
            wrap(1 << (self.to.bits() - 1), self.to) as u64
        } else {
            0
        }
    }

    fn apply_to_integer(self, value: i128) -> u64 {
        let mode = self.round.software();
        match self.to {
            _ if self.to.is_float() && value.unsigned_abs() < 1 << 53 => {
                self.encode(value as i64 as f64)
            }
            _ if self.to.is_float() && self.saturate => self.encode(value as f64),
            Type::F16 => Half::from_i128_r(value, mode).value.to_bits() as u64,
            Type::F32 => Single::from_i128_r(value, mode).value.to_bits() as u64,
            Type::F64 => Double::from_i128_r(value, mode).value.to_bits() as u64,
            _ if self.saturate => clamp(value, self.to) as u64,
            _ => wrap(value, self.to) as u64,
        }
    }

    /// Rounds an exact value to the destination's float format.
    fn encode(self, value: f64) -> u64 {
        let value = match self.saturate {
            true if value > 0.0 => value.min(1.0),
            true => 0.0,
            false => value,
        };
        let (soft, mode) = (|| Double::from_bits(value.to_bits().into()), self.round.software());
        match self.to {
            Type::F16 => {
                FloatConvert::<Half>::convert_r(soft(), mode, &mut false).value.to_bits() as u64
            }
            Type::F32 => {
                let mut single = value as f32;
                if self.round != Round::Nearest && f64::from(single) != value {
                    let rounded: Single = soft().convert_r(mode, &mut false).value;
                    single = f32::from_bits(rounded.to_bits() as u32);
                }
                write_single(single, self.flush, false).into()
            }
            _ => value.to_bits(),
        }
    }
}

fn wrap(value: i128, ty: Type) -> i128 {
    let spare = 128 - ty.bits();
    if ty.is_signed() {
        value << spare >> spare
    } else {
        ((value as u128) << spare >> spare) as i128
    }
}

fn clamp(value: i128, ty: Type) -> i128 {
    match ty.is_signed() {
        true => value.clamp(-1 << (ty.bits() - 1), (1 << (ty.bits() - 1)) - 1),
        false => value.clamp(0, (1 << ty.bits()) - 1),
    }
}
