//! Cuts preprocessed source into tokens. Each keeps the spaces and `#line`s before it, so that text
//! which is put together again stays on its lines.

use crate::{Error, Result};
use regex_lite::Regex;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub before: &'a str,
    pub text: &'a str,
    /// As it stands between the quotes of a `#line`.
    pub file: &'a str,
    pub line: u32,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_')
    }

    /// Of a token that stands before a name: whether that is a declaration.
    pub fn is_type(&self) -> bool {
        self.is_name() && !matches!(self.text, "return" | "else")
    }

    pub fn line_directive(&self) -> String {
        format!("\n#line {} \"{}\"\n", self.line, self.file)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        error_at(self.file, self.line, message)
    }
}

/// `file` is as it stands between the quotes of a `#line`.
pub fn error_at(file: &str, line: u32, message: impl Into<String>) -> Error {
    Error::input(message).in_code().at_line(&file.replace("\\\\", "\\").replace("\\\"", "\""), line)
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        let directive = r#"#line (\d+) "(.*)".*|#.*"#;
        let token = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?\d(?:[eE][-+]|[\w.])*|\w+|\S"#;
        Regex::new(&format!("{directive}|\n|{token}")).expect("it is valid")
    });
    let (mut all, mut end, mut file, mut line) = (Vec::new(), 0, "", 1_u32);
    for found in PIECE.captures_iter(text) {
        let piece = found.get(0).expect("it has matched");
        if let (Some(number), Some(name)) = (found.get(1), found.get(2)) {
            // Its own line end is still to come.
            (file, line) =
                (name.as_str(), number.as_str().parse().unwrap_or(1_u32).wrapping_sub(1));
        } else if piece.as_str() == "\n" {
            line = line.wrapping_add(1);
        } else if !piece.as_str().starts_with('#') {
            all.push(Token { before: &text[end..piece.start()], text: piece.as_str(), file, line });
            end = piece.end();
        }
    }
    all
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token<'_>], open: usize) -> Result<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        if depth == 0 {
            return Ok(index);
        }
    }
    Err(tokens[open].error(format!("this `{}` is never closed", tokens[open].text)))
}

/// Where the indices or attributes, each in `[]`, end that start at `at`, and how many they are.
pub fn skip_brackets(tokens: &[Token<'_>], mut at: usize) -> Result<(usize, usize)> {
    let mut count = 0;
    while text_at(tokens, at) == "[" {
        (at, count) = (closing(tokens, at)? + 1, count + 1);
    }
    Ok((at, count))
}

/// The parts of `tokens` between the `separator`s that are outside all brackets.
pub fn split<'t, 'a>(tokens: &'t [Token<'a>], separator: &str) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let is_separator = |token: &Token<'_>| {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        depth == 0 && token.text == separator
    };
    tokens.split(is_separator).filter(|part| !part.is_empty()).collect()
}

/// The text of the token at `index`, or none beyond the end.
pub fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}
