//! A parsed module: its kernels, and the memory that its variables need.

use crate::address_map::{code_address, window_base};
use crate::diagnostic::{Diagnostic, Position, Result};
use crate::locate::{Locator, Notes};
use crate::machine::{Kernel, Origin, Space};
use crate::ptx::ast::{Ast, Expr, Function, Instruction, Item, StateSpace, Statement, Variable};
use crate::{ComputeCapability, Features, limits, lower, passes, ptx};

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub capability: ComputeCapability,
    pub features: Features,
    /// Registers that a thread may use before values spill to local memory.
    pub max_registers: u32,
    /// Registers in an SM, which with a kernel's launch bounds may lower that limit.
    pub register_file: u32,
    /// The most blocks that a grid has in one dimension.
    pub max_grid_extent: u32,
}

/// A variable of the module. Those in global and constant memory have bytes here.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    /// `None` for a variable that the module does not itself place.
    pub space: Option<Space>,
    /// Whether it is a texture, surface or sampler reference, whose handle is its number.
    pub is_reference: bool,
    /// Where it is declared, if it is `__managed__`.
    pub managed_at: Option<Position>,
    pub bytes: u64,
    pub align: u32,
    /// Where a constant lies in constant memory.
    pub offset: u32,
    /// The first bytes of its initial value; the rest are zero.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// An element of an initial value to which the address of a global symbol must be added.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: usize,
    pub bytes: usize,
    pub symbol: usize,
}

#[derive(Debug)]
pub struct Module {
    pub(crate) ast: Ast,
    symbols: Vec<Symbol>,
    constant_bytes: u32,
}

impl Module {
    pub fn parse(source: &str) -> Result<Self> {
        let ast = ptx::parse(source)?;
        let mut module = Self { ast, symbols: Vec::new(), constant_bytes: 0 };
        module.place_symbols()?;
        let mut initialised = 0;
        for index in 0..module.symbols.len() {
            let variable = &module.ast.variables[index];
            let last =
                variable.initialiser.last().map_or(0, |(element, _)| element.saturating_add(1));
            let bytes = last.saturating_mul(variable.ty.bytes().into());
            initialised = bytes.saturating_add(initialised);
            if initialised > limits::INITIALISED_BYTES {
                let limit = limits::INITIALISED_BYTES >> 20;
                let message = format!("initial values are over the limit of {limit} MiB");
                return Err(Diagnostic::new(message)
                    .at(variable.position)
                    .hint("copy them in instead"));
            }
            let (initial, relocations) = module
                .initial_value(variable, bytes as usize)
                .map_err(|error| error.at(variable.position))?;
            module.symbols[index].initial = initial;
            module.symbols[index].relocations = relocations;
        }
        Ok(module)
    }

    /// The kernels' names, in the order of the file.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels().map(|function| function.name.as_str())
    }

    /// Compiles the kernel with exactly this name.
    pub fn compile(&self, name: &str, target: Target) -> Result<Kernel> {
        let index = self.kernel_index(name)?;
        let compiled = lower::kernel(self, index, target, None).and_then(passes::compile);
        Ok(compiled.map_err(|error| error.at(self.ast.functions[index].position))?.0)
    }

    /// Whether it was compiled from OpenCL C.
    pub fn is_opencl(&self) -> bool {
        self.ast.is_opencl
    }

    /// Whether the compiler has described any function's variables.
    pub fn describes_variables(&self) -> bool {
        self.ast.functions.iter().any(|function| function.description.is_some())
    }

    /// Where the variables are in the code that [`Self::compile`] gives.
    pub fn locator(&self, name: &str, target: Target) -> Result<Locator> {
        let notes = Some(Notes::default());
        let mut program = lower::kernel(self, self.kernel_index(name)?, target, notes)?;
        let (notes, lowered) =
            (program.notes.take().unwrap_or_default(), program.functions.clone());
        program.functions.iter_mut().for_each(|function| function.history = Some(Box::default()));
        let (kernel, histories) = passes::compile(program)?;
        Ok(Locator::new(notes, lowered, histories, kernel))
    }

    fn kernel_index(&self, name: &str) -> Result<usize> {
        let found = match self.ast.names.get(name) {
            Some(&Item::Function(index)) => Some(index),
            _ => None,
        };
        found
            .filter(|&index| is_defined_kernel(&self.ast.functions[index]))
            .ok_or_else(|| Diagnostic::new(format!("the module has no kernel `{name}`")))
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    pub fn constant_bytes(&self) -> u32 {
        self.constant_bytes
    }

    /// The file and line that the PTX was compiled from, where it says so.
    pub fn source_line(&self, origin: Origin) -> Option<(&str, u32)> {
        let (file, line) = origin.source?;
        Some((self.ast.files.get(&file)?, line))
    }

    /// The file and line that the instruction on this line of the PTX was compiled from.
    pub fn source_of_line(&self, line: u32) -> Option<(&str, u32)> {
        let mut statements =
            self.ast.functions.iter().flat_map(|function| &function.body).flatten();
        statements.find_map(|statement| match statement {
            Statement::Instruction(Instruction { origin, .. }) if origin.position.line == line => {
                self.source_line(*origin)
            }
            _ => None,
        })
    }

    fn kernels(&self) -> impl Iterator<Item = &Function> {
        self.ast.functions.iter().filter(|function| is_defined_kernel(function))
    }

    fn place_symbols(&mut self) -> Result<()> {
        let mut constant_end: u64 = 0;
        for variable in &self.ast.variables {
            let space = match variable.space {
                StateSpace::Global if !variable.is_extern => Some(Space::Global),
                StateSpace::Const if !variable.is_extern => Some(Space::Const),
                _ => None,
            };
            let mut offset = 0;
            if space == Some(Space::Const) {
                offset = constant_end.next_multiple_of(variable.align.into());
                constant_end = offset + variable.bytes;
                if constant_end > limits::CONSTANT_BYTES {
                    let message = format!(
                        "constants need {constant_end} bytes, and there are {}",
                        limits::CONSTANT_BYTES
                    );
                    let help = "move large tables to `.global`";
                    return Err(Diagnostic::new(message).at(variable.position).hint(help));
                }
            }
            self.symbols.push(Symbol {
                name: variable.name.clone(),
                space,
                is_reference: variable.space == StateSpace::Opaque,
                managed_at: variable.is_managed.then_some(variable.position),
                bytes: variable.bytes,
                align: variable.align,
                offset: offset as u32,
                initial: Vec::new(),
                relocations: Vec::new(),
            });
        }
        self.constant_bytes = constant_end.next_multiple_of(4) as u32;
        Ok(())
    }

    fn initial_value(
        &self,
        variable: &Variable,
        length: usize,
    ) -> Result<(Vec<u8>, Vec<Relocation>)> {
        if length as u64 > variable.bytes {
            return Err(too_many_values());
        }
        let bytes = variable.ty.bytes() as usize;
        let (mut initial, mut relocations) = (vec![0; length], Vec::new());
        for (element, value) in &variable.initialiser {
            let offset = *element as usize * bytes;
            let bits = match value.literal_bits(variable.ty) {
                Some(bits) => bits,
                None => {
                    let (bits, relative_to) = self.address_in_initialiser(variable, value)?;
                    relocations.extend(relative_to.map(|symbol| Relocation {
                        offset,
                        bytes,
                        symbol,
                    }));
                    bits
                }
            };
            // Mixing braced and bare rows can put the elements out of order.
            let slot = initial.get_mut(offset..offset + bytes);
            slot.ok_or_else(too_many_values)?.copy_from_slice(&bits.to_le_bytes()[..bytes]);
        }
        Ok((initial, relocations))
    }

    /// An address, or an offset and the global symbol that it is counted from.
    fn address_in_initialiser(
        &self,
        variable: &Variable,
        value: &Expr,
    ) -> Result<(u64, Option<usize>)> {
        let invalid = || {
            Diagnostic::new(format!(
                "`{}` has an initial value that is not a `.{}`",
                variable.name, variable.ty
            ))
            .hint("use a literal, or the name of a function or of a global or constant variable")
        };
        let (name, offset, generic) = match value {
            _ if variable.ty.bits() < 32 => return Err(invalid()),
            Expr::Name(name) => (name, 0, false),
            Expr::Offset(name, offset) => (name, *offset as u64, false),
            Expr::Generic(name, offset) => (name, *offset as u64, true),
            _ => return Err(invalid()),
        };
        let mut item = self.ast.names.get(name).copied();
        if let Some(owner) = variable.owner {
            if let Some(&label) = self.ast.functions[owner].labels.get(&(0, name.clone())) {
                return Ok((code_address(label).into(), None));
            }
            item =
                self.ast.functions[owner].variables.get(name).copied().map(Item::Variable).or(item);
        }
        match item.ok_or_else(invalid)? {
            Item::Function(index) => Ok((code_address(index).into(), None)),
            Item::Variable(index) => match self.symbols[index].space.ok_or_else(invalid)? {
                Space::Const => {
                    let base = self.symbols[index].offset
                        + if generic { window_base(Space::Const) } else { 0 };
                    Ok((offset.wrapping_add(base.into()), None))
                }
                _ => Ok((offset, Some(index))),
            },
        }
    }
}

fn too_many_values() -> Diagnostic {
    Diagnostic::new("too many initial values").hint("make the array larger")
}

fn is_defined_kernel(function: &Function) -> bool {
    function.is_kernel && function.body.is_some()
}
