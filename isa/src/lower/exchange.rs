//! `shfl` and `match`: the lanes of a warp read each other's registers.

use super::Lowering;
use super::builder::{constant, narrow};
use super::decode::Decoder;
use super::sync::ALL_LANES;
use crate::alu::{Alu, Comparison, Shuffle};
use crate::diagnostic::Result;
use crate::machine::{Exchange, Opcode, Operand, Reg, Special};
use crate::ptx::ast::Expr;
use crate::{Feature, Type};

impl<'m> Lowering<'m> {
    pub(super) fn shuffle(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        self.require(Feature::Shuffle, d.mnemonic, "warp shuffle");
        let mode = d.must_choose(&[
            ("up", Shuffle::Up),
            ("down", Shuffle::Down),
            ("bfly", Shuffle::Butterfly),
            ("idx", Shuffle::Index),
        ])?;
        let ty = d.ty(&[Type::B32])?;
        let ([to, value, by, bounds], members) = if d.flag("sync") {
            let [to, value, by, bounds, members] = d.take()?;
            ([to, value, by, bounds], self.read_word(members, ty)?)
        } else {
            (d.take::<4>()?.each_ref(), ALL_LANES)
        };
        let (by, bounds) = (self.read_word(by, ty)?, self.read_word(bounds, ty)?);
        let sources = [members, self.read_word(value, ty)?, by, bounds];
        // Worked out first, since the shuffle may overwrite its own operands.
        let lane = self.code.word(Opcode::Special(Special::Lane), &[]);
        let in_range = self.code.predicate(Alu::ShuffleInRange(mode), &[lane, by, bounds]);
        self.exchange(to, Exchange::Shuffle(mode), &sources)?;
        self.write_outcome(to, in_range)
    }

    pub(super) fn match_lanes(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        self.require(Feature::WarpMatch, d.mnemonic, "warp match");
        let kind = d.must_choose(&[("any", Exchange::MatchAny), ("all", Exchange::MatchAll)])?;
        d.must_choose(&[("sync", ())])?;
        let ty = d.ty(&[Type::B32, Type::B64])?;
        let [to, value, members] = d.take()?;
        let (members, [low, high]) = (self.read_word(members, Type::B32)?, self.read(value, ty)?);
        let high = if ty == Type::B64 { high } else { Operand::ZERO };
        let lanes = narrow(Operand::Reg(self.exchange(to, kind, &[members, low, high])?));
        let all_match = self.code.compare(Comparison::NE, Type::U32, false, lanes, constant(0));
        self.write_outcome(to, all_match)
    }

    /// Emits an exchange into `to`, which is a register or `register|predicate`, and returns the
    /// register.
    fn exchange(&mut self, to: &'m Expr, kind: Exchange, sources: &[Operand]) -> Result<Reg> {
        let named = match to {
            Expr::Pair(name, _) if name == "_" => None,
            Expr::Pair(name, _) => Some(self.register(name, Type::B32)?),
            _ => self.destination(to.into(), Type::B32, false)?.map(|(_, reg)| reg),
        };
        let result = named.unwrap_or_else(|| self.scratch(1)[0]);
        self.code.emit_guarded(Opcode::Exchange(kind), &[result], sources);
        Ok(result)
    }

    /// Copies `outcome` to the predicate of `to`, if that has one.
    fn write_outcome(&mut self, to: &'m Expr, outcome: Reg) -> Result<()> {
        if let Expr::Pair(_, name) = to
            && name != "_"
        {
            let predicate = self.register(name, Type::Pred)?;
            self.copy(predicate, Type::Pred, narrow(Operand::Reg(outcome)));
        }
        Ok(())
    }
}
