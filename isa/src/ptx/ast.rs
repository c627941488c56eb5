//! A PTX module as written.

use super::types::Type;
use crate::Position;
use crate::machine::Origin;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Ast {
    /// The module's `.version`, major and minor.
    pub version: (u32, u32),
    /// The module's `.target` is `sm_1x`.
    pub targets_tesla: bool,
    /// The module's `.target` says `map_f64_to_f32`.
    pub demotes_doubles: bool,
    /// The module's `.target` says `texmode_independent`, as only that of OpenCL does.
    pub is_opencl: bool,
    pub files: FxHashMap<u32, String>,
    /// Every variable but registers and parameters, wherever it is declared.
    pub variables: Vec<Variable>,
    /// Registers declared outside any function, as PTX 1.x allows.
    pub registers: Vec<Variable>,
    pub functions: Vec<Function>,
    /// The variables and functions at module scope.
    pub names: FxHashMap<String, Item>,
    /// Names used as values in `mov`, `cvta` or an initialiser.
    pub address_taken: FxHashSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Variable(usize),
    Function(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateSpace {
    Reg,
    Param,
    Global,
    Const,
    Shared,
    Local,
    /// A texture, sampler or surface reference.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub position: Position,
    pub space: StateSpace,
    pub ty: Type,
    pub vector: u32,
    pub align: u32,
    pub is_array: bool,
    /// The whole variable's size; zero for an array declared with `[]` and no initialiser.
    pub bytes: u64,
    /// The `N` of `%r<N>`.
    pub range: Option<u32>,
    pub is_extern: bool,
    /// Whether it has `.attribute(.managed)`.
    pub is_managed: bool,
    /// The space that a `.ptr` parameter names.
    pub points_to: Option<StateSpace>,
    /// Scalar element numbers with their values, in order.
    pub initialiser: Vec<(u64, Expr)>,
    /// The function that declares it.
    pub owner: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    pub position: Position,
    pub is_kernel: bool,
    pub returns: Vec<Variable>,
    pub parameters: Vec<Variable>,
    /// `None` for a declaration alone.
    pub body: Option<Vec<Statement>>,
    /// Label numbers by the brace scope that holds them and by name.
    pub labels: FxHashMap<(u32, String), usize>,
    /// The numbers of the variables that it declares, for their initial values to refer to.
    pub variables: FxHashMap<String, usize>,
    /// The file number and line of its first `.loc`, which is that of its head.
    pub first_line: Option<(u32, u32)>,
    /// The length of its definition.
    pub text_bytes: usize,
    /// How much of that is only for a debugger.
    pub pragma_bytes: usize,
    /// What the compiler says of its variables, and the symbols that this numbers.
    pub description: Option<Arc<str>>,
    pub described_symbols: Vec<String>,
    pub max_registers: Option<u32>,
    pub max_threads: Option<u32>,
    pub min_blocks: Option<u32>,
    pub required_block: Option<[u32; 3]>,
}

#[derive(Debug)]
pub enum Statement {
    /// `{`, with the scope's number. The function's own scope is 0.
    Open(u32),
    Close,
    Label(usize),
    /// A register or a parameter of a call.
    Declare(Box<Variable>),
    /// One of the module's variables comes into scope.
    Variable(usize),
    /// `.branchtargets` or `.calltargets`; a `.callprototype` lists none.
    Targets(String, Vec<String>),
    Instruction(Instruction),
    Mark(Mark),
}

/// From here on, a piece of a variable is what a formula makes of these registers.
#[derive(Debug)]
pub struct Mark {
    pub piece: u32,
    /// `None` if the value is gone.
    pub formula: Option<u32>,
    pub operands: Vec<String>,
}

#[derive(Debug)]
pub struct Instruction {
    /// The opcode with its modifiers: `ld.global.f32`.
    pub mnemonic: String,
    pub guard: Option<Expr>,
    pub operands: Vec<Expr>,
    pub origin: Origin,
}

impl Instruction {
    /// The `ld` of `ld.global.f32`.
    pub fn opcode(&self) -> &str {
        self.mnemonic.split('.').next().unwrap_or_default()
    }

    pub fn ends_block(&self) -> bool {
        ["bra", "ret", "exit"].contains(&self.opcode())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Integer(i64),
    /// A `0f` literal, whose bits must survive exactly.
    Single(u32),
    Double(f64),
    Name(String),
    /// `name+8`, in bytes.
    Offset(String, i64),
    /// `name[2]`, in elements.
    Element(String, Box<Expr>),
    /// `generic(name)+8` in an initialiser.
    Generic(String, i64),
    Not(String),
    Negated(String),
    /// `p|q`.
    Pair(String, String),
    /// `{a, b}`.
    Vector(Vec<Expr>),
    /// `[a+4]`, or `[texture, {x, y}]`.
    Address(Vec<Expr>),
    /// `(a, b)` in a call.
    List(Vec<Expr>),
}

impl Expr {
    /// The bits of a literal as a value of type `ty`, if it can be one.
    pub fn literal_bits(&self, ty: Type) -> Option<u64> {
        Some(match (self, ty) {
            (&Self::Integer(value), Type::Pred) => u64::from(value != 0),
            (&Self::Integer(value), Type::F32) => (value as f32).to_bits().into(),
            (&Self::Integer(value), Type::F64) => (value as f64).to_bits(),
            (&Self::Integer(value), _) => value as u64,
            (&Self::Single(bits), Type::F32 | Type::B32) => bits.into(),
            (&Self::Single(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (&Self::Double(value), Type::F32 | Type::B32) => (value as f32).to_bits().into(),
            (&Self::Double(value), Type::F64 | Type::B64) => value.to_bits(),
            _ => return None,
        })
    }

    /// Appends every name in it to `names`.
    pub fn collect_names<'a>(&'a self, names: &mut Vec<&'a str>) {
        match self {
            Self::Not(name) | Self::Negated(name) => names.push(name),
            Self::Pair(first, second) => names.extend([first.as_str(), second]),
            Self::Vector(items) | Self::Address(items) | Self::List(items) => {
                items.iter().for_each(|item| item.collect_names(names));
            }
            other => names.extend(other.symbol()),
        }
    }

    /// The name whose address this expression takes, if any.
    pub fn symbol(&self) -> Option<&str> {
        match self {
            Self::Name(name)
            | Self::Offset(name, _)
            | Self::Element(name, _)
            | Self::Generic(name, _) => Some(name),
            _ => None,
        }
    }
}
