//! Runs that are cut short, runs of chosen launches, and counters over time.

mod common;

use common::{Folder, fermisim};
use serde_json::Value;

const PROGRAM: &str = r#"#include <cstdio>
__global__ void add(int *x) { x[blockIdx.x * 256 + threadIdx.x] += 1; }
__global__ void twice(int *x) { x[blockIdx.x * 256 + threadIdx.x] *= 2; }
int main() {
    int *x, last;
    cudaMalloc(&x, 4 << 16);
    cudaMemset(x, 0, 4 << 16);
    for (int i = 0; i < 3; i++) {
        add<<<256, 256>>>(x);
        twice<<<256, 256>>>(x);
    }
    cudaMemcpy(&last, x + 65535, 4, cudaMemcpyDeviceToHost);
    cudaFree(x);
    printf("%d\n", last);
}
"#;

fn results(folder: &Folder) -> Value {
    let mut json: Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
    json.as_object_mut().unwrap().remove("host");
    json
}

fn launches(results: &Value) -> &[Value] {
    results["kernels"].as_array().unwrap()
}

fn instructions(results: &Value) -> u64 {
    launches(results).iter().map(|it| it["counters"]["warp_instructions"].as_u64().unwrap()).sum()
}

#[test]
fn a_cut_run_keeps_its_figures_and_stops_at_one_point() {
    let whole = fermisim("run matmul --json").json();
    assert!(whole.get("partial").is_none());
    let half = instructions(&whole) / 2;
    let cut = |options: &str| {
        let folder = Folder::new();
        let command = format!("run matmul --max-instructions {half} --json-out out.json {options}");
        folder.run(&command).fails(1, &["--max-instructions"]);
        results(&folder)
    };
    let part = cut("--jobs 1");
    assert!(part["partial"] == true && launches(&part).last().unwrap()["partial"] == true);
    assert!((half..half + half / 20).contains(&instructions(&part)));
    assert_eq!(part, cut("--jobs 3 --exceed-cores"));
    let plain = cut("--no-shortcuts");
    for field in ["cycles", "warp_instructions", "stalls", "counters/shared_loads"] {
        let field = format!("/kernels/0/{field}");
        assert_eq!(part.pointer(&field).unwrap(), plain.pointer(&field).unwrap(), "{field}");
    }
}

#[test]
fn a_program_that_is_cut_keeps_its_whole_launches_and_the_cut_one() {
    let folder = Folder::new();
    folder.write("p.cu", PROGRAM).run("exec p.cu --json-out out.json").succeeded();
    let whole = results(&folder);
    let cycles = |launch: &Value| launch["cycles"].as_u64().unwrap();
    let limit = cycles(&whole["kernels"][0]) + cycles(&whole["kernels"][1]) / 2;
    let run = folder.run(&format!("exec p.cu --max-cycles {limit} --json-out out.json"));
    assert!(run.code == 1 && run.stdout.is_empty() && run.stderr.contains("partial"));
    let part = results(&folder);
    let [first, second] = launches(&part) else { panic!("{part}") };
    assert_eq!(first["counters"], whole["kernels"][0]["counters"]);
    assert!(first.get("partial").is_none() && second["partial"] == true);
    assert!((1..cycles(&whole["kernels"][1])).contains(&cycles(second)));
}

#[test]
fn only_the_chosen_launches_are_timed_and_all_compute() {
    let folder = Folder::new();
    folder.write("p.cu", PROGRAM);
    let cases: [(&str, &[usize]); 5] = [
        ("3", &[3]),
        ("twice", &[2, 4, 6]),
        ("add:2,6", &[3, 6]),
        ("5..", &[5, 6]),
        ("1..2,add:3", &[1, 2, 5]),
    ];
    for (list, wanted) in cases {
        let run = folder.run(&format!("exec p.cu --kernels {list} --json-out out.json"));
        assert_eq!(run.succeeded().stdout, "14\n");
        let results = results(&folder);
        let timed = (1..).zip(launches(&results)).filter(|(_, it)| it["untimed"] != true);
        assert_eq!(timed.map(|(number, _)| number).collect::<Vec<_>>(), wanted, "{list}");
    }
    let missed = folder.run("exec p.cu --kernels thrice").succeeded();
    assert!(missed.stderr.contains("warning") && missed.stderr.contains("thrice"));
    for list in ["0", "3..1", "add:0", ","] {
        folder.run(&format!("exec p.cu --kernels {list}")).fails(2, &["--kernels"]);
    }
}

#[test]
fn counters_over_time_add_up_to_those_of_the_run() {
    let folder = Folder::new();
    let command = "run bfs -d gtx480 --interval 2000 --counters c.csv --timeline t.json --json";
    let run = folder.run(&format!("{command} --jobs 1")).json();
    assert_eq!(run, fermisim("run bfs -d gtx480 --json").json());
    let text = String::from_utf8(folder.read("c.csv")).unwrap();
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    let column = |name: &str| {
        let index = rows[0].iter().position(|it| *it == name).unwrap();
        rows[1..].iter().filter_map(move |row| row[index].parse::<f64>().ok())
    };
    assert_eq!(column("warp_instructions").sum::<f64>(), instructions(&run) as f64);
    assert!(column("l1_hit_rate").all(|rate| (0.0..=1.0).contains(&rate)));
    assert!((1.0..=48.0).contains(&column("resident_warps").fold(0.0, f64::max)));
    assert!(column("dram_read_gbs").any(|rate| rate > 0.0));

    let timeline: Value = serde_json::from_slice(&folder.read("t.json")).unwrap();
    let events = timeline["traceEvents"].as_array().unwrap();
    assert!(events.iter().filter(|event| event["ph"] == "C").count() >= rows.len());

    folder.run(&format!("{command} --jobs 3 --exceed-cores")).succeeded();
    assert_eq!(folder.read("c.csv"), text.as_bytes());
}

#[test]
fn results_name_their_tools() {
    let folder = Folder::new();
    folder.write("p.cu", PROGRAM).run("exec p.cu --json-out out.json").succeeded();
    let versions = &results(&folder)["versions"];
    assert_eq!(versions["fermisim"], env!("CARGO_PKG_VERSION"));
    let clang = versions["clang"].as_str().unwrap();
    assert!(folder.run("doctor").stdout.contains(clang.split('.').next().unwrap()));
    folder.write("t", "fermisim-trace 1\nlaunch k grid=1 block=32\nblock *\nwarp *\nsimple r1\n");
    assert!(folder.run("replay t --json").json()["versions"]["clang"].is_null());
}
