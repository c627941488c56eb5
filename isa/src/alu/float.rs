//! Floating-point arithmetic.
//!
//! Approximate instructions give the accurate value, which is within their error bounds.

use super::rounding::{Exact, Round};
use super::transcendental::{self, LARGEST_ANGLE, logarithm, power_of_two};
use super::{LaneFn, LaneVisitor, join, nan};
use crate::machine::Class;

const SIGN: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Fma,
    /// The multiply-add of cc 1.x, which truncates the product.
    Mad,
    Div,
    /// Division over the full range, to two units in the last place.
    DivFull,
    DivApprox,
    Rcp,
    RcpApprox,
    Sqrt,
    SqrtApprox,
    Rsqrt,
    /// `rsqrt.approx.ftz.f64`, which like `rcp.approx.ftz.f64` works on the high word alone.
    RsqrtCoarse,
    Sin,
    Cos,
    Ex2,
    Lg2,
    Min,
    Max,
    Abs,
    Neg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatMode {
    pub round: Round,
    /// Denormal sources and results become zero.
    pub flush: bool,
    /// The result is clamped to [0, 1].
    pub saturate: bool,
    /// The PTX names no rounding mode, so a product and a sum may become a multiply-add.
    pub may_fuse: bool,
    /// The product is negated. Only a multiply-add that rounds to nearest has this flag or the
    /// next.
    pub negates_product: bool,
    pub negates_addend: bool,
}

impl FloatMode {
    pub(crate) fn new(round: Option<Round>) -> Self {
        Self {
            round: round.unwrap_or(Round::Nearest),
            flush: false,
            saturate: false,
            may_fuse: round.is_none(),
            negates_product: false,
            negates_addend: false,
        }
    }

    /// What to flip in the top words of a multiply-add's first factor and addend, if anything.
    fn flipped_signs(self) -> Option<[u32; 2]> {
        let signs = [self.negates_product, self.negates_addend];
        (signs != [false; 2]).then(|| signs.map(|negates| if negates { SIGN } else { 0 }))
    }
}

impl FloatOp {
    fn exact(self, round: Round) -> Option<Exact> {
        match self {
            _ if round == Round::Nearest => None,
            Self::Add => Some(Exact::Add),
            Self::Sub => Some(Exact::Sub),
            Self::Mul => Some(Exact::Mul),
            Self::Fma => Some(Exact::Fma),
            Self::Div => Some(Exact::Div),
            Self::Rcp => Some(Exact::Rcp),
            Self::Sqrt => Some(Exact::Sqrt),
            _ => None,
        }
    }

    pub(super) fn visit_single<V: LaneVisitor>(self, mode: FloatMode, v: V) -> V::Output {
        use FloatOp::*;
        if let Some(exact) = self.exact(mode.round) {
            return general(mode, v, move |sources| exact.single(sources, mode.round));
        }
        match self {
            Add => single(mode, v, |[a, b]| a + b),
            Sub => single(mode, v, |[a, b]| a - b),
            Mul => single(mode, v, |[a, b]| a * b),
            Fma if let Some([product, addend]) = mode.flipped_signs() => {
                general(mode, v, move |[a, b, c]| flip(a, product).mul_add(b, flip(c, addend)))
            }
            Mad if let Some([product, addend]) = mode.flipped_signs() => {
                general(mode, v, move |[a, b, c]| {
                    truncating_mad(flip(a, product), b, flip(c, addend))
                })
            }
            Fma => single(mode, v, |[a, b, c]| a.mul_add(b, c)),
            Mad => general(mode, v, |[a, b, c]| truncating_mad(a, b, c)),
            Div | DivFull => single(mode, v, |[a, b]| a / b),
            DivApprox => general(mode, v, |[a, b]| a * read_single((1.0 / b).to_bits(), true)),
            Rcp | RcpApprox => general(mode, v, |[a]| 1.0 / a),
            Sqrt | SqrtApprox => general(mode, v, |[a]| a.sqrt()),
            Rsqrt | RsqrtCoarse => single(mode, v, |[a]| 1.0 / a.sqrt()),
            Sin => sine(mode, v, 0.0, libm::sinf),
            Cos => sine(mode, v, 0.5, libm::cosf),
            Ex2 => general(
                mode,
                v,
                #[inline(always)]
                |[a]| power_of_two(a),
            ),
            Lg2 => general(
                mode,
                v,
                #[inline(always)]
                |[a]| logarithm(a),
            ),
            Min => single(mode, v, |[a, b]| {
                if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b }
            }),
            Max => single(mode, v, |[a, b]| {
                if b.is_nan() || a > b || (a == b && b.is_sign_negative()) { a } else { b }
            }),
            Abs => v.word(move |[a]| flush_if(mode.flush, a) & !SIGN),
            Neg => v.word(move |[a]| flush_if(mode.flush, a) ^ SIGN),
        }
    }

    pub(super) fn visit_double<V: LaneVisitor>(self, mode: FloatMode, v: V) -> V::Output {
        use FloatOp::*;
        let round = mode.round;
        if let Some(exact) = self.exact(round) {
            return match self {
                Rcp | Sqrt => double1(v, move |a| exact.double([a, 0.0, 0.0], round)),
                Fma => double3(v, move |a, b, c| exact.double([a, b, c], round)),
                _ => double2(v, move |a, b| exact.double([a, b, 0.0], round)),
            };
        }
        match self {
            Add => double2(v, |a, b| a + b),
            Sub => double2(v, |a, b| a - b),
            Mul => double2(v, |a, b| a * b),
            Fma if let Some([product, addend]) = mode.flipped_signs() => {
                v.double(move |[al, ah, bl, bh, cl, ch]| {
                    let (a, c) = (read_double(al, ah ^ product), read_double(cl, ch ^ addend));
                    a.mul_add(read_double(bl, bh), c)
                })
            }
            Fma | Mad => double3(v, f64::mul_add),
            Div | DivFull | DivApprox => double2(v, |a, b| a / b),
            Rcp => double1(v, |a| 1.0 / a),
            Sqrt | SqrtApprox => double1(v, f64::sqrt),
            Rsqrt => double1(v, |a| 1.0 / a.sqrt()),
            RcpApprox => v.wide(|[_, high]| coarse(high, |a| 1.0 / a)),
            RsqrtCoarse => v.wide(|[_, high]| coarse(high, |a| 1.0 / a.sqrt())),
            Min => double2(v, |a, b| {
                if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b }
            }),
            Max => double2(v, |a, b| {
                if b.is_nan() || a > b || (a == b && b.is_sign_negative()) { a } else { b }
            }),
            Abs => v.wide(|[low, high]| {
                join(low, if read_double(low, high).is_nan() { high } else { high & !SIGN })
            }),
            Neg => v.wide(|[low, high]| {
                join(low, if read_double(low, high).is_nan() { high } else { high ^ SIGN })
            }),
            Sin | Cos | Ex2 | Lg2 => unreachable!("lowering refuses `{self:?}` on doubles"),
        }
    }

    pub(super) fn class(self) -> Class {
        use FloatOp::*;
        match self {
            Mul => Class::Multiply,
            RcpApprox | SqrtApprox | Rsqrt | Sin | Cos | Ex2 | Lg2 => Class::Transcendental,
            _ => Class::Simple,
        }
    }
}

#[inline(always)]
fn flip(value: f32, sign: u32) -> f32 {
    f32::from_bits(value.to_bits() ^ sign)
}

#[inline(always)]
fn flush_if(flush: bool, bits: u32) -> u32 {
    let kept = if flush { SIGN } else { !0 };
    if bits & 0x7f80_0000 == 0 { bits & kept } else { bits }
}

#[inline(always)]
pub(super) fn read_single(bits: u32, flush: bool) -> f32 {
    f32::from_bits(flush_if(flush, bits))
}

#[inline(always)]
pub(super) fn write_single(value: f32, flush: bool, saturate: bool) -> u32 {
    let clamped = if value > 1.0 {
        1.0
    } else if value > 0.0 {
        value
    } else {
        0.0
    };
    let value = if saturate { clamped } else { value };
    if value.is_nan() { nan::SINGLE } else { flush_if(flush, value.to_bits()) }
}

#[inline(always)]
pub(super) fn read_double(low: u32, high: u32) -> f64 {
    f64::from_bits(join(low, high))
}

/// Like [`general`], with a leaner function for the common case of no modifiers.
fn single<const N: usize, V: LaneVisitor>(
    mode: FloatMode,
    v: V,
    compute: impl Fn([f32; N]) -> f32 + Copy + Send + Sync + 'static,
) -> V::Output {
    if mode.flush || mode.saturate {
        return general(mode, v, compute);
    }
    v.word(
        #[inline(always)]
        move |words| write_single(compute(read_singles(words, false)), false, false),
    )
}

fn general<const N: usize, V: LaneVisitor>(
    mode: FloatMode,
    v: V,
    compute: impl Fn([f32; N]) -> f32 + Copy + Send + Sync + 'static,
) -> V::Output {
    v.word(on_words(mode, compute))
}

/// [`transcendental::sine`] with this `shift`, and for larger angles `of_any_angle`.
fn sine<V: LaneVisitor>(
    mode: FloatMode,
    v: V,
    shift: f64,
    of_any_angle: fn(f32) -> f32,
) -> V::Output {
    v.word_unless(
        |[a]| f32::from_bits(a).abs() > LARGEST_ANGLE,
        on_words(mode, move |[a]| of_any_angle(a)),
        on_words(
            mode,
            #[inline(always)]
            move |[a]| transcendental::sine(a, shift),
        ),
    )
}

fn on_words<const N: usize>(
    FloatMode { flush, saturate, .. }: FloatMode,
    compute: impl Fn([f32; N]) -> f32 + Copy + Send + Sync + 'static,
) -> impl LaneFn<N, u32> {
    #[inline(always)]
    move |words| write_single(compute(read_singles(words, flush)), flush, saturate)
}

#[inline(always)]
fn read_singles<const N: usize>(words: [u32; N], flush: bool) -> [f32; N] {
    let mut values = [0.0; N];
    for index in 0..N {
        values[index] = read_single(words[index], flush);
    }
    values
}

fn double1<V: LaneVisitor>(
    v: V,
    compute: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static,
) -> V::Output {
    v.double(move |[al, ah]| compute(read_double(al, ah)))
}

fn double2<V: LaneVisitor>(
    v: V,
    compute: impl Fn(f64, f64) -> f64 + Copy + Send + Sync + 'static,
) -> V::Output {
    v.double(move |[al, ah, bl, bh]| compute(read_double(al, ah), read_double(bl, bh)))
}

fn double3<V: LaneVisitor>(
    v: V,
    compute: impl Fn(f64, f64, f64) -> f64 + Copy + Send + Sync + 'static,
) -> V::Output {
    v.double(move |[al, ah, bl, bh, cl, ch]| {
        compute(read_double(al, ah), read_double(bl, bh), read_double(cl, ch))
    })
}

/// The multiply-add of cc 1.x, whose product is truncated to 24 bits before the addition. With a
/// zero addend it rounds like a plain `mul`.
#[inline(always)]
fn truncating_mad(a: f32, b: f32, c: f32) -> f32 {
    const DROPPED_BITS: u64 = (1 << 29) - 1;
    let truncated = f64::from_bits((f64::from(a) * f64::from(b)).to_bits() & !DROPPED_BITS);
    if c == 0.0 {
        read_single((a * b).to_bits(), true) + c
    } else {
        (truncated + f64::from(c)) as f32
    }
}

fn coarse(high: u32, compute: impl Fn(f64) -> f64) -> u64 {
    let flush = |high: u32| if high & 0x7ff0_0000 == 0 { high & SIGN } else { high };
    let result = compute(read_double(0, flush(high)));
    join(0, if result.is_nan() { !SIGN } else { flush((result.to_bits() >> 32) as u32) })
}
