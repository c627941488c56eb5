//! Installs the Python package in a virtual environment, and runs its tests there.

mod common;
#[path = "cuda/tools.rs"]
mod tools;

use std::path::Path;
use std::process::Command;

#[track_caller]
fn run(command: &mut Command) {
    let output = command.current_dir(env!("CARGO_MANIFEST_DIR")).output();
    let output = output.unwrap_or_else(|error| panic!("{command:?} does not start: {error}"));
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} has failed:\n{said}");
}

#[test]
fn the_package_passes_its_tests() {
    tools::clang();
    tools::glslang();
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python");
    let tool = |name: &str| Command::new(environment.join("bin").join(name));
    run(Command::new("python3").args(["-m", "venv"]).arg(&environment));
    run(tool("pip").args(["install", "--quiet", "--requirement", "python/tests/requirements.txt"]));
    // The profile of the tests, so that most crates are built already.
    let build = ["install", "--quiet", "--config-settings=build-args=--profile=dev", "."];
    run(tool("pip").args(build));
    run(tool("pytest").args(["--quiet", "-p", "no:cacheprovider", "python/tests"]));
}
