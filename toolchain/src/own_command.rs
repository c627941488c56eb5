//! The file that starts `fermisim` again. Under Python that is a script, and not this process's own.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

static SCRIPT: OnceLock<PathBuf> = OnceLock::new();

pub fn set_own_command(script: PathBuf) {
    SCRIPT.get_or_init(|| script);
}

pub fn own_command() -> io::Result<PathBuf> {
    SCRIPT.get().cloned().map_or_else(std::env::current_exe, Ok)
}
