//! The texture unit's timing: its filtering pipeline and its cache. `sm/execute/texture/` computes
//! what a fetch returns.
//!
//! This is one SM's view. Where a cluster shares the unit, `chip/texture_clusters.rs` adds the work
//! of the other SMs between quanta.

use super::mshrs::RequestId;
use crate::base::{Cycle, LINE_BYTES, SECTOR_BYTES, TICKS_PER_CYCLE};
use crate::device::Device;
use crate::memory::{Cache, Transaction};
use crate::trace::Group;
use fermisim_warp::{LaneMask, Lanes, distinct_words};

const CACHE_WAYS: u32 = 8;
const SECTORS_IN_LINE: u64 = LINE_BYTES / SECTOR_BYTES as u64;
/// The unit works on four neighbouring lanes at once, and on four texels for each.
const QUAD_LANES: u32 = 4;
const TAPS_IN_PASS: usize = 4;

pub struct TextureUnit {
    /// Its lines are sectors. Each holds the request that fills it.
    pub cache: Cache<RequestId>,
    /// The tick from which it can start on another fetch.
    free: u64,
    /// Ticks of work that the cluster has yet to hear of.
    work: u64,
    ticks_per_quad: u64,
    ticks_per_sector: u64,
    ticks_per_fill: u64,
    /// A Radeon's caches have lines of 64 bytes, so a sector brings its neighbour along.
    pairs_sectors: bool,
    /// The sectors that the fetch being issued reads.
    pub lines: Vec<Transaction>,
}

impl TextureUnit {
    pub fn new(device: &Device) -> Self {
        // The device gives each SM's share of a rate, but one SM alone can use all of the unit.
        let shares = f64::from(device.cluster_sms.min(device.sms));
        let ticks = |count: u32, rate: f64| {
            (f64::from(count) * TICKS_PER_CYCLE as f64 / (rate * shares)) as u64
        };
        // A Radeon's cache suffers from strides that are powers of two, as SHOC's reads show.
        let cache = if device.is_radeon() { Cache::plainly_indexed } else { Cache::new };
        Self {
            cache: cache(device.texture_cache_bytes / SECTOR_BYTES, CACHE_WAYS),
            free: 0,
            work: 0,
            ticks_per_quad: ticks(QUAD_LANES, device.texture_rate),
            ticks_per_sector: ticks(SECTOR_BYTES, device.texture_bytes_per_cycle.into()),
            ticks_per_fill: ticks(SECTOR_BYTES, device.texture_fill_bytes_per_cycle.into()),
            pairs_sectors: device.is_radeon(),
            lines: Vec::new(),
        }
    }

    /// Lists the sectors that the taps touch, line by line in order of first use.
    #[inline(always)]
    fn find_lines(&mut self, taps: &[Group]) {
        self.lines.clear();
        for tap in taps {
            let in_page = Lanes::from_fn(|lane| tap.addresses[lane] / SECTOR_BYTES);
            for (sector, _) in distinct_words(&in_page, tap.lanes) {
                let sector =
                    (u64::from(tap.page) << 32) / u64::from(SECTOR_BYTES) + u64::from(sector);
                let (line, sectors) = (sector / SECTORS_IN_LINE, 1 << (sector % SECTORS_IN_LINE));
                match self.lines.iter_mut().rev().find(|known| known.line == line) {
                    Some(known) => known.sectors |= sectors,
                    None => self.lines.push(Transaction { line, sectors }),
                }
            }
        }
    }

    /// Queues the fetch that reads `taps`, and returns the cycle in which the unit reaches its last
    /// quad.
    #[inline(always)]
    pub fn take_turn(&mut self, taps: &[Group], now: Cycle) -> Cycle {
        self.find_lines(taps);
        let passes = taps.iter().step_by(TAPS_IN_PASS);
        self.queue(passes.map(|tap| active_quads(tap.lanes)).sum(), now)
    }

    /// The same for a Radeon's load by `lanes`, whose sectors are in [`Self::lines`] already.
    #[inline(always)]
    pub fn take_turn_for(&mut self, lanes: LaneMask, now: Cycle) -> Cycle {
        self.queue(active_quads(lanes), now)
    }

    #[inline(always)]
    fn queue(&mut self, quads: u64, now: Cycle) -> Cycle {
        if self.pairs_sectors {
            for Transaction { sectors, .. } in &mut self.lines {
                *sectors |= (*sectors & 0b0101) << 1 | (*sectors & 0b1010) >> 1;
            }
        }
        let sectors: u64 = self.lines.iter().map(|line| u64::from(line.sectors.count_ones())).sum();
        let ticks = (quads * self.ticks_per_quad).max(sectors * self.ticks_per_sector);
        self.free = self.free.max(now * TICKS_PER_CYCLE);
        self.occupy(ticks);
        (self.free - ticks / quads.max(1)) / TICKS_PER_CYCLE
    }

    /// The cache serves no fetch while the `sectors` that have missed are written into it.
    pub fn fill(&mut self, sectors: u64) {
        self.occupy(sectors * self.ticks_per_fill);
    }

    fn occupy(&mut self, ticks: u64) {
        self.free += ticks;
        self.work += ticks;
    }

    /// The cluster's fetches so far keep the unit busy until `tick`.
    pub fn wait_until(&mut self, tick: u64) {
        self.free = self.free.max(tick);
    }

    /// The ticks of work that this SM has queued since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }
}

fn active_quads(LaneMask(lanes): LaneMask) -> u64 {
    ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111_1111).count_ones().into()
}

/// The numbers of the `sectors` of `line`, each with its bit.
pub fn sectors_of(Transaction { line, sectors }: Transaction) -> impl Iterator<Item = (u64, u8)> {
    let all = (0..SECTORS_IN_LINE).map(move |index| (line * SECTORS_IN_LINE + index, 1 << index));
    all.filter(move |(_, bit)| sectors & bit != 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::MemorySpace;

    /// The cycles of work in a warp's fetch of texels that are `stride` bytes apart.
    fn cycles(device: &str, stride: u32, misses: u64) -> u64 {
        let mut unit = TextureUnit::new(&Device::named(device).unwrap());
        let addresses = Lanes::from_fn(|lane| lane as u32 * stride);
        let tap = Group { space: MemorySpace::Global, page: 0, lanes: LaneMask::ALL, addresses };
        unit.take_turn(&[tap], 0);
        unit.fill(misses);
        unit.take_work() / TICKS_PER_CYCLE
    }

    #[test]
    fn a_fetch_costs_its_quads_or_its_sectors_and_then_its_fills() {
        assert_eq!(
            [0, 4, 8, 16, 128].map(|stride| cycles("gtx480", stride, 0)),
            [16, 16, 16, 32, 64]
        );
        assert_eq!(cycles("gtx480", 128, 32), 96);
    }

    #[test]
    fn one_sm_can_use_all_of_its_clusters_unit() {
        assert_eq!(cycles("gtx280", 4, 0), 8, "32 lanes at three times 1.24 a cycle");
    }
}
