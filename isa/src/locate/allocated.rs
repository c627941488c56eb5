//! A function in its final order, with virtual registers whose physical ones are known.

use super::Word;
use super::flow::{Flow, Point, Sight};
use super::history::{History, Write};
use crate::machine::{Access, Op, Opcode, Operand, Origin, Reg, Space};
use crate::passes::convention::is_preserved;
use rustc_hash::FxHashMap;

pub struct Allocated {
    flow: Flow,
    /// Each operation, by its serial number.
    points: Vec<Point>,
    /// For a write that is gone: when it went, and what does its work.
    replaced: FxHashMap<Write, Vec<(usize, Write)>>,
    spilled: FxHashMap<Reg, u32>,
    physical: Vec<Option<Reg>>,
}

impl Allocated {
    pub fn new(history: History) -> Self {
        let flow = Flow::new(history.allocated);
        let mut replaced = FxHashMap::<_, Vec<_>>::default();
        for (time, (old, new)) in history.replaced.into_iter().enumerate() {
            replaced.entry(old).or_default().push((time, new));
        }
        let points = flow.points().map(|(point, _)| point).collect();
        let spilled = history.spilled.into_iter().collect();
        Self { flow, points, replaced, spilled, physical: history.physical }
    }

    /// Where an operation is, and the instruction that a thread there has come to.
    pub fn point_of(&self, serial: u32) -> (Point, Origin) {
        let (block, index) = self.points[serial as usize];
        let rest = &self.flow.blocks[block][index..];
        // An operation that is aside may be a copy of one from another block.
        let own = rest.iter().find(|op| !op.origin.is_aside).unwrap_or(&rest[rest.len() - 1]);
        ((block, index), own.origin)
    }

    /// What does the work of `write` in the end.
    fn heir(&self, mut write: Write) -> Write {
        let mut since = 0;
        while let Some(&(time, next)) =
            self.replaced.get(&write).and_then(|all| all.iter().find(|(time, _)| *time >= since))
        {
            (write, since) = (next, time + 1);
        }
        write
    }

    /// What holds, at `now`, the result of whichever of the reference's `writes` ran last. Each
    /// comes with whether it is before that place in the reference.
    pub fn holder(&self, writes: &[(Write, bool)], now: Point) -> Option<Word> {
        let heirs: Vec<_> =
            writes.iter().map(|&(write, before)| (self.heir(write), before)).collect();
        let reg = heirs.first()?.0.reg;
        let (found, word) = match self.spilled.get(&reg) {
            Some(&offset) => self.in_slot(offset, now)?,
            None => self.in_register(reg, now)?,
        };
        let is_found = |&(heir, is_before): &(Write, bool)| {
            found.iter().any(|&(block, index)| {
                let is_in_order = block != now.0 || (index < now.1) == is_before;
                heir == Write::of(&self.flow.blocks[block][index], reg) && is_in_order
            })
        };
        (found.len() == heirs.len() && heirs.iter().all(is_found)).then_some(word)
    }

    fn in_slot(&self, offset: u32, now: Point) -> Option<(Vec<Point>, Word)> {
        let slot = Access::word(Space::Frame, offset);
        let look = |op: &Op| match op.opcode == Opcode::Store(slot) {
            true => Sight::Sought,
            false => Sight::Nothing,
        };
        let word = Word::Load(slot, Word::Operand(Operand::ZERO).into());
        Some((self.flow.last_before(now, look)?, word))
    }

    fn in_register(&self, reg: Reg, now: Point) -> Option<(Vec<Point>, Word)> {
        let physical = self.physical[reg.index()]?;
        let survives_calls = physical.0.checked_sub(Reg::PREDICATES).is_some_and(is_preserved);
        let look = |op: &Op| {
            let is_own_copy = op.as_copy().is_some_and(|(_, from)| from == Operand::Reg(reg));
            let shares = |other: &Reg| self.physical[other.index()] == Some(physical);
            match op.opcode {
                _ if op.dst.contains(&reg) => Sight::Sought,
                _ if op.dst.iter().any(shares) && !is_own_copy => Sight::Obstacle,
                Opcode::Call { .. } if !survives_calls => Sight::Obstacle,
                _ => Sight::Nothing,
            }
        };
        Some((self.flow.last_before(now, look)?, Word::Operand(Operand::Reg(physical))))
    }
}
