//! The form of a Radeon's code. Arithmetic is packed into *bundles* of up to five operations, which
//! issue together. Bundles, fetches and writes are grouped into *clauses*, each of which a wavefront
//! runs to its end before it is scheduled again.
//!
//! Packing leaves the order of the operations alone, so running them one by one gives the same
//! values. `passes/schedule/bundles.rs` chooses an order that packs well.

mod clauses;
mod slots;

pub(crate) use clauses::pack;
pub use slots::BUNDLE_SLOTS;
pub(crate) use slots::{Demand, OpenBundle};

use crate::InstructionSet;
use crate::machine::{Class, Op, Opcode, Space};
use std::ops::Range;

/// Threads in a wavefront.
pub const WAVEFRONT_SIZE: u32 = 64;
/// From one bundle of a wavefront to its next.
pub const BUNDLE_CYCLES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    /// Bundles. From Evergreen on, they reach the local data share too.
    Alu,
    /// Loads, texture fetches and atomics with a result. The wavefront waits for all of them.
    Fetch,
    /// One write, for which it does not wait.
    Export,
    /// One branch, barrier, call or exit.
    Control,
}

impl ClauseKind {
    pub(crate) fn of(op: &Op, set: InstructionSet) -> Self {
        match op.opcode.access() {
            Some(access) if access.space == Space::Shared && set == InstructionSet::Evergreen => {
                Self::Alu
            }
            Some(_) if op.dst.is_empty() && !matches!(op.opcode, Opcode::Load(_)) => Self::Export,
            Some(_) => Self::Fetch,
            None if matches!(op.opcode, Opcode::Exchange(_)) => Self::Control,
            None => match op.opcode.class() {
                Class::Memory => Self::Fetch,
                Class::Control => Self::Control,
                _ => Self::Alu,
            },
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Alu => "alu",
            Self::Fetch => "fetch",
            Self::Export => "export",
            Self::Control => "control",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    pub ops: Range<u32>,
    /// Empty unless it is of arithmetic.
    pub bundles: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bundle {
    /// Its first operation.
    pub pc: u32,
    pub operations: u8,
    /// The slots that those fill. A double takes two or four.
    pub slots: u8,
}

/// Where an operation lies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub clause: u32,
    /// Outside arithmetic, this is the next bundle.
    pub bundle: u32,
    /// A bit for each of the slots x, y, z, w and t that it takes.
    pub slots: u8,
    /// Whether no other slot could take it.
    pub needs_t_slot: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Packing {
    pub clauses: Vec<Clause>,
    pub bundles: Vec<Bundle>,
    /// By operation.
    pub places: Vec<Place>,
    /// Whether all global accesses go the *complete path*, past the caches and through the units
    /// that do atomics. One global atomic, or one store of less than a word, makes them do so.
    pub takes_complete_path: bool,
}

impl Packing {
    #[inline(always)]
    pub fn clause_at(&self, pc: u32) -> &Clause {
        &self.clauses[self.places[pc as usize].clause as usize]
    }

    pub fn filled_slots(&self) -> u32 {
        self.bundles.iter().map(|bundle| u32::from(bundle.slots)).sum()
    }

    /// What stands before operation `pc` in a listing: the kind of a clause that starts there, the
    /// number of a bundle that does, and its slots.
    pub fn margin(&self, pc: u32) -> String {
        let (clause, Place { bundle, slots, .. }) = (self.clause_at(pc), self.places[pc as usize]);
        let kind = if clause.ops.start == pc { clause.kind.name() } else { "" };
        let starts_bundle = slots != 0 && self.bundles[bundle as usize].pc == pc;
        let number = if starts_bundle { bundle.to_string() } else { String::new() };
        let letters = "xyzwt".chars().enumerate().filter(|(bit, _)| slots >> bit & 1 == 1);
        let letters: String = letters.map(|(_, letter)| letter).collect();
        format!("{kind:<7}{number:>4} {letters:<4} ")
    }
}
