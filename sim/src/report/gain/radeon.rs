//! What a fix would gain on a Radeon. As for an SM, the counts give the time that each part needs, and
//! a remedy changes the counts. With no scoreboard to follow, the sums are enough.

use super::limits::soft_max;
use crate::base::{Counter, SECTOR_BYTES};
use crate::device::Device;
use crate::report::profile::Profile;
use fermisim_isa::WARP_SIZE;
use fermisim_isa::vliw::{BUNDLE_CYCLES, ClauseKind, Packing, WAVEFRONT_SIZE};

/// What a compiler reaches with four independent elements in each thread.
const PACKED_SLOTS: f64 = 4.2;

/// The counts of a mean launch. Bundles, clauses and exports are those of whole wavefronts.
#[derive(Clone, Copy)]
pub struct RadeonWork<'a> {
    device: &'a Device,
    pub bundles: f64,
    /// The slots that they fill, and the bundles that the t slot alone would need, or the local data
    /// share at two words in each.
    pub slots: f64,
    pub fewest_bundles: f64,
    pub conflict_cycles: f64,
    pub clauses: f64,
    pub fetch_clauses: f64,
    /// By halves of wavefronts.
    pub fetches: f64,
    pub exports: f64,
    /// Bytes from the texture L2, or past it, and bytes through DRAM.
    pub filled_bytes: f64,
    pub dram_bytes: f64,
    pub wavefronts: f64,
    pub wavefronts_in_a_block: f64,
    /// Those that a SIMD can hold.
    pub resident: f64,
    /// The limit that explains the rest of the measured time: queues in memory, and atomics.
    pub queue_cycles: f64,
}

impl<'a> RadeonWork<'a> {
    pub fn new(device: &'a Device, profile: &Profile, packing: &Packing) -> Self {
        let (launches, tallies) = (profile.launches as f64, &profile.statistics.tallies);
        let halves = |pc: u32| tallies[pc as usize].issued.warps as f64 / launches;
        let bundles = profile.mean(Counter::Bundles);
        // Tallies count halves, and a wavefront does not always run both.
        let half_bundles: f64 = packing.bundles.iter().map(|bundle| halves(bundle.pc)).sum();
        let whole = |count: f64| count * bundles / half_bundles.max(1.0);
        let clauses_of = |wanted: fn(ClauseKind) -> bool| {
            let clauses = packing.clauses.iter().filter(|clause| wanted(clause.kind));
            whole(clauses.map(|clause| halves(clause.ops.start)).sum())
        };
        let (mut in_t_slot, mut in_data_share, mut fetches) = (0.0, 0.0, 0.0);
        for ((pc, op), place) in (0..).zip(&profile.kernel.compiled().ops).zip(&packing.places) {
            match packing.clause_at(pc).kind {
                ClauseKind::Alu if place.needs_t_slot => in_t_slot += halves(pc),
                ClauseKind::Alu if op.opcode.access().is_some() => in_data_share += halves(pc),
                ClauseKind::Fetch => fetches += halves(pc),
                _ => {}
            }
        }
        let threads: u32 = profile.longest.block.iter().product();
        let wavefronts_in_a_block = f64::from(threads.div_ceil(WAVEFRONT_SIZE));
        let mean = |counters: [Counter; 2]| {
            counters.map(|counter| profile.mean(counter)).iter().sum::<f64>()
        };
        let mut work = Self {
            device,
            bundles,
            slots: whole(
                packing.bundles.iter().map(|it| halves(it.pc) * f64::from(it.slots)).sum(),
            ),
            fewest_bundles: whole(f64::max(in_t_slot, in_data_share / 2.0)),
            conflict_cycles: mean([Counter::SharedBankConflicts, Counter::SharedAtomicRetries]),
            clauses: clauses_of(|_| true),
            fetch_clauses: profile.mean(Counter::FetchClauses),
            fetches,
            exports: clauses_of(|kind| kind == ClauseKind::Export),
            filled_bytes: f64::from(SECTOR_BYTES) * profile.mean(Counter::TextureMisses),
            dram_bytes: mean([Counter::DramReadBytes, Counter::DramWriteBytes]),
            wavefronts: profile.mean(Counter::Blocks) * wavefronts_in_a_block,
            wavefronts_in_a_block,
            resident: f64::from(profile.longest.occupancy.warps_per_sm / 2),
            queue_cycles: 0.0,
        };
        let latency = f64::from(device.dram_latency);
        if profile.atomic_wait() > latency || super::is_held_by_queues(device, profile, latency) {
            let measured = profile.cycles as f64 / launches;
            work.queue_cycles =
                super::fit(measured, |queue_cycles| Self { queue_cycles, ..work }.cycles());
        }
        work
    }

    /// The share of the time that is saved if `remedy` changes the counts.
    pub fn gain(&self, remedy: impl FnOnce(&mut Self)) -> f64 {
        let mut fixed = *self;
        remedy(&mut fixed);
        (1.0 - fixed.cycles() / self.cycles()).clamp(0.0, 1.0)
    }

    /// Each thread takes four elements, as vectors.
    pub fn vectorise(&mut self) {
        let packed = (self.slots / PACKED_SLOTS).max(self.fewest_bundles);
        self.bundles = self.bundles.min(packed.max(self.bundles / 4.0));
        for count in [
            &mut self.clauses,
            &mut self.fetch_clauses,
            &mut self.fetches,
            &mut self.exports,
            &mut self.wavefronts,
        ] {
            *count /= 4.0;
        }
    }

    /// Only this share of the instructions is left.
    pub fn scale_instructions(&mut self, share: f64) {
        for count in [
            &mut self.bundles,
            &mut self.clauses,
            &mut self.fetch_clauses,
            &mut self.fetches,
            &mut self.exports,
        ] {
            *count *= share;
        }
    }

    /// Only this share of the traffic with memory is left.
    pub fn scale_traffic(&mut self, share: f64) {
        for count in [&mut self.filled_bytes, &mut self.dram_bytes, &mut self.queue_cycles] {
            *count *= share;
        }
    }

    /// The share of its best rate at which DRAM would have to run, for the launch to take `cycles`.
    pub fn dram_load(&self, cycles: f64) -> f64 {
        self.dram_bytes / self.device.streaming_gbs() * self.device.shader_mhz / 1000.0 / cycles
    }

    fn cycles(&self) -> f64 {
        let device = self.device;
        // The busiest SIMD's part of everything.
        let blocks = (self.wavefronts / self.wavefronts_in_a_block).max(1.0);
        let own_blocks = (blocks / f64::from(device.sms)).ceil();
        let (part, resident) =
            (own_blocks / blocks, self.resident.min(own_blocks * self.wavefronts_in_a_block));
        let in_alu = self.bundles * BUNDLE_CYCLES as f64 + 2.0 * self.conflict_cycles;
        let misses = (self.dram_bytes / self.filled_bytes.max(1.0)).min(1.0);
        let hit = f64::from(device.texture_latency);
        let fetch_latency = hit + misses * (f64::from(device.dram_latency) - hit);
        let waiting = self.clauses * f64::from(device.clause_switch_cycles)
            + self.fetch_clauses * fetch_latency
            + self.wavefronts * f64::from(device.block_launch_cycles);
        let limits = [
            part * in_alu / 2.0,
            part * (in_alu + waiting) / resident,
            part * self.fetches * WARP_SIZE as f64 / device.texture_rate,
            part * self.exports * f64::from(device.export_cycles),
            (part * self.filled_bytes / f64::from(device.sm_bytes_per_cycle))
                .max(self.dram_load(1.0)),
            self.queue_cycles,
        ];
        f64::from(device.dram_latency) + soft_max(&limits)
    }
}
