//! The compiler's warnings. The cache keeps them with what was built, so that each run shows them.

use super::dialects::diagnostics;
use crate::Error;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

static PRINTED: Mutex<String> = Mutex::new(String::new());

/// Notes what a build has printed.
pub(super) fn note(printed: &str) {
    PRINTED.lock().unwrap_or_else(PoisonError::into_inner).push_str(printed);
}

/// Prints again what a build printed that has now come from the cache.
pub(super) fn repeat(printed: &str) {
    // With stderr closed there is nobody to tell.
    let _ = io::stderr().write_all(printed.as_bytes());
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
