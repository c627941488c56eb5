//! `cargo bench`: the tables of docs/performance.md.
//!
//! Every ratio compares runs that took turns in this one invocation.

mod examples;
mod peer;
mod programs;
mod runs;
mod table;

use clap::{Parser, ValueEnum};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// The programs on one thread, against GPGPU-Sim and native code
    Speed,
    /// The programs at ten times the input: threads, `--functional` and memory
    Scaling,
    /// The programs at fifteen times the input, with `--sample` and without
    Sampling,
    /// The examples: vectors, checkers and traces
    Examples,
    /// The programs on the HD 5870, against the GTX 480
    Radeon,
    /// A trivial program, with an empty build cache and a warm one
    Start,
}

#[derive(Parser)]
struct Arguments {
    /// [default: all]
    parts: Vec<Part>,
    /// The folder of a GPGPU-Sim that has been built, to run beside fermisim. Set CUDA_INSTALL_PATH
    /// as for its build
    #[arg(long, value_name = "FOLDER")]
    peer: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let Arguments { parts, peer, .. } = Arguments::parse();
    let scratch = tempfile::tempdir().expect("there is a folder for temporary files");
    let folder = scratch.path();
    let peer =
        peer.map(|root| peer::Peer::find(&root).unwrap_or_else(|problem| runs::fail(&problem)));
    for part in
        Part::value_variants().iter().filter(|part| parts.is_empty() || parts.contains(part))
    {
        match part {
            Part::Speed => programs::speed(folder, peer.as_ref()),
            Part::Scaling => programs::scaling(folder),
            Part::Sampling => programs::sampling(folder),
            Part::Examples => examples::measure(folder),
            Part::Radeon => programs::radeon(folder),
            Part::Start => programs::start(folder),
        }
    }
}
