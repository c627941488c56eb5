//! Time lost beyond the SM: contended atomics, scattered addresses, spills and bandwidth.

use super::accesses::pass_slots;
use super::ledger::{Diagnosis, Ledger};
use super::suspects::{Site, Suspects};
use super::{Finding, about};
use crate::base::{Counter, LINE_BYTES, SECTOR_BYTES, Stall};
use crate::device::Coalescing;
use crate::report::gain::Remedy;
use fermisim_isa::machine::{Opcode, Space};

/// The share of its best rate that DRAM reaches when reads, writes and rows mix.
const USUAL_PEAK: f64 = 0.85;
const NEARLY_FULL: f64 = 0.8;
/// Requests that take this many times the idle latency have been queuing.
const QUEUING: f64 = 3.0;

fn is_local(site: Site<'_>) -> bool {
    site.op
        .opcode
        .access()
        .is_some_and(|access| matches!(access.space, Space::Local | Space::Frame))
}

fn is_atomic(site: Site<'_>) -> bool {
    matches!(site.op.opcode, Opcode::Atomic(..))
}

fn bytes_sent(ledger: &Ledger<'_>) -> f64 {
    ledger.sites().map(|site| site.tally.bytes_sent as f64).sum()
}

pub fn blame_atomics(ledger: &mut Ledger<'_>) {
    let suspects =
        ledger.suspects(|site| if is_atomic(site) { site.tally.bytes_named as f64 } else { 0.0 });
    let queued = ledger.counter(Counter::AtomicQueueCycles);
    let share = queued / ledger.counter(Counter::MemoryRequestCycles);
    let slots =
        ledger.draw_share(share, &Stall::OFF_CHIP) + ledger.draw_share(share, &[Stall::Atomic]);
    let wait = ledger.profile.atomic_wait();
    let advice = match ledger.device.features().shared_atomics {
        true => "Let each block count in shared memory, and add its result once.",
        false => "Let each block combine its values, and add its result once.",
    };
    let diagnosis = Diagnosis {
        kind: "atomic_contention",
        text: format!("global atomics queue at memory for {wait:.0} cycles each"),
        advice: advice.into(),
        remedy: Remedy::CombineInBlocks,
    };
    ledger.blame_if_large(slots, &suspects, diagnosis);
}

pub fn blame_scattering(ledger: &mut Ledger<'_>) {
    let rule = ledger.device.coalescing;
    // One transaction for a warp, or before Fermi for each half, is never too many.
    let fewest = |site: Site<'_>| {
        let groups = if rule == Coalescing::Lines { 1.0 } else { 2.0 };
        (groups * site.issued()).max(site.tally.bytes_named as f64 / LINE_BYTES as f64)
    };
    let is_plain =
        |site: Site<'_>| site.tally.bytes_named > 0 && !is_local(site) && !is_atomic(site);
    let wasted = |site: Site<'_>| {
        let is_line = rule == Coalescing::Lines && !matches!(site.op.opcode, Opcode::Store(_));
        let smallest = if is_line { LINE_BYTES as f64 } else { SECTOR_BYTES.into() };
        let sent = site.tally.bytes_sent as f64;
        let needed = (fewest(site) * smallest).max(site.tally.bytes_named as f64);
        if is_plain(site) { (sent - needed).max(0.0) } else { 0.0 }
    };
    let extra = |site: Site<'_>| {
        if is_plain(site) { (site.tally.passes as f64 - fewest(site)).max(0.0) } else { 0.0 }
    };
    let (all_wasted, all_extra) =
        (ledger.suspects(wasted).weight(), ledger.suspects(extra).weight());
    let waiting = ledger.draw_share(all_wasted / bytes_sent(ledger), &Stall::OFF_CHIP);
    let busy = ledger.draw(pass_slots(ledger, all_extra), &[Stall::LoadStoreBusy]);
    // With no stall to its name, an access may still be what a fix would save.
    let suspects = ledger.suspects(|site| {
        (waiting + 1.0) * wasted(site) / all_wasted.max(1.0)
            + (busy + 1.0) * extra(site) / all_extra.max(1.0)
    });
    let advice = match rule {
        Coalescing::InOrder => "On this chip, let lane k take word k of an aligned segment.",
        _ => "Let neighbouring threads take neighbouring words, through shared memory if need be.",
    };
    let transactions = |line: &Suspects<'_>| {
        let worst = line.worst().map(|site| site.tally.passes as f64 / site.issued());
        about(worst.unwrap_or_default())
    };
    ledger.blame_by_symptom(waiting + busy, &suspects, transactions, |lines| Diagnosis {
        kind: "uncoalesced",
        text: lines.worst().map_or(String::new(), |site| describe_scattering(site, rule)),
        advice: advice.into(),
        remedy: Remedy::Coalesce,
    });
}

fn describe_scattering(Site { tally, op, .. }: Site<'_>, rule: Coalescing) -> String {
    let verb = if matches!(op.opcode, Opcode::Store(_)) { "store" } else { "load" };
    let each = about(tally.passes as f64 / tally.issued.warps as f64);
    let mut text = format!("uncoalesced {verb}: {each} transactions a warp");
    if tally.bytes_sent > tally.bytes_named {
        let used = 100.0 * tally.bytes_named as f64 / tally.bytes_sent as f64;
        let level = if rule == Coalescing::Lines { "L2" } else { "DRAM" };
        text += &format!(", using {used:.0}% of the bytes between the SM and {level}");
    }
    text
}

pub fn blame_local_memory(ledger: &mut Ledger<'_>) {
    let suspects =
        ledger.suspects(|site| if is_local(site) { site.tally.passes as f64 } else { 0.0 });
    let share = suspects.sum(|tally| tally.bytes_sent) / bytes_sent(ledger);
    let slots = ledger.draw_share(1.0, &[Stall::LocalMemory])
        + ledger.draw_share(share, &[Stall::MemoryQueueFull])
        + ledger.draw(pass_slots(ledger, suspects.weight()), &[Stall::LoadStoreBusy]);
    let (text, advice) = match ledger.profile.kernel.spill_bytes() {
        0 => (
            "arrays or calls use local memory".into(),
            "Index a thread's arrays by constants, so that they can be registers.",
        ),
        bytes => (
            format!("{bytes} bytes of registers a thread spill to local memory"),
            "Keep fewer values alive at once. Allowing more registers helps too, but may cost warps.",
        ),
    };
    let (advice, remedy) = (advice.into(), Remedy::InRegisters);
    ledger.blame(slots, &suspects, Diagnosis { kind: "local_memory", text, advice, remedy });
}

fn dram_gbs(ledger: &Ledger<'_>) -> f64 {
    let bytes = ledger.counter(Counter::DramReadBytes) + ledger.counter(Counter::DramWriteBytes);
    bytes / ledger.device.microseconds(ledger.profile.cycles) / 1000.0
}

/// The operations that send bytes beyond the SM.
fn senders<'a>(ledger: &Ledger<'a>) -> Suspects<'a> {
    let texels = |site: Site<'_>| if site.op.opcode.reads_texels() { site.issued() } else { 0.0 };
    ledger.suspects(|site| site.tally.bytes_sent as f64 + texels(site))
}

pub fn blame_bandwidth(ledger: &mut Ledger<'_>) {
    let (device, gbs) = (ledger.device, dram_gbs(ledger));
    let used = gbs / (device.streaming_gbs() * USUAL_PEAK);
    if used < NEARLY_FULL {
        return;
    }
    // Hiding latency can win no more than the time for which DRAM is idle.
    let spare = ledger.slots * (1.0 - used).max(0.0);
    let others = [Stall::BlockLaunch, Stall::Dependency, Stall::Branch, Stall::Barrier];
    let waits = [Stall::OFF_CHIP, others].concat();
    let slots = ledger.draw((ledger.left(&waits) - spare).max(0.0), &waits);
    let diagnosis = Diagnosis {
        kind: "bandwidth",
        text: format!(
            "bound by bandwidth: DRAM moves {gbs:.0} of its {} GB/s",
            device.bandwidth_gbs
        ),
        advice: "Move half as many bytes: use smaller types, or use what you have loaded again."
            .into(),
        remedy: Remedy::ScaleBytes(0.5),
    };
    ledger.blame(slots, &senders(ledger), diagnosis);
}

/// Adds to a kernel's one finding what is true only if it has no other.
pub fn note_if_alone(finding: &mut Finding) {
    if finding.kind == "bandwidth" {
        finding.advice.insert_str(0, "Only fewer bytes can help. ");
    }
}

pub fn blame_queues(ledger: &mut Ledger<'_>) {
    let (device, gbs, latency) =
        (ledger.device, dram_gbs(ledger), ledger.profile.request_latency());
    let is_full = gbs >= NEARLY_FULL * USUAL_PEAK * device.streaming_gbs();
    if is_full || latency <= QUEUING * f64::from(device.dram_latency) {
        return;
    }
    let slots = ledger.draw_share(1.0, &Stall::OFF_CHIP);
    let advice = match device.partition_hash {
        true => "Keep the accesses that are under way at one time close together.".into(),
        false => format!(
            "Blocks that run together may be camping on a few partitions: avoid strides that are multiples of {} bytes.",
            device.partitions() * device.partition_bytes
        ),
    };
    let diagnosis = Diagnosis {
        kind: "memory_queues",
        text: format!(
            "memory requests queue, and take {latency:.0} cycles, while DRAM moves only {gbs:.0} GB/s"
        ),
        advice,
        remedy: Remedy::SpreadOverPartitions,
    };
    ledger.blame(slots, &senders(ledger), diagnosis);
}
