//! Whatever shows an estimate says that it is one, and how much was timed.

use crate::common::fermisim;
use crate::even_launch;
use serde_json::Value;

#[test]
fn summary_page_timeline_and_comparison() {
    let folder = even_launch();
    let files = "--json-out sampled.json --report page.html --timeline timeline.json";
    let summary = folder.run(&format!("run w.toml --sample {files}")).succeeded().stdout;
    let result: Value = serde_json::from_slice(&folder.read("sampled.json")).unwrap();
    assert_eq!(result["kernels"][0]["sampled"], result["sampled"]);
    let share = result["sampled"]["timed_share"].as_f64().unwrap();
    let words = format!("an estimate from timing {:.1}% of the instructions", 100.0 * share);

    let text = |name| String::from_utf8(folder.read(name)).unwrap();
    let comparison = folder.run("compare sampled.json banks").succeeded().stdout;
    for output in [summary, text("page.html"), text("timeline.json"), comparison] {
        assert!(output.contains(&words), "`{words}` is not in {output:.2000}");
    }
    let compared = folder.run("compare sampled.json banks --json").succeeded().stdout;
    let sides = serde_json::from_str::<Value>(&compared).unwrap()["results"].take();
    assert_eq!(sides[0]["sampled"]["timed_instructions"], result["sampled"]["timed_instructions"]);
    assert!(sides[1].get("sampled").is_none());
}

#[test]
fn a_sweep_has_a_column_for_it_and_does_not_mix_estimates_with_exact_rows() {
    let folder = even_launch();
    folder.run("sweep w.toml --sample --set sms=8,15 -o rows.jsonl").succeeded();
    let rows = String::from_utf8(folder.read("rows.jsonl")).unwrap();
    assert_eq!(rows.lines().count(), 2);
    for row in rows.lines() {
        let share = serde_json::from_str::<Value>(row).unwrap()["estimate_timed_share"].as_f64();
        assert!(share.is_some_and(|share| 0.0 < share && share < 0.5), "{row}");
    }
    folder.run("sweep w.toml --set sms=8,15 -o rows.jsonl").fails(2, &["other than this sweep"]);
    assert!(!fermisim("sweep banks").succeeded().stdout.contains("estimate"));
}

#[test]
fn what_cannot_sample_says_so() {
    fermisim("run banks --sample --functional").fails(2, &["--sample", "--functional"]);
    fermisim("debug banks --sample -e run").fails(2, &["--sample"]);
}
