//! Drives clang: CUDA, OpenCL C, HLSL and Brook+ to PTX, and host programs to executables.

mod architectures;
mod cache;
mod crash;
mod dependencies;
mod dialects;
mod first_error;
mod flags;
mod headers;
mod host_compiler;
mod invoke;
mod ir;
mod libraries;
mod link;
mod link_errors;
mod opencl;
mod options;
mod pass;
mod places;
mod ptx;
mod runtime_library;
mod seal;
mod survey;
mod text;
mod toolchain;
mod toolkit;
mod translate;
mod unit;
mod warnings;

pub use dependencies::files_read;
pub use flags::Language;
pub use headers::header;
pub use host_compiler::find_host_compiler;
pub use link::{check_input, is_buildable};
pub use opencl::{KernelArgument, MOST_WORK_ITEMS, Signature, check_nd_range, is_opencl_object};
pub use options::{AFTER_FERMI, BuildOptions, FERMI, Targets, Variables};
pub use places::{SourcePlace, source_places};
pub use runtime_library::RuntimeLibrary;
pub use survey::{Part, Survey};
pub use text::Text;
pub use toolchain::Toolchain;
pub(crate) use toolchain::{find_program, is_executable};
pub use toolkit::TOOLKIT_VARIABLE;
pub use translate::interface;
pub use unit::{is_device_source, is_opencl};
pub use warnings::{keep_diagnostics, unset_variables};

use crate::Error;
use std::io;
use std::path::Path;

pub(crate) fn cannot(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::input(format!("cannot {verb} `{}`: {error}", path.display()))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| cannot("read", path, &error))
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    std::fs::write(path, contents).map_err(|error| cannot("write", path, &error))
}
