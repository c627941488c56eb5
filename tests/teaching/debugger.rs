use crate::common::{Folder, Output};
use crate::tools;
use rexpect::session::{PtySession, spawn_command};

pub const PROMPT: &str = "(fermisim) ";

/// The debugger at the other end of a pseudo-terminal.
pub struct Terminal(pub PtySession);

impl Terminal {
    pub fn open(folder: &Folder, arguments: &str) -> Self {
        let mut command = tools::fermisim(folder, arguments);
        command.env("TERM", "xterm");
        let mut session = spawn_command(command, Some(120_000)).unwrap();
        session.exp_string(PROMPT).unwrap();
        Self(session)
    }

    /// Types `keys` and Enter, and waits for `answers` and then the prompt.
    #[track_caller]
    pub fn expect(&mut self, keys: &str, answers: &[&str]) {
        self.0.send(&format!("{keys}\r")).unwrap();
        self.0.flush().unwrap();
        for answer in answers.iter().chain([&PROMPT]) {
            self.0.exp_string(answer).unwrap();
        }
    }
}

#[test]
fn at_a_terminal_it_breaks_steps_goes_back_and_keeps_a_history() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder, "debug divergence");
    terminal
        .expect("b 9 if blockIdx.x == 95 && threadIdx.x == 34", &["Breakpoint 1: divergence.cu:9"]);
    terminal
        .expect("run", &["block (95,0,0), thread (34,0,0), warp 1, lane 2", "#.#.#.#. #.#.#.#."]);
    terminal.expect("bt", &["#0 running", "#1 waiting  .#.#.#.#", "#2 waiting  ########"]);
    terminal.expect("step", &["divergence.cu:7", ".#.#.#.#", "(lane 2 is inactive)"]);
    terminal.expect("", &["divergence.cu:11", "######## ########"]);
    terminal.expect("reverse-step", &["divergence.cu:7"]);
    terminal.expect("cuda lane 5", &["thread (37,0,0)"]);
    terminal.expect("print values[256 * blockIdx.x + threadIdx.x]", &["= 24357"]);
    terminal.expect("lane 7", &["thread (39,0,0)"]);
    terminal.expect("\x1b[A\x1b[A", &["= 24359"]);
    terminal.expect("brek 3", &["did you mean `break`?"]);
    terminal.0.send_control('d').unwrap();
    terminal.0.exp_eof().unwrap();
    assert!(format!("{:?}", terminal.0.process().wait().unwrap()).ends_with(", 0)"));
}

#[test]
fn control_c_stops_a_kernel_that_never_ends() {
    let folder = Folder::new();
    folder.write("m.ptx", ".version 2.0\n.target sm_20\n.entry spin {\nAgain:\nbra Again;\n}");
    folder.write("w.toml", "module = 'm.ptx'\nsteps = [{ launch = 'spin', grid = 1, block = 1 }]");
    let mut terminal = Terminal::open(&folder, "debug w.toml");
    terminal.0.send("continue\r").unwrap();
    terminal.0.flush().unwrap();
    // Until the line is taken, Ctrl-C would only clear it.

    terminal.0.exp_string("Continuing").unwrap();
    terminal.0.send_control('c').unwrap();
    terminal.0.exp_string("Interrupted").unwrap();
    terminal.0.exp_string(PROMPT).unwrap();
    terminal.expect("list", &["bra Again;"]);
}

pub fn script(folder: &Folder, arguments: &str, commands: &str) -> Output {
    folder.write("script", commands.replace("; ", "\n"));
    tools::run(folder, &format!("debug --script script {arguments}"))
}

/// What each command printed.
pub fn answers_in(output: &Output) -> Vec<String> {
    let answers = output.stdout.split(PROMPT).skip(1);
    answers.map(|answer| answer.split_once('\n').unwrap().1.to_owned()).collect()
}

fn answers(arguments: &str, commands: &str) -> Vec<String> {
    answers_in(&script(&Folder::new(), arguments, commands).succeeded())
}

#[test]
fn going_back_gives_the_same_state_again() {
    let look = "info warps; info registers; x/64x shared";
    for device in ["gtx480", "gtx460", "8800gtx"] {
        let all = answers(
            &format!("banks -d {device}"),
            &format!(
                "cycle 3000; {look}; cycle 1111; back; {look}; cycle 400; cycle -400; {look}; stepi 3; {look}; si; rsi; {look}"
            ),
        );
        assert!(all[1].contains("memory") && all[2].contains("from banks.cu:10"), "{}", all[1]);
        assert_eq!(all[1..4], all[6..9]);
        assert_eq!(all[1..4], all[11..14]);
        assert_eq!(all[15..18], all[20..23]);
        assert_ne!(all[1], all[15]);
    }
}

#[test]
fn every_warp_hits_a_breakpoint_once_and_the_run_takes_as_long_as_ever() {
    let folder = Folder::new();
    folder.write("saxpy.ptx", include_str!("../../examples/saxpy.ptx")).write(
        "w.toml",
        "module = 'saxpy.ptx'\nbuffers.x = { type = 'f32', len = 1280, init = 'iota' }\n\
         steps = [{ launch = 'saxpy', grid = 20, block = 64, args = [1280, 2.0, 'x', 'x'] }]",
    );
    for device in ["gtx480", "gtx460", "gtx280"] {
        let commands =
            format!("break saxpy; {}print $cycle; print x[100]@2", "continue; ".repeat(41));
        let output = script(&folder, &format!("w.toml -d {device}"), &commands).succeeded().stdout;
        let warps: std::collections::BTreeSet<&str> =
            output.lines().skip(1).filter(|line| line.starts_with("[kernel")).collect();
        assert_eq!((output.matches("Breakpoint 1,").count(), warps.len()), (40, 40));
        let json = folder.run(&format!("run w.toml -d {device} --json")).json();
        let kernel = &json["kernels"][0];
        let mhz = kernel["cycles"].as_f64().unwrap()
            / (kernel["end_us"].as_f64().unwrap() - kernel["start_us"].as_f64().unwrap());
        let end = format!("$cycle = {:.0}\n", json["time_us"].as_f64().unwrap() * mhz);
        assert!(output.contains(&end) && output.ends_with("= {300.0, 303.0}\n"), "{output}");
    }
}

#[test]
fn it_says_why_warps_wait_and_shows_stores_and_atomics_at_once() {
    let all = answers(
        "ballot",
        "break 11; c; print count; cuda thread 0; cycle -30; info warps; delete; watch counts[0]; c; break if $lane == 3 && $pc == 2; rc",
    );
    assert!(all[2].starts_with("count = 2048"), "{}", all[2]);
    assert!(all[5].contains("at barrier 0, which "), "{}", all[5]);
    assert!(
        all[8].starts_with("Continuing\nWatchpoint 2, counts[0]: was 0, is 2048"),
        "{}",
        all[8]
    );
    assert!(
        all[10].contains("Breakpoint 3") && all[10].contains("lane 3") && all[10].contains("at 2:"),
        "{}",
        all[10]
    );
}

#[test]
fn it_stops_at_a_fault_on_the_lane_at_fault() {
    let folder = Folder::new();
    folder.write("saxpy.ptx", include_str!("../../examples/saxpy.ptx")).write(
        "w.toml",
        "module = 'saxpy.ptx'\nbuffers.x = { type = 'f32', len = 100 }\n\
         steps = [{ launch = 'saxpy', grid = 1, block = 128, args = [128, 2.0, 'x', 'x'] }]",
    );
    let output = script(
        &folder,
        "w.toml",
        "run; print threadIdx.x; print $arg0; reverse-step; back; print $lane",
    );
    assert_eq!(output.code, 1);
    for expected in ["bad address", "threadIdx.x = 100", "$arg0 = 128", "$lane = 4"] {
        assert!(output.stdout.contains(expected), "{expected}: {}", output.stdout);
    }
    script(&folder, "w.toml", "run; step").fails(2, &["has faulted", "script:2"]);
    let checked = script(&folder, "w.toml --check memory", "run; print threadIdx.x; step");
    assert!(
        checked.stdout.contains("out-of-bounds") && checked.stdout.contains("threadIdx.x = 100")
    );
}

#[test]
fn a_mistake_ends_a_script_with_its_line() {
    let long = format!("print {}1", "-".repeat(10_000));
    for (command, says) in [
        ("break 999", "no code at or after"),
        ("break 7 if threadIdx.w == 1", "did you mean"),
        ("print roundz", "did you mean `rounds`?"),
        ("print values[46080]", "no element 46080"),
        ("print 1 +", "expected a number"),
        ("print 1 / 0", "division by zero"),
        ("print $r60", "nothing is called"),
        ("x/99999999999999999999999 values", "elements can be shown"),
        ("x 16", "null pointer"),
        ("cuda block 179", "no running thread"),
        ("cuda lane x", "cannot switch"),
        ("step 0", "whole number"),
        ("back", "no move to undo"),
        ("info cards", "no topic"),
        (&long, "too long"),
    ] {
        let output = script(&Folder::new(), "divergence", &format!("# a comment\n{command}"));
        output.fails(2, &[says, "script:2"]);
    }
}
