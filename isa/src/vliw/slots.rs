//! Which slots of a bundle can take which operation. The slots x, y, z and w are alike, and t has the
//! transcendental unit and the full integer multiplier.
//!
//! The real slots also write only their own channel of a register, and share few ports. We take the
//! register allocator to have arranged that.

use crate::InstructionSet;
use crate::alu::{Alu, Conversion, FloatOp, IntOp};
use crate::machine::{Class, Op, Opcode};

pub const BUNDLE_SLOTS: u8 = 5;
const VECTOR_SLOTS: u8 = 4;
const T_SLOT: u8 = 1 << VECTOR_SLOTS;

/// What an operation needs of a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    AnySlot,
    Transcendental,
    /// So many of x, y, z and w.
    Vector(u8),
    /// One of those, and the bundle's one way to the local data share.
    DataShare,
}

impl Demand {
    pub fn of(op: &Op, set: InstructionSet) -> Self {
        use IntOp::{Mad24, Mul, Mul24, Mul24Hi, MulHi};
        let alu = match op.opcode {
            Opcode::Alu(alu) => alu,
            Opcode::Step(Class::Transcendental) => return Self::Transcendental,
            Opcode::Step(Class::Double) => return Self::Vector(4),
            opcode if opcode.access().is_some() => return Self::DataShare,
            _ => return Self::AnySlot,
        };
        match alu {
            Alu::Double(FloatOp::Abs | FloatOp::Neg, _) => Self::AnySlot,
            Alu::Double(FloatOp::Add | FloatOp::Sub | FloatOp::Min | FloatOp::Max, _) => {
                Self::Vector(2)
            }
            Alu::Double(..) => Self::Vector(4),
            _ if alu.class() == Class::Double => Self::Vector(2),
            _ if alu.class() == Class::Transcendental => Self::Transcendental,
            Alu::Int(Mul24 | Mad24 | Mul24Hi, _) if set == InstructionSet::Evergreen => {
                Self::Vector(1)
            }
            Alu::Int(Mul | MulHi | Mul24 | Mul24Hi, _) => Self::Transcendental,
            Alu::Convert(Conversion { from, to, .. }) if from.is_float() != to.is_float() => {
                Self::Transcendental
            }
            _ => Self::AnySlot,
        }
    }

    pub fn slots(self) -> u8 {
        if let Self::Vector(slots) = self { slots } else { 1 }
    }
}

/// A bundle that is being filled.
#[derive(Default)]
pub struct OpenBundle {
    demands: Vec<Demand>,
}

impl OpenBundle {
    pub fn has_room_for(&self, demand: Demand) -> bool {
        let all = || self.demands.iter().copied().chain([demand]);
        let count = |kind: Demand| all().filter(|&each| each == kind).count();
        let is_vector = |each: &Demand| matches!(each, Demand::Vector(_) | Demand::DataShare);
        all().map(Demand::slots).sum::<u8>() <= BUNDLE_SLOTS
            && all().filter(is_vector).map(Demand::slots).sum::<u8>() <= VECTOR_SLOTS
            && count(Demand::Transcendental) <= 1
            && count(Demand::DataShare) <= 1
    }

    pub fn add(&mut self, demand: Demand) {
        self.demands.push(demand);
    }

    pub fn clear(&mut self) {
        self.demands.clear();
    }

    /// The slots of each operation, as bits. One that could go anywhere takes t only if it must.
    pub fn assign_slots(&self) -> impl Iterator<Item = u8> {
        let wants_vector = self.demands.iter().filter(|&&each| each != Demand::Transcendental);
        let is_crowded = wants_vector.map(|each| each.slots()).sum::<u8>() > VECTOR_SLOTS;
        let moved = self.demands.iter().rposition(|&each| is_crowded && each == Demand::AnySlot);
        let mut next = 0;
        self.demands.iter().enumerate().map(move |(index, &demand)| {
            if demand == Demand::Transcendental || moved == Some(index) {
                return T_SLOT;
            }
            next += demand.slots();
            ((1 << demand.slots()) - 1) << (next - demand.slots())
        })
    }
}

#[test]
fn five_fit_only_if_one_can_take_the_t_slot() {
    use Demand::*;
    let fill = |demands: &[Demand]| {
        let mut bundle = OpenBundle::default();
        for &demand in demands {
            if bundle.has_room_for(demand) {
                bundle.add(demand);
            }
        }
        bundle.assign_slots().collect::<Vec<_>>()
    };
    assert_eq!(fill(&[AnySlot; 6]), [1, 2, 4, 8, 16]);
    assert_eq!(fill(&[Transcendental, Transcendental, AnySlot]), [16, 1]);
    assert_eq!(fill(&[AnySlot, Vector(4), AnySlot]), [16, 15]);
    assert_eq!(fill(&[Vector(2), Vector(2), Vector(1), DataShare]), [3, 12]);
    assert_eq!(fill(&[DataShare, DataShare]), [1]);
}
