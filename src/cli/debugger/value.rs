//! Values with C's types, and C's arithmetic on numbers.

use crate::Error;
use crate::workload::Element;
use fermisim_toolchain::description::Type;
use std::cmp::Ordering;

pub const OPTIMISED_AWAY: &str = "<optimised away>";

/// Why an expression has no value.
pub enum Failure {
    /// A variable has none here. This is what is shown in its place.
    Missing(&'static str),
    /// It may have one for another thread, or at another time.
    Absent(Error),
    Mistake(Error),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Mistake(error)
    }
}

impl Failure {
    pub fn into_error(self) -> Error {
        match self {
            Self::Missing(why) => Error::input(format!("that needs a value which is {why}")),
            Self::Absent(error) | Self::Mistake(error) => error,
        }
    }
}

pub fn mistake<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Error::input(message).into())
}

#[derive(Clone, Debug)]
pub enum Contents {
    /// In memory, at this generic address.
    At(u64),
    /// Those that are optimised away are `None`.
    Bytes(Vec<Option<u8>>),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    pub contents: Contents,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

pub fn integer_type(bytes: u32, is_signed: bool) -> Type {
    let name = match bytes {
        1 => "char",
        2 => "short",
        4 => "int",
        _ => "long",
    };
    let name = if is_signed { name.into() } else { format!("unsigned {name}") };
    Type::Integer { name, bytes, is_signed }
}

pub fn int(value: i32) -> Value {
    Value::of(integer_type(4, true), Number::Integer(value.into()))
}

pub fn pointer_to(ty: Type) -> Type {
    Type::Pointer { to: ty.into(), window: 0 }
}

pub fn element_type(element: Element) -> Type {
    let bytes = element.bytes() as u32;
    match element {
        Element::F32 | Element::F64 => Type::Float { bytes },
        Element::U8 | Element::U16 | Element::U32 | Element::U64 => integer_type(bytes, false),
        _ => integer_type(bytes, true),
    }
}

/// The type that words such as `unsigned long long` name.
pub fn builtin_type(name: &str) -> Option<Type> {
    let sizes =
        [("char", 1), ("short", 2), ("long", 8), ("int", 4), ("signed", 4), ("unsigned", 4)];
    let has = |word: &str| name.split(' ').any(|other| other == word);
    Some(match name {
        "void" => Type::Opaque(name.into()),
        "bool" => Type::Bool,
        "float" => Type::Float { bytes: 4 },
        "double" => Type::Float { bytes: 8 },
        "size_t" => integer_type(8, false),
        _ if !name.split(' ').all(|word| sizes.iter().any(|(known, _)| *known == word)) => {
            return None;
        }
        _ => integer_type(sizes.iter().find(|(word, _)| has(word))?.1, !has("unsigned")),
    })
}

/// The size of a type whose values are whole numbers, and whether it has a sign.
pub fn as_integer(ty: &Type) -> Option<(u32, bool)> {
    match *ty {
        Type::Bool => Some((1, false)),
        Type::Integer { bytes, is_signed, .. } | Type::Enum { bytes, is_signed, .. } => {
            (1..=16).contains(&bytes).then_some((bytes, is_signed))
        }
        Type::Pointer { .. } | Type::Reference(_) => Some((8, false)),
        _ => None,
    }
}

/// The low `width` bits of `bits`, as a number.
pub fn extend(bits: u128, width: u32, is_signed: bool) -> i128 {
    let unused = 128 - width.clamp(1, 128);
    if is_signed { (bits << unused) as i128 >> unused } else { (bits << unused >> unused) as i128 }
}

fn from_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023) / 1024.0);
    let size = match exponent {
        0 => fraction * 2_f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1.0 + fraction) * 2_f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -size } else { size }
}

impl Value {
    /// `number`, converted to the type `ty` as C would.
    pub fn of(ty: Type, number: Number) -> Self {
        let bits = match (&ty, number) {
            (Type::Bool, _) => number.is_true().into(),
            (Type::Float { bytes: 4 }, _) => (number.float() as f32).to_bits().into(),
            (Type::Float { .. }, _) => number.float().to_bits().into(),
            (_, Number::Integer(value)) => value as u128,
            (_, Number::Float(value)) => value as i128 as u128,
        };
        let bytes = bits.to_le_bytes().into_iter().take(ty.bytes().unwrap_or(0) as usize);
        Self { contents: Contents::Bytes(bytes.map(Some).collect()), ty }
    }

    pub fn at(ty: Type, address: u64) -> Self {
        Self { ty, contents: Contents::At(address) }
    }

    /// The part of it that starts `offset` bytes in, and has the type `ty`.
    pub fn part(&self, offset: u64, ty: Type) -> Self {
        let contents = match &self.contents {
            Contents::At(address) => Contents::At(address.wrapping_add(offset)),
            Contents::Bytes(bytes) => {
                let part =
                    bytes.iter().skip(offset as usize).take(ty.bytes().unwrap_or(0) as usize);
                Contents::Bytes(part.copied().collect())
            }
        };
        Self { ty, contents }
    }
}

impl Number {
    /// What `bits` stand for in a scalar type.
    pub fn decode(ty: &Type, bits: u128) -> Option<Self> {
        Some(match *ty {
            Type::Float { bytes: 2 } => Self::Float(from_half(bits as u16)),
            Type::Float { bytes: 4 } => Self::Float(f32::from_bits(bits as u32).into()),
            Type::Float { .. } => Self::Float(f64::from_bits(bits as u64)),
            _ => {
                let (bytes, is_signed) = as_integer(ty)?;
                Self::Integer(extend(bits, 8 * bytes, is_signed))
            }
        })
    }

    fn float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub fn integer(self) -> Outcome<i128> {
        match self {
            Self::Integer(value) => Ok(value),
            Self::Float(_) => mistake("that needs a whole number"),
        }
    }

    pub fn is_true(self) -> bool {
        self.float() != 0.0
    }

    /// What is left of it in the type `ty`.
    fn converted(self, ty: &Type) -> Self {
        match (self, as_integer(ty), ty) {
            (Self::Integer(value), Some((bytes, is_signed)), _) => {
                Self::Integer(extend(value as u128, 8 * bytes, is_signed))
            }
            (_, _, Type::Float { bytes: 4 }) => Self::Float((self.float() as f32).into()),
            _ => Self::Float(self.float()),
        }
    }
}

/// The type in which C computes with values of these two.
fn common_type(left: &Type, right: &Type) -> Type {
    let float_bytes = |ty: &Type| if let Type::Float { bytes } = *ty { Some(bytes) } else { None };
    if let Some(bytes) = float_bytes(left).max(float_bytes(right)) {
        return Type::Float { bytes: bytes.max(4) };
    }
    let rank = |ty: &Type| match as_integer(ty) {
        Some((bytes @ 4.., is_signed)) => (bytes, !is_signed),
        Some(_) => (4, false),
        None => (8, true),
    };
    let (bytes, is_unsigned) = rank(left).max(rank(right));
    integer_type(bytes, !is_unsigned)
}

fn compare(operator: &str, order: Option<Ordering>) -> Option<bool> {
    Some(match operator {
        "==" => order.is_some_and(Ordering::is_eq),
        "!=" => order.is_none_or(Ordering::is_ne),
        "<" => order.is_some_and(Ordering::is_lt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">" => order.is_some_and(Ordering::is_gt),
        ">=" => order.is_some_and(Ordering::is_ge),
        _ => return None,
    })
}

/// A binary operator on two numbers, each with its type.
pub fn apply(operator: &str, left: (&Type, Number), right: (&Type, Number)) -> Outcome<Value> {
    let is_shift = matches!(operator, "<<" | ">>");
    let ty = common_type(left.0, if is_shift { left.0 } else { right.0 });
    let (a, b) = (left.1.converted(&ty), right.1.converted(&ty));
    let order = match (a, b) {
        (Number::Integer(a), Number::Integer(b)) => Some(a.cmp(&b)),
        _ => a.float().partial_cmp(&b.float()),
    };
    if let Some(holds) = compare(operator, order) {
        return Ok(int(holds.into()));
    }
    let result = match (operator, a, b) {
        ("+", Number::Float(a), Number::Float(b)) => Number::Float(a + b),
        ("-", Number::Float(a), Number::Float(b)) => Number::Float(a - b),
        ("*", Number::Float(a), Number::Float(b)) => Number::Float(a * b),
        ("/", Number::Float(a), Number::Float(b)) => Number::Float(a / b),
        _ => Number::Integer(on_integers(operator, a.integer()?, b.integer()?)?),
    };
    Ok(Value::of(ty, result))
}

fn on_integers(operator: &str, a: i128, b: i128) -> Outcome<i128> {
    Ok(match operator {
        "/" | "%" if b == 0 => return Err(Failure::Absent(Error::input("division by zero"))),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "<<" => a.unbounded_shl(b as u32),
        ">>" => a.unbounded_shr(b as u32),
        "&" => a & b,
        "|" => a | b,
        _ => a ^ b,
    })
}
