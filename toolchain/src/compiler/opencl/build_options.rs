//! The options of `clBuildProgram`.

use crate::BuildOptions;
use crate::{Error, Result};
use std::path::Path;

/// The options that clang takes as they are.
const PASSED_ON: [&str; 9] = [
    "-w",
    "-Werror",
    "-cl-single-precision-constant",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-finite-math-only",
    "-cl-unsafe-math-optimizations",
    "-cl-fast-relaxed-math",
    "-cl-kernel-arg-info",
];

/// These ask for what is always so, or for less optimisation than the simulator can do without.
const WITHOUT_EFFECT: [&str; 5] = [
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-nv-verbose",
    "-cl-nv-opt-level",
];

impl BuildOptions {
    /// Takes options as `clBuildProgram` does. Include folders are relative to `home`.
    pub fn add_build_options(&mut self, text: &str, home: &Path) -> Result<()> {
        let unclosed = || Error::input("the build options have a quote that is not closed");
        let mut words = shlex::split(text).ok_or_else(unclosed)?.into_iter();
        while let Some(word) = words.next() {
            let Some((flag @ ("-D" | "-U" | "-I"), joined)) = word.split_at_checked(2) else {
                self.add_switch(&word)?;
                continue;
            };
            let value = if joined.is_empty() { words.next() } else { Some(joined.to_owned()) };
            let value = value.ok_or_else(|| Error::input(format!("`{flag}` needs a value")))?;
            match flag {
                "-D" => self.defines.push(value),
                "-I" => self.include_dirs.push(home.join(value)),
                _ => self.flags.push(format!("-U{value}")),
            }
        }
        Ok(())
    }

    fn add_switch(&mut self, word: &str) -> Result<()> {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        self.fast_math |=
            matches!(word, "-cl-fast-relaxed-math" | "-use_fast_math" | "--use_fast_math");
        match name {
            _ if PASSED_ON.contains(&word) => self.flags.push(word.into()),
            _ if WITHOUT_EFFECT.contains(&name) => {}
            "-use_fast_math" | "--use_fast_math" => {}
            "-cl-std" => self.flags.push(word.into()),
            "-cl-denorms-are-zero" => self.flush_to_zero = Some(true),
            "-cl-nv-maxrregcount" | "-maxrregcount" if value.parse::<u32>().is_ok() => {
                self.max_registers = value.parse().ok();
            }
            _ => {
                return Err(Error::input(format!("`{word}` is not a build option"))
                    .help(fermisim_isa::did_you_mean(word, PASSED_ON.iter().chain(&WITHOUT_EFFECT)))
                    .hint("docs/opencl-c.md lists them"));
            }
        }
        Ok(())
    }
}
