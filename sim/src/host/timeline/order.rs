//! Tells the race checker how the host has ordered its commands, and what its copies touch.

use super::Timeline;
use crate::host::copies::{CopyCommand, Origin};
use crate::host::streams::Stream;
use crate::memory::GlobalMemory;
use crate::sm::{StreamName, StreamOrder};
use crate::trace::{CopyKind, StreamKind};

impl Timeline {
    /// That order, if races are checked.
    pub fn order(&mut self) -> Option<&mut StreamOrder> {
        Some(&mut self.observed.races.as_mut()?.order)
    }

    /// The same, with its name for `stream`.
    pub fn order_in(&mut self, stream: Stream) -> Option<(&mut StreamOrder, StreamName)> {
        let order = &mut self.observed.races.as_mut()?.order;
        let is_blocking = self.streams.kind(stream) != StreamKind::NonBlocking;
        Some((order, StreamName { number: stream.0, is_blocking }))
    }

    pub(super) fn check_copy(&mut self, command: usize, copy: &CopyCommand, memory: &GlobalMemory) {
        let Some(races) = &mut self.observed.races else { return };
        let mut ends = Vec::new();
        if let Some(movement) = &copy.data {
            ends.push((movement.to, movement.extent, true));
            if let Origin::Memory(from) = movement.from {
                ends.push((from, movement.extent, false));
            }
        }
        if let Some(&(rows, extent)) = copy.device_end.as_deref() {
            ends.push((rows, extent, copy.kind == CopyKind::ToDevice));
        }
        let rows = ends.into_iter().flat_map(|(rows, extent, is_write)| {
            rows.starts(extent).map(move |start| (start..start + extent.width, is_write))
        });
        races.check_copy(command, rows, memory, &mut self.observed.defects);
    }
}
