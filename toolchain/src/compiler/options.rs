use super::Language;
use fermisim_isa::{ComputeCapability, Features, InstructionSet};
use std::path::{Path, PathBuf};

pub const FERMI: ComputeCapability = ComputeCapability::new(2, 0);
/// What every later architecture is compiled as.
pub const AFTER_FERMI: ComputeCapability = ComputeCapability::new(7, 0);

/// The capabilities for which an object file carries PTX, besides its first.
#[derive(Clone, Debug, Hash)]
pub enum Targets {
    /// Those that the user has named. One after Fermi brings Fermi with it, if that compiles.
    Also(Vec<ComputeCapability>),
    /// Every capability that the source compiles for.
    All,
}

/// What device code tells a debugger of its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variables {
    Unnamed,
    /// Where they are, as far as the optimiser keeps them. The code is the same.
    Described,
    /// As nvcc's `-G`: all are kept, and lines run in order.
    Kept,
}

/// How to compile and link.
#[derive(Clone, Debug, Hash)]
pub struct BuildOptions {
    /// The compiler, if it is not to be looked for.
    pub clang: Option<PathBuf>,
    /// The compiler of plain C and C++, if it is not to be clang.
    pub host_compiler: Option<PathBuf>,
    /// A libclc, for functions beyond OpenCL C 1.2: its bitcode, or the folder of that.
    pub libclc: Option<PathBuf>,
    /// The device to compile for.
    pub capability: ComputeCapability,
    /// Its generation, if it is a Radeon. That decides which extensions OpenCL C sees.
    pub radeon: Option<InstructionSet>,
    pub targets: Targets,
    /// As nvcc's `-rdc=true`: device code may use what other files define.
    pub relocatable: bool,
    /// The language of every source file, in place of the one that its suffix implies.
    pub language: Option<Language>,
    pub include_dirs: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// As nvcc's `--use_fast_math`. It is the default of the next three.
    pub fast_math: bool,
    pub flush_to_zero: Option<bool>,
    pub approximate_division: Option<bool>,
    pub approximate_root: Option<bool>,
    /// Fuse multiplications with additions, on the device.
    pub contract: bool,
    /// As nvcc's `-maxrregcount`. This and the next are carried in the PTX.
    pub max_registers: Option<u32>,
    /// As ptxas's `-dlcm=cg`.
    pub bypass_l1: bool,
    pub variables: Variables,
    /// For `--check memory`: kernels tell when they use a variable that they have not set, and host
    /// code has line numbers.
    pub is_checked: bool,
    /// More flags for clang, for host and device code alike.
    pub flags: Vec<String>,
    /// More flags for host code.
    pub host_flags: Vec<String>,
    /// More flags for linking, such as `-lpng` and `-L/opt/lib`.
    pub link_flags: Vec<String>,
}

impl Default for BuildOptions {
    fn default() -> Self {
        Self {
            clang: None,
            host_compiler: None,
            libclc: None,
            capability: FERMI,
            radeon: None,
            targets: Targets::Also(Vec::new()),
            relocatable: false,
            language: None,
            include_dirs: Vec::new(),
            defines: Vec::new(),
            fast_math: false,
            flush_to_zero: None,
            approximate_division: None,
            approximate_root: None,
            contract: true,
            max_registers: None,
            bypass_l1: false,
            variables: Variables::Unnamed,
            is_checked: false,
            flags: Vec::new(),
            host_flags: Vec::new(),
            link_flags: Vec::new(),
        }
    }
}

impl BuildOptions {
    /// What the device to compile for can do.
    pub(crate) fn features(&self) -> Features {
        self.radeon.map_or_else(|| Features::of(self.capability), Features::of_radeon)
    }

    /// Whether the code is for chips after Fermi and for Fermi, so that either may fail to compile.
    pub(super) fn has_fallback(&self) -> bool {
        match &self.targets {
            Targets::Also(named) => named.contains(&AFTER_FERMI),
            Targets::All => true,
        }
    }

    /// Whether a file that does not compile for `capability` is an error, whatever else it suits.
    pub(super) fn requires(&self, capability: ComputeCapability) -> bool {
        let is_named = matches!(&self.targets, Targets::Also(named) if named.contains(&capability));
        !self.has_fallback() || (is_named && capability <= FERMI)
    }

    /// For the kernels that the program of these `inputs` builds as it runs. The user's macros,
    /// folders and flags are for those only if there is no host source.
    pub fn for_run_time(&self, inputs: &[PathBuf]) -> Self {
        let mut options = self.clone();
        if inputs.first().is_some_and(|first| super::is_buildable(first, self)) {
            (options.defines, options.include_dirs, options.flags) = Default::default();
        }
        options
    }

    /// `None` for an object file, a library or anything else that is not source code.
    pub fn language_of(&self, path: &Path) -> Option<Language> {
        if is_compiled(path) { None } else { self.language.or_else(|| Language::of(path)) }
    }
}

/// Whether `path` is named as an object file or a library is.
pub fn is_compiled(path: &Path) -> bool {
    let suffix = path.extension().and_then(|suffix| suffix.to_str());
    matches!(suffix, Some("o" | "obj" | "a" | "so" | "cu_o" | "cpp_o" | "c_o"))
        || path.file_name().is_some_and(|name| name.to_string_lossy().contains(".so."))
}
