//! Takes an instruction's mnemonic apart. Every modifier must be claimed, or it is an error.

use crate::Type;
use crate::alu::Round;
use crate::diagnostic::{Diagnostic, Result, did_you_mean};
use crate::ptx::ast::{Expr, Instruction};
use smallvec::SmallVec;

use Type::*;
pub const INTEGERS: &[Type] = &[U16, U32, U64, S16, S32, S64];
pub const BITS: &[Type] = &[B16, B32, B64];
pub const FLOATS: &[Type] = &[F32, F64];
pub const SCALARS: &[Type] = &[B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64];
pub const STORED: &[Type] =
    &[B8, B16, B32, B64, U8, U16, U32, U64, S8, S16, S32, S64, F16, F32, F64];

pub struct Decoder<'m> {
    pub mnemonic: &'m str,
    pub opcode: &'m str,
    pub operands: &'m [Expr],
    pub demote_doubles: bool,
    unclaimed: SmallVec<[&'m str; 8]>,
    /// Every modifier that was looked for, to suggest one.
    offered: SmallVec<[&'static str; 32]>,
}

impl<'m> Decoder<'m> {
    pub fn new(instruction: &'m Instruction, demote_doubles: bool) -> Self {
        let mut parts = instruction.mnemonic.split('.');
        Self {
            mnemonic: &instruction.mnemonic,
            opcode: parts.next().unwrap_or_default(),
            operands: &instruction.operands,
            demote_doubles,
            unclaimed: parts.collect(),
            offered: SmallVec::new(),
        }
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.unclaimed.contains(&modifier)
    }

    pub fn has_float_type(&self) -> bool {
        self.has("f32") || self.has("f64")
    }

    /// Every chip can move halves and convert them.
    pub fn is_half_arithmetic(&self) -> bool {
        let only_moves =
            matches!(self.opcode, "mov" | "ld" | "ldu" | "st" | "cvt" | "atom" | "red");
        (self.has("f16") || self.has("f16x2")) && !only_moves
    }

    /// Claims the first modifier that is among `choices`.
    pub fn choose<T: Copy>(&mut self, choices: &[(&'static str, T)]) -> Option<T> {
        self.offered.extend(choices.iter().map(|(name, _)| *name));
        let (at, value) = self.unclaimed.iter().enumerate().find_map(|(at, modifier)| {
            choices.iter().find(|(name, _)| name == modifier).map(|&(_, value)| (at, value))
        })?;
        self.unclaimed.remove(at);
        Some(value)
    }

    pub fn must_choose<T: Copy>(&mut self, choices: &[(&'static str, T)]) -> Result<T> {
        self.choose(choices).ok_or_else(|| {
            let names: Vec<String> = choices.iter().map(|(name, _)| format!(".{name}")).collect();
            Diagnostic::new(format!(
                "`{}` is not a supported form of `{}`",
                self.mnemonic, self.opcode
            ))
            .help(format!("it needs one of {}", names.join(" ")))
        })
    }

    pub fn any_of(&mut self, names: &[&'static str]) -> Option<&'static str> {
        self.choose(&names.iter().map(|&name| (name, name)).collect::<SmallVec<[_; 16]>>())
    }

    pub fn flag(&mut self, name: &'static str) -> bool {
        self.choose(&[(name, ())]).is_some()
    }

    /// Claims the cache hints of today's compilers, such as `.L2::128B`.
    pub fn ignore_cache_hints(&mut self) {
        self.unclaimed
            .retain(|modifier| !modifier.starts_with("L1::") && !modifier.starts_with("L2::"));
    }

    pub fn rounding(&mut self) -> Option<Round> {
        self.choose(&[
            ("rn", Round::Nearest),
            ("rz", Round::Zero),
            ("rm", Round::Down),
            ("rp", Round::Up),
        ])
    }

    pub fn vector(&mut self) -> usize {
        self.choose(&[("v2", 2), ("v4", 4)]).unwrap_or(1)
    }

    /// The next type, as it is in memory.
    pub fn stored_type(&mut self, allowed: &[Type]) -> Result<Type> {
        self.must_choose(
            &allowed.iter().map(|&ty| Type::NAMES[ty as usize]).collect::<SmallVec<[_; 16]>>(),
        )
    }

    /// The next type, as it is in registers.
    pub fn ty(&mut self, allowed: &[Type]) -> Result<Type> {
        self.stored_type(allowed).map(|ty| if ty == F64 && self.demote_doubles { F32 } else { ty })
    }

    pub fn take<const N: usize>(&self) -> Result<&'m [Expr; N]> {
        self.operands.try_into().map_err(|_| self.wrong_count(&N.to_string()))
    }

    pub fn wrong_count(&self, expected: &str) -> Diagnostic {
        Diagnostic::new(format!(
            "`{}` takes {expected} operands, not {}",
            self.mnemonic,
            self.operands.len()
        ))
        .hint("the destination comes first, and commas separate the operands")
    }

    pub fn finish(&self) -> Result<()> {
        let Some(modifier) = self.unclaimed.first() else { return Ok(()) };
        Err(Diagnostic::new(format!("`.{modifier}` is not supported in `{}`", self.mnemonic))
            .help(did_you_mean(modifier, self.offered.iter().filter(|name| *name != modifier)))
            .hint("remove it, or check the instruction's forms in the PTX manual"))
    }
}
