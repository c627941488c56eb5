//! Warnings of memory that was never freed.

use super::driver::Driver;
use crate::base::{Cause, Error, ErrorKind};

/// `origin` names the call that has allocated so many `blocks`, at a file's `line`.
pub fn leak(origin: &str, line: Option<(String, u32)>, blocks: u64, bytes: u64) -> Error {
    let plural = if bytes == 1 { "" } else { "s" };
    let message = match blocks {
        1 => format!("a block of {bytes} byte{plural} from {origin} was never freed"),
        _ => format!("{blocks} blocks from {origin} were never freed, {bytes} byte{plural} in all"),
    };
    let warning = Error::new(ErrorKind::Fault, message).because(Cause::Leak);
    match line {
        Some((file, line)) => warning.after(&format!("{file}:{line}: ")).stated_at(&file, line),
        None => warning,
    }
}

impl Driver<'_> {
    /// One for each line of a kernel whose blocks from `malloc` have not all been freed, if memory is checked.
    pub fn heap_leaks(self) -> Vec<Error> {
        let memory = self.0.chip.memory();
        let leaks = memory.shadow.iter().flat_map(|shadow| shadow.unfreed());
        let warnings = leaks.map(|(site, (blocks, bytes))| {
            let origin = format!("`malloc` in kernel `{}`", site.kernel);
            leak(&origin, Some((site.file.clone(), site.line)), blocks, bytes)
                .hint("a kernel frees such memory with `free`")
        });
        warnings.collect()
    }
}
