//! The cost of a fetch: its turn in the texture unit, and its way through the texture cache.

use super::{Charge, MemoryPipeline};
use crate::base::{Counter, Cycle, Ready, Stall};
use crate::memory::Transaction;
use crate::trace::Group;
use crate::units::sectors_of;

/// Cycles for which handing a fetch over holds the load/store unit.
const HAND_OVER_CYCLES: Cycle = 4;

impl MemoryPipeline {
    /// Times a fetch that has read `taps`.
    #[inline(always)]
    pub fn time_fetch(&mut self, charge: &mut Charge<'_>, taps: &[Group]) {
        self.level.run(
            #[inline(always)]
            || self.through_texture_unit(charge, taps),
        );
    }

    #[inline(always)]
    fn through_texture_unit(&mut self, charge: &mut Charge<'_>, taps: &[Group]) {
        charge.counters[Counter::TextureFetches] += 1;
        let turn = self.texture_unit.take_turn(taps, charge.now);
        charge.cost.results = Ready::new(self.look_up_lines(charge, turn), Stall::Texture);
        charge.cost.busy = HAND_OVER_CYCLES;
    }

    /// Looks for the unit's `lines` in its cache at the cycle `turn`, and sends for what is missing.
    /// Returns when the data is there, as far as is known.
    #[inline(always)]
    pub(super) fn look_up_lines(&mut self, charge: &mut Charge<'_>, turn: Cycle) -> Cycle {
        let (unit, requester) = (&mut self.texture_unit, &mut self.requester);
        let mut ready = turn + Cycle::from(self.device.texture_latency);
        let mut misses = 0;
        for &wanted in &unit.lines {
            let mut missing = Transaction { sectors: 0, ..wanted };
            for (sector, bit) in sectors_of(wanted) {
                match unit.cache.find(sector) {
                    Some(&mut fill) => {
                        charge.counters[Counter::TextureHits] += 1;
                        ready = ready.max(requester.mshrs.merge_with(fill));
                    }
                    None => missing.sectors |= bit,
                }
            }
            if missing.sectors != 0 {
                misses += u64::from(missing.sectors.count_ones());
                let fill = requester.send_for_texels(charge, missing);
                requester.mshrs.wait_for(fill);
                for (sector, _) in sectors_of(missing) {
                    unit.cache.insert(sector, fill);
                }
            }
        }
        unit.fill(misses);
        charge.counters[Counter::TextureMisses] += misses;
        ready
    }
}
