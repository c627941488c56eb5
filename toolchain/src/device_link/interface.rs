//! What a file's device code gives to other files and needs from them, as the host's linker sees it.
//!
//! For each such function or variable the object defines or refers to a *marker*, a host symbol with
//! a name such as `__device__ scale(float)`. So any linker takes from a static library the members
//! that device code needs, and says in the programmer's words what is undefined or defined twice.

use super::statements::{self, Kind, Linkage, Symbol, words};
use fermisim_isa::services;
use regex_lite::{Captures, Regex};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::LazyLock;

const QUALIFIERS: [&str; 3] = ["__device__ ", "__constant__ ", "__shared__ "];

/// The definition of the host variable that stands for one on the device.
static STAND_IN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^@("?)([\w$]+)"? = internal "#).expect("it is valid"));

#[derive(Default)]
pub struct Interface {
    /// By their names in PTX.
    exports: BTreeMap<String, Symbol>,
    imports: BTreeSet<String>,
}

/// Whether a host symbol is a marker.
pub fn is_marker(name: &str) -> bool {
    QUALIFIERS.iter().any(|qualifier| name.starts_with(qualifier))
}

fn marker(symbol: &Symbol) -> String {
    let qualifier = match symbol.kind {
        Kind::Kernel | Kind::Function | Kind::Global => QUALIFIERS[0],
        Kind::Constant => QUALIFIERS[1],
        Kind::Shared => QUALIFIERS[2],
    };
    let mangled =
        symbol.name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(&symbol.name).ok());
    let plain = mangled.flatten().and_then(|mangled| mangled.demangle().ok());
    format!("{qualifier}{}", plain.as_ref().unwrap_or(&symbol.name).replace('"', "'"))
}

impl Interface {
    /// That of a file's PTX for each architecture, the newest last. What only the older ones need
    /// must not stop the link, since they are optional.
    pub fn of<'a>(modules: impl Iterator<Item = &'a str>) -> Self {
        let mut interface = Self::default();
        for ptx in modules {
            let (mut used, mut declared, mut defined) = (BTreeSet::new(), vec![], BTreeSet::new());
            let statements = statements::parse(ptx);
            for statement in &statements {
                let Some(symbol) = &statement.symbol else { continue };
                if !symbol.is_definition {
                    declared.push(symbol);
                    continue;
                }
                used.extend(words(&statement.text));
                defined.insert(&symbol.name);
                if symbol.linkage != Linkage::Internal {
                    interface.exports.insert(symbol.name.clone(), symbol.clone());
                }
            }
            declared
                .retain(|symbol| used.contains(&*symbol.name) && !defined.contains(&symbol.name));
            interface.imports = declared.into_iter().filter(|s| is_linked(s)).map(marker).collect();
        }
        interface
    }

    /// The IR of the file's host code, with the markers, and with the stand-ins for its variables
    /// made visible to other files. clang's own `-fgpu-rdc` does that too, but what else it then
    /// does differs from version to version.
    pub fn add_to(&self, host_ir: &str) -> String {
        let expose = |found: &Captures| match self.exports.get(&found[2]).map(|s| s.linkage) {
            Some(Linkage::Weak) => found[0].replace(" internal ", " weak "),
            Some(_) => found[0].replace(" internal ", " "),
            None => found[0].to_owned(),
        };
        let mut ir = String::new();
        for line in host_ir.lines() {
            ir.extend([&*STAND_IN.replace(line, expose), "\n"]);
        }
        // The variants of a constructor have one marker. All are hidden, as device code is not
        // linked across shared libraries.
        let markers: BTreeMap<_, _> =
            self.exports.values().map(|s| (marker(s), s.linkage)).collect();
        for (name, linkage) in &markers {
            let linkage = if *linkage == Linkage::Weak { "weak " } else { "" };
            _ = writeln!(ir, "@\"{name}\" = {linkage}hidden global i8 0");
        }
        for (number, name) in self.imports.iter().filter(|i| !markers.contains_key(*i)).enumerate()
        {
            _ = writeln!(ir, "@\"{name}\" = external hidden global i8");
            _ = writeln!(ir, "@fermisim.import.{number} = internal global i8* @\"{name}\"");
        }
        ir
    }
}

/// Whether another file must define what is only declared. The simulator supplies `printf` and
/// dynamic shared memory, and an abstract class's table names a function that is never called.
fn is_linked(symbol: &Symbol) -> bool {
    symbol.kind != Kind::Shared
        && !services::is_service(&symbol.name)
        && !symbol.name.starts_with("__cxa_")
}
