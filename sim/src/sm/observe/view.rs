//! What an SM shows a debugger of one warp.

use super::trail::Trail;
use crate::base::{Cycle, Error, Ready, SLOT_CYCLES, Stall, WarpSlot};
use crate::kernel::Kernel;
use crate::sm::execute::{BarrierWait, Scene};
use crate::sm::issue::IssueStage;
use fermisim_isa::machine::{Operand, Reg, Space};
use fermisim_warp::{NEVER, Path, Predicate, Source, WARP_SIZE};

/// Names a warp for as long as it lives, in this run and in any repeat of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WarpId {
    pub launch: u32,
    pub block: u64,
    pub warp: u8,
}

/// A fault, or what a checker has found.
pub struct Trouble {
    pub error: Error,
    pub is_fatal: bool,
    pub warp: WarpId,
    pub lane: usize,
}

/// Why a warp does not issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    /// It can, if its scheduler picks it.
    Ready,
    /// With the register that it needs, if that is why, and the cycle if that is known.
    For {
        reason: Stall,
        register: Option<Reg>,
        until: Option<Cycle>,
    },
    Barrier {
        number: usize,
        arrived: u32,
        expected: u32,
    },
}

/// An entry of the reconvergence stack.
#[derive(Clone, Copy, Debug)]
pub struct PathView {
    pub pc: u32,
    pub lanes: u32,
    pub reconverges_at: Option<u32>,
    /// Greater in a callee than in its caller.
    pub call_depth: u32,
    /// The local address of its function's frame.
    pub frame: u32,
}

/// A warp that has not exited.
#[derive(Clone, Copy)]
pub struct WarpView<'a> {
    scene: Scene<'a>,
    issue: &'a IssueStage,
    trail: &'a Trail,
    pub sm: usize,
    pub slot: WarpSlot,
    pub id: WarpId,
    pub kernel: &'a Kernel,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub block_index: [u32; 3],
    /// The path that runs now.
    pub path: PathView,
}

fn view(path: Path) -> PathView {
    let reconverges_at = (path.until != NEVER).then_some(path.until);
    PathView {
        pc: path.pc,
        lanes: path.lanes.0,
        reconverges_at,
        call_depth: path.callers,
        frame: path.frame,
    }
}

impl WarpId {
    pub(crate) fn of(scene: Scene<'_>) -> Self {
        Self { launch: scene.grid.number, block: scene.block().number, warp: scene.warp().number }
    }
}

impl<'a> WarpView<'a> {
    pub(crate) fn new(scene: Scene<'a>, issue: &'a IssueStage, trail: &'a Trail) -> Self {
        let (warp, grid) = (scene.warp(), scene.grid);
        // A warp at a barrier has moved past it, but people think of it as being there.
        let path = match warp.barrier {
            Some(BarrierWait { pc, lanes, .. }) => Path { pc, lanes, ..warp.stack.running },
            None => warp.stack.running,
        };
        Self {
            scene,
            issue,
            trail,
            sm: scene.residents.sm as usize,
            slot: scene.slot,
            id: WarpId::of(scene),
            kernel: &grid.kernel,
            grid: grid.grid.0,
            block: grid.block.0,
            block_index: scene.block().index,
            path: view(path),
        }
    }

    pub fn thread_index(&self, lane: usize) -> [u32; 3] {
        self.scene.grid.thread_index(self.id.warp, lane)
    }

    /// The paths that wait, the next to run first.
    pub fn waiting_paths(&self) -> Vec<PathView> {
        let paths = self.scene.warp().stack.waiting().iter().rev();
        paths.filter(|path| !path.lanes.is_empty()).map(|&path| view(path)).collect()
    }

    /// Where the lanes of `path` go on once its function returns, if they do.
    pub fn caller_of(&self, path: PathView) -> Option<PathView> {
        let place = path.call_depth.checked_sub(1)?;
        self.scene.warp().stack.waiting().get(place as usize).copied().map(view)
    }

    /// The value of an operand that is no register.
    pub fn constant(&self, operand: Operand) -> u32 {
        self.scene.grid.value_of(operand)
    }

    /// Each lane's word, or for a predicate zero or one. `None` if the kernel has no such register.
    pub fn register(&self, reg: Reg) -> Option<[u32; WARP_SIZE]> {
        let registers = &self.scene.warp().registers;
        match reg.0.checked_sub(Reg::PREDICATES) {
            None => {
                let set = registers.test(Predicate::new(reg, false));
                Some(std::array::from_fn(|lane| set.0 >> lane & 1))
            }
            Some(number) if number < self.kernel.registers() => {
                Some(registers.read(Source::register(reg), &[]).0)
            }
            Some(_) => None,
        }
    }

    /// The operation that wrote to `reg` last.
    pub fn writer(&self, reg: Reg) -> Option<u32> {
        *self.trail.warps.as_ref()?[self.slot].writers.get(reg.index())?
    }

    /// The operation that issued together with the one before it, in this warp's last slot.
    pub fn paired(&self) -> Option<u32> {
        self.trail.warps.as_ref()?[self.slot].paired
    }

    /// Whether an instruction that has issued is still to deliver `reg`.
    pub fn is_under_way(&self, reg: Reg, now: Cycle) -> bool {
        self.writer(reg).is_some() && self.issue.scoreboard.ready(self.slot, reg).at() > now
    }

    /// Up to eight bytes of memory on the chip, as `lane` would read them.
    pub fn read(&self, space: Space, lane: usize, offset: u64, bytes: u64) -> Option<u64> {
        let (warp, grid) = (self.scene.warp(), self.scene.grid);
        let memory = match space {
            Space::Shared => &self.scene.block().shared,
            Space::Const => &grid.constant_memory,
            Space::Param => &grid.parameters,
            _ if offset.saturating_add(bytes) > grid.local_bytes.into() => return None,
            _ => {
                let byte = |at: u64| u64::from(warp.local.byte(at as u32, lane));
                return Some(
                    (offset..offset + bytes).rev().fold(0, |value, at| value << 8 | byte(at)),
                );
            }
        };
        little_endian(memory, offset, bytes)
    }

    pub fn waiting(&self, now: Cycle) -> Waiting {
        if let Some((number, arrived, expected)) =
            self.scene.residents.whereabouts(self.slot).barrier
        {
            return Waiting::Barrier { number, arrived, expected };
        }
        let known = |cycle: Cycle| (cycle < Ready::UNKNOWN).then_some(cycle);
        let wake = self.issue.next[self.slot].wake;
        if wake.at() > now {
            let op = &self.scene.grid.code.compiled.ops[self.path.pc as usize];
            let mut used = op.reads().chain(op.dst.iter().copied());
            let register = used.find(|&reg| self.issue.scoreboard.ready(self.slot, reg) == wake);
            return Waiting::For { reason: wake.reason(), register, until: known(wake.at()) };
        }
        match self.issue.dispatch.free_at(self.issue.next[self.slot].timing.queue) {
            free if free < now + SLOT_CYCLES => Waiting::Ready,
            free => {
                let reason =
                    self.issue.dispatch.busy_reason(self.issue.next[self.slot].timing.queue);
                Waiting::For { reason, register: None, until: known(free) }
            }
        }
    }
}

/// The number in up to eight `bytes` at `offset`, if `memory` holds them.
pub fn little_endian(memory: &[u8], offset: u64, bytes: u64) -> Option<u64> {
    let bytes = memory.get(offset as usize..)?.get(..bytes as usize)?;
    Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}
