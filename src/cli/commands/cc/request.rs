//! nvcc's command line.

use crate::cli::commands::options::{PER_THREAD_STREAMS, find_device};
use crate::{ComputeCapability, Error, Result};
use fermisim_toolchain::BuildOptions;
use fermisim_toolchain::compiler::{Language, Targets};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// The kind of file that the command is asked to make.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Goal {
    #[default]
    Program,
    Object,
    Archive,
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
    pub build: BuildOptions,
    architectures: BTreeSet<ComputeCapability>,
    real_architectures: BTreeSet<ComputeCapability>,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    /// `-flag VALUE` or `-flag=VALUE`; one letter may have it joined on.
    Value,
    /// A flag that takes several values, with commas between them.
    List,
}
use Takes::{List, Nothing, Value};

/// Each flag's short and long name.
const FLAGS: &[(&str, &str, Takes)] = &[
    ("c", "compile", Nothing),
    ("link", "link", Nothing),
    ("lib", "lib", Nothing),
    ("ptx", "ptx", Nothing),
    ("cubin", "cubin", Nothing),
    ("fatbin", "fatbin", Nothing),
    ("E", "preprocess", Nothing),
    ("M", "generate-dependencies", Nothing),
    ("MM", "generate-nonsystem-dependencies", Nothing),
    ("MD", "generate-dependencies-with-compile", Nothing),
    ("MMD", "generate-nonsystem-dependencies-with-compile", Nothing),
    ("MP", "generate-dependency-targets", Nothing),
    ("MF", "dependency-output", Value),
    ("MT", "dependency-target-name", Value),
    ("h", "help", Nothing),
    ("V", "version", Nothing),
    ("o", "output-file", Value),
    ("odir", "output-directory", Value),
    ("x", "x", Value),
    ("I", "include-path", List),
    ("isystem", "system-include", List),
    ("include", "pre-include", List),
    ("D", "define-macro", Value),
    ("U", "undefine-macro", List),
    ("l", "library", List),
    ("L", "library-path", List),
    ("shared", "shared", Nothing),
    ("O", "optimize", Value),
    ("g", "debug", Nothing),
    ("pg", "profile", Nothing),
    ("w", "disable-warnings", Nothing),
    ("m", "machine", Value),
    ("std", "std", Value),
    ("Xcompiler", "compiler-options", List),
    ("Xlinker", "linker-options", List),
    ("Xptxas", "ptxas-options", List),
    ("arch", "gpu-architecture", Value),
    ("arch", "gpu-name", Value),
    ("code", "gpu-code", List),
    ("gencode", "generate-code", Value),
    ("maxrregcount", "maxrregcount", Value),
    ("use_fast_math", "use_fast_math", Nothing),
    ("use_fast_math", "use-fast-math", Nothing),
    ("ftz", "ftz", Value),
    ("prec-div", "prec-div", Value),
    ("prec-sqrt", "prec-sqrt", Value),
    ("fmad", "fmad", Value),
    ("default-stream", "default-stream", Value),
    ("res-usage", "resource-usage", Nothing),
    ("rdc", "relocatable-device-code", Value),
    ("dc", "device-c", Nothing),
    ("dlink", "device-link", Nothing),
    ("device", "device", Value),
    ("clang", "clang", Value),
    ("toolkit", "toolkit", Value),
];

/// Flags that ask for what is always so, or are about tools that are not run.
const WITHOUT_EFFECT: &[(&str, &str, Takes)] = &[
    ("G", "device-debug", Nothing),
    ("G0", "G0", Nothing),
    ("lineinfo", "generate-line-info", Nothing),
    ("v", "verbose", Nothing),
    ("keep", "keep", Nothing),
    ("keep-dir", "keep-dir", Value),
    ("save-temps", "save-temps", Nothing),
    ("ccbin", "compiler-bindir", Value),
    ("cudart", "cudart", Value),
    ("t", "threads", Value),
    ("Xopencc", "opencc-options", Value),
    ("Xcudafe", "Xcudafe", Value),
    ("Xfatbin", "Xfatbin", Value),
    ("Werror", "Werror", Value),
    ("host-compilation", "host-compilation", Value),
    ("pthread", "pthread", Nothing),
    ("expt-relaxed-constexpr", "expt-relaxed-constexpr", Nothing),
    ("expt-extended-lambda", "expt-extended-lambda", Nothing),
    ("extended-lambda", "extended-lambda", Nothing),
    ("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", Nothing),
    ("Wno-deprecated-declarations", "Wno-deprecated-declarations", Nothing),
    ("forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Nothing),
];

/// The flag that `word` is, and the value that it holds.
fn identify(word: &str) -> Result<(&'static str, Takes, Option<&str>)> {
    let all = || FLAGS.iter().chain(WITHOUT_EFFECT);
    let bare = word.trim_start_matches('-');
    let (name, value) = bare.split_once('=').map_or((bare, None), |(a, b)| (a, Some(b)));
    let named = all().find(|(short, long, _)| name == *short || name == *long);
    if let Some(&(short, _, takes)) = named.filter(|flag| flag.2 != Nothing || value.is_none()) {
        return Ok((short, takes, value));
    }
    let joined = word.get(1..2).filter(|letter| match *letter {
        "O" | "m" => word[2..].parse::<u8>().is_ok(),
        _ => "IDULl".contains(letter),
    });
    match all().find(|(short, ..)| Some(*short) == joined) {
        Some(&(short, _, takes)) => Ok((short, takes, Some(&word[2..]))),
        None => Err(Error::input(format!("`fermisim cc` has no flag `{word}`"))
            .help(fermisim_isa::did_you_mean(word, all().map(|(short, ..)| format!("-{short}"))))
            .hint("see `fermisim cc --help`; the host compiler's flags go after `-Xcompiler`")),
    }
}

impl Request {
    pub fn parse(words: &[String]) -> Result<Self> {
        let (mut request, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                request.inputs.extend((!word.is_empty()).then(|| word.into()));
                continue;
            }
            // A bare `-O` is gcc's `-O1`.
            let (flag, takes, joined) = identify(if word == "-O" { "-O1" } else { word })?;
            if takes == Nothing {
                request.switch_on(flag)?;
                continue;
            }
            let value = joined.or_else(|| words.next().map(String::as_str));
            let value = value.ok_or_else(|| Error::input(format!("`{word}` needs a value")))?;
            match takes {
                List => items(value).try_for_each(|item| request.set(flag, item))?,
                _ => request.set(flag, value)?,
            }
        }
        request.choose_targets();
        Ok(request)
    }

    fn switch_on(&mut self, flag: &str) -> Result<()> {
        self.rules.without_system_headers |= flag.starts_with("MM");
        match flag {
            "link" => self.goal = Goal::Program,
            "c" if self.goal == Goal::Program => self.goal = Goal::Object,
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
            "use_fast_math" => self.build.fast_math = true,
            "res-usage" => self.shows_resources = true,
            "dc" | "dlink" => return Err(no_separate_compilation(flag)),
            _ => {}
        }
        Ok(())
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
            "std" => build.flags.push(format!("-std={}", value.replacen("c++", "gnu++", 1))),
            "Xcompiler" => build.host_flags.extend(words()),
            "Xlinker" => build.link_flags.extend(words().map(|word| format!("-Wl,{word}"))),
            "Xptxas" => words().try_for_each(|word| self.set_for_assembler(&word))?,
            "arch" if matches!(value, "native" | "all" | "all-major") => {}
            "arch" => self.architectures.extend([architecture(value)?]),
            "code" => self.real_architectures.extend([architecture(value)?]),
            "gencode" => {
                let name = items(value).find_map(|item| item.strip_prefix("arch="));
                let name = name.ok_or_else(|| invalid("`arch=compute_NN,code=sm_NN`"))?;
                self.architectures.insert(architecture(name)?);
            }
            "device" => self.architectures.extend([find_device(value)?.reported_capability()]),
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
            "rdc" if truth()? => return Err(no_separate_compilation("rdc=true")),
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
            _ => return Err(Error::input(format!("`-Xptxas {word}` is not supported"))),
        }
        Ok(())
    }

    fn choose_targets(&mut self) {
        if self.architectures.is_empty() {
            self.architectures.extend(self.real_architectures.first());
        }
        self.build.capability = self.architectures.last().copied().unwrap_or(self.build.capability);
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

/// The capability of `sm_13` or `compute_13`. Those after Fermi are compiled as Fermi.
fn architecture(name: &str) -> Result<ComputeCapability> {
    let digits = name.strip_prefix("sm_").or(name.strip_prefix("compute_"));
    match digits.and_then(|digits| digits.trim_end_matches(['a', 'f']).parse::<u16>().ok()) {
        Some(number @ 10..=13) => Ok(ComputeCapability::new(1, number as u8 - 10)),
        Some(20..) => Ok(ComputeCapability::new(2, 0)),
        _ => Err(Error::input(format!("`{name}` is not an architecture"))
            .hint("write one such as `sm_13` or `compute_20`")),
    }
}

fn no_separate_compilation(flag: &str) -> Error {
    Error::input(format!("`-{flag}` is not supported: device code cannot be linked"))
        .hint("include a device function's source where it is called, and compile with `-c`")
}
