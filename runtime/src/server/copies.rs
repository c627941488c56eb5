//! Moves bytes between the program's pageable memory and the device's.

use super::{Call, Process, Status};
use fermisim_sim::driver::{Extent, Origin, Rows};

/// The most that an asynchronous copy from pageable memory leaves in the driver's own buffer, and
/// so need not wait for (Programming Guide 3.2.5.1).
pub const STAGED_BYTES: u64 = 64 << 10;

/// Joins the rows into one if neither end has gaps, since one long row is quicker to copy.
pub fn without_rows(extent: Extent, ends: [Rows; 2]) -> Extent {
    let is_dense = ends.iter().all(|rows| rows.span(extent) == extent.bytes());
    if is_dense { Extent::linear(extent.bytes()) } else { extent }
}

impl<P: Process> Call<'_, P> {
    /// Reads the program's memory into the simulator's, at once.
    pub fn pull(&mut self, to: Rows, from: Rows, extent: Extent) -> Status<P> {
        self.gpu.driver().mark_written(to, extent);
        self.gpu.driver().peek(to.start, to.span(extent), |mut rest| {
            let mut next = to.start;
            let rows = to.starts(extent).filter_map(|start| {
                rest.split_off_mut(..(start - next) as usize)?;
                next = start + extent.width;
                rest.split_off_mut(..extent.width as usize)
            });
            self.client.read_all(from.starts(extent).zip(rows))
        })?
    }

    /// Writes the simulator's memory into the program's, at once.
    pub fn push(&mut self, to: Rows, from: Rows, extent: Extent) -> Status<P> {
        self.gpu.driver().peek(from.start, from.span(extent), |bytes| {
            for (to, start) in to.starts(extent).zip(from.starts(extent)) {
                let row = &bytes[(start - from.start) as usize..][..extent.width as usize];
                self.client.write_bytes(to, row)?;
            }
            Ok(())
        })?
    }

    pub fn stage(&mut self, from: Rows, extent: Extent) -> Status<P, Origin> {
        let mut bytes = vec![0; extent.bytes() as usize];
        self.client.read_all(from.starts(extent).zip(bytes.chunks_mut(extent.width as usize)))?;
        Ok(Origin::Staged(bytes))
    }
}
