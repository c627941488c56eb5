//! Who has touched each byte of global memory, in this era.
//!
//! A page of addresses has a *layer* for each site that has touched it, with a cell for each place that
//! the site can name. So the lanes of a coalesced access are cells in a row, bytes that are neighbours
//! are told apart at no cost to words, and no line's access hides another line's. While only whole
//! half-warps have touched a layer, it keeps one touch for each *row* of 16 cells.

use super::sites::Site;
use super::streams::StreamName;
use fermisim_warp::{HALF_WARP, WARP_SIZE};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub const PAGE_BYTES: u64 = 4096;

/// An access to one cell: the number of its segment, and then its lane. Zero is none.
pub type Touch = u32;

#[inline(always)]
pub fn segment_of(touch: Touch) -> u32 {
    touch / WARP_SIZE as u32
}

pub fn lane_of(touch: Touch) -> u8 {
    (touch % WARP_SIZE as u32) as u8
}

/// The segment of all that have touched these cells, if there is but one. Zero if there is none.
#[inline(always)]
pub fn only_segment(cells: &[Touch]) -> Option<u32> {
    if let [cell] = *cells {
        return Some(segment_of(cell));
    }
    let (mut least, mut most) = (Touch::MAX, 0);
    for &cell in cells {
        (least, most) = (least.min(cell.wrapping_sub(1)), most.max(cell));
    }
    (segment_of(least.wrapping_add(1)) == segment_of(most)).then_some(segment_of(most))
}

/// Whose layer it is. A stream's launches are in order, so those of one kernel can share layers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Owner {
    pub stream: StreamName,
    /// The address of the kernel's code.
    pub code: usize,
    pub pc: u32,
}

pub struct Layer {
    pub owner: Owner,
    pub site: Site,
    /// The last touch of each row's first cell. It is empty once `last` has one for every cell.
    pub rows: Box<[Touch]>,
    pub last: Box<[Touch]>,
    /// Earlier touches that the last ones do not come after. It is empty until there is one.
    pub earlier: Box<[Touch]>,
}

impl Layer {
    fn new(owner: Owner, site: Site) -> Self {
        let rows = vec![0; PAGE_BYTES as usize / usize::from(site.bytes) / HALF_WARP].into();
        Self { owner, site, rows, last: Box::default(), earlier: Box::default() }
    }

    /// Gives each cell a touch of its own.
    #[inline(never)]
    pub fn split_rows(&mut self) {
        let rows = std::mem::take(&mut self.rows);
        self.last = vec![0; rows.len() * HALF_WARP].into();
        for (cells, &first) in self.last.chunks_mut(HALF_WARP).zip(&rows) {
            if first != 0 {
                cells.iter_mut().zip(first..).for_each(|(cell, touch)| *cell = touch);
            }
        }
    }

    /// The cells that overlap `addresses`, which lie in its page.
    #[inline(always)]
    pub fn cells(&self, addresses: &Range<u64>) -> Range<usize> {
        let cell = |address: u64| (address % PAGE_BYTES) as usize >> self.site.bytes.ilog2();
        cell(addresses.start)..cell(addresses.end - 1) + 1
    }

    /// Makes the last touches of `cells` the earlier ones.
    #[inline(always)]
    pub fn keep(&mut self, cells: Range<usize>) {
        if self.earlier.is_empty() {
            self.earlier = vec![0; self.last.len()].into();
        }
        for (earlier, &last) in self.earlier[cells.clone()].iter_mut().zip(&self.last[cells]) {
            *earlier = if last == 0 { *earlier } else { last };
        }
    }

    /// Each touch of `addresses`, with the first of those that it covers, unless `is_harmless` holds for
    /// its segment.
    #[inline(always)]
    pub fn visit(
        &self,
        addresses: &Range<u64>,
        is_harmless: impl Fn(u32) -> bool,
        mut visit: impl FnMut(Touch, u64),
    ) {
        let (cells, bytes) = (self.cells(addresses), u64::from(self.site.bytes));
        let start = addresses.start & !(bytes - 1);
        let address_of = |index: usize| addresses.start.max(start + index as u64 * bytes);
        if !self.rows.is_empty() {
            for row in cells.start / HALF_WARP..cells.end.div_ceil(HALF_WARP) {
                let (first, row_start) = (self.rows[row], row * HALF_WARP);
                if first != 0 && !is_harmless(segment_of(first)) {
                    for cell in cells.start.max(row_start)..cells.end.min(row_start + HALF_WARP) {
                        visit(first + (cell - row_start) as u32, address_of(cell - cells.start));
                    }
                }
            }
            return;
        }
        for touches in [&self.last, &self.earlier] {
            let Some(touches) = touches.get(cells.clone()) else { continue };
            if only_segment(touches).is_some_and(|segment| segment == 0 || is_harmless(segment)) {
                continue;
            }
            let mut harmless = 0;
            for (index, &touch) in touches.iter().enumerate() {
                match segment_of(touch) {
                    segment if segment == 0 || segment == harmless => {}
                    segment if is_harmless(segment) => harmless = segment,
                    _ => visit(touch, address_of(index)),
                }
            }
        }
    }
}

/// A part of a copy or a fill.
#[derive(Clone)]
pub struct Copied {
    pub addresses: Range<u64>,
    pub is_write: bool,
    pub command: usize,
    pub stream: StreamName,
    pub quantum: u32,
}

#[derive(Default)]
pub struct Page {
    pub layers: Vec<Layer>,
    pub copies: Vec<Copied>,
}

impl Page {
    #[inline(always)]
    pub fn layer(&mut self, owner: Owner, site: &Site) -> &mut Layer {
        let found = self.layers.iter().position(|layer| layer.owner == owner);
        let index = found.unwrap_or_else(|| {
            self.layers.push(Layer::new(owner, *site));
            self.layers.len() - 1
        });
        &mut self.layers[index]
    }

    /// It stands in for the earlier copies of its stream that it covers.
    pub fn add_copy(&mut self, copy: Copied) {
        self.copies.retain(|old| {
            let Range { start, end } = copy.addresses;
            let is_covered = start <= old.addresses.start && old.addresses.end <= end;
            !(is_covered && (old.stream, old.is_write) == (copy.stream, copy.is_write))
        });
        self.copies.push(copy);
    }
}

#[derive(Default)]
pub struct Shadow {
    pages: FxHashMap<u64, Page>,
}

impl Shadow {
    #[inline(always)]
    pub fn page(&mut self, address: u64) -> &mut Page {
        self.pages.entry(address / PAGE_BYTES).or_default()
    }
}
