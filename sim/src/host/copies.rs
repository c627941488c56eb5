//! The data side of copies and memsets.

use crate::base::{Error, Pointer, Result};
use crate::memory::GlobalMemory;
use crate::trace::CopyKind;
use std::ops::Range;
use std::sync::RwLockWriteGuard;

/// Host addresses start here, so that a pointer says which side it is on.
pub const HOST_BASE: u64 = 1 << 42;
/// Bytes move this many at a time.
const PIECE: u64 = 16 << 10;

/// The shape of a copy: bytes in a row, rows in a slice, and slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub width: u64,
    pub height: u64,
    pub depth: u64,
}

/// One end of a copy: where it starts, and the bytes from one row, and one slice, to the next.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub start: u64,
    pub pitch: u64,
    pub slice_pitch: u64,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Memory(Rows),
    /// The rows themselves, one after another.
    Staged(Vec<u8>),
    /// These bytes over and over, from the start of each row. Their number is a power of two.
    Value(Vec<u8>),
}

#[derive(Clone, Debug)]
pub struct Movement {
    pub to: Rows,
    pub from: Origin,
    pub extent: Extent,
}

pub struct CopyCommand {
    pub kind: CopyKind,
    /// A copy that is replayed, or whose caller moves the bytes, only takes time.
    pub data: Option<Box<Movement>>,
    pub bytes: u64,
    pub is_pinned: bool,
    /// For a prefetch: the managed memory that it is to move, as far as that must.
    pub prefetch: Option<Box<Range<u64>>>,
    /// For a copy whose caller moves the bytes: where they lie on the device.
    pub device_end: Option<Box<(Rows, Extent)>>,
}

impl Extent {
    pub fn linear(bytes: u64) -> Self {
        Self { width: bytes, height: 1, depth: 1 }
    }

    pub fn bytes(self) -> u64 {
        self.width.saturating_mul(self.height).saturating_mul(self.depth)
    }
}

impl Rows {
    pub fn linear(start: u64) -> Self {
        Self { start, pitch: 0, slice_pitch: 0 }
    }

    /// The bytes from its start to the end of its last row.
    pub fn span(self, extent: Extent) -> u64 {
        let rows = self.pitch.saturating_mul(extent.height.saturating_sub(1));
        let slices = self.slice_pitch.saturating_mul(extent.depth.saturating_sub(1));
        extent.width.saturating_add(rows).saturating_add(slices)
    }

    /// Where each row starts. The span must not overflow.
    pub fn starts(self, extent: Extent) -> impl Iterator<Item = u64> + Clone {
        (0..extent.depth).flat_map(move |slice| {
            let first = self.start + slice * self.slice_pitch;
            (0..extent.height).map(move |row| first + row * self.pitch)
        })
    }
}

impl Pointer {
    pub(super) fn is_on_host(self) -> bool {
        self.0 >= HOST_BASE
    }
}

impl CopyCommand {
    /// One that only takes time.
    pub fn new(kind: CopyKind, bytes: u64, is_pinned: bool) -> Self {
        Self { kind, data: None, bytes, is_pinned, prefetch: None, device_end: None }
    }

    pub fn moving(kind: CopyKind, movement: Movement, is_pinned: bool) -> Self {
        let bytes = movement.extent.bytes();
        Self { data: Some(Box::new(movement)), ..Self::new(kind, bytes, is_pinned) }
    }

    pub fn crosses_pcie(&self) -> bool {
        matches!(self.kind, CopyKind::ToDevice | CopyKind::ToHost)
    }
}

impl Movement {
    pub fn linear(to: Pointer, from: Origin, bytes: u64) -> Self {
        Self { to: Rows::linear(to.0), from, extent: Extent::linear(bytes) }
    }

    /// Which way it goes, by its addresses.
    pub fn kind(&self) -> Result<CopyKind> {
        match (&self.from, self.to.start >= HOST_BASE) {
            (Origin::Value(_), false) => Ok(CopyKind::Memset),
            (Origin::Memory(from), false) if from.start >= HOST_BASE => Ok(CopyKind::ToDevice),
            (Origin::Memory(_), false) => Ok(CopyKind::WithinDevice),
            (Origin::Memory(from), true) if from.start < HOST_BASE => Ok(CopyKind::ToHost),
            _ => Err(Error::input("a copy or memset must involve device memory")),
        }
    }
}

pub struct Memories<'a> {
    pub device: RwLockWriteGuard<'a, GlobalMemory>,
    pub host: &'a mut GlobalMemory,
}

impl Memories<'_> {
    pub fn holding(&mut self, pointer: Pointer) -> &mut GlobalMemory {
        if pointer.is_on_host() { self.host } else { &mut self.device }
    }

    pub fn range(&mut self, address: u64, bytes: u64) -> Result<&mut [u8]> {
        self.holding(Pointer(address)).range(address, bytes)
    }

    /// Checks that each end lies in one allocation.
    pub fn check(&mut self, Movement { to, from, extent }: &Movement) -> Result<()> {
        self.holding(Pointer(to.start)).check(to.start, to.span(*extent))?;
        if let Origin::Memory(from) = from {
            self.holding(Pointer(from.start)).check(from.start, from.span(*extent))?;
        }
        Ok(())
    }

    pub fn perform(&mut self, &Movement { to, ref from, extent }: &Movement) -> Result<()> {
        let mut buffer = [0; PIECE as usize];
        match from {
            Origin::Memory(from) => {
                for (to, from) in to.starts(extent).zip(from.starts(extent)) {
                    self.copy_row(to, from, extent.width, &mut buffer)?;
                }
            }
            Origin::Staged(bytes) => {
                for (row, bytes) in to.starts(extent).zip(bytes.chunks(extent.width as usize)) {
                    self.write(row, bytes)?;
                    self.device.mark_written(row, extent.width);
                }
            }
            Origin::Value(value) => {
                let buffer =
                    value.repeat(PIECE.min(extent.width).div_ceil(value.len() as u64) as usize);
                for row in to.starts(extent) {
                    for offset in (0..extent.width).step_by(PIECE as usize) {
                        let piece = &buffer[..PIECE.min(extent.width - offset) as usize];
                        self.write(row + offset, piece)?;
                    }
                    self.device.mark_written(row, extent.width);
                }
            }
        }
        Ok(())
    }

    fn copy_row(&mut self, to: u64, from: u64, bytes: u64, buffer: &mut [u8]) -> Result<()> {
        let pieces = bytes.div_ceil(PIECE);
        // Overlapping ranges are copied in the direction that reads each byte before it changes.
        let backwards = from < to && to - from < bytes;
        for piece in 0..pieces {
            let offset = PIECE * if backwards { pieces - 1 - piece } else { piece };
            let piece = &mut buffer[..PIECE.min(bytes - offset) as usize];
            self.holding(Pointer(from)).read(from + offset, piece)?;
            self.write(to + offset, piece)?;
        }
        self.device.copy_shadow(to, from, bytes);
        Ok(())
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.holding(Pointer(address)).write(address, bytes)
    }
}
