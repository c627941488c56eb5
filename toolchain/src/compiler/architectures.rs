//! Compiles a file's device code for each architecture that its object is to carry.

use super::dependencies::Reads;
use super::flags::Flags;
use super::ir::UNOPTIMISED_IR;
use super::options::{AFTER_FERMI, FERMI};
use super::toolchain::report;
use super::{BuildOptions, Targets, Toolchain, first_error, headers, read};
use crate::Result;
use fermisim_isa::ComputeCapability;
use rayon::prelude::*;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Output;

/// A file's PTX for each architecture, the oldest first, and what was read to make it.
#[derive(Default)]
pub(super) struct DeviceCode {
    pub modules: Vec<(ComputeCapability, String)>,
    pub reads: Reads,
}

/// A file's code for one architecture.
struct Compiled {
    ptx: String,
    reads: Reads,
    /// Whether it uses `__syncwarp` or a `_sync` vote, which do more from cc 7.0 on.
    converges: bool,
}

/// That, or what clang said against the file.
type Attempt = std::result::Result<Compiled, Output>;

impl Toolchain {
    /// Its scratch files go beside `stem`.
    pub(super) fn device_code(
        &self,
        source: &Path,
        options: &BuildOptions,
        stem: &Path,
    ) -> Result<DeviceCode> {
        // What compiles for Fermi often serves later chips too, so that comes first.
        let first = if options.has_fallback() { FERMI } else { options.capability };
        let attempt = self.attempt(source, options, first, stem)?;
        let mut others = self.other_capabilities(options, attempt.as_ref().ok());
        others.retain(|&capability| capability != first);
        let compile =
            |capability| Ok((capability, self.attempt(source, options, capability, stem)?));
        let mut attempts: Vec<_> = match others[..] {
            [] => Vec::new(),
            _ => others.into_par_iter().map(compile).collect::<Result<_>>()?,
        };
        attempts.push((first, attempt));
        attempts.sort_by_key(|&(capability, _)| capability);
        gather(source, options, attempts)
    }

    /// The capability to compile for where there is room for one alone, as in a `.ptx` file.
    pub fn sole_capability(
        &self,
        source: &Path,
        options: &BuildOptions,
    ) -> Result<ComputeCapability> {
        if options.capability != FERMI || options.requires(FERMI) {
            return Ok(options.capability);
        }
        let scratch = self.cache.scratch()?;
        let (flags, output) = (self.front_end_flags(options)?, scratch.path().join("unit.ll"));
        let compiles = self.try_compile(source, &flags, &output)?.status.success();
        Ok(if compiles { FERMI } else { AFTER_FERMI })
    }

    fn front_end_flags(&self, options: &BuildOptions) -> Result<Flags> {
        let mut flags = Flags::device(options, &headers::unpack(&self.cache)?);
        // The host pass sees the same code, and gives the warnings.
        flags.add(["-S", "-w"]).add(UNOPTIMISED_IR);
        Ok(flags)
    }

    fn attempt(
        &self,
        source: &Path,
        options: &BuildOptions,
        capability: ComputeCapability,
        stem: &Path,
    ) -> Result<Attempt> {
        let own = BuildOptions { capability, ..options.clone() };
        let flags = self.front_end_flags(&own)?;
        let output = stem.with_extension(format!("{capability}.ptx"));
        let outcome = self.try_compile(source, &flags, &output)?;
        if !outcome.status.success() {
            return Ok(Err(outcome));
        }
        let converges = mentions(&output, "__fermisim_converge");
        self.finish_device_code(source, &output, options)?;
        let (ptx, reads) = (self.read_ptx(&output, &own)?, self.reads(source, &flags, &output)?);
        Ok(Ok(Compiled { ptx, reads, converges }))
    }

    /// What else to compile for, given the first attempt, if that succeeded.
    fn other_capabilities(
        &self,
        options: &BuildOptions,
        first: Option<&Compiled>,
    ) -> Vec<ComputeCapability> {
        let mut capabilities = match (&options.targets, first) {
            (Targets::Also(named), _) => named.iter().copied().filter(|&cc| cc <= FERMI).collect(),
            (Targets::All, Some(fermi)) => self.distinct_before_fermi(&fermi.reads),
            (Targets::All, None) => Vec::new(),
        };
        if options.has_fallback() && first.is_none_or(|fermi| self.differs_later(options, fermi)) {
            capabilities.push(AFTER_FERMI);
        }
        capabilities
    }

    /// Our own headers differ only in whether there are doubles.
    fn distinct_before_fermi(&self, reads: &Reads) -> Vec<ComputeCapability> {
        let any_asks =
            reads.files.iter().filter(|path| self.is_users(path)).any(|path| mentions(path, MACRO));
        let minors: &[u8] = if any_asks { &[0, 1, 2, 3] } else { &[0, 3] };
        minors.iter().map(|&minor| ComputeCapability::new(1, minor)).collect()
    }

    /// Whether code that compiles for Fermi may mean something else on later chips. But for
    /// convergence, the headers that every file gets only add functions for those.
    fn differs_later(&self, options: &BuildOptions, fermi: &Compiled) -> bool {
        let is_implicit = |path: &Path| self.cache.holds(path) && headers::is_in_prelude(path);
        let asks = |path: &PathBuf| mentions(path, MACRO) || mentions(path, "__FERMISIM_HAS");
        fermi.converges
            || options.defines.iter().chain(&options.host_flags).any(|flag| flag.contains(MACRO))
            || fermi.reads.files.iter().filter(|path| !is_implicit(path)).any(asks)
    }
}

const MACRO: &str = "__CUDA_ARCH__";

fn mentions(path: &Path, word: &str) -> bool {
    read(path).is_ok_and(|text| memchr::memmem::find(&text, word.as_bytes()).is_some())
}

/// Keeps the `attempts` that have succeeded, unless one that is needed has not. Fermi or what came
/// after it is needed, and if neither compiles, the errors are those of the later.
fn gather(
    source: &Path,
    options: &BuildOptions,
    attempts: Vec<(ComputeCapability, Attempt)>,
) -> Result<DeviceCode> {
    let failure = format!("`{}` does not compile", source.display());
    let has_fermi = attempts.iter().any(|(cc, attempt)| *cc == FERMI && attempt.is_ok());
    let mut code = DeviceCode::default();
    for (capability, attempt) in attempts {
        match attempt {
            Ok(Compiled { ptx, reads, .. }) => {
                code.modules.push((capability, ptx));
                code.reads.merge(reads);
            }
            Err(refusal) if options.requires(capability) || (capability > FERMI && !has_fermi) => {
                report(refusal, &failure)?;
            }
            Err(refusal) if capability > FERMI => warn_of_fallback(&failure, &refusal),
            Err(_) => {}
        }
    }
    Ok(code)
}

/// A mistake under `#if __CUDA_ARCH__ >= 700` must not pass unseen.
fn warn_of_fallback(failure: &str, refusal: &Output) {
    let error = first_error::explain(&format!("{failure} for cc {AFTER_FERMI}"), &refusal.stderr);
    let place = error.location.map(|at| format!("  --> {}:{}\n", at.file, at.line));
    let (message, place) = (error.message, place.unwrap_or_default());
    // With stderr closed there is nobody to tell.
    let _ = writeln!(
        io::stderr(),
        "warning: {message}\n{place}  note: later boards will run its code for cc {FERMI}"
    );
}
