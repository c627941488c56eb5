//! The experiments' host side. Their kernels are in `validation/kernels/`.

mod chains;
mod chase;
mod kernels;
mod programs;
mod rates;
mod suite;
mod sweeps;

use crate::{Device, Error, ErrorKind, Gpu, Kernel, Launch, Module, Options, Result};
use include_dir::{Dir, include_dir};
use serde::Deserialize;

static KERNELS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/validation/kernels");

#[derive(Deserialize)]
#[serde(tag = "experiment", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Experiment {
    Latency { kernel: String },
    Throughput { kernel: String, threads: u32 },
    ThreadsForPeak { kernel: String },
    Divergence { paths: u32 },
    Chase { kernel: String, bytes: u64, stride: u64 },
    Capacity { kernel: String, from: u64, stride: u64 },
    BankConflicts { stride: u32 },
    Rate(rates::Rate),
    Sweep(sweeps::Sweep),
    Texels { side: u32, hops: u32 },
    StridedSum,
    Suite(suite::Suite),
    MatrixSum { block: [u32; 2], sample: u32 },
    Launch,
    Transfer { pinned: bool },
    Reduction(kernels::Reduction),
    Transpose(kernels::Transpose),
    Product(kernels::Product),
    Nbody(kernels::Nbody),
    Histogram(programs::Histogram),
    Chunks(programs::Chunks),
    Overlap(programs::Overlap),
}

/// Whether long experiments run a sample of their work, or all of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Sample,
    Full,
}

impl Experiment {
    pub fn run(&self, device: &Device, size: Size) -> Result<f64> {
        // Rows run side by side, so each gets one thread.
        let mut options = Options::default();
        options.jobs = 1;
        let bench = &mut Bench { gpu: Gpu::with_options(device, &options)?, size };
        match self {
            Self::Latency { kernel } => chains::latency(bench, kernel),
            Self::Throughput { kernel, threads } => chains::throughput(bench, kernel, *threads),
            Self::ThreadsForPeak { kernel } => chains::threads_for_peak(bench, kernel),
            Self::Divergence { paths } => chains::divergence(bench, *paths),
            Self::Chase { kernel, bytes, stride } => chase::latency(bench, kernel, *bytes, *stride),
            Self::Capacity { kernel, from, stride } => {
                chase::capacity(bench, kernel, *from, *stride)
            }
            Self::BankConflicts { stride } => chase::bank_conflicts(bench, *stride),
            Self::Rate(rate) => rate.run(bench),
            Self::Sweep(sweep) => sweep.run(bench),
            Self::Texels { side, hops } => sweeps::texels(bench, *side, *hops),
            Self::StridedSum => sweeps::strided_sum(bench),
            Self::Suite(suite) => suite.run(bench),
            Self::MatrixSum { block, sample } => sweeps::matrix_sum(bench, *block, *sample),
            Self::Launch => rates::launch_latency(bench),
            Self::Transfer { pinned } => rates::transfer(bench, *pinned),
            Self::Reduction(reduction) => reduction.run(bench),
            Self::Transpose(transpose) => transpose.run(bench),
            Self::Product(product) => product.run(bench),
            Self::Nbody(nbody) => nbody.run(bench),
            Self::Histogram(histogram) => histogram.run(bench),
            Self::Chunks(chunks) => chunks.run(bench),
            Self::Overlap(overlap) => overlap.run(bench),
        }
    }
}

/// A fresh GPU, and the ways in which experiments time it.
struct Bench {
    gpu: Gpu,
    size: Size,
}

impl Bench {
    fn module(&mut self, name: &str) -> Result<Module> {
        let file_name = format!("{name}.ptx");
        let ptx = KERNELS.get_file(&file_name).and_then(|file| file.contents_utf8());
        self.gpu.load(&file_name, ptx.expect("the experiments' PTX is built in"))
    }

    fn kernel(&mut self, module: &str, name: &str) -> Result<Kernel> {
        self.module(module)?.kernel(name)
    }

    /// One part in how many of the work to run, given the row's `sample`.
    fn part(&self, sample: u32) -> u32 {
        if self.size == Size::Full { 1 } else { sample.max(1) }
    }

    /// The time at which all work so far has ended.
    fn now_us(&mut self) -> Result<f64> {
        Ok(self.gpu.report()?.time_us)
    }

    /// The microseconds for which one launch runs.
    fn time(&mut self, kernel: &Kernel, launch: &Launch) -> Result<f64> {
        self.gpu.launch(kernel, launch)?;
        Ok(self.gpu.report()?.kernels.last().map_or(0.0, |last| last.end_us - last.start_us))
    }

    /// Authors time a loop of launches, in which each finds L2 as the last left it. That matters
    /// only for small problems, which ask to be `warmed`.
    fn time_in_loop(&mut self, kernel: &Kernel, launch: &Launch, warmed: bool) -> Result<f64> {
        if warmed {
            self.gpu.launch(kernel, launch)?;
        }
        self.time(kernel, launch)
    }

    /// Runs one block of a kernel that leaves each thread's two readings of the clock in its first
    /// argument, and returns the cycles from the first start to the last stop.
    fn clock(
        &mut self,
        kernel: &Kernel,
        threads: u32,
        add_arguments: impl FnOnce(Launch) -> Launch,
    ) -> Result<f64> {
        let clocks = self.gpu.allocate("clocks", 8 * u64::from(threads) + 4)?;
        self.gpu.launch(kernel, &add_arguments(Launch::new(1, threads).arg(clocks)))?;
        let clocks = self.gpu.read::<[u32; 2]>(clocks, threads as usize)?;
        // The counter wraps, so readings are compared by their distance from one of them.
        let since = |reading: u32| reading.wrapping_sub(clocks[0][0]) as i32;
        let start = clocks.iter().map(|&[start, _]| since(start)).min().unwrap_or(0);
        let stop = clocks.iter().map(|&[_, stop]| since(stop)).max().unwrap_or(0);
        Ok(f64::from(stop) - f64::from(start))
    }
}

/// A time means nothing if the kernel did not do its job.
fn ensure_correct(is_correct: bool, kernel: &str) -> Result<()> {
    if is_correct {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Fault, format!("`{kernel}` gave a wrong result")))
    }
}
