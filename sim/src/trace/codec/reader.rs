//! Reads a warp's events from its bytes.

use super::{
    Group, LISTED, MAX_GROUPS, MORE_GROUPS, Previous, SECOND_ROW, SOME_LANES, SPACE_BITS, SPACES,
    regular,
};
use crate::base::{Error, Result};
use crate::trace::{MemorySpace, TraceSource, WarpTrace};
use fermisim_warp::{LaneMask, Lanes, WARP_SIZE, equal_bytes, prefetch, read_word};

/// Events never straddle segments, so [`Self::has_more`] is the only place that fetches.
#[derive(Default)]
pub struct WarpReader {
    bytes: Vec<u8>,
    at: usize,
    segments: std::vec::IntoIter<u64>,
    tail: Option<Vec<u8>>,
    history: Previous,
}

/// Some events in a row, and how far they have moved the address in shared memory.
#[derive(Default)]
pub struct Passage {
    bytes: Vec<u8>,
    distance: u64,
}

#[cold]
fn corrupt() -> Error {
    Error::input("the trace is corrupt: a warp's events are malformed")
        .hint("record or import it again")
}

impl WarpReader {
    pub fn new(trace: WarpTrace) -> Self {
        Self { segments: trace.segments.into_iter(), tail: Some(trace.tail), ..Self::default() }
    }

    #[inline(always)]
    pub fn has_more(&mut self, source: &dyn TraceSource) -> Result<bool> {
        while self.at == self.bytes.len() {
            let Some(next) = self
                .segments
                .next()
                .map(|place| source.segment(place))
                .or_else(|| self.tail.take().map(Ok))
            else {
                return Ok(false);
            };
            (self.bytes, self.at) = (next?, 0);
        }
        Ok(true)
    }

    /// Starts to bring the next events into the host's cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        for line in self.bytes[self.at..].chunks(64).take(4) {
            prefetch(&line[..1]);
        }
    }

    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = *self.bytes[self.at..].first_chunk().ok_or_else(corrupt)?;
        self.at += N;
        Ok(bytes)
    }

    #[inline(always)]
    fn unsigned(&mut self) -> Result<u64> {
        let [first] = self.take()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        let (mut value, mut shift) = (u64::from(first & 0x7f), 7);
        while shift < 64 {
            let [byte] = self.take()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(corrupt())
    }

    #[inline(always)]
    fn signed(&mut self) -> Result<i64> {
        self.unsigned().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// Reads the next event's site. The kernel has `count` sites.
    #[inline(always)]
    pub fn site(&mut self, count: usize) -> Result<usize> {
        Some(self.unsigned()?)
            .filter(|&number| number < count as u64)
            .map(|number| number as usize)
            .ok_or_else(corrupt)
    }

    #[inline(always)]
    pub fn predicate(&mut self) -> Result<LaneMask> {
        match self.take()? {
            [0] => Ok(LaneMask::NONE),
            [1] => Ok(LaneMask::ALL),
            [2] => self.take().map(|bytes| LaneMask(u32::from_le_bytes(bytes))),
            _ => Err(corrupt()),
        }
    }

    /// Reads the next event's instruction and lanes. The listing has `count` instructions.
    #[inline(always)]
    pub fn instruction(&mut self, count: usize) -> Result<(usize, LaneMask)> {
        let header = self.signed()?;
        if header & 1 != 0 {
            self.history.lanes = self.predicate()?;
        }
        let number = usize::try_from(i64::from(self.history.next_instruction) + (header >> 1));
        let number = number.ok().filter(|&number| number < count).ok_or_else(corrupt)?;
        self.history.next_instruction = number as u32 + 1;
        Ok((number, self.history.lanes))
    }

    /// Passes over the next event if its site `is_wanted`, if it is a full warp's regular access to
    /// `space`, and if `accept` makes something of its half-warps' first addresses and its stride.
    #[inline(always)]
    pub fn pass_regular<T>(
        &mut self,
        space: MemorySpace,
        is_wanted: impl FnOnce(usize) -> bool,
        accept: impl FnOnce([u64; 2], u32) -> Option<T>,
    ) -> Result<Option<T>> {
        let (start, kind) = (self.at, usize::from(space == MemorySpace::Global));
        if start < self.bytes.len()
            && is_wanted(self.unsigned()? as usize)
            && let [tag] = self.take()?
            && tag & !SECOND_ROW == space as u8
        {
            let low = self.history.address[kind].wrapping_add(self.signed()? as u64);
            let stride = self.signed()? as u32;
            let jump = if tag & SECOND_ROW == 0 { 0 } else { self.signed()? as u32 };
            let high = (low as u32).wrapping_add(stride.wrapping_mul(16)).wrapping_add(jump);
            if let Some(accepted) = accept([low, low >> 32 << 32 | u64::from(high)], stride) {
                self.history.address[kind] = low;
                return Ok(Some(accepted));
            }
        }
        self.at = start;
        Ok(None)
    }

    /// Lets `pass` pass over several accesses to shared memory within this segment, and notes them in
    /// `passage`. If it fails, nothing has been read.
    #[inline(always)]
    pub fn note_passage(
        &mut self,
        passage: &mut Passage,
        pass: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        let (start, address) = (self.at, self.history.address[0]);
        let has_passed = pass(self)?;
        if has_passed {
            self.bytes[start..self.at].clone_into(&mut passage.bytes);
            passage.distance = self.history.address[0].wrapping_sub(address);
        } else {
            (self.at, self.history.address[0]) = (start, address);
        }
        Ok(has_passed)
    }

    /// Passes over the next events if they are those of `passage` again.
    #[inline(always)]
    pub fn repeat(&mut self, passage: &Passage) -> bool {
        let repeats =
            !passage.bytes.is_empty() && self.bytes[self.at..].starts_with(&passage.bytes);
        if repeats {
            self.at += passage.bytes.len();
            self.history.address[0] = self.history.address[0].wrapping_add(passage.distance);
        }
        repeats
    }

    /// The steps from each lane's address to the next, if they are all short. Read one by one, each
    /// would have to wait for the length of the last.
    #[inline(always)]
    fn steps_of_full_warp(&mut self) -> Option<Lanes> {
        const WINDOW: usize = 128;
        let window: &[u8; WINDOW + 4] = self.bytes[self.at..].first_chunk()?;
        let mut last_bytes = 0_u128;
        for (number, bytes) in window.as_chunks::<16>().0.iter().enumerate() {
            last_bytes |=
                u128::from(equal_bytes(&bytes.map(|byte| byte & 0x80), 0)) << (16 * number);
        }
        let (mut words, mut start) = (Lanes::default(), 0);
        for lane in 1..WARP_SIZE {
            words[lane] = read_word(window, start.min(WINDOW));
            start = last_bytes.trailing_zeros() as usize + 1;
            last_bytes &= last_bytes.wrapping_sub(1);
        }
        let ends = Lanes::from_fn(|lane| !words[lane] & 0x8080_8080);
        if !LaneMask::from_fn(|lane| ends[lane] == 0).is_empty() {
            return None;
        }
        self.at += start;
        Some(Lanes::from_fn(|lane| {
            let own = words[lane] & (ends[lane] ^ (ends[lane] - 1));
            let value =
                own & 0x7f | own >> 1 & 0x7f << 7 | own >> 2 & 0x7f << 14 | own >> 3 & 0x7f << 21;
            value >> 1 ^ (value & 1).wrapping_neg()
        }))
    }

    /// Replaces `groups` by those of the current event. There is at least one, and none is empty.
    #[inline(always)]
    pub fn groups(&mut self, groups: &mut Vec<Group>) -> Result<()> {
        groups.clear();
        while groups.len() < MAX_GROUPS {
            let [tag] = self.take()?;
            let space = *SPACES.get(usize::from(tag & SPACE_BITS)).ok_or_else(corrupt)?;
            let lanes = if tag & SOME_LANES == 0 {
                LaneMask::ALL
            } else {
                LaneMask(u32::from_le_bytes(self.take()?))
            };
            let step = self.signed()? as u64;
            let address = &mut self.history.address[usize::from(space == MemorySpace::Global)];
            *address = address.wrapping_add(step);
            let (page, mut low) = ((*address >> 32) as u32, *address as u32);
            let mut addresses = Lanes::splat(low);
            if tag & LISTED == 0 {
                let stride = self.signed()? as u32;
                addresses = regular(
                    lanes.first(),
                    low,
                    stride,
                    if tag & SECOND_ROW == 0 { 0 } else { self.signed()? as u32 },
                );
            } else if lanes == LaneMask::ALL
                && let Some(steps) = self.steps_of_full_warp()
            {
                for lane in 1..WARP_SIZE {
                    low = low.wrapping_add(steps[lane]);
                    addresses[lane] = low;
                }
            } else {
                for lane in lanes.into_iter().skip(1) {
                    low = low.wrapping_add(self.signed()? as u32);
                    addresses[lane] = low;
                }
            }
            groups.push(Group { space, page, lanes, addresses });
            match tag & MORE_GROUPS {
                _ if lanes.is_empty() => break,
                0 => return Ok(()),
                _ => {}
            }
        }
        Err(corrupt())
    }
}
