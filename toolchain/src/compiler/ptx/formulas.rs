//! Reads what the back end's comments say of a variable, such as `[DW_OP_plus_uconst 4] %7`.

use super::registers::Registers;
use crate::description::{Formula, Step};
use fermisim_isa::address_map::window_base;
use fermisim_isa::machine::Space;

/// DWARF's numbers for `signed` and `signed char`.
const SIGNED_ENCODINGS: [u64; 2] = [5, 6];

pub struct Comment {
    /// The first bit and the length of the part that it is about, unless that is the whole.
    pub bits: Option<(u32, u32)>,
    /// The formula and its operands. `None` if the value is gone, or cannot be worked out.
    pub value: Option<(Formula, Vec<String>)>,
}

pub fn read(text: &str, registers: &Registers) -> Comment {
    let parts = text.strip_prefix("[DW_").and_then(|_| text[1..].split_once("] "));
    let (expression, operands) = parts.unwrap_or(("", text));
    let mut operations: Vec<Vec<&str>> =
        expression.split(", ").filter(|s| !s.is_empty()).map(|s| s.split(' ').collect()).collect();
    let fragment = operations.pop_if(|words| words[0] == "DW_OP_LLVM_fragment");
    let bits =
        fragment.and_then(|words| words.get(1)?.parse().ok().zip(words.get(2)?.parse().ok()));
    // What stands in brackets is an address.
    let address = operands.strip_prefix('[').and_then(|rest| rest.strip_suffix("+0]"));
    operations.extend(address.map(|_| vec!["DW_OP_deref"]));
    let operands: Vec<&str> = address.unwrap_or(operands).split(", ").collect();
    Comment { bits, value: formula(operations, &operands, registers) }
}

fn formula(
    mut operations: Vec<Vec<&str>>,
    operands: &[&str],
    registers: &Registers,
) -> Option<(Formula, Vec<String>)> {
    if !operations.iter().any(|words| words[0] == "DW_OP_LLVM_arg") {
        operations.insert(0, vec!["DW_OP_LLVM_arg", "0"]);
    }
    operations.pop_if(|words| words[0] == "DW_OP_stack_value");
    let is_address = operations.pop_if(|words| words[0] == "DW_OP_deref").is_some();
    let (mut steps, mut names) = (Vec::new(), Vec::new());
    for words in operations {
        let number = |index: usize| words.get(index)?.parse::<u64>().ok();
        match words[0].strip_prefix("DW_OP_")? {
            "LLVM_arg" => {
                let operand = *operands.get(number(1)? as usize)?;
                if let Ok(value) = operand.parse::<i64>() {
                    steps.push(Step::Constant(value as u64));
                } else if operand == "$vrdepot" {
                    let window = Step::Constant(window_base(Space::Local).into());
                    steps.extend([Step::Operand(names.len(), 64), window, Step::Add]);
                    names.push("%SPL".to_owned());
                } else {
                    let (name, bits) = registers.get(operand)?;
                    steps.push(Step::Operand(names.len(), *bits));
                    names.push(name.clone());
                }
            }
            "constu" | "consts" => steps.push(Step::Constant(number(1)?)),
            "plus_uconst" => steps.extend([Step::Constant(number(1)?), Step::Add]),
            "LLVM_convert" => {
                steps
                    .push(Step::Convert(number(1)? as u32, SIGNED_ENCODINGS.contains(&number(2)?)));
            }
            other => steps.push(plain_step(other)?),
        }
    }
    Some((Formula { steps, is_address }, names))
}

fn plain_step(name: &str) -> Option<Step> {
    Some(match name {
        "deref" => Step::Load,
        "plus" => Step::Add,
        "minus" => Step::Subtract,
        "mul" => Step::Multiply,
        "div" => Step::Divide,
        "and" => Step::And,
        "or" => Step::Or,
        "xor" => Step::Xor,
        "shl" => Step::ShiftLeft,
        "shr" | "shra" => Step::ShiftRight { is_signed: name == "shra" },
        _ => return None,
    })
}
