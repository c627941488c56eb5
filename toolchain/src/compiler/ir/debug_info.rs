//! The places in the source that a module's metadata records.

use super::module::IrInstruction;
use super::syntax::split;
use std::collections::HashMap;

/// A line and a column.
pub type Place = (u32, u32);

pub struct DebugInfo<'a> {
    nodes: HashMap<&'a str, &'a str>,
}

impl<'a> DebugInfo<'a> {
    /// `lines` are those of a module.
    pub fn new(lines: &'a [String]) -> Self {
        let nodes = lines.iter().filter(|line| line.starts_with('!'));
        Self { nodes: nodes.filter_map(|line| line.split_once(" = ")).collect() }
    }

    /// A field of a node such as `!DILocation(line: 3, column: 9, scope: !5)`.
    fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        let fields = self.nodes.get(node)?.split_once('(')?.1.strip_suffix(')')?;
        split(fields, b',').iter().find_map(|field| field.strip_prefix(name)?.strip_prefix(": "))
    }

    fn place_of(&self, node: &str) -> Option<Place> {
        Some((self.field(node, "line")?.parse().ok()?, self.field(node, "column")?.parse().ok()?))
    }

    pub fn place(&self, instruction: &IrInstruction) -> Option<Place> {
        self.place_of(instruction.attached("!dbg")?)
    }

    /// Where the loop statement starts and ends that `branch` goes back in.
    pub fn loop_extent(&self, branch: &IrInstruction) -> Option<(Place, Place)> {
        let list = self.nodes.get(branch.attached("!llvm.loop")?)?.strip_suffix('}')?;
        let mut places = list.split(", ").filter_map(|node| self.place_of(node));
        places.next().zip(places.next())
    }

    /// The location `node`, then that of each call through which its code was inlined.
    pub fn calls(&self, node: &str) -> impl Iterator<Item = &'a str> {
        let own = self.nodes.get_key_value(node).map(|(&name, _)| name);
        std::iter::successors(own, |location| self.field(location, "inlinedAt"))
    }

    pub fn file_of(&self, location: &str) -> Option<&'a str> {
        let file = self.field(self.field(location, "scope")?, "file")?;
        Some(self.field(file, "filename")?.trim_matches('"'))
    }

    pub fn file_and_line(&self, instruction: &IrInstruction) -> Option<(&'a str, u32)> {
        let location = instruction.attached("!dbg")?;
        Some((self.file_of(location)?, self.place_of(location)?.0))
    }
}
