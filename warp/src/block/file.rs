//! The registers of a block. Each is *affine*, and kept as bases and a slope, or *varying*, and kept
//! lane by lane in its warps' rows.

use super::affine::{Affine, Bounds, Slope};
use super::alu::{BlockAlu, Kind, Rows};
use super::register_set::RegisterSet;
use super::rules::{Term, slope_of};
use crate::alu::look_up;
use crate::lanes::{LaneMask, Lanes, WARP_SIZE};
use crate::registers::{Predicate, Source};
use crate::simd::BlockFn;
use fermisim_isa::machine::Reg;

const BASES: Rows = Rows { warps: LaneMask::NONE, in_row: RegisterSet::NONE };
static ALL_LANES: Lanes = Lanes([!0; WARP_SIZE]);

/// Where things lie in a file. It has a row of bases, then the constants, then a row for each warp.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// The length of a row. It is odd, to spread the rows over the sets of the host's cache.
    pub(super) pitch: usize,
    pub(super) first_row: usize,
}

impl Layout {
    /// The first place in the row of bases has a mask for each warp, and is for passing those.
    pub(super) const MASKS: usize = 0;

    pub fn new(registers: usize, constants: usize) -> Self {
        let pitch = (1 + registers) | 1;
        Self { pitch, first_row: pitch + constants }
    }

    /// The place of a source's bases, which is also that of a register within each row.
    #[inline(always)]
    pub(super) fn place(self, source: Source) -> usize {
        source.index as usize + if source.is_constant { self.pitch } else { 1 }
    }
}

/// The threads that run an operation, and what the others have at stake.
#[derive(Clone, Default)]
pub struct Writers {
    /// For each warp, its lanes among them.
    pub lanes: Lanes,
    /// The warps that have any.
    pub warps: LaneMask,
    /// The registers that other lanes of those warps may yet read.
    pub live_in_warps: RegisterSet,
    /// The same for all other threads of the block. The rest may be overwritten in every lane.
    pub live_in_block: RegisterSet,
}

/// One register, in each warp's row.
pub struct RowsOf<'a> {
    words: &'a mut [Lanes],
    pitch: usize,
}

impl RowsOf<'_> {
    #[inline(always)]
    pub fn of(&mut self, warp: usize) -> &mut Lanes {
        &mut self.words[warp * self.pitch]
    }
}

#[derive(Default)]
pub struct BlockFile {
    layout: Layout,
    warps: LaneMask,
    words: Vec<Lanes>,
    /// By the place of the bases.
    slopes: Vec<Slope>,
    bounds: Vec<Bounds>,
    /// For each predicate, each warp's mask.
    predicates: [Lanes; Reg::PREDICATES as usize],
    varying: RegisterSet,
    /// The affine registers that have a slope, and those that have one word for the whole block.
    sloped: RegisterSet,
    uniform: RegisterSet,
    /// The registers whose rows are up to date. An affine one's are written only when needed.
    in_rows: RegisterSet,
    /// The affine registers whose bounds are known.
    bounded: RegisterSet,
}

impl BlockFile {
    /// Makes room for the blocks of a launch.
    pub fn lay_out(&mut self, layout: Layout, warps: u32, constants: &[Lanes]) {
        (self.layout, self.warps) = (layout, LaneMask::range(0, warps));
        self.words.resize(layout.first_row + warps as usize * layout.pitch, Lanes::default());
        self.words[layout.pitch..layout.first_row].copy_from_slice(constants);
        self.bounds.resize(layout.first_row, Bounds::default());
        self.slopes.clear();
        self.slopes.resize(layout.first_row, Slope::FLAT);
    }

    /// Starts a block, whose registers hold nothing that matters.
    #[inline(always)]
    pub fn reset(&mut self) {
        (self.varying, self.in_rows) = (RegisterSet::ALL, RegisterSet::ALL);
        (self.sloped, self.uniform) = Default::default();
    }

    /// Those of each warp's `lanes` that pass.
    #[inline(always)]
    pub fn test(&self, predicate: Predicate, lanes: &Lanes) -> Lanes {
        let masks = &self.predicates[predicate.index()];
        Lanes::from_fn(|warp| predicate.apply(LaneMask(masks[warp])).0 & lanes[warp])
    }

    /// Each warp's mask.
    #[inline(always)]
    pub fn predicate_mut(&mut self, reg: Reg) -> &mut Lanes {
        &mut self.predicates[reg.index() % Reg::PREDICATES as usize]
    }

    #[inline(always)]
    fn set_predicate(&mut self, reg: Reg, masks: Lanes, lanes: &Lanes) {
        let old = self.predicate_mut(reg);
        *old = Lanes::from_fn(|warp| masks[warp] & lanes[warp] | old[warp] & !lanes[warp]);
    }

    #[inline(always)]
    pub fn is_affine(&self, source: Source) -> bool {
        !self.varying.meets(RegisterSet::of(source))
    }

    /// The bases and the slope of a `source` that is affine.
    #[inline(always)]
    pub fn affine(&self, source: Source) -> (&Lanes, Slope) {
        let place = self.layout.place(source);
        (&self.words[place], self.slopes[place])
    }

    /// The bounds of such a source in `warps`. They are kept until it changes, or until
    /// [`Self::forget_bounds`], so all calls in between must be for the same warps.
    #[inline(always)]
    pub fn bounds(&mut self, source: Source, warps: LaneMask) -> Bounds {
        let (register, place) = (RegisterSet::of(source), self.layout.place(source));
        if !self.bounded.meets(register) {
            let is_uniform = !register.meets(!self.uniform);
            let warps = if is_uniform { LaneMask(1) } else { warps };
            self.bounds[place] = Bounds::of(&self.words[place], self.slopes[place], warps);
            self.bounded.set(register, true);
        }
        self.bounds[place]
    }

    #[inline(always)]
    pub fn forget_bounds(&mut self) {
        self.bounded = RegisterSet::NONE;
    }

    /// The word that `source` has in every thread, if it is known to be one.
    #[inline(always)]
    pub fn uniform(&self, source: Source) -> Option<u32> {
        let is_uniform = !(!self.uniform).meets(RegisterSet::of(source));
        is_uniform.then(|| self.words[self.layout.place(source)][0])
    }

    /// Lets [`Self::read`] read `registers`.
    #[inline(always)]
    pub fn prepare_to_read(&mut self, registers: RegisterSet) {
        self.write_rows(registers & !self.uniform);
    }

    /// The lanes of `source` in each warp.
    #[inline(always)]
    pub fn read<'a>(&'a self, source: Source) -> impl Fn(usize) -> &'a Lanes + Copy + use<'a> {
        let Layout { pitch, first_row } = self.layout;
        let is_in_rows = (!self.uniform).meets(RegisterSet::of(source));
        let (first, pitch) = if is_in_rows { (first_row, pitch) } else { (0, 0) };
        let words = &self.words[first + self.layout.place(source)..];
        #[inline(always)]
        move |warp| &words[warp * pitch]
    }

    /// Makes `registers` varying, for `writers` to write through [`Self::row_mut`]. Returns the
    /// lanes to write, which are all of them if that does no harm.
    #[inline(always)]
    pub fn prepare_to_write<'a>(
        &mut self,
        registers: RegisterSet,
        writers: &'a Writers,
    ) -> &'a Lanes {
        self.write_rows(registers & writers.live_in_block);
        self.make_varying(registers);
        if registers.meets(writers.live_in_warps) { &writers.lanes } else { &ALL_LANES }
    }

    #[inline(always)]
    pub fn rows_mut(&mut self, reg: Reg) -> RowsOf<'_> {
        let first = self.layout.first_row + self.layout.place(Source::register(reg));
        RowsOf { words: &mut self.words[first..], pitch: self.layout.pitch }
    }

    #[inline(always)]
    pub fn row_mut(&mut self, reg: Reg, warp: usize) -> &mut Lanes {
        let start = self.layout.first_row + warp * self.layout.pitch;
        &mut self.words[start + self.layout.place(Source::register(reg))]
    }

    /// Gives `reg` an affine value in the lanes of `writers`.
    #[inline(always)]
    pub fn write_affine(&mut self, reg: Reg, value: &Affine, is_uniform: bool, writers: &Writers) {
        let source = Source::register(reg);
        let (register, place) = (RegisterSet::of(source), self.layout.place(source));
        if let Some(warps) = self.bases_to_write(register, place, value.slope, writers) {
            self.words[place].assign(value.bases, warps);
            self.make_affine(register, place, value.slope, is_uniform && warps == LaneMask::ALL);
            return;
        }
        let lanes = self.prepare_to_write(register, writers);
        for warp in writers.warps {
            self.row_mut(reg, warp).assign(value.of_warp(warp), LaneMask(lanes[warp]));
        }
    }

    /// The warps whose bases to write, if registers can stay affine when `writers` give them `slope`.
    #[inline(always)]
    fn bases_to_write(
        &self,
        registers: RegisterSet,
        place: usize,
        slope: Slope,
        writers: &Writers,
    ) -> Option<LaneMask> {
        if !registers.meets(writers.live_in_block | RegisterSet::THE_REST) {
            return Some(LaneMask::ALL);
        }
        let is_alike = match slope {
            Slope::FLAT => !registers.meets(self.sloped),
            _ => self.slopes[place] == slope,
        };
        (is_alike && !registers.meets(writers.live_in_warps | self.varying))
            .then_some(writers.warps)
    }

    /// `place` is that of the first of `registers`. If there are two, they are flat.
    #[inline(always)]
    fn make_affine(
        &mut self,
        registers: RegisterSet,
        place: usize,
        slope: Slope,
        is_uniform: bool,
    ) {
        self.slopes[place] = slope;
        self.varying.set(registers, false);
        self.in_rows.set(registers, false);
        self.bounded.set(registers, false);
        self.sloped.set(registers, slope != Slope::FLAT);
        self.uniform.set(registers, is_uniform);
    }

    #[inline(always)]
    fn make_varying(&mut self, registers: RegisterSet) {
        self.varying.set(registers, true);
        self.in_rows.set(registers, true);
        self.uniform.set(registers, false);
    }

    /// Brings the rows of `registers` up to date.
    #[inline(always)]
    fn write_rows(&mut self, registers: RegisterSet) {
        let stale = registers & !self.in_rows;
        if stale == RegisterSet::NONE {
            return;
        }
        for reg in stale.registers() {
            let place = self.layout.place(Source::register(reg));
            let (bases, ramp) = (self.words[place], self.slopes[place].ramp());
            for warp in self.warps {
                *self.row_mut(reg, warp) =
                    Lanes::from_fn(|lane| bases[warp].wrapping_add(ramp[lane]));
            }
        }
        self.in_rows.set(stale, true);
    }

    /// Runs an operation for `writers`.
    #[inline(always)]
    pub fn compute(&mut self, op: &BlockAlu, writers: &Writers) {
        match &op.kind {
            Kind::Words(apply) => {
                let slope = self.slope_of(op, writers);
                if slope.is_none_or(|slope| !self.compute_bases(op, apply, slope, true, writers)) {
                    self.compute_rows(op, apply, writers);
                }
            }
            Kind::Test(apply) => {
                let masks = if self.slope_of(op, writers).is_some() {
                    apply(&mut self.words, BASES, &ALL_LANES);
                    LaneMask(self.words[Layout::MASKS][0]).spread()
                } else {
                    self.compute_rows(op, apply, writers);
                    self.words[Layout::MASKS]
                };
                self.set_predicate(op.result, masks, &writers.lanes);
            }
            Kind::Select(apply, predicate) => self.select(op, apply, *predicate, writers),
            Kind::Logic(table, [a, b]) => {
                let (a, b) = (self.test(*a, &ALL_LANES), self.test(*b, &ALL_LANES));
                let masks = Lanes::from_fn(|warp| look_up(*table, a[warp], b[warp]));
                self.set_predicate(op.result, masks, &writers.lanes);
            }
        }
    }

    #[inline(always)]
    fn slope_of(&self, op: &BlockAlu, writers: &Writers) -> Option<Slope> {
        if op.reads.meets(self.varying) {
            return None;
        } else if !op.reads.meets(self.sloped) {
            return Some(Slope::FLAT);
        }
        slope_of(
            op.alu,
            #[inline(always)]
            |index| {
                let (place, register) = op.sources[index];
                let is_uniform = !register.meets(!self.uniform);
                Term { bases: &self.words[place], slope: self.slopes[place], is_uniform }
            },
            &writers.lanes,
        )
    }

    /// Computes an affine result, and says whether the registers could take one.
    #[inline(always)]
    fn compute_bases(
        &mut self,
        op: &BlockAlu,
        apply: &BlockFn,
        slope: Slope,
        may_be_uniform: bool,
        writers: &Writers,
    ) -> bool {
        let place = self.layout.place(Source::register(op.result));
        let Some(warps) = self.bases_to_write(op.writes, place, slope, writers) else {
            return false;
        };
        let is_whole = warps == LaneMask::ALL;
        let is_uniform = may_be_uniform && is_whole && !op.reads.meets(!self.uniform);
        if is_whole {
            apply(&mut self.words, BASES, &ALL_LANES);
        } else {
            apply(&mut self.words, BASES, &Lanes::splat(warps.0));
        }
        self.make_affine(op.writes, place, slope, is_uniform);
        if let Some(high) = op.high_result {
            self.slopes[high] = slope;
        }
        true
    }

    #[inline(always)]
    fn compute_rows(&mut self, op: &BlockAlu, apply: &BlockFn, writers: &Writers) {
        self.prepare_to_read(op.reads);
        let rows = Rows { warps: writers.warps, in_row: !self.uniform };
        let lanes = self.prepare_to_write(op.writes, writers);
        apply(&mut self.words, rows, lanes);
    }

    /// The result is affine if each warp takes one source whole, and all those have one slope.
    #[inline(always)]
    fn select(&mut self, op: &BlockAlu, apply: &BlockFn, predicate: Predicate, writers: &Writers) {
        let (lanes, set) = (&writers.lanes, self.test(predicate, &writers.lanes));
        let agree = lanes.all_nonzero(|warp| (set[warp] == 0) | (set[warp] == lanes[warp]));
        if agree && !op.reads.meets(self.varying) {
            let [when_set, when_clear] = [0, 1].map(|index| self.slopes[op.sources[index].0]);
            let (slope, choices) = match set.nonzero() {
                LaneMask::NONE => (Some(when_clear), LaneMask::NONE),
                warps if warps == writers.warps => (Some(when_set), LaneMask::ALL),
                warps => ((when_set == when_clear).then_some(when_set), warps),
            };
            self.words[Layout::MASKS][0] = choices.0;
            let is_one_choice = matches!(choices, LaneMask::NONE | LaneMask::ALL);
            if slope
                .is_some_and(|slope| self.compute_bases(op, apply, slope, is_one_choice, writers))
            {
                return;
            }
        }
        self.words[Layout::MASKS] = set;
        self.compute_rows(op, apply, writers);
    }
}
