//! `fermisim debug`

use super::options::{CompileOptions, DeviceOptions, EngineOptions};
use super::probes::ProbeOptions;
use crate::cli::debugger::{self, Prompt};
use crate::workload::Workload;
use crate::{Error, Gpu, Result};
use fermisim_sim::probe::Probes;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "At the prompt, `help` lists the commands.")]
pub struct Arguments {
    /// A workload file, or the name of a built-in example
    workload: String,
    #[command(flatten)]
    device: DeviceOptions,
    /// Run the commands in this file, then quit
    #[arg(short = 'x', long, visible_alias = "command", value_name = "FILE")]
    script: Option<PathBuf>,
    /// Run this command, after the script, then quit; may be repeated
    #[arg(short, long, value_name = "COMMAND")]
    ex: Vec<String>,
    /// After those, prompt for more
    #[arg(short, long)]
    interactive: bool,
    #[command(flatten)]
    probes: ProbeOptions,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    compile: CompileOptions,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.engine.sample {
        return Err(Error::input("the debugger shows every cycle, so it cannot `--sample`"));
    }
    let (device, workload) = (arguments.device.resolve()?, Workload::find(&arguments.workload)?);
    let workload = workload.compiled_with(arguments.compile.resolve(&device));
    let console = Prompt::new(arguments.script.as_deref(), &arguments.ex, arguments.interactive)?;
    let mut options = arguments.engine.resolve();
    options.jobs = 1;
    let probes = arguments.probes.add_to(Probes::default());
    debugger::run(&workload, console, probes, || Gpu::with_options(&device, &options))
}
