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

    /// Changes when what is simulated does.
    pub fn fingerprint<'a>(&self, devices: impl Iterator<Item = &'a Device>) -> Result<String> {
        match self {
            Self::Workload(workload) => {
                workload.fingerprint(devices.map(Device::reported_capability).collect())
            }
            Self::Trace(trace) => Ok(trace.checksum.to_string()),
        }
    }

    /// Warnings about a trace go to `show_warning`.
    pub fn simulate(
        &self,
        device: &Device,
        options: &Options,
        show_warning: impl Fn(&Error),
    ) -> Result<Outcome> {
        let workload = match self {
            Self::Workload(workload) => workload,
            Self::Trace(trace) => {
                return replay::simulate(
                    trace,
                    &mut replay::gpu_for(trace, device, options.clone())?,
                    show_warning,
                );
            }
        };
        let mut gpu = Gpu::with_options(device, options)?;
        let buffers = workload.set_up(&mut gpu)?;
        let outcome = Outcome::measure(&mut gpu, |gpu| workload.issue(gpu, &buffers))?;
        workload
            .check(&mut gpu, &buffers)?
            .into_iter()
            .find_map(|check| check.failure)
            .map_or(Ok(outcome), Err)
    }
}
