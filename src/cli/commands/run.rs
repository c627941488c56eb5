//! `fermisim run`

use super::options::{CompileOptions, DeviceOptions, EngineOptions, RunOptions, split_pair};
use super::outputs::{OutputOptions, Outputs};
use super::probes::{self, ProbeOptions};
use crate::build_error::unset_variables;
use crate::cli::{progress, terminal};
use crate::files::NewFile;
use crate::outcome::{Outcome, Problem};
use crate::replay::Recording;
use crate::workload::Workload;
use crate::{Gpu, Result};
use std::path::Path;

#[derive(clap::Args)]
pub struct Arguments {
    /// A workload file, or the name of a built-in example (see `fermisim examples`)
    workload: String,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    probes: ProbeOptions,
    /// Write a buffer's final contents, raw little-endian or by suffix as .npy; may be repeated
    #[arg(long, value_name = "BUFFER=FILE")]
    dump: Vec<String>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    compile: CompileOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (device, workload) = (arguments.device.resolve()?, Workload::find(&arguments.workload)?);
    let workload =
        workload.compiled_with(arguments.probes.add_to_build(arguments.compile.resolve(&device)));
    let mut dumps = Vec::new();
    for dump in &arguments.dump {
        let (buffer, file) = split_pair(dump, "--dump", "y=y.npy")?;
        workload.check_buffer_name(buffer)?;
        dumps.push((buffer, file, NewFile::create(Path::new(file))?));
    }
    let outputs = arguments.output.open()?;
    let mut options = arguments.engine.resolve();
    options.functional = arguments.run.functional;

    let mut gpu = Gpu::with_options(&device, &options)?;
    gpu.driver().attach(arguments.probes.add_to(outputs.probes()));
    let recording = arguments.run.start_recording(&mut gpu)?;
    let simulated = simulate(&workload, &mut gpu, &outputs, recording, dumps);
    let outcome = match simulated {
        Ok(outcome) => outcome,
        Err(error) => return Err(outputs.fail(error, &mut gpu, &workload.sources())),
    };
    outputs.write(&outcome, &mut gpu, &workload.sources())?;
    arguments.probes.warn_if_unused(&outcome);
    probes::verdict(&outcome)?;
    outcome.checks.into_iter().find_map(|check| check.failure).map_or(Ok(()), Err)
}

/// Each of `dumps` is a buffer's name, a file's, and that file.
fn simulate(
    workload: &Workload,
    gpu: &mut Gpu,
    outputs: &Outputs,
    recording: Option<Recording>,
    dumps: Vec<(&str, &str, NewFile)>,
) -> Result<Outcome> {
    let buffers = workload.set_up(gpu)?;
    let shown = progress::show(gpu);
    let outcome = Outcome::measure(gpu, |gpu| workload.issue(gpu, &buffers));
    drop(shown);
    outputs.pass_on_printed(gpu)?;
    let mut warnings = gpu.take_warnings();
    if outcome.is_ok() {
        warnings.extend(gpu.driver().heap_leaks());
        warnings.extend(gpu.driver().unmatched_choices());
    }
    warnings.iter().for_each(terminal::show_warning);
    warnings.extend(unset_variables());
    for defect in gpu.driver().defects() {
        terminal::warn(&format!("error: {}", defect.error));
    }
    let mut outcome = outcome?;
    if let Some(recording) = recording {
        recording.finish(gpu)?;
    }
    for (buffer, name, file) in dumps {
        buffers.dump(gpu, buffer, name, file)?;
    }
    outcome.checks = workload.check(gpu, &buffers)?;
    let failures = outcome.checks.iter().filter_map(|check| check.failure.as_ref());
    outcome.errors.extend(failures.map(Problem::from));
    outcome.warnings.extend(warnings.iter().map(Problem::from));
    Ok(outcome)
}
