//! Running commands and timing them.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

pub fn fail(problem: &str) -> ! {
    eprintln!("error: {problem}");
    std::process::exit(2)
}

pub fn source(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Runs a command that must succeed. Returns its seconds and what it printed.
pub fn timed(command: &mut Command) -> (f64, String) {
    let started = Instant::now();
    let output =
        command.output().unwrap_or_else(|error| fail(&format!("cannot run {command:?}: {error}")));
    let seconds = started.elapsed().as_secs_f64();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    if !output.status.success() {
        let last_lines: Vec<&str> = printed.lines().rev().take(5).collect();
        let said = last_lines.into_iter().rev().collect::<Vec<_>>().join("\n");
        fail(&format!("{command:?} failed:\n{said}\n{}", String::from_utf8_lossy(&output.stderr)));
    }
    (seconds, printed)
}

pub fn fermisim(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fermisim"));
    command.args(arguments.split_whitespace()).current_dir(folder);
    command
}

/// One run of fermisim.
pub struct Run {
    /// How long the whole process took.
    pub seconds: f64,
    pub result: Value,
}

impl Run {
    /// `arguments` start with a command that takes `--json-out`.
    pub fn new(folder: &Path, arguments: &str) -> Self {
        let arguments = arguments.replacen(' ', " --json-out result.json ", 1);
        let (seconds, _) = timed(&mut fermisim(folder, &arguments));
        let json = std::fs::read(folder.join("result.json")).expect("it has written its result");
        Self { seconds, result: serde_json::from_slice(&json).expect("that is JSON") }
    }

    pub fn host(&self, field: &str) -> f64 {
        self.result["host"][field].as_f64().unwrap_or(f64::NAN)
    }

    pub fn simulating(&self) -> f64 {
        self.host("seconds")
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.result[name].as_array().into_iter().flatten()
    }

    fn sum_over_kernels(&self, field: &str) -> f64 {
        self.list("kernels").filter_map(|kernel| kernel[field].as_f64()).sum()
    }

    pub fn cycles(&self) -> f64 {
        self.sum_over_kernels("cycles")
    }

    pub fn thread_instructions(&self) -> f64 {
        self.sum_over_kernels("thread_instructions")
    }

    pub fn instructions(&self) -> f64 {
        self.sum_over_kernels("warp_instructions")
    }
}

/// Runs of several command lines, which take turns so that all meet the same load on the machine.
pub struct Rounds<const N: usize>(pub Vec<[Run; N]>);

impl<const N: usize> Rounds<N> {
    pub fn new(folder: &Path, rounds: usize, commands: [String; N]) -> Self {
        Self(
            (0..rounds)
                .map(|_| commands.each_ref().map(|arguments| Run::new(folder, arguments)))
                .collect(),
        )
    }

    pub fn median(&self, figure: impl Fn(&[Run; N]) -> f64) -> f64 {
        median(self.0.iter().map(figure))
    }

    /// How many times as fast command `fast` simulates as command `slow`.
    pub fn gain(&self, fast: usize, slow: usize) -> f64 {
        self.median(|runs| runs[slow].simulating() / runs[fast].simulating())
    }
}

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures: Vec<f64> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
