//! Mapping memory objects. The host gets a copy: in the memory that it gave with `USE_HOST_PTR`,
//! or else in pinned memory, which other transfers can then use too.

use super::Call;
use super::calls::Api;
use super::commands::{Command, Order, Type};
use super::image_transfers::Part;
use super::memory::Memory;
use super::status::{Code, Status, require};
use super::transfers::End;
use crate::server::{PAGE_BYTES, Server};
use fermisim_sim::Gpu;
use fermisim_sim::driver::{Extent, HostBacking, PINNED, Rows};

const MAP_READ: u64 = 1;
const MAP_WRITE: u64 = 2;
const MAP_WRITE_INVALIDATE_REGION: u64 = 4;

#[derive(Default)]
pub struct Maps {
    /// The address of the host's copy, once we have had to make room for one.
    copy: Option<u64>,
    open: Vec<Map>,
}

#[derive(Clone, Copy)]
struct Map {
    on_host: Rows,
    on_device: Rows,
    extent: Extent,
    flags: u64,
}

pub fn register(api: &mut Api) {
    api.add_maker("clEnqueueMapBuffer", map_buffer);
    api.add_maker("clEnqueueMapImage", map_image);
    api.add("clEnqueueUnmapMemObject", unmap);
}

impl Maps {
    pub fn count(&self) -> u32 {
        self.open.len() as u32
    }

    /// Frees the copy of an object of so many `bytes`. Returns pages that the program must unmap.
    pub fn free(&self, bytes: u64, gpu: &mut Gpu, server: &Server) -> Option<(u64, u64)> {
        let address = self.copy?;
        if !PINNED.contains(&address) {
            return Some((address, bytes));
        }
        _ = gpu.driver().free(address);
        server.window.lock().give_back(address, bytes);
        None
    }
}

impl Call<'_> {
    /// Where all of a memory object lies for the host.
    fn host_copy(&mut self, handle: u64) -> Status<Rows> {
        let memory = self.get::<Memory>(handle)?;
        let (rows, bytes) = (memory.whole().0, memory.bytes);
        let start = match (memory.on_host, memory.maps.copy) {
            (Some(on_host), _) => return Ok(on_host),
            (None, Some(start)) => start,
            (None, None) => self.pinned_if_possible(bytes)?,
        };
        self.get_mut::<Memory>(handle)?.maps.copy = Some(start);
        Ok(Rows { start, ..rows })
    }

    fn pinned_if_possible(&mut self, bytes: u64) -> Status<u64> {
        let has_window = self.has_window()?;
        let mut window = self.server.window.lock();
        let Some(start) = has_window.then(|| window.take(bytes, PAGE_BYTES)).flatten() else {
            return self.client.map(bytes);
        };
        let (_, pages) = window.file().expect("the program has mapped it");
        let backing = HostBacking::Shared(pages.clone(), start - PINNED.start);
        let pinned = self.gpu.driver().pin("mapped memory", Some(start), bytes, backing);
        pinned.map_err(|error| {
            window.give_back(start, bytes);
            Code::OutOfHostMemory.with(error)
        })
    }

    fn map(&mut self, command: Command, handle: u64, map: Map) -> Status<u64> {
        let Map { on_host, on_device, extent, flags } = map;
        let is_valid = flags <= MAP_WRITE_INVALIDATE_REGION;
        require(is_valid, Code::InvalidValue, "the flags are unknown, or contradict each other")?;
        self.get::<Memory>(handle)?.check_host_access(flags & MAP_READ != 0, flags >= MAP_WRITE)?;
        let command = command.using([handle]);
        self.enqueue(match flags {
            MAP_WRITE_INVALIDATE_REGION => command,
            _ => command.copying(End::Host(on_host), End::Device(on_device), extent),
        })?;
        self.get_mut::<Memory>(handle)?.maps.open.push(map);
        Ok(on_host.start)
    }
}

fn map_buffer(
    call: &mut Call<'_>,
    [queue, buffer]: [u64; 2],
    is_blocking: u32,
    [flags, offset, bytes]: [u64; 3],
    order: Order,
) -> Status<u64> {
    let extent = Extent::linear(bytes);
    let on_device = call.in_buffer(buffer, queue, Rows::linear(offset), extent)?;
    require(bytes > 0, Code::InvalidValue, "the size is 0")?;
    let on_host = Rows::linear(call.host_copy(buffer)?.start + offset);
    let command = Command::new(Type::MapBuffer, queue, order).blocking(is_blocking);
    call.map(command, buffer, Map { on_host, on_device, extent, flags })
}

fn map_image(
    call: &mut Call<'_>,
    [queue, handle]: [u64; 2],
    is_blocking: u32,
    flags: u64,
    place: [u64; 2],
    [row_pitch, slice_pitch]: [u64; 2],
    order: Order,
) -> Status<u64> {
    let Part { image, origin, rows: on_device, extent, .. } =
        call.in_image(handle, queue, place)?;
    let on_host = image.rows_from(call.host_copy(handle)?, origin);
    let [row, slice] = image.pitches(on_host);
    let has_places = row_pitch != 0 && (slice_pitch != 0 || slice == 0);
    require(has_places, Code::InvalidValue, "the pointer to a pitch is null")?;
    call.client.write(row_pitch, row)?;
    call.client.write_if_wanted(slice_pitch, slice)?;
    let command = Command::new(Type::MapImage, queue, order).blocking(is_blocking);
    call.map(command, handle, Map { on_host, on_device, extent, flags })
}

fn unmap(call: &mut Call<'_>, queue: u64, handle: u64, pointer: u64, order: Order) -> Status {
    let open = &call.usable(handle, queue)?.maps.open;
    let index = open.iter().rposition(|map| map.on_host.start == pointer);
    let index =
        index.ok_or_else(|| Code::InvalidValue.because("the pointer is not from a map of it"))?;
    let Map { on_host, on_device, extent, flags } = open[index];
    let command = Command::new(Type::UnmapMemObject, queue, order).using([handle]);
    call.enqueue(match flags {
        MAP_READ => command,
        _ => command.copying(End::Device(on_device), End::Host(on_host), extent),
    })?;
    call.get_mut::<Memory>(handle)?.maps.open.remove(index);
    Ok(())
}
