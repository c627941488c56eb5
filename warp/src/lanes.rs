//! A warp is a vector: 32 lanes side by side.
//!
//! These are plain loops of fixed length. Inlined into a function that `simd` compiles for AVX2
//! or AVX-512, they become a few vector instructions.

use std::hint::black_box;
use std::ops::{BitAnd, BitOr, Index, IndexMut, Not};

pub use fermisim_isa::WARP_SIZE;

pub const HALF_WARP: usize = WARP_SIZE / 2;

/// One word for each lane of half a warp.
pub type HalfWarp = [u32; HALF_WARP];

/// One word for each lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Lanes(pub [u32; WARP_SIZE]);

/// One bit for each lane. Iterating gives the numbers of the lanes that are set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct LaneMask(pub u32);

// These tables are read through `black_box`. If it sees their values, the optimiser simplifies
// lane 0, finds the lanes no longer alike, and gives up on vectors.
static MULTIPLES: [Lanes; 5] =
    [table(Some(1)), table(Some(2)), table(Some(4)), table(Some(8)), table(Some(16))];
static LANE_BITS: Lanes = table(None);

/// Multiples of `step`, or with none a bit for each lane.
const fn table(step: Option<u32>) -> Lanes {
    let (mut words, mut lane) = ([0; WARP_SIZE], 0);
    while lane < WARP_SIZE {
        words[lane] = if let Some(step) = step { step * lane as u32 } else { 1 << lane };
        lane += 1;
    }
    Lanes(words)
}

impl Lanes {
    /// Each lane's own number.
    #[inline(always)]
    pub fn numbers() -> &'static Self {
        Self::multiples(1)
    }

    /// Each lane's number times `bytes`, a power of two up to 16.
    #[inline(always)]
    pub fn multiples(bytes: u32) -> &'static Self {
        black_box(&MULTIPLES[bytes.trailing_zeros() as usize % MULTIPLES.len()])
    }

    /// One word for the lower half-warp, and one for the upper.
    #[inline(always)]
    pub fn by_half(low: u32, high: u32) -> Self {
        Self(bytemuck::cast([[low; HALF_WARP], [high; HALF_WARP]]))
    }

    #[inline(always)]
    pub fn splat(word: u32) -> Self {
        Self([word; WARP_SIZE])
    }

    #[inline(always)]
    pub fn from_fn(mut word: impl FnMut(usize) -> u32) -> Self {
        let mut lanes = Self::splat(0);
        for lane in 0..WARP_SIZE {
            lanes.0[lane] = word(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.0.into_iter().fold(0, |all, word| all | word) == 0
    }

    #[inline(always)]
    pub fn halves(&self) -> &[HalfWarp; 2] {
        bytemuck::cast_ref(&self.0)
    }

    #[inline(always)]
    pub fn halves_mut(&mut self) -> &mut [HalfWarp; 2] {
        bytemuck::cast_mut(&mut self.0)
    }

    /// Whether each word is greater than the one before.
    #[inline(always)]
    pub fn rise(&self) -> bool {
        let mut padded = [u32::MAX; WARP_SIZE + 1];
        padded[..WARP_SIZE].copy_from_slice(&self.0);
        let next = black_box(&padded);
        LaneMask::from_fn(|lane| self[lane] < next[lane + 1]) == LaneMask::ALL
    }

    /// Takes the lanes of `from` that `mask` has set.
    #[inline(always)]
    pub fn assign(&mut self, from: Self, mask: LaneMask) {
        if mask == LaneMask::ALL {
            *self = from;
        } else {
            let (old, chosen) = (*self, mask.spread());
            *self = Self::from_fn(|lane| (from[lane] ^ old[lane]) & chosen[lane] ^ old[lane]);
        }
    }
}

impl Index<usize> for Lanes {
    type Output = u32;

    #[inline(always)]
    fn index(&self, lane: usize) -> &u32 {
        &self.0[lane % WARP_SIZE]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut u32 {
        &mut self.0[lane % WARP_SIZE]
    }
}

impl LaneMask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);
    pub const HALVES: [Self; 2] = [Self(0xffff), Self(0xffff_0000)];

    /// The `count` lanes from `first` on.
    #[inline(always)]
    pub fn range(first: u32, count: u32) -> Self {
        Self(!u32::MAX.unbounded_shl(count) << first)
    }

    #[inline(always)]
    pub fn from_fn(mut is_set: impl FnMut(usize) -> bool) -> Self {
        Self(crate::simd::top_bits(&Lanes::from_fn(
            #[inline(always)]
            |lane| u32::from(is_set(lane)).wrapping_neg(),
        )))
    }

    /// All ones in the lanes that are set, zero in the others.
    #[inline(always)]
    pub fn spread(self) -> Lanes {
        let bits = black_box(&LANE_BITS);
        Lanes::from_fn(|lane| u32::from(self.0 & bits[lane] == bits[lane]).wrapping_neg())
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn lanes(self) -> u32 {
        self.0.count_ones()
    }

    /// The lowest lane that is set; lane 0 of an empty mask.
    #[inline(always)]
    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize % WARP_SIZE
    }
}

impl IntoIterator for LaneMask {
    type Item = usize;
    type IntoIter = SetBits;

    #[inline(always)]
    fn into_iter(self) -> SetBits {
        SetBits(self.0.into())
    }
}

/// The numbers of the bits that are set, lowest first.
pub struct SetBits(pub u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl BitAnd for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// Each distinct word among `lanes`, with the lanes that hold it.
#[inline(always)]
pub fn distinct_words(words: &Lanes, mut lanes: LaneMask) -> impl Iterator<Item = (u32, LaneMask)> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let word = (!lanes.is_empty()).then(|| words[lanes.first()])?;
            let same = lanes & LaneMask::from_fn(|lane| words[lane] == word);
            lanes = lanes & !same;
            Some((word, same))
        },
    )
}
