//! The sine, the cosine, and powers and logarithms of two, for singles.
//!
//! A library's functions branch, and so could not run on all lanes at once. These reduce their
//! argument and sum a Taylor series, in doubles and with no branch. The sum is good to 36 bits, so
//! the single is nearly always the nearest one.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

/// Adding this to a small double rounds it to a whole number, which is then in the sum's low bits.
pub const ROUNDER: f64 = (3_u64 << 51) as f64;

/// The largest angle that [`sine`] reduces exactly enough.
pub const LARGEST_ANGLE: f32 = (1 << 20) as f32;
/// Pi as a sum. The first part is so short that its multiples up to there are exact.
pub const PI_PARTS: [f64; 2] = {
    /// What the double `PI` lacks.
    const REST: f64 = 1.224_646_799_147_353_2e-16;
    let first = f64::from_bits(PI.to_bits() & !0 << 20);
    [first, PI - first + REST]
};
/// Two to a power beyond this is zero or infinite as a single.
pub const LARGEST_POWER: f64 = 160.0;

/// The series of sin(x) / x in powers of x², the highest first.
pub const SINE_SERIES: [f64; 8] = {
    let (mut series, mut n) = ([1.0; 8], 1);
    while n < 8 {
        series[7 - n] = -series[8 - n] / (2 * n * (2 * n + 1)) as f64;
        n += 1;
    }
    series
};

/// That of 2^x, in powers of x.
pub const POWER_SERIES: [f64; 10] = {
    let (mut series, mut n) = ([1.0; 10], 1);
    while n < 10 {
        series[9 - n] = series[10 - n] * LN_2 / n as f64;
        n += 1;
    }
    series
};

/// That of log2((1 + x) / (1 - x)) / x, in powers of x².
pub const LOGARITHM_SERIES: [f64; 8] = {
    let (mut series, mut n) = ([0.0; 8], 0);
    while n < 8 {
        series[7 - n] = 2.0 * LOG2_E / (2 * n + 1) as f64;
        n += 1;
    }
    series
};

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

#[inline(always)]
fn sum<const N: usize>(series: &[f64; N], x: f64) -> f64 {
    let mut total = series[0];
    for coefficient in &series[1..] {
        total = total * x + coefficient;
    }
    total
}

/// The sine of `angle` plus `shift` times pi, so with a half its cosine.
#[inline(always)]
pub fn sine(angle: f32, shift: f64) -> f32 {
    let angle = f64::from(angle);
    let rounded = angle * FRAC_1_PI + shift + ROUNDER;
    let half_turns = rounded - ROUNDER - shift;
    let rest = angle - half_turns * PI_PARTS[0] - half_turns * PI_PARTS[1];
    // Each half turn changes the sign.
    let rest = f64::from_bits(rest.to_bits() ^ rounded.to_bits() << 63);
    (sum(&SINE_SERIES, rest * rest) * rest) as f32
}

#[inline(always)]
pub fn power_of_two(power: f32) -> f32 {
    let power = f64::from(power).clamp(-LARGEST_POWER, LARGEST_POWER);
    let rounded = power + ROUNDER;
    let scale = (rounded.to_bits() << FRACTION_BITS).wrapping_add(1_f64.to_bits());
    (sum(&POWER_SERIES, power - (rounded - ROUNDER)) * f64::from_bits(scale)) as f32
}

#[inline(always)]
pub fn logarithm(value: f32) -> f32 {
    // The value is two to the `exponent` times a `mantissa` from 0.75 up to 1.5.
    let bits = f64::from(value).to_bits();
    let exponent = (bits.wrapping_sub(0.75_f64.to_bits()) >> 32) as i32 >> (FRACTION_BITS - 32);
    let mantissa = f64::from_bits(bits.wrapping_sub((exponent as u64) << FRACTION_BITS));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let found = (sum(&LOGARITHM_SERIES, ratio * ratio) * ratio + f64::from(exponent)) as f32;
    match value {
        0.0 => f32::NEG_INFINITY,
        f32::INFINITY => value,
        _ if value > 0.0 => found,
        _ => f32::NAN,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks every 499th single that `is_in_range`, and the special ones, against a double.
    fn check(found: impl Fn(f32) -> f32, true_value: fn(f64) -> f64, is_in_range: fn(f32) -> bool) {
        let special = [0.0, 1.0, 0.75, 1.5, 128.0, 149.0, 150.0, f32::MAX, f32::INFINITY, f32::NAN];
        let spread = (0..=u32::MAX).step_by(499).map(f32::from_bits);
        let all = spread.chain(special).chain(special.map(|value| -value));
        for value in all.filter(|&value| is_in_range(value)) {
            let (found, exact) = (found(value), true_value(value.into()));
            // It may round either way where the true value is next to halfway.
            let nearest =
                [1.0 - 2e-11, 1.0 + 2e-11].map(|error| ((exact * error) as f32).to_bits());
            assert!(
                nearest.contains(&found.to_bits()) || (found.is_nan() && exact.is_nan()),
                "{value:e} gives {found:e}, not {exact:e}"
            );
        }
    }

    #[test]
    fn each_function_gives_the_nearest_single() {
        let is_small = |angle: f32| angle.abs() <= LARGEST_ANGLE || angle.is_nan();
        check(|angle| sine(angle, 0.0), libm::sin, is_small);
        check(|angle| sine(angle, 0.5), libm::cos, is_small);
        check(power_of_two, libm::exp2, |_| true);
        check(logarithm, libm::log2, |_| true);
    }

    #[test]
    fn angles_next_to_a_zero_keep_their_precision() {
        for quarter_turns in 1..(f64::from(LARGEST_ANGLE) * 2.0 / PI) as u32 {
            let angle = (f64::from(quarter_turns) * PI / 2.0) as f32;
            let (found, exact) = match quarter_turns % 2 {
                0 => (sine(angle, 0.0), libm::sin(angle.into())),
                _ => (sine(angle, 0.5), libm::cos(angle.into())),
            };
            assert!((f64::from(found) / exact - 1.0).abs() < 6.1e-8, "{angle}");
        }
    }
}
