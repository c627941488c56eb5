//! A workload's textures and surfaces: references of its module, bound to its buffers.

use super::buffers::{Buffer, Buffers};
use super::spec::{Binding, Layout, ReadMode};
use super::steps::extent;
use super::{Element, Workload};
use crate::{AddressMode, ChannelType, Error, Gpu, Result, Texture, TextureLayout};
use fermisim_sim::driver::ChannelOrder;
use std::collections::BTreeMap;
use toml::{Spanned, Value};

/// For some references, the buffer that a launch uses in place of the usual one.
pub type Substitutes = BTreeMap<Spanned<String>, Spanned<String>>;

impl Workload {
    /// Binds every reference, for the launches that are issued from now on.
    pub(super) fn bind_textures(
        &self,
        gpu: &mut Gpu,
        buffers: &Buffers,
        substitutes: &Substitutes,
    ) -> Result<()> {
        let (textures, surfaces) = (&self.spec.textures, &self.spec.surfaces);
        let is_declared = |name| textures.contains_key(name) || surfaces.contains_key(name);
        if let Some(name) = substitutes.keys().find(|name| !is_declared(*name)) {
            let known = textures.keys().chain(surfaces.keys()).map(Spanned::get_ref);
            let error = Error::input(format!("the workload has no texture or surface `{name}`"))
                .help(fermisim_isa::did_you_mean(name.get_ref(), known))
                .help(format!("declare it under `[textures.{name}]`"));
            return Err(self.at(name, error));
        }
        for (bindings, is_surface) in [(textures, false), (surfaces, true)] {
            for (name, binding) in bindings {
                let buffer = substitutes.get(name).unwrap_or(&binding.buffer);
                self.check_buffer_name(buffer.get_ref()).map_err(|error| self.at(buffer, error))?;
                if binding.order.is_some() {
                    return Err(self.at(name, Error::input("only an image has an `order`")));
                }
                let bind = if is_surface { Gpu::bind_surface } else { Gpu::bind_texture };
                let bound = self.describe(binding, buffers.by_name[buffer.get_ref()], is_surface);
                let bound = bound.and_then(|texture| match &buffers.module {
                    Some(module) => bind(gpu, module, name.get_ref(), &texture),
                    None => Err(Error::input("a texture or surface needs a `module`")),
                });
                let place = if substitutes.contains_key(name) { buffer } else { name };
                bound.map_err(|error| self.at(place, error))?;
            }
        }
        Ok(())
    }

    pub(super) fn describe(
        &self,
        binding: &Binding,
        buffer: Buffer,
        is_surface: bool,
    ) -> Result<Texture> {
        let channel_type = match binding.channel_type {
            Some(channel_type) => channel_type,
            None => channel_type_of(buffer.element)?,
        };
        let (offset, room) = extent(buffer, binding.offset, None)?;
        let channels = binding.channels.or(binding.order.map(ChannelOrder::channels)).unwrap_or(1);
        let size = match &binding.size {
            Some(written) => size(written.get_ref()).map_err(|error| self.at(written, error))?,
            None => {
                let texel_bytes = u64::from(channels.max(1)) * u64::from(channel_type.bytes());
                [(room / texel_bytes).try_into().unwrap_or(u32::MAX), 0, 0]
            }
        };
        let (layout, size) = layout(binding, size, buffer.element, is_surface)?;
        let mut texture = Texture::new(buffer.device.offset(offset), layout, size, channel_type);
        texture.channels = channels;
        texture.filter = binding.filter;
        texture.normalized_coordinates = binding.normalized;
        texture.normalized_values = binding.read == ReadMode::Normalized;
        if let Some(written) = &binding.address {
            texture.address_modes = address_modes(written.get_ref(), binding.normalized)
                .map_err(|error| self.at(written, error))?;
        }
        let is_sampled = binding.address.is_some()
            || binding.normalized
            || binding.filter != crate::Filter::Point;
        if is_surface && (is_sampled || texture.normalized_values) {
            Err(Error::input("a surface takes no `filter`, `address`, `normalized` or `read`"))
        } else if layout == TextureLayout::Linear && is_sampled {
            Err(Error::input("a row of linear memory has no `filter`, `address` or `normalized`")
                .hint("give it a `size`, which makes it an array"))
        } else if texture.bytes() > room {
            let bytes = texture.bytes();
            Err(Error::input(format!("the texture needs {bytes} bytes, and its buffer has {room}"))
                .hint("`size` counts texels; `offset` and `pitch` count the buffer's elements"))
        } else {
            Ok(texture)
        }
    }
}

fn channel_type_of(element: Element) -> Result<ChannelType> {
    Ok(match element {
        Element::U8 => ChannelType::U8,
        Element::I8 => ChannelType::I8,
        Element::U16 => ChannelType::U16,
        Element::I16 => ChannelType::I16,
        Element::U32 => ChannelType::U32,
        Element::I32 => ChannelType::I32,
        Element::F32 => ChannelType::F32,
        Element::U64 | Element::I64 | Element::F64 => {
            return Err(Error::input(format!("a texture cannot hold `{element}`"))
                .hint("fetch each as two words, with `type = \"i32\"` and `channels = 2`"));
        }
    })
}

fn one_or_more(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// With zeros for the dimensions that are left out.
fn size(written: &Value) -> Result<[u32; 3]> {
    let invalid = || {
        Error::input("a texture's size is one to three positive whole numbers")
            .hint("write `[256]` or `[640, 480]`")
    };
    let (listed, mut size) = (one_or_more(written), [0; 3]);
    if !(1..=3).contains(&listed.len()) {
        return Err(invalid());
    }
    for (extent, value) in size.iter_mut().zip(listed) {
        let number = value.as_integer().and_then(|number| u32::try_from(number).ok());
        *extent = number.filter(|&number| number > 0).ok_or_else(invalid)?;
    }
    Ok(size)
}

/// The layout, and the size as the GPU takes it.
fn layout(
    binding: &Binding,
    size: [u32; 3],
    element: Element,
    is_surface: bool,
) -> Result<(TextureLayout, [u32; 3])> {
    let is_array = is_surface || (binding.size.is_some() && binding.pitch.is_none());
    let written = binding.layout.unwrap_or(if is_array { Layout::Array } else { Layout::Linear });
    let pitch = binding.pitch.map(|pitch| pitch.saturating_mul(element.bytes() as u64));
    let unfit = |rule: &str| Err(Error::input("this `size` does not fit the layout").hint(rule));
    match (written, size, pitch) {
        (Layout::Linear, [_, 0, 0], None) => Ok((TextureLayout::Linear, size)),
        (Layout::Linear, [_, height, 0], Some(pitch)) if height > 0 => {
            Ok((TextureLayout::Pitched(pitch), size))
        }
        (Layout::Linear, ..) => {
            unfit("linear memory is one row, or has a `pitch` and `size = [width, height]`")
        }
        (_, _, Some(_)) => Err(Error::input("an array has no `pitch`; only linear memory does")),
        (Layout::Array, ..) => Ok((TextureLayout::Array, size)),
        (Layout::Layered, [_, 0, 0], _) => {
            unfit("write `[width, layers]` or `[width, height, layers]`")
        }
        (Layout::Layered, [width, layers, 0], _) => {
            Ok((TextureLayout::Layered, [width, 0, layers]))
        }
        (Layout::Layered, ..) => Ok((TextureLayout::Layered, size)),
        (Layout::Cubemap, [width, height, faces], _) => {
            if width == height && faces > 0 && faces.is_multiple_of(6) {
                Ok((TextureLayout::Layered, size))
            } else {
                unfit("write `[side, side, 6]`, or a multiple of 6 for several cubes")
            }
        }
    }
}

/// One mode stands for all axes; those that a list leaves out clamp.
fn address_modes(written: &Value, is_normalized: bool) -> Result<[AddressMode; 3]> {
    let invalid = || {
        Error::input(format!("{written} is not an address mode, or a list of up to three"))
            .hint("write \"clamp\", \"wrap\", \"mirror\" or \"border\"")
    };
    let (listed, mut modes) = (one_or_more(written), [AddressMode::Clamp; 3]);
    if listed.len() > modes.len() {
        return Err(invalid());
    }
    for (mode, value) in modes.iter_mut().zip(listed) {
        *mode = value.clone().try_into().map_err(|_| invalid())?;
        if matches!(mode, AddressMode::Wrap | AddressMode::Mirror) && !is_normalized {
            return Err(Error::input(format!("{value} needs normalized coordinates"))
                .hint("add `normalized = true`"));
        }
    }
    Ok(if written.is_array() { modes } else { [modes[0]; 3] })
}
