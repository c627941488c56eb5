//! What a trace holds, and how the GPU writes and reads one. The file is `fermisim-traces`' job.
//!
//! A trace is the host's calls, and for each warp a string of bytes. For a kernel that came from
//! PTX those bytes hold only what execution decided, by PTX instruction, so that the module can
//! be lowered again for another generation. For a *listing*, imported or written by hand, they
//! hold every instruction. The order of fields and variants here is part of the file format.

mod codec;
mod listing;
mod mode;
mod query;
mod sites;

pub use fermisim_warp::{LaneMask, Lanes};

pub use codec::{Group, Passage, SEGMENT_BYTES, WarpReader, WarpWriter};
pub use listing::{CompiledListing, compile_listing};
pub use mode::{Replay, Tracing};
pub use query::{KernelQuestion, Query, Question, Topic};
pub use sites::{GuardFrom, Sites};

use crate::base::{Dim3, Result};
use serde::{Deserialize, Serialize};

/// All that a trace holds apart from the warps' own bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// Where it was recorded; empty if not on a simulated device.
    pub device: String,
    pub max_registers: Option<u32>,
    /// File names and PTX.
    pub modules: Vec<(String, String)>,
    pub kernels: Vec<TracedKernel>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracedKernel {
    pub name: String,
    pub code: KernelCode,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KernelCode {
    /// Events name their sites by their index in this list.
    Ptx {
        module: u32,
        sites: Vec<Site>,
    },
    Listing(Vec<Instruction>),
}

/// A place in a kernel at which execution decides something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The PTX instruction's number in the kernel, with its calls inlined.
    pub instruction: u32,
    /// Which of that instruction's branches or accesses.
    pub part: u32,
    /// Whether its events hold addresses or other operands; if not, they hold a predicate.
    pub has_operands: bool,
}

/// One instruction of a listing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    pub pc: u64,
    pub operation: Operation,
    /// The opcode that it was imported from, if any.
    pub name: String,
    /// Its source line, or zero.
    pub line: u32,
    pub writes: Vec<u8>,
    pub reads: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    Simple,
    Multiply,
    Integer,
    Transcendental,
    Double,
    Branch,
    Barrier,
    Fence,
    Exit,
    /// This and the other accesses have their space, and the bytes that each lane moves.
    Load(MemorySpace, u8),
    /// A load that skips L1.
    LoadFromL2(MemorySpace, u8),
    Store(MemorySpace, u8),
    Atomic(MemorySpace, u8),
    /// A fetch, with a group of addresses for each texel that a lane reads.
    Texture,
}

impl Operation {
    /// Whether its events hold addresses.
    pub fn has_addresses(self) -> bool {
        self.access().is_some() || self == Self::Texture
    }

    pub fn access(self) -> Option<(MemorySpace, u8)> {
        match self {
            Self::Load(space, bytes)
            | Self::LoadFromL2(space, bytes)
            | Self::Store(space, bytes)
            | Self::Atomic(space, bytes) => Some((space, bytes)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MemorySpace {
    #[default]
    Global,
    Shared,
    Local,
    Constant,
    Parameter,
    /// For an instruction whose groups of lanes may each name a different space.
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CopyKind {
    ToDevice,
    ToHost,
    WithinDevice,
    Memset,
}

/// A call of the host. Events are numbered in the order in which they are recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Call {
    Copy {
        kind: CopyKind,
        bytes: u64,
        is_pinned: bool,
        stream: u32,
    },
    Launch(LaunchCall),
    RecordEvent {
        stream: u32,
    },
    WaitEvent {
        stream: u32,
        event: u32,
    },
    Synchronize {
        event: u32,
    },
    /// The host does nothing for a while, as when it polls.
    Pause {
        nanoseconds: u64,
    },
    /// These device addresses are host memory; with no bytes, they no longer are.
    Map {
        address: u64,
        bytes: u64,
    },
    /// Sets each thread's stack.
    Stack {
        bytes: u32,
    },
    /// Sets the kind of a stream that has had no work yet.
    Stream {
        stream: u32,
        kind: StreamKind,
    },
    /// Gives a stream that has had no work yet the higher priority.
    Priority {
        stream: u32,
    },
    /// The next launch runs a form of its kernel that is compiled for so many registers.
    Spill {
        registers: u32,
    },
    /// Managed memory moves. The faults of a kernel stand before its launch.
    Migrate {
        migration: Migration,
        stream: u32,
    },
    /// The calls from one that begins to one that does not are the launch of a graph.
    Graph {
        begins: bool,
    },
    /// A stream calls a function of the host.
    Callback {
        stream: u32,
    },
    /// A named range of the host's time begins. They are numbered in that order.
    BeginRange {
        name: String,
    },
    EndRange {
        range: u32,
    },
    /// The program asks about its device, for the first time in these words.
    Query(Query),
}

/// Pages of managed memory that change sides together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Migration {
    pub is_to_host: bool,
    /// If not, the side that they go to has touched them, and each has cost a fault.
    pub is_prefetch: bool,
    pub pages: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StreamKind {
    #[default]
    Blocking,
    /// This stream and the default stream do not wait for each other.
    NonBlocking,
    /// A host thread's own default stream. It blocks, but nothing in it holds up other streams.
    PerThread,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchCall {
    pub kernel: u32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    pub registers: Option<u32>,
    pub prefers_l1: bool,
    pub stream: u32,
}

impl LaunchCall {
    pub fn blocks(&self) -> u64 {
        Dim3(self.grid).count()
    }

    pub fn warps_per_block(&self) -> u64 {
        Dim3(self.block).count().div_ceil(fermisim_isa::WARP_SIZE as u64)
    }
}

/// A part of one warp's bytes. Launches are numbered in the order of their calls.
pub struct Piece {
    pub launch: u32,
    pub block: u64,
    pub warp: u32,
    pub warps_in_block: u32,
    pub bytes: Vec<u8>,
    pub is_last: bool,
}

/// Takes pieces in the same order on every run.
pub trait TraceSink: Send + Sync {
    fn write(&self, piece: Piece) -> Result<()>;
}

/// A warp's bytes: the segments to fetch one by one, then the rest.
#[derive(Clone, Debug, Default)]
pub struct WarpTrace {
    pub segments: Vec<u64>,
    pub tail: Vec<u8>,
}

/// Hands out each block once, and is asked for them nearly in order.
pub trait TraceSource: Send + Sync {
    fn block(&self, launch: u32, number: u64) -> Result<Vec<WarpTrace>>;
    fn segment(&self, place: u64) -> Result<Vec<u8>>;
}
