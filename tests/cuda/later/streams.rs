//! Priorities, callbacks, graphs and NVTX.

use super::{PLUS, REMEDY, length_us, passes, replays_alike};
use crate::common::Folder;
use crate::runtime::{exec, measured};

#[test]
fn an_urgent_kernel_overtakes_one_that_has_begun() {
    let (_, results) = measured(&Folder::new(), "later/host", "priorities", PLUS);
    let [long, urgent] = [0, 1].map(|kernel| &results["kernels"][kernel]);
    assert!(urgent["end_us"].as_f64().unwrap() < 0.5 * long["end_us"].as_f64().unwrap());
    assert_eq!(
        (&long["counters"]["blocks"], &urgent["counters"]["blocks"]),
        (&900.into(), &90.into())
    );
    passes("host", "priorities");
}

#[test]
fn callbacks_run_in_their_turn() {
    passes("host", "callbacks");
    replays_alike("host", "callbacks", "callbacks");
    exec("later/host", "unattended", PLUS).succeeded();
}

#[test]
fn graphs_run_what_was_captured_or_built() {
    for case in ["captured", "built", "bad_captures"] {
        passes("host", case);
    }
    let results = replays_alike("host", "captured", "graphs");
    let [one_branch, other] = [0, 1].map(|kernel| &results["kernels"][kernel]);
    assert!(other["start_us"].as_f64() < one_branch["end_us"].as_f64(), "branches overlap");
}

#[test]
fn ranges_are_in_every_timeline_on_any_board() {
    let results = replays_alike("host", "ranges", "graphs");
    let ranges = results["ranges"].as_array().unwrap();
    assert!(ranges.iter().map(|range| &range["name"]).eq([
        "<all>",
        "one by one",
        "between",
        "graph"
    ]));
    assert_eq!(ranges[0]["end_us"], results["time_us"]);
    assert_eq!(length_us(&ranges[2]), 0.0);
    assert!(length_us(&ranges[3]) < length_us(&ranges[1]) - 15.0, "a graph spares time");

    let folder = Folder::new();
    let (output, _) =
        measured(&folder, "later/host", "ranges", "--timeline @t.json --report @r.html");
    output.fails(0, &["NVTX", "== one by one"]);
    for file in ["t.json", "r.html"] {
        let text = String::from_utf8(folder.read(file)).unwrap();
        assert!(text.contains("one by one") && (file == "t.json" || !text.contains("<all>")));
    }
}

#[test]
fn real_boards_refuse_each_by_name() {
    for (case, mention) in [
        ("priorities", "`cudaStreamCreateWithPriority` needs stream priorities"),
        ("callbacks", "`cudaLaunchHostFunc` needs stream callbacks"),
        ("captured", "`cudaStreamBeginCapture` needs graphs"),
        ("built", "`cudaGraphCreate` needs graphs"),
        ("cooperative", "`cudaLaunchCooperativeKernel` needs barriers"),
        ("vast_grid", "65535 blocks"),
    ] {
        exec("later/host", case, "").fails(90, &[mention, REMEDY]);
    }
}
