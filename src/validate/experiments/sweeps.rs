//! The kernels of `sweeps.cu`, in the sizes that SHOC and Cheng et al. use.

use super::{Bench, ensure_correct};
use crate::{ChannelType, Launch, Result, Texture, TextureLayout};
use serde::Deserialize;

/// Reads or writes of global or shared memory.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    kernel: String,
    block: u32,
    turns: u32,
    threads: Option<u32>,
}

impl Sweep {
    /// `THREADS` and `TURN` in `sweeps.cu`.
    const THREADS: u32 = 32768;
    const TURN: u32 = 16;
    const WORDS: u32 = 1 << 24;

    /// GB/s that the threads ask for.
    pub(super) fn run(&self, bench: &mut Bench) -> Result<f64> {
        let (kernel, bytes) = (bench.kernel("sweeps", &self.kernel)?, 4 * u64::from(Self::WORDS));
        let (input, output) = (bench.gpu.allocate("in", bytes)?, bench.gpu.allocate("out", bytes)?);
        let threads = self.threads.unwrap_or(Self::THREADS);
        let launch = Launch::new(threads / self.block, self.block).arg(input).arg(output);
        let us = bench.time(&kernel, &launch.arg(Self::WORDS).arg(self.turns))?;
        Ok(4.0 * f64::from(threads * Self::TURN) * f64::from(self.turns) / us / 1000.0)
    }
}

/// GB/s of scattered fetches from a square array of `float4`, by a thread for each texel.
pub fn texels(bench: &mut Bench, side: u32, hops: u32) -> Result<f64> {
    let (module, count) = (bench.module("sweeps")?, side * side);
    let array = bench.gpu.upload("array", &[1.0_f32; 4].repeat(count as usize))?;
    let mut texture = Texture::new(array, TextureLayout::Array, [side, side, 0], ChannelType::F32);
    texture.channels = 4;
    bench.gpu.bind_texture(&module, "square", &texture)?;
    let sums = bench.gpu.allocate("sums", 4 * u64::from(count))?;
    let launch = Launch::new([side / 16, side / 8], [16, 8]).arg(sums).arg(side).arg(hops);
    let us = bench.time(&module.kernel("read_texels")?, &launch)?;
    let sums = bench.gpu.read::<f32>(sums, count as usize)?;
    ensure_correct(sums == [hops as f32].repeat(count as usize), "read_texels")?;
    Ok(16.0 * f64::from(count) * f64::from(hops) / us / 1000.0)
}

/// GB/s of a sum of 32 MiB by 64 blocks.
pub fn strided_sum(bench: &mut Bench) -> Result<f64> {
    const COUNT: u32 = 1 << 23;
    const BLOCKS: u32 = 64;
    /// `SUM_BLOCK` in `sweeps.cu`.
    const BLOCK: u32 = 256;
    let kernel = bench.kernel("sweeps", "strided_sum")?;
    let input = bench.gpu.upload("ones", &[1.0_f32].repeat(COUNT as usize))?;
    let sums = bench.gpu.allocate("sums", 4 * u64::from(BLOCKS))?;
    let us = bench.time(&kernel, &Launch::new(BLOCKS, BLOCK).arg(input).arg(sums).arg(COUNT))?;
    let sums = bench.gpu.read::<f32>(sums, BLOCKS as usize)?;
    ensure_correct(sums == [(COUNT / BLOCKS) as f32; BLOCKS as usize], "strided_sum")?;
    Ok(4.0 * f64::from(COUNT) / us / 1000.0)
}

/// Milliseconds to add two square matrices, an element to a thread.
pub fn matrix_sum(bench: &mut Bench, block: [u32; 2], sample: u32) -> Result<f64> {
    const SIDE: u32 = 16384;
    /// Three whole matrices would fill the board, so even a full run takes one part in this many.
    const FEWEST_PARTS: u32 = 8;
    let kernel = bench.kernel("sweeps", "add_matrices")?;
    let part = bench.part(sample).max(FEWEST_PARTS);
    let rows = SIDE / part;
    let count = (SIDE * rows) as usize;
    let a = bench.gpu.upload("a", &[1.0_f32].repeat(count))?;
    let b = bench.gpu.upload("b", &[2.0_f32].repeat(count))?;
    let sum = bench.gpu.allocate("sum", 4 * count as u64)?;
    let launch = Launch::new([SIDE / block[0], rows / block[1]], block).arg(a).arg(b).arg(sum);
    let us = bench.time(&kernel, &launch.arg(SIDE).arg(rows))?;
    ensure_correct(bench.gpu.read::<f32>(sum, count)? == [3.0].repeat(count), "add_matrices")?;
    Ok(us * f64::from(part) / 1000.0)
}
