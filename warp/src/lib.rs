//! A warp's values, with no notion of time: lanes, registers, arithmetic, reconvergence and the
//! addresses of an access.
//!
//! This crate is a part of `fermisim` and changes with it; programs should use that crate.

mod alu;
mod lanes;
mod local_memory;
mod pattern;
mod reconvergence;
mod registers;
mod simd;

pub use alu::{index_reader, warp_function};
pub use lanes::{HALF_WARP, HalfWarp, LaneMask, Lanes, SetBits, WARP_SIZE, distinct_words};
pub use local_memory::LocalMemory;
pub use pattern::{Pattern, Shape, extend, is_run, is_same, read_run, read_word};
pub use reconvergence::{NEVER, Path, ReconvergenceStack};
pub use registers::{Predicate, Registers, Source, UNUSED_PREDICATE};
pub use simd::{Level, SharedFn, Simd, WarpFn, equal_bytes, prefetch};
