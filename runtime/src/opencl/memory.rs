//! What buffers and images have in common: flags, storage, and first values.

use super::Call;
use super::calls::Api;
use super::commands::{Command, Order, Type};
use super::device::largest_allocation;
use super::images::Image;
use super::info::{ListIn, Request, uint, unknown, word};
use super::maps::Maps;
use super::objects::Kind;
use super::process::ClProcess;
use super::queues::Queue;
use super::sharing::Share;
use super::status::{Code, Status, require};
use super::transfers::End;
use crate::server::Server;
use fermisim_sim::driver::{Extent, Rows};
use fermisim_sim::{Gpu, Stream};

pub const READ_WRITE: u64 = 1;
pub const WRITE_ONLY: u64 = 2;
pub const READ_ONLY: u64 = 4;
pub const USE_HOST_PTR: u64 = 8;
const ALLOC_HOST_PTR: u64 = 16;
const COPY_HOST_PTR: u64 = 32;
const HOST_WRITE_ONLY: u64 = 128;
const HOST_READ_ONLY: u64 = 256;
const HOST_NO_ACCESS: u64 = 512;
pub const KERNEL_ACCESS: u64 = READ_WRITE | WRITE_ONLY | READ_ONLY;
const HOST_POINTER: u64 = USE_HOST_PTR | ALLOC_HOST_PTR | COPY_HOST_PTR;
const HOST_ACCESS: u64 = HOST_WRITE_ONLY | HOST_READ_ONLY | HOST_NO_ACCESS;

#[derive(Default)]
pub struct Memory {
    pub flags: u64,
    pub address: u64,
    pub bytes: u64,
    /// Where its bytes are on the host, with `USE_HOST_PTR`.
    pub on_host: Option<Rows>,
    /// Whether the device has yet to get those, which it does when a command first needs them.
    is_new: bool,
    /// The buffer that it is a part of, and its offset there.
    pub parent: Option<(u64, u64)>,
    pub image: Option<Image>,
    pub share: Option<Share>,
    pub maps: Maps,
    /// Functions and their data.
    pub destructors: Vec<[u64; 2]>,
}

impl Kind for Memory {
    const NOUN: &str = "memory object";
    const INVALID: Code = Code::InvalidMemObject;
}

pub fn register(api: &mut Api) {
    api.add_counting::<Memory>("MemObject");
    api.add("clReleaseMemObject", |call: &mut Call<'_>, handle| {
        call.release::<Memory>(handle)?;
        if call.process.objects.references(handle) == 0 {
            call.process.leaks.note_freed(handle);
        }
        Ok(())
    });
    api.add("clGetMemObjectInfo", describe);
    api.add("clEnqueueMigrateMemObjects", migrate);
}

pub fn check_flags(flags: u64) -> Status {
    let is_valid = flags & !(KERNEL_ACCESS | HOST_POINTER | HOST_ACCESS) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & USE_HOST_PTR == 0 || flags & HOST_POINTER == USE_HOST_PTR);
    require(is_valid, Code::InvalidValue, "the flags are unknown, or contradict each other")
}

pub fn check_host_pointer(flags: u64, pointer: u64) -> Status {
    let problem =
        "a host pointer goes with CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR, and only so";
    require(
        (flags & (USE_HOST_PTR | COPY_HOST_PTR) != 0) == (pointer != 0),
        Code::InvalidHostPtr,
        problem,
    )
}

impl Memory {
    pub fn new(flags: u64, bytes: u64) -> Self {
        let flags = if flags == 0 { READ_WRITE } else { flags };
        Self { flags, bytes, ..Self::default() }
    }

    /// A part of it, which has these flags and may do no more than the whole.
    pub fn part(&self, handle: u64, flags: u64, offset: u64, bytes: u64) -> Status<Self> {
        check_flags(flags)?;
        let inherit = |group: u64| if flags & group == 0 { self.flags } else { flags } & group;
        let (kernel, host) = (inherit(KERNEL_ACCESS), inherit(HOST_ACCESS));
        let is_within = flags & HOST_POINTER == 0
            && [0, kernel].contains(&(self.flags & (READ_ONLY | WRITE_ONLY)))
            && (host == HOST_NO_ACCESS || [0, host].contains(&(self.flags & HOST_ACCESS)));
        require(is_within, Code::InvalidValue, "the flags do not go with those of the buffer")?;
        Ok(Self {
            address: self.address + offset,
            on_host: self.on_host.map(|rows| Rows::linear(rows.start + offset)),
            parent: Some((handle, offset)),
            ..Self::new(kernel | host | self.flags & HOST_POINTER, bytes)
        })
    }

    /// All of it, on the device.
    pub fn whole(&self) -> (Rows, Extent) {
        match &self.image {
            Some(image) => (image.rows(self.address), image.extent(image.size)),
            None => (Rows::linear(self.address), Extent::linear(self.bytes)),
        }
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Status {
        let forbidding =
            (u64::from(reads) * HOST_WRITE_ONLY) | (u64::from(writes) * HOST_READ_ONLY);
        let is_allowed = self.flags & (forbidding | HOST_NO_ACCESS) == 0;
        require(is_allowed, Code::InvalidOperation, "its CL_MEM_HOST_ flag forbids that")
    }
}

impl Call<'_> {
    /// Gives `memory` its storage, and the values at `first` if its flags say so.
    pub fn add_memory(&mut self, mut memory: Memory, context: u64, first: Rows) -> Status<u64> {
        self.check_device()?;
        let most = largest_allocation(self.gpu.device());
        if memory.bytes > most {
            let code = if memory.image.is_some() {
                Code::InvalidImageSize
            } else {
                Code::InvalidBufferSize
            };
            return Err(
                code.because(format!("the limit is {most} bytes, and this has {}", memory.bytes))
            );
        }
        self.process.memories += 1;
        let noun = if memory.image.is_some() { "image" } else { "buffer" };
        memory.address =
            self.allocate(&format!("{noun} {}", self.process.memories), memory.bytes)?;
        if memory.flags & USE_HOST_PTR != 0 {
            (memory.on_host, memory.is_new) = (Some(first), true);
        }
        let ((to, extent), flags, bytes) = (memory.whole(), memory.flags, memory.bytes);
        let (origin, handle) = (self.origin(), self.add_object(memory, Some(context))?);
        if flags & COPY_HOST_PTR != 0 {
            let stream = self.context_stream(context)?;
            let copied = self.copy_now(End::Device(to), End::Host(first), extent, stream);
            copied.inspect_err(|_| self.process.objects.release(handle))?;
        }
        self.process.leaks.note_held(handle, origin, bytes);
        Ok(handle)
    }

    fn allocate(&mut self, name: &str, bytes: u64) -> Status<u64> {
        // Queued commands may hold memory that the program has released.
        if bytes > self.gpu.driver().free_bytes() {
            self.synchronize()?;
            self.process.catch_up(&mut self.gpu, self.server);
        }
        let allocated = self.gpu.driver().allocate(name, bytes);
        let address = allocated.map_err(|error| Code::MemObjectAllocationFailure.with(error))?;
        self.gpu.driver().mark_uninitialised(address);
        Ok(address)
    }

    /// A memory object that a command of `queue` can use.
    pub fn usable(&self, handle: u64, queue: u64) -> Status<&Memory> {
        self.get::<Queue>(queue)?;
        let memory: &Memory = self.process.objects.get_beside(handle, queue)?;
        match memory.parent {
            Some((parent, _)) => self.usable(parent, queue).map(drop)?,
            None => memory.share.iter().try_for_each(Share::check_acquired)?,
        }
        Ok(memory)
    }

    /// Any other object is left alone.
    pub fn upload_if_new(&mut self, handle: u64, stream: Stream) -> Status {
        let Ok(memory) = self.get_mut::<Memory>(handle) else { return Ok(()) };
        let ((to, extent), is_new) = (memory.whole(), std::mem::take(&mut memory.is_new));
        match (memory.parent, memory.on_host) {
            (Some((parent, _)), _) => self.upload_if_new(parent, stream),
            (None, Some(from)) if is_new => {
                self.copy_now(End::Device(to), End::Host(from), extent, stream)
            }
            _ => Ok(()),
        }
    }
}

impl ClProcess {
    pub fn free(&mut self, handle: u64, memory: &Memory, gpu: &mut Gpu, server: &Server) {
        self.leaks.note_lost(handle);
        if memory.parent.is_none() {
            _ = gpu.driver().free(memory.address);
        }
        self.to_unmap.extend(memory.maps.free(memory.bytes, gpu, server));
        for &[function, data] in memory.destructors.iter().rev() {
            self.notify(function, [handle, data, 0]);
        }
    }
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    const MEM_OBJECT_BUFFER: u32 = 0x10f0;
    let memory = call.get::<Memory>(handle)?;
    let (parent, offset) = memory.parent.unwrap_or_default();
    let value = match request.name {
        0x1100 => uint(memory.image.as_ref().map_or(MEM_OBJECT_BUFFER, |image| image.shape as u32)),
        0x1101 => word(memory.flags),
        0x1102 => word(memory.bytes),
        0x1103 => word(memory.on_host.map_or(0, |rows| rows.start)),
        0x1104 => uint(memory.maps.count()),
        0x1105 => uint(call.process.objects.references(handle)),
        0x1106 => word(call.process.objects.context(handle)),
        0x1107 => word(parent),
        0x1108 => word(offset),
        _ => return unknown(),
    };
    call.answer(request, &value)
}

/// Memory stays on the one device, so this only brings its first values there.
fn migrate(call: &mut Call<'_>, queue: u64, list: ListIn, flags: u64, order: Order) -> Status {
    call.get::<Queue>(queue)?;
    let objects = call.read_list(list, Code::InvalidValue)?;
    require(!objects.is_empty(), Code::InvalidValue, "no memory object is given")?;
    require(flags < 4, Code::InvalidValue, "the flags are unknown")?;
    objects.iter().try_for_each(|&object| call.usable(object, queue).map(drop))?;
    call.enqueue(Command::new(Type::MigrateMemObjects, queue, order).using(objects))
}
