//! Runs a quantum a slot at a time on all SMs, so that a debugger can look between any two slots.
//! SMs do not affect each other within a quantum, so the result is the same as ever.

use super::Chip;
use super::paused::Paused;
use crate::base::{Cause, Cycle, Error, Result, SLOT_CYCLES};
use crate::kernel::Module;
use crate::sm::{Sm, Trouble};
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub trait Debugger: Send {
    /// The first cycle that it cares for. Until then the device runs at its usual speed.
    fn skips_until(&self) -> Cycle;

    fn note_module(&mut self, _loaded: &Module) {}

    /// Called before each slot, and at a fault. Breaking ends the run.
    fn look(&mut self, device: &Paused<'_>) -> ControlFlow<()>;
}

pub type SharedDebugger = Arc<Mutex<dyn Debugger>>;

pub fn run_in_lockstep(
    debugger: &SharedDebugger,
    chip: &Chip,
    due: &[usize],
    quantum: Range<Cycle>,
) -> Result<()> {
    let mut debugger = debugger.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut sms, memory): (Vec<MutexGuard<'_, Sm>>, _) = (chip.all_sms().collect(), chip.memory());
    due.iter().for_each(|&number| sms[number].begin(quantum.start, &memory, &chip.crossbar()));
    let (mut now, mut known_defects) = (quantum.start, vec![0; sms.len()]);
    loop {
        let mut troubles: Vec<Trouble> = Vec::new();
        for &number in due {
            sms[number].find_troubles(&memory, &mut known_defects[number], &mut troubles);
        }
        let is_over = now == quantum.end || troubles.iter().any(|trouble| trouble.is_fatal);
        if !troubles.is_empty() || (!is_over && now >= debugger.skips_until()) {
            let mut moved = Vec::new();
            for (number, sm) in sms.iter_mut().enumerate() {
                let warps = std::mem::take(&mut sm.observers().trail.moved);
                moved.extend(warps.into_iter().map(|slot| (number, slot)));
            }
            let paused = Paused::new(&sms, due, &memory, now, &moved, &troubles);
            if debugger.look(&paused).is_break() {
                return Err(Error::input("the debugger ended the run").because(Cause::Abandoned));
            }
        }
        if is_over {
            return Ok(());
        }
        let wanted = debugger.skips_until().next_multiple_of(SLOT_CYCLES);
        let until = wanted.clamp(now + SLOT_CYCLES, quantum.end);
        due.iter().for_each(|&number| sms[number].advance(now..until, &memory));
        now = until;
    }
}
