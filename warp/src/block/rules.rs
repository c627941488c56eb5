//! When an operation on affine values gives an affine value, and with what slope.
//!
//! The result's bases need no rule: they are what the operation makes of the sources' bases.

use super::affine::Slope;
use crate::lanes::Lanes;
use fermisim_isa::Type;
use fermisim_isa::alu::{Alu, Comparison, IntOp};

const SIGN: u32 = 1 << 31;

/// An affine source of an operation.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub bases: &'a Lanes,
    pub slope: Slope,
    /// Whether all threads of the block have the same value.
    pub is_uniform: bool,
}

/// For each warp, the least and the greatest word of its lanes. If the value wraps around within
/// the warp, the least is the greater.
struct Ends {
    least: Lanes,
    greatest: Lanes,
}

impl Ends {
    #[inline(always)]
    fn wraps(&self, warp: usize) -> bool {
        self.least[warp] > self.greatest[warp]
    }
}

impl Term<'_> {
    #[inline(always)]
    fn uniform(self) -> Option<u32> {
        self.is_uniform.then(|| self.bases[0])
    }

    #[inline(always)]
    fn is_flat(self) -> bool {
        self.slope == Slope::FLAT
    }

    /// A `bias` of [`SIGN`] puts signed values in the order of unsigned ones.
    #[inline(always)]
    fn ends(self, bias: u32) -> Option<Ends> {
        let [below, above] = self.slope.reach();
        if above - below > u32::MAX.into() {
            return None;
        }
        let (below, above) = (bias.wrapping_add(below as u32), bias.wrapping_add(above as u32));
        Some(Ends {
            least: Lanes::from_fn(|warp| self.bases[warp].wrapping_add(below)),
            greatest: Lanes::from_fn(|warp| self.bases[warp].wrapping_add(above)),
        })
    }
}

/// The warps for which a rule must hold: those whose word is not zero.
#[derive(Clone, Copy)]
struct Warps<'a>(&'a Lanes);

impl Warps<'_> {
    #[inline(always)]
    fn all(self, holds: impl Fn(usize) -> bool) -> Option<()> {
        self.0.all_nonzero(holds).then_some(())
    }

    /// Holds if none of a warp's `bits` differs between the lanes of `term`.
    #[inline(always)]
    fn keep_bits(self, term: Term<'_>, bits: impl Fn(usize) -> u32) -> Option<()> {
        let ends = term.ends(0)?;
        let steps = (term.slope.step | term.slope.jump) as u32;
        // Bits below the slope's lowest never change, nor do those above where the ends differ.
        let from_lowest = steps | steps.wrapping_neg();
        self.all(
            #[inline(always)]
            |warp| {
                let bits = bits(warp) & from_lowest;
                let below_bits = bits.wrapping_sub(1) & !bits;
                !ends.wraps(warp) & (ends.least[warp] ^ ends.greatest[warp] <= below_bits)
            },
        )
    }

    /// Holds if `a + b` carries in all lanes of a warp or in none.
    #[inline(always)]
    fn carry_alike(self, a: Term<'_>, b: Term<'_>) -> Option<()> {
        let (a, b) = (a.ends(0)?, b.ends(0)?);
        self.all(
            #[inline(always)]
            |warp| {
                let always = a.least[warp] > !b.least[warp];
                let never = a.greatest[warp] <= !b.greatest[warp];
                !a.wraps(warp) & !b.wraps(warp) & (always | never)
            },
        )
    }

    /// Holds if `a < b` in all lanes of a warp or in none. With `or_equal`, `a == b` too.
    #[inline(always)]
    fn order_alike(self, a: Term<'_>, b: Term<'_>, bias: u32, or_equal: bool) -> Option<()> {
        let (a, b) = (a.ends(bias)?, b.ends(bias)?);
        self.all(
            #[inline(always)]
            |warp| {
                let less = a.greatest[warp] < b.least[warp];
                let greater = a.least[warp] > b.greatest[warp];
                let touch = a.least[warp] == b.greatest[warp];
                !a.wraps(warp) & !b.wraps(warp) & (less | greater | touch & !or_equal)
            },
        )
    }

    /// Holds if `a <= b` in all lanes of all warps.
    #[inline(always)]
    fn never_above(self, a: Term<'_>, b: Term<'_>, bias: u32) -> Option<()> {
        let (a, b) = (a.ends(bias)?, b.ends(bias)?);
        self.all(
            #[inline(always)]
            |warp| !a.wraps(warp) & !b.wraps(warp) & (a.greatest[warp] <= b.least[warp]),
        )
    }

    /// Holds if `term` lies from zero to `most` in all lanes.
    #[inline(always)]
    fn at_most(self, term: Term<'_>, most: u32) -> Option<()> {
        let ends = term.ends(0)?;
        self.all(
            #[inline(always)]
            |warp| !ends.wraps(warp) & (ends.greatest[warp] <= most),
        )
    }
}

/// The source that has a slope, if either has, and the other, which must be flat.
#[inline(always)]
fn sloped_first<'a>(a: Term<'a>, b: Term<'a>) -> Option<(Term<'a>, Term<'a>)> {
    if b.is_flat() { Some((a, b)) } else { a.is_flat().then_some((b, a)) }
}

#[inline(always)]
fn product(a: Term<'_>, b: Term<'_>) -> Option<Slope> {
    let (a, b) = sloped_first(a, b)?;
    if a.is_flat() { Some(Slope::FLAT) } else { Some(a.slope.times(b.uniform()?)) }
}

/// The slope of what `alu` makes of its `sources`, in the warps that have any `lanes`. A comparison
/// has one, a flat one, if each warp's lanes agree.
#[inline(always)]
pub fn slope_of<'a>(alu: Alu, source: impl Fn(usize) -> Term<'a>, lanes: &Lanes) -> Option<Slope> {
    let (warps, a, b) = (Warps(lanes), source(0), source(1));
    match alu {
        Alu::Mov => Some(a.slope),
        Alu::Int(op, signed) => integer_slope(op, signed, source, warps),
        Alu::Compare(comparison, ty @ (Type::S32 | Type::U32 | Type::B32), _) => {
            let (a, b, or_equal) = match comparison {
                Comparison::LT | Comparison::GE => (a, b, false),
                Comparison::GT | Comparison::LE => (b, a, false),
                _ => (a, b, true),
            };
            let bias = if ty == Type::S32 { SIGN } else { 0 };
            warps.order_alike(a, b, bias, or_equal).map(|()| Slope::FLAT)
        }
        _ => None,
    }
}

#[inline(always)]
fn integer_slope<'a>(
    op: IntOp,
    signed: bool,
    source: impl Fn(usize) -> Term<'a>,
    warps: Warps<'_>,
) -> Option<Slope> {
    let (a, b) = (source(0), source(1));
    match op {
        IntOp::Add => Some(a.slope.plus(b.slope)),
        IntOp::Sub => Some(a.slope.plus(b.slope.times(!0))),
        IntOp::Mul => product(a, b),
        IntOp::Mad => Some(product(a, b)?.plus(source(2).slope)),
        IntOp::Mul24 | IntOp::Mad24 => {
            warps.at_most(a, (1 << 23) - 1).and(warps.at_most(b, (1 << 23) - 1))?;
            Some(product(a, b)?.plus(if op == IntOp::Mad24 {
                source(2).slope
            } else {
                Slope::FLAT
            }))
        }
        IntOp::Shl => Some(a.slope.times(1_u32.unbounded_shl(b.uniform()?))),
        IntOp::Shr => {
            let bits = b.uniform().filter(|&bits| bits < 32)?;
            if warps.keep_bits(a, |_| !0 << bits).is_some() {
                return Some(Slope::FLAT);
            }
            warps.keep_bits(a, |_| SIGN | !(!0 << bits))?;
            Some(Slope { step: a.slope.step >> bits, jump: a.slope.jump >> bits })
        }
        IntOp::Or | IntOp::Xor => {
            let (a, b) = sloped_first(a, b)?;
            warps.keep_bits(a, |warp| b.bases[warp]).map(|()| a.slope)
        }
        IntOp::And => {
            let (a, b) = sloped_first(a, b)?;
            if warps.keep_bits(a, |warp| !b.bases[warp]).is_some() {
                return Some(a.slope);
            }
            warps.keep_bits(a, |warp| b.bases[warp]).map(|()| Slope::FLAT)
        }
        IntOp::Extend(bits) => warps.keep_bits(a, |_| !0 << (bits - 1)).map(|()| a.slope),
        IntOp::Min | IntOp::Max => {
            let bias = if signed { SIGN } else { 0 };
            let [less, greater] = match warps.never_above(a, b, bias) {
                Some(()) => [a, b],
                None => warps.never_above(b, a, bias).map(|()| [b, a])?,
            };
            Some(if op == IntOp::Min { less.slope } else { greater.slope })
        }
        // The rest make the high word of an address, which seldom differs within a warp.
        IntOp::MulHi => {
            let (a, b) = sloped_first(a, b)?;
            let most = (SIGN - 1) >> b.uniform().filter(|&b| b < SIGN)?.checked_ilog2()?;
            warps.at_most(a, most).map(|()| Slope::FLAT)
        }
        IntOp::ShlHigh => {
            let bits = source(2).uniform().filter(|&bits| bits < 32 && b.is_flat())?;
            warps.keep_bits(a, |_| !(!0 >> bits)).map(|()| Slope::FLAT)
        }
        IntOp::AddHigh => warps.carry_alike(a, source(2)).map(|()| b.slope.plus(source(3).slope)),
        IntOp::AddHighOfMad => {
            let bases = &Lanes::from_fn(|warp| a.bases[warp].wrapping_mul(b.bases[warp]));
            let low = Term { bases, slope: product(a, b)?, is_uniform: false };
            warps.carry_alike(low, source(2)).map(|()| source(3).slope.plus(source(4).slope))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::affine::Affine;
    use super::*;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    use std::cell::Cell;

    fn operations() -> Vec<Alu> {
        use IntOp::*;
        let integer = [
            Add,
            Sub,
            Mul,
            Mad,
            Mul24,
            Mad24,
            Shl,
            Shr,
            Or,
            Xor,
            And,
            Min,
            Max,
            MulHi,
            ShlHigh,
            AddHigh,
            AddHighOfMad,
            Extend(8),
            Extend(16),
        ];
        let mut all = vec![Alu::Mov];
        all.extend(integer.into_iter().flat_map(|op| [false, true].map(|sign| Alu::Int(op, sign))));
        for comparison in
            [Comparison::LT, Comparison::LE, Comparison::GT, Comparison::GE, Comparison::EQ]
        {
            all.extend([Type::S32, Type::U32].map(|ty| Alu::Compare(comparison, ty, false)));
        }
        all
    }

    /// Mostly small, or close to a power of two, where a rule is likeliest to be wrong.
    fn word() -> impl Strategy<Value = u32> {
        let near = |(bits, by): (u32, i32)| 1_u32.unbounded_shl(bits).wrapping_add_signed(by);
        prop_oneof![0..34_u32, (0..33_u32, -34..34).prop_map(near), any::<u32>()]
    }

    fn affine() -> impl Strategy<Value = Affine> {
        let rise =
            || prop_oneof![3 => -2..5, 2 => (0..32).prop_map(|bits| 1 << bits), 1 => any::<i32>()];
        let sloped = (rise(), rise()).prop_map(|(step, jump)| Slope { step, jump });
        (word(), prop_oneof![Just(Slope::FLAT), sloped])
            .prop_map(|(base, slope)| Affine { bases: Lanes::splat(base), slope })
    }

    #[test]
    fn every_slope_agrees_with_the_operation_in_each_lane() {
        let config = Config { cases: 100_000, rng_seed: RngSeed::Fixed(1), ..Config::default() };
        let (cases, found) = ((select(operations()), [(); 5].map(|()| affine())), Cell::new(0));
        let check = |(alu, sources): (Alu, [Affine; 5])| {
            let term = |index: usize| {
                let Affine { bases, slope } = &sources[index];
                Term { bases, slope: *slope, is_uniform: *slope == Slope::FLAT }
            };
            if let Some(slope) = slope_of(alu, term, &Lanes::splat(1)) {
                let words = sources.map(|source| source.of_warp(0));
                let right = Lanes::from_fn(|lane| alu.evaluate(&words.map(|all| all[lane])) as u32);
                prop_assert_eq!(Affine { bases: right, slope }.of_warp(0), right);
                found.set(found.get() + 1);
            }
            Ok(())
        };
        TestRunner::new(config).run(&cases, check).unwrap();
        assert!(found.get() > 40_000, "the rules gave a slope only {} times", found.get());
    }
}
