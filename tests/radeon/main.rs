//! The Radeons, and the two languages that came with them and with Fermi.

#[path = "../common/mod.rs"]
mod common;
#[path = "../cuda/tools.rs"]
mod tools;

mod engine;
mod lockstep;
mod refusals;
