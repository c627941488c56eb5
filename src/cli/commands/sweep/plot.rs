//! `--plot`: which of a sweep's columns go where in a chart.

use super::points::Axis;
use super::rows::Row;
use crate::cli::commands::options::split_pair;
use crate::files::{NewFile, has_suffix};
use crate::report::chart::{Chart, MOST_SERIES};
use crate::report::plain;
use crate::{Error, Result};
use serde_json::Value;
use std::collections::HashMap;
use std::path::PathBuf;

const HEADING: &str = "Plotting";

#[derive(clap::Args)]
pub struct PlotOptions {
    /// Draw the results: lines over an axis of numbers, or else bars
    #[arg(long, value_name = "FILE.svg", help_heading = HEADING)]
    plot: Option<PathBuf>,
    /// The axis along the bottom [default: the one with the most numbers, else the first]
    #[arg(long, value_name = "AXIS", requires = "plot", help_heading = HEADING)]
    x: Option<String>,
    /// The column to draw, such as `cycles` or `counters.l1_misses`
    #[arg(long, value_name = "COLUMN", default_value = "time_us", requires = "plot", help_heading = HEADING)]
    y: String,
    /// Draw how many times less that is than at this value of an axis, as in `scheduler=gto`
    #[arg(long, value_name = "AXIS=VALUE", requires = "plot", help_heading = HEADING)]
    speedup_over: Option<String>,
}

pub struct Plot {
    file: NewFile,
    /// The axis along the bottom, and then those whose values tell the series apart.
    axes: Vec<String>,
    y: String,
    /// The place in `axes` of the one that is compared, and its value.
    baseline: Option<(usize, String)>,
    /// What is the same at all points.
    title: String,
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a String> + Clone) -> Error {
    Error::input(format!("the sweep has no {kind} `{name}`"))
        .help(fermisim_isa::did_you_mean(name, known.clone()))
        .help(format!("it has {}", known.cloned().collect::<Vec<_>>().join(", ")))
}

/// As a row's value is shown, whichever way it was written.
fn label(text: &str) -> String {
    text.parse::<serde_json::Number>().map_or_else(|_| plain(text), |number| number.to_string())
}

impl PlotOptions {
    /// Checks all that it can, so that a mistake does not waste a long sweep.
    pub fn open(&self, subject: &str, axes: &[Axis], columns: &[String]) -> Result<Option<Plot>> {
        let Some(path) = &self.plot else { return Ok(None) };
        if path.extension().is_some() && !has_suffix(path, "svg") {
            return Err(
                Error::input("`--plot` writes only SVG").hint("end the file's name in `.svg`")
            );
        }
        let figures = columns.iter().skip_while(|name| *name != "time_us");
        let figures = figures.filter(|name| {
            !["error", "sweep"].contains(&name.as_str()) && !name.starts_with("versions.")
        });
        let is_named = |name: &&String| **name == self.y || name.split('.').nth(1) == Some(&self.y);
        let y =
            figures.clone().find(is_named).ok_or_else(|| unknown("column", &self.y, figures))?;

        let (mut varying, fixed): (Vec<_>, Vec<_>) =
            axes.iter().partition(|it| it.values.len() > 1);
        let has_numbers = |axis: &Axis| axis.values.iter().all(|it| it.parse::<f64>().is_ok());
        varying.sort_by_key(|axis| !if has_numbers(axis) { axis.values.len() } else { 0 });
        let mut names: Vec<String> = varying.iter().map(|axis| axis.name.clone()).collect();
        names.extend(columns.iter().find(|name| *name == "kernel").cloned());
        if names.is_empty() {
            names.push("device".into());
        }
        let place = |names: &[String], name: &str| {
            names
                .iter()
                .position(|it| it == name)
                .ok_or_else(|| unknown("axis", name, names.iter()))
        };
        if let Some(x) = &self.x {
            let place = place(&names, x)?;
            names[..=place].rotate_right(1);
        }
        check_series(
            varying.iter().filter(|it| it.name != names[0]).map(|it| it.values.len()).product(),
        )?;

        let mut baseline = None;
        if let Some(text) = &self.speedup_over {
            let (name, value) = split_pair(text, "--speedup-over", "scheduler=gto")?;
            baseline = Some((place(&names, name)?, label(value)));
            if let Some(axis) =
                varying.iter().find(|it| it.name == name && !it.values.iter().any(|it| it == value))
            {
                return Err(unknown("value", value, axis.values.iter()));
            }
        }
        let setting = |axis: &&Axis| match axis.name.as_str() {
            "device" => axis.values[0].clone(),
            name => format!("{name}={}", axis.values[0]),
        };
        let only_subject = (axes[0].name != "subject").then(|| subject.to_owned());
        let title = only_subject
            .into_iter()
            .chain(fixed.iter().map(setting))
            .collect::<Vec<_>>()
            .join(", ");
        Ok(Some(Plot { file: NewFile::create(path)?, axes: names, y: y.clone(), baseline, title }))
    }
}

fn check_series(count: usize) -> Result<()> {
    if count <= MOST_SERIES {
        return Ok(());
    }
    Err(Error::input(format!(
        "the plot would have {count} lines or colours, and the limit is {MOST_SERIES}"
    ))
    .hint("sweep one axis or two, or name the longest with `--x`"))
}

impl Plot {
    fn key(&self, row: &Row) -> Vec<String> {
        let shown = |axis: &String| match row.get(axis) {
            Some(Value::String(text)) => label(text),
            Some(Value::Number(number)) => number.to_string(),
            _ => String::new(),
        };
        self.axes.iter().map(shown).collect()
    }

    /// A point with no figure leaves a gap.
    pub fn draw(self, rows: impl Iterator<Item = Row>, is_sampled: bool) -> Result<()> {
        let (mut points, mut is_partial) = (Vec::new(), false);
        for row in rows {
            is_partial |= row.get("status").is_some_and(|status| status == "partial");
            points.push((self.key(&row), row.get(&self.y).and_then(Value::as_f64)));
        }
        // A point that has failed has no kernel, and so belongs to no series.
        let kernel = self.axes.iter().position(|axis| axis == "kernel");
        points.retain(|(key, _)| kernel.is_none_or(|place| !key[place].is_empty()));
        let mut y_name = self.y.clone();
        if let Some((place, value)) = &self.baseline {
            let known: HashMap<_, _> = points.iter().cloned().collect();
            for (key, y) in &mut points {
                let mut base = key.clone();
                base[*place].clone_from(value);
                let ratio =
                    known.get(&base).copied().flatten().zip(*y).map(|(base, own)| base / own);
                *y = ratio.filter(|ratio| ratio.is_finite());
            }
            let axis =
                value.parse::<f64>().map_or(String::new(), |_| self.axes[*place].clone() + "=");
            y_name = format!("speed-up over {axis}{value} ({y_name})");
        }
        y_name.extend(
            is_sampled
                .then_some(" (estimates)")
                .into_iter()
                .chain(is_partial.then_some(" (partial runs)")),
        );
        let mut chart =
            Chart::new(plain(&self.title), self.axes[0].clone(), y_name, self.axes[1..].join(", "));
        for (key, y) in points {
            chart.add(&key[0], &key[1..].join(", "), y);
        }
        check_series(chart.series())?;
        self.file.write_with(|out| out.write_all(chart.svg().as_bytes()))
    }
}
