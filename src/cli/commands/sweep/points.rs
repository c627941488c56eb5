//! The points of a sweep: every combination of its subjects, boards, parameters and macros.

use super::values::{self, MAX_POINTS, too_many};
use crate::cli::commands::options::split_pair;
use crate::files::find_device;
use crate::{Device, Error, Result};
use std::str::FromStr;

/// A column of the results, and the values that it takes.
#[derive(Debug)]
pub struct Axis {
    pub name: String,
    pub values: Vec<String>,
}

const SUBJECT: usize = 0;
const DEVICE: usize = 1;

pub struct Space {
    /// The subject, the device, the parameters and then the macros. The last changes fastest.
    axes: Vec<Axis>,
    first_macro: usize,
    boards: Vec<Device>,
    /// The macros that have only one value, as they are given to the compiler.
    fixed_macros: Vec<String>,
}

pub struct Point {
    pub number: u64,
    pub subject: usize,
    /// The number of its combination of macros.
    pub variant: usize,
    pub device: Device,
    /// Its value in each of [`Space::columns`].
    pub cells: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// Shard N is shard 0, so that job arrays may count from either.
    pub fn has(self, point: u64) -> bool {
        point % self.count == self.index % self.count
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        });
        shard
            .filter(|shard| shard.count > 0 && shard.index <= shard.count)
            .ok_or("write I/N, with I at most N, as in 2/8")
    }
}

/// The place on each of `axes` of their combination with this number.
fn places(axes: &[Axis], mut number: usize) -> Vec<usize> {
    let mut places = vec![0; axes.len()];
    for (place, axis) in places.iter_mut().zip(axes).rev() {
        (*place, number) = (number % axis.values.len(), number / axis.values.len());
    }
    places
}

fn combinations(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |count, axis| count.saturating_mul(axis.values.len()))
}

impl Space {
    pub fn new(
        subjects: &[String],
        devices: &[String],
        settings: &[String],
        macros: &[String],
    ) -> Result<Self> {
        let mut boards = Vec::new();
        for name in devices {
            boards.extend(if name == "all" { Device::boards() } else { vec![find_device(name)?] });
        }
        let mut axes = vec![
            Axis { name: "subject".into(), values: subjects.to_vec() },
            Axis {
                name: "device".into(),
                values: boards.iter().map(|it| it.name().into()).collect(),
            },
        ];
        for setting in settings {
            let (key, list) = split_pair(setting, "--set", "registers=8192,16384")?;
            axes.push(Axis { name: key.trim().into(), values: values::of_parameter(list)? });
        }
        let (first_macro, mut fixed_macros) = (axes.len(), Vec::new());
        for define in macros {
            let (name, list) = define.split_once('=').unwrap_or((define, "1"));
            match values::of_macro(list)? {
                values if values.len() > 1 => axes.push(Axis { name: name.into(), values }),
                values => fixed_macros.push(format!("{name}={}", values[0])),
            }
        }
        for (at, Axis { name, .. }) in axes.iter().enumerate() {
            let is_fixed = fixed_macros.iter().any(|other| other.split('=').next() == Some(name));
            if (is_fixed && at >= first_macro) || axes[..at].iter().any(|it| it.name == *name) {
                return Err(Error::input(format!("`{name}` is set twice"))
                    .hint("list its values once, with commas between"));
            }
        }
        let space = Self { axes, first_macro, boards, fixed_macros };
        if space.points() > MAX_POINTS { Err(too_many()) } else { Ok(space) }
    }

    /// Changes when the points do.
    pub fn identity(&self) -> String {
        format!("{:?}{:?}{:?}", self.columns(), self.boards, self.fixed_macros)
    }

    pub fn points(&self) -> usize {
        combinations(&self.axes)
    }

    pub fn variants(&self) -> usize {
        combinations(&self.axes[self.first_macro..])
    }

    /// The axes that rows name: all, but for a subject that is the only one.
    pub fn columns(&self) -> &[Axis] {
        &self.axes[usize::from(self.axes[SUBJECT].values.len() == 1)..]
    }

    /// Each as `NAME=VALUE`.
    pub fn macros(&self, variant: usize) -> Vec<String> {
        let axes = &self.axes[self.first_macro..];
        let define =
            |(axis, place): (&Axis, usize)| format!("{}={}", axis.name, axis.values[place]);
        let varying = axes.iter().zip(places(axes, variant)).map(define);
        self.fixed_macros.iter().cloned().chain(varying).collect()
    }

    pub fn point(&self, number: usize) -> Result<Point> {
        let places = places(&self.axes, number);
        let cell =
            |(axis, &place): (&Axis, &usize)| (axis.name.clone(), axis.values[place].clone());
        let mut cells: Vec<_> = self.axes.iter().zip(&places).map(cell).collect();
        let mut device = self.boards[places[DEVICE]].clone();
        for (key, value) in &cells[DEVICE + 1..self.first_macro] {
            device.set(key, value)?;
        }
        cells.drain(..self.axes.len() - self.columns().len());
        let (subject, variant) = (places[SUBJECT], number % self.variants());
        Ok(Point { number: number as u64, subject, variant, device, cells })
    }
}
