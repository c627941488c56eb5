//! Standard output and standard error.

use crate::report::plain;
use crate::{Error, Result};
use std::io::{self, Write};

pub fn print(text: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    printed(io::stdout().write_all(text.as_ref()))
}

/// How writing to stdout went. A reader that has gone away, like `head`, is no error.
pub fn printed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::input(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn warn(text: &str) {
    // There is nowhere left to report a failure to write to stderr.
    _ = writeln!(io::stderr(), "{text}");
}

/// Shows a remark that may quote a file.
pub fn note(text: &str) {
    warn(&format!("note: {}", plain(text)));
}

pub fn show_warning(warning: &Error) {
    warn(&format!("warning: {warning}"));
}
