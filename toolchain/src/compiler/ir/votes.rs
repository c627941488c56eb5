//! Keeps each vote on its own side of a branch.
//!
//! LLVM makes one call of two that start or end both sides of a branch. For a thread that changes
//! nothing, but a vote then counts the lanes of the other side too.

use super::module::{IrInstruction, Module};

/// What answers by which lanes run it together, as assembly or as an intrinsic.
const VOTING: [&str; 2] = ["vote.", "activemask"];

pub fn keep_apart(module: &mut Module) {
    let votes = |found: &IrInstruction| {
        let is_primitive = found.text.contains(" asm ") || found.text.contains("@llvm.nvvm.");
        found.opcode() == "call" && is_primitive && VOTING.iter().any(|s| found.text.contains(s))
    };
    // Calls are merged before they are inlined, too.
    let voters = module.functions_reaching(votes);
    for found in module.functions.iter_mut().flat_map(|function| function.instructions_mut()) {
        if votes(found) || found.call().is_some_and(|(callee, _)| voters.contains(callee)) {
            found.text.push_str(" nomerge");
        }
    }
}
