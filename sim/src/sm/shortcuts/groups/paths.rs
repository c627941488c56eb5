//! Where each warp of a block stands, as vectors with a word for each, and the group that runs next.
//!
//! While these are in use, the `pc` in a warp's own stack is out of date.

use crate::base::{Count, PerWarp, Tally, WarpSet, WarpSlot};
use crate::kernel::BlockCode;
use crate::sm::execute::{Block, Warp};
use fermisim_isa::machine::Branch;
use fermisim_warp::{LaneMask, Lanes, NEVER, ReconvergenceStack, RegisterSet, WARP_SIZE, Writers};

/// Warps are named by their numbers in the block.
#[derive(Default)]
pub struct Paths {
    /// The running path of each.
    pcs: Lanes,
    lanes: Lanes,
    untils: Lanes,
    running: LaneMask,
    runnable: LaneMask,
    pub resting: LaneMask,
    /// The warps that have paths waiting, and for each the registers that those may read.
    diverged: LaneMask,
    live_in_waiting: [RegisterSet; WARP_SIZE],
    slots: [u8; WARP_SIZE],
}

/// The warps that stand at one operation.
#[derive(Default)]
pub struct Group {
    pub writers: Writers,
    pub pc: u32,
    /// The next operation in a straight line at which it meets other warps, or lanes of its own.
    pub meeting: u32,
    pub count: Count,
    /// Whether no other warp of the block is running, and whether no lanes are waiting either.
    pub has_all_warps: bool,
    pub has_all_lanes: bool,
}

#[inline(always)]
pub fn count_lanes(lanes: &Lanes) -> u64 {
    lanes.0.into_iter().map(u32::count_ones).sum::<u32>().into()
}

impl Paths {
    #[inline(always)]
    pub fn slot(&self, warp: usize) -> WarpSlot {
        WarpSlot(self.slots[warp % WARP_SIZE].into())
    }

    #[inline(always)]
    pub fn slots_of(&self, warps: LaneMask) -> WarpSet {
        warps.into_iter().map(|warp| self.slot(warp)).collect()
    }

    #[inline(always)]
    pub fn running(&self) -> LaneMask {
        self.running
    }

    /// Reads the stacks of the block's warps.
    #[inline(always)]
    pub fn read(
        &mut self,
        block: &Block,
        warps: &PerWarp<Warp>,
        at_barrier: WarpSet,
        code: &BlockCode,
    ) {
        (self.running, self.runnable, self.resting, self.diverged) = Default::default();
        for slot in block.running {
            let (warp, number) = (&warps[slot], usize::from(warps[slot].number));
            self.slots[number % WARP_SIZE] = slot.0 as u8;
            self.running.0 |= 1 << number;
            self.runnable.0 |= u32::from(!at_barrier.contains(slot)) << number;
            self.resting.0 |= u32::from(block.resting.contains(slot)) << number;
            self.read_stack(number, &warp.stack, code);
        }
    }

    /// Brings those stacks up to date.
    #[inline(always)]
    pub fn write(&self, block: &mut Block, warps: &mut PerWarp<Warp>) {
        for warp in self.running {
            let path = &mut warps[self.slot(warp)].stack.running;
            (path.pc, path.lanes) = (self.pcs[warp], LaneMask(self.lanes[warp]));
        }
        block.resting = self.slots_of(self.resting);
    }

    #[inline(always)]
    fn read_stack(&mut self, warp: usize, stack: &ReconvergenceStack, code: &BlockCode) {
        let path = stack.running;
        (self.pcs[warp], self.lanes[warp], self.untils[warp]) = (path.pc, path.lanes.0, path.until);
        self.diverged.0 &= !(1 << warp);
        if stack.depth() > 0 {
            let live = stack.waiting().iter().map(|path| code.live[path.pc as usize]);
            self.live_in_waiting[warp % WARP_SIZE] =
                live.fold(RegisterSet::NONE, |all, more| all | more);
            self.diverged.0 |= 1 << warp;
        }
    }

    /// Lets `change` work on a warp's own stack.
    #[inline(always)]
    fn change_stack(
        &mut self,
        warp: usize,
        warps: &mut PerWarp<Warp>,
        code: &BlockCode,
        change: impl FnOnce(&mut ReconvergenceStack),
    ) {
        let stack = &mut warps[self.slot(warp)].stack;
        (stack.running.pc, stack.running.lanes) = (self.pcs[warp], LaneMask(self.lanes[warp]));
        change(stack);
        self.read_stack(warp, stack, code);
    }

    /// Makes `group` the one that `next_group` in `functional.rs` gives, and says if there is one.
    #[inline(always)]
    pub fn find(&mut self, group: &mut Group, code: &BlockCode) -> bool {
        if (self.runnable & !self.resting).is_empty() {
            self.resting = LaneMask::NONE;
        }
        if self.runnable.is_empty() {
            return false;
        }
        let pc = (self.runnable & !self.resting)
            .into_iter()
            .fold(NEVER, |pc, warp| pc.min(self.pcs[warp]));
        let (mut warps, mut lanes) = (LaneMask::NONE, 0);
        let (mut meeting, mut live_in_warps, mut live_in_block) =
            (NEVER, RegisterSet::NONE, RegisterSet::NONE);
        for warp in self.running {
            let (is_runnable, own_pc) = (self.runnable.has(warp), self.pcs[warp]);
            let in_waiting = if self.diverged.has(warp) {
                self.live_in_waiting[warp % WARP_SIZE]
            } else {
                RegisterSet::NONE
            };
            let point;
            if is_runnable && own_pc == pc {
                warps.0 |= 1 << warp;
                lanes += self.lanes[warp].count_ones();
                (live_in_warps, point) = (live_in_warps | in_waiting, self.untils[warp]);
            } else {
                live_in_block = live_in_block | in_waiting | code.live[own_pc as usize];
                point = if is_runnable { own_pc } else { NEVER };
            }
            meeting = meeting.min(if point > pc { point } else { NEVER });
        }
        let (members, has_all_warps) = (warps.spread(), warps == self.running);
        *group = Group {
            writers: Writers {
                lanes: Lanes::from_fn(|warp| self.lanes[warp] & members[warp]),
                warps,
                live_in_warps,
                live_in_block: live_in_block | live_in_warps,
            },
            pc,
            meeting,
            count: Count { warps: warps.lanes().into(), lanes: lanes.into() },
            has_all_warps,
            has_all_lanes: has_all_warps && self.diverged.is_empty(),
        };
        true
    }

    /// Notes how far `group` has come.
    #[inline(always)]
    pub fn follow(&mut self, group: &Group) {
        self.pcs.assign(Lanes::splat(group.pc), group.writers.warps);
    }

    /// Those of `moved` whose paths have ended take up the next.
    #[inline(always)]
    pub fn reconverge(&mut self, moved: LaneMask, warps: &mut PerWarp<Warp>, code: &BlockCode) {
        if !(moved & self.diverged).is_empty() {
            let ended = LaneMask::from_fn(|warp| self.pcs[warp] == self.untils[warp]);
            for warp in moved & self.diverged & ended {
                self.change_stack(warp, warps, code, |stack| stack.advance(0));
            }
        }
    }

    /// Runs a branch for `group`, in which each warp's lanes that have `taken` it jump.
    #[inline(always)]
    pub fn branch(
        &mut self,
        group: &Group,
        (branch, taken): (Branch, &Lanes),
        tally: &mut Tally,
        warps: &mut PerWarp<Warp>,
        code: &BlockCode,
    ) {
        let lanes = &group.writers.lanes;
        let split = LaneMask::from_fn(|warp| (taken[warp] != 0) & (taken[warp] != lanes[warp]));
        let targets =
            Lanes::from_fn(|warp| if taken[warp] == 0 { group.pc + 1 } else { branch.target });
        self.pcs.assign(targets, group.writers.warps & !split);
        self.reconverge(group.writers.warps & !split, warps, code);
        tally.conflicts += u64::from(split.lanes());
        for warp in split {
            self.change_stack(warp, warps, code, |stack| {
                stack.branch(branch, LaneMask(taken[warp]))
            });
        }
    }

    /// Runs an exit for `group`, in which each warp's `leaving` lanes go. Returns the warps that end.
    #[inline(always)]
    pub fn exit(
        &mut self,
        group: &Group,
        leaving: &Lanes,
        tally: &mut Tally,
        warps: &mut PerWarp<Warp>,
        code: &BlockCode,
    ) -> WarpSet {
        let (lanes, members) = (&group.writers.lanes, group.writers.warps);
        let split = LaneMask::from_fn(|warp| (leaving[warp] != 0) & (leaving[warp] != lanes[warp]));
        tally.conflicts += u64::from(split.lanes());
        let whole = members & !self.diverged;
        self.pcs.assign(Lanes::splat(group.pc + 1), whole);
        self.lanes.assign(Lanes::from_fn(|warp| lanes[warp] & !leaving[warp]), whole);
        for warp in members & !whole {
            self.change_stack(warp, warps, code, |stack| stack.exit(LaneMask(leaving[warp])));
        }
        let ended = members & !self.lanes.nonzero();
        (self.running, self.runnable) = (self.running & !ended, self.runnable & !ended);
        self.slots_of(ended)
    }

    /// Whether any warp waits at a barrier.
    #[inline(always)]
    pub fn has_blocked(&self) -> bool {
        self.running != self.runnable
    }
}
