//! What a kernel has done over some stretch, in a form that timed and untimed stretches share.

use crate::base::{Probe, Statistics, Tally};
use crate::kernel::Code;

/// The instructions that one transaction to global memory is taken to be worth. It matters little,
/// since only stretches with much the same mix are ever compared.
const TRANSACTION_WEIGHT: f64 = 4.0;

/// For each operation, its issues and then its weighted passes through memory.
#[derive(Clone, Default)]
pub struct Work {
    parts: Vec<f64>,
    pub total: f64,
}

impl Work {
    /// The work in `counts`, which come from timing.
    pub fn timed(code: &Code, counts: &Statistics) -> Self {
        Self::new(code, counts, |_, tally| (tally.passes + tally.retries) as f64)
    }

    /// The work in `counts` of an untimed stretch. An operation that was not probed in it is taken
    /// to be as in the `earlier` probes.
    pub fn probed(code: &Code, counts: &Statistics, earlier: &[Probe]) -> Self {
        Self::new(code, counts, |pc, tally| {
            let mut probes = [counts.probes.get(pc), earlier.get(pc)].into_iter().flatten();
            let probe = probes.find(|probe| probe.lanes > 0);
            let each_lane = probe.map(|probe| probe.passes as f64 / probe.lanes as f64);
            each_lane.map_or(tally.issued.warps as f64, |each| each * tally.issued.lanes as f64)
        })
    }

    fn new(code: &Code, counts: &Statistics, passes: impl Fn(usize, &Tally) -> f64) -> Self {
        let mut parts = Vec::with_capacity(2 * code.ops.len());
        for (pc, (op, tally)) in code.ops.iter().zip(&counts.tallies).enumerate() {
            let in_memory = match op.action.access().filter(|op| op.is_probed()) {
                Some(op) if op.may_be_global() => TRANSACTION_WEIGHT * passes(pc, tally),
                Some(_) => passes(pc, tally),
                None => 0.0,
            };
            parts.extend([tally.issued.warps as f64, in_memory]);
        }
        Self { total: parts.iter().sum(), parts }
    }

    pub fn add(&mut self, more: &Self) {
        self.parts.resize(more.parts.len(), 0.0);
        self.parts.iter_mut().zip(&more.parts).for_each(|(sum, part)| *sum += part);
        self.total += more.total;
    }

    /// The share of one mix that would have to change to make it the other, from 0 to 1.
    pub fn distance(&self, other: &Self) -> f64 {
        if self.total == 0.0 || other.total == 0.0 {
            return 1.0;
        }
        let gap = |(ours, theirs): (&f64, &f64)| (ours / self.total - theirs / other.total).abs();
        self.parts.iter().zip(&other.parts).map(gap).sum::<f64>() / 2.0
    }
}

/// How far apart two positive numbers are, as a share of the greater.
pub fn gap(a: f64, b: f64) -> f64 {
    (a - b).abs() / a.max(b).max(f64::MIN_POSITIVE)
}
