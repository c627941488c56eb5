//! What compiled CUDA assumes of the device that runs it.

use crate::common::Folder;
use crate::tools::{fermisim, output, run, shell};

#[test]
fn code_for_the_first_generation_flushes_denormals_on_fermi() {
    let folder = Folder::new();
    folder.write(
        "a.cu",
        r#"__device__ float x = 0x1p-140f;
        __global__ void twice() { x += x; }
        int main() {
          float got = 1;
          twice<<<1, 1>>>();
          cudaMemcpyFromSymbol(&got, x, sizeof got);
          printf("%a\n", got);
        }"#,
    );
    for (architecture, expected) in [("sm_13", "0x0p+0\n"), ("sm_20", "0x1p-139\n")] {
        run(&folder, &format!("cc -arch={architecture} a.cu -o a")).succeeded();
        let printed = run(&folder, "exec ./a -d gtx480").succeeded().stdout;
        assert!(printed.starts_with(expected), "{architecture}: {printed}");
    }
}

#[test]
fn indices_are_as_wide_as_the_device_allows() {
    let folder = Folder::new();
    folder.write(
        "k.cu",
        "__global__ void k(unsigned *out) {
           atomicOr(out, blockIdx.y >> 16 | gridDim.y >> 17 << 1 | threadIdx.x >> 10 << 2);
         }",
    );
    folder.write(
        "k.cl",
        "kernel void k(global uint *out) {
           atomic_or(out, get_group_id(1) >> 16 | get_num_groups(1) >> 17 << 1);
           atomic_or(out, get_local_id(0) >> 10 << 2);
         }",
    );
    let wide = "--functional --set max_grid_extent=2147483647 --set max_block_threads=1536";
    let launch = |module: &str, grid: &str| {
        let workload = format!(
            "module = '{module}'
             buffers.out = {{ type = 'u32', len = 1, expect.fill = 7 }}
             steps = [{{ launch = 'k', grid = [1, 131072], block = 1, args = ['out'] }},
                      {{ launch = 'k', grid = {grid}, block = 1025, args = ['out'] }}]"
        );
        run(folder.write("w.toml", workload), &format!("run w.toml {wide}"))
    };
    launch("k.cu", "1").succeeded();
    launch("k.cl", "1").succeeded();
    launch("k.cl", "2097152").fails(2, &["2147483648 work-items", "w.toml:4"]);
}

/// The `.target` lines in an object file: one for each architecture that it carries.
fn architectures(folder: &Folder, object: &str) -> usize {
    String::from_utf8_lossy(&folder.read(object)).matches("\n.target ").count()
}

#[test]
fn code_for_later_chips_runs_on_the_what_if_board_and_on_fermi() {
    let folder = Folder::new();
    folder.write("arch.h", include_str!("compiler/arch.h"));
    folder.write("arch.cu", include_str!("compiler/arch.cu"));
    folder.write("main.c", r#"int architecture(); int main() { printf("%d ", architecture()); }"#);
    let ran = shell(
        &folder,
        "for flag in -arch=sm_86 -arch=native -arch=sm_20; do
           $fermisim cc $flag -w main.c arch.cu
           FERMISIM_DEVICE=gtx480-plus ./a.out
           ./a.out
         done",
    );
    assert_eq!(ran.succeeded().stdout, "700 200 700 200 200 200 ");
}

#[test]
fn a_file_is_compiled_for_both_only_if_that_could_matter() {
    let folder = Folder::new();
    for (header, body, count) in [
        ("stdio.h", "__syncthreads();", 1),
        ("stdio.h", "*p = __shfl_sync(~0u, *p, 0);", 1),
        ("stdio.h", "__syncwarp();", 2),
        ("cuda_fp16.h", "", 2),
    ] {
        folder
            .write("k.cu", format!("#include <{header}>\n__global__ void k(int *p) {{ {body} }}"));
        run(&folder, "cc -arch=sm_75 -c k.cu").succeeded();
        assert_eq!(architectures(&folder, "k.o"), count, "{header}: {body}");
    }
}

#[test]
fn a_shuffle_is_an_error_only_where_fermi_is_asked_for() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(int *p) { *p = __shfl_sync(~0u, *p, 0); }");
    for flag in ["-arch=sm_20 -c", "--device gtx480 -ptx"] {
        run(&folder, &format!("cc k.cu {flag}")).fails(2, &["k.cu:1", "gtx480-plus"]);
    }
    run(&folder, "cc k.cu -ptx -Xptxas -v").fails(0, &["k on cc 7.0", "registers"]);

    folder.write("k.cu", "__global__ void k(int *p) { *p = __shfl_sync(~0u, *p, 0) + lost; }");
    let refused = run(&folder, "cc k.cu -c");
    assert!(!refused.stderr.contains("compute capability"), "{}", refused.stderr);
    refused.fails(2, &["lost"]);
}

#[test]
fn a_mistake_that_only_later_chips_see_is_shown() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k() {\n#if __CUDA_ARCH__ >= 700\nlost();\n#endif\n}");
    run(&folder, "cc k.cu -c -arch=sm_70").fails(0, &["warning", "k.cu:3", "lost"]);
    output(fermisim(&folder, "cc k.cu -ptx").env("FERMISIM_DEVICE", "gtx480-plus"))
        .fails(2, &["lost"]);
}
