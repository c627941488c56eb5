//! The examples give right results everywhere, and "right" is what plain code here computes.

mod common;

use common::{Folder, fermisim};
use rayon::prelude::*;
use serde_json::Value;

fn names_and_needs() -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let listed = fermisim("examples --json").json();
    listed
        .as_array()
        .unwrap()
        .iter()
        .map(|example| (text(&example["name"]), text(&example["needs"])))
        .collect()
}

#[test]
fn every_example_passes_its_check_on_every_board_that_has_its_features() {
    let (boards, examples) = (fermisim("devices --json").json(), names_and_needs());
    assert_eq!(boards.as_array().unwrap().len(), 18);
    assert!(examples.len() >= 10);
    boards.as_array().unwrap().par_iter().for_each(|board| {
        for (example, needs) in &examples {
            let output = fermisim(&format!(
                "run {example} --device {} --json --jobs 1",
                board["name"].as_str().unwrap()
            ));
            if board["cc"].as_str().unwrap() < needs.as_str() {
                output.fails(
                    1,
                    &[&format!("needs compute capability {needs}"), ".ptx:", "try `--device"],
                );
                continue;
            }
            let json = output.json();
            assert!(json["checks"].as_array().unwrap().iter().all(|check| check["passed"] == true));
            for kernel in json["kernels"].as_array().unwrap() {
                let lost: u64 = kernel["stalls"]
                    .as_object()
                    .unwrap()
                    .values()
                    .map(|slots| slots.as_u64().unwrap())
                    .sum();
                assert_eq!(
                    lost + kernel["counters"]["issued_slots"].as_u64().unwrap(),
                    kernel["counters"]["issue_slots"]
                );
            }
        }
    });
}

#[test]
fn a_copied_example_runs_and_is_never_overwritten() {
    for (example, _) in names_and_needs() {
        let folder = Folder::new();
        assert!(
            folder.run(&format!("examples --copy {example}")).succeeded().stdout.contains(".cu")
        );
        folder.run(&format!("run {example}.toml --functional")).succeeded();
        folder.write(&format!("{example}.toml"), "mine");
        folder.run(&format!("examples --copy {example}")).fails(2, &["overwrite"]);
        assert_eq!(folder.read(&format!("{example}.toml")), b"mine");
    }
}

/// The bytes of some buffers after a run, or with `steps` off before any step.
fn buffers<const N: usize>(example: &str, steps: bool, names: [&str; N]) -> [Vec<u8>; N] {
    let folder = Folder::new();
    folder.run(&format!("examples --copy {example}")).succeeded();
    let workload = String::from_utf8(folder.read(&format!("{example}.toml"))).unwrap();
    let kept = workload
        .lines()
        .take_while(|line| steps || *line != "[[steps]]")
        .filter(|line| !line.starts_with("expect"));
    folder.write("unchecked.toml", kept.collect::<Vec<_>>().join("\n"));
    let dumps = names.map(|name| format!("--dump {name}={name}.bin")).join(" ");
    folder.run(&format!("run unchecked.toml --functional {dumps}")).succeeded();
    names.map(|name| folder.read(&format!("{name}.bin")))
}

fn ints(bytes: Vec<u8>) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect()
}

fn floats(bytes: Vec<u8>) -> Vec<f32> {
    ints(bytes).into_iter().map(|word| f32::from_bits(word as u32)).collect()
}

#[test]
fn saxpy() {
    let ([x, y], [result]) = (
        buffers("saxpy", false, ["x", "y"]).map(floats),
        buffers("saxpy", true, ["y"]).map(floats),
    );
    assert!(result.into_iter().eq(x.iter().zip(y).map(|(x, y)| 2.0 * x + y)));
}

#[test]
fn matmul() {
    let [a, b, c] = buffers("matmul", true, ["a", "b", "c"]).map(floats);
    let side = c.len().isqrt();
    let product = |at: usize| {
        (0..side).map(|k| a[at / side * side + k] * b[k * side + at % side]).sum::<f32>()
    };
    assert!(c.iter().copied().eq((0..c.len()).map(product)));
}

#[test]
fn reduction() {
    let [values, sum] = buffers("reduction", true, ["values", "sum"]).map(ints);
    assert_eq!(sum, [values.iter().sum::<i32>()]);
}

#[test]
fn transpose() {
    let [input, naive, tiled] = buffers("transpose", true, ["in", "naive", "tiled"]).map(floats);
    let side = input.len().isqrt();
    assert!(
        naive == tiled
            && naive.into_iter().eq((0..input.len()).map(|at| input[at % side * side + at / side]))
    );
}

#[test]
fn histogram() {
    let [values, counts] = buffers("histogram", true, ["values", "counts"]);
    let mut expected = vec![0; 256];
    values.into_iter().for_each(|value| expected[usize::from(value)] += 1);
    assert_eq!(ints(counts), expected);
}

#[test]
fn vote() {
    let [starts, steps, all_short] =
        buffers("vote", true, ["starts", "steps", "all_short"]).map(ints);
    let next =
        |&value: &u64| (value != 1).then(|| if value % 2 == 1 { 3 * value + 1 } else { value / 2 });
    let walk = |&start: &i32| std::iter::successors(Some(start as u64), next).count() as i32 - 1;
    assert!(steps.iter().copied().eq(starts.iter().map(walk)));
    assert!(
        all_short
            .iter()
            .copied()
            .eq(steps.chunks(32).map(|warp| i32::from(warp.iter().all(|&count| count < 220))))
    );
    assert!(all_short.contains(&0) && all_short.contains(&1));
}

#[test]
fn scan() {
    let ([mut values], [result]) =
        (buffers("scan", false, ["values"]).map(ints), buffers("scan", true, ["values"]).map(ints));
    (1..values.len()).for_each(|at| values[at] += values[at - 1]);
    assert!(result == values);
}

#[test]
fn bfs() {
    let [degrees, edges, levels] = buffers("bfs", true, ["degrees", "edges", "levels"]);
    let (edges, mut expected, mut queue) =
        (ints(edges), vec![0; degrees.len()], std::collections::VecDeque::from([0]));
    expected[0] = 1;
    while let Some(vertex) = queue.pop_front() {
        for next in edges[8 * vertex..][..degrees[vertex].into()].iter().map(|&next| next as usize)
        {
            if expected[next] == 0 {
                expected[next] = expected[vertex] + 1;
                queue.push_back(next);
            }
        }
    }
    assert!(ints(levels) == expected);
}

#[test]
fn nbody() {
    let [bodies, pulls] = buffers("nbody", true, ["bodies", "pulls"]).map(floats);
    for (me, pull) in bodies.chunks(4).zip(pulls.chunks(4)) {
        let mut expected = [0.0; 3];
        for other in bodies.chunks(4) {
            let offset = [0, 1, 2].map(|axis| f64::from(other[axis] - me[axis]));
            let weight = f64::from(other[3])
                / (offset.iter().map(|part| part * part).sum::<f64>() + 0.01).powf(1.5);
            (0..3).for_each(|axis| expected[axis] += offset[axis] * weight);
        }
        assert!(
            (0..3).all(|axis| (f64::from(pull[axis]) - expected[axis]).abs() < 0.02),
            "{pull:?} {expected:?}"
        );
    }
}

#[test]
fn stencil() {
    let [input, out] = buffers("stencil", true, ["in", "out"]).map(floats);
    let side = input.len().isqrt();
    let smooth = |at: usize| match [at % side, at / side]
        .iter()
        .any(|&place| place == 0 || place == side - 1)
    {
        true => input[at],
        false => {
            0.5 * input[at]
                + 0.125 * (input[at - 1] + input[at + 1] + input[at - side] + input[at + side])
        }
    };
    assert!(out.into_iter().eq((0..input.len()).map(smooth)));
}

#[test]
fn overlap() {
    let [values] = buffers("overlap", true, ["values"]).map(ints);
    let churn = |start: u32| {
        (0..80).fold(start, |value, _| (value ^ value >> 7).wrapping_add(40503)) as i32
    };
    assert!(values.iter().copied().eq((0..values.len() as u32).map(churn)));
}

#[test]
fn zoom() {
    let [pixels, out] = buffers("zoom", true, ["pixels", "out"]).map(floats);
    let (side, width) = (pixels.len().isqrt(), out.len().isqrt());
    let neighbours = |place: usize| {
        let x = (place as f32 + 0.5) * side as f32 / width as f32 - 0.5;
        let (before, weight) = (x.floor(), x - x.floor());
        [(before, 1.0 - weight), (before + 1.0, weight)]
            .map(|(texel, weight)| ((texel as usize).min(side - 1), weight))
    };
    for (at, found) in out.into_iter().enumerate() {
        let mut expected = 0.0;
        for (y, down) in neighbours(at / width) {
            for (x, across) in neighbours(at % width) {
                expected += down * across * pixels[y * side + x];
            }
        }
        assert_eq!(found, expected);
    }
}

#[test]
fn sums() {
    let [values, sums] = buffers("sum-shared", true, ["values", "sums"]);
    let sum = |row: &[u8]| row.iter().map(|&value| i32::from(value)).sum::<i32>();
    assert!(values.chunks(32).map(sum).eq(ints(sums)));
}

/// The other lessons expect one value throughout, which their workloads state.
#[test]
fn divergence() {
    let [values] = buffers("divergence", true, ["values"]).map(ints);
    let step = |value: u32, index: u32| match index % 2 {
        1 => (value ^ value >> 7).wrapping_add(40503),
        _ => (value ^ value << 5).wrapping_add(12345),
    };
    let expected = (0..values.len() as u32)
        .map(|index| (0..32).fold(index, |value, _| step(value, index)) as i32);
    assert!(expected.eq(values));
}
