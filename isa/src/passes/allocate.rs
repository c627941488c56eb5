//! Register allocation: each value's live ranges are packed into the lowest register that is
//! free for all of them and that the conventions allow. Values that don't fit are spilled, and
//! the packing starts again.

use super::convention::{self, SubroutineCalls, Tuple};
use super::function::Function;
use super::lifetimes::{self, Lifetime};
use super::pressure::Pressure;
use super::{routines, spill};
use crate::diagnostic::{Diagnostic, Result};
use crate::locate::History;
use crate::machine::{Operand, Reg};
use crate::{Features, limits};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Rewrites `function` with physical registers and returns how many it uses. It tries harder if
/// that would be more than `goal`.
pub fn run(
    function: &mut Function,
    features: Features,
    goal: u32,
    max_registers: u32,
) -> Result<u32> {
    let most = features.predicate_registers;
    let predicates = colour(function, features, true, most, most)?;
    let registers = colour(function, features, false, goal, max_registers)?;
    let for_subroutines = subroutine_registers(function, features)?.min(max_registers);
    let coloured = |reg: Reg| match registers[reg.index()] {
        Some(number) => Some(Reg(Reg::PREDICATES + number)),
        None => predicates.get(reg.index())?.map(Reg),
    };
    History::keep(function, coloured);
    let physical = |reg: Reg| coloured(reg).expect("every register in use has a colour");
    function.expand_ops(|_, mut op, out| {
        op.rename_reads(physical);
        op.dst.iter_mut().for_each(|reg| *reg = physical(*reg));
        if op.as_copy().is_none_or(|(to, from)| from != Operand::Reg(to)) {
            out.push(op);
        }
    });
    let own = registers.iter().flatten().map(|number| number + 1);
    Ok(own.fold(for_subroutines.max(1), u32::max))
}

/// The fewest registers with which the function can call its subroutines.
fn subroutine_registers(function: &Function, features: Features) -> Result<u32> {
    let called = function.ops().filter_map(|op| routines::subroutine(op, features));
    let Some(overwritten) = called.map(|called| called.registers).max() else { return Ok(0) };
    Ok(match function.subroutine_calls {
        SubroutineCalls::Ordinary => overwritten,
        SubroutineCalls::InFreeRegisters => Pressure::of(function, features)?.peak(),
    })
}

/// Spills values until the rest would fit in `limit` registers.
pub fn spill_down_to(function: &mut Function, features: Features, limit: u32) -> Result<()> {
    colour(function, features, false, limit, limit).map(drop)
}

/// Gives each predicate, or each other register, a physical number (its colour) below `limit`.
/// Those that do not fit are spilled.
fn colour(
    function: &mut Function,
    features: Features,
    predicates: bool,
    goal: u32,
    limit: u32,
) -> Result<Vec<Option<u32>>> {
    loop {
        let lifetimes = lifetimes::of(function, features)?;
        let is_temporary = |reg: Reg| function.regs[reg.index()].is_temporary;
        let is_wanted = |&reg: &Reg| {
            function.is_predicate(reg) == predicates && !lifetimes[reg.index()].ranges.is_empty()
        };
        // No call preserves a predicate.
        let (mut spilled, mut order): (Vec<Reg>, Vec<Reg>) = (0..lifetimes.len() as u32)
            .map(Reg)
            .filter(is_wanted)
            .partition(|reg| predicates && lifetimes[reg.index()].crosses_call);
        order.sort_by_cached_key(|reg| lifetimes[reg.index()].start());
        if spilled.is_empty() {
            let has_stack_pointer = features.calls && !predicates && limit > limits::MIN_REGISTERS;
            let pack = |order: &[Reg], tuples: Option<&[Tuple]>| {
                Packing::new(&lifetimes, limit, has_stack_pointer, tuples).pack(order)
            };
            // First try to follow the hardware's rules for tuples and subroutines. The simulator
            // runs without them, so drop them rather than spill. Packing in order of start wastes
            // the fewest registers; if that fails too, packing by cost spills the cheapest.
            let tuples = (!predicates).then(|| tuples(function));
            let (mut colours, mut left_over) = pack(&order, tuples.as_deref());
            let size = |colours: &[Option<u32>], left_over: &[Reg]| {
                (left_over.len(), colours.iter().flatten().max().map_or(0, |last| last + 1))
            };
            // Single words may have left no aligned gap for a tuple, so try the tuples first.
            if let Some(tuples) = tuples.as_deref()
                && size(&colours, &left_over) > (0, goal)
            {
                let mut widest_first = order.clone();
                widest_first.sort_by_key(|reg| Reverse(tuples[reg.index()].len()));
                let other = pack(&widest_first, Some(tuples));
                if size(&other.0, &other.1) < size(&colours, &left_over) {
                    (colours, left_over) = other;
                }
            }
            if !left_over.is_empty() && !predicates {
                (colours, left_over) = pack(&order, None);
            }
            if !left_over.is_empty() {
                let cost = |reg: Reg| match is_temporary(reg) {
                    true => f64::INFINITY,
                    false => lifetimes[reg.index()].spill_cost(),
                };
                order.sort_by_cached_key(|&reg| !cost(reg).to_bits());
                (colours, left_over) = pack(&order, None);
            }
            if left_over.is_empty() {
                return Ok(colours);
            }
            spilled = left_over;
        }
        if spilled.iter().any(|&reg| is_temporary(reg)) {
            let message =
                format!("an instruction needs more than the limit of {limit} registers at once");
            return Err(Diagnostic::new(message).hint("raise `--maxrregcount`"));
        }
        spill::rewrite(function, &spilled);
    }
}

/// For each register, the tuple that it is part of, if any. A register can be in only one, so of
/// two that overlap the larger wins, or else the first. The real assembler would add copies for the
/// other; we leave them out.
fn tuples(function: &Function) -> Vec<Tuple> {
    let mut wanted: Vec<Tuple> = function.ops().flat_map(convention::tuples).collect();
    wanted.sort_by_key(|tuple| Reverse(tuple.len()));
    let mut by_register = vec![Tuple::new(); function.regs.len()];
    for tuple in wanted {
        let is_new = |(at, reg): (usize, &Reg)| {
            by_register[reg.index()].is_empty() && !tuple[..at].contains(reg)
        };
        if tuple.iter().enumerate().all(is_new) {
            tuple.iter().for_each(|reg| by_register[reg.index()] = tuple.clone());
        }
    }
    by_register
}

struct Packing<'a> {
    lifetimes: &'a [Lifetime],
    has_stack_pointer: bool,
    /// Each register's tuple. `None` drops the hardware's rules, and keeps only those that the
    /// program needs to compute the right values.
    tuples: Option<&'a [Tuple]>,
    /// For each physical register, the starts and ends of the ranges in which it is in use.
    taken: Vec<BTreeMap<u32, u32>>,
    colours: Vec<Option<u32>>,
}

impl<'a> Packing<'a> {
    fn new(
        lifetimes: &'a [Lifetime],
        limit: u32,
        has_stack_pointer: bool,
        tuples: Option<&'a [Tuple]>,
    ) -> Self {
        let (taken, colours) = (vec![BTreeMap::new(); limit as usize], vec![None; lifetimes.len()]);
        Self { lifetimes, has_stack_pointer, tuples, taken, colours }
    }

    /// Colours the registers in `order`, and lists those for which no colour was free.
    fn pack(mut self, order: &[Reg]) -> (Vec<Option<u32>>, Vec<Reg>) {
        let mut left_over = Vec::new();
        for reg in order {
            let tuple = self.tuples.map(|tuples| &tuples[reg.index()][..]);
            let members =
                tuple.filter(|tuple| !tuple.is_empty()).unwrap_or(std::slice::from_ref(reg));
            if self.colours[reg.index()].is_none() && !self.place(members) {
                left_over.push(*reg);
            }
        }
        (self.colours, left_over)
    }

    /// Gives `members` consecutive colours, if there is room.
    fn place(&mut self, members: &[Reg]) -> bool {
        let partners = &self.lifetimes[members[0].index()].partners;
        let preferred = partners.iter().filter_map(|partner| self.colours[partner.index()]);
        let fits = |&first: &u32| {
            first.is_multiple_of(members.len().next_power_of_two() as u32)
                && members.iter().zip(first..).all(|(&reg, colour)| self.may_have(reg, colour))
        };
        let Some(first) = preferred.chain(0..self.taken.len() as u32).find(fits) else {
            return false;
        };
        for (reg, colour) in members.iter().zip(first..) {
            self.colours[reg.index()] = Some(colour);
            self.taken[colour as usize].extend(self.lifetimes[reg.index()].ranges.iter().copied());
        }
        true
    }

    fn may_have(&self, reg: Reg, colour: u32) -> bool {
        let lifetime = &self.lifetimes[reg.index()];
        let must_be_preserved =
            lifetime.crosses_call || (lifetime.crosses_subroutine && self.tuples.is_some());
        let is_free = |taken: &BTreeMap<u32, u32>| {
            lifetime.ranges.iter().all(|&(start, end)| {
                taken.range(..end).next_back().is_none_or(|(_, &busy_until)| busy_until <= start)
            })
        };
        !(self.has_stack_pointer && colour == convention::STACK_POINTER)
            && (!must_be_preserved || convention::is_preserved(colour))
            && self.taken.get(colour as usize).is_some_and(is_free)
    }
}
