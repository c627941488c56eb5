//! Installs the programs that tests need, and runs commands with one build cache.
#![allow(dead_code)]

use crate::common::{Folder, Output};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

pub fn scratch() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

fn succeeds(script: &str) -> bool {
    Command::new("sh").args(["-c", script]).output().is_ok_and(|output| output.status.success())
}

/// Installs Debian's `packages` unless the shell command `check` succeeds.
fn install(check: &str, packages: &str) {
    std::fs::create_dir_all(scratch()).unwrap();
    let lock = File::create(scratch().join("install.lock")).unwrap();
    lock.lock().unwrap();
    if succeeds(check) {
        return;
    }
    let sudo = if succeeds("[ $(id -u) = 0 ]") { "" } else { "sudo -n" };
    let apt =
        format!("{sudo} env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300");
    let script = format!("{apt} update; {apt} install -y --no-install-recommends {packages}");
    let output = Command::new("sh").args(["-c", &script]).output().unwrap();
    assert!(
        succeeds(check),
        "these tests need `{packages}`, which apt-get could not install:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// The clang that `fermisim` finds. It is installed if there is none.
pub fn clang() -> PathBuf {
    const FIND: &str = r#"for name in "$FERMISIM_CLANG" clang $(seq -f clang-%g 40 -1 14); do
        [ -n "$name" ] && command -v "$name" && exit; done; exit 1"#;
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| install(FIND, "clang g++"));
    let found = Command::new("sh").args(["-c", FIND]).output().unwrap().stdout;
    String::from_utf8(found).unwrap().trim().into()
}

/// `program`, to be run in `folder` with clang installed and the tests' build cache.
pub fn command(folder: &Folder, program: impl AsRef<Path>) -> Command {
    clang();
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder.path()).env("FERMISIM_CACHE", scratch());
    command
}

/// `fermisim` with arguments that are separated by spaces.
pub fn fermisim(folder: &Folder, arguments: &str) -> Command {
    let mut command = command(folder, env!("CARGO_BIN_EXE_fermisim"));
    command.args(arguments.split_whitespace());
    command
}

pub fn output(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// As `Folder::run`, for commands that compile.
pub fn run(folder: &Folder, arguments: &str) -> Output {
    output(&mut fermisim(folder, arguments))
}

/// Runs a script up to its first failure. It has the variables `$fermisim` and `$clang`.
pub fn shell(folder: &Folder, script: &str) -> Output {
    let mut shell = command(folder, "sh");
    shell.env("fermisim", env!("CARGO_BIN_EXE_fermisim")).env("clang", clang());
    output(shell.args(["-ec", script]))
}

/// Installs PoCL, and what a host program needs to use it.
pub fn pocl() {
    const CHECK: &str =
        "ls /etc/OpenCL/vendors/pocl.icd /usr/include/CL/cl.h /usr/lib/*/libOpenCL.so";
    install(CHECK, "pocl-opencl-icd ocl-icd-opencl-dev");
}

/// Installs what compiles HLSL.
pub fn glslang() {
    install("command -v glslangValidator && command -v spirv-opt", "glslang-tools spirv-tools");
}

/// Installs Mesa, GLUT, and an X server that needs no screen.
pub fn opengl() {
    const CHECK: &str = "ls /usr/include/EGL/egl.h /usr/include/GL/glut.h /usr/bin/xvfb-run /usr/bin/xauth \
        /usr/lib/*/libEGL_mesa.so.0 /usr/lib/*/dri/swrast_dri.so";
    install(CHECK, "libegl-dev freeglut3-dev xvfb xauth libegl-mesa0 libgl1-mesa-dri");
}

/// Installs the two browsers, and Node.js to drive them.
pub fn browsers() {
    install("command -v chromium", "chromium");
    install("command -v firefox-esr || command -v firefox", "firefox-esr");
    install("command -v npm", "npm");
}
