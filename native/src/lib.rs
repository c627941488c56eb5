//! Turns a kernel into AVX-512 code, which runs a warp for its values alone.
//!
//! A register of the warp is two of the host's, and its active lanes are two mask registers. The
//! code covers what kernels mostly do. Before anything else, and before any access that might fault,
//! it *stops* with nothing done, and the interpreter runs that operation. So the meaning of every
//! operation is still that in `fermisim-isa`, and tests hold this code to it.
//!
//! Start with `generator/mod.rs`. This crate is a part of `fermisim` and changes with it; programs
//! should use that crate.

mod access_log;
mod analysis;
#[macro_use]
mod assembler;
mod crew;
mod frame;
mod generator;
mod instructions;
mod run;
mod sites;
mod store_log;

pub use access_log::AccessLog;
pub use crew::Member;
pub use frame::{Frame, Writes};
pub use run::{Ending, Halt, NativeKernel, Observed, Surroundings};
pub use sites::{Counts, Sites, Window};
pub use store_log::StoreLog;
