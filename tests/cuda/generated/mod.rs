//! Seeded C functions, which must give the same values on the device as on the host.
//!
//! `FERMISIM_SEEDS=0..2000` chooses the programs, and `FERMISIM_CLANG` the compiler.

mod expressions;
mod program;
mod statements;

use crate::common::Folder;
use crate::tools::{self, run};
use std::fmt::Write;
use std::ops::Range;

const USUAL_SEEDS: Range<u64> = 0..12;
/// Each has shown a fault of clang 14, 16 or 22.
const TELLING_SEEDS: [u64; 6] = [15, 115, 214, 1659, 1810, 3102];
const PROGRAMS_IN_A_FILE: usize = 50;

fn seeds() -> Vec<u64> {
    let Ok(range) = std::env::var("FERMISIM_SEEDS") else {
        return USUAL_SEEDS.chain(TELLING_SEEDS).collect();
    };
    let (start, end) = range.split_once("..").expect("FERMISIM_SEEDS looks like 0..2000");
    (start.parse().unwrap()..end.parse().unwrap()).collect()
}

fn source(seeds: &[u64]) -> String {
    let mut source = include_str!("harness.cu").to_owned();
    let mut checks = String::new();
    for &seed in seeds {
        _ = writeln!(source, "namespace p{seed} {{\n{}}}", program::write(seed));
        _ = writeln!(checks, "  check<p{seed}::Input, p{seed}::make, p{seed}::entry>({seed});");
    }
    source + "int main() {\n" + &checks + "}\n"
}

/// What has gone wrong with the programs of `seeds`, on any device.
fn differences(seeds: &[u64]) -> Vec<String> {
    let folder = Folder::new();
    folder.write("programs.cu", source(seeds));
    // Unoptimised host code is the reference. Every generation runs the same PTX.
    let built = run(&folder, "cc programs.cu -O0 -arch=sm_10 -Xcompiler -w");
    if built.code != 0 {
        return vec![built.stderr];
    }
    let all_agree: String = seeds.iter().map(|seed| format!("{seed} agrees\n")).collect();
    let mut differences = Vec::new();
    for device in ["8800gtx", "gtx280", "gtx480"] {
        for flags in ["", "--maxrregcount 10", "--functional", "--functional --maxrregcount 10"] {
            let ran = run(&folder, &format!("exec a.out -d {device} {flags} --json-out run.json"));
            if ran.code != 0 || ran.stdout != all_agree {
                let lines = ran.stdout.lines().chain(ran.stderr.lines());
                let said: Vec<_> = lines.filter(|line| !line.ends_with("agrees")).take(8).collect();
                differences.push(format!("{device} {flags}: {}", said.join("\n")));
            } else if flags.contains("maxrregcount") {
                let json: serde_json::Value =
                    serde_json::from_slice(&folder.read("run.json")).unwrap();
                let kernels = json["kernels"].as_array().unwrap();
                assert!(kernels.iter().all(|kernel| kernel["registers"].as_u64().unwrap() <= 10));
            }
        }
    }
    differences
}

#[test]
fn device_and_host_agree() {
    let mut failures = 0;
    for seeds in seeds().chunks(PROGRAMS_IN_A_FILE) {
        let differences = differences(seeds);
        eprintln!(
            "{} programs from seed {}: {} runs differ",
            seeds.len(),
            seeds[0],
            differences.len()
        );
        if !differences.is_empty() {
            let kept = tools::scratch().join(format!("generated-{}.cu", seeds[0]));
            std::fs::write(&kept, source(seeds)).unwrap();
            eprintln!("{}\n{}", kept.display(), differences.join("\n"));
            failures += 1;
        }
    }
    assert_eq!(failures, 0);
}
