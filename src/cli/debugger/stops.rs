//! The operations at which a warp counts as coming to a line. The compiler mixes lines up, and a
//! warp should stop once for each time that it comes by.

use super::symbols::{Frame, KernelSymbols};
use fermisim_isa::machine::{Op, Opcode, Space};
use fermisim_sim::probe::Line;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub struct Stops {
    /// For an operation, which of its frames have a line that starts there.
    pub frames: BTreeMap<u32, Vec<usize>>,
    rounds: Vec<u32>,
    block_starts: BTreeSet<u32>,
}

/// A line in one call of its function, which is named by its instance and its outermost scope.
type Visit<'a> = (Line<'a>, Option<(usize, usize)>);

fn visit<'a>(frame: &Frame<'a>) -> Visit<'a> {
    (frame.line, frame.described.map(|found| (found.instance, found.outermost)))
}

fn successors(ops: &[Op], pc: u32) -> impl Iterator<Item = u32> {
    let op = &ops[pc as usize];
    let target = if let Opcode::Branch(branch) = op.opcode { Some(branch.target) } else { None };
    let leaves =
        target.is_some() || matches!(op.opcode, Opcode::Return | Opcode::Exit | Opcode::Trap);
    target.into_iter().chain((!leaves || op.guard.is_some()).then_some(pc + 1))
}

/// Whether `op` reaches memory that the source knows of.
fn is_access(op: &Op) -> bool {
    op.opcode.access().is_some_and(|access| access.space != Space::Frame)
        || op.opcode.reads_texels()
}

impl Stops {
    pub fn new(symbols: &KernelSymbols) -> Self {
        let ops = &symbols.kernel.compiled().ops;
        let rounds = symbols.rounds().unwrap_or_else(|| vec![0; ops.len()]);
        let mut stops =
            Self { rounds, block_starts: [0, ops.len() as u32].into(), ..Self::default() };
        let mut predecessors = BTreeMap::<u32, Vec<u32>>::new();
        for pc in 0..ops.len() as u32 {
            successors(ops, pc).for_each(|next| predecessors.entry(next).or_default().push(pc));
            if !successors(ops, pc).eq([pc + 1]) {
                stops.block_starts.extend(successors(ops, pc).chain([pc + 1]));
            }
        }
        let starts = Vec::from_iter(stops.block_starts.iter().copied());
        for block in starts.windows(2).map(|ends| ends[0]..ends[1]) {
            let before = predecessors.remove(&block.start).unwrap_or_default();
            stops.add_block(symbols, block, &before);
        }
        stops
    }

    /// `predecessors` are the operations that lead to the block.
    fn add_block(&mut self, symbols: &KernelSymbols, block: Range<u32>, predecessors: &[u32]) {
        let ops = &symbols.kernel.compiled().ops;
        // The operations of each line, in each round, with the number of the frame that it is in.
        let mut visits = BTreeMap::<(Visit<'_>, u32), Vec<(u32, usize)>>::new();
        for pc in block.clone().filter(|&pc| !ops[pc as usize].origin.is_aside) {
            let frames = symbols.frames(pc);
            if frames[0].described.is_some_and(|found| found.description.has_anchors) {
                self.frames.extend((ops[pc as usize].opcode == Opcode::Nop).then(|| (pc, vec![0])));
                continue;
            }
            for (number, frame) in frames.iter().enumerate() {
                visits.entry((visit(frame), self.round(pc))).or_default().push((pc, number));
            }
        }
        for ((line, round), own) in visits {
            let is_on_line = |pc: u32| symbols.frames(pc).iter().any(|frame| visit(frame) == line);
            let is_own = |pc: u32| !ops[pc as usize].origin.is_aside && is_on_line(pc);
            let goes_on_from = |&before: &u32| {
                before < block.start
                    && round == self.round(block.start)
                    && is_on_line(before)
                    && self.block_of(before).rev().any(is_own)
            };
            if predecessors.is_empty() || !predecessors.iter().all(goes_on_from) {
                let (pc, frame) = best_of(&own, ops, block.clone());
                self.frames.entry(pc).or_default().push(frame);
            }
        }
    }

    pub fn round(&self, pc: u32) -> u32 {
        self.rounds[pc as usize]
    }

    /// The basic block that `pc` is in.
    pub fn block_of(&self, pc: u32) -> Range<u32> {
        self.block_starts.range(..=pc).next_back().copied().unwrap_or(pc)
            ..self.rest_of_block(pc).end
    }

    /// The operations from `pc` to the end of its block.
    pub fn rest_of_block(&self, pc: u32) -> Range<u32> {
        pc..self.block_starts.range(pc + 1..).next().copied().unwrap_or(pc)
    }
}

/// A line's first operation may have been moved above the loads and stores of the lines before it.
/// So it starts with its first one after those, as long as it has touched no memory itself.
fn best_of(own: &[(u32, usize)], ops: &[Op], block: Range<u32>) -> (u32, usize) {
    let op = |pc: u32| &ops[pc as usize];
    let first = own.iter().map(|&(pc, _)| op(pc).origin).min_by_key(|origin| origin.instance);
    let first = first.expect("a line has an operation");
    let is_earlier = |&pc: &u32| is_access(op(pc)) && op(pc).origin.instance < first.instance;
    let last_earlier = block.rev().find(is_earlier);
    let mut best = own[0];
    // Under a guard, some lanes would miss the line.
    for &(pc, frame) in
        own.iter().filter(|&&(pc, _)| op(pc).origin.predicated_for == first.predicated_for)
    {
        best = (pc, frame);
        if last_earlier < Some(pc) || is_access(op(pc)) {
            break;
        }
    }
    best
}
