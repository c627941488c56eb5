//! The accesses that generated code has made in one call, for the race checker to read after it.
//!
//! A record is a vector for its header, one of addresses, and for a store one for each word of data.

use crate::crew::Member;
use fermisim_isa::machine::Access;
use fermisim_warp::{LaneMask, Lanes};
use std::ops::Range;

/// The words of a header.
pub(crate) const PC: usize = 0;
pub(crate) const LANES: usize = 1;
/// The low word of the member's address.
pub(crate) const MEMBER: usize = 2;
pub(crate) const BARRIERS: usize = 3;
/// The high word of the address registers.
pub(crate) const PAGE: usize = 4;
/// The vectors of data.
pub(crate) const WORDS: usize = 5;

const LONGEST: usize = 6;
/// The code stops when the log is full. This much stays in the host's cache.
const CAPACITY: usize = 2048;

#[derive(Default)]
pub struct AccessLog {
    vectors: Vec<Lanes>,
    used: usize,
    first_member: u32,
}

pub struct Record<'a> {
    vectors: &'a [Lanes],
    first_member: u32,
}

impl AccessLog {
    /// At first it has none, which is enough for code that logs nothing.
    pub fn make_room(&mut self) {
        self.vectors.resize(CAPACITY + LONGEST, Lanes::default());
    }

    /// The addresses at which records may begin.
    #[inline(always)]
    pub(crate) fn room(&mut self) -> Range<usize> {
        let start = self.vectors.as_mut_ptr().expose_provenance();
        start..start + self.vectors.len().saturating_sub(LONGEST) * size_of::<Lanes>()
    }

    /// Takes in the `bytes` of records that have been written there, in place of the last call's.
    #[inline(always)]
    pub(crate) fn fill(&mut self, bytes: usize, first_member: usize) {
        (self.used, self.first_member) = (bytes / size_of::<Lanes>(), first_member as u32);
    }

    #[inline(always)]
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let mut rest = &self.vectors[..self.used];
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let vectors = rest.split_off(..2 + rest.first()?[WORDS] as usize)?;
                Some(Record { vectors, first_member: self.first_member })
            },
        )
    }
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn pc(&self) -> u32 {
        self.vectors[0][PC]
    }

    #[inline(always)]
    pub fn lanes(&self) -> LaneMask {
        LaneMask(self.vectors[0][LANES])
    }

    /// Which of the call's warps made it.
    #[inline(always)]
    pub fn member(&self) -> u8 {
        (self.vectors[0][MEMBER].wrapping_sub(self.first_member) / size_of::<Member>() as u32) as u8
    }

    /// How many barriers those had passed in this call.
    #[inline(always)]
    pub fn barriers(&self) -> u32 {
        self.vectors[0][BARRIERS]
    }

    /// The 4 GiB page that `access` has named, and each lane's address there.
    #[inline(always)]
    pub fn addresses(&self, access: Access) -> (u64, Lanes) {
        let (high, low) = (u64::from(self.vectors[0][PAGE]), &self.vectors[1]);
        let first = high << 32 | u64::from(low[self.lanes().first()]);
        let page = first.wrapping_add_signed(access.offset.into()) >> 32 << 32;
        let addresses = Lanes::from_fn(|lane| low[lane].wrapping_add_signed(access.offset));
        (if access.wide_address { page } else { 0 }, addresses)
    }

    #[inline(always)]
    pub fn data(&self) -> &'a [Lanes] {
        &self.vectors[2..]
    }
}
