//! What the compiler tells a debugger of a function's variables. It travels in the PTX.

use serde::{Deserialize, Serialize};

/// In optimised code each call has a variable of this name. It holds the line whose values the
/// others have, which is not an instruction's own if that has been moved.
pub const POSITION: &str = "$position";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Description {
    /// The first is the function's own. Each comes after its parent.
    pub scopes: Vec<Scope>,
    pub globals: Vec<Variable>,
    pub records: Vec<Record>,
    pub formulas: Vec<Formula>,
    /// Whether it was compiled with `-G`, so that each line starts with a `nop`.
    pub has_anchors: bool,
}

/// A pair of braces, or one call of a function.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub parent: Option<usize>,
    /// The function's name, if this is its outermost scope.
    pub function: Option<String>,
    /// The file and line of the call, if it was inlined.
    pub called_at: Option<(String, u32)>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// The line that declares it, if it is a local variable.
    pub line: u32,
    pub is_argument: bool,
    /// The first and the last line of each span in which it may be changed.
    pub changed_at: Vec<(u32, u32)>,
    pub home: Home,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Home {
    Fixed(Formula),
    /// The PTX marks where each of these is.
    Pieces(Vec<Piece>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub number: u32,
    /// Its first bit and its length, unless it is the whole variable.
    pub bits: Option<(u32, u32)>,
}

/// The steps of a stack machine, as in DWARF. They give a value, or else its generic address.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Formula {
    pub steps: Vec<Step>,
    pub is_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    /// A mark's operand with this index, and its width in bits.
    Operand(usize, u32),
    Constant(u64),
    /// The address of the symbol, or of the kernel's parameter, with this index.
    Symbol(usize),
    Parameter(usize),
    /// Replaces an address with the pointer that is there.
    Load,
    /// Cuts or extends to a width, and says whether the result is signed.
    Convert(u32, bool),
    Add,
    Subtract,
    Multiply,
    Divide,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight {
        is_signed: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// `void`, a function, or something else that has no value to show.
    Opaque(String),
    Bool,
    Integer {
        name: String,
        bytes: u32,
        is_signed: bool,
    },
    Float {
        bytes: u32,
    },
    Enum {
        name: String,
        bytes: u32,
        is_signed: bool,
        values: Vec<(String, i64)>,
    },
    /// `window` is added to its value to make a generic address.
    Pointer {
        to: Box<Self>,
        window: u32,
    },
    Reference(Box<Self>),
    Array {
        of: Box<Self>,
        len: Option<u64>,
    },
    /// `index` is among the description's records.
    Record {
        name: String,
        bytes: u64,
        index: usize,
    },
}

/// The members of a structure, class or union.
pub type Record = Vec<Member>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Empty for a base class, and for an anonymous structure or union.
    pub name: String,
    pub ty: Type,
    pub bit_offset: u64,
    /// For a bit-field.
    pub width: Option<u32>,
}

impl Type {
    pub fn bytes(&self) -> Option<u64> {
        Some(match self {
            Self::Opaque(_) => return None,
            Self::Bool => 1,
            Self::Integer { bytes, .. } | Self::Float { bytes } | Self::Enum { bytes, .. } => {
                (*bytes).into()
            }
            Self::Pointer { .. } | Self::Reference(_) => 8,
            Self::Array { of, len } => of.bytes()?.checked_mul((*len)?)?,
            Self::Record { bytes, .. } => *bytes,
        })
    }
}

impl Description {
    /// As JSON with single quotes, which fits into a string of PTX. Names must be [`quotable`].
    pub(crate) fn encode(&self) -> String {
        serde_json::to_string(self).expect("it has no map").replace('"', "'")
    }

    /// `None` for one that is damaged, or that another version has written.
    pub fn decode(text: &str) -> Option<Self> {
        let description: Self = serde_json::from_str(&text.replace('\'', "\"")).ok()?;
        let follows_parent = |(index, scope): (usize, &Scope)| scope.parent < Some(index);
        let is_tree = description.scopes.iter().enumerate().all(follows_parent);
        (is_tree && !description.scopes.is_empty()).then_some(description)
    }
}

/// `name` without what would end a string or a function of PTX.
pub(crate) fn quotable(name: &str) -> String {
    name.replace(['"', '\''], "`").replace('{', "(").replace('}', ")")
}
