//! Turns the back end's comments on where variables are into marks, and adds each function's
//! description. `isa/src/ptx/marks.rs` reads those.

use super::formulas::{self, Comment};
use super::order;
use super::registers::{self, Registers};
use crate::description::{Description, Formula, Home, Piece};
use fermisim_isa::{MARK_PRAGMA, SYMBOLS_PRAGMA, VARIABLES_PRAGMA};
use std::collections::HashMap;
use std::fmt::Write;

/// A function's description, before the back end has said where its variables are.
#[derive(Default)]
pub struct Draft {
    pub description: Description,
    pub symbols: Vec<String>,
    /// The scope and the index of each variable, by the number that is its name in comments.
    pub variables: Vec<(usize, usize)>,
    /// Where some of those are as the function starts.
    pub at_entry: Vec<(usize, Formula)>,
}

/// `listings` has the back end's own form of each function.
pub fn add(
    ptx: &str,
    listings: &HashMap<String, String>,
    mut drafts: HashMap<String, Draft>,
) -> String {
    let (mut marked, mut lines, mut name) = (String::new(), ptx.lines(), "");
    while let Some(line) = lines.next() {
        marked.extend([line, "\n"]);
        if line.contains(".entry ") || line.contains(".func ") {
            let head =
                line.split("//").next().unwrap_or(line).trim_end().trim_end_matches([')', '(']);
            name = head.rsplit([' ', '\t']).next().unwrap_or_default();
        } else if line == "{"
            && let Some(draft) = drafts.remove(name)
        {
            // The closing brace of inline assembly can start a line too, but not after this comment.
            let body: Vec<&str> =
                lines.by_ref().take_while(|line| !line.contains("// -- End function")).collect();
            let registers = registers::find(listings.get(name).map_or("", String::as_str), &body);
            Marker::new(draft).write(&mut marked, &body, &registers);
        }
    }
    marked
}

fn overlap(one: Option<(u32, u32)>, other: Option<(u32, u32)>) -> bool {
    one.zip(other).is_none_or(|(a, b)| a.0 < b.0 + b.1 && b.0 < a.0 + a.1)
}

struct Marker {
    draft: Draft,
    /// By variable.
    pieces: Vec<Vec<Piece>>,
    formulas: HashMap<Formula, usize>,
}

impl Marker {
    fn new(draft: Draft) -> Self {
        Self { pieces: vec![Vec::new(); draft.variables.len()], formulas: HashMap::new(), draft }
    }

    fn write(mut self, out: &mut String, body: &[&str], registers: &Registers) {
        let body = order::restore(body);
        let comment = |&(line, passed): &(&str, &[&str])| {
            let (name, text) = order::comment(line)?;
            let variable = name.parse().ok().filter(|&number| number < self.pieces.len())?;
            let mut comment = formulas::read(text, registers);
            let is_changed = |name: &String| passed.iter().any(|line| order::writes(line, name));
            comment.value.take_if(|(_, operands)| operands.iter().any(is_changed));
            Some((variable, comment))
        };
        let comments: Vec<Option<(usize, Comment)>> = body.iter().map(comment).collect();
        let whole = |(variable, formula)| {
            (variable, Comment { bits: None, value: Some((formula, vec![])) })
        };
        let at_entry: Vec<_> =
            std::mem::take(&mut self.draft.at_entry).into_iter().map(whole).collect();
        let mut count = 0;
        for &(variable, Comment { bits, .. }) in at_entry.iter().chain(comments.iter().flatten()) {
            if self.pieces[variable].iter().all(|piece| piece.bits != bits) {
                self.pieces[variable].push(Piece { number: count, bits });
                count += 1;
            }
        }
        at_entry.into_iter().for_each(|(variable, comment)| self.mark(out, variable, comment));
        for ((line, _), comment) in body.into_iter().zip(comments) {
            match comment {
                Some((variable, comment)) => self.mark(out, variable, comment),
                None => out.extend([line, "\n"]),
            }
        }
        self.describe(out);
    }

    fn mark(&mut self, out: &mut String, variable: usize, Comment { bits, value }: Comment) {
        for piece in self.pieces[variable].iter().filter(|piece| overlap(piece.bits, bits)) {
            _ = write!(out, "\t{MARK_PRAGMA}, \"{}\"", piece.number);
            if let Some((formula, operands)) = value.as_ref().filter(|_| piece.bits == bits) {
                let known = &mut self.draft.description.formulas;
                let number = self.formulas.entry(formula.clone()).or_insert_with(|| {
                    known.push(formula.clone());
                    known.len() - 1
                });
                _ = write!(out, ", \"{number}\"{}", quoted(operands));
            }
            *out += ";\n";
        }
    }

    fn describe(self, out: &mut String) {
        let Draft { mut description, symbols, variables, .. } = self.draft;
        for ((scope, index), pieces) in variables.into_iter().zip(self.pieces) {
            description.scopes[scope].variables[index].home = Home::Pieces(pieces);
        }
        _ = writeln!(out, "\t{SYMBOLS_PRAGMA}{};", quoted(&symbols));
        _ = writeln!(out, "\t{VARIABLES_PRAGMA}, \"{}\";", description.encode());
    }
}

fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!(", \"{name}\"")).collect()
}
