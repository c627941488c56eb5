//! Options that check a run, or disturb it.

use crate::cli::terminal;
use crate::outcome::Outcome;
use crate::{Error, ErrorKind, Result};
use clap::{Args, ValueEnum, value_parser};
use fermisim_sim::probe::{Checks, Flips, Probes};
use fermisim_toolchain::BuildOptions;

const MOST_FLIPS: i64 = 1_000_000;
const HEADING: &str = "Checking, and injecting errors";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Checker {
    /// Misaligned and out-of-bounds accesses, use after free, uninitialised reads, leaks
    Memory,
    /// Races in shared and global memory, and divergent barriers
    Race,
}

#[derive(Args)]
pub struct ProbeOptions {
    /// Look for bugs, and report each line once, as in `--check memory,race`
    #[arg(long, value_enum, value_delimiter = ',', value_name = "CHECKERS", help_heading = HEADING)]
    check: Vec<Checker>,
    /// Flip this many random bits of allocated device memory
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=MOST_FLIPS), help_heading = HEADING)]
    bit_flips: Option<u32>,
    /// Flip this many pairs of neighbouring bits, which ECC detects but cannot correct
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=MOST_FLIPS), help_heading = HEADING)]
    double_bit_flips: Option<u32>,
    /// Chooses those bits
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = HEADING)]
    seed: u64,
    /// Flip them just before this launch, counted from 1
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..), help_heading = HEADING)]
    flip_before: u32,
}

impl ProbeOptions {
    fn flips(&self) -> Option<Flips> {
        self.bit_flips.or(self.double_bit_flips).map(|_| Flips {
            single: self.bit_flips.unwrap_or(0),
            double: self.double_bit_flips.unwrap_or(0),
            seed: self.seed,
            before_launch: self.flip_before - 1,
        })
    }

    /// `options`, with what the checkers need of the compiler.
    pub fn add_to_build(&self, options: BuildOptions) -> BuildOptions {
        BuildOptions { is_checked: self.check.contains(&Checker::Memory), ..options }
    }

    pub fn add_to(&self, probes: Probes) -> Probes {
        let [memory, races] =
            [Checker::Memory, Checker::Race].map(|each| self.check.contains(&each));
        Probes { checks: Checks { memory, races }, flips: self.flips(), ..probes }
    }

    pub fn warn_if_unused(&self, outcome: &Outcome) {
        if self.flips().is_some() && outcome.report.bit_flips.is_none() {
            terminal::warn(&format!(
                "warning: no bit was flipped, since there was no launch {}",
                self.flip_before
            ));
        }
    }
}

/// Fails if the checkers have found anything.
pub fn verdict(outcome: &Outcome) -> Result<()> {
    match outcome.defects.len() {
        0 => Ok(()),
        1 => Err(Error::new(ErrorKind::Fault, "`--check` found 1 defect")),
        count => Err(Error::new(ErrorKind::Fault, format!("`--check` found {count} defects"))),
    }
}
