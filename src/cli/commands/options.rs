//! Options that several commands share.

use crate::cli::terminal;
use crate::files::{default_device, find_device};
use crate::replay::Recording;
use crate::workload::build_options;
use crate::{Device, Error, Gpu, Launches, Options, Result, Simd};
use clap::Args;
use fermisim_toolchain::{BuildOptions, Variables};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// The macro that gives each host thread a default stream of its own.
pub const PER_THREAD_STREAMS: &str = "CUDA_API_PER_THREAD_DEFAULT_STREAM=1";

#[derive(Args)]
pub struct DeviceOptions {
    /// A board (see `fermisim devices`) or a device file [default: FERMISIM_DEVICE, else gtx480]
    #[arg(short, long, value_name = "NAME|FILE.toml")]
    pub device: Option<String>,
    /// Change a parameter of the device, as in `--set registers=16384`; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

pub fn split_pair<'a>(text: &'a str, flag: &str, example: &str) -> Result<(&'a str, &'a str)> {
    let malformed = || {
        Error::input(format!("`{flag} {text}` has no `=`"))
            .help(format!("write `{flag} {example}`"))
    };
    text.split_once('=').ok_or_else(malformed)
}

pub fn apply_settings(mut device: Device, settings: &[String]) -> Result<Device> {
    for setting in settings {
        let (key, value) = split_pair(setting, "--set", "registers=16384")?;
        device.set(key, value)?;
    }
    Ok(device)
}

impl DeviceOptions {
    pub fn resolve(&self) -> Result<Device> {
        apply_settings(find_device(&self.device.clone().unwrap_or_else(default_device))?, &self.set)
    }
}

#[derive(Args)]
pub struct EngineOptions {
    /// Threads to simulate with, at most; it changes no result [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Time only a part of a long run, and estimate the rest; all values are still computed
    #[arg(long)]
    pub sample: bool,
    /// Time only these launches, as in `3,10..12,scan,reduce:2`; the others still compute their values
    #[arg(long, value_name = "LIST")]
    pub kernels: Option<Launches>,
    /// Stop and fail once kernels have run for this many shader cycles in all, with the figures so far
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    /// The same, once they have issued this many warp instructions
    #[arg(long, value_name = "N")]
    pub max_instructions: Option<u64>,
    /// Spill to local memory above this many registers a thread
    #[arg(long, value_name = "N")]
    pub maxrregcount: Option<u32>,
    /// scalar, portable, avx2 or avx512; it changes no result [default: the best there is]
    #[arg(long, value_name = "LEVEL", env = "FERMISIM_SIMD")]
    pub simd: Option<Simd>,
    /// Take the plain path through an SM; it changes no result
    #[arg(long, hide = true)]
    pub no_shortcuts: bool,
    /// Start as many threads as `--jobs` says, even on fewer cores
    #[arg(long, hide = true)]
    pub exceed_cores: bool,
}

impl EngineOptions {
    pub fn resolve(&self) -> Options {
        let mut options = Options::default();
        options.jobs = self.jobs.map_or(options.jobs, usize::from);
        options.sample = self.sample;
        (options.kernels, options.max_instructions) = (self.kernels.clone(), self.max_instructions);
        options.simd = self.simd.unwrap_or(options.simd);
        (options.max_cycles, options.max_registers) = (self.max_cycles, self.maxrregcount);
        (options.no_shortcuts, options.exceed_cores) = (self.no_shortcuts, self.exceed_cores);
        options
    }
}

#[derive(Args, Clone)]
pub struct CompileOptions {
    /// The compiler [default: FERMISIM_CLANG, else `clang`, else the newest `clang-N` on PATH]
    #[arg(long, value_name = "PATH", help_heading = COMPILING)]
    clang: Option<PathBuf>,
    /// A libclc for functions beyond OpenCL C 1.2: nvptx64--nvidiacl.bc or its folder [default: FERMISIM_LIBCLC]
    #[arg(long, value_name = "PATH", help_heading = COMPILING)]
    libclc: Option<PathBuf>,
    /// Look for headers in this folder
    #[arg(short = 'I', long = "include-path", value_name = "FOLDER", help_heading = COMPILING)]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', long = "define-macro", value_name = "NAME[=VALUE]", help_heading = COMPILING)]
    pub defines: Vec<String>,
    /// Use the fast, less exact math functions and division, and flush denormals to zero
    #[arg(long = "use_fast_math", aliases = ["use-fast-math", "fast-math"], help_heading = COMPILING)]
    fast_math: bool,
    /// Keep every variable and line of device code, for the debugger; kernels then take more cycles
    #[arg(short = 'G', long, help_heading = COMPILING)]
    device_debug: bool,
    /// Pass a flag to clang, as in `--clang-flag=-std=c++17`
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, help_heading = COMPILING)]
    clang_flag: Vec<String>,
}

const COMPILING: &str = "Compiling source files";

impl CompileOptions {
    pub fn resolve(&self, device: &Device) -> BuildOptions {
        let mut options = build_options(device);
        options.defines.extend_from_slice(&self.defines);
        BuildOptions {
            clang: self.clang.clone(),
            libclc: self.libclc.clone(),
            include_dirs: self.include_dirs.clone(),
            fast_math: self.fast_math,
            variables: if self.device_debug { Variables::Kept } else { Variables::Unnamed },
            flags: self.clang_flag.clone(),
            ..options
        }
    }
}

// The options for building a host program, on top of those for device code.
#[derive(Args, Clone)]
pub struct ProgramOptions {
    #[command(flatten)]
    pub compile: CompileOptions,
    /// Link with this library
    #[arg(short = 'l', long = "library", value_name = "NAME", help_heading = COMPILING)]
    libraries: Vec<String>,
    /// Look for libraries in this folder
    #[arg(short = 'L', long = "library-path", value_name = "FOLDER", help_heading = COMPILING)]
    library_dirs: Vec<String>,
    /// Pass flags, separated by commas, to clang for host code and linking
    #[arg(long = "Xcompiler", alias = "compiler-options", value_name = "FLAGS")]
    #[arg(value_delimiter = ',', allow_hyphen_values = true, help_heading = COMPILING)]
    host_flags: Vec<String>,
    /// Compile plain C and C++ with this compiler, or with the one in this folder [default: clang]
    #[arg(long, alias = "compiler-bindir", value_name = "PATH", help_heading = COMPILING)]
    ccbin: Option<PathBuf>,
    /// Link device code across files
    #[arg(long, alias = "relocatable-device-code", value_name = "BOOL", help_heading = COMPILING)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    rdc: Option<bool>,
    /// Whether stream 0 is shared, or each host thread's own
    #[arg(long, value_parser = ["legacy", "per-thread"], value_name = "KIND", help_heading = COMPILING)]
    default_stream: Option<String>,
}

/// The compiler that `-ccbin` names. Makefiles often name one that only their author had.
pub fn host_compiler(name: &Path) -> Option<PathBuf> {
    let found = fermisim_toolchain::compiler::find_host_compiler(name);
    if found.is_none() {
        let name = name.display();
        terminal::warn(&format!(
            "warning: there is no host compiler at `{name}`, so clang is used"
        ));
    }
    found
}

impl ProgramOptions {
    pub fn resolve(&self, device: &Device) -> BuildOptions {
        let mut options = self.compile.resolve(device);
        if self.default_stream.as_deref() == Some("per-thread") {
            options.defines.push(PER_THREAD_STREAMS.into());
        }
        options.host_compiler = self.ccbin.as_deref().and_then(host_compiler);
        options.relocatable = self.rdc == Some(true);
        options.host_flags = self.host_flags.clone();
        options.link_flags.extend(self.library_dirs.iter().map(|folder| format!("-L{folder}")));
        options.link_flags.extend(self.libraries.iter().map(|name| format!("-l{name}")));
        options
    }
}

// The options that need computed values, and so do not apply to a replay.
#[derive(Args)]
pub struct RunOptions {
    /// Compute values alone, with no timing
    #[arg(long)]
    pub functional: bool,
    /// Write a trace, which `fermisim replay` can time on any device
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl RunOptions {
    pub fn start_recording(&self, gpu: &mut Gpu) -> Result<Option<Recording>> {
        self.record.as_deref().map(|path| Recording::start(gpu, path)).transpose()
    }
}
