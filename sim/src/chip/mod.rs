//! The SMs and the partitions together: the compute engine that feeds them, and the threads that run them.

mod compute_engine;
mod journal;
mod limits;
mod lockstep;
mod memory_system;
mod meter;
mod paused;
mod sampling;
mod steering;
mod texture_clusters;
mod work_distributor;
mod workers;

pub use compute_engine::{ComputeEngine, Ended, Fidelity, Progress};
pub use journal::Journal;
pub use limits::Limits;
pub use lockstep::{Debugger, SharedDebugger};
pub use meter::Meter;
pub use paused::Paused;
pub use workers::Workers;

use crate::device::Device;
use crate::memory::{Crossbar, GlobalMemory, Partition};
use crate::sm::Sm;
use crossbeam_utils::CachePadded;
use fermisim_warp::Level;
use std::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub const POISONED: &str = "another simulator thread panicked";

/// What the threads share.
pub struct Chip {
    sms: Vec<CachePadded<Mutex<Sm>>>,
    crossbar: CachePadded<RwLock<Crossbar>>,
    partitions: Vec<CachePadded<Mutex<Partition>>>,
    memory: CachePadded<RwLock<GlobalMemory>>,
    level: Level,
}

impl Chip {
    pub fn new(
        device: &Device,
        level: Level,
        sms: impl Iterator<Item = Sm>,
        memory: GlobalMemory,
    ) -> Self {
        let partitions = (0..device.partitions()).map(|number| Partition::new(number, device));
        Self {
            sms: sms.map(|sm| Mutex::new(sm).into()).collect(),
            crossbar: RwLock::new(Crossbar::new(device)).into(),
            partitions: partitions.map(|partition| Mutex::new(partition).into()).collect(),
            memory: RwLock::new(memory).into(),
            level,
        }
    }

    pub fn sm(&self, number: usize) -> MutexGuard<'_, Sm> {
        self.sms[number].lock().expect(POISONED)
    }

    pub fn all_sms(&self) -> impl Iterator<Item = MutexGuard<'_, Sm>> {
        (0..self.sms.len()).map(|number| self.sm(number))
    }

    fn crossbar(&self) -> RwLockReadGuard<'_, Crossbar> {
        self.crossbar.read().expect(POISONED)
    }

    fn crossbar_mut(&self) -> RwLockWriteGuard<'_, Crossbar> {
        self.crossbar.write().expect(POISONED)
    }

    fn partition(&self, number: usize) -> MutexGuard<'_, Partition> {
        self.partitions[number].lock().expect(POISONED)
    }

    fn all_partitions(&self) -> impl Iterator<Item = MutexGuard<'_, Partition>> {
        (0..self.partitions.len()).map(|number| self.partition(number))
    }

    pub fn memory(&self) -> RwLockReadGuard<'_, GlobalMemory> {
        self.memory.read().expect(POISONED)
    }

    pub fn memory_mut(&self) -> RwLockWriteGuard<'_, GlobalMemory> {
        self.memory.write().expect(POISONED)
    }
}
