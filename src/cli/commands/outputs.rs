//! Where the results of a run go.

use crate::cli::terminal;
use crate::files::{self, NewFile};
use crate::outcome::Outcome;
use crate::report::{page, perfetto, series, summary};
use crate::sources::Sources;
use crate::{Error, ErrorKind, Gpu, Result};
use clap::Args;
use fermisim_sim::Cause;
use fermisim_sim::probe::{Probes, Series};
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::PathBuf;

#[derive(Args)]
pub struct OutputOptions {
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Write the results as JSON to a file too
    #[arg(long, value_name = "FILE")]
    json_out: Option<PathBuf>,
    /// Write a page that explains the run; it needs no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the streams, engines and counters as a trace for ui.perfetto.dev
    #[arg(long, value_name = "FILE.json")]
    timeline: Option<PathBuf>,
    /// Write counters over time: issue rate, resident warps, hit rates, DRAM traffic and queues
    #[arg(long, value_name = "FILE.csv")]
    counters: Option<PathBuf>,
    /// The cycles in each step of those [default: so many that there are at most 1,000 steps]
    #[arg(long, value_name = "CYCLES")]
    interval: Option<NonZeroU64>,
    /// Write the summary to this file, and do not print it
    #[arg(long, value_name = "FILE", hide = true, conflicts_with = "json")]
    summary: Option<PathBuf>,
}

/// Where results go. Its files are opened first, so that a wrong path does not waste a long run.
pub struct Outputs {
    as_json: bool,
    /// Standard output is a program's, so results go to standard error.
    is_beside_program: bool,
    json_file: Option<NewFile>,
    timeline_file: Option<NewFile>,
    report_file: Option<NewFile>,
    counters_file: Option<NewFile>,
    summary_file: Option<NewFile>,
    interval: Option<u64>,
}

impl OutputOptions {
    pub fn open(&self) -> Result<Outputs> {
        let create = |path: &Option<PathBuf>| path.as_deref().map(NewFile::create).transpose();
        if self.interval.is_some() && [&self.counters, &self.timeline, &self.report] == [&None; 3] {
            return Err(Error::input(
                "`--interval` is for counters over time, and none are written",
            )
            .hint("add `--counters`, `--timeline` or `--report`"));
        }
        Ok(Outputs {
            as_json: self.json,
            is_beside_program: false,
            json_file: create(&self.json_out)?,
            timeline_file: create(&self.timeline)?,
            report_file: create(&self.report)?,
            counters_file: create(&self.counters)?,
            summary_file: create(&self.summary)?,
            interval: self.interval.map(u64::from),
        })
    }
}

impl Outputs {
    /// What must watch the run for these outputs.
    pub fn probes(&self) -> Probes {
        let files = [&self.report_file, &self.timeline_file, &self.counters_file];
        let series = files.into_iter().any(Option::is_some).then(|| Series::new(self.interval));
        Probes { samples: self.report_file.is_some(), series, ..Probes::default() }
    }

    pub fn beside_a_program(self) -> Self {
        Self { is_beside_program: true, ..self }
    }

    /// Writes what kernels have printed, keeping JSON apart.
    pub fn pass_on_printed(&self, gpu: &mut Gpu) -> Result<()> {
        let printed = gpu.take_printed();
        if self.as_json && !self.is_beside_program {
            _ = io::stderr().write_all(&printed);
            return Ok(());
        }
        terminal::print(&printed)
    }

    pub fn write(self, outcome: &Outcome, gpu: &mut Gpu, sources: &Sources) -> Result<()> {
        let summary = (!self.as_json).then(|| summary::text(outcome, gpu.driver().profiles()));
        self.write_with(summary.as_deref().unwrap_or_default(), outcome, gpu, sources)
    }

    /// As `write`, but with no summary of a run that gave the GPU no work. Build tools run programs
    /// that only ask about the device, and take all that is printed for the answer.
    pub fn write_if_used(self, outcome: &Outcome, gpu: &mut Gpu, sources: &Sources) -> Result<()> {
        match outcome.report.copies.is_empty() && gpu.driver().profiles().is_empty() {
            true => self.write_with("", outcome, gpu, sources),
            false => self.write(outcome, gpu, sources),
        }
    }

    /// Writes the results of a run that `error` has ended, and returns that. Bad input leaves the
    /// files as they were, unless it is code that does not compile.
    pub fn fail(self, error: Error, gpu: &mut Gpu, sources: &Sources) -> Error {
        if error.kind() == ErrorKind::Input && error.cause() != Some(Cause::Compilation) {
            return error;
        }
        if let Err(clash) = files::note_compiler_inputs() {
            return clash;
        }
        gpu.driver().abandon();
        let mut outcome = Outcome::new(gpu);
        outcome.errors.push((&error).into());
        // A limit is set to get a part's figures, and bits are flipped to count ECC errors.
        let written = match error.is_limit() || error.cause() == Some(Cause::Ecc) {
            true => self.write(&outcome, gpu, sources),
            false => self.write_with("", &outcome, gpu, sources),
        };
        if let Err(unwritten) = written {
            terminal::warn(&format!("error: {unwritten}"));
        }
        error
    }

    fn write_with(
        self,
        summary: &str,
        outcome: &Outcome,
        gpu: &mut Gpu,
        sources: &Sources,
    ) -> Result<()> {
        if let Some(file) = self.report_file {
            let page = page::html(outcome, gpu.driver().profiles(), sources);
            file.write_with(|out| out.write_all(page.as_bytes()))?;
        }
        if let Some(file) = self.json_file {
            file.write_with(|out| outcome.write_json(out))?;
        }
        if let Some(file) = self.timeline_file {
            file.write_with(|out| perfetto::write(out, outcome))?;
        }
        if let Some(file) = self.counters_file {
            file.write_with(|out| series::write_csv(out, &outcome.series, &outcome.device))?;
        }
        let show = |out: &mut dyn Write| match self.as_json {
            true => outcome.write_json(out),
            false => out.write_all(summary.as_bytes()),
        };
        if let Some(file) = self.summary_file {
            return file.write_with(show);
        }
        if self.is_beside_program {
            // There is nowhere left to report a failure to write to stderr.
            _ = show(&mut io::stderr().lock());
            return Ok(());
        }
        terminal::printed(show(&mut io::stdout().lock()))
    }
}
