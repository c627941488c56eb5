//! Writes annotations in the form that comes through the back end unharmed.

use super::doubts::Doubts;
use crate::compiler::ir::debug_info::{Annotation, DebugInfo};
use crate::compiler::ir::syntax::{split, take_type, value_of};

/// The bits of a constant such as `i32 -5` or `float 1.0`.
pub fn constant_bits(operand: &str) -> Option<u64> {
    let (ty, value) = take_type(operand);
    let double = || match value.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => value.parse().ok(),
    };
    match (ty, value) {
        (_, "null" | "false") => Some(0),
        (_, "true") => Some(1),
        ("float", _) => Some((double()? as f32).to_bits().into()),
        ("double", _) => Some(double()?.to_bits()),
        _ => value.parse::<i64>().ok().map(|value| value as u64),
    }
}

/// When it replaces a loop's counter, LLVM 14 mends only the annotations that have a plain operand.
/// Later ones mend lists of operands too, but garble a plain one that has an expression.
pub fn needs_lists(info: &DebugInfo<'_>) -> bool {
    info.clang_version() != Some(14)
}

/// An annotation as a call of `llvm.dbg.value`, of which the back end will make a comment.
pub fn rewrite(
    found: &Annotation<'_>,
    variable: &str,
    doubts: &Doubts<'_>,
    as_list: bool,
) -> String {
    let exact = |operand: &str| match constant_bits(operand) {
        // The comment would have only seven digits of a float.
        Some(bits) => format!("i64 {}", bits as i64),
        None if value_of(operand).starts_with('%') && !doubts.may_be_altered(operand) => {
            doubts.uncast(operand).into()
        }
        None => "i64 undef".into(),
    };
    if let Some(list) = found.operand.strip_prefix("!DIArgList(").and_then(|s| s.strip_suffix(')'))
    {
        let operands: Vec<String> = split(list, b',').into_iter().map(exact).collect();
        return found.as_value(&format!("!DIArgList({})", operands.join(", ")), variable);
    }
    let operand = exact(found.operand);
    if !(as_list && doubts.may_count(&operand)) {
        return found.as_value(&operand, variable);
    }
    let expression = &found.expression.replacen('(', "(DW_OP_LLVM_arg, 0, ", 1);
    Annotation { expression, ..*found }.as_value(&format!("!DIArgList({operand})"), variable)
}
