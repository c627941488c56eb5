//! A warp's local memory. As on the chip, word `n` of all 32 lanes lies side by side.

use crate::lanes::Lanes;
use crate::pattern::{Pattern, Shape, extend};

const PAGE_ROWS: usize = 16;

/// Pages are made when they are first touched.
#[derive(Default)]
pub struct LocalMemory(Vec<Option<Box<[Lanes; PAGE_ROWS]>>>);

impl LocalMemory {
    pub const PAGE_ROWS: usize = PAGE_ROWS;

    /// For generated code to work on.
    #[inline(always)]
    pub fn pages_mut(&mut self) -> &mut [Option<Box<[Lanes; PAGE_ROWS]>>] {
        &mut self.0
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.iter_mut().flatten().for_each(|page| page.fill(Lanes::default()));
    }

    pub fn byte(&self, address: u32, lane: usize) -> u8 {
        let row = address as usize / 4;
        let page = self.0.get(row / PAGE_ROWS).and_then(Option::as_ref);
        page.map_or(0, |page| (page[row % PAGE_ROWS][lane] >> (address % 4 * 8)) as u8)
    }

    /// Word `word` after `address`, for every lane.
    #[inline(always)]
    fn row(&mut self, address: u32, word: usize) -> &mut Lanes {
        let row = address as usize / 4 + word;
        if row / PAGE_ROWS >= self.0.len() {
            self.0.resize(row / PAGE_ROWS + 1, None);
        }
        &mut self.0[row / PAGE_ROWS].get_or_insert_default()[row % PAGE_ROWS]
    }

    #[inline(always)]
    fn whole_row(pattern: &Pattern) -> Option<u32> {
        match pattern.halves {
            [Shape::Same(low), Shape::Same(high)] if low == high && pattern.bytes >= 4 => Some(low),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn load(&mut self, pattern: &Pattern, word: usize, signed: bool, into: &mut Lanes) {
        if let Some(address) = Self::whole_row(pattern) {
            *into = *self.row(address, word);
            return;
        }
        for lane in pattern.lanes {
            let address = pattern.addresses[lane];
            into[lane] = extend(
                self.row(address, word)[lane] >> (address % 4 * 8),
                pattern.bytes.min(4),
                signed,
            );
        }
    }

    #[inline(always)]
    pub fn store(&mut self, pattern: &Pattern, word: usize, from: &Lanes) {
        if let Some(address) = Self::whole_row(pattern) {
            *self.row(address, word) = *from;
            return;
        }
        for lane in pattern.lanes {
            let shift = pattern.addresses[lane] % 4 * 8;
            let (stored, field) = (
                &mut self.row(pattern.addresses[lane], word)[lane],
                extend(!0, pattern.bytes.min(4), false) << shift,
            );
            *stored = *stored & !field | from[lane] << shift & field;
        }
    }
}
