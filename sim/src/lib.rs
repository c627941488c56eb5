//! The GPU: devices, occupancy, SMs, memory and streams. Reads no file, prints nothing.
//!
//! This crate is a part of `fermisim` and changes with it; programs should use that crate.
//!
//! Its folders are layers. Each imports only those before it in this order: `base`, `policy`,
//! `device`, `trace`, `memory`, `units`, `kernel`, `sm`, `chip`, `report`, `host`.

mod base;
mod chip;
mod device;
mod host;
mod kernel;
mod memory;
mod policy;
mod report;
mod sm;
pub mod trace;
mod units;

pub use base::{Cause, Dim3, Error, ErrorKind, Pointer, Result, SourceText};
pub use chip::Progress;
pub use device::{AddressMode, ChannelType, Filter, Texture, TextureLayout};
pub use device::{BlockResources, Device, Limiter, Occupancy, Parameter, occupancy};
pub use fermisim_isa::ComputeCapability;
pub use fermisim_warp::Simd;
pub use host::{Arg, Event, Gpu, Launch, Launches, Options, Stream, driver};
pub use kernel::{Kernel, Module};
pub use report::{
    BitFlips, CopyReport, Finding, HotLine, KernelReport, MigrationReport, RangeReport, Report,
    Sampled, Wait,
};

/// Policies of your own: which warp issues, which line leaves a cache, which request DRAM serves.
///
/// Implement a trait, register it under a name, and set a device's parameter to that name.
pub mod policies {
    pub use crate::base::{WarpSet, WarpSlot, WarpSlots};
    pub use crate::policy::{CacheSetup, Miss, Replacement, register_replacement};
    pub use crate::policy::{ChannelSetup, DramScheduler, register_dram_scheduler};
    pub use crate::policy::{DramQueue, DramRequest, DramRequests, OldestFirst};
    pub use crate::policy::{InstructionKind, IssueSlot, SmSetup, WarpEvent};
    pub use crate::policy::{WarpScheduler, register_warp_scheduler};
}

/// Ways to watch a run: profiles, samples, checkers, a debugger and injected errors. All but the
/// profiles cost nothing until they are attached. None of this is a stable interface.
pub mod probe {
    pub use crate::base::{AccessSample, Checks, Counter, Defect, DefectKind, Issue, Sample};
    pub use crate::base::{Interval, Population, Series};
    pub use crate::base::{Pass, PassKind, Stall, Statistics, Tally, WarpSlot};
    pub use crate::chip::{Debugger, Journal, Paused, SharedDebugger};
    pub use crate::host::{Flips, Probes};
    pub use crate::kernel::Line;
    pub use crate::report::{Profile, Totals};
    pub use crate::sm::{PathView, Trouble, Waiting, WarpId, WarpView};
}
