//! How to simulate.

use super::choice::Launches;
use crate::base::{Error, Result};
use crate::chip::{Fidelity, Limits};
use crate::device::Device;
use fermisim_warp::{Level, Simd};
use std::sync::LazyLock;

/// How to simulate. None of `jobs` and `simd` changes any result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Threads that run SMs. The default is one for each core.
    pub jobs: usize,
    /// The default is the best that the processor has.
    pub simd: Simd,
    /// Compute values alone, with no timing.
    pub functional: bool,
    /// Time only a part of long runs, and estimate the rest. All values are still computed.
    pub sample: bool,
    /// Time only these launches, and compute the values of the others.
    pub kernels: Option<Launches>,
    /// Fail once kernels have run for this many shader cycles in all. [`Gpu::partial_report`](crate::Gpu::partial_report) has
    /// the figures until then.
    pub max_cycles: Option<u64>,
    /// The same, once they have issued this many warp instructions.
    pub max_instructions: Option<u64>,
    /// Spill to local memory above this many registers a thread, like `--maxrregcount`.
    pub max_registers: Option<u32>,
    /// Let a load just outside its memory, and a store to an allocation's padding, pass with a
    /// warning, as hardware lets them. By default they are faults.
    pub forgiving: bool,
    /// Take the plain path through an SM, one lane and one instruction at a time. Tests compare the
    /// shortcuts with it.
    #[doc(hidden)]
    pub no_shortcuts: bool,
    /// Start all of `jobs` even on fewer cores, so that tests can try many threads on any machine.
    #[doc(hidden)]
    pub exceed_cores: bool,
}

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: *CORES,
            simd: Simd::best(),
            functional: false,
            sample: false,
            kernels: None,
            max_cycles: None,
            max_instructions: None,
            max_registers: None,
            forgiving: false,
            no_shortcuts: false,
            exceed_cores: false,
        }
    }
}

impl Options {
    pub(super) fn fidelity(&self) -> Fidelity {
        match (self.functional, self.sample) {
            (true, _) => Fidelity::Functional,
            (_, true) => Fidelity::Sampled,
            _ => Fidelity::Exact,
        }
    }

    pub(super) fn limits(&self) -> Limits {
        Limits { cycles: self.max_cycles, instructions: self.max_instructions }
    }

    /// The options in force on `device`, and the SIMD level that they ask for.
    pub(super) fn resolve(&self, device: &Device) -> Result<(Self, Level)> {
        let simd = if self.no_shortcuts { Simd::Scalar } else { self.simd };
        let level = Level::new(simd).ok_or_else(|| {
            Error::input(format!("this processor lacks {simd}")).hint("`portable` runs everywhere")
        })?;
        if self.max_registers == Some(0) {
            return Err(Error::input("the register limit (`--maxrregcount`) must be at least 1"));
        }
        if self.functional && self.sample {
            let message = "`--sample` estimates times, and `--functional` leaves them out";
            return Err(Error::input(message).hint("choose one of the two"));
        }
        if self.functional && self.kernels.is_some() {
            let message = "`--kernels` chooses launches to time, and `--functional` times none";
            return Err(Error::input(message).hint("choose one of the two"));
        }
        let cores = if self.exceed_cores { usize::MAX } else { *CORES };
        let jobs = self.jobs.clamp(1, cores.min(device.sms as usize));
        Ok((Self { jobs, simd, ..self.clone() }, level))
    }
}
