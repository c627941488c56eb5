//! A function's definition, and its basic blocks.

use super::{IrInstruction, first_global};
use crate::compiler::ir::syntax::{self, split, value_of};
use std::collections::HashSet;

pub struct Function {
    /// The line that starts with `define`.
    pub header: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// As a branch names it, with its `%`. The first block may have none.
    pub label: String,
    pub instructions: Vec<IrInstruction>,
}

pub fn parse_blocks<'a>(mut lines: impl Iterator<Item = &'a str>) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    while let Some(line) = lines.next() {
        if !line.starts_with(' ') {
            blocks.push(Block::new(format!("%{}", split(line, b':')[0]), []));
            continue;
        }
        let mut whole = as_call(line.trim_start()).unwrap_or_else(|| line.trim_start().to_owned());
        // A `switch` has a line for each case.
        if whole.ends_with('[') {
            for case in lines.by_ref() {
                whole += case;
                if case.starts_with("  ]") {
                    break;
                }
            }
        }
        match blocks.last_mut() {
            Some(block) => block.instructions.push(IrInstruction::parse(&whole)),
            None => blocks.push(Block::new(String::new(), [whole])),
        }
    }
    blocks
}

/// From version 19 on, clang writes `#dbg_value(…)` for a call of `llvm.dbg.value`, and reads either.
fn as_call(record: &str) -> Option<String> {
    let (kind, rest) = record.strip_prefix("#dbg_")?.strip_suffix(')')?.split_once('(')?;
    let arguments = split(rest, b',');
    let (location, arguments) = arguments.split_last()?;
    let arguments = arguments.join(", metadata ");
    Some(format!("call void @llvm.dbg.{kind}(metadata {arguments}), !dbg {location}"))
}

impl Function {
    pub fn name(&self) -> &str {
        first_global(&self.header)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &IrInstruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut IrInstruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    /// The pointers to its own variables, which no other thread sees.
    pub fn private_pointers(&self) -> HashSet<String> {
        let mut private = HashSet::new();
        for instruction in self.instructions() {
            let is_private = match instruction.opcode() {
                "alloca" => true,
                "getelementptr" => private.contains(value_of(instruction.operands()[1])),
                "bitcast" => {
                    let cast = instruction.text.rsplit_once(" to ");
                    cast.is_some_and(|(operand, _)| private.contains(value_of(operand)))
                }
                _ => false,
            };
            if is_private {
                private.insert(instruction.result.clone());
            }
        }
        private
    }

    /// Puts instructions before all others.
    pub fn prepend(&mut self, code: &[String]) {
        self.blocks[0].instructions.splice(..0, code.iter().map(|text| IrInstruction::parse(text)));
    }
}

impl Block {
    pub fn new(label: String, code: impl IntoIterator<Item = String>) -> Self {
        let instructions = code.into_iter().map(|text| IrInstruction::parse(&text)).collect();
        Self { label, instructions }
    }

    /// The branch or return that ends it.
    pub fn terminator(&self) -> &IrInstruction {
        &self.instructions[self.instructions.len() - 1]
    }

    pub fn terminator_mut(&mut self) -> &mut IrInstruction {
        self.instructions.last_mut().expect("a block has a terminator")
    }

    /// The labels that it may branch to.
    pub fn successors(&self) -> impl Iterator<Item = &str> {
        let text = &self.terminator().text;
        let labels = syntax::names(text, b'%').filter(|at| text[..at.start].ends_with("label "));
        labels.map(|place| &text[place])
    }
}
