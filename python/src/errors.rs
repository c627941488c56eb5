//! Our errors as the exceptions of `fermisim.errors`.

use fermisim::Error;
use fermisim::outcome::Problem;
use pyo3::prelude::*;

/// `diagnostics` is what the compiler has said, if anything.
pub fn exception(py: Python<'_>, error: &Error, diagnostics: &str) -> PyErr {
    let Problem { kind, file, line, .. } = error.into();
    let text = format!("{error}\n{diagnostics}");
    let made = py.import("fermisim.errors");
    let made = made
        .and_then(|errors| errors.call_method1("error_of", (kind, text.trim_end(), file, line)));
    made.map_or_else(|unexpected| unexpected, PyErr::from_value)
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for fermisim::Result<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error, ""))
    }
}
