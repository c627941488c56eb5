//! The debugger on host programs.

use crate::common::Folder;
use crate::debugger::{PROMPT, Terminal, answers_in, script};
use crate::tools;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("rounds.cu", include_str!("programs/rounds.cu")).write("ten", "10\n");
    folder
}

#[test]
fn at_a_terminal_it_shares_the_input_shows_variables_and_goes_back() {
    let folder = folder();
    let mut command = tools::fermisim(&folder, "debug rounds.cu");
    command.env("TERM", "xterm");
    let mut terminal = Terminal(rexpect::session::spawn_command(command, Some(120_000)).unwrap());
    terminal.0.exp_string("by how much?").unwrap();
    terminal.expect("10", &["round 0", "[kernel 0 bump"]);
    terminal.expect("break 8 if e == 32", &["Breakpoint 1: rounds.cu:8 if e == 32"]);
    terminal.expect("continue", &["block (1,0,0), thread (0,0,0)", "values[e] = old + by + e;"]);
    terminal.expect("", &["device had 0", "round 1", "[kernel 1 bump"]);
    terminal.expect("info locals", &["e = 32", "old = 42"]);
    terminal.expect("info args", &["values = (int *) 0x", "by = 11"]);
    terminal.expect("lanes old", &["0:  42  43  44", "24:  66", "73"]);
    terminal.expect("reverse-continue", &["[kernel 0 bump"]);
    terminal.expect("print values[e] + by", &["= 10"]);
    terminal.expect("print olf", &["nothing is called `olf`"]);
    terminal.expect("delete", &[]);
    terminal.expect("continue", &["round 2", "no error", "[The program has exited with code 3]"]);
    terminal.0.send_control('d').unwrap();
    terminal.0.exp_eof().unwrap();
    assert!(format!("{:?}", terminal.0.process().wait().unwrap()).ends_with(", 3)"));
    assert_eq!(folder.read("log"), b"xxx");
}

#[test]
fn control_c_stops_the_kernel_and_spares_the_program() {
    let folder = folder();
    let mut terminal = Terminal::open(&folder, "debug rounds.cu --stdin ten -- spin");
    terminal.expect("tbreak spin", &[]);
    terminal.expect("continue", &["[kernel 5 spin"]);
    for _ in 0..2 {
        terminal.0.send("continue\r").unwrap();
        terminal.0.flush().unwrap();
        terminal.0.exp_string("Continuing").unwrap();
        terminal.0.send_control('c').unwrap();
        for answer in ["Interrupted", "rounds.cu:18", PROMPT] {
            terminal.0.exp_string(answer).unwrap();
        }
    }
    terminal.expect("print *flag", &["= 33"]);
    terminal.0.send_control('d').unwrap();
    assert!(!terminal.0.exp_eof().unwrap().contains("error"));
}

#[test]
fn going_back_repeats_nothing_that_the_program_did() {
    let folder = folder();
    tools::run(&folder, "cc -arch sm_20 -o rounds rounds.cu").succeeded();
    let commands = format!(
        "break 8 if e == 32; c; display old; {}{}run; delete; c",
        "c; ".repeat(5),
        "rc; ".repeat(5)
    );
    let output = script(&folder, "./rounds --stdin ten", &commands);
    assert_eq!((output.code, output.stderr.as_str()), (3, ""));
    let shown: Vec<&str> =
        output.stdout.lines().filter_map(|line| line.strip_prefix("old = ")).collect();
    assert_eq!(shown, ["0", "42", "85", "1000", "2033", "2033", "1000", "85", "42", "0", "0"]);
    for once in ["round 0", "round 2", "device had 10\n", "no error"] {
        assert_eq!(output.stdout.matches(once).count(), 1, "{}", output.stdout);
    }
    assert_eq!(folder.read("log"), b"xxx");
}

#[test]
fn it_stops_at_a_fault_before_the_program_hears_of_it() {
    let commands = "continue; print far / threadIdx.x; reverse-step; continue; continue";
    let output = script(&folder(), "rounds.cu --stdin ten -- stray", commands);
    let all = answers_in(&output);
    assert!(
        all[0].contains("bad address") && all[0].contains("rounds.cu:14  values[far]"),
        "{}",
        all[0]
    );
    assert_eq!(all[1], "far / threadIdx.x = 10000000\n");
    assert!(all[3].contains("bad address") && all[4].contains("launch failure"), "{all:?}");
    assert_eq!((output.code, output.stderr.as_str()), (1, ""));
}

#[test]
fn it_follows_calls_across_files_that_were_built_apart() {
    let folder = Folder::new();
    folder.write(
        "main.cu",
        "__device__ int scale(int value);\n__global__ void fill(int *out) {\n  int e = threadIdx.x + 1;\n  \
         out[e] = scale(e);\n}\nint main() { int *out; cudaMalloc(&out, 400); fill<<<1, 32>>>(out); }\n",
    );
    folder.write(
        "scale.cu",
        "\u{feff}static __device__ int factor = FACTOR;\r\n__device__ int scale(int value) {\r\n  \
         int product = value * factor++;\r\n  return product;\r\n}\r\n",
    );
    let build =
        "for name in main scale; do $fermisim cc -G -arch sm_20 -dc -DFACTOR=7 $name.cu; done
                 $fermisim cc -arch sm_20 -o linked main.o scale.o";
    tools::shell(&folder, build).succeeded();
    let commands =
        "break scale.cu:4 if value == 5; c; p product; p factor; bt; up; p e; list scale.cu:1";
    for subject in ["./linked", "main.cu scale.cu --rdc -G -DFACTOR=7"] {
        let all = answers_in(&script(&folder, subject, commands).succeeded());
        assert_eq!(all[2..4], ["product = 35\n", "factor = 8\n"]);
        assert!(
            all[4].contains("frame 0  scale at scale.cu:4\n  frame 1  fill at main.cu:4"),
            "{}",
            all[4]
        );
        assert!(all[6] == "e = 5\n" && all[7].contains("4    return product;\n"), "{all:?}");
    }
    script(&folder, "./linked -G", "").fails(2, &["`fermisim cc -G`"]);
    script(&folder, "saxpy -- 5", "").fails(2, &["takes neither arguments"]);
}
