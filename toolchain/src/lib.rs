//! Compiles CUDA and OpenCL C to PTX, and host programs to executables, with clang and our headers.
//!
//! This crate is a part of `fermisim` and changes with it; programs should use that crate.

mod binary;
pub mod cleanup;
pub mod compiler;
pub mod description;
pub mod device_link;
mod error;
pub mod fatbin;
mod lines;
mod own_command;
mod program;

pub use compiler::{BuildOptions, RuntimeLibrary, Toolchain, Variables};
pub use error::{Error, Location, Result};
pub use lines::source_lines;
pub use own_command::{own_command, set_own_command};
pub use program::prepare_program;
