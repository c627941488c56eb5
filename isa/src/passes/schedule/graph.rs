//! What must stay in order within a block: the dependence graph of its operations.

use crate::Features;
use crate::machine::{Caching, Op, Opcode, Reg, Space, Special};
use crate::passes::function::Function;
use crate::passes::routines;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many instructions to put between an operation and its users, as NVIDIA's assembler roughly
/// does: it counts on other warps for the rest. The real latencies belong to the device.
fn distance(op: &Op) -> u32 {
    match op.opcode {
        Opcode::Load(access)
            if matches!(access.space, Space::Shared | Space::Const | Space::Param) =>
        {
            4
        }
        Opcode::Exchange(_) => 4,
        Opcode::Load(_) | Opcode::Atomic(..) => 80,
        Opcode::Texture(texture) if texture.reads_texels() => 80,
        _ => 1,
    }
}

#[derive(Default)]
pub struct Node {
    /// The operations that must follow, and how far behind.
    pub followers: SmallVec<[(usize, u32); 2]>,
    pub leaders: u32,
    /// The longest path from here to the block's end.
    pub height: u32,
    pub reads: SmallVec<[usize; 4]>,
    pub writes: SmallVec<[usize; 2]>,
}

/// One value of a register, from a write to the reads that see it.
pub struct Value {
    pub is_predicate: bool,
    pub writer: Option<usize>,
    pub readers: SmallVec<[usize; 2]>,
    pub live_out: bool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
}

impl Graph {
    pub fn new(function: &Function, features: Features, ops: &[Op], live_out: &[Reg]) -> Self {
        let mut graph =
            Self { nodes: ops.iter().map(|_| Node::default()).collect(), values: Vec::new() };
        graph.link_registers(function, ops, live_out);
        graph.link_memory(function, features, ops);
        graph.link_spill_slots(function, ops);
        for index in (0..ops.len()).rev() {
            let paths = graph.nodes[index]
                .followers
                .iter()
                .map(|&(next, gap)| graph.nodes[next].height + gap + 1);
            graph.nodes[index].height = paths.max().unwrap_or(0).max(distance(&ops[index]));
        }
        graph
    }

    fn link(&mut self, leader: usize, follower: usize, gap: u32) {
        if leader != follower {
            self.nodes[leader].followers.push((follower, gap));
            self.nodes[follower].leaders += 1;
        }
    }

    fn new_value(&mut self, is_predicate: bool, writer: Option<usize>) -> usize {
        self.values.push(Value { is_predicate, writer, readers: SmallVec::new(), live_out: false });
        self.values.len() - 1
    }

    fn link_registers(&mut self, function: &Function, ops: &[Op], live_out: &[Reg]) {
        let mut current: FxHashMap<Reg, usize> = FxHashMap::default();
        for (index, op) in ops.iter().enumerate() {
            let merged = op.dst.iter().copied().filter(|&reg| !function.overwrites(op, reg));
            for reg in op.reads().chain(merged) {
                let value = *current
                    .entry(reg)
                    .or_insert_with(|| self.new_value(function.is_predicate(reg), None));
                if !self.nodes[index].reads.contains(&value) {
                    self.nodes[index].reads.push(value);
                    self.values[value].readers.push(index);
                    self.values[value]
                        .writer
                        .into_iter()
                        .for_each(|at| self.link(at, index, distance(&ops[at])));
                }
            }
            for &reg in &op.dst {
                let value = self.new_value(function.is_predicate(reg), Some(index));
                self.nodes[index].writes.push(value);
                if let Some(old) = current.insert(reg, value) {
                    let Value { writer, readers, .. } = &self.values[old];
                    readers
                        .clone()
                        .into_iter()
                        .chain(*writer)
                        .for_each(|user| self.link(user, index, 0));
                }
            }
        }
        for &reg in live_out {
            let value = *current
                .entry(reg)
                .or_insert_with(|| self.new_value(function.is_predicate(reg), None));
            self.values[value].live_out = true;
        }
    }

    /// Adds the dependencies that keep memory accesses in order. Loads may pass loads, and accesses
    /// may pass those of other spaces. Nothing passes a barrier, a call or a read of the clock.
    fn link_memory(&mut self, function: &Function, features: Features, ops: &[Op]) {
        let mut last_write = [None; 3];
        let mut loads: [Vec<usize>; 3] = Default::default();
        let mut last_fence: Option<usize> = None;
        for (index, op) in ops.iter().enumerate() {
            last_fence.into_iter().for_each(|fence| self.link(fence, index, 0));
            let Some(access) = op.opcode.access() else {
                if op.opcode.has_effect()
                    || op.opcode == Opcode::Special(Special::Clock)
                    || routines::is_call(op, features)
                {
                    (last_fence.map_or(0, |fence| fence + 1)..index)
                        .for_each(|before| self.link(before, index, 0));
                    last_fence = Some(index);
                } else if op.opcode.reads_texels() {
                    // A fetch need not see the kernel's earlier stores, and must not see later ones.
                    loads[0].push(index);
                }
                continue;
            };
            let is_ordered =
                access.caching == Caching::Volatile || matches!(op.opcode, Opcode::Atomic(..));
            let spaces = match access.space {
                _ if function.spill_slot(op).is_some() => 0..0,
                Space::Const | Space::Param => 0..0,
                _ if is_ordered => 0..3,
                Space::Generic => 0..3,
                Space::Global => 0..1,
                Space::Shared => 1..2,
                Space::Local | Space::Frame | Space::Outgoing => 2..3,
            };
            for space in spaces {
                last_write[space].into_iter().for_each(|write| self.link(write, index, 0));
                if op.opcode.has_effect() {
                    loads[space].drain(..).for_each(|load| self.link(load, index, 0));
                    last_write[space] = Some(index);
                } else {
                    loads[space].push(index);
                }
            }
        }
    }

    /// Nothing else can point to a spill slot, so its accesses keep their order only among themselves.
    fn link_spill_slots(&mut self, function: &Function, ops: &[Op]) {
        let mut last_access = FxHashMap::default();
        for (index, op) in ops.iter().enumerate() {
            if let Some(slot) = function.spill_slot(op)
                && let Some(earlier) = last_access.insert(slot, index)
            {
                self.link(earlier, index, 0);
            }
        }
    }
}
