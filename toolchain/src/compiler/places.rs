//! From addresses in a host program to its source, by the linker's companion `addr2line`.

use super::cache;
use super::invoke::is_systems;
use super::toolchain::capture;
use std::path::Path;
use std::process::Command;

/// As much as a program's file says of where some code was written.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourcePlace {
    pub line: Option<(String, u32)>,
    pub function: Option<String>,
}

/// The place of each of `addresses` in `program`, or none if it cannot be read.
pub fn source_places(program: &Path, addresses: &[u64]) -> Vec<SourcePlace> {
    let mut command = Command::new("addr2line");
    command.args(["--addresses", "--inlines", "--functions", "--demangle", "--exe"]).arg(program);
    command.args(addresses.iter().map(|address| format!("{address:#x}")));
    let listing = capture(&mut command).map(|output| output.stdout).unwrap_or_default();
    let listing = format!("\n{}", String::from_utf8_lossy(&listing));
    listing.split("\n0x").skip(1).map(users_place).collect()
}

/// After an address come a function and a place, and the same for each call that it was inlined at.
fn users_place(entry: &str) -> SourcePlace {
    let lines: Vec<&str> = entry.lines().skip(1).collect();
    let place = |[function, place]: &[&str; 2]| {
        let name = function.split('(').next().filter(|name| !["??", ""].contains(name));
        let line = place.rsplit_once(':').and_then(|(file, line)| {
            let number = line.split(' ').next()?.parse().ok().filter(|&number| number > 0)?;
            let is_users = !is_systems(file.as_ref()) && !file.contains(cache::FOLDER);
            is_users.then(|| (file.trim_start_matches("./").to_owned(), number))
        });
        SourcePlace { line, function: name.map(String::from) }
    };
    let places = || lines.as_chunks().0.iter().map(place);
    places().find(|place| place.line.is_some()).or_else(|| places().next_back()).unwrap_or_default()
}
