//! Says why a program does not link, in terms of the user's files and device code.

use super::{read, toolchain};
use crate::device_link::is_marker;
use crate::{Error, Result};
use regex_lite::{Captures, Regex};
use std::path::PathBuf;
use std::process::Output;
use std::sync::LazyLock;

const FAILURE: &str = "the program does not link";

/// A complaint of GNU ld, gold or lld, and the symbol that it is about.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = "(undefined reference to|multiple definition of) [`']([^']*)'";
    Regex::new(&format!("{quoted}|(undefined|duplicate) (?:hidden )?symbol: (.*)"))
        .expect("it is valid")
});

struct Complaint {
    is_undefined: bool,
    symbol: String,
}

fn complaints(outcome: &Output) -> Vec<Complaint> {
    let complaint = |found: Captures| {
        let (_, [problem, symbol]) = found.extract();
        Complaint { is_undefined: problem.starts_with("undefined"), symbol: symbol.to_owned() }
    };
    COMPLAINT.captures_iter(&String::from_utf8_lossy(&outcome.stderr)).map(complaint).collect()
}

pub fn is_about_device_code(outcome: &Output) -> bool {
    complaints(outcome).iter().any(|complaint| is_marker(&complaint.symbol))
}

/// Passes the linker's diagnostics on, and returns its standard output if it has succeeded.
/// `objects` are those of `inputs`.
pub fn report(mut outcome: Output, inputs: &[PathBuf], objects: &[PathBuf]) -> Result<Vec<u8>> {
    let mut printed = String::from_utf8_lossy(&outcome.stderr).into_owned();
    for (input, object) in inputs.iter().zip(objects) {
        printed = printed.replace(&*object.to_string_lossy(), &input.to_string_lossy());
    }
    outcome.stderr = printed.into();
    let complaints = complaints(&outcome);
    toolchain::report(outcome, FAILURE).map_err(|error| {
        if let Some(complaint) = complaints.iter().find(|complaint| is_marker(&complaint.symbol)) {
            return about_device_code(complaint);
        }
        let needs_rdc = complaints.iter().any(|complaint| is_device_variable(complaint, objects));
        let remedy = "a device variable of another file needs `exec --rdc` or `cc -rdc=true`";
        error.help(needs_rdc.then(|| remedy.to_owned()))
    })
}

fn about_device_code(Complaint { is_undefined, symbol }: &Complaint) -> Error {
    let (problem, remedy) = match is_undefined {
        true => ("is not defined", "link the file that defines it, compiled with `-rdc=true` too"),
        false => ("is defined twice", "keep one definition, or make each `static` or `inline`"),
    };
    Error::input(format!("{FAILURE}: `{symbol}` {problem}")).hint(remedy).in_code()
}

/// Whether the PTX in one of `objects` has the undefined symbol as a variable.
fn is_device_variable(complaint: &Complaint, objects: &[PathBuf]) -> bool {
    let name = regex_lite::escape(complaint.symbol.rsplit("::").next().unwrap_or_default());
    let pattern = format!(r"^\.(?:visible|extern) \.(?:global|const) .*[ \d]{name}E?\b");
    let declaration = Regex::new(&pattern).expect("the name is escaped");
    let declares = |bytes: Vec<u8>| {
        let mut lines = bytes.split(|&byte| byte == b'\n').flat_map(str::from_utf8);
        lines.any(|line| line.starts_with('.') && declaration.is_match(line))
    };
    complaint.is_undefined
        && !complaint.symbol.contains('(')
        && objects.iter().flat_map(|object| read(object)).any(declares)
}
