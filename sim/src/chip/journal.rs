//! All that the host has had the chip do. A debugger goes back by having another chip do the same,
//! so a host program runs only once, and may read its input or the clock as it likes.

use super::compute_engine::{ComputeEngine, Fidelity};
use super::lockstep::SharedDebugger;
use super::{Chip, Limits, Workers};
use crate::base::{Cause, Cycle, Defects, Error, Result};
use crate::device::Device;
use crate::kernel::Grid;
use crate::memory::{Change, GlobalMemory};
use crate::sm::Sm;
use fermisim_warp::Level;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Past this, the journal is given up.
const MOST_GIB: usize = 4;

pub(super) enum Entry {
    Memory(Change),
    Launch {
        id: usize,
        grid: Arc<Grid>,
        earliest: Cycle,
        is_urgent: bool,
    },
    /// Quanta in a row, beside copies at the same rate.
    Steps {
        count: u64,
        copy_rate: f64,
    },
    /// All work was dropped, after a fault.
    Reset,
}

/// Clones are handles to the same journal.
#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    bytes: usize,
}

impl Journal {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `entry`, after what has been done to memory since the last one.
    pub(super) fn add(&self, chip: &Chip, entry: Entry) {
        let (mut memory, mut contents) = (chip.memory_mut(), self.contents());
        for change in memory.take_changes() {
            contents.bytes += change.bytes();
            contents.entries.push(Entry::Memory(change));
        }
        match (contents.entries.last_mut(), entry) {
            (Some(Entry::Steps { count, copy_rate }), Entry::Steps { copy_rate: rate, .. })
                if *copy_rate == rate =>
            {
                *count += 1
            }
            (_, entry) => contents.entries.push(entry),
        }
        if contents.bytes >> 30 >= MOST_GIB {
            (contents.entries, memory.log) = (Vec::new(), None);
        }
    }

    /// Fails if the journal has been given up.
    pub fn check(&self) -> Result<()> {
        if self.contents().bytes >> 30 < MOST_GIB {
            return Ok(());
        }
        let message = format!("cannot go back: over {MOST_GIB} GiB have been sent to the device");
        Err(Error::input(message).hint("debug a smaller input"))
    }

    /// Does it all again on a new chip, until the end or until `debugger` has seen enough.
    pub fn repeat(&self, debugger: &SharedDebugger) -> Result<()> {
        // The debugger may ask the journal a question meanwhile.
        let entries = std::mem::take(&mut self.contents().entries);
        let repeated = repeat(&entries, debugger);
        self.contents().entries = entries;
        repeated.or_else(|error| if is_abandoned(&error) { Ok(()) } else { Err(error) })
    }
}

fn is_abandoned(error: &Error) -> bool {
    error.cause() == Some(Cause::Abandoned)
}

fn repeat(entries: &[Entry], debugger: &SharedDebugger) -> Result<()> {
    let launched = entries.iter().find_map(|entry| match entry {
        Entry::Launch { grid, .. } => Some(grid),
        _ => None,
    });
    let Some(first) = launched else { return Ok(()) };
    let (device, level) = (&first.kernel.module.0.device, first.kernel.module.0.level);
    let mut memory = GlobalMemory::default();
    if first.watch.checks.memory {
        memory.keep_shadow();
    }
    for entries in entries.split(|entry| matches!(entry, Entry::Reset)) {
        let chip = new_chip(device, level, memory);
        let mut engine = ComputeEngine::new(device, level, Fidelity::Exact, Limits::default());
        engine.debugger = Some(Arc::clone(debugger));
        Workers::gather(&chip, None, |workers| {
            entries.iter().try_for_each(|entry| perform(entry, &mut engine, workers))
        })?;
        memory = std::mem::take(&mut *chip.memory_mut());
    }
    Ok(())
}

fn new_chip(device: &Arc<Device>, level: Level, memory: GlobalMemory) -> Chip {
    let sms = (0..device.sms).map(|number| Sm::new(number, device, level, true));
    Chip::new(device, level, sms, memory)
}

fn perform(entry: &Entry, engine: &mut ComputeEngine, workers: &Workers<'_>) -> Result<()> {
    match *entry {
        Entry::Memory(ref change) => workers.chip.memory_mut().repeat(change)?,
        Entry::Launch { is_urgent, .. } if engine.opening(is_urgent).is_none() => {
            let message = "cannot go back: the run depends on when the host wrote to mapped memory";
            return Err(Error::input(message));
        }
        Entry::Launch { id, ref grid, earliest, is_urgent } => {
            engine.launch(workers.chip, id, Arc::clone(grid), earliest, is_urgent)
        }
        Entry::Steps { count, copy_rate } => {
            for _ in 0..count {
                match engine.step(workers, copy_rate, &mut Defects::default(), None) {
                    Err(error) if is_abandoned(&error) => return Err(error),
                    // The first run had this fault too.
                    Err(_) => break,
                    Ok(()) => engine.ended.clear(),
                }
            }
        }
        Entry::Reset => {}
    }
    Ok(())
}

impl ComputeEngine {
    /// Hands its debugger and its journal on to the engine that takes its place after a fault.
    pub fn hand_over_debugging(&mut self, next: &mut Self) {
        (next.debugger, next.journal) = (self.debugger.take(), self.journal.take());
        next.journal.iter().for_each(|journal| journal.contents().entries.push(Entry::Reset));
    }
}
