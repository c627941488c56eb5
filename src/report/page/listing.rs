//! A kernel's source and PTX, with what was counted on each line.

use super::{line_name, short};
use crate::sources::Sources;
use fermisim_isa::machine::Class;
use fermisim_sim::probe::{Line, Profile, Stall};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Lines with instructions, of the PTX and of the source. Beyond that the costliest are kept.
const MOST_LINES: usize = 600;
/// A gap of up to this many lines without instructions is shown too, while there is room.
const BRIDGED: u32 = 8;
const LOWERED_SHOWN: usize = 4;

#[derive(Default)]
struct Counts {
    issued: u64,
    /// Instructions and their lanes, but for branches, whose lanes are those that jump, and for
    /// those that no lane ever needed.
    working: [u64; 2],
    stalls: [u64; Stall::NAMES.len()],
    pcs: Vec<u32>,
}

impl Counts {
    fn cost(&self) -> u64 {
        self.issued + self.stalls.iter().sum::<u64>()
    }
}

fn count<'a>(
    profile: &'a Profile,
    line_of: impl Fn(u32) -> Option<Line<'a>>,
) -> BTreeMap<Line<'a>, Counts> {
    let mut lines: BTreeMap<Line<'a>, Counts> = BTreeMap::new();
    for (pc, op) in (0..).zip(&profile.kernel.compiled().ops) {
        let Some(line) = line_of(pc) else { continue };
        let (counts, issued) =
            (lines.entry(line).or_default(), profile.statistics.tallies[pc as usize].issued);
        counts.issued += issued.warps;
        if op.opcode.class() != Class::Control && issued.lanes > 0 {
            counts.working = [counts.working[0] + issued.warps, counts.working[1] + issued.lanes];
        }
        let stalls = profile.statistics.stalls[pc as usize];
        counts.stalls.iter_mut().zip(stalls).for_each(|(sum, slots)| *sum += slots);
        counts.pcs.push(pc);
    }
    lines
}

/// The lines to show, in order, and how many with instructions were left out.
fn choose<'a>(lines: &BTreeMap<Line<'a>, Counts>) -> (Vec<Line<'a>>, usize) {
    let mut kept: Vec<Line<'a>> = lines.keys().copied().collect();
    kept.sort_by_key(|line| !lines[line].cost());
    kept.truncate(MOST_LINES);
    kept.sort();
    let (mut shown, mut room) = (Vec::<Line<'a>>::new(), MOST_LINES);
    for &line in &kept {
        let previous =
            shown.last().filter(|last| last.file == line.file).map_or(0, |last| last.number);
        let gap = previous + 1..line.number;
        if gap.len() <= room.min(BRIDGED as usize) {
            room -= gap.len();
            shown.extend(gap.map(|number| Line { number, ..line }));
        }
        shown.push(line);
    }
    (shown, lines.len() - kept.len())
}

pub fn describe(profile: &Profile, sources: &Sources) -> Value {
    let kernel = &profile.kernel;
    let ops = &kernel.compiled().ops;
    let in_ptx = |pc: u32| {
        Some(Line { file: "", number: ops[pc as usize].origin.position.line, is_ptx: true })
    };
    let (ptx, source) = (
        count(profile, in_ptx),
        count(profile, |pc| Some(kernel.line(pc)).filter(|line| !line.is_ptx)),
    );
    let ((ptx_shown, ptx_left_out), (source_shown, source_left_out)) =
        (choose(&ptx), choose(&source));
    let row = |line: Line<'_>, counts: Option<&Counts>| {
        let mut row = json!({ "line": line_name(line), "text": sources.text(kernel, line).as_deref().map(short) });
        if let Some(Counts { issued, working, stalls, pcs }) = counts {
            let is_access = |&pc: &u32| ops[pc as usize].opcode.class() == Class::Memory;
            row["hasAccess"] = pcs.iter().any(is_access).into();
            let lanes = (working[0] > 0)
                .then(|| (10.0 * working[1] as f64 / working[0] as f64).round() / 10.0);
            row["counts"] = json!({ "issued": issued, "lanes": lanes, "stalls": stalls });
        }
        row
    };
    let source_row = |&line: &Line<'_>| row(line, source.get(&line));
    let ptx_row = |&line: &Line<'_>| {
        let mut row = row(line, ptx.get(&line));
        if let Some(Counts { pcs, .. }) = ptx.get(&line) {
            let mut lowered: Vec<String> =
                pcs.iter().take(LOWERED_SHOWN).map(|&pc| ops[pc as usize].to_string()).collect();
            lowered.extend(
                (pcs.len() > LOWERED_SHOWN)
                    .then(|| format!("and {} more", pcs.len() - LOWERED_SHOWN)),
            );
            row["lowered"] = short(&lowered.join("; ")).into();
            row["source"] = line_name(kernel.line(pcs[0])).into();
        }
        row
    };
    let is_directive =
        |line: &&Line<'_>| kernel.ptx().line(line.number).trim_start().starts_with(".loc\t");
    let instructions =
        ptx_shown.iter().filter(|line| ptx.contains_key(line) || !is_directive(line));
    json!({
        "source": source_shown.iter().map(source_row).collect::<Vec<_>>(),
        "ptx": instructions.map(ptx_row).collect::<Vec<_>>(),
        "leftOut": ptx_left_out + source_left_out,
    })
}
