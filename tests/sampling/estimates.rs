//! Runs that would fool a sampler that timed only their start.

use crate::common::{Folder, fermisim};
use crate::{even_launch, launch, workload};
use fermisim::Simd;
use serde_json::Value;

fn sum(result: &Value, of: impl Fn(&Value) -> &Value) -> f64 {
    result["kernels"].as_array().unwrap().iter().map(|kernel| of(kernel).as_f64().unwrap()).sum()
}

fn cycles(result: &Value) -> f64 {
    sum(result, |kernel| &kernel["cycles"])
}

/// Runs `command` both ways, and checks the estimate against the exact run.
#[track_caller]
fn assert_close(folder: &Folder, command: &str, error: f64, timed_share: f64) -> [Value; 2] {
    let dump = if command.starts_with("run") { "--dump out=out" } else { "" };
    folder.write("out", "");
    let [(exact, right), (sampled, values)] = ["", "--sample"].map(|flag| {
        (folder.run(&format!("{command} {dump} {flag} --jobs 1 --json")).json(), folder.read("out"))
    });
    assert!(values == right, "`{command}` computes other values");
    for counter in ["warp_instructions", "thread_instructions", "branches", "barriers"] {
        let count = |result| sum(result, |kernel| &kernel["counters"][counter]);
        assert_eq!(count(&sampled), count(&exact), "{counter}");
    }
    let share = sampled["sampled"]["timed_share"].as_f64().unwrap();
    let ratio = cycles(&sampled) / cycles(&exact);
    assert!((ratio - 1.0).abs() <= error, "`{command}` estimates {ratio} of the time");
    assert!(share <= timed_share, "`{command}` times {share} of the run");
    [exact, sampled]
}

#[test]
fn even_blocks_on_each_architecture() {
    let (folder, mut errors) = (even_launch(), 0.0);
    for device in ["8800gtx --set cc=1.3", "gtx280", "gtx480", "gtx460"] {
        let [exact, sampled] = assert_close(&folder, &format!("run w.toml -d {device}"), 0.06, 0.4);
        errors += (cycles(&sampled) / cycles(&exact) - 1.0).abs();
        let read = |result| sum(result, |kernel| &kernel["counters"]["dram_read_bytes"]);
        assert!((read(&sampled) / read(&exact) - 1.0).abs() < 0.1, "DRAM's bytes on {device}");

        let kernel = &sampled["kernels"][0];
        let lost: u64 =
            kernel["stalls"].as_object().unwrap().values().flat_map(Value::as_u64).sum();
        let slots = |name: &str| kernel["counters"][name].as_u64().unwrap();
        assert_eq!(lost + slots("issued_slots"), slots("issue_slots"), "on {device}");
    }
    assert!(errors / 4.0 <= 0.03, "the errors add up to {errors}");
}

#[test]
fn the_same_instructions_begin_to_touch_memory_in_another_way() {
    let folder = workload(&[[40, 40, 8]], &[launch(8000, 0, 6000)]);
    assert_close(&folder, "run w.toml", 0.08, 0.5);
}

#[test]
fn a_few_long_blocks_make_a_tail() {
    let folder = workload(&[[40, 2000, 1]], &[launch(6000, 0, 5997)]);
    assert_close(&folder, "run w.toml", 0.05, 0.5);
}

#[test]
fn like_launches_go_untimed_until_their_data_changes() {
    let steps: Vec<String> = (0..240).map(|step| launch(240, step / 200, 0)).collect();
    let folder = workload(&[[8, 8, 1], [8, 8, 16]], &steps);
    let [exact, sampled] = assert_close(&folder, "run w.toml", 0.05, 0.4);
    for launch in [190, 230] {
        let [exact, sampled] =
            [&exact, &sampled].map(|result| result["kernels"][launch]["cycles"].as_f64().unwrap());
        assert!((sampled / exact - 1.0).abs() < 0.1, "launch {launch}: {sampled} for {exact}");
    }
}

#[test]
fn kernels_that_overlap_are_timed() {
    let in_stream =
        |step: String, stream: u32| step.replace(" }", &format!(", stream = {stream} }}"));
    let steps = [
        in_stream(launch(4000, 0, 0), 1),
        in_stream(launch(100, 0, 0).replace("'out'", "'other'"), 2),
    ];
    assert_close(&workload(&[[40, 40, 1]], &steps), "run w.toml", 0.05, 1.0);
}

#[test]
fn a_replay() {
    let folder = even_launch();
    folder.run("run w.toml --sample --record trace").succeeded();
    assert_close(&folder, "replay trace -d gtx280", 0.04, 0.4);
}

#[test]
fn a_short_run_is_timed_whole() {
    let [mut exact, mut sampled] =
        ["", "--sample"].map(|flag| fermisim(&format!("run banks --json {flag}")).json());
    assert_eq!(sampled["sampled"]["timed_share"], 1.0);
    assert_eq!(cycles(&sampled), cycles(&exact));
    assert_eq!(sampled["findings"].take(), exact["findings"].take());
    assert!(!exact.to_string().contains("sampled"));
}

#[test]
fn threads_and_simd_levels_do_not_change_the_estimate() {
    let mut steps = vec![launch(3000, 0, 2900)];
    steps.extend((0..30).map(|_| launch(240, 1, 0)));
    let folder = workload(&[[40, 60, 2], [8, 8, 1]], &steps);
    let run = |way: &str| folder.run(&format!("run w.toml --sample --json {way}")).json();
    let first = run("--jobs 1");
    assert!(first["sampled"]["timed_share"].as_f64().unwrap() < 0.8);
    let levels = Simd::available().into_iter().map(|simd| format!("--jobs 1 --simd {simd}"));
    for way in levels.chain(["--jobs 3 --exceed-cores".to_owned()]) {
        assert!(run(&way) == first, "`{way}` changes the estimate");
    }
    // These run less far ahead, so their windows end at other instructions.
    for way in ["--no-shortcuts", "--report r.html", "--record trace", "--check memory"] {
        assert!((cycles(&run(way)) / cycles(&first) - 1.0).abs() < 0.05, "`{way}`");
    }
}

#[test]
fn the_cycle_limit_counts_estimated_cycles() {
    let folder = even_launch();
    let whole = cycles(&folder.run("run w.toml --sample --json").json()) as u64;
    folder.run(&format!("run w.toml --sample --max-cycles {}", whole / 2)).fails(1, &["cycles"]);
    folder.run(&format!("run w.toml --sample --max-cycles {}", 2 * whole)).succeeded();
}
