//! Runs the kernels of `pairs/` and their fixes. `--nocapture` shows each pair's figures.

use crate::common::Folder;
use crate::tools;
use rayon::prelude::*;
use serde_json::Value;
use std::collections::BTreeSet;

const PROGRAMS: [&str; 4] = ["on_chip", "arithmetic", "memory", "parallelism"];
const DEVICES: [&str; 3] = ["8800gtx", "gtx280", "gtx480"];

struct Pair {
    name: String,
    kind: String,
    /// Zero if there is no such finding.
    foretold: f64,
    truth: f64,
}

fn pairs_of(program: &str, device: &str) -> Vec<Pair> {
    let source = format!("{}/tests/advice/pairs/{program}.cu", env!("CARGO_MANIFEST_DIR"));
    let folder = Folder::new();
    let mut command =
        tools::fermisim(&folder, &format!("exec -d {device} -j 1 --json-out run.json"));
    let kinds = tools::output(command.arg(source)).succeeded().stdout;
    let run: Value = serde_json::from_slice(&folder.read("run.json")).unwrap();
    let [launches, findings] = ["kernels", "findings"].map(|list| run[list].as_array().unwrap());
    assert_eq!(launches.len(), 2 * kinds.lines().count());
    assert!(findings.len() < 100, "the list of findings has been cut");

    let pair = |(kind, launches): (&str, &[Value])| {
        let name = &launches[0]["display_name"];
        let finding = findings.iter().find(|each| each["kind"] == kind && each["kernel"] == *name);
        let [slow, fixed] = [0, 1].map(|index| launches[index]["cycles"].as_f64().unwrap());
        Pair {
            name: format!("{device} {}", name.as_str().unwrap()),
            kind: kind.into(),
            foretold: finding.map_or(0.0, |finding| finding["gain"].as_f64().unwrap()),
            truth: (1.0 - fixed / slow).max(0.0),
        }
    };
    kinds.lines().zip(launches.chunks(2)).map(pair).collect()
}

#[test]
fn nine_gains_in_ten_are_within_ten_points_of_the_truth() {
    let runs: Vec<_> = PROGRAMS.iter().flat_map(|name| DEVICES.map(|on| (name, on))).collect();
    let pairs: Vec<Pair> = runs.par_iter().flat_map(|(name, on)| pairs_of(name, on)).collect();
    for Pair { name, kind, foretold, truth } in &pairs {
        println!("{foretold:.2} {truth:.2} {kind:26} {name}");
    }
    let error = |pair: &Pair| (pair.foretold - pair.truth).abs();
    let near = pairs.iter().filter(|pair| error(pair) <= 0.1).count();
    let useless: Vec<&Pair> = pairs.iter().filter(|pair| pair.truth < 0.03).collect();
    let advised = useless.iter().filter(|pair| pair.foretold > 0.0).count();
    let kinds: BTreeSet<&String> = pairs.iter().map(|pair| &pair.kind).collect();
    let mean = 100.0 * pairs.iter().map(error).sum::<f64>() / pairs.len() as f64;
    println!("{} pairs of {} kinds: {near} near, mean error {mean:.1}", pairs.len(), kinds.len());
    println!("{} gain nothing, and {advised} of those are advised", useless.len());

    assert!(pairs.len() >= 150 && 3 * useless.len() >= pairs.len());
    assert!(10 * near >= 9 * pairs.len());
    assert!(10 * advised <= useless.len());
}

#[test]
fn a_radeons_gains_are_near_the_truth_too() {
    const KINDS: [&str; 6] = [
        "bank_conflict",
        "uncoalesced",
        "local_memory",
        "atomic_contention",
        "bandwidth",
        "small_grid",
    ];
    let runs = ["radeon", "on_chip", "memory", "parallelism"].par_iter();
    let of_program = |program: &&str| {
        let mut pairs = pairs_of(program, "hd5870");
        pairs.retain(|pair| *program == "radeon" || KINDS.contains(&&*pair.kind));
        pairs
    };
    let pairs: Vec<Pair> = runs.flat_map(of_program).collect();
    for Pair { name, kind, foretold, truth } in &pairs {
        println!("{foretold:.2} {truth:.2} {kind:26} {name}");
    }
    let error = |pair: &Pair| (pair.foretold - pair.truth).abs();
    let near = pairs.iter().filter(|pair| error(pair) <= 0.1).count();
    let mean = 100.0 * pairs.iter().map(error).sum::<f64>() / pairs.len() as f64;
    println!("{} pairs: {near} near, mean error {mean:.1}", pairs.len());
    assert!(pairs.len() >= 30 && 4 * near >= 3 * pairs.len());
}
