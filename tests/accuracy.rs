//! The simulator stays as close to the published measurements as `docs/accuracy.md` says.

mod common;

use common::{Folder, fermisim};
use serde_json::Value;

/// Ceilings on the mean absolute error, a little above what it is. Lower them when it falls.
const FITTED_ERROR: f64 = 0.025;
const PREDICTED_ERROR: f64 = 0.085;
const WHOLE_KERNEL_ERROR: f64 = 0.10;
const RADEON_MICROBENCHMARK_ERROR: f64 = 0.10;
const RADEON_WHOLE_KERNEL_ERROR: f64 = 0.35;
/// A row that is further off needs a `cause`.
const UNEXPLAINED_ERROR: f64 = 0.4;

fn rows(results: &Value) -> &[Value] {
    results["rows"].as_array().unwrap()
}

/// One test, because the experiments take too long to run twice.
#[test]
fn the_error_has_not_grown_and_the_page_is_current() {
    let folder = Folder::new();
    let results = folder.run("validate --json --page .").json();
    let summary = &results["summary"];
    assert!(rows(&results).len() >= 80 && summary["boards"].as_u64() >= Some(5), "{summary}");
    assert!(summary["predicted_whole_kernels"]["rows"].as_u64() >= Some(24), "{summary}");
    for (group, ceiling) in [
        ("fitted", FITTED_ERROR),
        ("predicted", PREDICTED_ERROR),
        ("predicted_whole_kernels", WHOLE_KERNEL_ERROR),
        ("radeon_microbenchmarks", RADEON_MICROBENCHMARK_ERROR),
        ("radeon_whole_kernels", RADEON_WHOLE_KERNEL_ERROR),
    ] {
        let error = summary[group]["mean_absolute_error"].as_f64().unwrap();
        assert!(error <= ceiling, "the error of `{group}` has grown to {error}");
    }
    for row in rows(&results) {
        let is_close = row["error"].as_f64().unwrap().abs() <= UNEXPLAINED_ERROR;
        assert!(is_close || row["cause"].is_string(), "this row is far off: {row}");
    }
    for ladder in summary["ladders"].as_array().unwrap() {
        assert!(ladder["out_of_order"].as_array().unwrap().is_empty(), "{ladder}");
    }
    for (name, kept) in [
        ("accuracy.md", include_str!("../docs/accuracy.md")),
        ("accuracy.svg", include_str!("../docs/accuracy.svg")),
    ] {
        assert!(
            folder.read(name) == kept.as_bytes(),
            "docs/{name} is stale: run `cargo run -- validate --page docs`"
        );
    }
}

#[test]
fn rows_are_chosen_by_board_and_name() {
    let names = |options: &str| -> Vec<Value> {
        let results = fermisim(&format!("validate --json {options}")).json();
        rows(&results).iter().map(|row| row["name"].clone()).collect()
    };
    assert_eq!(names("--device GeForce-8800-GTX latency"), ["g80-latency/shared"]);
    assert_eq!(names("BARRIER launch/"), ["latency/barrier", "launch/empty kernel"]);
    assert_eq!(names("--device gtx460 banks"), names("--device gtx560ti banks"));

    let text = fermisim("validate barrier").succeeded().stdout;
    assert!(["gtx280", "20.0", "%", "fitted", "Wong"].iter().all(|part| text.contains(part)));
}

#[test]
fn a_changed_device_changes_the_result() {
    let folder = Folder::new();
    folder.write("slow.toml", "base = \"gtx280\"\nname = \"gtx280\"\nbarrier_latency = 40");
    for options in ["--set barrier_latency=40", "--device slow.toml"] {
        let results = folder.run(&format!("validate barrier --json {options}")).json();
        let error = rows(&results)[0]["error"].as_f64().unwrap();
        assert!((0.95..1.05).contains(&error), "{options}: {error}");
    }
}

#[test]
fn what_cannot_be_run_is_refused() {
    fermisim("validate --device 9600gt").fails(2, &["no published measurement", "gtx280"]);
    fermisim("validate --device gtx999").fails(2, &["no device `gtx999`"]);
    fermisim("validate reducton").fails(2, &["`reducton`", "reduction"]);
    fermisim("validate --set sms=0").fails(2, &["`sms`"]);
    fermisim("validate --page missing/folder").fails(2, &["accuracy.md"]);
    fermisim("validate peak/float --set max_block_threads=64").fails(1, &["row `peak/float`"]);
}
