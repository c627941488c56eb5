//! What C's operators do to a thread's values: its arrays, structures, pointers and numbers.

use super::expression::Expression;
use super::format::type_name;
use super::scope::Scope;
use super::value::{
    Contents, Failure, Number, OPTIMISED_AWAY, Outcome, Value, apply, as_integer, builtin_type,
    extend, int, integer_type, mistake, pointer_to,
};
use crate::Error;
use fermisim_toolchain::description::{Member, Type};

/// How deeply structures are looked into.
pub const NESTING: usize = 16;

impl Scope<'_> {
    pub fn evaluate(&self, expression: &Expression) -> Outcome<Value> {
        match expression {
            Expression::Literal(value) => Ok(value.clone()),
            Expression::Name(name) => self.referent(self.look_up(name)?),
            Expression::Index(array, index) => {
                self.element(&self.evaluate(array)?, self.integer(index)?)
            }
            Expression::Member(record, name) => self.member(self.evaluate(record)?, name),
            Expression::Unary(operator, operand) => self.unary(operator, self.evaluate(operand)?),
            Expression::Cast(name, stars, operand) => {
                let named = builtin_type(name).or_else(|| self.record_named(name));
                let named = named
                    .ok_or_else(|| Error::input(format!("no type is called `{name}` here")))?;
                let ty = (0..*stars).fold(named, |ty, _| pointer_to(ty));
                Ok(Value::of(ty, self.number(&self.evaluate(operand)?)?))
            }
            Expression::Binary("&&", left, right) => {
                Ok(int((self.holds(left)? && self.holds(right)?).into()))
            }
            Expression::Binary("||", left, right) => {
                Ok(int((self.holds(left)? || self.holds(right)?).into()))
            }
            Expression::Binary(operator, left, right) => {
                self.binary(operator, &self.evaluate(left)?, &self.evaluate(right)?)
            }
            Expression::Choice(parts) => {
                self.evaluate(&parts[if self.holds(&parts[0])? { 1 } else { 2 }])
            }
        }
    }

    pub fn holds(&self, condition: &Expression) -> Outcome<bool> {
        Ok(self.number(&self.evaluate(condition)?)?.is_true())
    }

    pub fn integer(&self, expression: &Expression) -> Outcome<i128> {
        self.number(&self.evaluate(expression)?)?.integer()
    }

    /// The bits of a value of up to 16 bytes.
    pub fn bits(&self, value: &Value) -> Outcome<u128> {
        let length = value.ty.bytes().unwrap_or(0).min(16);
        match &value.contents {
            &Contents::At(address) => self.read(address, length),
            Contents::Bytes(bytes) => (0..length as usize)
                .try_rfold(0, |bits, at| Some(bits << 8 | u128::from((*bytes.get(at)?)?)))
                .ok_or(Failure::Missing(OPTIMISED_AWAY)),
        }
    }

    /// As in C, an array stands for its address.
    pub fn number(&self, value: &Value) -> Outcome<Number> {
        if let (Type::Array { .. }, &Contents::At(address)) = (&value.ty, &value.contents) {
            return Ok(Number::Integer(address.into()));
        }
        match Number::decode(&value.ty, 0) {
            Some(zero) => Ok(Number::decode(&value.ty, self.bits(value)?).unwrap_or(zero)),
            None => mistake(format!("a `{}` is not a number", type_name(&value.ty))),
        }
    }

    /// What a reference stands for. Any other value stands for itself.
    pub fn referent(&self, value: Value) -> Outcome<Value> {
        match &value.ty {
            Type::Reference(to) => Ok(Value::at((**to).clone(), self.bits(&value)? as u64)),
            _ => Ok(value),
        }
    }

    /// An array, or what a pointer points to as an array of no known length.
    pub fn as_array(&self, value: &Value) -> Outcome<Value> {
        match &value.ty {
            Type::Array { .. } => Ok(value.clone()),
            Type::Pointer { to, window } => {
                let address = (self.bits(value)? as u64).wrapping_add((*window).into());
                Ok(Value::at(Type::Array { of: to.clone(), len: None }, address))
            }
            other => mistake(format!("a `{}` is neither an array nor a pointer", type_name(other))),
        }
    }

    pub fn element(&self, array: &Value, index: i128) -> Outcome<Value> {
        let array = self.as_array(array)?;
        let Type::Array { of, len } = &array.ty else { unreachable!("it is an array by now") };
        if let Some(len) = len.filter(|&len| !(0..len.into()).contains(&index)) {
            let error = Error::input(format!("there is no element {index} among {len}"));
            return Err(Failure::Absent(error));
        }
        Ok(array.part((index as u64).wrapping_mul(stride(of)?), (**of).clone()))
    }

    /// `.` and `->` alike.
    pub fn member(&self, mut record: Value, name: &str) -> Outcome<Value> {
        let is_vector =
            |ty: &Type| matches!(ty, Type::Array { of, .. } if Number::decode(of, 0).is_some());
        if pointee(&record.ty).is_some() && !is_vector(&record.ty) {
            record = self.element(&record, 0)?;
        }
        if let Some(index) = component(name).filter(|_| is_vector(&record.ty)) {
            return self.element(&record, index);
        }
        let members = self.named_members(&record.ty);
        let Some(member) = members.iter().find(|member| member.name == name) else {
            let names: Vec<&str> = members.iter().map(|member| member.name.as_str()).collect();
            let error =
                Error::input(format!("a `{}` has no member `{name}`", type_name(&record.ty)));
            let help = (!names.is_empty()).then(|| format!("it has {}", names.join(", ")));
            return Err(error.help(help).into());
        };
        self.field(&record, member)
    }

    pub fn field(&self, record: &Value, member: &Member) -> Outcome<Value> {
        let (offset, shift) = (member.bit_offset / 8, member.bit_offset as u32 % 8);
        let Some((width, (_, is_signed))) = member.width.zip(as_integer(&member.ty)) else {
            return self.referent(record.part(offset, member.ty.clone()));
        };
        let storage =
            record.part(offset, integer_type(width.saturating_add(shift).div_ceil(8), false));
        let value = extend(self.bits(&storage)? >> shift, width, is_signed);
        Ok(Value::of(member.ty.clone(), Number::Integer(value)))
    }

    fn unary(&self, operator: &str, value: Value) -> Outcome<Value> {
        let word = |ty: Type| {
            Ok(Value {
                ty,
                ..Value::of(
                    integer_type(4, false),
                    Number::Integer(self.number(&value)?.integer()?),
                )
            })
        };
        match (operator, &value.ty, &value.contents) {
            ("-", ..) => self.binary("*", &int(-1), &value),
            ("+", ..) => self.binary("*", &int(1), &value),
            ("~", ..) => self.binary("^", &int(-1), &value),
            ("!", ..) => self.binary("==", &int(0), &value),
            ("*", ..) => self.element(&value, 0),
            ("&", ty, &Contents::At(address)) => {
                Ok(Value::of(pointer_to(ty.clone()), Number::Integer(address.into())))
            }
            ("&", ..) => mistake("that value is not in memory, so it has no address"),
            ("sizeof", ty, _) => {
                Ok(Value::of(integer_type(8, false), Number::Integer(stride(ty)?.into())))
            }
            ("float", &Type::Array { len, .. }, _) => {
                let len = value.ty.bytes().map(|bytes| bytes / 4).or(len);
                Ok(Value { ty: Type::Array { of: Type::Float { bytes: 4 }.into(), len }, ..value })
            }
            ("float", Type::Float { .. }, _) => Ok(value),
            ("float", ..) => word(Type::Float { bytes: 4 }),
            ("unsigned", ..) => word(integer_type(4, false)),
            _ => Err(Error::input(format!("there is no function `{operator}`"))
                .hint("there are `float`, `unsigned` and `sizeof`; a cast is written `(int)x`")
                .into()),
        }
    }

    fn binary(&self, operator: &str, left: &Value, right: &Value) -> Outcome<Value> {
        let (a, b) = (self.number(left)?, self.number(right)?);
        match (operator, pointee(&left.ty), pointee(&right.ty)) {
            ("+", None, Some(_)) => self.binary("+", right, left),
            ("-", Some(to), Some(_)) => {
                let elements = (a.integer()? - b.integer()?) / i128::from(stride(to)?.max(1));
                Ok(Value::of(integer_type(8, true), Number::Integer(elements)))
            }
            ("+" | "-", Some(to), None) => {
                let bytes = (b.integer()? as u64).wrapping_mul(stride(to)?);
                let bytes = if operator == "+" { bytes } else { bytes.wrapping_neg() };
                let address = (a.integer()? as u64).wrapping_add(bytes);
                Ok(match &left.ty {
                    Type::Array { of, .. } => {
                        Value::at(Type::Array { of: of.clone(), len: None }, address)
                    }
                    pointer => Value::of(pointer.clone(), Number::Integer(address.into())),
                })
            }
            _ => apply(operator, (&left.ty, a), (&right.ty, b)),
        }
    }
}

/// The index of `y` or `s1` in a vector of OpenCL C.
fn component(name: &str) -> Option<i128> {
    let lettered = ["x", "y", "z", "w"].into_iter().zip(0..).find(|&(known, _)| known == name);
    let numbered = || i128::from_str_radix(name.strip_prefix(['s', 'S'])?, 16).ok();
    lettered.map(|(_, index)| index).or_else(numbered)
}

fn pointee(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Pointer { to, .. } | Type::Array { of: to, .. } => Some(to),
        _ => None,
    }
}

fn stride(ty: &Type) -> Outcome<u64> {
    let unknown = || {
        let error = Error::input(format!("the size of a `{}` is not known", type_name(ty)));
        error.hint("cast the pointer, as in `(float *)p`").into()
    };
    ty.bytes().ok_or_else(unknown)
}
