//! PTX in, machine program out: parse, lower, schedule, allocate registers.
//!
//! This crate is a part of `fermisim` and changes with it; programs should use that crate.

pub mod address_map;
pub mod alu;
mod capability;
mod diagnostic;
mod features;
pub mod limits;
mod listing;
pub mod locate;
mod lower;
pub mod machine;
mod module;
mod passes;
mod ptx;
pub mod services;
pub mod texture;
pub mod vliw;

pub use capability::ComputeCapability;
pub use diagnostic::{Diagnostic, Position, Problem, did_you_mean};
pub use features::{Feature, Features, InstructionSet};
pub use module::{Module, Relocation, Symbol, Target};
pub use ptx::marks::{MARK_PRAGMA, SYMBOLS_PRAGMA, VARIABLES_PRAGMA};
pub use ptx::producer::{clang_pragma, clang_versions};
pub use ptx::types::Type;

/// Threads in a warp, which PTX calls `WARP_SZ`.
pub const WARP_SIZE: usize = 32;
