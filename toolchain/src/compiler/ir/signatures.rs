//! Reads the signatures of OpenCL's kernels from the metadata that clang gives them.

use super::module::{Function, Module};
use super::syntax::{split, take_type, value_of};
use crate::compiler::{KernelArgument, Signature};
use std::collections::HashMap;

pub fn read(module: &Module) -> Vec<Signature> {
    let tuples = module.lines.iter().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{"));
    let (tuples, kernels) = (tuples.collect(), module.kernels());
    let kernels = module.functions.iter().filter(|function| kernels.contains(function.name()));
    kernels.filter_map(|kernel| signature(kernel, &tuples)).collect()
}

fn signature(kernel: &Function, tuples: &HashMap<&str, &str>) -> Option<Signature> {
    let attached = |kind: &str| {
        let node = kernel.header.split_once(&format!(" !{kind} "))?.1.split(' ').next()?;
        let mut items = split(tuples.get(node)?, b',');
        items.retain(|item| !item.is_empty());
        Some(items)
    };
    let size = |kind: &str| -> Option<[u32; 3]> {
        let sizes = attached(kind)?.into_iter().filter_map(|size| value_of(size).parse().ok());
        sizes.collect::<Vec<_>>().try_into().ok()
    };
    let spaces = attached("kernel_arg_addr_space")?;
    let texts = ["name", "access_qual", "type", "base_type", "type_qual"]
        .map(|kind| attached(&format!("kernel_arg_{kind}")).unwrap_or_default());
    let argument = |(index, space): (usize, &&str)| {
        let [name, access, type_name, base_type, qualifiers] = texts
            .each_ref()
            .map(|texts| texts.get(index).unwrap_or(&"").replace(['!', '"', '\'', '\\'], ""));
        let space = match value_of(space) {
            "1" => "global",
            "2" => "constant",
            "3" => "local",
            _ => "private",
        };
        KernelArgument { name, space: space.into(), access, type_name, base_type, qualifiers }
    };
    let sizes = ["reqd_work_group_size", "work_group_size_hint"]
        .map(|kind| size(kind).map(|[x, y, z]| format!("{kind}({x},{y},{z})")));
    let hint = attached("vec_type_hint").and_then(|hint| vector_hint(&hint));
    Some(Signature {
        name: kernel.name()[1..].replace('"', ""),
        required_size: size("reqd_work_group_size"),
        attributes: sizes.into_iter().chain([hint]).flatten().collect(),
        arguments: spaces.iter().enumerate().map(argument).collect(),
    })
}

/// From a value of the type, such as `<4 x i32> undef`, and whether that is signed.
fn vector_hint(hint: &[&str]) -> Option<String> {
    let ty = take_type(hint.first()?).0.trim_matches(['<', '>']);
    let (length, element) = ty.split_once(" x ").unwrap_or(("", ty));
    let integers = [("i8", "char"), ("i16", "short"), ("i32", "int"), ("i64", "long")];
    let (sign, name) = match integers.iter().find(|known| known.0 == element) {
        Some((_, name)) => (if value_of(hint.get(1)?) == "0" { "u" } else { "" }, *name),
        None => ("", element),
    };
    Some(format!("vec_type_hint({sign}{name}{length})"))
}
