//! Bundles, clauses and their times.

use crate::common::{Folder, example_names, fermisim};
use fermisim::{BlockResources, Device, Gpu, KernelReport, Launch, occupancy};
use serde_json::Value;

/// Runs `threads` threads of a kernel with this `body` on one SIMD of an HD 5870.
fn run(body: &str, threads: u32) -> KernelReport {
    let ptx = format!(
        ".version 2.0\n.target sm_20\n.address_size 64\n.entry k(.param .u64 data) {{
        .reg .f32 f<8>; .reg .f64 d<8>; .reg .u32 r<8>; .reg .u64 a;
        ld.param.u64 a, [data];
        ld.global.v4.f32 {{f0, f1, f2, f3}}, [a]; ld.global.f32 f4, [a+16];
        ld.global.v2.f64 {{d0, d1}}, [a+32]; ld.global.v2.u32 {{r0, r1}}, [a+48];
        {body}
        st.global.v4.f32 [a], {{f0, f1, f2, f3}}; st.global.f32 [a+16], f4;
        st.global.v2.f64 [a+32], {{d0, d1}}; st.global.v2.u32 [a+48], {{r0, r1}};
        }}"
    );
    let mut gpu = Gpu::new(&Device::named("Radeon HD 5870").unwrap()).unwrap();
    let (kernel, data) =
        (gpu.load("k.ptx", &ptx).unwrap().kernel("k").unwrap(), gpu.allocate("data", 64).unwrap());
    gpu.launch(&kernel, &Launch::new(1, threads).arg(data)).unwrap();
    gpu.report().unwrap().kernels.remove(0)
}

/// The bundles that each further copy of `step` adds.
fn bundles(step: &str) -> f64 {
    let of = |copies: usize| run(&step.repeat(copies), 64).counters["bundles"] as f64;
    ((of(100) - of(20)) / 8.0).round() / 10.0
}

#[test]
fn independent_operations_share_a_bundle_as_far_as_its_slots_allow() {
    let each = |instruction: &str, registers: &[&str]| -> String {
        registers.iter().map(|register| instruction.replace('_', register) + ";").collect()
    };
    let floats = ["f0", "f1", "f2", "f3", "f4"];
    assert_eq!(bundles(&each("fma.rn.f32 _, _, _, _", &floats[..1])), 1.0);
    assert_eq!(bundles(&each("fma.rn.f32 _, _, _, _", &floats[..4])), 1.0);
    assert_eq!(bundles(&each("fma.rn.f32 _, _, _, _", &floats)), 1.0);
    assert_eq!(bundles(&each("rsqrt.approx.f32 _, _", &floats[..3])), 3.0, "the one t slot");
    assert_eq!(bundles(&each("mul.lo.u32 _, _, _", &["r0", "r1"])), 2.0);
    assert_eq!(bundles(&each("add.f64 _, _, _", &["d0", "d1"])), 1.0);
    assert_eq!(bundles(&each("fma.rn.f64 _, _, _, _", &["d0", "d1"])), 2.0);
}

#[test]
fn an_integer_product_does_not_wait_for_what_is_added_to_it() {
    assert_eq!(
        bundles("mad.lo.u32 r0, r1, r1, r0; xor.b32 r1, r1, 5; mad.lo.u32 r0, r1, 8, r0;"),
        2.0
    );
}

#[test]
fn one_wavefront_uses_half_the_cycles_and_more_hide_the_changes_of_clause() {
    let cycles = |threads: u32| {
        let of = |copies: usize| run(&"fma.rn.f32 f0, f0, f0, f0;".repeat(copies), threads).cycles;
        (of(128 * 12) - of(128 * 2)) / 10
    };
    // A clause has 128 slots, and changing takes 40 cycles.
    for (threads, expected) in
        [(32, 128 * 8 + 40), (64, 128 * 8 + 40), (128, 128 * 8 + 40), (256, 4 * 128 * 4)]
    {
        assert!(
            cycles(threads).abs_diff(expected) <= expected / 40,
            "{threads}: {}",
            cycles(threads)
        );
    }
}

#[test]
fn registers_and_wavefronts_are_handed_out_whole() {
    let device = Device::named("hd5870").unwrap();
    let blocks = |threads, registers| {
        occupancy(&device, BlockResources::new(threads, registers, 0)).blocks_per_sm
    };
    // 248 vectors, for four wavefronts in a block.
    assert_eq!(
        [40, 41, 48, 49, 124, 125].map(|registers| blocks(256, registers)),
        [6, 5, 5, 4, 2, 1]
    );
    assert_eq!([192, 193, 256].map(|threads| blocks(threads, 8)), [8, 6, 6]);
}

#[test]
fn a_listing_shows_clauses_and_slots() {
    let listing = fermisim("inspect saxpy -d hd5870").succeeded().stdout;
    assert!(
        ["(RV870)", "bundles that fill", " alu ", " fetch ", " export ", " y "]
            .iter()
            .all(|part| listing.contains(part)),
        "{listing}"
    );
}

#[test]
fn examples_give_their_values_and_account_for_every_slot() {
    let mut runs = 0;
    for (name, device) in
        example_names().iter().flat_map(|name| [(name, "hd5870"), (name, "hd4870")])
    {
        let output = fermisim(&format!("run {name} -d {device} --json"));
        if output.stderr.contains("does not exist on the Radeon") {
            continue;
        }
        runs += 1;
        for kernel in output.succeeded().json()["kernels"].as_array().unwrap() {
            let count = |name: &str| kernel["counters"][name].as_u64().unwrap();
            let stalls: u64 =
                kernel["stalls"].as_object().unwrap().values().filter_map(Value::as_u64).sum();
            assert_eq!(stalls + count("issued_slots"), count("issue_slots"), "{name}");
            assert!(count("issued_slots") <= 10 * count("bundles"), "{name}");
        }
    }
    assert!(runs > 55, "{runs}");
}

#[test]
fn threads_shortcuts_and_observers_change_nothing() {
    let folder = Folder::new();
    for (name, device) in [
        ("bfs", "hd5870"),
        ("histogram", "hd5870"),
        ("reduction", "hd4870"),
        ("banks", "hd5870"),
        ("zoom", "hd5870"),
    ] {
        let run = |way: &str| {
            folder.run(&format!("run {name} -d {device} --json {way}")).succeeded().json()
        };
        let first = run("-j 1");
        for way in [
            "-j 7 --exceed-cores",
            "--simd scalar",
            "--no-shortcuts",
            "--report page.html",
            "--check memory",
        ] {
            assert!(run(way)["kernels"] == first["kernels"], "{name} differs with {way}");
        }
    }
}

#[test]
fn a_run_can_be_sampled_or_cut_short() {
    let time = |options: &str| {
        fermisim(&format!("run matmul -d hd5870 --json {options}")).succeeded().json()["time_us"]
            .as_f64()
            .unwrap()
    };
    assert!((time("--sample") / time("") - 1.0).abs() < 0.1);
    let cut = fermisim("run matmul -d hd5870 --json --max-cycles 20000");
    assert_eq!(serde_json::from_str::<Value>(&cut.stdout).unwrap()["kernels"][0]["partial"], true);
}
