//! The time that global atomics take at memory, once each block combines its own.

use super::work::{Instruction, Work};
use fermisim_warp::WARP_SIZE;
use std::collections::BTreeMap;

/// Atomic updates, and the table that they go to.
struct Updates {
    lanes: f64,
    /// How often one of the table's lines is locked.
    locks: f64,
    lines: f64,
}

impl Updates {
    fn cycles(self, work: &Work<'_>) -> f64 {
        let device = work.device;
        let units = self.lines.min(device.partitions().into());
        let updating = self.lanes * f64::from(device.atomic_cycles) / units;
        updating.max(self.locks * f64::from(device.atomic_conflict_cycles) / self.lines)
    }
}

/// What is left of `atomics` with one update for each block and word.
fn updates(atomics: &[&Instruction<'_>], work: &Work<'_>) -> Updates {
    let issues: f64 = atomics.iter().map(|atomic| atomic.issues).sum();
    let locks: f64 = atomics.iter().map(|atomic| atomic.issues * atomic.passes).sum();
    let groups = work.device.bank_groups();
    let lines_touched = locks / issues / groups;
    // Lanes that keep to one line are taken to name one word.
    if lines_touched <= 1.0 {
        return Updates { lanes: work.blocks, locks: work.blocks, lines: 1.0 };
    }
    // Others go to a table. The fewer lines it has, the longer they have waited for its locks.
    let locked = locks * f64::from(work.device.atomic_conflict_cycles);
    let lines = (locked / work.cycles).max(lines_touched);
    let words = lines * WARP_SIZE as f64;
    Updates { lanes: work.blocks * words, locks: work.blocks * lines * groups, lines }
}

/// The atomics of one line of source, such as an unrolled loop's, are taken to share a table.
pub fn cycles_when_combined(work: &Work<'_>) -> f64 {
    let mut by_line = BTreeMap::<_, Vec<_>>::new();
    for atomic in work.instructions.iter().filter(|each| each.is_atomic() && each.is_off_chip()) {
        by_line.entry(work.kernel.line(atomic.pc)).or_default().push(atomic);
    }
    by_line.values().map(|atomics| updates(atomics, work).cycles(work)).sum()
}
