//! HLSL's compute shaders. glslang checks each entry point and makes SPIR-V of it, `spirv-opt` inlines
//! its functions, and the rest of this folder writes the result as OpenCL C, a scalar at a time.

mod arithmetic;
mod dialect;
mod function;
mod integer_matrices;
mod intrinsics;
mod matrix_products;
mod memory;
mod module;
mod resources;
mod shapes;
mod textures;

use super::Translation;
use super::interface::Interface;
use super::tokens::{error_at, tokens};
use crate::compiler::dependencies::Stamp;
use crate::compiler::toolchain::{capture, find_program, report};
use crate::compiler::{cannot, read, write};
use crate::{Error, Result};
use function::Function;
use module::Module;
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Compute shaders with lines. Nothing is optimised away yet, so that every name can be bound.
const GLSLANG: [&str; 7] = ["-D", "-V", "-S", "comp", "-g", "-Od", "--auto-map-bindings"];
const SPIRV_OPT: [&str; 3] = ["--legalize-hlsl", "--preserve-bindings", "--skip-validation"];

/// Each with what changes when it is upgraded.
#[derive(Hash)]
pub struct Tools {
    glslang: (PathBuf, Stamp),
    optimiser: (PathBuf, Stamp),
}

impl Tools {
    pub fn find() -> Result<Self> {
        let find = |name: &str| {
            let path = find_program(name.as_ref()).ok_or_else(|| {
                Error::input(format!("compiling HLSL needs `{name}`, and there is none on PATH"))
                    .hint("install glslang: `sudo apt install glslang-tools`")
            })?;
            let stamp = Stamp::of(&path).map_err(|error| cannot("read", &path, &error))?;
            Ok((path, stamp))
        };
        Ok(Self { glslang: find("glslangValidator")?, optimiser: find("spirv-opt")? })
    }

    /// The SPIR-V of one `entry` of the file `shader`.
    fn compile(&self, shader: &Path, entry: &str, source: &Path) -> Result<rspirv::dr::Module> {
        let spirv = shader.with_extension("spv");
        let mut command = Command::new(&self.glslang.0);
        let outcome =
            capture(command.args(GLSLANG).args(["-e", entry, "-o"]).args([&spirv, shader]))?;
        let failure = format!("`{entry}` of `{}` does not compile", source.display());
        let crash = || {
            let hint =
                "it does so on some arithmetic with matrices of integers: write that for each row";
            Error::input(format!("{failure}: glslang has crashed")).in_code().hint(hint)
        };
        match outcome.status.code() {
            Some(0) => {}
            Some(_) => {
                return Err(first_error(&String::from_utf8_lossy(&outcome.stdout), &failure));
            }
            None => return Err(crash()),
        }
        let mut command = Command::new(&self.optimiser.0);
        let outcome = capture(command.args(SPIRV_OPT).arg(&spirv).arg("-o").arg(&spirv))?;
        outcome.status.code().ok_or_else(crash)?;
        report(outcome, &failure)?;
        rspirv::dr::load_bytes(read(&spirv)?)
            .map_err(|error| Error::input(format!("{failure}: {error}")))
    }
}

fn first_error(said: &str, failure: &str) -> Error {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^ERROR: (.+):(\d+): (?:'' : )?(.*?) *$").expect("it is valid")
    });
    match ERROR.captures(said) {
        Some(found) => {
            error_at(&found[1], found[2].parse().unwrap_or(1), found[3].replace("' : ", "': "))
        }
        None => {
            let reason = said
                .lines()
                .find(|line| line.to_lowercase().contains("error"))
                .unwrap_or("glslang has failed");
            Error::input(format!("{failure}: {reason}")).in_code()
        }
    }
}

/// `text` is `source`, preprocessed. Files beside `scratch` are free for use.
pub fn translate(source: &Path, text: &str, tools: &Tools, scratch: &Path) -> Result<Translation> {
    let (tokens, shader) = (tokens(text), scratch.with_extension("hlsl"));
    let entries = dialect::entry_points(&tokens)?;
    if entries.is_empty() {
        let message = format!("`{}` has no compute shader", source.display());
        return Err(Error::input(message).in_code().hint("mark each with `[numthreads(x, y, z)]`"));
    }
    write(&shader, dialect::mend(&tokens, &entries)?)?;
    let mut translation = Translation { has_doubles: true, ..Translation::default() };
    let (mut constant_buffers, mut kernels) = (BTreeSet::new(), String::new());
    for entry in entries {
        let spirv = tools.compile(&shader, entry.text, source)?;
        let module = Module::new(&spirv, &tokens);
        let kernel = Function::translate(&module, entry)?;
        constant_buffers.extend(kernel.constant_buffers);
        kernels += &kernel.text;
        translation.kernels.push(Interface::Shader(kernel.shader));
    }
    translation.opencl = constant_buffers.into_iter().chain([kernels]).collect();
    Ok(translation)
}
