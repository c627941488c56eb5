//! Decides how many registers a function may have, and schedules and allocates it within them.
//! Starting loads early takes registers, so it stops at the next step of occupancy.

use super::function::Function;
use super::pressure::Pressure;
use super::schedule::Scheduler;
use super::{allocate, rematerialize, routines};
use crate::diagnostic::Result;
use crate::{Features, InstructionSet, limits};

/// Extra registers that a kernel may use to start its loads together, if it needs too many for full
/// occupancy anyway.
const SPARE_REGISTERS: u32 = 2;
/// What a Radeon must have to spare for its bundles and its clauses of fetches to fill.
const REGISTERS_FOR_BUNDLES: u32 = 12;
/// Registers that aligning one vector can leave unused. Losing more is worth a second packing.
const USUAL_GAPS: u32 = 3;
/// A kernel that spills keeps one register in so many free, for its reloads to start early.
const REGISTERS_PER_RELOAD: u32 = 16;
/// On cc 1.x, a kernel that needs more registers than this trades instructions for occupancy.
const FEW_REGISTERS: u32 = 16;

pub struct Budget {
    pub features: Features,
    /// Past this many registers, values spill.
    pub limit: u32,
}

/// A function with physical registers.
struct Allocated {
    function: Function,
    registers: u32,
}

impl Budget {
    /// Schedules `function`, gives it physical registers, and returns how many.
    pub fn fit(&self, function: &mut Function) -> Result<u32> {
        let needed = self.lower_pressure(function)?;
        if needed > self.limit {
            // Spill first, so that the reloads are scheduled like any other load.
            self.spill(function, needed)?;
        }
        let goal = self.goal(needed);
        let is_free = goal <= self.features.occupancy_steps[0];
        let budget = if is_free || self.features.instruction_set.is_radeon() {
            goal
        } else {
            goal.min(needed + SPARE_REGISTERS)
        };
        let allocated = self.best_schedule(function, budget, goal)?;
        *function = allocated.function;
        Ok(allocated.registers)
    }

    /// Spills what does not fit. It frees a few more registers for reloads, unless that would
    /// more than double the spills.
    fn spill(&self, function: &mut Function, needed: u32) -> Result<()> {
        allocate::spill_down_to(function, self.features, self.limit)?;
        let available = self.limit.saturating_sub(limits::MIN_REGISTERS);
        let for_reloads = available.div_ceil(REGISTERS_PER_RELOAD).min(needed - self.limit);
        let mut roomier = function.clone();
        let fits = allocate::spill_down_to(&mut roomier, self.features, self.limit - for_reloads);
        if fits.is_ok() && roomier.spill_bytes() <= 2 * function.spill_bytes() {
            *function = roomier;
        }
        Ok(())
    }

    /// The count to stay within. Fermi's assembler keeps full occupancy only with room to spare.
    fn goal(&self, needed: u32) -> u32 {
        if self.features.instruction_set.is_radeon() {
            return self.step_of(needed + REGISTERS_FOR_BUNDLES);
        }
        let full = self.features.occupancy_steps[0];
        let is_fermi = self.features.instruction_set == InstructionSet::Fermi;
        let gives_up_full = is_fermi && needed + SPARE_REGISTERS > full;
        self.step_of(if gives_up_full { needed.max(full + 1) } else { needed })
    }

    /// The most registers that give the same occupancy as `count`.
    fn step_of(&self, count: u32) -> u32 {
        let step = self.features.occupancy_steps.iter().find(|&&step| step >= count);
        step.map_or(self.limit, |&step| step.min(self.limit))
    }

    /// A count below `needed` that is worth more instructions: the limit, to avoid spills, and on
    /// cc 1.x, whose register file is small, the next step of occupancy.
    fn worthwhile_below(&self, needed: u32) -> Option<u32> {
        if needed > self.limit {
            return Some(self.limit);
        }
        let mut steps = self.features.occupancy_steps.iter().copied();
        let below = steps.rfind(|step| (FEW_REGISTERS..needed).contains(step));
        below.filter(|_| self.features.instruction_set == InstructionSet::Tesla)
    }

    /// Rematerializes values for as long as that pays. Returns the registers still needed.
    fn lower_pressure(&self, function: &mut Function) -> Result<u32> {
        let mut pressure = Pressure::of(function, self.features)?;
        while let Some(goal) = self.worthwhile_below(pressure.peak())
            && let Some(leaner) = rematerialize::run(function, self.features, &pressure, goal)?
        {
            let after = Pressure::of(&leaner, self.features)?;
            let is_met = after.peak() <= goal;
            let spills_less = goal == self.limit && after.peak() < pressure.peak();
            if is_met || spills_less {
                (*function, pressure) = (leaner, after);
            }
            if !is_met {
                break;
            }
        }
        Ok(pressure.peak())
    }

    /// Packing leaves gaps between registers, which the scheduler cannot foresee. If they take the
    /// count past `goal`, or make values spill, it aims lower.
    fn best_schedule(&self, function: &Function, budget: u32, goal: u32) -> Result<Allocated> {
        let scheduler = Scheduler::new(function, self.features)?;
        let for_values = budget.saturating_sub(self.features.calls.into());
        let expected = goal.min(budget + USUAL_GAPS);
        let cost = |made: &Allocated| (made.function.frame_bytes, self.step_of(made.registers));
        let mut best = None;
        for margin in [0, 1, 3] {
            let scheduled = scheduler.schedule(for_values.saturating_sub(margin));
            // This fails if reloads, which cannot spill again, have moved too close together.
            let Ok(attempt) = self.allocate(scheduled, expected) else { continue };
            if cost(&attempt) <= (function.frame_bytes, goal) {
                return Ok(attempt);
            }
            best = best.into_iter().chain([attempt]).min_by_key(cost);
        }
        if let Some(best) = best.take_if(|best| best.function.frame_bytes == function.frame_bytes) {
            return Ok(best);
        }
        // The order as written is the last resort, for when it spares most of the spills.
        let as_written = self.allocate(function.clone(), expected)?;
        let spills = |made: &Allocated| made.function.spill_bytes();
        Ok(best.filter(|best| spills(best) <= 2 * spills(&as_written)).unwrap_or(as_written))
    }

    fn allocate(&self, mut function: Function, goal: u32) -> Result<Allocated> {
        routines::expand_calls(&mut function, self.features);
        let registers = allocate::run(&mut function, self.features, goal, self.limit)?;
        Ok(Allocated { function, registers })
    }
}
