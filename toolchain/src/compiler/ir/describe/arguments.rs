//! Finds the arguments of kernels that are never changed, in IR as the front end made it. Those can
//! always be read where the launch has put them.

use crate::compiler::ir::debug_info::DebugInfo;
use crate::compiler::ir::module::{Function, IrInstruction, Module};
use crate::compiler::ir::syntax::{names, value_of};
use std::collections::{HashMap, HashSet};

/// For each kernel, by its name, the numbers of those arguments. They are counted from 1.
pub type Unchanged = HashMap<String, HashSet<usize>>;

pub fn unchanged(module: &Module) -> Unchanged {
    let (debug_info, kernels) = (DebugInfo::new(&module.lines), module.kernels());
    let of_kernel = |kernel: &Function| {
        let annotations = kernel.instructions().filter_map(IrInstruction::annotation);
        let numbers = annotations.filter_map(|found| {
            let number = debug_info.number(found.variable, "arg")?;
            (!may_change(kernel, value_of(found.operand))).then_some(number)
        });
        (kernel.name().to_owned(), numbers.collect())
    };
    module.functions.iter().filter(|code| kernels.contains(code.name())).map(of_kernel).collect()
}

/// Whether anything may write to the variable at `address`, once it has its first value.
fn may_change(function: &Function, address: &str) -> bool {
    let mut pointers = HashSet::from([address]);
    let is_declaration = |found: &&IrInstruction| {
        found.annotation().is_some_and(|annotation| value_of(annotation.operand) == address)
    };
    for found in function.instructions().skip_while(|found| !is_declaration(found)) {
        let mentions = |text: &str| names(text, b'%').any(|name| pointers.contains(&text[name]));
        if found.is_annotation() || !mentions(&found.text) {
            continue;
        }
        match (found.opcode(), found.call()) {
            ("load", _) => {}
            ("getelementptr" | "bitcast" | "addrspacecast", _) => {
                _ = pointers.insert(&found.result)
            }
            (_, Some((callee, arguments))) if callee.starts_with("@llvm.memcpy") => {
                if mentions(arguments[0]) {
                    return true;
                }
            }
            // A `const` member function of its own.
            (_, Some((callee, arguments)))
                if callee.starts_with("@_ZNK") && !arguments[1..].iter().any(|a| mentions(a)) => {}
            _ => return true,
        }
    }
    false
}
