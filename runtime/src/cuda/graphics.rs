//! Sharing OpenGL's buffers and textures. One has device memory only while it is mapped, so a
//! kernel that uses it later faults.

use super::Call;
use super::arrays::{Array, Format, Kind};
use super::calls::{Api, Queue};
use super::process::CudaProcess;
use super::resources::Resource;
use super::status::{Code, Failure, Status, require};
use crate::opengl::{Object, Pixels, Shared, Target};
use crate::server::Handles;
use fermisim_sim::{ChannelType, Error, Gpu, Stream};
use std::collections::BTreeMap;

/// Flags of registering and of mapping alike.
const READ_ONLY: u32 = 1;
const WRITE_DISCARD: u32 = 2;

#[derive(Default)]
pub struct Graphics {
    resources: Handles<Registered>,
    /// The resource of each buffer that the older calls have registered.
    buffers: BTreeMap<u32, u64>,
    /// The arrays of each resource's last mapping, once that has ended.
    stale_arrays: BTreeMap<u64, Object>,
}

struct Registered {
    object: Object,
    is_cube_map: bool,
    flags: u32,
    /// While it is mapped: in which stream, and those of its levels and faces that are in use.
    mapping: Option<(Stream, Vec<Part>)>,
    /// By their index and level.
    arrays: BTreeMap<[u32; 2], u64>,
}

#[derive(Clone, Copy)]
struct Part {
    shared: Shared,
    address: u64,
}

pub fn register(api: &mut Api) {
    api.add(
        "cudaGraphicsGLRegisterBuffer cuGraphicsGLRegisterBuffer",
        |call: &mut Call<'_>, made, name, flags| {
            let handle = call.register_object(Object::Buffer(name), false, flags)?;
            call.client.write(made, handle)
        },
    );
    api.add("cudaGraphicsGLRegisterImage cuGraphicsGLRegisterImage", register_image);
    api.add("cudaGraphicsUnregisterResource cuGraphicsUnregisterResource", unregister);
    api.add("cudaGraphicsResourceSetMapFlags cuGraphicsResourceSetMapFlags", set_flags);
    api.add(
        "cudaGraphicsMapResources cuGraphicsMapResources",
        |call: &mut Call<'_>, count, list, queue| {
            call.for_each_resource(count, list, queue, Call::map_resource)
        },
    );
    api.add(
        "cudaGraphicsUnmapResources cuGraphicsUnmapResources",
        |call: &mut Call<'_>, count, list, queue| {
            call.for_each_resource(count, list, queue, Call::unmap_resource)
        },
    );
    api.add(
        "cudaGraphicsResourceGetMappedPointer cuGraphicsResourceGetMappedPointer",
        mapped_pointer,
    );
    api.add(
        "cudaGraphicsSubResourceGetMappedArray cuGraphicsSubResourceGetMappedArray",
        mapped_array,
    );
    api.add("cudaGLGetDevices cuGLGetDevices", |call: &mut Call<'_>, count, devices, room: u32| {
        call.client.write_if_wanted(if room > 0 { devices } else { 0 }, 0_i32)?;
        call.client.write(count, 1_u32)
    });
    register_older_calls(api);
}

/// Before CUDA 3.0 only buffers could be shared, and went by their names in OpenGL.
fn register_older_calls(api: &mut Api) {
    api.add("cuGLInit", |_: &mut Call<'_>| Ok(()));
    api.add(
        "cudaGLRegisterBufferObject cuGLRegisterBufferObject",
        |call: &mut Call<'_>, name: u32| {
            if call.registered_buffer(name).is_err() {
                let handle = call.register_object(Object::Buffer(name), false, 0)?;
                call.process.graphics.buffers.insert(name, handle);
            }
            Ok(())
        },
    );
    api.add(
        "cudaGLUnregisterBufferObject cuGLUnregisterBufferObject",
        |call: &mut Call<'_>, name| {
            call.registered_buffer(name).and_then(|handle| unregister(call, handle))
        },
    );
    api.add(
        "cudaGLSetBufferObjectMapFlags cuGLSetBufferObjectMapFlags",
        |call: &mut Call<'_>, name, flags| {
            call.registered_buffer(name).and_then(|handle| set_flags(call, handle, flags))
        },
    );
    api.add_with_async("cudaGLMapBufferObject", |call: &mut Call<'_>, pointer, name, queue| {
        map_buffer(call, pointer, 0, name, queue)
    });
    api.add_with_async("cuGLMapBufferObject", map_buffer);
    api.add_with_async(
        "cudaGLUnmapBufferObject cuGLUnmapBufferObject",
        |call: &mut Call<'_>, name, queue| {
            let (handle, stream) = (call.registered_buffer(name)?, call.stream(queue)?);
            call.unmap_resource(handle, stream)
        },
    );
}

fn not_mapped(object: Object) -> Error {
    Error::input(format!("{object} is not mapped"))
        .hint("use it only between `cudaGraphicsMapResources` and `cudaGraphicsUnmapResources`")
}

impl Graphics {
    /// Why `array` is no array any more, if that is because its resource has been unmapped.
    pub fn explain_stale(&self, array: u64) -> Option<Failure> {
        Some(Code::NotMapped.with(not_mapped(*self.stale_arrays.get(&array)?)))
    }
}

impl CudaProcess {
    pub fn unregister(&mut self, handle: u64, gpu: &mut Gpu) -> Status {
        self.end_mapping(handle, gpu)?;
        let object = self.graphics.resources.remove(handle)?.object;
        self.graphics.stale_arrays.retain(|_, of| *of != object);
        Ok(())
    }

    fn end_mapping(&mut self, handle: u64, gpu: &mut Gpu) -> Status {
        let Registered { object, mapping, arrays, .. } = self.graphics.resources.get_mut(handle)?;
        if !arrays.is_empty() {
            self.graphics.stale_arrays.retain(|_, of| of != object);
        }
        for array in std::mem::take(arrays).into_values() {
            _ = self.arrays.remove(array);
            self.graphics.stale_arrays.insert(array, *object);
        }
        let mut parts = mapping.take().into_iter().flat_map(|(_, parts)| parts);
        Ok(parts.try_for_each(|part| gpu.driver().free(part.address))?)
    }
}

impl Call<'_> {
    fn resource(&mut self, handle: u64) -> Status<&mut Registered> {
        let found = self.process.graphics.resources.get_mut(handle);
        found.map_err(|_| Code::InvalidResourceHandle.because("that is no registered resource"))
    }

    fn registered_buffer(&mut self, name: u32) -> Status<u64> {
        let known = self.process.graphics.buffers.get(&name).copied();
        known.filter(|&handle| self.resource(handle).is_ok()).ok_or_else(|| {
            Code::InvalidResourceHandle
                .because(format!("{} is not registered", Object::Buffer(name)))
        })
    }

    fn register_object(&mut self, object: Object, is_cube_map: bool, flags: u32) -> Status<u64> {
        require(flags < 16, Code::InvalidValue)?;
        let (context, flags) = (self.context()?, flags & (READ_ONLY | WRITE_DISCARD));
        self.look_at(object)?;
        let registered =
            Registered { object, is_cube_map, flags, mapping: None, arrays: BTreeMap::new() };
        let handle = self.process.graphics.resources.add(registered);
        self.process.resources.insert(Resource::Graphics(handle), context);
        Ok(handle)
    }

    fn for_each_resource(
        &mut self,
        count: i32,
        list: u64,
        queue: Queue,
        act: fn(&mut Self, u64, Stream) -> Status,
    ) -> Status {
        require(count > 0, Code::InvalidValue)?;
        let stream = self.stream(queue)?;
        self.refuse_in_capture(stream)?;
        let handles: Vec<u64> = self.client.read_many(list, count as usize)?;
        handles.into_iter().try_for_each(|handle| act(self, handle, stream))
    }

    fn map_resource(&mut self, handle: u64, stream: Stream) -> Status {
        let Registered { object, mapping, .. } = self.resource(handle)?;
        if mapping.is_some() {
            return Err(Code::AlreadyMapped.because(format!("{object} is mapped already")));
        }
        let object = *object;
        *mapping = Some((stream, Vec::new()));
        let mapped = self.part(handle, object).map(drop);
        mapped.inspect_err(|_| _ = self.process.end_mapping(handle, &mut self.gpu))
    }

    /// A part of a mapped resource. Other levels and faces come over when they are first asked for.
    fn part(&mut self, handle: u64, object: Object) -> Status<Part> {
        let Registered { mapping, flags, .. } = self.resource(handle)?;
        let Some((stream, parts)) = mapping else {
            return Err(Code::NotMapped.with(not_mapped(object)));
        };
        if let Some(&part) = parts.iter().find(|part| part.shared.object == object) {
            return Ok(part);
        }
        let (stream, is_read) = (*stream, *flags != WRITE_DISCARD);
        let shared = self.look_at(object)?;
        let allocated = self.gpu.driver().allocate_while_mapped(&object.to_string(), shared.bytes);
        let part = Part {
            shared,
            address: allocated.map_err(|error| Code::MemoryAllocation.with(error))?,
        };
        self.resource(handle)?.mapping.iter_mut().for_each(|(_, parts)| parts.push(part));
        self.take_from_opengl(&shared, part.address, is_read, stream).map(|()| part)
    }

    fn unmap_resource(&mut self, handle: u64, stream: Stream) -> Status {
        let &mut Registered { object, ref mapping, flags, .. } = self.resource(handle)?;
        let (_, parts) = mapping.clone().ok_or_else(|| Code::NotMapped.with(not_mapped(object)))?;
        // Its memory goes, so no stream may still be using it.
        let given = self.synchronize().and_then(|()| {
            parts.iter().try_for_each(|it| {
                self.give_to_opengl(&it.shared, it.address, flags != READ_ONLY, stream)
            })
        });
        self.process.end_mapping(handle, &mut self.gpu).and(given)
    }
}

fn register_image(call: &mut Call<'_>, made: u64, name: u32, target: u32, flags: u32) -> Status {
    let object = match Target(target) {
        Target::RENDERBUFFER => Object::Renderbuffer(name),
        Target::CUBE_MAP => Object::Texture { name, target: Target::FIRST_FACE, level: 0 },
        target => Object::Texture { name, target, level: 0 },
    };
    let handle = call.register_object(object, Target(target) == Target::CUBE_MAP, flags)?;
    call.client.write(made, handle)
}

fn unregister(call: &mut Call<'_>, handle: u64) -> Status {
    if let Some((stream, _)) = call.resource(handle)?.mapping {
        call.unmap_resource(handle, stream)?;
    }
    call.release(Resource::Graphics(handle))
}

fn set_flags(call: &mut Call<'_>, handle: u64, flags: u32) -> Status {
    require(flags <= WRITE_DISCARD, Code::InvalidValue)?;
    let resource = call.resource(handle)?;
    if resource.mapping.is_some() {
        return Err(Code::AlreadyMapped.because("the flags cannot change while it is mapped"));
    }
    resource.flags = flags;
    Ok(())
}

fn mapped_pointer(call: &mut Call<'_>, pointer: u64, bytes: u64, handle: u64) -> Status {
    let object = call.resource(handle)?.object;
    let Part { shared, address } = call.part(handle, object)?;
    if shared.pixels.is_some() {
        return Err(Code::NotMappedAsPointer.because(format!("{object} is mapped as an array")));
    }
    call.client.write_if_wanted(pointer, address)?;
    call.client.write_if_wanted(bytes, shared.bytes)
}

fn map_buffer(call: &mut Call<'_>, pointer: u64, bytes: u64, name: u32, queue: Queue) -> Status {
    let (handle, stream) = (call.registered_buffer(name)?, call.stream(queue)?);
    call.map_resource(handle, stream)?;
    mapped_pointer(call, pointer, bytes, handle)
}

/// `index` is the face of a cube map, or the layer of an array of textures.
fn mapped_array(call: &mut Call<'_>, made: u64, handle: u64, index: u32, level: u32) -> Status {
    let &mut Registered { object, is_cube_map, ref arrays, .. } = call.resource(handle)?;
    if let Some(&array) = arrays.get(&[index, level]) {
        return call.client.write(made, array);
    }
    let (object, target, layer) = match object {
        Object::Texture { name, target, .. } => {
            let (face, layer) = if is_cube_map && index < 6 { (index, 0) } else { (0, index) };
            (Object::Texture { name, target: Target(target.0 + face), level }, target, layer)
        }
        _ => (object, Target::PLANE, index.max(level)),
    };
    let Part { shared, address } = call.part(handle, object)?;
    let Some(Pixels { size: [x, y, z], format, .. }) = shared.pixels else {
        return Err(Code::NotMappedAsArray.because(format!("{object} is mapped as a pointer")));
    };
    let (size, layers) = match target {
        Target::LINE | Target::LINES => ([x, 0, 0], y),
        Target::VOLUME => ([x, y, z], 1),
        _ => ([x, y, 0], z),
    };
    require(u64::from(layer) < layers, Code::InvalidValue)?;
    let kind = match format.channel_type {
        ChannelType::F16 | ChannelType::F32 => Kind::Float,
        ChannelType::I8 | ChannelType::I16 | ChannelType::I32 => Kind::Signed,
        _ => Kind::Unsigned,
    };
    let format =
        Format { kind, bits: 8 * format.channel_type.bytes(), channels: format.order.channels() };
    let address = address + shared.bytes / layers * u64::from(layer);
    let array = call.process.arrays.add(Array { address, format, size, flags: 0 });
    call.resource(handle)?.arrays.insert([index, level], array);
    call.client.write(made, array)
}
