//! Where the scalars of a type lie in memory, counted in words. glslang lays types out for Vulkan, so
//! we do it again by Direct3D's rules.

use super::super::interface::Scalar;
use super::module::{Module, Operands};
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, Word};
use std::rc::Rc;

/// A register of a constant buffer.
const REGISTER_WORDS: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// As in a structured buffer: with no gaps.
    Tight,
    /// As in a constant buffer: no vector straddles two registers, and each structure, element of an
    /// array and column of a matrix starts a new one.
    Registers,
}

#[derive(Clone)]
pub enum Shape {
    Scalar(Scalar),
    /// A vector, a matrix or an array. The elements of a buffer have no count here.
    List {
        element: Rc<Shape>,
        count: u32,
        stride: u32,
    },
    Structure(Rc<[(u32, Shape)]>),
}

impl Shape {
    pub fn list(element: Self, count: u32, stride: u32) -> Self {
        Self::List { element: Rc::new(element), count, stride }
    }

    /// From its first word to its last.
    pub fn words(&self) -> u32 {
        match self {
            Self::Scalar(Scalar::Double) => 2,
            Self::Scalar(_) => 1,
            Self::List { element, count, stride } => {
                count.saturating_sub(1).saturating_mul(*stride).saturating_add(element.words())
            }
            Self::Structure(members) => members
                .iter()
                .map(|(at, member)| at.saturating_add(member.words()))
                .max()
                .unwrap_or(0),
        }
    }

    /// Its scalars in the order of the source, each with its offset.
    pub fn scalars(&self) -> Vec<(u32, Scalar)> {
        let moved = |by: u32, part: &Self| {
            part.scalars().into_iter().map(move |(at, scalar)| (by + at, scalar))
        };
        match self {
            Self::Scalar(scalar) => vec![(0, *scalar)],
            Self::List { element, count, stride } => {
                (0..*count).flat_map(|index| moved(index * stride, element)).collect()
            }
            Self::Structure(members) => {
                members.iter().flat_map(|(at, member)| moved(*at, member)).collect()
            }
        }
    }

    /// Which of those scalars belong to the part that `indices` lead to.
    pub fn part(&self, indices: &[u32]) -> std::ops::Range<usize> {
        let count = |shape: &Self| shape.scalars().len();
        let (before, part) = match (self, indices.first()) {
            (Self::List { element, .. }, Some(&index)) => {
                (index as usize * count(element), &**element)
            }
            (Self::Structure(members), Some(&index)) => {
                let (earlier, rest) = members.split_at(index as usize);
                (earlier.iter().map(|(_, member)| count(member)).sum(), &rest[0].1)
            }
            _ => return 0..count(self),
        };
        let within = part.part(&indices[1..]);
        before + within.start..before + within.end
    }

    fn alignment(&self) -> u32 {
        match self {
            Self::Scalar(_) => self.words(),
            Self::List { element, .. } => element.alignment(),
            Self::Structure(members) => {
                members.iter().map(|(_, member)| member.alignment()).max().unwrap_or(1)
            }
        }
    }

    /// From one element of an array of it to the next.
    pub fn stride(&self, packing: Packing) -> u32 {
        let unit = if packing == Packing::Registers { REGISTER_WORDS } else { self.alignment() };
        self.words().min(u32::MAX / 2).next_multiple_of(unit)
    }
}

impl Module<'_> {
    /// The shape of a value of type `id`. `None` for a resource, or a scalar that Direct3D 11 lacks.
    pub fn shape(&self, id: Word) -> Option<Shape> {
        self.lay_out(id, Packing::Tight, false)
    }

    /// A matrix `is_by_columns` if HLSL's columns lie together. Its parts are always HLSL's rows.
    pub fn lay_out(&self, id: Word, packing: Packing, is_by_columns: bool) -> Option<Shape> {
        let ty = self.globals.get(&id)?;
        let part = |packing: Packing| self.lay_out(ty.word(0), packing, is_by_columns);
        let list = |element: Shape, count: u32, packing: Packing| {
            let stride = element.stride(packing);
            Shape::list(element, count, stride)
        };
        Some(match (ty.class.opcode, ty.word(0)) {
            (Op::TypeBool, _) => Shape::Scalar(Scalar::Bool),
            (Op::TypeInt, 32) => {
                Shape::Scalar(if ty.word(1) == 1 { Scalar::Int } else { Scalar::Uint })
            }
            (Op::TypeFloat, 32) => Shape::Scalar(Scalar::Float),
            (Op::TypeFloat, 64) => Shape::Scalar(Scalar::Double),
            (Op::TypeVector, _) => list(part(packing)?, ty.word(1), Packing::Tight),
            (Op::TypeMatrix, _) if is_by_columns => {
                let Shape::List { element, count, stride } = part(packing)? else { return None };
                let column = Shape::list((*element).clone(), ty.word(1), stride);
                Shape::list(
                    Shape::List { element, count, stride: column.stride(packing) },
                    ty.word(1),
                    stride,
                )
            }
            (Op::TypeMatrix, _) => list(part(packing)?, ty.word(1), packing),
            (Op::TypeArray, _) => {
                list(part(packing)?, self.globals.get(&ty.word(1))?.word(0), packing)
            }
            (Op::TypeRuntimeArray, _) => list(part(packing)?, 0, packing),
            (Op::TypeStruct, _) => self.lay_out_structure(id, packing)?,
            _ => return None,
        })
    }

    fn lay_out_structure(&self, id: Word, packing: Packing) -> Option<Shape> {
        let (mut members, mut end) = (Vec::new(), 0_u32);
        for (number, member) in (0..).zip(self.globals[&id].words(0)) {
            // To SPIR-V, HLSL's columns are rows.
            let is_by_columns = self.decoration(id, Some(number), Decoration::RowMajor).is_some();
            let shape = self.lay_out(member, packing, is_by_columns)?;
            let mut start = end.min(u32::MAX / 2).next_multiple_of(shape.alignment());
            if packing == Packing::Registers {
                let is_compound = matches!(
                    self.globals[&member].class.opcode,
                    Op::TypeMatrix | Op::TypeArray | Op::TypeStruct
                );
                if is_compound || start % REGISTER_WORDS + shape.words() > REGISTER_WORDS {
                    start = start.next_multiple_of(REGISTER_WORDS);
                }
                if let Some([Operand::LiteralBit32(bytes)]) =
                    self.decoration(id, Some(number), Decoration::Offset)
                    && self.has_packoffset(self.name(id, Some(number)))
                {
                    start = bytes / 4;
                }
            }
            end = start.saturating_add(match packing {
                Packing::Tight => shape.stride(packing),
                Packing::Registers => shape.words(),
            });
            members.push((start, shape));
        }
        Some(Shape::Structure(members.into()))
    }
}
