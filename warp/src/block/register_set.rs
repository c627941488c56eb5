//! Sets of registers, for tests that take one instruction of the host.

use crate::lanes::SetBits;
use crate::registers::Source;
use fermisim_isa::machine::Reg;
use std::ops::{BitAnd, BitOr, Not};

/// A bit for each register that holds words. The last bit stands for [`Self::THE_REST`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u64);

impl RegisterSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);
    /// The registers from the 64th on, which few kernels have. They are never taken to be affine, or dead.
    pub const THE_REST: Self = Self(1 << 63);

    /// Empty for a constant or a predicate.
    #[inline(always)]
    pub fn of(source: Source) -> Self {
        let holds_words =
            !source.is_constant && source.index.checked_add(Reg::PREDICATES).is_some();
        Self(u64::from(holds_words) << source.index.min(63))
    }

    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// It must not have [`Self::THE_REST`].
    #[inline(always)]
    pub(super) fn registers(self) -> impl Iterator<Item = Reg> {
        SetBits(self.0).map(|index| Reg(Reg::PREDICATES + index as u32))
    }

    #[inline(always)]
    pub(super) fn set(&mut self, members: Self, are_in: bool) {
        *self = if are_in { *self | members } else { *self & !members };
    }
}

impl FromIterator<Reg> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> Self {
        registers.into_iter().fold(Self::NONE, |set, reg| set | Self::of(Source::register(reg)))
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for RegisterSet {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}
