//! Why a run took as long as it did, and what would help, in plain words.
//!
//! A stall says what a warp waited for, but not why: a wait for memory may be down to scattered
//! addresses, to contended atomics or to too few warps. So a kernel's issue slots go into a ledger,
//! and each cause draws those that its own counts explain, the most specific first. No slot is
//! blamed twice.
//!
//! What a cause costs is not what removing it gains, since the next limit may be close behind. So
//! each cause names a remedy, [`super::gain`] says what that would save, and only that ranks it.

mod accesses;
mod arithmetic;
mod divergence;
mod ledger;
mod memory;
mod occupancy;
mod radeon;
mod streams;
mod suspects;
mod waits;

use super::history::History;
use super::profile::Profile;
use crate::device::Device;
use ledger::Ledger;
use serde::Serialize;
use std::collections::BTreeMap;

/// A smaller gain is within the error of the estimate, and is not advised.
const LEAST_GAIN: f64 = 0.05;
const MOST_FINDINGS: usize = 100;

/// One cause of lost time.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Such as `bank_conflict`; `docs/findings.md` lists them.
    pub kind: &'static str,
    /// As in its C++ source. `None` if it is about how kernels and copies fit together.
    pub kernel: Option<String>,
    /// The source file where the PTX names one, and otherwise the PTX.
    pub file: Option<String>,
    /// The line of that file that is most to blame.
    pub line: Option<u32>,
    /// The line of the PTX that is most to blame.
    pub ptx_line: Option<u32>,
    /// Other lines of that file with the same fault, which the gain takes to be fixed too.
    pub other_lines: Vec<u32>,
    /// The share, from 0 to 1, of its kernel's time that fixing it alone would save; with no kernel,
    /// of the run's time. It is an estimate.
    pub gain: f64,
    /// That gain in shader cycles. Findings are ranked by it.
    pub saved_cycles: u64,
    /// An estimate of the shader cycles that are lost to it now.
    pub cycles: u64,
    /// Those cycles as a share, from 0 to 1, of the kernel's issue slots; with no kernel, of the run.
    pub share: f64,
    /// What happens.
    pub text: String,
    /// What may help.
    pub advice: String,
    /// The index of its kernel among the profiles.
    #[doc(hidden)]
    #[serde(skip)]
    pub profile: Option<usize>,
}

pub fn explain_run(device: &Device, report: &History, profiles: &[Profile]) -> Vec<Finding> {
    let overlap = streams::Overlap::new(device, report, profiles);
    let mut by_kernel: BTreeMap<&str, (u64, Vec<Finding>)> = BTreeMap::new();
    // A gain can only be told of a whole launch, or of a whole run.
    let is_whole = |(_, profile): &(_, &Profile)| profile.cycles > 0 && !profile.longest.partial;
    for (number, profile) in profiles.iter().enumerate().filter(is_whole) {
        let (cycles, findings) = by_kernel.entry(profile.kernel.name()).or_default();
        *cycles += profile.cycles;
        findings.append(&mut explain_profile(device, number, profile, overlap));
    }
    let is_whole = !report.partial && report.skipped_launches() == 0;
    let mut findings = if is_whole { streams::find(device, report) } else { Vec::new() };
    findings
        .extend(by_kernel.into_values().flat_map(|(cycles, parts)| sum_launches(cycles, parts)));
    findings.retain(|finding| finding.gain >= LEAST_GAIN);
    findings.sort_by_key(|finding| !finding.saved_cycles);
    findings.truncate(MOST_FINDINGS);
    findings
}

fn explain_profile(
    device: &Device,
    number: usize,
    profile: &Profile,
    overlap: streams::Overlap,
) -> Vec<Finding> {
    if let Some(packing) = &profile.kernel.compiled().packing {
        return radeon::explain(device, number, profile, packing);
    }
    let mut ledger = Ledger::new(device, number, profile, overlap.share_truly_idle);
    accesses::blame_bank_conflicts(&mut ledger);
    accesses::blame_shared_atomics(&mut ledger);
    accesses::blame_constants(&mut ledger);
    memory::blame_atomics(&mut ledger);
    memory::blame_scattering(&mut ledger);
    memory::blame_local_memory(&mut ledger);
    arithmetic::blame_doubles(&mut ledger);
    divergence::blame_branches(&mut ledger);
    divergence::blame_partial_warps(&mut ledger);
    arithmetic::blame_routines(&mut ledger);
    arithmetic::blame_special_functions(&mut ledger);
    memory::blame_bandwidth(&mut ledger);
    memory::blame_queues(&mut ledger);
    occupancy::blame(&mut ledger, overlap);
    waits::blame_what_is_left(&mut ledger);
    accesses::blame_throughput(&mut ledger);
    let mut findings = ledger.findings;
    if let [only] = &mut findings[..] {
        memory::note_if_alone(only);
    }
    findings
}

/// The findings of a kernel that took `cycles` in all, from those of its profiles. One that several
/// of them have keeps the words of the one that it matters most to.
fn sum_launches(cycles: u64, mut parts: Vec<Finding>) -> Vec<Finding> {
    parts.sort_by_key(|part| (part.kind, part.line, !part.saved_cycles));
    parts.dedup_by(|part, sum| {
        let is_same = (part.kind, &part.file, part.line) == (sum.kind, &sum.file, sum.line);
        if is_same {
            sum.saved_cycles += part.saved_cycles;
            sum.cycles += part.cycles;
        }
        is_same
    });
    for finding in &mut parts {
        finding.gain = finding.saved_cycles as f64 / cycles as f64;
        finding.share = finding.cycles as f64 / cycles as f64;
    }
    parts
}

/// Rounds a number for a sentence, as in `4` or `3.5`.
fn about(number: f64) -> String {
    let text = if number < 10.0 { format!("{number:.1}") } else { format!("{number:.0}") };
    text.trim_end_matches(".0").to_owned()
}

/// A number with its noun, as in `1 block` or `2 blocks`.
fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
