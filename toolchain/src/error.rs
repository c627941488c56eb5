//! Why a build has failed. The input is always at fault, so there is one kind of error.

pub type Result<T> = std::result::Result<T, Error>;

/// The parts of a message for the user. The caller decides how they are shown.
#[derive(Debug)]
pub struct Error {
    pub message: String,
    pub help: Option<String>,
    pub location: Option<Box<Location>>,
    /// Whether the user's code is at fault, and not a path, a flag or a missing tool.
    pub is_in_code: bool,
}

/// A line of a source file, counted from 1.
#[derive(Debug)]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// The line's text, to be shown. `None` if the compiler's own diagnostics have shown it.
    pub text: Option<String>,
}

impl Error {
    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, location: None, is_in_code: false }
    }

    /// Marks it as a fault of the user's code.
    pub(crate) fn in_code(self) -> Self {
        Self { is_in_code: true, ..self }
    }

    /// Sets the hint, unless a more exact one is known already.
    pub(crate) fn help(self, help: Option<String>) -> Self {
        Self { help: self.help.or(help), ..self }
    }

    pub(crate) fn hint(self, help: &str) -> Self {
        self.help(Some(help.to_owned()))
    }

    /// Places it at a line of `file`, and quotes that line.
    pub(crate) fn at_line(self, file: &str, line: u32) -> Self {
        let bytes = std::fs::read(file).unwrap_or_default();
        let source = String::from_utf8_lossy(&bytes);
        let mut lines = crate::source_lines(source.trim_start_matches('\u{feff}'));
        let text = lines.nth(line.saturating_sub(1) as usize).unwrap_or_default().trim_end();
        self.at(Location { file: file.to_owned(), line, text: Some(text.to_owned()) })
    }

    /// Places it at a line that the compiler has shown already.
    pub(crate) fn stated_at(self, file: &str, line: u32) -> Self {
        self.at(Location { file: file.to_owned(), line, text: None })
    }

    fn at(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }
}
