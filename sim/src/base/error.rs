//! What went wrong, where, and what may mend it.

use fermisim_isa::{Diagnostic, Position, Problem};
use std::fmt;

/// The result of anything that can fail with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Who is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Malformed or unsupported input, or a wrong use of the interface.
    Input,
    /// The device cannot run this: it lacks a feature or a resource.
    Refused,
    /// The simulated program went wrong: a bad address, a deadlock, a wrong result.
    Fault,
}

/// The faults that callers tell apart from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Assertion,
    CycleLimit,
    InstructionLimit,
    Ecc,
    /// A debugger or a signal has ended the run.
    Abandoned,
    /// An access just outside its memory, or a block just too large, that was let pass.
    NearMiss,
    /// The blocks of a cooperative launch do not all fit at once.
    GridTooLarge,
    /// Source code or PTX does not compile.
    Compilation,
    /// A call of a host program has returned an error.
    FailedCall,
    /// A signal has killed a host program.
    Signal,
    /// A buffer does not hold what a workload expects.
    WrongResult,
    /// Kernels have printed more than can be kept.
    LostOutput,
    /// The compiler has seen that a variable is used before it is set.
    UnsetVariable,
    /// Memory was never freed.
    Leak,
    /// The program of a trace has asked something that the replay's device answers otherwise.
    ChangedAnswer,
    /// A part of `--kernels` has matched no launch.
    NoLaunch,
}

/// What went wrong, where, and what may mend it. It displays like a compiler's error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    cause: Option<Cause>,
    file: Option<String>,
    /// The line and column, and the text of that line.
    position: Option<(Position, String)>,
    /// The source line behind a line of PTX.
    compiled_from: Option<String>,
    /// A file and line that the message itself, or a tool's output before it, has named.
    stated_at: Option<(String, u32)>,
    help: Option<String>,
}

/// A text file's name and contents, to point errors into.
#[derive(Clone, Debug)]
pub struct SourceText {
    pub name: String,
    pub text: String,
    line_starts: std::sync::OnceLock<Vec<usize>>,
}

impl Error {
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            cause: None,
            file: None,
            position: None,
            compiled_from: None,
            stated_at: None,
            help: None,
        }))
    }

    #[doc(hidden)]
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    #[doc(hidden)]
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// Sets the hint, unless a more exact one is known already.
    #[doc(hidden)]
    pub fn help(mut self, help: impl Into<Option<String>>) -> Self {
        self.0.help = self.0.help.take().or(help.into());
        self
    }

    #[doc(hidden)]
    pub fn hint(self, help: &str) -> Self {
        self.help(help.to_owned())
    }

    /// Places it at a line that reads `text`, unless it has a place already.
    #[doc(hidden)]
    pub fn at_line(mut self, file: &str, line: u32, text: &str) -> Self {
        if self.0.file.is_none() {
            let column = (text.len() - text.trim_start().len() + 1) as u32;
            (self.0.file, self.0.position) =
                (Some(file.into()), Some((Position { line, column }, text.into())));
        }
        self
    }

    pub(crate) fn compiled_from(mut self, source: Option<String>) -> Self {
        self.0.compiled_from = source;
        self
    }

    #[doc(hidden)]
    pub fn stated_at(mut self, file: &str, line: u32) -> Self {
        self.0.stated_at = Some((file.to_owned(), line));
        self
    }

    /// The file in which it went wrong and the line there: of the source, where that is known.
    #[doc(hidden)]
    pub fn place(&self) -> Option<(&str, Option<u32>)> {
        let Details { stated_at, compiled_from, file, .. } = &*self.0;
        let source = compiled_from.as_ref().and_then(|place| place.rsplit_once(':'));
        match (stated_at, source) {
            (Some((file, line)), _) => Some((file, Some(*line))),
            (None, Some((file, line))) => Some((file, line.parse().ok())),
            (None, None) => Some((file.as_ref()?, self.line())),
        }
    }

    /// Puts `context` before the message.
    #[doc(hidden)]
    pub fn after(mut self, context: &str) -> Self {
        self.0.message.insert_str(0, context);
        self
    }

    /// What may mend it.
    #[doc(hidden)]
    pub fn remedy(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    #[doc(hidden)]
    pub fn because(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    #[doc(hidden)]
    pub fn cause(&self) -> Option<Cause> {
        self.0.cause
    }

    /// Whether a limit of cycles or instructions has cut the run short.
    pub fn is_limit(&self) -> bool {
        matches!(self.0.cause, Some(Cause::CycleLimit | Cause::InstructionLimit))
    }

    /// Who is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the place and the hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line, counted from 1, of the file in which it went wrong.
    pub fn line(&self) -> Option<u32> {
        self.0.position.as_ref().map(|(position, _)| position.line)
    }
}

impl SourceText {
    pub fn new(name: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            text: text.trim_start_matches('\u{feff}').to_owned(),
            line_starts: Default::default(),
        }
    }

    pub fn line(&self, number: u32) -> &str {
        let find = || {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        };
        let start = self.line_starts.get_or_init(find).get(number.saturating_sub(1) as usize);
        start.and_then(|&start| self.text[start..].lines().next()).unwrap_or_default()
    }

    /// Places `error` in this file, unless it has a place already.
    pub fn locate(&self, mut error: Error, position: impl Into<Option<Position>>) -> Error {
        if error.0.file.is_none() {
            error.0.file = Some(self.name.clone());
            error.0.position =
                position.into().map(|position| (position, self.line(position.line).to_owned()));
        }
        error
    }

    pub fn locate_byte(&self, error: Error, offset: usize) -> Error {
        self.locate(error, Position::of_offset(&self.text, offset))
    }

    pub(crate) fn explain(&self, diagnostic: Diagnostic) -> Error {
        let kind = if diagnostic.problem == Problem::Invalid {
            ErrorKind::Input
        } else {
            ErrorKind::Refused
        };
        let error = Error::new(kind, diagnostic.message).because(Cause::Compilation);
        self.locate(error.help(diagnostic.help), diagnostic.position)
    }

    pub fn toml_error(&self, error: &toml::de::Error) -> Error {
        // Serde's messages quote the wrong word first and then the right ones.
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let is_unknown = error.message().starts_with("unknown");
        let suggestion = quoted
            .next()
            .filter(|_| is_unknown)
            .and_then(|word| fermisim_isa::did_you_mean(word, quoted));
        let problem = Error::input(error.message().trim())
            .help(suggestion)
            .hint("see docs/ for the file's format");
        self.locate_byte(problem, error.span().map_or(0, |span| span.start))
    }
}

/// `text` without the control characters with which a file could steer a terminal.
fn printable(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| match c {
        '\t' => ' ',
        '\n' => c,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_COLUMNS: usize = 100;
        let Details { message, file, position, compiled_from, help, .. } = &*self.0;
        let mut text = message.clone();
        if let Some(file) = file {
            text += &format!("\n  --> {file}");
        }
        if let Some((Position { line, column }, source)) = position {
            text += &format!(":{line}:{column}");
            let before =
                source.char_indices().take_while(|&(at, _)| at + 1 < *column as usize).count();
            let skipped = before.saturating_sub(SHOWN_COLUMNS / 2);
            let shown: String = source.chars().skip(skipped).take(SHOWN_COLUMNS).collect();
            text += &format!("\n   | {shown}\n   | {}^", " ".repeat(before - skipped));
        }
        if let Some(source) = compiled_from {
            text += &format!("\n  note: compiled from {source}");
        }
        if let Some(help) = help {
            text += &format!("\n  help: {help}");
        }
        f.write_str(&printable(&text).collect::<String>())
    }
}

impl std::error::Error for Error {}
