//! One instruction, kept as text and taken apart on demand.

use super::first_global;
use crate::compiler::ir::syntax::split;

/// `%result = text, !metadata`
#[derive(Clone, Default)]
pub struct IrInstruction {
    /// Empty if there is none.
    pub result: String,
    pub text: String,
    /// Such as `, !dbg !7, !llvm.loop !9`.
    pub metadata: String,
}

impl IrInstruction {
    pub fn parse(line: &str) -> Self {
        let (result, rest) = match line.starts_with('%') {
            true => line.split_once(" = ").unwrap_or(("", line)),
            false => ("", line),
        };
        let after_strings = rest.rfind('"').unwrap_or(0);
        let end = rest[after_strings..].find(", !").map_or(rest.len(), |at| after_strings + at);
        Self { result: result.into(), text: rest[..end].into(), metadata: rest[end..].into() }
    }

    pub fn opcode(&self) -> &str {
        let text = self.text.strip_prefix("tail ").unwrap_or(&self.text);
        text.split_once(' ').map_or(text, |(opcode, _)| opcode)
    }

    /// What follows the opcode, cut at its commas.
    pub fn operands(&self) -> Vec<&str> {
        split(self.text.split_once(' ').map_or("", |(_, rest)| rest), b',')
    }

    /// The type and the two values of arithmetic such as `shl nsw i32 %a, 2`.
    pub fn binary(&self) -> Option<(&str, &str, &str)> {
        let [first, right] = self.operands()[..] else { return None };
        let [.., ty, left] = split(first, b' ')[..] else { return None };
        Some((ty, left, right))
    }

    /// The name of the function that it calls, and the arguments with their types.
    pub fn call(&self) -> Option<(&str, Vec<&str>)> {
        if self.opcode() != "call" {
            return None;
        }
        let word = split(&self.text, b' ').into_iter().find(|word| word.starts_with('@'))?;
        let callee = first_global(word);
        let arguments = word[callee.len()..].strip_prefix('(')?.strip_suffix(')')?;
        Some((callee, split(arguments, b',')))
    }

    /// Puts another node in the place of the one that it has under `!dbg`.
    pub fn set_location(&mut self, node: &str) {
        let entries = self.metadata.split(", ").map(|entry| match entry.starts_with("!dbg ") {
            true => format!("!dbg {node}"),
            false => entry.to_owned(),
        });
        self.metadata = entries.collect::<Vec<_>>().join(", ");
    }

    /// The metadata node that it has under `kind`, such as `!7` under `!dbg`.
    pub fn attached(&self, kind: &str) -> Option<&str> {
        self.metadata.split(", ").find_map(|entry| entry.strip_prefix(kind)?.strip_prefix(' '))
    }
}
