//! What a point's rows hold.

use super::points::Point;
use crate::outcome::{Outcome, Versions};
use crate::report::KernelTotals;
use crate::{Error, ErrorKind, Gpu, Result};
use fermisim_sim::Cause;
use fermisim_sim::probe::Totals;
use serde_json::{Value, json};

pub type Row = serde_json::Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Grouping {
    /// One row for a point
    Run,
    /// A row for each of its kernels, with that kernel's launches summed
    Kernel,
}

pub struct Layout {
    pub grouping: Grouping,
    pub is_sampled: bool,
    /// The sweep's fingerprint.
    pub sweep: String,
}

/// How a point has ended, and why.
pub struct Status(pub &'static str, pub String);

impl Status {
    pub fn ok() -> Self {
        Self("ok", String::new())
    }

    /// A refusal, a limit or a fault is a result, as is code that compiles only for other points.
    /// Bad input is not.
    pub fn of(error: &Error) -> Result<Self> {
        let status = match error.kind() {
            _ if error.is_limit() => "partial",
            _ if error.cause() == Some(Cause::Compilation) => "refused",
            ErrorKind::Input => return Err(error.clone()),
            ErrorKind::Refused => "refused",
            _ => "fault",
        };
        Ok(Self(status, error.message().lines().next().unwrap_or_default().into()))
    }
}

/// What one row sums up.
#[derive(Default)]
struct Figures<'a> {
    time_us: Option<f64>,
    timed_share: Option<f64>,
    totals: Option<KernelTotals<'a>>,
    /// How many rows its point has.
    rows: usize,
}

impl Layout {
    /// The rows of a point that has run on `gpu`.
    pub fn rows(&self, point: &Point, status: &Status, gpu: &mut Gpu) -> Vec<Row> {
        if !matches!(status.0, "ok" | "partial") {
            return vec![self.row(point, status, &Figures::default(), &Versions::of(gpu))];
        }
        let Outcome { report, versions, .. } = Outcome::new(gpu);
        let (profiles, device) = (gpu.driver().profiles(), &point.device);
        let (time_us, timed_share) =
            (Some(report.time_us), report.sampled.map(|it| it.timed_share));
        let kernels = KernelTotals::by_kernel(profiles, device, true);
        if self.grouping == Grouping::Run || kernels.is_empty() {
            let figures = Figures {
                time_us,
                timed_share,
                totals: KernelTotals::of_run(profiles, device),
                rows: 0,
            };
            return vec![self.row(point, status, &figures, &versions)];
        }
        let rows = kernels.len();
        let row = |totals: KernelTotals<'_>| {
            let figures =
                Figures { time_us: Some(totals.us), timed_share, totals: Some(totals), rows };
            self.row(point, status, &figures, &versions)
        };
        kernels.into_iter().map(row).collect()
    }

    /// The names of the columns in CSV.
    pub fn columns(&self, point: &Point) -> Result<Vec<String>> {
        let versions = Versions { fermisim: "", clang: None };
        let row = |point: &Point| self.row(point, &Status::ok(), &Figures::default(), &versions);
        let own = row(&Point { cells: Vec::new(), device: point.device.clone(), ..*point });
        match point.cells.iter().find(|(name, _)| own.contains_key(name)) {
            Some((name, _)) => {
                Err(Error::input(format!("`{name}` is the name of a column of results"))
                    .hint("give the macro another name"))
            }
            None => Ok(flattened(&row(point)).keys().cloned().collect()),
        }
    }

    fn row(
        &self,
        point: &Point,
        status: &Status,
        figures: &Figures<'_>,
        versions: &Versions,
    ) -> Row {
        let (totals, none) = (figures.totals.as_ref(), Totals::default());
        // A run with no launches has counted nothing, and one that has failed has no figures.
        let number = |count: Option<u64>| json!(figures.time_us.map(|_| count.unwrap_or(0)));
        let counter = |name: &str| number(totals.map(|totals| totals.counter(name)));
        let stall = |name: &str| number(totals.map(|totals| totals.stalls[name]));
        let counters =
            none.counters(&point.device, true).into_keys().map(|name| (name, counter(name)));
        let stalls = none.stalls(&point.device).into_keys().map(|name| (name, stall(name)));
        let dram_bytes =
            totals.map(|it| it.counter("dram_read_bytes") + it.counter("dram_write_bytes"));
        let longest = totals.map(|totals| totals.longest);

        let mut row = Row::new();
        let mut add = |name: &str, value: Value| _ = row.insert(name.into(), value);
        add("point", json!(point.number));
        for (name, value) in &point.cells {
            let number = value.parse::<serde_json::Number>().ok();
            let is_name = name == "subject" || name == "device";
            add(name, number.filter(|_| !is_name).map_or(json!(value), Value::Number));
        }
        if self.grouping == Grouping::Kernel {
            add("kernel", json!(longest.map(|launch| &launch.display_name)));
            add("kernels", json!(figures.rows));
        }
        add("status", json!(status.0));
        add("time_us", json!(figures.time_us));
        add("cycles", number(totals.map(|totals| totals.cycles)));
        add("warp_instructions", counter("warp_instructions"));
        add("dram_bytes", number(dram_bytes));
        add("occupancy", json!(longest.map(|launch| launch.occupancy.occupancy)));
        if self.is_sampled {
            add("estimate_timed_share", json!(figures.timed_share));
        }
        add("error", json!(status.1));
        add("sweep", json!(self.sweep));
        add("launches", number(totals.map(|totals| totals.count)));
        add("registers_per_thread", json!(longest.map(|launch| launch.registers)));
        add("versions", json!(versions));
        add("counters", counters.collect());
        add("stalls", stalls.collect());
        row
    }
}

/// With each object's fields as columns of their own, such as `stalls.barrier`.
pub fn flattened(row: &Row) -> Row {
    let mut flat = Row::new();
    for (name, value) in row {
        match value {
            Value::Object(fields) => flat.extend(
                fields.iter().map(|(field, value)| (format!("{name}.{field}"), value.clone())),
            ),
            _ => _ = flat.insert(name.clone(), value.clone()),
        }
    }
    flat
}
