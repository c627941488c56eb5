//! `fermisim replay`

use super::options::{DeviceOptions, EngineOptions};
use super::outputs::OutputOptions;
use crate::Result;
use crate::cli::{progress, terminal};
use crate::replay::{gpu_for, open, simulate};
use crate::sources::Sources;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A trace from `--record`, one in the text form, or Accel-Sim's kernelslist.g
    trace: PathBuf,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (device, outputs) = (arguments.device.resolve()?, arguments.output.open()?);
    let trace = open(&arguments.trace, terminal::note)?;
    let mut gpu = gpu_for(&trace, &device, arguments.engine.resolve())?;
    gpu.driver().attach(outputs.probes());
    let (shown, sources) = (progress::show(&mut gpu), Sources::beside([&arguments.trace]));
    let simulated = simulate(&trace, &mut gpu, terminal::show_warning);
    drop(shown);
    match simulated {
        Ok(outcome) => outputs.write(&outcome, &mut gpu, &sources),
        Err(error) => Err(outputs.fail(error, &mut gpu, &sources)),
    }
}
