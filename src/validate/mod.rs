//! Runs the experiments that people published results of, and compares.

pub mod catalog;
mod experiments;
pub mod page;
mod plot;
pub mod summary;

use crate::{Device, Result};
use catalog::{Measurement, Series};
use serde::Serialize;

pub use experiments::Size;

/// A measurement to repeat, and the device to repeat it on.
pub struct Task<'a> {
    pub series: &'a Series,
    pub measurement: &'a Measurement,
    pub device: Device,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A parameter of the model was fitted to this measurement.
    Fitted,
    Predicted,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fitted => "fitted",
            Self::Predicted => "predicted",
        }
    }
}

/// A published measurement beside the simulator's.
#[derive(Serialize)]
pub struct Row<'a> {
    #[serde(skip)]
    pub series: &'a Series,
    pub name: String,
    pub device: &'a str,
    pub published: f64,
    pub simulated: f64,
    pub unit: &'a str,
    /// The simulated value's excess, as a fraction of the published one.
    pub error: f64,
    pub kind: Kind,
    pub fitted: Option<&'a str>,
    pub whole_kernel: bool,
    #[serde(skip)]
    pub is_radeon: bool,
    pub source: &'a str,
    pub note: Option<&'a str>,
    pub cause: Option<&'a str>,
}

pub fn row_name(series: &Series, measurement: &Measurement) -> String {
    format!("{}/{}", series.name, measurement.name)
}

impl<'a> Task<'a> {
    pub fn run(&self, size: Size) -> Result<Row<'a>> {
        let Self { series, measurement, .. } = *self;
        let simulate = |measurement| series.experiment(measurement).run(&self.device, size);
        let (mut published, mut simulated) = (measurement.published, simulate(measurement)?);
        if let Some(against) = &series.against {
            published /= against.published;
            simulated /= simulate(against)?;
        }
        Ok(Row {
            series,
            name: row_name(series, measurement),
            device: &series.board,
            published,
            simulated,
            unit: &series.unit,
            error: simulated / published - 1.0,
            kind: if measurement.fitted.is_some() { Kind::Fitted } else { Kind::Predicted },
            fitted: measurement.fitted.as_deref(),
            whole_kernel: series.whole,
            is_radeon: self.device.is_radeon(),
            source: &series.source,
            note: series.note.as_deref(),
            cause: measurement.cause.as_deref(),
        })
    }
}

/// The rows of each series in turn.
pub fn by_series<'a, 'b>(rows: &'b [Row<'a>]) -> impl Iterator<Item = &'b [Row<'a>]> {
    rows.chunk_by(|a, b| a.series.name == b.series.name)
}

/// A value with three significant digits, or as a whole number if it has more.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

pub fn percent(error: f64) -> String {
    // Adding zero turns a negative zero into a positive one.
    format!("{:+.1}%", (1000.0 * error).round() / 10.0 + 0.0)
}
