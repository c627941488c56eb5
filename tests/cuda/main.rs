//! CUDA and OpenCL source, and host programs, from the command line.

mod binaries;
mod building;
#[path = "../common/mod.rs"]
mod common;
mod compiler;
mod device_code;
mod dialects;
mod failures;
mod generated;
mod host_view;
mod intrinsics;
mod later;
mod libraries;
mod lines;
mod linking;
mod math;
mod opencl;
mod opengl;
mod queries;
mod runtime;
mod targets;
mod textures;
mod tools;
mod whole_programs;
