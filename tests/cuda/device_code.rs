//! Device code means what it meant to nvcc, whatever clang would make of it.

use crate::common::{Folder, Output};
use crate::tools::{self, fermisim, output, run};
use std::os::unix::fs::PermissionsExt;

/// A folder that has `source` as `k.cu`.
fn program(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("expect.h", include_str!("compiler/expect.h")).write("k.cu", source);
    folder
}

/// Builds `source` once, for cc 1.0, and runs it on each of `devices`.
fn on_each(source: &str, flags: &str, devices: &[&str]) -> Vec<Output> {
    let folder = program(source);
    run(&folder, "cc k.cu -arch=sm_10 -Xcompiler -w").succeeded();
    let exec = |device| run(&folder, &format!("exec a.out -d {device} {flags}")).succeeded();
    devices.iter().map(exec).collect()
}

#[test]
fn rotations_fields_shifts_and_casts_have_the_hardwares_values() {
    for ran in on_each(include_str!("compiler/values.cu"), "", &["gtx280", "gtx480"]) {
        assert_eq!(ran.stdout, "198 checks\n");
    }
}

#[test]
fn variables_and_results_may_be_pointers_or_partly_set() {
    for ran in on_each(include_str!("compiler/pointers.cu"), "", &["gtx280", "gtx480"]) {
        assert_eq!(ran.stdout, "2 checks\n");
    }
}

#[test]
fn a_vote_counts_only_its_own_side_of_a_branch() {
    let folder = program(include_str!("compiler/votes.cu"));
    for flags in ["", "--functional"] {
        let ran = run(&folder, &format!("exec k.cu {flags}")).succeeded();
        assert_eq!(ran.stdout, "55555555 aaaaaaaa\n".repeat(4) + "0 1\n1 0\n");
    }
}

#[test]
fn a_lock_that_is_released_inside_its_loop_serves_every_lane() {
    let devices = ["8800gt", "gtx280", "gtx480"];
    let runs = on_each(include_str!("compiler/locks.cu"), "--max-cycles 50000000", &devices);
    // The first has no atomics on shared memory.
    for (ran, kernels) in runs.iter().zip([12, 24, 24]) {
        assert_eq!(ran.stdout, "128 ".repeat(kernels));
    }
}

#[test]
fn a_lock_that_is_released_after_its_loop_hangs_and_an_empty_loop_spins() {
    for body in ["while (atomicCAS(p, 0, 1)); p[1]++; atomicExch(p, 0);", "while (!*p);"] {
        let folder = program(&format!(
            "__device__ int words[2];
             __global__ void k() {{ int *p = words; {body} }}
             int main() {{ k<<<1, 32>>>(); return cudaDeviceSynchronize() != cudaSuccess; }}"
        ));
        run(&folder, "exec k.cu --max-cycles 20000").fails(1, &["k.cu:2"]);
    }
}

#[test]
fn the_checkers_see_no_load_that_the_source_guards() {
    let source = include_str!("compiler/guards.cu");
    for ran in on_each(source, "--check memory,race", &["8800gtx", "gtx480"]) {
        assert_eq!(ran.stdout, "3 ".repeat(11));
    }
}

#[test]
fn a_sum_in_shared_memory_stays_in_a_register_while_its_loop_runs() {
    let folder = program(
        "__global__ void k(float *x, int n) {
           __shared__ float sums[32];
           for (int i = threadIdx.x; i < n; i += 32) sums[threadIdx.x] += x[i];
           __syncthreads();
           *x = sums[0];
         }
         int main() { float *x; cudaMalloc(&x, 4096); k<<<1, 32>>>(x, 1024); }",
    );
    run(&folder, "exec k.cu --json-out k.json").succeeded();
    let results: serde_json::Value = serde_json::from_slice(&folder.read("k.json")).unwrap();
    assert_eq!(results["kernels"][0]["counters"]["shared_stores"], 1);
}

#[test]
fn a_store_through_null_faults() {
    let folder = program(
        "__global__ void k(int n) { int *p = 0; if (n) *p = 1; }
         int main() { k<<<1, 1>>>(1); return cudaDeviceSynchronize() != cudaSuccess; }",
    );
    run(&folder, "exec k.cu").fails(1, &["k.cu:1", "store"]);
}

#[test]
fn the_indices_are_plain_variables() {
    for ran in on_each(include_str!("compiler/indices.cu"), "", &["8800gtx", "gtx480"]) {
        assert_eq!(ran.stdout, "7 checks\n");
    }
}

#[test]
fn rings_and_structures_of_bit_fields_compile() {
    let folder = program(include_str!("compiler/calls.cu"));
    assert_eq!(run(&folder, "exec k.cu").succeeded().stdout, "9 checks\n");
}

#[test]
fn what_nvcc_let_pass_compiles() {
    let folder = program(&include_str!("compiler/lenient.cu").replace('\n', "\r\n"));
    assert_eq!(run(&folder, "exec k.cu").succeeded().stdout, "3 checks\n");
}

#[test]
fn doubles_are_demoted_with_a_warning_where_the_chip_has_none() {
    let folder = program(include_str!("compiler/doubles.cu"));
    run(&folder, "cc k.cu").succeeded();
    for device in ["8800gtx", "gt240"] {
        let ran = run(&folder, &format!("exec a.out -d {device}")).succeeded();
        assert_eq!(ran.stdout, "8 checks\n");
        assert_eq!(ran.stderr.matches("demoted").count(), 1, "{}", ran.stderr);
        assert!(ran.stderr.contains("k.cu:15"), "{}", ran.stderr);
    }
    // Only the check that a double is as coarse as a single fails.
    let ran = run(&folder, "exec a.out -d gtx280");
    assert_eq!(ran.stdout, "line 17 is wrong\n8 checks\n");
    assert!(!ran.stderr.contains("demoted"));

    let said = run(&folder, "cc -ptx -arch=sm_12 k.cu").succeeded().stderr;
    assert!(said.starts_with("warning: ") && said.contains("demoted"), "{said}");
    run(&folder, "cc -ptx -arch=sm_13 k.cu").succeeded();
    run(&folder, "inspect k.ptx -d 8800gtx").fails(1, &["double precision", "1.3"]);
}

#[test]
fn a_demoted_literal_costs_no_more_than_a_single() {
    let listing = |literal: &str| {
        let folder =
            program(&format!("__global__ void k(float *x) {{ *x = *x * {literal} + x[1]; }}"));
        let listing = run(&folder, "inspect k.cu -d 8800gtx").succeeded().stdout;
        listing.lines().filter(|line| line.contains("// line")).count()
    };
    assert_eq!(listing("0.1"), listing("0.1f"));
}

#[test]
fn what_the_back_end_cannot_do_is_one_error_with_its_line() {
    for (statement, cause) in [
        ("int *a = (int *)__builtin_alloca(*p); a[p[1]] = 1; *p = a[p[2]];", "`alloca`"),
        ("*p = __builtin_powf(p[1], p[2]);", "`__builtin_`"),
        ("void *to[] = {&&a, &&b, &&c}; goto *to[*p]; a: p[1]++; b: p[2]++; c: p[3]++;", "`goto`"),
        ("*p = __atomic_load_n(p + 1, __ATOMIC_SEQ_CST);", "memory order"),
    ] {
        let folder = program(&format!("__global__ void k(int *p) {{\n  {statement}\n}}"));
        let ran = run(&folder, "inspect k.cu");
        assert!(ran.stderr.lines().count() <= 6, "{}", ran.stderr);
        ran.fails(2, &["k.cu:2", cause]);
    }
}

#[test]
fn what_the_back_end_would_misread_is_refused() {
    let folder = program("__global__ void k(long double *x) { *x += 1; }");
    run(&folder, "inspect k.cu").fails(2, &["k.cu:1", "`long double`"]);
    let folder = program(
        "__device__ int x;
         struct __attribute__((packed)) Tight { char c; int *p; };
         __device__ Tight tight = {1, &x};",
    );
    run(&folder, "inspect k.cu").fails(2, &["`tight` is packed"]);
}

#[test]
fn any_other_crash_is_one_error_too() {
    let folder = program("int main() {}\n#pragma clang __debug parser_crash\n");
    let ran = run(&folder, "exec k.cu");
    assert!(ran.stderr.lines().count() <= 2, "{}", ran.stderr);
    ran.fails(2, &["has crashed", "k.cu:"]);

    tools::clang();
    folder.write("dying", "#!/bin/sh\nkill -SEGV $$\n");
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(folder.path().join("dying"), executable).unwrap();
    output(&mut fermisim(&folder, "exec k.cu --clang ./dying")).fails(2, &["crashed", "signal 11"]);
}
