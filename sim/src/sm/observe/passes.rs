//! Which lanes of an access each pass serves. The units only count passes, as fast as they can;
//! these list them, and the tests hold the two to the same number.

use crate::base::{LINE_BYTES, Pass, PassKind, SECTOR_BYTES};
use crate::device::{Broadcast, Coalescing, Device};
use crate::memory::Transaction;
use crate::units::{Banks, coalesce, coalesced_lanes};
use fermisim_warp::{LaneMask, Pattern, WARP_SIZE, distinct_words};

/// The lanes of `pattern` in each group of `size` neighbours that has any.
fn groups(pattern: &Pattern, size: u32) -> impl Iterator<Item = LaneMask> {
    let firsts = (0..WARP_SIZE as u32).step_by(size as usize);
    firsts
        .map(move |first| pattern.lanes & LaneMask::range(first, size))
        .filter(|group| !group.is_empty())
}

/// The passes of a load or store of shared memory, or of an atomic's first round.
pub fn bank_passes(device: &Device, pattern: &Pattern, is_load: bool) -> Vec<Pass> {
    let (words, mut passes) = (pattern.bytes.div_ceil(4), Vec::new());
    // 16 banks take wide values a word at a time, and 32 take fewer lanes at a time.
    let by_word = device.shared_banks == 16;
    for group in groups(pattern, if by_word { 16 } else { WARP_SIZE as u32 / words }) {
        for word in 0..if by_word { words } else { 1 } {
            let kind = if by_word && words > 1 { PassKind::Word(word) } else { PassKind::Whole };
            let mut left = group;
            while !left.is_empty() {
                let lanes = served_first(device, pattern, left, is_load);
                passes.push(Pass { lanes, kind, is_replay: left != group });
                left = left & !lanes;
            }
        }
        if !by_word && words == 4 && is_load {
            passes.push(Pass { lanes: LaneMask::NONE, kind: PassKind::Whole, is_replay: false });
        }
    }
    passes
}

/// Each bank serves the first lane that waits for it, and those that may share that lane's turn.
fn served_first(device: &Device, pattern: &Pattern, waiting: LaneMask, is_load: bool) -> LaneMask {
    let (address, word) = (|lane| pattern.addresses[lane], |lane| pattern.addresses[lane] / 4);
    let (mut firsts, mut served) = ([None; WARP_SIZE], LaneMask::NONE);
    for lane in waiting {
        let first = *firsts[(word(lane) % device.shared_banks) as usize].get_or_insert(lane);
        let is_served = match device.shared_broadcast {
            Broadcast::AnyWords => word(lane) == word(first),
            Broadcast::OneWord if is_load => lane == first || word(lane) == word(waiting.first()),
            Broadcast::OneWord => address(lane) == address(first),
        };
        served.0 |= u32::from(is_served) << lane;
    }
    served
}

/// The rounds of a shared atomic after its first. In each, one lane for each word is done.
pub fn retries(pattern: &Pattern) -> Vec<Pass> {
    let (mut left, mut passes) = (pattern.lanes, Vec::new());
    loop {
        for (_, same) in distinct_words(&pattern.addresses, left) {
            left.0 &= !(1 << same.first());
        }
        if left.is_empty() {
            return passes;
        }
        passes.push(Pass { lanes: left, kind: PassKind::Retry, is_replay: true });
    }
}

/// The constant cache serves one address at a time.
pub fn constant_passes(device: &Device, pattern: &Pattern) -> impl Iterator<Item = Pass> {
    let groups = groups(pattern, Banks::new(device).group_lanes());
    let addresses = groups.flat_map(|group| distinct_words(&pattern.addresses, group).enumerate());
    addresses.map(|(index, (_, lanes))| Pass { lanes, kind: PassKind::Whole, is_replay: index > 0 })
}

/// The transactions that `rule` makes of `pattern`, whose addresses count from `base`.
pub fn transactions(device: &Device, rule: Coalescing, pattern: &Pattern, base: u64) -> Vec<Pass> {
    let (mut made, mut passes) = (Vec::new(), Vec::new());
    for group in groups(pattern, coalesced_lanes(device.coalescing, pattern.bytes)) {
        coalesce(
            rule,
            &Pattern::new(pattern.addresses, group, pattern.bytes, false),
            base,
            &mut made,
        );
        let mut left = group;
        for &transaction in &made {
            let Transaction { line, sectors } = transaction;
            let is_inside = |lane: usize| {
                let address = base + u64::from(pattern.addresses[lane]);
                let sector = address % LINE_BYTES / u64::from(SECTOR_BYTES);
                address / LINE_BYTES == line && sectors >> sector & 1 == 1
            };
            let is_alone = rule == Coalescing::InOrder && transaction.bytes() == SECTOR_BYTES;
            let lanes = if is_alone {
                LaneMask(1 << left.first())
            } else {
                left & LaneMask::from_fn(is_inside)
            };
            let kind = PassKind::Transaction { start: line * LINE_BYTES, sectors };
            passes.push(Pass { lanes, kind, is_replay: false });
            left = left & !lanes;
        }
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::testing::{patterns, seeded};
    use proptest::prelude::*;
    use std::sync::LazyLock;

    static DEVICES: LazyLock<[Device; 3]> =
        LazyLock::new(|| ["8800gtx", "gtx280", "gtx480"].map(|name| Device::named(name).unwrap()));

    /// Each lane as often as the passes serve it.
    fn served(passes: &[Pass]) -> Vec<usize> {
        let mut lanes: Vec<usize> = passes.iter().flat_map(|pass| pass.lanes).collect();
        lanes.sort();
        lanes
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn as_many_passes_are_listed_as_the_banks_count(pattern in patterns(), is_load: bool) {
            for device in &*DEVICES {
                let (banks, listed) = (Banks::new(device), bank_passes(device, &pattern, is_load));
                let (counted, first_tries) = (banks.passes(&pattern, is_load), listed.iter().filter(|pass| !pass.is_replay));
                prop_assert_eq!((listed.len() as u32, first_tries.count() as u32), (counted.needed, counted.ideal));
                let times = if device.shared_banks == 16 { pattern.bytes.div_ceil(4) } else { 1 };
                let expected = pattern.lanes.into_iter().flat_map(|lane| vec![lane; times as usize]);
                prop_assert_eq!(served(&listed), expected.collect::<Vec<_>>());

                if matches!(pattern.bytes, 4 | 8) {
                    let (passes, rounds) = banks.atomic_passes(&pattern);
                    let listed = (bank_passes(device, &pattern, false).len(), 1 + retries(&pattern).len());
                    prop_assert_eq!(listed, (passes.needed as usize, rounds as usize));
                }
            }
        }

        #[test]
        fn the_coalescers_transactions_serve_each_lane_once(pattern in patterns()) {
            for device in &*DEVICES {
                let (listed, mut made) = (transactions(device, device.coalescing, &pattern, 0), Vec::new());
                coalesce(device.coalescing, &pattern, 0, &mut made);
                let kind = |each: &Transaction| PassKind::Transaction { start: each.line * LINE_BYTES, sectors: each.sectors };
                prop_assert_eq!(listed.iter().map(|pass| pass.kind).collect::<Vec<_>>(), made.iter().map(kind).collect::<Vec<_>>());
                prop_assert_eq!(served(&listed), pattern.lanes.into_iter().collect::<Vec<_>>());
            }
        }
    }
}
