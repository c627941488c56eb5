//! Programs linked as nvcc links them, to stand-ins for NVIDIA's libraries that trap when called.
//! `.ci/nvcc-binaries` runs the same sources through nvcc itself.

use crate::common::Folder;
use crate::tools::{self, fermisim, output, run};

const RUNTIME: &str = "__cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaUnregisterFatBinary
    __cudaRegisterFunction __cudaRegisterVar __cudaPushCallConfiguration __cudaPopCallConfiguration
    cudaLaunchKernel cudaMalloc cudaMemset cudaMemcpy cudaMemcpyToSymbol cudaGetLastError
    cudaDestroyExternalMemory";
const SUM: &str = "170816\n";

fn clang(folder: &Folder, arguments: &str) {
    output(tools::command(folder, tools::clang()).args(arguments.split_whitespace())).succeeded();
}

fn stand_in(folder: &Folder, soname: &str, names: &str) {
    let trap = |name| format!("void {name}(void) {{ __builtin_trap(); }}\n");
    folder.write("traps.c", names.split_whitespace().map(trap).collect::<String>());
    folder.write("versions", format!("{soname} {{ global: *; }};"));
    let versions =
        if soname.starts_with("libcudart") { "-Wl,--version-script=versions" } else { "" };
    clang(folder, &format!("-shared -fPIC traps.c -Wl,-soname,{soname} {versions} -o {soname}"));
}

/// With `squares.o`, and the runtime of CUDA 12.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("squares.cu", include_str!("binaries/squares.cu"));
    run(&folder, "cc -arch=sm_52 -c squares.cu").succeeded();
    stand_in(&folder, "libcudart.so.12", RUNTIME);
    folder
}

#[test]
fn our_runtime_takes_the_place_of_the_shared_one() {
    let folder = folder();
    // The old kind of run path, which LD_LIBRARY_PATH does not override.
    let rpath = "-Wl,--disable-new-dtags,-rpath,$ORIGIN";
    clang(&folder, &format!("squares.o libcudart.so.12 {rpath} -o program"));
    let ran =
        output(fermisim(&folder, "exec program").env("FERMISIM_CACHE", "a cache")).succeeded();
    assert_eq!(ran.stdout, SUM);
    assert!(ran.stderr.contains("squares<int>"), "{}", ran.stderr);
    run(&folder, "exec program -- more").fails(1, &["cudaDestroyExternalMemory"]);

    clang(&folder, "-shared squares.o libcudart.so.12 -o libsquares.so");
    clang(&folder, &format!("-L. -lsquares {rpath} -o with_library"));
    assert_eq!(run(&folder, "exec with_library").succeeded().stdout, SUM);
}

#[test]
fn the_driver_and_the_runtime_share_their_state() {
    let folder = Folder::new();
    stand_in(&folder, "libcudart.so.13", RUNTIME);
    stand_in(&folder, "libcuda.so.1", "cuInit cuMemsetD32_v2");
    folder.write("both.c", include_str!("binaries/both_apis.c"));
    clang(&folder, "both.c libcudart.so.13 libcuda.so.1 -o program");
    assert_eq!(run(&folder, "exec ./program").succeeded().stdout, "42\n");
}

#[test]
fn what_cannot_run_is_refused_with_the_flag_that_mends_it() {
    let folder = folder();
    clang(&folder, "squares.o traps.c -o static");
    run(&folder, "exec static").fails(2, &["-cudart shared"]);

    clang(&folder, "squares.o libcudart.so.12 -o program");
    let mut bytes = folder.read("program");
    let find =
        |bytes: &[u8], part: &[u8]| bytes.windows(part.len()).position(|at| at == part).unwrap();
    let (header, kernel) = (find(&bytes, &[0x50, 0xed, 0x55, 0xba]), find(&bytes, b".entry"));
    // Now it passes for machine code, with a section for a function.
    bytes[header + 16] = 2;
    bytes[kernel..][..6].copy_from_slice(b".text.");
    run(folder.write("program", &bytes), "exec program").fails(2, &["no PTX", "code=compute_"]);
    bytes[header + 13] = 1;
    run(folder.write("program", &bytes), "exec program").fails(2, &["fat binary", "cut short"]);
    run(folder.write("program", &bytes[..2000]), "exec program").fails(2, &["damaged"]);

    for name in ["versions", ".", "nothing"] {
        run(&folder, &format!("exec {name}")).fails(2, &[&format!("`{name}`")]);
    }
}
