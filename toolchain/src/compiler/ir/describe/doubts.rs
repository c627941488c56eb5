//! Finds the values that may no longer be those of the variables which LLVM says they are.
//!
//! If only a part of a result is used, the optimiser changes the instruction in place, and leaves
//! its annotations alone. It inverts comparisons, drops bits from constants, and flips their signs.

use crate::compiler::ir::module::{Function, IrInstruction};
use crate::compiler::ir::syntax::{integer_bits, names, take_type, value_of};
use std::collections::HashMap;

/// How many instructions the optimiser looks through for the bits that are used.
const DEPTH: u32 = 6;
const BITWISE: [&str; 7] = ["and", "or", "xor", "shl", "lshr", "ashr", "select"];
const ARITHMETIC: [&str; 3] = ["add", "sub", "mul"];

pub struct Doubts<'a> {
    definitions: HashMap<&'a str, &'a IrInstruction>,
    users: HashMap<&'a str, Vec<&'a IrInstruction>>,
}

fn has_constant(instruction: &IrInstruction) -> bool {
    instruction
        .binary()
        .is_some_and(|(_, left, right)| !left.starts_with('%') || !right.starts_with('%'))
}

impl<'a> Doubts<'a> {
    pub fn new(function: &'a Function) -> Self {
        let (mut definitions, mut users) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for found in function.instructions().filter(|found| !found.is_annotation()) {
            definitions.insert(found.result.as_str(), found);
            for name in names(&found.text, b'%') {
                users.entry(&found.text[name]).or_default().push(found);
            }
        }
        Self { definitions, users }
    }

    /// `operand` is a value with its type.
    pub fn may_be_altered(&self, operand: &str) -> bool {
        let (ty, value) = take_type(operand);
        let Some(definition) = self.definitions.get(value) else { return false };
        match definition.opcode() {
            _ if ty == "i1" => true,
            "fmul" | "fdiv" => has_constant(definition) && self.only_feeds_a_sum(value, DEPTH),
            _ if !ty.starts_with('i') || ty.ends_with('*') => false,
            opcode if BITWISE.contains(&opcode) => self.is_used_in_part(value, true, DEPTH),
            opcode if ARITHMETIC.contains(&opcode) => self.is_used_in_part(value, false, DEPTH),
            _ => false,
        }
    }

    /// Whether `operand` may follow from a loop's counter.
    pub fn may_count(&self, operand: &str) -> bool {
        let (ty, value) = take_type(operand);
        let is_computed =
            |found: &&IrInstruction| !matches!(found.opcode(), "alloca" | "load" | "call" | "tail");
        (ty.starts_with("ptr") || integer_bits(ty).is_some())
            && self.definitions.get(value).is_some_and(is_computed)
    }

    /// If `found` widens what a load gives, and nothing else uses that: its operand, and its type.
    pub fn widened_load<'i>(&self, found: &'i IrInstruction) -> Option<(&'i str, &'i str)> {
        let cast = found.text.strip_prefix("sext ").or(found.text.strip_prefix("zext "))?;
        let (narrow, wide) = cast.trim_start_matches("nneg ").split_once(" to ")?;
        let value = value_of(narrow);
        let is_alone =
            self.definitions.get(value)?.opcode() == "load" && self.users[value].len() == 1;
        // An index is widened by the multiplication that scales it, so its load stays narrow.
        let scales = |user: &&IrInstruction| {
            user.opcode() == "getelementptr" && !user.text.contains(" i8, ")
        };
        let is_index = self.users.get(found.result.as_str())?.iter().all(scales);
        (is_alone && !is_index).then_some((narrow, wide))
    }

    /// The back end loses sight of a variable's address once that has been cast.
    pub fn uncast(&self, operand: &'a str) -> &'a str {
        let defines = |operand: &str, opcode: &str| {
            self.definitions.get(value_of(operand)).filter(|found| found.opcode() == opcode)
        };
        let cast =
            defines(operand, "bitcast").and_then(|cast| cast.operands()[0].rsplit_once(" to "));
        cast.map(|(from, _)| from)
            .filter(|from| defines(from, "alloca").is_some())
            .unwrap_or(operand)
    }

    /// Whether `value` has one use, or copies of one, of which `holds` is true.
    fn sole_use(&self, value: &str, holds: impl Fn(&IrInstruction) -> bool) -> bool {
        let users = self.users.get(value).map_or(&[][..], Vec::as_slice);
        let place = |user: &&'a IrInstruction| (user.opcode(), user.attached("!dbg"));
        users.first().is_some_and(|first| {
            users.iter().all(|user| place(user) == place(first)) && holds(first)
        })
    }

    /// A sum needs all its low bits for their carries, so only `is_bitwise` values can lose those.
    fn is_used_in_part(&self, value: &str, is_bitwise: bool, depth: u32) -> bool {
        depth > 0
            && self.sole_use(value, |user| match user.opcode() {
                "trunc" => true,
                "and" | "or" if has_constant(user) => true,
                "shl" if !user.text.contains(" nsw ") && !user.text.contains(" nuw ") => true,
                "lshr" | "ashr" | "icmp" if is_bitwise && has_constant(user) => true,
                opcode if ARITHMETIC.contains(&opcode) => {
                    self.is_used_in_part(&user.result, false, depth - 1)
                }
                opcode if BITWISE.contains(&opcode) || opcode.ends_with("ext") => {
                    self.is_used_in_part(&user.result, is_bitwise, depth - 1)
                }
                _ => false,
            })
    }

    fn only_feeds_a_sum(&self, value: &str, depth: u32) -> bool {
        depth > 0
            && self.sole_use(value, |user| match user.opcode() {
                "fadd" | "fsub" => true,
                "fmul" | "fdiv" => self.only_feeds_a_sum(&user.result, depth - 1),
                _ => false,
            })
    }
}
