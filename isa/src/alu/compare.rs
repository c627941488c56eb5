//! Comparisons and the classification of floats.

use super::float::{read_double, read_single};
use super::{LaneVisitor, join};
use crate::Type;
use std::num::FpCategory;

/// The outcomes for which a comparison holds, as a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comparison(u8);

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

impl Comparison {
    pub const LT: Self = Self(LESS);
    pub const EQ: Self = Self(EQUAL);
    pub const LE: Self = Self(LESS | EQUAL);
    pub const GT: Self = Self(GREATER);
    pub const NE: Self = Self(LESS | GREATER);
    pub const GE: Self = Self(GREATER | EQUAL);

    pub(crate) const ORDERED: [(&'static str, Self); 6] = [
        ("lt", Self::LT),
        ("eq", Self::EQ),
        ("le", Self::LE),
        ("gt", Self::GT),
        ("ne", Self::NE),
        ("ge", Self::GE),
    ];
    pub(crate) const UNSIGNED: [(&'static str, Self); 4] =
        [("lo", Self::LT), ("ls", Self::LE), ("hi", Self::GT), ("hs", Self::GE)];
    pub(crate) const FLOAT: [(&'static str, Self); 8] = [
        ("num", Self(LESS | EQUAL | GREATER)),
        ("nan", Self(UNORDERED)),
        ("ltu", Self(UNORDERED | LESS)),
        ("equ", Self(UNORDERED | EQUAL)),
        ("leu", Self(UNORDERED | LESS | EQUAL)),
        ("gtu", Self(UNORDERED | GREATER)),
        ("neu", Self(UNORDERED | LESS | GREATER)),
        ("geu", Self(UNORDERED | GREATER | EQUAL)),
    ];

    /// Its set, with bit 0 for less, 1 for equal, 2 for greater and 3 for unordered.
    pub fn outcomes(self) -> usize {
        self.0.into()
    }

    #[inline(always)]
    pub(super) fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        let accepts = |outcome: u8| self.0 & outcome != 0;
        less & accepts(LESS)
            | equal & accepts(EQUAL)
            | greater & accepts(GREATER)
            | !(less | equal | greater) & accepts(UNORDERED)
    }

    pub(super) fn visit<V: LaneVisitor>(self, ty: Type, flush: bool, v: V) -> V::Output {
        // Flipping the top bits makes a signed comparison order unsigned values.
        let bias = if ty.is_signed() { 0 } else { 1 << 31 };
        let int = move |word: u32| (word ^ bias) as i32;
        match (ty, self) {
            (Type::F32, _) => {
                v.test(move |[a, b]| self.holds(read_single(a, flush), read_single(b, flush)))
            }
            (Type::F64, _) => {
                v.test(move |[al, ah, bl, bh]| self.holds(read_double(al, ah), read_double(bl, bh)))
            }
            (Type::S64 | Type::U64 | Type::B64, _) => v.test(move |[al, ah, bl, bh]| {
                self.holds(join(al, ah ^ bias) as i64, join(bl, bh ^ bias) as i64)
            }),
            (_, Self::EQ) => v.test(|[a, b]| a == b),
            (_, Self::LT) => v.test(move |[a, b]| int(a) < int(b)),
            (_, Self::LE) => v.test(move |[a, b]| int(a) <= int(b)),
            (_, Self::GT) => v.test(move |[a, b]| int(a) > int(b)),
            (_, Self::GE) => v.test(move |[a, b]| int(a) >= int(b)),
            (_, _) => v.test(|[a, b]| a != b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatTest {
    Finite,
    Infinite,
    Number,
    NotANumber,
    Normal,
    Subnormal,
}

impl FloatTest {
    pub(super) fn visit<V: LaneVisitor>(self, ty: Type, v: V) -> V::Output {
        v.test(move |[low, high]| {
            let category = if ty == Type::F64 {
                read_double(low, high).classify()
            } else {
                f32::from_bits(low).classify()
            };
            match self {
                Self::Finite => !matches!(category, FpCategory::Infinite | FpCategory::Nan),
                Self::Infinite => category == FpCategory::Infinite,
                Self::Number => category != FpCategory::Nan,
                Self::NotANumber => category == FpCategory::Nan,
                // PTX counts both zeros as normal.
                Self::Normal => matches!(category, FpCategory::Normal | FpCategory::Zero),
                Self::Subnormal => category == FpCategory::Subnormal,
            }
        })
    }
}
