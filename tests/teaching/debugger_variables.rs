//! What the debugger shows of variables: against known values, and optimised code against `-G`.

use crate::common::Folder;
use crate::debugger::{answers_in, script};
use crate::tools;
use std::collections::{BTreeMap, BTreeSet};

const VARIABLES: &str = include_str!("programs/variables.cu");
const OPTIMISED: &str = include_str!("programs/optimised.cu");
const GONE: &str = "<optimised away>";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("variables.cu", VARIABLES).write("optimised.cu", OPTIMISED);
    folder
}

/// Lines of `variables.cu`, by their comments, with what thread 5 of block 1 has there. Optimised
/// code may have lost those with a `?`.
const KNOWN: [(&str, &[(&str, &str)]); 6] = [
    ("reference", &[("?value", "7"), ("total", "-5000000000")]),
    ("inner", &[("e", "14"), ("number", "14"), ("?is_odd", "true"), ("marks[1]", "4000000033")]),
    ("unrolled", &[("?step", "0"), ("?four", "{x = 14.0, y = -7.0, z = 104.0, w = 39.0}")]),
    ("method", &[("?product", "9.25"), ("by", "0.5"), ("?id", "37"), ("?this->mass", "1e30")]),
    ("loop", &[("k", "0"), ("count", "9"), ("STEP", "2"), ("?values[k + 3]", "3")]),
    (
        "last",
        &[
            ("e", "37"),
            ("tile[0][3]", "17.5"),
            ("tile[3][6]@2", "{31.0, 31.5}"),
            ("weights", "{0.5, 1.5, 2.5, 3.5}"),
            ("range", "{first = 1, last = 9}"),
            ("colour == BLUE && SIDE == 8", "1"),
            ("colour", "BLUE"),
            ("bodies[e].path", "{{0, 0, 0}, {0, 0, -37}}"),
            ("bodies[e].charge", "-3"),
            ("bodies[e].bits", "1065353216"),
            ("sizeof(tile) + (int)scale", "128"),
            ("?p->x", "18.5"),
            ("?p - bodies", "37"),
            ("?letter", "104 'h'"),
            ("?small", "-7"),
            ("?wide", "-35000000000"),
            ("?precise", "0.875"),
            ("?unused", "539"),
            ("?table", "{37, 38, 39, 40, 41, 42}"),
        ],
    ),
];

#[test]
fn variables_of_every_kind_have_their_known_values() {
    let folder = folder();
    for flags in ["-G", "", "-G -d gtx280", "-d gtx280"] {
        let (mut commands, mut expected) = (Vec::new(), Vec::new());
        for (comment, values) in KNOWN {
            let line = VARIABLES.lines().position(|line| line.ends_with(&format!("// {comment}")));
            let thread = "blockIdx.x == 1 && threadIdx.x == 5";
            commands.extend([format!("tbreak {} if {thread}", line.unwrap() + 1), "run".into()]);
            for (name, value) in values {
                expected.push((
                    commands.len(),
                    name.starts_with('?') && !flags.contains("-G"),
                    value,
                ));
                commands.push(format!("print {}", name.trim_start_matches('?')));
            }
        }
        let output = script(&folder, &format!("variables.cu {flags} -- 0.5"), &commands.join("; "));
        let all = answers_in(&output.succeeded());
        for (index, may_be_gone, value) in expected {
            let is_gone = may_be_gone && all[index].contains(GONE);
            assert!(
                is_gone || all[index].ends_with(&format!(" = {value}\n")),
                "{flags}: {}",
                all[index]
            );
        }
    }
}

/// A thread's stop: its line, and each number that it shows, by its variable and its place in that.
type Stop = (usize, BTreeMap<(String, usize), String>);

/// The stops of one thread of `optimised.cu`, with a breakpoint on every line.
fn stops(folder: &Folder, flags: &str, thread: u32) -> Vec<Stop> {
    let arguments = format!("optimised.cu {flags}");
    let last = OPTIMISED.lines().position(|line| line.starts_with("int main")).unwrap() - 2;
    let breaks = (1..last).map(|line| format!("break {line} if threadIdx.x == {thread}; "));
    // Lines with no code share the breakpoint of the next, which stops the thread only once.
    let set = answers_in(&script(folder, &arguments, &breaks.collect::<String>()).succeeded());
    let distinct: BTreeSet<&str> =
        set.iter().map(|said| said.split_once(": ").unwrap().1.trim()).collect();
    let breaks: String = distinct.iter().map(|place| format!("break {place}; ")).collect();
    let output =
        script(folder, &arguments, &(breaks + &"c; info locals; info args; ".repeat(1000)));
    assert!(output.stdout.contains("has exited with code 0"), "{}", output.stderr);
    answers_in(&output)[distinct.len()..]
        .chunks_exact(3)
        .map(|three| stop(&three[0], &three[1..].concat()))
        .collect()
}

fn stop(news: &str, variables: &str) -> Stop {
    let place = news.lines().find_map(|line| line.strip_prefix("optimised.cu:")).unwrap();
    let mut numbers = BTreeMap::new();
    for (name, value) in variables.lines().filter_map(|line| line.split_once(" = ")) {
        // The address of a variable of the thread's own differs with `-G`.
        for (index, number) in value.split(", ").enumerate().filter(|_| name != "this") {
            numbers.insert((name.to_owned(), index), number.to_owned());
        }
    }
    (place.split(' ').next().unwrap().parse().unwrap(), numbers)
}

/// Whether `shown` is the state `before` a line, or may have been on the way to the one `after`.
fn agrees((line, shown): &Stop, (_, before): &Stop, (_, after): &Stop) -> bool {
    let text = OPTIMISED.lines().nth(line - 1).unwrap();
    shown.iter().filter(|(_, number)| !number.contains('<')).all(|(key, number)| {
        let is_named = text.split(|c: char| !c.is_alphanumeric()).any(|word| word == key.0);
        let is_past_its_loop = text.contains("for (") && !after.contains_key(key);
        before.get(key).is_none_or(|known| known == number || known.contains('<'))
            || (is_named && (after.get(key) == Some(number) || is_past_its_loop))
    })
}

#[test]
fn optimised_code_shows_what_kept_code_does_or_nothing() {
    let folder = folder();
    for (flags, thread) in [("", 5), ("--maxrregcount 16", 2), ("-d gtx280", 12), ("-d gtx460", 30)]
    {
        let kept = stops(&folder, &format!("-G {flags}"), thread);
        let lost =
            kept.iter().find(|(_, numbers)| numbers.values().any(|number| number.contains(GONE)));
        assert_eq!(lost, None, "-G {flags}");
        let optimised = stops(&folder, flags, thread);
        for stop in &optimised {
            let mut visits = kept.windows(2).filter(|pair| pair[0].0 == stop.0).peekable();
            let is_right =
                visits.peek().is_none() || visits.any(|pair| agrees(stop, &pair[0], &pair[1]));
            assert!(is_right, "{flags}: {stop:?}");
        }
        let numbers = optimised.iter().flat_map(|(_, numbers)| numbers.values());
        let shown = numbers.clone().filter(|number| !number.contains('<')).count();
        assert!(
            optimised.len() > 200 && 2 * shown > numbers.count(),
            "{flags}: {shown} in {}",
            optimised.len()
        );
    }
}

#[test]
fn describing_variables_changes_no_cycle_and_keeping_them_no_result() {
    let folder = folder();
    for (device, arch) in [("gtx480", "sm_20"), ("gtx280", "sm_13")] {
        tools::run(&folder, &format!("cc -arch {arch} -o described optimised.cu")).succeeded();
        let [plain, described, kept] =
            ["optimised.cu", "./described", "optimised.cu -G"].map(|subject| {
                let output =
                    tools::run(&folder, &format!("exec {subject} -d {device} --json-out out.json"));
                let json: serde_json::Value =
                    serde_json::from_slice(&folder.read("out.json")).unwrap();
                let kernels = json["kernels"].as_array().unwrap().iter();
                (
                    output.succeeded().stdout,
                    Vec::from_iter(kernels.map(|kernel| kernel["cycles"].as_u64())),
                )
            });
        assert_eq!(plain, described);
        assert!(kept.0 == plain.0 && kept.1 > plain.1 && plain.1.len() == 5, "{kept:?} {plain:?}");
    }
}

#[test]
fn the_indices_that_courses_use_survive_the_optimiser() {
    let source = "__global__ void sum(const int *indices, int *out) {
      __shared__ int partial[64];
      int e = blockIdx.x * blockDim.x + threadIdx.x, t = threadIdx.x;
      int index = indices[e];
      partial[t] = out[index];
      for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
        if (t < s)
          partial[t] += partial[t + s];
        __syncthreads();
      }
      int unused = indices[0];
      out[e] = partial[0];
    }";
    let folder = Folder::new();
    folder.write("sum.cu", source).write(
        "w.toml",
        "module = 'sum.cu'\nbuffers.x = { type = 'i32', len = 128, init = 'iota' }\n\
         steps = [{ launch = 'sum', grid = 2, block = 64, args = ['x', 'x'] }]",
    );
    let commands = "b 5 if e == 70; c; p index; b 8 if e == 66 && s == 4; c; info locals; \
                    b 12; delete 2; c; p unused; b 12 if unused == 1";
    let output = script(&folder, "w.toml", commands);
    let all = answers_in(&output);
    assert_eq!(all[2], "index = 70\n");
    assert!(all[5].starts_with("s = 4\ne = 66\nt = 2\n"), "{}", all[5]);
    assert_eq!(all[9], "unused = <optimised away>\n");
    output.fails(2, &["`unused` is optimised away", "`-G` keeps every variable"]);
    script(&folder, "w.toml -G", commands).succeeded();
}

#[test]
fn a_workload_of_opencl_c_has_variables_too() {
    let source = "__constant int table[3] = {4, 5, 6};
    __kernel void add(__global const float *x, __global float4 *y, __local float *shared) {
      int i = get_global_id(0);
      shared[i] = x[i];
      barrier(CLK_LOCAL_MEM_FENCE);
      float4 four = (float4)(shared[63 - i], table[i % 3], i, 1);
      y[i] = four * 2;
    }";
    let folder = Folder::new();
    folder.write("add.cl", source).write(
        "w.toml",
        "module = 'add.cl'\nbuffers.x = { type = 'f32', len = 256, init = 'iota' }\n\
         steps = [{ launch = 'add', grid = 1, block = 64, args = ['x', 'x', { local = 256 }] }]",
    );
    let commands = "break 7 if i == 34; c; p four; p four.y + four.s0; p shared[3]; p table";
    let all = answers_in(&script(&folder, "w.toml -G", commands).succeeded());
    let expected = [
        "four = {29.0, 5.0, 34.0, 1.0}",
        "four.y + four.s0 = 34.0",
        "shared[3] = 3.0",
        "table = {4, 5, 6}",
    ];
    assert_eq!(Vec::from_iter(all[2..].iter().map(|answer| answer.trim())), expected);
}

#[test]
fn the_examples_know_their_variables_and_a_copy_takes_g() {
    let folder = Folder::new();
    let commands = "break 13 if t == 33; c; p t; whatis tile; p tile[t][31]";
    let all = answers_in(&script(&folder, "banks", commands).succeeded());
    assert_eq!(all[2..], ["t = 33\n", "type = float [64][32]\n", "tile[t][31] = 0.5\n"]);
    script(&folder, "banks -G", "").fails(2, &["examples --copy"]);
    folder.run("examples --copy banks").succeeded();
    let kept = script(&folder, "banks.toml -G", "break 13 if k == 7; c; p sum").succeeded();
    assert!(["sum = 3.5\n", "sum = 4.0\n"].contains(&&*answers_in(&kept)[2]), "{}", kept.stdout);
}

#[test]
fn lines_are_shown_as_the_compiler_counts_them() {
    let folder = Folder::new();
    let source = "// One\r\r\n// Three\r__global__ void fill(int *out) {\r\n  out[0] = 7;\n}\n\
                  int main() { int *out; cudaMalloc(&out, 4); fill<<<1, 1>>>(out); cudaFree(out); }";
    folder.write("ends.cu", source);
    let all = answers_in(&script(&folder, "ends.cu -G", "break 5; c").succeeded());
    assert!(all[1].contains("ends.cu:5  out[0] = 7;\n"), "{}", all[1]);
}
