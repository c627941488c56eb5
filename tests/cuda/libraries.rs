//! Our cuBLAS and cuRAND: their results on each generation, their refusals, and linking them.

use crate::common::{Folder, Output};
use crate::tools;
use serde_json::Value;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/libraries");
const GENERATIONS: [&str; 3] = ["8800gtx", "gtx280", "gtx480"];

/// Always in the same folder, so that each program is built once.
fn exec(arguments: &str) -> Output {
    tools::output(
        tools::fermisim(&Folder::new(), &format!("exec {arguments}")).current_dir(PROGRAMS),
    )
}

fn blas(case: &str, flags: &str) -> Output {
    exec(&format!("blas.cu -l cublas {flags} -- {case}"))
}

fn random(case: &str, flags: &str) -> Output {
    exec(&format!("random.cu -l curand --functional {flags} -- {case}"))
}

#[test]
fn cublas_agrees_with_plain_loops() {
    for device in GENERATIONS {
        let output = blas("routines", &format!("-d {device} --functional --strict")).succeeded();
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    }
    for case in ["transfers", "streams", "settings"] {
        blas(case, "").succeeded();
    }
    blas("large", "-d 8800gtx --functional --strict").succeeded();
}

#[test]
fn the_checkers_find_nothing_in_cublas() {
    blas("routines", "--functional --check memory,race").succeeded();
}

#[test]
fn cublas_explains_what_it_refuses() {
    let reasons = [
        "`cublasSscal` failed: the handle is null",
        "`cublasSgemm` failed: `lda` is 3, and must be at least 4",
        "`cublasSgemm` failed: `ldb` is 3, and must be at least 5",
        "`cublasStrsm` is not implemented",
        "`cublasGemmEx` failed: CUDA_R_16F times CUDA_R_16F into CUDA_R_32F",
    ];
    blas("mistakes", "").fails(0, &reasons);
    blas("mistakes", "-d 8800gtx").fails(
        0,
        &["`cublasDasum` failed: doubles need compute capability 1.3", "--device gtx280"],
    );
}

#[test]
fn curand_gives_nvidias_numbers() {
    for device in GENERATIONS {
        for case in ["known_numbers", "host_api"] {
            random(case, &format!("-d {device} --strict")).succeeded();
        }
    }
    random("jumps", "").succeeded();
}

#[test]
fn curand_explains_what_it_refuses() {
    let reasons = [
        "the generator `CURAND_RNG_QUASI_SOBOL32` is not implemented",
        "`curandGenerateNormal` failed: the count is odd",
        "`curandGeneratePoisson` is not implemented",
        "`curandGenerateUniformDouble` failed: doubles need compute capability 1.3",
    ];
    random("mistakes", "-d 8800gtx").fails(0, &reasons);

    let folder = Folder::new();
    let kernel = "__global__ void draw(curandStatePhilox4_32_10_t *state) { curand4(state); }";
    folder.write("philox.cu", format!("#include <curand_kernel.h>\n{kernel}\nint main() {{}}"));
    let mentions =
        ["philox.cu:2", "'curandStatePhilox4_32_10_t' is unavailable", "default generator"];
    tools::run(&folder, "exec philox.cu").fails(2, &mentions);
}

#[test]
fn calls_can_be_captured_in_a_graph() {
    exec("graph.cu -l cublas -l curand -d gtx480-plus").succeeded();
}

const LEGACY_OUTPUT: &str = "\
3 1 9 5 -6
5 0 0 20
3 6 0 20
5 0 -60 40
-8 -1 44 -58
5 0.8 0.6, error 0
error 7, then 0
error 15
3179217846
";

#[test]
fn one_program_from_cc_runs_on_every_board() {
    let folder = Folder::new();
    folder.write("legacy.c", include_str!("libraries/legacy.c"));
    tools::run(&folder, "cc legacy.c -lcublas_static -lcurand_static -lculibos").succeeded();
    for device in GENERATIONS.into_iter().chain(["gtx480-plus"]) {
        let output = tools::run(&folder, &format!("exec ./a.out -d {device} --json-out out.json"));
        assert_eq!(output.succeeded().stdout, LEGACY_OUTPUT);
        let results: Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
        assert_eq!(results["errors"][1]["message"], "`cublasStrsv` is not implemented");
    }
}

#[test]
fn a_c_compiler_links_the_toolkits_libraries() {
    let folder = Folder::new();
    folder.write("legacy.c", include_str!("libraries/legacy.c"));
    tools::run(&folder, "cc --toolkit cuda").succeeded();
    let flags = "legacy.c -Wall -Werror -Icuda/include -Lcuda/lib64 -lcublas -lcurand";
    tools::output(tools::command(&folder, tools::clang()).args(flags.split(' '))).succeeded();
    assert_eq!(tools::run(&folder, "exec ./a.out").succeeded().stdout, LEGACY_OUTPUT);
}

#[test]
fn a_link_without_a_library_names_its_flag() {
    exec("legacy.c").fails(2, &["undefined reference", "link the library with `-lcublas`"]);
    exec("legacy.c -l cublas").fails(2, &["link the library with `-lcurand`"]);
}
