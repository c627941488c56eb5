//! Reading a warp's registers, and writing them in the lanes that take part.

use super::*;
use crate::assembler::Operand as Value;
use iced_x86::Code;

pub const SIGN: u32 = 1 << 31;

/// An operation's source. One that it lacks is zero.
pub fn source(op: &Op, index: usize) -> Operand {
    op.src.get(index).copied().unwrap_or(Operand::ZERO)
}

/// The lower half of a vector register.
pub fn ymm(vector: Register) -> Register {
    YMM0 + (vector as u32 - ZMM0 as u32)
}

/// Its lowest quarter.
pub fn xmm(vector: Register) -> Register {
    XMM0 + (vector as u32 - ZMM0 as u32)
}

/// Where half of a register is kept when no code runs, and always unless it is pinned.
pub fn home(reg: Reg, half: usize) -> At {
    at(REGISTERS, (2 * (reg.0 - Reg::PREDICATES) as usize + half) * HALF_BYTES)
}

/// The vector that holds half of the pinned register with this `rank`.
pub fn pinned_vector(rank: usize, half: usize) -> Register {
    ZMM0 + (T.len() + 2 * rank + half) as u32
}

/// Where half of word `word` of a result waits.
pub fn staged(word: usize, half: usize) -> At {
    frame!(staged).plus((2 * word + half) * HALF_BYTES)
}

impl Generator<'_> {
    fn pinned(&self, reg: Reg, half: usize) -> Option<Register> {
        let rank = self.analysis.pinned.iter().position(|&pinned| pinned == reg)?;
        Some(pinned_vector(rank, half))
    }

    /// `word`, in every lane.
    pub(super) fn each(&mut self, word: u32) -> Value {
        self.assembler.constant(&[word]).each()
    }

    /// A vector with a word for each of the 16 lanes.
    pub(super) fn table(&mut self, word: impl Fn(u32) -> u32) -> At {
        self.assembler.constant(&std::array::from_fn::<_, 16, _>(|lane| word(lane as u32)))
    }

    /// Half of `operand`, as the last operand of an instruction.
    pub(super) fn value(&mut self, operand: Operand, half: usize) -> Value {
        match (operand, self.constants.get(&operand)) {
            (Operand::Reg(reg), _) => {
                self.pinned(reg, half).map_or_else(|| home(reg, half).into(), Value::from)
            }
            (_, Some(number)) => at(CONSTANTS, number * size_of::<Lanes>()).each(),
            (_, None) => {
                self.each(operand.imm().expect("only a zero can be missing from the constants"))
            }
        }
    }

    /// The same in a vector register, which is `spare` unless it is in one already.
    pub(super) fn vector(&mut self, operand: Operand, half: usize, spare: Register) -> Register {
        let value = self.value(operand, half);
        self.in_vector(value, spare)
    }

    pub(super) fn in_vector(&mut self, value: Value, spare: Register) -> Register {
        if let Value::Register(vector) = value {
            return vector;
        }
        self.fill(spare, None, value);
        spare
    }

    /// Copies `value` to the lanes of `vector` that `mask` has, or to all.
    pub(super) fn fill(&mut self, vector: Register, mask: Option<Register>, value: Value) {
        match value {
            Value::Each(word) => {
                self.assembler.encode(VPBROADCASTD, mask, &[vector.into(), word.into()])
            }
            _ => self.assembler.encode(VLOAD, mask, &[vector.into(), value]),
        }
    }

    /// Lets `write` change half of register `to`. It is given a vector, and the mask of the lanes that
    /// it may change there.
    pub(super) fn write(
        &mut self,
        to: Reg,
        half: usize,
        write: impl FnOnce(&mut Self, Register, Register),
    ) {
        let mask = self.mask.halves[half];
        if let Some(vector) = self.pinned(to, half) {
            return write(self, vector, mask);
        }
        emit!(self: VLOAD(T[5], home(to, half)););
        write(self, T[5], mask);
        emit!(self: VSTORE(home(to, half), T[5]););
    }

    pub(super) fn assign(&mut self, to: Reg, half: usize, value: Value) {
        self.write(to, half, |this, vector, mask| this.fill(vector, Some(mask), value));
    }

    /// Gives half of `to` what the instruction `code` makes of `sources`.
    pub(super) fn assign_result(&mut self, to: Reg, half: usize, code: Code, sources: &[Value]) {
        self.write(to, half, |this, vector, mask| {
            this.assembler.encode(code, Some(mask), &[&[vector.into()], sources].concat())
        });
    }

    /// Gives the results of `op` the words that have been staged.
    pub(super) fn assign_staged(&mut self, op: &Op) {
        for (word, &to) in op.dst.iter().enumerate() {
            HALVES.into_iter().for_each(|half| self.assign(to, half, staged(word, half).into()));
        }
    }

    pub(super) fn copy(&mut self, op: &Op) -> bool {
        for half in HALVES {
            let value = self.value(source(op, 0), half);
            self.assign(op.dst[0], half, value);
        }
        true
    }

    /// Stops if K5 or K6 has a lane.
    pub(super) fn stop_if_any(&mut self) {
        emit!(self:
            KORTESTW(K5, K6);
            JNE(self.stop());
        );
    }
}
