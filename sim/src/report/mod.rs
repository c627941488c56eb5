//! What a run measured: results, profiles by kernel, and the findings that explain them.

mod findings;
mod gain;
mod history;
mod launch_record;
mod profile;
mod results;

pub use findings::{Finding, explain_run};
pub use history::{History, Launched};
pub use launch_record::{LaunchRecord, Records, Totals};
pub use profile::{Profile, Profiles};
pub use results::{
    BitFlips, CopyReport, HotLine, KernelReport, MigrationReport, RangeReport, Report, Sampled,
    Wait,
};
