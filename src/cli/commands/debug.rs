//! `fermisim debug`

use super::exec::{Leniency, exit_code};
use super::options::{DeviceOptions, EngineOptions, ProgramOptions};
use super::probes::ProbeOptions;
use crate::build_error::from_toolchain;
use crate::cli::debugger::{self, Prompt};
use crate::files;
use crate::sources::Sources;
use crate::workload::Workload;
use crate::{Error, Gpu, Result};
use fermisim_runtime::LIBRARY;
use fermisim_sim::probe::Probes;
use fermisim_toolchain::compiler::is_device_source;
use fermisim_toolchain::{BuildOptions, Variables};
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

#[derive(clap::Args)]
#[command(after_help = "At the prompt, `help` lists the commands.")]
pub struct Arguments {
    /// A program's source files, or its executable; or a workload file, or a built-in example
    #[arg(required = true, value_name = "PROGRAM|WORKLOAD")]
    subject: Vec<PathBuf>,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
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
    /// Give the program this file as its standard input
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    probes: ProbeOptions,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    build: ProgramOptions,
}

/// Whether `path` is source code, an object file, an executable or a script.
fn is_program(path: &Path, build: &BuildOptions) -> bool {
    let mut start = [0; 4];
    let is_read = path.is_file()
        && files::open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok());
    build.language_of(path).is_some()
        || (is_read && (start == *b"\x7fELF" || start.starts_with(b"#!")))
}

fn needs_source(hint: &str) -> Error {
    Error::input("`-G` is for source code, and this has been compiled already").hint(hint)
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    if arguments.engine.sample {
        return Err(Error::input("the debugger shows every cycle, so it cannot `--sample`"));
    }
    let device = arguments.device.resolve()?;
    device.refuse_radeon("the debugger")?;
    let mut build = arguments.build.resolve(&device);
    build.variables = build.variables.max(Variables::Described);
    let workload = match &arguments.subject[..] {
        [only] if !is_program(only, &build) => Some(Workload::find(&only.to_string_lossy())?),
        _ => None,
    };
    if workload.is_some() && (!arguments.args.is_empty() || arguments.stdin.is_some()) {
        return Err(Error::input("a workload takes neither arguments nor `--stdin`"));
    }
    let console = Prompt::new(arguments.script.as_deref(), &arguments.ex, arguments.interactive)?;
    let mut options = arguments.engine.resolve();
    (options.jobs, options.forgiving) = (1, workload.is_none() && !arguments.leniency.strict);
    let (mut gpu, probes) =
        (Gpu::with_options(&device, &options)?, arguments.probes.add_to(Probes::default()));
    if let Some(workload) = workload {
        let is_kept = build.variables == Variables::Kept;
        let workload = workload.compiled_with(build);
        let is_ptx = |(name, _): (String, String)| !is_device_source(Path::new(&name));
        if is_kept
            && workload.module_text(crate::workload::generation(&device))?.is_some_and(is_ptx)
        {
            return Err(needs_source(
                "make a `.cu` or `.cl` file the workload's `module`; \
                 for an example, debug the copy that `fermisim examples --copy` makes",
            ));
        }
        return debugger::attach(&mut gpu, console, workload.sources(), probes)
            .run_workload(&workload, gpu);
    }
    let has_source = arguments.subject.iter().any(|path| build.language_of(path).is_some());
    if build.variables == Variables::Kept && !has_source {
        return Err(needs_source("build the program with `fermisim cc -G`"));
    }
    let prepared = fermisim_toolchain::prepare_program(&arguments.subject, &build, &LIBRARY);
    let mut program = prepared.map_err(from_toolchain)?;
    program.args(&arguments.args).stdin(match &arguments.stdin {
        Some(path) => files::open(path)?.into(),
        // The program would read ahead, and take commands that are meant for the debugger.
        None if console.reads_pipe() => Stdio::null(),
        None => Stdio::inherit(),
    });
    let session = debugger::attach(&mut gpu, console, Sources::beside(&arguments.subject), probes);
    let kernels = build.for_run_time(&arguments.subject);
    session.run_program(program, gpu, arguments.leniency.real_clocks, kernels, exit_code)
}
