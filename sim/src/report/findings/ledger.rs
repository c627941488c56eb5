//! A kernel's issue slots that no finding has claimed yet.

use super::Finding;
use super::suspects::{Site, Suspects, Verdict};
use crate::base::{Counter, SLOT_CYCLES, STALL_COLUMNS, Stall};
use crate::device::Device;
use crate::kernel::Line;
use crate::report::gain::{Model, Remedy};
use crate::report::profile::Profile;
use std::collections::BTreeMap;

/// A wait that has no particular cause must take this share of the slots to be a finding.
const LEAST_SHARE: f64 = 0.02;
/// Of one kind. Each costs a pass through the kernel's code.
const MOST_FINDINGS_BY_LINE: usize = 8;

/// What is wrong, what to do about it, and what that would change.
pub struct Diagnosis {
    pub kind: &'static str,
    pub text: String,
    pub advice: String,
    pub remedy: Remedy,
}

pub struct Ledger<'a> {
    pub device: &'a Device,
    pub profile: &'a Profile,
    pub model: Model<'a>,
    number: usize,
    /// All the kernel's slots, and those in each cycle.
    pub slots: f64,
    slots_a_cycle: f64,
    stalls: [f64; STALL_COLUMNS],
    /// Slots with no warp of any kernel to issue from.
    pub idle: f64,
    pub findings: Vec<Finding>,
}

impl<'a> Ledger<'a> {
    pub fn new(device: &'a Device, number: usize, profile: &'a Profile, truly_idle: f64) -> Self {
        let slots_a_cycle = f64::from(device.sms * device.schedulers) / SLOT_CYCLES as f64;
        let (slots, counters) =
            (profile.cycles as f64 * slots_a_cycle, &profile.statistics.counters);
        let issued = (counters[Counter::WarpInstructions] - counters[Counter::DualIssued]) as f64;
        let mut stalls = profile.statistics.lost_slots().map(|slots| slots as f64);
        let idle = (slots - issued - stalls.iter().sum::<f64>()).max(0.0) * truly_idle;
        // While the last stores drain, the SMs wait for memory as much as when its queues are full.
        let draining = (profile.draining as f64 * slots_a_cycle * truly_idle).min(idle);
        stalls[Stall::MemoryQueueFull as usize] += draining;
        let (idle, findings) = (idle - draining, Vec::new());
        let model = Model::new(device, profile, idle / slots);
        Self { device, profile, model, number, slots, slots_a_cycle, stalls, idle, findings }
    }

    pub fn counter(&self, counter: Counter) -> f64 {
        self.profile.statistics.counters[counter] as f64
    }

    pub fn sites(&self) -> impl Iterator<Item = Site<'a>> + use<'a> {
        Site::all_in(self.profile)
    }

    pub fn suspects(&self, weigh: impl Fn(Site<'a>) -> f64) -> Suspects<'a> {
        Suspects::among(self.profile, weigh)
    }

    /// The slots in which a unit that is held for `cycles` could have taken other work.
    pub fn slots_in(&self, cycles: f64) -> f64 {
        cycles * f64::from(self.device.schedulers) / SLOT_CYCLES as f64
    }

    pub fn left(&self, reasons: &[Stall]) -> f64 {
        reasons.iter().map(|&reason| self.stalls[reason as usize]).sum()
    }

    /// Takes up to `slots`, from the first of `reasons` as far as it goes, and so on.
    pub fn draw(&mut self, slots: f64, reasons: &[Stall]) -> f64 {
        let mut drawn = 0.0;
        for &reason in reasons {
            let part = self.stalls[reason as usize].min(slots - drawn);
            self.stalls[reason as usize] -= part;
            drawn += part;
        }
        drawn
    }

    /// Takes the same share of each of `reasons`.
    pub fn draw_share(&mut self, share: f64, reasons: &[Stall]) -> f64 {
        let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) };
        reasons.iter().map(|&reason| self.draw(share * self.left(&[reason]), &[reason])).sum()
    }

    /// One finding, tied to the line with the most weight, unless its remedy gains nothing.
    pub fn blame(&mut self, slots: f64, suspects: &Suspects<'a>, diagnosis: Diagnosis) {
        let finding = self.judge(slots, suspects, diagnosis);
        self.findings.extend(finding);
    }

    /// The same for a cause that every kernel has to some degree, if it has claimed enough `slots`.
    pub fn blame_if_large(&mut self, slots: f64, suspects: &Suspects<'a>, diagnosis: Diagnosis) {
        if slots >= LEAST_SHARE * self.slots {
            self.blame(slots, suspects, diagnosis);
        }
    }

    /// A finding for each `symptom` that lines show, with its share of `slots`. Lines with the same
    /// one mostly have one cause, such as the layout of an array, and so one fix.
    pub fn blame_by_symptom(
        &mut self,
        slots: f64,
        suspects: &Suspects<'a>,
        symptom: impl Fn(&Suspects<'a>) -> String,
        diagnose: impl Fn(&Suspects<'a>) -> Diagnosis,
    ) {
        let mut alike: BTreeMap<String, Suspects<'a>> = BTreeMap::new();
        for mut line in suspects.by_line(self.profile).into_values() {
            alike.entry(symptom(&line)).or_default().0.append(&mut line.0);
        }
        let mut groups: Vec<Suspects<'a>> = alike.into_values().collect();
        groups.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
        for group in groups.iter().take(MOST_FINDINGS_BY_LINE) {
            let slots = slots * group.weight() / suspects.weight();
            let Some(mut finding) = self.judge(slots, group, diagnose(group)) else { continue };
            let is_other = |line: &Line<'_>| {
                finding.file.as_deref() == Some(line.file) && finding.line != Some(line.number)
            };
            let others = group.by_line(self.profile).into_keys().filter(is_other);
            finding.other_lines = others.map(|line| line.number).collect();
            self.findings.push(finding);
        }
    }

    fn judge(&self, slots: f64, suspects: &Suspects<'a>, diagnosis: Diagnosis) -> Option<Finding> {
        let Diagnosis { kind, text, advice, remedy } = diagnosis;
        suspects.worst()?;
        let (gain, cycles) =
            (self.model.gain(&remedy, &suspects.pcs()), slots / self.slots_a_cycle);
        suspects.finding(self.profile, self.number, Verdict { kind, text, advice, gain, cycles })
    }
}
