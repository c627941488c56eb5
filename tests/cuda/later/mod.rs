//! The what-if board's features, and how the real boards refuse them. The programs are in
//! `runtime/later/`.

mod device_code;
mod managed;
mod streams;

use crate::common::Folder;
use crate::runtime::{exec, measured};
use serde_json::Value;

const PLUS: &str = "-d gtx480-plus";
const REMEDY: &str = "--device gtx480-plus";

/// Runs a case under the checkers, and without timing. It must print nothing.
fn passes(program: &str, case: &str) {
    for mode in ["--check memory,race", "--functional"] {
        let output = exec(&format!("later/{program}"), case, &format!("{PLUS} {mode}"));
        assert_eq!(output.succeeded().stdout, "", "{case}");
    }
}

/// A case's results, which must be those of the plain path, and of a replay of either form of its
/// trace. Unless `feature` is empty, a real board must refuse that trace for it.
fn replays_alike(program: &str, case: &str, feature: &str) -> Value {
    let folder = Folder::new();
    let timeline = |json: &Value| ["kernels", "copies", "ranges"].map(|list| json[list].clone());
    let results = |flags: &str| {
        let (output, json) =
            measured(&folder, &format!("later/{program}"), case, &format!("{PLUS} {flags}"));
        output.succeeded();
        json
    };
    let usual = results("");
    assert_eq!(timeline(&results("--no-shortcuts -j 1 --record @run.trace")), timeline(&usual));
    folder.write("run.txt", folder.run("trace dump run.trace").succeeded().stdout);
    for trace in ["run.trace", "run.txt"] {
        let replayed = folder.run(&format!("replay {trace} {PLUS} --json")).json();
        assert_eq!(timeline(&replayed), timeline(&usual), "{trace}");
    }
    if !feature.is_empty() {
        folder.run("replay run.trace").fails(1, &[feature, REMEDY]);
    }
    usual
}

fn length_us(span: &Value) -> f64 {
    span["end_us"].as_f64().unwrap() - span["start_us"].as_f64().unwrap()
}
