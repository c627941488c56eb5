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
mod graphics;
mod graphs;
mod launches;
mod library;
mod linking;
mod managed;
mod modules;
mod nvtx;
mod pinned;
mod process;
mod properties;
mod resources;
mod status;
mod streams;
mod symbols;
mod textures;
mod transfer;

pub use library::{OWN_ABI, implements, shim};
pub use process::CudaProcess;

type Call<'a> = crate::server::Call<'a, CudaProcess>;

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
    graphics::register(api);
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
