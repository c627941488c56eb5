//! List scheduling within each block: loads move early and independent work fills the gaps
//! between dependent instructions, as far as a budget of registers allows.

mod bundles;
mod graph;
mod live_values;

use super::function::Function;
use super::liveness;
use crate::diagnostic::Result;
use crate::{Features, InstructionSet};
use graph::Graph;
use live_values::{Live, LiveValues};

/// How many of the operations still to be placed are considered at each step.
const WINDOW: usize = 48;
const PREDICATE_BUDGET: i32 = 3;
/// A bundle of comparisons sets five.
const RADEON_PREDICATE_BUDGET: i32 = 6;

/// Orders a function's blocks, for one budget after another.
pub struct Scheduler<'a> {
    function: &'a Function,
    graphs: Vec<Graph>,
    set: InstructionSet,
}

impl<'a> Scheduler<'a> {
    pub fn new(function: &'a Function, features: Features) -> Result<Self> {
        let live_out = liveness::analyse(function)?.live_out;
        let blocks = function.blocks.iter().zip(&live_out);
        let graphs = blocks.map(|(ops, live)| Graph::new(function, features, ops, live)).collect();
        Ok(Self { function, graphs, set: features.instruction_set })
    }

    /// A copy of the function, in which work has moved early only past points where that leaves at
    /// most `budget` registers live.
    pub fn schedule(&self, budget: u32) -> Function {
        let budget = Live { registers: budget as i32, predicates: PREDICATE_BUDGET };
        let mut scheduled = self.function.clone();
        for (block, graph) in self.graphs.iter().enumerate() {
            let ops = &self.function.blocks[block];
            let order = match self.set.is_radeon() {
                true => bundles::order(
                    graph,
                    ops,
                    self.set,
                    Live { predicates: RADEON_PREDICATE_BUDGET, ..budget },
                ),
                false => order(graph, budget),
            };
            for (place, index) in order.into_iter().enumerate() {
                scheduled.blocks[block][place].clone_from(&ops[index]);
            }
        }
        scheduled
    }
}

fn order(graph: &Graph, budget: Live) -> Vec<usize> {
    let mut values = LiveValues::new(graph);
    let mut leaders: Vec<u32> = graph.nodes.iter().map(|node| node.leaders).collect();
    let mut earliest = vec![0; graph.nodes.len()];
    let (mut order, mut now) = (Vec::new(), 0);
    let (mut window, mut outside) = (Vec::new(), 0..graph.nodes.len());
    loop {
        window.extend(outside.by_ref().take(WINDOW - window.len()));
        let Some(&first) = window.first() else { return order };
        let rank = |index: usize| (now.max(earliest[index]), !graph.nodes[index].height);
        let mut chosen = first;
        // An operation that goes now holds its results through all those that it passes, so it must
        // fit beside the most that they have live.
        let (mut live, mut peak) = (values.live, values.live);
        for &index in &window {
            if leaders[index] == 0
                && rank(index) < rank(chosen)
                && peak.has_room_for(values.growth_now(index), budget)
            {
                chosen = index;
            }
            live += values.growth_in_turn(index);
            peak = peak.max(live);
        }
        values.place(chosen);
        now = now.max(earliest[chosen]) + 1;
        for &(follower, gap) in &graph.nodes[chosen].followers {
            leaders[follower] -= 1;
            earliest[follower] = earliest[follower].max(now + gap);
        }
        window.retain(|&index| index != chosen);
        order.push(chosen);
    }
}
