//! Reads the errors and warnings that clang has printed.

use regex_lite::Regex;
use std::path::PathBuf;
use std::sync::LazyLock;

/// As many errors as clang itself would show.
const ERRORS_SHOWN: usize = 20;
/// The first few are the user's. Within a library a chain runs to dozens.
const INCLUDES_SHOWN: usize = 3;

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("it is valid"));

/// An error, or a note on one.
pub struct Diagnostic {
    pub message: String,
    pub place: Place,
    /// Where the code is written: in a macro's definition, or else at `place`.
    pub spelling: Place,
    pub notes: Vec<Diagnostic>,
}

/// A line and a column of a file, both counted from 1.
#[derive(Clone)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    column: usize,
}

impl Place {
    /// Where it is in the `text` of its file.
    pub fn offset(&self, text: &str) -> Option<usize> {
        let lines_before = crate::source_lines(text).take(self.line.checked_sub(1)?);
        let start: usize = lines_before.map(str::len).sum();
        Some(start + text[start..].char_indices().nth(self.column.checked_sub(1)?)?.0)
    }
}

impl Diagnostic {
    pub fn note(&self, words: &str) -> Option<&Self> {
        self.notes.iter().find(|note| note.message.contains(words))
    }

    pub fn is_of_later_chip(&self) -> bool {
        self.message.contains("needs compute capability")
    }

    /// It, and its notes.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.notes)
    }
}

pub fn without_colour(printed: &[u8]) -> String {
    let text = String::from_utf8_lossy(printed);
    if text.contains('\x1b') { COLOUR.replace_all(&text, "").into() } else { text.into() }
}

/// `printed` has no colours. The warnings come without their notes.
pub fn warnings(printed: &str) -> impl Iterator<Item = Diagnostic> {
    printed
        .lines()
        .filter_map(parse)
        .filter_map(|(level, found)| (level == "warning").then_some(found))
}

pub fn errors(printed: &[u8]) -> Vec<Diagnostic> {
    let (mut errors, mut is_in_error) = (Vec::<Diagnostic>::new(), false);
    for line in without_colour(printed).lines() {
        let Some((level, found)) = parse(line) else { continue };
        if level != "note" {
            is_in_error = level != "warning";
            errors.extend(is_in_error.then_some(found));
        } else if let Some(error) = errors.last_mut().filter(|_| is_in_error) {
            if !found.message.starts_with("expanded from macro") {
                error.notes.push(found);
            } else if let Some(note) = error.notes.last_mut() {
                note.spelling = found.place;
            } else {
                error.spelling = found.place;
            }
        }
    }
    errors
}

/// The level and the rest of `FILE:LINE:COLUMN: LEVEL: MESSAGE`.
fn parse(line: &str) -> Option<(&'static str, Diagnostic)> {
    ["error", "fatal error", "warning", "note"].into_iter().find_map(|level| {
        let (place, message) = line.split_once(&format!(": {level}: "))?;
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let place = Place { file: parts.next()?.into(), line, column };
        let (message, spelling) = (message.to_owned(), place.clone());
        Some((level, Diagnostic { message, place, spelling, notes: Vec::new() }))
    })
}

/// `printed` with no more errors than a reader wants, nor all the headers that lead to each. If
/// it starts with what the board lacks, the errors that follow from that are left out too.
pub fn shorten(printed: &[u8]) -> Vec<u8> {
    let all = errors(printed);
    let shown = match all.iter().take_while(|error| error.is_of_later_chip()).count() {
        0 => ERRORS_SHOWN,
        refusals => refusals.min(ERRORS_SHOWN),
    };
    let (mut shortened, mut includes, mut count) = (Vec::new(), Vec::new(), 0);
    for line in printed.split_inclusive(|&byte| byte == b'\n') {
        let has = |words: &str| memchr::memmem::find(line, words.as_bytes()).is_some();
        count += usize::from(has("error: "));
        if count > shown && all.len() > shown {
            shortened.extend(format!("{} more errors are not shown\n", all.len() - shown).bytes());
            break;
        } else if has("In file included from ") {
            includes.push(line);
        } else {
            shortened.extend(includes.drain(..).take(INCLUDES_SHOWN).flatten().chain(line));
        }
    }
    shortened
}
