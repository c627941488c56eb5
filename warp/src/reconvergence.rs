//! The reconvergence stack: which lanes run now, and which wait for their turn or their meeting.

use crate::lanes::LaneMask;
use fermisim_isa::machine::Branch;

/// The reconvergence point of a path that has none.
pub const NEVER: u32 = u32::MAX;

/// Lanes that run together.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Path {
    pub pc: u32,
    pub lanes: LaneMask,
    /// Where they stop, to be picked up by a path deeper in the stack.
    pub until: u32,
    /// The local address of their function's frame.
    pub frame: u32,
    /// How many waiting paths belong to their callers.
    pub callers: u32,
}

#[derive(Default)]
pub struct ReconvergenceStack {
    /// No lanes are left in it once the warp has finished.
    pub running: Path,
    waiting: Vec<Path>,
}

impl ReconvergenceStack {
    #[inline]
    pub fn reset(&mut self, lanes: LaneMask) {
        self.running = Path { lanes, until: NEVER, ..Path::default() };
        self.waiting.clear();
    }

    /// The paths that wait, the next to run last.
    #[inline]
    pub fn waiting(&self) -> &[Path] {
        &self.waiting
    }

    #[inline(always)]
    pub fn set_waiting(&mut self, paths: &[Path]) {
        self.waiting.clear();
        if !paths.is_empty() {
            self.waiting.extend_from_slice(paths);
        }
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.waiting.len()
    }

    #[inline(always)]
    pub fn advance(&mut self, operations: u32) {
        self.running.pc += operations;
        if self.running.pc == self.running.until {
            self.resume();
        }
    }

    /// Replaces the running path, which has ended, by the next that has lanes and work.
    #[inline]
    fn resume(&mut self) {
        self.running.lanes = LaneMask::NONE;
        while let Some(path) = self.waiting.pop() {
            if !path.lanes.is_empty() && path.pc != path.until {
                self.running = path;
                break;
            }
        }
    }

    /// Sends `taken` to the branch's target and the other lanes on. The taken path runs first.
    #[inline(always)]
    pub fn branch(&mut self, branch: Branch, taken: LaneMask) {
        let here = self.running;
        if taken.is_empty() {
            self.running.pc += 1;
        } else if taken == here.lanes {
            self.running.pc = branch.target;
        } else {
            let until = branch.reconverge.unwrap_or(here.until);
            if until != here.until {
                self.waiting.push(Path { pc: until, ..here });
            }
            let jumping = Path { pc: branch.target, lanes: taken, until, ..here };
            let falling = Path { pc: here.pc + 1, lanes: here.lanes & !taken, until, ..here };
            let (first, second) =
                if branch.inverted { (falling, jumping) } else { (jumping, falling) };
            self.waiting.push(second);
            self.running = first;
        }
        self.advance(0);
    }

    /// The waiting paths that have parted from the running one and stop where it does, by their
    /// places in [`Self::waiting`]. These may run in any order.
    pub fn siblings(&self) -> impl Iterator<Item = (usize, &Path)> {
        let here = self.running;
        let is_sibling = move |(_, path): &(usize, &Path)| {
            (path.until, path.callers) == (here.until, here.callers)
                && (path.lanes & here.lanes).is_empty()
        };
        let nearest_first = self.waiting.iter().enumerate().rev();
        nearest_first.take_while(is_sibling).filter(|(_, path)| !path.lanes.is_empty())
    }

    /// Takes in the lanes of the sibling at `place`, which has come to the same operation.
    pub fn join(&mut self, place: usize) {
        self.running.lanes = self.running.lanes | self.waiting.remove(place).lanes;
    }

    /// Has the running path wait where it is, and the sibling at `place` run.
    pub fn yield_to(&mut self, place: usize) {
        let sibling = self.waiting.remove(place);
        self.waiting.push(std::mem::replace(&mut self.running, sibling));
    }

    /// Sends each group of lanes to its function's entry, one group after another. All the
    /// running lanes meet again after the call.
    pub fn call(&mut self, groups: &[(u32, LaneMask)], frame: u32) {
        self.waiting.push(Path { pc: self.running.pc + 1, ..self.running });
        let callers = self.waiting.len() as u32;
        self.waiting.extend(groups.iter().rev().map(|&(pc, lanes)| Path {
            pc,
            lanes,
            until: NEVER,
            frame,
            callers,
        }));
        self.resume();
    }

    /// Takes `lanes` out of the running function.
    pub fn leave_function(&mut self, lanes: LaneMask) {
        self.remove(lanes, self.running.callers as usize);
    }

    #[inline(always)]
    pub fn exit(&mut self, lanes: LaneMask) {
        self.remove(lanes, 0);
    }

    #[inline(always)]
    fn remove(&mut self, lanes: LaneMask, deepest: usize) {
        self.waiting[deepest..].iter_mut().for_each(|path| path.lanes = path.lanes & !lanes);
        self.running.lanes = self.running.lanes & !lanes;
        if self.running.lanes.is_empty() { self.resume() } else { self.advance(1) }
    }
}
