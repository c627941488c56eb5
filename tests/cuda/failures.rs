//! A run that goes wrong says so: on the terminal, in its JSON and on its report.

use crate::common::Folder;
use crate::runtime::{command, exec, measured, wrapped};
use crate::tools;
use serde_json::{Value, json};

/// The number of the line of `mistakes.cu` that has `text`.
fn line_of(text: &str) -> usize {
    1 + include_str!("runtime/mistakes.cu").lines().position(|line| line.contains(text)).unwrap()
}

fn kinds(problems: &Value) -> Vec<&str> {
    problems.as_array().unwrap().iter().map(|problem| problem["kind"].as_str().unwrap()).collect()
}

fn place(problem: &Value) -> Value {
    json!([problem["kind"], problem["file"], problem["line"]])
}

#[test]
fn padding_keeps_what_is_stored_and_all_else_nearby_is_poison() {
    for flags in ["", "--functional", "--simd scalar", "--check race"] {
        let (output, json) = measured(&Folder::new(), "mistakes", "padding", flags);
        output
            .fails(0, &["reads just outside its allocation", "writes just outside shared memory"]);
        assert_eq!(kinds(&json["warnings"]), ["near_miss"; 8], "{flags}");
        let first = json!(["near_miss", "mistakes.cu", line_of("void copy_at")]);
        assert_eq!((place(&json["warnings"][0]), &json["errors"]), (first, &json!([])));
    }
}

#[test]
fn failed_calls_crowd_out_no_warning() {
    let (output, json) = measured(&Folder::new(), "mistakes", "after_many_failed_calls", "");
    output.fails(0, &["further calls that fail are not shown", "reads just outside"]);
    assert_eq!(kinds(&json["errors"]), ["failed_call"; 50]);
    assert_eq!(kinds(&json["warnings"]), ["near_miss"]);
}

#[test]
fn freed_memory_rests_and_still_comes_back() {
    exec("mistakes", "after_free", "").fails(0, &["`allocation 1`", "has been freed"]);
    exec("mistakes", "churn", "-d gtx280").succeeded();
}

#[test]
fn what_was_printed_before_a_fault_appears() {
    for flags in ["", "--functional"] {
        let (output, json) = measured(&Folder::new(), "mistakes", "printed_fault", flags);
        assert_eq!(output.succeeded().stdout, "thread 0 was here\nthread 1 was here\n");
        assert_eq!(place(&json["errors"][0]), json!(["fault", "mistakes.cu", line_of("*to = 1;")]));
    }
    let (output, json) = measured(&Folder::new(), "mistakes", "endless", "--max-cycles 200000");
    assert_eq!((output.code, output.stdout.matches("looping").count()), (1, 192));
    assert_eq!(
        place(&json["errors"][0]),
        json!(["max_cycles", "mistakes.cu", line_of("The loop")])
    );
}

#[test]
fn an_assertion_a_defect_and_a_crash_are_errors() {
    for (program, case, flags, kind) in [
        ("services", "asserted", "", "assertion"),
        ("launches", "near_miss", "--check memory", "defect"),
        ("launches", "crash", "", "signal"),
    ] {
        let (_, json) = measured(&Folder::new(), program, case, flags);
        assert_eq!(json["errors"][0]["kind"], kind);
        assert_eq!(json["errors"][0]["line"].is_u64(), kind != "signal");
    }
}

#[test]
fn source_that_does_not_compile_has_results_too() {
    let folder = Folder::new();
    folder.write("a.cu", "\n__global__ void k() { missing = 1; }\nint main() {}\n");
    folder.write("a.toml", "module = 'a.cu'\nsteps = [{ launch = 'k', grid = 1, block = 1 }]");
    for start in ["exec a.cu", "run a.toml"] {
        tools::run(&folder, &format!("{start} --json-out out.json"))
            .fails(2, &["does not compile"]);
        let json: Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
        assert_eq!(place(&json["errors"][0]), json!(["compile", "a.cu", 2]));
        assert!(json["errors"][0]["message"].as_str().unwrap().contains("'missing'"));
        std::fs::remove_file(folder.path().join("out.json")).unwrap();
    }
}

#[test]
fn the_results_of_a_failed_build_replace_none_of_its_files() {
    let folder = Folder::new();
    folder
        .write("A.CU", "#include \"table.def\"\n#include \"absent.h\"\n")
        .write("table.def", "// Kept.");
    tools::run(&folder, "exec A.CU --json-out table.def").fails(2, &["both input and output"]);
    assert_eq!(folder.read("table.def"), b"// Kept.");
}

#[test]
fn a_workload_that_fails_keeps_what_had_ended() {
    let folder = Folder::new();
    folder.run("examples --copy saxpy").succeeded();
    let workload = String::from_utf8(folder.read("saxpy.toml")).unwrap();
    folder.write("wrong.toml", workload.replace("2.0, ", "3.0, "));
    for (arguments, kind, kernels) in [
        ("saxpy.toml --max-cycles 1000", "max_cycles", 1),
        ("saxpy.toml --set max_block_threads=32", "refused", 0),
        ("wrong.toml", "wrong_result", 1),
    ] {
        let output = folder.run(&format!("run {arguments} --json"));
        let json: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!((output.code, kinds(&json["errors"])), (1, vec![kind]));
        assert_eq!(json["kernels"].as_array().unwrap().len(), kernels);
    }
}

#[test]
fn a_terminal_shows_progress_and_ctrl_c_says_where_the_warps_stood() {
    // The tests may have been started with Ctrl-C ignored.
    let inner = command(&Folder::new(), "mistakes", "endless", "");
    let command = wrapped(&["env", "--default-signal", "TERM=xterm"], &inner);
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    terminal.exp_string("launched").unwrap();
    terminal.exp_string("0/3 blocks").unwrap();
    terminal.send_control('c').unwrap();
    terminal.exp_string("kernel `print_then_loop` was running").unwrap();
    terminal.exp_string(&format!("6 warps at mistakes.cu:{}", line_of("The loop"))).unwrap();
}
