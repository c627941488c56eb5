//! An SM's checkers. They watch accesses and barriers, and note each kind of defect once for each
//! operation. What they know of global memory is merged between quanta, like memory itself.

mod barriers;
mod global;
mod local;
mod ordering;
mod shared;
mod shared_shadow;

use crate::base::{
    BlockSlot, Defect, DefectKind, Defects, Error, ErrorKind, PerWarp, WarpSet, space_name, triple,
};
use crate::kernel::{Grid, MemoryOp, Stray};
use crate::memory::{GlobalMemory, Region};
use crate::sm::execute::{Absence, BarrierArrival, Monitor, Scene};
use crate::units::BarrierState;
use fermisim_isa::machine::Space;
use fermisim_warp::{Level, Pattern};
use global::Unmerged;
use local::WarpShadow;
use rustc_hash::FxHashSet;
use shared_shadow::BlockShadow;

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
}

/// Which lane of a warp did what wrong, and where.
#[derive(Clone, Copy)]
pub struct Culprit {
    kind: DefectKind,
    lane: usize,
    pc: u32,
    other_pc: Option<u32>,
}

impl Culprit {
    fn new(scene: Scene<'_>, kind: DefectKind, lane: usize) -> Self {
        Self { kind, lane, pc: scene.warp().pc(), other_pc: None }
    }
}

impl Monitor for Checker {
    fn on_chip_access(&mut self, scene: Scene<'_>, op: &MemoryOp, space: Space, pattern: &Pattern) {
        if space == Space::Shared {
            self.level.run(
                #[inline(always)]
                || self.check_shared(scene, op, pattern),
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
        self.report_access(scene, op, kind, space, lane, || {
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
        }
    }

    pub fn start_block(&mut self, grid: &Grid, block: BlockSlot, warps: WarpSet) {
        self.blocks.resize_with(self.blocks.len().max(block.index() + 1), Default::default);
        self.blocks[block.index()].reset(grid);
        warps.into_iter().for_each(|warp| self.warps[warp].reset());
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
        scene: Scene<'_>,
        culprit: Culprit,
        describe: impl FnOnce() -> [String; 2],
    ) {
        let (Culprit { kind, lane, pc, other_pc }, grid) = (culprit, scene.grid);
        if !self.known.insert((grid.number, pc, kind, other_pc)) {
            return;
        }
        let [what, detail] = describe();
        let (kernel, line) = (grid.kernel.display_name(), grid.kernel.line(pc));
        let block = scene.block().index;
        let thread = grid.thread_index(scene.warp().number, lane);
        let message = format!(
            "{line}: {what} in kernel `{kernel}`, block {}, thread {}",
            triple(block),
            triple(thread)
        );
        let error = Error::new(ErrorKind::Fault, message.clone()).help(detail.clone());
        let position = grid.origin(pc).position;
        self.found.push(Defect {
            kind,
            kernel,
            block,
            thread,
            file: line.file.to_owned(),
            line: line.number,
            ptx_line: position.line,
            other_line: other_pc.map(|pc| grid.kernel.line(pc).number),
            message,
            detail,
            error: grid.kernel.ptx().locate(error, position),
            culprit: (scene.slot, lane),
        });
    }

    fn report_access(
        &mut self,
        scene: Scene<'_>,
        op: &MemoryOp,
        kind: DefectKind,
        space: Space,
        lane: usize,
        detail: impl FnOnce() -> String,
    ) {
        self.report(scene, Culprit::new(scene, kind, lane), || {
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
    let line = scene.grid.origin(scene.warp().pc()).position.line;
    scene.grid.first_service_line.is_some_and(|first| line >= first)
}
