//! What watches an SM: the checkers, the recorder of traces, the report's sample, and the debugger.
//! Observers read the SM's state and change none of it.

mod access_sample;
mod checker;
mod passes;
mod recorder;
mod room_waits;
mod trail;
mod view;

pub use checker::{Actor, GlobalRaces, StreamName, StreamOrder, VectorClock};
pub use view::{PathView, Trouble, Waiting, WarpId, WarpView, little_endian};

use super::execute::{Footprint, Scene};
use super::issue::IssueStage;
use crate::base::{BlockSlot, Cycle, Issue, LaunchSlot, Ready, Sample, WarpSet};
use crate::device::Device;
use crate::kernel::Grid;
use crate::trace::Tracing;
use access_sample::sample_access;
use checker::Checker;
use fermisim_warp::{Level, Path};
use recorder::Recorder;
use room_waits::RoomWaits;
use trail::Trail;

pub struct Observers {
    pub checker: Option<Box<Checker>>,
    pub recorder: Recorder,
    pub trail: Trail,
    /// For each launch slot. Only the SM that gets a launch's first block takes a sample.
    pub samples: Vec<Option<Box<Sample>>>,
    room_waits: RoomWaits,
}

impl Observers {
    pub fn new(device: &Device) -> Self {
        Self {
            checker: None,
            recorder: Recorder::default(),
            trail: Trail::default(),
            samples: vec![None; device.concurrent_kernels as usize],
            room_waits: RoomWaits::default(),
        }
    }

    pub fn start_block(
        &mut self,
        grid: &Grid,
        block: BlockSlot,
        number: u64,
        warps: WarpSet,
        level: Level,
    ) {
        if grid.watch.checks.any() {
            self.checker
                .get_or_insert_with(|| Box::new(Checker::new(level)))
                .start_block(grid, block, number, warps);
        }
        if grid.watch.is_debugged {
            self.trail.start(warps);
        }
    }

    /// Whether each issue of this launch must be noted as it happens.
    #[inline(always)]
    pub fn watch_issues(&self, grid: &Grid, launch: LaunchSlot) -> bool {
        grid.watch.issues && (grid.watch.is_debugged || self.samples[launch.index()].is_some())
    }

    /// The warp has just issued from `path`, and the issue `stage` has yet to time that.
    #[cold]
    #[inline(never)]
    pub fn note_issue(&mut self, scene: &Scene<'_>, path: Path, stage: &IssueStage, now: Cycle) {
        let (warp, op) = (scene.warp(), &scene.grid.code.compiled.ops[path.pc as usize]);
        let mut issue = describe_issue(scene, path, stage.next[scene.slot].wake, now);
        if let Some(sample) = &mut self.samples[warp.launch.index()]
            && sample.has_room_for_issues()
        {
            issue.without_room = self.room_waits.take(stage, scene.slot, now);
            sample.note(issue);
        }
        if scene.grid.watch.is_debugged {
            self.trail.note(issue, op);
        }
    }

    /// The same on a Radeon, which has no such stage. It knows of an issue before its `cycle` comes.
    #[cold]
    #[inline(never)]
    pub fn note_issue_at(&mut self, scene: &Scene<'_>, path: Path, ready: Ready, cycle: Cycle) {
        if let Some(sample) = &mut self.samples[scene.warp().launch.index()] {
            sample.note(describe_issue(scene, path, ready, cycle));
        }
    }

    /// The warp's operation `pc` has just left `footprint`.
    #[inline(always)]
    pub fn note_footprint(&mut self, scene: &Scene<'_>, pc: u32, footprint: &Footprint) {
        let access = scene.grid.code.ops[pc as usize].action.access();
        if let Tracing::Record(_) = scene.grid.tracing {
            self.recorder.note_footprint(scene, pc, footprint, access.is_none());
        }
        if let (Some(sample), Some(op)) = (&mut self.samples[scene.warp().launch.index()], access) {
            sample_access(sample, scene, pc, op, &footprint.groups);
        }
    }
}

fn describe_issue(scene: &Scene<'_>, path: Path, ready: Ready, cycle: Cycle) -> Issue {
    Issue {
        cycle,
        slot: scene.slot,
        block: scene.block().number,
        warp: scene.warp().number,
        pc: path.pc,
        active: path.lanes.0,
        ran: scene.warp().ran.0,
        ready: ready.at(),
        waited_for: ready.reason(),
        without_room: 0,
    }
}
