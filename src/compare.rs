//! Results side by side. Each one's time is split into parts that sum to it, so the difference
//! between two is the sum of the differences of their parts.

pub use fermisim_bulk::results::side::Side;

use crate::report::{Table, count, duration, plain};
use fermisim_bulk::results::side::{Finding, KERNEL_PARTS, OTHER_PARTS};
use serde::Serialize;
use std::collections::BTreeSet;

/// A figure's key and name, and the parts of the time that it bears on.
const FIGURES: [(&str, &str, &[&str]); 16] = [
    ("shader_mhz", "shader MHz", &["arithmetic", "load_store", "dependencies"]),
    ("schedulers", "warp schedulers", &["arithmetic", "load_store", "idle"]),
    ("warps_per_sm", "warps an SM can hold", &["memory", "dependencies", "barriers", "atomics"]),
    ("registers", "registers a thread", &[]),
    ("warp_instructions", "warp instructions", &["arithmetic", "dependencies"]),
    ("bundles", "bundles", &["empty_slots", "clauses"]),
    ("active_lanes", "active lanes of 32", &["arithmetic"]),
    ("transactions", "memory transactions", &["memory", "load_store"]),
    ("dram_bytes", "bytes through DRAM", &["memory"]),
    ("dram_gbs", "GB/s from DRAM", &[]),
    ("bank_conflicts", "passes for bank conflicts", &["load_store", "arithmetic"]),
    ("atomic_retries", "shared atomic retries", &["atomics", "load_store"]),
    ("global_atomics", "global atomics", &["atomics", "memory"]),
    ("barriers", "barriers", &["barriers"]),
    ("kernels_at_once", "kernels at once", &["idle"]),
    ("copies_at_once", "copies at once", &["copies"]),
];
/// Of a difference in time, the least that is named as a reason for it.
const LEAST_SHARE: f64 = 0.15;
/// Figures that are closer than this count as equal.
const LEVEL: f64 = 0.05;
const LISTED_KERNELS: usize = 12;

#[derive(Serialize)]
pub struct Comparison<'a> {
    results: &'a [Side],
    /// The differences between the first result and each other one.
    differences: Vec<Difference<'a>>,
}

#[derive(Serialize)]
struct Difference<'a> {
    faster: &'a str,
    slower: &'a str,
    ratio: f64,
    reasons: Vec<Reason>,
    /// The slower one's findings that cost the faster one far less.
    findings: Vec<&'a Finding>,
}

#[derive(Serialize)]
struct Reason {
    part: &'static str,
    /// How much longer it takes on the slower side.
    us: f64,
    text: String,
}

fn parts() -> impl Iterator<Item = (&'static str, &'static str)> {
    KERNEL_PARTS.into_iter().map(|(key, heading, _)| (key, heading)).chain(OTHER_PARTS)
}

fn figure(value: f64) -> String {
    match value {
        100.0.. => count(value.round() as u64),
        _ => format!("{value:.1}").trim_end_matches(".0").to_owned(),
    }
}

/// The figures that bear on `part` and differ, the slower side's first.
fn evidence(part: &str, slower: &Side, faster: &Side) -> Vec<String> {
    let differs = |(key, name, _): (&str, &str, _)| {
        let (a, b) = (*slower.figures.get(key)?, *faster.figures.get(key)?);
        ((a - b).abs() > LEVEL * a.max(b))
            .then(|| format!("{} against {} {name}", figure(a), figure(b)))
    };
    FIGURES.into_iter().filter(|(.., parts)| parts.contains(&part)).filter_map(differs).collect()
}

impl<'a> Difference<'a> {
    fn new(first: &'a Side, other: &'a Side) -> Option<Self> {
        let (slower, faster) =
            if first.time_us? >= other.time_us? { (first, other) } else { (other, first) };
        let (gap, ratio) = (slower.time_us? - faster.time_us?, slower.time_us? / faster.time_us?);
        let matters = |us: f64| us > 0.0 && us >= LEAST_SHARE * gap;
        let mut reasons = Vec::new();
        for (part, heading) in parts() {
            let (us, evidence) =
                (slower.parts_us[part] - faster.parts_us[part], evidence(part, slower, faster));
            let colon = if evidence.is_empty() { "" } else { ": " };
            reasons.extend(matters(us).then(|| Reason {
                part,
                us,
                text: format!("{heading}{colon}{}", evidence.join("; ")),
            }));
        }
        reasons.sort_by(|a, b| b.us.total_cmp(&a.us));
        let mut kinds = BTreeSet::new();
        let is_cause = |finding: &&'a Finding| {
            let [more, less] = [slower, faster].map(|side| side.lost_us(&finding.kind));
            matters(more - less) && more > 2.0 * less && kinds.insert(&finding.kind)
        };
        let findings = slower.findings.iter().filter(is_cause).collect();
        Some(Self { faster: &faster.label, slower: &slower.label, ratio, reasons, findings })
    }

    fn text(&self) -> String {
        let (faster, slower) = (plain(self.faster), plain(self.slower));
        if self.ratio < 1.005 {
            return format!("\n{slower} and {faster} take the same time.\n");
        }
        let mut text =
            format!("\n{slower} takes {:.2} times as long as {faster}, because of\n", self.ratio);
        for Reason { us, text: reason, .. } in &self.reasons {
            text += &format!("  {:>11}  {reason}\n", format!("+{}", duration(*us)));
        }
        for Finding { line, text: finding, .. } in &self.findings {
            let line = line.map_or(String::new(), |line| format!(", line {line}"));
            text += &format!("  On {slower}{line}: {}\n", plain(finding));
        }
        text
    }
}

impl<'a> Comparison<'a> {
    pub fn new(results: &'a [Side]) -> Self {
        let mut ran = results.iter().filter(|side| side.refusal.is_none());
        let first = ran.next();
        Self {
            results,
            differences: ran.filter_map(|other| Difference::new(first?, other)).collect(),
        }
    }

    pub fn text(&self) -> String {
        let labels: Vec<String> = self.results.iter().map(|side| plain(&side.label)).collect();
        let mut table = Table::new([""].into_iter().chain(labels.iter().map(String::as_str)), 1..);
        let mut row =
            |heading: &str, of: &dyn Fn(&Side) -> Option<f64>, show: fn(f64) -> String| {
                if self.results.iter().filter_map(of).any(|value| value >= 0.005) {
                    let cells = self.results.iter().map(|side| of(side).map_or("-".into(), show));
                    table.row([heading.to_owned()].into_iter().chain(cells));
                }
            };
        row("time", &|side| side.time_us, duration);
        for (key, heading) in parts() {
            row(&format!("  {heading}"), &|side| side.parts_us.get(key).copied(), duration);
        }
        let kernels: BTreeSet<&String> =
            self.results.iter().flat_map(|side| side.kernels_us.keys()).collect();
        let mut kernels: Vec<&String> = kernels.into_iter().collect();
        let longest = |name: &String| {
            self.results
                .iter()
                .filter_map(|side| side.kernels_us.get(name))
                .fold(0.0, |a: f64, &b| a.max(b))
        };
        kernels.sort_by(|a, b| longest(b).total_cmp(&longest(a)));
        for name in kernels.into_iter().take(LISTED_KERNELS) {
            row(&format!("kernel {name}"), &|side| side.kernels_us.get(name).copied(), duration);
        }
        for (key, name, _) in FIGURES {
            row(name, &|side| side.figures.get(key).copied(), figure);
        }
        let mut text = table.to_string();
        for (label, side) in labels.iter().zip(self.results) {
            text.extend(side.sampled.map(|sampled| format!("\n{label} is {sampled}.\n")));
            text.extend(
                side.refusal
                    .as_ref()
                    .map(|why| format!("\n{label} cannot run it: {}\n", plain(why))),
            );
        }
        text + &self.differences.iter().map(Difference::text).collect::<String>()
    }
}
