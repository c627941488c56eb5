//! Values that rise or fall evenly from lane to lane.

use crate::lanes::{HALF_WARP, LaneMask, Lanes, WARP_SIZE};

/// What a value gains from one lane to the next within a half-warp, and from the lower half to the
/// upper. The halves are apart because blocks are so often 16 threads wide. Sums wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slope {
    pub step: i32,
    pub jump: i32,
}

impl Slope {
    pub const FLAT: Self = Self { step: 0, jump: 0 };

    #[inline(always)]
    pub(super) fn plus(self, other: Self) -> Self {
        Self { step: self.step.wrapping_add(other.step), jump: self.jump.wrapping_add(other.jump) }
    }

    #[inline(always)]
    pub(super) fn times(self, factor: u32) -> Self {
        let factor = factor as i32;
        Self { step: self.step.wrapping_mul(factor), jump: self.jump.wrapping_mul(factor) }
    }

    /// How far `lane` is from lane 0.
    #[inline(always)]
    pub fn at(self, lane: usize) -> u32 {
        let along = self.step.wrapping_mul((lane % HALF_WARP) as i32);
        along.wrapping_add(if lane < HALF_WARP { 0 } else { self.jump }) as u32
    }

    /// The same for all lanes.
    #[inline(always)]
    pub fn ramp(self) -> Lanes {
        let (numbers, halves) = (Lanes::numbers(), Lanes::by_half(0, self.jump as u32));
        Lanes::from_fn(|lane| {
            (numbers[lane] % HALF_WARP as u32)
                .wrapping_mul(self.step as u32)
                .wrapping_add(halves[lane])
        })
    }

    /// The least and the greatest of those distances.
    #[inline(always)]
    pub fn reach(self) -> [i64; 2] {
        let (along, jump) = (i64::from(self.step) * (HALF_WARP as i64 - 1), i64::from(self.jump));
        [along.min(0) + jump.min(0), along.max(0) + jump.max(0)]
    }
}

/// What is known of an affine value in all lanes of some warps, taken not to wrap around.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub least: i64,
    pub greatest: i64,
    /// Its lowest bit that is set is the lowest that any lane may have.
    pub bits: u32,
}

impl Bounds {
    #[inline(always)]
    pub(super) fn of(bases: &Lanes, slope: Slope, warps: LaneMask) -> Self {
        let (mut least, mut greatest, mut bits) = (u32::MAX, 0, (slope.step | slope.jump) as u32);
        for warp in warps {
            (least, greatest) = (least.min(bases[warp]), greatest.max(bases[warp]));
            bits |= bases[warp];
        }
        let [below, above] = slope.reach();
        Self { least: i64::from(least) + below, greatest: i64::from(greatest) + above, bits }
    }

    /// Whether accesses of `bytes` at these addresses are aligned and in bounds. The memory starts at
    /// the address `origin`, and `last` is the last offset at which one fits.
    #[inline(always)]
    pub fn fit(self, bytes: u32, origin: u32, last: u32) -> bool {
        // Less than a word is loaded as a word, and then cut down.
        let spare = 4_u32.saturating_sub(bytes);
        let first = (self.least as u32).wrapping_sub(origin);
        i64::from(first) + (self.greatest - self.least) + i64::from(spare) <= last.into()
            && (self.bits | origin) & (bytes - 1) == 0
    }
}

/// A value of every thread of a block.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    /// For each warp, what its lane 0 holds.
    pub bases: Lanes,
    pub slope: Slope,
}

impl Affine {
    /// The lanes of one warp.
    #[inline(always)]
    pub fn of_warp(&self, warp: usize) -> Lanes {
        let (base, ramp) = (self.bases[warp], self.slope.ramp());
        Lanes::from_fn(|lane| base.wrapping_add(ramp[lane]))
    }

    /// The affine value that agrees with each warp's `words` in its `lanes`, if there is one.
    pub fn fit<'a>(words: impl Fn(usize) -> &'a Lanes, lanes: &Lanes) -> Option<Self> {
        let warps = lanes.nonzero();
        // The difference between the first two lanes that are `apart`, of which one is in `among`.
        let difference = |apart: usize, among: u32| {
            let pairs = |warp: usize| LaneMask(lanes[warp] & lanes[warp] >> apart & among);
            let warp = warps.into_iter().find(|&warp| !pairs(warp).is_empty())?;
            let (words, lane) = (words(warp), pairs(warp).first());
            Some(words[lane + apart].wrapping_sub(words[lane]) as i32)
        };
        let step = difference(1, !(1 << (HALF_WARP - 1))).unwrap_or(0);
        let slope = Slope { step, jump: difference(HALF_WARP, !0).unwrap_or(0) };

        let (ramp, mut bases) = (slope.ramp(), Lanes::default());
        for (index, warp) in warps.into_iter().enumerate() {
            let (words, lanes) = (words(warp), LaneMask(lanes[warp]));
            let base = words[lanes.first()].wrapping_sub(ramp[lanes.first()]);
            if lanes.into_iter().any(|lane| words[lane] != base.wrapping_add(ramp[lane])) {
                return None;
            }
            // The other warps' bases are free, and the first one's makes them most alike.
            bases.0[if index == 0 { 0..WARP_SIZE } else { warp..warp + 1 }].fill(base);
        }
        Some(Self { bases, slope })
    }
}

#[test]
fn the_rows_of_a_tile_are_affine_unless_they_are_narrower_than_half_a_warp() {
    let fit = |width: usize| {
        let rows = [0, 1].map(|warp| Lanes::from_fn(|lane| ((32 * warp + lane) / width) as u32));
        let lanes = Lanes::from_fn(|warp| if warp < 2 { !0 } else { 0 });
        Affine::fit(|warp| &rows[warp], &lanes).map(|row| (row.bases[1], row.slope))
    };
    assert_eq!(fit(32), Some((1, Slope::FLAT)));
    assert_eq!(fit(16), Some((2, Slope { step: 0, jump: 1 })));
    assert_eq!(fit(8), None);
}
