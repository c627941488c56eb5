//! One warp's share of the register file.

use crate::lanes::{LaneMask, Lanes};
use fermisim_isa::machine::{Operand, Reg};

/// Where an operand's 32 words are: in a register, or among the launch's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    index: u32,
    is_constant: bool,
}

impl Source {
    #[inline]
    pub fn register(reg: Reg) -> Self {
        Self { index: reg.0.wrapping_sub(Reg::PREDICATES), is_constant: false }
    }

    pub fn constant(index: usize) -> Self {
        Self { index: index as u32, is_constant: true }
    }
}

/// A predicate register, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate {
    number: u8,
    flip: u32,
}

/// A predicate register that the compiler never hands out, so it always holds false.
pub const UNUSED_PREDICATE: u8 = Reg::PREDICATES as u8 - 1;

impl Predicate {
    pub const ALWAYS: Self = Self { number: UNUSED_PREDICATE, flip: !0 };
    pub const NEVER: Self = Self { number: UNUSED_PREDICATE, flip: 0 };

    pub fn new(reg: Reg, negated: bool) -> Self {
        Self { number: reg.0 as u8, flip: if negated { !0 } else { 0 } }
    }

    /// The lanes that pass, given the register's value. Applied again, it gives that value back.
    #[inline(always)]
    pub fn apply(self, value: LaneMask) -> LaneMask {
        LaneMask(value.0 ^ self.flip)
    }

    pub fn of_operand(operand: Option<Operand>) -> Self {
        match operand {
            Some(Operand::Reg(reg)) => Self::new(reg, false),
            None | Some(Operand::ZERO) => Self::NEVER,
            Some(_) => Self::ALWAYS,
        }
    }
}

#[derive(Default)]
pub struct Registers {
    words: Vec<Lanes>,
    predicates: [u32; Reg::PREDICATES as usize],
    pub block_index: [u32; 3],
    /// Where the three axes of its `%tid` start among the launch's constants.
    pub thread_indices: u32,
}

impl Registers {
    /// Makes room for a new warp. As on the chip, it finds what the last one left.
    #[inline]
    pub fn reserve(&mut self, count: usize) {
        if self.words.len() < count {
            self.words.resize(count, Lanes::default());
        }
    }

    /// The vectors of words, and the predicates, for generated code to work on.
    #[inline(always)]
    pub fn storage_mut(&mut self) -> (&mut [Lanes], &mut [u32; Reg::PREDICATES as usize]) {
        (&mut self.words, &mut self.predicates)
    }

    #[inline(always)]
    pub fn read<'a>(&'a self, source: Source, constants: &'a [Lanes]) -> &'a Lanes {
        &std::hint::select_unpredictable(source.is_constant, constants, &self.words)
            [source.index as usize]
    }

    #[inline(always)]
    pub fn word_mut(&mut self, reg: Reg) -> &mut Lanes {
        &mut self.words[reg.0.wrapping_sub(Reg::PREDICATES) as usize]
    }

    #[inline(always)]
    pub fn test(&self, predicate: Predicate) -> LaneMask {
        LaneMask(
            self.predicates[usize::from(predicate.number) % self.predicates.len()] ^ predicate.flip,
        )
    }

    #[inline(always)]
    pub fn set_predicate(&mut self, reg: Reg, value: LaneMask, mask: LaneMask) {
        let predicate = &mut self.predicates[reg.index() % Reg::PREDICATES as usize];
        *predicate = (value & mask | LaneMask(*predicate) & !mask).0;
    }

    /// Gives the lanes of `mask` one value, as a word or as a predicate.
    #[inline]
    pub fn broadcast(&mut self, reg: Reg, value: u32, mask: LaneMask) {
        if reg.0 < Reg::PREDICATES {
            self.set_predicate(reg, if value == 0 { LaneMask::NONE } else { LaneMask::ALL }, mask);
        } else {
            self.word_mut(reg).assign(Lanes::splat(value), mask);
        }
    }
}
