//! Global memory is read-only during a quantum, so accesses that would change it are deferred. Their
//! data moves between quanta, in order with that of the other SMs.

use super::global::Region;
use crate::base::{Transfer, WarpSlot};
use fermisim_native::StoreLog;
use fermisim_warp::{HalfWarp, Lanes, Pattern};
use std::ops::Range;

/// A store, an atomic, or a load that could see a deferred store of its own SM.
pub struct Deferred {
    pub warp: WarpSlot,
    pub transfer: Transfer,
    pub signed: bool,
    pub region: Region,
    pub pattern: Pattern,
    /// Where its operands, and afterwards its results, lie in [`DeferredAccesses::data`].
    pub data: u32,
    /// How many registers it writes, and their numbers.
    pub results: u8,
    pub into: [u8; 4],
}

impl Deferred {
    /// Moves the data of the lanes in `pattern`. `bytes` start at the address `origin`.
    #[inline(always)]
    pub fn perform(&self, pattern: &Pattern, bytes: &mut [u8], origin: u32, data: &mut [Lanes]) {
        let words = pattern.bytes.div_ceil(4) as usize;
        match self.transfer {
            Transfer::Load => {
                for (word, into) in data[..words].iter_mut().enumerate() {
                    pattern.load(bytes, origin, word, self.signed, into);
                }
            }
            Transfer::Store => {
                for (word, from) in data[..words].iter().enumerate() {
                    pattern.store(bytes, origin, word, from);
                }
            }
            Transfer::Atomic(op) => pattern.update(bytes, origin, op, data),
        }
    }
}

/// The commonest access to global memory: each half of a full warp names sixteen words in a row.
/// Both rows lie in one allocation and one 4 GiB page.
#[derive(Clone, Copy, Default)]
pub struct RowPair {
    pub allocation: u32,
    pub starts: [u64; 2],
}

/// A deferred store to a pair of rows, which is much smaller than a [`Deferred`].
pub struct RowStore {
    pub rows: RowPair,
    pub words: [HalfWarp; 2],
}

/// The lists of [`DeferredAccesses`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MoveKind {
    #[default]
    General,
    Rows,
    Logged,
}

/// Stands for an entry of one of those.
#[derive(Clone, Copy, Default)]
pub struct Move {
    /// Its issue slot within the quantum.
    pub slot: u8,
    pub kind: MoveKind,
    pub index: u32,
}

/// What one SM has deferred in this quantum.
#[derive(Default)]
pub struct DeferredAccesses {
    pub general: Vec<Deferred>,
    pub data: Vec<Lanes>,
    pub row_stores: Vec<RowStore>,
    /// The stores of generated code, and the parts of those that no other access came between.
    pub log: StoreLog,
    pub logged: Vec<Range<usize>>,
    /// All kinds, in the order of their issue.
    pub moves: Vec<Move>,
    /// The entries of `general` that bring values back to registers.
    pub with_results: Vec<u32>,
}

impl DeferredAccesses {
    /// Puts what has been logged from `start` on in order with the rest.
    #[inline(always)]
    pub fn note_logged(&mut self, start: usize) {
        let end = self.log.end();
        match (self.moves.last(), self.logged.last_mut()) {
            _ if start == end => {}
            (Some(Move { kind: MoveKind::Logged, .. }), Some(last)) => last.end = end,
            _ => {
                self.moves.push(Move {
                    slot: 0,
                    kind: MoveKind::Logged,
                    index: self.logged.len() as u32,
                });
                self.logged.push(start..end);
            }
        }
    }

    pub fn clear(&mut self) {
        self.general.clear();
        self.data.clear();
        self.row_stores.clear();
        self.log.clear();
        self.logged.clear();
        self.moves.clear();
        self.with_results.clear();
    }
}
