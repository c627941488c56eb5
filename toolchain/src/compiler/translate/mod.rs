//! HLSL and Brook+. Each is translated to OpenCL C that names the lines of its source, and so shares
//! OpenCL's optimiser, mathematics and images on its way to PTX.

mod brook;
mod hlsl;
pub mod interface;
mod tokens;

use super::dependencies::Reads;
use super::flags::Flags;
use super::invoke::as_operand;
use super::toolchain::run;
use super::{BuildOptions, Text, Toolchain, read, write};
use crate::Result;
use interface::Interface;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Stands before a kernel's name in the OpenCL C, where `main` or `dot` could not be one.
const KERNEL_PREFIX: &str = "__fermisim_kernel_";
const PREPROCESS: [&str; 6] = ["-E", "-x", "c++", "-fuse-line-directives", "-w", "-MD"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Translated {
    Hlsl,
    Brook,
}

impl Translated {
    /// By the suffix of `path`.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "hlsl" => Some(Self::Hlsl),
            "br" => Some(Self::Brook),
            _ => None,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Translation {
    opencl: String,
    kernels: Vec<Interface>,
    /// Whether a literal such as `0.5` is a double.
    has_doubles: bool,
}

impl Toolchain {
    pub(super) fn translated_ptx(
        &self,
        source: &Path,
        language: Translated,
        options: &BuildOptions,
    ) -> Result<String> {
        let Translation { opencl, kernels, has_doubles } =
            self.translate(source, language, options)?;
        let options = BuildOptions {
            // The macros have done their work, and might now replace a name of ours.
            defines: Vec::new(),
            flags: (!has_doubles)
                .then(|| "-cl-single-precision-constant".into())
                .into_iter()
                .chain(["-w".into()])
                .collect(),
            // Direct3D asks for this.
            flush_to_zero: options.flush_to_zero.or((language == Translated::Hlsl).then_some(true)),
            ..options.clone()
        };
        let text = Text { name: "translation.cl", text: &opencl, headers: &[] };
        let (ptx, diagnostics) = text.compile(&options, Self::ptx);
        super::warnings::show(diagnostics.as_bytes());
        let ptx = ptx.map_err(|mut error| {
            error.message = error.message.replace(text.name, &source.to_string_lossy());
            error
        })?;
        // What OpenCL C has only declared are constant buffers, which each launch fills.
        Ok(ptx.replace(KERNEL_PREFIX, "").replace(".extern .const ", ".const ")
            + &kernels.iter().map(Interface::pragma).collect::<String>())
    }

    fn translate(
        &self,
        source: &Path,
        language: Translated,
        options: &BuildOptions,
    ) -> Result<Translation> {
        let mut flags = Flags::default();
        // HLSL has no system headers, and none of C's macros.
        flags.add(PREPROCESS).add(if language == Translated::Hlsl {
            &["-undef", "-nostdinc"][..]
        } else {
            &[]
        });
        flags.add_preprocessor(options);
        let tools = (language == Translated::Hlsl).then(hlsl::Tools::find).transpose()?;
        let product = self.cache.file(
            "translation.json",
            &self.recipe(source, (&flags, &tools)),
            |output| {
                let mut command = self.command();
                command
                    .args(&flags.0)
                    .arg("-MF")
                    .arg(output.with_extension("d"))
                    .arg(as_operand(source));
                let text = run(&mut command, &format!("`{}` does not compile", source.display()))?;
                let text = String::from_utf8_lossy(&text);
                let translation = match &tools {
                    Some(tools) => hlsl::translate(source, &text, tools, output),
                    None => brook::translate(source, &text),
                };
                let reads: Reads = self.reads(source, &flags, output)?;
                write(output, serde_json::to_vec(&translation?).expect("it has no map"))
                    .map(|()| reads)
            },
        )?;
        Ok(serde_json::from_slice(&read(&product)?).expect("the cache has checked its seal"))
    }
}
