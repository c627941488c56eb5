//! A workload's images and samplers, which OpenCL's kernels take as arguments.

use super::Workload;
use super::buffers::Buffers;
use super::spec::Binding;
use crate::{AddressMode, Arg, Error, Filter, Result, Texture};
use fermisim_sim::driver::{ChannelOrder, ImageFormat, Sampler};

impl Workload {
    pub(super) fn image(&self, name: &str, buffers: &Buffers) -> Result<Texture> {
        let images = &self.spec.images;
        let (key, binding) = images.get_key_value(name).ok_or_else(|| {
            Error::input(format!("the workload has no image `{name}`"))
                .help(fermisim_isa::did_you_mean(name, images.keys().map(|key| key.get_ref())))
                .help(format!("declare it under `[images.{name}]`"))
        })?;
        self.describe_image(binding, buffers).map_err(|error| self.at(key, error))
    }

    fn describe_image(&self, binding: &Binding, buffers: &Buffers) -> Result<Texture> {
        let buffer = binding.buffer.get_ref();
        self.check_buffer_name(buffer)?;
        if binding.address.is_some() || binding.normalized || binding.filter != Filter::Point {
            return Err(Error::input("an image takes no `filter`, `address` or `normalized`")
                .hint("give those to its sampler, as in `{ sampler = { filter = \"linear\" } }`"));
        }
        let texture = self.describe(binding, buffers.by_name[buffer], false)?;
        let order = binding.order.unwrap_or(match texture.channels {
            1 => ChannelOrder::R,
            2 => ChannelOrder::Rg,
            _ => ChannelOrder::Rgba,
        });
        let Texture { channel_type, normalized_values, .. } = texture;
        let format = ImageFormat { order, channel_type, normalized_values };
        if order.channels() != texture.channels || !ImageFormat::all().any(|known| known == format)
        {
            return Err(Error::input("no image has this `order`, `channels`, `type` and `read`")
                .hint("docs/opencl-c.md lists the formats"));
        }
        Ok(texture.in_format(format))
    }
}

pub(super) fn sampler_argument(sampler: Sampler) -> Result<Arg> {
    if matches!(sampler.address, AddressMode::Wrap | AddressMode::Mirror) && !sampler.normalized {
        return Err(Error::input("a sampler that wraps or mirrors needs normalized coordinates")
            .hint("add `normalized = true`"));
    }
    Ok(sampler.bits().into())
}
