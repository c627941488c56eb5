//! OpenGL's buffers, which are reached by mapping them.

use super::context::Gl;
use super::{Object, Refusal, Shared, Way};
use crate::server::{Process, Status};

/// No drawing depends on this binding, whose target is also the name of its query.
const COPY_READ_BUFFER: u64 = 0x8f36;
const BUFFER_SIZE: u64 = 0x8764;
const MAP_READ_BIT: u64 = 1;
const MAP_WRITE_BIT: u64 = 2;

impl<P: Process<Failure: From<Refusal>>> Gl<'_, '_, P> {
    /// Returns its size.
    pub fn bind_buffer(&mut self, buffer: Object) -> Status<P, u64> {
        if !self.test("glIsBuffer", buffer.name())? {
            return Err(buffer.refusal("does not exist").into());
        }
        self.set("glBindBuffer", COPY_READ_BUFFER, buffer.name().into(), COPY_READ_BUFFER)?;
        self.query("glGetBufferParameteriv", &[COPY_READ_BUFFER, BUFFER_SIZE])
    }

    /// The buffer is bound already.
    pub fn move_buffer(
        &mut self,
        &Shared { object, bytes, .. }: &Shared,
        address: u64,
        way: Way,
    ) -> Status<P> {
        let access = if way == Way::ToDevice { MAP_READ_BIT } else { MAP_WRITE_BIT };
        let mapped = self.run("glMapBufferRange", &[COPY_READ_BUFFER, 0, bytes, access])?;
        if mapped == 0 {
            self.run("glGetError", &[])?;
            return Err(object
                .refusal("is mapped by OpenGL, or its storage forbids mapping it")
                .into());
        }
        let moved = self.move_bytes(address, mapped, bytes, way);
        self.run("glUnmapBuffer", &[COPY_READ_BUFFER]).and(moved)
    }
}
