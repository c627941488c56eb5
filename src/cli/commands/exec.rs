//! `fermisim exec`

use super::options::{DeviceOptions, EngineOptions, ProgramOptions, RunOptions};
use super::outputs::OutputOptions;
use super::probes::{self, ProbeOptions};
use crate::build_error::{from_toolchain, unset_variables};
use crate::cli::{progress, terminal};
use crate::files;
use crate::outcome::{Outcome, Problem};
use crate::sources::Sources;
use crate::{Error, Gpu, Result};
use fermisim_runtime::{Finished, LIBRARY, Settings};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Source files, one of them with a main(); or a program or script that uses CUDA or OpenCL
    #[arg(required = true)]
    program: Vec<PathBuf>,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    probes: ProbeOptions,
    #[command(flatten)]
    leniency: Leniency,
    /// Given by a program from `fermisim cc` as it starts itself again under the simulator
    #[arg(long, hide = true)]
    started_directly: bool,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    build: ProgramOptions,
}

// How far a program is spared the ways in which a simulator differs from a board.
#[derive(clap::Args)]
pub struct Leniency {
    /// Allow no near misses: of an access and its memory, or of a block and the register file
    #[arg(long)]
    pub strict: bool,
    /// Let the program's clocks show how long simulating takes, not how long the GPU would
    #[arg(long)]
    pub real_clocks: bool,
}

/// A program may read any file that an argument names, as in `a.txt`, `--input=a.txt` or `-ia.txt`.
pub fn note_inputs(files: &[PathBuf], args: &[OsString]) -> Result<()> {
    files::note_inputs(files)?;
    for word in args.iter().map(|word| word.as_bytes()) {
        let value = word.splitn(2, |&byte| byte == b'=').nth(1);
        let joined = word.strip_prefix(b"-").and_then(|option| option.get(1..));
        files::note_inputs(
            [Some(word), value, joined].into_iter().flatten().map(OsStr::from_bytes),
        )?;
    }
    Ok(())
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let device = arguments.device.resolve()?;
    note_inputs(&arguments.program, &arguments.args)?;
    files::note_inputs(["/dev/stdin"])?;
    let outputs = arguments.output.open()?.beside_a_program();
    let mut options = arguments.engine.resolve();
    (options.functional, options.forgiving) =
        (arguments.run.functional, !arguments.leniency.strict);
    let mut gpu = Gpu::with_options(&device, &options)?;
    gpu.driver().attach(arguments.probes.add_to(outputs.probes()));
    let recording = arguments.run.start_recording(&mut gpu)?;
    let sources = Sources::beside(&arguments.program);
    let build = arguments.probes.add_to_build(arguments.build.resolve(&device));
    let prepared = fermisim_toolchain::prepare_program(&arguments.program, &build, &LIBRARY);
    let mut program = match prepared {
        Ok(program) => program,
        Err(error) => return Err(outputs.fail(from_toolchain(error), &mut gpu, &sources)),
    };
    files::note_inputs([program.get_program()])?;
    files::note_compiler_inputs()?;
    program.args(&arguments.args);

    let shown = progress::show(&mut gpu);
    let settings = Settings {
        real_clocks: arguments.leniency.real_clocks,
        console: shown.bar.clone(),
        is_debugged: false,
        kernels: build.for_run_time(&arguments.program),
    };
    let Finished { status, mut gpu, errors, warnings, is_complete } =
        fermisim_runtime::run(program, gpu, settings)?;
    drop(shown);
    outputs.pass_on_printed(&mut gpu)?;
    match recording {
        Some(recording) if is_complete => recording.finish(&mut gpu)?,
        Some(_) => {
            terminal::warn("warning: no trace was written, since not all work ran to its end")
        }
        None => {}
    }
    let mut outcome = Outcome::new(&mut gpu);
    outcome.errors.extend(errors.iter().map(Problem::from));
    outcome
        .warnings
        .extend(warnings.into_iter().chain(unset_variables()).map(|each| Problem::from(&each)));
    match arguments.started_directly {
        true => outputs.write_if_used(&outcome, &mut gpu, &sources)?,
        false => outputs.write(&outcome, &mut gpu, &sources)?,
    }
    arguments.probes.warn_if_unused(&outcome);
    let verdict =
        probes::verdict(&outcome).inspect_err(|error| terminal::warn(&format!("error: {error}")));
    // The device stays locked, and the system frees it sooner as this process ends.
    std::mem::forget(gpu);
    let was_stopped = errors.iter().any(Error::is_limit);
    let code = exit_code(status);
    Ok(if was_stopped || (verdict.is_err() && code == 0) { 1 } else { code })
}

/// As a shell gives it: a program's own code, or 128 plus the signal that killed it.
pub fn exit_code(status: std::process::ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
