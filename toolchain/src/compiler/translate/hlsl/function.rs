//! Writes an entry point as a kernel: its blocks become labels, and each scalar of each value a variable.

use super::super::KERNEL_PREFIX;
use super::super::interface::{Scalar, Shader};
use super::super::tokens::{Token, error_at};
use super::memory::Pointer;
use super::module::{Module, Operands};
use super::shapes::Shape;
use super::textures::Texture;
use crate::{Error, Result};
use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{ExecutionMode, Op, Word};
use std::collections::HashMap;
use std::rc::Rc;

/// The most scalars in one value. Direct3D gives a thread 4096 registers of four.
const MOST_SCALARS: u32 = 16384;
const MOST_THREADS: u32 = 1024;
const MOST_THREADS_OF_CS4: u32 = 768;
/// SPIR-V's scope of the whole device.
const DEVICE_SCOPE: u32 = 1;
pub const CHOSEN_RESOURCE: &str = "a resource that is chosen as the shader runs";

#[derive(Clone)]
pub enum Value {
    /// Expressions of OpenCL C. Integers are all `uint`.
    Scalars(Vec<String>),
    Pointer(Pointer),
    Texture(Rc<Texture>),
    Sampler(String),
    Sampled(Rc<Texture>, String),
}

pub struct Kernel {
    pub text: String,
    /// Their declarations, which stand outside it.
    pub constant_buffers: Vec<String>,
    pub shader: Shader,
}

pub struct Function<'a> {
    pub module: &'a Module<'a>,
    pub values: HashMap<Word, Value>,
    /// The type of each value that an instruction has made.
    types: HashMap<Word, Word>,
    pub shader: Shader,
    pub parameters: Vec<String>,
    pub constant_buffers: Vec<String>,
    /// What stands before the first block, and the blocks.
    pub prologue: String,
    body: String,
    /// The file and line of the instruction at hand.
    place: (&'a str, u32),
    pub writable_resources: u32,
    pub shared_words: u32,
}

pub fn c_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Int | Scalar::Uint => "uint",
        Scalar::Float => "float",
        Scalar::Double => "double",
    }
}

impl<'a> Function<'a> {
    pub fn translate(module: &'a Module<'a>, entry: Token<'a>) -> Result<Kernel> {
        let is_size = |mode: &&Instruction| {
            mode.operands[1] == Operand::ExecutionMode(ExecutionMode::LocalSize)
        };
        let size = module.spirv.execution_modes.iter().find(is_size);
        let block = [2, 3, 4].map(|index| size.map_or(1, |size| size.word(index)));
        let (values, types, parameters, constant_buffers, prologue, body) = Default::default();
        let mut function = Self {
            module,
            values,
            types,
            shader: Shader { name: entry.text.into(), block, ..Shader::default() },
            parameters,
            constant_buffers,
            prologue,
            body,
            place: (entry.file, entry.line),
            writable_resources: 0,
            shared_words: 0,
        };
        function.check_threads()?;
        let is_entry = |it: &&rspirv::dr::Function| {
            it.def_id() == module.spirv.entry_points.first().map(|point| point.word(1))
        };
        let blocks = module.spirv.functions.iter().find(is_entry).map_or(&[][..], |it| &it.blocks);
        let by_label: HashMap<_, _> =
            blocks.iter().filter_map(|block| Some((block.label_id()?, block))).collect();
        blocks.iter().try_for_each(|block| function.block(block, &by_label))?;
        function.note_unused();

        let Self { shader, parameters, constant_buffers, prologue, body, .. } = function;
        let ([x, y, z], place) = (block, entry.line_directive());
        let text = format!(
            "{place}__kernel __attribute__((reqd_work_group_size({x}, {y}, {z}))) void {KERNEL_PREFIX}{}({}) {{{prologue}{body}{place}}}\n",
            entry.text,
            parameters.join(", ")
        );
        Ok(Kernel { text, constant_buffers, shader })
    }

    fn check_threads(&mut self) -> Result<()> {
        let threads = self.shader.block.into_iter().fold(1, u32::saturating_mul);
        if !(1..=MOST_THREADS).contains(&threads) {
            return Err(
                self.error(format!("a group has 1 to {MOST_THREADS} threads, not {threads}"))
            );
        } else if threads > MOST_THREADS_OF_CS4 {
            self.needs_cs5(format!("more than {MOST_THREADS_OF_CS4} threads in a group"));
        } else if self.shader.block[2] > 1 {
            self.needs_cs5("a group of three dimensions");
        }
        Ok(())
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        error_at(self.place.0, self.place.1, message)
    }

    pub fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        self.error(format!("{what} is not supported in a compute shader"))
    }

    pub fn needs_cs5(&mut self, what: impl Into<String>) {
        let line = self.place.1;
        self.shader.beyond_cs4.get_or_insert_with(|| format!("{} on line {line}", what.into()));
    }

    /// Adds a statement, which is of the line at hand.
    pub fn emit(&mut self, statement: &str) {
        self.body += &format!("\n#line {} \"{}\"\n{statement}", self.place.1, self.place.0);
    }

    fn block(&mut self, block: &'a Block, by_label: &HashMap<Word, &Block>) -> Result<()> {
        let label = block.label_id().unwrap_or(0);
        self.body += &format!(" block{label}:;");
        for it in &block.instructions {
            self.types.extend(it.result_id.zip(it.result_type));
            let mut jump = |index: usize| self.jump(label, by_label[&it.word(index)]);
            let statement = match it.class.opcode {
                Op::Branch => jump(0)?,
                Op::BranchConditional => {
                    let (taken, other) = (jump(1)?, jump(2)?);
                    format!("if ({}) {taken} else {other}", self.scalar(it.word(0))?)
                }
                Op::Switch => {
                    let mut cases = format!("default: {}", jump(1)?);
                    for index in (2..it.operands.len()).step_by(2) {
                        cases += &format!(" case {}u: {}", it.word(index), jump(index + 1)?);
                    }
                    format!("switch ({}) {{ {cases} }}", self.scalar(it.word(0))?)
                }
                Op::Return | Op::Unreachable => "return;".into(),
                _ => {
                    self.instruction(it)?;
                    continue;
                }
            };
            self.emit(&statement);
        }
        Ok(())
    }

    /// The statement that goes `from` a block to `target`, and hands over the values of its phis.
    fn jump(&mut self, from: Word, target: &Block) -> Result<String> {
        let mut copies = String::new();
        for phi in target.instructions.iter().filter(|it| it.class.opcode == Op::Phi) {
            let sources = phi.words(0);
            let Some(pair) = sources.chunks(2).find(|pair| pair[1] == from) else { continue };
            for (index, scalar) in self.scalars(pair[0])?.iter().enumerate() {
                copies += &format!("next{}_{index} = {scalar}; ", phi.result_id.unwrap_or(0));
            }
        }
        Ok(format!("{{ {copies}goto block{}; }}", target.label_id().unwrap_or(0)))
    }

    fn instruction(&mut self, it: &'a Instruction) -> Result<()> {
        let id = it.result_id.unwrap_or(0);
        let value = match it.class.opcode {
            Op::Line => {
                if let Operand::LiteralString(file) = &self.module.globals[&it.word(0)].operands[0]
                {
                    self.place = (file, it.word(1).max(1));
                }
                return Ok(());
            }
            Op::NoLine | Op::Nop | Op::SelectionMerge | Op::LoopMerge => return Ok(()),
            Op::ControlBarrier | Op::MemoryBarrier => return self.barrier(it),
            Op::Store => return self.store(it),
            Op::ImageWrite => return self.write_texel(it),
            Op::Phi => {
                let mut incoming = Vec::new();
                for (index, (_, scalar)) in self.result_shape(it)?.scalars().into_iter().enumerate()
                {
                    self.prologue += &format!(" {} next{id}_{index};", c_type(scalar));
                    incoming.push(format!("next{id}_{index}"));
                }
                self.keep(it, incoming)?
            }
            Op::Undef => self.constant(it)?,
            Op::CopyObject => self.value(it.word(0))?,
            Op::FunctionCall => return Err(self.unsupported("recursion")),
            _ if let Some(value) = self.memory_instruction(it)? => value,
            _ if let Some(value) = self.texture_instruction(it)? => value,
            _ if let Some(parts) = self.rearrange(it)? => Value::Scalars(parts),
            _ => {
                let results = self.compute(it)?;
                self.keep(it, results)?
            }
        };
        self.values.insert(id, value);
        Ok(())
    }

    fn barrier(&mut self, it: &Instruction) -> Result<()> {
        let waits = it.class.opcode == Op::ControlBarrier;
        if self.number(it.word(waits.into())) == Some(DEVICE_SCOPE) {
            self.emit(r#"__asm__ volatile("membar.gl;" ::: "memory");"#);
        }
        let function = if waits { "barrier" } else { "mem_fence" };
        self.emit(&format!("{function}(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"));
        Ok(())
    }

    /// Works out the `expressions` here, as the result of `it`.
    pub fn keep(&mut self, it: &Instruction, expressions: Vec<String>) -> Result<Value> {
        let (id, mut statement, mut names) = (it.result_id.unwrap_or(0), String::new(), Vec::new());
        for ((_, scalar), expression) in
            self.result_shape(it)?.scalars().into_iter().zip(expressions)
        {
            if scalar == Scalar::Double {
                self.needs_cs5("double precision");
            }
            names.push(format!("v{id}_{}", names.len()));
            statement += &format!("{} {} = {expression}; ", c_type(scalar), names[names.len() - 1]);
        }
        self.emit(&statement);
        Ok(Value::Scalars(names))
    }

    pub fn result_shape(&self, it: &Instruction) -> Result<Shape> {
        self.checked(self.module.shape(it.result_type.unwrap_or(0)))
    }

    /// The shape of the value `id`.
    pub fn shape_of(&self, id: Word) -> Result<Shape> {
        let ty = self.types.get(&id).copied().or_else(|| self.module.globals.get(&id)?.result_type);
        self.checked(ty.and_then(|ty| self.module.shape(ty)))
    }

    pub fn checked(&self, shape: Option<Shape>) -> Result<Shape> {
        match shape {
            Some(shape) if shape.words() <= MOST_SCALARS => Ok(shape),
            Some(_) => {
                Err(self
                    .error(format!("a variable is over the limit of {} bytes", 4 * MOST_SCALARS)))
            }
            None => {
                Err(self.unsupported(format!("{CHOSEN_RESOURCE}, or a type of 16 or 64 bits,")))
            }
        }
    }

    /// The constant `id`, if it is one of 32 bits.
    pub fn number(&self, id: Word) -> Option<u32> {
        self.module
            .globals
            .get(&id)
            .filter(|it| it.class.opcode == Op::Constant)
            .map(|it| it.word(0))
    }

    /// What lies outside the function is made when it is first used.
    pub fn value(&mut self, id: Word) -> Result<Value> {
        if !self.values.contains_key(&id) {
            let it = *self
                .module
                .globals
                .get(&id)
                .ok_or_else(|| self.unsupported("this use of a value"))?;
            let value = if it.class.opcode == Op::Variable {
                self.variable(it)?
            } else {
                self.constant(it)?
            };
            self.values.insert(id, value);
        }
        Ok(self.values[&id].clone())
    }

    pub fn scalars(&mut self, id: Word) -> Result<Vec<String>> {
        match self.value(id)? {
            Value::Scalars(scalars) => Ok(scalars),
            _ => Err(self.unsupported(CHOSEN_RESOURCE)),
        }
    }

    pub fn scalar(&mut self, id: Word) -> Result<String> {
        Ok(self.scalars(id)?.swap_remove(0))
    }

    fn constant(&mut self, it: &Instruction) -> Result<Value> {
        let scalars = self.result_shape(it)?.scalars();
        Ok(Value::Scalars(match (it.class.opcode, it.operands.first()) {
            (Op::ConstantComposite, _) => {
                let parts: Result<Vec<_>> =
                    it.words(0).into_iter().map(|part| self.scalars(part)).collect();
                parts?.concat()
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => vec!["true".into()],
            (Op::Constant | Op::SpecConstant, Some(Operand::LiteralBit64(bits))) => {
                vec![format!("as_double({bits:#x}ul)")]
            }
            (Op::Constant | Op::SpecConstant, _) if scalars[0].1 == Scalar::Float => {
                vec![format!("as_float({:#x}u)", it.word(0))]
            }
            (Op::Constant | Op::SpecConstant, _) => vec![format!("{}u", it.word(0))],
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull | Op::Undef, _) => {
                scalars.iter().map(|&(_, scalar)| format!("(({})0)", c_type(scalar))).collect()
            }
            _ => return Err(self.unsupported("an expression of Vulkan's specialisation constants")),
        }))
    }
}
