//! Turns the user's inputs into a command that starts their program against our runtime library.

use crate::compiler::{check_input, is_buildable, read};
use crate::{BuildOptions, Error, Result, RuntimeLibrary, Toolchain, binary};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

/// The command that starts a program: one built from sources and objects, or one that exists. That
/// gets the other inputs as arguments, as in `python3 script.py`.
pub fn prepare_program(
    inputs: &[PathBuf],
    options: &BuildOptions,
    library: &RuntimeLibrary,
) -> Result<Command> {
    let first = inputs.first().ok_or_else(|| Error::input("there is no program to run"))?;
    if !is_buildable(first, options) {
        let mut command = binary::prepare(first, options, library)?;
        command.args(&inputs[1..]);
        return Ok(command);
    }
    for input in inputs {
        check_input(input, options)
            .map_err(|e| e.hint("a program's own arguments go after `--`"))?;
    }
    let executable = Toolchain::find(options)?.program(inputs, options, library, None)?;
    let mut command = Command::new(&executable);
    // It has OpenCL's calls in it, but may open the system's loader all the same.
    if memchr::memmem::find(&read(&executable)?, b"libOpenCL").is_some() {
        binary::offer_opencl(&mut command, options, library)?;
    }
    // Programs look for their data beside themselves.
    command.arg0(first.with_extension(""));
    Ok(command)
}
