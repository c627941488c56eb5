//! Walks back through a function, to the operations whose results reach a point.

use crate::machine::Op;
use crate::passes::function::Function;
use smallvec::SmallVec;

/// An operation's block, and its index there.
pub type Point = (usize, usize);

/// What a walk back through a function makes of an operation.
pub enum Sight {
    Nothing,
    Sought,
    Obstacle,
}

/// A function's blocks, for walking them backwards.
pub struct Flow {
    pub blocks: Vec<Vec<Op>>,
    predecessors: Vec<SmallVec<[usize; 2]>>,
    /// Each block's place in an order in which it follows its dominators, if it can be reached.
    pub ranks: Vec<Option<usize>>,
}

impl Flow {
    pub fn new(function: Function) -> Self {
        let mut ranks = vec![None; function.blocks.len()];
        for (rank, block) in function.reverse_postorder().into_iter().enumerate() {
            ranks[block] = Some(rank);
        }
        Self { predecessors: function.predecessors(), blocks: function.blocks, ranks }
    }

    pub fn points(&self) -> impl Iterator<Item = (Point, &Op)> {
        let blocks = self.blocks.iter().enumerate();
        blocks
            .flat_map(|(block, ops)| ops.iter().enumerate().map(move |(at, op)| ((block, at), op)))
    }

    /// The last sought operation on each path to `end`. `None` if a path has none, or has an
    /// obstacle after it.
    pub fn last_before(&self, end: Point, look: impl Fn(&Op) -> Sight) -> Option<Vec<Point>> {
        let (mut found, mut pending) = (Vec::new(), vec![end]);
        let mut is_seen = vec![false; self.blocks.len()];
        'paths: while let Some((block, end)) = pending.pop() {
            for (index, op) in self.blocks[block][..end].iter().enumerate().rev() {
                match look(op) {
                    Sight::Nothing => {}
                    Sight::Sought if op.guard.is_none() => {
                        found.push((block, index));
                        continue 'paths;
                    }
                    _ => return None,
                }
            }
            if block == 0 {
                return None;
            }
            for &before in &self.predecessors[block] {
                if self.ranks[before].is_some() && !std::mem::replace(&mut is_seen[before], true) {
                    pending.push((before, self.blocks[before].len()));
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        Some(found)
    }
}
