//! A texture as the host describes it: where its texels lie, and how they are sampled.

use super::{ChannelOrder, Device};
use crate::base::{Error, Pointer, Result};
use serde::Deserialize;

/// How one channel of a texel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ChannelType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    /// IEEE half precision, read as `f32`.
    F16,
    F32,
}

impl ChannelType {
    /// Its size in memory.
    pub fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }
}

/// How texels lie in memory. All are row-major; an array is timed as if it were tiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureLayout {
    /// One row of linear memory, for `tex1Dfetch`. It is not filtered, and is zero outside.
    Linear,
    /// Rows of linear memory that start this many bytes apart.
    Pitched(u64),
    /// A CUDA array of one to three dimensions, tightly packed.
    Array,
    /// An array whose third extent counts layers, or the faces of cubemaps, six to each.
    Layered,
}

/// Which texels a fetch returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Filter {
    /// The one that holds the coordinates.
    #[default]
    Point,
    /// A blend of the nearest 2, 4 or 8, with weights in 256ths.
    Linear,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AddressMode {
    /// The texel at the edge.
    #[default]
    Clamp,
    /// The texture again. Without normalized coordinates this clamps.
    Wrap,
    /// Its mirror image. Without normalized coordinates this clamps.
    Mirror,
    /// Zeros.
    Border,
}

/// Device memory as a texture or a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture {
    /// Its first texel.
    pub pointer: Pointer,
    /// How the others follow.
    pub layout: TextureLayout,
    /// Width, height and depth in texels; zero for a dimension that it lacks.
    pub extent: [u32; 3],
    /// The type of each channel.
    pub channel_type: ChannelType,
    /// Channels in a texel: 1, 2 or 4.
    pub channels: u32,
    /// The default is the nearest texel.
    pub filter: Filter,
    /// For x, y and z. The default clamps.
    pub address_modes: [AddressMode; 3],
    /// Whether coordinates run from 0 to 1, not from 0 to the extent.
    pub normalized_coordinates: bool,
    /// Whether 8- and 16-bit integers are read as floats from 0, or if signed -1, to 1.
    pub normalized_values: bool,
    /// Only an image of OpenCL has one.
    pub(crate) order: Option<ChannelOrder>,
}

impl Texture {
    /// A texture of one channel, sampled in the default way.
    pub fn new(
        pointer: Pointer,
        layout: TextureLayout,
        extent: [u32; 3],
        channel_type: ChannelType,
    ) -> Self {
        Self {
            pointer,
            layout,
            extent,
            channel_type,
            channels: 1,
            filter: Filter::default(),
            address_modes: Default::default(),
            normalized_coordinates: false,
            normalized_values: false,
            order: None,
        }
    }

    /// The bytes from its first texel to the end of its last.
    pub fn bytes(&self) -> u64 {
        let [_, height, depth] = self.sizes().map(u64::from);
        self.pitch().saturating_mul(height * depth - 1).saturating_add(self.row_bytes())
    }

    /// Whether fetches return floats, which alone can be filtered.
    pub fn returns_floats(&self) -> bool {
        matches!(self.channel_type, ChannelType::F16 | ChannelType::F32) || self.normalized_values
    }

    /// The extent, with 1 for a height or depth that it lacks.
    pub(crate) fn sizes(&self) -> [u32; 3] {
        let [width, height, depth] = self.extent;
        [width, height.max(1), depth.max(1)]
    }

    pub(crate) fn texel_bytes(&self) -> u64 {
        u64::from(self.channels) * u64::from(self.channel_type.bytes())
    }

    pub(crate) fn row_bytes(&self) -> u64 {
        self.texel_bytes().saturating_mul(self.extent[0].into())
    }

    pub(crate) fn pitch(&self) -> u64 {
        match self.layout {
            TextureLayout::Pitched(pitch) => pitch,
            _ => self.row_bytes(),
        }
    }

    /// Checks the description, and that `device` has textures of this size.
    pub(crate) fn check(&self, device: &Device) -> Result<()> {
        self.check_format()?;
        self.check_extent(device)?;
        let texel = self.texel_bytes();
        if !self.pointer.address().is_multiple_of(texel) {
            return Err(Error::input(format!(
                "a texture of {texel}-byte texels must start at a multiple of {texel} bytes"
            )));
        }
        if self.pitch() < self.row_bytes() || !self.pitch().is_multiple_of(texel) {
            return Err(Error::input(format!("a pitch of {} bytes is invalid", self.pitch()))
                .help(format!(
                    "it must be a multiple of {texel}, and at least {}",
                    self.row_bytes()
                )));
        }
        Ok(())
    }

    fn check_format(&self) -> Result<()> {
        let is_small_integer =
            self.channel_type.bytes() < 4 && self.channel_type != ChannelType::F16;
        if !matches!(self.channels, 1 | 2 | 4) {
            Err(Error::input(format!("a texel has 1, 2 or 4 channels, not {}", self.channels)))
        } else if self.normalized_values && !is_small_integer {
            Err(Error::input("only 8- and 16-bit integers can be read as normalized floats"))
        } else if self.filter == Filter::Linear && !self.returns_floats() {
            Err(Error::input("only a texture that returns floats can be filtered")
                .hint("use float texels, or read 8- or 16-bit integers as normalized floats"))
        } else {
            Ok(())
        }
    }

    fn check_extent(&self, device: &Device) -> Result<()> {
        use TextureLayout::*;
        let plane = [device.texture_max_width, device.texture_max_height, 0];
        let side = device.texture_max_layered;
        let (kind, most, keys) = match (self.layout, self.extent.map(|size| size > 0)) {
            (Linear, [_, false, false]) => {
                ("linear", [device.texture_max_linear, 0, 0], "`texture_max_linear`")
            }
            (Array, [true, false, false]) => {
                ("1D", [device.texture_max_1d, 0, 0], "`texture_max_1d`")
            }
            (Pitched(_) | Array, [true, true, false]) => {
                ("2D", plane, "`texture_max_width` and `texture_max_height`")
            }
            (Array, [true, true, true]) => ("3D", [device.texture_max_3d; 3], "`texture_max_3d`"),
            (Layered, [true, _, true]) => (
                "layered",
                [side, side, device.texture_max_layers],
                "`texture_max_layered` and `texture_max_layers`",
            ),
            (layout, _) => {
                return Err(Error::input(format!(
                    "a texture laid out as `{layout:?}` cannot have the extent {:?}",
                    self.extent
                )));
            }
        };
        if self.extent.iter().zip(most).all(|(&extent, most)| extent <= most) {
            return Ok(());
        }
        Err(Error::refused(format!(
            "a {kind} texture on the {} has at most {} texels, not {}",
            device.title,
            dimensions(most),
            dimensions(self.extent)
        ))
        .help(format!("make it smaller, or `--set` the device's {keys}")))
    }
}

/// As in `640 x 480`.
pub fn dimensions(extent: [u32; 3]) -> String {
    let present: Vec<String> =
        extent.iter().filter(|&&size| size > 0).map(u32::to_string).collect();
    present.join(" x ")
}
