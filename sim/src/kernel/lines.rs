//! Where a kernel's operations and addresses stand in its source.

use super::compiled::Kernel;
use super::grid::Grid;
use super::names::demangle;
use crate::base::SourceText;
use crate::memory::GlobalMemory;
use fermisim_isa::machine::{Origin, Space};
use std::fmt;

/// A line of the source where the PTX names one, and otherwise of the PTX itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line<'a> {
    pub file: &'a str,
    pub number: u32,
    pub is_ptx: bool,
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}

#[doc(hidden)]
impl Kernel {
    /// The module's name and text.
    pub fn ptx(&self) -> &SourceText {
        &self.module.0.source
    }

    /// The line of operation `pc`.
    pub fn line(&self, pc: u32) -> Line<'_> {
        self.line_of(self.code.compiled.ops[pc as usize].origin)
    }

    pub fn line_of(&self, origin: Origin) -> Line<'_> {
        match self.module.0.parsed.source_line(origin) {
            Some((file, number)) => Line { file, number, is_ptx: false },
            None => Line { file: &self.ptx().name, number: origin.position.line, is_ptx: true },
        }
    }

    /// The `file:line` that operation `pc` was compiled from, where the PTX says.
    pub(crate) fn source_line(&self, pc: u32) -> Option<String> {
        Some(self.line(pc)).filter(|line| !line.is_ptx).map(|line| line.to_string())
    }

    /// A line of the PTX, short and with single spaces.
    pub fn ptx_text(&self, line: u32) -> String {
        let words = self.ptx().line(line).split_whitespace().collect::<Vec<_>>().join(" ");
        words.chars().filter(|c| !c.is_control()).take(100).collect()
    }

    /// The name in the source, the offset and the size of each variable in shared memory.
    pub fn shared_variables(&self) -> impl Iterator<Item = (String, u32, u32)> {
        let variables = self.code.compiled.shared_variables.iter();
        variables.map(|variable| (unqualified(&variable.name), variable.offset, variable.bytes))
    }

    /// The same three for each variable in constant memory.
    pub fn constant_variables(&self) -> impl Iterator<Item = (String, u32, u32)> {
        let symbols = self.module.0.parsed.symbols().iter();
        let constants = symbols.filter(|symbol| symbol.space == Some(Space::Const));
        constants.map(|symbol| (unqualified(&symbol.name), symbol.offset, symbol.bytes as u32))
    }
}

fn unqualified(symbol: &str) -> String {
    demangle(symbol, false).rsplit("::").next().unwrap_or(symbol).to_owned()
}

/// Where `offset` lies in the last of `variables` that starts at or before it, or else the first.
fn among(offset: i64, variables: Vec<(String, u32, u32)>) -> Option<String> {
    let before = variables.iter().rfind(|&&(_, start, _)| i64::from(start) <= offset);
    let (name, start, bytes) = before.or(variables.first())?;
    Some(format!("that is byte {} of {name}, which has {bytes} bytes", offset - i64::from(*start)))
}

impl Grid {
    /// Which variable or allocation an address is in or near, for an error.
    pub fn describe_address(&self, space: Space, address: u64, memory: &GlobalMemory) -> String {
        match space {
            Space::Global | Space::Generic => memory.describe(address),
            _ => self.describe_offset(space, address as u32),
        }
    }

    /// Which variable an offset into memory on the chip is in or near.
    pub fn describe_offset(&self, space: Space, offset: u32) -> String {
        let offset = i64::from(offset as i32);
        let quoted =
            |(name, offset, bytes): (String, u32, u32)| (format!("`{name}`"), offset, bytes);
        let (mut variables, whole): (Vec<_>, _) = match space {
            Space::Shared => (
                self.kernel.shared_variables().map(quoted).collect(),
                format!("the block has {} bytes of shared memory", self.shared_bytes),
            ),
            Space::Const => (
                self.kernel.constant_variables().map(quoted).collect(),
                format!(
                    "the module has {} read-only bytes of constants",
                    self.constant_memory.len()
                ),
            ),
            Space::Param => {
                let bytes = self.parameters.len();
                (Vec::new(), format!("the kernel has {bytes} read-only bytes of parameters"))
            }
            _ => (Vec::new(), format!("a thread has {} bytes of local memory", self.local_bytes)),
        };
        let fixed = self.code.compiled.static_shared_bytes;
        if space == Space::Shared && self.shared_bytes > fixed {
            variables.push(("dynamic shared memory".into(), fixed, self.shared_bytes - fixed));
        }
        let place = among(offset, variables).unwrap_or_else(|| format!("that is byte {offset}"));
        format!("{place}; {whole}")
    }
}
