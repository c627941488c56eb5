//! C's expressions, as far as a debugger needs them.

use super::value::{Number, Value, builtin_type, int, integer_type};
use crate::{Error, Result};
use fermisim_toolchain::description::Type;

const MOST_TOKENS: usize = 256;
pub const INDICES: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];
/// Longer spellings come first. A higher number binds more tightly.
const BINARY: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<=", 7),
    (">=", 7),
    ("<<", 8),
    (">>", 8),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

#[derive(Clone, Debug)]
pub enum Expression {
    Literal(Value),
    Name(String),
    Index(Box<Self>, Box<Self>),
    Member(Box<Self>, String),
    /// An operator, or a function such as `float`.
    Unary(String, Box<Self>),
    /// To the type of this name, with so many stars.
    Cast(String, usize, Box<Self>),
    Binary(&'static str, Box<Self>, Box<Self>),
    Choice(Box<[Self; 3]>),
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
    tokens: usize,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text.trim_start(), tokens: 0 };
        let expression = parser.choice()?;
        match parser.rest {
            "" => Ok(expression),
            rest if rest.starts_with('=') => Err(parser
                .expected("an operator")
                .hint("`==` compares; the debugger changes no value")),
            _ => Err(parser.expected("an operator")),
        }
    }

    /// The names that the expression uses. `threadIdx.x` counts as one.
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Name(name) => vec![name.clone()],
            Self::Member(record, member) => match &**record {
                Self::Name(name) if INDICES.contains(&&**name) => vec![format!("{name}.{member}")],
                other => other.names(),
            },
            Self::Unary(_, operand) | Self::Cast(_, _, operand) => operand.names(),
            Self::Index(left, right) | Self::Binary(_, left, right) => {
                [left.names(), right.names()].concat()
            }
            Self::Choice(parts) => parts.iter().flat_map(Self::names).collect(),
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_$".contains(c)
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        match self.rest {
            "" => Error::input(format!("expected {what} at the end")),
            rest => Error::input(format!(
                "expected {what} at `{}`",
                rest.chars().take(40).collect::<String>()
            )),
        }
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn count_token(&mut self) -> Result<()> {
        self.tokens += 1;
        if self.tokens > MOST_TOKENS {
            Err(Error::input("the expression is too long"))
        } else {
            Ok(())
        }
    }

    fn closed_by(&mut self, symbol: &str) -> Result<Expression> {
        let inner = self.choice()?;
        if self.eat(symbol) { Ok(inner) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn choice(&mut self) -> Result<Expression> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        Ok(Expression::Choice([condition, self.closed_by(":")?, self.choice()?].into()))
    }

    fn binary(&mut self, weakest: u8) -> Result<Expression> {
        let mut left = self.unary()?;
        while let Some(&(symbol, strength)) =
            BINARY.iter().find(|(symbol, _)| self.rest.starts_with(symbol))
            && strength > weakest
        {
            self.eat(symbol);
            left = Expression::Binary(symbol, left.into(), self.binary(strength)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        self.count_token()?;
        if let Some(symbol) = ["-", "+", "!", "~", "*", "&"].into_iter().find(|s| self.eat(s)) {
            return Ok(Expression::Unary(symbol.into(), self.unary()?.into()));
        }
        if let Some((name, stars)) = self.type_in_parentheses() {
            return Ok(Expression::Cast(name, stars, self.unary()?.into()));
        }
        let mut operand = match self.name() {
            Some("sizeof") => return self.size(),
            Some("true") => Expression::Literal(Value::of(Type::Bool, Number::Integer(1))),
            Some("false") => Expression::Literal(Value::of(Type::Bool, Number::Integer(0))),
            Some("NULL" | "nullptr") => Expression::Literal(int(0)),
            Some(name) if self.eat("(") => {
                Expression::Unary(name.into(), self.closed_by(")")?.into())
            }
            Some(name) => Expression::Name(name.into()),
            None if self.eat("(") => self.closed_by(")")?,
            None => Expression::Literal(self.literal()?),
        };
        loop {
            operand = if self.eat("[") {
                Expression::Index(operand.into(), self.closed_by("]")?.into())
            } else if self.eat(".") || self.eat("->") {
                self.count_token()?;
                let member = self.name().ok_or_else(|| self.expected("a member's name"))?;
                Expression::Member(operand.into(), member.into())
            } else {
                return Ok(operand);
            };
        }
    }

    /// What follows `sizeof`.
    fn size(&mut self) -> Result<Expression> {
        let operand = match self.type_in_parentheses() {
            Some((name, stars)) => {
                Expression::Cast(name, stars, Expression::Literal(int(0)).into())
            }
            None => self.unary()?,
        };
        Ok(Expression::Unary("sizeof".into(), operand.into()))
    }

    /// Of a name such as `limits::most`, the last part.
    fn name(&mut self) -> Option<&'a str> {
        loop {
            let end = self.rest.find(|c| !is_in_name(c)).unwrap_or(self.rest.len());
            let name = &self.rest[..end];
            if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
                return None;
            }
            self.eat(name);
            if !self.eat("::") {
                return Some(name);
            }
        }
    }

    /// `(unsigned char)` or `(float4 *)`, as a name and a number of stars.
    fn type_in_parentheses(&mut self) -> Option<(String, usize)> {
        let mut ahead = *self;
        ahead.eat("(").then_some(())?;
        let words = std::iter::from_fn(|| ahead.name());
        let words = words.filter(|word| !["const", "volatile", "struct"].contains(word));
        let name = words.collect::<Vec<_>>().join(" ");
        let stars = std::iter::from_fn(|| ahead.eat("*").then_some(())).count();
        let is_type = !name.is_empty() && (stars > 0 || builtin_type(&name).is_some());
        (is_type && stars < MOST_TOKENS && ahead.eat(")")).then(|| {
            *self = ahead;
            (name, stars)
        })
    }

    fn literal(&mut self) -> Result<Value> {
        if let [b'\'', letter, b'\'', ..] = *self.rest.as_bytes() {
            self.eat(&self.rest[..3]);
            return Ok(int(letter.into()));
        }
        let is_decimal = !self.rest.starts_with("0x");
        let belongs = |&(at, c): &(usize, char)| {
            let is_exponents_sign =
                is_decimal && "+-".contains(c) && self.rest[..at].ends_with(['e', 'E']);
            is_in_name(c) || c == '.' || is_exponents_sign
        };
        let end = self.rest.char_indices().find(|each| !belongs(each));
        let word = &self.rest[..end.map_or(self.rest.len(), |(at, _)| at)];
        let value = integer(word).or_else(|| float(word));
        let value = value.ok_or_else(|| self.expected("a number or a name"))?;
        self.eat(word);
        Ok(value)
    }
}

/// It has the first of C's types that holds it.
fn integer(word: &str) -> Option<Value> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let has = |letters: [char; 2]| word[digits.len()..].contains(letters);
    let hexadecimal = digits.strip_prefix("0x");
    let value = u64::from_str_radix(
        hexadecimal.unwrap_or(digits),
        if hexadecimal.is_some() { 16 } else { 10 },
    )
    .ok()?;
    let suits = |&(bytes, is_signed): &(u32, bool)| {
        let is_allowed = match is_signed {
            true => !has(['u', 'U']),
            false => has(['u', 'U']) || hexadecimal.is_some() || bytes == 8,
        };
        let bits = 8 * bytes - u32::from(is_signed);
        is_allowed && (bytes == 8 || !has(['l', 'L'])) && u128::from(value) >> bits == 0
    };
    let (bytes, is_signed) =
        [(4, true), (4, false), (8, true), (8, false)].into_iter().find(suits)?;
    Some(Value::of(integer_type(bytes, is_signed), Number::Integer(value.into())))
}

fn float(word: &str) -> Option<Value> {
    let (bytes, value) = match word.strip_suffix(['f', 'F']) {
        Some(single) => (4, single.parse::<f32>().ok()?.into()),
        None => (8, word.parse().ok()?),
    };
    Some(Value::of(Type::Float { bytes }, Number::Float(value)))
}
