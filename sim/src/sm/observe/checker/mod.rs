//! An SM's checkers. They watch accesses and barriers, and note each kind of defect once for each
//! operation. What they know of global memory is merged between quanta, like memory itself.

mod barriers;
mod defect;
mod global;
mod local;
mod logged;
mod ordering;
mod races;
mod shared;
mod shared_shadow;

pub use races::{GlobalRaces, StreamName, StreamOrder, VectorClock};

use crate::base::{
    BlockSlot, Defect, DefectKind, Defects, PerWarp, Transfer, WarpSet, WarpSlot, space_name,
};
use crate::kernel::{Grid, MemoryOp, Stray};
use crate::memory::{GlobalMemory, Region};
use crate::sm::execute::{Absence, BarrierArrival, Monitor, Scene};
use crate::units::BarrierState;
use defect::{Culprit, Thread};
use fermisim_isa::machine::Space;
use fermisim_warp::{Lanes, Level, Pattern};
use global::Unmerged;
use local::WarpShadow;
use races::{Event, Journal, Scope, may_lock};
use rustc_hash::FxHashSet;
use shared_shadow::BlockShadow;
use smallvec::SmallVec;

/// A loop may end only on a value that a bad load never gives, so after this many an SM stops.
const MOST_STRAYS: u32 = 1 << 22;

pub struct Checker {
    level: Level,
    /// By block slot.
    blocks: Vec<BlockShadow>,
    warps: PerWarp<WarpShadow>,
    global: Unmerged,
    strays: u32,
    /// What has been reported: launch, operation, kind, and for a race the earlier operation.
    known: FxHashSet<(u32, u32, DefectKind, Option<u32>)>,
    /// What is new in this quantum.
    pub found: Vec<Defect>,
    pub journal: Journal,
}

/// A warp at one operation.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub grid: &'a Grid,
    pub slot: WarpSlot,
    pub block: BlockSlot,
    pub block_index: [u32; 3],
    /// Its number in its block.
    pub warp: u8,
    pub pc: u32,
}

impl<'a> From<Scene<'a>> for Actor<'a> {
    #[inline(always)]
    fn from(scene: Scene<'a>) -> Self {
        let (Scene { grid, slot, .. }, warp) = (scene, scene.warp());
        let block_index = scene.block().index;
        Self { grid, slot, block: warp.block, block_index, warp: warp.number, pc: warp.pc() }
    }
}

/// Which lane of a warp did what wrong.
#[derive(Clone, Copy)]
struct Offence {
    kind: DefectKind,
    lane: usize,
    other_pc: Option<u32>,
}

impl Offence {
    fn new(kind: DefectKind, lane: usize) -> Self {
        Self { kind, lane, other_pc: None }
    }
}

/// The words that the warp's next operation stores.
#[inline(always)]
fn stored<'a>(scene: Scene<'a>, op: &MemoryOp) -> SmallVec<[&'a Lanes; 4]> {
    let sources = op.data.iter().filter(|_| op.transfer == Transfer::Store);
    sources.map(|&source| scene.warp().registers.read(source, &scene.grid.constants)).collect()
}

impl Monitor for Checker {
    fn on_chip_access(&mut self, scene: Scene<'_>, op: &MemoryOp, space: Space, pattern: &Pattern) {
        if space == Space::Shared {
            self.level.run(
                #[inline(always)]
                || self.check_shared_in(scene, op, pattern),
            );
        } else if matches!(space, Space::Local | Space::Frame) && scene.grid.watch.checks.memory {
            self.check_local(scene, op, space, pattern);
        }
    }

    fn global_access(
        &mut self,
        scene: Scene<'_>,
        op: &MemoryOp,
        region: Region,
        pattern: &Pattern,
    ) {
        if scene.grid.watch.checks.memory {
            self.check_global(scene, op, region, pattern);
        }
        if scene.grid.watch.checks.races {
            self.level.run(
                #[inline(always)]
                || self.note_global(scene, op, region, pattern),
            );
        }
    }

    fn fence(&mut self, scene: Scene<'_>, device_wide: bool) {
        let scope = if device_wide { Scope::Device } else { Scope::Block };
        self.note(scene.into(), Event::Release(scope));
    }

    fn bad_address(&mut self, scene: Scene<'_>, op: &MemoryOp, lane: usize, stray: Stray) -> bool {
        let (Stray { space, address, bytes, .. }, Scene { grid, memory, .. }) = (stray, scene);
        if !grid.watch.checks.memory {
            return false;
        }
        let kind = match space {
            _ if !address.is_multiple_of(bytes.into()) => DefectKind::Misaligned,
            Space::Global if memory.describe_freed(address).is_some() => DefectKind::UseAfterFree,
            _ => DefectKind::OutOfBounds,
        };
        self.report_access(scene.into(), op, kind, space, lane, || {
            grid.describe_address(space, address, memory)
        });
        self.strays += 1;
        self.strays < MOST_STRAYS
    }

    fn undefined_exchange(&mut self, scene: Scene<'_>, absence: Absence) {
        if scene.grid.watch.checks.races {
            self.report_absence(scene, absence);
        }
    }

    fn barrier_arrival(&mut self, scene: Scene<'_>, arrival: &BarrierArrival) {
        if scene.grid.watch.checks.races {
            self.check_arrival(scene, arrival);
        }
    }

    fn barrier_release(&mut self, scene: Scene<'_>, number: usize, state: &BarrierState) {
        if scene.grid.watch.checks.races {
            self.check_release(scene, number, state);
        }
    }
}

impl Checker {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            blocks: Vec::new(),
            warps: PerWarp::default(),
            global: Unmerged::default(),
            strays: 0,
            known: FxHashSet::default(),
            found: Vec::new(),
            journal: Journal::default(),
        }
    }

    pub fn start_block(&mut self, grid: &Grid, block: BlockSlot, number: u64, warps: WarpSet) {
        self.blocks.resize_with(self.blocks.len().max(block.index() + 1), Default::default);
        self.blocks[block.index()].reset(grid);
        warps.into_iter().for_each(|warp| self.warps[warp].reset());
        if grid.watch.checks.races {
            self.journal.note(block, 0, Event::Begin { launch: grid.number, block: number });
        }
    }

    /// Leaves an event for the checker of global races, if that is on.
    #[inline(always)]
    fn note(&mut self, actor: Actor<'_>, event: Event) {
        if actor.grid.watch.checks.races {
            self.journal.note(actor.block, actor.warp, event);
        }
    }

    #[inline(always)]
    fn note_global(&mut self, scene: Scene<'_>, op: &MemoryOp, region: Region, pattern: &Pattern) {
        let actor = Actor::from(scene);
        let event = match op.transfer {
            // The atomics of `free` and `malloc` hand a block from one thread to the next.
            Transfer::Atomic(atomic) if is_in_service(scene) => match may_lock(atomic) {
                true => Event::Release(Scope::Device),
                false => Event::Acquire(Scope::Device),
            },
            _ if !actor.grid.watched[actor.pc as usize] => return,
            _ => self.journal.access(actor.pc, region.page(), pattern, &stored(scene, op)),
        };
        self.note(actor, event);
    }

    /// Whether all of these bytes of a block's shared memory have been written.
    #[inline(always)]
    pub fn has_written(&self, block: BlockSlot, start: u32, bytes: u32) -> bool {
        self.blocks[block.index()].has_written(start, bytes)
    }

    /// Passes on what the quantum has shown.
    pub fn hand_over(&mut self, defects: &mut Defects, memory: &mut GlobalMemory) {
        self.found.drain(..).for_each(|defect| defects.add(defect));
        memory.shadow.iter_mut().for_each(|shadow| self.global.merge_into(shadow));
    }

    /// `describe` gives what happened and the detail, and is called only for a defect that is new.
    #[cold]
    fn report(
        &mut self,
        actor: Actor<'_>,
        Offence { kind, lane, other_pc }: Offence,
        describe: impl FnOnce() -> [String; 2],
    ) {
        let Actor { grid, pc, .. } = actor;
        if !self.known.insert((grid.number, pc, kind, other_pc)) {
            return;
        }
        let [what, detail] = describe();
        let thread =
            Thread { block: actor.block_index, index: grid.thread_index(actor.warp, lane) };
        self.found.push(Defect {
            other_line: other_pc.map(|pc| grid.kernel.line(pc).number),
            culprit: (actor.slot, lane),
            ..Culprit { kernel: &grid.kernel, pc, thread }.defect(kind, &what, detail)
        });
    }

    fn report_access(
        &mut self,
        actor: Actor<'_>,
        op: &MemoryOp,
        kind: DefectKind,
        space: Space,
        lane: usize,
        detail: impl FnOnce() -> String,
    ) {
        self.report(actor, Offence::new(kind, lane), || {
            let access =
                format!("{}-byte {} {}", op.access.bytes, space_name(space), op.transfer.name());
            let what = match kind {
                DefectKind::Misaligned => format!("misaligned {access}"),
                DefectKind::UseAfterFree => format!("{access} after free"),
                DefectKind::Uninitialised => format!("{access} of uninitialised memory"),
                _ => format!("out-of-bounds {access}"),
            };
            [what, detail()]
        });
    }
}

/// Whether the warp is in the driver's `printf` or `malloc`, which may read what they like.
pub fn is_in_service(scene: Scene<'_>) -> bool {
    scene.grid.is_in_service(scene.warp().pc())
}
