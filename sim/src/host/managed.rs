//! What a runtime asks of managed memory. `memory/managed.rs` knows where the pages are.

use super::Gpu;
use super::copies::CopyCommand;
use super::driver::Driver;
use super::streams::Stream;
use crate::base::Result;
use crate::memory::{Advice, HostBacking, Moved, Side};
use crate::trace::{Call, CopyKind, Migration};
use std::ops::Range;

impl Driver<'_> {
    /// Makes pages that the host shares managed memory, at the same address as the host has them.
    pub fn manage(self, name: &str, addresses: Range<u64>, backing: HostBacking) -> Result<()> {
        let gpu = self.0;
        gpu.driver().alias(name, addresses.clone(), backing)?;
        // Without times, it does not matter where a page is.
        if !gpu.options.functional {
            gpu.chip.memory_mut().manage(addresses.start, gpu.device.managed_page_bytes.into());
            gpu.timeline.migrations.is_in_use = true;
        }
        Ok(())
    }

    /// Lets kernels reach pages of the host as they do the device's own memory.
    pub fn alias(self, name: &str, addresses: Range<u64>, backing: HostBacking) -> Result<()> {
        let (start, bytes) = (Some(addresses.start), addresses.end - addresses.start);
        self.0.chip.memory_mut().adopt(start, bytes, backing, &format!("`{name}`")).map(drop)
    }

    /// Undoes either of those.
    pub fn free_managed(self, start: u64) -> Result<()> {
        let runs = self.0.chip.memory().runs_on_host(start);
        runs.into_iter().for_each(|run| self.0.map_host_memory(run.start, 0));
        self.0.chip.memory_mut().free(start)
    }

    /// The host has touched these bytes. It waits for those that the device had.
    pub fn note_host_touches(self, touched: impl Iterator<Item = Range<u64>>) {
        let (mut memory, mut moved) = (self.0.chip.memory_mut(), Moved::default());
        touched.for_each(|addresses| moved += memory.migrate(addresses, Side::Host));
        drop(memory);
        if let Moved { pages: pages @ 1.., bytes } = moved {
            self.0.serve_host_faults(Migration {
                is_to_host: true,
                is_prefetch: false,
                pages,
                bytes,
            });
        }
    }

    /// A copy or a fill is about to write these bytes, which leaves them on the device.
    pub fn note_copy_into(self, addresses: Range<u64>) {
        self.0.chip.memory_mut().migrate(addresses, Side::Device);
    }

    pub fn prefetch(self, addresses: Range<u64>, is_to_host: bool, stream: Stream) {
        let migration = Migration { is_to_host, is_prefetch: true, pages: 0, bytes: 0 };
        self.0.issue_prefetch(migration, Some(addresses), stream);
    }

    pub fn advise(self, addresses: Range<u64>, advice: Advice, holds: bool) {
        let mut memory = self.0.chip.memory_mut();
        let before = memory.runs_on_host(addresses.start);
        memory.advise(addresses.clone(), advice, holds);
        let after = memory.runs_on_host(addresses.start);
        drop(memory);
        before.into_iter().for_each(|run| self.0.map_host_memory(run.start, 0));
        after.into_iter().for_each(|run| self.0.map_host_memory(run.start, run.end - run.start));
    }
}

impl Gpu {
    pub(super) fn serve_host_faults(&mut self, migration: Migration) {
        self.note_pause();
        self.note(Call::Migrate { migration, stream: 0 });
        self.timeline.serve_host_faults(migration);
    }

    /// Which of `addresses` must move is known only when its turn comes. A replay knows already.
    pub(super) fn issue_prefetch(
        &mut self,
        migration: Migration,
        addresses: Option<Range<u64>>,
        stream: Stream,
    ) {
        self.note_pause();
        let command = self.timeline.next_command();
        if let Some(recording) = &mut self.recording {
            recording.note_unknown_migration(command, stream);
        }
        let kind = if migration.is_to_host { CopyKind::ToHost } else { CopyKind::ToDevice };
        let copy = CopyCommand::new(kind, migration.bytes, true);
        self.timeline.migrations.of_commands.insert(command, migration);
        self.timeline.issue_copy(CopyCommand { prefetch: addresses.map(Box::new), ..copy }, stream);
        self.wait_for_room();
    }
}
