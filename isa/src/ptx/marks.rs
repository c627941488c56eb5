//! The pragmas in which our compiler tells a debugger of a function's variables.
//!
//! ```text
//! .pragma "fermisim variables", "DESCRIPTION";
//! .pragma "fermisim symbols", "tile", "table";
//! .pragma "fermisim mark", "PIECE", "FORMULA", "%r5", "%rd2";
//! ```
//!
//! A mark with only its piece says that the value is gone. In such a function the column of a
//! `.loc` is the number of a scope.

use super::ast::{Function, Mark, Statement};
use super::cursor::Cursor;
use super::lexer::Token;
use crate::diagnostic::{Diagnostic, Result};

pub const VARIABLES_PRAGMA: &str = ".pragma \"fermisim variables\"";
pub const SYMBOLS_PRAGMA: &str = ".pragma \"fermisim symbols\"";
pub const MARK_PRAGMA: &str = ".pragma \"fermisim mark\"";

pub fn comes_next(cursor: &Cursor<'_>) -> bool {
    cursor.text == ".pragma" && cursor.peek().starts_with("\"fermisim ")
}

pub fn parse(cursor: &mut Cursor<'_>, function: &mut Function) -> Result<Option<Statement>> {
    let (position, start) = (cursor.position, cursor.offset());
    cursor.advance();
    let texts = cursor.list(";", |cursor| cursor.take(Token::Text, "a pragma in quotes"))?;
    function.pragma_bytes += cursor.offset() - start;
    let texts: Vec<&str> = texts.into_iter().map(|text| text.trim_matches('"')).collect();
    let malformed = || {
        Diagnostic::new("this pragma is malformed").at(position).hint("compile the source again")
    };
    let number = |text: &str| text.parse().map_err(|_| malformed());
    let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
    match texts[..] {
        ["fermisim variables", description] => function.description = Some(description.into()),
        ["fermisim symbols", ref names @ ..] => function.described_symbols = owned(names),
        ["fermisim mark", piece, ref rest @ ..] => {
            let formula = rest.first().map(|formula| number(formula)).transpose()?;
            let operands = owned(rest.get(1..).unwrap_or_default());
            return Ok(Some(Statement::Mark(Mark { piece: number(piece)?, formula, operands })));
        }
        _ => return Err(malformed()),
    }
    Ok(None)
}
