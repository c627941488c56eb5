//! Loads, stores and atomics.

use super::Lowering;
use super::addresses::{Place, state_space};
use super::builder::{Value, narrow};
use super::decode::{Decoder, STORED};
use super::operands::Scalar;
use crate::Feature;
use crate::Type::{self, *};
use crate::alu::{Alu, AtomicOp, IntOp};
use crate::diagnostic::{Diagnostic, Result};
use crate::machine::{Access, Caching, Op, Opcode, Operand, Reg, Space};
use crate::ptx::ast::Expr;

const WIDEST_ACCESS_WORDS: usize = 4;

/// Claims the cache operators, and the ordering modifiers of today's compilers.
fn caching(d: &mut Decoder<'_>) -> Caching {
    d.ignore_cache_hints();
    d.any_of(&["weak", "nc"]);
    let operator = d.any_of(&["ca", "cg", "cs", "lu", "cv", "wb", "wt"]);
    let ordered = d.any_of(&["volatile", "relaxed", "acquire", "release", "acq_rel"]).is_some();
    d.any_of(&["cta", "gpu", "sys"]);
    match operator {
        _ if ordered => Caching::Volatile,
        Some("cv") => Caching::Volatile,
        Some("cg") => Caching::SkipL1,
        _ => Caching::Default,
    }
}

impl<'m> Lowering<'m> {
    pub(super) fn load(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let (space, caching, length, ty) =
            (state_space(d), caching(d), d.vector(), d.stored_type(STORED)?);
        let [to, address] = d.take()?;
        let (targets, bytes) = (self.vector(to, length)?, ty.bytes() * length as u32);
        let (words, skipped) = match self.place(address, space, bytes, ty)? {
            Place::Registers { first, offset } => {
                let words = offset / 4..(offset + bytes).div_ceil(4);
                (
                    words.map(|word| Operand::Reg(Reg(first.0 + word))).collect::<Vec<_>>(),
                    offset % 4,
                )
            }
            Place::Memory(access, base) => {
                let access = Access {
                    caching,
                    signed: length == 1 && ty.is_signed() && bytes < 4,
                    ..access
                };
                let direct = self.whole_registers(&targets, ty)?;
                let regs = direct.clone().unwrap_or_else(|| self.scratch(bytes.div_ceil(4)));
                for (part, regs) in (0..).zip(regs.chunks(WIDEST_ACCESS_WORDS)) {
                    self.code.emit_guarded(
                        Opcode::Load(access.part(part)),
                        regs,
                        &base[..access.address_words()],
                    );
                }
                if direct.is_some() {
                    return Ok(());
                }
                (regs.into_iter().map(Operand::Reg).collect(), 0)
            }
        };
        for (index, target) in (0..).zip(targets) {
            let value = self.code.unpack(&words, skipped + index * ty.bytes(), ty);
            if ty == F64 && self.demote_doubles {
                let single = self.code.convert_float(value, F64, F32);
                self.write(target, F32, single)?;
            } else {
                self.write_extended(target, ty, value)?;
            }
        }
        Ok(())
    }

    /// The words of `targets`, if one load can write them as they are.
    fn whole_registers(&mut self, targets: &[Scalar<'m>], ty: Type) -> Result<Option<Vec<Reg>>> {
        if ty.bits() < 32
            || (ty == F64 && self.demote_doubles)
            || targets.len() * ty.words() > WIDEST_ACCESS_WORDS
        {
            return Ok(None);
        }
        let mut regs = Vec::new();
        for &target in targets {
            match self.destination(target, ty, true)? {
                Some((declared, first))
                    if declared.bits() == ty.bits() && !regs.contains(&first) =>
                {
                    regs.extend((0..ty.words() as u32).map(|word| Reg(first.0 + word)));
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(regs))
    }

    /// New registers for a load. A guarded load may leave them unwritten, which would make them
    /// live from the function's entry, so they are zeroed first.
    pub(super) fn scratch(&mut self, count: u32) -> Vec<Reg> {
        let regs: Vec<Reg> = (0..count).map(|_| self.code.new_regs(1, false)).collect();
        for &reg in regs.iter().filter(|_| self.code.guard.is_some()).collect::<Vec<_>>() {
            self.code.emit(Opcode::Alu(Alu::Mov), &[reg], &[Operand::ZERO]);
        }
        regs
    }

    pub(super) fn store(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let (space, caching, length, ty) =
            (state_space(d), caching(d), d.vector(), d.stored_type(STORED)?);
        let [address, from] = d.take()?;
        let mut values: Vec<Value> = Vec::new();
        for scalar in self.vector(from, length)? {
            values.push(if ty == F64 && self.demote_doubles {
                let single = self.read(scalar, F32)?;
                self.code.convert_float(single, F32, F64)
            } else {
                self.read_sized(scalar, ty, true)?
            });
        }
        match self.place(address, space, ty.bytes() * length as u32, ty)? {
            Place::Registers { first, offset } => {
                for (index, mut value) in (0..).zip(values) {
                    let at = offset + index * ty.bytes();
                    let word = Reg(first.0 + at / 4);
                    if ty.bits() < 32 {
                        let field = [
                            value[0],
                            Operand::Reg(word),
                            Operand::Imm(at % 4 * 8),
                            Operand::Imm(ty.bits()),
                        ];
                        value = narrow(self.code.int(IntOp::Bfi, &field));
                    }
                    self.copy(word, ty, value);
                }
            }
            Place::Memory(Access { space: Space::Const | Space::Param, .. }, _) => {
                return Err(read_only(d));
            }
            Place::Memory(access, base) => {
                let access = Access { caching, ..access };
                for (part, words) in
                    (0..).zip(self.code.pack(&values, ty).chunks(WIDEST_ACCESS_WORDS))
                {
                    let sources = [&base[..access.address_words()], words].concat();
                    self.code.emit_guarded(Opcode::Store(access.part(part)), &[], &sources);
                }
            }
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        use AtomicOp::*;
        let space = state_space(d);
        caching(d);
        let op = d.must_choose(&[
            ("add", Add),
            ("min", Min),
            ("max", Max),
            ("inc", Inc),
            ("dec", Dec),
            ("and", And),
            ("or", Or),
            ("xor", Xor),
            ("exch", Exch),
            ("cas", Cas),
        ])?;
        let is_half_pair = op == Add && d.flag("f16x2");
        let ty = match op {
            Add if is_half_pair => B32,
            Add => d.stored_type(&[U32, S32, U64, F32, F64, F16])?,
            Min | Max => d.stored_type(&[U32, S32, U64, S64])?,
            Inc | Dec => d.stored_type(&[U32])?,
            Cas => d.stored_type(&[B32, B64, U32, S32, U64, B16])?,
            _ => d.stored_type(&[B32, B64, U32, S32, U64])?,
        };
        let op = match (op, ty) {
            (Add, F32) => AddFloat,
            (Add, F64) => AddDouble,
            (Add, F16 | B32) => {
                d.flag("noftz");
                AddHalves
            }
            (Min, S32) => MinSigned,
            (Max, S32) => MaxSigned,
            (Min, S64) => MinSignedWide,
            (Max, S64) => MaxSignedWide,
            _ => op,
        };
        let (results, values) = (usize::from(d.opcode == "atom"), 1 + usize::from(op == Cas));
        if d.operands.len() != results + 1 + values {
            return Err(d.wrong_count(&(results + 1 + values).to_string()));
        }
        let Place::Memory(
            access @ Access { space: Space::Global | Space::Shared | Space::Generic, .. },
            base,
        ) = self.place(&d.operands[results], space, ty.bytes(), ty)?
        else {
            return Err(Diagnostic::new(format!(
                "`{}` names memory that has no atomics",
                d.mnemonic
            ))
            .hint("they work on global and shared memory"));
        };
        let mut sources = base[..access.address_words()].to_vec();
        for operand in &d.operands[results + 1..] {
            sources.extend(&self.read(operand, ty)?[..ty.words()]);
        }
        self.atomics.insert(self.code.origin.position, d.mnemonic);
        if results == 0 {
            self.code.emit_guarded(Opcode::Atomic(access, op), &[], &sources);
            return Ok(());
        }
        self.emit_into(&d.operands[0], ty, Opcode::Atomic(access, op), &sources)
    }

    /// Notes the feature that `op` needs, if it is an atomic.
    pub(super) fn require_for_atomic(&mut self, op: &Op) {
        use AtomicOp::*;
        let Opcode::Atomic(access, atomic) = op.opcode else { return };
        let (feature, what) = match (access.space == Space::Shared, access.bytes == 8, atomic) {
            (_, _, AddDouble) => (Feature::DoubleAtomicAdd, "double-precision atomic add"),
            _ if atomic == AddHalves || access.bytes == 2 => (Feature::Halves, "16-bit atomics"),
            (_, _, AddFloat) => (Feature::Ptx2Instructions, "float atomic add"),
            (true, true, Add | Exch | Cas) => (Feature::WideSharedAtomics, "64-bit shared atomics"),
            (false, true, Add | Exch | Cas) => {
                (Feature::WideGlobalAtomics, "64-bit global atomics")
            }
            (_, true, _) => (Feature::WideAtomicLogic, "64-bit atomic logic, minimum and maximum"),
            (true, false, _) => (Feature::SharedAtomics, "shared atomics"),
            (false, false, _) => (Feature::GlobalAtomics, "global atomics"),
        };
        self.code.origin = op.origin;
        self.require(feature, self.atomics[&op.origin.position], what);
    }

    /// Notes the feature that `op` needs, if it stores less than a word where other threads see it.
    pub(super) fn require_for_store(&mut self, op: &Op) {
        if let Opcode::Store(Access {
            space: Space::Global | Space::Shared | Space::Generic,
            bytes: ..4,
            ..
        }) = op.opcode
        {
            self.code.origin = op.origin;
            self.require(Feature::ByteStores, "st", "a store of less than a word");
        }
    }

    pub(super) fn prefetch(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let space = state_space(d);
        d.must_choose(&[("L1", ()), ("L2", ())])?;
        let [address]: &[Expr; 1] = d.take()?;
        self.place(address, space, 1, B8)?;
        self.code.emit_guarded(Opcode::Nop, &[], &[]);
        Ok(())
    }
}

fn read_only(d: &Decoder<'_>) -> Diagnostic {
    Diagnostic::new(format!("`{}` writes to memory that a kernel can only read", d.mnemonic))
        .hint("constants and kernel parameters are set by the host")
}

impl Access {
    /// The `part`th 16 bytes of an access that may be wider than the hardware's widest.
    fn part(self, part: i32) -> Self {
        Self { bytes: self.bytes.min(16), offset: self.offset.wrapping_add(16 * part), ..self }
    }
}
