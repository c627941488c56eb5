//! Puts code that was inlined from a library's header on the user's line that called it.

use super::debug_info::DebugInfo;
use super::module::Module;
use std::collections::HashMap;

/// `is_users` tells the user's files from the others.
pub fn move_to_callers(module: &mut Module, is_users: &dyn Fn(&str) -> bool) {
    let debug_info = DebugInfo::new(&module.lines);
    let mut verdicts = HashMap::new();
    let mut is_users = |file| *verdicts.entry(file).or_insert_with(|| is_users(file));
    let mut callers = HashMap::<String, Option<&str>>::new();
    for instruction in module.functions.iter_mut().flat_map(|f| f.instructions_mut()) {
        // A variable's location must stay in the function that declares it.
        let is_code = !instruction.text.contains("@llvm.dbg.");
        let Some(own) = instruction.attached("!dbg").filter(|_| is_code) else { continue };
        let caller = *callers.entry(own.to_owned()).or_insert_with(|| {
            debug_info.calls(own).find(|&at| debug_info.file_of(at).is_some_and(&mut is_users))
        });
        if let Some(caller) = caller.filter(|&caller| caller != own) {
            instruction.set_location(caller);
        }
    }
}
