//! HLSL takes `a * b` element by element, and glslang makes of it the same product of matrices as of
//! `mul(a, b)`. So the first factor of each `mul` is multiplied by a 1 that glslang cannot see through,
//! by which we know it again in the SPIR-V.

use super::super::tokens::{Token, closing, split, text_at};
use super::module::Operands;
use crate::Result;
use rspirv::spirv::{Op, Word};
use std::collections::HashSet;

/// A specialisation constant outlasts the optimiser. The function keeps it out of constant expressions.
pub const ONE: &str = "[[vk::constant_id(0)]] const int __1 = 1; int __one() { return __1; }\n";

fn is_square(ty: &str) -> bool {
    let size = ["float", "half", "double"].into_iter().find_map(|scalar| ty.strip_prefix(scalar));
    ty == "matrix" || matches!(size, Some("2x2" | "3x3" | "4x4"))
}

/// Changes the `texts` of the `tokens`.
pub fn mark(tokens: &[Token<'_>], texts: &mut [String]) -> Result<()> {
    for (index, token) in tokens.iter().enumerate().skip(1) {
        let (before, is_call) = (tokens[index - 1], text_at(tokens, index + 1) == "(");
        if token.text == "mul" && is_call && !before.is_type() {
            let arguments = split(&tokens[index + 2..closing(tokens, index + 1)?], ",");
            if let [first, _] = arguments[..] {
                texts[index + 1] += "(";
                texts[index + 2 + first.len()].insert_str(0, ") * __one()");
            }
        } else if is_square(token.text) {
            // glslang would multiply two constants by itself, and wrongly.
            if before.text == "const" {
                texts[index - 1].clear();
            } else if is_call {
                let end = closing(tokens, index + 1)?;
                if text_at(tokens, end + 1) == "*" {
                    texts[end] += " * __one()";
                }
            }
        }
    }
    Ok(())
}

/// The values that are marked.
pub fn marked(spirv: &rspirv::dr::Module) -> HashSet<Word> {
    let mut marked = HashSet::new();
    for it in spirv.all_inst_iter() {
        let is_marked = match it.class.opcode {
            Op::SpecConstant => true,
            Op::ConvertSToF => marked.contains(&it.word(0)),
            Op::MatrixTimesScalar => marked.contains(&it.word(1)),
            _ => false,
        };
        marked.extend(it.result_id.filter(|_| is_marked));
    }
    marked
}
