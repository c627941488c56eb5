//! The start of a launch on one SM, issue by issue, and an example of each of its accesses.

use super::slots::WarpSlot;
use super::statistics::Stall;
use super::time::Cycle;
use fermisim_warp::{LaneMask, WARP_SIZE};
use std::collections::BTreeMap;

/// Issues of all warps that are kept, and as many again of the first block alone.
const KEPT_ISSUES: usize = 8000;
const KEPT_ACCESSES: usize = 256;

/// One instruction of one warp.
#[derive(Clone, Copy, Debug)]
pub struct Issue {
    pub cycle: Cycle,
    /// The warp's slot in its SM, its block's number in the grid, and its own in the block.
    pub slot: WarpSlot,
    pub block: u64,
    pub warp: u8,
    pub pc: u32,
    /// The lanes on its path, and those of them that passed the instruction's guard.
    pub active: u32,
    pub ran: u32,
    /// When it had all that it needed but a unit and a slot, and what came last.
    pub ready: Cycle,
    pub waited_for: Stall,
    /// For how many of the cycles since then the SM had no room for a request to memory.
    pub without_room: Cycle,
}

/// One turn of an access in the load/store unit.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub lanes: LaneMask,
    pub kind: PassKind,
    /// Whether these lanes have had to wait for their bank, their lock or the constant cache.
    pub is_replay: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassKind {
    /// The banks or the constant cache serve all that the lanes name.
    Whole,
    /// The banks serve only this word of each lane's value.
    Word(u32),
    /// A further round of a shared atomic, for the lanes that have yet to get their lock.
    Retry,
    /// These sectors move, of the line that starts at this address.
    Transaction { start: u64, sectors: u8 },
}

/// The lanes of one access that are in one space, and how they are served.
#[derive(Clone, Debug)]
pub struct AccessSample {
    pub block: u64,
    pub warp: u8,
    /// The bytes that each lane moves.
    pub bytes: u32,
    pub addresses: [Option<u64>; WARP_SIZE],
    pub passes: Vec<Pass>,
    /// For an atomic, the most lanes that name one word. Otherwise 1.
    pub rounds: u32,
    /// Whether its transactions go to L1, which moves whole lines.
    pub is_through_l1: bool,
}

/// How bad an access is: first by its rounds, then by its passes, and last by its lanes.
pub type Severity = (u32, usize, usize);

impl AccessSample {
    fn severity(&self) -> Severity {
        (self.rounds, self.passes.len(), self.addresses.iter().flatten().count())
    }
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub sm: u32,
    pub start: Cycle,
    /// If not, its cycles only count instructions, and its waits mean nothing.
    pub is_timed: bool,
    /// The blocks of its launch, and the bytes that the launch has L1 take.
    pub grid: [u32; 3],
    pub l1_bytes: u32,
    pub issues: Vec<Issue>,
    /// If there were too many: the cycle from which only the first block's are kept.
    pub others_end: Option<Cycle>,
    /// By operation and name of space, the first of its worst accesses.
    pub accesses: BTreeMap<(u32, &'static str), AccessSample>,
}

impl Sample {
    pub(crate) fn new(sm: u32, start: Cycle, grid: [u32; 3], l1_bytes: u32) -> Self {
        let (issues, accesses) = Default::default();
        Self { sm, start, is_timed: true, grid, l1_bytes, issues, others_end: None, accesses }
    }

    pub(crate) fn note(&mut self, issue: Issue) {
        if self.issues.len() >= KEPT_ISSUES {
            self.others_end.get_or_insert(issue.cycle);
            if issue.block != 0 {
                return;
            }
        }
        if self.has_room_for_issues() {
            // A Radeon notes a whole clause at once, so its issues come a little out of order.
            let place = self.issues.partition_point(|earlier| earlier.cycle <= issue.cycle);
            self.issues.insert(place, issue);
        }
    }

    pub(crate) fn has_room_for_issues(&self) -> bool {
        self.issues.len() < 2 * KEPT_ISSUES
    }

    pub(crate) fn wants_access(&self, key: (u32, &'static str), severity: Severity) -> bool {
        let has_room = self.accesses.len() < KEPT_ACCESSES;
        self.accesses.get(&key).map_or(has_room, |kept| severity > kept.severity())
    }

    pub(crate) fn note_access(&mut self, key: (u32, &'static str), access: AccessSample) {
        if self.wants_access(key, access.severity()) {
            self.accesses.insert(key, access);
        }
    }
}
