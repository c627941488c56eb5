//! With timing, the blocks on an SM drift apart, and so may the warps of a block. They then share less
//! in the caches. A skip imitates that by giving each a pace of its own, and this says how much those
//! should differ. The factors are fitted to the programs in docs/performance.md.

use super::gauge::Reading;

/// The part of a difference in speed within a window that lasts, for blocks and for warps.
const LASTING_FOR_BLOCKS: f64 = 0.3;
const LASTING_FOR_WARPS: f64 = 0.04;
/// Warps that share lines mostly keep together, since the last to come hits in L1. So it matters more
/// how fast they really part.
const PARTING_WEIGHT: f64 = 2.0;
/// That is noisy, so each new measurement has only this weight.
const NEWS_WEIGHT: f64 = 0.4;
const WIDEST_SPREAD: f64 = 0.4;

/// Standard deviations of pace, as shares of the mean.
#[derive(Clone, Copy, Default)]
pub struct Drift {
    of_blocks: f64,
    /// Below zero if they close up.
    of_warps: f64,
}

impl Drift {
    /// Among the blocks that ran all the way from `first` to `last`.
    pub fn between(first: &Reading, last: &Reading) -> Self {
        let (mut of_blocks, mut of_warps) = (Spread::default(), Spread::default());
        let (mut parted, mut gained) = (0.0, 0.0);
        for (before, after) in first.progress.iter().zip(&last.progress) {
            let mut speeds = Vec::new();
            for (block, now) in after {
                let Some((_, then)) = before.iter().find(|(other, _)| other == block) else {
                    continue;
                };
                let gains: Vec<f64> = now.iter().zip(then).map(|(now, then)| now - then).collect();
                of_warps.add(&gains);
                speeds.push(mean(&gains));
                parted += mean_deviation(now) - mean_deviation(then);
            }
            of_blocks.add(&speeds);
            gained += speeds.iter().sum::<f64>();
        }
        Self {
            of_blocks: LASTING_FOR_BLOCKS * of_blocks.share(),
            of_warps: LASTING_FOR_WARPS * of_warps.share()
                + PARTING_WEIGHT * parted / f64::max(gained, 1.0),
        }
    }

    /// Takes in a new measurement.
    pub fn follow(&mut self, new: Self) {
        self.of_blocks = new.of_blocks;
        self.of_warps += NEWS_WEIGHT * (new.of_warps - self.of_warps);
    }

    /// For blocks, and for warps.
    pub fn spreads(self) -> [f64; 2] {
        [self.of_blocks, self.of_warps].map(|spread| spread.clamp(0.0, WIDEST_SPREAD))
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn mean_deviation(values: &[f64]) -> f64 {
    let middle = mean(values);
    values.iter().map(|value| (value - middle).abs()).sum::<f64>() / values.len() as f64
}

/// How much the members of groups differ from their own group's mean.
#[derive(Default)]
struct Spread {
    squares: f64,
    freedom: usize,
}

impl Spread {
    fn add(&mut self, group: &[f64]) {
        let mean = mean(group);
        if mean > 0.0 {
            self.squares +=
                group.iter().map(|own| (own / mean - 1.0) * (own / mean - 1.0)).sum::<f64>();
            self.freedom += group.len() - 1;
        }
    }

    /// As a standard deviation, and a share of the mean.
    fn share(&self) -> f64 {
        (self.squares / self.freedom.max(1) as f64).sqrt()
    }
}

#[test]
fn warps_that_keep_together_get_less_drift_than_those_that_part() {
    let reading =
        |warps: [f64; 2]| Reading { progress: vec![vec![(0, warps.into())]], ..Reading::default() };
    let of_warps = |then, now| Drift::between(&reading(then), &reading(now)).spreads()[1];
    // In each case one warp runs 90 instructions and the other 110.
    let swapping = of_warps([10.0, 0.0], [100.0, 110.0]);
    assert!(0.0 < swapping && swapping < 0.01, "{swapping}");
    assert!(of_warps([0.0, 0.0], [90.0, 110.0]) > 0.1);
    assert_eq!(of_warps([20.0, 0.0], [110.0, 110.0]), 0.0);
}
