//! The line of the source that each instruction is put on.

use crate::common::Folder;
use crate::tools::run;
use fermisim::{Device, Gpu};

/// Each lowered instruction of the kernel `k` in `ptx`, with its line.
fn listing(ptx: &str) -> Vec<(u32, String)> {
    let mut gpu = Gpu::new(&Device::named("gtx480").unwrap()).unwrap();
    let kernel = gpu.load("k.ptx", ptx).unwrap().kernel("k").unwrap();
    let with_line = |(pc, (_, text))| {
        assert!(!kernel.line(pc).is_ptx, "`{text}` has no line in:\n{ptx}");
        (kernel.line(pc).number, text)
    };
    (0..).zip(kernel.listing()).map(with_line).collect()
}

fn compiled(source: &str) -> Vec<(u32, String)> {
    let folder = Folder::new();
    run(folder.write("k.cu", source), "cc -ptx k.cu -o k.ptx").succeeded();
    listing(&String::from_utf8(folder.read("k.ptx")).unwrap())
}

fn lines_of(listing: &[(u32, String)], opcode: &str) -> Vec<u32> {
    listing.iter().filter(|(_, text)| text.contains(opcode)).map(|&(line, _)| line).collect()
}

#[test]
fn each_side_of_a_branch_has_only_its_own_line() {
    let listing = compiled(
        "__global__ void k(unsigned *values, int rounds) {
           unsigned value = values[threadIdx.x];
           if (threadIdx.x % 2 == 1) {
             for (int round = 0; round < rounds; round++) value = (value ^ value >> 7) + 40503;
           } else {
             for (int round = 0; round < rounds; round++) value = (value ^ value << 5) + 12345;
           }
           values[threadIdx.x] = value;
         }",
    );
    let mut lines: Vec<u32> = listing.iter().map(|&(line, _)| line).collect();
    lines.dedup();
    let sides = &lines[lines.iter().position(|&line| line > 3).unwrap()..];
    assert!(sides == [4, 6, 8, 9] || sides == [6, 4, 8, 9], "{listing:#?}");
}

#[test]
fn code_from_headers_is_on_the_line_that_calls_it() {
    let listing = compiled(
        "#include <algorithm>
         __global__ void k(int *counts, float *x) {
           int a = counts[threadIdx.x];
           int b = counts[threadIdx.x + 32];
           int most = std::max(a, b);
           atomicAdd(counts + 64, most);
           float y = x[threadIdx.x];
           y = sinf(y);
           x[threadIdx.x] = y;
         }",
    );
    assert_eq!(lines_of(&listing, "max.s32")[0], 5);
    assert_eq!(lines_of(&listing, ".add.")[0], 6, "{listing:#?}");
    let sine = lines_of(&listing, "fma.f32");
    assert!(!sine.is_empty() && sine.iter().all(|&line| line == 8), "{listing:#?}");
}

#[test]
fn what_is_moved_out_of_a_loop_keeps_the_line_that_needs_it() {
    let listing = compiled(
        "__global__ void k(float *x, float a, int n) {
           int i = threadIdx.x;
           do {
             x[i] = 1;
             x[i + 1] += sqrtf(a);
             i += 64;
           } while (i < n);
         }",
    );
    assert_eq!(lines_of(&listing, "sqrt").last(), Some(&5), "{listing:#?}");
}

#[test]
fn a_block_does_not_inherit_the_line_of_another_path() {
    let listing = listing(
        ".version 2.3\n.target sm_20\n.file 1 \"k.cu\"
         .entry k(.param .u32 out) {
           .reg .u32 %r<4>; .reg .pred %p;
           .loc 1 3 0
           mov.u32 %r0, %tid.x; ld.param.u32 %r1, [out]; setp.eq.u32 %p, %r0, 0; @%p bra Other;
           .loc 1 4 0
           st.global.u32 [%r1], %r0; bar.sync 0; exit;
         Other:
           xor.b32 %r2, %r0, 5;
           .loc 1 6 0
           st.global.u32 [%r1], %r2;
           .loc 1 0 0
           popc.b32 %r3, %r2;
           .loc 1 7 0
           st.global.u32 [%r1+4], %r3;
         }",
    );
    assert_eq!((lines_of(&listing, "xor"), lines_of(&listing, "popc")), (vec![6], vec![7]));
}
