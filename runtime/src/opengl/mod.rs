//! Shares OpenGL's buffers and textures with the device. The program's own context holds them, so
//! the shim makes each call of OpenGL for us, in the thread that has called.

mod buffers;
mod context;
mod formats;
mod textures;

pub use textures::{Pixels, Target};

use crate::server::{Call, Process, Status};
use context::Gl;
use fermisim_sim::Stream;
use fermisim_sim::driver::{CopyKind, Extent, Rows};
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    Buffer(u32),
    Texture { name: u32, target: Target, level: u32 },
    Renderbuffer(u32),
}

/// An object, as it was when it was looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shared {
    pub object: Object,
    pub bytes: u64,
    /// A buffer has none.
    pub pixels: Option<Pixels>,
}

/// What is at fault, and how.
pub struct Refusal(pub Problem, pub String);

pub enum Problem {
    Context,
    Object,
    Target,
    Format,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    ToDevice,
    ToOpenGl,
}

impl Object {
    pub fn name(self) -> u32 {
        let (Self::Buffer(name) | Self::Texture { name, .. } | Self::Renderbuffer(name)) = self;
        name
    }

    fn refusal(self, problem: &str) -> Refusal {
        Refusal(Problem::Object, format!("{self} {problem}"))
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Buffer(_) => "buffer",
            Self::Texture { .. } => "texture",
            Self::Renderbuffer(_) => "renderbuffer",
        };
        write!(f, "OpenGL {kind} {}", self.name())
    }
}

impl<P: Process<Failure: From<Refusal>>> Call<'_, P> {
    pub fn look_at(&mut self, object: Object) -> Status<P, Shared> {
        Gl::with(self, |gl| gl.describe(object))
    }

    /// Waits for `stream`, and puts the object's values at `address` if they are `wanted`.
    pub fn take_from_opengl(
        &mut self,
        shared: &Shared,
        address: u64,
        wanted: bool,
        stream: Stream,
    ) -> Status<P> {
        self.hand_over(shared, address, wanted.then_some(Way::ToDevice), stream)
    }

    /// Waits for `stream`, and gives the object the values at `address` if they are `wanted`.
    pub fn give_to_opengl(
        &mut self,
        shared: &Shared,
        address: u64,
        wanted: bool,
        stream: Stream,
    ) -> Status<P> {
        self.hand_over(shared, address, wanted.then_some(Way::ToOpenGl), stream)
    }

    /// On a board both APIs use the same memory, so this takes the time of a copy within it.
    fn hand_over(
        &mut self,
        shared: &Shared,
        address: u64,
        way: Option<Way>,
        stream: Stream,
    ) -> Status<P> {
        let extent = Extent::linear(if way.is_some() { shared.bytes } else { 0 });
        self.gpu.driver().time_pageable(
            CopyKind::WithinDevice,
            Rows::linear(address),
            extent,
            stream,
        );
        let end = self.gpu.record_event(stream);
        self.gpu.synchronize_event(&end)?;
        let Some(way) = way else { return Ok(()) };
        Gl::with(self, |gl| {
            if gl.describe(shared.object)? != *shared {
                return Err(shared.object.refusal("has changed its size or format").into());
            }
            match shared.pixels {
                Some(pixels) => gl.move_pixels(shared, pixels, address, way),
                None => gl.move_buffer(shared, address, way),
            }
        })
    }
}

impl<P: Process<Failure: From<Refusal>>> Gl<'_, '_, P> {
    fn describe(&mut self, object: Object) -> Status<P, Shared> {
        let (bytes, pixels) = match object {
            Object::Buffer(_) => (self.bind_buffer(object)?, None),
            _ => self.bind_image(object).map(|pixels| (pixels.bytes(), Some(pixels)))?,
        };
        match bytes {
            0 => Err(object.refusal("has no storage yet").into()),
            _ => Ok(Shared { object, bytes, pixels }),
        }
    }

    /// Between the device and the program's memory.
    fn move_bytes(&mut self, on_device: u64, on_host: u64, bytes: u64, way: Way) -> Status<P> {
        let (on_device, on_host) = (Rows::linear(on_device), Rows::linear(on_host));
        match way {
            Way::ToDevice => self.call.pull(on_device, on_host, Extent::linear(bytes)),
            Way::ToOpenGl => self.call.push(on_host, on_device, Extent::linear(bytes)),
        }
    }
}
