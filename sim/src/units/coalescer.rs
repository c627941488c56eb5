//! From a warp's addresses to memory transactions, after the Programming Guide's F.3.2 and F.4.2.

use crate::base::{LINE_BYTES, ROW_BYTES, SECTOR_BYTES, WHOLE_LINE};
use crate::device::Coalescing;
use crate::memory::Transaction;
use fermisim_warp::{LaneMask, Lanes, Pattern, SetBits, Shape, WARP_SIZE};

/// Replaces `out` by the transactions for `pattern`, whose addresses count from `base`.
#[inline(always)]
pub fn coalesce(rule: Coalescing, pattern: &Pattern, base: u64, out: &mut Vec<Transaction>) {
    out.clear();
    if let (Coalescing::Lines, 4, [Shape::Run(low), Shape::Run(high)]) =
        (rule, pattern.bytes, pattern.halves)
    {
        return coalesce_rows([base + u64::from(low), base + u64::from(high)], out);
    }
    let group_lanes = coalesced_lanes(rule, pattern.bytes);
    let mut first = 0;
    while first < WARP_SIZE as u32 {
        let group = LaneMask::range(first, group_lanes);
        match rule {
            _ if (group & pattern.lanes).is_empty() => {}
            Coalescing::InOrder => in_order(pattern, group & pattern.lanes, base, out),
            Coalescing::Lines => by_segment(pattern, group, LINE_BYTES as u32, base, out),
            Coalescing::Segments => {
                let start = out.len();
                by_segment(pattern, group, (32 * pattern.bytes).min(128), base, out);
                out[start..]
                    .iter_mut()
                    .for_each(|transaction| transaction.sectors = enclosing(transaction.sectors));
            }
        }
        first += group_lanes;
    }
}

/// How many neighbouring lanes can share a transaction, if each moves `bytes`.
#[inline(always)]
pub fn coalesced_lanes(rule: Coalescing, bytes: u32) -> u32 {
    if rule == Coalescing::Lines {
        (WARP_SIZE as u32) >> bytes.div_ceil(4).trailing_zeros()
    } else {
        16
    }
}

/// [`coalesce`] by lines, for half-warps that each name sixteen words from these addresses.
#[inline(always)]
pub fn coalesce_rows([low, high]: [u64; 2], out: &mut Vec<Transaction>) {
    out.clear();
    let row = ROW_BYTES as u64;
    if high == low + row {
        return add_span(out, low, 2 * row);
    }
    add_span(out, low, row);
    add_span(out, high, row);
}

/// Adds up to a line's worth of bytes to the transactions.
#[inline(always)]
fn add_span(out: &mut Vec<Transaction>, start: u64, bytes: u64) {
    let sector = |offset: u64| (start % LINE_BYTES + offset) / u64::from(SECTOR_BYTES);
    // Those of the next line are the upper four.
    let sectors = ((2 << sector(bytes - 1)) - (1 << sector(0))) as u8;
    for (line, sectors) in
        [(start / LINE_BYTES, sectors & WHOLE_LINE), (start / LINE_BYTES + 1, sectors >> 4)]
    {
        if sectors == 0 {
            break;
        }
        match out.iter_mut().find(|earlier| earlier.line == line) {
            Some(earlier) => earlier.sectors |= sectors,
            None => out.push(Transaction { line, sectors }),
        }
    }
}

/// The sectors of one of `pattern`'s transactions in which it names fewer than 32 bytes.
#[inline(always)]
pub fn partial_sectors(pattern: &Pattern, Transaction { line, sectors }: Transaction) -> u8 {
    let mut partial = 0;
    for index in SetBits(sectors.into()) {
        let start = (line * LINE_BYTES) as u32 + index as u32 * SECTOR_BYTES;
        let inside =
            LaneMask::from_fn(|lane| pattern.addresses[lane].wrapping_sub(start) < SECTOR_BYTES);
        let bytes = (inside & pattern.lanes).lanes() * pattern.bytes;
        partial |= u8::from(bytes < SECTOR_BYTES) << index;
    }
    partial
}

/// The transaction for `bytes` at `address`, within one line.
#[inline(always)]
fn covering(base: u64, address: u32, bytes: u32) -> Transaction {
    let (first, last) = (address / SECTOR_BYTES % 4, (address + (bytes - 1)) / SECTOR_BYTES % 4);
    Transaction {
        line: (base + u64::from(address)) / LINE_BYTES,
        sectors: (2 << last) - (1 << first),
    }
}

/// The aligned 32, 64 or 128 bytes that hold `sectors`.
#[inline(always)]
fn enclosing(sectors: u8) -> u8 {
    match sectors {
        0b0001 | 0b0010 | 0b0100 | 0b1000 | 0b0011 | 0b1100 => sectors,
        _ => 0b1111,
    }
}

/// One transaction for each aligned segment of `segment_bytes` that `group` touches.
#[inline(always)]
fn by_segment(
    pattern: &Pattern,
    group: LaneMask,
    segment_bytes: u32,
    base: u64,
    out: &mut Vec<Transaction>,
) {
    let (addresses, mut left) = (&pattern.addresses, group & pattern.lanes);
    // The lanes in the odd sectors of their lines, and in the upper halves.
    let odd = LaneMask::from_fn(|lane| addresses[lane] & SECTOR_BYTES != 0);
    let upper = LaneMask::from_fn(|lane| addresses[lane] & (2 * SECTOR_BYTES) != 0);
    let segments = Lanes::from_fn(|lane| addresses[lane] & !(segment_bytes - 1));
    let sector_of = |lane: usize| 1 << (addresses[lane] / SECTOR_BYTES % 4);
    if left.lanes() > 4 && segments.rise() {
        for lane in left {
            out.push(Transaction {
                line: (base + u64::from(addresses[lane])) / LINE_BYTES,
                sectors: sector_of(lane),
            });
        }
        return;
    }
    while !left.is_empty() {
        let segment = segments[left.first()];
        let inside = left & LaneMask::from_fn(|lane| segments[lane] == segment);
        if inside.lanes() == 1 {
            out.push(Transaction {
                line: (base + u64::from(segment)) / LINE_BYTES,
                sectors: sector_of(left.first()),
            });
            left = left & !inside;
            continue;
        }
        let has = |sector: LaneMask| u8::from(!(inside & sector).is_empty());
        let sectors = has(!odd & !upper)
            | has(odd & !upper) << 1
            | has(!odd & upper) << 2
            | has(odd & upper) << 3;
        out.push(Transaction { line: (base + u64::from(segment)) / LINE_BYTES, sectors });
        left = left & !inside;
    }
}

/// Lane `k` of the half-warp must take word `k` of an aligned segment, or each lane goes alone.
#[inline(always)]
fn in_order(pattern: &Pattern, group: LaneMask, base: u64, out: &mut Vec<Transaction>) {
    let numbers = Lanes::numbers();
    let start_for =
        |lane: usize| pattern.addresses[lane].wrapping_sub(numbers[lane] % 16 * pattern.bytes);
    let (start, length) = (start_for(group.first()), 16 * pattern.bytes);
    let strays = group & LaneMask::from_fn(|lane| start_for(lane) != start);
    if pattern.bytes >= 4 && strays.is_empty() && start & (length.min(128) - 1) == 0 {
        out.push(covering(base, start, length.min(128)));
        out.extend((length > 128).then(|| covering(base, start.wrapping_add(128), 128)));
    } else {
        out.extend(
            group.into_iter().map(|lane| covering(base, pattern.addresses[lane], pattern.bytes)),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::testing::{patterns, seeded, strided};
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    fn transactions(rule: Coalescing, pattern: &Pattern) -> Vec<Transaction> {
        let mut out = Vec::new();
        coalesce(rule, pattern, 0, &mut out);
        out
    }

    fn sizes(rule: Coalescing, pattern: &Pattern) -> Vec<u32> {
        transactions(rule, pattern).into_iter().map(Transaction::bytes).collect()
    }

    #[test]
    fn the_guides_figure_holds() {
        let (aligned, shifted) = (strided(128, 4, 4), strided(132, 4, 4));
        let mut swapped = aligned.addresses;
        swapped.0.swap(1, 2);
        swapped.0.swap(17, 18);
        let swapped = Pattern::new(swapped, LaneMask::ALL, 4, true);
        assert_eq!(sizes(Coalescing::InOrder, &aligned), [64, 64]);
        assert_eq!(sizes(Coalescing::InOrder, &swapped), [32; 32]);
        assert_eq!(sizes(Coalescing::InOrder, &shifted), [32; 32]);
        assert_eq!(sizes(Coalescing::Segments, &swapped), [64, 64]);
        assert_eq!(sizes(Coalescing::Segments, &shifted), [128, 64, 32]);
        assert_eq!(sizes(Coalescing::Lines, &swapped), [128]);
        assert_eq!(sizes(Coalescing::Lines, &shifted), [128, 32]);
    }

    #[test]
    fn inactive_lanes_do_not_break_the_order() {
        let gaps = Pattern::new(strided(256, 4, 4).addresses, LaneMask(0x0ff0_5554), 4, true);
        assert_eq!(sizes(Coalescing::InOrder, &gaps), [64, 64]);
        assert_eq!(sizes(Coalescing::InOrder, &strided(256, 16, 16)), [128; 4]);
        assert_eq!(sizes(Coalescing::InOrder, &strided(256, 2, 2)), [32; 32]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn each_group_gets_one_transaction_for_each_segment_that_it_touches(pattern in patterns()) {
            let fermi_group = 128 / pattern.bytes.max(4) as usize;
            for (rule, group_lanes, segment) in
                [(Coalescing::Lines, fermi_group, 128), (Coalescing::Segments, 16, (32 * pattern.bytes).min(128))]
            {
                let mut expected = BTreeMap::new();
                for lane in pattern.lanes {
                    let address = pattern.addresses[lane];
                    let entry = expected.entry((lane / group_lanes, address / segment)).or_insert((u64::from(address / 128), 0));
                    entry.1 |= 1 << (address / 32 % 4);
                }
                let round = |sectors| if rule == Coalescing::Lines { sectors } else { enclosing(sectors) };
                let mut expected: Vec<_> = expected.into_values().map(|(line, sectors)| (line, round(sectors))).collect();
                let mut found: Vec<_> = transactions(rule, &pattern).iter().map(|each| (each.line, each.sectors)).collect();
                expected.sort();
                found.sort();
                prop_assert_eq!(found, expected);
            }
        }
    }
}
