//! Variables that are never set, and memory that is never freed.

use crate::common::{Folder, Output};
use crate::tools;
use serde_json::Value;

const UNSET: &str = include_str!("unset.cu");
const LEAKS: &str = include_str!("leaks.cu");

/// The lines whose comment has `label`, each with what follows the colon.
fn marked(source: &'static str, label: &str) -> Vec<(u64, &'static str)> {
    let mark = |(number, line): (u64, &'static str)| {
        let (labels, text) = line.split_once(";  // ")?.1.split_once(": ")?;
        labels.contains(label).then_some((number, text))
    };
    (1..).zip(source.lines()).filter_map(mark).collect()
}

fn run(folder: &Folder, command: &str, rest: &str) -> (Output, Value) {
    let output = tools::run(folder, &format!("{command} --json-out out.json {rest}"));
    (output, serde_json::from_slice(&folder.read("out.json")).unwrap())
}

/// Checks that `list` has an entry of `kind` for each line that is `expected`, and no others.
#[track_caller]
fn assert_lists(list: &Value, kind: &str, expected: &[(u64, &str)]) {
    let mut entries: Vec<&Value> = list.as_array().into_iter().flatten().collect();
    entries.sort_by_key(|entry| entry["line"].as_u64());
    assert_eq!(entries.len(), expected.len(), "{list:#}");
    for (entry, &(line, text)) in entries.into_iter().zip(expected) {
        assert!(entry["kind"] == kind && entry["line"] == line, "not line {line}: {entry}");
        assert!(entry["file"].as_str().unwrap().ends_with(".cu"), "{entry}");
        assert!(entry["message"].as_str().unwrap().contains(text), "{entry}");
    }
}

#[test]
fn each_use_of_an_unset_variable_is_reported_by_name() {
    let folder = Folder::new();
    folder.write("unset.cu", UNSET);
    let reported = marked(UNSET, "reported");
    assert_eq!(reported.len(), 6);
    for mode in ["", "--functional"] {
        let (output, json) = run(&folder, "exec unset.cu -d gtx480-plus --check memory", mode);
        assert_lists(&json["defects"], "uninitialised", &reported);
        output.fails(1, &["unset.cu:15: `sum` is used before it is set in kernel `never_cleared`"]);
    }
}

#[test]
fn a_file_is_checked_whatever_its_name() {
    let folder = Folder::new();
    folder.write("Übung-测.cu", UNSET);
    let (_, json) = run(&folder, "exec Übung-测.cu -d gtx480-plus --functional --check memory", "");
    assert_lists(&json["defects"], "uninitialised", &marked(UNSET, "reported"));
    assert_eq!(json["defects"][0]["file"], "Übung-测.cu");
}

#[test]
fn the_compiler_warns_of_a_plain_case_in_every_run() {
    let folder = Folder::new();
    folder.write("unset.cu", UNSET);
    for _built_and_then_cached in 0..2 {
        let (output, json) = run(&folder, "exec unset.cu -d gtx480-plus", "--functional");
        assert_lists(&json["warnings"], "unset_variable", &marked(UNSET, "warned"));
        assert_eq!(output.succeeded().stderr.matches("warning: variable 'sum'").count(), 1);
    }
}

#[test]
fn a_workload_s_kernel_is_checked_in_both_languages() {
    let body = "(int n) {\n  int last;\n  for (int i = 0; i < n; i++) last = i;\n  *out = last;\n}";
    let folder = Folder::new();
    folder.write("k.cu", format!("__global__ void k{}", body.replacen('(', "(int *out, ", 1)));
    folder.write("k.cl", format!("kernel void k{}", body.replacen('(', "(global int *out, ", 1)));
    for module in ["k.cu", "k.cl"] {
        let run_with = |n: u32| {
            let launch = format!("launch = 'k', grid = 1, block = 1, args = ['out', {n}]");
            let buffer = "buffers.out = { type = 'i32', len = 1 }";
            folder.write(
                "w.toml",
                format!("module = '{module}'\n{buffer}\nsteps = [{{ {launch} }}]"),
            );
            tools::run(&folder, "run w.toml --check memory")
        };
        run_with(3).succeeded();
        run_with(0).fails(1, &[&format!("{module}:4: `last` is used before it is set")]);
    }
}

#[test]
fn leaks_are_warnings_of_the_memory_checker() {
    let folder = Folder::new();
    folder.write("leaks.cu", LEAKS);
    let leaks = marked(LEAKS, "leak");
    assert_eq!(leaks.len(), 4);
    for rest in ["", "--functional -- reset"] {
        let (output, json) = run(&folder, "exec leaks.cu --check memory", rest);
        assert_lists(&json["warnings"], "leak", &leaks);
        let stderr = output.succeeded().stderr;
        for (line, text) in &leaks {
            assert!(stderr.contains(&format!("warning: leaks.cu:{line}: {text}")), "{stderr}");
        }
    }
    let (output, json) = run(&folder, "exec leaks.cu --check race", "");
    assert_lists(&json["warnings"], "leak", &[]);
    output.succeeded();
}

#[test]
fn a_program_that_gives_up_need_not_tidy_up() {
    let folder = Folder::new();
    folder.write("quit.cu", "int main() { void *block; cudaMalloc(&block, 8); return 3; }");
    let (output, json) = run(&folder, "exec quit.cu --check memory", "");
    assert_eq!(output.code, 3);
    assert_lists(&json["warnings"], "leak", &[]);
}
