//! glslang crashes on arithmetic with whole matrices of integers. That works element by element, so a
//! statement with any is written once for each row: `m = m + 1;` becomes `m[0] = m[0] + 1, m[1] = …;`.

use super::super::tokens::{Token, closing, skip_brackets, text_at};
use crate::Result;
use std::collections::HashMap;
use std::ops::Range;

const ELEMENTWISE: [&str; 7] = ["abs", "min", "max", "clamp", "sign", "asint", "asuint"];

#[derive(Clone, Copy)]
struct Matrix<'a> {
    ty: &'a str,
    rows: u32,
    /// The indices that come before it is one, if it is an array of them.
    rank: usize,
}

fn rows_of(ty: &str) -> Option<u32> {
    let shape = ["int", "uint", "bool"].into_iter().find_map(|scalar| ty.strip_prefix(scalar))?;
    shape.split_once('x')?.0.parse().ok()
}

/// Changes the `texts` of the `tokens`.
pub fn split_into_rows(tokens: &[Token<'_>], texts: &mut [String]) -> Result<()> {
    // By the last declaration of each name, and for members by the last that is of a matrix.
    let (mut variables, mut members) = (HashMap::new(), HashMap::new());
    let (mut start, mut wholes) = (0, Vec::new());
    for (index, token) in tokens.iter().enumerate().skip(1) {
        let before = tokens[index - 1];
        if matches!(token.text, ";" | "{" | "}") {
            if token.text == ";" && !wholes.is_empty() {
                split_statement(tokens, texts, start..index, &wholes)?;
            }
            (start, wholes) = (index + 1, Vec::new());
        } else if token.is_name() {
            let (end, rank) = skip_brackets(tokens, index + 1)?;
            if before.is_type() {
                let matrix =
                    rows_of(before.text).map(|rows| Matrix { ty: before.text, rows, rank });
                variables.insert(token.text, matrix);
                members.extend(matrix.map(|_| (token.text, matrix)));
            }
            let known = if before.text == "." { &members } else { &variables };
            let is_whole = |matrix: &Matrix<'_>| {
                matrix.rank == rank && !matches!(text_at(tokens, end), "." | "(")
            };
            wholes.extend(
                known
                    .get(token.text)
                    .copied()
                    .flatten()
                    .filter(is_whole)
                    .map(|matrix| (end - 1, matrix)),
            );
        }
    }
    Ok(())
}

/// `wholes` has the last token of each whole matrix in the `statement`.
fn split_statement(
    tokens: &[Token<'_>],
    texts: &mut [String],
    statement: Range<usize>,
    wholes: &[(usize, Matrix<'_>)],
) -> Result<()> {
    let (Range { mut start, end }, (first, matrix)) = (statement, wholes[0]);
    while start < end && matches!(tokens[start].text, "if" | "else" | "while") {
        start =
            if tokens[start].text == "else" { start + 1 } else { closing(tokens, start + 1)? + 1 };
    }
    let is_return = text_at(tokens, start) == "return";
    let is_operator = |at: &usize| "+-*/%&|^~!<>?".contains(tokens[*at].text);
    let assigns = (first + 1..end)
        .find(|at| !is_operator(at))
        .is_some_and(|at| tokens[at].text == "=" && tokens[at + 1].text != "=");
    let (mut computes, mut at) = (false, start);
    while at < end {
        let is_call =
            tokens[at].is_name() && tokens[at + 1].text == "(" && tokens[at].text != "return";
        if tokens[at].text == "[" || (is_call && !ELEMENTWISE.contains(&tokens[at].text)) {
            let close = closing(tokens, at + usize::from(is_call))?;
            if is_call
                && (rows_of(tokens[at].text).is_some()
                    || wholes.iter().any(|(last, _)| (at..close).contains(last)))
            {
                return Ok(());
            }
            at = close;
        }
        computes |= is_operator(&at);
        at += 1;
    }
    if first < start || !computes || !(is_return || assigns) {
        return Ok(());
    }

    let is_declaration = first > start && tokens[first - 1].text == matrix.ty;
    let from = if is_declaration { first } else { start + usize::from(is_return) };
    let row = |row: u32| {
        let pieces = (from..end).map(|at| {
            let space = if tokens[at].before.is_empty() { "" } else { " " };
            let index = if wholes.iter().any(|&(last, _)| last == at) {
                format!("[{row}]")
            } else {
                String::new()
            };
            format!("{space}{}{index}", texts[at])
        });
        format!(
            "{}{}",
            if is_return { format!("__rows[{row}] =") } else { String::new() },
            pieces.collect::<String>()
        )
    };
    let rows = (0..matrix.rows).map(row).collect::<Vec<_>>().join(", ");
    texts[from..end].iter_mut().for_each(String::clear);
    if is_return {
        texts[start] = format!("{{ {} __rows; {rows}; return __rows", matrix.ty);
        texts[end] += " }";
    } else {
        texts[from] = if is_declaration { format!("{}; {rows}", tokens[first].text) } else { rows };
    }
    Ok(())
}
