//! Loads modules onto the device.

use super::Gpu;
use crate::base::{MAX_REGISTERS, Result, SourceText};
use crate::kernel::{Code, Kernel, Loaded, Module, demangle};
use crate::trace::{CompiledListing, Instruction, compile_listing};
use fermisim_isa::Target;
use fermisim_isa::machine::Space;
use fermisim_isa::services::{CONTROL_BLOCK, unset_variable};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// Parses a module, with the driver's functions that it calls added at its end.
fn parse_and_link(file_name: &str, ptx: &str) -> Result<(SourceText, fermisim_isa::Module)> {
    let parse = |text: &str| {
        let source = SourceText::new(file_name, text);
        let parsed =
            fermisim_isa::Module::parse(&source.text).map_err(|problem| source.explain(problem))?;
        Ok((source, parsed))
    };
    let (source, parsed) = parse(ptx)?;
    match parsed.missing_services() {
        Some(services) => parse(&(ptx.trim_end_matches('\0').to_owned() + &services)),
        None => Ok((source, parsed)),
    }
}

/// Gives the address of a `__managed__` variable, which holds its value already.
pub type PlaceManaged<'a> = &'a mut dyn FnMut(&mut Gpu, &fermisim_isa::Symbol) -> Result<u64>;

impl Gpu {
    /// Places a module's variables in memory and gives them their first values. With no host program
    /// to share them, managed variables are ordinary ones.
    pub(super) fn load_module(
        &mut self,
        file_name: &str,
        ptx: &str,
        mut place_managed: Option<PlaceManaged<'_>>,
    ) -> Result<Module> {
        let (source, parsed) = parse_and_link(file_name, ptx)?;
        self.compilers.extend(fermisim_isa::clang_versions(ptx).map(String::from));
        let mut managed = FxHashMap::default();
        for symbol in parsed.symbols().iter().filter(|symbol| symbol.space.is_some()) {
            let Some(position) = symbol.managed_at else { continue };
            if !self.device.managed_memory {
                let what =
                    format!("the `__managed__` variable `{}`", demangle(&symbol.name, false));
                return Err(source.locate(self.device.lacks(&what, "managed memory"), position));
            } else if let Some(place) = &mut place_managed {
                managed.insert(&symbol.name, place(self, symbol)?);
            }
        }
        let mut memory = self.chip.memory_mut();
        let constants = match parsed.constant_bytes() {
            0 => 0,
            bytes => memory.allocate(bytes.into(), 1, "constant memory")?,
        };
        let place = |symbol: &fermisim_isa::Symbol| match symbol.space {
            Some(Space::Const) => Ok(constants + u64::from(symbol.offset)),
            Some(_) if let Some(&address) = managed.get(&symbol.name) => Ok(address),
            Some(_) if symbol.name == CONTROL_BLOCK => self.services.control_block(&mut memory),
            Some(_) => memory.allocate(
                symbol.bytes,
                symbol.align.into(),
                &format!("`{}`", demangle(&symbol.name, false)),
            ),
            None => Ok(0),
        };
        let addresses: Vec<u64> = parsed
            .symbols()
            .iter()
            .map(place)
            .collect::<Result<_>>()
            .map_err(|error| source.locate(error, None))?;
        for (symbol, &address) in parsed
            .symbols()
            .iter()
            .zip(&addresses)
            .filter(|(symbol, _)| !symbol.initial.is_empty() && symbol.space.is_some())
            .filter(|(symbol, _)| {
                !managed.contains_key(&symbol.name) || !symbol.relocations.is_empty()
            })
        {
            let bytes = memory.range(address, symbol.initial.len() as u64)?;
            bytes.copy_from_slice(&symbol.initial);
            for relocation in &symbol.relocations {
                let (field, mut offset) =
                    (&mut bytes[relocation.offset..][..relocation.bytes], [0; 8]);
                offset[..relocation.bytes].copy_from_slice(field);
                let pointer = addresses[relocation.symbol].wrapping_add(u64::from_le_bytes(offset));
                field.copy_from_slice(&pointer.to_le_bytes()[..relocation.bytes]);
            }
        }
        for (symbol, &address) in parsed.symbols().iter().zip(&addresses) {
            if unset_variable(&symbol.name).is_some() {
                memory.mark_uninitialised(address);
            }
        }
        let device = Arc::clone(&self.device);
        let max_registers = self
            .options
            .max_registers
            .unwrap_or(u32::MAX)
            .min(device.max_thread_registers)
            .min(MAX_REGISTERS);
        let target = Target {
            capability: device.cc,
            features: device.features(),
            max_registers,
            register_file: device.registers,
            // Few grids are larger, and knowing that saves instructions. Those get code of their own.
            max_grid_extent: device.max_grid_extent.min(u16::MAX.into()),
        };
        let module = Module(Arc::new(Loaded {
            source,
            compiled_from: Default::default(),
            parsed,
            addresses,
            constants,
            device,
            target,
            level: self.level,
            strays: self.strays.clone(),
            demotions: Arc::clone(&self.demotions),
            compiled: Mutex::default(),
            recompiled: Mutex::default(),
            bindings: Mutex::default(),
        }));
        if let Some(Ok(mut debugger)) = self.probes.debugger.as_ref().map(|shared| shared.lock()) {
            debugger.note_module(&module);
        }
        Ok(module)
    }

    /// A kernel of a trace that has no PTX. Its module is a text with a line for each instruction.
    pub(super) fn load_listing(
        &mut self,
        name: &str,
        instructions: &[Instruction],
    ) -> Result<Kernel> {
        let CompiledListing { kernel, text, refusal } =
            compile_listing(name, instructions, self.device.features())?;
        let mut module = self.load_module(name, ".version 1.0", None)?;
        Arc::get_mut(&mut module.0).expect("it was just made").source =
            SourceText::new(name, &text);
        match refusal {
            Some(refusal) => Err(module.explain(refusal)),
            None => {
                Ok(Kernel { module, code: Arc::new(Code::new(kernel, &self.device, self.level)) })
            }
        }
    }
}
