//! The toolchain knows nothing of the simulator, so its errors are converted here.

use crate::Error;
use fermisim_sim::Cause;
use fermisim_toolchain::Location;

/// The same message, hint and place, as the error that the rest of fermisim uses.
pub fn from_toolchain(failure: fermisim_toolchain::Error) -> Error {
    let mut error = Error::input(failure.message).help(failure.help);
    if failure.is_in_code {
        error = error.because(Cause::Compilation);
    }
    match failure.location.as_deref() {
        Some(Location { file, line, text: Some(text) }) => error.at_line(file, *line, text),
        Some(Location { file, line, text: None }) => error.stated_at(file, *line),
        None => error,
    }
}

/// The compiler's warnings that a variable is used before it is set. It has shown them itself.
#[cfg(feature = "cli")]
pub fn unset_variables() -> impl Iterator<Item = Error> {
    let warnings = fermisim_toolchain::compiler::unset_variables().into_iter();
    warnings.map(|warning| from_toolchain(warning).because(Cause::UnsetVariable))
}
