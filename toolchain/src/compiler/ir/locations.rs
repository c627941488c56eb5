//! Puts code that was inlined from a library's header on the user's line that called it.

use super::debug_info::DebugInfo;
use super::module::Module;
use std::collections::HashMap;

/// Tells the user's files from the others, by name.
pub type IsUsers<'a> = &'a dyn Fn(&str) -> bool;

/// The innermost of the calls at `location` that is in one of the user's files.
pub fn users_own<'a>(
    debug_info: &DebugInfo<'a>,
    location: &str,
    is_users: IsUsers<'_>,
) -> Option<&'a str> {
    debug_info.calls(location).find(|at| debug_info.file_of(at).is_some_and(is_users))
}

pub fn move_to_callers(module: &mut Module, is_users: IsUsers<'_>) {
    let (debug_info, mut callers) = (DebugInfo::new(&module.lines), HashMap::new());
    let instructions = module.functions.iter_mut().flat_map(|code| code.instructions_mut());
    // An annotation must stay in the function that declares its variable.
    for instruction in instructions.filter(|found| !found.is_annotation()) {
        let Some(own) = instruction.attached("!dbg") else { continue };
        let look_up = || users_own(&debug_info, own, is_users);
        if let Some(caller) = *callers.entry(own.to_owned()).or_insert_with(look_up) {
            instruction.set_location(caller);
        }
    }
}
