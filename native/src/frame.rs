//! The memory through which Rust and the generated code pass everything to each other.

use fermisim_warp::{Lanes, Path};

/// The most paths that can wait on a warp's stack while generated code runs it.
pub(crate) const PATHS: usize = 32;
/// How many loads can leave what they have found out about their addresses for later ones.
pub(crate) const SHAPES: usize = 4;

/// A bit for each allocation, by its number modulo 64. Stores reach memory only later, so the code
/// stops before a load that might miss one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Writes {
    /// What the warp has written.
    pub own: u64,
    /// What other warps have written that a load must see, and that a volatile load must.
    pub visible: u64,
    pub volatile: u64,
}

/// The addresses of a load, if those of each half-warp lie within 64 bytes from its first.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Shape {
    /// Where in those each lane's lies.
    pub places: Lanes,
    pub firsts: [u32; 2],
    pub is_known: u32,
}

/// One for each thread of the host will do. Addresses in it are good only while the code runs.
#[derive(Default)]
#[repr(C)]
pub struct Frame {
    pub(crate) running: Path,
    /// The first lane of each half of the warp that is active, and that has passed the guard. A half
    /// that has none takes the other's.
    pub(crate) first_active: [u32; 2],
    pub(crate) first_passed: [u32; 2],
    pub(crate) block_index: [u32; 3],
    pub(crate) writes: Writes,
    /// The [`Member`](crate::Member) that runs, the first and the last.
    pub(crate) member: usize,
    pub(crate) first_member: usize,
    pub(crate) last_member: usize,
    /// Whether those are all the warps of the block, and how many barriers they have passed.
    pub(crate) is_crew: u32,
    pub(crate) barriers: u32,
    /// Where the members before the running one have got to, and where those after it stand.
    pub(crate) goal: u32,
    pub(crate) start: u32,
    /// The code that loads the pinned registers there, and then that of the operation.
    pub(crate) loader: usize,
    pub(crate) target: usize,
    /// A table with the address of each operation's code.
    pub(crate) targets: usize,
    pub(crate) constants: usize,
    pub(crate) thread_indices: usize,
    pub(crate) sites: usize,
    pub(crate) countdowns: usize,
    pub(crate) shared: usize,
    pub(crate) constant_memory: usize,
    pub(crate) parameters: usize,
    pub(crate) local_pages: usize,
    pub(crate) local_page_count: usize,
    /// Where the next store goes in the log, where no more may begin, and the last one if it was to rows.
    pub(crate) log: usize,
    pub(crate) log_end: usize,
    pub(crate) last_rows: usize,
    /// Stands in for the last, and matches no store.
    pub(crate) no_rows: [u32; 4],
    /// Where the next record of the access log goes, and where no more may begin.
    pub(crate) access_log: usize,
    pub(crate) access_log_end: usize,
    /// The bytes of `waiting` that are in use.
    pub(crate) depth: usize,
    pub(crate) waiting: [Path; PATHS],
    pub(crate) shapes: [Shape; SHAPES],
    /// Each lane's offset into its memory, and the words of results that cannot be written yet.
    pub(crate) offsets: Lanes,
    pub(crate) staged: [Lanes; 4],
}
