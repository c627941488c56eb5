//! Whole CUDA programs, under `fermisim exec`.

use crate::peer::{self, Peer};
use crate::runs::{Rounds, Run, fermisim, median, source, timed};
use crate::table::{Table, figure};
use std::path::{Path, PathBuf};
use std::process::Command;

const ROUNDS: usize = 21;
const LARGE_ROUNDS: usize = 9;
const MIB: f64 = (1 << 20) as f64;

/// Copies the programs to `folder`, builds each once, and returns their names.
fn prepare(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in source("benches/programs").read_dir().expect("it has its programs").flatten() {
        std::fs::copy(entry.path(), folder.join(entry.file_name()))
            .expect("the folder is writable");
        names.extend(entry.file_name().to_string_lossy().strip_suffix(".cu").map(String::from));
    }
    names.sort();
    names.iter().for_each(|name| _ = Run::new(folder, &format!("exec {name}.cu")));
    names
}

fn compile_c(folder: &Path, relative: &str, flags: &[&str]) -> PathBuf {
    let program = folder.join(relative.replace(['/', '.'], "-"));
    timed(
        Command::new("cc")
            .arg("-O2")
            .args(flags)
            .arg(source(relative))
            .args(["-lm", "-o"])
            .arg(&program),
    );
    program
}

fn native_seconds(folder: &Path, name: &str) -> f64 {
    let scalar = ["-fno-tree-vectorize", "-fno-tree-slp-vectorize", "-fno-math-errno"];
    let program = compile_c(folder, &format!("benches/native/{name}.c"), &scalar);
    timed(&mut Command::new(program)).1.trim().parse().expect("it prints its seconds")
}

pub fn speed(folder: &Path, peer: Option<&Peer>) {
    let (names, yardstick) = (prepare(folder), compile_c(folder, "benches/yardstick.c", &[]));
    let mut headings = vec![
        "ms",
        "× GPGPU-Sim, estimate",
        "the same, best run",
        "M warp instructions/s",
        "simulating ÷ native",
    ];
    headings.extend(peer.map(|_| ["GPGPU-Sim, s", "× GPGPU-Sim, measured"]).into_iter().flatten());
    let (mut table, mut yardsticks) = (Table::new(&headings), Vec::new());
    for name in &names {
        let exec = format!("exec {name}.cu --jobs 1");
        let (mut runs, mut theirs, mut yardstick_runs) = (Vec::new(), None, Vec::new());
        for round in 0..ROUNDS {
            if round % (ROUNDS / 3) == 0 {
                yardstick_runs.push(timed(&mut Command::new(&yardstick)).0);
            }
            if round == ROUNDS / 2 {
                theirs = peer.map(|peer| peer.seconds(folder, name));
            }
            runs.push(Run::new(folder, &exec));
        }
        let (ours, simulating) =
            (median(runs.iter().map(|run| run.seconds)), median(runs.iter().map(Run::simulating)));
        let best = runs.iter().map(|run| run.seconds).fold(ours, f64::min);
        let estimate = peer::yardsticks(name) * median(yardstick_runs.iter().copied());
        let mut cells = vec![
            1000.0 * ours,
            estimate / ours,
            estimate / best,
            runs[0].instructions() / simulating / 1e6,
            simulating / native_seconds(folder, name),
        ];
        cells.extend(theirs.into_iter().flat_map(|theirs| [theirs, theirs / ours]));
        table.add(name, cells);
        yardsticks.extend(yardstick_runs);
    }
    println!("\n## One thread\n\nThe yardstick took {:.2} s.", median(yardsticks));
    table.print();
}

/// Every buffer of these programs is copied to the device once.
fn mib_beyond_buffers(run: &Run) -> f64 {
    let uploads = run.list("copies").filter(|copy| copy["to"] == "device");
    run.host("peak_memory_mib")
        - uploads.filter_map(|copy| copy["bytes"].as_f64()).sum::<f64>() / MIB
}

/// Amdahl's law, with each thread taking whole SMs.
fn expected_gain(serial_share: f64, sms: f64, cores: f64) -> f64 {
    1.0 / (serial_share + (1.0 - serial_share) * (sms / cores).ceil() / sms)
}

fn one_block_cost(folder: &Path) -> f64 {
    let workload = format!(
        "module = {:?}\nbuffers.values = {{ type = 'u32', len = 256 }}\n\
         steps = [{{ launch = 'churn', grid = 1, block = 256, args = ['values', 100000] }}]",
        source("examples/overlap.ptx")
    );
    std::fs::write(folder.join("one.toml"), workload).expect("the folder is writable");
    Rounds::new(folder, 3 * ROUNDS, [1, 2].map(|jobs| format!("run one.toml --jobs {jobs}")))
        .gain(0, 1)
}

pub fn scaling(folder: &Path) {
    let device: serde_json::Value =
        serde_json::from_str(&timed(&mut fermisim(folder, "devices gtx480 --json")).1)
            .expect("it prints JSON");
    let sms = device["sms"].as_f64().expect("a device has SMs");
    let mut threads = Table::new(&[
        "2 threads ÷ 1",
        "the same, whole process",
        "serial %",
        "expected on 8 cores",
        "on 16",
    ]);
    let mut sizes = Table::new(&[
        "functional ÷ timed",
        "the same, whole process",
        "time an instruction, scale 10 ÷ 1",
        "MiB beyond buffers, scale 1",
        "scale 10",
    ]);
    for name in prepare(folder) {
        let exec = |jobs: usize, options: &str, scale: u32| {
            format!("exec {name}.cu --jobs {jobs} {options} -- {scale}")
        };
        let commands =
            [exec(1, "", 1), exec(1, "", 10), exec(1, "--functional", 10), exec(2, "", 10)];
        let [small, large, functional, two] = [0, 1, 2, 3];
        let rounds = Rounds::new(folder, LARGE_ROUNDS, commands);
        let whole_gain =
            |fast: usize| rounds.median(|runs| runs[large].seconds / runs[fast].seconds);
        let serial =
            rounds.median(|runs| runs[large].host("serial_seconds") / runs[large].simulating());
        let [on_8, on_16] = [8.0, 16.0].map(|cores| expected_gain(serial, sms, cores));
        threads.add(&name, [rounds.gain(two, large), whole_gain(two), 100.0 * serial, on_8, on_16]);
        let each = |run: &Run| run.simulating() / run.instructions();
        let [at_1, at_10] =
            [small, large].map(|index| rounds.median(|runs| mib_beyond_buffers(&runs[index])));
        let growth = rounds.median(|runs| each(&runs[large]) / each(&runs[small]));
        sizes.add(
            &name,
            [rounds.gain(functional, large), whole_gain(functional), growth, at_1, at_10],
        );
    }
    println!("\n## Threads");
    threads.print();
    println!(
        "\nA kernel of one block takes {} times as long on two threads as on one.",
        figure(one_block_cost(folder))
    );
    println!("\n## Values alone, and larger inputs");
    sizes.print();
}

pub fn sampling(folder: &Path) {
    let mut table = Table::new(&["sampled ÷ exact, speed", "timed %", "sampled ÷ exact, cycles"]);
    for name in prepare(folder) {
        let commands = ["", "--sample"].map(|flag| format!("exec {name}.cu --jobs 1 {flag} -- 15"));
        let rounds = Rounds::new(folder, 3, commands);
        let [exact, sampled] = &rounds.0[0];
        let share = sampled.result["sampled"]["timed_share"].as_f64().expect("it was sampled");
        table.add(&name, [rounds.gain(1, 0), 100.0 * share, sampled.cycles() / exact.cycles()]);
    }
    println!("\n## Sampling");
    table.print();
}

pub fn radeon(folder: &Path) {
    let mut table = Table::new(&["thread instructions/s, hd5870 ÷ gtx480"]);
    for name in prepare(folder) {
        let commands =
            ["hd5870", "gtx480"].map(|board| format!("exec {name}.cu --jobs 1 -d {board}"));
        let rate = |run: &Run| run.thread_instructions() / run.simulating();
        let rounds = Rounds::new(folder, LARGE_ROUNDS, commands);
        table.add(&name, [rounds.median(|[radeon, fermi]| rate(radeon) / rate(fermi))]);
    }
    println!("\n## A Radeon");
    table.print();
    table.print_summary();
}

pub fn start(folder: &Path) {
    let program = "__global__ void k(int *p) { *p = 1; }\n\
        int main() { int *p; cudaMalloc(&p, 4); k<<<1, 1>>>(p); return cudaDeviceSynchronize(); }";
    std::fs::write(folder.join("trivial.cu"), program).expect("the folder is writable");
    let milliseconds = |cache: usize| {
        let cache = folder.join(format!("cache-{cache}"));
        1000.0 * timed(fermisim(folder, "exec trivial.cu").env("FERMISIM_CACHE", cache)).0
    };
    let (cold, warm) =
        (median((0..3).map(milliseconds)), median((0..ROUNDS).map(|_| milliseconds(0))));
    let mut table = Table::new(&["empty cache, ms", "warm cache, ms", "warm, % of empty"]);
    table.add("one trivial kernel", [cold, warm, 100.0 * warm / cold]);
    println!("\n## Starting a program");
    table.print();
}
