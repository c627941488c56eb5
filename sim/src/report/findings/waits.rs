//! The waits that no particular cause has claimed.

use super::ledger::{Diagnosis, Ledger};
use super::suspects::{Site, Suspects};
use crate::base::Stall::{self, *};
use crate::report::gain::Remedy;
use fermisim_isa::machine::Opcode;

pub const IN_THE_SM: [Stall; 4] = [Dependency, Branch, SharedMemory, ConstantMemory];

pub fn waiting_for<'a>(ledger: &Ledger<'a>, reasons: &[Stall]) -> Suspects<'a> {
    ledger.suspects(|site| site.stalled(reasons))
}

pub fn blame_what_is_left(ledger: &mut Ledger<'_>) {
    let mut blame = |reasons: &[Stall], kind, text: &str, advice: &str, remedy| {
        let diagnosis = Diagnosis { kind, text: text.into(), advice: advice.into(), remedy };
        let slots = ledger.draw_share(1.0, reasons);
        ledger.blame_if_large(slots, &waiting_for(ledger, reasons), diagnosis);
    };
    blame(
        &[&Stall::OFF_CHIP[..], &[Atomic]].concat(),
        "memory_latency",
        "warps wait for memory",
        "Let each thread load four times as many values before it uses the first.",
        Remedy::MoreLoads(4.0),
    );
    blame(
        &IN_THE_SM,
        "dependencies",
        "instructions wait for the results of earlier ones",
        "Give each thread four sums or items that do not depend on each other.",
        Remedy::MoreChains(4.0),
    );
    blame(
        &[BlockLaunch],
        "short_blocks",
        "SMs wait for new blocks to start",
        "Give each thread four times the work, in a quarter of the blocks.",
        Remedy::LongerBlocks(4.0),
    );

    let is_barrier = |site: Site<'_>| matches!(site.op.opcode, Opcode::Barrier(_));
    let barriers = ledger.suspects(|site| if is_barrier(site) { site.issued() } else { 0.0 });
    let slots = ledger.draw_share(1.0, &[Barrier]);
    let diagnosis = Diagnosis {
        kind: "barriers",
        text: "all of an SM's warps wait at barriers".into(),
        advice: "Remove the barriers that guard no shared data. The gain is that of removing all."
            .into(),
        remedy: Remedy::Scale(0.0),
    };
    ledger.blame_if_large(slots, &barriers, diagnosis);
}
