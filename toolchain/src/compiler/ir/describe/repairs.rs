//! Adds to optimised IR what LLVM has forgotten to say of variables, or is about to.

use super::Writer;
use super::doubts::Doubts;
use super::scopes::VariableId;
use crate::compiler::ir::debug_info::Annotation;
use crate::compiler::ir::module::{Block, Function, IrInstruction};
use crate::compiler::ir::syntax::{split, take_type, value_of};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The last annotation of each variable in a block.
type Latest<'a> = BTreeMap<VariableId, (&'a IrInstruction, Annotation<'a>)>;

impl Writer<'_, '_> {
    /// Has each witness of a join say that its variable's value is gone, before the annotations
    /// beside it say what is left.
    pub(super) fn end_values_at_joins(&self, function: &mut Function) {
        let all = function.instructions().filter_map(|found| self.identify(found));
        let in_memory: HashSet<_> =
            all.filter(|(_, at)| at.is_declaration).map(|(id, _)| id).collect();
        let both = |a: &IrInstruction, b: &IrInstruction| a.is_annotation() && b.is_annotation();
        for run in
            function.blocks.iter_mut().flat_map(|block| block.instructions.chunk_by_mut(both))
        {
            let all = run.iter().filter_map(|found| self.identify(found));
            let wholly = all.filter(|(_, at)| !at.expression.contains("_fragment"));
            let renewed: HashSet<_> = wholly.map(|(id, _)| id).collect();
            for index in 0..run.len() {
                let witness = run[index].annotation();
                let Some(&node) = witness.and_then(|at| self.source.witnessed.get(at.variable))
                else {
                    continue;
                };
                let id = run[index].attached("!dbg").and_then(|at| self.scopes.variable(node, at));
                if id.is_some_and(|id| !renewed.contains(&id) && !in_memory.contains(&id)) {
                    let gone = run[index].annotation().map(|at| at.as_value("i64 undef", node));
                    run[index].text = gone.unwrap_or_default();
                    run[..=index].rotate_right(1);
                }
            }
        }
    }

    /// In a loop with `s >>= 1`, the optimiser moves the shift below the `phi`. It then says what `s`
    /// is on each way there, but not after.
    pub(super) fn follow_phis(&self, function: &mut Function) {
        let latest: HashMap<&str, Latest<'_>> = function
            .blocks
            .iter()
            .map(|block| (block.label.as_str(), self.latest(block)))
            .collect();
        let phis =
            |block: &Block| block.instructions.iter().take_while(|at| at.opcode() == "phi").count();
        let added = function.blocks.iter().map(|block| {
            let own = block.instructions[..phis(block)].iter();
            own.flat_map(|phi| annotations_of(phi, &latest)).collect()
        });
        let added: Vec<Vec<IrInstruction>> = added.collect();
        for (block, annotations) in function.blocks.iter_mut().zip(added) {
            let start = phis(block);
            block.instructions.splice(start..start, annotations);
        }
    }

    /// The back end joins a load to its only use if that widens it, and forgets the narrow value.
    pub(super) fn follow_widened_loads(&self, function: &mut Function) {
        let doubts = Doubts::new(function);
        let mut added = Vec::new();
        for (number, block) in function.blocks.iter().enumerate() {
            let mut latest = Latest::new();
            for (index, found) in block.instructions.iter().enumerate() {
                latest.extend(self.identify(found).map(|(id, said)| (id, (found, said))));
                let Some((narrow, wide)) = doubts.widened_load(found) else { continue };
                for (instruction, said) in latest.values() {
                    if said.operand == narrow && said.expression == "!DIExpression()" {
                        let text =
                            said.as_value(&format!("{wide} {}", found.result), said.variable);
                        added.push((
                            number,
                            index + 1,
                            IrInstruction { text, ..(*instruction).clone() },
                        ));
                    }
                }
            }
        }
        for (block, index, annotation) in added.into_iter().rev() {
            function.blocks[block].instructions.insert(index, annotation);
        }
    }

    fn latest<'a>(&self, block: &'a Block) -> Latest<'a> {
        let identify =
            |found| self.identify(found).map(|(id, annotation)| (id, (found, annotation)));
        block.instructions.iter().filter_map(identify).collect()
    }
}

/// For each variable that is the same expression of what each way brings to `phi`.
fn annotations_of(phi: &IrInstruction, latest: &HashMap<&str, Latest<'_>>) -> Vec<IrInstruction> {
    let (ty, ways) = take_type(phi.text.trim_start_matches("phi "));
    let way = |text| {
        let (value, label) = str::trim_matches(text, ['[', ']', ' ']).rsplit_once(", ")?;
        // The first block has its number only here.
        Some((value, latest.get(label).or(latest.get(""))?))
    };
    let ways: Vec<_> =
        split(ways, b',').into_iter().map(way).collect::<Option<_>>().unwrap_or_default();
    let mut annotations = Vec::new();
    for (id, (instruction, first)) in ways.first().into_iter().flat_map(|&(_, said)| said) {
        let agrees = |&(value, said): &(&str, &Latest<'_>)| {
            said.get(id).is_some_and(|(_, other)| {
                other.expression == first.expression && value_of(other.operand) == value
            })
        };
        if first.expression.ends_with("DW_OP_stack_value)") && ways.iter().all(agrees) {
            let text = first.as_value(&format!("{ty} {}", phi.result), first.variable);
            annotations.push(IrInstruction { text, ..(*instruction).clone() });
        }
    }
    annotations
}
