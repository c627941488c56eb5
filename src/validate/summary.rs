//! What the rows come to: mean errors, and whether the ladders are in order.

use super::{Kind, Row, by_series};
use serde::Serialize;
use std::collections::BTreeSet;

/// Steps of a ladder that are closer than this may come out in either order.
const LADDER_MARGIN: f64 = 1.1;

#[derive(Serialize)]
pub struct Group {
    pub rows: usize,
    /// The errors are fractions, and `None` if there are no rows.
    pub mean_absolute_error: Option<f64>,
    pub worst_error: Option<f64>,
}

#[derive(Serialize)]
pub struct Ladder<'a> {
    pub name: &'a str,
    /// Pairs of steps that were published more than 10% apart and simulate the other way round.
    pub out_of_order: Vec<[&'a str; 2]>,
}

#[derive(Serialize)]
pub struct Summary<'a> {
    pub boards: usize,
    /// These three are of NVIDIA's boards.
    pub fitted: Group,
    pub predicted: Group,
    pub predicted_whole_kernels: Group,
    pub radeon_microbenchmarks: Group,
    pub radeon_whole_kernels: Group,
    pub ladders: Vec<Ladder<'a>>,
}

fn group(rows: &[Row<'_>], belongs: impl Fn(&Row<'_>) -> bool) -> Group {
    let errors: Vec<f64> =
        rows.iter().filter(|row| belongs(row)).map(|row| row.error.abs()).collect();
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    Group {
        rows: errors.len(),
        mean_absolute_error: (!errors.is_empty()).then_some(mean),
        worst_error: errors.into_iter().reduce(f64::max),
    }
}

/// Each step is a name, a published value and a simulated one.
fn out_of_order<'a>(steps: &[(&'a str, f64, f64)]) -> Vec<[&'a str; 2]> {
    let mut pairs = Vec::new();
    for &(high, published_high, simulated_high) in steps {
        for &(low, published_low, simulated_low) in steps {
            if published_high > LADDER_MARGIN * published_low && simulated_high <= simulated_low {
                pairs.push([high, low]);
            }
        }
    }
    pairs
}

fn ladder<'a>(rows: &'a [Row<'a>]) -> Ladder<'a> {
    let series = rows[0].series;
    let mut steps: Vec<_> =
        rows.iter().map(|row| (row.name.as_str(), row.published, row.simulated)).collect();
    if series.against.is_some() {
        steps.push(("the step that they are compared with", 1.0, 1.0));
    }
    Ladder { name: &series.name, out_of_order: out_of_order(&steps) }
}

impl<'a> Summary<'a> {
    pub fn new(rows: &'a [Row<'a>]) -> Self {
        // `gtx480-oc` is a GTX 480.
        let boards: BTreeSet<_> = rows.iter().map(|row| row.device.split('-').next()).collect();
        Self {
            boards: boards.len(),
            fitted: group(rows, |row| !row.is_radeon && row.kind == Kind::Fitted),
            predicted: group(rows, |row| !row.is_radeon && row.kind == Kind::Predicted),
            predicted_whole_kernels: group(rows, |row| {
                !row.is_radeon && row.kind == Kind::Predicted && row.whole_kernel
            }),
            radeon_microbenchmarks: group(rows, |row| row.is_radeon && !row.whole_kernel),
            radeon_whole_kernels: group(rows, |row| row.is_radeon && row.whole_kernel),
            ladders: by_series(rows).filter(|rows| rows[0].series.ladder).map(ladder).collect(),
        }
    }

    /// For each group that has rows: its name, rows, mean error and worst error.
    pub fn table(&self) -> Vec<[String; 4]> {
        let groups = [
            ("Fitted", &self.fitted),
            ("Predicted", &self.predicted),
            ("Predicted: whole kernels and programs", &self.predicted_whole_kernels),
            ("Radeon: microbenchmarks, some of them fitted", &self.radeon_microbenchmarks),
            ("Radeon: whole kernels, all predicted", &self.radeon_whole_kernels),
        ];
        let share = |error: Option<f64>| format!("{:.1}%", 100.0 * error.unwrap_or(0.0));
        let mut table = Vec::new();
        for (name, group) in groups.into_iter().filter(|(_, group)| group.rows > 0) {
            let (mean, worst) = (share(group.mean_absolute_error), share(group.worst_error));
            table.push([name.into(), group.rows.to_string(), mean, worst]);
        }
        table
    }

    pub fn ladders_in_words(&self) -> String {
        let broken = self.ladders.iter().filter(|ladder| !ladder.out_of_order.is_empty()).count();
        let mut text = format!(
            "Ladders in the published order, wherever steps differ by over 10%: {} of {}.\n",
            self.ladders.len() - broken,
            self.ladders.len()
        );
        for [high, low] in self.ladders.iter().flat_map(|ladder| &ladder.out_of_order) {
            text += &format!("- Out of order: {high} should be above {low}.\n");
        }
        text
    }
}

#[test]
fn only_steps_that_are_well_apart_must_be_in_order() {
    let steps = [("a", 100.0, 50.0), ("b", 105.0, 49.0), ("c", 115.0, 49.5), ("d", 200.0, 51.0)];
    assert_eq!(out_of_order(&steps), [["c", "a"]]);
}
