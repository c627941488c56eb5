//! Time in which a warp issues for only some of its lanes.

use super::accesses::is_shared;
use super::ledger::{Diagnosis, Ledger};
use super::suspects::{Site, Suspects};
use super::{about, counted};
use crate::base::Stall::{self, ArithmeticBusy, Branch, Dependency};
use crate::report::gain::Remedy;
use fermisim_isa::machine::{Class, Opcode};
use fermisim_warp::WARP_SIZE;
use std::collections::BTreeMap;

/// What an instruction would not have cost if it had not needed to issue. Waits for memory are
/// left out: fuller warps would wait as long.
const COSTS: [Stall; 3] = [ArithmeticBusy, Dependency, Branch];
/// Only the branches that split warps most often are looked at.
const MOST_SPLITTERS: usize = 256;

fn cost(site: Site<'_>) -> f64 {
    site.issued() + site.stalled(&COSTS)
}

/// Whether operation `pc` can run while lanes that `splitter` has sent away are waiting or gone.
fn governs(splitter: Site<'_>, pc: u32) -> bool {
    match splitter.op.opcode {
        Opcode::Branch(branch) => {
            let end = branch.reconverge.filter(|&end| end > splitter.pc).unwrap_or(u32::MAX);
            (branch.target.min(splitter.pc + 1)..end).contains(&pc)
        }
        _ => pc > splitter.pc,
    }
}

/// An operation that runs with lanes missing.
struct Thinned<'a> {
    site: Site<'a>,
    /// The mean lanes of its warps.
    lanes: f64,
}

fn threads_in_a_block(ledger: &Ledger<'_>) -> u32 {
    ledger.profile.longest.block.iter().product()
}

fn warps_in_a_block(ledger: &Ledger<'_>) -> f64 {
    threads_in_a_block(ledger).div_ceil(WARP_SIZE as u32).into()
}

/// The mean lanes of a guarded access to shared memory, over the warps that make it. Such a warp
/// takes its passes however few lanes it has. Other guarded instructions cost the same with no lane at
/// all, so arranging the threads cannot spare them.
fn lanes_of_guarded_access(site: Site<'_>, ledger: &Ledger<'_>) -> Option<f64> {
    let accesses = site.tally.passes.saturating_sub(site.tally.conflicts) as f64;
    let accesses = accesses / ledger.device.bank_groups();
    (site.op.guard.is_some() && is_shared(site) && accesses > 0.0)
        .then(|| site.tally.issued.lanes as f64 / accesses)
}

/// The operations that have fewer than `full` lanes, by the branch or the guard that is to blame.
fn thinned_by<'a>(ledger: &Ledger<'a>, full: f64) -> BTreeMap<u32, (Site<'a>, Vec<Thinned<'a>>)> {
    let is_splitter =
        |site: &Site<'_>| site.op.opcode.class() == Class::Control && site.tally.conflicts > 0;
    let mut splitters: Vec<Site<'_>> = ledger.sites().filter(is_splitter).collect();
    splitters.sort_by_key(|site| (!site.tally.conflicts, !site.pc));
    splitters.truncate(MOST_SPLITTERS);

    let (mut blamed, mut last_unguarded) = (BTreeMap::new(), None);
    for site in ledger.sites() {
        if site.op.guard.is_none() {
            last_unguarded = Some(site.tally.issued);
        }
        let on_its_path = last_unguarded
            .filter(|last| last.warps == site.tally.issued.warps)
            .map_or(full, |last| last.lanes as f64 / site.issued());
        let governor = || splitters.iter().find(|&&splitter| governs(splitter, site.pc));
        let earlier = splitters.iter().filter(|splitter| splitter.pc < site.pc);
        let (lanes, culprit) = match on_its_path < full {
            true => (on_its_path, governor().or_else(|| earlier.max_by_key(|each| each.pc))),
            false => (lanes_of_guarded_access(site, ledger).unwrap_or(full), Some(&site)),
        };
        if let Some(&culprit) = culprit.filter(|_| lanes < full) {
            let (_, thinned) = blamed.entry(culprit.pc).or_insert((culprit, Vec::new()));
            thinned.push(Thinned { site, lanes });
        }
    }
    blamed
}

pub fn blame_branches(ledger: &mut Ledger<'_>) {
    let warps = warps_in_a_block(ledger);
    let full = f64::from(threads_in_a_block(ledger)) / warps;
    let blamed = thinned_by(ledger, full);
    let lost = |thinned: &[Thinned<'_>], cost: fn(Site<'_>) -> f64| -> f64 {
        thinned.iter().map(|each| (1.0 - each.lanes / full) * cost(each.site)).sum()
    };
    let suspects = blamed.values().map(|(culprit, thinned)| (*culprit, lost(thinned, cost)));
    let suspects = Suspects(suspects.collect());
    let issued: f64 = blamed.values().map(|(_, thinned)| lost(thinned, |site| site.issued())).sum();
    let slots = issued + ledger.draw((suspects.weight() - issued).max(0.0), &COSTS);

    let lanes = |line: &Suspects<'_>| {
        let thinned = || line.0.iter().flat_map(|(culprit, _)| &blamed[&culprit.pc].1);
        let lanes: f64 = thinned().map(|each| each.lanes * each.site.issued()).sum();
        about(lanes / thinned().map(|each| each.site.issued()).sum::<f64>())
    };
    ledger.blame_by_symptom(slots, &suspects, lanes, |lines| {
        let mut shares = BTreeMap::new();
        for (culprit, _) in &lines.0 {
            // Each block needs a warp for the work, however few of its threads have any.
            let fewest = culprit.issued() / warps.max(2.0);
            for Thinned { site, lanes } in &blamed[&culprit.pc].1 {
                let is_own_guard = site.pc == culprit.pc && is_shared(*site);
                let running = if is_own_guard {
                    site.tally.issued.lanes as f64 / lanes
                } else {
                    site.issued()
                };
                shares.insert(site.pc, (lanes / full).max(fewest / running).min(1.0));
            }
        }
        Diagnosis {
            kind: "divergence",
            text: format!("warps diverge, and {} of 32 lanes work", lanes(lines)),
            advice: "Arrange the work so that the threads of a warp go the same way.".into(),
            remedy: Remedy::PackLanes(shares),
        }
    });
}

pub fn blame_partial_warps(ledger: &mut Ledger<'_>) {
    let threads = threads_in_a_block(ledger);
    let full = f64::from(threads) / warps_in_a_block(ledger) / WARP_SIZE as f64;
    let (all, empty) = (ledger.suspects(cost), 1.0 - full);
    let slots = empty * all.sum(|tally| tally.issued.warps) + ledger.draw_share(empty, &COSTS);
    let diagnosis = Diagnosis {
        kind: "partial_warps",
        text: format!(
            "a block of {} leaves lanes of its last warp empty",
            counted(threads, "thread")
        ),
        advice: "Make the block a multiple of 32 threads.".into(),
        remedy: Remedy::ScaleWarps(full),
    };
    ledger.blame_if_large(slots, &all, diagnosis);
}
