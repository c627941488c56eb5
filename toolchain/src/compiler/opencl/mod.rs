//! OpenCL C. Its built-in functions come from `prelude.h`, `images.h` and `library/`.

mod build_options;
mod library;
mod objects;
mod signature;

pub use objects::is_opencl_object;
pub use signature::{KernelArgument, Signature};

use super::cache::digest;
use super::dependencies::Reads;
use super::dialects::diagnostics::without_colour;
use super::flags::Flags;
use super::{BuildOptions, Toolchain, write};
use crate::{Error, Result};
use fermisim_isa::{ComputeCapability, Feature, Features};
use regex_lite::Regex;
use std::path::Path;
use std::sync::LazyLock;

const PRELUDE: &str = concat!(include_str!("prelude.h"), include_str!("images.h"));
/// With other triples, older clangs leave out the space that a parameter points to.
const TARGET: [&str; 5] = ["-x", "cl", "-target", "nvptx64-nvidia-nvcl", "-march=sm_20"];
const LANGUAGE: [&str; 8] = [
    "-cl-std=CL1.2",
    "-cl-kernel-arg-info",
    "-D__IMAGE_SUPPORT__=1",
    "-Wno-linker-warnings",
    "-D__ENDIAN_LITTLE__=1",
    "-D__OPENCL_VERSION__=120",
    "-Xclang",
    "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+cl_khr_3d_image_writes",
];
/// The most work-items in a dimension. `prelude.h` computes global IDs in 32 bits.
pub const MOST_WORK_ITEMS: u64 = 1 << 31;

impl Toolchain {
    /// The clang that compiles OpenCL C, and its flags.
    pub(super) fn for_opencl(&self, options: &BuildOptions) -> Result<(Self, Flags)> {
        let libclc = self.libclc(options)?;
        let toolchain = match &libclc {
            Some((file, stamp)) => self.reader_of(file, *stamp)?,
            None => self.clone(),
        };
        let mut flags = Flags::default();
        flags.add(TARGET).add(LANGUAGE).add_device_code(options);
        let features = options.features();
        let extensions = [
            (features.byte_stores, "BYTE_STORES"),
            (features.global_atomics, "GLOBAL_ATOMICS"),
            (features.shared_atomics, "LOCAL_ATOMICS"),
            (features.wide_shared_atomics, "INT64_ATOMICS"),
        ];
        flags.add(
            extensions.map(|(has, name)| format!("-D__FERMISIM_HAS_{name}={}", u8::from(has))),
        );
        let fill = |folder: &Path| write(&folder.join("prelude.h"), PRELUDE);
        flags.add_with("-include", self.cache.folder(&digest(&PRELUDE), fill)?.join("prelude.h"));
        if !features.doubles {
            flags.add(["-Xclang", "-cl-ext=-cl_khr_fp64"]);
        } else if options.radeon.is_some() {
            flags.add(["-Dcl_amd_fp64"]);
        }
        flags.add(
            options.flush_to_zero.unwrap_or(options.fast_math).then_some("-cl-denorms-are-zero"),
        );
        flags.link_bitcode(&toolchain.opencl_library(options)?);
        if let Some((file, stamp)) = libclc {
            // Nothing reads this macro. It changes the cache's key when libclc is upgraded.
            flags.link_bitcode(&file).add([format!("-D__FERMISIM_LIBCLC=_{}", digest(&stamp))]);
        }
        flags.add_preprocessor(options).add(&options.flags);
        Ok((toolchain, flags))
    }

    /// As `compile`, with one error for doubles on a device that has none, where clang has many.
    pub(super) fn compile_opencl(
        &self,
        source: &Path,
        flags: &Flags,
        output: &Path,
        capability: ComputeCapability,
    ) -> Result<Reads> {
        let outcome = self.try_compile(source, flags, output)?;
        if !Features::of(capability).doubles
            && let Some((file, line)) = first_double(&without_colour(&outcome.stderr))
        {
            let message = format!(
                "`double` needs compute capability {}, and the device has {capability}",
                Feature::Doubles.since()
            );
            return Err(Error::input(message)
                .in_code()
                .at_line(&file, line)
                .hint("try `--device gtx280`, or use `float` unless `cl_khr_fp64` is defined"));
        }
        self.conclude(outcome, source, flags, output)
    }
}

/// Refuses a launch whose global IDs would not fit an `int`.
pub fn check_nd_range(groups: [u32; 3], items: [u32; 3]) -> Result<()> {
    for (groups, items) in groups.into_iter().zip(items) {
        let size = u64::from(groups) * u64::from(items);
        if size > MOST_WORK_ITEMS {
            let message = format!(
                "OpenCL has at most {MOST_WORK_ITEMS} work-items in a dimension, not {size}"
            );
            return Err(Error::input(message).hint("spread them over two dimensions"));
        }
    }
    Ok(())
}

/// The file and line of clang's first error that comes of `cl_khr_fp64` being absent.
fn first_double(diagnostics: &str) -> Option<(String, u32)> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(.+):(\d+):\d+: error: .*(?:cl_khr_fp64|'(?:\w+_)?double\d*(?:_rt.)?')")
            .expect("it is valid")
    });
    let found = ERROR.captures(diagnostics)?;
    Some((found[1].to_owned(), found[2].parse().ok()?))
}
