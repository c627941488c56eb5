//! Hides `__shared__` and `__device__` variables from the optimiser.
//!
//! It would take them for one thread's own. It reads both sides of `flag ? a : b`, as neither can
//! fault. And before version 16 it assumes that a barrier changes no variable whose address is
//! never taken (<https://github.com/llvm/llvm-project/issues/59632>). So while it runs, code uses
//! a stand-in for each, which is declared to be elsewhere or nowhere.

use super::module::{Function, IrInstruction, Module};
use super::syntax::{names, pointer_to, take_type};
use fermisim_isa::services::unset_variable;
use std::collections::HashMap;

const STAND_IN: &str = "@fermisim.variable.";
const GLOBAL_AND_SHARED: [&str; 2] = ["addrspace(1)", "addrspace(3)"];

/// The variables' names, by those of their stand-ins.
pub struct Hidden(HashMap<String, String>);

pub fn hide(module: &mut Module) -> Hidden {
    let (mut stand_ins, mut declarations, mut keepers) = (HashMap::new(), Vec::new(), Vec::new());
    for (number, variable) in module.variables().enumerate() {
        let (name, ty, space) = (variable.name, variable.ty, variable.space());
        let is_defined = !variable.qualifiers.contains(&"external");
        // A mark that is not needed must be free to go.
        let is_mark = unset_variable(&name[1..]).is_some();
        if is_defined && !is_mark && !variable.is_constant && GLOBAL_AND_SHARED.contains(&space) {
            let stand_in = format!("{STAND_IN}{number}");
            declarations.push(variable.declare_twin(&stand_in, "extern_weak"));
            // With no use left, the definition would be dropped.
            keepers.push(format!("{stand_in}.keeper = global {} {name}", pointer_to(ty, space)));
            stand_ins.insert(name.to_owned(), stand_in);
        }
    }
    module.rename_uses(|name| stand_ins.get(name).cloned());
    module.lines.extend(declarations.into_iter().chain(keepers));
    Hidden(stand_ins.into_iter().map(|(name, stand_in)| (stand_in, name)).collect())
}

pub fn restore(module: &mut Module, hidden: &Hidden) {
    module.functions.iter_mut().for_each(pin_choices);
    module.lines.retain(|line| !line.starts_with(STAND_IN));
    module.rename_uses(|name| hidden.0.get(name).cloned());
}

/// The back end too would read both sides of a choice between a local variable's address and one of
/// these. It does not if the address has another use, so it is given one that emits nothing.
fn pin_choices(function: &mut Function) {
    let private = function.private_pointers();
    for block in &mut function.blocks {
        let mut pins = Vec::new();
        for choice in block.instructions.iter().filter(|found| found.text.contains(STAND_IN)) {
            let values = match choice.opcode() {
                "select" => choice.operands()[1],
                "phi" => choice.operands()[0],
                _ => continue,
            };
            if names(&choice.text, b'%').any(|name| private.contains(&choice.text[name])) {
                let address = format!("{} {}", take_type(values).0, choice.result);
                pins.push(IrInstruction::parse(&format!(
                    r#"call void asm sideeffect "", "l"({address})"#
                )));
            }
        }
        let end = block.instructions.len() - 1;
        block.instructions.splice(end..end, pins);
    }
}
