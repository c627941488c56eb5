//! A run's results for people: time, occupancy, and where the cycles went.

use super::{KernelTotals, count, duration, findings, limiters, plain, timeline};
use crate::outcome::Outcome;
use crate::{BitFlips, Device};
use fermisim_isa::vliw::BUNDLE_SLOTS;
use fermisim_sim::probe::Profile;

/// Kernels that are shown in full; the rest get a line each.
const DETAILED_KERNELS: usize = 6;
/// The names of a template library's kernels run to many lines.
const NAME_CHARACTERS: usize = 160;
const BAR_COLUMNS: f64 = 20.0;

pub fn meaning(stall: &str) -> &str {
    match stall {
        "dependency" => "waiting for an arithmetic result",
        "branch" => "waiting after a taken branch",
        "barrier" => "waiting at a barrier",
        "shared_memory" => "waiting for shared memory",
        "constant_memory" => "waiting for constant memory",
        "local_memory" => "waiting for local memory or spills",
        "global_memory" => "waiting for global memory",
        "atomic" => "waiting for an atomic",
        "arithmetic_busy" => "arithmetic units busy",
        "load_store_busy" => "load/store unit busy",
        "memory_queue_full" => "too many memory requests under way",
        "texture" => "waiting for a texture fetch",
        "block_launch" => "waiting for a block to start",
        "throttled" => "held back by the warp limit or the scheduler",
        "empty_slots" => "empty slots in bundles",
        "clause_switch" => "switching between clauses",
        "idle" => "no block left to run",
        other => other,
    }
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

pub fn shape(extents: [u32; 3]) -> String {
    let used = extents.iter().rposition(|&extent| extent != 1).unwrap_or(0);
    extents[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join("×")
}

/// What the figures leave out, if anything.
pub fn coverage(Outcome { report, .. }: &Outcome) -> Vec<String> {
    let (all, skipped) = (report.kernels.len(), report.skipped_launches());
    let partial = "Partial: a limit has cut the run short, and the figures are those until then";
    let chosen = format!(
        "Chosen launches: {} of {} are timed, and the others take no time",
        count((all - skipped) as u64),
        count(all as u64)
    );
    report
        .partial
        .then(|| partial.into())
        .into_iter()
        .chain((skipped > 0).then_some(chosen))
        .collect()
}

pub fn text(outcome: &Outcome, profiles: &[Profile]) -> String {
    let Outcome { report, device, host, functional, .. } = outcome;
    let mut text = format!(
        "{} ({}, {} {}s at {} MHz)\n",
        device.title(),
        device.family(),
        device.sms,
        device.core_name(),
        device.shader_mhz
    );

    if let Some(sampled) = report.sampled {
        text += &format!("Sampled: each time, stall and cache figure is {sampled}\n");
    }

    text.extend(coverage(outcome).into_iter().map(|sentence| sentence + "\n"));

    let groups = KernelTotals::by_kernel(profiles, device, !functional);
    let mut by_time: Vec<u64> = groups.iter().map(|launches| launches.cycles).collect();
    by_time.sort_unstable_by(|a, b| b.cmp(a));
    for launches in &groups {
        let is_detailed =
            launches.cycles >= by_time.get(DETAILED_KERNELS - 1).copied().unwrap_or(0);
        text += &heading(launches, device, *functional);
        if is_detailed && !functional {
            text += &(bundles(launches) + &memory(launches, device) + &slots(launches));
        }
    }
    if !functional && report.kernels.len() + report.copies.len() + report.ranges.len() > 1 {
        text += &timeline::text(report);
    }

    text += &findings::text(report, profiles);

    text.push('\n');
    text.extend(report.bit_flips.as_ref().map(bit_flips));
    for check in &outcome.checks {
        let verdict = if check.passed { "right" } else { "WRONG" };
        let noun = if check.values == 1 { "value" } else { "values" };
        text += &format!(
            "Check     {}: {verdict} ({} {noun})\n",
            plain(&check.buffer),
            count(check.values)
        );
    }
    if !functional {
        let sampled = report.sampled.map_or(String::new(), |sampled| format!(", {sampled}"));
        let partial = if report.partial { ", partial" } else { "" };
        text += &format!("Total     {}{sampled}{partial}\n", duration(report.time_us));
    }
    text += &format!("Tools     {}\n", outcome.versions);
    let (rate, threads) = (
        host.warp_instructions_per_second / 1e6,
        if host.threads == 1 { "thread" } else { "threads" },
    );
    text + &format!(
        "Host      {:.3} s, {rate:.1} M warp instructions a second on {} {threads} ({})\n",
        host.seconds, host.threads, host.simd
    )
}

fn heading(launches: &KernelTotals<'_>, device: &Device, functional: bool) -> String {
    let (kernel, instructions) = (launches.longest, launches.counter("warp_instructions"));
    let repeats = if launches.count > 1 {
        format!(", the longest of {} launches", launches.count)
    } else {
        String::new()
    };
    let mut name: String = kernel.display_name.chars().take(NAME_CHARACTERS).collect();
    name.extend((name.len() < kernel.display_name.len()).then_some('…'));
    let partial = if launches.is_partial { ", cut short" } else { "" };
    let mut text = format!(
        "\n{} <<<{}, {}>>>{repeats}{partial}\n",
        plain(&name),
        shape(kernel.grid),
        shape(kernel.block)
    );
    if !functional {
        let in_all = if repeats.is_empty() { "" } else { " in all" };
        text += &format!(
            "  Time          {}, {} cycles{in_all}\n",
            duration(launches.us),
            count(launches.cycles)
        );
    }
    let (occupancy, a_core) =
        (&kernel.occupancy, if device.is_radeon() { "a SIMD" } else { "an SM" });
    let lanes = (launches.counter("thread_instructions") - launches.counter("choice_lanes")) as f64
        / (launches.counter("warp_instructions") - launches.counter("choices")).max(1) as f64;
    let local = if kernel.local_bytes > 0 {
        format!(", {} local bytes", kernel.local_bytes)
    } else {
        String::new()
    };
    text + &format!(
        "  Occupancy     {:.0}%, {} blocks {a_core}, limited by {} ({} registers, {} shared bytes{local})\n  \
         Instructions  {} by warps, {lanes:.1} of 32 lanes active; {:.1}% of branches diverge\n",
        100.0 * occupancy.occupancy,
        occupancy.blocks_per_sm,
        limiters(occupancy),
        kernel.registers,
        kernel.shared_bytes,
        count(instructions),
        percent(launches.counter("divergent_branches"), launches.counter("branches")),
    )
}

/// How well a Radeon's code is packed.
fn bundles(launches: &KernelTotals<'_>) -> String {
    let (bundles, clauses) = (launches.counter("bundles"), launches.counter("alu_clauses"));
    if bundles == 0 {
        return String::new();
    }
    let filled = launches.counter("issued_slots") + launches.stalls["arithmetic_busy"];
    let slots =
        f64::from(BUNDLE_SLOTS) * percent(filled, filled + launches.stalls["empty_slots"]) / 100.0;
    format!(
        "  Bundles       {} by wavefronts, {slots:.1} of {BUNDLE_SLOTS} slots filled; {:.1} in a clause\n",
        count(bundles),
        bundles as f64 / clauses.max(1) as f64
    )
}

fn memory(launches: &KernelTotals<'_>, device: &Device) -> String {
    let counter = |name: &str| launches.counter(name);
    let mut text = String::new();
    if counter("global_bytes_moved") > 0 {
        let gbs = (counter("dram_read_bytes") + counter("dram_write_bytes")) as f64
            / launches.us
            / 1000.0;
        text += &format!("  Memory        {gbs:.1} of {} GB/s from DRAM", device.bandwidth_gbs);
        for (level, hits, misses) in [
            ("L1", counter("l1_hits"), counter("l1_misses")),
            ("texture cache", counter("texture_hits"), counter("texture_misses")),
            ("texture L2", counter("texture_l2_hits"), counter("texture_l2_misses")),
            ("L2", counter("l2_hits"), counter("l2_misses")),
        ] {
            text.extend(
                (hits + misses > 0)
                    .then(|| format!("; {level} hits {:.0}%", percent(hits, hits + misses))),
            );
        }
        let used =
            percent(counter("global_bytes_requested"), counter("global_bytes_moved")).min(100.0);
        // A cache may serve the rest of a transaction's bytes to another, so DRAM need not waste any.
        let has_cache = device.l1_bytes + device.l2_partition_bytes > 0 || device.is_radeon();
        let level = if has_cache { "the caches" } else { "DRAM" };
        text += &format!(
            "\n  Coalescing    threads use {used:.0}% of the bytes in their transactions with {level}\n"
        );
    }
    let accesses = counter("shared_loads") + counter("shared_stores") + counter("shared_atomics");
    if accesses > 0 {
        text += &format!(
            "  Shared        {} accesses, {} extra passes for bank conflicts",
            count(accesses),
            count(counter("shared_bank_conflicts"))
        );
        text.extend(
            (counter("shared_atomics") > 0)
                .then(|| format!(", {} atomic retries", count(counter("shared_atomic_retries")))),
        );
        text.push('\n');
    }
    text
}

fn slots(launches: &KernelTotals<'_>) -> String {
    let mut stalls: Vec<(&str, u64)> =
        launches.stalls.iter().map(|(reason, &slots)| (meaning(reason), slots)).collect();
    stalls.sort_by_key(|&(_, slots)| !slots);
    let (total, mut heading) = (launches.counter("issue_slots"), "Issue slots");
    let shown = stalls.into_iter().filter(|&(_, slots)| percent(slots, total) >= 0.5);
    let line = |(reason, slots): (&str, u64)| {
        let share = percent(slots, total);
        let bar = "█".repeat((share / 100.0 * BAR_COLUMNS).round() as usize);
        format!("  {:<13}{share:>5.1}% {bar:<20} {reason}\n", std::mem::take(&mut heading))
    };
    [("issuing", launches.counter("issued_slots"))].into_iter().chain(shown).map(line).collect()
}

fn bit_flips(flips: &BitFlips) -> String {
    let BitFlips { bits, corrected, uncorrectable, silent, places, .. } = flips;
    let fate = match silent {
        0 => format!("words corrected: {corrected}, uncorrectable: {uncorrectable}"),
        _ => format!("words silently corrupted, with no ECC: {silent}"),
    };
    let place =
        places.first().map_or(String::new(), |first| format!("; the first at {}", plain(first)));
    format!("Bit flips {bits}; {fate}{place}\n")
}
