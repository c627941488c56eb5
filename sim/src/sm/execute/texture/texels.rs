//! A bound texture's texels: their values, and the addresses that the caches see.

use crate::device::{ChannelType, Texture, TextureLayout};
use crate::memory::GlobalMemory;
use fermisim_warp::{LaneMask, Lanes, Pattern};

/// What a fetch returns. The channels that a texture lacks are zero.
pub type Channels = [Lanes; 4];

/// The slices of a 3D array whose tiles lie together.
const TILE_DEPTH: u32 = 4;

pub struct Texels<'a> {
    texture: &'a Texture,
    bytes: &'a [u8],
    texel_bytes: u32,
    pitch: u32,
    height: u32,
    tiling: Option<Tiling>,
}

/// Arrays are timed as if stored in tiles of 64 bytes by 8 rows. Within one, a 32-byte sector is
/// 16 bytes by 2 rows, and a 128-byte line 32 by 4.
#[derive(Clone, Copy)]
struct Tiling {
    across: u32,
    down: u32,
    depth_bits: u32,
}

impl<'a> Texels<'a> {
    /// `None` if the texture's memory has been freed.
    #[inline(always)]
    pub fn new(texture: &'a Texture, memory: &'a GlobalMemory) -> Option<Self> {
        let (address, [_, height, depth]) = (texture.pointer.address(), texture.sizes());
        let region = memory.region(address, 0)?;
        let start = (address as u32 - region.origin()) as usize;
        let is_array = matches!(texture.layout, TextureLayout::Array | TextureLayout::Layered);
        let is_volume = texture.layout == TextureLayout::Array && depth > 1;
        Some(Self {
            texture,
            bytes: memory.bytes(region).get(start..)?.get(..texture.bytes() as usize)?,
            texel_bytes: texture.texel_bytes() as u32,
            pitch: texture.pitch() as u32,
            height,
            tiling: (is_array && height > 1).then(|| Tiling {
                across: texture.row_bytes().div_ceil(64) as u32,
                down: height.div_ceil(8),
                depth_bits: if is_volume { TILE_DEPTH.ilog2() } else { 0 },
            }),
        })
    }

    #[inline(always)]
    pub fn channels(&self) -> usize {
        self.texture.channels as usize
    }

    /// An allocation is smaller than 4 GiB, so these fit their words.
    #[inline(always)]
    fn offsets(&self, [x, y, z]: [&Lanes; 3]) -> Lanes {
        Lanes::from_fn(|lane| {
            (z[lane] * self.height + y[lane]) * self.pitch + x[lane] * self.texel_bytes
        })
    }

    /// Fills in the channels that the texture has, as a fetch returns them. Other `lanes` get zeros.
    #[inline(always)]
    pub fn read(&self, texels: [&Lanes; 3], lanes: LaneMask, into: &mut Channels) {
        use ChannelType::*;
        let Texture { channel_type, normalized_values, .. } = *self.texture;
        let (bytes, is_signed) = (channel_type.bytes(), matches!(channel_type, I8 | I16));
        let pattern = Pattern::new(self.offsets(texels), lanes, bytes, false);
        for (number, channel) in (0..self.texture.channels).zip(into) {
            *channel = Lanes::default();
            pattern.load(self.bytes, (number * bytes).wrapping_neg(), 0, is_signed, channel);
            if normalized_values {
                let most = (u32::MAX >> (32 - 8 * bytes + u32::from(is_signed))) as f32;
                *channel =
                    Lanes::from_fn(|lane| (channel[lane] as i32 as f32 / most).max(-1.0).to_bits());
            } else if channel_type == F16 {
                *channel = Lanes::from_fn(|lane| {
                    half::f16::from_bits(channel[lane] as u16).to_f32_const().to_bits()
                });
            }
        }
    }

    /// The low words of the addresses at which the hardware would keep `texels`.
    #[inline(always)]
    pub fn timed_addresses(&self, texels: [&Lanes; 3]) -> Lanes {
        let offsets = match self.tiling {
            None => self.offsets(texels),
            Some(tiling) => Lanes::from_fn(
                #[inline(always)]
                |lane| {
                    let [x, y, z] = texels;
                    tiling.offset(x[lane] * self.texel_bytes, y[lane], z[lane])
                },
            ),
        };
        Lanes::from_fn(|lane| offsets[lane].wrapping_add(self.texture.pointer.address() as u32))
    }
}

impl Tiling {
    /// `x` counts bytes.
    #[inline(always)]
    fn offset(self, x: u32, y: u32, z: u32) -> u32 {
        let Self { across, down, depth_bits } = self;
        let within =
            x & 15 | (y & 1) << 4 | (x & 16) << 1 | (y & 2) << 5 | (x & 32) << 2 | (y & 4) << 6;
        let column = ((z >> depth_bits) * down + y / 8) * across + x / 64;
        let tile = column << depth_bits | z & ((1 << depth_bits) - 1);
        tile << 9 | within
    }
}
