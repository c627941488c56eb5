//! `fermisim sweep`

mod points;
mod results;

use super::options::{CompileOptions, EngineOptions};
use crate::cli::terminal;
use crate::files::Destination;
use crate::outcome::Outcome;
use crate::subject::Subject;
use crate::{Error, ErrorKind, Result};
use indicatif::ProgressBar;
use points::{Point, Shard};
use rayon::prelude::*;
use results::{Format, Results, Row};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::path::PathBuf;
use std::sync::{Mutex, Once, PoisonError};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  fermisim sweep matmul --device 8800gtx,gtx280 --set registers=8192,16384 --set sms=8..32:8 -o out.csv"
)]
pub struct Arguments {
    /// A workload file, a built-in example or a trace
    workload: String,
    /// Boards or device files, with commas between, or `all`; may be repeated
    #[arg(short, long, visible_alias = "devices", value_delimiter = ',', default_values_t = [super::options::default_device()])]
    device: Vec<String>,
    /// Values of a parameter: `A,B,C`, `FIRST..LAST` or `FIRST..LAST:STEP`; may be repeated
    #[arg(long, value_name = "KEY=VALUES")]
    set: Vec<String>,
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
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    compile: CompileOptions,
}

/// A point's row. A refusal or a fault is a result; bad input is not.
fn row(point: &Point, sweep: &str, is_sampled: bool, simulated: Result<Outcome>) -> Result<Row> {
    let (status, message) = match &simulated {
        Ok(_) => ("ok", ""),
        Err(error) if error.kind() == ErrorKind::Input => return Err(error.clone()),
        Err(error) => (
            if error.kind() == ErrorKind::Refused { "refused" } else { "fault" },
            error.message().lines().next().unwrap_or_default(),
        ),
    };
    let report = simulated.as_ref().ok().map(|outcome| &outcome.report);
    let sum = |of: fn(&crate::KernelReport) -> u64| {
        json!(report.map(|report| {
            report.kernels.iter().map(|launch| of(&launch.report())).sum::<u64>()
        }))
    };
    let longest =
        report.and_then(|report| report.kernels.iter().max_by_key(|launch| launch.record.cycles));
    let mut row = Row::from_iter([
        ("point".into(), json!(point.number)),
        ("device".into(), json!(point.device.name())),
    ]);
    row.extend(point.settings.iter().map(|(key, value)| {
        (key.clone(), value.parse::<serde_json::Number>().map_or(json!(value), Into::into))
    }));
    let results = [
        ("status", json!(status)),
        ("time_us", json!(report.map(|report| report.time_us))),
        ("cycles", sum(|kernel| kernel.cycles)),
        ("warp_instructions", sum(|kernel| kernel.warp_instructions)),
        (
            "dram_bytes",
            sum(|kernel| kernel.counters["dram_read_bytes"] + kernel.counters["dram_write_bytes"]),
        ),
        ("occupancy", json!(longest.map(|launch| launch.report().occupancy.occupancy))),
    ];
    let share = report.and_then(|report| report.sampled).map(|sampled| sampled.timed_share);
    let estimate = is_sampled.then(|| ("estimate_timed_share", json!(share)));
    let last = [("error", json!(message)), ("sweep", json!(sweep))];
    row.extend(
        results.into_iter().chain(estimate).chain(last).map(|(key, value)| (key.into(), value)),
    );
    Ok(row)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let points = points::all(&arguments.device, &arguments.set)?;
    let subject = Subject::find(
        &arguments.workload,
        arguments.compile.resolve(&points[0].device),
        terminal::note,
    )?;
    let destination = arguments.output.as_deref().map(Destination::claim).transpose()?;
    let data = subject.workload().map(|workload| (workload, workload.data_stamps()));
    let mut options = arguments.engine.resolve();
    let mut identity = Sha256::new_with_prefix(format!(
        "{}{:?}{:?}{}",
        subject.fingerprint(points.iter().map(|point| &point.device))?,
        options.max_cycles,
        options.max_registers,
        if options.sample { "sampled" } else { "" }
    ));
    points.iter().for_each(|point| identity.update(format!("{:?}", point.device)));
    let sweep = format!("s{}", hex::encode(identity.finalize()))[..12].to_owned();

    let format = arguments.format.or(arguments.json.then_some(Format::Jsonl));
    let columns = row(&points[0], &sweep, options.sample, Err(Error::new(ErrorKind::Refused, "")))?
        .keys()
        .cloned()
        .collect();
    let results = Results::open(destination, format, columns, &sweep)?;
    let is_ours = |point: &&Point| {
        arguments.shard.is_none_or(|shard| shard.has(point.number)) && !results.has(point.number)
    };
    let remaining: Vec<&Point> = points.iter().filter(is_ours).collect();

    // Whole points in parallel beat one point's SMs in parallel, while there are enough of them.
    let threads = options.jobs.min(remaining.len()).max(1);
    options.jobs /= threads;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool =
        pool.map_err(|error| Error::input(format!("cannot start {threads} threads: {error}")))?;
    let (results, bar) = (Mutex::new(results), ProgressBar::new(remaining.len() as u64));
    // Most points would give the same warning, with other numbers.
    let first = Once::new();
    let show_first = |warning: &Error| first.call_once(|| terminal::show_warning(warning));
    let finished = pool.install(|| {
        remaining.into_iter().par_bridge().try_for_each(|point| {
            let simulated = subject.simulate(&point.device, &options, show_first);
            let row = row(point, &sweep, options.sample, simulated)?;
            if let Some((workload, stamps)) = &data {
                workload.check_data_unchanged(stamps)?;
            }
            bar.inc(1);
            results.lock().unwrap_or_else(PoisonError::into_inner).add(point.number, &row)
        })
    });
    bar.finish_and_clear();
    finished?;
    match results.into_inner().unwrap_or_else(PoisonError::into_inner).finish()? {
        0 => Ok(()),
        faults => Err(Error::new(
            ErrorKind::Fault,
            format!("the program went wrong at {faults} points; see their `error` column"),
        )),
    }
}
