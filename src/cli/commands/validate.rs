//! `fermisim validate`

use super::options::apply_settings;
use crate::cli::terminal;
use crate::files::NewFile;
use crate::files::find_device;
use crate::report::{self, Table};
use crate::validate::catalog::{self, Board, Series};
use crate::validate::summary::Summary;
use crate::validate::{Row, Size, Task, figure, page, percent, row_name};
use crate::{Device, Error, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the rows whose names contain one of these, such as `reduction`
    #[arg(value_name = "TEXT")]
    only: Vec<String>,
    /// Run only what was measured on this board or a variant of it. A device file takes the
    /// place of the board that its `name` gives
    #[arg(short, long, value_name = "NAME|FILE.toml")]
    device: Option<String>,
    /// Change a parameter of every device, as in `--set dram_latency=500`; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Run the long experiments whole, not a sample of their work
    #[arg(long)]
    full: bool,
    /// Rows to run at once; it changes no result [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write accuracy.md and its plot into this folder too
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["only", "device", "set", "full"])]
    page: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let all = catalog::series();
    let tasks = select(&all, arguments)?;
    // The files are opened first, so that a wrong path does not waste the run.
    let create = |folder: &PathBuf| page::FILES.map(|name| NewFile::create(&folder.join(name)));
    let files: Vec<_> = arguments.page.iter().flat_map(create).collect::<Result<_>>()?;
    let rows = run_all(&tasks, arguments)?;
    for (file, contents) in files.into_iter().zip(page::contents(&rows)) {
        file.write_with(|out| out.write_all(contents.as_bytes()))?;
    }
    let summary = Summary::new(&rows);
    terminal::print(&if arguments.json {
        report::json(&serde_json::json!({ "rows": rows, "summary": summary }))
    } else {
        text(&rows, &summary)
    })
}

/// What `--device` asks for.
enum Wanted {
    Every,
    /// A measured board that is not built in.
    Variant(String),
    Device(Box<Device>),
}

impl Wanted {
    fn new(name: Option<&str>) -> Result<Self> {
        let Some(name) = name else { return Ok(Self::Every) };
        let variant = catalog::variants().into_keys().find(|key| key.eq_ignore_ascii_case(name));
        match variant {
            Some(variant) => Ok(Self::Variant(variant)),
            None => Ok(Self::Device(Box::new(find_device(name)?))),
        }
    }

    /// The device to run `series` on, if it is wanted.
    fn device_for(&self, series: &Series) -> Result<Option<Device>> {
        let Board { base, device } = catalog::board(&series.board)?;
        Ok(match self {
            Self::Every => Some(device),
            Self::Variant(name) => (*name == series.board).then_some(device),
            Self::Device(own) if own.name() == series.board => Some(Device::clone(own)),
            Self::Device(own) => (own.name() == base).then_some(device),
        })
    }
}

fn select<'a>(all: &'a [Series], arguments: &Arguments) -> Result<Vec<Task<'a>>> {
    let (wanted, mut tasks) = (Wanted::new(arguments.device.as_deref())?, Vec::new());
    for series in all {
        let Some(device) = wanted.device_for(series)? else { continue };
        let device = apply_settings(device, &arguments.set)?;
        let task = |measurement| Task { series, measurement, device: device.clone() };
        tasks.extend(series.rows.iter().map(task));
    }
    if tasks.is_empty() {
        let boards: BTreeSet<_> = all.iter().map(|series| series.board.as_str()).collect();
        let name = arguments.device.as_deref().unwrap_or_default();
        return Err(Error::input(format!("we have no published measurement of `{name}`"))
            .help(format!("these boards have some: {}", Vec::from_iter(boards).join(", "))));
    }
    let is_named = |task: &Task<'_>, text: &String| {
        row_name(task.series, task.measurement).to_lowercase().contains(&text.to_lowercase())
    };
    let names_none = |text: &&String| !tasks.iter().any(|task| is_named(task, text));
    if let Some(text) = arguments.only.iter().find(names_none) {
        let names: BTreeSet<_> = tasks.iter().map(|task| task.series.name.as_str()).collect();
        return Err(Error::input(format!("no row's name contains `{text}`"))
            .help(format!("names start with: {}", Vec::from_iter(names).join(", "))));
    }
    if !arguments.only.is_empty() {
        tasks.retain(|task| arguments.only.iter().any(|text| is_named(task, text)));
    }
    Ok(tasks)
}

fn run_all<'a>(tasks: &[Task<'a>], arguments: &Arguments) -> Result<Vec<Row<'a>>> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.jobs.map_or(0, usize::from).min(tasks.len()))
        .build()
        .map_err(|error| Error::input(format!("cannot start threads: {error}")))?;
    let size = if arguments.full { Size::Full } else { Size::Sample };
    let progress = ProgressBar::new(tasks.len() as u64);
    let run = |task: &Task<'a>| {
        let name = row_name(task.series, task.measurement);
        let row = task
            .run(size)
            .map_err(|error| Error::new(error.kind(), format!("in row `{name}`: {error}")));
        progress.inc(1);
        row
    };
    // Every row runs even if one fails, so that the error does not depend on the threads.
    let rows: Vec<_> = pool.install(|| tasks.par_iter().with_max_len(1).map(run).collect());
    progress.finish_and_clear();
    rows.into_iter().collect()
}

fn text(rows: &[Row<'_>], summary: &Summary<'_>) -> String {
    let headings = ["row", "board", "published", "simulated", "error", "unit", "kind", "source"];
    let mut table = Table::new(headings, 2..5);
    for row in rows {
        let figures = [figure(row.published), figure(row.simulated), percent(row.error)];
        let [published, simulated, error] = figures.each_ref().map(String::as_str);
        let kind = row.kind.name();
        table.row([&row.name, row.device, published, simulated, error, row.unit, kind, row.source]);
    }
    let mut totals = Table::new(["", "rows", "mean absolute error", "worst"], 1..);
    summary.table().into_iter().for_each(|line| totals.row(line));
    let ladders =
        if summary.ladders.is_empty() { String::new() } else { summary.ladders_in_words() };
    format!("{table}\n{totals}{ladders}")
}
