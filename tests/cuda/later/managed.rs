//! Managed memory.

use super::{PLUS, REMEDY, length_us, passes, replays_alike};
use crate::common::Folder;
use crate::runtime::{exec, measured};
use serde_json::Value;

/// Each migration, as in `fault device 8`.
fn migrations(results: &Value) -> Vec<String> {
    let describe = |copy: &Value| {
        let Value::Object(migration) = &copy["migration"] else { return None };
        Some(format!(
            "{} {} {}",
            migration["cause"].as_str()?,
            copy["to"].as_str()?,
            migration["pages"]
        ))
    };
    results["copies"].as_array().unwrap().iter().filter_map(describe).collect()
}

fn has_finding(results: &Value) -> bool {
    results["findings"].as_array().unwrap().iter().any(|found| found["kind"] == "page_migration")
}

#[test]
fn the_host_and_kernels_share_pointers_and_variables() {
    for case in ["on_demand", "prefetched", "advised", "pointers"] {
        passes("managed", case);
    }
    exec("later/managed", "overrun", PLUS).fails(0, &["byte 1024 of `allocation 1`"]);
}

#[test]
fn pages_move_when_they_are_touched_at_the_stated_cost() {
    let results = replays_alike("managed", "on_demand", "");
    let wanted = ["fault device 8", "fault host 1", "fault device 1", "fault host 8"];
    assert_eq!(migrations(&results), wanted);
    let rate = crate::common::fermisim("devices gtx480-plus --json").json()["pcie_gbs"].take();
    let stated = 8.0 * (10.0 + 65.536 / rate.as_f64().unwrap());
    assert!((length_us(&results["copies"][0]) - stated).abs() < 0.01);
    assert_eq!(results["kernels"][0]["start_us"], results["copies"][0]["end_us"]);
    assert_eq!(results["kernels"][0]["waited"]["reason"], "migration");
    assert!(has_finding(&results));
    let (_, sampled) =
        measured(&Folder::new(), "later/managed", "on_demand", "-d gtx480-plus --sample");
    assert_eq!(migrations(&sampled), wanted);
}

#[test]
fn prefetching_and_advice_spare_faults() {
    let prefetched = replays_alike("managed", "prefetched", "");
    assert_eq!(migrations(&prefetched), ["prefetch device 8", "prefetch host 8"]);
    assert!(!has_finding(&prefetched));
    assert_eq!(migrations(&replays_alike("managed", "advised", "")), ["fault device 4"]);
}

#[test]
fn real_boards_refuse_it_without_a_crash() {
    exec("later/managed", "pointers", "").fails(2, &["managed.cu:", "__managed__", REMEDY]);
    for board in ["gtx480", "gtx480-plus --set managed_memory=false"] {
        let output = exec("later/host", "unchecked", &format!("-d {board}"));
        assert_eq!(output.stdout, "allocated\n");
        assert!(!output.stderr.contains("signal"));
        output.fails(1, &["`cudaMallocManaged` needs managed memory", REMEDY]);
    }
    let folder = Folder::new();
    folder.write("t", "fermisim-trace 1\nfaults to=host pages=1 bytes=4\n");
    folder.run("replay t").fails(1, &["the trace needs managed memory", REMEDY]);
}
