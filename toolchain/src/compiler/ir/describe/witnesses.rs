//! Annotations of our own, which go through the optimiser to show what it has done to the others.
//!
//! It moves instructions, but leaves annotations in their order. So a variable that holds the
//! *position*, the number of the line, tells when an instruction has left the values of its line.
//!
//! With a block that it removes, it also drops what that says of a variable, and an older value
//! would seem to hold on. So wherever paths with different values *join*, a witness says so.

use super::assignments::declared;
use super::subprogram;
use crate::compiler::ir::debug_info::{DBG_VALUE, DebugInfo};
use crate::compiler::ir::locations::IsUsers;
use crate::compiler::ir::module::{Function, IrInstruction, Module};
use crate::description::POSITION;
use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{BTreeSet, HashMap};

/// The witness of a variable has its name, after this.
pub const JOIN: &str = "$join ";

pub fn add(module: &mut Module, is_users: IsUsers<'_>) {
    let (info, mut nodes) = (DebugInfo::new(&module.lines), super::NewNodes::default());
    for function in &mut module.functions {
        let own = subprogram(function, &info);
        let Some(own) = own.filter(|node| info.file_of(node).is_some_and(is_users)) else {
            continue;
        };
        let mut twin = |name: &str, of: &str, scope: &str| {
            let line = info.field(of, "line").unwrap_or("0");
            nodes.add(format!("!DILocalVariable(name: \"{name}\", scope: {scope}, line: {line})"))
        };
        let mut witnesses = vec![Vec::new(); function.blocks.len()];
        let frontiers = Frontiers::new(function);
        for variable in declared(function) {
            let name = info.field(variable.node, "name").unwrap_or_default().trim_matches('"');
            let Some(scope) = info.field(variable.node, "scope") else { continue };
            for block in
                frontiers.joins(variable.block, variable.writes.iter().map(|write| write.0))
            {
                let twin = twin(&format!("{JOIN}{name}"), variable.node, scope);
                witnesses[block].push(witness(&twin, block as u64, variable.declaration));
            }
        }
        let position = twin(POSITION, own, own);
        for (block, witnesses) in function.blocks.iter_mut().zip(witnesses) {
            let mut code = std::mem::take(&mut block.instructions).into_iter().peekable();
            block
                .instructions
                .extend(std::iter::from_fn(|| code.next_if(|at| at.opcode() == "phi")));
            block.instructions.extend(witnesses);
            let mut last = None;
            for found in code {
                let line = info.file_and_line(&found).filter(|_| !found.is_annotation());
                if let Some((_, line)) = line.filter(|&(_, line)| last.replace(line) != Some(line))
                {
                    block.instructions.push(witness(&position, line.into(), &found));
                }
                block.instructions.push(found);
            }
        }
    }
    nodes.add_to(module);
    module.additions.declare(DBG_VALUE);
}

/// Starts each run of annotations with one that gives `variable` its block and its index there.
pub fn number_runs(function: &mut Function, variable: &str) {
    for (number, block) in (0..).zip(&mut function.blocks) {
        for (index, found) in (0..).zip(std::mem::take(&mut block.instructions)) {
            if found.is_annotation()
                && !block.instructions.last().is_some_and(IrInstruction::is_annotation)
            {
                block.instructions.push(witness(variable, number << 32 | index, &found));
            }
            block.instructions.push(found);
        }
    }
}

/// Gives `variable` a value, at the location of the instruction `beside`.
fn witness(variable: &str, value: u64, beside: &IrInstruction) -> IrInstruction {
    let operands = format!("metadata i64 {value}, metadata {variable}, metadata !DIExpression()");
    let location = beside.attached("!dbg").unwrap_or_default();
    IrInstruction::parse(&format!("call void @llvm.dbg.value({operands}), !dbg {location}"))
}

/// The dominance frontier of each block.
struct Frontiers {
    dominators: Dominators<NodeIndex<usize>>,
    of: Vec<Vec<usize>>,
}

impl Frontiers {
    fn new(function: &Function) -> Self {
        let labels = function.blocks.iter().map(|block| block.label.as_str());
        let indices: HashMap<&str, usize> = labels.zip(0..).collect();
        // This edge makes the first block a node even if it is the only one.
        let mut edges = vec![(0, 0)];
        for (from, block) in function.blocks.iter().enumerate() {
            edges.extend(block.successors().map(|label| (from, indices[label])));
        }
        let dominators =
            dominators::simple_fast(&DiGraph::<(), (), usize>::from_edges(&edges), 0.into());
        let mut of = vec![Vec::new(); function.blocks.len()];
        for (from, to) in edges {
            let nearest = dominators.immediate_dominator(to.into());
            let above = dominators.dominators(from.into()).into_iter().flatten();
            for block in above.take_while(|&block| Some(block) != nearest) {
                of[block.index()].push(to);
            }
        }
        Self { dominators, of }
    }

    /// Where the values that are given in `writers` meet, after the block that `declares` them.
    fn joins(&self, declares: usize, writers: impl Iterator<Item = usize>) -> BTreeSet<usize> {
        let is_after = |block: usize| {
            let mut above = self.dominators.strict_dominators(block.into()).into_iter().flatten();
            above.any(|other| other.index() == declares)
        };
        let (mut joins, mut pending) = (BTreeSet::new(), Vec::from_iter(writers));
        while let Some(block) = pending.pop() {
            pending.extend(self.of[block].iter().filter(|&&to| is_after(to) && joins.insert(to)));
        }
        joins
    }
}
