//! What a run measured. Serialised, these are the fields of `--json`.

use super::findings::Finding;
use crate::device::Occupancy;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Everything that a device has finished. In a functional run all times are zero.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The device's short name.
    pub device: String,
    /// From the host's first call to the end of the last work.
    pub time_us: f64,
    /// In the order in which they were issued.
    pub kernels: Vec<KernelReport>,
    /// Copies and memsets, in the order in which they were issued.
    pub copies: Vec<CopyReport>,
    /// The program's NVTX ranges and marks, in the order in which they began.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<RangeReport>,
    /// Why it took as long as it did, by cycles lost.
    pub findings: Vec<Finding>,
    /// Whether a limit has cut the run short.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// What became of the bits that were flipped on purpose, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_flips: Option<BitFlips>,
    /// How much was timed, if the times are estimates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
}

/// The part of a sampled run, or of one of its launches, that was timed.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Sampled {
    /// The share of its warp instructions, from 0 to 1.
    pub timed_share: f64,
    /// Their number.
    pub timed_instructions: u64,
}

impl Sampled {
    pub(super) fn new(instructions: u64, untimed: u64) -> Self {
        let timed_instructions = instructions - untimed;
        let timed_share =
            if untimed == 0 { 1.0 } else { timed_instructions as f64 / instructions as f64 };
        Self { timed_share, timed_instructions }
    }
}

/// As in "an estimate from timing 4.2% of the instructions".
impl fmt::Display for Sampled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.timed_share;
        let (percent, digits) = match percent {
            ..0.1 => (percent, 3),
            100.0.. => (percent, 0),
            _ => (percent.min(99.9), 1),
        };
        write!(out, "an estimate from timing {percent:.digits$}% of the instructions")
    }
}

/// Errors injected into device memory, counted in 64-bit words.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BitFlips {
    /// Bits that were flipped.
    pub bits: u64,
    /// Words with one wrong bit, which ECC put right.
    pub corrected: u64,
    /// Words with more, which ECC could only detect.
    pub uncorrectable: u64,
    /// Words that changed unnoticed, for want of ECC.
    pub silent: u64,
    /// Where the first few words that stayed wrong lie.
    pub places: Vec<String>,
}

/// One launch.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KernelReport {
    /// As in the PTX.
    pub name: String,
    /// As in its C++ source.
    pub display_name: String,
    /// The stream's number.
    pub stream: u32,
    /// When its first block started.
    pub start_us: f64,
    /// When its last block had ended and its stores had reached memory.
    pub end_us: f64,
    /// Shader cycles between those two.
    pub cycles: u64,
    /// Instructions issued, those predicated off too.
    pub warp_instructions: u64,
    /// Instructions summed over the lanes that ran them.
    pub thread_instructions: u64,
    /// Blocks in each dimension.
    pub grid: [u32; 3],
    /// Threads in each dimension.
    pub block: [u32; 3],
    /// For each thread.
    pub registers: u32,
    /// For each block, static and dynamic.
    pub shared_bytes: u32,
    /// For each thread, spills included.
    pub local_bytes: u32,
    /// How many blocks an SM could hold.
    pub occupancy: Occupancy,
    /// Unused issue slots by reason. With the counter `issued_slots` they sum to `issue_slots`.
    pub stalls: BTreeMap<&'static str, u64>,
    /// Events by name; `docs/timing.md` explains them.
    pub counters: BTreeMap<&'static str, u64>,
    /// The PTX lines at which most slots were lost, worst first.
    pub hot_lines: Vec<HotLine>,
    /// What held up its start, if anything did.
    pub waited: Option<Wait>,
    /// Whether [`Options::kernels`](crate::Options::kernels) has left it out, so that it has no cycles.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untimed: bool,
    /// Whether a limit has cut it short. Its figures are those until then.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// How much of it was timed, if the run was sampled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
}

/// A PTX line at which warps waited.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HotLine {
    /// Its number in the module.
    pub line: u32,
    /// The instruction there.
    pub text: String,
    /// The `file:line` that it was compiled from, where the PTX says.
    pub source: Option<String>,
    /// Issue slots lost there.
    pub slots: u64,
    /// The reason for most of them.
    pub reason: &'static str,
}

/// One copy or memset.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CopyReport {
    /// `device` or `host`.
    pub to: &'static str,
    /// `host` or `device`; `value` for a memset.
    pub from: &'static str,
    /// How much it moved.
    pub bytes: u64,
    /// The stream's number.
    pub stream: u32,
    /// 0 or 1 for a copy engine; 2 for the compute engine, which copies within the device and on
    /// devices that have no other.
    pub engine: u32,
    /// When it started.
    pub start_us: f64,
    /// When it ended.
    pub end_us: f64,
    /// What held up its start, if anything did.
    pub waited: Option<Wait>,
    /// Why it was made, if it moved managed memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub migration: Option<MigrationReport>,
}

/// Pages of managed memory that have changed sides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MigrationReport {
    /// `fault` or `prefetch`.
    pub cause: &'static str,
    /// Those that nothing had touched before count here, but have no bytes to move.
    pub pages: u64,
}

impl CopyReport {
    /// Whether it is the time that page faults have taken.
    pub fn is_of_faults(&self) -> bool {
        self.migration.is_some_and(|migration| migration.cause == "fault")
    }
}

/// A stretch of the host's time that the program has named.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RangeReport {
    /// As the program gave it.
    pub name: String,
    /// The host's clock when it began.
    pub start_us: f64,
    /// The same when it ended. One that was left open ends with the run.
    pub end_us: f64,
}

/// The last thing that a kernel or copy waited for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// How long after it could otherwise have started.
    pub us: f64,
    /// `stream`, `event`, `default_stream`, `implicit_sync`, `engine`, `queue`, `signal`,
    /// `kernel_limit`, `resources` or `migration`; `docs/streams.md` explains them.
    pub reason: &'static str,
    /// The work that it waited on, as in `kernels[2]` or `copies[0]`.
    pub on: Option<String>,
}
