//! Appends operations to a function.

use crate::Type;
use crate::address_map::code_address;
use crate::alu::{Alu, Comparison, IntOp};
use crate::machine::{Branch, Guard, Op, Opcode, Operand, Origin, Reg, Space};
use crate::passes::function::Function;
use crate::ptx::ast;
use rustc_hash::FxHashMap;

/// A value of up to 64 bits, low word first. Above a narrow value's width the bits are unknown.
pub type Value = [Operand; 2];

pub fn narrow(word: Operand) -> Value {
    [word, Operand::ZERO]
}

pub fn constant(bits: u64) -> Value {
    [Operand::Imm(bits as u32), Operand::Imm((bits >> 32) as u32)]
}

#[derive(Clone, Copy)]
pub struct Label(pub u32);

#[derive(Default)]
pub struct Builder {
    pub function: Function,
    pub origin: Origin,
    /// The current instruction's guard. It applies to [`Self::emit_guarded`] alone.
    pub guard: Option<Guard>,
    /// Frame offsets of the module's local variables.
    pub local_offsets: FxHashMap<usize, u32>,
    /// Registers known to hold a generic address within a space's window.
    pub window_pointers: Vec<(Reg, Space)>,
    pub operations: usize,
    label_blocks: Vec<u32>,
    /// The block in which the latest function started. No label may name it: it must run only once
    /// for each call, so no branch may lead back to it.
    start_block: usize,
}

impl Builder {
    pub fn new(source: &ast::Function, index: usize) -> Self {
        let (name, address) = (source.name.clone(), code_address(index));
        let function = Function { name, address, blocks: vec![Vec::new()], ..Function::default() };
        let (position, source) = (source.position, source.first_line);
        let origin = Origin { position, source, ..Origin::default() }.aside();
        Self { function: Function { head: origin, ..function }, origin, ..Self::default() }
    }

    pub fn finish(mut self) -> (Function, Vec<(Reg, Space)>) {
        // The last operation ended its block, and opened one that stays empty.
        self.function.blocks.pop();
        for op in self.function.blocks.iter_mut().filter_map(|block| block.last_mut()) {
            if let Opcode::Branch(branch) = &mut op.opcode {
                branch.target = self.label_blocks[branch.target as usize];
            }
        }
        (self.function, self.window_pointers)
    }

    /// The first of `count` new labels with consecutive numbers.
    pub fn new_labels(&mut self, count: usize) -> Label {
        self.label_blocks.resize(self.label_blocks.len() + count, 0);
        Label((self.label_blocks.len() - count) as u32)
    }

    /// Starts a function in the open block, and returns that block. It runs once for each call.
    pub fn start_function(&mut self) -> usize {
        self.start_block = self.function.blocks.len() - 1;
        self.start_block
    }

    pub fn place(&mut self, label: Label) {
        let open = self.function.blocks.len() - 1;
        if !self.function.blocks[open].is_empty() || open == self.start_block {
            self.function.blocks.push(Vec::new());
        }
        self.label_blocks[label.0 as usize] = self.function.blocks.len() as u32 - 1;
    }

    /// The first of `count` new registers with consecutive numbers.
    pub fn new_regs(&mut self, count: usize, is_predicate: bool) -> Reg {
        let first = Reg(self.function.regs.len() as u32);
        (0..count).for_each(|_| _ = self.function.new_reg(is_predicate));
        first
    }

    /// Like [`Self::new_regs`], for a function's own variables. If the function is inlined at
    /// `start_block`, they count as unwritten again at each call.
    pub fn declare_regs(&mut self, count: usize, is_predicate: bool, start_block: usize) -> Reg {
        let first = self.new_regs(count, is_predicate);
        if start_block > 0 {
            let regs = (first.0..).take(count).map(Reg);
            self.function.inlined_at.extend(regs.map(|reg| (reg, start_block)));
        }
        first
    }

    fn push(&mut self, op: Op) {
        let ends_block = op.opcode.ends_block();
        self.operations += 1;
        self.function.blocks.last_mut().expect("a block is always open").push(op);
        if ends_block {
            self.function.blocks.push(Vec::new());
        }
    }

    pub fn emit(&mut self, opcode: Opcode, dst: &[Reg], src: &[Operand]) {
        self.push(Op::new(opcode, dst, src, self.origin));
    }

    pub fn emit_guarded(&mut self, opcode: Opcode, dst: &[Reg], src: &[Operand]) {
        self.push(Op::new(opcode, dst, src, self.origin).guarded(self.guard));
    }

    pub fn branch(&mut self, target: Label, guard: Option<Guard>) {
        let branch = Branch { target: target.0, reconverge: None, inverted: false };
        self.push(Op::new(Opcode::Branch(branch), &[], &[], self.origin).guarded(guard));
    }

    pub fn word(&mut self, opcode: Opcode, src: &[Operand]) -> Operand {
        let reg = self.function.new_reg(false);
        self.emit(opcode, &[reg], src);
        Operand::Reg(reg)
    }

    pub fn alu(&mut self, alu: Alu, src: &[Operand]) -> Operand {
        self.word(Opcode::Alu(alu), src)
    }

    pub fn int(&mut self, op: IntOp, src: &[Operand]) -> Operand {
        self.alu(Alu::Int(op, false), src)
    }

    pub fn wide(&mut self, opcode: Opcode, src: &[Operand]) -> Value {
        let regs = [self.function.new_reg(false), self.function.new_reg(false)];
        self.emit(opcode, &regs, src);
        regs.map(Operand::Reg)
    }

    /// Computes a value of type `ty`, of one word or two.
    pub fn value(&mut self, alu: Alu, ty: Type, src: &[Operand]) -> Value {
        if ty.words() == 2 { self.wide(Opcode::Alu(alu), src) } else { narrow(self.alu(alu, src)) }
    }

    pub fn predicate(&mut self, alu: Alu, src: &[Operand]) -> Reg {
        let reg = self.function.new_reg(true);
        self.emit(Opcode::Alu(alu), &[reg], src);
        reg
    }

    /// A word with the bits above a narrow integer set as its type says.
    pub fn extend(&mut self, word: Operand, ty: Type) -> Operand {
        match ty.bits() {
            bits @ (8 | 16) => {
                self.alu(Alu::Int(IntOp::Extend(bits as u8), ty.is_signed()), &[word])
            }
            _ => word,
        }
    }

    /// The 64-bit value of a whole word.
    pub fn widen(&mut self, word: Operand, signed: bool) -> Value {
        [
            word,
            if signed {
                self.alu(Alu::Int(IntOp::Shr, true), &[word, Operand::Imm(31)])
            } else {
                Operand::ZERO
            },
        ]
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        let high = self.int(IntOp::AddHigh, &[a[0], a[1], b[0], b[1]]);
        [self.int(IntOp::Add, &[a[0], b[0]]), high]
    }

    pub fn subtract(&mut self, a: Value, b: Value) -> Value {
        let high = self.int(IntOp::SubHigh, &[a[0], a[1], b[0], b[1]]);
        [self.int(IntOp::Sub, &[a[0], b[0]]), high]
    }

    pub fn select(&mut self, a: Value, b: Value, predicate: Operand) -> Value {
        [0, 1].map(|word| self.alu(Alu::Select, &[a[word], b[word], predicate]))
    }

    pub fn compare(
        &mut self,
        comparison: Comparison,
        ty: Type,
        flush: bool,
        a: Value,
        b: Value,
    ) -> Reg {
        let whole = match (ty.bits(), ty.is_signed()) {
            _ if ty.is_float() => ty,
            (64, true) => Type::S64,
            (64, false) => Type::U64,
            (_, true) => Type::S32,
            (_, false) => Type::U32,
        };
        let alu = Alu::Compare(comparison, whole, flush && ty == Type::F32);
        if ty.words() == 2 {
            return self.predicate(alu, &[a[0], a[1], b[0], b[1]]);
        }
        let words = [self.extend(a[0], ty), self.extend(b[0], ty)];
        self.predicate(alu, &words)
    }
}
