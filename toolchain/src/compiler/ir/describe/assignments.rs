//! Finds what may change each variable, in IR as the front end made it.

use super::types::name_of;
use crate::compiler::ir::debug_info::DebugInfo;
use crate::compiler::ir::module::{Function, IrInstruction, Module};
use crate::compiler::ir::syntax::{names, value_of};
use std::collections::{BTreeSet, HashMap, HashSet};

/// A first and a last line.
type Span = (u32, u32);
const ANY_LINE: Span = (0, u32::MAX);

#[derive(Default)]
pub struct Assignments {
    /// For each kernel, by its name, the arguments that can always be read where the launch has put
    /// them. They are counted from 1.
    pub unchanged: HashMap<String, HashSet<usize>>,
    /// By a variable's name and line, since the optimiser numbers the nodes anew.
    spans: HashMap<(String, u32), BTreeSet<Span>>,
}

pub struct Declared<'a> {
    pub node: &'a str,
    pub declaration: &'a IrInstruction,
    /// The index of the block that declares it.
    pub block: usize,
    /// What may write to it after that, each with its block.
    pub writes: Vec<(usize, &'a IrInstruction)>,
    /// Whether its address is kept somewhere, so that anything may.
    escapes: bool,
}

fn key(info: &DebugInfo<'_>, variable: &str) -> (String, u32) {
    (name_of(info, variable), info.number(variable, "line").unwrap_or(0))
}

impl Assignments {
    pub fn new(module: &Module) -> Self {
        let (info, kernels) = (DebugInfo::new(&module.lines), module.kernels());
        let mut all = Self::default();
        for function in &module.functions {
            let (variables, loops) = (declared(function), loops(function, &info));
            for variable in &variables {
                let spans = all.spans.entry(key(&info, variable.node)).or_default();
                spans.extend(variable.escapes.then_some(ANY_LINE));
                for (_, line) in variable.writes.iter().filter_map(|(_, at)| info.file_and_line(at))
                {
                    // To pass the start or the end of a loop is to pass all that it assigns.
                    let around =
                        loops.iter().filter(|&&(first, last)| (first..=last).contains(&line));
                    let ends = around.flat_map(|&(first, last)| [first, last]);
                    spans.extend(ends.chain([line]).map(|line| (line, line)));
                }
            }
            if kernels.contains(function.name()) {
                let unchanged = variables.iter().filter(|found| found.writes.is_empty());
                let numbers = unchanged.filter_map(|found| info.number(found.node, "arg"));
                all.unchanged.insert(function.name().to_owned(), numbers.collect());
            }
        }
        all
    }

    /// The lines that may change a variable.
    pub fn spans(&self, info: &DebugInfo<'_>, variable: &str) -> Vec<Span> {
        self.spans.get(&key(info, variable)).into_iter().flatten().copied().collect()
    }
}

fn loops(function: &Function, info: &DebugInfo<'_>) -> Vec<Span> {
    let extents = function.blocks.iter().filter_map(|block| info.loop_extent(block.terminator()));
    extents.map(|(start, end)| (start.0, end.0)).collect()
}

/// The variables of `function`.
pub fn declared(function: &Function) -> Vec<Declared<'_>> {
    let mut variables = Vec::<Declared<'_>>::new();
    // For each pointer into a variable, that variable's index.
    let mut targets = HashMap::<&str, usize>::new();
    for (block, code) in function.blocks.iter().enumerate() {
        for found in &code.instructions {
            if let Some(annotation) = found.annotation() {
                targets.insert(value_of(annotation.operand), variables.len());
                let (node, writes) = (annotation.variable, Vec::new());
                variables.push(Declared {
                    node,
                    declaration: found,
                    block,
                    writes,
                    escapes: false,
                });
                continue;
            }
            for pointer in names(&found.text, b'%').map(|at| &found.text[at]) {
                let Some(&index) = targets.get(pointer) else { continue };
                match access(found, pointer) {
                    Access::Reads => {}
                    Access::Derives => _ = targets.insert(&found.result, index),
                    access => {
                        variables[index].writes.push((block, found));
                        variables[index].escapes |= access == Access::Keeps;
                    }
                }
            }
        }
    }
    variables
}

/// What an instruction does with a pointer.
#[derive(PartialEq)]
enum Access {
    Reads,
    Derives,
    Writes,
    Keeps,
}

fn access(found: &IrInstruction, pointer: &str) -> Access {
    let is_it = |operand: &&str| value_of(operand) == pointer;
    match (found.opcode(), found.call()) {
        ("load", _) => Access::Reads,
        ("getelementptr" | "bitcast" | "addrspacecast", _) => Access::Derives,
        ("store", _) if !is_it(&found.operands()[0]) => Access::Writes,
        (_, Some((callee, arguments))) => {
            let only_reads = callee.starts_with("@llvm.lifetime")
                || (callee.starts_with("@llvm.memcpy") && !is_it(&arguments[0]))
                // A `const` member function of its own.
                || (callee.starts_with("@_ZNK") && !arguments.iter().skip(1).any(is_it));
            if only_reads { Access::Reads } else { Access::Writes }
        }
        _ => Access::Keeps,
    }
}
