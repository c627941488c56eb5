//! Gives every declaration of a function the same `__host__`, `__device__` or `__global__`.
//!
//! To nvcc a function had all the qualifiers that any of its declarations gave it. To clang
//! declarations that differ in them are of different functions, or in error.

use super::diagnostics::Diagnostic;
use super::{Dialect, Edit, statement_start};
use std::path::PathBuf;

const QUALIFIERS: [&str; 3] = ["__host__", "__device__", "__global__"];

/// A header that shows which definitions have a `__device__` declaration. clang takes the two for
/// overloads and says nothing, but it does refuse to overload what is `__host__` too.
pub const PROBE: &str = "#undef __device__\n#define __device__ __attribute__((host, device))\n";

/// What the device's library defines, or LLVM does: a module may call these without defining them.
const PROVIDED: [&str; 5] = ["llvm.", "__", "vprintf(", "malloc(", "free("];

/// Whether `error` may come of a definition that lacks the `__device__` of its declaration.
pub fn may_lack_device(error: &Diagnostic) -> bool {
    let signs =
        ["does not match any declaration", "in __host__ function", "from __host__ function"];
    error.parts().any(|part| signs.iter().any(|sign| part.message.contains(sign)))
}

/// Whether device code, as `ir`, calls a function that it does not define, perhaps for that reason.
pub fn lacks_definition(ir: &str) -> bool {
    let declarations = ir.lines().filter(|line| line.starts_with("declare "));
    let mut names = declarations.filter_map(|line| Some(line.split_once('@')?.1));
    names.any(|name| !PROVIDED.iter().any(|start| name.starts_with(start)))
}

/// The edits for an `error` that says that two declarations differ in their qualifiers.
pub(super) fn reconcile(dialect: &Dialect, error: &Diagnostic) -> Vec<(PathBuf, Edit)> {
    if let Some(template) = error.note("target attributes do not match") {
        return specialise(dialect, error, template).into_iter().collect();
    }
    if let Some(constructor) = error.note("constructor not viable: call to __device__ function") {
        return construct_on_host(dialect, error, constructor).into_iter().collect();
    }
    let Some(((later, earlier), previous)) = clash(error).zip(error.note("previous declaration"))
    else {
        return Vec::new();
    };
    let add = |to: &Diagnostic, own: &str, other: &str| {
        let qualifiers = match (own, other) {
            ("__host__", "__global__") if is_bare(dialect, to) => other,
            ("__host__" | "__device__", "__host__ __device__") => other,
            _ => return None,
        };
        dialect.edit(&to.spelling, |text, at| Some(qualify(text, at, qualifiers)))
    };
    add(error, later, earlier).into_iter().chain(add(previous, earlier, later)).collect()
}

/// The edit for an `error` of a run with [`PROBE`].
pub(super) fn inherit_device(dialect: &Dialect, error: &Diagnostic) -> Option<(PathBuf, Edit)> {
    let has_body = |declaration: &Diagnostic| {
        let (text, at) = dialect.find(&declaration.spelling)?;
        Some(text[at..].chars().find(|c| ['{', ';'].contains(c))? == '{')
    };
    let inherits = clash(error)? == ("__host__", "__host__ __device__")
        && is_bare(dialect, error)
        && !has_body(error.note("previous declaration")?)?
        && has_body(error)?;
    dialect.edit(&error.spelling, |text, at| inherits.then(|| qualify(text, at, "__device__")))
}

/// The qualifiers of the later declaration and of the earlier, if `error` is that they clash.
fn clash(error: &Diagnostic) -> Option<(&str, &str)> {
    let (later, earlier) = error.message.split_once(" cannot overload ")?;
    Some((later.split_once(" function '")?.0, earlier.split_once(" function '")?.0))
}

/// A specialisation has the qualifiers of its `template`. If macros hide those, it is tried as
/// `__device__`, and in the next round as `__host__` too.
fn specialise(
    dialect: &Dialect,
    error: &Diagnostic,
    template: &Diagnostic,
) -> Option<(PathBuf, Edit)> {
    let (own, theirs) = (written(dialect, error), written(dialect, template));
    let wanted = match (&own[..], &theirs[..]) {
        ([], []) => vec!["__device__"],
        (["__device__"], []) => vec!["__host__"],
        _ => theirs.into_iter().filter(|word| !own.contains(word)).collect(),
    };
    let edit = |text: &str, at| (!wanted.is_empty()).then(|| qualify(text, at, &wanted.join(" ")));
    dialect.edit(&error.spelling, edit)
}

/// nvcc let a host constructor initialise a member or a base by a `__device__` `constructor`.
fn construct_on_host(
    dialect: &Dialect,
    error: &Diagnostic,
    constructor: &Diagnostic,
) -> Option<(PathBuf, Edit)> {
    let (text, at) = dialect.find(&error.spelling)?;
    let head: String = text[statement_start(text, at)..at].split_whitespace().collect();
    let is_initialiser = head.contains("):") && head.ends_with([':', ',']);
    let edit = |text: &str, at| is_initialiser.then(|| qualify(text, at, "__host__"));
    dialect.edit(&constructor.spelling, edit)
}

/// The qualifiers that stand before the name of a `declaration`.
fn written(dialect: &Dialect, declaration: &Diagnostic) -> Vec<&'static str> {
    let Some((text, at)) = dialect.find(&declaration.spelling) else { return Vec::new() };
    let lines = text[statement_start(text, at)..at].lines();
    let code: String = lines.filter_map(|line| line.split("//").next()).collect();
    QUALIFIERS.into_iter().filter(|word| code.contains(word)).collect()
}

fn is_bare(dialect: &Dialect, declaration: &Diagnostic) -> bool {
    written(dialect, declaration).is_empty()
}

/// Puts `qualifiers` before the name at `at`, and before its scopes, such as `a::b<c>::`.
fn qualify(text: &str, at: usize, qualifiers: &str) -> Edit {
    let mut before = &text[..at];
    while let Some(scope) = trim(before).strip_suffix("::") {
        before = trim(without_arguments(trim(scope)))
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    }
    (before.len()..before.len(), format!(" {qualifiers} "))
}

/// `code` less the space at its end, which in a macro includes backslashes.
fn trim(code: &str) -> &str {
    code.trim_end_matches(|c: char| c.is_ascii_whitespace() || c == '\\')
}

/// `code` less the arguments of a template at its end.
fn without_arguments(code: &str) -> &str {
    let mut depth = 0;
    for (at, c) in code.char_indices().rev() {
        depth += i32::from(c == '>') - i32::from(c == '<');
        if depth <= 0 {
            return if c == '<' { &code[..at] } else { code };
        }
    }
    code
}
