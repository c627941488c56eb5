//! Lets a `__host__ __device__` function call the host's under `if (MACRO)`, where the macro is 0
//! in device code. nvcc dropped the branch before it looked at the call.
//!
//! The branch cannot simply go, since it may instantiate kernels that the host will launch. So in
//! device code it becomes a lambda that nothing calls: see `fermisim/host_branch.h`.

use super::diagnostics::Diagnostic;
use super::{Dialect, Edit};
use regex_lite::Regex;
use std::path::PathBuf;
use std::sync::LazyLock;

const OPEN: &str = "__FERMISIM_HOST_BRANCH";
const CLOSE: &str = " __FERMISIM_END_OF_HOST_BRANCH";

static IF: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bif\s*(\(\s*!?[A-Z_][A-Z_0-9]+\s*\))").expect("it is valid"));

/// The edits for `error`, if it is of such a call, or of one that such a call leads to.
pub(super) fn set_aside(dialect: &Dialect, error: &Diagnostic) -> Option<[(PathBuf, Edit); 2]> {
    if !error.message.starts_with("reference to __host__ function") {
        return None;
    }
    let callers = error.notes.iter().filter(|note| note.message.starts_with("called by"));
    std::iter::once(error).chain(callers).find_map(|call| {
        let (text, at) = dialect.find(&call.place)?;
        let found = IF.captures_iter(&text[..at]).last()?;
        let start = found.get(0)?.end();
        let end = start + statement_length(&text[start..])?;
        let insert = |at, code: String| dialect.edit(&call.place, |_, _| Some((at..at, code)));
        let edits = [insert(start, format!("{OPEN}{}", &found[1]))?, insert(end, CLOSE.into())?];
        (at < end && !text[start..].starts_with(OPEN)).then_some(edits)
    })
}

/// The length of the block or the simple statement with which `code` starts.
fn statement_length(code: &str) -> Option<usize> {
    let is_block = code.trim_start().starts_with('{');
    let mut depth = 0;
    for (at, c) in code.char_indices() {
        depth += i32::from("{(".contains(c)) - i32::from("})".contains(c));
        if depth == 0 && c == if is_block { '}' } else { ';' } {
            return Some(at + 1);
        }
    }
    None
}
