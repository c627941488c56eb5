//! One SM's issues and accesses, packed small.

use super::{line_name, short};
use crate::sources::Sources;
use fermisim_isa::machine::{Class, Opcode};
use fermisim_sim::probe::{AccessSample, Issue, Pass, PassKind, Profile, Sample, Tally};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

/// Beyond this many operations, the rest are described without their text.
const DESCRIBED_OPERATIONS: usize = 1500;

fn pass(&Pass { lanes, kind, is_replay }: &Pass) -> Value {
    let mut pass = match kind {
        PassKind::Whole => json!({}),
        PassKind::Word(word) => json!({ "word": word }),
        PassKind::Retry => json!({ "isRetry": true }),
        PassKind::Transaction { start, sectors } => json!({ "start": start, "sectors": sectors }),
    };
    pass["lanes"] = lanes.0.into();
    if is_replay {
        pass["isReplay"] = true.into();
    }
    pass
}

fn access(pc: u32, space: &str, access: &AccessSample, tally: &Tally) -> Value {
    json!({
        "pc": pc,
        "space": space,
        "block": access.block,
        "warp": access.warp,
        "bytes": access.bytes,
        "addresses": access.addresses,
        "passes": access.passes.iter().map(pass).collect::<Vec<_>>(),
        "rounds": access.rounds,
        "isThroughL1": access.is_through_l1,
        "charged": { "issues": tally.issued.warps, "passes": tally.passes, "retries": tally.retries },
    })
}

fn kind(opcode: Opcode) -> &'static str {
    match opcode {
        Opcode::Exit => "exit",
        Opcode::Branch(_) | Opcode::Call { .. } | Opcode::Return => "jump",
        Opcode::Store(_) => "store",
        Opcode::Atomic(..) => "atomic",
        _ if matches!(opcode.class(), Class::Memory | Class::Crossbar) => "load",
        _ => "other",
    }
}

pub fn describe(
    profile: &Profile,
    sample: &Sample,
    most_issues: usize,
    sources: &Sources,
) -> Value {
    let (kernel, issues) =
        (&profile.kernel, &sample.issues[..most_issues.min(sample.issues.len())]);
    let since_start = |cycle: u64| cycle.saturating_sub(sample.start);
    let pack = |issue: &Issue| {
        [
            since_start(issue.cycle),
            issue.block,
            issue.warp.into(),
            issue.pc.into(),
            // A mask is given by the lanes that are off, as most are on.
            (!issue.active).into(),
            (issue.active & !issue.ran).into(),
            if sample.is_timed { issue.cycle.saturating_sub(issue.ready) } else { 0 },
            if sample.is_timed { issue.waited_for as u64 } else { 0 },
            if sample.is_timed { issue.without_room } else { 0 },
        ]
    };
    let issued: BTreeSet<u32> = issues.iter().map(|issue| issue.pc).collect();
    let mut ops = Map::new();
    for (rank, &pc) in sample.accesses.keys().map(|(pc, _)| pc).chain(&issued).enumerate() {
        let (op, line) = (&kernel.compiled().ops[pc as usize], kernel.line(pc));
        let mut described = json!({
            "kind": kind(op.opcode),
            "line": line_name(line),
            "ptxLine": op.origin.position.line,
        });
        if rank < DESCRIBED_OPERATIONS {
            let text = match op.opcode {
                Opcode::Step(_) => {
                    format!("a step of {}", kernel.ptx_text(op.origin.position.line))
                }
                _ => op.to_string(),
            };
            described["text"] = short(&text).into();
            described["source"] = sources.text(kernel, line).map(|text| short(text.trim())).into();
        }
        ops.entry(pc.to_string()).or_insert(described);
    }
    let accesses = sample.accesses.iter().map(|(&(pc, space), each)| {
        access(pc, space, each, &profile.statistics.tallies[pc as usize])
    });
    json!({
        "sm": sample.sm,
        "isTimed": sample.is_timed,
        "grid": sample.grid,
        "issues": issues.iter().flat_map(pack).collect::<Vec<_>>(),
        "othersEnd": sample.others_end.filter(|_| issues.len() == sample.issues.len()).map(since_start),
        "ops": ops,
        "accesses": accesses.collect::<Vec<_>>(),
    })
}
