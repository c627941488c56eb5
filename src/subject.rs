//! Something to simulate on several devices.

use crate::outcome::Outcome;
use crate::workload::{Workload, embedded};
use crate::{Device, Error, Gpu, Options, Result};
use crate::{files, replay};
use fermisim_toolchain::BuildOptions;
use fermisim_traces::Trace;
use std::path::Path;

pub enum Subject {
    Workload(Box<Workload>),
    Trace(Trace),
}

impl Subject {
    /// A workload, an example or a trace. Notes about a trace go to `show_note`.
    pub fn find(name: &str, build: BuildOptions, show_note: fn(&str)) -> Result<Self> {
        let path = Path::new(name);
        let is_workload = files::has_suffix(path, "toml")
            || !path.exists()
            || (path.is_dir() && embedded::names().contains(&name));
        if is_workload {
            Ok(Self::Workload(Box::new(Workload::find(name)?.compiled_with(build))))
        } else {
            replay::open(path, show_note).map(Self::Trace)
        }
    }

    pub fn workload(&self) -> Option<&Workload> {
        if let Self::Workload(workload) = self { Some(workload) } else { None }
    }

    /// The PTX that a workload runs on `device`.
    pub fn code(&self, device: &Device) -> Result<Option<String>> {
        let Some(workload) = self.workload() else { return Ok(None) };
        Ok(workload.module_text(crate::workload::generation(device))?.map(|(_, ptx)| ptx))
    }

    /// Changes when anything else does that is simulated.
    pub fn fingerprint(&self) -> Result<String> {
        match self {
            Self::Workload(workload) => workload.fingerprint(),
            Self::Trace(trace) => Ok(trace.checksum.to_string()),
        }
    }

    pub fn gpu(&self, device: &Device, options: &Options) -> Result<Gpu> {
        match self {
            Self::Workload(_) => Gpu::with_options(device, options),
            Self::Trace(trace) => replay::gpu_for(trace, device, options.clone()),
        }
    }

    /// Runs on a GPU from [`Self::gpu`]. A wrong result is an error.
    pub fn simulate(&self, gpu: &mut Gpu, show_warning: impl Fn(&Error)) -> Result<Outcome> {
        let workload = match self {
            Self::Workload(workload) => workload,
            Self::Trace(trace) => return replay::simulate(trace, gpu, show_warning),
        };
        let buffers = workload.set_up(gpu)?;
        let outcome = Outcome::measure(gpu, |gpu| workload.issue(gpu, &buffers))?;
        gpu.driver().unmatched_choices().iter().for_each(show_warning);
        let failure = workload.check(gpu, &buffers)?.into_iter().find_map(|check| check.failure);
        failure.map_or(Ok(outcome), Err)
    }
}
