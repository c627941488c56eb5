//! nvcc's command line.

use super::flags::{self, Takes};
use crate::cli::commands::options::{PER_THREAD_STREAMS, host_compiler};
use crate::files::{default_device, find_device};
use crate::{ComputeCapability, Error, Result};
use fermisim_toolchain::BuildOptions;
use fermisim_toolchain::Variables;
use fermisim_toolchain::compiler::{AFTER_FERMI, FERMI, Language, Targets};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// The kind of file that the command is asked to make.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Goal {
    #[default]
    Program,
    Object,
    Archive,
    DeviceLink,
    Ptx,
    Cubin,
    FatBinary,
    Preprocessed,
    Dependencies,
    Toolkit,
    Help,
    Version,
}

/// How to write rules for `make`.
#[derive(Default)]
pub struct Rules {
    pub while_compiling: bool,
    pub without_system_headers: bool,
    pub with_phony_targets: bool,
    pub file: Option<PathBuf>,
    pub target: Option<String>,
}

#[derive(Default)]
pub struct Request {
    pub goal: Goal,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub output_folder: PathBuf,
    pub rules: Rules,
    pub shows_resources: bool,
    pub is_verbose: bool,
    /// Whether to run the program once it is built, and with what.
    pub runs: bool,
    pub run_arguments: Vec<String>,
    pub build: BuildOptions,
    links_device_code: bool,
    device: Option<String>,
    architectures: BTreeSet<ComputeCapability>,
    real_architectures: BTreeSet<ComputeCapability>,
}

impl Request {
    pub fn parse(words: &[String]) -> Result<Self> {
        let words = flags::expand(words.to_vec(), 0)?;
        let is_forwarding = |word: &String| {
            matches!(flags::identify(word), Some(("forward-unknown-to-host-compiler", ..)))
        };
        let forwards_unknown = words.iter().any(is_forwarding);
        let (mut request, mut words) =
            (Self::default(), words.iter().map(String::as_str).peekable());
        while let Some(word) = words.next() {
            // A bare `-O` is gcc's `-O1`.
            match flags::identify(if word == "-O" { "-O1" } else { word }) {
                Some((flag, Takes::Nothing, _)) => request.switch_on(flag),
                Some(("Werror", _, None)) => {
                    words.next_if(|kinds| items(kinds).all(|k| flags::WARNING_KINDS.contains(&k)));
                }
                Some((flag, takes, joined)) => {
                    let value = joined.or_else(|| words.next());
                    let value = value.ok_or_else(|| flags::needs_value(word))?;
                    match takes {
                        Takes::List => items(value).try_for_each(|item| request.set(flag, item))?,
                        _ => request.set(flag, value)?,
                    }
                }
                None if word.is_empty() => {}
                None if !word.starts_with('-') => request.inputs.push(word.into()),
                None if forwards_unknown || flags::is_host_flag(word) => request.add_for_host(word),
                None => return Err(flags::unknown(word)),
            }
        }
        request.choose_goal()?;
        request.choose_targets();
        Ok(request)
    }

    /// The file to make, which is called `default` unless `-o` names it.
    pub fn output_or(&self, default: &str) -> PathBuf {
        self.output.clone().unwrap_or(self.output_folder.join(default))
    }

    /// Whether the code is for a board with the features of later chips, where it cannot be for both
    /// that and Fermi.
    pub fn prefers_later(&self) -> Result<bool> {
        let may_be_later = self.architectures.last().is_none_or(|&newest| newest == AFTER_FERMI);
        let device = || find_device(&self.device.clone().unwrap_or_else(default_device));
        Ok(may_be_later && device()?.reported_capability().major() > 2)
    }

    fn add_for_host(&mut self, flag: &str) {
        // The place of a linker's flag among the libraries matters.
        match flag.starts_with("-Wl,") {
            true => self.build.link_flags.push(flag.into()),
            false => self.build.host_flags.push(flag.into()),
        }
    }

    fn switch_on(&mut self, flag: &str) {
        self.build.relocatable |= flag == "dc";
        self.rules.without_system_headers |= flag.starts_with("MM");
        match flag {
            "link" => self.goal = Goal::Program,
            "c" | "dc" | "dw" if self.goal == Goal::Program => self.goal = Goal::Object,
            "lib" => self.goal = Goal::Archive,
            "ptx" => self.goal = Goal::Ptx,
            "cubin" => self.goal = Goal::Cubin,
            "fatbin" => self.goal = Goal::FatBinary,
            "E" => self.goal = Goal::Preprocessed,
            "M" | "MM" => self.goal = Goal::Dependencies,
            "h" => self.goal = Goal::Help,
            "V" => self.goal = Goal::Version,
            "MD" | "MMD" => self.rules.while_compiling = true,
            "MP" => self.rules.with_phony_targets = true,
            "shared" => self.build.link_flags.push("-shared".into()),
            "w" => self.build.flags.push("-w".into()),
            "g" | "pg" => self.build.host_flags.push(format!("-{flag}")),
            "G" | "G0" => self.build.variables = Variables::Kept,
            "lineinfo" => self.build.variables = self.build.variables.max(Variables::Described),
            "use_fast_math" => self.build.fast_math = true,
            "res-usage" => self.shows_resources = true,
            "dlink" => (self.links_device_code, self.build.relocatable) = (true, true),
            "v" => self.is_verbose = true,
            "run" => self.runs = true,
            _ => {}
        }
    }

    fn set(&mut self, flag: &str, value: &str) -> Result<()> {
        let build = &mut self.build;
        let invalid =
            |expected: &str| Error::input(format!("`-{flag}` takes {expected}, not `{value}`"));
        let truth = || value.parse::<bool>().map_err(|_| invalid("`true` or `false`"));
        let words = || value.split_whitespace().map(String::from);
        match flag {
            "o" => self.output = Some(value.into()),
            "odir" => self.output_folder = value.into(),
            "MF" => self.rules.file = Some(value.into()),
            "MT" => self.rules.target = Some(value.into()),
            "x" => {
                build.language =
                    Some(Language::named(value).ok_or_else(|| invalid("c, c++ or cu"))?)
            }
            "I" => build.include_dirs.push(value.into()),
            "D" => build.defines.extend(definitions(value)),
            "U" | "isystem" | "include" => build.flags.extend([format!("-{flag}"), value.into()]),
            "l" | "L" => build.link_flags.push(format!("-{flag}{value}")),
            "O" => build.host_flags.push(format!("-O{value}")),
            "m" if value != "64" => return Err(invalid("64 alone")),
            // As far as old programs use them, the standards before C++14 are subsets of it.
            "std" if ["c++98", "c++03", "c++0x", "c++11"].contains(&value) => {}
            // Older clangs know C++23 only by its working name.
            "std" if value == "c++23" => build.flags.push("-std=gnu++2b".into()),
            "std" => build.flags.push(format!("-std={}", value.replacen("c++", "gnu++", 1))),
            "ccbin" => build.host_compiler = host_compiler(value.trim_matches('"').as_ref()),
            "Xcompiler" => host_flags(value).iter().for_each(|flag| self.add_for_host(flag)),
            "run-args" => self.run_arguments.extend(words()),
            "Xlinker" => build.link_flags.extend(words().map(|word| format!("-Wl,{word}"))),
            "Xptxas" => words().try_for_each(|word| self.set_for_assembler(&word))?,
            "arch" if matches!(value, "native" | "all" | "all-major") => {}
            "arch" => self.architectures.extend([architecture(value)?]),
            "code" => self.real_architectures.extend([architecture(value)?]),
            // CMake's `native`, if the default board is a real one.
            "gencode" if value == "arch=compute_20,code=[sm_20]" => {
                self.architectures.insert(AFTER_FERMI);
            }
            "gencode" => {
                let name = items(value).find_map(|item| item.strip_prefix("arch="));
                let name = name.ok_or_else(|| invalid("`arch=compute_NN,code=sm_NN`"))?;
                self.architectures.insert(architecture(name)?);
            }
            "device" => {
                let capability = find_device(value)?.reported_capability();
                self.device = Some(value.into());
                self.architectures.insert(if capability.major() > 2 {
                    AFTER_FERMI
                } else {
                    capability.min(FERMI)
                });
            }
            "maxrregcount" => {
                let limit = value.parse().map_err(|_| invalid("a number"))?;
                build.max_registers = (limit > 0).then_some(limit);
            }
            "default-stream" if value == "per-thread" => {
                build.defines.push(PER_THREAD_STREAMS.into())
            }
            "default-stream" if !matches!(value, "legacy" | "null") => {
                return Err(invalid("`legacy` or `per-thread`"));
            }
            "ftz" => build.flush_to_zero = Some(truth()?),
            "prec-div" => build.approximate_division = Some(!truth()?),
            "prec-sqrt" => build.approximate_root = Some(!truth()?),
            "fmad" => build.contract = truth()?,
            "rdc" => build.relocatable = truth()?,
            "clang" => build.clang = Some(value.into()),
            "toolkit" => (self.goal, self.output) = (Goal::Toolkit, Some(value.into())),
            _ => {}
        }
        Ok(())
    }

    fn set_for_assembler(&mut self, word: &str) -> Result<()> {
        let bare = word.trim_start_matches('-');
        match bare.split_once('=').unwrap_or((bare, "")) {
            ("v" | "verbose", "") => self.shows_resources = true,
            ("maxrregcount", limit) => self.set("maxrregcount", limit)?,
            ("dlcm" | "def-load-cache", mode @ ("ca" | "cg")) => {
                self.build.bypass_l1 = mode == "cg"
            }
            ("O0" | "O1" | "O2" | "O3" | "O4" | "w" | "mem" | "abi" | "opt-level", _) => {}
            ("Werror" | "disable-warnings" | "allow-expensive-optimizations" | "lineinfo", _) => {}
            (name, _) if name.starts_with("warn") => {}
            _ => return Err(Error::input(format!("`-Xptxas {word}` is not supported"))),
        }
        Ok(())
    }

    fn choose_goal(&mut self) -> Result<()> {
        match (self.links_device_code, self.goal) {
            (true, Goal::Program | Goal::Object) => self.goal = Goal::DeviceLink,
            (true, Goal::Ptx | Goal::Cubin | Goal::FatBinary) => {
                return Err(Error::input("`-dlink` makes only an object file")
                    .hint("for `cuModuleLoad`, include the files in one, and compile that"));
            }
            _ => {}
        }
        // Any program may come to be debugged. PTX is often made to be read, so it stays plain.
        if !matches!(self.goal, Goal::Ptx | Goal::Cubin) {
            self.build.variables = self.build.variables.max(Variables::Described);
        }
        Ok(())
    }

    fn choose_targets(&mut self) {
        if self.architectures.is_empty() {
            self.architectures.extend(self.real_architectures.first());
        }
        let newest = self.architectures.last().copied().unwrap_or(FERMI);
        self.build.capability = newest.min(FERMI);
        self.build.targets = match self.architectures.is_empty() {
            true => Targets::All,
            false => Targets::Also(self.architectures.iter().copied().collect()),
        };
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(|item| item.trim_matches(['"', '\\'])).filter(|item| !item.is_empty())
}

/// Splits as nvcc does: `-DA,B=1` is two macros, but a comma in a string or brackets is kept.
fn definitions(list: &str) -> Vec<String> {
    match list.contains(['"', '(', '{', '<', '\\']) {
        true => vec![list.replace("\\,", ",")],
        false => items(list).map(String::from).collect(),
    }
}

/// The flags in the value of `-Xcompiler`. A comma parts them, unless it is inside one, as in
/// `-Wl,-rpath,lib` or `-fsanitize=address,undefined`.
fn host_flags(list: &str) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for word in list.split_whitespace() {
        let first = flags.len();
        for item in items(word) {
            let is_open = |flag: &str| {
                ["-Wl", "-Wa", "-Wp"].contains(&flag.split(',').next().unwrap_or(flag))
                    || (flag.contains('=') && !item.starts_with('-'))
            };
            match flags[first..].last_mut() {
                Some(flag) if is_open(flag) => flag.extend([",", item]),
                _ => flags.push(item.into()),
            }
        }
    }
    flags
}

/// The capability that `sm_13` or `compute_13` is compiled as.
fn architecture(name: &str) -> Result<ComputeCapability> {
    let digits = ["sm_", "compute_", "lto_"].iter().find_map(|prefix| name.strip_prefix(prefix));
    match digits.and_then(|digits| digits.trim_end_matches(['a', 'f']).parse::<u16>().ok()) {
        Some(number @ 10..=13) => Ok(ComputeCapability::new(1, number as u8 - 10)),
        Some(20..30) => Ok(FERMI),
        Some(30..) => Ok(AFTER_FERMI),
        _ => Err(Error::input(format!("`{name}` is not an architecture"))
            .hint("write one such as `sm_13` or `compute_20`")),
    }
}
