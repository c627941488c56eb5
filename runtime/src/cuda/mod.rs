//! The CUDA runtime and driver APIs, served to programs that run in processes of their own.
//!
//! Each file has the calls of one topic, as functions of a [`Call`] and the C arguments, and a
//! `register` that gives them their names.

mod allocation;
mod arrays;
mod callbacks;
mod calls;
mod contexts;
mod copies;
mod devices;
mod driver_textures;
mod failures;
mod functions;
mod graphs;
mod launches;
mod leaks;
mod library;
mod linking;
mod managed;
mod modules;
mod nvtx;
mod pinned;
mod process;
mod properties;
mod register_fit;
mod resources;
mod status;
mod streams;
mod symbols;
mod textures;
mod transfer;

pub use library::LIBRARY;

use crate::server::{self, Finished, Settings};
use fermisim_sim::{Gpu, Result};
use process::CudaProcess;
use std::process::Command;

type Call<'a> = server::Call<'a, CudaProcess>;

/// Runs `program` on `gpu`, then the work that it left queued.
pub fn run(program: Command, gpu: Gpu, settings: Settings) -> Result<Finished> {
    server::run::<CudaProcess>(program, gpu, settings)
}

fn register_all(api: &mut calls::Api) {
    allocation::register(api);
    arrays::register(api);
    callbacks::register(api);
    contexts::register(api);
    copies::register(api);
    devices::register(api);
    driver_textures::register(api);
    failures::register(api);
    functions::register(api);
    graphs::register(api);
    launches::register(api);
    managed::register(api);
    modules::register(api);
    nvtx::register(api);
    pinned::register(api);
    streams::register(api);
    symbols::register(api);
    textures::register(api);
}
