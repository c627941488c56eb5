//! `cl_khr_gl_sharing`: memory objects that stand for OpenGL's, between their acquire and release.

use super::Call;
use super::calls::Api;
use super::commands::{Command, Order, Type};
use super::contexts::Context;
use super::images::{Image, Shape};
use super::info::{ListIn, Request, uint, unknown, word};
use super::memory::{KERNEL_ACCESS, Memory, READ_ONLY, check_flags};
use super::queues::Queue;
use super::status::{Code, Status, require};
use crate::opengl::{Object, Pixels, Shared, Target};
use fermisim_sim::Error;
use fermisim_sim::driver::Rows;

pub struct Share {
    shared: Shared,
    /// As the commands that have been enqueued so far leave it.
    is_acquired: bool,
}

impl Share {
    pub fn check_acquired(&self) -> Status {
        let error = || {
            Error::input(format!("{} is used, and is not acquired", self.shared.object))
                .hint("put its commands between `clEnqueueAcquireGLObjects` and `clEnqueueReleaseGLObjects`")
        };
        self.is_acquired.then_some(()).ok_or_else(|| Code::InvalidOperation.with(error()))
    }
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateFromGLBuffer", |call: &mut Call<'_>, context, flags, name| {
        create(call, context, flags, Object::Buffer(name))
    });
    api.add_maker("clCreateFromGLRenderbuffer", |call: &mut Call<'_>, context, flags, name| {
        create(call, context, flags, Object::Renderbuffer(name))
    });
    api.add_maker(
        "clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D",
        from_texture,
    );
    api.add("clEnqueueAcquireGLObjects", |call: &mut Call<'_>, queue, list, order| {
        hand_over(call, Type::AcquireGlObjects, queue, list, order)
    });
    api.add("clEnqueueReleaseGLObjects", |call: &mut Call<'_>, queue, list, order| {
        hand_over(call, Type::ReleaseGlObjects, queue, list, order)
    });
    api.add("clGetGLObjectInfo", describe_object);
    api.add("clGetGLTextureInfo", describe_texture);
    api.add("clGetGLContextInfoKHR", describe_context);
}

impl Call<'_> {
    fn check_shares(&self, context: u64) -> Status {
        let problem = "the context was made without CL_GL_CONTEXT_KHR";
        require(self.get::<Context>(context)?.shares_with_opengl, Code::InvalidContext, problem)
    }

    fn share(&mut self, handle: u64) -> Status<&mut Share> {
        let share = self.get_mut::<Memory>(handle)?.share.as_mut();
        share.ok_or_else(|| Code::InvalidGlObject.because("the memory object is not OpenGL's"))
    }
}

fn shape_of(object: Object) -> Shape {
    match object {
        Object::Texture { target: Target::LINE, .. } => Shape::Line,
        Object::Texture { target: Target::LINES, .. } => Shape::Lines,
        Object::Texture { target: Target::PLANES, .. } => Shape::Planes,
        Object::Texture { target: Target::VOLUME, .. } => Shape::Volume,
        _ => Shape::Plane,
    }
}

fn create(call: &mut Call<'_>, context: u64, flags: u64, object: Object) -> Status<u64> {
    call.check_shares(context)?;
    check_flags(flags)?;
    require(
        flags & !KERNEL_ACCESS == 0,
        Code::InvalidValue,
        "the flags can only say how kernels use it",
    )?;
    let shared = call.look_at(object)?;
    let mut memory = match shared.pixels {
        Some(Pixels { size, format, .. }) => {
            let image = Image { shape: shape_of(object), format, size };
            image.check_size(call.gpu.device()).map(|()| image.into_memory(flags))?
        }
        None => Memory::new(flags, shared.bytes),
    };
    memory.share = Some(Share { shared, is_acquired: false });
    call.add_memory(memory, context, Rows::linear(0))
}

fn from_texture(
    call: &mut Call<'_>,
    context: u64,
    flags: u64,
    target: u32,
    level: i32,
    name: u32,
) -> Status<u64> {
    let level =
        level.try_into().map_err(|_| Code::InvalidMipLevel.because("the level is negative"))?;
    create(call, context, flags, Object::Texture { name, target: Target(target), level })
}

fn hand_over(call: &mut Call<'_>, kind: Type, queue: u64, list: ListIn, order: Order) -> Status {
    call.get::<Queue>(queue)?;
    call.check_shares(call.process.objects.context(queue))?;
    let (handles, acquires) =
        (call.read_list(list, Code::InvalidValue)?, kind == Type::AcquireGlObjects);
    let mut parts = Vec::new();
    for &handle in &handles {
        let &Memory { address, flags, .. } = call.process.objects.get_beside(handle, queue)?;
        let share = call.share(handle)?;
        if !acquires {
            share.check_acquired()?;
        }
        if share.is_acquired != acquires {
            parts.push((share.shared, address, flags & READ_ONLY == 0));
        }
    }
    call.enqueue(Command::new(kind, queue, order).using(handles.clone()).doing(
        move |call, stream| {
            parts.iter().try_for_each(|(shared, address, may_change)| match acquires {
                true => call.take_from_opengl(shared, *address, true, stream),
                false => call.give_to_opengl(shared, *address, *may_change, stream),
            })
        },
    ))?;
    handles.into_iter().try_for_each(|it| call.share(it).map(|share| share.is_acquired = acquires))
}

fn describe_object(call: &mut Call<'_>, handle: u64, kind: u64, name: u64) -> Status {
    let object = call.share(handle)?.shared.object;
    // `cl_gl_object_type`
    let number: u32 = match (object, shape_of(object)) {
        (Object::Buffer(_), _) => 0x2000,
        (Object::Renderbuffer(_), _) => 0x2003,
        (_, Shape::Volume) => 0x2002,
        (_, Shape::Planes) => 0x200e,
        (_, Shape::Line) => 0x200f,
        (_, Shape::Lines) => 0x2010,
        _ => 0x2001,
    };
    call.client.write_if_wanted(kind, number)?;
    call.client.write_if_wanted(name, object.name())
}

fn describe_texture(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let Object::Texture { target, level, .. } = call.share(handle)?.shared.object else {
        return Err(Code::InvalidGlObject.because("the memory object is no texture"));
    };
    match request.name {
        0x2004 => call.answer(request, &uint(target.0)),
        0x2005 => call.answer(request, &uint(level)),
        _ => unknown(),
    }
}

fn describe_context(call: &mut Call<'_>, properties: u64, request: Request) -> Status {
    let shares = call.read_context(properties)?.shares_with_opengl;
    require(
        shares,
        Code::InvalidGlSharegroupReferenceKhr,
        "the properties name no OpenGL context",
    )?;
    let device = call.device_id()?;
    match request.name {
        // CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, DEVICES_FOR_GL_CONTEXT_KHR
        0x2006 | 0x2007 => call.answer(request, &word(device)),
        _ => unknown(),
    }
}
