//! The time that page faults on managed memory take. Each holds up the side that has made it.

use super::Timeline;
use crate::base::Cycle;
use crate::device::Device;
use crate::host::commands::Work;
use crate::host::copies::CopyCommand;
use crate::host::streams::Stream;
use crate::memory::Moved;
use crate::trace::{CopyKind, Migration};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Migrations {
    pub is_in_use: bool,
    /// By command: what a copy has moved, or what a kernel has waited for.
    pub of_commands: FxHashMap<usize, Migration>,
    /// What kernels have faulted on since one last ended.
    pub(super) pending: Moved,
    /// When the last of their faults has been served. They are served one at a time.
    served: Cycle,
}

/// The time that `migration` takes, if it is one of faults.
pub fn fault_cycles(device: &Device, migration: Migration) -> Cycle {
    device.cycles(migration.pages as f64 * device.managed_fault_us)
        + device.transfer_cycles(migration.bytes, device.pcie_gbs)
}

impl Timeline {
    /// How much later than `start` a kernel that has just run begins, for the pages that it needed.
    pub(super) fn wait_for_pages(&mut self, kernel: usize, start: Cycle) -> Cycle {
        let migrations = &mut self.migrations;
        if let Moved { pages: pages @ 1.., bytes } = std::mem::take(&mut migrations.pending) {
            let migration = Migration { is_to_host: false, is_prefetch: false, pages, bytes };
            migrations.of_commands.insert(kernel, migration);
        }
        let Some(&migration) = migrations.of_commands.get(&kernel) else { return 0 };
        migrations.served = migrations.served.max(start) + fault_cycles(&self.device, migration);
        migrations.served - start
    }

    pub fn serve_host_faults(&mut self, migration: Migration) {
        let copy = CopyCommand::new(CopyKind::ToHost, migration.bytes, true);
        let (start, engine) = (self.host, self.engine_for(&copy));
        let command = self.commands.add(Work::Copy(copy), Stream::DEFAULT, engine, start);
        self.migrations.of_commands.insert(command, migration);
        self.host += fault_cycles(&self.device, migration);
        self.unpolled = self.host;
        (self.commands[command].start, self.commands[command].has_started) = (start, true);
        self.commands.end(command, self.host);
    }
}
