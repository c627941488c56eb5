//! Textures and typed buffers, which SPIR-V calls images. A texture is an image of OpenCL's, unless the
//! shader both reads and writes it: the texture cache would miss those writes, so it is then plain
//! memory, as a typed buffer is.

use super::super::interface::{ResourceKind, Scalar, TextureKind};
use super::function::{CHOSEN_RESOURCE, Function, Value};
use super::memory::{Pointer, Space};
use super::module::Operands;
use super::shapes::Shape;
use crate::Result;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Dim, ImageOperands, Op, Word};
use std::rc::Rc;

/// SPIR-V's mark of an image that can be written.
const WRITABLE: u32 = 2;

pub struct Texture {
    name: String,
    scalar: Scalar,
    /// Along each coordinate, the last of which may be a layer.
    extents: Vec<String>,
    is_layered: bool,
    /// Its first texel, if it is plain memory.
    memory: Option<Pointer>,
}

impl Texture {
    fn suffix(&self) -> &'static str {
        match self.scalar {
            Scalar::Float => "f",
            Scalar::Int => "i",
            _ => "ui",
        }
    }

    /// The coordinates `at` as OpenCL takes them.
    fn vector(&self, ty: &str, at: &[String]) -> String {
        let parts: Vec<String> =
            at.iter().take(self.extents.len()).map(|each| format!("({ty})({each})")).collect();
        match parts.len() {
            1 => parts.concat(),
            2 => format!("({ty}2)({})", parts.join(", ")),
            _ => format!("({ty}4)({}, 0)", parts.join(", ")),
        }
    }

    fn contains(&self, at: &[String]) -> String {
        let bounds: Vec<String> =
            at.iter().zip(&self.extents).map(|(at, extent)| format!("({at} < {extent})")).collect();
        bounds.join(" & ")
    }

    fn texel(&self, at: &[String]) -> Option<Pointer> {
        let (mut pointer, name) = (self.memory.clone()?, &self.name);
        let strides = [
            format!("{}u", pointer.shape.words()),
            format!("{name}_size.w"),
            format!("{name}_size.w * {name}_size.y"),
        ];
        for ((at, extent), stride) in at.iter().zip(&self.extents).zip(strides) {
            pointer.step(at, extent, &stride);
        }
        Some(pointer)
    }
}

impl Function<'_> {
    pub fn texture(&mut self, it: &Instruction) -> Result<Value> {
        let (id, ty) = (it.result_id.unwrap_or(0), self.module.pointee(it));
        let (own_name, name) = (self.module.name(id, None), format!("m{id}"));
        let (is_layered, is_writable) = (ty.word(3) == 1, ty.word(5) == WRITABLE);
        let (image, extents): (_, &[&str]) = match (ty.operands[1].unwrap_dim(), is_layered) {
            _ if ty.word(4) == 1 => {
                return Err(
                    self.unsupported(format!("`{own_name}`, a texture with several samples,"))
                );
            }
            (Dim::DimBuffer, _) => ("", &["count"]),
            (Dim::Dim1D, false) => ("image1d_t", &["size.x"]),
            (Dim::Dim1D, true) => ("image1d_array_t", &["size.x", "size.z"]),
            (Dim::Dim2D, false) => ("image2d_t", &["size.x", "size.y"]),
            (Dim::Dim2D, true) => ("image2d_array_t", &["size.x", "size.y", "size.z"]),
            (Dim::Dim3D, _) => ("image3d_t", &["size.x", "size.y", "size.z"]),
            _ => return Err(self.unsupported(format!("`{own_name}`, a cube map,"))),
        };
        let Some(Shape::Scalar(scalar @ (Scalar::Float | Scalar::Int | Scalar::Uint))) =
            self.module.shape(ty.word(0))
        else {
            return Err(self.unsupported(format!("the type of the elements of `{own_name}`")));
        };
        let mut space = Space::ReadOnly;
        if is_writable {
            self.needs_cs5(format!("the writable texture or typed buffer `{own_name}`"));
            space = self
                .writable_space(self.module.decoration(id, None, Decoration::Coherent).is_some());
        }
        let (is_buffer, words) = (image.is_empty(), self.module.components(own_name));
        let is_memory = is_buffer || (is_writable && self.is_read(id));
        let first = match (is_memory, is_writable) {
            (true, _) => format!("{} uint *{name}", space.qualifiers()),
            (false, true) => format!("__write_only {image} {name}"),
            (false, false) => format!("__read_only {image} {name}"),
        };
        if is_buffer {
            let kind = ResourceKind::Buffer {
                element_bytes: 4 * words,
                is_typed: true,
                scalar: Some(scalar),
            };
            self.add_resource(own_name, kind, format!("{first}, uint {name}_count"));
        } else {
            let (coordinates, is_float) = (extents.len() as u32, scalar == Scalar::Float);
            let kind = ResourceKind::Texture(TextureKind {
                is_layered,
                coordinates,
                is_float,
                words: is_memory.then_some(words),
            });
            self.add_resource(own_name, kind, format!("{first}, uint4 {name}_size"));
        }
        Ok(Value::Texture(Rc::new(Texture {
            memory: is_memory.then(|| {
                Pointer::new(name.clone(), space, Shape::list(Shape::Scalar(scalar), words, 1))
            }),
            extents: extents.iter().map(|extent| format!("{name}_{extent}")).collect(),
            name,
            scalar,
            is_layered,
        })))
    }

    /// Whether the shader reads the writable texture in this `variable`.
    fn is_read(&self, variable: Word) -> bool {
        let using =
            |opcode: Op| self.module.instructions().filter(move |it| it.class.opcode == opcode);
        let loads: Vec<Word> = using(Op::Load)
            .filter(|it| it.word(0) == variable)
            .filter_map(|it| it.result_id)
            .collect();
        using(Op::ImageRead).any(|it| loads.contains(&it.word(0)))
            || using(Op::ImageTexelPointer).any(|it| it.word(0) == variable)
    }

    /// The texture in the first operand of `it`, and its sampler if it has one.
    fn texture_of(&mut self, it: &Instruction) -> Result<(Rc<Texture>, String)> {
        match self.value(it.word(0))? {
            Value::Texture(texture) => Ok((texture, String::new())),
            Value::Sampled(texture, sampler) => Ok((texture, sampler)),
            _ => Err(self.unsupported(CHOSEN_RESOURCE)),
        }
    }

    /// `None` if it is of another kind.
    pub fn texture_instruction(&mut self, it: &Instruction) -> Result<Option<Value>> {
        let scalars = match it.class.opcode {
            Op::SampledImage => {
                let Value::Sampler(sampler) = self.value(it.word(1))? else {
                    return Err(self.unsupported("this sampler"));
                };
                return Ok(Some(Value::Sampled(self.texture_of(it)?.0, sampler)));
            }
            Op::Image => return Ok(Some(Value::Texture(self.texture_of(it)?.0))),
            Op::ImageTexelPointer => {
                let ((texture, _), at) = (self.texture_of(it)?, self.scalars(it.word(1))?);
                let mut pointer = texture
                    .texel(&at)
                    .ok_or_else(|| self.error("this texture cannot be written"))?;
                pointer.shape = Shape::Scalar(texture.scalar);
                return Ok(Some(Value::Pointer(pointer)));
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.texture_of(it)?.0.extents.clone(),
            Op::ImageQueryLevels => vec!["1u".into()],
            Op::ImageFetch | Op::ImageRead => self.read_texel(it)?,
            Op::ImageSampleExplicitLod => self.sample(it)?,
            Op::ImageGather => self.gather(it)?,
            Op::ImageSampleImplicitLod => {
                return Err(self.unsupported("`Sample`").hint("use `SampleLevel`"));
            }
            _ => return Ok(None),
        };
        self.keep(it, scalars).map(Some)
    }

    /// The level of detail and the offsets of an access, where it has them.
    fn level_and_offsets(&mut self, it: &Instruction) -> Result<(Option<String>, Vec<String>)> {
        let Some(at) =
            it.operands.iter().position(|operand| matches!(operand, Operand::ImageOperands(_)))
        else {
            return Ok((None, Vec::new()));
        };
        let (given, ids) = (it.operands[at].unwrap_image_operands(), it.words(at));
        let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
        if !(ImageOperands::LOD | ImageOperands::GRAD | offsets).contains(given) {
            return Err(self.unsupported("this form of a texture's method"));
        }
        let level = given.contains(ImageOperands::LOD).then(|| self.scalar(ids[0])).transpose()?;
        Ok((
            level,
            if given.intersects(offsets) { self.scalars(ids[ids.len() - 1])? } else { Vec::new() },
        ))
    }

    fn read_texel(&mut self, it: &Instruction) -> Result<Vec<String>> {
        let ((texture, _), mut at, id) =
            (self.texture_of(it)?, self.scalars(it.word(1))?, it.result_id.unwrap_or(0));
        let (level, offsets) = self.level_and_offsets(it)?;
        at.iter_mut().zip(offsets).for_each(|(at, offset)| *at = format!("({at} + {offset})"));
        if let Some(pointer) = texture.texel(&at) {
            let mut scalars = self.load(&pointer, id)?;
            scalars.resize(4, "0".into());
            return Ok(scalars);
        }
        // A texture has one level. Beyond that, as beyond its edges, all channels are zero.
        let is_inside =
            format!("{} & ({} == 0)", texture.contains(&at), level.as_deref().unwrap_or("0"));
        let read = format!(
            "read_image{}({}, {})",
            texture.suffix(),
            texture.name,
            texture.vector("int", &at)
        );
        self.emit(&format!("__auto_type w{id} = {read};"));
        Ok((0..4).map(|channel| format!("({is_inside}) ? w{id}.s{channel} : 0")).collect())
    }

    /// The coordinates of a sample, with its offsets.
    fn place_of_sample(&mut self, it: &Instruction, texture: &Texture) -> Result<Vec<String>> {
        let mut at = self.scalars(it.word(1))?;
        for ((at, offset), extent) in
            at.iter_mut().zip(self.level_and_offsets(it)?.1).zip(&texture.extents)
        {
            *at = format!("({at} + (float)(int){offset} / {extent})");
        }
        Ok(at)
    }

    fn sample(&mut self, it: &Instruction) -> Result<Vec<String>> {
        let ((texture, sampler), id) = (self.texture_of(it)?, it.result_id.unwrap_or(0));
        let at = texture.vector("float", &self.place_of_sample(it, &texture)?);
        self.emit(&format!(
            "__auto_type w{id} = read_image{}({}, {sampler}, {at});",
            texture.suffix(),
            texture.name
        ));
        Ok((0..4).map(|channel| format!("w{id}.s{channel}")).collect())
    }

    /// One channel of the four texels that a bilinear sample would blend, each read at its centre.
    fn gather(&mut self, it: &Instruction) -> Result<Vec<String>> {
        let (texture, sampler) = self.texture_of(it)?;
        let (at, channel) =
            (self.place_of_sample(it, &texture)?, self.number(it.word(2)).unwrap_or(0));
        let centre = |axis: usize, step: u32| {
            let extent = &texture.extents[axis];
            format!("(floor({} * {extent} - 0.5f) + {step}.5f) / {extent}", at[axis])
        };
        let corners = [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(x, y)| {
            let layer = texture.is_layered.then(|| at[2].clone());
            let corner: Vec<String> =
                [centre(0, x), centre(1, y)].into_iter().chain(layer).collect();
            format!(
                "read_image{}({}, {sampler}, {}).s{channel}",
                texture.suffix(),
                texture.name,
                texture.vector("float", &corner)
            )
        });
        Ok(corners.into())
    }

    pub fn write_texel(&mut self, it: &Instruction) -> Result<()> {
        let ((texture, _), at) = (self.texture_of(it)?, self.scalars(it.word(1))?);
        let mut channels = self.scalars(it.word(2))?;
        channels.resize(4, channels[0].clone());
        if let Some(pointer) = texture.texel(&at) {
            self.store_scalars(&pointer, &channels);
            return Ok(());
        }
        let ty = match texture.scalar {
            Scalar::Float => "float4",
            Scalar::Int => "int4",
            _ => "uint4",
        };
        let (place, channels) = (texture.vector("int", &at), channels.join(", "));
        self.emit(&format!(
            "write_image{}({}, {place}, ({ty})({channels}));",
            texture.suffix(),
            texture.name
        ));
        Ok(())
    }
}
