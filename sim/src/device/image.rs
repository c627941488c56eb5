//! OpenCL's images: textures whose sampler the kernel chooses, and whose channels have names.

use super::{AddressMode, ChannelType, Filter, Texture};
use serde::Deserialize;

/// The channels of a pixel, as they lie in memory. The numbers are OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ChannelOrder {
    R = 0x10b0,
    A = 0x10b1,
    Rg = 0x10b2,
    Ra = 0x10b3,
    Rgba = 0x10b5,
    Bgra = 0x10b6,
    Argb = 0x10b7,
    Intensity = 0x10b8,
    Luminance = 0x10b9,
}

/// OpenCL's channel types: the number, how a channel is stored, and whether it is read as a fraction.
const CHANNEL_TYPES: [(u32, ChannelType, bool); 12] = [
    (0x10d0, ChannelType::I8, true),
    (0x10d1, ChannelType::I16, true),
    (0x10d2, ChannelType::U8, true),
    (0x10d3, ChannelType::U16, true),
    (0x10d7, ChannelType::I8, false),
    (0x10d8, ChannelType::I16, false),
    (0x10d9, ChannelType::I32, false),
    (0x10da, ChannelType::U8, false),
    (0x10db, ChannelType::U16, false),
    (0x10dc, ChannelType::U32, false),
    (0x10dd, ChannelType::F16, false),
    (0x10de, ChannelType::F32, false),
];

impl ChannelOrder {
    const ALL: [Self; 9] = {
        use ChannelOrder::*;
        [R, A, Rg, Ra, Rgba, Bgra, Argb, Intensity, Luminance]
    };

    /// For red, green, blue and alpha, which of the stored channels gives it.
    pub fn sources(self) -> [Option<usize>; 4] {
        match self {
            Self::R => [Some(0), None, None, None],
            Self::A => [None, None, None, Some(0)],
            Self::Rg => [Some(0), Some(1), None, None],
            Self::Ra => [Some(0), None, None, Some(1)],
            Self::Rgba => [0, 1, 2, 3].map(Some),
            Self::Bgra => [2, 1, 0, 3].map(Some),
            Self::Argb => [1, 2, 3, 0].map(Some),
            Self::Intensity => [Some(0); 4],
            Self::Luminance => [Some(0), Some(0), Some(0), None],
        }
    }

    /// How many are stored.
    pub fn channels(self) -> u32 {
        self.sources().into_iter().flatten().max().map_or(0, |last| last as u32 + 1)
    }
}

/// What a pixel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
    pub normalized_values: bool,
}

impl ImageFormat {
    /// Those that the texture units can read.
    pub fn all() -> impl Iterator<Item = Self> {
        let with_each_type = |order| {
            CHANNEL_TYPES.map(|(_, channel_type, normalized_values)| Self {
                order,
                channel_type,
                normalized_values,
            })
        };
        ChannelOrder::ALL.into_iter().flat_map(with_each_type).filter(|format| match format.order {
            ChannelOrder::Bgra | ChannelOrder::Argb => format.channel_type.bytes() == 1,
            ChannelOrder::Intensity | ChannelOrder::Luminance => {
                format.normalized_values
                    || matches!(format.channel_type, ChannelType::F16 | ChannelType::F32)
            }
            _ => true,
        })
    }

    /// As in `cl_image_format`.
    pub fn numbers(self) -> [u32; 2] {
        let own = (self.channel_type, self.normalized_values);
        let known = CHANNEL_TYPES.iter().find(|known| (known.1, known.2) == own);
        [self.order as u32, known.map_or(0, |known| known.0)]
    }

    /// The size of a pixel.
    pub fn bytes(self) -> u64 {
        (self.order.channels() * self.channel_type.bytes()).into()
    }

    /// The high word of a kernel's image argument, which the toolchain's `images.h` takes apart.
    pub(crate) fn word(self) -> u32 {
        let [order, channel_type] = self.numbers().map(|number| number as u8);
        let sizes = [self.channel_type.bytes() as u8, self.bytes() as u8];
        u32::from_le_bytes([order, channel_type, sizes[0], sizes[1]])
    }
}

/// How a kernel samples an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Sampler {
    #[serde(alias = "normalised")]
    pub normalized: bool,
    pub address: AddressMode,
    pub filter: Filter,
}

/// `CLK_ADDRESS_…`, and `CLK_FILTER_LINEAR`.
const ADDRESS_BITS: [(u32, AddressMode); 4] = [
    (2, AddressMode::Clamp),
    (4, AddressMode::Border),
    (6, AddressMode::Wrap),
    (8, AddressMode::Mirror),
];
const LINEAR: u32 = 0x20;

impl Sampler {
    /// Its value in a kernel.
    pub fn bits(self) -> u32 {
        let address = ADDRESS_BITS.iter().find(|known| known.1 == self.address);
        let filter = if self.filter == Filter::Linear { LINEAR } else { LINEAR / 2 };
        u32::from(self.normalized) | address.map_or(0, |known| known.0) | filter
    }
}

impl Texture {
    /// The same texels as an image.
    #[doc(hidden)]
    pub fn in_format(self, format: ImageFormat) -> Self {
        let ImageFormat { order, channel_type, normalized_values } = format;
        let channels = order.channels();
        Self { order: Some(order), channels, channel_type, normalized_values, ..self }
    }

    pub(crate) fn image_format(&self) -> Option<ImageFormat> {
        let Self { channel_type, normalized_values, .. } = *self;
        Some(ImageFormat { order: self.order?, channel_type, normalized_values })
    }

    /// The image as the sampler with these [`Sampler::bits`] sees it.
    pub(crate) fn sampled_by(self, bits: u32) -> Self {
        let address = ADDRESS_BITS.iter().find(|known| known.0 == bits & 0xe);
        let is_filtered = bits & LINEAR != 0 && self.returns_floats();
        Self {
            normalized_coordinates: bits & 1 != 0,
            address_modes: [address.map_or(AddressMode::Clamp, |known| known.1); 3],
            filter: if is_filtered { Filter::Linear } else { Filter::Point },
            ..self
        }
    }
}
