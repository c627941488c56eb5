//! Applies an operation's meaning for one lane to many warps in one call.

use super::file::Layout;
use super::register_set::RegisterSet;
use crate::alu::{doubles_of, tests_of, wides_of, words_of};
use crate::lanes::{LaneMask, Lanes};
use crate::registers::{Predicate, Source};
use crate::simd::{BlockFn, Level};
use fermisim_isa::alu::{Alu, LaneFn, LaneVisitor, propagate_nan};
use fermisim_isa::machine::{Op, Reg};

/// The most that an operation has.
const SOURCES: usize = 6;

/// An arithmetic operation, compiled for a [`BlockFile`](super::BlockFile).
pub struct BlockAlu {
    pub(super) alu: Alu,
    pub(super) kind: Kind,
    /// Where in the file the bases of its sources are, and the registers among them.
    pub(super) sources: [(usize, RegisterSet); SOURCES],
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    pub(super) result: Reg,
    /// The place of its second result, if it has one.
    pub(super) high_result: Option<usize>,
}

pub(super) enum Kind {
    Words(BlockFn),
    /// It leaves each row's outcome at [`Layout::MASKS`].
    Test(BlockFn),
    /// It finds each row's choice there.
    Select(BlockFn, Predicate),
    Logic(u8, [Predicate; 2]),
}

/// The rows of the file that a [`BlockFn`] works on. It is small enough to be passed in registers.
#[derive(Clone, Copy)]
pub struct Rows {
    /// The warps, or with none the row of bases.
    pub(super) warps: LaneMask,
    /// The registers that are read from the row. Other sources are read from their bases.
    pub(super) in_row: RegisterSet,
}

/// One of those.
#[derive(Clone, Copy)]
struct Row {
    number: usize,
    start: usize,
    lanes: LaneMask,
}

impl BlockAlu {
    /// `source` says where the operation's `n`th source is.
    pub fn new(
        alu: Alu,
        op: &Op,
        layout: Layout,
        level: Level,
        source: &dyn Fn(usize) -> Source,
    ) -> Self {
        let mut sources = [(0, RegisterSet::NONE); SOURCES];
        let kind = alu.visit(Builder { op, layout, level, source, sources: &mut sources });
        let reads = sources.iter().fold(RegisterSet::NONE, |all, &(_, register)| all | register);
        let results =
            if matches!(kind, Kind::Words(_) | Kind::Select(..)) { &op.dst[..] } else { &[] };
        let writes = results.iter().copied().collect();
        let high_result = results.get(1).map(|&reg| layout.place(Source::register(reg)));
        Self { alu, kind, sources, reads, writes, result: op.dst[0], high_result }
    }
}

struct Builder<'a> {
    op: &'a Op,
    layout: Layout,
    level: Level,
    source: &'a dyn Fn(usize) -> Source,
    sources: &'a mut [(usize, RegisterSet); SOURCES],
}

impl Builder<'_> {
    fn result(&self, index: usize) -> usize {
        self.layout.place(Source::register(self.op.dst[index]))
    }

    fn predicate(&self, index: usize) -> Predicate {
        Predicate::of_operand(self.op.src.get(index).copied())
    }

    /// Calls `apply` for each row, with the places of its sources.
    fn build<const N: usize>(
        self,
        apply: impl Fn(&mut [Lanes], [usize; N], Row) + Copy + Send + Sync + 'static,
    ) -> BlockFn {
        let sources: [(usize, RegisterSet); N] = std::array::from_fn(|index| {
            let source = (self.source)(index);
            (self.layout.place(source), RegisterSet::of(source))
        });
        self.sources[..N].copy_from_slice(&sources);
        let Layout { pitch, first_row } = self.layout;
        self.level.boxed_block(
            #[inline(always)]
            move |words, Rows { warps, in_row }, lanes| {
                let (first, pitch) = (if warps.is_empty() { 0 } else { first_row }, pitch);
                let (mut firsts, mut moves) = ([0; N], [0; N]);
                for index in 0..N {
                    firsts[index] = sources[index].0;
                    moves[index] = usize::from(in_row.meets(sources[index].1)).wrapping_neg();
                }
                let (apply, mut left) = (apply, warps.0);
                loop {
                    let number = LaneMask(left).first();
                    let (start, mut places) = (first + number * pitch, [0; N]);
                    for index in 0..N {
                        places[index] = firsts[index] + (start & moves[index]);
                    }
                    apply(words, places, Row { number, start, lanes: LaneMask(lanes[number]) });
                    left &= left.wrapping_sub(1);
                    if left == 0 {
                        break;
                    }
                }
            },
        )
    }

    fn build_wide<const N: usize>(
        self,
        compute: impl Fn([&Lanes; N]) -> [Lanes; 2] + Copy + Send + Sync + 'static,
    ) -> Kind {
        let (to_low, to_high) = (self.result(0), self.result(1));
        Kind::Words(self.build(
            #[inline(always)]
            move |words, places, row| {
                let [low, high] = compute(read_all(words, places));
                words[row.start + to_low].assign(low, row.lanes);
                words[row.start + to_high].assign(high, row.lanes);
            },
        ))
    }
}

#[inline(always)]
fn read_all<const N: usize>(words: &[Lanes], places: [usize; N]) -> [&Lanes; N] {
    let mut vectors = [&words[places[0]]; N];
    for index in 1..N {
        vectors[index] = &words[places[index]];
    }
    vectors
}

#[cold]
#[inline(never)]
fn with_nans<const N: usize>(
    compute: &dyn Fn([u32; N]) -> f64,
    vectors: [&Lanes; N],
) -> [Lanes; 2] {
    wides_of(|words| propagate_nan(compute(words), &words), vectors)
}

impl LaneVisitor for Builder<'_> {
    type Output = Kind;

    fn word<const N: usize>(self, compute: impl LaneFn<N, u32>) -> Kind {
        let to = self.result(0);
        Kind::Words(self.build(
            #[inline(always)]
            move |words, places, row| {
                let result = words_of(compute, read_all(words, places));
                words[row.start + to].assign(result, row.lanes);
            },
        ))
    }

    fn wide<const N: usize>(self, compute: impl LaneFn<N, u64>) -> Kind {
        self.build_wide(
            #[inline(always)]
            move |vectors| wides_of(compute, vectors),
        )
    }

    fn double<const N: usize>(self, compute: impl LaneFn<N, f64>) -> Kind {
        self.build_wide(
            #[inline(always)]
            move |vectors| match doubles_of(compute, vectors) {
                Some(halves) => halves,
                None => with_nans(&compute, vectors),
            },
        )
    }

    fn test<const N: usize>(self, compute: impl LaneFn<N, bool>) -> Kind {
        Kind::Test(self.build(
            #[inline(always)]
            move |words, places, row| {
                words[Layout::MASKS][row.number] = tests_of(compute, read_all(words, places)).0;
            },
        ))
    }

    fn select(self) -> Kind {
        let (to, predicate) = (self.result(0), self.predicate(2));
        let apply = self.build(
            #[inline(always)]
            move |words, [when_set, when_clear], row| {
                let mut result = words[when_clear];
                result.assign(words[when_set], LaneMask(words[Layout::MASKS][row.number]));
                words[row.start + to].assign(result, row.lanes);
            },
        );
        Kind::Select(apply, predicate)
    }

    fn logic(self, table: u8) -> Kind {
        Kind::Logic(table, [self.predicate(0), self.predicate(1)])
    }
}
