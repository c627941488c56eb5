//! A sweep's rows. Each is appended to the file as it comes, so that an interruption loses only
//! the points under way; at the end the file is put in order.

use super::rows::{Row, flattened};
use crate::cli::terminal;
use crate::files::{Destination, NewFile, cannot, has_suffix};
use crate::report;
use crate::{Error, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Csv,
    #[value(alias = "json")]
    Jsonl,
}

enum Target {
    Stdout,
    /// A pipe or the like, which cannot be read back. It gets all rows at the end.
    Stream(NewFile),
    /// A regular file, which is open for appending and locked against other sweeps.
    File(Destination, File),
}

pub struct Results {
    format: Format,
    columns: Vec<String>,
    target: Target,
    /// By point.
    lines: BTreeMap<u64, Vec<String>>,
}

/// A spreadsheet would run text that starts like a formula, so such text gets a leading `'`.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{}", report::plain(text))
        }
        Value::String(text) => report::plain(text),
        other => other.to_string(),
    }
}

fn csv_line(cells: impl IntoIterator<Item = String>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).expect("a vector takes any bytes");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

impl Results {
    /// Takes in the rows that `destination` holds already, which must be of this `sweep`.
    pub fn open(
        destination: Option<Destination>,
        format: Option<Format>,
        columns: Vec<String>,
        sweep: &str,
    ) -> Result<Self> {
        let is_json = destination.as_ref().is_some_and(|destination| {
            ["jsonl", "json", "ndjson"].iter().any(|suffix| has_suffix(destination.name(), suffix))
        });
        let format = format.unwrap_or(if is_json { Format::Jsonl } else { Format::Csv });
        let mut results = Self { format, columns, target: Target::Stdout, lines: BTreeMap::new() };
        let Some(destination) = destination else { return Ok(results) };
        if !destination.is_file() {
            return Ok(Self { target: Target::Stream(destination.create()?), ..results });
        }
        let path = destination.name();
        let failed = |error: std::io::Error| cannot("write", path, &error);
        let mut file =
            File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::input(format!("another sweep is writing `{}`", path.display()))
                .hint("give each shard a file of its own"));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        let (whole, unfinished) = bytes
            .split_at(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
        let is_cut_short = results.could_start_a_line(unfinished, whole.trim_ascii().is_empty());
        if !is_cut_short || results.take_in(&String::from_utf8_lossy(whole), sweep).is_none() {
            return Err(Error::input(format!(
                "`{}` holds something other than this sweep",
                path.display()
            ))
            .hint("resume with the same subjects, files, devices, values and tools, or choose another file"));
        }
        file.set_len(whole.len() as u64).map_err(failed)?;
        if whole.trim_ascii().is_empty() {
            file.write_all(results.header().as_bytes()).map_err(failed)?;
        }
        results.target = Target::File(destination, file);
        Ok(results)
    }

    fn header(&self) -> String {
        if self.format == Format::Csv { csv_line(self.columns.clone()) } else { String::new() }
    }

    /// Whether an interruption may have left `bytes`, which are then dropped.
    fn could_start_a_line(&self, bytes: &[u8], is_first: bool) -> bool {
        let agrees_with = |usual: &[u8]| bytes.iter().zip(usual).all(|(a, b)| a == b);
        match self.format {
            // A power cut can leave zeros in place of what was written last.
            _ if !is_first && bytes.iter().all(|&byte| byte == 0) => true,
            Format::Csv if is_first => agrees_with(self.header().as_bytes()),
            Format::Csv => bytes.iter().take_while(|&&byte| byte != b',').all(u8::is_ascii_digit),
            Format::Jsonl => agrees_with(b"{\"point\":"),
        }
    }

    /// With the columns of CSV, in either format.
    fn parse(&self, line: &str) -> Option<Row> {
        if self.format == Format::Jsonl {
            return serde_json::from_str(line).ok().as_ref().map(flattened);
        }
        let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(line.as_bytes());
        let record = reader.into_records().next()?.ok()?;
        let value = |text: &str| {
            text.parse().map_or_else(
                |_| Value::from(text.strip_prefix('\'').unwrap_or(text)),
                Value::Number,
            )
        };
        Some(self.columns.iter().cloned().zip(record.iter().map(value)).collect())
    }

    fn take_in(&mut self, text: &str, sweep: &str) -> Option<()> {
        let (header, mut expected) = (self.header(), BTreeMap::new());
        let lines = text.trim_start_matches('\u{feff}').lines();
        for line in lines.filter(|line| !line.is_empty() && *line != header.trim_end()) {
            let row =
                self.parse(line).filter(|row| row.get("sweep").is_some_and(|it| it == sweep))?;
            let (point, line) = (row.get("point")?.as_u64()?, format!("{line}\n"));
            let count = row.get("kernels").and_then(Value::as_u64).unwrap_or(1).max(1) as usize;
            let own = self.lines.entry(point).or_default();
            // A point that was cut off between two rows has been done again.
            if own.len() == count || own.first() == Some(&line) {
                own.clear();
            }
            own.push(line);
            expected.insert(point, count);
        }
        self.lines.retain(|point, own| own.len() == expected[point]);
        Some(())
    }

    pub fn has(&self, point: u64) -> bool {
        self.lines.contains_key(&point)
    }

    pub fn add(&mut self, point: u64, rows: Vec<Row>) -> Result<()> {
        let line = |row: Row| match self.format {
            Format::Csv => csv_line(flattened(&row).values().map(cell)),
            Format::Jsonl => format!("{}\n", Value::Object(row)),
        };
        let lines: Vec<String> = rows.into_iter().map(line).collect();
        if let Target::File(destination, file) = &mut self.target {
            let written = file.write_all(lines.concat().as_bytes());
            written.map_err(|error| cannot("write", destination.name(), &error))?;
        }
        self.lines.insert(point, lines);
        Ok(())
    }

    /// All rows so far, in order.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.lines.values().flatten().filter_map(|line| self.parse(line))
    }

    /// Writes the rows in order.
    pub fn finish(self) -> Result<()> {
        let text = self.header() + &self.lines.into_values().flatten().collect::<String>();
        let write = |out: &mut dyn Write| out.write_all(text.as_bytes());
        match self.target {
            Target::Stdout => terminal::print(&text),
            Target::Stream(file) => file.write_with(write),
            Target::File(destination, _locked) => destination.create()?.write_with(write),
        }
    }
}
