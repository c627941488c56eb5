//! The NaNs that instructions give. They are worked out on bits, as hosts and their optimisers
//! differ in which NaN they keep.

use super::join;
use crate::Type;

pub const HALF: u64 = 0x7fff;
pub const SINGLE: u32 = 0x7fff_ffff;
/// The double NaN that an invalid operation on numbers gives, such as 0 / 0.
const DOUBLE: u64 = 0xfff8_0000_0000_0000;
const QUIET: u64 = 1 << 51;

/// The bits of a double `result`. A NaN among the `sources`, which are pairs of words, passes on
/// its sign and payload, and of several the first does.
pub fn propagate(result: f64, sources: &[u32]) -> u64 {
    if !result.is_nan() {
        return result.to_bits();
    }
    let mut doubles = sources.chunks(2).map(|words| join(words[0], words[1]));
    doubles.find(|&bits| f64::from_bits(bits).is_nan()).unwrap_or(DOUBLE) | QUIET
}

/// What `cvt` makes of a NaN. To or from a double it keeps its sign and its leading bits.
#[inline(always)]
pub fn convert(bits: u64, from: Type, to: Type) -> u64 {
    let fraction_bits = |ty: Type| match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    };
    match to {
        Type::F16 if from != Type::F64 => HALF,
        Type::F32 if from != Type::F64 => SINGLE.into(),
        _ => {
            let sign = bits >> (from.bits() - 1) & 1;
            let fraction = bits << (64 - fraction_bits(from)) >> (64 - fraction_bits(to));
            let exponent_and_quiet = (1 << (to.bits() - 1)) - (1 << (fraction_bits(to) - 1));
            sign << (to.bits() - 1) | exponent_and_quiet | fraction
        }
    }
}
