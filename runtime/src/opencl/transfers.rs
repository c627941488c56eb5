//! The one copy that all commands which move bytes come down to, and those commands for buffers.

use super::Call;
use super::calls::Api;
use super::commands::{Command, Order, Type};
use super::status::{Code, Status, require};
use crate::server::{STAGED_BYTES, without_rows};
use fermisim_sim::Stream;
use fermisim_sim::driver::{CopyKind, Extent, Movement, Origin, PINNED, Rows};

#[derive(Clone, Copy)]
pub enum End {
    Device(Rows),
    Host(Rows),
}

pub fn register(api: &mut Api) {
    api.add("clEnqueueReadBuffer clEnqueueWriteBuffer", with_host);
    api.add("clEnqueueReadBufferRect clEnqueueWriteBufferRect", rectangle_with_host);
    api.add("clEnqueueCopyBuffer", within_device);
    api.add("clEnqueueCopyBufferRect", rectangle_within_device);
    api.add("clEnqueueFillBuffer", fill);
}

impl Command {
    pub fn copying(self, to: End, from: End, extent: Extent) -> Self {
        self.doing(move |call, stream| call.copy(to, from, extent, stream))
    }

    pub fn filling(self, to: Rows, pattern: Vec<u8>, extent: Extent) -> Self {
        let movement =
            Movement { to, from: Origin::Value(pattern), extent: without_rows(extent, [to; 2]) };
        self.doing(|call, stream| {
            Ok(call.gpu.driver().transfer(CopyKind::Memset, movement, stream)?)
        })
    }
}

impl Call<'_> {
    /// As with CUDA, the host goes on only if its memory is pinned, or a few bytes can be put aside.
    fn copy(&mut self, to: End, from: End, extent: Extent, stream: Stream) -> Status {
        use End::*;
        let [to_rows, from_rows] = [to, from].map(|(Device(rows) | Host(rows))| rows);
        let extent = without_rows(extent, [to_rows, from_rows]);
        let is_pinned = |rows: Rows| PINNED.contains(&rows.start);
        let (kind, origin) = match (to, from) {
            _ if extent.bytes() == 0 => return Ok(()),
            (Device(_), Device(from)) => (CopyKind::WithinDevice, Origin::Memory(from)),
            (Host(to), Device(from)) if is_pinned(to) => (CopyKind::ToHost, Origin::Memory(from)),
            (_, Host(from)) if is_pinned(from) => (CopyKind::ToDevice, Origin::Memory(from)),
            (_, Host(from)) if extent.bytes() <= STAGED_BYTES => {
                (CopyKind::ToDevice, self.stage(from, extent)?)
            }
            _ => return self.copy_now(to, from, extent, stream),
        };
        let movement = Movement { to: to_rows, from: origin, extent };
        Ok(self.gpu.driver().transfer(kind, movement, stream)?)
    }

    /// Copies to or from pageable memory, and waits. No other thread's command may come between.
    pub fn copy_now(&mut self, to: End, from: End, extent: Extent, stream: Stream) -> Status {
        let (kind, on_device, on_host) = match (to, from) {
            (End::Device(to), End::Host(from)) => (CopyKind::ToDevice, to, from),
            (End::Host(to), End::Device(from)) => (CopyKind::ToHost, from, to),
            _ => return self.copy(to, from, extent, stream),
        };
        let extent = without_rows(extent, [on_device, on_host]);
        self.gpu.driver().time_pageable(kind, on_device, extent, stream);
        let end = self.gpu.record_event(stream);
        self.gpu.synchronize_event(&end)?;
        match kind {
            CopyKind::ToDevice => self.pull(on_device, on_host, extent),
            _ => self.push(on_host, on_device, extent),
        }
    }

    /// The part of a buffer that has these `rows`, counted from its start.
    pub fn in_buffer(&self, buffer: u64, queue: u64, rows: Rows, extent: Extent) -> Status<Rows> {
        let memory = self.usable(buffer, queue)?;
        require(memory.image.is_none(), Code::InvalidMemObject, "that is an image, not a buffer")?;
        let (start, end) = (rows.start, rows.start.saturating_add(rows.span(extent)));
        if end > memory.bytes {
            let problem = format!("bytes {start} to {end} are not in a buffer of {}", memory.bytes);
            return Err(Code::InvalidValue.because(problem));
        }
        Ok(Rows { start: memory.address + start, ..rows })
    }

    /// Enqueues a read of `memory` into the host's rows, or a write from them.
    pub fn enqueue_with_host(
        &mut self,
        command: Command,
        (memory, on_device): (u64, Rows),
        on_host: Rows,
        extent: Extent,
    ) -> Status {
        let is_read = self.is_read();
        self.get::<super::memory::Memory>(memory)?.check_host_access(is_read, !is_read)?;
        let fits = on_host.start.checked_add(on_host.span(extent)).is_some();
        require(fits, Code::InvalidValue, "the host's region is too large")?;
        let (on_device, on_host) = (End::Device(on_device), End::Host(on_host));
        let (to, from) = if is_read { (on_host, on_device) } else { (on_device, on_host) };
        self.enqueue(command.using([memory]).copying(to, from, extent))
    }

    pub fn is_read(&self) -> bool {
        self.name.starts_with("clEnqueueRead")
    }

    /// Enqueues a copy between two memory objects. Each pair has the target first.
    pub fn enqueue_within(
        &mut self,
        command: Command,
        objects: [u64; 2],
        [to, from]: [Rows; 2],
        extent: Extent,
    ) -> Status {
        require(!overlap([to, from], extent), Code::MemCopyOverlap, "the two regions overlap")?;
        self.enqueue(command.using(objects).copying(End::Device(to), End::Device(from), extent))
    }

    /// Three sizes at `address`.
    pub fn read_triple(&mut self, address: u64) -> Status<[u64; 3]> {
        require(address != 0, Code::InvalidValue, "an origin or a region is null")?;
        self.client.read(address)
    }

    pub fn read_region(&mut self, address: u64) -> Status<[u64; 3]> {
        let region = self.read_triple(address)?;
        require(!region.contains(&0), Code::InvalidValue, "a side of the region is 0")
            .map(|()| region)
    }

    fn read_rectangle(&mut self, origin: u64, pitches: [u64; 2], extent: Extent) -> Status<Rows> {
        let ([x, y, z], rows) = (self.read_triple(origin)?, pitched(0, pitches, extent)?);
        let start = rows.pitch.saturating_mul(y).saturating_add(rows.slice_pitch.saturating_mul(z));
        Ok(Rows { start: start.saturating_add(x), ..rows })
    }
}

/// Rows with these pitches, of which 0 stands for the least.
pub fn pitched(start: u64, [pitch, slice_pitch]: [u64; 2], extent: Extent) -> Status<Rows> {
    let or_least = |given: u64, least: u64| match given {
        0 => Ok(least),
        _ => require(given >= least, Code::InvalidValue, "a pitch is too small").map(|()| given),
    };
    let pitch = or_least(pitch, extent.width)?;
    Ok(Rows {
        start,
        pitch,
        slice_pitch: or_least(slice_pitch, pitch.saturating_mul(extent.height))?,
    })
}

pub fn check_pointer(pointer: u64) -> Status {
    require(pointer != 0, Code::InvalidValue, "the host's pointer is null")
}

fn overlap([one, other]: [Rows; 2], extent: Extent) -> bool {
    let is_before = |a: Rows, b: Rows| a.start + a.span(extent) <= b.start;
    if is_before(one, other) || is_before(other, one) {
        return false;
    }
    // The rows of each are in the order of their addresses.
    let mut others = other.starts(extent).peekable();
    one.starts(extent).any(|start| {
        while others.next_if(|other| other + extent.width <= start).is_some() {}
        others.peek().is_some_and(|&other| other < start + extent.width)
    })
}

fn with_host(
    call: &mut Call<'_>,
    queue: u64,
    buffer: u64,
    is_blocking: u32,
    [offset, bytes, pointer]: [u64; 3],
    order: Order,
) -> Status {
    let extent = Extent::linear(bytes);
    let on_device = call.in_buffer(buffer, queue, Rows::linear(offset), extent)?;
    check_pointer(pointer)?;
    let kind = if call.is_read() { Type::ReadBuffer } else { Type::WriteBuffer };
    let command = Command::new(kind, queue, order).blocking(is_blocking);
    call.enqueue_with_host(command, (buffer, on_device), Rows::linear(pointer), extent)
}

fn rectangle_with_host(
    call: &mut Call<'_>,
    queue: u64,
    buffer: u64,
    is_blocking: u32,
    [origin, host_origin, region]: [u64; 3],
    pitches: [u64; 2],
    host_pitches: [u64; 2],
    pointer: u64,
    order: Order,
) -> Status {
    call.usable(buffer, queue)?;
    let [width, height, depth] = call.read_region(region)?;
    let extent = Extent { width, height, depth };
    let rows = call.read_rectangle(origin, pitches, extent)?;
    let on_device = call.in_buffer(buffer, queue, rows, extent)?;
    check_pointer(pointer)?;
    let rows = call.read_rectangle(host_origin, host_pitches, extent)?;
    let on_host = Rows { start: pointer.saturating_add(rows.start), ..rows };
    let kind = if call.is_read() { Type::ReadBufferRect } else { Type::WriteBufferRect };
    let command = Command::new(kind, queue, order).blocking(is_blocking);
    call.enqueue_with_host(command, (buffer, on_device), on_host, extent)
}

fn within_device(
    call: &mut Call<'_>,
    [queue, source, target]: [u64; 3],
    [from, to, bytes]: [u64; 3],
    order: Order,
) -> Status {
    let extent = Extent::linear(bytes);
    let from = call.in_buffer(source, queue, Rows::linear(from), extent)?;
    let to = call.in_buffer(target, queue, Rows::linear(to), extent)?;
    require(bytes > 0, Code::InvalidValue, "the size is 0")?;
    call.enqueue_within(
        Command::new(Type::CopyBuffer, queue, order),
        [target, source],
        [to, from],
        extent,
    )
}

fn rectangle_within_device(
    call: &mut Call<'_>,
    [queue, source, target]: [u64; 3],
    [from, to, region]: [u64; 3],
    from_pitches: [u64; 2],
    to_pitches: [u64; 2],
    order: Order,
) -> Status {
    call.usable(source, queue)?;
    let [width, height, depth] = call.read_region(region)?;
    let extent = Extent { width, height, depth };
    let from = call.read_rectangle(from, from_pitches, extent)?;
    let to = call.read_rectangle(to, to_pitches, extent)?;
    let ends =
        [call.in_buffer(target, queue, to, extent)?, call.in_buffer(source, queue, from, extent)?];
    call.enqueue_within(
        Command::new(Type::CopyBufferRect, queue, order),
        [target, source],
        ends,
        extent,
    )
}

fn fill(
    call: &mut Call<'_>,
    queue: u64,
    buffer: u64,
    [pattern, period]: [u64; 2],
    [offset, bytes]: [u64; 2],
    order: Order,
) -> Status {
    let extent = Extent::linear(bytes);
    let to = call.in_buffer(buffer, queue, Rows::linear(offset), extent)?;
    let is_pattern = pattern != 0 && period.is_power_of_two() && period <= 128;
    require(is_pattern, Code::InvalidValue, "a pattern has 1, 2, 4 and so on up to 128 bytes")?;
    let is_whole = (offset | bytes).is_multiple_of(period);
    require(
        is_whole,
        Code::InvalidValue,
        "the offset and the size must be multiples of the pattern's",
    )?;
    let pattern = call.client.read_many(pattern, period as usize)?;
    let command = Command::new(Type::FillBuffer, queue, order).using([buffer]);
    call.enqueue(if bytes == 0 { command } else { command.filling(to, pattern, extent) })
}
