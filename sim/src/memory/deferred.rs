//! Global memory is read-only during a quantum, so accesses that would change it are deferred. Their
//! data moves between quanta, in order with that of the other SMs.

use super::global::Region;
use crate::base::{Transfer, WarpSlot};
use fermisim_warp::{HalfWarp, LaneMask, Lanes, Pattern, Strided};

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

/// A deferred store by several warps of a block.
pub struct BlockStore {
    pub access: Strided,
    /// For each warp, its lanes that take part.
    pub lanes: Lanes,
    pub warps: LaneMask,
    pub region: Region,
    /// Where its words lie in [`DeferredAccesses::data`], warp after warp.
    pub data: usize,
}

impl BlockStore {
    /// `bytes` are those of its region.
    #[inline(always)]
    pub fn perform(&self, bytes: &mut [u8], data: &[Lanes]) {
        let (words, mut next) = (self.access.bytes.div_ceil(4) as usize, self.data);
        for warp in self.warps {
            for word in 0..words {
                self.access.store(bytes, warp, LaneMask(self.lanes[warp]), word, &data[next]);
                next += 1;
            }
        }
    }
}

/// The lists of [`DeferredAccesses`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MoveKind {
    #[default]
    General,
    Rows,
    Block,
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
    pub block_stores: Vec<BlockStore>,
    /// All kinds, in the order of their issue.
    pub moves: Vec<Move>,
    /// The entries of `general` that bring values back to registers.
    pub with_results: Vec<u32>,
}

impl DeferredAccesses {
    pub fn clear(&mut self) {
        self.general.clear();
        self.data.clear();
        self.row_stores.clear();
        self.block_stores.clear();
        self.moves.clear();
        self.with_results.clear();
    }
}
