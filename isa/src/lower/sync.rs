//! Barriers, fences and votes.

use super::Lowering;
use super::decode::Decoder;
use crate::diagnostic::{Diagnostic, Result};
use crate::machine::{Barrier, Exchange, Opcode, Operand, Vote};
use crate::{Feature, Type, WARP_SIZE};

pub(super) const ALL_LANES: Operand = Operand::Imm(!0);

impl<'m> Lowering<'m> {
    pub(super) fn barrier(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        if d.flag("warp") {
            // The lanes of a warp already run in step; only the order of accesses must be kept.
            d.must_choose(&[("sync", ())])?;
            let members = self.read_word(&d.take::<1>()?[0], Type::B32)?;
            match self.features.shuffles {
                true => self.code.emit_guarded(Opcode::Exchange(Exchange::Sync), &[], &[members]),
                false => self.code.emit_guarded(Opcode::Nop, &[], &[]),
            }
            return Ok(());
        }
        d.flag("cta");
        d.flag("aligned");
        let kind = match d.must_choose(&[
            ("sync", Some(Barrier::Sync)),
            ("arrive", Some(Barrier::Arrive)),
            ("red", None),
        ])? {
            Some(kind) => kind,
            None => d.must_choose(&[
                ("popc", Barrier::Count),
                ("and", Barrier::All),
                ("or", Barrier::Any),
            ])?,
        };
        let (reduction, operands) = match (kind, d.operands) {
            (Barrier::Sync | Barrier::Arrive, operands) => (None, operands),
            (_, [to, operands @ .., predicate]) => (Some((to, predicate)), operands),
            _ => return Err(d.wrong_count("3 or 4")),
        };
        let (number, threads) = match operands {
            [number] if kind != Barrier::Arrive => (number, None),
            [number, threads] => (number, Some(threads)),
            _ => {
                return Err(d.wrong_count(if reduction.is_some() {
                    "3 or 4"
                } else {
                    "2, or for `.sync` 1,"
                }));
            }
        };
        let number = self.read_word(number, Type::U32)?;
        let count =
            threads.map_or(Ok(Operand::ZERO), |threads| self.read_word(threads, Type::U32))?;
        if number.imm().is_some_and(|number| number > 15)
            || count.imm().is_some_and(|count| count % WARP_SIZE as u32 != 0)
        {
            return Err(Diagnostic::new("this barrier's number or thread count is invalid")
                .hint("barriers are numbered 0 to 15, and count threads in multiples of 32"));
        }
        if kind != Barrier::Sync || threads.is_some() || number.imm().is_none() {
            self.require(
                Feature::Ptx2Instructions,
                d.mnemonic,
                "barriers that count, reduce or don't wait",
            );
        }
        let Some((to, predicate)) = reduction else {
            self.code.emit_guarded(Opcode::Barrier(kind), &[], &[number, count]);
            return Ok(());
        };
        let ty = d.ty(if kind == Barrier::Count { &[Type::U32] } else { &[Type::Pred] })?;
        let predicate = self.read_word(predicate, Type::Pred)?;
        self.emit_into(to, ty, Opcode::Barrier(kind), &[number, count, predicate])
    }

    pub(super) fn fence(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        d.any_of(&["sc", "acq_rel"]);
        let scope =
            d.must_choose(&[("cta", "cta"), ("gl", "gpu"), ("gpu", "gpu"), ("sys", "sys")])?;
        if scope == "sys" {
            self.require(Feature::Ptx2Instructions, d.mnemonic, "system-wide fences");
        }
        d.take::<0>()?;
        self.code.emit_guarded(Opcode::Fence { device_wide: scope != "cta" }, &[], &[]);
        Ok(())
    }

    pub(super) fn vote(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let (kind, to, sources) = if d.opcode == "activemask" {
            (Vote::Ballot, &d.take::<1>()?[0], [Operand::Imm(1), ALL_LANES])
        } else {
            let kinds = [
                ("all", Vote::All),
                ("any", Vote::Any),
                ("uni", Vote::Uniform),
                ("ballot", Vote::Ballot),
            ];
            let (to, predicate, members) = match d.flag("sync") {
                true => d.take().map(|[to, predicate, members]| (to, predicate, Some(members)))?,
                false => d.take().map(|[to, predicate]| (to, predicate, None))?,
            };
            let members = members.map(|members| self.read_word(members, Type::B32)).transpose()?;
            // `vote.sync` waits for its lanes first.
            if let Some(members) = members.filter(|_| self.features.shuffles) {
                self.code.emit_guarded(Opcode::Exchange(Exchange::Sync), &[], &[members]);
            }
            let members = members.unwrap_or(ALL_LANES);
            (d.must_choose(&kinds)?, to, [self.read_word(predicate, Type::Pred)?, members])
        };
        let (feature, what, ty) = match kind {
            Vote::Ballot => (Feature::Ptx2Instructions, "warp ballot", Type::B32),
            _ => (Feature::Vote, "warp vote", Type::Pred),
        };
        self.require(feature, d.mnemonic, what);
        self.emit_into(to, d.ty(&[ty])?, Opcode::Vote(kind), &sources)
    }
}
