//! A kernel, and what it needs of an SM.

use super::code::Code;
use super::module::{Loaded, Module};
use super::strays::Strays;
use crate::base::{Dim3, Result, SourceText};
use fermisim_isa::limits::MIN_REGISTERS;
use fermisim_isa::locate::Locator;
use fermisim_isa::machine::{self, Op};
use fermisim_isa::{ComputeCapability, Target};
use std::fmt;
use std::sync::Arc;

/// A kernel, compiled for the device that its module is loaded on.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) module: Module,
    pub(crate) code: Arc<Code>,
}

impl Kernel {
    /// The module that it is in.
    #[doc(hidden)]
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Where accesses that miss by a little are noted, if they are forgiven.
    pub(crate) fn strays(&self) -> Option<&Strays> {
        self.module.0.strays.as_deref()
    }

    /// The form of it that is right for `grid`, and has no more registers than `spills_to`.
    pub(crate) fn recompiled(&self, grid: Dim3, spills_to: Option<u32>) -> Result<Self> {
        let usual = self.module.0.target;
        let is_vast = grid.0.iter().any(|&extent| extent > usual.max_grid_extent);
        if self.code.compiled.is_listing || !(is_vast || spills_to.is_some()) {
            return Ok(self.clone());
        }
        let target = Target {
            max_grid_extent: if is_vast { u32::MAX >> 1 } else { usual.max_grid_extent },
            max_registers: spills_to.map_or(usual.max_registers, |most| {
                most.max(MIN_REGISTERS).min(usual.max_registers)
            }),
            ..usual
        };
        self.module.kernel_for(self.name(), target)
    }

    #[doc(hidden)]
    pub fn compiled(&self) -> &machine::Kernel {
        &self.code.compiled
    }

    /// Its source, if that is in no file.
    #[doc(hidden)]
    pub fn kept_source(&self) -> Option<&Arc<SourceText>> {
        self.module.0.compiled_from.get()
    }

    /// Where the source's variables are, if its compiler has described any.
    #[doc(hidden)]
    pub fn locator(&self) -> Option<Locator> {
        let Loaded { parsed, target, recompiled, .. } = &*self.module.0;
        let forms = recompiled.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let own = forms.iter().find(|(_, code)| Arc::ptr_eq(code, &self.code));
        let target = own.map_or(*target, |(&(_, max_registers, max_grid_extent), _)| Target {
            max_registers,
            max_grid_extent,
            ..*target
        });
        parsed.describes_variables().then(|| parsed.locator(self.name(), target).ok())?
    }

    /// Bytes of constant memory that its module declares.
    pub fn constant_bytes(&self) -> u32 {
        self.module.0.parsed.constant_bytes()
    }

    /// Its name as in the PTX.
    pub fn name(&self) -> &str {
        &self.code.compiled.name
    }

    /// Its name as in its C++ source.
    pub fn display_name(&self) -> String {
        self.code.display_name.clone()
    }

    /// Registers for each thread.
    pub fn registers(&self) -> u32 {
        self.code.compiled.registers
    }

    /// Static shared memory for each block. On cc 1.x the parameters lie there too.
    pub fn shared_bytes(&self) -> u32 {
        self.code.compiled.shared_bytes
    }

    /// Local memory for each thread, spills included.
    pub fn local_bytes(&self) -> u32 {
        self.code.compiled.local_bytes
    }

    /// Bytes of registers that are spilled to local memory.
    pub fn spill_bytes(&self) -> u32 {
        self.code.compiled.spill_bytes
    }

    /// Instructions after lowering. A subroutine, such as Fermi's division, counts once and whole,
    /// where the listing has the usual path through it at each call.
    pub fn instructions(&self) -> usize {
        self.code.compiled.instructions as usize
    }

    /// The lowest compute capability that has every feature it uses.
    pub fn needs(&self) -> ComputeCapability {
        self.code.compiled.needs
    }

    /// Each lowered instruction as text for people to read, with the PTX line that it came from. On a
    /// Radeon it begins with the instruction's clause, bundle and slots.
    pub fn listing(&self) -> Vec<(u32, String)> {
        let machine::Kernel { ops, packing, .. } = &self.code.compiled;
        let margin = |pc| packing.as_ref().map_or(String::new(), |packing| packing.margin(pc));
        let line = |(pc, op): (u32, &Op)| (op.origin.position.line, format!("{}{op}", margin(pc)));
        (0..).zip(ops).map(line).collect()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
