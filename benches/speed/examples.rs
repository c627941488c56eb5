//! The built-in examples, under `run` and `replay`.

use crate::runs::{Rounds, Run, fermisim, source, timed};
use crate::table::Table;
use serde_json::Value;
use std::path::Path;

const ROUNDS: usize = 5;

/// The peak memory of replaying one launch of the `overlap` example's kernel.
fn replay_memory(folder: &Path, blocks: u32, rounds: u32) -> f64 {
    let workload = format!(
        "module = {:?}\nbuffers.values = {{ type = 'u32', len = {} }}\n\
         steps = [{{ launch = 'churn', grid = {blocks}, block = 256, args = ['values', {rounds}] }}]",
        source("examples/overlap.ptx"),
        256 * blocks
    );
    std::fs::write(folder.join("long.toml"), workload).expect("the folder is writable");
    Run::new(folder, "run long.toml --functional --record long.trace");
    Run::new(folder, "replay long.trace --jobs 1").host("peak_memory_mib")
}

pub fn measure(folder: &Path) {
    let listed: Value = serde_json::from_str(&timed(&mut fermisim(folder, "examples --json")).1)
        .expect("it prints JSON");
    let mut table = Table::new(&[
        "Timed, M warp instructions/s",
        "Timed, 2 threads",
        "Functional",
        "Functional, 2 threads",
        "Functional, vector ÷ scalar",
        "Time with `--check race` ÷ functional",
        "With `--check memory,race`",
        "Speed of replay ÷ timed",
        "Trace bytes a warp instruction",
    ]);
    for name in
        listed.as_array().into_iter().flatten().filter_map(|example| example["name"].as_str())
    {
        let instructions =
            Run::new(folder, &format!("run {name} --record example.trace")).instructions();
        let bytes =
            folder.join("example.trace").metadata().expect("it was just written").len() as f64;
        let run = |options: &str| format!("run {name} {options}");
        let rounds = Rounds::new(
            folder,
            ROUNDS,
            [
                run("--jobs 1"),
                run("--jobs 2"),
                run("--jobs 1 --functional"),
                run("--jobs 2 --functional"),
                run("--jobs 1 --functional --simd scalar"),
                run("--jobs 1 --functional --check race"),
                run("--jobs 1 --functional --check memory,race"),
                "replay example.trace --jobs 1".into(),
            ],
        );
        let [live, functional, scalar, races, checked, replay] = [0, 2, 4, 5, 6, 7];
        let rates = [0, 1, 2, 3]
            .map(|index| rounds.median(|runs| instructions / runs[index].simulating() / 1e6));
        let ratios = [
            rounds.gain(functional, scalar),
            rounds.gain(functional, races),
            rounds.gain(functional, checked),
            rounds.gain(replay, live),
            bytes / instructions,
        ];
        table.add(name, [&rates[..], &ratios].concat());
    }
    println!("\n## The examples");
    table.print();
    table.print_summary();

    let mut memory = Table::new(&["replay's peak MiB", "ten times as long"]);
    memory.add("more blocks", [4000, 40_000].map(|blocks| replay_memory(folder, blocks, 16)));
    memory.add("longer warps", [4000, 40_000].map(|rounds| replay_memory(folder, 90, rounds)));
    memory.print();
}
