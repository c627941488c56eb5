//! Device code that is linked across files.

use crate::common::Folder;
use crate::tools::{run, shell};

const PRINTED: &str = "70 b 2.5 -105 4 3 189 main other 11 22 33 101\n";

fn three_files() -> Folder {
    let folder = Folder::new();
    folder.write("shared.h", include_str!("linking/shared.h"));
    folder.write("main.cu", include_str!("linking/main.cu"));
    folder.write("other.cu", include_str!("linking/other.cu"));
    folder.write("device.cu", include_str!("linking/device.cu"));
    folder
}

#[test]
fn files_share_functions_and_variables_and_keep_their_statics() {
    let folder = three_files();
    let ran = run(&folder, "exec main.cu other.cu device.cu --rdc --json-out run.json").succeeded();
    assert_eq!(ran.stdout, PRINTED);
    let results: serde_json::Value = serde_json::from_slice(&folder.read("run.json")).unwrap();
    let kernels = results["kernels"].as_array().unwrap();
    assert_eq!(kernels.iter().filter(|kernel| kernel["display_name"] == "keep_secret").count(), 2);
    run(&folder, "exec main.cu other.cu device.cu").fails(2, &["weights", "--rdc"]);
}

#[test]
fn objects_link_from_a_library_with_or_without_a_device_link() {
    let ran = shell(
        &three_files(),
        "$fermisim cc --toolkit cuda
         nvcc='cuda/bin/nvcc -arch=sm_20'
         $nvcc -dc main.cu other.cu
         $nvcc -rdc=true -g -c device.cu
         $nvcc -lib other.o device.o -o libparts.a
         $nvcc -dlink main.o -L. -lparts -lcudadevrt -o link.o
         $clang --driver-mode=g++ -pie -pthread main.o link.o libparts.a -Lcuda/lib64 -lcudart -o by_gcc
         $nvcc device.o other.o main.o -o by_nvcc
         ./by_gcc; ./by_nvcc",
    );
    assert_eq!(ran.succeeded().stdout, PRINTED.repeat(2));
}

#[test]
fn each_shared_library_is_linked_apart_and_starts_the_simulator() {
    let folder = Folder::new();
    folder.write("value.cu", "__device__ int value() { return VALUE; }");
    folder.write(
        "show.cu",
        r#"__device__ int value();
           static __global__ void k() { printf("%d ", value()); }
           extern "C" void SHOW() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }"#,
    );
    folder.write("main.c", "void one(void), two(void); int main(void) { one(); two(); }");
    let ran = shell(
        &folder,
        "nvcc=\"$fermisim cc -arch=sm_20 -rdc=true -shared value.cu show.cu\"
         $nvcc -DVALUE=1 -DSHOW=one -o libone.so
         $nvcc -DVALUE=2 -DSHOW=two -o libtwo.so
         $clang main.c ./libone.so ./libtwo.so
         ./a.out",
    );
    assert_eq!(ran.succeeded().stdout, "1 2 ");
}

#[test]
fn a_managed_variable_is_one_for_all_files_and_for_the_host() {
    let folder = Folder::new();
    folder.write("first.cu", "__managed__ int sum = 30;");
    folder.write(
        "last.cu",
        "extern __managed__ int sum;
         __global__ void add() { sum += 4; }
         int main() { sum += 8; add<<<1, 1>>>(); cudaDeviceSynchronize(); return sum; }",
    );
    run(&folder, "exec first.cu last.cu --rdc -d gtx480-plus").fails(42, &[]);
}

#[test]
fn what_is_undefined_or_defined_twice_is_named() {
    let folder = Folder::new();
    folder.write(
        "uses.cu",
        "__device__ int f(int); extern __constant__ int c;
         __global__ void k(int *out) { *out = f(1); *out += c; }
         int main() { k<<<1, 1>>>(0); }",
    );
    folder.write("a.cu", "__device__ int f(int x) { return x; } __constant__ int c;");
    folder.write("b.cu", "__device__ int f(int x) { return -x; } __device__ int c;");
    let cc = |arguments: &str| run(&folder, &format!("cc -arch=sm_20 -rdc=true {arguments}"));
    cc("uses.cu").fails(2, &["uses.cu", "__device__ f(int)", "is not defined"]);
    cc("-dlink uses.cu b.cu").fails(2, &["`__constant__ c` is not defined"]);
    cc("uses.cu a.cu b.cu").fails(2, &["a.cu", "b.cu", "`__device__ f(int)` is defined twice"]);
    let unlinked = run(&folder, "exec uses.cu a.cu").stderr;
    assert!(unlinked.contains("uses.cu:2") && unlinked.contains("--rdc"), "{unlinked}");
}

#[test]
fn a_fault_in_another_file_names_its_line() {
    let folder = Folder::new();
    folder.write(
        "main.cu",
        "__device__ void poke(int *);
         __global__ void k(int *p) { poke(p); }
         int main() { k<<<1, 1>>>(0); return cudaDeviceSynchronize() != cudaSuccess; }",
    );
    folder.write("poke.cu", "\n\n\n\n__device__ void poke(int *p) { *p = 1; }");
    run(&folder, "exec main.cu poke.cu --rdc").fails(1, &["poke.cu:5"]);
}

#[test]
fn a_launch_from_device_code_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void child() {}\n__global__ void k() { child<<<1, 1>>>(); }");
    run(&folder, "cc -dc k.cu").fails(2, &["k.cu:2", "dynamic parallelism"]);
}
