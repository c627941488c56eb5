//! Our cuBLAS and cuRAND. They are CUDA source, and are compiled when a program first links them.

use super::cache::digest;
use super::dependencies::Reads;
use super::{BuildOptions, Language, Toolchain, cannot, headers, read, write};
use crate::{Error, Result};
use fermisim_isa::ComputeCapability;
use include_dir::{Dir, include_dir};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/compiler/libraries/source");
/// It covers `SOURCE` too. See `build.rs`.
const OWN_SOURCE: &str = env!("FERMISIM_SOURCE_DIGEST");

/// Each is the name to link by, the prefix of the library's calls, and the stem of its source file.
const LIBRARIES: [&str; 2] = ["cublas", "curand"];
/// Parts of NVIDIA's libraries that builds link beside them. Ours need none.
const COMPANIONS: [&str; 3] = ["cublasLt", "cublasLt_static", "culibos"];

/// The library of ours that a flag such as `-lcublas_static` asks for.
fn named_by(flag: &str) -> Option<&'static str> {
    let name = flag.strip_prefix("-l")?;
    LIBRARIES.into_iter().find(|&ours| ours == name.strip_suffix("_static").unwrap_or(name))
}

/// Whether `flag` names one of these libraries, and so is not for the linker.
pub(super) fn is_named_by(flag: &str) -> bool {
    named_by(flag).is_some() || flag.strip_prefix("-l").is_some_and(|n| COMPANIONS.contains(&n))
}

/// Names the flag that is missing, if a link has failed for want of a call of one of ours.
pub(super) fn hint_at_flag(error: Error, options: &BuildOptions) -> Error {
    let is_linked = |name| options.link_flags.iter().any(|flag| named_by(flag) == Some(name));
    let is_wanted = |name: &&str| error.message.contains(&format!("reference to `{name}"));
    let help = LIBRARIES.into_iter().find(is_wanted).map(|name| match is_linked(name) {
        true => "it is not implemented: docs/libraries.md says what is".to_owned(),
        false => format!("link the library with `-l{name}`"),
    });
    error.help(help)
}

impl Toolchain {
    /// The archives of the libraries that `options` name.
    pub(super) fn named_libraries(&self, options: &BuildOptions) -> Result<Vec<PathBuf>> {
        let is_named = |name: &&str| options.link_flags.iter().any(|f| named_by(f) == Some(name));
        let names: Vec<_> = LIBRARIES.into_iter().filter(is_named).collect();
        match names[..] {
            // Most programs name none, and need not start threads.
            [] => Ok(Vec::new()),
            _ => names.into_par_iter().map(|name| self.library(name)).collect(),
        }
    }

    /// The files of all the libraries in a toolkit's `lib` folder, by name.
    pub(super) fn toolkit_libraries(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let archives: Vec<_> = LIBRARIES
            .into_par_iter()
            .map(|name| read(&self.library(name)?))
            .collect::<Result<_>>()?;
        let mut files = Vec::new();
        for (name, archive) in LIBRARIES.into_iter().zip(archives) {
            // Builds expect a shared library, which would bring what it needs. A script does too.
            let script = format!("GROUP(libfermisim_{name}.a libcudart.a -lm)\n");
            files.push((format!("libfermisim_{name}.a"), archive));
            files.push((format!("lib{name}.a"), script.clone().into()));
            files.push((format!("lib{name}_static.a"), script.into()));
        }
        files.extend(COMPANIONS.map(|name| (format!("lib{name}.a"), b"!<arch>\n".into())));
        Ok(files)
    }

    /// One archive serves every board, folder and set of flags. Its PTX is for the oldest chip with
    /// doubles, and on older ones the library launches no kernel that has them.
    fn library(&self, name: &str) -> Result<PathBuf> {
        let recipe = (OWN_SOURCE, &self.identity, headers::unpack(&self.cache)?);
        self.cache.file(&format!("lib{name}.a"), &recipe, |output| {
            let folder = self.cache.folder(&digest(&("libraries", OWN_SOURCE)), unpack)?;
            let capability = ComputeCapability::new(1, 3);
            let flags = vec!["-std=c++17".into(), "-fno-exceptions".into()];
            let options = BuildOptions { capability, flags, ..BuildOptions::default() };
            let object =
                self.object(&folder.join(format!("{name}.cu")), Language::Cuda, &options)?;
            write(output, read(&self.archive(&[object])?)?).map(|()| Reads::default())
        })
    }
}

fn unpack(folder: &Path) -> Result<()> {
    SOURCE.extract(folder).map_err(|error| cannot("write", folder, &error))
}
