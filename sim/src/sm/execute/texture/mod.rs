//! Texture and surface instructions. This file runs one; `filter` and `surface` say what it means.

mod filter;
mod problem;
mod span;
mod surface;
mod texels;

pub use problem::TextureProblem;

use super::fault::{Outcome, Problem};
use super::{Effect, Executor};
use crate::device::{AddressMode, ChannelType, Filter, Texture};
use crate::kernel::{Grid, TextureOp};
use crate::memory::GlobalMemory;
use crate::trace::Group;
use fermisim_isa::texture::{Attribute, Geometry, Texture as Operation};
use fermisim_warp::{LaneMask, Lanes, distinct_words};
use filter::Taps;
use surface::SurfaceAccess;
use texels::{Channels, Texels};

/// One instruction, for those lanes of a warp that name the same texture.
#[derive(Clone, Copy)]
struct TextureRequest<'a> {
    texture: &'a Texture,
    lanes: LaneMask,
    /// The layer, if there is one, and the coordinates.
    operands: [&'a Lanes; 4],
}

impl TextureRequest<'_> {
    #[inline(always)]
    fn operands_of(&self, lane: usize) -> [u32; 4] {
        self.operands.map(|operand| operand[lane])
    }
}

impl Executor<'_> {
    /// Runs an instruction for `lanes`. A fetch leaves its taps in the footprint.
    #[inline(never)]
    pub(super) fn use_texture(&mut self, op: &TextureOp, lanes: LaneMask) -> Outcome<Effect> {
        let (grid, memory) = (self.grid, self.memory);
        let (registers, taps) =
            (&mut self.residents.warps[self.slot].registers, &mut self.footprint.taps);
        let mut results = Channels::default();
        taps.clear();
        let outcome = self.level.run(
            #[inline(always)]
            || {
                let operands = op.operands.map(|source| registers.read(source, &grid.constants));
                for (handle, lanes) in
                    distinct_words(registers.read(op.handle, &grid.constants), lanes)
                {
                    let named = |(lane, problem)| (lane, handle, problem);
                    if let Operation::Unsupported(feature) = op.operation {
                        return Err(named((lanes.first(), TextureProblem::Unsupported(feature))));
                    }
                    let texture = grid.textures.get(handle);
                    let texture =
                        &texture.ok_or(named((lanes.first(), TextureProblem::Unbound)))?;
                    let request = TextureRequest { texture, lanes, operands };
                    serve(op.operation, request, grid, memory, &mut results, taps)
                        .map_err(named)?;
                }
                Ok(())
            },
        );
        if let Err((lane, handle, problem)) = outcome {
            return Err(self.fault(lane, Problem::Texture(handle, problem)));
        }
        for (&result, words) in op.results.iter().zip(results) {
            registers.word_mut(result).assign(words, lanes);
        }
        Ok(if op.operation.reads_texels() { Effect::Fetched } else { Effect::Computed })
    }
}

/// Fills in the request's lanes of `results`; or says which lane failed, and why.
#[inline(always)]
fn serve(
    operation: Operation,
    request: TextureRequest<'_>,
    grid: &Grid,
    memory: &GlobalMemory,
    results: &mut Channels,
    taps: &mut Vec<Group>,
) -> Result<(), (usize, TextureProblem)> {
    let TextureRequest { texture, lanes, .. } = request;
    match operation {
        Operation::Query(attribute) => {
            results[0].assign(Lanes::splat(query(texture, attribute)), lanes)
        }
        Operation::SurfaceAddress { geometry, boundary, bytes, is_write } => {
            let outside = grid.textures.outside_surfaces;
            if outside == 0 {
                return Err((lanes.first(), TextureProblem::NotASurface));
            }
            let access = SurfaceAccess { geometry, boundary, bytes, is_write };
            for lane in lanes {
                let address = access.address(texture, request.operands_of(lane), outside);
                let address = address.map_err(|problem| (lane, problem))?;
                (results[0][lane], results[1][lane]) = (address as u32, (address >> 32) as u32);
            }
        }
        _ => {
            let texels = Texels::new(texture, memory);
            let texels = texels.ok_or((lanes.first(), TextureProblem::Freed))?;
            fetch(operation, request, &texels, results, taps);
        }
    }
    Ok(())
}

/// Samples the texture, and notes in `taps` where the texels lie.
#[inline(always)]
fn fetch(
    operation: Operation,
    TextureRequest { texture, lanes, operands }: TextureRequest<'_>,
    texels: &Texels<'_>,
    results: &mut Channels,
    taps: &mut Vec<Group>,
) {
    let (mut own, mut channels) = (Taps::new(lanes), Channels::default());
    match operation {
        Operation::Fetch { geometry, float_coordinates: false } => {
            own.at_index(texture, geometry, operands)
        }
        Operation::Fetch { geometry, .. } => {
            own.around(texture, geometry, texture.filter, operands)
        }
        _ => own.around(texture, Geometry::PLANE, Filter::Linear, operands),
    }
    match operation {
        Operation::Gather(channel) => own.gather(texels, channel.into(), &mut channels),
        _ => own.blend(texels, &mut channels),
    }
    if let Some(order) = texture.order {
        // An image without alpha is opaque.
        let opaque = if texture.returns_floats() { 1.0_f32.to_bits() } else { 1 };
        let (sources, missing) = (order.sources(), [0, 0, 0, opaque]);
        channels = std::array::from_fn(|colour| {
            sources[colour].map_or(Lanes::splat(missing[colour]), |stored| channels[stored])
        });
    }
    for (result, channel) in results.iter_mut().zip(channels) {
        result.assign(channel, lanes);
    }
    if taps.len() < own.count() {
        let page = (texture.pointer.address() >> 32) as u32;
        taps.resize(own.count(), Group { page, ..Group::default() });
    }
    for (tap, group) in taps[..own.count()].iter_mut().enumerate() {
        group.lanes = group.lanes | lanes;
        group.addresses.assign(texels.timed_addresses(own.texels(tap)), lanes);
    }
}

/// Modes are numbered as in the PTX manual, and channel types as in CUDA's driver API.
fn query(texture: &Texture, attribute: Attribute) -> u32 {
    match attribute {
        Attribute::Extent(axis) => texture.sizes()[usize::from(axis)],
        Attribute::Channels => texture.channels,
        Attribute::NormalizedCoordinates => texture.normalized_coordinates.into(),
        Attribute::Filter => texture.filter as u32,
        Attribute::AddressMode(axis) => match texture.address_modes[usize::from(axis)] {
            AddressMode::Wrap => 0,
            AddressMode::Mirror => 1,
            AddressMode::Clamp => 3,
            AddressMode::Border => 4,
        },
        Attribute::ChannelType => match texture.channel_type {
            ChannelType::U8 => 0x01,
            ChannelType::U16 => 0x02,
            ChannelType::U32 => 0x03,
            ChannelType::I8 => 0x08,
            ChannelType::I16 => 0x09,
            ChannelType::I32 => 0x0a,
            ChannelType::F16 => 0x10,
            ChannelType::F32 => 0x20,
        },
    }
}
