//! What each arithmetic operation means, stated once, for one lane.
//!
//! [`Alu::visit`] hands that meaning to a [`LaneVisitor`] as a plain function. The compiler's
//! visitor folds constants with it; the simulator's applies it to 32 lanes at a time.

mod atomic;
mod compare;
mod convert;
mod float;
mod half;
mod integer;
mod names;
mod nan;
mod rounding;
mod shuffle;
pub mod transcendental;
mod video;

pub use atomic::AtomicOp;
pub use compare::{Comparison, FloatTest};
pub use convert::Conversion;
pub use float::{FloatMode, FloatOp};
pub use half::{Half, HalfOp};
pub use integer::{IntOp, LongOp, Permute};
pub use nan::propagate as propagate_nan;
pub use rounding::Round;
pub use shuffle::Shuffle;
pub use video::{Part, Video, VideoOp, VideoSecond};

use crate::Type;
use crate::machine::Class;

/// The function of one lane, from `N` source words to a result.
pub trait LaneFn<const N: usize, R>: Fn([u32; N]) -> R + Copy + Send + Sync + 'static {}
impl<const N: usize, R, F: Fn([u32; N]) -> R + Copy + Send + Sync + 'static> LaneFn<N, R> for F {}

pub trait LaneVisitor: Sized {
    type Output;
    /// An operation that writes one register.
    fn word<const N: usize>(self, lane: impl LaneFn<N, u32>) -> Self::Output;
    /// The same, with a slow way for the few sources that `is_rare` picks.
    fn word_unless<const N: usize>(
        self,
        is_rare: impl LaneFn<N, bool>,
        rare: impl LaneFn<N, u32>,
        usual: impl LaneFn<N, u32>,
    ) -> Self::Output {
        self.word(move |words| if is_rare(words) { rare(words) } else { usual(words) })
    }
    /// An operation that writes two registers, low word first.
    fn wide<const N: usize>(self, lane: impl LaneFn<N, u64>) -> Self::Output;
    /// An operation on doubles. Its result must go through [`propagate_nan`].
    fn double<const N: usize>(self, lane: impl LaneFn<N, f64>) -> Self::Output;
    /// An operation that writes a predicate.
    fn test<const N: usize>(self, lane: impl LaneFn<N, bool>) -> Self::Output;
    /// The first source where the third, a predicate, is set; else the second.
    fn select(self) -> Self::Output;
    /// A function of two predicates `a` and `b`: bit `a + 2b` of `table`.
    fn logic(self, table: u8) -> Self::Output;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Mov,
    /// A 32-bit integer operation, and whether its operands are signed.
    Int(IntOp, bool),
    /// A 64-bit integer operation that does not split into halves.
    Long(LongOp, bool),
    Single(FloatOp, FloatMode),
    Double(FloatOp, FloatMode),
    Half(Half),
    Convert(Conversion),
    /// A comparison of two values of a type, and whether it flushes denormals.
    Compare(Comparison, Type, bool),
    Classify(FloatTest, Type),
    Video(Video),
    /// Whether [`Shuffle::source`] has an answer for these three sources.
    ShuffleInRange(Shuffle),
    Select,
    /// See [`LaneVisitor::logic`]. A table that ignores `b` may have one source.
    Logic(u8),
}

impl Alu {
    pub const COPY_PREDICATE: Self = Self::Logic(0b1010);
    pub const NOT_PREDICATE: Self = Self::Logic(0b0101);
    pub const AND_PREDICATES: Self = Self::Logic(0b1000);
    pub const OR_PREDICATES: Self = Self::Logic(0b1110);
    pub const XOR_PREDICATES: Self = Self::Logic(0b0110);

    pub fn visit<V: LaneVisitor>(self, visitor: V) -> V::Output {
        match self {
            Self::Mov => visitor.word(|[a]| a),
            Self::Int(op, signed) => op.visit(signed, visitor),
            Self::Long(op, signed) => op.visit(signed, visitor),
            Self::Single(op, mode) => op.visit_single(mode, visitor),
            Self::Double(op, mode) => op.visit_double(mode, visitor),
            Self::Half(half) => half.visit(visitor),
            Self::Convert(conversion) => conversion.visit(visitor),
            Self::Compare(comparison, ty, flush) => comparison.visit(ty, flush, visitor),
            Self::Classify(test, ty) => test.visit(ty, visitor),
            Self::Video(video) => visitor.word(move |[a, b, c]| video.apply(a, b, c)),
            Self::ShuffleInRange(mode) => {
                visitor.test(move |[lane, by, bounds]| mode.source(lane & 31, by, bounds).is_some())
            }
            Self::Select => visitor.select(),
            Self::Logic(table) => visitor.logic(table),
        }
    }

    /// The result for one lane. Predicates are 0 or 1; missing sources are zero.
    pub fn evaluate(self, sources: &[u32]) -> u64 {
        self.visit(OneLane(sources))
    }

    /// Whether it is a sum that the compiler may fuse with a product.
    pub(crate) fn may_absorb_product(self) -> bool {
        let (Self::Single(op, mode) | Self::Double(op, mode)) = self else { return false };
        mode.may_fuse && matches!(op, FloatOp::Add | FloatOp::Sub)
    }

    /// Floating-point operations for one lane, with a multiply-add counted as two.
    pub fn flops(self) -> u32 {
        match self {
            Self::Single(op, _) | Self::Double(op, _) => match op {
                FloatOp::Fma | FloatOp::Mad => 2,
                FloatOp::Min | FloatOp::Max | FloatOp::Abs | FloatOp::Neg => 0,
                _ => 1,
            },
            Self::Half(half) => half.flops(),
            _ => 0,
        }
    }

    pub fn class(self) -> Class {
        match self {
            Self::Mov | Self::Select | Self::Logic(_) | Self::Half(_) => Class::Simple,
            Self::Int(op, _) => op.class(),
            Self::Single(op, _) => op.class(),
            Self::Double(..) | Self::Compare(_, Type::F64, _) => Class::Double,
            Self::Convert(
                Conversion { from: Type::F64, .. } | Conversion { to: Type::F64, .. },
            ) => Class::Double,
            Self::Compare(_, Type::F32, _) => Class::Simple,
            _ => Class::Integer,
        }
    }
}

#[inline(always)]
fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

struct OneLane<'a>(&'a [u32]);

impl OneLane<'_> {
    fn sources<const N: usize>(&self) -> [u32; N] {
        std::array::from_fn(|index| self.0.get(index).copied().unwrap_or(0))
    }
}

impl LaneVisitor for OneLane<'_> {
    type Output = u64;

    fn word<const N: usize>(self, lane: impl LaneFn<N, u32>) -> u64 {
        lane(self.sources()).into()
    }

    fn wide<const N: usize>(self, lane: impl LaneFn<N, u64>) -> u64 {
        lane(self.sources())
    }

    fn double<const N: usize>(self, lane: impl LaneFn<N, f64>) -> u64 {
        propagate_nan(lane(self.sources()), &self.sources::<N>())
    }

    fn test<const N: usize>(self, lane: impl LaneFn<N, bool>) -> u64 {
        lane(self.sources()).into()
    }

    fn select(self) -> u64 {
        self.word(|[a, b, predicate]| if predicate != 0 { a } else { b })
    }

    fn logic(self, table: u8) -> u64 {
        self.test(move |[a, b]| table >> (a + 2 * b) & 1 != 0)
    }
}
