//! Which texels a warp's fetch reads, and how it blends them (the Guide's appendix E).

use super::span::{Span, WHOLE_WEIGHT};
use super::texels::{Channels, Texels};
use crate::device::{AddressMode, Filter, Texture, TextureLayout};
use fermisim_isa::texture::Geometry;
use fermisim_warp::{LaneMask, Lanes, WARP_SIZE};

const NAN: u32 = 0x7fff_ffff;
const CUBE_FACES: u32 = 6;

/// The face that a direction points at, and where on it, from 0 to 1.
#[inline(always)]
fn cube_face([x, y, z]: [f32; 3]) -> (u32, [f32; 2]) {
    let (face, major, across, down) = if x.abs() > y.abs() && x.abs() > z.abs() {
        if x >= 0.0 { (0, x, -z, -y) } else { (1, -x, z, -y) }
    } else if y.abs() > z.abs() {
        if y >= 0.0 { (2, y, x, z) } else { (3, -y, x, -z) }
    } else if z >= 0.0 {
        (4, z, x, -y)
    } else {
        (5, -z, -x, -y)
    };
    (face, [across, down].map(|minor| (minor / major + 1.0) / 2.0))
}

/// The layer, if there is one, and the coordinates.
#[inline(always)]
fn split(geometry: Geometry, operands: [&Lanes; 4]) -> (Option<&Lanes>, [&Lanes; 3]) {
    let [first, second, third, fourth] = operands;
    match geometry.is_layered {
        true => (Some(first), [second, third, fourth]),
        false => (None, [first, second, third]),
    }
}

/// The 1, 2, 4 or 8 texels of each lane's fetch, its *taps*. Bit `n` of a tap's number picks its
/// texel along axis `n`.
pub struct Taps {
    spans: [Span; 3],
    filtered_axes: u8,
    lanes: LaneMask,
}

impl Taps {
    /// The first texel of the texture, for each of `lanes`.
    #[inline(always)]
    pub fn new(lanes: LaneMask) -> Self {
        Self { spans: [Span::FIRST; 3], filtered_axes: 0, lanes }
    }

    #[inline(always)]
    fn choose_layers(&mut self, texture: &Texture, layers: Option<&Lanes>) {
        if let Some(layers) = layers {
            self.spans[2] =
                Span::new(|lane| layers[lane].into(), texture.sizes()[2], AddressMode::Clamp);
        }
    }

    /// Moves them to integer coordinates, which are neither normalized nor filtered.
    #[inline(always)]
    pub fn at_index(&mut self, texture: &Texture, geometry: Geometry, operands: [&Lanes; 4]) {
        let (layers, coordinates) = split(geometry, operands);
        self.choose_layers(texture, layers);
        for (axis, indices) in coordinates.iter().enumerate().take(geometry.axes.into()) {
            let has_border = texture.layout == TextureLayout::Linear
                || texture.address_modes[axis] == AddressMode::Border;
            let mode = if has_border { AddressMode::Border } else { AddressMode::Clamp };
            self.spans[axis] =
                Span::new(|lane| (indices[lane] as i32).into(), texture.sizes()[axis], mode);
        }
    }

    /// Moves them to float coordinates.
    #[inline(always)]
    pub fn around(
        &mut self,
        texture: &Texture,
        geometry: Geometry,
        filter: Filter,
        operands: [&Lanes; 4],
    ) {
        let (layers, coordinates) = split(geometry, operands);
        let axes = if geometry.is_cube {
            self.on_cube(texture, filter, layers, coordinates);
            2
        } else {
            self.choose_layers(texture, layers);
            for (axis, along) in coordinates.iter().enumerate().take(geometry.axes.into()) {
                self.spans[axis] = Span::along(texture, axis, along, filter);
            }
            geometry.axes
        };
        self.filtered_axes = if filter == Filter::Linear { axes } else { 0 };
    }

    #[inline(always)]
    fn on_cube(
        &mut self,
        texture: &Texture,
        filter: Filter,
        cubes: Option<&Lanes>,
        directions: [&Lanes; 3],
    ) {
        let (sizes, mut layers, mut places) =
            (texture.sizes(), Lanes::default(), [Lanes::default(); 2]);
        let last_cube = (sizes[2] / CUBE_FACES).saturating_sub(1);
        for lane in self.lanes {
            let (face, place) = cube_face(directions.map(|axis| f32::from_bits(axis[lane])));
            layers[lane] = cubes.map_or(0, |cubes| cubes[lane].min(last_cube)) * CUBE_FACES + face;
            for axis in 0..2 {
                places[axis][lane] = (place[axis] * sizes[axis] as f32).to_bits();
            }
        }
        self.choose_layers(texture, Some(&layers));
        for axis in 0..2 {
            self.spans[axis] = Span::around(&places[axis], sizes[axis], AddressMode::Clamp, filter);
        }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        1 << self.filtered_axes
    }

    #[inline(always)]
    pub fn texels(&self, tap: usize) -> [&Lanes; 3] {
        let [x, y, z] = &self.spans;
        [&x.texels[tap & 1], &y.texels[tap >> 1 & 1], &z.texels[tap >> 2 & 1]]
    }

    #[inline(always)]
    fn read(&self, texels: &Texels<'_>, tap: usize, into: &mut Channels) {
        let mut lanes = self.lanes;
        for (axis, span) in self.spans.iter().enumerate() {
            lanes = lanes & span.are_inside[tap >> axis & 1];
        }
        texels.read(self.texels(tap), lanes, into);
    }

    /// Each lane's weight for `tap`, in parts of [`WHOLE_WEIGHT`] cubed.
    #[inline(always)]
    fn weights(&self, tap: usize) -> Lanes {
        let mut product = Lanes::splat(1);
        for (axis, Span { weights, .. }) in self.spans.iter().enumerate() {
            let is_first = tap >> axis & 1 == 0;
            product = Lanes::from_fn(|lane| {
                product[lane] * if is_first { WHOLE_WEIGHT - weights[lane] } else { weights[lane] }
            });
        }
        product
    }

    /// Fills in the channels that the texture has.
    #[inline(always)]
    pub fn blend(&self, texels: &Texels<'_>, into: &mut Channels) {
        if self.filtered_axes == 0 {
            return self.read(texels, 0, into);
        }
        let mut sums = [[0.0_f64; WARP_SIZE]; 4];
        let sums = &mut sums[..texels.channels()];
        for tap in 0..self.count() {
            self.read(texels, tap, into);
            let weights = self.weights(tap);
            for (sums, values) in sums.iter_mut().zip(&*into) {
                for lane in 0..WARP_SIZE {
                    let weight = f64::from(weights[lane] as i32) / f64::from(WHOLE_WEIGHT.pow(3));
                    // An infinite neighbour must not spoil a sample at a texel's centre.
                    let value = if weights[lane] > 0 { values[lane] } else { 0 };
                    sums[lane] += weight * f64::from(f32::from_bits(value));
                }
            }
        }
        for (sums, channel) in sums.iter().zip(into) {
            *channel = Lanes::from_fn(|lane| match sums[lane] {
                sum if sum.is_nan() => NAN,
                sum => (sum as f32).to_bits(),
            });
        }
    }

    /// One channel of four taps, anticlockwise from the lower left.
    #[inline(always)]
    pub fn gather(&self, texels: &Texels<'_>, channel: usize, into: &mut Channels) {
        let mut channels = Channels::default();
        for (result, tap) in into.iter_mut().zip([0b10, 0b11, 0b01, 0b00]) {
            self.read(texels, tap, &mut channels);
            *result = channels[channel];
        }
    }
}
