//! Runs the lessons' commands. Every line of output that a page quotes must be printed, in that
//! order, and every figure in bold must stand in that output.

use crate::common::{Folder, fermisim};
use crate::tools;
use rayon::prelude::*;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn check_page(page: &str) -> usize {
    let (folder, mut printed, mut commands) = (Folder::new(), String::new(), 0);
    for block in page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
        for run in block.split("$ fermisim ").skip(1) {
            let (command, quoted) = run.split_once('\n').unwrap();
            let script: Vec<&str> =
                quoted.lines().filter_map(|line| line.strip_prefix("(fermisim) ")).collect();
            folder.write("typed", script.join("\n"));
            let typed = if script.is_empty() { "" } else { "--script typed" };
            let output = tools::run(&folder, &format!("{command} {typed}")).succeeded().stdout;
            let mut lines = output.lines().map(squeezed);
            for line in quoted.lines().map(squeezed).filter(|line| !line.is_empty() && line != "…")
            {
                let start = line.trim_end_matches('…').trim_end();
                let is_quoted = |printed: String| {
                    if start == line { printed == line } else { printed.starts_with(start) }
                };
                assert!(lines.any(is_quoted), "`{command}` does not print `{line}`:\n{output}");
            }
            printed += quoted;
            commands += 1;
        }
    }
    let numbers = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_ascii_digit() && !".,".contains(c));
        words
            .map(|word| word.trim_matches(['.', ',']).to_owned())
            .filter(|word| !word.is_empty())
            .collect()
    };
    for figure in page.split("**").skip(1).step_by(2).flat_map(numbers) {
        assert!(numbers(&printed).contains(&figure), "{figure} is in no output of\n{page}");
    }
    commands
}

#[test]
fn the_pages_quote_what_their_commands_print() {
    tools::glslang();
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let lessons = docs.join("lessons").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_page = |path: &Path| !path.ends_with("README.md") && !path.ends_with("notebook.ipynb");
    let mut pages: Vec<_> = lessons.filter(|path| is_page(path)).collect();
    assert_eq!(pages.len(), 12);
    pages.extend(["findings.md", "report.md", "debugger.md"].map(|name| docs.join(name)));
    pages
        .par_iter()
        .for_each(|path| assert!(check_page(&std::fs::read_to_string(path).unwrap()) > 0));
}

/// The run with the fault, the one without, and the fault's kind and line.
const LESSONS: [(&str, &str, &str, Option<u64>); 11] = [
    ("divergence", "divergence-fixed", "divergence", Some(6)),
    ("latency", "latency-fixed", "small_blocks", Some(6)),
    ("registers -d 8800gtx", "registers-fixed -d 8800gtx", "registers", Some(12)),
    ("registers -d 8800gtx", "registers -d 8800gtx --set registers=16384", "registers", Some(12)),
    ("coalescing -d 8800gtx", "coalescing-fixed -d 8800gtx", "uncoalesced", Some(8)),
    ("banks", "banks-fixed", "bank_conflict", Some(13)),
    ("atomics -d gtx280", "atomics-fixed -d gtx280", "atomic_contention", Some(8)),
    ("ballot", "ballot-fixed", "shared_atomic_collisions", Some(9)),
    ("doubles -d gtx280", "doubles-fixed -d gtx280", "double_precision", Some(6)),
    ("concurrency", "concurrency-fixed", "small_grid", Some(6)),
    ("engines", "engines -d c2050", "one_copy_engine", None),
];

fn built_in(run: &str) -> Value {
    fermisim(&format!("run {run} --json --jobs 1")).json()
}

fn edit(folder: &Folder, name: &str, from: &str, to: &str) {
    folder.write(name, String::from_utf8(folder.read(name)).unwrap().replace(from, to));
}

#[test]
fn the_top_finding_is_the_planted_cause_and_the_fix_removes_it() {
    LESSONS.par_iter().for_each(|&(slow, fixed, kind, line)| {
        let [slow, fixed] = [slow, fixed].map(built_in);
        let top = &slow["findings"][0];
        assert_eq!((&top["kind"], top["line"].as_u64()), (&Value::from(kind), line));
        assert!(
            fixed["findings"].as_array().unwrap().iter().all(|finding| finding["kind"] != kind),
            "{fixed}"
        );
        assert!(fixed["time_us"].as_f64() < slow["time_us"].as_f64(), "{kind}");
        let blamed = slow["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| !finding["kernel"].is_null());
        assert!(blamed.map(|finding| finding["share"].as_f64().unwrap()).sum::<f64>() <= 1.0);
    });
}

#[test]
fn the_figures_hold_when_this_clang_compiles_the_source() {
    let sums = ["sum-shared", "sum-vote", "sum-shuffle"].map(|sum| format!("{sum} -d gtx480-plus"));
    let runs = LESSONS.iter().flat_map(|&(slow, fixed, ..)| [slow.to_owned(), fixed.to_owned()]);
    runs.chain(sums).collect::<BTreeSet<_>>().par_iter().for_each(|run| {
        let (folder, (name, flags)) = (Folder::new(), run.split_once(' ').unwrap_or((run, "")));
        folder.run(&format!("examples --copy {name}")).succeeded();
        edit(&folder, &format!("{name}.toml"), ".ptx", ".cu");
        let compiled = tools::run(&folder, &format!("run {name}.toml {flags} --json -j 1")).json();
        let stored = built_in(run);
        let ratio = compiled["time_us"].as_f64().unwrap() / stored["time_us"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 0.05, "{run}: {ratio}");
        for field in ["kind", "line"] {
            assert_eq!(compiled["findings"][0][field], stored["findings"][0][field], "{run}");
        }
    });
}

#[test]
fn an_edit_to_a_copied_lesson_takes_effect() {
    let folder = Folder::new();
    assert_eq!(
        folder.run("examples --copy banks").succeeded().stdout,
        "banks-fixed.toml\nbanks.cu\nbanks.ptx\nbanks.toml\n"
    );
    for name in ["banks.cu", "banks.ptx"] {
        edit(&folder, name, "\n", "\r\n");
    }
    let mut without_clang = tools::fermisim(&folder, "run banks.toml");
    tools::output(without_clang.env("FERMISIM_CLANG", "missing")).succeeded();

    edit(&folder, "banks.cu", "[ROWS][SIDE];", "[ROWS][SIDE + 2];");
    let json = tools::run(&folder, "run banks.toml --json").json();
    assert_eq!(json["kernels"][0]["counters"]["shared_bank_conflicts"], 150 * 2 * 32);
}
