//! A module that has been loaded on a device. It compiles its kernels as they are asked for.

use super::bindings::Bindings;
use super::code::Code;
use super::compiled::Kernel;
use super::names::{demangle, resolve};
use super::strays::Strays;
use crate::base::{Error, Pointer, Result, SourceText};
use crate::device::Device;
use fermisim_isa::machine::{self, Space};
use fermisim_isa::services::CONTROL_BLOCK;
use fermisim_isa::{Diagnostic, Problem, Target};
use fermisim_warp::Level;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

/// A PTX module whose variables have been placed in a [`Gpu`](crate::Gpu)'s memory.
#[derive(Clone)]
pub struct Module(pub(crate) Arc<Loaded>);

pub struct Loaded {
    pub source: SourceText,
    /// The text that the PTX was compiled from, if that is in no file.
    pub compiled_from: OnceLock<Arc<SourceText>>,
    pub parsed: fermisim_isa::Module,
    /// The address of each symbol's bytes; zero for one that has none.
    pub addresses: Vec<u64>,
    /// Constant memory is kept in device memory, where copies can reach it.
    pub constants: u64,
    pub device: Arc<Device>,
    pub bindings: Mutex<Arc<Bindings>>,
    /// Where near misses are noted, if they are forgiven.
    pub strays: Option<Arc<Strays>>,
    /// Where warnings about doubles that are computed as singles are left.
    pub demotions: Arc<Mutex<Vec<Error>>>,
    pub target: Target,
    pub level: Level,
    /// Its kernels, by every name that has been asked for.
    pub compiled: Mutex<FxHashMap<String, Arc<Code>>>,
    /// Other forms of them: by name, limit of registers and largest grid.
    pub recompiled: Mutex<FxHashMap<(String, u32, u32), Arc<Code>>>,
}

impl Module {
    /// The kernels' names as in the PTX, in its order.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.0.parsed.kernel_names().collect()
    }

    /// Its text.
    #[doc(hidden)]
    pub fn ptx(&self) -> &str {
        &self.0.source.text
    }

    /// Keeps the source that the PTX calls `name`, for reports and the debugger.
    #[doc(hidden)]
    pub fn keep_source(&self, name: &str, text: &str) {
        self.0.compiled_from.get_or_init(|| Arc::new(SourceText::new(name, text)));
    }

    /// Compiles a kernel, named as in the PTX or as in its C++ source.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let Loaded { parsed, target, level, device, compiled, .. } = &*self.0;
        let mut compiled = compiled.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if !compiled.contains_key(name) {
            let exact = resolve(name, "kernel", &self.kernel_names())?;
            if !compiled.contains_key(exact) {
                let kernel =
                    parsed.compile(exact, *target).map_err(|problem| self.explain(problem))?;
                self.warn_if_demoted(&kernel);
                compiled.insert(exact.to_owned(), Arc::new(Code::new(kernel, device, *level)));
            }
            let code = Arc::clone(&compiled[exact]);
            compiled.insert(name.to_owned(), code);
        }
        Ok(Kernel { module: self.clone(), code: Arc::clone(&compiled[name]) })
    }

    /// The kernel with exactly this name, compiled for other limits than the module's.
    pub(crate) fn kernel_for(&self, name: &str, target: Target) -> Result<Kernel> {
        let Loaded { parsed, level, device, recompiled, .. } = &*self.0;
        let mut forms = recompiled.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let code =
            match forms.entry((name.to_owned(), target.max_registers, target.max_grid_extent)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => {
                    let kernel =
                        parsed.compile(name, target).map_err(|problem| self.explain(problem))?;
                    unknown.insert(Arc::new(Code::new(kernel, device, *level)))
                }
            };
        Ok(Kernel { module: self.clone(), code: Arc::clone(code) })
    }

    /// The address and size in bytes of a `.global` or `.const` variable.
    pub fn symbol(&self, name: &str) -> Result<(Pointer, u64)> {
        let placed = || {
            self.0
                .parsed
                .symbols()
                .iter()
                .zip(&self.0.addresses)
                .filter(|(symbol, _)| symbol.space.is_some())
        };
        let name = resolve(
            name,
            "variable",
            &placed().map(|(symbol, _)| symbol.name.as_str()).collect::<Vec<_>>(),
        )?;
        let (symbol, &address) =
            placed().find(|(symbol, _)| symbol.name == name).expect("it was just resolved");
        Ok((Pointer(address), symbol.bytes))
    }

    /// Where the allocations that hold its variables start. Managed ones belong to the program.
    pub(crate) fn own_allocations(&self) -> impl Iterator<Item = u64> {
        let Loaded { parsed, addresses, constants, .. } = &*self.0;
        let globals = parsed.symbols().iter().zip(addresses).filter(|(symbol, _)| {
            symbol.space == Some(Space::Global)
                && symbol.name != CONTROL_BLOCK
                && symbol.managed_at.is_none()
        });
        let others = [*constants, self.bindings().outside_surfaces];
        globals.map(|(_, &address)| address).chain(others.into_iter().filter(|&start| start != 0))
    }

    fn warn_if_demoted(&self, kernel: &machine::Kernel) {
        let Some(position) = kernel.first_demotion else { return };
        let (name, board) = (demangle(&kernel.name, false), &self.0.device.title);
        let message = format!(
            "the {board} has no doubles, so those of kernel `{name}` are demoted to singles"
        );
        let help = "write `float` and `0.5f`, or try `--device gtx280`";
        let warning = self.explain(Diagnostic::new(message).at(position).hint(help));
        self.0.demotions.lock().unwrap_or_else(std::sync::PoisonError::into_inner).push(warning);
    }

    pub(crate) fn explain(&self, mut problem: Diagnostic) -> Error {
        if let Problem::Needs(feature) = problem.problem {
            let device = &self.0.device;
            problem.message += &match device.is_radeon() {
                true => format!(" on the {}", device.title),
                false => format!(", and the {} has {}", device.title, device.cc),
            };
            problem.help = Some(device.remedy_for(feature));
        }
        let source =
            problem.position.and_then(|position| self.0.parsed.source_of_line(position.line));
        self.0
            .source
            .explain(problem)
            .compiled_from(source.map(|(file, line)| format!("{file}:{line}")))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.0.source.name).finish()
    }
}
