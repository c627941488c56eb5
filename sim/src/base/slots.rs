//! An SM has a fixed number of slots for warps and for blocks, and the chip for running launches.
//! Each kind of slot is a type, so that one cannot be taken for another.

use fermisim_warp::SetBits;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXorAssign, Index, IndexMut, Not};

/// The warp slots of the largest SM that can be simulated.
pub const MAX_WARPS: usize = 64;

/// Where a warp lives in its SM. A kernel reads it as `%warpid`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WarpSlot(pub usize);

/// Where a block lives in its SM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockSlot(pub u8);

/// Which of the launches that can run at once. It is the same on all SMs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaunchSlot(pub u8);

impl WarpSlot {
    /// Always below [`MAX_WARPS`], which spares the check of an array's bounds.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 % MAX_WARPS
    }
}

impl BlockSlot {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl LaunchSlot {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A `T` for each warp slot.
#[derive(Clone)]
pub struct PerWarp<T>([T; MAX_WARPS]);

impl<T> PerWarp<T> {
    /// The items of `warps`, in order.
    #[inline(always)]
    pub fn each_mut(&mut self, warps: WarpSet) -> impl Iterator<Item = &mut T> {
        let (mut rest, mut passed) = (self.0.iter_mut(), 0);
        warps.into_iter().filter_map(move |slot| {
            rest.nth(slot.index() - std::mem::replace(&mut passed, slot.index() + 1))
        })
    }
}

impl<T: Default> Default for PerWarp<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| T::default()))
    }
}

impl<T> Index<WarpSlot> for PerWarp<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, warp: WarpSlot) -> &T {
        &self.0[warp.index()]
    }
}

impl<T> IndexMut<WarpSlot> for PerWarp<T> {
    #[inline(always)]
    fn index_mut(&mut self, warp: WarpSlot) -> &mut T {
        &mut self.0[warp.index()]
    }
}

/// A bit for each warp slot. Iterating gives those that are set, lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WarpSet(pub u64);

impl WarpSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);

    #[inline(always)]
    pub fn only(warp: WarpSlot) -> Self {
        Self(1 << warp.index())
    }

    #[inline(always)]
    pub fn contains(self, warp: WarpSlot) -> bool {
        !(self & Self::only(warp)).is_empty()
    }

    #[inline(always)]
    pub fn insert(&mut self, warp: WarpSlot) {
        *self |= Self::only(warp);
    }

    #[inline(always)]
    pub fn remove(&mut self, warp: WarpSlot) {
        *self &= !Self::only(warp);
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn warps(self) -> u32 {
        self.0.count_ones()
    }

    /// The lowest slot of a set that is not empty.
    #[inline(always)]
    pub fn first(self) -> WarpSlot {
        WarpSlot(self.0.trailing_zeros() as usize)
    }
}

impl IntoIterator for WarpSet {
    type Item = WarpSlot;
    type IntoIter = WarpSlots;

    #[inline(always)]
    fn into_iter(self) -> WarpSlots {
        WarpSlots(SetBits(self.0))
    }
}

impl FromIterator<WarpSlot> for WarpSet {
    fn from_iter<I: IntoIterator<Item = WarpSlot>>(warps: I) -> Self {
        warps.into_iter().fold(Self::NONE, |set, warp| set | Self::only(warp))
    }
}

/// The slots of a [`WarpSet`], lowest first.
pub struct WarpSlots(SetBits);

impl Iterator for WarpSlots {
    type Item = WarpSlot;

    #[inline(always)]
    fn next(&mut self) -> Option<WarpSlot> {
        self.0.next().map(WarpSlot)
    }
}

impl BitAnd for WarpSet {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for WarpSet {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for WarpSet {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl BitAndAssign for WarpSet {
    #[inline(always)]
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

impl BitOrAssign for WarpSet {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitXorAssign for WarpSet {
    #[inline(always)]
    fn bitxor_assign(&mut self, other: Self) {
        self.0 ^= other.0;
    }
}
