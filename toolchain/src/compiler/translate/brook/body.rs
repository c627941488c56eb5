//! Rewrites the body of a kernel, where Brook+ differs from OpenCL C.

use super::super::interface::Role;
use super::super::tokens::{Token, closing, split, text_at};
use super::declarations::{Declarations, Kernel, Parameter, vector};
use crate::Result;
use std::collections::BTreeSet;

/// Words of OpenCL C that Brook+ leaves free for names.
const RESERVED: [&str; 6] = ["global", "local", "constant", "private", "half", "uniform"];
/// Gathers, casts and calls within each other.
const DEEPEST: usize = 64;

pub struct Rewriter<'r, 'a> {
    pub declarations: &'r Declarations<'a>,
    pub kernel: &'r Kernel<'a>,
    /// The scalar types of the vectors that anything is cast to.
    pub casts: &'r mut BTreeSet<&'static str>,
}

/// The name that `token` has in the translation.
pub fn name_of(token: Token<'_>) -> String {
    if RESERVED.contains(&token.text) { format!("{}_", token.text) } else { token.text.into() }
}

impl<'r, 'a> Rewriter<'r, 'a> {
    pub fn rewrite(&mut self, tokens: &[Token<'a>]) -> Result<String> {
        Ok(tokens[0].line_directive() + self.all(tokens, 0)?.trim_start())
    }

    fn all(&mut self, tokens: &[Token<'a>], depth: usize) -> Result<String> {
        if depth > DEEPEST {
            return Err(
                tokens[0].error(format!("expressions nest over the limit of {DEEPEST} levels"))
            );
        }
        let (mut text, mut at) = (String::new(), 0);
        while let Some(token) = tokens.get(at) {
            let is_member = at > 0 && tokens[at - 1].text == ".";
            let (new, length) = if is_member {
                (token.text.into(), 1)
            } else {
                self.first(&tokens[at..], depth + 1)?
            };
            text += &(token.before.to_owned() + &new);
            at += length;
        }
        Ok(text)
    }

    fn parameter(&self, name: &str) -> Option<&'r Parameter<'a>> {
        self.kernel.parameters.iter().find(|parameter| parameter.name.text == name)
    }

    fn type_of(&self, name: &str) -> Option<&'r str> {
        let parameter = self.parameter(name).map(|parameter| &parameter.ty);
        parameter.or_else(|| self.kernel.local_type(name)).map(String::as_str)
    }

    /// The new text for what `tokens` start with, and how many of them that is.
    fn first(&mut self, tokens: &[Token<'a>], depth: usize) -> Result<(String, usize)> {
        let (token, next) = (tokens[0], text_at(tokens, 1));
        let callee = self.declarations.kernels.iter().find(|kernel| kernel.name.text == token.text);
        Ok(match (token.text, next, self.parameter(token.text)) {
            (name, "=", _)
                if text_at(tokens, 2) != "="
                    && let Some(ty) = self.narrowed_to(name, &tokens[..value_end(tokens)?]) =>
            {
                let end = value_end(tokens)?;
                let (target, value) =
                    (self.all(&tokens[..1], depth)?, self.all(&tokens[2..end], depth)?);
                (format!("{} = __brook_to_{ty}({value})", target.trim_start()), end)
            }
            (name, ".", _)
                if let swizzle @ ("x" | "xx" | "xxx" | "xxxx") = text_at(tokens, 2)
                    && let Some((scalar, _, 1)) = self.type_of(name).and_then(vector) =>
            {
                let value = self.all(&tokens[..1], depth)?;
                match swizzle.len() {
                    1 => (value.trim_start().into(), 3),
                    count => (format!("(({scalar}{count})({}))", value.trim_start()), 3),
                }
            }
            (_, "[", Some(array @ Parameter { role: Role::Gather | Role::Scatter, .. })) => {
                self.element(array, tokens, depth)?
            }
            (_, _, Some(Parameter { role: Role::Output | Role::Reduction, .. })) => {
                (format!("(*{})", name_of(token)), 1)
            }
            (_, _, Some(_)) => (name_of(token), 1),
            ("instance", "(", _) => ("__at".into(), closing(tokens, 1)? + 1),
            ("indexof", ..) => {
                let (stream, length) =
                    if next == "(" { (text_at(tokens, 2), 4) } else { (next, 2) };
                match self.parameter(stream) {
                    Some(Parameter { role: Role::Input, name, .. }) => {
                        (format!("convert_float4({}__at)", name_of(*name)), length)
                    }
                    Some(Parameter { role: Role::Output | Role::Scatter, .. }) => {
                        ("convert_float4(__at)".into(), length)
                    }
                    _ => return Err(token.error("`indexof` takes an input or an output stream")),
                }
            }
            ("instanceInGroup" | "syncGroup" | "push", "(", _) => {
                return Err(token.error(format!("`{}` is not supported", token.text)));
            }
            ("unsigned", ty, _) if vector(ty).is_some() => (format!("u{ty}"), 2),
            (ty, "(", _) if vector(ty).is_some() => (format!("({ty})"), 1),
            ("(", ty, _)
                if text_at(tokens, 2) == ")"
                    && let Some((scalar, _, 2..)) = vector(ty) =>
            {
                let end = operand_end(tokens, 3)?;
                self.casts.insert(scalar);
                (format!("__brook_to_{ty}({})", self.all(&tokens[3..end], depth)?), end)
            }
            (_, "(", _) if let Some(callee) = callee => self.call(callee, tokens, depth)?,
            _ => (name_of(token), 1),
        })
    }

    /// A vector that is assigned to a shorter one loses its last components, as in Cg. Returns the type of
    /// the variable `name`, if its `assignment` may need that.
    fn narrowed_to(&mut self, name: &str, assignment: &[Token<'a>]) -> Option<&'r str> {
        let ty = self.type_of(name)?;
        let has_place = assignment.iter().any(|token| matches!(token.text, "indexof" | "instance"));
        let (scalar, _, count) = vector(ty)?;
        let is_list = text_at(assignment, 2) == "{";
        if is_list || !(matches!(count, 2 | 3) || (count == 1 && has_place)) {
            return None;
        }
        self.casts.insert(scalar);
        Some(ty)
    }

    /// As in `array[place]` or `array[y][x]`.
    fn element(
        &mut self,
        array: &Parameter<'a>,
        tokens: &[Token<'a>],
        depth: usize,
    ) -> Result<(String, usize)> {
        let (mut indices, mut end) = (Vec::new(), 1);
        while text_at(tokens, end) == "[" {
            let close = closing(tokens, end)?;
            indices.insert(0, self.all(&tokens[end + 1..close], depth)?);
            end = close + 1;
        }
        let place = match &indices[..] {
            [only] => format!("__brook_place({only})"),
            [x, y] => format!("(int4)((int)({x}), (int)({y}), 0, 0)"),
            [x, y, z] => format!("(int4)((int)({x}), (int)({y}), (int)({z}), 0)"),
            _ => return Err(tokens[0].error("an array has at most three dimensions")),
        };
        let (name, ty) = (name_of(array.name), &array.ty);
        let text = match array.role {
            Role::Gather => {
                format!("__brook_load_{ty}({name}, __brook_gather({name}__shape, {place}))")
            }
            _ => format!("{name}[__brook_scatter({name}__shape, {place})]"),
        };
        Ok((text, end))
    }

    fn call(
        &mut self,
        callee: &Kernel<'a>,
        tokens: &[Token<'a>],
        depth: usize,
    ) -> Result<(String, usize)> {
        let close = closing(tokens, 1)?;
        let (arguments, name) = (split(&tokens[2..close], ","), callee.name.text);
        if arguments.len() != callee.parameters.len() {
            return Err(tokens[0].error(format!(
                "`{name}` takes {} arguments, not {}",
                callee.parameters.len(),
                arguments.len()
            )));
        }
        let mut text = format!("{name}__body(__at");
        for (argument, parameter) in arguments.into_iter().zip(&callee.parameters) {
            let value = self.all(argument, depth)?;
            let is_input = argument.len() == 1
                && self.parameter(argument[0].text).is_some_and(|own| own.role == Role::Input);
            text += &match parameter.role {
                Role::Constant => format!(", {value}"),
                Role::Input if is_input => format!(", {value}, {}__at", value.trim()),
                Role::Input => format!(", {value}, __at"),
                Role::Output | Role::Reduction => format!(", &({value})"),
                Role::Gather | Role::Scatter => format!(", {value}, {}__shape", value.trim()),
            };
        }
        Ok((text + ")", close + 1))
    }
}

/// Where the operand of a cast ends, which starts at `at`.
fn operand_end(tokens: &[Token<'_>], mut at: usize) -> Result<usize> {
    loop {
        match text_at(tokens, at) {
            "-" | "+" | "!" | "~" | "indexof" => at += 1,
            "(" if vector(text_at(tokens, at + 1)).is_some() && text_at(tokens, at + 2) == ")" => {
                at += 3
            }
            "(" => break,
            _ => {
                at += 1;
                break;
            }
        }
    }
    loop {
        match text_at(tokens, at) {
            "(" | "[" => at = closing(tokens, at)? + 1,
            "." => at += 2,
            _ => return Ok(at.min(tokens.len())),
        }
    }
}

/// Where the value ends that is assigned at the start of `tokens`.
fn value_end(tokens: &[Token<'_>]) -> Result<usize> {
    let mut at = 2;
    loop {
        match text_at(tokens, at) {
            "(" | "[" | "{" => at = closing(tokens, at)? + 1,
            ";" | "," | ")" | "]" | "}" | "" => return Ok(at.min(tokens.len())),
            _ => at += 1,
        }
    }
}
