//! A module of SPIR-V, indexed by ID.

use super::super::tokens::{Token, text_at};
use super::matrix_products;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, Op, Word};
use std::collections::{HashMap, HashSet};

pub struct Module<'a> {
    pub spirv: &'a dr::Module,
    /// Of the source, for the little that the SPIR-V has lost.
    tokens: &'a [Token<'a>],
    /// What defines each ID outside the functions.
    pub globals: HashMap<Word, &'a Instruction>,
    /// The first factors of `mul`.
    pub factors: HashSet<Word>,
    /// By ID and, for a member of a structure, its number.
    names: HashMap<(Word, Option<u32>), &'a str>,
    decorations: HashMap<(Word, Option<u32>, Decoration), &'a [Operand]>,
}

/// An instruction's operands, as glslang writes them.
pub trait Operands {
    /// The ID or the number at `index`.
    fn word(&self, index: usize) -> Word;
    /// All from there on.
    fn words(&self, first: usize) -> Vec<Word>;
}

fn word_of(operand: &Operand) -> Option<Word> {
    match *operand {
        Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word) => Some(word),
        _ => operand.id_ref_any(),
    }
}

impl Operands for Instruction {
    fn word(&self, index: usize) -> Word {
        self.operands.get(index).and_then(word_of).unwrap_or(0)
    }

    fn words(&self, first: usize) -> Vec<Word> {
        self.operands.iter().skip(first).filter_map(word_of).collect()
    }
}

impl<'a> Module<'a> {
    pub fn new(spirv: &'a dr::Module, tokens: &'a [Token<'a>]) -> Self {
        let defining = spirv.types_global_values.iter().chain(&spirv.debug_string_source);
        let globals = defining.filter_map(|it| Some((it.result_id?, it))).collect();
        let (mut names, mut decorations) = (HashMap::new(), HashMap::new());
        for it in spirv.debug_names.iter().chain(&spirv.annotations) {
            let member =
                matches!(it.class.opcode, Op::MemberName | Op::MemberDecorate).then(|| it.word(1));
            match &it.operands[1 + usize::from(member.is_some())..] {
                [Operand::LiteralString(name)] => {
                    _ = names.insert((it.word(0), member), name.as_str())
                }
                [Operand::Decoration(kind), rest @ ..] => {
                    _ = decorations.insert((it.word(0), member, *kind), rest)
                }
                _ => {}
            }
        }
        Self { spirv, tokens, globals, factors: matrix_products::marked(spirv), names, decorations }
    }

    pub fn name(&self, id: Word, member: Option<u32>) -> &'a str {
        self.names.get(&(id, member)).copied().unwrap_or_default()
    }

    pub fn decoration(
        &self,
        id: Word,
        member: Option<u32>,
        kind: Decoration,
    ) -> Option<&'a [Operand]> {
        self.decorations.get(&(id, member, kind)).copied()
    }

    /// The type that a variable holds.
    pub fn pointee(&self, variable: &Instruction) -> &'a Instruction {
        self.globals[&self.globals[&variable.result_type.unwrap_or(0)].word(1)]
    }

    pub fn instructions(&self) -> impl Iterator<Item = &'a Instruction> {
        self.spirv
            .functions
            .iter()
            .flat_map(|function| &function.blocks)
            .flat_map(|block| &block.instructions)
    }

    /// Whether the source places the member `name` of a constant buffer itself.
    pub fn has_packoffset(&self, name: &str) -> bool {
        let mut declarations = self.tokens.split(|token| token.text == ";");
        declarations.any(|tokens| {
            [name, "packoffset"].iter().all(|word| tokens.iter().any(|token| token.text == *word))
        })
    }

    /// The components of the elements of the typed buffer or texture `name`, as in `Buffer<float3> name`.
    pub fn components(&self, name: &str) -> u32 {
        let is_declaration =
            |&at: &usize| self.tokens[at].text == name && text_at(self.tokens, at - 1) == ">";
        let element = (2..self.tokens.len())
            .find(is_declaration)
            .map_or("float4", |at| self.tokens[at - 2].text);
        element.chars().last().and_then(|last| last.to_digit(5)).unwrap_or(1).max(1)
    }
}
