//! `--no-shortcuts` takes the plain path through an SM: its own issue loop, one instruction and one
//! lane at a time. That is the reference for every shortcut.

use crate::common::{Folder, example_names, seeded};
use crate::kernels::kernel;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

/// A board of each architecture.
const BOARDS: [&str; 4] = ["8800gtx", "gtx280", "gtx480", "gtx460"];

/// The same, and what changes how warps issue. The random kernels need the features of cc 1.3, which
/// leave G80's timing as it is.
const DEVICES: [&str; 10] = [
    "8800gtx --set cc=1.3",
    "gtx280",
    "gtx480",
    "gtx460",
    "c2050",
    "gtx460 --set scheduler=ccws --set l1_bytes=512 --set l1_replacement=random",
    "gtx280 --set scheduler=two-level --set two_level_warps=2",
    "gtx480 --set scheduler=gto --set warp_limit=3 --set l2_ways=32 --set l2_index=hash",
    "gtx480 --set schedulers=3 --set l1_mshrs=4 --set write_buffers=2 --set l2_mshrs=2",
    "gtx280 --maxrregcount 8",
];

/// The exit code, and the JSON without what depends on the host.
fn outcome(folder: &Folder, arguments: &str) -> (i32, Value) {
    let run = folder.run(&format!("{arguments} --json"));
    let mut json: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    json.as_object_mut().unwrap().remove("host");
    (run.code, json)
}

/// An example's own `expect` vouches for its values, and one that the board refuses ends alike.
fn examples_are_the_same_on(board: &str) {
    let (folder, mut ran) = (Folder::new(), 0);
    for example in example_names() {
        let arguments = format!("run {example} -d {board} --jobs 1");
        let fast = outcome(&folder, &arguments);
        assert!(
            fast == outcome(&folder, &format!("{arguments} --no-shortcuts")),
            "`{arguments}` differs"
        );
        ran += usize::from(fast.0 == 0);
    }
    assert!(ran >= 20, "only {ran} examples ran");
}

#[test]
fn examples_on_g80() {
    examples_are_the_same_on(BOARDS[0]);
}

#[test]
fn examples_on_gt200() {
    examples_are_the_same_on(BOARDS[1]);
}

#[test]
fn examples_on_gf100() {
    examples_are_the_same_on(BOARDS[2]);
}

#[test]
fn examples_on_gf104() {
    examples_are_the_same_on(BOARDS[3]);
}

/// The last start reads the tile's last word, and one more is outside it.
#[test]
fn short_blocks_and_unrolled_loads_up_to_the_end_of_shared_memory() {
    let folder = Folder::new();
    for (start, code) in [(0, 0), (60, 0), (110, 0), (124, 0), (125, 1)] {
        folder.write("tiles.ptx", include_str!("tiles.ptx")).write(
            "w.toml",
            format!(
                "module = 'tiles.ptx'
                buffers.out = {{ type = 'u32', len = 4480 }}
                steps = [{{ launch = 'tiles', grid = [7, 10], block = 64, args = ['out', {start}] }}]"
            ),
        );
        let run = |options: &str| {
            let outcome =
                outcome(&folder, &format!("run w.toml --set sms=2 --dump out=out {options}"));
            (outcome, folder.read("out"))
        };
        let functional = run("--functional");
        assert_eq!(functional.0.0.signum(), code, "from word {start}");
        assert!(functional == run("--functional --no-shortcuts"), "from word {start}");
        if code == 0 {
            let ((_, timed), values) = run("--record trace");
            assert!(values == functional.1, "from word {start}");
            assert_eq!(outcome(&folder, "replay trace --set sms=2").1["kernels"], timed["kernels"]);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(12) })]

    #[test]
    fn random_kernels_keep_every_value_cycle_and_defect(ptx in kernel(), threads in select(&[64, 80, 256][..])) {
        let folder = Folder::new();
        folder.write("kernel.ptx", &ptx).write("w.toml", format!(
            "module = 'kernel.ptx'
            buffers.data = {{ type = 'u32', len = 1024, init = 'iota' }}
            buffers.out = {{ type = 'u32', len = 4096 }}
            steps = [{{ launch = 'kernel', grid = 13, block = {threads}, args = ['data', 'out'] }}]"
        ));
        for device in DEVICES {
            let device = format!("-d {device} --set sms=3 --jobs 1");
            let run = |options: &str| {
                let outcome = outcome(&folder, &format!("run w.toml {device} --dump data=data --dump out=out {options}"));
                assert!(outcome.0 == 0 || options.contains("--check"), "{}", outcome.1["errors"]);
                (outcome, ["data", "out"].map(|name| folder.read(name)))
            };
            for mode in ["--functional", "--check memory,race", "--check memory,race --functional"] {
                prop_assert!(run(mode) == run(&format!("{mode} --no-shortcuts")), "`{device} {mode}` differs");
            }
            let plain = run("--no-shortcuts");
            for way in ["", "--simd scalar", "--report report.html", "--record trace"] {
                prop_assert!(run(way) == plain, "`{device} {way}` differs");
            }
            for way in ["", "--no-shortcuts"] {
                let (_, replayed) = outcome(&folder, &format!("replay trace {device} {way}"));
                prop_assert!(replayed["kernels"] == plain.0.1["kernels"], "`replay {device} {way}` differs");
            }
        }
    }
}
