//! Mends what Microsoft's compiler took and glslang does not, and finds the entry points.

use super::super::tokens::{Token, closing, skip_brackets, text_at};
use super::integer_matrices::split_into_rows;
use super::intrinsics::mend_calls;
use super::matrix_products;
use crate::Result;

/// The names of the functions that have a `[numthreads]`.
pub fn entry_points<'a>(tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
    let mut entries: Vec<Token<'a>> = Vec::new();
    for (index, pair) in tokens.windows(2).enumerate() {
        if pair[0].text == "[" && pair[1].text.eq_ignore_ascii_case("numthreads") {
            let (next, _) = skip_brackets(tokens, index)?;
            let name = tokens[next..].windows(2).find(|pair| pair[1].text == "(");
            entries.extend(
                name.map(|pair| pair[0])
                    .filter(|name| entries.iter().all(|known| known.text != name.text)),
            );
        }
    }
    Ok(entries)
}

/// The text for glslang.
pub fn mend(tokens: &[Token<'_>], entries: &[Token<'_>]) -> Result<String> {
    let mut texts: Vec<String> = tokens.iter().map(|token| token.text.to_owned()).collect();
    shorten_unsigned(tokens, &mut texts);
    let helpers = mend_calls(tokens, &mut texts)?;
    matrix_products::mark(tokens, &mut texts)?;
    split_into_rows(tokens, &mut texts)?;
    widen_for_scopes(tokens, &mut texts)?;
    let callers = add_callers_for_globals(tokens, &mut texts, entries)?;
    let pieces = tokens.iter().zip(&texts).flat_map(|(token, text)| [token.before, text]);
    let start = [matrix_products::ONE, &helpers, &callers, "\n"];
    let text: String = start.into_iter().chain(pieces).chain(["\n"]).collect();
    // The preprocessor names what it has built in as files, with line numbers that glslang refuses.
    Ok(text
        .split_inclusive('\n')
        .filter(|line| !(line.starts_with("#line") && line.contains("\"<")))
        .collect())
}

/// `unsigned int` becomes `uint`.
fn shorten_unsigned(tokens: &[Token<'_>], texts: &mut [String]) {
    for index in (0..tokens.len()).filter(|&index| tokens[index].text == "unsigned") {
        let is_followed = text_at(tokens, index + 1)
            .strip_prefix("int")
            .is_some_and(|rest| rest.chars().all(|c| "1234x".contains(c)));
        if is_followed {
            texts[index].clear();
            texts[index + 1].insert(0, 'u');
        } else {
            texts[index] = "uint".into();
        }
    }
}

/// The variable of a `for` loop lives until the end of the block around it.
fn widen_for_scopes(tokens: &[Token<'_>], texts: &mut [String]) -> Result<()> {
    // For each block that is open: how many braces its end must close besides, unless it has `case`s.
    let mut blocks: Vec<Option<usize>> = Vec::new();
    let (mut statement, mut is_switch) = (0, false);
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "switch" => is_switch = true,
            "{" => blocks.push((!std::mem::take(&mut is_switch)).then_some(0)),
            "}" => texts[index] += &"}".repeat(blocks.pop().flatten().unwrap_or(0)),
            "for"
                if declares_in_for(tokens, statement, index)?
                    && let Some(Some(opened)) = blocks.last_mut() =>
            {
                // `[a] for (int i = 0; …` becomes `{ int i = 0; { [a] for (; …`.
                let length =
                    tokens[index + 2..].iter().take_while(|token| token.text != ";").count();
                let moved = (index + 2..index + 2 + length).map(|at| {
                    let space = if tokens[at].before.is_empty() { "" } else { " " };
                    space.to_owned() + &std::mem::take(&mut texts[at])
                });
                let declaration: String = moved.collect();
                texts[statement].insert_str(0, &format!("{{ {declaration}; {{ "));
                *opened += 2;
            }
            _ => {}
        }
        if matches!(token.text, "{" | "}" | ";") {
            statement = index + 1;
        }
    }
    Ok(())
}

/// Whether the `for` at `index` declares a variable, and only attributes lie between it and the start
/// of its `statement`.
fn declares_in_for(tokens: &[Token<'_>], statement: usize, index: usize) -> Result<bool> {
    let (statement, _) = skip_brackets(tokens, statement)?;
    let is_name = |at: usize| tokens.get(at).is_some_and(Token::is_name);
    Ok(statement == index && is_name(index + 2) && is_name(index + 3))
}

/// glslang takes a call in a global's initialiser for one from the function above it, and drops the
/// callee unless that function is called. So an empty one stands above each, and every entry point calls
/// them all. Returns their declarations.
fn add_callers_for_globals(
    tokens: &[Token<'_>],
    texts: &mut [String],
    entries: &[Token<'_>],
) -> Result<String> {
    let (mut callers, mut bodies) = (Vec::new(), Vec::new());
    let (mut start, mut at, mut is_entry) = (0, 0, false);
    while let Some(token) = tokens.get(at) {
        match token.text {
            "=" if matches!(tokens[start].text, "static" | "const") => {
                let length = tokens[at..].iter().take_while(|token| token.text != ";").count();
                if tokens[at..at + length].iter().any(|token| token.text == "(") {
                    let caller = format!("__before{start}()");
                    texts[start].insert_str(0, &format!("void {caller} {{}} "));
                    callers.push(caller);
                }
                at += length - 1;
            }
            "(" | "[" => at = closing(tokens, at)?,
            "{" => {
                bodies.extend(is_entry.then_some(at));
                at = closing(tokens, at)?;
                (start, is_entry) = (at + 1, false);
            }
            ";" => (start, is_entry) = (at + 1, false),
            name => {
                is_entry |=
                    text_at(tokens, at + 1) == "(" && entries.iter().any(|it| it.text == name);
            }
        }
        at += 1;
    }
    for body in bodies {
        texts[body].extend(callers.iter().map(|caller| format!(" {caller};")));
    }
    Ok(callers.iter().map(|caller| format!("void {caller}; ")).collect())
}
