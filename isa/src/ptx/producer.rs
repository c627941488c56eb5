//! The pragma in which a module names the clang that compiled it.

const START: &str = ".pragma \"compiled by clang ";
const END: &str = "\";";

pub fn clang_pragma(version: &str) -> String {
    format!("{START}{version}{END}\n")
}

/// A module that was linked from several has a version for each.
pub fn clang_versions(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines().filter_map(|line| line.strip_prefix(START)?.strip_suffix(END))
}
