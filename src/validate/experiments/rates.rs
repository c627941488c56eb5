//! Rates of the whole chip, and of its link to the host.

use super::Bench;
use crate::{Launch, Result, Stream};
use serde::Deserialize;

/// `BLOCK` in `rates.cu`.
const BLOCK: u32 = 256;

/// A kernel of `rates.cu`, or of another `module` whose kernels take the same arguments.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    module: Option<String>,
    kernel: String,
    blocks: u32,
    #[serde(default)]
    argument: u32,
    /// The bytes or operations that each thread counts for.
    work: u32,
    /// The words of input and of output that each thread needs, if more than one.
    #[serde(default)]
    words: u32,
    #[serde(default)]
    warmed: bool,
}

impl Rate {
    /// Billions of bytes or operations a second.
    pub(super) fn run(&self, bench: &mut Bench) -> Result<f64> {
        let kernel = bench.kernel(self.module.as_deref().unwrap_or("rates"), &self.kernel)?;
        let threads = u64::from(self.blocks * BLOCK);
        let bytes = 4 * threads * u64::from(self.words.max(1));
        let (input, output) = (bench.gpu.allocate("in", bytes)?, bench.gpu.allocate("out", bytes)?);
        let launch = Launch::new(self.blocks, BLOCK).arg(input).arg(output).arg(self.argument);
        let us = bench.time_in_loop(&kernel, &launch, self.warmed)?;
        Ok(threads as f64 * f64::from(self.work) / us / 1000.0)
    }
}

/// Microseconds from the call to the start, on an idle device.
pub fn launch_latency(bench: &mut Bench) -> Result<f64> {
    let kernel = bench.kernel("rates", "nothing")?;
    bench.gpu.launch(&kernel, &Launch::new(1, 1))?;
    Ok(bench.gpu.report()?.kernels[0].start_us)
}

/// MiB a second to the device, in a copy of 32 MiB.
pub fn transfer(bench: &mut Bench, pinned: bool) -> Result<f64> {
    let (gpu, bytes) = (&mut bench.gpu, 32 << 20);
    let (to, from) = (gpu.allocate("device", bytes)?, gpu.allocate_host("host", bytes)?);
    if pinned {
        gpu.copy(to, from, bytes, Stream::DEFAULT)?;
    } else {
        gpu.copy_pageable(to, from, bytes, Stream::DEFAULT)?;
    }
    Ok(32.0 / bench.now_us()? * 1e6)
}
