//! Which texels a fetch reads along one axis (the Guide's appendix E).

use crate::device::{AddressMode, Filter, Texture};
use fermisim_isa::alu::transcendental::ROUNDER;
use fermisim_warp::{LaneMask, Lanes, WARP_SIZE};

/// Weights have 8 fractional bits.
pub const WHOLE_WEIGHT: u32 = 256;

/// For each lane, two neighbouring texels. An axis that is not filtered uses the first alone.
#[derive(Clone, Copy)]
pub struct Span {
    /// Always within the texture: for a texel beyond its border, the nearest.
    pub texels: [Lanes; 2],
    pub are_inside: [LaneMask; 2],
    /// The weight of the second.
    pub weights: Lanes,
}

impl Span {
    pub const FIRST: Self = Self {
        texels: [Lanes([0; WARP_SIZE]); 2],
        are_inside: [LaneMask::ALL; 2],
        weights: Lanes([0; WARP_SIZE]),
    };

    /// Each lane's texel `index` and the next, of `size`.
    #[inline(always)]
    pub fn new(index: impl Fn(usize) -> i64, size: u32, mode: AddressMode) -> Self {
        let (size, mut span) = (i64::from(size), Self::FIRST);
        let last = (size - 1).max(0);
        let (before, after) = if mode == AddressMode::Wrap { (last, 0) } else { (0, last) };
        for step in 0..2 {
            span.texels[step] = Lanes::from_fn(
                #[inline(always)]
                |lane| match index(lane) + step as i64 {
                    ..0 => before as u32,
                    index if index >= size => after as u32,
                    index => index as u32,
                },
            );
            if mode == AddressMode::Border || size == 0 {
                span.are_inside[step] = LaneMask::from_fn(
                    #[inline(always)]
                    |lane| ((index(lane) + step as i64) as u64) < size as u64,
                );
            }
        }
        span
    }

    /// What `filter` reads at the singles `places`, which count texels.
    #[inline(always)]
    pub fn around(places: &Lanes, size: u32, mode: AddressMode, filter: Filter) -> Self {
        let (origin, rounding, mode) = match (filter, mode) {
            (Filter::Linear, _) => (0.5, 0.5, mode),
            // Rounding can carry a coordinate just below the far edge on to it.
            (Filter::Point, AddressMode::Wrap) => (0.0, 0.0, AddressMode::Clamp),
            (Filter::Point, _) => (0.0, 0.0, mode),
        };
        let mut fixed = [0; WARP_SIZE];
        for (fixed, &bits) in fixed.iter_mut().zip(&places.0) {
            // Far beyond any texture, and small enough for the arithmetic below.
            let place = f64::from(f32::from_bits(bits)).clamp(-1e12, 1e12);
            *fixed = floor((place - origin) * f64::from(WHOLE_WEIGHT) + rounding);
        }
        let mut span = Self::new(|lane| fixed[lane] >> WHOLE_WEIGHT.ilog2(), size, mode);
        if filter == Filter::Linear {
            span.weights = Lanes::from_fn(|lane| fixed[lane] as u32 % WHOLE_WEIGHT);
        }
        span
    }

    /// The same for `coordinates` as the kernel gives them.
    #[inline(always)]
    pub fn along(texture: &Texture, axis: usize, coordinates: &Lanes, filter: Filter) -> Self {
        let (size, mode) = (texture.sizes()[axis], texture.address_modes[axis]);
        let scale = size as f32;
        let (places, mode) = match mode {
            AddressMode::Border if !texture.normalized_coordinates => (*coordinates, mode),
            _ if !texture.normalized_coordinates => (*coordinates, AddressMode::Clamp),
            AddressMode::Wrap => (map(coordinates, |x| (x - x.floor()) * scale), mode),
            AddressMode::Mirror => (map(coordinates, |x| mirrored(x) * scale), AddressMode::Clamp),
            AddressMode::Clamp | AddressMode::Border => (map(coordinates, |x| x * scale), mode),
        };
        Self::around(&places, size, mode, filter)
    }
}

#[inline(always)]
fn map(singles: &Lanes, change: impl Fn(f32) -> f32) -> Lanes {
    Lanes::from_fn(
        #[inline(always)]
        |lane| change(f32::from_bits(singles[lane])).to_bits(),
    )
}

/// The fraction of `x`, which runs backwards in every other repeat.
#[inline(always)]
fn mirrored(x: f32) -> f32 {
    let (whole, fraction) = (x.floor(), x - x.floor());
    if (whole / 2.0).floor() == whole / 2.0 { fraction } else { 1.0 - fraction }
}

/// NaN becomes 0. A cast would do the same, but the optimiser makes no vector of it.
#[inline(always)]
fn floor(x: f64) -> i64 {
    let whole = (x.floor() + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
    if x.is_nan() { 0 } else { whole as i64 }
}
