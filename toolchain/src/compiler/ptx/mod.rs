//! Finishes the PTX that clang writes.

mod doubles;
mod lines;
mod repairs;
mod target;

use super::BuildOptions;

/// The module that `options` ask for. `is_users` tells the user's files from those of headers.
pub fn finish(ptx: &str, is_users: impl Fn(&str) -> bool, options: &BuildOptions) -> String {
    let tidied = lines::keep_users(&tidy(&repairs::repair(ptx), options), is_users);
    let named = target::name(tidied, options);
    // See `__managed__` in `host_defines.h`.
    let marked =
        named.replace(".global .align 65536 ", ".global .attribute(.managed) .align 4096 ");
    doubles::demote(marked, options)
}

/// `ptx` without comments, and with what `options` ask of ptxas.
fn tidy(ptx: &str, options: &BuildOptions) -> String {
    let mut tidied = String::new();
    let (mut is_in_kernel_head, mut is_in_call) = (false, false);
    for line in ptx.lines() {
        let line = if line.contains('"') { line } else { line.split("//").next().unwrap_or(line) };
        // clang 14 puts these even between the lines of a call.
        if is_debug_label(line) || (is_in_call && operands(line, ".loc").is_some()) {
            continue;
        }
        let starts_call =
            line.split_whitespace().next().is_some_and(|w| w == "call" || w == "call.uni");
        is_in_call = (is_in_call || starts_call) && !line.contains(';');
        is_in_kernel_head |= line.split_whitespace().take(2).any(|word| word == ".entry");
        // A kernel's own `__launch_bounds__` win over `-maxrregcount`.
        is_in_kernel_head &= !line.starts_with(".maxntid") && !line.starts_with(".maxnreg");
        if line.starts_with('{') && std::mem::take(&mut is_in_kernel_head) {
            tidied.extend(options.max_registers.map(|limit| format!(".maxnreg {limit}\n")));
        }
        if options.bypass_l1 && options.features().l1_cache && is_plain_global_load(line) {
            tidied.extend([&line.replacen("ld.global.", "ld.global.cg.", 1), "\n"]);
        } else if !line.trim().is_empty() {
            tidied.extend([line.trim_end(), "\n"]);
        }
    }
    tidied
}

/// Whether `line` is a label that only a debugger's tables would refer to.
fn is_debug_label(line: &str) -> bool {
    let name = line
        .trim_end()
        .strip_suffix(':')
        .and_then(|name| name.strip_prefix("$L__").or(name.strip_prefix('L')));
    let stem = name.map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()));
    matches!(stem, Some("tmp" | "func_begin" | "func_end"))
}

/// Whether `line` loads from global memory, and names no cache operator.
fn is_plain_global_load(line: &str) -> bool {
    let rest = line.trim_start().strip_prefix("ld.global.");
    rest.is_some_and(|rest| rest.starts_with(['b', 'f', 's', 'u', 'v']))
}

fn operands<'a>(line: &'a str, directive: &str) -> Option<std::str::SplitWhitespace<'a>> {
    let mut words = line.split_whitespace();
    (words.next()? == directive).then_some(words)
}
