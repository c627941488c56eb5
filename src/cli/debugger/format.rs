//! Values and types as text, in the manner of gdb.

use super::evaluate::NESTING;
use super::scope::Scope;
use super::value::{Contents, Failure, Number, Outcome, Value};
use fermisim_toolchain::description::Type;

pub const FORMATS: &str = "duxtf";
/// How much of an array is shown unasked: if its length is known, and if not.
const SHOWN_ELEMENTS: u64 = 32;
const SHOWN_OF_UNKNOWN: u64 = 8;
/// Once this many numbers have been shown unasked, arrays are cut short.
const SHOWN_NUMBERS: usize = 256;

pub fn type_name(ty: &Type) -> String {
    declaration(ty, String::new())
}

/// C writes a type around the name that it declares. `inner` is what stands in that place.
fn declaration(ty: &Type, inner: String) -> String {
    let name = match ty {
        Type::Pointer { to, .. } | Type::Reference(to) => {
            let sign = if matches!(ty, Type::Reference(_)) { '&' } else { '*' };
            let is_array = matches!(**to, Type::Array { .. });
            return declaration(
                to,
                if is_array { format!("({sign}{inner})") } else { format!("{sign}{inner}") },
            );
        }
        Type::Array { of, len } => {
            let len = len.map(|len| len.to_string()).unwrap_or_default();
            return declaration(of, format!("{inner}[{len}]"));
        }
        Type::Bool => "bool",
        Type::Float { bytes: 2 } => "half",
        Type::Float { bytes: 4 } => "float",
        Type::Float { .. } => "double",
        Type::Record { name, .. } | Type::Enum { name, .. } if name.is_empty() => "{...}",
        Type::Opaque(name) | Type::Integer { name, .. } => name,
        Type::Record { name, .. } | Type::Enum { name, .. } => name,
    };
    format!("{name} {inner}").trim_end().to_owned()
}

/// A number in one of gdb's formats. `f` takes a word's bits as a float, as for a register.
pub fn scalar(ty: &Type, bits: u128, format: Option<char>) -> String {
    let number = match (Number::decode(ty, bits), format) {
        (_, Some('x')) => return format!("{bits:#x}"),
        (_, Some('t')) => return format!("{bits:b}"),
        (Some(Number::Float(value)), _) if ty.bytes() == Some(8) => return format!("{value:?}"),
        (Some(Number::Float(value)), _) => return format!("{:?}", value as f32),
        (_, Some('f')) => return format!("{:?}", f32::from_bits(bits as u32)),
        (_, Some('u')) => return bits.to_string(),
        (Some(Number::Integer(value)), _) => value,
        (None, _) => return format!("<{}>", type_name(ty)),
    };
    let in_words = match ty {
        _ if format.is_some() => None,
        Type::Bool => ["false", "true"].get(number as usize).map(|&word| word.to_owned()),
        Type::Pointer { .. } => Some(format!("{bits:#x}")),
        Type::Enum { values, .. } => {
            values.iter().find(|(_, value)| *value == number as i64).map(|(name, _)| name.clone())
        }
        Type::Integer { name, .. } if name == "char" && (32..127).contains(&number) => {
            Some(format!("{number} '{}'", number as u8 as char))
        }
        _ => None,
    };
    in_words.unwrap_or_else(|| number.to_string())
}

/// What a missing value shows in its place.
pub fn or_missing(shown: Outcome<String>) -> Outcome<String> {
    match shown {
        Err(Failure::Missing(why)) => Ok(why.into()),
        other => other,
    }
}

pub struct Printer<'a> {
    scope: &'a Scope<'a>,
    format: Option<char>,
    numbers: usize,
    depth: usize,
}

impl<'a> Printer<'a> {
    pub fn new(scope: &'a Scope<'a>, format: Option<char>) -> Self {
        Self { scope, format, numbers: 0, depth: 0 }
    }

    /// As [`Self::show`], but a pointer says what it points to.
    pub fn show_alone(mut self, value: &Value) -> Outcome<String> {
        let shown = self.show(value)?;
        Ok(match value.ty {
            Type::Pointer { .. } if self.format.is_none() => {
                format!("({}) {shown}", type_name(&value.ty))
            }
            _ => shown,
        })
    }

    pub fn show(&mut self, value: &Value) -> Outcome<String> {
        let parts = match value.ty {
            Type::Array { .. } | Type::Record { .. } if self.depth == NESTING => vec!["...".into()],
            Type::Array { len, .. } => self.deeper(|printer| printer.elements(value, len))?,
            Type::Record { .. } => self.deeper(|printer| printer.members(value))?,
            _ => {
                self.numbers += 1;
                return Ok(scalar(&value.ty, self.scope.bits(value)?, self.format));
            }
        };
        Ok(format!("{{{}}}", parts.join(", ")))
    }

    fn deeper<R>(&mut self, show: impl FnOnce(&mut Self) -> R) -> R {
        self.depth += 1;
        let shown = show(self);
        self.depth -= 1;
        shown
    }

    fn elements(&mut self, array: &Value, len: Option<u64>) -> Outcome<Vec<String>> {
        let mut shown = Vec::new();
        for index in 0..len.map_or(SHOWN_OF_UNKNOWN, |len| len.min(SHOWN_ELEMENTS)) {
            match or_missing(self.show(&self.scope.element(array, index.into())?)) {
                // An array of no known length ends where its memory does.
                Err(Failure::Absent(_)) if len.is_none() && index > 0 => return Ok(shown),
                element => shown.push(element?),
            }
            if self.numbers >= SHOWN_NUMBERS {
                break;
            }
        }
        shown.extend((len != Some(shown.len() as u64)).then(|| "...".into()));
        Ok(shown)
    }

    fn members(&mut self, record: &Value) -> Outcome<Vec<String>> {
        let mut shown = Vec::new();
        for member in self.scope.members(&record.ty).iter() {
            let value = or_missing(self.scope.field(record, member).and_then(|value| {
                // A structure may refer to itself.
                match (&member.ty, &value.ty, &value.contents) {
                    (Type::Reference(_), Type::Record { .. }, Contents::At(at)) => {
                        Ok(format!("@{at:#x}"))
                    }
                    _ => self.show(&value),
                }
            }))?;
            shown.push(match (member.name.as_str(), &member.ty) {
                ("", Type::Record { name, .. }) if !name.is_empty() => {
                    format!("<{name}> = {value}")
                }
                ("", _) => value,
                (name, _) => format!("{name} = {value}"),
            });
        }
        Ok(shown)
    }
}
