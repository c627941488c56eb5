//! Lets other threads write through a `__restrict__` pointer.
//!
//! LLVM takes the qualifier to mean that nothing but this thread touches the memory, and so keeps
//! its contents in registers across `__syncthreads`.

use super::module::{Function, Module};
use super::syntax::{parentheses_around, split, take_type, value_of};
use std::collections::HashSet;

/// What may make another thread's stores visible: barriers, fences, and assembly that says so.
const SYNCHRONISING: [&str; 3] = ["@llvm.nvvm.bar", "@llvm.nvvm.membar", "~{memory}"];

const HARMLESS: &str = "nounwind willreturn inaccessiblememonly";

pub fn share_between_threads(module: &mut Module) {
    if module.functions.iter().all(|function| restricted(function).is_empty()) {
        return;
    }
    let affected =
        module.functions_reaching(|found| SYNCHRONISING.iter().any(|s| found.text.contains(s)));
    let called: HashSet<String> = module.callers().into_keys().map(String::from).collect();
    for function in module.functions.iter_mut().filter(|found| affected.contains(found.name())) {
        if called.contains(function.name()) {
            function.header = function.header.replace(" noalias ", " ");
        } else {
            // A kernel's pointers stay apart from each other if they only seem to escape. In a
            // function that would keep its caller's arrays out of registers.
            let escape =
                |pointer| format!(r#"call void asm sideeffect "", "l"({pointer}) {HARMLESS}"#);
            let escapes: Vec<String> = restricted(function).into_iter().map(escape).collect();
            function.prepend(&escapes);
        }
    }
}

/// The `__restrict__` parameters, each with its type.
fn restricted(function: &Function) -> Vec<String> {
    let header = &function.header;
    let after_name = header.find('@').unwrap_or(0) + function.name().len();
    let Some(list) = parentheses_around(header, after_name) else { return Vec::new() };
    let parameters = split(&header[list.start + 1..list.end - 1], b',').into_iter();
    let found = parameters.filter(|parameter| parameter.contains(" noalias "));
    found.map(|parameter| format!("{} {}", take_type(parameter).0, value_of(parameter))).collect()
}
