//! Labels and constants, around the encoder of `iced-x86`.

use iced_x86::{Code, Encoder, Instruction, OpKind, Register};
use rustc_hash::FxHashMap;

/// The code is preceded by this much room for constants, which is far more than it has kinds of.
const POOL_BYTES: usize = 2048;

/// Encodes instructions, each as `NAME(operands);` or with a write mask as `NAME{mask}(operands);`.
macro_rules! emit {
    ($generator:ident: $($code:ident $({$mask:expr})? ($($operand:expr),*);)+) => {{
        $(
            let operands = [$($crate::assembler::Operand::from($operand)),*];
            $generator.assembler.encode($code, None$(.or(Some($mask)))?, &operands);
        )+
    }};
}

#[derive(Clone, Copy)]
pub struct Label(usize);

/// A place in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct At {
    base: Register,
    index: Register,
    scale: u32,
    offset: i64,
}

pub fn at(base: Register, offset: usize) -> At {
    At { base, index: Register::None, scale: 1, offset: offset as i64 }
}

impl At {
    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes as i64, ..self }
    }

    pub fn indexed(self, index: Register, scale: u32) -> Self {
        Self { index, scale, ..self }
    }

    /// The word there, in every lane.
    pub fn each(self) -> Operand {
        Operand::Each(self)
    }
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Memory(At),
    Each(At),
    /// A number of 8 bits, of 32, and of 32 for an operation on 64.
    Byte(u8),
    Word(u32),
    Signed(i32),
    Label(Label),
}

macro_rules! operands_from {
    ($($from:ty => $variant:ident),+) => {$(
        impl From<$from> for Operand {
            fn from(value: $from) -> Self {
                Self::$variant(value)
            }
        }
    )+};
}
operands_from!(Register => Register, At => Memory, u8 => Byte, u32 => Word, i32 => Signed, Label => Label);

pub struct Assembler {
    encoder: Encoder,
    /// Where the next instruction goes.
    position: usize,
    labels: Vec<Option<usize>>,
    /// The end of each jump, and its target.
    jumps: Vec<(usize, Label)>,
    pool: Vec<u32>,
    pooled: FxHashMap<Vec<u32>, At>,
}

impl Assembler {
    pub fn new() -> Self {
        let (labels, jumps, pool, pooled) = Default::default();
        Self { encoder: Encoder::new(64), position: POOL_BYTES, labels, jumps, pool, pooled }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// Puts `label` before the next instruction.
    pub fn place(&mut self, label: Label) {
        self.labels[label.0] = Some(self.position);
    }

    /// How far into the code a label has been placed.
    pub fn offset_of(&self, label: Label) -> usize {
        self.labels[label.0].expect("the generator places every label that it uses")
    }

    /// Where the code can read `words`.
    pub fn constant(&mut self, words: &[u32]) -> At {
        *self.pooled.entry(words.to_vec()).or_insert_with(|| {
            let start = self.pool.len().next_multiple_of(words.len());
            self.pool.resize(start, 0);
            self.pool.extend(words);
            at(Register::RIP, 4 * start)
        })
    }

    pub fn encode(&mut self, code: Code, mask: Option<Register>, operands: &[Operand]) {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        instruction.set_op_mask(mask.unwrap_or(Register::None));
        for (number, &operand) in (0..).zip(operands) {
            let kind = match operand {
                Operand::Register(register) => {
                    instruction.set_op_register(number, register);
                    OpKind::Register
                }
                Operand::Memory(at) | Operand::Each(at) => {
                    instruction.set_memory_base(at.base);
                    instruction.set_memory_index(at.index);
                    instruction.set_memory_index_scale(at.scale);
                    instruction.set_memory_displacement64(at.offset as u64);
                    instruction.set_memory_displ_size(if at.base == Register::RIP { 8 } else { 1 });
                    instruction.set_is_broadcast(matches!(operand, Operand::Each(_)));
                    OpKind::Memory
                }
                Operand::Byte(byte) => {
                    instruction.set_immediate8(byte);
                    OpKind::Immediate8
                }
                Operand::Word(word) => {
                    instruction.set_immediate32(word);
                    OpKind::Immediate32
                }
                Operand::Signed(word) => {
                    instruction.set_immediate32to64(word.into());
                    OpKind::Immediate32to64
                }
                Operand::Label(_) => OpKind::NearBranch64,
            };
            instruction.set_op_kind(number, kind);
        }
        let length = self.encoder.encode(&instruction, self.position as u64);
        self.position +=
            length.unwrap_or_else(|error| panic!("{code:?} has wrong operands: {error}"));
        if let [Operand::Label(label)] = *operands {
            self.jumps.push((self.position, label));
        }
    }

    /// The constants, and then the code.
    pub fn finish(&mut self) -> Vec<u8> {
        let mut bytes = vec![0; POOL_BYTES];
        bytes[..4 * self.pool.len()].copy_from_slice(bytemuck::cast_slice(&self.pool));
        bytes.extend(self.encoder.take_buffer());
        for &(end, label) in &self.jumps {
            let distance = self.offset_of(label).wrapping_sub(end) as u32;
            bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        bytes
    }
}
