//! A GPU for a host that is interactive, such as a notebook. It goes on after an error, keeps what
//! its report needs, and prints nothing.

mod arrays;
mod modules;
mod signature;

pub use fermisim_sim::driver::{plain_name, pointer as address_as_pointer};
pub use modules::{Compilation, Compiled, Language};
pub use signature::{Parameter, parameters};

use crate::binding::Binder;
use crate::outcome::{Outcome, Problem};
use crate::replay::Recording;
use crate::report::{page, perfetto, series, summary};
use crate::sources::Sources;
use crate::{Device, Error, Event, Gpu, Options, Result, files};
use fermisim_sim::probe::{Checks, Probes, Series};
use std::path::PathBuf;
use std::time::Duration;

pub struct Settings {
    pub options: Options,
    pub checks_memory: bool,
    pub checks_races: bool,
    pub record: Option<PathBuf>,
    pub interval: Option<u64>,
}

pub struct Session {
    pub gpu: Gpu,
    pub binder: Binder,
    sources: Sources,
    /// How many have been loaded.
    modules: usize,
    recording: Option<Recording>,
    errors: Vec<Error>,
    warnings: Vec<Error>,
    told_defects: usize,
    /// Allocations that work under way may still use.
    released: Vec<u64>,
}

/// A run's results in each of their forms.
pub struct Results {
    pub json: String,
    pub summary: String,
    pub html: String,
    pub counters: Vec<u8>,
    pub timeline: Vec<u8>,
}

impl Session {
    pub fn new(device: &Device, settings: &Settings) -> Result<Self> {
        fermisim_toolchain::cleanup::leave_signals_alone();
        files::forget_files();
        let mut gpu = Gpu::with_options(device, &settings.options)?;
        let checks = Checks { memory: settings.checks_memory, races: settings.checks_races };
        let series = Some(Series::new(settings.interval));
        gpu.driver().attach(Probes { samples: true, series, checks, ..Probes::default() });
        let start = |path: &PathBuf| Recording::start(&mut gpu, path);
        let recording = settings.record.as_ref().map(start).transpose()?;
        let (sources, modules, errors, warnings, told_defects, released) = Default::default();
        let binder = Binder::default();
        Ok(Self {
            gpu,
            binder,
            sources,
            modules,
            recording,
            errors,
            warnings,
            told_defects,
            released,
        })
    }

    /// Asks `should_stop` now and then while kernels run.
    pub fn stop_if(&mut self, mut should_stop: impl FnMut() -> bool + Send + 'static) {
        let doorbell = self.gpu.driver().doorbell();
        self.gpu.on_progress(move |_| _ = should_stop().then(|| doorbell.stop(Duration::ZERO)));
    }

    /// If the device has failed, drops the work that was left so that it can run again.
    pub fn recover(&mut self) -> Option<Error> {
        let failure = self.gpu.driver().failure()?;
        self.gpu.driver().abandon();
        self.gpu.driver().doorbell().reset();
        self.errors.push(failure.clone());
        Some(failure)
    }

    /// The warnings and defects since the last call, as they would be printed.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let defects = self.gpu.driver().defects()[self.told_defects..].iter();
        let mut texts: Vec<_> = defects.map(|defect| defect.error.to_string()).collect();
        self.told_defects += texts.len();
        for warning in self.gpu.take_warnings() {
            texts.push(warning.to_string());
            self.warnings.push(warning);
        }
        texts
    }

    /// Whether the host has waited for `event`, or for something later.
    pub fn has_passed(&mut self, event: &Event) -> bool {
        self.gpu.driver().has_passed(event)
    }

    /// Runs all work to its end, and writes the trace if one is being recorded.
    pub fn close(&mut self) -> Result<()> {
        self.gpu.synchronize()?;
        match self.recording.take() {
            Some(_) if !self.errors.is_empty() => {
                Err(Error::input("no trace was written, since not all work ran to its end"))
            }
            recording => recording.map_or(Ok(()), |recording| recording.finish(&mut self.gpu)),
        }
    }

    /// Runs all work to its end.
    pub fn results(&mut self) -> Result<Results> {
        self.gpu.synchronize()?;
        let mut outcome = Outcome::new(&mut self.gpu);
        outcome.errors.extend(self.errors.iter().map(Problem::from));
        let unmatched = self.gpu.driver().unmatched_choices();
        outcome.warnings.extend(self.warnings.iter().chain(&unmatched).map(Problem::from));
        let (mut counters, mut timeline) = (Vec::new(), Vec::new());
        series::write_csv(&mut counters, &outcome.series, &outcome.device)
            .and_then(|()| perfetto::write(&mut timeline, &outcome))
            .expect("a vector takes any bytes");
        let profiles = self.gpu.driver().profiles();
        let (summary, html) =
            (summary::text(&outcome, profiles), page::html(&outcome, profiles, &self.sources));
        Ok(Results { json: outcome.json(), summary, html, counters, timeline })
    }
}
