//! What is fixed before blocks run: modules, decoded code, timing tables, and the grid of a launch.

mod bindings;
mod code;
mod compiled;
mod decode;
mod grid;
mod lines;
mod module;
mod names;
mod operation;
mod shortcuts;
mod strays;
mod timing;

pub use bindings::{Bindings, SURFACE_ACCESS_BYTES};
pub use code::Code;
pub use compiled::Kernel;
pub use grid::{ConstantBuffer, ConstantSource, Grid};
pub use lines::Line;
pub use module::{Loaded, Module};
pub use names::demangle;
pub use operation::{Action, BarrierOp, Callee, Control, ExchangeOp, MemoryOp, TextureOp};
pub use strays::{Stray, Strays};
pub use timing::{Course, Effort, STEPS_AT_ONCE, Step, Timing};
