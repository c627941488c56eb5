//! Keeps the optimiser from reading memory that the program does not read.
//!
//! To save a branch, LLVM makes a guarded load unconditional if it cannot fault. The checkers
//! would then accuse correct code of a race, or of reading what was never written.
//! `variables.rs` takes care of shared and global variables, and this of references and the stack.

use super::module::{Function, Module};
use super::syntax::split;
use std::collections::{HashMap, HashSet};

/// LLVM speculates no load in a function that a sanitiser will watch. None is run.
const WATCHED: &str = "sanitize_address";

pub fn forbid(module: &mut Module, is_checked: bool) {
    let watched = with_local_memory(module, is_checked);
    for line in module.lines.iter_mut().filter(|line| line.starts_with("declare ")) {
        retract_promises(line);
    }
    for function in &mut module.functions {
        // Our library's inner functions are inlined before they meet a program's values.
        if !function.name().contains("__fermisim") {
            retract_promises(&mut function.header);
        }
        let mut words = split(&function.header, b' ');
        if let Some(attributes) = words.iter().position(|word| word.starts_with('#'))
            && watched.contains(function.name())
        {
            words.insert(attributes, WATCHED);
            function.header = words.join(" ");
        }
        for call in function.instructions_mut().filter(|found| found.opcode() == "call") {
            retract_promises(&mut call.text);
        }
    }
}

/// The functions that may keep variables in memory, and all that may be inlined with them: LLVM
/// joins no watched function to an unwatched one, unless it is forced to. Those that may give a
/// variable's address to a virtual function count only if the code `is_checked`.
fn with_local_memory(module: &Module, is_checked: bool) -> HashSet<String> {
    let entries = module.lines.iter().filter_map(|line| line.split_once(" = "));
    let definitions: HashMap<&str, &str> =
        entries.map(|(name, value)| (name.trim_start_matches("attributes "), value)).collect();
    let is = |function: &Function, attribute: &str| {
        let mut groups = function.header.split(' ').filter(|word| word.starts_with('#'));
        groups.any(|group| definitions.get(group).is_some_and(|list| list.contains(attribute)))
    };
    let functions: HashMap<&str, &Function> =
        module.functions.iter().map(|f| (f.name(), f)).collect();
    let (mut pending, mut neighbours) = (Vec::new(), HashMap::<&str, Vec<&str>>::new());
    for (&name, function) in &functions {
        let mut needs_memory =
            is(function, "noinline") && !function.header.contains(" ptx_kernel ");
        for instruction in function.instructions() {
            needs_memory |= instruction.opcode() == "alloca"
                && has_array(instruction.operands()[0], &definitions);
            let Some((callee, _)) = instruction.call() else {
                let is_indirect =
                    instruction.opcode() == "call" && !instruction.text.contains(" asm ");
                needs_memory |= is_checked && is_indirect;
                continue;
            };
            needs_memory |= callee == name;
            neighbours.entry(callee).or_default().push(name);
            if functions.get(callee).is_some_and(|callee| !is(callee, "alwaysinline")) {
                neighbours.entry(name).or_default().push(callee);
            }
        }
        pending.extend(needs_memory.then_some(name));
    }
    let mut found = HashSet::new();
    while let Some(name) = pending.pop() {
        if found.insert(name.to_owned()) {
            pending.extend(neighbours.get(name).into_iter().flatten());
        }
    }
    found
}

/// Whether the type that `text` declares is an array, or a structure that holds one.
fn has_array(text: &str, types: &HashMap<&str, &str>) -> bool {
    let inside = text.trim_start_matches("type ").trim_matches(['<', '{', '}', '>']);
    // Before clang 15 a pointer's type names what it points to.
    split(inside, b',').into_iter().filter(|member| !member.ends_with('*')).any(|member| {
        member.starts_with('[') || types.get(member).is_some_and(|ty| has_array(ty, types))
    })
}

/// The front end promises of arguments and results that a reference can be read whatever the
/// guard around its use, and that no path passes on a variable which it has not set.
fn retract_promises(text: &mut String) {
    *text = text.replace(" noundef", "");
    for attribute in [" dereferenceable(", " dereferenceable_or_null("] {
        while let Some(start) = text.find(attribute)
            && let Some(length) = text[start..].find(')')
        {
            text.replace_range(start..=start + length, "");
        }
    }
}
