//! A shader's variables. Its resources become the kernel's parameters, in the order of their first use.

use super::super::interface::{ConstantBuffer, Member, Resource, ResourceKind};
use super::function::{Function, Value};
use super::intrinsics::BITS;
use super::memory::{Pointer, Space, to_words};
use super::module::Operands;
use super::shapes::{Packing, Shape};
use crate::Result;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};

const SHARED_WORDS: u32 = 8192;
const SHARED_WORDS_OF_CS4: u32 = 4096;
/// How glslang ends the name of a buffer's counter.
const COUNTER: &str = "@count";

impl Function<'_> {
    pub fn variable(&mut self, it: &Instruction) -> Result<Value> {
        let (id, ty) = (it.result_id.unwrap_or(0), self.module.pointee(it));
        let type_id = ty.result_id.unwrap_or(0);
        let is_block = self.module.decoration(type_id, None, Decoration::Block).is_some();
        Ok(match it.operands[0].unwrap_storage_class() {
            StorageClass::Function | StorageClass::Private | StorageClass::Input => {
                Value::Pointer(self.private(it)?)
            }
            StorageClass::Workgroup => Value::Pointer(self.shared(it)?),
            StorageClass::Uniform if is_block => Value::Pointer(self.constant_buffer(it)?),
            _ if ty.class.opcode == Op::TypeStruct => Value::Pointer(self.buffer(it)?),
            _ if ty.class.opcode == Op::TypeImage => self.texture(it)?,
            _ if ty.class.opcode == Op::TypeSampler => {
                self.add_resource(
                    self.module.name(id, None),
                    ResourceKind::Sampler,
                    format!("sampler_t m{id}"),
                );
                Value::Sampler(format!("m{id}"))
            }
            _ => {
                return Err(self.unsupported(format!(
                    "`{}`, an array of resources,",
                    self.module.name(id, None)
                )));
            }
        })
    }

    pub fn add_resource(&mut self, name: &str, kind: ResourceKind, parameters: String) {
        self.shader.resources.push(Resource { name: name.into(), kind });
        self.parameters.push(parameters);
    }

    /// The space of a resource that the shader can write.
    pub fn writable_space(&mut self, is_coherent: bool) -> Space {
        self.writable_resources += 1;
        if self.writable_resources > 1 {
            self.needs_cs5("a second writable resource");
        }
        if is_coherent { Space::Coherent } else { Space::Writable }
    }

    fn held_shape(&self, variable: &Instruction, packing: Packing) -> Result<Shape> {
        let ty = self.module.pointee(variable).result_id.unwrap_or(0);
        self.checked(self.module.lay_out(ty, packing, false))
    }

    fn private(&mut self, it: &Instruction) -> Result<Pointer> {
        let (id, shape) = (it.result_id.unwrap_or(0), self.held_shape(it, Packing::Tight)?);
        let initial = match self.module.decoration(id, None, Decoration::BuiltIn) {
            Some([Operand::BuiltIn(value)]) => self.system_value(*value)?,
            _ if it.operands.len() > 1 => to_words(&shape, &self.scalars(it.word(1))?),
            _ => Vec::new(),
        };
        let initial = if initial.is_empty() {
            String::new()
        } else {
            format!(" = {{{}}}", initial.join(", "))
        };
        self.prologue += &format!(" uint m{id}[{}]{initial};", shape.words());
        Ok(Pointer::new(format!("m{id}"), Space::Private, shape))
    }

    fn system_value(&mut self, value: BuiltIn) -> Result<Vec<String>> {
        let block = self.shader.block;
        // The optimiser must know the range, to drop the checks of indices that lie within it.
        let local = [0, 1, 2].map(|axis| match block[axis] {
            1 => "0u".into(),
            size => format!(
                "({{ uint id = get_local_id({axis}); __builtin_assume(id < {size}u); id; }})"
            ),
        });
        let group = [0, 1, 2].map(|axis| format!("(uint)get_group_id({axis})"));
        Ok(match value {
            BuiltIn::LocalInvocationId => local.into(),
            BuiltIn::WorkgroupId => group.into(),
            BuiltIn::GlobalInvocationId => (0..3)
                .map(|axis| format!("{} * {}u + {}", group[axis], block[axis], local[axis]))
                .collect(),
            BuiltIn::LocalInvocationIndex => vec![format!(
                "({} * {}u + {}) * {}u + {}",
                local[2], block[1], local[1], block[0], local[0]
            )],
            other => return Err(self.unsupported(format!("the system value {other:?}"))),
        })
    }

    fn shared(&mut self, it: &Instruction) -> Result<Pointer> {
        let (id, shape) = (it.result_id.unwrap_or(0), self.held_shape(it, Packing::Tight)?);
        self.shared_words += shape.words();
        if self.shared_words > SHARED_WORDS {
            return Err(self.error(format!(
                "a group has at most {} bytes of `groupshared` memory",
                4 * SHARED_WORDS
            )));
        } else if self.shared_words > SHARED_WORDS_OF_CS4 {
            self.needs_cs5("more than 16 KB of `groupshared` memory");
        }
        // The checkers name it.
        let name = format!(
            "{}_{id}",
            self.module.name(id, None).replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        );
        self.prologue +=
            &format!(" __local uint {name}[{}] __attribute__((aligned(16)));", shape.words());
        Ok(Pointer::new(name, Space::Shared, shape))
    }

    /// It is a variable in constant memory, so that its words can be operands. Each launch fills it.
    fn constant_buffer(&mut self, it: &Instruction) -> Result<Pointer> {
        let (ty, shape) = (
            self.module.pointee(it).result_id.unwrap_or(0),
            self.held_shape(it, Packing::Registers)?,
        );
        let Shape::Structure(parts) = &shape else {
            return Err(self.unsupported("an array of constant buffers"));
        };
        let member = |(number, (start, part)): (u32, &(u32, Shape))| Member {
            name: self.module.name(ty, Some(number)).into(),
            is_used: false,
            scalars: part.scalars().into_iter().map(|(at, scalar)| (start + at, scalar)).collect(),
        };
        let members = (0..).zip(parts.iter()).map(member).collect();
        // `ConstantBuffer<T> name` has a name of its own, and a `cbuffer` that of its type.
        let names = [it.result_id.unwrap_or(0), ty].map(|id| self.module.name(id, None));
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().to_owned();
        let symbol = format!("cbuffer_{}", name.replace('$', "_"));
        // The optimiser would take the values of a definition for granted.
        let words = shape.stride(Packing::Registers);
        self.constant_buffers.push(format!("extern __constant uint {symbol}[{words}];\n"));
        let space = Space::Constant(self.shader.constant_buffers.len());
        self.shader.constant_buffers.push(ConstantBuffer { name, symbol: symbol.clone(), members });
        Ok(Pointer::new(symbol, space, shape))
    }

    /// A structured or raw buffer, or the counter of one.
    fn buffer(&mut self, it: &Instruction) -> Result<Pointer> {
        let (id, ty) = (it.result_id.unwrap_or(0), self.module.pointee(it).result_id.unwrap_or(0));
        let (name, shape) = (self.module.name(id, None), self.held_shape(it, Packing::Tight)?);
        if name.starts_with(BITS) {
            let declaration = format!(" uint {BITS}[2], {BITS}_count = 1;");
            if !self.prologue.contains(&declaration) {
                self.prologue += &declaration;
            }
            return Ok(Pointer::new(BITS.into(), Space::Private, shape));
        } else if let Some(name) = name.strip_suffix(COUNTER) {
            let space = Space::Counter(self.shader.resources.len());
            self.add_resource(
                name,
                ResourceKind::Counter { counts_down: true },
                format!("__global uint *m{id}"),
            );
            self.needs_cs5(format!("the counter of `{name}`"));
            return Ok(Pointer::new(format!("m{id}"), space, shape));
        }
        let is = |kind| {
            [(ty, Some(0)), (id, None)]
                .iter()
                .any(|&(of, member)| self.module.decoration(of, member, kind).is_some())
        };
        let (is_read_only, is_coherent) = (is(Decoration::NonWritable), is(Decoration::Coherent));
        let space = if is_read_only { Space::ReadOnly } else { self.writable_space(is_coherent) };
        let scalars = match &shape {
            Shape::Structure(parts) if let [(_, Shape::List { element, .. })] = &parts[..] => {
                element.scalars()
            }
            _ => Vec::new(),
        };
        let is_only = |first: &_| scalars.iter().all(|(_, other)| other == first);
        let kind = ResourceKind::Buffer {
            scalar: scalars.first().map(|first| first.1).filter(is_only),
            element_bytes: 4 * shape.stride(Packing::Tight),
            is_typed: false,
        };
        self.add_resource(
            name,
            kind,
            format!("{} uint *m{id}, uint m{id}_count", space.qualifiers()),
        );
        Ok(Pointer::new(format!("m{id}"), space, shape))
    }

    /// The shader counts the counter that is its `resource`th up, or down.
    pub fn note_count(&mut self, resource: usize, is_down: bool) {
        if let ResourceKind::Counter { counts_down } = &mut self.shader.resources[resource].kind {
            *counts_down &= is_down;
        }
    }

    /// A host may bind all that the file declares, whichever entry point it launches.
    pub fn note_unused(&mut self) {
        let module = self.module;
        let is_bound = |it: &&Instruction| {
            module.decoration(it.result_id.unwrap_or(0), None, Decoration::Binding).is_some()
        };
        for it in module.spirv.types_global_values.iter().filter(is_bound) {
            let (id, ty) = (it.result_id.unwrap_or(0), module.pointee(it));
            if self.values.contains_key(&id) {
                continue;
            }
            let mut names = vec![module.name(id, None)];
            if let Some(block) =
                ty.result_id.filter(|&ty| module.decoration(ty, None, Decoration::Block).is_some())
            {
                names.push(module.name(block, None));
                names.extend(
                    (0..ty.operands.len() as u32).map(|member| module.name(block, Some(member))),
                );
            }
            self.shader
                .unused
                .extend(names.into_iter().filter(|name| !name.is_empty()).map(String::from));
        }
    }
}
