//! What a finished simulation has to say: its results, checks, problems and speed.

pub use super::problems::Problem;

use super::text::plain;
use fermisim_sim::driver::History;
use fermisim_sim::probe::{Defect, Series};
use fermisim_sim::{Device, Error, Gpu, Result};
use serde::Serialize;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

/// A finished simulation. Serialised, it is the output of `--json`.
#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub report: History,
    pub functional: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// What `--check` has found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<Defect>,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    pub versions: Versions,
    pub host: Host,
    #[serde(skip)]
    pub device: Device,
    /// It is empty unless counters over time were asked for.
    #[serde(skip)]
    pub series: Series,
}

/// The tools on which a result depends.
#[derive(Serialize)]
pub struct Versions {
    pub fermisim: &'static str,
    /// Whichever compiled the kernels, if their PTX says. Several have commas between.
    pub clang: Option<String>,
}

impl Versions {
    pub fn of(gpu: &mut Gpu) -> Self {
        let all: Vec<&str> = gpu.driver().compilers().iter().map(String::as_str).collect();
        Self {
            fermisim: env!("CARGO_PKG_VERSION"),
            clang: (!all.is_empty()).then(|| all.join(", ")),
        }
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fermisim {}", self.fermisim)?;
        self.clang.iter().try_for_each(|clang| write!(f, ", clang {}", plain(clang)))
    }
}

/// The comparison of a buffer with what a workload expects.
#[derive(Serialize)]
pub struct Check {
    pub buffer: String,
    pub values: u64,
    pub passed: bool,
    #[serde(skip)]
    pub failure: Option<Error>,
}

/// How the host machine did. Only this part of the results differs from run to run.
#[derive(Serialize)]
pub struct Host {
    pub seconds: f64,
    /// The part of `seconds` that more threads cannot shorten.
    pub serial_seconds: f64,
    pub warp_instructions_per_second: f64,
    pub threads: usize,
    pub simd: String,
    /// `None` if the system does not report it.
    pub peak_memory_mib: Option<f64>,
}

impl Outcome {
    /// Lets `issue` give the GPU its work, and runs that to its end.
    pub fn measure(gpu: &mut Gpu, issue: impl FnOnce(&mut Gpu) -> Result<()>) -> Result<Self> {
        let started = Instant::now();
        issue(gpu)?;
        gpu.synchronize()?;
        Ok(Self::taking(gpu, started.elapsed()))
    }

    /// All that `gpu` has finished.
    pub fn new(gpu: &mut Gpu) -> Self {
        let (running, _) = gpu.driver().host_time();
        Self::taking(gpu, running)
    }

    /// Writes as a stream, since a million launches make gigabytes of JSON.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        serde_json::to_writer_pretty(&mut out, self)?;
        writeln!(out)?;
        out.flush()
    }

    /// What [`Self::write_json`] writes.
    pub fn json(&self) -> String {
        let mut bytes = Vec::new();
        self.write_json(&mut bytes).expect("results have no map with keys that are not text");
        String::from_utf8(bytes).expect("JSON is UTF-8")
    }

    fn taking(gpu: &mut Gpu, busy: Duration) -> Self {
        let (_, divisible) = gpu.driver().host_time();
        let (report, seconds) = (gpu.driver().history(), busy.as_secs_f64().max(1e-9));
        let instructions: u64 =
            report.kernels.iter().map(|kernel| kernel.record.warp_instructions).sum();
        let defects = gpu.driver().defects().to_vec();
        let series = gpu.driver().series().cloned().unwrap_or_else(|| Series::new(None));
        let (versions, options) = (Versions::of(gpu), gpu.options());
        let host = Host {
            seconds,
            serial_seconds: busy.saturating_sub(divisible).as_secs_f64(),
            warp_instructions_per_second: instructions as f64 / seconds,
            threads: options.jobs,
            simd: options.simd.to_string(),
            peak_memory_mib: peak_memory_mib(),
        };
        Self {
            report,
            functional: options.functional,
            checks: Vec::new(),
            errors: defects.iter().map(Problem::from).collect(),
            warnings: Vec::new(),
            defects,
            versions,
            series,
            host,
            device: gpu.device().clone(),
        }
    }
}

fn peak_memory_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kib / 1024.0)
}
