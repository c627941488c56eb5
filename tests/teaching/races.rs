//! Races in global memory.

use crate::common::Folder;
use crate::tools;
use serde_json::Value;

const SOURCE: &str = include_str!("global_races.cu");

/// The line, the other access's line and the part of the detail that each comment asks for.
fn planted() -> Vec<(i64, Option<i64>, &'static str)> {
    let race = |(number, line): (i64, &'static str)| {
        let (distance, detail) = line.split_once(";  // race")?.1.split_once(": ")?;
        Some((number, distance.trim().parse::<i64>().ok().map(|lines| number + lines), detail))
    };
    (1..).zip(SOURCE.lines()).filter_map(race).collect()
}

/// Checks that a run reports those races and no others, and returns them.
fn reports_what_is_planted(options: &str) -> Vec<Value> {
    let folder = Folder::new();
    folder.write("races.cu", SOURCE);
    let arguments = format!("exec races.cu --check race {options} --json-out out.json");
    let output = tools::run(&folder, &arguments);
    assert_eq!((output.code, &*output.stdout), (1, "no error\n"), "{}", output.stderr);
    let json: Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
    let mut races = json["defects"].as_array().unwrap().clone();
    races.sort_by_key(|race| race["line"].as_i64());
    let found =
        races.iter().map(|race| (race["line"].as_i64().unwrap(), race["other_line"].as_i64()));
    let expected = planted().into_iter().map(|(line, other, _)| (line, other));
    assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{options}");
    for (race, (_, _, detail)) in races.iter().zip(planted()) {
        assert_eq!(race["kind"], "race");
        assert!(race["detail"].as_str().unwrap().contains(detail), "{options}: {race}");
    }
    races
}

#[test]
fn planted_races_are_found_alike_on_any_number_of_threads() {
    assert!(planted().len() >= 20);
    for mode in ["", "--functional"] {
        let alone = reports_what_is_planted(&format!("{mode} --jobs 1"));
        for engine in ["--jobs 7 --exceed-cores", "--jobs 2 --simd scalar"] {
            assert_eq!(reports_what_is_planted(&format!("{mode} {engine}")), alone, "{engine}");
        }
    }
}

#[test]
fn they_are_found_with_spills_and_on_a_board_with_fewer_sms() {
    for options in ["--functional --maxrregcount 10", "--device gtx460"] {
        reports_what_is_planted(options);
    }
}

#[test]
fn a_flag_orders_two_kernels_that_run_at_once() {
    let folder = Folder::new();
    folder.write(
        "flag.cu",
        "__device__ int message, flag, copy;
        __global__ void receive() { while (atomicAdd(&flag, 0) == 0) {} copy = *(volatile int *)&message; }
        __global__ void send(bool with_fence) {
          message = 42;
          if (with_fence) __threadfence();
          *(volatile int *)&flag = 1;
        }
        int main(int argc, char **) {
          cudaStream_t one, two;
          cudaStreamCreate(&one), cudaStreamCreate(&two);
          receive<<<1, 1, 0, one>>>(), send<<<1, 1, 0, two>>>(argc > 1);
          return cudaDeviceSynchronize();
        }",
    );
    tools::run(&folder, "exec flag.cu --check race -- fence").succeeded();
    tools::run(&folder, "exec flag.cu --check race")
        .fails(1, &["flag.cu:4: race", "kernel `receive` reads there", "found 1 defect"]);
}

/// The older boards' code keeps the address of `grew` in the register that held the tested level.
#[test]
fn a_search_may_mark_a_vertex_twice_on_every_generation() {
    let folder = Folder::new();
    folder.write(
        "search.cu",
        "__global__ void expand(const int *first, const int *edges, int *level, int depth, int *grew) {
          if (level[threadIdx.x] != depth) return;
          for (int e = first[threadIdx.x]; e < first[threadIdx.x + 1]; e++)
            if (level[edges[e]] < 0) level[edges[e]] = depth + 1, *grew = 1;
        }
        int main() {
          int graph[257], *on_device;
          for (int v = 0; v <= 64; v++) graph[v] = v, graph[65 + v] = 64, graph[130 + v] = -(v == 64);
          cudaMalloc(&on_device, sizeof graph);
          cudaMemcpy(on_device, graph, sizeof graph, cudaMemcpyHostToDevice);
          expand<<<2, 64>>>(on_device, on_device + 65, on_device + 130, 0, on_device + 256);
          cudaMemcpy(graph, on_device, sizeof graph, cudaMemcpyDeviceToHost);
          return graph[130 + 64] != 1;
        }",
    );
    for board in ["8800gtx", "gtx280", "gtx480"] {
        tools::run(&folder, &format!("exec search.cu -d {board} --check race")).succeeded();
    }
}
