//! One file a command, and the options that several share.

pub mod cc;
pub mod compare;
pub mod debug;
pub mod devices;
pub mod doctor;
pub mod examples;
pub mod exec;
pub mod inspect;
pub mod occupancy;
mod options;
mod outputs;
mod probes;
pub mod replay;
pub mod run;
pub mod sweep;
pub mod trace;
pub mod validate;
