//! `fermisim._native`: glue between the library and the Python package in `../fermisim/`, which has
//! the interface that users see. `_native.pyi` there lists what this exports.

mod bound;
mod device;
mod errors;
mod gpu;
mod module;

use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `fermisim` command, which `script` starts.
#[pyfunction]
fn main(py: Python<'_>, script: PathBuf, command_line: Vec<OsString>) -> u8 {
    fermisim::cli::set_own_command(script);
    py.detach(|| fermisim::cli::main(&command_line))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{device::Device, gpu::Event, gpu::Gpu, main, module::Kernel, module::Module};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
