use std::fmt;

/// A PTX scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Pred,
    B8,
    B16,
    B32,
    B64,
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
    F16,
    F32,
    F64,
}

use Type::*;

impl Type {
    pub(crate) const NAMES: [(&'static str, Self); 16] = [
        ("pred", Pred),
        ("b8", B8),
        ("b16", B16),
        ("b32", B32),
        ("b64", B64),
        ("u8", U8),
        ("u16", U16),
        ("u32", U32),
        ("u64", U64),
        ("s8", S8),
        ("s16", S16),
        ("s32", S32),
        ("s64", S64),
        ("f16", F16),
        ("f32", F32),
        ("f64", F64),
    ];

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        // A pair of halves is a word to all but the instructions that name it.
        let name = if name == "f16x2" { "b32" } else { name };
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, ty)| ty)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Pred => 1,
            B8 | U8 | S8 => 8,
            B16 | U16 | S16 | F16 => 16,
            B32 | U32 | S32 | F32 => 32,
            B64 | U64 | S64 | F64 => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub(crate) fn words(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, S8 | S16 | S32 | S64)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    /// Whether the type is plain bits, with no arithmetic meaning.
    pub fn is_untyped(self) -> bool {
        matches!(self, B8 | B16 | B32 | B64)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].0)
    }
}
