//! Access patterns for the tests of the units, and of what draws them.

use fermisim_warp::{LaneMask, Lanes, Pattern};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 1000,
        ..Default::default()
    }
}

pub fn strided(start: u32, stride: u32, bytes: u32) -> Pattern {
    Pattern::new(Lanes::from_fn(|lane| start + stride * lane as u32), LaneMask::ALL, bytes, true)
}

pub fn patterns() -> impl Strategy<Value = Pattern> {
    let half = || {
        prop_oneof![
            (0..80_u32, 0..3_u32).prop_map(|(start, stride)| std::array::from_fn(
                |lane| start + stride * lane as u32
            )),
            prop::array::uniform16(0..200_u32),
        ]
    };
    (half(), half(), prop_oneof![Just(u32::MAX), 1..u32::MAX], 0..5_u32).prop_map(
        |(low, high, lanes, size)| {
            let addresses = Lanes::from_fn(|lane| [low, high][lane / 16][lane % 16] << size);
            Pattern::new(addresses, LaneMask(lanes), 1_u32 << size, true)
        },
    )
}
