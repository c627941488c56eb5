//! For `-G`: keeps each of the user's variables in memory, and their lines in order.
//!
//! The optimiser still runs, so that libraries stay quick and arithmetic is fused as ever. It only
//! has to store each value that a variable is given, and can move no store past a line's *anchor*:
//! an instruction that does nothing, where the debugger stops.

use super::debug_info::{Annotation, DBG_VALUE, DebugInfo};
use super::describe::Assignments;
use super::locations::IsUsers;
use super::module::{Block, Function, IrInstruction, Module};
use super::syntax::{names, value_of};
use std::collections::{HashMap, HashSet};

/// It seems to read all memory, but to change none. Two with the same text might be merged.
fn anchor(line: u32) -> String {
    let call = format!(r#"call void asm sideeffect "pmevent 0; // {line}", ""()"#);
    call + " nounwind readonly convergent nomerge"
}

pub fn variables_and_lines(module: &mut Module, assignments: &Assignments, is_users: IsUsers<'_>) {
    let info = DebugInfo::new(&module.lines);
    for function in &mut module.functions {
        let mut files = function.instructions().filter_map(|found| info.file_and_line(found));
        if files.next().is_some_and(|(file, _)| is_users(file)) {
            drop(files);
            add_anchors(function, &info);
            declare_again_at_end(function);
            let unchanged = assignments.unchanged.get(function.name()).cloned().unwrap_or_default();
            let is_kept =
                |node: &str| info.number(node, "arg").is_none_or(|n| !unchanged.contains(&n));
            pin_variables(function, is_kept);
        }
    }
    module.additions.declare(DBG_VALUE);
}

/// An early `return` comes to the closing brace too, and has passed only some of the declarations.
fn declare_again_at_end(function: &mut Function) {
    let [_, middle @ .., last] = &mut function.blocks[..] else { return };
    let code = middle.iter().flat_map(|block| &block.instructions);
    let phis = last.instructions.iter().take_while(|found| found.opcode() == "phi").count();
    last.instructions.splice(phis..phis, code.filter(|found| found.is_annotation()).cloned());
}

/// Follows all that may write to a variable with something that seems to read it.
fn pin_variables(function: &mut Function, is_kept: impl Fn(&str) -> bool) {
    // For each pointer, the variables that it may point into, with their types.
    let mut targets = HashMap::<String, Vec<String>>::new();
    for instruction in function.instructions_mut() {
        let Some(found) = instruction.annotation() else { continue };
        let address = value_of(found.operand);
        if found.is_declaration && is_kept(found.variable) && address.starts_with('%') {
            targets.insert(address.to_owned(), vec![found.operand.to_owned()]);
            // The optimiser would replace a declaration with annotations of the values stored.
            instruction.text = found.as_value(found.operand, found.variable);
        }
    }
    for block in &mut function.blocks {
        for found in std::mem::take(&mut block.instructions) {
            let mentioned = names(&found.text, b'%').filter_map(|at| targets.get(&found.text[at]));
            let mut reached: Vec<String> = mentioned.flatten().cloned().collect();
            reached.sort();
            reached.dedup();
            if found.opcode() != "load" && !found.result.is_empty() && !reached.is_empty() {
                targets.entry(found.result.clone()).or_insert(reached.clone());
            }
            let may_write = matches!(found.opcode(), "store" | "call" | "atomicrmw" | "cmpxchg");
            block.instructions.push(found);
            block.instructions.extend(reached.iter().filter(|_| may_write).map(|to| pin(to)));
        }
    }
}

fn pin(pointer: &str) -> IrInstruction {
    let (ty, address) = pointer.rsplit_once(' ').unwrap_or_default();
    let call = format!(r#"call void asm sideeffect "", "l"({ty} nocapture readonly {address})"#);
    IrInstruction::parse(&(call + " nounwind readonly"))
}

fn add_anchors(function: &mut Function, info: &DebugInfo<'_>) {
    let line = |found: &IrInstruction| info.file_and_line(found).filter(|_| !found.is_annotation());
    // For each block, the lines that the blocks before it end on.
    let mut lines_before = HashMap::<String, HashSet<_>>::new();
    for block in &function.blocks {
        let is_loop_of_one_line =
            info.loop_extent(block.terminator()).is_some_and(|(start, end)| start.0 == end.0);
        let last = block.instructions.iter().rev().find_map(line).filter(|_| !is_loop_of_one_line);
        for label in block.successors() {
            lines_before.entry(label.to_owned()).or_default().insert(last);
        }
    }
    for block in &mut function.blocks {
        let before = lines_before.remove(&block.label).unwrap_or_default();
        let continued = before.iter().flatten().copied().filter(|_| before.len() == 1);
        anchor_block(block, continued.collect(), info);
    }
}

/// Anchors the first instruction of each line but those that are `met` already.
fn anchor_block<'a>(block: &mut Block, mut met: HashSet<(&'a str, u32)>, info: &'a DebugInfo<'_>) {
    for found in std::mem::take(&mut block.instructions) {
        let (line, is_code) =
            (info.file_and_line(&found), found.opcode() != "phi" && !found.is_annotation());
        if let Some((_, number)) = line.filter(|&line| is_code && met.insert(line)) {
            let metadata =
                found.attached("!dbg").map(|at| format!(", !dbg {at}")).unwrap_or_default();
            // A variable that this line declares comes to be after its anchor.
            let is_on_line = |earlier: &&IrInstruction| {
                let is_local =
                    |declared: Annotation<'_>| info.field(declared.variable, "arg").is_none();
                earlier.annotation().is_some_and(is_local) && info.file_and_line(earlier) == line
            };
            let declared = block.instructions.iter().rev().take_while(is_on_line).count();
            let anchor = IrInstruction { result: String::new(), text: anchor(number), metadata };
            block.instructions.insert(block.instructions.len() - declared, anchor);
        }
        block.instructions.push(found);
    }
}
