//! OpenCL's part of the C library that programs call. It sends each call to the simulator.

use super::calls::API;
use std::fmt::Write;

/// The calls in the order of the `cl_khr_icd` extension's table, as Khronos's `cl_icd.h` has it.
const DISPATCH_ORDER: &str = include_str!("dispatch_order.txt");
/// The calls that `opencl.c` has.
const WRITTEN_IN_C: [&str; 2] =
    ["clGetExtensionFunctionAddress", "clGetExtensionFunctionAddressForPlatform"];

#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    /// The program is linked with our calls.
    Direct,
    /// The system's `libOpenCL` has the calls, and finds ours in a table.
    ThroughLoader,
}

pub fn shim(linkage: Linkage) -> String {
    let names: Vec<&str> = DISPATCH_ORDER.split_whitespace().collect();
    let (count, by_hand) = (names.len(), include_str!("../../shim/opencl.c"));
    let mut source = format!("#define OPENCL_CALLS {count}\n{by_hand}");
    for name in names.iter().filter(|name| !WRITTEN_IN_C.contains(name)) {
        _ = writeln!(source, "{}", definition(name));
    }
    let list = |entry: fn(&&str) -> String| names.iter().map(entry).collect::<String>();
    let (functions, named) = (
        list(|name| format!("own_{name},\n")),
        list(|name| format!("{{\"{name}\", own_{name}}},\n")),
    );
    _ = writeln!(source, "static void *const opencl_dispatch[OPENCL_CALLS] = {{{functions}}};");
    _ = writeln!(
        source,
        "static const struct opencl_call opencl_calls[OPENCL_CALLS] = {{{named}}};"
    );
    let exported = match linkage {
        Linkage::Direct => names.iter().map(|&name| (name, name)).collect(),
        Linkage::ThroughLoader => {
            vec![("clIcdGetPlatformIDsKHR", "clGetPlatformIDs"), (WRITTEN_IN_C[0], WRITTEN_IN_C[0])]
        }
    };
    // They are weak, since a program that opens the loader itself may have pointers of these names.
    for (name, own) in exported {
        let alias = format!("__attribute__((weak, alias(\"own_{own}\")))");
        _ = writeln!(source, "EXPORT __typeof(own_{own}) {name} {alias};");
    }
    source
}

/// An `int` arrives in a register or stack slot of its own, so every argument can be a word.
fn definition(name: &str) -> String {
    let is_maker = API.makers.contains(name);
    let count = API.table.get(name).map_or(0, |entry| entry.argument_count) - usize::from(is_maker);
    let list = |prefix: &str| {
        (0..count.max(1)).map(|n| format!("{prefix}a{n}")).collect::<Vec<_>>().join(", ")
    };
    let (parameters, arguments) = (list("word "), list(""));
    match name {
        "clSVMAlloc" => {
            format!("static word own_{name}(void) {{ FORWARD(\"{name}\", 0); return 0; }}")
        }
        _ if is_maker => format!(
            "static word own_{name}({parameters}, int *code) {{ word made = 0; \
             int status = FORWARD(\"{name}\", (word)&made, {arguments}); \
             return made_or_failed(made, status, code); }}"
        ),
        _ => format!(
            "static int own_{name}({parameters}) {{ return FORWARD(\"{name}\", {arguments}); }}"
        ),
    }
}
