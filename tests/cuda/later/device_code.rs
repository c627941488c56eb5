//! The what-if board's features in device code, and how the real boards refuse them.

use super::{PLUS, REMEDY, passes, replays_alike};
use crate::common::Folder;
use crate::runtime::{exec, measured};
use crate::tools::run;

#[test]
fn lanes_exchange_values_and_later_atomics_work() {
    for case in ["shuffles", "predicates", "matches", "atomics", "words", "vast_grid"] {
        passes("warp", case);
    }
}

#[test]
fn halves_round_as_the_host_does() {
    passes("halves", "arithmetic");
    passes("halves", "atomics");
}

#[test]
fn shuffles_take_the_same_cycles_on_the_plain_path_and_in_a_replay() {
    replays_alike("warp", "shuffles", "warp shuffle");
}

#[test]
fn lanes_that_come_by_different_ways_meet_at_a_shuffle() {
    passes("warp", "detours");
    replays_alike("warp", "detours", "");
}

#[test]
fn a_shuffle_with_absent_lanes_is_a_defect_and_one_across_a_branch_is_refused() {
    let mentions = ["divergent shuffle", "lane 4 reads lane 20", "the mask leaves out lane 1"];
    exec("later/warp", "absent_lanes", "-d gtx480-plus --check race").fails(1, &mentions);
    exec("later/warp", "across_a_branch", PLUS).fails(0, &["other side of a branch", "warp.cu:"]);
}

#[test]
fn real_boards_refuse_at_the_line_and_name_the_remedy() {
    let uses = [
        ("__shfl", "3.0", "*d = __shfl(*d, 0);"),
        ("__shfl_down_sync", "3.0", "*d += __shfl_down_sync(~0u, *d, 1);"),
        ("__vadd4", "3.0", "*u = __vadd4(1, 2);"),
        ("__ldg", "3.5", "*d = __ldg(d);"),
        ("__funnelshift_l", "3.5", "*u = __funnelshift_l(1, 2, 3);"),
        ("atomicMin", "3.5", "atomicMin(u, 1);"),
        ("operator*", "5.3", "*d = half(1) * half(2);"),
        ("atomicAdd", "6.0", "atomicAdd(d, 1.0);"),
        ("__match_any_sync", "7.0", "*u = __match_any_sync(~0u, *u);"),
    ];
    let body: Vec<_> = uses.iter().map(|(.., statement)| *statement).collect();
    let folder = Folder::new();
    let head = "#include <cuda_fp16.h>\n__global__ void k(double *d, unsigned long long *u) {";
    folder.write("k.cu", format!("{head}\n{}\n}}\n", body.join("\n")));
    let output = run(&folder, "inspect k.cu");
    assert_eq!(output.code, 2);
    for (index, (name, capability, _)) in uses.iter().enumerate() {
        let (line, needs) = (format!("k.cu:{}:", index + 3), format!("capability {capability}"));
        let says_so = |said: &str| [&*line, name, &needs, REMEDY].iter().all(|p| said.contains(p));
        assert!(output.stderr.lines().any(says_so), "{name}:\n{}", output.stderr);
    }
    run(&folder, &format!("inspect k.cu {PLUS}")).succeeded();
    for (parameter, code, mention) in [
        ("shuffles", 1, "warp shuffle"),
        ("read_only_loads", 2, "__ldg"),
        ("wide_atomic_logic", 1, "64-bit atomic"),
        ("half_precision", 1, "half-precision"),
        ("double_atomics", 1, "double-precision atomic"),
        ("warp_match", 2, "__match_any_sync"),
    ] {
        run(&folder, &format!("inspect k.cu {PLUS} --set {parameter}=false"))
            .fails(code, &[mention]);
    }
}

#[test]
fn groups_of_every_kind_work_together() {
    passes("groups", "kinds");
    passes("groups", "grid_barrier");
    passes("groups", "staged_copies");
    exec("later/groups", "grid_barrier", "-d gtx480-plus --sample").fails(0, &["must run at once"]);
    replays_alike("groups", "grid_barrier", "");
    exec("later/groups", "plain_launch", PLUS)
        .fails(0, &["cudaLaunchCooperativeKernel", "groups.cu:"]);
    let refused = exec("later/groups", "kinds", "");
    assert!(refused.stderr.lines().count() < 20, "{}", refused.stderr);
    refused.fails(2, &["cooperative groups need", "groups.cu:3", REMEDY]);
}

#[test]
fn a_block_that_lacks_registers_spills_where_it_may() {
    exec("later/host", "wide_block", "").fails(0, &["`hungry` spills down to 42 registers"]);
    exec("later/host", "wide_block", "--strict").fails(90, &["cannot launch `hungry`"]);
    exec("later/host", "widest_block", "").fails(90, &["cannot launch `hungry`"]);
    let kernel = &replays_alike("host", "widest_block", "")["kernels"][0];
    assert!(kernel["registers"] == 32 && kernel["local_bytes"] != 0);

    let folder = Folder::new();
    let (_, live) = measured(&folder, "later/host", "wide_block", "--record @run.trace");
    assert_eq!(folder.run("replay run.trace --json").json()["kernels"], live["kernels"]);
}

#[test]
fn every_board_stores_halves() {
    let folder = Folder::new();
    let kernel = "__global__ void k(half *h) { *h = __float2half(2 * __half2float(*h)); }";
    let main = r#"int main() { half h = half(1.5f) + half(1), *d; cudaMalloc(&d, 2);
        cudaMemcpy(d, &h, 2, cudaMemcpyHostToDevice); k<<<1, 1>>>(d);
        cudaMemcpy(&h, d, 2, cudaMemcpyDeviceToHost); printf("%g", float(h)); }"#;
    folder.write("k.cu", format!("#include <cuda_fp16.h>\n#include <stdio.h>\n{kernel}\n{main}"));
    assert_eq!(run(&folder, "exec k.cu -d 8800gtx").succeeded().stdout, "5");
}

#[test]
fn kernels_with_none_of_its_features_take_the_cycles_of_a_gtx480() {
    for example in ["saxpy", "matmul", "histogram", "ballot"] {
        let run = |board| Folder::new().run(&format!("run {example} -d {board} --json")).json();
        assert_eq!(run("gtx480-plus")["kernels"], run("gtx480")["kernels"], "{example}");
    }
}

#[test]
fn the_environment_names_the_board_unless_a_flag_does() {
    let folder = Folder::new();
    for (flags, wanted) in [("", "it never existed"), ("-d gtx280", "GTX 280")] {
        let mut command = crate::tools::fermisim(&folder, &format!("run saxpy {flags}"));
        let output = crate::tools::output(command.env("FERMISIM_DEVICE", "gtx480-plus"));
        assert!(output.succeeded().stdout.contains(wanted));
    }
}
