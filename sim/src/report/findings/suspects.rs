//! The operations that are to blame for something, and the finding that names their line.

use super::{Finding, LEAST_GAIN};
use crate::base::{Stall, Tally};
use crate::kernel::Line;
use crate::report::profile::Profile;
use fermisim_isa::machine::Op;
use std::collections::BTreeMap;

/// All of a finding but its place.
pub struct Verdict {
    pub kind: &'static str,
    pub text: String,
    pub advice: String,
    pub gain: f64,
    /// Those that go on the cause now.
    pub cycles: f64,
}

/// An operation that has run.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub pc: u32,
    pub op: &'a Op,
    pub tally: &'a Tally,
    stalls: &'a [u64],
}

impl<'a> Site<'a> {
    pub fn all_in(Profile { kernel, statistics, .. }: &'a Profile) -> impl Iterator<Item = Self> {
        let counts = statistics.tallies.iter().zip(&statistics.stalls);
        (0..)
            .zip(&kernel.compiled().ops)
            .zip(counts)
            .map(|((pc, op), (tally, stalls))| Site { pc, op, tally, stalls })
            .filter(|site| site.tally.issued.warps > 0)
    }

    pub fn issued(self) -> f64 {
        self.tally.issued.warps as f64
    }

    pub fn stalled(self, reasons: &[Stall]) -> f64 {
        reasons.iter().map(|&reason| self.stalls[reason as usize] as f64).sum()
    }
}

/// The operations that share the blame for something, each with its weight.
#[derive(Clone, Default)]
pub struct Suspects<'a>(pub Vec<(Site<'a>, f64)>);

impl<'a> Suspects<'a> {
    /// The operations to which `weigh` gives a weight.
    pub fn among(profile: &'a Profile, weigh: impl Fn(Site<'a>) -> f64) -> Self {
        let weighed = Site::all_in(profile).map(|site| (site, weigh(site)));
        Self(weighed.filter(|&(_, weight)| weight > 0.0).collect())
    }

    pub fn weight(&self) -> f64 {
        self.0.iter().map(|(_, weight)| weight).sum()
    }

    pub fn sum(&self, of: impl Fn(&Tally) -> u64) -> f64 {
        self.0.iter().map(|(site, _)| of(site.tally) as f64).sum()
    }

    /// A count, for each issue.
    pub fn mean(&self, of: impl Fn(&Tally) -> u64) -> f64 {
        self.sum(of) / self.sum(|tally| tally.issued.warps)
    }

    pub fn pcs(&self) -> Vec<u32> {
        let mut pcs: Vec<u32> = self.0.iter().map(|(site, _)| site.pc).collect();
        pcs.sort_unstable();
        pcs
    }

    pub fn worst(&self) -> Option<Site<'a>> {
        self.0.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(site, _)| site)
    }

    pub fn by_line(&self, profile: &'a Profile) -> BTreeMap<Line<'a>, Self> {
        let mut lines: BTreeMap<Line<'a>, Self> = BTreeMap::new();
        for &(site, weight) in &self.0 {
            lines.entry(profile.kernel.line(site.pc)).or_default().0.push((site, weight));
        }
        lines
    }

    /// The finding, tied to the line with the most weight, unless it gains nothing. Its shares are
    /// those of `profile`, which has this `number`.
    pub fn finding(
        &self,
        profile: &'a Profile,
        number: usize,
        verdict: Verdict,
    ) -> Option<Finding> {
        let Verdict { kind, text, advice, gain, cycles } = verdict;
        let lines = self.by_line(profile).into_values().rev();
        let site = lines.max_by(|a, b| a.weight().total_cmp(&b.weight()))?.worst()?;
        let line = profile.kernel.line(site.pc);
        (gain >= LEAST_GAIN).then(|| Finding {
            kind,
            kernel: Some(profile.longest.display_name.clone()),
            file: Some(line.file.to_owned()),
            line: Some(line.number),
            ptx_line: Some(site.op.origin.position.line),
            other_lines: Vec::new(),
            gain,
            saved_cycles: (gain * profile.cycles as f64).round() as u64,
            cycles: cycles.round() as u64,
            share: cycles / profile.cycles as f64,
            text,
            advice,
            profile: Some(number),
        })
    }
}
