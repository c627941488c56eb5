//! Finding clang, compiling `.cu` modules, the build cache and `fermisim cc`.

use crate::common::Folder;
use crate::tools::{self, fermisim, output, run};
use std::os::unix::fs::PermissionsExt;

/// Launches the kernel `k` of `k.cu` as one warp, and expects one number from it.
fn workload(keys: &str, expected: i32) -> String {
    format!(
        "module = 'k.cu'
         {keys}
         buffers.out = {{ type = 'i32', len = 1, expect.fill = {expected} }}
         steps = [{{ launch = 'k', grid = 1, block = 32, args = ['out'] }}]"
    )
}

fn subfolder(folder: &Folder, name: &str) {
    std::fs::create_dir(folder.path().join(name)).unwrap();
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn a_missing_clang_is_named_with_how_to_install_it() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k() {}");
    let mut without = fermisim(&folder, "inspect k.cu");
    output(without.env("PATH", "").env_remove("FERMISIM_CLANG")).fails(2, &["apt install clang"]);
    output(&mut fermisim(&folder, "inspect k.cu --clang /no/cc")).fails(2, &["`/no/cc`"]);
}

#[test]
fn a_module_is_compiled_for_its_device_with_the_workloads_keys() {
    let folder = Folder::new();
    subfolder(&folder, "my headers");
    folder.write("my headers/base.h", "#define BASE 1000");
    folder.write(
        "k.cu",
        "#include <base.h>
         __global__ void k(int *out) {
         #ifdef __CUDA_ARCH__
           *out = BASE * N + __CUDA_ARCH__;
         #endif
         }",
    );
    folder.write("w.toml", workload("defines = ['N=2']\ninclude_dirs = ['my headers']", 2130));
    let rows = run(&folder, "sweep w.toml --device gtx280,gtx480");
    let statuses: Vec<_> = rows.stdout.lines().filter_map(|row| row.split(',').nth(2)).collect();
    assert_eq!(statuses, ["status", "ok", "fault"], "{}", rows.stderr);
    run(&folder, "run w.toml -d gtx280 -D N=3").fails(1, &["3130"]);
}

#[test]
fn errors_and_faults_name_the_users_line() {
    let folder = Folder::new();
    folder.write("w.toml", workload("", 0));
    folder.write("k.cu", "__global__ void k(int *out) {\n  *out = nothing;\n}");
    run(&folder, "run w.toml").fails(2, &["k.cu:2:", "nothing", "does not compile"]);
    folder.write("k.cu", "__global__ void k(int *out) {\n\n  atomicAdd(out + 100000, 1);\n}");
    run(&folder, "run w.toml").fails(1, &["from k.cu:3"]);
}

#[test]
fn flags_reach_the_ptx_which_does_not_depend_on_the_cache() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(float *x) { x[0] = sinf(x[1] / x[2]) * x[3] + x[4]; }");
    run(&folder, "cc -ptx k.cu").succeeded();
    let usual = text(&folder, "k.ptx");
    assert!(usual.contains("div.rn.f32") && usual.contains("fma.rn.f32"));
    let flags = "--use_fast_math -fmad=false -maxrregcount 20 -Xptxas -dlcm=cg,-v";
    let said = run(&folder, &format!("cc -ptx k.cu -o fast.ptx {flags}")).succeeded().stderr;
    assert!(said.contains("registers"), "{said}");
    let fast = text(&folder, "fast.ptx");
    for part in ["div.approx.ftz", "sin.approx", "mul.rn.ftz", ".maxnreg 20", "ld.global.cg"] {
        assert!(fast.contains(part), "no {part} in:\n{fast}");
    }
    output(fermisim(&folder, "cc -ptx k.cu").env("FERMISIM_CACHE", "a cache")).succeeded();
    assert_eq!(text(&folder, "k.ptx"), usual);
}

#[test]
fn the_cache_spares_the_compiler_until_anything_read_changes() {
    let folder = Folder::new();
    let counting = format!("#!/bin/sh\necho >>runs\nexec '{}' \"$@\"\n", tools::clang().display());
    folder.write("counting", counting);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(folder.path().join("counting"), executable).unwrap();
    subfolder(&folder, "first");
    subfolder(&folder, "second");
    folder.write("second/code.h", "#define CODE 3");
    folder.write("main.c", "#include <code.h>\nint main(void) { return CODE; }");
    let code = || run(&folder, "exec main.c -I first -I second --clang ./counting").code;

    assert_eq!(code(), 3);
    let runs = folder.read("runs").len();
    assert_eq!((code(), folder.read("runs").len()), (3, runs));
    folder.write("second/code.h", "#define CODE 4");
    assert_eq!(code(), 4);
    folder.write("first/code.h", "#define CODE 5");
    assert_eq!(code(), 5);
}

#[test]
fn builds_at_once_share_a_new_cache() {
    let folder = Folder::new();
    folder.write("unit.c", "#include <cuda.h>\nint one(void) { return 1; }");
    let start = |number| {
        let mut command = fermisim(&folder, &format!("cc -c unit.c -o {number}.o"));
        command.env("FERMISIM_CACHE", "cache").spawn().unwrap()
    };
    for mut build in [0, 1, 2, 3].map(start) {
        assert!(build.wait().unwrap().success());
    }
    assert_eq!(folder.read("0.o"), folder.read("3.o"));
}

#[test]
fn code_of_those_years_compiles_and_runs() {
    let folder = Folder::new();
    folder.write("old.cu", include_str!("compiler/old.cu"));
    folder.write("old.c", "triple(x) { return abs(x) * 3; }");
    folder.write("older.cpp", "extern \"C\" int seven() { int nullptr = 7; return nullptr; }");
    folder.write("new.cpp", "#include <optional>\nstd::optional<int> maybe;");
    let ran = run(&folder, "exec old.cu old.c older.cpp new.cpp -d 8800gtx").succeeded();
    assert_eq!(ran.stdout, "sum 6048 from 1 thread, 7\n");
}

#[test]
fn a_makefile_builds_a_program_that_runs_directly_and_under_exec() {
    let folder = Folder::new();
    folder.write("arch.h", include_str!("compiler/arch.h"));
    folder.write("arch.cu", include_str!("compiler/arch.cu"));
    folder.write(
        "main.c",
        "#include <cuda_runtime.h>
         #include <stdio.h>
         int architecture(void);
         int main(void) { printf(\"%d\", architecture()); return cudaThreadExit(); }",
    );
    let script = format!(
        "set -e
         {} cc --toolkit cuda
         cuda/bin/nvcc -O3 -m64 -g -G --compiler-options -fno-strict-aliasing,-Wall -MMD -c arch.cu
         cuda/bin/nvcc -lib arch.o -o libarch.a
         {clang} -c -fPIE -Icuda/include main.c
         cuda/bin/nvcc main.o -L. -larch -lcudart -o by_nvcc
         {clang} --driver-mode=g++ -pie -pthread main.o arch.o -Lcuda/lib64 -lcudart -o by_gcc
         cuda/bin/nvcc -gencode arch=compute_10,code=\\\"sm_10,compute_10\\\" -gencode=arch=compute_70,code=sm_70 main.o arch.cu
         ./by_nvcc; ./by_gcc",
        env!("CARGO_BIN_EXE_fermisim"),
        clang = tools::clang().display()
    );
    let ran = output(tools::command(&folder, "sh").args(["-c", &script])).succeeded();
    assert_eq!(ran.stdout, "200200");
    assert_eq!(
        text(&folder, "arch.d").split_whitespace().collect::<Vec<_>>(),
        ["arch.o", ":", "arch.cu", "\\", "arch.h"]
    );
    for (command, architecture) in
        [("by_nvcc -d gt240", "120"), ("a.out -d gt240", "100"), ("a.out", "200")]
    {
        assert_eq!(run(&folder, &format!("exec {command}")).succeeded().stdout, architecture);
    }
}

#[test]
fn cc_refuses_by_name_what_it_does_not_do() {
    let folder = Folder::new();
    folder.write("k.cu", "int main() {}");
    for (flags, mention) in [
        ("k.cu -use_fast_maths", "`-use_fast_math`"),
        ("k.cu -m32", "`32`"),
        ("k.cu -arch=sm_7", "`sm_7`"),
        ("k.cu -dlink -cubin", "`-dlink`"),
        ("k.cu -Xptxas --fancy", "--fancy"),
        ("k.cu -o", "needs a value"),
        ("k.cu -o ./k.cu", "both input and output"),
        ("-c k.cuu", "`k.cu`"),
        ("-c", "no input files"),
        ("--toolkit .", "not empty"),
    ] {
        run(&folder, &format!("cc {flags}")).fails(2, &[mention]);
    }
    assert!(run(&folder, "cc --help").succeeded().stdout.contains("-gencode"));
}

#[test]
fn a_vector_is_loaded_and_stored_in_one_access() {
    let folder = Folder::new();
    folder.write(
        "v.cu",
        "template <class T> __global__ void bump(T *p) { T v = p[threadIdx.x]; v.y++; p[threadIdx.x + 32] = v; }
        __global__ void move(double2 *p) { p[threadIdx.x + 32] = p[threadIdx.x]; }
        template <class T> int check(void (*kernel)(T *), int y) {
            T host[64] = {}, *p;
            host[5].x = 7, host[5].y = 2;
            cudaMalloc(&p, sizeof host), cudaMemcpy(p, host, sizeof host, cudaMemcpyHostToDevice);
            kernel<<<1, 32>>>(p);
            cudaMemcpy(host, p, sizeof host, cudaMemcpyDeviceToHost);
            return host[37].x != 7 || host[37].y != y;
        }
        int main() { return check(bump<float4>, 3) + check(bump<uchar4>, 3) + check(bump<short4>, 3) + check(move, 2); }",
    );
    for device in ["gtx280", "gtx480"] {
        run(&folder, &format!("exec v.cu -d {device} --json-out v.json")).succeeded();
        let results: serde_json::Value = serde_json::from_slice(&folder.read("v.json")).unwrap();
        let kernels = results["kernels"].as_array().unwrap();
        assert_eq!(kernels.len(), 4);
        for kernel in kernels {
            let counts = ["global_loads", "global_stores", "local_stores"]
                .map(|name| &kernel["counters"][name]);
            assert_eq!(counts, [1, 1, 0], "{}", kernel["display_name"]);
        }
    }
}

#[test]
fn a_remainder_is_a_mask_only_if_its_divisor_is_a_constant() {
    let remainders = |limit: &str| {
        let folder = Folder::new();
        let body = format!(
            "for (unsigned s = 1; s < {limit}; s *= 2) if (threadIdx.x % (2 * s) == 0) p[s]++;"
        );
        folder.write("k.cu", format!("__global__ void k(volatile int *p) {{ {body} }}"));
        run(&folder, "cc -ptx k.cu").succeeded();
        text(&folder, "k.ptx").matches("rem.u32").count()
    };
    assert_eq!([remainders("blockDim.x"), remainders("16")], [1, 0]);
}

#[test]
fn no_access_moves_across_a_barrier_or_fence() {
    let folder = Folder::new();
    folder.write("barriers.cu", include_str!("compiler/barriers.cu"));
    assert_eq!(run(&folder, "exec barriers.cu").succeeded().stdout, "64 ".repeat(11));
}
