//! Where variables lie, what an address operand points to, and conversion between spaces.

use super::Lowering;
use super::builder::{Value, constant, narrow};
use super::decode::Decoder;
use super::scope::Binding;
use crate::Type;
use crate::address_map::{GLOBAL_BASE, WINDOW_BYTES, code_address, window_base};
use crate::alu::{Comparison, IntOp};
use crate::diagnostic::{Diagnostic, Result};
use crate::listing::lowercase;
use crate::machine::{Access, Opcode, Operand, Reg, Space, Special, Uniform};
use crate::passes::function::reserve;
use crate::ptx::ast::{Expr, Item, StateSpace};

pub enum Place {
    /// A byte offset into a parameter that is held in registers.
    Registers {
        first: Reg,
        offset: u32,
    },
    Memory(Access, Value),
}

/// An address, with the state space of the variable that it names, if it names one.
struct Pointer {
    space: Option<Space>,
    base: Value,
    is_wide: bool,
    offset: i64,
}

pub fn state_space(d: &mut Decoder<'_>) -> Space {
    use Space::*;
    let spaces = [
        ("global", Global),
        ("shared", Shared),
        ("shared::cta", Shared),
        ("local", Local),
        ("const", Const),
        ("param", Param),
        ("param::entry", Param),
        ("param::func", Param),
    ];
    d.choose(&spaces).unwrap_or(Generic)
}

fn not_an_address() -> Diagnostic {
    Diagnostic::new("an operand is not an address")
        .hint("write `[register]`, `[variable]` or `[register+offset]`")
}

impl<'m> Lowering<'m> {
    /// What `operand` points to, for an access of `bytes` in elements of type `ty`.
    pub(super) fn place(
        &mut self,
        operand: &'m Expr,
        space: Space,
        bytes: u32,
        ty: Type,
    ) -> Result<Place> {
        let expr = match operand {
            Expr::Address(inner) if inner.len() == 1 => &inner[0],
            Expr::Element(..) => operand,
            _ => return Err(not_an_address()),
        };
        if let Some(place) = self.parameter_place(expr, space, bytes, ty)? {
            return Ok(place);
        }
        let Pointer { space: declared, mut base, is_wide, offset } = self.pointer(expr)?;
        let space = match (space, declared) {
            (Space::Generic | Space::Param, Some(Space::Local)) => Space::Local,
            (Space::Generic, Some(declared)) => declared,
            // A function's parameters have addresses in local memory.
            (Space::Param, None) if !self.activation().source.is_kernel => Space::Local,
            (_, Some(declared)) if declared != space => {
                let name = expr.symbol().unwrap_or_default();
                return Err(Diagnostic::new(format!(
                    "`{name}` is not in `.{}` memory",
                    lowercase(space)
                ))
                .help(format!("it is declared `.{}`", lowercase(declared))));
            }
            _ => space,
        };
        let wide_address = is_wide
            && self.features.wide_addresses
            && matches!(space, Space::Global | Space::Generic);
        let offset = i32::try_from(offset).unwrap_or_else(|_| {
            base = self.code.add(base, constant(offset as u64));
            0
        });
        Ok(Place::Memory(
            Access { bytes: bytes as u8, wide_address, offset, ..Access::word(space, 0) },
            base,
        ))
    }

    /// Checks an access to a named parameter, and places it if the parameter is in registers.
    fn parameter_place(
        &mut self,
        expr: &'m Expr,
        space: Space,
        bytes: u32,
        ty: Type,
    ) -> Result<Option<Place>> {
        let (name, offset) = match expr {
            Expr::Name(name) => (name, 0),
            Expr::Offset(name, offset) => (name, *offset),
            _ => return Ok(None),
        };
        let (first, size) = match self.lookup(name) {
            Some(Binding::Parameter(first, size)) if space == Space::Param => (Some(first), size),
            Some(Binding::FrameParameter(_, size) | Binding::KernelParameter(_, size)) => {
                (None, size)
            }
            _ => return Ok(None),
        };
        let fits =
            |offset: &u32| u64::from(*offset) + u64::from(bytes) <= size.next_multiple_of(4).into();
        let offset = u32::try_from(offset)
            .ok()
            .filter(|offset| fits(offset) && offset % ty.bytes().min(4) == 0);
        let offset = offset.ok_or_else(|| {
            Diagnostic::new(format!("this access is misaligned or outside `{name}`"))
                .help(format!("the parameter has {size} bytes"))
        })?;
        Ok(first.map(|first| Place::Registers { first, offset }))
    }

    /// The value of an operand that names a variable, a function or a label.
    pub(super) fn address_value(&mut self, expr: &'m Expr) -> Result<Value> {
        let Pointer { base, offset, .. } = self.pointer(expr)?;
        Ok(self.code.add(base, constant(offset as u64)))
    }

    fn pointer(&mut self, expr: &'m Expr) -> Result<Pointer> {
        match expr {
            &Expr::Integer(address) => Ok(Pointer {
                space: None,
                base: constant(address as u64),
                is_wide: true,
                offset: 0,
            }),
            Expr::Name(name) => self.named_pointer(name),
            Expr::Offset(name, offset) => {
                Ok(Pointer { offset: *offset, ..self.named_pointer(name)? })
            }
            Expr::Element(name, index) => {
                let Some(Binding::Item(Item::Variable(array))) = self.lookup(name) else {
                    return Err(not_an_address());
                };
                let variable = &self.ast.variables[array];
                let stride = Operand::Imm(variable.ty.bytes() * variable.vector);
                let (mut pointer, index) = (self.named_pointer(name)?, self.address_value(index)?);
                let bytes = self.code.int(IntOp::Mul, &[index[0], stride]);
                pointer.base = self.code.add(pointer.base, narrow(bytes));
                Ok(pointer)
            }
            _ => Err(not_an_address()),
        }
    }

    fn named_pointer(&mut self, name: &'m str) -> Result<Pointer> {
        let word = |word: u32| narrow(Operand::Imm(word));
        let (space, base) = match self.lookup(name) {
            Some(Binding::Register(ty, 1, first)) if ty != Type::Pred && !ty.is_float() => {
                let is_wide = ty.words() == 2;
                let low = self
                    .code
                    .extend(Operand::Reg(first), if ty.bits() == 16 { Type::U16 } else { ty });
                let high = if is_wide { Operand::Reg(Reg(first.0 + 1)) } else { Operand::ZERO };
                return Ok(Pointer { space: None, base: [low, high], is_wide, offset: 0 });
            }
            Some(Binding::KernelParameter(offset, _)) => (Some(Space::Param), word(offset)),
            Some(Binding::FrameParameter(offset, _)) => {
                (Some(Space::Local), self.frame_address(offset))
            }
            Some(Binding::Item(Item::Variable(index))) => self.variable_address(index)?,
            Some(Binding::Item(Item::Function(index))) => (None, word(code_address(index))),
            Some(_) => return Err(Diagnostic::new(format!(
                "`{name}` cannot be used as an address here"
            ))
            .hint("addresses are in integer registers, and parameters are read with `ld.param`")),
            None => (
                None,
                word(code_address(self.label_number(name).ok_or_else(|| self.undeclared(name))?)),
            ),
        };
        Ok(Pointer { space, base, is_wide: true, offset: 0 })
    }

    fn frame_address(&mut self, offset: u32) -> Value {
        if self.finished.is_empty() {
            return narrow(Operand::Imm(offset));
        }
        let frame = self.code.word(Opcode::Special(Special::Frame), &[]);
        narrow(self.code.int(IntOp::Add, &[frame, Operand::Imm(offset)]))
    }

    /// Shared and local variables get their place when a kernel first uses them.
    fn variable_address(&mut self, index: usize) -> Result<(Option<Space>, Value)> {
        let variable = &self.ast.variables[index];
        let (space, offset) = match variable.space {
            StateSpace::Shared if variable.is_extern || variable.bytes == 0 => {
                self.dynamic_shared_align = self.dynamic_shared_align.max(variable.align);
                return Ok((
                    Some(Space::Shared),
                    narrow(Operand::Uniform(Uniform::DynamicSharedBase)),
                ));
            }
            _ if variable.is_extern => {
                return Err(Diagnostic::new(format!(
                    "`{}` is `.extern`, and this module does not define it",
                    variable.name
                ))
                .hint("define it here, or link the files with `exec --rdc` or `cc -rdc=true`"));
            }
            StateSpace::Global => {
                let halves = [Uniform::SymbolLow(index as u32), Uniform::SymbolHigh(index as u32)];
                return Ok((Some(Space::Global), halves.map(Operand::Uniform)));
            }
            StateSpace::Const => (Some(Space::Const), self.module.symbols()[index].offset),
            StateSpace::Shared => {
                let place = || reserve(&mut self.shared_end, variable.bytes, variable.align);
                (Some(Space::Shared), *self.shared_offsets.entry(index).or_insert_with(place))
            }
            StateSpace::Local => {
                // A local variable that is declared outside any function lies in the kernel's
                // frame.
                let owner = self
                    .finished
                    .first_mut()
                    .filter(|_| variable.owner.is_none())
                    .unwrap_or(&mut self.code);
                let place = || owner.function.reserve(variable.bytes, variable.align);
                let offset = *owner.local_offsets.entry(index).or_insert_with(place);
                if variable.owner.is_some() {
                    return Ok((Some(Space::Local), self.frame_address(offset)));
                }
                (Some(Space::Local), offset)
            }
            _ => (None, index as u32),
        };
        Ok((space, narrow(Operand::Imm(offset))))
    }

    /// `cvta` and `isspacep`.
    pub(super) fn convert_address(&mut self, d: &mut Decoder<'m>) -> Result<()> {
        let space = state_space(d);
        if space == Space::Generic {
            return Err(Diagnostic::new(format!("`{}` names no state space", d.mnemonic))
                .hint("add one, such as `.global`"));
        }
        let [to, from] = d.take()?;
        let window = window_base(space);
        if d.opcode == "isspacep" {
            let address = self.address_value(from)?;
            let inside = if space == Space::Global {
                self.code.compare(Comparison::GE, Type::U64, false, address, constant(GLOBAL_BASE))
            } else {
                let offset = self.code.subtract(address, constant(window.into()));
                self.code.compare(
                    Comparison::LT,
                    Type::U64,
                    false,
                    offset,
                    constant(WINDOW_BYTES.into()),
                )
            };
            return self.write(to, Type::Pred, narrow(Operand::Reg(inside)));
        }
        let (to_space, ty) = (d.flag("to"), d.ty(&[Type::U32, Type::U64])?);
        let mut value = self.read(from, ty)?;
        if space != Space::Global {
            let moved = self.code.int(
                if to_space { IntOp::Sub } else { IntOp::Add },
                &[value[0], Operand::Imm(window)],
            );
            self.code.window_pointers.extend(
                moved.reg().map(|reg| (reg, if to_space { Space::Generic } else { space })),
            );
            value = narrow(moved);
        }
        self.write(to, ty, value)
    }
}
