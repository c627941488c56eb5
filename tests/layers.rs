//! Reads the imports, and fails on any that goes up a layer. `docs/architecture.md` explains the layers.
//!
//! In each table a layer may import only layers that stand before it, so there can be no circle.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

type Layers = [(&'static str, &'static [&'static str])];

/// Each crate's folder, and the crates that it may depend on.
const CRATES: &Layers = &[
    ("isa", &[]),
    ("warp", &["isa"]),
    ("native", &["isa", "warp"]),
    ("sim", &["isa", "warp", "native"]),
    ("traces", &["isa", "sim"]),
    ("bulk", &["isa", "sim"]),
    ("toolchain", &["isa"]),
    ("runtime", &["isa", "sim", "toolchain"]),
    ("src", &["isa", "sim", "traces", "bulk", "toolchain", "runtime"]),
    ("python", &["src"]),
    // It stands for a crate of somebody else's, which knows only the public library.
    ("studies/own-policies", &["src"]),
];

/// The folders of `sim/src`. Each may import all that stand before it.
const SIM: [&str; 11] = [
    "base", "policy", "device", "trace", "memory", "units", "kernel", "sm", "chip", "report",
    "host",
];

/// The parts of an SM, and the parts that each may import.
const SM: &Layers = &[
    ("execute", &[]),
    ("replay", &["execute"]),
    ("cost", &["execute"]),
    ("issue", &["cost"]),
    ("observe", &["execute", "issue"]),
    ("port", &["execute"]),
    ("core", &["execute", "replay", "cost", "issue", "observe", "port"]),
    ("timed", &["execute", "cost", "issue", "core"]),
    ("probe", &["execute", "core"]),
    ("functional", &["execute", "port", "core", "probe"]),
    ("shortcuts", &["execute", "issue", "observe", "port", "core", "probe", "functional"]),
    ("radeon", &["execute", "cost", "core", "functional", "shortcuts"]),
    // The type that holds all of those. `untimed` has some of its methods.
    ("Sm", &[]),
    ("untimed", &["execute", "port", "core", "functional", "shortcuts", "radeon", "Sm"]),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|suffix| suffix == "rs") {
            files.push(path);
        }
    }
    files
}

/// A source file: the path of its module within its crate, and its text without comments.
struct Source {
    file: PathBuf,
    module: Vec<String>,
    code: String,
}

fn sources(folder: &str) -> Vec<Source> {
    let folder = root().join(folder);
    let read = |file: PathBuf| {
        let relative = file.strip_prefix(&folder).unwrap().with_extension("");
        let names = relative.iter().map(|name| name.to_str().unwrap().to_owned());
        let module =
            names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect();
        let text = fs::read_to_string(&file).unwrap();
        let code = text
            .lines()
            .map(|line| line.split("//").next().unwrap())
            .collect::<Vec<_>>()
            .join("\n");
        Source { file, module, code }
    };
    rust_files(&folder).into_iter().map(read).collect()
}

/// Adds each path of the tree at the start of `text`, such as `a::{b, c::d}`, and returns the rest.
fn expand<'a>(mut text: &'a str, mut path: Vec<String>, paths: &mut Vec<Vec<String>>) -> &'a str {
    loop {
        if let Some(mut rest) = text.strip_prefix('{') {
            while !rest.trim_start().starts_with('}') {
                rest = expand(rest.trim_start(), path.clone(), paths);
                rest = rest[rest.find([',', '}']).unwrap()..].trim_start_matches(',');
            }
            return &rest.trim_start()[1..];
        }
        let (name, rest) = text
            .split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        match name {
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            _ => path.push(name.to_owned()),
        }
        match rest.strip_prefix("::") {
            Some(more) => text = more,
            None => {
                paths.push(path);
                return rest;
            }
        }
    }
}

/// All that `code` in `module` names through `crate::` or `super::`, as paths from the crate's root.
fn imports(module: &[String], code: &str) -> Vec<Vec<String>> {
    let (mut paths, mut rest) = (Vec::new(), code);
    // This is how a module of tests takes in the file that it is in.
    const OWN_FILE: &str = "super::*";
    while let Some(start) = ["crate::", "super::"].iter().filter_map(|word| rest.find(word)).min() {
        rest = match rest[start..].strip_prefix(OWN_FILE) {
            Some(after) => after,
            None => expand(&rest[start..], module.to_vec(), &mut paths),
        };
    }
    paths
}

/// The imports among the children of the module `parent` that `may_import` does not allow. A name
/// that `parent` passes on could come from any child, so importing that counts as well.
fn violations(
    folder: &str,
    parent: &[&str],
    may_import: impl Fn(&str, &str) -> bool,
) -> BTreeSet<String> {
    let child_of = |path: &[String]| {
        let is_inside = path.len() > parent.len() && path[..parent.len()] == *parent;
        is_inside.then(|| path[parent.len()].clone())
    };
    let (mut found, mut seen) = (BTreeSet::new(), 0);
    for Source { file, module, code } in sources(folder) {
        let Some(own) = child_of(&module) else { continue };
        for other in imports(&module, &code).iter().filter_map(|path| child_of(path)) {
            seen += 1;
            if other != own && !may_import(&own, &other) {
                found.insert(format!("{} imports `{other}`", file.display()));
            }
        }
    }
    assert!(seen > 0, "no import was found in {folder}");
    found
}

fn allows(layers: &Layers, own: &str, other: &str) -> bool {
    layers.iter().any(|(layer, below)| *layer == own && below.contains(&other))
}

#[test]
fn the_tables_allow_no_circle() {
    for layers in [CRATES, SM] {
        for (index, (layer, below)) in layers.iter().enumerate() {
            let is_earlier =
                |other: &&str| layers[..index].iter().any(|(earlier, _)| earlier == other);
            assert!(below.iter().all(is_earlier), "`{layer}` may import a later layer");
        }
    }
}

#[test]
fn imports_are_read_however_they_are_written() {
    let code = "use crate::{base::{A, B as C}, host};\nuse super::super::sm::D;\nlet e = crate::chip::e();";
    let found = imports(&["units".into(), "l1".into()], code);
    let found: Vec<String> = found.iter().map(|path| path.join("::")).collect();
    assert_eq!(found, ["base::A", "base::B", "host", "sm::D", "chip::e"]);
}

#[test]
fn crates_depend_only_on_those_below() {
    let manifest = |folder: &str| -> toml::Table {
        fs::read_to_string(root().join(folder).join("Cargo.toml")).unwrap().parse().unwrap()
    };
    for member in manifest(".")["workspace"]["members"].as_array().unwrap() {
        let folder = member.as_str().unwrap();
        assert!(CRATES.iter().any(|(known, _)| *known == folder), "`{folder}` has no layer");
        let manifest = manifest(folder);
        let tables = ["dependencies", "dev-dependencies", "build-dependencies"]
            .iter()
            .filter_map(|table| manifest.get(*table));
        for name in tables.flat_map(|table| table.as_table().unwrap().keys()) {
            if let Some(other) = name.strip_prefix("fermisim") {
                let other = other.strip_prefix('-').unwrap_or("src");
                assert!(allows(CRATES, folder, other), "`{folder}` depends on `{name}`");
            }
        }
    }
}

#[test]
fn the_folders_of_sim_import_only_those_below() {
    let rank = |folder: &str| SIM.iter().position(|known| *known == folder);
    let is_below = |own: &str, other: &str| rank(other).is_some() && rank(other) < rank(own);
    assert_eq!(violations("sim/src", &[], is_below), BTreeSet::new());
}

#[test]
fn the_parts_of_an_sm_keep_apart() {
    assert_eq!(
        violations("sim/src", &["sm"], |own, other| allows(SM, own, other)),
        BTreeSet::new()
    );
}

#[test]
fn values_know_no_time() {
    const OF_TIME: [&str; 6] = ["Cycle", "Ready", "Delay", "Stall", "Timing", "Scoreboard"];
    for Source { file, module, code } in sources("sim/src") {
        if module.starts_with(&["sm".into(), "execute".into()]) {
            let names = imports(&module, &code).into_iter().flatten();
            let of_time: Vec<String> =
                names.filter(|name| OF_TIME.contains(&name.as_str())).collect();
            assert!(of_time.is_empty(), "{} imports {of_time:?}", file.display());
        }
    }
}

#[test]
fn the_library_does_not_import_the_command_line() {
    assert_eq!(violations("src", &[], |_, other| other != "cli"), BTreeSet::new());
}

#[test]
fn the_server_does_not_import_the_calls_that_it_serves() {
    assert_eq!(
        violations("runtime/src", &[], |own, other| match other {
            "cuda" | "opencl" => own == other || own == "lib",
            "opengl" => own != "server",
            _ => true,
        }),
        BTreeSet::new()
    );
}
