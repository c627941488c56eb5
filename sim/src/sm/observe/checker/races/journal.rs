//! What an SM writes down for the race checker during a quantum: accesses to global memory, and
//! whatever orders them.

use super::shadow::PAGE_BYTES;
use crate::base::BlockSlot;
use fermisim_warp::{HALF_WARP, LaneMask, Lanes, Pattern, Shape, WARP_SIZE};
use std::borrow::Borrow;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Scope {
    Block,
    Device,
}

/// What a warp does. Beginning and the barrier are of its whole block.
pub enum Event {
    Begin {
        launch: u32,
        block: u64,
    },
    Barrier,
    /// From now on, others in that scope can learn that its accesses so far have happened.
    Release(Scope),
    /// It may have learnt what others have released.
    Acquire(Scope),
    Access(Access),
}

pub struct Entry {
    pub block: BlockSlot,
    pub warp: u8,
    pub event: Event,
}

impl Entry {
    /// Whether the `next` one is of the same block.
    #[inline(always)]
    pub fn is_of_same_block(&self, next: &Self) -> bool {
        self.block == next.block && !matches!(next.event, Event::Begin { .. })
    }
}

pub struct Access {
    pub pc: u32,
    /// Where its spans lie in the journal, and the words that it stores.
    spans: Range<u32>,
    data: Range<u32>,
}

/// Neighbouring lanes that name neighbouring places, within one page of the shadow.
#[derive(Clone, Copy)]
pub struct Span {
    pub address: u64,
    pub first_lane: u8,
    pub lanes: u8,
}

#[derive(Default)]
pub struct Journal {
    pub entries: Vec<Entry>,
    spans: Vec<Span>,
    data: Vec<Lanes>,
}

/// Each lane's word in the lane after it.
#[inline(always)]
fn shifted(words: &Lanes) -> Lanes {
    let mut shifted = *words;
    shifted.0[1..].copy_from_slice(&words.0[..WARP_SIZE - 1]);
    shifted
}

impl Journal {
    #[inline(always)]
    pub fn note(&mut self, block: BlockSlot, warp: u8, event: Event) {
        self.entries.push(Entry { block, warp, event });
    }

    /// The event of an access in the 4 GiB `page`, which stores `data`.
    #[inline(always)]
    pub fn access(
        &mut self,
        pc: u32,
        page: u64,
        pattern: &Pattern,
        data: &[impl Borrow<Lanes>],
    ) -> Event {
        let (first_span, first_word) = (self.spans.len(), self.data.len());
        for words in data {
            self.data.push(*words.borrow());
        }
        let half = HALF_WARP as u32 * pattern.bytes;
        match pattern.halves {
            [Shape::Run(low), Shape::Run(high)]
                if high == low + half
                    && low % PAGE_BYTES as u32 + 2 * half <= PAGE_BYTES as u32 =>
            {
                let address = page + u64::from(low);
                self.spans.push(Span { address, first_lane: 0, lanes: WARP_SIZE as u8 });
            }
            _ => self.add_spans(page, pattern, first_word),
        }
        let spans = first_span as u32..self.spans.len() as u32;
        Event::Access(Access { pc, spans, data: first_word as u32..self.data.len() as u32 })
    }

    /// A lane that does just what the one before it does is left out.
    #[inline(always)]
    fn add_spans(&mut self, page: u64, pattern: &Pattern, first_word: usize) {
        let Pattern { addresses, lanes, bytes, .. } = pattern;
        let (before, has_neighbour) = (shifted(addresses), *lanes & LaneMask(lanes.0 << 1));
        let continues = has_neighbour
            & LaneMask::from_fn(|lane| {
                (addresses[lane].wrapping_sub(before[lane]) == *bytes)
                    & !addresses[lane].is_multiple_of(PAGE_BYTES as u32)
            });
        let mut repeats = has_neighbour & LaneMask::from_fn(|lane| addresses[lane] == before[lane]);
        for words in &self.data[first_word..] {
            if !repeats.is_empty() {
                let before = shifted(words);
                repeats = repeats & LaneMask::from_fn(|lane| words[lane] == before[lane]);
            }
        }
        let follows_repeat = LaneMask(repeats.0 << 1);
        let continues = continues & !follows_repeat;
        for lane in *lanes & !continues & !repeats {
            let further = (continues.0 >> lane >> 1).trailing_ones() as u8;
            let address = page + u64::from(addresses[lane]);
            self.spans.push(Span { address, first_lane: lane as u8, lanes: 1 + further });
        }
    }

    #[inline(always)]
    pub fn spans(&self, Access { spans, .. }: &Access) -> &[Span] {
        &self.spans[spans.start as usize..spans.end as usize]
    }

    /// The bytes that a lane stores, and any further ones that its registers hold.
    pub fn value(&self, Access { data, .. }: &Access, lane: u8) -> [u8; 16] {
        let words = self.data[data.start as usize..data.end as usize].iter().rev();
        words.fold(0, |value, words| value << 32 | u128::from(words[lane.into()])).to_le_bytes()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.spans.clear();
        self.data.clear();
    }
}

impl Span {
    /// Its addresses, if each lane moves `bytes`.
    #[inline(always)]
    pub fn addresses(&self, bytes: u8) -> Range<u64> {
        self.address..self.address + u64::from(self.lanes) * u64::from(bytes)
    }

    /// The lane that names `address`.
    pub fn lane_at(&self, address: u64, bytes: u8) -> u8 {
        self.first_lane + ((address - self.address) >> bytes.trailing_zeros()) as u8
    }
}
