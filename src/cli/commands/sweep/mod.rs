//! `fermisim sweep`

mod plot;
mod points;
mod program;
mod results;
mod rows;
mod subjects;
mod values;

use super::exec::Leniency;
use super::options::{EngineOptions, ProgramOptions};
use crate::cli::terminal;
use crate::files::{self, Destination};
use crate::{Device, Error, ErrorKind, Gpu, Options, Result};
use fermisim_toolchain::BuildOptions;
use indicatif::ProgressBar;
use plot::PlotOptions;
use points::{Point, Shard, Space};
use program::Program;
use rayon::prelude::*;
use results::{Format, Results};
use rows::{Grouping, Layout, Row, Status};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, Once, PoisonError};
use subjects::Prepared;

const EXAMPLES: &str = "\
Examples:
  fermisim sweep matmul --device 8800gtx,gtx280 --set registers=8192,16384 --set sms=8..32:8 -o out.csv
  fermisim sweep program.cu -D TILE=8,16,32 --device gtx280,gtx480 --plot tiles.svg -- its arguments";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("defines", |it| it.value_name("NAME[=VALUES]").help("Define a macro; several values, as for `--set`, make it an axis")))]
pub struct Arguments {
    /// Programs, workload files, built-in examples or traces. Quote a program with its own files and arguments
    #[arg(required = true)]
    subjects: Vec<String>,
    /// Arguments for all the programs
    #[arg(last = true)]
    args: Vec<OsString>,
    /// Boards or device files, with commas between, or `all`; may be repeated
    #[arg(short, long, visible_alias = "devices", value_delimiter = ',', default_values_t = [files::default_device()])]
    device: Vec<String>,
    /// Values of a parameter: `A,B,C`, `FIRST..LAST` or `FIRST..LAST:STEP`; may be repeated
    #[arg(long, value_name = "KEY=VALUES")]
    set: Vec<String>,
    /// What a row sums up
    #[arg(long, value_enum, default_value = "run")]
    by: Grouping,
    /// Write to this file as points finish. If it holds a part of this sweep, do only the rest
    #[arg(short, long, visible_alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format [default: by the file's suffix, else csv]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The same as `--format jsonl`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Do only every Nth point. I may run from 0 to N-1 or from 1 to N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Given by a sweep as it starts itself again for one point of a program
    #[arg(long, hide = true, num_args = 2, value_names = ["NUMBER", "JOBS"])]
    point: Vec<usize>,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    plot: PlotOptions,
    #[command(flatten)]
    build: ProgramOptions,
}

impl Arguments {
    fn build_options(&self, space: &Space, variant: usize, device: &Device) -> BuildOptions {
        let mut build = self.build.clone();
        build.compile.defines = space.macros(variant);
        build.resolve(device)
    }

    fn layout(&self, sweep: String) -> Layout {
        Layout { grouping: self.by, is_sampled: self.engine.sample, sweep }
    }
}

struct Sweep<'a> {
    command_line: &'a [OsString],
    space: &'a Space,
    subjects: Vec<Prepared>,
    layout: Layout,
    /// Most points would give the same warning, with other numbers.
    first_warning: Once,
}

pub fn run(arguments: &Arguments, command_line: &[OsString]) -> Result<()> {
    let Arguments { subjects, device, set, build, .. } = arguments;
    let space = Space::new(subjects, device, set, &build.compile.defines)?;
    if let [number, jobs] = arguments.point[..] {
        return run_program(arguments, &space, &space.point(number)?, jobs);
    }
    let sweep = Sweep::prepare(arguments, command_line, &space)?;
    let destination = arguments.output.as_deref().map(Destination::claim).transpose()?;
    let columns = sweep.layout.columns(&space.point(0)?)?;
    let plot = arguments.plot.open(&subjects[0], space.columns(), &columns)?;
    files::note_compiler_inputs()?;
    let format = arguments.format.or(arguments.json.then_some(Format::Jsonl));
    let results = Results::open(destination, format, columns, &sweep.layout.sweep)?;

    let is_ours = |&number: &usize| {
        arguments.shard.is_none_or(|shard| shard.has(number as u64)) && !results.has(number as u64)
    };
    let remaining: Vec<usize> = (0..space.points()).filter(is_ours).collect();
    let results = sweep.run(remaining, arguments.engine.resolve(), results)?;
    let verdict = verdict(&results);
    let drawn = plot.map_or(Ok(()), |plot| plot.draw(results.rows(), arguments.engine.sample));
    results.finish().and(drawn).and(verdict)
}

impl<'a> Sweep<'a> {
    fn prepare(
        arguments: &Arguments,
        command_line: &'a [OsString],
        space: &'a Space,
    ) -> Result<Self> {
        let mut devices = BTreeMap::new();
        for number in (0..space.points()).step_by(space.variants()) {
            let Point { device, .. } = space.point(number)?;
            devices.entry(crate::workload::generation(&device)).or_insert(device);
        }
        let devices: Vec<Device> = devices.into_values().collect();
        let EngineOptions { sample, kernels, max_cycles, max_instructions, maxrregcount, .. } =
            &arguments.engine;
        let Leniency { strict, real_clocks } = arguments.leniency;
        let settings =
            (sample, kernels, max_cycles, max_instructions, maxrregcount, strict, real_clocks);
        let version = env!("CARGO_PKG_VERSION");
        let mut identity = Sha256::new_with_prefix(format!(
            "{version}{settings:?}{:?}{}",
            arguments.by,
            space.identity()
        ));
        let mut subjects = Vec::new();
        for name in &arguments.subjects {
            let (subject, fingerprint) = subjects::prepare(name, arguments, space, &devices)?;
            identity.update(fingerprint);
            subjects.push(subject);
        }
        if !arguments.args.is_empty()
            && !subjects.iter().any(|it| matches!(it, Prepared::Program(_)))
        {
            return Err(Error::input(
                "there are arguments after `--`, and no program to take them",
            ));
        }
        let layout =
            arguments.layout(format!("s{}", hex::encode(identity.finalize()))[..12].into());
        Ok(Self { command_line, space, subjects, layout, first_warning: Once::new() })
    }

    fn run(&self, points: Vec<usize>, mut options: Options, results: Results) -> Result<Results> {
        // Whole points in parallel beat one point's SMs in parallel, while there are enough of them.
        let threads = options.jobs.min(points.len()).max(1);
        options.jobs /= threads;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|error| Error::input(format!("cannot start {threads} threads: {error}")))?;
        let (results, bar) = (Mutex::new(results), ProgressBar::new(points.len() as u64));
        let finished = pool.install(|| {
            points.into_iter().par_bridge().try_for_each(|number| {
                let point = self.space.point(number)?;
                let rows = self.rows(&point, &options)?;
                self.subjects[point.subject].check_unchanged()?;
                bar.inc(1);
                results.lock().unwrap_or_else(PoisonError::into_inner).add(point.number, rows)
            })
        });
        bar.finish_and_clear();
        finished.map(|()| results.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn rows(&self, point: &Point, options: &Options) -> Result<Vec<Row>> {
        let Prepared::Simulated(variants, _) = &self.subjects[point.subject] else {
            return self.rows_of_program(point, options.jobs);
        };
        let subject = &variants[point.variant];
        let mut gpu = subject.gpu(&point.device, options)?;
        let show_first =
            |warning: &Error| self.first_warning.call_once(|| terminal::show_warning(warning));
        let status = match subject.simulate(&mut gpu, show_first) {
            Ok(_) => Status::ok(),
            Err(error) => Status::of(&error).inspect(|_| gpu.driver().abandon())?,
        };
        Ok(self.layout.rows(point, &status, &mut gpu))
    }

    fn rows_of_program(&self, point: &Point, jobs: usize) -> Result<Vec<Row>> {
        let (json, warnings) = program::run_apart(self.command_line, point.number, jobs)?;
        if !warnings.is_empty() {
            self.first_warning
                .call_once(|| terminal::warn(&format!("At point {}:\n{warnings}", point.number)));
        }
        let rows = serde_json::from_slice::<Vec<Row>>(&json);
        let mut rows = rows.map_err(|error| {
            Error::input(format!("point {} gave no rows: {error}", point.number))
        })?;
        rows.iter_mut().for_each(|row| row["sweep"] = self.layout.sweep.as_str().into());
        Ok(rows)
    }
}

/// The other end of [`Sweep::rows_of_program`].
fn run_program(arguments: &Arguments, space: &Space, point: &Point, jobs: usize) -> Result<()> {
    let program = Program::parse(&arguments.subjects[point.subject], &arguments.args)?;
    let program = program.ok_or_else(|| Error::input("the program has gone during the sweep"))?;
    let mut options = arguments.engine.resolve();
    (options.jobs, options.forgiving) = (jobs, !arguments.leniency.strict);
    let gpu = Gpu::with_options(&point.device, &options)?;
    let (build, layout) = (
        arguments.build_options(space, point.variant, &point.device),
        arguments.layout(String::new()),
    );
    let rows = program
        .run(gpu, &build, &arguments.leniency, |status, gpu| layout.rows(point, status, gpu))?;
    terminal::print(&crate::report::json(&rows))
}

/// Fails if a program went wrong or was cut short, as a run of its own would.
fn verdict(results: &Results) -> Result<()> {
    let (mut faults, mut partial) = (BTreeSet::new(), BTreeSet::new());
    for row in results.rows() {
        match row.get("status").and_then(|status| status.as_str()) {
            Some("fault") => _ = faults.insert(row["point"].as_u64()),
            Some("partial") => _ = partial.insert(row["point"].as_u64()),
            _ => {}
        }
    }
    let message = match (faults.len(), partial.len()) {
        (0, 0) => return Ok(()),
        (0, points) => format!("a limit was reached at {points} points, whose figures are partial"),
        (points, _) => {
            format!("the program went wrong at {points} points; see their `error` column")
        }
    };
    Err(Error::new(ErrorKind::Fault, message))
}
