//! The window of addresses in which pinned and managed memory lie.
//!
//! Behind it is one sparse file in memory, which the simulator maps, and each program too, at the
//! window's own addresses. So both sides see the same bytes, under the same pointer.

use super::{Call, PAGE_BYTES, Process, Status};
use fermisim_sim::driver::{AddressSpace, PINNED, SharedPages};
use nix::fcntl::{FallocateFlags, fallocate};
use nix::sys::resource::{Resource, getrlimit};
use rustix::fs::{MemfdFlags, memfd_create};
use std::fs::File;
use std::sync::OnceLock;

const WINDOW_BYTES: u64 = PINNED.end - PINNED.start;

pub struct Window {
    addresses: AddressSpace,
    held_bytes: u64,
    /// `None` if the system's limits leave no room for it.
    file: OnceLock<Option<(File, SharedPages)>>,
}

impl Default for Window {
    fn default() -> Self {
        let addresses = AddressSpace::new(PINNED, WINDOW_BYTES / 4);
        Self { addresses, held_bytes: 0, file: OnceLock::new() }
    }
}

fn open() -> Option<(File, SharedPages)> {
    // Growing a file past this limit would be answered with a signal.
    getrlimit(Resource::RLIMIT_FSIZE).ok().filter(|&(limit, _)| limit >= WINDOW_BYTES)?;
    let file = File::from(memfd_create("fermisim-pinned", MemfdFlags::CLOEXEC).ok()?);
    file.set_len(WINDOW_BYTES).ok()?;
    let pages = SharedPages::map(&file).ok()?;
    Some((file, pages))
}

impl Window {
    pub fn is_empty(&self) -> bool {
        self.held_bytes == 0
    }

    pub fn file(&self) -> Option<&(File, SharedPages)> {
        self.file.get_or_init(open).as_ref()
    }

    /// Whole pages, which read as zeros. No more can be pinned than the machine has.
    pub fn take(&mut self, bytes: u64, align: u64) -> Option<u64> {
        let memory = nix::sys::sysinfo::sysinfo().map_or(WINDOW_BYTES, |system| system.ram_total());
        let held_bytes = self.held_bytes.checked_add(bytes).filter(|&held| held <= memory)?;
        let start = self.addresses.take(bytes, align)?;
        self.held_bytes = held_bytes;
        Some(start)
    }

    pub fn give_back(&mut self, start: u64, bytes: u64) {
        self.addresses.give_back(start, bytes);
        self.held_bytes -= bytes;
        if let Some(Some((file, _))) = self.file.get() {
            let hole = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
            let (offset, length) = (start - PINNED.start, bytes.next_multiple_of(PAGE_BYTES));
            // If that fails, the pages are only kept for longer.
            _ = fallocate(file, hole, offset as i64, length as i64);
        }
    }
}

impl<P: Process> Call<'_, P> {
    /// Whether the program has the window at its proper place. A sanitiser may have taken that.
    pub fn has_window(&mut self) -> Status<P, bool> {
        if self.peer.has_window.is_none() {
            let window = self.server.window.lock();
            let mapped = match window.file() {
                Some((file, _)) => self.client.map_file(file, PINNED.start, WINDOW_BYTES)?,
                None => None,
            };
            if let Some(elsewhere) = mapped.filter(|&address| address != PINNED.start) {
                self.client.unmap(elsewhere, WINDOW_BYTES)?;
            }
            self.peer.has_window = Some(mapped == Some(PINNED.start));
        }
        Ok(self.peer.has_window == Some(true))
    }
}
