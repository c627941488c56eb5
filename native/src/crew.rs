//! The warps that one call of the code runs.
//!
//! A call costs as much as dozens of operations, and many kernels do little between two barriers. So
//! the code can be given a *crew*: all warps of a block, at one operation. It runs each up to the next
//! `__syncthreads`, and then starts again with the first. It returns once a warp does anything else.

use crate::run::{address, address_mut};
use fermisim_warp::{LaneMask, Lanes, LocalMemory, Path, ReconvergenceStack, Registers};

/// Where the warps of a crew get to, when that is their end and not a barrier.
pub(crate) const END: u32 = u32::MAX;

/// A warp, as the code finds it. The addresses are into what has been borrowed.
#[repr(C)]
pub struct Member<'a> {
    pub(crate) registers: usize,
    pub(crate) register_count: usize,
    pub(crate) predicates: usize,
    pub(crate) thread_indices: usize,
    pub(crate) local_pages: usize,
    pub(crate) local_page_count: usize,
    /// The instructions run, less those allowed, less the number of the next operation.
    pub(crate) clock: i64,
    pub(crate) lanes: LaneMask,
    /// The allocations that it has written, as in [`Writes`](crate::Writes).
    pub written: u64,
    pub(crate) stack: &'a mut ReconvergenceStack,
}

impl<'a> Member<'a> {
    /// It will yield at the first jump after `credit` instructions. Its vectors of `%tid` are among
    /// `constants`.
    #[inline(always)]
    pub fn new(
        (registers, local, stack): (
            &'a mut Registers,
            &'a mut LocalMemory,
            &'a mut ReconvergenceStack,
        ),
        constants: &'a [Lanes],
        credit: i64,
        written: u64,
    ) -> Self {
        let thread_indices = address(&constants[registers.thread_indices as usize..][..3]);
        let (words, predicates) = registers.storage_mut();
        Self {
            register_count: words.len(),
            registers: address_mut(words),
            predicates: address_mut(predicates),
            thread_indices,
            local_page_count: local.pages_mut().len(),
            local_pages: address_mut(local.pages_mut()),
            clock: -credit - i64::from(stack.running.pc),
            lanes: stack.running.lanes,
            written,
            stack,
        }
    }

    /// Makes one that has finished, and has not been settled, run again from where it began.
    #[inline(always)]
    pub fn restart(&mut self, credit: i64) {
        let Path { pc, lanes, .. } = self.stack.running;
        (self.clock, self.lanes, self.written) = (-credit - i64::from(pc), lanes, 0);
    }

    /// What is left of its credit after a run.
    #[inline(always)]
    pub fn credit(&self) -> i64 {
        -self.clock
    }
}
