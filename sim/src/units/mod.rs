//! The boxes of an SM's block diagram, a file for each. None of them knows the SM as a whole.

mod barrier;
mod coalescer;
mod constant_cache;
mod credits;
mod crossbar_port;
mod dispatch;
mod l1;
mod mshrs;
mod request_queue;
mod scoreboard;
mod shared_banks;
#[cfg(test)]
pub mod testing;
mod texture_unit;
mod tlb;

pub use barrier::BarrierState;
pub use coalescer::{coalesce, coalesce_rows, coalesced_lanes, partial_sectors};
pub use constant_cache::ConstantCache;
pub use dispatch::{Dispatch, Unit, UnitState};
pub use l1::{L1Cache, Lookup};
pub use mshrs::{Mshrs, PendingLoad, RequestId};
pub use request_queue::RequestQueue;
pub use scoreboard::{Dependencies, Scoreboard};
pub use shared_banks::{Banks, PASS_CYCLES, Repeats};
pub use texture_unit::{TextureUnit, sectors_of};
