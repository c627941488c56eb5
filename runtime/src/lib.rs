//! Runs host programs in processes of their own, and answers their calls with a simulated GPU.
//!
//! `server` knows no API. `cuda` and `opencl` implement its trait `Process`, and both share memory
//! with a program's graphics through `opengl`.
//!
//! This crate is a part of `fermisim` and changes with it; programs should use that crate.

mod cuda;
mod opencl;
mod opengl;
mod server;

pub use server::{Console, Finished, Settings};

use fermisim_sim::{Gpu, Result};
use fermisim_toolchain::RuntimeLibrary;
use opencl::Linkage;
use server::{api, shim};
use std::process::Command;

/// What the toolchain needs to build the C libraries that programs call.
pub const LIBRARY: RuntimeLibrary = RuntimeLibrary {
    own_abi: cuda::OWN_ABI,
    source: |abi, missing| {
        shim::source(abi) + &opencl::shim(Linkage::Direct) + &cuda::shim(missing)
    },
    opencl_driver: || shim::source(cuda::OWN_ABI) + &opencl::shim(Linkage::ThroughLoader),
    implements: cuda::implements,
};

/// Runs `program` on `gpu`, then the work that it left queued.
pub fn run(program: Command, gpu: Gpu, settings: Settings) -> Result<Finished> {
    let apis = |abi| vec![api::<opencl::ClProcess>(abi), api::<cuda::CudaProcess>(abi)];
    server::run(program, gpu, settings, apis)
}
