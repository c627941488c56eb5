//! One decoded operation: what it does, and where its operands are.

use super::shortcuts::{RegularAccess, SharedRun};
use crate::base::Transfer;
use crate::device::Device;
use fermisim_isa::machine::{Access, Barrier, Branch, Exchange, Reg, Space, Special, Vote};
use fermisim_isa::texture::Texture;
use fermisim_warp::{Predicate, Source};
use smallvec::SmallVec;
use std::ops::Range;

pub struct Decoded {
    pub action: Action,
    pub guard: Predicate,
    /// The length of the private run that follows it: see `shortcuts/private_run.rs`.
    pub private_run: u32,
    /// Where the arithmetic of that run lies in [`Code::computes`].
    pub run_computes: Range<u32>,
}

#[repr(u8)]
pub enum Action {
    /// With its index in [`Code::computes`]; `None` for an operation that only takes time.
    Compute(Option<u32>),
    Special(Special, SmallVec<[Reg; 2]>),
    Memory(Box<MemoryOp>),
    Texture(Box<TextureOp>),
    Branch(Branch),
    Control(Control),
}

impl Action {
    #[inline(always)]
    pub fn access(&self) -> Option<&MemoryOp> {
        if let Self::Memory(access) = self { Some(access) } else { None }
    }
}

/// What the lanes of a warp do together, branches apart.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Control {
    Call { callee: Callee, caller_frame: u32 },
    Return,
    Exit,
    Barrier(BarrierOp),
    Vote { kind: Vote, predicate: Predicate, members: Source, result: Reg },
    Exchange(ExchangeOp),
    Fence { device_wide: bool },
    Trap,
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// The function that starts at this operation.
    Direct(u32),
    /// Each lane has a function pointer.
    Indirect(Source),
}

#[derive(Clone, Copy)]
pub struct BarrierOp {
    pub kind: Barrier,
    pub number: Source,
    pub threads: Source,
    pub predicate: Predicate,
    pub result: Option<Reg>,
    /// The barrier's number, if this is a plain `__syncthreads`.
    pub of_block: Option<u8>,
}

#[derive(Clone, Copy)]
pub struct ExchangeOp {
    pub kind: Exchange,
    pub members: Source,
    pub operands: [Source; 3],
    pub result: Option<Reg>,
}

pub struct MemoryOp {
    pub transfer: Transfer,
    pub access: Access,
    /// The low and the high word.
    pub address: [Source; 2],
    pub data: SmallVec<[Source; 4]>,
    pub results: SmallVec<[Reg; 4]>,
    /// On cc 1.x arithmetic can take an operand from shared memory. That is decoded as a load, and
    /// this is where the arithmetic lies in [`Code::computes`].
    pub then: Range<u32>,
    /// Whether the operation just before it shifts an index into its address.
    pub follows_its_shift: bool,
    /// The shortcuts that may serve it: see `shortcuts/`. Only a run's first load has `shared_run`.
    pub regular: Option<RegularAccess>,
    pub shared_run: Option<SharedRun>,
    pub may_be_rows: bool,
}

impl MemoryOp {
    pub fn may_be_global(&self) -> bool {
        matches!(self.access.space, Space::Global | Space::Generic)
    }

    /// Whether a sampled run watches how many passes it takes.
    pub fn is_probed(&self) -> bool {
        self.may_be_global() || matches!(self.transfer, Transfer::Atomic(_))
    }

    /// On cc 1.x the latency includes the move to an address register, which can shift too.
    #[inline(always)]
    pub fn shared_latency(&self, device: &Device) -> u32 {
        let is_shifted = self.follows_its_shift && device.sp_issues_all;
        device.shared_latency.saturating_sub(if is_shifted { device.sp_latency } else { 0 })
    }
}

pub struct TextureOp {
    pub operation: Texture,
    pub handle: Source,
    /// The layer, if there is one, and the coordinates; then zeros.
    pub operands: [Source; 4],
    pub results: SmallVec<[Reg; 4]>,
}
