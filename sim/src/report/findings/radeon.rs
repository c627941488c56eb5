//! Why a kernel is slow on a Radeon.

use super::suspects::{Site, Suspects, Verdict};
use super::{Finding, LEAST_GAIN, about, counted};
use crate::base::{Counter, SLOT_CYCLES, Stall};
use crate::device::{Device, Limiter};
use crate::report::gain::RadeonWork;
use crate::report::profile::Profile;
use fermisim_isa::machine::{Opcode, Space};
use fermisim_isa::vliw::{BUNDLE_SLOTS, ClauseKind, Packing, WAVEFRONT_SIZE};

/// Bundles that are fuller than this have little left to gain.
const FULL_ENOUGH: f64 = 3.5;
/// Beyond this share of its best rate, DRAM is the limit.
const BUSY_DRAM: f64 = 0.7;
const MEMORY: [Stall; 5] = [
    Stall::GlobalMemory,
    Stall::LocalMemory,
    Stall::Texture,
    Stall::MemoryQueueFull,
    Stall::Atomic,
];

struct Case<'a> {
    device: &'a Device,
    profile: &'a Profile,
    number: usize,
    packing: &'a Packing,
    work: RadeonWork<'a>,
    /// The lost slots that no finding has claimed, by reason.
    unclaimed: [f64; Stall::NAMES.len()],
    findings: Vec<Finding>,
}

/// What is wrong and what to do about it, as a finding's kind, text and advice.
type Words = (&'static str, String, &'static str);

pub fn explain(
    device: &Device,
    number: usize,
    profile: &Profile,
    packing: &Packing,
) -> Vec<Finding> {
    let (work, lost) = (RadeonWork::new(device, profile, packing), profile.statistics.lost_slots());
    let unclaimed = std::array::from_fn(|reason| lost[reason] as f64);
    let mut case = Case { device, profile, number, packing, work, unclaimed, findings: Vec::new() };
    case.blame_bank_conflicts();
    case.blame_atomics();
    case.blame_complete_path();
    case.blame_scattering();
    case.blame_local_memory();
    case.blame_idle_lanes();
    case.blame_empty_slots();
    case.blame_bandwidth();
    case.blame_occupancy();
    case.blame_short_clauses();
    case.findings
}

impl<'a> Case<'a> {
    /// Adds a finding that claims the slots lost to `reasons`, unless its `remedy` gains nothing.
    fn blame(
        &mut self,
        (kind, text, advice): Words,
        suspects: &Suspects<'a>,
        reasons: &[Stall],
        remedy: impl FnOnce(&mut RadeonWork<'a>),
    ) {
        let gain = self.work.gain(remedy);
        if gain < LEAST_GAIN || suspects.0.is_empty() {
            return;
        }
        let slots: f64 = reasons
            .iter()
            .map(|&reason| std::mem::take(&mut self.unclaimed[reason as usize]))
            .sum();
        let cycles =
            slots * SLOT_CYCLES as f64 / f64::from(self.device.sms * self.device.issue_width());
        let verdict = Verdict { kind, text, advice: advice.into(), gain, cycles };
        self.findings.extend(suspects.finding(self.profile, self.number, verdict));
    }

    fn suspects(&self, weigh: impl Fn(Site<'a>) -> f64) -> Suspects<'a> {
        Suspects::among(self.profile, weigh)
    }

    fn blame_bank_conflicts(&mut self) {
        let in_access =
            |site: Site<'_>, count: u64| site.op.opcode.access().map_or(0.0, |_| count as f64);
        let suspects =
            self.suspects(|site| in_access(site, site.tally.conflicts + site.tally.retries));
        let words = if suspects.sum(|tally| tally.retries) > suspects.weight() / 2.0 {
            let lanes = about(1.0 + suspects.mean(|tally| tally.retries));
            let text = format!("{lanes} lanes of a shared atomic name one word, and take turns");
            (
                "shared_atomic_collisions",
                text,
                "Sum in registers first, or spread them over several words.",
            )
        } else {
            let passes = suspects.sum(|tally| tally.passes);
            let ways = about(passes / (passes - suspects.sum(|tally| tally.conflicts)));
            (
                "bank_conflict",
                format!("{ways}-way bank conflict"),
                "Pad each row by one word, or index so that neighbouring threads fall in different banks.",
            )
        };
        self.blame(words, &suspects, &[Stall::SharedMemory], |work| work.conflict_cycles = 0.0);
    }

    fn blame_atomics(&mut self) {
        let is_atomic = |site: Site<'_>| matches!(site.op.opcode, Opcode::Atomic(..));
        let suspects =
            self.suspects(|site| if is_atomic(site) { site.tally.bytes_sent as f64 } else { 0.0 });
        let text =
            format!("global atomics wait {:.0} cycles for each other", self.profile.atomic_wait());
        let words =
            ("atomic_contention", text, "Combine them within each block first, in shared memory.");
        if self.profile.atomic_wait() > self.device.dram_latency.into() {
            self.blame(words, &suspects, &MEMORY, |work| work.queue_cycles = 0.0);
        }
    }

    fn blame_complete_path(&mut self) {
        let (stores, atomics) =
            (self.profile.mean(Counter::GlobalStores), self.profile.mean(Counter::GlobalAtomics));
        if !self.packing.takes_complete_path || stores <= atomics {
            return;
        }
        let suspects = self.suspects(|site| match site.op.opcode {
            Opcode::Atomic(..) | Opcode::Store(_) if site.tally.bytes_sent == 0 => 0.0,
            Opcode::Atomic(..) => site.issued(),
            Opcode::Store(access) if access.bytes < 4 => site.issued(),
            _ => 0.0,
        });
        let cause = if atomics > 0.0 { "a global atomic" } else { "a store of less than a word" };
        let text = format!(
            "{cause} sends all the kernel's accesses down the complete path, which is slow"
        );
        let advice = "Store whole words, and keep atomics in a kernel of their own.";
        let read_back = self.profile.mean(Counter::DramWriteBytes);
        self.blame(("complete_path", text, advice), &suspects, &MEMORY, |work| {
            (work.queue_cycles, work.dram_bytes) = (0.0, (work.dram_bytes - read_back).max(0.0));
        });
    }

    fn blame_scattering(&mut self) {
        let wasted = |site: Site<'_>| match site.op.opcode {
            Opcode::Load(access) | Opcode::Store(access) if access.space != Space::Local => {
                site.tally.bytes_sent as f64 - site.tally.bytes_named as f64
            }
            _ => 0.0,
        };
        let suspects = self.suspects(wasted);
        let used = suspects.sum(|tally| tally.bytes_named) / suspects.sum(|tally| tally.bytes_sent);
        // What the caches have served cost DRAM nothing.
        let needed = self.profile.mean(Counter::GlobalBytesRequested);
        let text = format!("threads use {:.0}% of the bytes in their transactions", 100.0 * used);
        let advice = "Have neighbouring threads name neighbouring addresses.";
        if used < 0.7 && !self.packing.takes_complete_path {
            self.blame(("uncoalesced", text, advice), &suspects, &MEMORY, |work| {
                (work.filled_bytes, work.dram_bytes) =
                    (work.filled_bytes.min(needed), work.dram_bytes.min(needed));
                work.queue_cycles = 0.0;
            });
        }
    }

    fn blame_local_memory(&mut self) {
        let is_local = |site: Site<'_>| {
            site.op
                .opcode
                .access()
                .is_some_and(|it| matches!(it.space, Space::Local | Space::Frame))
        };
        let suspects = self.suspects(|site| if is_local(site) { site.issued() } else { 0.0 });
        let mean = |counter| self.profile.mean(counter);
        let (loads, stores) = (mean(Counter::LocalLoads), mean(Counter::LocalStores));
        let bytes = suspects.sum(|tally| tally.bytes_sent) / self.profile.launches as f64;
        let text = "arrays or spilled values lie in local memory, which is in DRAM".into();
        let advice = "Index small arrays with constants only, so that they can stay in registers.";
        self.blame(("local_memory", text, advice), &suspects, &MEMORY, |work| {
            work.fetch_clauses *= 1.0 - loads / work.fetches.max(1.0);
            work.exports = (work.exports - stores / 2.0).max(0.0);
            work.scale_traffic((1.0 - bytes / work.dram_bytes.max(1.0)).max(0.0));
        });
    }

    fn blame_idle_lanes(&mut self) {
        let threads: u32 = self.profile.longest.block.iter().product();
        let full = f64::from(threads) / f64::from(threads.next_multiple_of(WAVEFRONT_SIZE));
        let text = format!(
            "a block of {} leaves {:.0}% of its wavefronts' lanes unused",
            counted(threads, "thread"),
            100.0 * (1.0 - full)
        );
        let words = ("partial_warps", text, "Make the size of a block a multiple of 64.");
        self.blame(words, &self.suspects(Site::issued), &[Stall::Branch], |work| {
            work.scale_instructions(full)
        });

        let tallies = &self.profile.statistics.tallies;
        // A guarded operation takes its slot whatever its lanes, so a bundle's first unguarded one tells.
        let lanes = self.packing.bundles.iter().map(|bundle| {
            let own = &tallies[bundle.pc as usize..][..bundle.operations.into()];
            own.iter().map(|tally| tally.issued.lanes).max().unwrap_or(0)
        });
        let all = self.profile.statistics.counters[Counter::Bundles] * u64::from(WAVEFRONT_SIZE);
        let active = lanes.sum::<u64>() as f64 / (all as f64 * full).max(1.0);
        // The tallies know only of branches that split a half, so any that some lanes take may be to blame.
        let suspects = self.suspects(|site| match site.op.opcode {
            Opcode::Branch(_) if site.op.guard.is_some() && site.tally.issued.lanes > 0 => {
                site.tally.conflicts as f64 + 1.0
            }
            _ => 0.0,
        });
        let text = format!(
            "wavefronts diverge, and {:.0} of their 64 lanes are active",
            64.0 * active * full
        );
        let advice = "Have all 64 threads of a wavefront take the same path.";
        self.blame(("divergence", text, advice), &suspects, &[Stall::Branch], |work| {
            work.scale_instructions(active.min(1.0))
        });
    }

    fn blame_empty_slots(&mut self) {
        let filled = self.work.slots / self.work.bundles.max(1.0);
        let text = format!("bundles fill {} of their {BUNDLE_SLOTS} slots", about(filled));
        let advice = "Give each thread four independent elements, as a `float4` does.";
        if filled < FULL_ENOUGH {
            let suspects = self.suspects(|site| site.stalled(&[Stall::EmptySlots]));
            self.blame(
                ("empty_slots", text, advice),
                &suspects,
                &[Stall::EmptySlots],
                RadeonWork::vectorise,
            );
        }
    }

    fn blame_bandwidth(&mut self) {
        let load = self.work.dram_load(self.profile.cycles as f64 / self.profile.launches as f64);
        let text = format!(
            "DRAM moves {:.0} of the {:.0} GB/s that it can sustain",
            load * self.device.streaming_gbs(),
            self.device.streaming_gbs()
        );
        let advice =
            "Move half the bytes: use narrower types, or keep what is used again on the chip.";
        if load > BUSY_DRAM {
            let suspects = self.suspects(|site| site.tally.bytes_sent as f64);
            self.blame(("bandwidth", text, advice), &suspects, &MEMORY, |work| {
                work.scale_traffic(0.5)
            });
        }
    }

    fn blame_occupancy(&mut self) {
        let (device, work) = (self.device, self.work);
        let (most, suspects) = (
            f64::from(device.max_warps / 2),
            self.suspects(|site| site.stalled(&MEMORY) + site.stalled(&[Stall::ClauseSwitch])),
        );
        let to_fill = work.resident * f64::from(device.sms);
        if work.wavefronts < to_fill {
            let text = format!(
                "the grid has {} wavefronts, and the device holds {to_fill}",
                about(work.wavefronts)
            );
            let advice = "Spread the same work over more blocks.";
            return self.blame(("small_grid", text, advice), &suspects, &MEMORY, |work| {
                work.wavefronts = to_fill
            });
        }
        let (kind, cause, advice) = match self.profile.longest.occupancy.limited_by[0] {
            Limiter::Warps => return,
            Limiter::Blocks => {
                ("small_blocks", "its blocks are small", "Use blocks of 256 threads.")
            }
            Limiter::Registers => {
                ("registers", "each needs many registers", "Use fewer registers.")
            }
            Limiter::Shared => (
                "shared_capacity",
                "its blocks need much shared memory",
                "Use less shared memory in a block.",
            ),
        };
        let text = format!("a SIMD holds only {} of {most} wavefronts: {cause}", work.resident);
        self.blame((kind, text, advice), &suspects, &MEMORY, |work| work.resident = most);
    }

    fn blame_short_clauses(&mut self) {
        let length = self.work.bundles / self.profile.mean(Counter::AluClauses).max(1.0);
        let text = format!(
            "arithmetic clauses average {} bundles, and each change of clause takes {} cycles",
            about(length),
            self.device.clause_switch_cycles
        );
        let advice = "Unroll loops four times, load values together, and choose with `?:` in place of a short `if`.";
        let packing = self.packing;
        let suspects = self.suspects(|site| match packing.clause_at(site.pc).kind {
            ClauseKind::Control | ClauseKind::Fetch => site.issued(),
            ClauseKind::Alu | ClauseKind::Export => 0.0,
        });
        self.blame(("short_clauses", text, advice), &suspects, &[Stall::ClauseSwitch], |work| {
            // Each wavefront keeps its first clauses, and every store has its own.
            let kept = |count: f64, least: f64| count.min(least + (count - least) / 4.0);
            work.clauses = kept(work.clauses, 3.0 * work.wavefronts + work.exports);
            work.fetch_clauses = kept(work.fetch_clauses, work.wavefronts);
        });
    }
}
