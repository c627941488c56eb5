//! A shader's textures.

use super::{Array, Bound, Fitted, words};
use crate::{Arg, ChannelType, Texture, TextureLayout};
use fermisim_bulk::values::Element;
use fermisim_sim::driver::{ChannelOrder, ImageFormat};
use fermisim_toolchain::compiler::interface::TextureKind;

/// The two arguments that stand for a texture.
pub fn arguments(kind: TextureKind, bound: &Bound) -> Fitted<[Arg; 2]> {
    let texture = match bound {
        Bound::Image(texture) => *texture,
        Bound::Array(array) => view(kind, array)?,
        _ => return Err("is a texture, and takes an image or a buffer with a shape".into()),
    };
    let coordinates = texture.extent.iter().filter(|&&extent| extent > 0).count() as u32;
    if (coordinates, texture.layout == TextureLayout::Layered)
        != (kind.coordinates, kind.is_layered)
    {
        let layers = if kind.is_layered { ", the last of which counts layers" } else { "" };
        return Err(format!("needs an image with {} sizes{layers}", kind.coordinates));
    }
    let is_float = matches!(texture.channel_type, ChannelType::F16 | ChannelType::F32);
    if kind.is_float != (is_float || texture.normalized_values) {
        let [wanted, given] =
            if kind.is_float { ["floats", "integers"] } else { ["integers", "floats"] };
        return Err(format!("holds {wanted}, and its image is read as {given}"));
    }
    let [width, height, depth] = texture.extent.map(|extent| extent.max(1));
    let row_words = match texture.layout {
        TextureLayout::Pitched(bytes) => (bytes / 4) as u32,
        _ => width * texture.channels,
    };
    let first = match kind.words {
        None => Arg::Image(texture),
        Some(words) if (words, 4) == (texture.channels, texture.channel_type.bytes()) => {
            texture.pointer.into()
        }
        Some(words) => {
            return Err(format!("is both read and written, so its texels are {words} of 32 bits"));
        }
    };
    Ok([first, words(&[width, height, depth, row_words])])
}

/// An array as an image. One extent more than the texture has coordinates counts channels.
fn view(kind: TextureKind, array: &Array) -> Fitted<Texture> {
    let channel_type = match array.element {
        Some(Element::U8) => ChannelType::U8,
        Some(Element::I8) => ChannelType::I8,
        Some(Element::U16) => ChannelType::U16,
        Some(Element::I16) => ChannelType::I16,
        Some(Element::U32) => ChannelType::U32,
        Some(Element::I32) => ChannelType::I32,
        Some(Element::F32) => ChannelType::F32,
        _ => return Err("is a texture, whose channels are numbers of at most 32 bits".into()),
    };
    let values = array.bytes / u64::from(channel_type.bytes());
    let shape = if array.shape.is_empty() { &[values][..] } else { &array.shape };
    let coordinates = kind.coordinates as usize;
    let extents = shape.get(..coordinates).filter(|_| shape.len() <= coordinates + 1);
    let texels = extents.map_or(0, |extents| extents.iter().product());
    let order = match (values.checked_div(texels), values.checked_rem(texels)) {
        (Some(1), Some(0)) => ChannelOrder::R,
        (Some(2), Some(0)) => ChannelOrder::Rg,
        (Some(4), Some(0)) => ChannelOrder::Rgba,
        _ => {
            return Err(format!(
                "needs a shape of {coordinates} extents, and then 1, 2 or 4 channels, not {shape:?}"
            ));
        }
    };
    let mut extent = [0; 3];
    for (to, &from) in extent.iter_mut().zip(shape[..coordinates].iter().rev()) {
        *to = from.try_into().unwrap_or(u32::MAX);
    }
    if kind.is_layered && coordinates == 2 {
        extent.swap(1, 2);
    }
    let layout = if kind.is_layered { TextureLayout::Layered } else { TextureLayout::Array };
    let normalized_values = kind.is_float && channel_type.bytes() < 4;
    let texture = Texture::new(array.pointer, layout, extent, channel_type);
    Ok(texture.in_format(ImageFormat { order, channel_type, normalized_values }))
}
