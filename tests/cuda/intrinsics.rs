//! Intrinsics, atomics and votes.

use crate::common::Folder;
use crate::tools::run;

#[test]
fn intrinsics_match_the_host_in_every_rounding_mode() {
    let folder = Folder::new();
    folder.write("intrinsics.cu", include_str!("../data/device_library/intrinsics.cu"));
    for (device, checks) in [("gtx480", 146), ("8800gtx", 85)] {
        let command = format!("exec intrinsics.cu -d {device}");
        assert_eq!(run(&folder, &command).stdout, format!("{checks} checks, 0 failures\n"));
    }
}

#[test]
fn atomics_and_votes_work_beside_a_programs_own_versions() {
    let folder = Folder::new();
    folder.write("cooperation.cu", include_str!("../data/device_library/cooperation.cu"));
    for device in ["gtx480", "gtx280"] {
        let output = run(&folder, &format!("exec cooperation.cu -d {device}")).succeeded();
        assert_eq!(
            output.stdout,
            "global 1, shared 1, wide 9000000000, double 24, wrong votes 0\n"
        );
    }
}

#[test]
fn a_device_refuses_the_intrinsics_that_it_lacks() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(unsigned *u) {\n*u = __ballot(*u);\n}\n");
    run(&folder, "inspect k.cu -d gtx280").fails(1, &["vote.ballot", "capability 2.0", "k.cu:2"]);
}

#[test]
fn vector_types_have_cudas_layout_in_plain_c() {
    let folder = Folder::new();
    folder.write(
        "layout.c",
        r#"#include <cuComplex.h>
        #include <stdio.h>
        #define SHOW(T) printf("%d/%d ", (int)sizeof(T), (int)__alignof__(T));
        int main(void) {
            SHOW(char2) SHOW(char3) SHOW(uchar4) SHOW(short4) SHOW(int2) SHOW(float3)
            SHOW(float4) SHOW(long2) SHOW(double3) SHOW(double4) SHOW(dim3)
            printf("%g", cuCabsf(make_cuComplex(3, 4)));
        }"#,
    );
    let output = run(&folder, "exec layout.c").succeeded();
    assert_eq!(output.stdout, "2/2 3/1 4/4 8/8 8/8 12/4 16/16 16/16 24/8 32/16 12/4 5");
}
