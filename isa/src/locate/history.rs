//! What the passes note of their work, when a function is compiled for a debugger.

use crate::machine::{Op, Reg};
use crate::passes::function::Function;

/// An instruction's write of a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    /// The instruction's [`instance`](crate::machine::Origin::instance).
    pub instance: u32,
    pub reg: Reg,
}

impl Write {
    pub fn of(op: &Op, reg: Reg) -> Self {
        Self { instance: op.origin.instance, reg }
    }
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// In order: a write that is gone, and the one that does its work.
    pub replaced: Vec<(Write, Write)>,
    /// The frame offset of each register that was spilled.
    pub spilled: Vec<(Reg, u32)>,
    /// The function just before its registers were renamed, and the new name of each.
    pub allocated: Function,
    pub physical: Vec<Option<Reg>>,
}

impl History {
    /// Keeps `function` as it is now, if it has a history, and numbers its operations to match.
    pub fn keep(function: &mut Function, physical: impl Fn(Reg) -> Option<Reg>) {
        let Some(mut history) = function.history.take() else { return };
        for (serial, op) in (0..).zip(function.blocks.iter_mut().flatten()) {
            op.serial = Some(serial);
        }
        history.physical = (0..function.regs.len() as u32).map(Reg).map(physical).collect();
        history.allocated = function.clone();
        function.history = Some(history);
    }
}
