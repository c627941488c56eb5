//! A [`Report`] that stays small however many launches it holds.

use super::findings::Finding;
use super::launch_record::LaunchRecord;
use super::results::{BitFlips, CopyReport, KernelReport, RangeReport, Report, Sampled, Wait};
use crate::device::Device;
use serde::{Serialize, Serializer};
use std::sync::Arc;

/// It has the fields of a [`Report`], and serialises as one.
#[derive(Serialize)]
pub struct History {
    pub device: String,
    pub time_us: f64,
    pub kernels: Vec<Launched>,
    pub copies: Vec<CopyReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<RangeReport>,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_flips: Option<BitFlips>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
}

/// A launch that has ended.
pub struct Launched {
    pub record: Arc<LaunchRecord>,
    pub stream: u32,
    pub start_us: f64,
    pub end_us: f64,
    pub waited: Option<Wait>,
}

impl Launched {
    pub fn report(&self) -> KernelReport {
        let (&Self { stream, start_us, end_us, .. }, waited) = (self, self.waited.clone());
        KernelReport { stream, start_us, end_us, waited, ..self.record.report() }
    }
}

impl Serialize for Launched {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.report().serialize(serializer)
    }
}

impl History {
    /// The history of a device that has done nothing.
    pub fn empty(device: &Device) -> Self {
        Self {
            device: device.name.clone(),
            time_us: 0.0,
            kernels: Vec::new(),
            copies: Vec::new(),
            ranges: Vec::new(),
            findings: Vec::new(),
            partial: false,
            bit_flips: None,
            sampled: None,
        }
    }

    /// How many launches `--kernels` has left out.
    pub fn skipped_launches(&self) -> usize {
        self.kernels.iter().filter(|launch| launch.record.coverage.is_skipped).count()
    }

    /// How much of its other launches was timed.
    pub(crate) fn sampling(&self) -> Sampled {
        let records = || {
            self.kernels.iter().map(|launch| &launch.record).filter(|it| !it.coverage.is_skipped)
        };
        let untimed = records().filter_map(|record| record.untimed_instructions).sum();
        Sampled::new(records().map(|record| record.warp_instructions).sum(), untimed)
    }

    pub(crate) fn into_report(self) -> Report {
        let Self {
            device,
            time_us,
            kernels,
            copies,
            ranges,
            findings,
            partial,
            bit_flips,
            sampled,
        } = self;
        let kernels = kernels.iter().map(Launched::report).collect();
        Report { device, time_us, kernels, copies, ranges, findings, partial, bit_flips, sampled }
    }
}
