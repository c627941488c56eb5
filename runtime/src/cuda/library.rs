//! CUDA's part of the C library that programs link to. It holds no logic: it sends each call
//! to the simulator.

use super::calls::{argument_count, names, plain_name};
use crate::server::NAME_BYTES;
use fermisim_toolchain::compiler::header;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

/// The major version of CUDA whose calls our own headers declare.
pub const OWN_ABI: u32 = 4;

const CALLS: &str = concat!(include_str!("../../shim/calls.c"), include_str!("../../shim/later.c"));

/// Headers whose calls link and fail by name when they are made, each with the type that they return.
const DECLARED_ONLY: [(&str, &str); 2] =
    [("fermisim/unimplemented.h", "cudaError_t "), ("cufft.h", "cufftResult ")];

/// The name that stands before the first parenthesis of each line that starts with `start`.
fn functions(source: &'static str, start: &'static str) -> impl Iterator<Item = &'static str> {
    let heads = source.lines().filter_map(move |line| line.strip_prefix(start)?.split_once('('));
    heads.filter_map(|(head, _)| head.rsplit([' ', '*']).next())
}

/// What our headers call the calls that take a stream, when each thread has a default one.
fn per_thread_names() -> impl Iterator<Item = &'static str> {
    let lines = header("fermisim/per_thread.h").lines();
    lines.filter_map(|line| line.strip_prefix("#pragma redefine_extname ")?.rsplit(' ').next())
}

fn is_written_in_c(name: &str) -> bool {
    static WRITTEN: LazyLock<BTreeSet<&str>> =
        LazyLock::new(|| functions(CALLS, "EXPORT ").collect());
    WRITTEN.contains(name)
}

/// Whether every build of the library has `name`, and it does what it says.
pub fn implements(name: &str) -> bool {
    is_written_in_c(name) || names().any(|known| known == name)
}

/// Its source. It has `missing` too: each as another name of a call that we have, or else as a call
/// that fails by name.
pub fn shim(missing: &[String]) -> String {
    let as_macro = |list: &str| list.replace('\n', " ");
    let mut source = format!(
        "#define RUNTIME_ERRORS {}\n#define DRIVER_ERRORS {}\n{CALLS}",
        as_macro(header("fermisim/runtime_errors.inc")),
        as_macro(header("fermisim/driver_errors.inc")),
    );
    let is_identifier = |name: &&String| {
        name.len() < NAME_BYTES
            && name.starts_with(['c', '_'])
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let mut names: BTreeSet<String> = names().collect();
    names.extend(missing.iter().filter(is_identifier).cloned());
    names.extend(
        DECLARED_ONLY
            .iter()
            .flat_map(|(file, result)| functions(header(file), result))
            .map(Into::into),
    );
    names.extend(per_thread_names().map(Into::into));
    for name in names.iter().filter(|name| !is_written_in_c(name)) {
        _ = writeln!(source, "{}", definition(name));
    }
    source
}

fn definition(name: &str) -> String {
    let plain = plain_name(name);
    if is_written_in_c(plain) {
        return format!("EXPORT __typeof({plain}) {name} __attribute__((alias(\"{plain}\")));");
    }
    // An `int` arrives in a register or stack slot of its own, so every argument can be a word.
    let count = argument_count(name).max(1);
    let list =
        |prefix: &str| (0..count).map(|n| format!("{prefix}a{n}")).collect::<Vec<_>>().join(", ");
    let api = if name.starts_with("cuda") { "RUNTIME" } else { "DRIVER" };
    format!("EXPORT int {name}({}) {{ return {api}(\"{name}\", {}); }}", list("word "), list(""))
}
