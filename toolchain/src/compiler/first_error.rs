//! Picks the first error out of what a tool has printed, for a run's results.

use crate::Error;
use regex_lite::Regex;
use std::sync::LazyLock;

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("it is valid"));
static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(.+?):(\d+):\d+: (?:fatal )?error: (.*)$|(undefined reference to .*)$")
        .expect("it is valid")
});

/// What clang says of a kernel that device code launches.
static LAUNCH_ON_DEVICE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"__global__ function .* in __(?:global|device|host__ __device)__ function")
        .expect("it is valid")
});

/// The error that `failure` names, with the first cause in `printed`.
pub fn explain(failure: &str, printed: &[u8]) -> Error {
    let printed = String::from_utf8_lossy(printed);
    let printed = COLOUR.replace_all(&printed, "");
    let error = match DIAGNOSTIC.captures(&printed) {
        Some(found) => match (found.get(4), found.get(2).map(|line| line.as_str().parse())) {
            (_, Some(Ok(line))) if LAUNCH_ON_DEVICE.is_match(&found[3]) => Error::input(format!(
                "{failure}: device code launches a kernel, and dynamic parallelism is not simulated"
            ))
            .hint("launch it from the host")
            .stated_at(&found[1], line),
            (_, Some(Ok(line))) => {
                Error::input(format!("{failure}: {}", &found[3])).stated_at(&found[1], line)
            }
            (Some(undefined), _) => Error::input(format!("{failure}: {}", undefined.as_str())),
            _ => Error::input(failure),
        },
        None => Error::input(failure),
    };
    error.help(missing_library(&printed)).in_code()
}

/// Where to get a library that GPU programs use and that we do not bring, if one was not found.
fn missing_library(printed: &str) -> Option<String> {
    let header = printed.split_once("' file not found")?.0.rsplit_once('\'')?.1;
    let package = match header.split_once('/')?.0 {
        "thrust" => "libthrust-dev",
        "cub" => "libcub-dev",
        "CL" => "opencl-headers",
        "GL" => "freeglut3-dev libglew-dev",
        "EGL" => "libegl-dev",
        _ => return None,
    };
    Some(format!("install it (`sudo apt install {package}`), or name its folder with `-I`"))
}
