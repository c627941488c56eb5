//! OpenGL's textures and renderbuffers, whose pixels pass through memory of the program's.

use super::context::Gl;
use super::formats::{image_format, transfer_format};
use super::{Object, Problem, Refusal, Shared, Way};
use crate::server::{Process, Status};
use fermisim_sim::driver::ImageFormat;

/// The kind of a texture, or a face of a cube map.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pixels {
    /// The layers come after the last dimension, and the rest is 1.
    pub size: [u64; 3],
    pub format: ImageFormat,
    internal_format: u64,
}

const RENDERBUFFER: u64 = Target::RENDERBUFFER.0 as u64;
const RENDERBUFFER_BINDING: u64 = 0x8ca7;
/// The queries of width, height, depth and internal format.
const OF_TEXTURE: [u64; 4] = [0x1000, 0x1001, 0x8071, 0x1003];
/// The queries of width, height and internal format.
const OF_RENDERBUFFER: [u64; 3] = [0x8d42, 0x8d43, 0x8d44];

/// What decides how pixels lie in memory.
struct PixelStore {
    /// The target of the buffer that would take the memory's place, and its query.
    buffer: [u64; 2],
    alignment: u64,
    /// Swapping bytes; the length of a row and the height of an image; skipping each.
    others: [u64; 6],
}

const PACK: PixelStore = PixelStore {
    buffer: [0x88eb, 0x88ed],
    alignment: 0xd05,
    others: [0xd00, 0xd02, 0x806c, 0xd03, 0xd04, 0x806b],
};
const UNPACK: PixelStore = PixelStore {
    buffer: [0x88ec, 0x88ef],
    alignment: 0xcf5,
    others: [0xcf0, 0xcf2, 0x806e, 0xcf3, 0xcf4, 0x806d],
};

impl Target {
    pub const LINE: Self = Self(0xde0);
    pub const PLANE: Self = Self(0xde1);
    pub const VOLUME: Self = Self(0x806f);
    pub const RECTANGLE: Self = Self(0x84f5);
    pub const CUBE_MAP: Self = Self(0x8513);
    pub const FIRST_FACE: Self = Self(0x8515);
    pub const LINES: Self = Self(0x8c18);
    pub const PLANES: Self = Self(0x8c1a);
    pub const RENDERBUFFER: Self = Self(0x8d41);

    /// What such a texture is bound to, the query of that, and how many coordinates it has.
    fn binding(self) -> Result<(Self, u64, usize), Refusal> {
        Ok(match self {
            Self::LINE => (self, 0x8068, 1),
            Self::PLANE => (self, 0x8069, 2),
            Self::VOLUME => (self, 0x806a, 3),
            Self::RECTANGLE => (self, 0x84f6, 2),
            Self::LINES => (self, 0x8c1c, 2),
            Self::PLANES => (self, 0x8c1d, 3),
            Self(face) if face.wrapping_sub(Self::FIRST_FACE.0) < 6 => (Self::CUBE_MAP, 0x8514, 2),
            Self(other) => {
                let problem = format!("a texture with the target {other:#x} cannot be shared");
                return Err(Refusal(Problem::Target, problem));
            }
        })
    }
}

impl Pixels {
    pub fn bytes(self) -> u64 {
        self.size.iter().product::<u64>() * self.format.bytes()
    }
}

impl<P: Process<Failure: From<Refusal>>> Gl<'_, '_, P> {
    fn bind_texture(&mut self, target: Target, name: u64) -> Status<P, bool> {
        let (bound_to, query, _) = target.binding()?;
        self.set("glBindTexture", bound_to.0.into(), name, query)
    }

    pub fn bind_image(&mut self, object: Object) -> Status<P, Pixels> {
        let mut values = [1; 4];
        if let Object::Texture { name, target, level } = object {
            if !self.test("glIsTexture", name)? || !self.bind_texture(target, name.into())? {
                return Err(object.refusal("does not exist, or has another target").into());
            }
            for (value, query) in values.iter_mut().zip(OF_TEXTURE) {
                *value = self
                    .query("glGetTexLevelParameteriv", &[target.0.into(), level.into(), query])?;
            }
        } else {
            if !self.test("glIsRenderbuffer", object.name())? {
                return Err(object.refusal("does not exist").into());
            }
            self.set(
                "glBindRenderbuffer",
                RENDERBUFFER,
                object.name().into(),
                RENDERBUFFER_BINDING,
            )?;
            for (index, query) in [0, 1, 3].into_iter().zip(OF_RENDERBUFFER) {
                values[index] =
                    self.query("glGetRenderbufferParameteriv", &[RENDERBUFFER, query])?;
            }
        }
        let [size @ .., internal_format] = values;
        let format = image_format(internal_format).ok_or_else(|| {
            let problem = format!("{object} has the format {internal_format:#x}");
            Refusal(
                Problem::Format,
                problem + ", and only 1, 2 or 4 equal channels of colour can be shared",
            )
        })?;
        Ok(Pixels { size, format, internal_format })
    }

    /// The object is bound already.
    pub fn move_pixels(
        &mut self,
        shared: &Shared,
        pixels: Pixels,
        address: u64,
        way: Way,
    ) -> Status<P> {
        for PixelStore { buffer: [target, query], alignment, others } in [PACK, UNPACK] {
            self.set("glBindBuffer", target, 0, query)?;
            for (name, value) in others.map(|name| (name, 0)).into_iter().chain([(alignment, 1)]) {
                self.set("glPixelStorei", name, value, name)?;
            }
        }
        if let Object::Texture { target, level, .. } = shared.object {
            return self.move_level(target, level.into(), pixels, address, way);
        }
        // A renderbuffer can be neither read nor written, but it can be copied.
        let (texture, plane) = (self.temporary_texture()?, u64::from(Target::PLANE.0));
        let ([width, height, _], [format, data_type]) =
            (pixels.size, transfer_format(pixels.format));
        self.bind_texture(Target::PLANE, texture)?;
        self.run(
            "glTexImage2D",
            &[plane, 0, pixels.internal_format, width, height, 0, format, data_type, 0],
        )?;
        // Only a complete texture can be copied: `GL_TEXTURE_MIN_FILTER` and `MAG` are `GL_NEAREST`.
        self.run("glTexParameteri", &[plane, 0x2801, 0x2600])?;
        self.run("glTexParameteri", &[plane, 0x2800, 0x2600])?;
        let [own, ours] = [[shared.object.name().into(), RENDERBUFFER], [texture, plane]];
        let copy = |from: [u64; 2], to: [u64; 2]| {
            [&from[..], &[0; 4], &to, &[0; 4], &pixels.size].concat()
        };
        if way == Way::ToDevice {
            self.run("glCopyImageSubData", &copy(own, ours))?;
        }
        self.move_level(Target::PLANE, 0, pixels, address, way)?;
        if way == Way::ToOpenGl {
            self.run("glCopyImageSubData", &copy(ours, own))?;
        }
        Ok(())
    }

    fn move_level(
        &mut self,
        target: Target,
        level: u64,
        pixels: Pixels,
        address: u64,
        way: Way,
    ) -> Status<P> {
        let (bytes, (.., axes)) = (pixels.bytes(), target.binding()?);
        let (on_host, place) = (self.call.client.map(bytes)?, [target.0.into(), level]);
        self.call.peer.to_unmap.push((on_host, bytes));
        let data = [&transfer_format(pixels.format)[..], &[on_host]].concat();
        if way == Way::ToDevice {
            self.run("glGetTexImage", &[&place[..], &data].concat())?;
        }
        self.move_bytes(address, on_host, bytes, way)?;
        if way == Way::ToOpenGl {
            let arguments = [&place[..], &[0; 3][..axes], &pixels.size[..axes], &data].concat();
            self.run(&format!("glTexSubImage{axes}D"), &arguments)?;
        }
        Ok(())
    }
}
