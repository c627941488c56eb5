//! The observers that are attached to a GPU, and what they have seen.

use super::flips::Flips;
use crate::base::{Checks, Defects, Series, Watch};
use crate::chip::{Journal, SharedDebugger};
use crate::report::{BitFlips, Profiles};
use crate::sm::GlobalRaces;

#[derive(Clone, Default)]
pub struct Probes {
    /// Keep a [`Sample`] of each kernel.
    pub samples: bool,
    /// An empty series, if counters over time are wanted.
    pub series: Option<Series>,
    pub checks: Checks,
    pub flips: Option<Flips>,
    pub debugger: Option<SharedDebugger>,
    pub journal: Option<Journal>,
}

impl Probes {
    pub(crate) fn watch(&self, is_recorded: bool) -> Watch {
        let (&Self { samples, checks, .. }, is_debugged) = (self, self.debugger.is_some());
        let (issues, accesses) = (samples || is_debugged, samples || is_recorded);
        Watch { checks, samples, is_debugged, issues, accesses }
    }
}

/// What has been seen so far.
#[derive(Default)]
pub(crate) struct Observed {
    pub profiles: Profiles,
    pub defects: Defects,
    pub races: Option<Box<GlobalRaces>>,
    pub bit_flips: Option<BitFlips>,
}
