//! The intrinsic functions that glslang lacks or gets wrong.

use super::super::tokens::{Token, closing, split, text_at};
use crate::Result;
use std::collections::HashSet;

/// Starts the names of two buffers that are one variable of the thread's.
pub const BITS: &str = "__bits";
/// It lacks the `asuint` that splits a double.
const SPLIT_DOUBLE: &str = "RWStructuredBuffer<double> __bits_in; RWStructuredBuffer<uint2> __bits_out; \
    void __split(double value, out uint low, out uint high) { \
    __bits_in[0] = value; low = __bits_out[0].x; high = __bits_out[0].y; }\n";
/// Its `lit` multiplies by the exponent.
const LIT: &str = "float4 __lit(float l, float h, float m) { \
    return float4(1, max(l, 0), l < 0 || h < 0 ? 0 : pow(h, m), 1); }\n";

/// Changes the `texts` of the `tokens`, and returns the functions that they call now.
pub fn mend_calls(tokens: &[Token<'_>], texts: &mut [String]) -> Result<String> {
    let own_functions: HashSet<&str> = tokens
        .windows(3)
        .filter(|it| it[0].is_type() && it[2].text == "(")
        .map(|it| it[1].text)
        .collect();
    let (mut splits, mut lights) = ("", "");
    for (index, token) in tokens.iter().enumerate() {
        if text_at(tokens, index + 1) != "(" {
            continue;
        }
        match token.text {
            "asuint" if split(&tokens[index + 2..closing(tokens, index + 1)?], ",").len() == 3 => {
                (texts[index], splits) = ("__split".into(), SPLIT_DOUBLE);
            }
            name if own_functions.contains(name) => {}
            // It does not convert what these store, not even from a scalar.
            "Store" | "Store2" | "Store3" | "Store4" => {
                let end = closing(tokens, index + 1)?;
                if let [address, _] = split(&tokens[index + 2..end], ",")[..] {
                    texts[index + 2 + address.len()] +=
                        &format!("({})(", token.text.replace("Store", "uint"));
                    texts[end] += ")";
                }
            }
            "lit" => (texts[index], lights) = ("__lit".into(), LIT),
            _ => {}
        }
    }
    Ok([splits, lights].concat())
}
