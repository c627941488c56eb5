//! A wavefront's halves act as one.

use crate::common::Folder;
use crate::tools::run;

fn folder(buffer: &str, step: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", include_str!("lockstep.cl"));
    folder.write(
        "w.toml",
        format!("module = 'k.cl'\nbuffers.out = {{ {buffer} }}\nsteps = [{{ {step} }}]"),
    );
    folder
}

#[test]
fn a_wavefront_needs_no_barrier_with_or_without_timing() {
    let swap =
        |boundary| (163, format!("launch = 'swap_after_parting', args = ['out', {boundary}]"));
    let sum = (2080, "launch = 'sum', args = ['out']".into());
    for (value, step) in [0, 7, 32, 50].map(swap).into_iter().chain([sum]) {
        let buffer = format!("type = 'i32', len = 192000, expect = {{ fill = {value} }}");
        let folder = folder(&buffer, &format!("grid = 3000, block = 64, {step}"));
        for options in [
            "-d hd5870",
            "-d hd4870",
            "-d hd5870 --functional",
            "-d hd5870 --functional --no-shortcuts",
            "-d hd5870 --sample",
        ] {
            run(&folder, &format!("run w.toml {options}")).succeeded();
        }
    }
}

#[test]
fn it_takes_each_path_once_however_its_lanes_part() {
    let bundles = |boundary: u32| {
        let folder = folder(
            "type = 'f32', len = 65",
            &format!("grid = 1, block = 64, launch = 'two_ways', args = ['out', {boundary}]"),
        );
        run(&folder, "run w.toml -d hd5870 --json").json()["kernels"][0]["counters"]["bundles"]
            .as_u64()
            .unwrap()
            / 100
    };
    assert_eq!([0, 5, 32, 40, 64].map(bundles), [1, 2, 2, 2, 1]);
}

#[test]
fn wavefronts_leave_a_barrier_in_their_order() {
    let sums: Vec<u32> = (0..256).map(|own| 4 * own + 1).collect();
    let folder = folder(
        &format!("type = 'i32', expect.values = {sums:?}"),
        "grid = 1, block = 256, launch = 'fold', args = ['out']",
    );
    for options in ["-d hd5870", "-d hd5870 --functional"] {
        run(&folder, &format!("run w.toml {options}")).succeeded();
    }
}
