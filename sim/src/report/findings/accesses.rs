//! Time lost in the load/store unit: bank conflicts, colliding shared atomics and constants.

use super::about;
use super::ledger::{Diagnosis, Ledger};
use super::suspects::{Site, Suspects};
use crate::base::SLOT_CYCLES;
use crate::base::Stall::{self, *};
use crate::report::gain::Remedy;
use fermisim_isa::machine::{Opcode, Space};

/// The stalls that other warps suffer while one holds the load/store unit.
const HELD_UP: [Stall; 5] = [LoadStoreBusy, SharedMemory, ArithmeticBusy, Dependency, Barrier];

fn is_in(site: Site<'_>, space: Space) -> bool {
    site.op.opcode.access().is_some_and(|access| access.space == space)
}

/// Whether it has been to shared memory, by name or through a generic address.
pub fn is_shared(site: Site<'_>) -> bool {
    is_in(site, Space::Shared) || (is_in(site, Space::Generic) && site.tally.bytes_named == 0)
}

/// The slots that so many passes of the unit take.
pub fn pass_slots(ledger: &Ledger<'_>, passes: f64) -> f64 {
    ledger.slots_in(passes * SLOT_CYCLES as f64)
}

pub fn blame_bank_conflicts(ledger: &mut Ledger<'_>) {
    let conflicts =
        |site: Site<'_>| site.op.opcode.access().map_or(0.0, |_| site.tally.conflicts as f64);
    let suspects = ledger.suspects(conflicts);
    let (extra, device) = (suspects.weight(), ledger.device);
    let accesses =
        ledger.suspects(|site| if is_shared(site) { site.issued() } else { 0.0 }).weight();
    let replaying = extra * f64::from(device.shared_replay_cycles);
    let share = replaying / (replaying + accesses * f64::from(device.shared_latency));
    let waiting = ledger.draw_share(share, &[SharedMemory]);
    let slots = waiting + ledger.draw((pass_slots(ledger, extra) - waiting).max(0.0), &HELD_UP);
    let ways = |line: &Suspects<'_>| {
        let passes = line.sum(|tally| tally.passes);
        about(passes / (passes - line.weight()))
    };
    ledger.blame_by_symptom(slots, &suspects, ways, |lines| Diagnosis {
        kind: "bank_conflict",
        text: format!("{}-way bank conflict", ways(lines)),
        advice: format!(
            "Pad each row by one word, or index so that a warp's lanes fall in different banks of the {}.",
            device.shared_banks
        ),
        remedy: Remedy::NoBankConflicts,
    });
}

pub fn blame_shared_atomics(ledger: &mut Ledger<'_>) {
    let is_atomic = |site: Site<'_>| matches!(site.op.opcode, Opcode::Atomic(..));
    let all = ledger
        .suspects(|site| if is_atomic(site) && is_shared(site) { site.issued() } else { 0.0 });
    let suspects = ledger.suspects(|site| site.tally.retries as f64);
    let (retries, rounds) = (suspects.weight(), suspects.weight() + all.weight());
    // A shared atomic holds its warp, so the wait is charged to the operation after it.
    let follows =
        |site: Site<'_>| all.0.binary_search_by_key(&site.pc, |(atomic, _)| atomic.pc + 1).is_ok();
    let held =
        ledger.suspects(|site| if follows(site) { site.stalled(&[Atomic]) } else { 0.0 }).weight();
    let waiting = ledger.draw(held * retries / rounds.max(1.0), &[Atomic]);
    let busy = pass_slots(ledger, 2.0 * retries * ledger.device.bank_groups());
    let slots = waiting + ledger.draw((busy - waiting).max(0.0), &HELD_UP);
    let lanes = |line: &Suspects<'_>| about(1.0 + line.mean(|tally| tally.retries));
    ledger.blame_by_symptom(slots, &suspects, lanes, |lines| Diagnosis {
        kind: "shared_atomic_collisions",
        text: format!("{} lanes of a shared atomic name one word, and take turns", lanes(lines)),
        advice: "Combine them first, with a warp vote or a sum in registers, or spread them over several words.".into(),
        remedy: Remedy::NoCollisions,
    });
    let slots = ledger.draw(held - waiting, &[Atomic]);
    let diagnosis = Diagnosis {
        kind: "shared_atomics",
        text: "each shared atomic holds its warp while it locks a word".into(),
        advice: "Sum in a register first, so that you need half as many atomics.".into(),
        remedy: Remedy::Scale(0.5),
    };
    ledger.blame_if_large(slots, &all, diagnosis);
}

pub fn blame_constants(ledger: &mut Ledger<'_>) {
    let groups = ledger.device.bank_groups();
    let extra = |site: Site<'_>| match is_in(site, Space::Const) || is_in(site, Space::Param) {
        true => site.tally.passes as f64 - groups * site.issued(),
        false => 0.0,
    };
    let suspects = ledger.suspects(extra);
    let slots =
        ledger.draw(pass_slots(ledger, suspects.weight()), &[LoadStoreBusy, ConstantMemory]);
    let addresses = |line: &Suspects<'_>| about(line.mean(|tally| tally.passes));
    ledger.blame_by_symptom(slots, &suspects, addresses, |lines| Diagnosis {
        kind: "constant_divergence",
        text: format!("a warp reads {} constants, one at a time", addresses(lines)),
        advice: "Keep a table that lanes index differently in shared memory.".into(),
        remedy: Remedy::SharedTable,
    });
}

pub fn blame_throughput(ledger: &mut Ledger<'_>) {
    let is_load =
        |site: Site<'_>| matches!(site.op.opcode, Opcode::Load(_) | Opcode::SharedOperand(..));
    let loads = ledger.suspects(|site| if is_load(site) { site.tally.passes as f64 } else { 0.0 });
    let slots = ledger.draw_share(1.0, &[LoadStoreBusy]);
    let diagnosis = Diagnosis {
        kind: "load_store_throughput",
        text: "the load/store unit is kept busy".into(),
        advice:
            "Keep values that are used again in registers, so that you need half as many loads."
                .into(),
        remedy: Remedy::ScaleReloads(0.5),
    };
    ledger.blame_if_large(slots, &loads, diagnosis);
}
