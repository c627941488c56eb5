//! The Radeons, and the two languages that came with them and with Fermi.

#[path = "../common/mod.rs"]
mod common;
#[path = "../cuda/tools.rs"]
mod tools;

mod brook;
mod engine;
mod hlsl;
mod lockstep;
mod refusals;
