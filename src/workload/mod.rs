//! Workloads: a module, buffers, and the steps that a host program would take.

mod bindings;
mod buffers;
mod check;
mod contents;
mod data_file;
pub mod embedded;
mod fingerprint;
mod images;
mod npy;
mod spec;
mod steps;
mod textures;

pub use buffers::Buffers;
pub use fermisim_bulk::values::{Element, Number};
pub use fingerprint::DataStamps;

use crate::build_error::from_toolchain;
use crate::files;
use crate::sources::Sources;
use crate::{ComputeCapability, Device, Error, Gpu, Options, Result};
use fermisim_isa::InstructionSet;
use fermisim_sim::SourceText;
use fermisim_toolchain::{BuildOptions, Toolchain, compiler};
use serde::Deserialize;
use spec::Spec;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use toml::Spanned;

const FORMAT: i64 = 1;

/// Where the files that a workload names are.
pub enum Home {
    Folder(PathBuf),
    Embedded,
}

impl Home {
    fn embedded(name: &str) -> Result<&'static [u8]> {
        embedded::file(name).ok_or_else(|| Error::input(format!("no file `{name}` is built in")))
    }

    /// A data file, and its size.
    fn open(&self, name: &str) -> Result<(Box<dyn Read>, u64)> {
        let Self::Folder(folder) = self else {
            return Self::embedded(name)
                .map(|bytes| (Box::new(bytes) as Box<dyn Read>, bytes.len() as u64));
        };
        let path = folder.join(name);
        match path.metadata() {
            Ok(found) if !found.is_file() => {
                Err(Error::input(format!("`{}` is not a regular file", path.display())))
            }
            found => Ok((
                Box::new(BufReader::new(files::open(&path)?)),
                found.map_or(0, |found| found.len()),
            )),
        }
    }

    fn module(&self, name: &str, build: &BuildOptions) -> Result<(String, String)> {
        let Self::Folder(folder) = self else {
            return Ok((name.into(), String::from_utf8_lossy(Self::embedded(name)?).into_owned()));
        };
        let path = folder.join(name);
        let (name, ptx) = read_module(&path, build)?;
        match embedded::source_to_compile(&path, &ptx, build) {
            Some(source) => read_module(&source, build),
            None => Ok((name, ptx)),
        }
    }
}

/// How to compile for `device`, before the user's own options.
pub fn build_options(device: &Device) -> BuildOptions {
    let capability = device.reported_capability();
    // It is an ordinary load in the PTX, so only the headers can refuse it.
    let lacks_ldg = !device.read_only_loads && capability != device.cc;
    let defines = lacks_ldg.then(|| "__FERMISIM_WITHOUT_LDG".into()).into_iter().collect();
    BuildOptions {
        capability,
        radeon: device.radeon_instruction_set(),
        defines,
        ..BuildOptions::default()
    }
}

/// A module's name, for errors, and its PTX. Source code is compiled as `build` says.
pub fn read_module(path: &Path, build: &BuildOptions) -> Result<(String, String)> {
    let is_source = compiler::is_device_source(path);
    if !is_source && (files::has_suffix(path, "cu") || files::has_suffix(path, "cl")) {
        let message = format!("the suffix of `{}` is not in lower case", path.display());
        return Err(Error::input(message).hint("rename the file"));
    }
    // Reading source first gives a better error than clang's: one that suggests a name.
    let text = files::read_text(path)?;
    if !is_source {
        return Ok((path.display().to_string(), text));
    }
    let ptx = Toolchain::find(build)
        .and_then(|toolchain| toolchain.ptx(path, build))
        .map_err(from_toolchain)?;
    files::note_compiler_inputs()?;
    Ok((format!("PTX of {}", path.display()), ptx))
}

/// All of a device that decides which PTX it is given.
pub type Generation = (ComputeCapability, Option<InstructionSet>);

pub fn generation(device: &Device) -> Generation {
    (device.reported_capability(), device.radeon_instruction_set())
}

pub struct Workload {
    source: SourceText,
    spec: Spec,
    home: Home,
    build: BuildOptions,
    /// Each is read once, so that an edit cannot reach only some points of a sweep.
    modules: Mutex<BTreeMap<Generation, (String, String)>>,
}

impl Workload {
    /// The file at `name` if there is one, else the example of that name.
    pub fn find(name: &str) -> Result<Self> {
        let path = Path::new(name);
        if !path.is_file() && !name.contains(['.', '/', '\\']) {
            return Self::example(name);
        }
        if ["ptx", "cl", "hlsl", "br"].iter().any(|suffix| files::has_suffix(path, suffix)) {
            return Err(Error::input(format!("`{name}` is a module, not a workload"))
                .hint("a workload says what to launch; `fermisim examples --copy saxpy` writes one to start from"));
        }
        if files::has_suffix(path, "cu") {
            return Err(Error::input(format!("`{name}` is source code, not a workload")).hint(
                "run a program with `fermisim exec`, or name this file as a workload's `module`",
            ));
        }
        Self::parse(
            name,
            &files::read_text(path)?,
            Home::Folder(path.parent().unwrap_or(path).into()),
        )
    }

    pub fn example(name: &str) -> Result<Self> {
        let file_name = format!("{name}.toml");
        let text = embedded::file(&file_name).ok_or_else(|| embedded::unknown(name))?;
        Self::parse(&file_name, &String::from_utf8_lossy(text), Home::Embedded)
    }

    fn parse(name: &str, text: &str, home: Home) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<Spanned<i64>>,
        }
        let source = SourceText::new(name, text);
        // The version is read alone, as a newer file would fail on its new keys first.
        let Version { format } =
            toml::from_str(&source.text).map_err(|error| source.toml_error(&error))?;
        if let Some(format) = format.filter(|format| *format.get_ref() != FORMAT) {
            let error = Error::input(format!(
                "workloads of format {format} cannot be read, only of format {FORMAT}"
            ));
            return Err(source.locate_byte(error.hint("upgrade fermisim"), format.span().start));
        }
        let spec = toml::from_str(&source.text).map_err(|error| source.toml_error(&error))?;
        let (build, modules) = Default::default();
        let workload = Self { source, spec, home, build, modules };
        if workload.spec.steps.is_empty() && workload.spec.buffers.is_empty() {
            let error = Error::input("the workload has no steps")
                .hint("`fermisim examples --copy saxpy` writes one to start from");
            return Err(workload.source.locate_byte(error, 0));
        }
        workload.count_steps(&workload.spec.steps).map(|_| workload)
    }

    /// Sets how a module that is source code is compiled. The workload's own keys add to this.
    pub fn compiled_with(self, build: BuildOptions) -> Self {
        Self { build, ..self }
    }

    /// Where the source of its kernels may be.
    pub fn sources(&self) -> Sources {
        let module = self.spec.module.as_ref().map_or("", |name| name.get_ref());
        match &self.home {
            Home::Folder(folder) => {
                Sources::beside([&folder.join(module), Path::new(&self.source.name)])
            }
            Home::Embedded => Sources::default(),
        }
    }

    /// Whether its module is compiled from source, so that macros can change it.
    pub fn has_source(&self) -> bool {
        let (Home::Folder(folder), Some(name)) = (&self.home, &self.spec.module) else {
            return false;
        };
        let path = folder.join(name.get_ref());
        let is_copied_example =
            |ptx: String| embedded::source_to_compile(&path, &ptx, &self.build).is_some();
        compiler::is_device_source(&path) || files::read_text(&path).is_ok_and(is_copied_example)
    }

    pub fn description(&self) -> &str {
        &self.spec.description
    }

    /// The module's name and PTX, if the workload has one.
    pub fn module_text(&self, generation: Generation) -> Result<Option<(String, String)>> {
        let (capability, radeon) = generation;
        let build = BuildOptions { capability, radeon, ..self.build_options()? };
        let Some(name) = &self.spec.module else { return Ok(None) };
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Entry::Vacant(entry) = modules.entry(generation) {
            let module = self.home.module(name.get_ref(), &build);
            entry.insert(module.map_err(|error| self.at(name, error))?);
        }
        Ok(modules.get(&generation).cloned())
    }

    fn build_options(&self) -> Result<BuildOptions> {
        let folder = match &self.home {
            Home::Folder(folder) => folder,
            Home::Embedded => Path::new(""),
        };
        let mut build = BuildOptions { defines: self.spec.defines.clone(), ..self.build.clone() };
        build.include_dirs.extend(self.spec.include_dirs.iter().map(|name| folder.join(name)));
        build.fast_math |= self.spec.fast_math;
        if let Some(text) = &self.spec.build_options {
            build
                .add_build_options(text.get_ref(), folder)
                .map_err(|error| self.at(text, from_toolchain(error)))?;
        }
        // The command line's macros replace the workload's.
        let name = |define: &str| define.split(['=', '(']).next().map(String::from);
        build.defines.retain(|own| self.build.defines.iter().all(|given| name(given) != name(own)));
        build.defines.extend_from_slice(&self.build.defines);
        Ok(build)
    }

    /// The lowest capability that has the features of all the kernels that it launches.
    pub fn needs(&self) -> Result<ComputeCapability> {
        let Some((name, ptx)) = self.module_text((self.build.capability, None))? else {
            return Ok(ComputeCapability::default());
        };
        let mut options = Options::default();
        options.jobs = 1;
        let module = Gpu::with_options(&Device::named(fermisim_sim::driver::WHAT_IF)?, &options)?
            .load(&name, &ptx)?;
        let newest = |needs: ComputeCapability, name: &Spanned<String>| {
            Ok(needs.max(module.kernel(name.get_ref())?.needs()))
        };
        steps::launched(&self.spec.steps).into_iter().try_fold(ComputeCapability::default(), newest)
    }

    pub fn check_buffer_name(&self, name: &str) -> Result<()> {
        let names = || self.spec.buffers.keys().map(Spanned::get_ref);
        if self.spec.buffers.contains_key(name) {
            return Ok(());
        }
        Err(Error::input(format!("the workload has no buffer `{name}`"))
            .help(fermisim_isa::did_you_mean(name, names()))
            .help(format!("declare it under `[buffers.{name}]`")))
    }

    /// Points `error` at `item` in the file, unless it has a place already.
    fn at<T>(&self, item: &Spanned<T>, error: Error) -> Error {
        self.source.locate_byte(error, item.span().start)
    }
}
