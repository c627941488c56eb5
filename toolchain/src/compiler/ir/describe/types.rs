//! Turns the metadata of types into those of a description.

use crate::compiler::ir::debug_info::DebugInfo;
use crate::description::{Member, Record, Type, quotable};
use fermisim_isa::address_map::window_base;
use fermisim_isa::machine::Space;
use std::collections::HashMap;

pub struct Types<'a> {
    debug_info: &'a DebugInfo<'a>,
    /// The node of each record that has been met, and the reverse.
    records: Vec<&'a str>,
    indices: HashMap<&'a str, usize>,
}

pub fn name_of(debug_info: &DebugInfo<'_>, node: &str) -> String {
    quotable(&debug_info.text(node, "name").unwrap_or_default())
}

impl<'a> Types<'a> {
    pub fn new(debug_info: &'a DebugInfo<'a>) -> Self {
        Self { debug_info, records: Vec::new(), indices: HashMap::new() }
    }

    /// The type that a field of `node` names.
    pub fn in_field(&mut self, node: &str, field: &str) -> Type {
        match self.debug_info.field(node, field).filter(|&ty| ty != "null") {
            Some(ty) => self.of(ty),
            None => Type::Opaque("void".into()),
        }
    }

    pub fn of(&mut self, node: &'a str) -> Type {
        let info = self.debug_info;
        let (name, bytes) = (name_of(info, node), info.number(node, "size").unwrap_or(0_u64) / 8);
        let kind = info.field(node, "encoding").or(info.field(node, "tag")).unwrap_or_default();
        match kind.trim_start_matches("DW_ATE_").trim_start_matches("DW_TAG_") {
            "boolean" => Type::Bool,
            "float" if bytes <= 8 => Type::Float { bytes: bytes as u32 },
            "signed" | "signed_char" | "unsigned" | "unsigned_char" | "UTF" => {
                Type::Integer { name, bytes: bytes as u32, is_signed: kind.contains("_signed") }
            }
            "typedef" => match self.in_field(node, "baseType") {
                Type::Record { name: own, bytes, index } if own.is_empty() => {
                    Type::Record { name, bytes, index }
                }
                named => named,
            },
            "const_type" | "volatile_type" | "restrict_type" | "atomic_type" => {
                self.in_field(node, "baseType")
            }
            "pointer_type" => {
                // The numbers are those of NVIDIA's DWARF, and only OpenCL's pointers have them.
                let window = window_base(match info.number(node, "dwarfAddressSpace") {
                    Some(4) => Space::Const,
                    Some(8) => Space::Shared,
                    _ => Space::Global,
                });
                Type::Pointer { to: self.in_field(node, "baseType").into(), window }
            }
            "reference_type" | "rvalue_reference_type" => {
                Type::Reference(self.in_field(node, "baseType").into())
            }
            "array_type" => {
                let ranges = info.listed(node, "elements").into_iter().rev();
                ranges.fold(self.in_field(node, "baseType"), |of, range| Type::Array {
                    of: of.into(),
                    len: info.number(range, "count"),
                })
            }
            "enumeration_type" => self.enumeration(node, name, bytes as u32),
            "structure_type" | "class_type" if name == "__half" => Type::Float { bytes: 2 },
            "structure_type" | "class_type" | "union_type" if bytes > 0 => {
                let index = *self.indices.entry(node).or_insert_with(|| {
                    self.records.push(node);
                    self.records.len() - 1
                });
                Type::Record { name, bytes, index }
            }
            _ if info.kind(node) == Some("DISubroutineType") => Type::Opaque("function".into()),
            _ => Type::Opaque(name),
        }
    }

    fn enumeration(&mut self, node: &str, name: String, bytes: u32) -> Type {
        let info = self.debug_info;
        let value =
            |item: &str| Some((name_of(info, item), info.number::<i128>(item, "value")? as i64));
        let values = info.listed(node, "elements").into_iter().filter_map(value).collect();
        let base = self.in_field(node, "baseType");
        let is_signed = !matches!(base, Type::Integer { is_signed: false, .. });
        Type::Enum { name, bytes, is_signed, values }
    }

    /// The members of each record that has been met, and of those that these lead to.
    pub fn finish(mut self) -> Vec<Record> {
        let mut records = Vec::new();
        while let Some(&node) = self.records.get(records.len()) {
            let elements = self.debug_info.listed(node, "elements").into_iter();
            records.push(elements.filter_map(|element| self.member(element)).collect());
        }
        records
    }

    fn member(&mut self, node: &str) -> Option<Member> {
        let info = self.debug_info;
        let has = |flag| info.field(node, "flags").is_some_and(|flags| flags.contains(flag));
        let is_data = matches!(info.field(node, "tag")?, "DW_TAG_member" | "DW_TAG_inheritance");
        let is_elsewhere = has("StaticMember") || has("Virtual") || has("Artificial");
        (is_data && !is_elsewhere).then(|| Member {
            name: name_of(info, node),
            ty: self.in_field(node, "baseType"),
            bit_offset: info.number(node, "offset").unwrap_or(0),
            width: info.number(node, "size").filter(|_| has("BitField")),
        })
    }
}
