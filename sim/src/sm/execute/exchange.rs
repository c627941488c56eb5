//! Shuffles and matches: the lanes of a warp read each other's registers.

use super::fault::Outcome;
use super::{Effect, Executor};
use crate::kernel::ExchangeOp;
use fermisim_isa::alu::Shuffle;
use fermisim_isa::machine::Exchange;
use fermisim_warp::{LaneMask, Lanes, distinct_words};

/// Why the result of an exchange is undefined.
#[derive(Clone, Copy)]
pub enum Absence {
    /// This lane takes part, and its mask leaves it out.
    FromOwnMask(usize),
    /// The `reader` shuffles from a lane that its mask names, and that does not take part.
    OfSource { reader: usize, source: usize },
}

impl Executor<'_> {
    pub(super) fn exchange(&mut self, op: &ExchangeOp, lanes: LaneMask) -> Outcome<Effect> {
        if self.gather_lanes() {
            return Ok(Effect::Jumped);
        }
        let (constants, registers) =
            (&self.grid.constants, &self.residents.warps[self.slot].registers);
        let masks = *registers.read(op.members, constants);
        let [a, b, c] = op.operands.map(|source| *registers.read(source, constants));
        let unnamed = lanes & LaneMask::from_fn(|lane| masks[lane] >> lane & 1 == 0);
        if !unnamed.is_empty() {
            self.note_absence(Absence::FromOwnMask(unnamed.first()));
        }
        let results = match op.kind {
            Exchange::Shuffle(mode) => self.shuffle(mode, &masks, [&a, &b, &c], lanes)?,
            kind => {
                for (mask, group) in distinct_words(&masks, lanes) {
                    self.refuse_rendezvous(group.first(), LaneMask(mask) & !lanes)?;
                }
                match_lanes(kind, &masks, [&a, &b], lanes)
            }
        };
        let warp = self.warp();
        if let Some(result) = op.result {
            warp.registers.word_mut(result).assign(results, lanes);
        }
        warp.stack.advance(1);
        Ok(Effect::Computed)
    }

    /// What a lane that does not take part gives is undefined. Here it is zero.
    fn shuffle(
        &mut self,
        mode: Shuffle,
        masks: &Lanes,
        [values, by, bounds]: [&Lanes; 3],
        lanes: LaneMask,
    ) -> Outcome<Lanes> {
        let sources = Lanes::from_fn(|lane| {
            mode.source(lane as u32, by[lane], bounds[lane]).unwrap_or(lane as u32)
        });
        let let_down =
            lanes & LaneMask::from_fn(|lane| (masks[lane] & !lanes.0) >> sources[lane] & 1 != 0);
        if !let_down.is_empty() {
            let missed = let_down.into_iter().fold(0, |missed, lane| missed | 1 << sources[lane]);
            let reader = let_down.first();
            self.refuse_rendezvous(reader, LaneMask(missed))?;
            self.note_absence(Absence::OfSource { reader, source: sources[reader] as usize });
        }
        Ok(Lanes::from_fn(|lane| match lanes.0 >> sources[lane] & 1 {
            0 => 0,
            _ => values[sources[lane] as usize],
        }))
    }

    fn note_absence(&mut self, absence: Absence) {
        if let Some((monitor, scene)) = self.monitor() {
            monitor.undefined_exchange(scene, absence);
        }
    }
}

fn match_lanes(kind: Exchange, masks: &Lanes, [low, high]: [&Lanes; 2], lanes: LaneMask) -> Lanes {
    if kind == Exchange::Sync {
        return Lanes::default();
    }
    Lanes::from_fn(|lane| {
        let members = lanes & LaneMask(masks[lane]);
        let same = members
            & LaneMask::from_fn(|other| (low[other] == low[lane]) & (high[other] == high[lane]));
        match kind {
            Exchange::MatchAny => same.0,
            _ if same == members => masks[lane],
            _ => 0,
        }
    })
}
