//! Finds a line of the source for each instruction that has none.
//!
//! An optimiser drops the line of what it moves to another block, merges or makes up. The line
//! before it in the text may be that of any other path, so it borrows one by the flow of values.

use super::ast::{Expr, Instruction, Statement};
use rustc_hash::FxHashMap;

/// Opcodes whose first operand is a name, but no result.
const NO_RESULT: [&str; 5] = ["bra", "brx", "call", "bar", "barrier"];

struct Entry<'a> {
    instruction: &'a Instruction,
    block: usize,
    /// The entry whose own line this one has.
    lender: Option<usize>,
}

/// Takes from `statements` the line that they have from the end of another path.
pub fn forget(statements: &mut [Statement]) {
    for statement in statements {
        if let Statement::Instruction(instruction) = statement {
            instruction.origin.source = None;
        }
    }
}

pub fn fill_in(statements: &mut [Statement]) {
    let mut entries = entries(statements);
    let known = entries.iter().filter(|entry| entry.lender.is_some()).count();
    if known == 0 || known == entries.len() {
        return;
    }
    lend_to_effects(&mut entries);
    lend_from_readers(&mut entries);
    lend_from_neighbours(&mut entries, true);
    lend_from_neighbours(&mut entries, false);
    let lent = |entry: &Entry<'_>| entry.lender.map(|lender| entries[lender].instruction.origin);
    let mut lent = entries.iter().map(lent).collect::<Vec<_>>().into_iter();
    for statement in statements {
        if let Statement::Instruction(Instruction { origin, .. }) = statement
            && let Some(lender) = lent.next().flatten()
        {
            origin.borrow_line(lender);
        }
    }
}

fn entries(statements: &[Statement]) -> Vec<Entry<'_>> {
    let (mut entries, mut block) = (Vec::new(), 0);
    for statement in statements {
        match statement {
            Statement::Label(_) => block += 1,
            Statement::Instruction(instruction) => {
                let lender = instruction.origin.source.map(|_| entries.len());
                entries.push(Entry { instruction, block, lender });
                // The jump that follows a conditional branch is that branch's other way.
                block += usize::from(instruction.opcode() == "bra");
                if let [.., before, jump] = &mut entries[..]
                    && before.instruction.opcode() == "bra"
                    && instruction.opcode() == "bra"
                    && jump.block == before.block + 1
                {
                    jump.block = before.block;
                }
            }
            _ => {}
        }
    }
    entries
}

impl<'a> Entry<'a> {
    /// The names that it writes, and those that it reads.
    fn names(&self) -> (Vec<&'a str>, Vec<&'a str>) {
        let Instruction { operands, guard, .. } = self.instruction;
        let has_result = !NO_RESULT.contains(&self.instruction.opcode())
            && operands.first().is_some_and(|first| !matches!(first, Expr::Address(_)));
        let (results, sources) = operands.split_at(has_result.into());
        let (mut written, mut read) = (Vec::new(), Vec::new());
        results.iter().for_each(|operand| operand.collect_names(&mut written));
        sources.iter().chain(guard).for_each(|operand| operand.collect_names(&mut read));
        (written, read)
    }

    /// Copies set variables for the next block, and belong to the path that they are on.
    fn is_copy(&self) -> bool {
        self.instruction.opcode() == "mov"
    }
}

/// A store or a branch goes with the last line that works out something for it.
fn lend_to_effects(entries: &mut [Entry<'_>]) {
    let mut latest_behind = FxHashMap::<&str, Option<usize>>::default();
    let mut last_known: Option<usize> = None;
    for index in 0..entries.len() {
        let entry = &entries[index];
        let (written, read) = entry.names();
        last_known = entry.lender.or(last_known.filter(|&at| entries[at].block == entry.block));
        let behind = read.iter().filter_map(|name| *latest_behind.get(name)?).max();
        let latest = entry.lender.or(last_known.filter(|_| entry.is_copy())).or(behind);
        if written.is_empty() {
            entries[index].lender = latest;
        }
        latest_behind.extend(written.into_iter().map(|name| (name, latest)));
    }
}

/// A computation goes with the next instruction that reads its result.
fn lend_from_readers(entries: &mut [Entry<'_>]) {
    // For each name, the lender and the block of the next reader.
    let mut readers = FxHashMap::<&str, (usize, usize)>::default();
    // Twice, since a reader may stand earlier in the text.
    for index in (0..entries.len()).rev().cycle().take(2 * entries.len()) {
        let entry = &mut entries[index];
        let (written, read) = entry.names();
        let reader = written.iter().find_map(|name| readers.get(name));
        let reader = reader.filter(|&&(_, block)| block == entry.block || !entry.is_copy());
        entry.lender = entry.lender.or(reader.map(|&(lender, _)| lender));
        if let Some(lender) = entry.lender {
            readers.extend(read.into_iter().map(|name| (name, (lender, entry.block))));
        }
    }
}

/// The rest go with the instruction before them, or else with the one after.
fn lend_from_neighbours(entries: &mut [Entry<'_>], within_block: bool) {
    let forwards = (1..entries.len()).map(|index| (index, index - 1));
    for (index, other) in forwards.clone().chain(forwards.rev().map(|(a, b)| (b, a))) {
        if !within_block || entries[index].block == entries[other].block {
            entries[index].lender = entries[index].lender.or(entries[other].lender);
        }
    }
}
