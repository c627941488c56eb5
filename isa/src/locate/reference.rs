//! A function as it was lowered, with each mark as a write to a register that stands for its variable.

use super::flow::{Flow, Point, Sight};
use crate::machine::{Op, Opcode, Operand, Origin, Reg};
use crate::passes::function::Function;
use rustc_hash::{FxHashMap, FxHashSet};

/// From here on, a piece of a variable is what a formula makes of some registers.
pub struct Mark {
    /// The operation that it comes before.
    pub point: Point,
    pub instance: usize,
    pub piece: u32,
    /// `None` if the value is gone.
    pub formula: Option<u32>,
    /// Each operand's first register, and its number of words.
    pub operands: Vec<(Reg, u32)>,
}

impl Mark {
    /// The sources of its operation: the formula, then each operand's length and words.
    fn encode(&self) -> Vec<Operand> {
        let mut sources = Vec::from_iter(self.formula.map(Operand::Imm));
        for &(first, words) in self.operands.iter().filter(|_| self.formula.is_some()) {
            sources.push(Operand::Imm(words));
            sources.extend((first.0..first.0 + words).map(|word| Operand::Reg(Reg(word))));
        }
        sources
    }

    /// The formula and the operands of a mark's operation.
    pub fn decode(op: &Op) -> Option<(u32, impl Iterator<Item = &[Operand]>)> {
        let (formula, rest) = op.src.split_first()?;
        Some((formula.imm()?, rest.split(|source| source.reg().is_none()).skip(1)))
    }
}

pub struct Reference {
    flow: Flow,
    /// The register that stands for each piece, by its instance and its number.
    variables: FxHashMap<(usize, u32), Reg>,
    /// The first operation of each instruction.
    starts: FxHashMap<u32, Point>,
}

impl Reference {
    pub fn new(mut function: Function, marks: Vec<Mark>) -> Self {
        let (mut variables, mut marks) = (FxHashMap::default(), marks.into_iter().peekable());
        for block in 0..function.blocks.len() {
            let mut ops = std::mem::take(&mut function.blocks[block]).into_iter();
            for index in 0..=ops.len() {
                while let Some(mark) = marks.next_if(|mark| mark.point == (block, index)) {
                    let key = (mark.instance, mark.piece);
                    let reg = *variables.entry(key).or_insert_with(|| function.new_reg(false));
                    let op = Op::new(Opcode::Nop, &[reg], &mark.encode(), Origin::default());
                    function.blocks[block].push(op);
                }
                function.blocks[block].extend(ops.next());
            }
        }
        let (flow, mut starts) = (Flow::new(function), FxHashMap::default());
        for (point, op) in flow.points() {
            starts.entry(op.origin.instance).or_insert(point);
        }
        Self { flow, variables, starts }
    }

    pub fn variable(&self, instance: usize, piece: u32) -> Option<Reg> {
        self.variables.get(&(instance, piece)).copied()
    }

    /// Each instruction's [`Origin::instance`], with how often a counter has been marked before it.
    pub fn rounds(&self, may_count: impl Fn(usize, u32) -> bool) -> Vec<(u32, u32)> {
        /// A counter has a value in each of two rounds, and one after them.
        const FEWEST_VALUES: usize = 3;
        let counters =
            self.variables.iter().filter(|((instance, piece), _)| may_count(*instance, *piece));
        let counters: FxHashSet<Reg> = counters.map(|(_, &reg)| reg).collect();
        let counter = |op: &Op| op.dst.first().copied().filter(|reg| counters.contains(reg));
        let (mut rounds, mut round) = (Vec::new(), 0);
        for ops in &self.flow.blocks {
            let mut values = FxHashMap::<Reg, FxHashSet<&[Operand]>>::default();
            for (reg, op) in ops.iter().filter_map(|op| Some((counter(op)?, op))) {
                values.entry(reg).or_default().insert(&op.src);
            }
            for op in ops {
                round +=
                    u32::from(counter(op).is_some_and(|reg| values[&reg].len() >= FEWEST_VALUES));
                rounds.push((op.origin.instance, round));
            }
        }
        rounds
    }

    /// Where the instruction with this [`Origin::instance`] starts.
    pub fn point_of(&self, instance: u32) -> Option<Point> {
        self.starts.get(&instance).copied()
    }

    pub fn op(&self, (block, index): Point) -> &Op {
        &self.flow.blocks[block][index]
    }

    /// Which of two operations comes first, if they are in one straight run.
    pub fn is_before(&self, one: Point, other: Point) -> bool {
        (self.flow.ranks[one.0], one.1) < (self.flow.ranks[other.0], other.1)
    }

    /// The writes of `reg` that reach `point`, unless one of `kept` may be written after them.
    pub fn reaching(&self, reg: Reg, point: Point, kept: &[Reg]) -> Option<Vec<Point>> {
        self.flow.last_before(point, |op| match () {
            () if op.dst.iter().any(|written| kept.contains(written)) => Sight::Obstacle,
            () if op.dst.contains(&reg) => Sight::Sought,
            () => Sight::Nothing,
        })
    }

    /// The operation that has given `reg` its value at `point`, if it would give the same there.
    pub fn computation(&self, reg: Reg, point: Point) -> Option<&Op> {
        let writes = self.reaching(reg, point, &[])?;
        let first = self.op(*writes.first()?);
        let is_alike = |&other: &Point| {
            let other = self.op(other);
            (other.opcode, &other.src, &other.dst) == (first.opcode, &first.src, &first.dst)
        };
        let sources: Vec<Reg> = first.reads().collect();
        (writes.iter().all(is_alike) && self.reaching(reg, point, &sources).is_some())
            .then_some(first)
    }
}
