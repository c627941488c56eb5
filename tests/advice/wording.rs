//! Advice that would mislead is not given.

use crate::common::{Folder, fermisim};
use crate::tools;
use serde_json::Value;

/// The summary of a program, and its JSON.
fn exec(source: &str, flags: &str) -> (String, Value) {
    let folder = Folder::new();
    folder.write("p.cu", source);
    let output = tools::run(&folder, &format!("exec p.cu --json-out p.json {flags}")).succeeded();
    (output.stderr, serde_json::from_slice(&folder.read("p.json")).unwrap())
}

fn kinds(run: &Value) -> Vec<&str> {
    run["findings"].as_array().unwrap().iter().map(|each| each["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_division_that_dram_hides_is_not_advised() {
    let source = "
        __global__ void mean(const float *a, float *o, int n) {
          int i = blockIdx.x * 128 + threadIdx.x;
          o[i] = (a[i] + a[i + n] + a[i + 2 * n] + a[i + 3 * n] + a[i + 4 * n]) / 5.0f;
        }
        int main() {
          const int n = 128 * 2000;
          float *a, *o;
          cudaMalloc(&a, 20 * n), cudaMalloc(&o, 4 * n);
          mean<<<n / 128, 128>>>(a, o, n);
        }";
    let (summary, run) = exec(source, "");
    assert_eq!(kinds(&run), ["bandwidth"]);
    assert!(summary.lines().any(|line| line.trim().starts_with("Only fewer bytes")), "{summary}");
}

#[test]
fn bytes_are_not_called_the_only_help_where_coalescing_would_help() {
    let run = fermisim("run coalescing -d 8800gtx --json").json();
    assert_eq!(kinds(&run)[0], "uncoalesced");
    assert!(!run["findings"].to_string().contains("Only fewer bytes"));
}

#[test]
fn a_small_launch_is_named_and_its_large_sibling_is_not_blamed() {
    let source = "
        __global__ void work(float *x) {
          int i = blockIdx.x * 256 + threadIdx.x;
          float v = x[i];
          for (int k = 0; k < 64; k++) v = v * v + .1f;
          x[i] = v;
        }
        int main() {
          float *d;
          cudaMalloc(&d, 90 * 1024);
          work<<<90, 256>>>(d);
          work<<<1, 256>>>(d);
        }";
    let (summary, run) = exec(source, "");
    assert_eq!(kinds(&run)[0], "small_grid");
    assert!(summary.contains("a launch of 1 block is too small"), "{summary}");
    assert!(!kinds(&run).contains(&"tail"));
}

#[test]
fn a_second_copy_engine_is_advised_only_for_copies_that_queue() {
    let blocking = "
        __global__ void increment(int *p) { p[blockIdx.x * blockDim.x + threadIdx.x]++; }
        int main() {
          static int host[1 << 18], *device;
          cudaMalloc(&device, sizeof host);
          for (int round = 0; round < 4; round++) {
            cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
            increment<<<1024, 256>>>(device);
            cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
          }
        }";
    assert!(!kinds(&exec(blocking, "").1).contains(&"one_copy_engine"));

    let [one, two] =
        [1, 2].map(|n| fermisim(&format!("run engines --set copy_engines={n} --json")));
    let (one, two) = (one.json(), two.json());
    let truth = 1.0 - two["time_us"].as_f64().unwrap() / one["time_us"].as_f64().unwrap();
    assert_eq!(kinds(&one)[0], "one_copy_engine");
    assert!((one["findings"][0]["gain"].as_f64().unwrap() - truth).abs() < 0.05);
}

#[test]
fn full_warps_show_all_their_lanes_and_bytes_name_their_level() {
    let folder = Folder::new();
    let source = "
        __global__ void transpose(const double *a, double *c, int n) {
          int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
          if (x < n && y < n) c[y * n + x] = a[x * n + y];
        }
        int main() {
          double *a, *c;
          cudaMalloc(&a, 1 << 19), cudaMalloc(&c, 1 << 19);
          transpose<<<dim3(8, 32), dim3(32, 8)>>>(a, c, 256);
        }";
    let (summary, run) = exec(source, "");
    assert!(summary.contains("32.0 of 32 lanes"), "{summary}");
    let line = |start| summary.lines().find(|line| line.trim().starts_with(start)).unwrap();
    assert!(!line("Memory").contains("use") && line("Coalescing").contains("caches"), "{summary}");

    folder.write("a.json", run.to_string()).write("b.json", run.to_string());
    let compared = folder.run("compare a.json b.json --json").json();
    assert_eq!(compared["results"][0]["figures"]["active_lanes"], 32.0);
}

#[test]
fn findings_are_ranked_by_the_time_that_they_would_save() {
    let run = fermisim("run transpose -d gtx280 --json").json();
    let findings = run["findings"].as_array().unwrap();
    assert!(findings.len() > 1);
    assert!(findings.is_sorted_by_key(|finding| !finding["saved_cycles"].as_u64().unwrap()));
    assert!(findings.iter().all(|each| (0.05..1.0).contains(&each["gain"].as_f64().unwrap())));
}
