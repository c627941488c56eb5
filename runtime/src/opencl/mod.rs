//! The OpenCL 1.2 platform, served to programs that run in processes of their own.
//!
//! Each file has the calls of one topic, as functions of a [`Call`] and the C arguments, and a
//! `register` that gives them their names. Constants are named as in
//! `CL/cl.h`, less the prefix `CL_`.
#![allow(clippy::too_many_arguments, reason = "they are OpenCL's")]

mod buffers;
mod building;
mod callbacks;
mod calls;
mod commands;
mod contexts;
mod device;
mod events;
mod image_transfers;
mod images;
mod info;
mod kernels;
mod launches;
mod library;
mod maps;
mod memory;
mod objects;
mod platform;
mod process;
mod programs;
mod queues;
mod samplers;
mod sharing;
mod status;
mod transfers;

pub use library::{Linkage, shim};
pub use process::ClProcess;

type Call<'a> = crate::server::Call<'a, ClProcess>;

fn register_all(api: &mut calls::Api) {
    buffers::register(api);
    building::register(api);
    callbacks::register(api);
    contexts::register(api);
    device::register(api);
    events::register(api);
    image_transfers::register(api);
    images::register(api);
    kernels::register(api);
    launches::register(api);
    maps::register(api);
    memory::register(api);
    platform::register(api);
    programs::register(api);
    queues::register(api);
    samplers::register(api);
    sharing::register(api);
    transfers::register(api);
}
