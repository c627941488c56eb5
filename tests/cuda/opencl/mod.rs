//! OpenCL C: against its CUDA twins, against PoCL, and its arguments and options.

mod api;
mod builtins;
mod language;
mod platform;

use crate::common::Folder;
use crate::tools::{self, output, run};
use std::path::Path;
use std::process::Command;

const LEN: usize = 32768;

#[derive(Clone, Copy)]
enum Extra {
    Local(u32),
    /// The buffer `taps`.
    Constant,
}

/// A kernel that takes `in`, `out`, the `extras` and `n`.
#[derive(Clone, Copy)]
struct Case {
    kernel: &'static str,
    element: &'static str,
    grid: [u32; 2],
    block: [u32; 2],
    extras: &'static [Extra],
    n: usize,
}

const PLAIN: Case =
    Case { kernel: "stream", element: "f32", grid: [128, 1], block: [256, 1], extras: &[], n: LEN };
const WITH_LOCAL: Case = Case { element: "i32", extras: &[Extra::Local(1024)], ..PLAIN };

const TWINS: [Case; 9] = [
    PLAIN,
    Case { kernel: "strided", grid: [30, 1], ..PLAIN },
    Case { kernel: "square", grid: [6, 6], block: [16, 16], n: 96, ..PLAIN },
    // No block is left over for a tail, whose length would hide the cost of the code.
    Case { kernel: "reduce", grid: [120, 1], ..WITH_LOCAL },
    Case { kernel: "histogram", grid: [30, 1], ..WITH_LOCAL },
    Case { kernel: "bytes", element: "u8", ..PLAIN },
    Case { kernel: "doubles", element: "f64", ..PLAIN },
    Case { kernel: "functions", ..PLAIN },
    Case { kernel: "filter", grid: [120, 1], extras: &[Extra::Constant], n: 16, ..PLAIN },
];

const FEATURES: Case = Case {
    kernel: "features",
    grid: [3, 2],
    block: [16, 4],
    extras: &[Extra::Local(130), Extra::Constant, Extra::Local(1024)],
    n: 13,
    ..WITH_LOCAL
};
const FEATURE_OPTIONS: &str = "-D SCALE=3 -DOFFSET=-4 -cl-mad-enable";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("twins.cl", include_str!("twins.cl"));
    folder.write("twins.cu", include_str!("twins.cu"));
    folder.write("features.cl", include_str!("features.cl"));
    folder
}

/// Runs a kernel on PoCL, and returns what it prints. `host.c` explains `launch`.
fn pocl(folder: &Folder, module: &str, options: &str, launch: &str) -> String {
    tools::pocl();
    let host = folder.path().join("host");
    if !host.exists() {
        let mut build =
            tools::command(folder.write("host.c", include_str!("host.c")), tools::clang());
        output(build.args(["host.c", "-lOpenCL", "-o", "host"])).succeeded();
    }
    output(on_pocl(folder, host).args([module, options]).args(launch.split(' '))).succeeded().stdout
}

fn on_pocl(folder: &Folder, program: impl AsRef<Path>) -> Command {
    let mut host = tools::command(folder, program);
    host.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    host.env("POCL_CACHE_DIR", tools::scratch().join("pocl"));
    // Its vectoriser takes far longer than these kernels run.
    host.env("POCL_WORK_GROUP_METHOD", "loops");
    // Its library for AVX-512 is wrong for denormals, and in `remquo` for large quotients.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        host.env("POCL_KERNELLIB_NAME", "avx2").env("POCL_LLVM_CPU_NAME", "haswell");
    }
    host
}

impl Case {
    fn workload(&self, module: &str, expect: &str) -> String {
        let Self { kernel, element, grid, block, n, .. } = self;
        let (mut extras, mut shared, mut symbol) = (String::new(), 0, "");
        for extra in self.extras {
            match (extra, module.ends_with(".cl")) {
                (Extra::Local(bytes), true) => extras += &format!("{{ local = {bytes} }},"),
                (Extra::Local(bytes), false) => shared += bytes,
                (Extra::Constant, true) => extras += "'taps',",
                (Extra::Constant, false) => symbol = "symbol = 'taps',",
            }
        }
        format!(
            "module = '{module}'
             build_options = '{FEATURE_OPTIONS}'
             buffers.in = {{ type = '{element}', len = {LEN}, init.random = {{ min = 0, max = 255, whole = true }} }}
             buffers.out = {{ type = '{element}', len = {LEN} {expect} }}
             buffers.taps = {{ type = '{element}', len = 16, {symbol} init = 'iota' }}
             [[steps]]
             launch = '{kernel}'
             grid = {grid:?}
             block = {block:?}
             shared = {shared}
             args = ['in', 'out', {extras} {n}]"
        )
    }

    /// The cycles that it takes, and the bytes of `out`.
    fn simulate(&self, folder: &Folder, module: &str, device: &str) -> (f64, Vec<u8>) {
        folder.write("w.toml", self.workload(module, ""));
        let dumps = "--dump in=in --dump out=out --dump taps=taps";
        let report = run(folder, &format!("run w.toml --json -j 1 -d {device} {dumps}")).json();
        (report["kernels"][0]["cycles"].as_f64().unwrap(), folder.read("out"))
    }
}

#[test]
fn twins_give_the_same_bits_and_cycles_within_a_tenth() {
    let (folder, mut table, mut worst) = (folder(), String::new(), 0.0_f64);
    for device in ["gtx280", "gtx480"] {
        for case in TWINS {
            let (cuda, cuda_result) = case.simulate(&folder, "twins.cu", device);
            let (opencl, opencl_result) = case.simulate(&folder, "twins.cl", device);
            assert!(cuda_result.iter().any(|&byte| byte != 0), "{}", case.kernel);
            assert!(cuda_result == opencl_result, "{} differs on {device}", case.kernel);
            table += &format!("{device} {}: CUDA {cuda}, OpenCL {opencl}\n", case.kernel);
            worst = worst.max((opencl / cuda - 1.0).abs());
        }
    }
    println!("{table}");
    assert!(worst < 0.1);
}

#[test]
fn results_agree_with_pocl() {
    let folder = folder();
    let cases = TWINS.map(|case| (case, "twins.cl")).into_iter().chain([(FEATURES, "features.cl")]);
    for (case, module) in cases {
        let (_, result) = case.simulate(&folder, module, "gtx480");
        folder.write("expected", vec![0; result.len()]);
        let Case { kernel, grid: [gx, gy], block: [bx, by], n, .. } = case;
        let mut launch = format!("{kernel} {gx} {gy} {bx} {by} file:in file:expected");
        for extra in case.extras {
            launch += &match extra {
                Extra::Local(bytes) => format!(" local:{bytes}"),
                Extra::Constant => " file:taps".into(),
            };
        }
        pocl(&folder, module, FEATURE_OPTIONS, &format!("{launch} {n}"));
        let tolerance = match case.element {
            "f32" => 2e-6,
            "f64" => 1e-14,
            _ => 0.0,
        };
        let expect = format!(", expect = {{ file = 'expected', tolerance = {tolerance:e} }}");
        folder.write("w.toml", case.workload(module, &expect));
        for device in ["gtx280", "gtx480"] {
            run(&folder, &format!("run w.toml --functional -j 1 -d {device}")).succeeded();
        }
    }
}

#[test]
fn a_trace_keeps_local_and_constant_arguments() {
    let folder = folder();
    folder.write("w.toml", FEATURES.workload("features.cl", ""));
    let ran = run(&folder, "run w.toml --json --record t.trace").json();
    assert_eq!(ran["kernels"], run(&folder, "replay t.trace --json").json()["kernels"]);
}

#[test]
fn a_local_argument_is_a_size_or_a_place_in_dynamic_shared_memory() {
    let folder = folder();
    let launch = |step: &str| {
        let workload = format!(
            "module = 'twins.cl'
             build_options = '{FEATURE_OPTIONS}'
             buffers.in = {{ type = 'i32', len = 64, init.fill = 2 }}
             buffers.out = {{ type = 'i32', len = 1, expect.fill = 128 }}
             steps = [{{ launch = 'reduce', grid = 1, block = 64, {step} }}]"
        );
        run(folder.write("w.toml", workload), "run w.toml --json")
    };
    for step in [
        "args = ['in', 'out', { local = 256 }, 64]",
        "args = ['in', 'out', 256, 64]",
        "args = ['in', 'out', 0, 64], shared = 256",
        "args = ['in', 'out', 64], shared = 256",
    ] {
        assert_eq!(launch(step).json()["kernels"][0]["shared_bytes"], 256, "{step}");
    }
    launch("args = ['in', 'out', 'in', 64]").fails(2, &["argument 3", "{ local = 1024 }"]);
    launch("args = ['in', 'out', 256, { local = 4 }]").fails(2, &["argument 4", "not a `__local`"]);
    launch("args = ['in', 'out', { local = 128 }, 64]").fails(1, &["shared", "twins.cl:"]);
    launch("args = ['in', 'out', { local = 4294967295 }, 64]").fails(1, &["shared"]);
}

#[test]
fn mistakes_are_named() {
    let folder = folder();
    let workload = FEATURES.workload("features.cl", "");
    let changed = |from: &str, to: &str| {
        run(folder.write("w.toml", workload.replace(from, to)), "run w.toml")
    };
    changed("-cl-mad-enable", "-cl-mad-enabel").fails(2, &["`-cl-mad-enabel`", "w.toml:2"]);
    changed("-D SCALE=3", "").fails(2, &["features.cl:", "SCALE"]);
    changed("'taps',", "'in',").fails(1, &["constant memory", "__global const"]);
    run(&folder, "inspect twins.cl --libclc nowhere")
        .fails(2, &["`nowhere`", "apt install libclc"]);
    run(&folder, "inspect twins.cl --libclc twins.cu").fails(2, &["cannot read `twins.cu`"]);
}

#[test]
fn a_barrier_publishes_a_local_variable() {
    let folder = folder();
    folder.write(
        "k.cl",
        "kernel void k(global int *out, int value) {
           local int slot;
           if (get_local_id(0) == 0) slot = 0;
           barrier(CLK_LOCAL_MEM_FENCE);
           if (get_local_id(0) == 63) slot = value;
           barrier(CLK_LOCAL_MEM_FENCE);
           out[get_local_id(0)] = slot;
         }",
    );
    folder.write(
        "w.toml",
        "module = 'k.cl'
         buffers.out = { type = 'i32', len = 64, expect.fill = 7 }
         steps = [{ launch = 'k', grid = 1, block = 64, args = ['out', 7] }]",
    );
    run(&folder, "run w.toml").succeeded();
}
