//! Errors that point into a text file.

use crate::Feature;
use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    /// The position of byte `offset` in `text`.
    pub fn of_offset(text: &str, offset: usize) -> Self {
        let before = &text.as_bytes()[..offset.min(text.len())];
        let line_start = before.iter().rposition(|&b| b == b'\n').map_or(0, |at| at + 1);
        let line = before.iter().filter(|&&b| b == b'\n').count() + 1;
        Self { line: line as u32, column: (before.len() - line_start + 1) as u32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The text is malformed, or past a limit.
    Invalid,
    /// The text is fine, but uses a feature that the chip lacks.
    Needs(Feature),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub problem: Problem,
    pub message: String,
    pub position: Option<Position>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            problem: Problem::Invalid,
            message: abridged(message.into()),
            position: None,
            help: None,
        }
    }

    /// Sets the position, unless a more exact one is known already.
    pub fn at(mut self, position: Position) -> Self {
        self.position.get_or_insert(position);
        self
    }

    /// Sets the hint, unless a more exact one is known already.
    pub fn help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help = self.help.or(help.into());
        self
    }

    pub fn hint(self, help: &str) -> Self {
        self.help(help.to_owned())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some(at) => write!(f, "line {}: {}", at.line, self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// `text` without its middle, if a name that it quotes makes it too long to read.
fn abridged(mut text: String) -> String {
    const KEPT_AT_EACH_END: usize = 300;
    if text.len() > 3 * KEPT_AT_EACH_END {
        let start = text.floor_char_boundary(KEPT_AT_EACH_END);
        let end = text.ceil_char_boundary(text.len() - KEPT_AT_EACH_END);
        text.replace_range(start..end, "...");
    }
    text
}

/// A hint naming the known word that `word` is most likely a slip for.
pub fn did_you_mean<S: AsRef<str>>(
    word: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    const LONGEST_COMPARED: usize = 256;
    const MOST_COMPARED: usize = 4096;
    let word = word.to_lowercase();
    let allowed = (word.len() / 3).max(1);
    known
        .into_iter()
        .filter(|name| name.as_ref().len().max(word.len()) <= LONGEST_COMPARED)
        .filter(|name| name.as_ref().len().abs_diff(word.len()) <= allowed)
        .take(MOST_COMPARED)
        .map(|name| (strsim::damerau_levenshtein(&word, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, name)| format!("did you mean `{}`?", name.as_ref()))
}
