//! The flags that make clang accept and compile code as nvcc and gcc did around 2010.

use super::{BuildOptions, Variables, headers};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Cuda,
    Cpp,
    C,
}

impl Language {
    /// The language that `-x NAME` means to nvcc or to clang.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "cu" | "cuda" => Some(Self::Cuda),
            "c++" => Some(Self::Cpp),
            "c" => Some(Self::C),
            _ => None,
        }
    }

    pub fn of(path: &Path) -> Option<Self> {
        let suffix = path.extension()?.to_str()?;
        // By old custom, a capital C alone means C++.
        match if suffix == "C" { "cpp".into() } else { suffix.to_lowercase() }.as_str() {
            "cu" => Some(Self::Cuda),
            "cpp" | "cc" | "cxx" => Some(Self::Cpp),
            "c" => Some(Self::C),
            _ => None,
        }
    }
}

const EVERYWHERE: &[&str] = &[
    "-Qunused-arguments",
    "-Wno-unknown-warning-option",
    "-fno-crash-diagnostics",
    "-fno-strict-aliasing",
    "-fdebug-compilation-dir=.",
    // nvcc warned of a variable that is used before it is set, but built the program.
    "-Wuninitialized",
    "-Wno-uninitialized-const-reference",
    "-Wno-sometimes-uninitialized",
    "-Wno-error=uninitialized",
    // gcc showed none of these, and they would bury a program's output.
    "-Wno-parentheses",
    "-Wno-shift-op-parentheses",
    "-Wno-implicit-const-int-float-conversion",
    "-Wno-switch",
    "-Wno-unused-value",
    "-Wno-unused-result",
    "-Wno-format-security",
];

/// gcc takes these too.
pub(super) const OLD_C: &[&str] = &[
    "-std=gnu11",
    "-fgnu89-inline",
    "-fcommon",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
];

const OLD_C_FOR_CLANG: &[&str] = &[
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-type",
    "-Wno-error=return-mismatch",
    "-Wno-deprecated-non-prototype",
];

const OLD_CPP: &[&str] = &[
    // C++17's library has names, such as `data` and `byte`, that old programs use for their own.
    "-std=gnu++14",
    "-Wno-c++17-extensions",
    // Nor does the library warn of what C++11 has deprecated, such as `std::binary_function`.
    "-U__DEPRECATED",
    // Falling off the end of a function that should return a value just returns.
    "-fno-strict-return",
    "-Wno-c++11-narrowing",
    "-Wno-static-float-init",
    "-Wno-register",
    "-Wno-deprecated-register",
    "-Wno-writable-strings",
    "-Wno-reserved-user-defined-literal",
    "-Wno-dynamic-exception-spec",
    "-Wno-vla-cxx-extension",
    "-Wno-error=non-pod-varargs",
    "-Wno-error=address-of-temporary",
    "-Wno-error=enum-constexpr-conversion",
    "-Wno-error=missing-template-arg-list-after-template-kw",
];

const CUDA: &[&str] = &[
    "--cuda-gpu-arch=sm_20",
    "-nocudainc",
    "-nocudalib",
    // An installed toolkit would choose the PTX version and the way to launch, or refuse sm_20.
    "--cuda-path=/nonexistent",
    // Launch through `__cudaPushCallConfiguration` and `cudaLaunchKernel`.
    "-Xclang",
    "-target-sdk-version=10.1",
    "-D__CUDACC__",
    "-D__NVCC__",
];

/// Libraries ask for nvcc's version before they use `__syncwarp` and `half`. A later one would
/// have them include headers that we lack.
const NVCC_FOR_VOLTA: &[&str] =
    &["-D__CUDACC_VER_MAJOR__=10", "-D__CUDACC_VER_MINOR__=2", "-D__CUDACC_VER_BUILD__=0"];

const HOST: &[&str] = &[
    "-O2",
    "-fPIC",
    "-ffp-contract=off",
    "-pthread",
    // nvcc left host code unoptimised, so programs count on overflow wrapping and on null `this`.
    "-fwrapv",
    "-fno-delete-null-pointer-checks",
    "-fno-finite-loops",
];

const DEVICE_CODE: &[&str] = &[
    "-O3",
    "-gline-directives-only",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    // An endless loop spins, an access through null faults, and a cast out of range clamps. clang
    // would take them for impossible, and drop the code that leads there.
    "-fno-finite-loops",
    "-fno-delete-null-pointer-checks",
    "-fno-strict-float-cast-overflow",
    // Inline all that can be: cc 1.x has no generic addresses to pass to a function.
    "-mllvm",
    "-inline-threshold=1000000",
    // nvcc unrolled small loops of known length, and others only under `#pragma unroll`.
    "-mllvm",
    "-unroll-runtime=false",
];

/// A command line for clang.
#[derive(Clone, Default, Hash)]
pub struct Flags(pub Vec<OsString>);

impl Flags {
    pub fn add(&mut self, flags: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.0.extend(flags.into_iter().map(|flag| flag.as_ref().to_owned()));
        self
    }

    pub fn add_with(&mut self, flag: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.add([flag]).add([value])
    }

    /// The user's include folders and macros.
    pub fn add_preprocessor(&mut self, options: &BuildOptions) -> &mut Self {
        for folder in &options.include_dirs {
            self.add_with("-I", folder);
        }
        for define in &options.defines {
            self.add_with("-D", define);
        }
        self
    }

    fn common(language: Language, options: &BuildOptions, headers: &Path) -> Self {
        let mut flags = Self::default();
        match language {
            Language::C => flags.add(["-x", "c"]).add(OLD_C).add(OLD_C_FOR_CLANG),
            Language::Cpp => flags.add(["-x", "c++"]).add(OLD_CPP),
            Language::Cuda => flags.add(["-x", "cuda"]).add(OLD_CPP).add(CUDA),
        };
        if language == Language::Cuda {
            flags.add_with("-include", headers.join(headers::PRELUDE));
            flags.add(options.fast_math.then_some("-D__USE_FAST_MATH__"));
            let has_version = options.defines.iter().any(|name| name.starts_with("__CUDACC_VER"));
            if options.capability.major() >= 7 && !has_version {
                flags.add(NVCC_FOR_VOLTA);
            }
        }
        // First, as old SDKs carry their own copies of NVIDIA's headers.
        flags.add_with("-I", headers).add_with("-idirafter", headers.join(headers::FALLBACK));
        flags.add([format!("-fmacro-prefix-map={}=fermisim", headers.display())]);
        flags.add_preprocessor(options);
        flags
    }

    /// The user's own flags, less a standard of the other language.
    fn add_own(&mut self, language: Language, flags: &[String]) -> &mut Self {
        let applies = |flag: &&String| {
            !flag.starts_with("-std=") || flag.contains("++") == (language != Language::C)
        };
        self.add(flags.iter().filter(applies))
    }

    pub fn host(language: Language, options: &BuildOptions, headers: &Path) -> Self {
        let mut flags = Self::common(language, options, headers);
        flags
            .add(EVERYWHERE)
            .add(HOST)
            .add((language == Language::Cuda).then_some("--cuda-host-only"));
        if options.is_checked {
            flags.add(["-gdwarf-4", "-gline-tables-only"]);
        }
        flags.add_own(language, &options.flags).add_own(language, &options.host_flags);
        flags
    }

    pub fn device(options: &BuildOptions, headers: &Path) -> Self {
        let mut flags = Self::common(Language::Cuda, options, headers);
        // There was no `compute_21`: those chips ran the PTX of 2.0.
        let architecture = match [options.capability.major(), options.capability.minor()] {
            [2, _] => 200,
            [major, minor] => 100 * u32::from(major) + 10 * u32::from(minor),
        };
        flags.add(["--cuda-device-only"]).add_device_code(options);
        flags.add(["-U__CUDA_ARCH__", &format!("-D__CUDA_ARCH__={architecture}")]);
        let flushes = options.flush_to_zero.unwrap_or(options.fast_math);
        flags.add(flushes.then_some("-fgpu-flush-denormals-to-zero"));
        // nvcc's preprocessor is the host compiler's, so its macros reach device code too.
        let host_flags = Self::default().add(&options.host_flags).clone();
        for flag in ["-D", "-U", "-I", "-isystem", "-include"] {
            for value in host_flags.values(flag) {
                flags.add_with(flag, value);
            }
        }
        flags.add(options.host_flags.iter().filter(|f| f.starts_with("-std=") && f.contains("++")));
        flags.add_own(Language::Cuda, &options.flags);
        flags
    }

    /// How device code is optimised, in CUDA and OpenCL alike.
    pub fn add_device_code(&mut self, options: &BuildOptions) -> &mut Self {
        self.add(EVERYWHERE).add(DEVICE_CODE);
        self.add(options.is_checked.then_some("-fno-discard-value-names"));
        self.add([if options.contract { "-ffp-contract=fast" } else { "-ffp-contract=off" }]);
        if options.variables >= Variables::Described {
            self.add(["-Xclang", "-debug-info-kind=standalone"]);
        }
        if options.variables == Variables::Kept {
            // The code that ends lifetimes would be stepped through.
            self.add(["-Xclang", "-disable-lifetime-markers"]);
        }
        if options.approximate_division.unwrap_or(options.fast_math) {
            self.add(["-mllvm", "-nvptx-prec-divf32=0"]);
        }
        if options.approximate_root.unwrap_or(options.fast_math) {
            self.add(["-mllvm", "-nvptx-prec-sqrtf32=0"]);
        }
        self
    }

    pub fn language(&self) -> Option<Language> {
        Language::named(self.values("-x").first()?.to_str()?)
    }

    /// The values of a flag such as `-I`, joined to it or not.
    pub fn values(&self, flag: &str) -> Vec<PathBuf> {
        let (mut words, mut values) = (self.0.iter(), Vec::new());
        while let Some(word) = words.next() {
            match word.to_str().and_then(|word| word.strip_prefix(flag)) {
                Some("") => values.extend(words.next().map(PathBuf::from)),
                joined => values.extend(joined.map(PathBuf::from)),
            }
        }
        values
    }
}
