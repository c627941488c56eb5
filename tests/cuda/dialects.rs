//! What template libraries ask of nvcc, each shown by a small program.

use crate::common::Folder;
use crate::tools::{self, run};
use std::os::unix::fs::PermissionsExt;

/// A folder that has `source` as `k.cu`.
fn program(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("expect.h", include_str!("compiler/expect.h")).write("k.cu", source);
    folder
}

/// How often clang reads `source` for the device and for the host, in a run that exits with `code`.
fn readings(source: &str, code: i32) -> [usize; 2] {
    let folder = program(source);
    let clang = tools::clang();
    folder.write("counting", format!("#!/bin/sh\necho \"$@\" >>runs\nexec {clang:?} \"$@\"\n"));
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(folder.path().join("counting"), executable).unwrap();
    let ran = run(&folder, "exec k.cu --clang ./counting");
    assert_eq!(ran.code, code, "{}", ran.stderr);
    let runs = String::from_utf8(folder.read("runs")).unwrap();
    ["--cuda-device-only", "--cuda-host-only"]
        .map(|side| runs.lines().filter(|run| run.contains(side) && !run.contains(" -M ")).count())
}

#[test]
fn a_function_has_the_qualifiers_of_all_its_declarations() {
    let folder = program(include_str!("compiler/qualifiers.cu"));
    assert_eq!(run(&folder, "exec k.cu").succeeded().stdout, "3 checks\n");
}

#[test]
fn a_definition_is_mended_where_clang_says_nothing_and_in_a_systems_header() {
    let folder = program(
        "#include <library.h>
         #include \"expect.h\"
         __global__ void k() { EXPECT(next(1) == 2 && Twice<int>().of(21) == 42); }
         int main() { k<<<1, 1>>>(); return report(); }",
    );
    // A folder that is taken for the system's, as `/usr/include` is.
    std::fs::create_dir_all(folder.path().join("lib/gcc")).unwrap();
    folder.write(
        "lib/gcc/library.h",
        "__device__ int next(int x);
         int next(int x) { return x + 1; }
         template <class T> struct Twice { __host__ __device__ T of(T x); };
         template <class T> T Twice<T>::of(T x) { return 2 * x; }",
    );
    let ran = run(&folder, "exec k.cu --clang-flag=-isystem./lib/gcc").succeeded();
    assert_eq!(ran.stdout, "1 checks\n");
}

#[test]
fn a_call_to_the_wrong_side_is_still_an_error() {
    for (source, mention) in [
        ("__device__ int f() { return 1; }\nint main() { return f(); }", "k.cu:2:"),
        ("int f() { return 1; }\n\n__global__ void k(int *p) { *p = f(); }", "k.cu:3:"),
        ("struct S { __device__ S(int) {} };\nint main() { S s(1); }", "k.cu:2:"),
    ] {
        run(&program(source), "exec k.cu").fails(2, &[mention, "__host__ function"]);
    }
    let taken = "#define ALWAYS 1
        int f();
        __host__ __device__ void g() { if (ALWAYS) f(); }
        __global__ void k() { g(); }";
    run(&program(taken), "exec k.cu").fails(2, &["k.cu:3:", "calls host functions"]);
}

#[test]
fn templates_and_macros_may_be_written_as_nvcc_took_them() {
    let folder = program(include_str!("compiler/templates.cu"));
    assert_eq!(run(&folder, "exec k.cu").succeeded().stdout, "2 checks\n");
}

#[test]
fn clang_reads_source_no_more_often_than_it_must() {
    let methods: String = (0..50)
        .map(|n| format!("struct S{n} {{ __host__ __device__ void f(); }}; void S{n}::f() {{}}\n"))
        .collect();
    assert_eq!(readings("int main() {}", 0), [1, 1]);
    assert_eq!(readings(&format!("{methods} int main() {{}}"), 0), [2, 1]);
    assert_eq!(readings("#include <optional>\nstd::optional<int> o; int main() {}", 0), [2, 1]);
    assert_eq!(readings("__global__ void k() { __shfl(1, 0); }", 2), [1, 0]);
}

#[test]
fn errors_are_cut_to_what_a_reader_wants() {
    let folder = program("#include \"0.h\"");
    for depth in 0..10 {
        folder.write(&format!("{depth}.h"), format!("#include \"{}.h\"", depth + 1));
    }
    folder.write("10.h", (0..30).map(|n| format!("int a{n} = b;\n")).collect::<String>());
    let said = run(&folder, "exec k.cu").stderr;
    assert_eq!(said.matches("In file included from").count(), 3, "{said}");
    assert!(said.contains("10.h:20:") && !said.contains("10.h:21:"), "{said}");

    let folder = program("__device__ int f() { return __shfl(1, 0); }\nint a = b;");
    let said = run(&folder, "exec k.cu").stderr;
    assert!(said.contains("--device gtx480-plus") && !said.contains("k.cu:2:"), "{said}");
}

#[test]
fn a_missing_library_is_named_with_its_package() {
    for (header, package) in [("thrust/none.h", "libthrust-dev"), ("cub/none.cuh", "libcub-dev")] {
        let folder = program(&format!("#include <{header}>"));
        run(&folder, "exec k.cu").fails(2, &[&format!("apt install {package}")]);
    }
}

#[test]
fn a_pointer_tells_its_memory() {
    let folder = program(include_str!("compiler/spaces.cu"));
    assert_eq!(run(&folder, "exec k.cu").succeeded().stdout, "5 checks\n");
}

#[test]
fn bfloat16_converts_on_host_and_device() {
    let folder = program(include_str!("compiler/bfloat16.cu"));
    assert_eq!(run(&folder, "exec k.cu").succeeded().stdout, "4 checks\n");
}

#[test]
fn calls_that_libraries_only_name_are_refused_when_they_are_made() {
    let launcher = "#include <cuda_occupancy.h>
        template <class T> __device__ void *buffer() { return cudaGetParameterBuffer(4, 4); }\n";
    run(&program(&format!("{launcher} int main() {{}}")), "exec k.cu").succeeded();
    let launch = "__global__ void k(void **p) { *p = buffer<int>(); }
        int main() { k<<<1, 1>>>(0); return cudaGetLastError() != cudaSuccess; }";
    let ran = run(&program(&format!("{launcher}{launch}")), "exec k.cu");
    assert!(ran.code != 0 && ran.stderr.contains("cudaGetParameterBuffer"), "{}", ran.stderr);
    let folder = program(&format!("{launcher} cudaOccDeviceProp properties;"));
    run(&folder, "exec k.cu").fails(2, &["k.cu:3:", "cuda_occupancy.h is not provided"]);
}

#[test]
fn host_code_can_learn_what_its_kernels_were_compiled_for() {
    let folder = program(
        "__global__ void k() {}
         int main() {
           cudaFuncAttributes kernel;
           cudaFuncGetAttributes(&kernel, k);
           printf(\"%d %d\", kernel.ptxVersion, kernel.binaryVersion);
         #if defined __NVCC__ && __CUDACC_VER_MAJOR__ >= 9
           printf(\" with __syncwarp\");
         #endif
         }",
    );
    run(&folder, "cc k.cu -arch=sm_13").succeeded();
    assert_eq!(run(&folder, "exec a.out").succeeded().stdout, "13 20");
    let later = run(&folder, "exec k.cu -d gtx480-plus").succeeded();
    assert_eq!(later.stdout, "70 70 with __syncwarp");
}

#[test]
fn the_summary_cuts_a_long_name_short() {
    let name = "k".repeat(400);
    let folder =
        program(&format!("__global__ void {name}() {{}} int main() {{ {name}<<<1, 1>>>(); }}"));
    let said = run(&folder, "exec k.cu").succeeded().stderr;
    assert!(said.contains(&format!("\n{}… <<<1, 1>>>", &name[..160])), "{said}");
}
