//! The nodes of a module's metadata that describe the source.

use super::module::IrInstruction;
use super::syntax::split;
use std::collections::HashMap;

/// A line and a column.
pub type Place = (u32, u32);

pub struct DebugInfo<'a> {
    nodes: HashMap<&'a str, &'a str>,
    file_names: HashMap<&'a str, String>,
}

impl<'a> DebugInfo<'a> {
    /// `lines` are those of a module.
    pub fn new(lines: &'a [String]) -> Self {
        let nodes = lines.iter().filter(|line| line.starts_with('!'));
        let nodes = nodes.filter_map(|line| line.split_once(" = ")).collect();
        let info = Self { nodes, file_names: HashMap::new() };
        let name = |file| Some((file, info.text(file, "filename")?));
        Self { file_names: info.all("DIFile").into_iter().filter_map(name).collect(), ..info }
    }

    /// The `DILocation` of a node such as `!DILocation(line: 3, column: 9, scope: !5)`.
    pub fn kind(&self, node: &str) -> Option<&'a str> {
        self.nodes.get(node)?.split_once('!')?.1.split('(').next()
    }

    /// All nodes of a kind, in order.
    pub fn all(&self, kind: &str) -> Vec<&'a str> {
        let mut found: Vec<&str> =
            self.nodes.keys().copied().filter(|node| self.kind(node) == Some(kind)).collect();
        found.sort_by_key(|node| (node.len(), *node));
        found
    }

    pub fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        let fields = self.nodes.get(node)?.split_once('(')?.1.strip_suffix(')')?;
        split(fields, b',').iter().find_map(|field| field.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn number<T: std::str::FromStr>(&self, node: &str, name: &str) -> Option<T> {
        self.field(node, name)?.parse().ok()
    }

    /// A field that is a string, in which `\C3` stands for a byte.
    pub fn text(&self, node: &str, name: &str) -> Option<String> {
        let text = self.field(node, name)?.trim_matches('"').replace(r"\\", r"\5C");
        let mut parts = text.split('\\');
        let mut bytes = Vec::from(parts.next()?);
        for part in parts {
            let byte = part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.extend(byte);
            bytes.extend(&part.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
        }
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The items of a node such as `!{!3, !4}`.
    pub fn list(&self, node: &str) -> Vec<&'a str> {
        let items = self.nodes.get(node).and_then(|text| text.split_once('{')?.1.strip_suffix('}'));
        items
            .into_iter()
            .flat_map(|items| items.split(", "))
            .filter(|item| !item.is_empty())
            .collect()
    }

    /// The items of the list that a field names.
    pub fn listed(&self, node: &str, name: &str) -> Vec<&'a str> {
        self.field(node, name).map(|list| self.list(list)).unwrap_or_default()
    }

    /// The major version of the clang that wrote it.
    pub fn clang_version(&self) -> Option<u32> {
        let producer = self.text(self.all("DICompileUnit").first()?, "producer")?;
        producer.split_once("clang version ")?.1.split('.').next()?.parse().ok()
    }

    fn place_of(&self, node: &str) -> Option<Place> {
        Some((self.number(node, "line")?, self.number(node, "column")?))
    }

    pub fn place(&self, instruction: &IrInstruction) -> Option<Place> {
        self.place_of(instruction.attached("!dbg")?)
    }

    /// Where the loop statement starts and ends that `branch` goes back in.
    pub fn loop_extent(&self, branch: &IrInstruction) -> Option<(Place, Place)> {
        let list = self.list(branch.attached("!llvm.loop")?);
        let mut places = list.into_iter().filter_map(|node| self.place_of(node));
        places.next().zip(places.next())
    }

    /// The location `node`, then that of each call through which its code was inlined.
    pub fn calls(&self, node: &str) -> impl Iterator<Item = &'a str> {
        let own = self.nodes.get_key_value(node).map(|(&name, _)| name);
        std::iter::successors(own, |location| self.field(location, "inlinedAt"))
    }

    /// The name of the file that a location, a scope or a variable is in.
    pub fn file_of(&self, node: &str) -> Option<&str> {
        let file = self.field(node, "file");
        let file = file.or_else(|| self.field(self.field(node, "scope")?, "file"))?;
        self.file_names.get(file).map(String::as_str)
    }

    pub fn file_and_line(&self, instruction: &IrInstruction) -> Option<(&str, u32)> {
        let location = instruction.attached("!dbg")?;
        Some((self.file_of(location)?, self.number(location, "line").filter(|&line| line > 0)?))
    }
}

pub const DBG_VALUE: &str = "void @llvm.dbg.value(metadata, metadata, metadata)";

/// A call of `llvm.dbg.value` or of `llvm.dbg.declare`.
pub struct Annotation<'a> {
    /// The value with its type, or several in a `!DIArgList`.
    pub operand: &'a str,
    pub variable: &'a str,
    pub expression: &'a str,
    /// Whether the operand is the variable's address, for all its life.
    pub is_declaration: bool,
}

impl Annotation<'_> {
    /// A call of `llvm.dbg.value` that says the same of this `operand` and this `variable`.
    pub fn as_value(&self, operand: &str, variable: &str) -> String {
        let inside = self.expression.trim_start_matches("!DIExpression(").trim_end_matches(')');
        let mut steps: Vec<&str> = inside.split(", ").filter(|step| !step.is_empty()).collect();
        // NVIDIA's DWARF names a variable's address space with these four.
        if let Some(last) = steps.iter().position(|&step| step == "DW_OP_xderef") {
            steps.drain(last.saturating_sub(3)..=last);
        }
        if self.is_declaration {
            let end = steps.iter().position(|&step| step == "DW_OP_LLVM_fragment");
            steps.insert(end.unwrap_or(steps.len()), "DW_OP_deref");
        }
        let expression = format!("!DIExpression({})", steps.join(", "));
        format!(
            "call void @llvm.dbg.value(metadata {operand}, metadata {variable}, metadata {expression})"
        )
    }
}

impl IrInstruction {
    /// Whether it only says something to a debugger.
    pub fn is_annotation(&self) -> bool {
        self.text.trim_start_matches("tail ").starts_with("call void @llvm.dbg.")
    }

    pub fn annotation(&self) -> Option<Annotation<'_>> {
        let (callee, arguments) = self.is_annotation().then(|| self.call())??;
        let [operand, variable, expression] = arguments[..] else { return None };
        let [operand, variable, expression] =
            [operand, variable, expression].map(|text| text.trim_start_matches("metadata "));
        let is_declaration = callee == "@llvm.dbg.declare";
        Some(Annotation { operand, variable, expression, is_declaration })
    }
}
