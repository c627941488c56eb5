//! The runtime and driver APIs, through programs that check what each call does.

use crate::common::{Folder, Output};
use crate::tools;
use serde_json::Value;
use std::process::Command;

/// Always in the same folder, so that each program is built once. A flag `@name` is a file in `results`.
pub fn command(results: &Folder, program: &str, case: &str, flags: &str) -> Command {
    let mut command = tools::fermisim(results, &format!("exec {program}.cu"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/runtime"));
    for flag in flags.split_whitespace() {
        command.arg(flag.strip_prefix('@').map_or(flag.into(), |file| results.path().join(file)));
    }
    command.args(["--", case]);
    command
}

/// `inner`, started by the program and arguments in `wrapper`.
pub fn wrapped(wrapper: &[&str], inner: &Command) -> Command {
    let mut outer = Command::new(wrapper[0]);
    outer.args(&wrapper[1..]).arg(inner.get_program()).args(inner.get_args());
    outer.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    outer.current_dir(inner.get_current_dir().unwrap());
    outer
}

pub fn exec(program: &str, case: &str, flags: &str) -> Output {
    tools::output(&mut command(&Folder::new(), program, case, flags))
}

/// The run's output and its results.
pub fn measured(folder: &Folder, program: &str, case: &str, flags: &str) -> (Output, Value) {
    let flags = format!("--json-out @out.json {flags}");
    let output = tools::output(&mut command(folder, program, case, &flags));
    let mut json: Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
    json.as_object_mut().unwrap().remove("host");
    (output, json)
}

#[test]
fn memory_of_every_kind_holds_what_was_copied_to_it() {
    for flags in ["", "--functional", "-d gtx280"] {
        for case in ["linear", "pitched", "volumes", "arrays", "symbols", "pinned_chain", "mapped"]
        {
            exec("memory", case, flags).succeeded();
        }
    }
    exec("memory", "unified", "").succeeded();
}

#[test]
fn mistakes_get_their_codes_and_an_explanation() {
    exec("memory", "mistakes", "")
        .fails(0, &["`cudaMalloc` failed: out of memory", "which has 16 bytes"]);
    exec("launches", "refusals", "")
        .fails(0, &["cannot launch `set`", "`cudaMallocManaged` needs managed memory"]);
}

#[test]
fn mapped_memory_is_as_slow_as_pcie() {
    let (_, json) = measured(&Folder::new(), "memory", "mapped", "--set pcie_gbs=1");
    let kernel = &json["kernels"][0];
    let us = kernel["end_us"].as_f64().unwrap() - kernel["start_us"].as_f64().unwrap();
    assert!((32.0..70.0).contains(&us), "32 KiB each way took {us} us");
}

#[test]
fn properties_follow_the_device() {
    let properties = |flags| exec("launches", "properties", flags).succeeded().stdout;
    assert_eq!(properties(""), "GeForce GTX 480|2.0|15|32768|49152|1536|65535|1|1|786432|1536\n");
    assert_eq!(
        properties("-d gtx280 --set registers=8192 --set copy_engines=2"),
        "GeForce GTX 280|1.3|30|8192|16384|1024|1|0|2|0|1024\n"
    );
}

#[test]
fn attributes_and_cache_preference_reach_the_launch() {
    let (output, json) = measured(&Folder::new(), "launches", "attributes", "");
    output.succeeded();
    assert_eq!(json["kernels"][0]["occupancy"]["blocks_per_sm"], 2);
}

#[test]
fn kernels_launch_in_every_way_and_from_any_thread_or_process() {
    for case in ["every_way_to_launch", "threads", "forked", "driver"] {
        exec("launches", case, "").succeeded();
    }
}

#[test]
fn events_measure_simulated_time() {
    let times = |flags| exec("launches", "events", flags).succeeded().stdout;
    assert_eq!(times(""), "0.11 0.11\n");
    assert_eq!(times("--set concurrent_kernels=1"), "0.11 0.21\n");
}

#[test]
fn a_replay_equals_the_run_and_threads_change_nothing() {
    let cases = [
        ("launches", "polling"),
        ("memory", "mapped"),
        ("memory", "pinned_chain"),
        ("services", "heap"),
        ("services", "stack"),
        ("services", "ordered"),
    ];
    for (program, case) in cases {
        let folder = Folder::new();
        let (output, live) = measured(&folder, program, case, "--record @t.trace --jobs 1");
        let (again, parallel) = measured(&folder, program, case, "--jobs 3");
        assert_eq!((output.succeeded().stdout, &live), (again.stdout, &parallel), "{case}");
        assert_eq!(folder.run("replay t.trace --json").json(), live, "{case}");
        folder.write("t.txt", folder.run("trace dump t.trace").succeeded().stdout);
        assert_eq!(folder.run("replay t.txt --json").json(), live, "{case} as text");
    }
}

#[test]
fn a_fault_lasts_until_a_reset_and_the_exit_code_is_the_programs() {
    let (output, json) = measured(&Folder::new(), "launches", "fault", "--record @t.trace");
    assert_eq!(output.stdout, "");
    output.fails(7, &["bad address", "kernel `copy_at`", "launches.cu:", "no trace was written"]);
    assert_eq!(json["kernels"].as_array().unwrap().len(), 2);
}

#[test]
fn a_near_miss_is_a_warning_unless_strict() {
    exec("launches", "near_miss", "")
        .fails(0, &["reads just outside", "byte -400", "writes just outside"]);
    exec("launches", "near_miss", "--strict").fails(90, &["bad address"]);
}

#[test]
fn a_block_that_nearly_fits_runs_with_a_warning_until_the_program_knows_better() {
    exec("launches", "tight_fit", "").fails(0, &["runs as if it had 32 registers"]);
    for flags in ["--strict", "--set registers=16384"] {
        exec("launches", "tight_fit", flags).fails(90, &["cannot launch `hungry`"]);
    }
}

#[test]
fn a_program_that_cannot_end_well_still_ends() {
    exec("launches", "endless", "--max-cycles 10000").fails(1, &["--max-cycles", "`forever`"]);
    exec("launches", "crash", "").fails(139, &["signal 11", "set <<<1, 1>>>"]);
}

#[test]
fn printf_formats_as_the_c_library_does() {
    let expected = exec("services", "on_host", "").succeeded().stdout;
    assert_eq!(expected.lines().count(), 20);
    assert_eq!(exec("services", "formats", "").succeeded().stdout, expected);
}

#[test]
fn printf_comes_in_order_with_the_hosts_output() {
    let stdout = exec("services", "ordered", "").succeeded().stdout;
    let mut lines: Vec<&str> = stdout.lines().collect();
    lines[1..5].sort_unstable();
    let first = ["0 thread 0", "0 thread 1", "1 thread 0", "1 thread 1"]
        .map(|who| format!("round 0 block {who}"));
    assert_eq!(
        lines.join("|"),
        format!("before|{}|round 1 block 0 thread 0|after", first.join("|"))
    );
}

#[test]
fn assert_names_each_thread_that_fails() {
    for flags in ["", "--functional"] {
        let mentions = [
            "thread: [30,0,0] Assertion `threadIdx.x < most` failed",
            "thread: [31,0,0]",
            "services.cu:",
        ];
        exec("services", "asserted", flags).fails(0, &mentions);
    }
}

#[test]
fn a_workloads_kernel_prints_on_fermi_only() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(int n) { printf(\"n is %d\\n\", n); }");
    folder.write(
        "w.toml",
        "module = 'k.cu'\n[[steps]]\nlaunch = 'k'\ngrid = [1]\nblock = [1]\nargs = [5]",
    );
    assert!(tools::run(&folder, "run w.toml").succeeded().stdout.starts_with("n is 5\n"));
    assert!(tools::run(&folder, "run w.toml --json").json()["kernels"].is_array());
    tools::run(&folder, "run w.toml -d gtx280").fails(1, &["`printf`", "compute capability 2.0"]);
}
