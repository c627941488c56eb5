//! Loads, stores and atomics. All memory is an array of words. As Direct3D defines it, a load beyond
//! the end gives zero, and a store there does nothing.

use super::super::interface::Scalar;
use super::function::{CHOSEN_RESOURCE, Function, Value};
use super::module::Operands;
use super::shapes::Shape;
use crate::Result;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Private,
    Shared,
    /// With its place among the shader's constant buffers.
    Constant(usize),
    ReadOnly,
    Writable,
    /// Declared `globallycoherent`.
    Coherent,
    /// With its place among the shader's resources.
    Counter(usize),
}

impl Space {
    pub fn qualifiers(self) -> &'static str {
        match self {
            Self::Private => "",
            Self::Shared => "__local",
            Self::Constant(_) => "__constant",
            Self::ReadOnly => "const __global",
            Self::Writable | Self::Counter(_) => "__global",
            Self::Coherent => "volatile __global",
        }
    }
}

#[derive(Clone)]
pub struct Pointer {
    pub array: String,
    pub space: Space,
    pub shape: Shape,
    /// Its words from the array's start are the sum of these terms and this constant.
    terms: Vec<String>,
    constant: u32,
    /// A power of two, up to four, that divides every term.
    alignment: u32,
    /// What must hold for it to lie within the array.
    bounds: Vec<String>,
    /// Whether no index has been applied yet.
    is_whole: bool,
}

impl Pointer {
    pub fn new(array: String, space: Space, shape: Shape) -> Self {
        Self {
            array,
            space,
            shape,
            terms: Vec::new(),
            constant: 0,
            alignment: 4,
            bounds: Vec::new(),
            is_whole: true,
        }
    }

    /// Moves it by `index` times `stride` words, where the index must be below `count`.
    pub fn step(&mut self, index: &str, count: &str, stride: &str) {
        self.bounds.push(format!("{index} < {count}"));
        self.terms.push(format!("{index} * {stride}"));
        let zeros = stride.trim_end_matches('u').parse().map_or(0, u32::trailing_zeros);
        self.alignment = self.alignment.min(1 << zeros.min(2));
    }

    fn is_inside(&self) -> String {
        if self.bounds.is_empty() {
            "true".into()
        } else {
            format!("({})", self.bounds.join(") & ("))
        }
    }

    fn offset(&self) -> String {
        if self.terms.is_empty() { "0".into() } else { self.terms.join(" + ") }
    }

    /// Its words, in the order of its scalars, in runs that can move as one vector: each with its
    /// first offset and its length.
    fn runs(&self) -> Vec<(u32, usize)> {
        let words_of = |(at, scalar): (u32, Scalar)| {
            self.constant + at..self.constant + at + Shape::Scalar(scalar).words()
        };
        let words: Vec<u32> = self.shape.scalars().into_iter().flat_map(words_of).collect();
        // Single words of constants are operands, and single private ones become registers.
        let widest = if matches!(self.space, Space::Private | Space::Constant(_)) {
            1
        } else {
            self.alignment
        };
        let (mut runs, mut rest) = (Vec::new(), &words[..]);
        while let Some(&first) = rest.first() {
            let fits = |&length: &u32| {
                length <= widest
                    && first % length == 0
                    && rest.iter().copied().take(length as usize).eq(first..first + length)
            };
            let length = [4, 2].into_iter().find(fits).unwrap_or(1) as usize;
            runs.push((first, length));
            rest = &rest[length..];
        }
        runs
    }

    /// The run of words at `first`, counted from the array's word `offset`.
    fn run(&self, offset: &str, (first, length): (u32, usize)) -> String {
        format!(
            "*({} {} *)({} + ({offset}) + {first})",
            self.space.qualifiers(),
            vector_type(length),
            self.array
        )
    }
}

fn vector_type(length: usize) -> String {
    if length == 1 { "uint".into() } else { format!("uint{length}") }
}

/// The words of `scalars`, which have this `shape`.
pub fn to_words(shape: &Shape, scalars: &[String]) -> Vec<String> {
    let words = shape.scalars().into_iter().zip(scalars).map(|((_, kind), scalar)| match kind {
        Scalar::Double => vec![format!("as_uint2({scalar}).x"), format!("as_uint2({scalar}).y")],
        Scalar::Float => vec![format!("as_uint({scalar})")],
        Scalar::Bool | Scalar::Int | Scalar::Uint => vec![format!("(uint){scalar}")],
    });
    words.flatten().collect()
}

pub fn from_words(shape: &Shape, words: Vec<String>) -> Vec<String> {
    let mut words = words.into_iter();
    let mut next = || words.next().unwrap_or_else(|| "0u".into());
    let scalars = shape.scalars().into_iter().map(|(_, kind)| match kind {
        Scalar::Double => format!("as_double((uint2)({}, {}))", next(), next()),
        Scalar::Float => format!("as_float({})", next()),
        Scalar::Bool | Scalar::Int | Scalar::Uint => next(),
    });
    scalars.collect()
}

impl Function<'_> {
    /// `None` if it is of another kind.
    pub fn memory_instruction(&mut self, it: &Instruction) -> Result<Option<Value>> {
        Ok(Some(match it.class.opcode {
            Op::Variable => self.variable(it)?,
            Op::AccessChain | Op::InBoundsAccessChain => Value::Pointer(self.follow(it)?),
            Op::Load => match self.value(it.word(0))? {
                Value::Pointer(pointer) => {
                    let scalars = self.load(&pointer, it.result_id.unwrap_or(0))?;
                    self.keep(it, scalars)?
                }
                resource => resource,
            },
            Op::ArrayLength => {
                Value::Scalars(vec![format!("{}_count", self.pointer(it.word(0))?.array)])
            }
            _ => return self.atomic(it),
        }))
    }

    pub fn pointer(&mut self, id: Word) -> Result<Pointer> {
        match self.value(id)? {
            Value::Pointer(pointer) => Ok(pointer),
            _ => Err(self.unsupported(CHOSEN_RESOURCE)),
        }
    }

    /// The part of a variable that the indices of an access chain lead to.
    fn follow(&mut self, it: &Instruction) -> Result<Pointer> {
        let mut pointer = self.pointer(it.word(0))?;
        for index in it.words(1) {
            pointer.shape = match (pointer.shape.clone(), self.number(index)) {
                (Shape::Structure(members), Some(member)) => {
                    if let (Space::Constant(buffer), true) = (pointer.space, pointer.is_whole) {
                        self.shader.constant_buffers[buffer].members[member as usize].is_used =
                            true;
                    }
                    pointer.constant += members[member as usize].0;
                    members[member as usize].1.clone()
                }
                (Shape::List { element, count, stride }, Some(known)) if known < count => {
                    pointer.constant += known * stride;
                    (*element).clone()
                }
                (Shape::List { element, count, stride }, _) => {
                    let count = if count == 0 {
                        format!("{}_count", pointer.array)
                    } else {
                        format!("{count}u")
                    };
                    pointer.step(&self.scalar(index)?, &count, &format!("{stride}u"));
                    (*element).clone()
                }
                _ => return Err(self.unsupported("this index")),
            };
            pointer.is_whole = false;
        }
        Ok(pointer)
    }

    /// The scalars at `pointer`. Its variables are named after `id`.
    pub fn load(&mut self, pointer: &Pointer, id: Word) -> Result<Vec<String>> {
        self.checked(Some(pointer.shape.clone()))?;
        let (is_inside, offset) = (pointer.is_inside(), pointer.offset());
        let (mut declarations, mut loads, mut words) = (String::new(), String::new(), Vec::new());
        // Where no other thread writes, reading the first element instead saves a branch.
        let may_read_first =
            matches!(pointer.space, Space::Private | Space::Constant(_) | Space::ReadOnly);
        let offset = if may_read_first { format!("{is_inside} ? {offset} : 0") } else { offset };
        for run @ (first, length) in pointer.runs() {
            let name = format!("w{id}_{first}");
            declarations += &format!("{} {name} = 0; ", vector_type(length));
            loads += &format!("{name} = {}; ", pointer.run(&offset, run));
            let parts = (0..length)
                .map(|part| if length == 1 { name.clone() } else { format!("{name}.s{part}") });
            words.extend(parts.map(|word| format!("({is_inside} ? {word} : 0u)")));
        }
        let condition = if may_read_first { "true" } else { &is_inside };
        self.emit(&format!("{declarations}if ({condition}) {{ {loads}}}"));
        Ok(from_words(&pointer.shape, words))
    }

    pub fn store(&mut self, it: &Instruction) -> Result<()> {
        let (pointer, scalars) = (self.pointer(it.word(0))?, self.scalars(it.word(1))?);
        self.store_scalars(&pointer, &scalars);
        Ok(())
    }

    pub fn store_scalars(&mut self, pointer: &Pointer, scalars: &[String]) {
        let (mut words, mut stores) =
            (to_words(&pointer.shape, scalars).into_iter(), String::new());
        for run @ (_, length) in pointer.runs() {
            let parts: Vec<String> = words.by_ref().take(length).collect();
            stores += &format!(
                "{} = ({})({}); ",
                pointer.run(&pointer.offset(), run),
                vector_type(length),
                parts.join(", ")
            );
        }
        self.emit(&format!("if ({}) {{ {stores}}}", pointer.is_inside()));
    }

    fn atomic(&mut self, it: &Instruction) -> Result<Option<Value>> {
        // The operands follow a scope and one or two words of semantics.
        let (function, ty, operands): (_, _, &[usize]) = match it.class.opcode {
            Op::AtomicIAdd => ("add", "uint", &[3]),
            Op::AtomicAnd => ("and", "uint", &[3]),
            Op::AtomicOr => ("or", "uint", &[3]),
            Op::AtomicXor => ("xor", "uint", &[3]),
            Op::AtomicUMin => ("min", "uint", &[3]),
            Op::AtomicUMax => ("max", "uint", &[3]),
            Op::AtomicSMin => ("min", "int", &[3]),
            Op::AtomicSMax => ("max", "int", &[3]),
            Op::AtomicExchange => ("xchg", "uint", &[3]),
            Op::AtomicCompareExchange => ("cmpxchg", "uint", &[5, 4]),
            _ => return Ok(None),
        };
        let pointer = self.pointer(it.word(0))?;
        match pointer.space {
            Space::Counter(resource) => {
                self.note_count(resource, self.number(it.word(3)) != Some(1))
            }
            Space::Shared | Space::Writable | Space::Coherent => {
                self.needs_cs5("an interlocked operation")
            }
            _ => {
                return Err(self.error(
                    "an interlocked operation needs `groupshared` memory or a writable resource",
                ));
            }
        }
        let mut arguments = String::new();
        for &operand in operands {
            arguments += &format!(", as_{ty}({})", self.scalar(it.word(operand))?);
        }
        let (space, word) =
            (pointer.space.qualifiers(), pointer.run(&pointer.offset(), (pointer.constant, 1)));
        let call = format!("atomic_{function}(({space} {ty} *)&{word}{arguments})");
        let old = format!("({} ? as_uint({call}) : 0u)", pointer.is_inside());
        self.keep(it, from_words(&pointer.shape, vec![old])).map(Some)
    }
}
