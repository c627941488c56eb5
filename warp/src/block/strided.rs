//! Moves the data of an access whose addresses are affine.

use super::affine::{Affine, Slope};
use super::file::RowsOf;
use crate::lanes::{HALF_WARP, HalfWarp, LaneMask, Lanes};
use crate::pattern::{Pattern, extend, read_run, read_word};
use crate::simd::{Level, prefetch};

/// An access that is aligned and in bounds in every lane of its warps, even those that take no part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Strided {
    /// Where each warp's lane 0 starts in the memory.
    pub starts: Lanes,
    pub slope: Slope,
    /// The bytes that each lane moves.
    pub bytes: u32,
}

impl Strided {
    /// The access at the addresses that have these `bases` and `slope`, to a memory at `origin`.
    #[inline(always)]
    pub fn new((bases, slope): (&Lanes, Slope), bytes: u32, origin: u32) -> Self {
        Self { starts: Lanes::from_fn(|warp| bases[warp].wrapping_sub(origin)), slope, bytes }
    }

    /// Starts to bring what `warps` would name `ahead` bytes further on into the host's cache.
    #[inline(always)]
    pub fn prefetch(&self, memory: &[u8], warps: LaneMask, ahead: u32) {
        if (1..=8).contains(&self.slope.step) {
            for warp in warps {
                for start in self.halves(warp, 0) {
                    let start = (start as u32).wrapping_add(ahead) as usize;
                    memory.get(start..=start).into_iter().for_each(prefetch);
                }
            }
        }
    }

    /// Where word `word` of the first lane of each half of a warp lies.
    #[inline(always)]
    fn halves(&self, warp: usize, word: usize) -> [usize; 2] {
        let low = self.starts[warp].wrapping_add(4 * word as u32);
        [low as usize, low.wrapping_add_signed(self.slope.jump) as usize]
    }

    /// Word `word` of a warp's data, if its slope is flat.
    #[inline(always)]
    pub fn load_one(&self, memory: &[u8], warp: usize, word: usize, signed: bool) -> u32 {
        extend(read_word(memory, self.halves(warp, word)[0]), self.bytes.min(4), signed)
    }

    /// Loads word `word` of the data of `warps`, `into` their `lanes`.
    #[inline(always)]
    pub fn load(
        &self,
        memory: &[u8],
        (warps, lanes): (LaneMask, &Lanes),
        (word, signed): (usize, bool),
        mut into: RowsOf<'_>,
        level: Level,
    ) {
        let join = |halves: [HalfWarp; 2]| Lanes(bytemuck::cast(halves));
        match (self.slope.step, self.bytes) {
            (4, 4) => {
                for warp in warps {
                    let [low, high] = self.halves(warp, word);
                    let words = join([read_run(memory, low), read_run(memory, high)]);
                    into.of(warp).assign(words, LaneMask(lanes[warp]));
                }
            }
            (0, 4..) => {
                for warp in warps {
                    let [low, high] = self.halves(warp, word);
                    let words = Lanes::by_half(read_word(memory, low), read_word(memory, high));
                    into.of(warp).assign(words, LaneMask(lanes[warp]));
                }
            }
            (step, bytes) => level.run(
                #[inline(always)]
                move || {
                    for warp in warps {
                        let [low, high] = self.halves(warp, word);
                        let words =
                            join([read_half(memory, low, step), read_half(memory, high, step)]);
                        let words =
                            Lanes::from_fn(|lane| extend(words[lane], bytes.min(4), signed));
                        into.of(warp).assign(words, LaneMask(lanes[warp]));
                    }
                },
            ),
        }
    }

    /// Writes word `word` of the data of a warp's `lanes`.
    #[inline(always)]
    pub fn store(
        &self,
        memory: &mut [u8],
        warp: usize,
        lanes: LaneMask,
        word: usize,
        from: &Lanes,
    ) {
        if (self.slope.step, self.bytes, lanes) == (4, 4, LaneMask::ALL) {
            let words = Lanes::from_fn(|lane| from[lane].to_le());
            for (start, words) in self.halves(warp, word).into_iter().zip(words.halves()) {
                memory[start..][..size_of::<HalfWarp>()].copy_from_slice(bytemuck::bytes_of(words));
            }
        } else {
            let addresses = Affine { bases: self.starts, slope: self.slope }.of_warp(warp);
            Pattern::new(addresses, lanes, self.bytes, false).store(memory, 0, word, from);
        }
    }
}

/// Sixteen words that start `step` bytes apart. Of those that overlap, only the low bytes count.
#[inline(always)]
fn read_half(memory: &[u8], at: usize, step: i32) -> HalfWarp {
    match step {
        1 => read_every::<1, 1>(memory, at),
        2 => read_every::<2, 2>(memory, at),
        4 => read_run(memory, at),
        8 => read_every::<8, 4>(memory, at),
        _ => {
            let mut words = [0; HALF_WARP];
            for (lane, word) in words.iter_mut().enumerate() {
                *word = read_word(memory, at.wrapping_add_signed(lane as isize * step as isize));
            }
            words
        }
    }
}

#[inline(always)]
fn read_every<const STEP: usize, const BYTES: usize>(memory: &[u8], at: usize) -> HalfWarp {
    let (memory, mut words) = (&memory[at..][..(HALF_WARP - 1) * STEP + BYTES], [0; HALF_WARP]);
    for (lane, word) in words.iter_mut().enumerate() {
        let mut bytes = [0; 4];
        bytes[..BYTES].copy_from_slice(&memory[lane * STEP..][..BYTES]);
        *word = u32::from_le_bytes(bytes);
    }
    words
}
