//! Links the device code of several files, which nvcc calls relocatable.
//!
//! Each object keeps its own PTX, and the runtime joins those of a program as it starts. Which
//! objects a program needs, and whether a symbol is missing or defined twice, is left to the host's
//! linker: see [`Interface`].

mod interface;
mod statements;

pub(crate) use interface::{Interface, is_marker};

use fermisim_isa::VARIABLES_PRAGMA;
use statements::{Kind, Linkage, Statement, Symbol, is_in_word};
use std::collections::{BTreeMap, BTreeSet};

/// The PTX of several files, which becomes one module.
#[derive(Clone, Default)]
pub struct Linker {
    units: Vec<Unit>,
    /// All that any unit so far defines.
    defined: BTreeSet<String>,
}

#[derive(Clone)]
struct Unit {
    statements: Vec<Statement>,
    /// New names for what is its own, and has the name of something in an earlier unit.
    renamed: BTreeMap<String, String>,
}

impl Unit {
    fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.statements.iter().flat_map(|statement| &statement.symbol)
    }
}

/// Reports leave this suffix out of a kernel's name.
fn numbered(name: &str, unit: usize) -> String {
    format!("{name}$unit{unit}")
}

impl Linker {
    /// Adds a unit. They are numbered from 0.
    pub fn add(&mut self, ptx: &str) {
        let mut unit = Unit { statements: statements::parse(ptx), renamed: BTreeMap::new() };
        for symbol in unit.statements.iter().flat_map(|statement| &statement.symbol) {
            let is_taken = symbol.is_definition && !self.defined.insert(symbol.name.clone());
            if is_taken && symbol.linkage == Linkage::Internal {
                unit.renamed.insert(symbol.name.clone(), numbered(&symbol.name, self.units.len()));
            }
        }
        self.units.push(unit);
    }

    /// What the module calls the thing that `unit` calls `name`. Later units do not change that.
    pub fn linked_name<'a>(&'a self, unit: usize, name: &'a str) -> &'a str {
        self.units[unit].renamed.get(name).map_or(name, String::as_str)
    }

    /// The PTX of the whole module.
    pub fn module(&self) -> String {
        let owners = self.owners();
        let (mut module, mut files_before) = (String::new(), 0);
        for (number, unit) in self.units.iter().enumerate() {
            let mut renamed = unit.renamed.clone();
            // An array that no file defines is dynamic shared memory, with its file's alignment.
            for symbol in unit.symbols().filter(|s| s.kind == Kind::Shared && !s.is_definition) {
                if !owners.contains_key(&*symbol.name) && number > 0 {
                    renamed.insert(symbol.name.clone(), numbered(&symbol.name, number));
                }
            }
            let mut last_file = files_before;
            for statement in &unit.statements {
                let is_spare = statement.symbol.as_ref().is_some_and(|symbol| {
                    symbol.linkage == Linkage::Weak && owners.get(&*symbol.name) != Some(&number)
                });
                let text = if is_spare { &statement.as_declaration() } else { &statement.text };
                last_file = last_file.max(append(&mut module, text, &renamed, files_before));
            }
            files_before = last_file;
        }
        module
    }

    /// For each name that units share, the one whose definition counts: the first, unless it is weak.
    fn owners(&self) -> BTreeMap<&str, usize> {
        let mut owners = BTreeMap::new();
        for linkage in [Linkage::External, Linkage::Weak] {
            for (number, unit) in self.units.iter().enumerate() {
                for symbol in unit.symbols().filter(|s| s.is_definition && s.linkage == linkage) {
                    owners.entry(&*symbol.name).or_insert(number);
                }
            }
        }
        owners
    }
}

/// Adds `text` to `module`, with its new names, and with its source files numbered after those of
/// other units. Returns the highest of those numbers.
fn append(
    module: &mut String,
    text: &str,
    renamed: &BTreeMap<String, String>,
    files_before: u32,
) -> u32 {
    let (mut last_file, mut previous) = (0, "");
    // What stands in the quotes of `.file`, or in a description at a function's end, is no symbol.
    let quotes =
        if text.starts_with(".file") { text.find('"') } else { text.find(VARIABLES_PRAGMA) };
    let (code, quoted) = text.split_at(quotes.unwrap_or(text.len()));
    for piece in code.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        if let (".loc" | ".file", Ok(file)) = (previous, word.parse::<u32>()) {
            last_file = last_file.max(files_before + file);
            *module += &(files_before + file).to_string();
        } else {
            *module += renamed.get(word).map_or(word, String::as_str);
        }
        *module += &piece[word.len()..];
        previous = if word.is_empty() { previous } else { word };
    }
    module.extend([quoted, "\n"]);
    last_file
}
