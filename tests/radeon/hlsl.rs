//! Compute shaders compute what Direct3D 11 defines.

use crate::common::{Folder, Output};
use crate::tools::{glslang, run};

/// Runs `k.hlsl` with a workload that lacks only its module.
fn dispatch(shader: impl AsRef<[u8]>, workload: &str, flags: &str) -> Output {
    glslang();
    let folder = Folder::new();
    folder.write("k.hlsl", shader).write("w.toml", format!("module = 'k.hlsl'\n{workload}"));
    run(&folder, &format!("run w.toml {flags}"))
}

/// The workload's expectations hold on a Fermi and a Radeon, and the checkers find nothing.
fn passes(shader: &str, workload: &str) {
    assert!(workload.contains("expect"));
    for flags in ["-d gtx480 --check memory", "-d hd5870"] {
        dispatch(shader, workload, flags).succeeded();
    }
}

const SCALE: &str = "StructuredBuffer<float> input; RWStructuredBuffer<float> output;
cbuffer Sizes { unsigned int count; float factor; };
[numthreads(64, 1, 1)] void Scale(uint3 id : SV_DispatchThreadID) {
  if (id.x < count) output[id.x] = factor * input[id.x];
}";

fn scale_with(bind: &str) -> String {
    format!(
        "steps = [{{ launch = 'Scale', grid = [1], bind = {{ {bind} }} }}]
        buffers.a = {{ type = 'f32', init.values = [1, 2, 3] }}
        buffers.b = {{ type = 'f32', expect.values = [2.5, 5, 0] }}
        buffers.sizes = {{ type = 'u32', init.values = [2, 0x40200000] }}"
    )
}

const BOUND: &str = "input = 'a', output = 'b', count = 2, factor = 2.5";

#[test]
fn a_shader_of_cs_4_0_runs_on_every_generation() {
    for device in ["8800gtx", "gtx280", "gtx480", "hd4870", "hd5870"] {
        dispatch(SCALE, &scale_with(BOUND), &format!("-d {device}")).succeeded();
    }
    passes(SCALE, &scale_with("input = 'a', output = 'b', Sizes = 'sizes'"));
}

#[test]
fn files_are_read_as_people_save_them() {
    let windows = SCALE.replace('\n', "\r\n");
    for start in [&b"\xef\xbb\xbf"[..], b"// caf\xe9\r\n"] {
        dispatch([start, windows.as_bytes()].concat(), &scale_with(BOUND), "").succeeded();
    }
}

#[test]
fn wrong_bindings_are_named() {
    let fails = |bind: &str, says: &[&str]| dispatch(SCALE, &scale_with(bind), "").fails(2, says);
    fails(
        &BOUND.replace("count", "cuont"),
        &["no resource or constant `cuont`", "`count`", "w.toml:2"],
    );
    fails(&BOUND.replace("count = 2,", ""), &["`count` of `Scale` is not bound"]);
    fails(&BOUND.replace("'a'", "1"), &["`input` of `Scale` takes a buffer"]);
    fails(&BOUND.replace("2.5", "[1, 2]"), &["`factor`", "is given 2"]);
    fails(&BOUND.replace("2,", "2.5,"), &["`count`", "2.5"]);
    let broken = SCALE.replace("factor * input", "fuctor * input");
    dispatch(broken, &scale_with(BOUND), "").fails(2, &["fuctor", "k.hlsl:4"]);
}

#[test]
fn constants_are_packed_into_registers() {
    let shader = "cbuffer C { float a; float2 b; float3 c; float d[2]; float e; float2x2 m; row_major float2x2 r; };
        RWStructuredBuffer<float> o;
        [numthreads(1, 1, 1)] void k() {
          o[0] = a; o[1] = b.y; o[2] = c.x; o[3] = d[1]; o[4] = e; o[5] = m[0][1]; o[6] = m[1][0];
          o[7] = r[0][1]; o[8] = r[1][0]; o[9] = mul(m, float2(1, 100)).x;
        }";
    let words = "steps = [{ launch = 'k', grid = 1, bind = { C = 'words', o = 'o' } }]
        buffers.words = { type = 'f32', len = 32, init = 'iota' }
        buffers.o = { type = 'f32', expect.values = [0, 2, 4, 12, 13, 20, 17, 25, 28, 2016] }";
    passes(shader, words);
    let members = "buffers.o = { type = 'f32', expect.values = [1, 3, 4, 8, 9, 2, 3, 6, 7, 201] }
        [[steps]]
        launch = 'k'
        grid = 1
        bind = { o = 'o', a = 1, b = [2, 3], c = [4], d = [7, 8], e = 9, m = [[1, 2], [3, 4]], r = [5, 6, 7, 8] }";
    passes(shader, members);
}

#[test]
fn reads_out_of_range_give_zero_and_writes_are_dropped() {
    let shader = "StructuredBuffer<uint2> pairs; ByteAddressBuffer raw; Buffer<uint> typed;
        RWStructuredBuffer<uint> o; Texture2D<uint> image;
        [numthreads(8, 1, 1)] void k(uint i : SV_GroupIndex) {
          o[i] = pairs[i].y + 10 * raw.Load(4 * i + 8) + 100 * typed[i - 1] + 1000 * image[uint2(i, 1)];
          InterlockedAdd(o[i + 1000], 1);
        }";
    let workload = "steps = [{ launch = 'k', grid = 1, bind = { pairs = 'a', raw = 'a', typed = 'a', image = 'a', o = 'o' } }]
        buffers.a = { type = 'u32', shape = [2, 2], init.values = [1, 2, 3, 4] }
        buffers.o = { type = 'u32', expect.values = [3032, 4144, 200, 300, 400, 0] }";
    passes(shader, workload);
}

#[test]
fn groups_share_memory_and_count_with_interlocked_operations() {
    let shader = "RWStructuredBuffer<uint> totals; RWByteAddressBuffer most; groupshared uint sum;
        [numthreads(16, 8, 2)] void k(uint i : SV_GroupIndex, uint3 group : SV_GroupID, uint3 own : SV_GroupThreadID) {
          if (i == 0) sum = 0;
          GroupMemoryBarrierWithGroupSync();
          InterlockedAdd(sum, own.y + group.z);
          GroupMemoryBarrierWithGroupSync();
          uint before;
          most.InterlockedMax(0, i, before);
          if (i == 255) totals[group.z] = sum;
        }";
    let workload =
        "steps = [{ launch = 'k', grid = [1, 1, 2], bind = { totals = 't', most = 'm' } }]
        buffers.t = { type = 'u32', expect.values = [896, 1152] }
        buffers.m = { type = 'u32', expect.values = [255] }";
    passes(shader, workload);
    dispatch(shader, workload, "-d gtx280").fails(1, &["only `cs_4_0`", "needs `cs_5_0`"]);
    let racy = shader.replacen("GroupMemoryBarrierWithGroupSync();", "", 1);
    dispatch(racy, workload, "--check race").fails(1, &["sum", "k.hlsl:5"]);
}

#[test]
fn a_buffer_keeps_its_counter_from_append_to_consume() {
    let shader = "AppendStructuredBuffer<uint> kept; ConsumeStructuredBuffer<uint> taken; RWStructuredBuffer<uint> sum;
        [numthreads(32, 1, 1)] void keep(uint i : SV_GroupIndex) { if (i % 8 == 1) kept.Append(i); }
        [numthreads(4, 1, 1)] void take() { InterlockedAdd(sum[0], taken.Consume()); }";
    let workload = "buffers.list = { type = 'u32', len = 32 }
        buffers.count = { type = 'u32', expect.values = [8] }
        buffers.sum = { type = 'u32', expect.values = [52] }
        steps = [
          { launch = 'keep', grid = 1, bind = { kept = 'list', sum = 'sum' } },
          { launch = 'take', grid = 1, bind = { taken = 'list', sum = 'sum' } },
          { launch = 'keep', grid = 2, bind = { kept = { buffer = 'list', counter = 'count' } } },
        ]";
    passes(shader, workload);
}

#[test]
fn textures_are_sampled_written_and_updated() {
    let shader = "Texture2D<float> from; SamplerState smooth, wrapped; RWTexture2D<float2> to; RWTexture2D<uint> hits;
        [numthreads(4, 2, 1)] void k(uint3 id : SV_DispatchThreadID) {
          uint width, height;
          from.GetDimensions(width, height);
          to[id.xy] = float2(from.SampleLevel(smooth, float2(0.5, 0.25 + 0.5 * id.y), 0),
                             width * from.SampleLevel(wrapped, float2(1.25 + 0.5 * id.x, 0.25), 0));
          hits[uint2(id.x, id.y)] += id.x + 1;
        }";
    let workload = "buffers.a = { type = 'f32', init.values = [1, 3, 5, 9] }
        images.picture = { buffer = 'a', size = [2, 2] }
        buffers.b = { type = 'f32', shape = [2, 2, 2], expect.values = [2, 2, 2, 6, 7, 2, 7, 6] }
        buffers.c = { type = 'u32', shape = [1, 3], init.fill = 10, expect.values = [11, 12, 13] }
        [[steps]]
        launch = 'k'
        grid = 1
        bind = { from = 'picture', to = 'b', hits = 'c', wrapped = { sampler = { address = 'wrap' } } }";
    passes(shader, workload);
}

#[test]
fn arithmetic_follows_direct3d() {
    let shader = "RWStructuredBuffer<int> o; int seven, zero; double third;
        [numthreads(1, 1, 1)] void k() {
          for (int i = 0; i < seven; i++) {}
          o[0] = i;
          o[1] = -seven % 4;
          o[2] = uint(seven) / uint(zero);
          o[3] = 1 << (seven + 26);
          o[4] = (int)(-seven % 2.0 * 10);
          o[5] = round(seven - 4.5);
          o[6] = firstbithigh(uint(zero));
          o[7] = countbits(uint(seven)) + reversebits(uint(seven) << 29);
          o[8] = f32tof16(float(seven));
          o[9] = (uint)(float)-seven;
          uint low, high;
          asuint(third, low, high);
          o[10] = high;
          o[11] = asdouble(low, high) * 30;
          switch (seven) { case 6: o[12] = 1; break; case 7: case 8: o[12] = 2; break; default: o[12] = 3; break; }
        }";
    let workload = "steps = [{ launch = 'k', grid = 1, bind = { o = 'o', seven = 7, zero = 0, third = 0.375 } }]
        buffers.o = { type = 'i32', expect.values = [7, -3, -1, 2, -10, 2, -1, 10, 0x4700, 0, 0x3fd80000, 11, 2] }";
    passes(shader, workload);
}

/// Each expression, of `a` = (1 2; 3 4), `b` = (5 6; 7 8) and their constant twins, has its value.
fn computes(cases: &[(&str, f32)]) {
    let stores: String =
        cases.iter().enumerate().map(|(at, (text, _))| format!("o[{at}] = {text};\n")).collect();
    let shader = format!(
        "RWStructuredBuffer<float> o; StructuredBuffer<float> i;
        static const float2x2 A = {{1, 2, 3, 4}}, B = {{5, 6, 7, 8}};
        static const float2x2 SQUARE = mul(A, A);
        float2x2 product(float2x2 x, float2x2 y) {{ return mul(x, y); }}
        float2x2 scaled(float2x2 x, float2x2 y) {{ x *= y; return x; }}
        float unused() {{ return 0; }}
        static float2x2 cube = product(SQUARE, A);
        [numthreads(1, 1, 1)] void k() {{
          float2x2 a = {{i[1], i[2], i[3], i[4]}}, b = {{i[5], i[6], i[7], i[8]}};
          {stores}
        }}"
    );
    let values: Vec<f32> = cases.iter().map(|&(_, value)| value).collect();
    let workload = format!(
        "steps = [{{ launch = 'k', grid = 1, bind = {{ o = 'o', i = 'i' }} }}]
        buffers.i = {{ type = 'f32', len = 9, init = 'iota' }}
        buffers.o = {{ type = 'f32', expect.values = {values:?} }}"
    );
    passes(&shader, &workload);
}

#[test]
fn only_mul_is_a_product_of_matrices() {
    computes(&[
        ("(a * b)[0][1]", 12.0),
        ("scaled(a, b)[0][1]", 12.0),
        ("mul(a, b)[0][1]", 22.0),
        ("product(a, b)[0][1]", 22.0),
        ("mul(a * b,\n b)[0][1]", 126.0),
        ("(mul(a, b) * b)[0][1]", 132.0),
        ("(a * mul(a, b))[0][1]", 44.0),
        ("mul(a, mul(a, b))[0][1]", 122.0),
        ("((A + B) * (B - A))[0][1]", 32.0),
        ("(float2x2(1, 2, 3, 4) * float2x2(5, 6, 7, 8))[0][1]", 12.0),
        ("SQUARE[0][1]", 10.0),
        ("mul(2, b)[0][1] + mul(uint2(1, 2), uint2(3, 4))", 23.0),
        ("mul(float2x3(1, 2, 3, 4, 5, i[6]), float3x2(1, 2, 3, 4, 5, 6))[1][1]", 64.0),
    ]);
}

#[test]
fn lit_raises_to_its_exponent() {
    computes(&[("lit(i[1], i[2], i[3]).z", 8.0), ("lit(-i[1], i[2], i[3]).z", 0.0)]);
}

#[test]
fn a_global_may_start_from_a_call() {
    computes(&[("cube[0][1]", 54.0)]);
}

#[test]
fn a_raw_store_converts_its_value() {
    let shader = "RWByteAddressBuffer o;
        [numthreads(1, 1, 1)] void k(uint i : SV_GroupIndex) {
          o.Store2(0, 7); o.Store3(8, i + 1); o.Store(20, i + 2.5); o.Store2(24, float2(3.5, i + 4));
          o.Store(32, mul(float2(1, 2), float2(3, i + 1)));
        }";
    let workload = "steps = [{ launch = 'k', grid = 1, bind = { o = 'o' } }]
        buffers.o = { type = 'u32', expect.values = [7, 7, 1, 1, 1, 2, 3, 4, 5] }";
    passes(shader, workload);
}
