//! The compiler's warnings. The cache keeps them with what was built, so that each run shows them.

use super::dialects::diagnostics;
use crate::Error;
use std::cell::RefCell;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

static PRINTED: Mutex<String> = Mutex::new(String::new());

thread_local! {
    /// What this thread's builds have said, while that is kept from the terminal.
    static KEPT: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
}

/// Passes on what a tool has said.
pub(super) fn show(said: &[u8]) {
    KEPT.with_borrow_mut(|kept| match kept {
        Some(kept) => kept.extend(said),
        // With stderr closed there is nobody to tell.
        None => _ = io::stderr().write_all(said),
    });
}

/// Returns what the compiler says during `build`, and does not print it.
pub fn keep_diagnostics<R>(build: impl FnOnce() -> R) -> (R, String) {
    KEPT.set(Some(Vec::new()));
    (build(), diagnostics::without_colour(&KEPT.take().unwrap_or_default()))
}

/// Notes what a build has printed.
pub(super) fn note(printed: &str) {
    PRINTED.lock().unwrap_or_else(PoisonError::into_inner).push_str(printed);
}

/// Prints again what a build printed that has now come from the cache.
pub(super) fn repeat(printed: &str) {
    show(printed.as_bytes());
    note(printed);
}

/// The warnings of this process's builds that a variable is used before it is set.
pub fn unset_variables() -> Vec<Error> {
    let printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut found: Vec<_> = (diagnostics::warnings(&printed))
        .filter_map(|warning| {
            let message = warning.message.strip_suffix(" [-Wuninitialized]")?;
            Some((warning.place.file, warning.place.line, message.to_owned()))
        })
        .collect();
    // Files are compiled in any order, and may share a header.
    found.sort();
    found.dedup();
    let warnings = found.into_iter().map(|(file, line, message)| {
        Error::input(message).stated_at(&file.to_string_lossy(), line as u32)
    });
    warnings.collect()
}
