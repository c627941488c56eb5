//! What an atomic operation leaves in memory.

use super::float::{read_single, write_single};
use super::{Half, propagate_nan};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    /// Adds singles, and flushes denormals, as the adder in global memory does.
    AddFloat,
    AddFloatWithDenormals,
    AddDouble,
    /// Adds one half, or two side by side.
    AddHalves,
    Min,
    Max,
    MinSigned,
    MaxSigned,
    MinSignedWide,
    MaxSignedWide,
    Inc,
    Dec,
    And,
    Or,
    Xor,
    Exch,
    Cas,
}

impl AtomicOp {
    /// The same operation on shared memory. That has no adder of its own, so floats are added by
    /// the SM, which keeps denormals.
    #[inline]
    pub fn in_shared_memory(self) -> Self {
        if self == Self::AddFloat { Self::AddFloatWithDenormals } else { self }
    }

    /// The new value of a location that held `old`. Narrower values come zero-extended.
    #[inline]
    pub fn apply(self, old: u64, b: u64, c: u64) -> u64 {
        match self {
            Self::Add => old.wrapping_add(b),
            Self::AddFloat | Self::AddFloatWithDenormals => {
                let flush = self == Self::AddFloat;
                let sum = read_single(old as u32, flush) + read_single(b as u32, flush);
                write_single(sum, flush, false).into()
            }
            Self::AddDouble => {
                let words = [old, old >> 32, b, b >> 32].map(|word| word as u32);
                propagate_nan(f64::from_bits(old) + f64::from_bits(b), &words)
            }
            Self::AddHalves => Half::ADD_PAIR.apply([old as u32, b as u32, 0]).into(),
            Self::Min => old.min(b),
            Self::Max => old.max(b),
            Self::MinSigned => (old as i32).min(b as i32) as u64,
            Self::MaxSigned => (old as i32).max(b as i32) as u64,
            Self::MinSignedWide => (old as i64).min(b as i64) as u64,
            Self::MaxSignedWide => (old as i64).max(b as i64) as u64,
            Self::Inc if old >= b => 0,
            Self::Inc => old + 1,
            Self::Dec if old == 0 || old > b => b,
            Self::Dec => old - 1,
            Self::And => old & b,
            Self::Or => old | b,
            Self::Xor => old ^ b,
            Self::Exch => b,
            Self::Cas if old == b => c,
            Self::Cas => old,
        }
    }
}
