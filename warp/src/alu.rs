//! Applies an operation's meaning for one lane to a whole warp.

use crate::lanes::{LaneMask, Lanes, WARP_SIZE};
use crate::registers::{Predicate, Registers, Source};
use crate::simd::{Level, WarpFn};
use fermisim_isa::alu::{Alu, LaneFn, LaneVisitor, propagate_nan};
use fermisim_isa::machine::{Op, Reg, Special};

/// `source` says where the operation's `n`th source is.
pub fn warp_function(
    alu: Alu,
    op: &Op,
    level: Level,
    source: &mut dyn FnMut(usize) -> Source,
) -> WarpFn {
    alu.visit(Vectoriser { op, level, source })
}

/// For the indices of a thread and its block, which never change while it runs.
pub fn index_reader(special: Special, to: Reg, level: Level) -> Option<WarpFn> {
    match special {
        Special::Thread(axis) => Some(level.boxed(
            #[inline(always)]
            move |registers, constants, mask| {
                let indices = constants[registers.thread_indices as usize + usize::from(axis)];
                registers.word_mut(to).assign(indices, mask);
            },
        )),
        Special::Block(axis) => Some(level.boxed(
            #[inline(always)]
            move |registers, _, mask| {
                let index = registers.block_index[usize::from(axis)];
                registers.word_mut(to).assign(Lanes::splat(index), mask);
            },
        )),
        _ => None,
    }
}

struct Vectoriser<'a> {
    op: &'a Op,
    level: Level,
    source: &'a mut dyn FnMut(usize) -> Source,
}

#[inline(always)]
fn read_all<'a, const N: usize>(
    registers: &'a Registers,
    constants: &'a [Lanes],
    sources: &[Source; N],
) -> [&'a Lanes; N] {
    let mut vectors = [registers.read(sources[0], constants); N];
    for index in 1..N {
        vectors[index] = registers.read(sources[index], constants);
    }
    vectors
}

#[inline(always)]
fn column<const N: usize>(vectors: [&Lanes; N], lane: usize) -> [u32; N] {
    let mut words = [0; N];
    for index in 0..N {
        words[index] = vectors[index][lane];
    }
    words
}

impl Vectoriser<'_> {
    fn predicate(&self, index: usize) -> Predicate {
        Predicate::of_operand(self.op.src.get(index).copied())
    }

    /// `vector` computes every lane and `write` keeps the active ones; at the scalar level
    /// `write_lane` stores each active lane's result as it is computed.
    fn build<const N: usize, R, V>(
        self,
        compute: impl LaneFn<N, R>,
        write_lane: impl Fn(&mut Registers, usize, R) + Send + Sync + 'static,
        vector: impl Fn([&Lanes; N]) -> V + Send + Sync + 'static,
        write: impl Fn(&mut Registers, V, LaneMask) + Send + Sync + 'static,
    ) -> WarpFn {
        let sources: [Source; N] = std::array::from_fn(self.source);
        if self.level.is_scalar() {
            return Box::new(move |registers, constants, mask| {
                for lane in mask {
                    let result = compute(column(read_all(registers, constants, &sources), lane));
                    write_lane(registers, lane, result);
                }
            });
        }
        self.level.boxed(
            #[inline(always)]
            move |registers, constants, mask| {
                let result = vector(read_all(registers, constants, &sources));
                write(registers, result, mask);
            },
        )
    }
}

impl LaneVisitor for Vectoriser<'_> {
    type Output = WarpFn;

    fn word<const N: usize>(self, compute: impl LaneFn<N, u32>) -> WarpFn {
        let to = self.op.dst[0];
        self.build(
            compute,
            move |registers, lane, word| registers.word_mut(to)[lane] = word,
            #[inline(always)]
            move |vectors| {
                Lanes::from_fn(
                    #[inline(always)]
                    |lane| compute(column(vectors, lane)),
                )
            },
            #[inline(always)]
            move |registers, words, mask| registers.word_mut(to).assign(words, mask),
        )
    }

    fn word_unless<const N: usize>(
        self,
        is_rare: impl LaneFn<N, bool>,
        rare: impl LaneFn<N, u32>,
        usual: impl LaneFn<N, u32>,
    ) -> WarpFn {
        let to = self.op.dst[0];
        self.build(
            move |words| if is_rare(words) { rare(words) } else { usual(words) },
            move |registers, lane, word| registers.word_mut(to)[lane] = word,
            #[inline(always)]
            move |vectors| {
                let mut words = Lanes::from_fn(
                    #[inline(always)]
                    |lane| usual(column(vectors, lane)),
                );
                for lane in LaneMask::from_fn(|lane| is_rare(column(vectors, lane))) {
                    words[lane] = rare(column(vectors, lane));
                }
                words
            },
            #[inline(always)]
            move |registers, words, mask| registers.word_mut(to).assign(words, mask),
        )
    }

    fn wide<const N: usize>(self, compute: impl LaneFn<N, u64>) -> WarpFn {
        let (to_low, to_high) = (self.op.dst[0], self.op.dst[1]);
        self.build(
            compute,
            move |registers, lane, value| {
                registers.word_mut(to_low)[lane] = value as u32;
                registers.word_mut(to_high)[lane] = (value >> 32) as u32;
            },
            #[inline(always)]
            move |vectors| {
                let (mut low, mut high) = (Lanes::default(), Lanes::default());
                for lane in 0..WARP_SIZE {
                    let value = compute(column(vectors, lane));
                    (low[lane], high[lane]) = (value as u32, (value >> 32) as u32);
                }
                (low, high)
            },
            #[inline(always)]
            move |registers, (low, high), mask| {
                registers.word_mut(to_low).assign(low, mask);
                registers.word_mut(to_high).assign(high, mask);
            },
        )
    }

    /// NaNs are rare, so a warp is computed without regard to them, and again if it has one.
    fn double<const N: usize>(self, compute: impl LaneFn<N, f64>) -> WarpFn {
        let Self { op, level, source } = self;
        let (to_low, to_high) = (op.dst[0], op.dst[1]);
        let sources: [Source; N] = std::array::from_fn(&mut *source);
        let with_nans = Vectoriser { op, level, source }
            .wide(move |words: [u32; N]| propagate_nan(compute(words), &words));
        if level.is_scalar() {
            return with_nans;
        }
        level.boxed(
            #[inline(always)]
            move |registers, constants, mask| {
                let vectors = read_all(registers, constants, &sources);
                let (mut low, mut high, mut nans) = (Lanes::default(), Lanes::default(), 0_u64);
                for lane in 0..WARP_SIZE {
                    let value = compute(column(vectors, lane));
                    nans |= if value.is_nan() { !0 } else { 0 };
                    (low[lane], high[lane]) =
                        (value.to_bits() as u32, (value.to_bits() >> 32) as u32);
                }
                if nans != 0 {
                    return with_nans(registers, constants, mask);
                }
                registers.word_mut(to_low).assign(low, mask);
                registers.word_mut(to_high).assign(high, mask);
            },
        )
    }

    fn test<const N: usize>(self, compute: impl LaneFn<N, bool>) -> WarpFn {
        let to = self.op.dst[0];
        self.build(
            compute,
            move |registers, lane, holds| {
                registers.set_predicate(to, LaneMask(u32::from(holds) << lane), LaneMask(1 << lane))
            },
            #[inline(always)]
            move |vectors| {
                LaneMask::from_fn(
                    #[inline(always)]
                    |lane| compute(column(vectors, lane)),
                )
            },
            #[inline(always)]
            move |registers, holds, mask| registers.set_predicate(to, holds, mask),
        )
    }

    fn select(self) -> WarpFn {
        let (to, predicate, when_set, when_clear) =
            (self.op.dst[0], self.predicate(2), (self.source)(0), (self.source)(1));
        self.level.boxed(
            #[inline(always)]
            move |registers, constants, mask| {
                let mut words = *registers.read(when_clear, constants);
                words.assign(*registers.read(when_set, constants), registers.test(predicate));
                registers.word_mut(to).assign(words, mask);
            },
        )
    }

    fn logic(self, table: u8) -> WarpFn {
        let (to, a, b) = (self.op.dst[0], self.predicate(0), self.predicate(1));
        let rows = [0, 1, 2, 3]
            .map(|row| if table >> row & 1 == 0 { LaneMask::NONE } else { LaneMask::ALL });
        Box::new(move |registers, _, mask| {
            let (a, b) = (registers.test(a), registers.test(b));
            registers.set_predicate(
                to,
                !b & (!a & rows[0] | a & rows[1]) | b & (!a & rows[2] | a & rows[3]),
                mask,
            );
        })
    }
}
