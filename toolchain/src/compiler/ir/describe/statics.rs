//! The variables that stay in one place: in shared, constant or device memory, or nowhere, as
//! constants.

use super::types::{Types, name_of};
use crate::compiler::ir::debug_info::DebugInfo;
use crate::compiler::ir::locations::IsUsers;
use crate::compiler::ir::module::{Module, Variable as Global};
use crate::description::{Formula, Home, Step, Type, Variable};
use regex_lite::Regex;
use std::collections::HashMap;

/// A variable, as far as it is the same in every function's description.
pub struct Static<'a> {
    name: String,
    ty: Declared<'a>,
    place: Place,
    /// The function that declares it.
    pub owner: Option<&'a str>,
}

enum Declared<'a> {
    Node(&'a str),
    /// A dynamic shared array, by the node of its elements' type, or by that type.
    Unsized(Result<&'a str, Type>),
}

enum Place {
    Symbol(String),
    Constant(u64),
}

pub fn constant(name: String, ty: Type, value: u64) -> Variable {
    let home = Home::Fixed(Formula { steps: vec![Step::Constant(value)], is_address: false });
    Variable { name, ty, line: 0, is_argument: false, changed_at: Vec::new(), home }
}

impl Static<'_> {
    /// Adds its symbol to `symbols`.
    pub fn describe<'a>(&'a self, types: &mut Types<'a>, symbols: &mut Vec<String>) -> Variable {
        let ty = match &self.ty {
            Declared::Node(node) => types.in_field(node, "type"),
            Declared::Unsized(element) => {
                let of = element.clone().map_or_else(|ty| ty, |node| types.of(node));
                Type::Array { of: of.into(), len: None }
            }
        };
        match &self.place {
            &Place::Constant(value) => constant(self.name.clone(), ty, value),
            Place::Symbol(symbol) => {
                let steps = vec![Step::Symbol(symbols.len())];
                symbols.push(symbol.clone());
                let home = Home::Fixed(Formula { steps, is_address: true });
                Variable {
                    name: self.name.clone(),
                    ty,
                    line: 0,
                    is_argument: false,
                    changed_at: Vec::new(),
                    home,
                }
            }
        }
    }
}

/// Those that the user's files declare.
pub fn all<'a>(module: &Module, info: &DebugInfo<'a>, is_users: IsUsers<'_>) -> Vec<Static<'a>> {
    let symbol = |global: &Global<'_>| global.name[1..].trim_matches('"').replace('.', "_$_");
    let annotated = |global: Global<'_>| {
        Some((global.rest.rsplit_once("!dbg ")?.1.to_owned(), symbol(&global)))
    };
    let symbols: HashMap<String, String> = module.variables().filter_map(annotated).collect();
    let described = |node: &str| {
        let variable =
            info.field(node, "var").filter(|var| info.file_of(var).is_some_and(is_users))?;
        let value = info.field(node, "expr")?.strip_prefix("!DIExpression(DW_OP_constu, ");
        let place = match value.and_then(|rest| rest.strip_suffix(", DW_OP_stack_value)")) {
            Some(value) => Place::Constant(value.parse().ok()?),
            None => Place::Symbol(symbols.get(node).cloned().unwrap_or_default()),
        };
        let owner =
            info.field(variable, "scope").filter(|&at| info.kind(at) == Some("DISubprogram"));
        let name = Some(name_of(info, variable)).filter(|name| !name.is_empty())?;
        Some(Static { name, ty: Declared::Node(variable), place, owner })
    };
    let mut all: Vec<_> =
        info.all("DIGlobalVariableExpression").into_iter().filter_map(described).collect();
    for array in module.variables().filter(|global| global.space() == "addrspace(3)") {
        let element = array.ty.strip_prefix("[0 x ").and_then(|rest| rest.strip_suffix(']'));
        if let Some(element) = element {
            let name = unqualified(&symbol(&array));
            let ty = Declared::Unsized(element_type(element, &name, info, is_users));
            all.push(Static { name, ty, place: Place::Symbol(symbol(&array)), owner: None });
        }
    }
    all
}

fn unqualified(symbol: &str) -> String {
    let plain = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    let plain = plain.and_then(|parsed| parsed.demangle().ok()).unwrap_or(symbol.into());
    plain.rsplit("::").next().unwrap_or_default().to_owned()
}

/// clang says nothing of an `extern` array. Its type in IR has all but a sign, which the source has.
fn element_type<'a>(
    in_ir: &str,
    array: &str,
    info: &DebugInfo<'a>,
    is_users: IsUsers<'_>,
) -> Result<&'a str, Type> {
    let named = |name: &str| {
        let nodes =
            ["DICompositeType", "DIDerivedType"].into_iter().flat_map(|kind| info.all(kind));
        let is_type = |node: &&str| info.field(node, "tag") != Some("DW_TAG_member");
        nodes.filter(is_type).find(|node| name_of(info, node) == name)
    };
    if let Some(record) = in_ir.strip_prefix('%') {
        let name = record.trim_matches('"').rsplit(['.', ':']).next().unwrap_or(record);
        return named(name).ok_or(Type::Opaque(name.into()));
    }
    Err(plain_type(in_ir, &|| is_declared_unsigned(array, info, is_users)))
}

fn plain_type(in_ir: &str, is_unsigned: &dyn Fn() -> bool) -> Type {
    let row = in_ir.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.split_once(" x "));
    if let Some((len, of)) = row {
        return Type::Array { of: plain_type(of, is_unsigned).into(), len: len.parse().ok() };
    }
    let (name, bytes) = match in_ir {
        "float" => return Type::Float { bytes: 4 },
        "double" => return Type::Float { bytes: 8 },
        "i8" => ("char", 1),
        "i16" => ("short", 2),
        "i32" => ("int", 4),
        "i64" => ("long", 8),
        _ if in_ir == "ptr" || in_ir.ends_with('*') => {
            return Type::Pointer { to: Type::Opaque("void".into()).into(), window: 0 };
        }
        _ => return Type::Opaque(crate::description::quotable(in_ir)),
    };
    let is_signed = !is_unsigned();
    let name = if is_signed { name.into() } else { format!("unsigned {name}") };
    Type::Integer { name, bytes, is_signed }
}

/// Whether a declaration of the shared `array` says `unsigned`, or names a type that is.
fn is_declared_unsigned(array: &str, info: &DebugInfo<'_>, is_users: IsUsers<'_>) -> bool {
    let pattern =
        format!(r"([\w\s]*__shared__[\w\s:()]*)\b{}\s*\[\s*\]", regex_lite::escape(array));
    let declaration = Regex::new(&pattern).expect("the name is escaped");
    let is_unsigned = |word: &str| {
        let nodes =
            ["DIDerivedType", "DITemplateTypeParameter"].map(|kind| info.all(kind)).concat();
        let node = nodes.into_iter().find(|node| name_of(info, node) == word);
        let ty = node.map(|node| Types::new(info).of(info.field(node, "type").unwrap_or(node)));
        ["unsigned", "uint", "uchar", "ushort", "ulong", "size_t"]
            .iter()
            .any(|s| word.starts_with(s))
            || matches!(ty, Some(Type::Integer { is_signed: false, .. }))
    };
    let files = info.all("DIFile").into_iter().filter_map(|file| info.text(file, "filename"));
    files.filter(|file| is_users(file)).filter_map(|file| std::fs::read(file).ok()).any(|bytes| {
        let text = String::from_utf8_lossy(&bytes);
        declaration
            .captures(&text)
            .is_some_and(|found| found[1].split_whitespace().any(is_unsigned))
    })
}
