//! The values of all the warps of a block, for running them together.
//!
//! Here a [`Lanes`](crate::Lanes) often holds a word for each *warp*, and a
//! [`LaneMask`](crate::LaneMask) a bit for each, so a block can have up to 32 of them.
//!
//! Indices and addresses are mostly *affine*: each lane has its warp's base plus a multiple of its
//! own number. Such a register is kept as its bases and a slope. One operation on the bases then
//! serves the whole block, and the shape of an access is known without looking at its lanes.

mod affine;
mod alu;
mod file;
mod register_set;
mod rules;
mod strided;

pub use affine::{Affine, Bounds, Slope};
pub use alu::{BlockAlu, Rows};
pub use file::{BlockFile, Layout, Writers};
pub use register_set::RegisterSet;
pub use strided::Strided;
