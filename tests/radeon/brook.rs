//! Kernels of Brook+.

use crate::common::{Folder, Output};
use crate::tools::run;

fn call(source: &str, workload: &str, flags: &str) -> Output {
    let folder = Folder::new();
    folder.write("k.br", source).write("w.toml", format!("module = 'k.br'\n{workload}"));
    run(&folder, &format!("run w.toml {flags}"))
}

/// The workload's expectations hold on the oldest and newest boards of both makers.
fn passes(source: &str, workload: &str) {
    assert!(workload.contains("expect"));
    for flags in ["-d 8800gtx", "-d gtx480 --check memory", "-d hd4870", "-d hd5870"] {
        call(source, workload, flags).succeeded();
    }
}

const BLEND: &str = "#include <stdio.h>
kernel float twice(float x) { return 2.0f * x; }
kernel void blend(float a<>, float weight, out float c<>) {
  c = twice(a) + weight;
}
int main() { float a<3>; streamRead(a, 0); }";

fn blend_with(step: &str) -> String {
    format!(
        "steps = [{{ launch = 'blend', {step} }}]
        buffers.a = {{ type = 'f32', init.values = [1, 2, 3] }}
        buffers.c = {{ type = 'f32', expect.values = [4, 6, 8] }}
        buffers.whole = {{ type = 'i32', len = 3 }}"
    )
}

#[test]
fn a_kernel_runs_for_each_element_of_its_output() {
    let workload = blend_with("args = ['a', 2.0, 'c']");
    passes(BLEND, &workload);
    call(&format!("\u{feff}{}", BLEND.replace('\n', "\r\n")), &workload, "").succeeded();
}

#[test]
fn mistakes_are_named() {
    let fails = |step: &str, says: &[&str]| call(BLEND, &blend_with(step), "").fails(2, says);
    fails("args = ['a', 'c']", &["takes 3 arguments, not 2", "(a, weight, c)", "w.toml:2"]);
    fails("args = ['a', 'a', 'c']", &["`weight` of `blend`", "takes a number"]);
    fails("args = ['whole', 1, 'c']", &["`a` of `blend` holds 32-bit floats"]);
    fails("args = ['a', 2, 'c'], grid = 1", &["takes no `grid`"]);
    fails("args = ['a', 2, 'c'], shape = [2, 2]", &["3 elements", "[2, 2]"]);
    let workload = blend_with("args = ['a', 2, 'c']");
    call(&BLEND.replace("+ weight", "+ wait"), &workload, "").fails(2, &["wait", "k.br:4"]);
    call(&BLEND.replace("float a<>", "iter float a<>"), &workload, "")
        .fails(2, &["`iter`", "k.br:3"]);
}

#[test]
fn places_count_along_the_row_first_and_gathers_stay_within_their_arrays() {
    let source = "kernel void turn(float a[][], out float b<>, out int2 at<>) {
          float2 own = indexof(b);
          at = instance().xy;
          b = a[at.x][at.y] + 100.0f * a[float2(own.y + 1.0f, own.x)];
        }";
    let workload = "steps = [{ launch = 'turn', args = ['a', 'b', 'at'], shape = [3, 2] }]
        buffers.a = { type = 'f32', shape = [2, 3], init.values = [1, 2, 3, 4, 5, 6] }
        buffers.b = { type = 'f32', expect.values = [201, 504, 302, 605, 303, 606] }
        buffers.at = { type = 'i32', expect.values = [0, 0, 1, 0, 0, 1, 1, 1, 0, 2, 1, 2] }";
    passes(source, workload);
}

#[test]
fn vectors_and_structures_lie_packed() {
    let source = "typedef struct { float3 place; float mass; } Body;
        kernel void push_on(Body body<>, float3 by, out float3 moved<>) {
          float4 all = float4(body.place.x, body.place.y, body.place.z, 0.0f);
          float mass = body.mass;
          moved = all;
          moved += body.mass * by + all.w * mass.xxx;
        }";
    let workload = "steps = [{ launch = 'push_on', args = ['bodies', [1, 0, -1], 'moved'] }]
        buffers.bodies = { type = 'f32', len = 8, init = 'iota' }
        buffers.moved = { type = 'f32', expect.values = [3, 1, -1, 11, 5, -1] }";
    passes(source, workload);
}

#[test]
fn an_input_of_another_shape_is_stretched_and_a_scatter_goes_anywhere() {
    let source = "kernel void copy(int a<>, out int b<>) { b = a; }
        kernel void reverse(int a<>, int last, out int b[]) { b[last - instance().x] = a; }";
    let workload = "buffers.a = { type = 'i32', init.values = [5, 7] }
        buffers.b = { type = 'i32', expect.values = [5, 5, 7, 7] }
        buffers.c = { type = 'i32', expect.values = [7, 7, 5, 5] }
        steps = [{ launch = 'copy', args = ['a', 'b'] }, { launch = 'reverse', args = ['b', 3, 'c'] }]";
    passes(source, workload);
}

#[test]
fn reductions_make_one_value_or_a_smaller_stream() {
    let source = "reduce void sum(float a<>, reduce float total<>) { total += a; }
        reduce void most(float2 a<>, reduce float2 best) { best = max(best, a); }";
    let workload = "buffers.a = { type = 'f32', shape = [2, 1001], init = 'iota' }
        buffers.all = { type = 'f32', expect.values = [2003001] }
        buffers.rows = { type = 'f32', shape = [2, 1], expect.values = [500500, 1502501] }
        buffers.pairs = { type = 'f32', len = 2002, init = 'iota' }
        buffers.best = { type = 'f32', expect.values = [2000, 2001] }
        steps = [
          { launch = 'sum', args = ['a', 'all'] },
          { launch = 'sum', args = ['a', 'rows'] },
          { launch = 'most', args = ['pairs', 'best'] },
        ]";
    passes(source, workload);
    let uneven = workload.replace("shape = [2, 1]", "shape = [1, 2]");
    call(source, &uneven, "").fails(2, &["cannot reduce <2, 1001> to <2>"]);
}
