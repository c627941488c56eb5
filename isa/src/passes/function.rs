//! A function while it is compiled: basic blocks of operations on virtual registers.

use super::convention::SubroutineCalls;
use crate::machine::{Op, Opcode, Operand, Origin, Reg, Space};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegInfo {
    pub is_predicate: bool,
    /// Made by spilling: it serves one instruction and cannot itself be spilled.
    pub is_temporary: bool,
}

/// Blocks are in layout order and fall through to the next. Only a block's last operation can
/// leave it, and a branch's target is a block number.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub address: u32,
    /// The origin of what it does before its first instruction.
    pub head: Origin,
    pub blocks: Vec<Vec<Op>>,
    pub regs: Vec<RegInfo>,
    pub frame_bytes: u32,
    /// Where in the frame the spilled values start, if there are any.
    pub first_spill_slot: Option<u32>,
    /// Bytes past the frame that hold the arguments of calls.
    pub outgoing_bytes: u32,
    pub subroutine_calls: SubroutineCalls,
    /// For the registers of inlined functions: the block in which their call starts.
    pub inlined_at: FxHashMap<Reg, usize>,
}

impl Function {
    pub fn new_reg(&mut self, is_predicate: bool) -> Reg {
        self.regs.push(RegInfo { is_predicate, is_temporary: false });
        Reg(self.regs.len() as u32 - 1)
    }

    pub fn is_predicate(&self, reg: Reg) -> bool {
        self.regs[reg.index()].is_predicate
    }

    /// Whether `op`, which writes `reg`, leaves nothing of its old value that matters.
    pub fn overwrites(&self, op: &Op, reg: Reg) -> bool {
        op.guard.is_none() || self.regs[reg.index()].is_temporary
    }

    /// Reserves frame space. An absurd size saturates, and the launch refuses it.
    pub fn reserve(&mut self, bytes: u64, align: u32) -> u32 {
        reserve(&mut self.frame_bytes, bytes, align)
    }

    pub fn spill_bytes(&self) -> u32 {
        self.first_spill_slot.map_or(0, |first| self.frame_bytes - first)
    }

    /// The offset of the spill slot that `op` loads or stores.
    pub fn spill_slot(&self, op: &Op) -> Option<u32> {
        let access = op.opcode.access().filter(|access| access.space == Space::Frame)?;
        let offset = u32::try_from(access.offset).ok()?;
        (op.src[0] == Operand::ZERO && offset >= self.first_spill_slot?).then_some(offset)
    }

    /// By register: whether it is written once, and before every read.
    pub fn stable_registers(&self, live_at_entry: &[bool]) -> Vec<bool> {
        let mut writes = vec![0_u32; self.regs.len()];
        self.ops().flat_map(|op| &op.dst).for_each(|reg| writes[reg.index()] += 1);
        writes.iter().zip(live_at_entry).map(|(&writes, &live)| writes == 1 && !live).collect()
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.iter().flatten()
    }

    /// How many times each register is read.
    pub fn read_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.regs.len()];
        self.ops().flat_map(Op::reads).for_each(|reg| counts[reg.index()] += 1);
        counts
    }

    pub fn successors(&self, block: usize) -> SmallVec<[usize; 2]> {
        let last = self.blocks[block].last();
        let mut successors = SmallVec::new();
        if let Some(Op { opcode: Opcode::Branch(branch), .. }) = last {
            successors.push(branch.target as usize);
        }
        if self.falls_through(block) {
            successors.push(block + 1);
        }
        successors
    }

    pub fn falls_through(&self, block: usize) -> bool {
        let always_leaves = |op: &Op| op.opcode.ends_block() && op.guard.is_none();
        !self.blocks[block].last().is_some_and(always_leaves) && block + 1 < self.blocks.len()
    }

    /// How many edges lead to each block.
    pub fn entry_counts(&self) -> Vec<usize> {
        self.predecessors().iter().map(SmallVec::len).collect()
    }

    /// Makes sure that no branch leads to the first block.
    pub fn isolate_entry(&mut self) {
        if self.entry_counts()[0] == 0 {
            return;
        }
        self.blocks.insert(0, Vec::new());
        for op in self.blocks.iter_mut().filter_map(|ops| ops.last_mut()) {
            if let Opcode::Branch(branch) = &mut op.opcode {
                branch.target += 1;
            }
        }
    }

    pub fn predecessors(&self) -> Vec<SmallVec<[usize; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for block in 0..self.blocks.len() {
            self.successors(block).into_iter().for_each(|next| predecessors[next].push(block));
        }
        predecessors
    }

    /// The reachable blocks, each after those that dominate it.
    pub fn reverse_postorder(&self) -> Vec<usize> {
        let mut seen = vec![false; self.blocks.len()];
        let (mut order, mut path) = (Vec::new(), vec![(0, self.successors(0))]);
        seen[0] = true;
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.pop() {
                Some(next) if std::mem::replace(&mut seen[next], true) => {}
                Some(next) => path.push((next, self.successors(next))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Replaces each operation by those that `expand` appends to the list that it is given.
    pub fn expand_ops(&mut self, mut expand: impl FnMut(&mut Self, Op, &mut Vec<Op>)) {
        for block in 0..self.blocks.len() {
            let mut expanded = Vec::with_capacity(self.blocks[block].len());
            for op in std::mem::take(&mut self.blocks[block]) {
                expand(self, op, &mut expanded);
            }
            self.blocks[block] = expanded;
        }
    }
}

/// Places `bytes` at the aligned `end` of a growing area and returns their offset.
pub fn reserve(end: &mut u32, bytes: u64, align: u32) -> u32 {
    const SATURATED: u64 = 1 << 30;
    let offset = end.next_multiple_of(align);
    *end = (u64::from(offset) + bytes).min(SATURATED) as u32;
    offset
}
