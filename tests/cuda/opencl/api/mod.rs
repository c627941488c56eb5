//! The platform's calls. The programs here check themselves, and PoCL vouches for them.

use super::on_pocl;
use crate::common::Folder;
use crate::tools::{self, output, run};
use std::collections::BTreeMap;

pub const CHECK_H: &str = include_str!("check.h");

/// What a program prints on PoCL and here, where it goes through the system's loader too.
fn on_both(source: &str, device: &str) -> [String; 2] {
    tools::pocl();
    let folder = Folder::new();
    folder.write("check.h", CHECK_H).write("p.c", source);
    tools::shell(&folder, "$clang p.c -lOpenCL -pthread -o p").succeeded();
    let theirs = output(&mut on_pocl(&folder, "./p")).succeeded().stdout;
    let ours = run(&folder, &format!("exec ./p -d {device}")).succeeded().stdout;
    assert!(theirs.ends_with("ok\n") && ours.ends_with("ok\n"));
    [theirs, ours]
}

#[test]
fn contexts_and_queues() {
    on_both(include_str!("contexts.c"), "8800gtx");
}

#[test]
fn buffers_their_parts_rectangles_and_maps() {
    on_both(include_str!("buffers.c"), "gtx280");
}

#[test]
fn events_callbacks_and_orders() {
    on_both(include_str!("events.c"), "c2050");
}

#[test]
fn programs_binaries_and_links() {
    on_both(include_str!("programs.c"), "gtx280");
}

#[test]
fn kernels_their_arguments_and_ranges() {
    on_both(include_str!("kernels.c"), "8800gtx");
}

fn cases(printed: &str) -> BTreeMap<&str, Vec<f32>> {
    let lines = printed.lines().filter_map(|line| line.split_once(' '));
    lines
        .map(|(case, values)| (case, values.split(' ').map(|it| it.parse().unwrap()).collect()))
        .collect()
}

#[test]
fn images_hold_and_give_what_pocls_do() {
    let [theirs, ours] = on_both(include_str!("images.c"), "8800gtx");
    let (theirs, ours) = (cases(&theirs), cases(&ours));
    let mut compared = 0;
    for (case, wanted) in &theirs {
        let parts: Vec<&str> = case.split('/').collect();
        // PoCL 3.1 strays from the specification: it leaves single halves unwritten, gives red an
        // alpha of 0, rounds a fill's colour down, and repeats the layers of a 1D array.
        let is_sampled = parts.len() == 5;
        if matches!(
            parts[..],
            [_, "10b0" | "10b1", "10dd", ..] | ["image1d_array_t", _, _, "1133" | "1134", _]
        ) || (parts[3] == "filled" && (parts[2] < "10d7" || parts[2] == "10dd"))
        {
            continue;
        }
        for (index, (found, wanted)) in ours[case].iter().zip(wanted).enumerate() {
            let is_alpha_of_red = is_sampled && parts[1] == "10b0" && index % 4 == 3;
            // A filter's weights have 8 bits.
            assert!(
                is_alpha_of_red || (found - wanted).abs() < 0.02,
                "{case}, {index}: {found}, not {wanted}"
            );
        }
        compared += 1;
    }
    assert!(compared > 300, "{compared}");

    // The formats that PoCL lacks, from their first pixel, whose colour is [0.125, 0.3125, -0.40625, 0.1875].
    let colours = [
        ("10b0", [0.125, 0.0, 0.0, 1.0]),
        ("10b2", [0.125, 0.3125, 0.0, 1.0]),
        ("10b3", [0.125, 0.0, 0.0, 0.1875]),
        ("10b8", [0.125; 4]),
        ("10b9", [0.125, 0.125, 0.125, 1.0]),
    ];
    for (order, colour) in colours {
        assert_eq!(ours[&*format!("image2d_t/{order}/10dd/1131/1140")][..4], colour, "{order}");
    }
    assert_eq!(ours["image2d_t/10b6/10d2/filled"][4..8], [0.0, 255.0, 64.0, 32.0]);
}
