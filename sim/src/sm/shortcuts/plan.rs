//! A warp's plan: the instructions that it has run but not yet issued, then the next one to run.

use crate::kernel::{Code, Course, STEPS_AT_ONCE, Step};

/// More than a plan ever has, and every value of its index.
const PLAN_STEPS: usize = 1 << u8::BITS;
/// A plan grows no further once it has this many steps, so that it stays in the host's cache.
pub const LONG_PLAN: u32 = 48;

#[repr(C)]
pub struct Plan {
    next: u8,
    end: u8,
    steps: [Step; PLAN_STEPS + STEPS_AT_ONCE],
}

impl Default for Plan {
    fn default() -> Self {
        Self { next: 0, end: 0, steps: [Step::default(); _] }
    }
}

impl Plan {
    #[inline(always)]
    pub fn clear(&mut self) {
        (self.next, self.end) = (0, 0);
    }

    #[inline(always)]
    pub fn push(&mut self, pc: u32, course: Course) {
        self.steps[usize::from(self.end)] = Step::new(pc, course);
        self.end += 1;
    }

    /// Adds `count` operations in a straight line from `first`, each timed as in a run.
    #[inline(always)]
    pub fn push_run(&mut self, code: &Code, first: u32, count: u32) {
        let (mut first, mut end, last) = (first as usize, self.end, first + count);
        loop {
            let steps = &code.run_steps[first..first + STEPS_AT_ONCE];
            self.steps[end.into()..][..STEPS_AT_ONCE].copy_from_slice(steps);
            (first, end) = (first + STEPS_AT_ONCE, end + STEPS_AT_ONCE as u8);
            if first >= last as usize {
                break;
            }
        }
        self.end += count as u8;
    }

    /// The step that issues next.
    #[inline(always)]
    pub fn first(&self) -> Step {
        self.steps[usize::from(self.next)]
    }

    pub fn rest(&self) -> &[Step] {
        &self.steps[self.next.into()..self.end.into()]
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.next += 1;
    }
}
