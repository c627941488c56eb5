mod common;

use common::Folder;
use serde_json::Value;

const SWEEP: &str = "sweep t --device 8800gtx,gtx280 --set sms=2..6:2 --set registers=8192,16384";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("t", "fermisim-trace 1\nlaunch k grid=40 block=512 registers=20\nblock *\nwarp *\nsimple r1\nsimple <- r1\n");
    folder
}

#[test]
fn each_point_equals_a_run_of_its_own() {
    let folder = folder();
    let lines = folder.run(&format!("{SWEEP} --json")).succeeded().stdout;
    assert_eq!(lines.lines().count(), 12);
    for row in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let alone = folder.run(&format!(
            "replay t -d {} --set sms={} --set registers={} --json",
            row["device"].as_str().unwrap(),
            row["sms"],
            row["registers"]
        ));
        match row["registers"] == 8192 {
            true => assert!(row["status"] == "refused" && alone.code == 1),
            false => assert_eq!(row["cycles"], alone.json()["kernels"][0]["cycles"]),
        }
    }
    assert!(folder.run("sweep vote -d gtx280").succeeded().stdout.contains("0,gtx280,ok,"));
}

#[test]
fn an_interrupted_sweep_does_only_the_rest() {
    for file in ["out.csv", "out.jsonl"] {
        let folder = folder();
        folder.run(&format!("{SWEEP} -o {file}")).succeeded();
        // The mark shows that a finished row is kept, not made again.
        let whole = String::from_utf8(folder.read(file)).unwrap().replacen("8800gtx", "marked", 1);
        folder
            .write(file, &whole[..whole.len() / 2])
            .run(&format!("{SWEEP} -o {file}"))
            .succeeded();
        assert_eq!(String::from_utf8(folder.read(file)).unwrap(), whole);
        folder
            .run(&format!("{SWEEP},32768 -o {file}"))
            .fails(2, &["something other than this sweep"]);
        folder
            .write(file, "my notes")
            .run(&format!("{SWEEP} -o {file}"))
            .fails(2, &["something other"]);
        assert_eq!(folder.read(file), b"my notes");
    }
}

#[test]
fn shards_counted_from_zero_or_one_cover_the_sweep_once() {
    let folder = folder();
    let rows = |options: &str| {
        folder
            .run(&format!("{SWEEP} --json {options}"))
            .succeeded()
            .stdout
            .lines()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let mut whole = rows("");
    whole.sort();
    for shards in [0..5, 1..6] {
        let mut parts: Vec<String> =
            shards.flat_map(|shard| rows(&format!("--shard {shard}/5"))).collect();
        parts.sort();
        assert_eq!(parts, whole);
    }
    folder.run(&format!("{SWEEP} --shard 6/5")).fails(2, &["I/N"]);
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let folder = folder();
    folder.write("d.toml", "base = 'gtx480'\nname = '=SUM(1,\"2\")'");
    assert!(
        folder.run("sweep t -d d.toml").succeeded().stdout.contains(r#"0,"'=SUM(1,""2"")",ok"#)
    );
}

#[test]
fn other_data_makes_another_sweep() {
    let folder = Folder::new();
    folder.write(
        "w.toml",
        "buffers.x = { type = 'u8', init = { file = 'in' }, expect = { file = 'want' } }",
    );
    let sweep = || folder.run("sweep w.toml --set sms=1,2 -o out.csv");
    folder.write("in", [1]).write("want", [1]);
    sweep().succeeded();
    let rows = folder.read("out.csv");
    for name in ["in", "want"] {
        folder.write(name, [2]);
        sweep().fails(2, &["something other than this sweep"]);
        folder.write(name, [1]);
        sweep().succeeded();
        assert_eq!(folder.read("out.csv"), rows);
    }
}

#[test]
fn a_last_line_that_is_no_row_is_not_dropped() {
    let (folder, command) = (folder(), format!("{SWEEP} -o out.csv"));
    folder.run(&command).succeeded();
    for start in [folder.read("out.csv"), b"\n".to_vec()] {
        let annotated = [&start[..], b"my notes"].concat();
        folder.write("out.csv", &annotated).run(&command).fails(2, &["something other"]);
        assert_eq!(folder.read("out.csv"), annotated);
    }
}

const TUNED: &str = r#"#include <cstdlib>
__global__ void fill(int *x) { x[blockIdx.x * BLOCK + threadIdx.x] = 1; }
__global__ void bump(int *x) { x[threadIdx.x] += 1; }
int main(int, char **argv) {
    int n = atoi(argv[1]), *x;
    cudaMalloc(&x, 4 * n);
    fill<<<n / BLOCK, BLOCK>>>(x);
    for (int i = 0; i < 2; i++) bump<<<1, 32>>>(x);
    cudaFree(x);
}
"#;

fn rows(folder: &Folder, command: &str) -> Vec<Value> {
    let lines = folder.run(&format!("sweep --json {command}")).stdout;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_macro_tunes_a_program_as_exec_would_run_it() {
    let folder = Folder::new();
    let rows = rows(folder.write("p.cu", TUNED), "p.cu -d gtx280 -D BLOCK=64,256,1024,x -- 4096");
    let statuses: Vec<_> = rows.iter().map(|row| row["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["ok", "ok", "refused", "refused"]);
    for row in &rows[..2] {
        let block = row["BLOCK"].to_string().replace('"', "");
        folder
            .run(&format!("exec p.cu -d gtx280 -D BLOCK={block} --json-out r -- 4096"))
            .succeeded();
        let alone: Value = serde_json::from_slice(&folder.read("r")).unwrap();
        for (group, name) in [("counters", "blocks"), ("stalls", "global_memory")] {
            let launches = alone["kernels"].as_array().unwrap().iter();
            let sum: u64 = launches.map(|launch| launch[group][name].as_u64().unwrap()).sum();
            assert_eq!(row[group][name], sum);
        }
    }
}

#[test]
fn rows_by_kernel_cover_several_subjects_and_resume_inside_a_point() {
    let folder = folder();
    let command = "p.cu t -D BLOCK=64 --set sms=2,4 --by kernel";
    let rows = rows(folder.write("p.cu", TUNED), &format!("{command} -- 1024"));
    let brief = |row: &Value| format!("{} {} {}", row["subject"], row["kernel"], row["launches"]);
    let mut briefs: Vec<_> = rows.iter().map(|row| brief(row).replace('"', "")).collect();
    assert_eq!(briefs.len(), 6);
    briefs.sort();
    briefs.dedup();
    assert_eq!(briefs, ["p.cu bump 2", "p.cu fill 1", "t k 1"]);

    let command = format!("sweep {command} -o out.csv -- 1024");
    folder.run(&command).succeeded();
    let whole = String::from_utf8(folder.read("out.csv")).unwrap();
    let header_and_one_row: String = whole.split_inclusive('\n').take(2).collect();
    folder.write("out.csv", header_and_one_row).run(&command).succeeded();
    assert_eq!(folder.read("out.csv"), whole.as_bytes());
}

#[test]
fn a_point_that_is_cut_has_its_figures() {
    let [row] = &rows(&Folder::new(), "matmul --max-cycles 5000")[..] else { panic!() };
    assert_eq!(row["status"], "partial");
    assert!(row["counters"]["warp_instructions"].as_u64().unwrap() > 0);
}

#[test]
fn a_plot_names_its_axes_and_keeps_names_as_text() {
    let folder = folder();
    folder.write("d.toml", "base = 'gtx480'\nname = '<b>&'");
    folder.run("sweep t -d gtx280,d.toml --set sms=2..6:2 --y cycles --plot p.svg").succeeded();
    let plot = String::from_utf8(folder.read("p.svg")).unwrap();
    assert!(["sms", "cycles", "gtx280", "&lt;b&gt;&amp;"].iter().all(|text| plot.contains(text)));
    folder.run("sweep t --set sms=2,4 --y cylces --plot p.svg").fails(2, &["cylces"]);
}
