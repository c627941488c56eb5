//! The one copy that all the copying calls come down to.

use super::Call;
use super::calls::Queue;
use super::graphs::Action;
use super::status::{Code, Status, require};
use crate::server::{STAGED_BYTES, without_rows};
use fermisim_sim::Stream;
use fermisim_sim::driver::{CopyKind, Extent, Movement, Origin, Rows};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
    /// Host or device: with unified addresses, the pointer itself tells which.
    Either,
}

/// One end of a copy.
#[derive(Clone, Copy)]
pub struct End {
    pub side: Side,
    pub rows: Rows,
}

/// The kind of memory that one end of a copy is in.
#[derive(Clone, Copy)]
enum Place {
    Device(Rows),
    /// Pinned memory has two addresses: the program's, and the one that the copy engines use.
    Pinned {
        on_host: Rows,
        in_window: Rows,
    },
    Pageable(Rows),
}

impl Side {
    /// The sides to and from which a `cudaMemcpyKind` copies.
    pub fn of_kind(kind: u32) -> Status<(Self, Self)> {
        use Side::*;
        let sides =
            [(Host, Host), (Device, Host), (Host, Device), (Device, Device), (Either, Either)];
        Ok(*sides.get(kind as usize).ok_or(Code::InvalidMemcpyDirection)?)
    }

    pub fn at(self, start: u64) -> End {
        End { side: self, rows: Rows::linear(start) }
    }

    /// For an array or a symbol, which the direction of a copy must agree is on the device.
    pub fn must_be_device(self) -> Status<Self> {
        require(self != Self::Host, Code::InvalidMemcpyDirection).map(|()| Self::Device)
    }
}

impl Call<'_> {
    fn locate(&mut self, End { side, rows }: End, extent: Extent) -> Status<Place> {
        if let Some(start) = self.process.managed.on_device(rows.start) {
            let rows = Rows { start, ..rows };
            return Ok(self
                .gpu
                .driver()
                .peek(start, rows.span(extent), |_| Place::Device(rows))?);
        }
        let (address, span, pinned) = (rows.start, rows.span(extent), &self.process.pinned);
        require(address != 0 && address.checked_add(span).is_some(), Code::InvalidValue)?;
        let mapped = pinned.host_address(address).filter(|_| side != Side::Host);
        let may_be_host = mapped.is_some() || side != Side::Device || self.has_unified_addresses();
        let on_host = Rows { start: mapped.unwrap_or(address), ..rows };
        if let Some((start, block)) = pinned.find(on_host.start, span).filter(|_| may_be_host) {
            let in_window = Rows { start: block.address() + (on_host.start - start), ..rows };
            return Ok(Place::Pinned { on_host, in_window });
        }
        let is_allocated = self.gpu.driver().allocation_at(address).is_some();
        let is_pinned = pinned.holds(address, 1);
        match side {
            _ if is_pinned && is_allocated && may_be_host => {
                Err(Code::InvalidValue.because("the copy runs past the end of its pinned memory"))
            }
            // A program that is not position-independent can have memory at the same address.
            Side::Host if is_allocated && self.client.read::<u8>(address).is_err() => {
                Err(Code::InvalidValue
                    .because(format!("{address:#x} is on the device, not the host")))
            }
            Side::Host => Ok(Place::Pageable(rows)),
            Side::Either if !is_allocated => Ok(Place::Pageable(rows)),
            _ if is_pinned || (!is_allocated && self.client.read::<u8>(address).is_ok()) => {
                Err(Code::InvalidValue.because("a host pointer stands where a device pointer must"))
            }
            _ => Ok(self.gpu.driver().peek(address, span, |_| Place::Device(rows))?),
        }
    }

    fn is_managed(&self, rows: Rows) -> bool {
        self.process.managed.on_device(rows.start).is_some()
    }

    /// [`Self::locate`], for memory that is about to be written.
    fn locate_target(&mut self, end: End, extent: Extent) -> Status<Place> {
        let place = self.locate(end, extent)?;
        if let Place::Device(rows) = place {
            self.gpu.driver().note_copy_into(rows.start..rows.start + rows.span(extent));
        }
        Ok(place)
    }

    pub fn copy(&mut self, to: End, from: End, extent: Extent, queue: Queue) -> Status {
        use Place::*;
        let stream = self.stream(queue)?;
        if extent.bytes() == 0 {
            return Ok(());
        } else if self.is_capturing(stream) {
            return self.capture(stream, Action::Copy { to, from, extent });
        }
        let extent = without_rows(extent, [to.rows, from.rows]);
        // A graph may first call a function that fills the source.
        let may_stage = queue != Queue::Blocking && !self.process.graphs.is_launching;
        let is_staged = may_stage && extent.bytes() <= STAGED_BYTES;
        let is_managed = [to, from].iter().any(|end| self.is_managed(end.rows));
        let (kind, to, from) = match (self.locate_target(to, extent)?, self.locate(from, extent)?) {
            (Device(to), Device(from)) => (CopyKind::WithinDevice, to, Origin::Memory(from)),
            (Device(to), Pinned { in_window, .. }) => {
                (CopyKind::ToDevice, to, Origin::Memory(in_window))
            }
            (Pinned { in_window, .. }, Device(from)) => {
                (CopyKind::ToHost, in_window, Origin::Memory(from))
            }
            (Device(to), Pageable(from)) if is_staged => {
                (CopyKind::ToDevice, to, self.stage(from, extent)?)
            }
            (Device(to), Pageable(from)) => {
                self.wait_for_pageable(CopyKind::ToDevice, to, extent, stream)?;
                return self.pull(to, from, extent);
            }
            (Pageable(to), Device(from)) => {
                self.wait_for_pageable(CopyKind::ToHost, from, extent, stream)?;
                return self.push(to, from, extent);
            }
            (
                Pageable(to) | Pinned { on_host: to, .. },
                Pageable(from) | Pinned { on_host: from, .. },
            ) => {
                self.wait_for_stream(stream)?;
                return self.copy_on_host(to, from, extent);
            }
        };
        self.gpu.driver().transfer(kind, Movement { to, from, extent }, stream)?;
        match kind {
            CopyKind::WithinDevice if !is_managed || queue != Queue::Blocking => {}
            _ if queue == Queue::Blocking => self.wait_for_stream(stream)?,
            // A copy that nothing holds up reads its bytes now, before the program goes on.
            CopyKind::ToDevice => self.gpu.driver().catch_up(),
            _ => self.server.unattended.lock().is_watched = true,
        }
        Ok(())
    }

    fn wait_for_pageable(
        &mut self,
        kind: CopyKind,
        on_device: Rows,
        extent: Extent,
        stream: Stream,
    ) -> Status {
        self.gpu.driver().time_pageable(kind, on_device, extent, stream);
        self.wait_for_stream(stream)
    }

    fn copy_on_host(&mut self, to: Rows, from: Rows, extent: Extent) -> Status {
        const PIECE: u64 = 1 << 20;
        for (to, from) in to.starts(extent).zip(from.starts(extent)) {
            for offset in (0..extent.width).step_by(PIECE as usize) {
                let bytes = PIECE.min(extent.width - offset) as usize;
                let piece: Vec<u8> = self.client.read_many(from + offset, bytes)?;
                self.client.write_bytes(to + offset, &piece)?;
            }
        }
        Ok(())
    }

    /// The host does not wait for a fill of memory that it cannot read, with a stream or without.
    pub fn fill(&mut self, to: Rows, value: [u8; 4], extent: Extent, queue: Queue) -> Status {
        let stream = self.stream(queue)?;
        if extent.bytes() == 0 {
            return Ok(());
        } else if self.is_capturing(stream) {
            return self.capture(stream, Action::Fill { to, value, extent });
        }
        let is_managed = self.is_managed(to);
        let (to, is_pinned) =
            match self.locate_target(End { side: Side::Device, rows: to }, extent)? {
                Place::Pinned { in_window, .. } => (in_window, true),
                Place::Device(rows) | Place::Pageable(rows) => (rows, false),
            };
        let movement = Movement {
            to,
            from: Origin::Value(value.into()),
            extent: without_rows(extent, [to; 2]),
        };
        self.gpu.driver().transfer(CopyKind::Memset, movement, stream)?;
        self.server.unattended.lock().is_watched |= is_pinned;
        if (is_pinned || is_managed) && queue == Queue::Blocking {
            self.wait_for_stream(stream)
        } else {
            Ok(())
        }
    }
}
