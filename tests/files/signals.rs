//! A signal leaves no file and no process behind.

use crate::common::Folder;
use crate::{sh, shell, snapshot, text};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::Duration;

const SIGNALS: [(&str, i32); 4] = [("INT", 2), ("TERM", 15), ("HUP", 1), ("QUIT", 3)];
/// It has a child that ignores signals, one without its environment, and an orphan.
const FAMILY: &str = "#!/bin/sh
(trap '' INT TERM HUP; exec sleep 60) & echo $! >>../ids
env -i --default-signal sleep 60 & echo $! >>../ids
(sleep 60 & echo $! >>../ids)
touch \"${TMPDIR}/${TOOL_FILE:-.}\"
echo $$ >>../ids; touch ../ready; wait";
const ENDLESS: &str = ".version 2.0\n.target sm_20\n.entry spin { again: bra again; }";

/// Commands run in `work`, which also holds their temporary files and their cache.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("family", FAMILY).write("spin.ptx", ENDLESS).write("a.c", "int main() {}");
    folder
        .write("w.toml", "module = 'spin.ptx'\nsteps = [{ launch = 'spin', grid = 1, block = 1 }]");
    sh(&folder, "chmod +x family; mkdir -p work/fermisim-builds; echo old >work/out").succeeded();
    folder
}

/// `env` gets `options` about signals, since the tests may have been started with some ignored.
fn start(folder: &Folder, options: &str, arguments: &str) -> Child {
    let script = format!(
        "ulimit -c 0; rm -f ids ready; cd work; export TMPDIR=$PWD FERMISIM_CACHE=$PWD
        exec env --default-signal {options} fermisim {arguments}"
    );
    shell(folder, &script).process_group(0).stdout(Stdio::null()).spawn().unwrap()
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

fn send(folder: &Folder, signal: &str, target: impl std::fmt::Display) {
    sh(folder, &format!("kill -{signal} {target}")).succeeded();
}

fn survivors(folder: &Folder) -> usize {
    let is_running = |id: &&str| {
        std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    };
    text(folder, "ids").lines().filter(is_running).count()
}

fn partial_files(folder: &Folder) -> usize {
    let entries = folder.path().join("work").read_dir().unwrap().flatten();
    entries.filter(|entry| entry.path().to_string_lossy().ends_with(".partial")).count()
}

#[test]
fn a_run_leaves_the_old_output_and_nothing_else() {
    let folder = folder();
    let before = snapshot(folder.path());
    for (name, number) in SIGNALS {
        let mut run = start(&folder, "", "run ../w.toml -j 1 --json-out out --record new");
        wait_until(|| partial_files(&folder) == 2);
        send(&folder, name, run.id());
        assert_eq!(run.wait().unwrap().signal(), Some(number));
        assert!(snapshot(folder.path()) == before, "{name}");
    }
}

#[test]
fn a_program_and_its_descendants_end_with_the_simulator() {
    let folder = folder();
    // A script may use OpenCL, so the first one leaves that driver in the cache.
    assert!(start(&folder, "", "exec /bin/true").wait().unwrap().success());
    let before = snapshot(&folder.path().join("work"));
    // A terminal signals the whole group.
    for ((name, number), group) in SIGNALS.into_iter().zip(["-", "", "-", ""]) {
        let mut exec = start(&folder, "", "exec ../family --report out");
        wait_until(|| folder.path().join("ready").exists() && partial_files(&folder) == 1);
        assert_eq!(survivors(&folder), 4);
        send(&folder, name, format!("{group}{}", exec.id()));
        assert_eq!(exec.wait().unwrap().signal(), Some(number));
        assert_eq!(survivors(&folder), 0, "{name}");
        assert!(snapshot(&folder.path().join("work")) == before, "{name}");
        std::fs::remove_file(folder.path().join("ready")).unwrap();
    }
}

#[test]
fn not_even_sigkill_leaves_a_program_or_a_compiler() {
    for (signal, options, arguments) in [
        ("KILL", "", "exec ../family --report out"),
        ("KILL", "TOOL_FILE=scrap", "exec ../a.c --clang ../family --report out"),
        ("TERM", "TOOL_FILE=scrap", "cc ../a.c --clang ../family -o out"),
    ] {
        let folder = folder();
        let mut command = start(&folder, options, arguments);
        wait_until(|| folder.path().join("ready").exists());
        send(&folder, signal, command.id());
        command.wait().unwrap();
        wait_until(|| survivors(&folder) == 0);
        let litter = "find work -name '*.partial' -o -name scrap -o -name 'fermisim-??????' \
            ! -name fermisim-builds";
        wait_until(|| sh(&folder, litter).stdout.is_empty());
        assert_eq!(text(&folder, "work/out"), "old\n");
    }
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let folder = folder();
    let mut run = start(&folder, "--ignore-signal=HUP", "run ../w.toml -j 1 --json-out out");
    wait_until(|| partial_files(&folder) == 1);
    send(&folder, "HUP", run.id());
    send(&folder, "TERM", run.id());
    assert_eq!(run.wait().unwrap().signal(), Some(15));
}

#[test]
fn a_sweep_that_a_signal_ends_can_be_resumed() {
    let folder = folder();
    folder
        .write("t", "fermisim-trace 1\nlaunch k grid=200 block=256\nblock *\nwarp *\nsimple r1\n");
    let sweep = "sweep ../t --set dram_latency=100..400 -j 1 -o";
    let mut first = start(&folder, "", &format!("{sweep} rows.csv"));
    let rows = || std::fs::read_to_string(folder.path().join("work/rows.csv")).unwrap_or_default();
    wait_until(|| rows().lines().count() > 2);
    send(&folder, "INT", first.id());
    first.wait().unwrap();
    for file in ["rows.csv", "whole.csv"] {
        assert!(start(&folder, "", &format!("{sweep} {file}")).wait().unwrap().success());
    }
    assert_eq!(rows(), text(&folder, "work/whole.csv"));
}

#[test]
fn a_program_that_is_killed_leaves_no_partial_trace() {
    let folder = folder();
    folder.write("family", "#!/bin/sh\nkill -9 $$");
    let mut exec = start(&folder, "", "exec ../family --record new 2>errors");
    assert_eq!(exec.wait().unwrap().code(), Some(137));
    assert_eq!(partial_files(&folder), 0);
}

#[test]
fn a_sweep_stops_when_its_data_changes() {
    let folder = folder();
    let workload = "buffers.x = { type = 'u8', init = { file = 'in' }, expect = { fill = 1 } }";
    folder.write("w.toml", workload).write("in", vec![1; 1 << 22]);
    let sweep = "sweep ../w.toml --set dram_latency=100..5000 -j 1 -o rows.csv 2>errors";
    let mut sweep = start(&folder, "", sweep);
    wait_until(|| folder.path().join("work/rows.csv").exists());
    sh(&folder, "head -c 4194304 /dev/zero >other; mv other in").succeeded();
    assert_eq!(sweep.wait().unwrap().code(), Some(2));
    assert!(text(&folder, "work/errors").contains("`in` has changed"));
    assert!(!text(&folder, "work/rows.csv").contains("fault"));
}
