//! One result, reduced to where its time went and the figures that may explain that.

use fermisim_sim::SourceText;
use fermisim_sim::{Error, Result, Sampled};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The parts of a kernel's time: a key, a heading, and the slots that belong to it.
pub const KERNEL_PARTS: [(&str, &str, &[&str]); 10] = [
    ("arithmetic", "issuing and arithmetic", &["issued_slots", "arithmetic_busy"]),
    (
        "memory",
        "waiting for device memory",
        &["global_memory", "local_memory", "memory_queue_full", "texture"],
    ),
    (
        "load_store",
        "shared memory and the load/store unit",
        &["shared_memory", "constant_memory", "load_store_busy"],
    ),
    ("atomics", "waiting for atomics", &["atomic"]),
    ("dependencies", "waiting for earlier instructions", &["dependency", "branch"]),
    ("barriers", "waiting at barriers", &["barrier"]),
    ("throttled", "warps held back by a limit or a scheduler", &["throttled"]),
    ("empty_slots", "empty slots in bundles", &["empty_slots"]),
    ("clauses", "switching between clauses", &["clause_switch"]),
    ("idle", "SMs without work", &["idle", "block_launch"]),
];
pub const OTHER_PARTS: [(&str, &str); 2] =
    [("copies", "copies that no kernel overlaps"), ("gaps", "launching and waiting for the host")];

#[derive(Deserialize)]
struct Stored {
    device: String,
    time_us: f64,
    kernels: Vec<Kernel>,
    copies: Vec<Span>,
    #[serde(default)]
    functional: bool,
    sampled: Option<Sampled>,
    #[serde(default)]
    findings: Vec<Finding>,
    #[serde(default)]
    errors: Vec<serde::de::IgnoredAny>,
}

#[derive(Clone, Copy, Deserialize)]
struct Span {
    start_us: f64,
    end_us: f64,
}

#[derive(Deserialize)]
struct Occupancy {
    warps_per_sm: f64,
}

#[derive(Deserialize)]
struct Kernel {
    display_name: String,
    start_us: f64,
    end_us: f64,
    cycles: f64,
    registers: f64,
    occupancy: Occupancy,
    stalls: BTreeMap<String, f64>,
    counters: BTreeMap<String, f64>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Finding {
    pub kind: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub cycles: f64,
    pub text: String,
}

#[derive(Clone, Default, Serialize)]
pub struct Side {
    pub label: String,
    pub device: Option<String>,
    /// Why it could not run.
    pub refusal: Option<String>,
    pub time_us: Option<f64>,
    /// How much was timed, if that is an estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
    /// The parts of `time_us`, which sum to it.
    pub parts_us: BTreeMap<&'static str, f64>,
    /// The time of each kernel, summed over its launches.
    pub kernels_us: BTreeMap<String, f64>,
    pub figures: BTreeMap<&'static str, f64>,
    /// Whether the run had errors, and so may not have reached its end.
    #[serde(skip)]
    pub had_errors: bool,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// The time that at least one of `spans` covers.
fn covered(spans: impl Iterator<Item = Span>) -> f64 {
    let mut spans: Vec<Span> = spans.collect();
    spans.sort_by(|a, b| a.start_us.total_cmp(&b.start_us));
    let (mut total, mut reached) = (0.0, 0.0_f64);
    for Span { start_us, end_us } in spans {
        total += (end_us - start_us.max(reached)).max(0.0);
        reached = reached.max(end_us);
    }
    total
}

impl Kernel {
    fn us(&self) -> f64 {
        self.end_us - self.start_us
    }

    fn count(&self, name: &str) -> f64 {
        self.counters.get(name).or(self.stalls.get(name)).copied().unwrap_or(0.0)
    }
}

impl Stored {
    fn sum(&self, of: impl Fn(&Kernel) -> f64) -> f64 {
        self.kernels.iter().map(of).sum()
    }

    fn kernel_spans(&self) -> impl Iterator<Item = Span> {
        self.kernels.iter().map(|&Kernel { start_us, end_us, .. }| Span { start_us, end_us })
    }

    fn parts(&self) -> BTreeMap<&'static str, f64> {
        let computing = covered(self.kernel_spans());
        let busy = covered(self.kernel_spans().chain(self.copies.iter().copied()));
        let mut parts =
            BTreeMap::from([("copies", busy - computing), ("gaps", self.time_us - busy)]);
        for (key, _, reasons) in KERNEL_PARTS {
            let slots =
                |kernel: &Kernel| reasons.iter().map(|reason| kernel.count(reason)).sum::<f64>();
            parts.insert(
                key,
                self.sum(|kernel| {
                    kernel.us() * slots(kernel) / kernel.count("issue_slots").max(1.0)
                }),
            );
        }
        // A kernel counts the slots that another has as idle.
        parts
            .entry("idle")
            .and_modify(|idle| *idle = (*idle - (self.sum(Kernel::us) - computing)).max(0.0));
        parts
    }

    fn figures(&self) -> BTreeMap<&'static str, f64> {
        let total =
            |names: &[&str]| self.sum(|kernel| names.iter().map(|name| kernel.count(name)).sum());
        let (us, cycles) = (self.sum(Kernel::us), self.sum(|kernel| kernel.cycles));
        let mean = |of: fn(&Kernel) -> f64| self.sum(|kernel| kernel.cycles * of(kernel)) / cycles;
        let (dram, instructions) =
            (total(&["dram_read_bytes", "dram_write_bytes"]), total(&["warp_instructions"]));
        let lanes = total(&["thread_instructions"]) - total(&["choice_lanes"]);
        let copying: f64 = self.copies.iter().map(|copy| copy.end_us - copy.start_us).sum();
        let figures = [
            ("shader_mhz", cycles / us),
            ("schedulers", 2.0 * total(&["issue_slots"]) / cycles),
            ("warps_per_sm", mean(|kernel| kernel.occupancy.warps_per_sm)),
            ("registers", mean(|kernel| kernel.registers)),
            ("warp_instructions", instructions),
            ("bundles", total(&["bundles"])),
            ("active_lanes", lanes / (instructions - total(&["choices"]))),
            (
                "transactions",
                total(&[
                    "global_load_transactions",
                    "global_store_transactions",
                    "global_atomic_transactions",
                ]),
            ),
            ("dram_bytes", dram),
            ("dram_gbs", dram / us / 1000.0),
            ("bank_conflicts", total(&["shared_bank_conflicts"])),
            ("atomic_retries", total(&["shared_atomic_retries"])),
            ("global_atomics", total(&["global_atomics"])),
            ("barriers", total(&["barriers"])),
            ("kernels_at_once", us / covered(self.kernel_spans())),
            ("copies_at_once", copying / covered(self.copies.iter().copied())),
        ];
        figures.into_iter().filter(|(_, value)| value.is_finite()).collect()
    }
}

impl Side {
    /// `json` is what `--json` printed.
    pub fn read(label: &str, json: &str) -> Result<Self> {
        let source = SourceText::new(label, json);
        let stored: Stored = serde_json::from_str(&source.text).map_err(|error| {
            let position = fermisim_isa::Position {
                line: error.line() as u32,
                column: error.column().max(1) as u32,
            };
            let error = Error::input(format!("this is not a result: {error}"))
                .hint("`--json-out FILE` writes one, with `run`, `exec` or `replay`");
            source.locate(error, position)
        })?;
        if stored.functional || stored.time_us <= 0.0 {
            let error =
                Error::input("this result has no times").hint("run it without `--functional`");
            return Err(source.locate(error, None));
        }
        let mut kernels_us = BTreeMap::new();
        for kernel in &stored.kernels {
            *kernels_us.entry(kernel.display_name.clone()).or_default() += kernel.us();
        }
        Ok(Self {
            label: label.into(),
            refusal: None,
            time_us: Some(stored.time_us),
            sampled: stored.sampled,
            parts_us: stored.parts(),
            kernels_us,
            figures: stored.figures(),
            device: Some(stored.device),
            had_errors: !stored.errors.is_empty(),
            findings: stored.findings,
        })
    }

    pub fn refused(label: &str, error: &Error) -> Self {
        Self { label: label.into(), refusal: Some(error.message().into()), ..Self::default() }
    }

    /// The time that findings of one kind add up to.
    pub fn lost_us(&self, kind: &str) -> f64 {
        let cycles: f64 = self
            .findings
            .iter()
            .filter(|finding| finding.kind == kind)
            .map(|finding| finding.cycles)
            .sum();
        self.figures.get("shader_mhz").map_or(0.0, |mhz| cycles / mhz)
    }
}
