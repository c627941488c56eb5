//! Stops a run at a limit of cycles or instructions, and keeps what its launches have counted.

use super::Chip;
use super::compute_engine::{ComputeEngine, Ended};
use super::sampling::fit_slots;
use crate::base::{Cause, Cycle, Error, ErrorKind, LaunchSlot, Result};
use crate::sm::{Mode, list_warps};

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub cycles: Option<Cycle>,
    pub instructions: Option<u64>,
}

impl ComputeEngine {
    /// The warp instructions that all launches have issued so far.
    pub(super) fn issued_instructions(&self, chip: &Chip) -> u64 {
        let mut issued = self.retired_instructions;
        for mut sm in chip.all_sms() {
            for (launch, running) in self.launches() {
                issued +=
                    sm.statistics(launch).map_or(0, |own| running.grid.code.instructions_in(own));
            }
            if self.mode == Mode::Timed {
                issued -= sm.unissued().count() as u64;
            }
        }
        issued
    }

    pub fn cycles_left(&self, chip: &Chip) -> Option<Cycle> {
        let Limits { cycles, instructions } = self.limits;
        let most_a_cycle = u64::from(self.device.sms * self.device.issue_width());
        let by_instructions = instructions
            .map(|most| most.saturating_sub(self.issued_instructions(chip)) / most_a_cycle);
        cycles
            .map(|most| most.saturating_sub(self.busy_cycles))
            .into_iter()
            .chain(by_instructions)
            .min()
    }

    /// Call it after each quantum or turn.
    pub(super) fn check_limits(&self, chip: &Chip) -> Result<()> {
        match self.limits {
            Limits { cycles: Some(most), .. } if self.busy_cycles > most => Err(self
                .reached(chip, &format!("{most} cycles (`--max-cycles`)"))
                .because(Cause::CycleLimit)),
            Limits { instructions: Some(most), .. } if self.issued_instructions(chip) > most => {
                let limit = format!("{most} warp instructions (`--max-instructions`)");
                Err(self.reached(chip, &limit).because(Cause::InstructionLimit))
            }
            _ => Ok(()),
        }
    }

    fn reached(&self, chip: &Chip, limit: &str) -> Error {
        let mut warps: Vec<_> = chip.all_sms().flat_map(|sm| sm.whereabouts()).collect();
        let stopped = |detail: &str| {
            Error::new(ErrorKind::Fault, format!("the limit of {limit} was reached{detail}"))
        };
        // A warp that is not at a barrier is the likelier cause.
        warps.sort_by_key(|warp| warp.barrier.is_some());
        let Some((pc, launch)) = warps.first().map(|warp| (warp.pc, warp.launch)) else {
            return stopped("");
        };
        warps.retain(|warp| warp.launch == launch);
        let grid = self.grid(launch);
        let name = grid.kernel.display_name();
        let error = stopped(&format!(" in kernel `{name}`{}", list_warps(&warps, grid)));
        grid.locate(error.hint("raise the limit, or look for a loop that never ends"), pc)
    }

    /// Ends every launch where it stands. The chip cannot go on afterwards.
    pub fn cut(&mut self, chip: &Chip) {
        let mut unissued: Vec<(LaunchSlot, usize)> = Vec::new();
        if self.mode == Mode::Timed {
            chip.all_sms().for_each(|sm| unissued.extend(sm.unissued()));
        }
        self.close_interval(chip);
        for slot in 0..self.running.len() {
            let Some(running) = self.running[slot]
                .take_if(|running| running.start < self.now || !running.grid.is_timed)
            else {
                continue;
            };
            let (launch, grid) = (LaunchSlot(slot as u8), running.grid.clone());
            let own = unissued.iter().filter(|&&(of, _)| of == launch).map(|&(_, pc)| pc);
            let mut ended =
                Ended { is_partial: true, ..self.retire(chip, launch, running, self.now) };
            grid.code.take_back(&mut ended.statistics, own);
            // Memory may have taken stores that it would finish later.
            (ended.end, ended.draining) = (ended.end.min(self.now).max(ended.start), 0);
            if grid.is_timed {
                fit_slots(&mut ended, &self.device);
            }
            self.ended.push(ended);
        }
    }
}
