//! CUDA arrays: device memory in tightly packed rows, which only copies and textures reach.

use super::Call;
use super::calls::Api;
use super::properties::{self, attribute};
use super::resources::Resource;
use super::status::{Code, Status, require};
use super::transfer::{End, Side};
use fermisim_sim::Device;
use fermisim_sim::driver::{Extent, Rows};

pub const LAYERED: u32 = 1;
pub const CUBEMAP: u32 = 4;
const TEXTURE_GATHER: u32 = 8;

/// As in `cudaChannelFormatKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// `CUarray_format`.
const DRIVER_FORMATS: [(u32, Kind, u32); 8] = [
    (1, Kind::Unsigned, 8),
    (2, Kind::Unsigned, 16),
    (3, Kind::Unsigned, 32),
    (8, Kind::Signed, 8),
    (9, Kind::Signed, 16),
    (10, Kind::Signed, 32),
    (16, Kind::Float, 16),
    (32, Kind::Float, 32),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub kind: Kind,
    /// The width of each channel.
    pub bits: u32,
    pub channels: u32,
}

#[derive(Clone, Copy)]
pub struct Array {
    pub address: u64,
    pub format: Format,
    /// Elements in each dimension; zero for a dimension that it lacks.
    pub size: [u64; 3],
    pub flags: u32,
}

pub fn register(api: &mut Api) {
    api.add("cudaMallocArray", |call: &mut Call<'_>, made, format, width, height, flags| {
        allocate(call, made, format, width, height, 0, flags)
    });
    api.add("cudaMalloc3DArray", allocate);
    api.add("cuArrayCreate", create);
    api.add("cuArray3DCreate", create_3d);
    api.add("cudaFreeArray cuArrayDestroy", free);
    api.add("cudaGetChannelDesc", |call: &mut Call<'_>, format, array| {
        describe(call, format, 0, 0, array)
    });
    api.add("cudaArrayGetInfo", describe);
    api.add("cuArrayGetDescriptor", descriptor);
    api.add("cuArray3DGetDescriptor", descriptor_3d);
}

impl Format {
    /// Reads the five fields of a `cudaChannelFormatDesc`.
    pub fn from_channels([x, y, z, w, kind]: [u32; 5]) -> Status<Self> {
        let channels = [x, y, z, w].iter().take_while(|&&bits| bits == x).count() as u32;
        let known = DRIVER_FORMATS.iter().find(|format| (format.1 as u32, format.2) == (kind, x));
        let format = known.and_then(|&(number, ..)| Self::from_driver(number, channels).ok());
        format.filter(|format| format.to_channels() == [x, y, z, w, kind]).ok_or_else(|| {
            Code::InvalidChannelDescriptor
                .because("a format has 1, 2 or 4 equal channels of 8, 16 or 32 bits")
        })
    }

    pub fn from_driver(number: u32, channels: u32) -> Status<Self> {
        let known = DRIVER_FORMATS.iter().find(|format| format.0 == number);
        let &(_, kind, bits) =
            known.filter(|_| matches!(channels, 1 | 2 | 4)).ok_or(Code::InvalidValue)?;
        Ok(Self { kind, bits, channels })
    }

    pub fn to_channels(self) -> [u32; 5] {
        let [x, y, z, w] =
            [0, 1, 2, 3].map(|channel| if channel < self.channels { self.bits } else { 0 });
        [x, y, z, w, self.kind as u32]
    }

    pub fn to_driver(self) -> [u32; 2] {
        let known =
            DRIVER_FORMATS.iter().find(|format| (format.1, format.2) == (self.kind, self.bits));
        [known.map_or(0, |format| format.0), self.channels]
    }

    pub fn bytes(self) -> u64 {
        (self.bits / 8 * self.channels).into()
    }
}

impl Array {
    /// The array's size, with the width in bytes as copies count it.
    pub fn extent(&self) -> Extent {
        let [width, height, depth] = self.size.map(|size| size.max(1));
        Extent { width: width * self.format.bytes(), height, depth }
    }

    /// The part that starts at `at`, whose `x` is in bytes, as one end of a copy.
    pub fn part(&self, side: Side, at: [u64; 3], extent: Extent) -> Status<End> {
        let (whole, [x, y, z]) = (self.extent(), at);
        let fits = |start: u64, length: u64, room: u64| start.saturating_add(length) <= room;
        if !(fits(x, extent.width, whole.width)
            && fits(y, extent.height, whole.height)
            && fits(z, extent.depth, whole.depth))
        {
            return Err(Code::InvalidValue.because("the copy does not lie within the array"));
        }
        let (pitch, slice_pitch) = (whole.width, whole.width * whole.height);
        let start = self.address + x + y * pitch + z * slice_pitch;
        Ok(End { side: side.must_be_device()?, rows: Rows { start, pitch, slice_pitch } })
    }

    pub fn address_of(&self, x: u64, y: u64) -> Status<u64> {
        Ok(self.part(Side::Device, [x, y, 0], Extent::linear(1))?.rows.start)
    }
}

/// The most elements in each dimension of an array of this shape; zero where it must have none.
fn largest(device: &Device, [_, height, depth]: [u64; 3], flags: u32) -> [u64; 3] {
    use attribute::*;
    let attributes = match (flags & LAYERED != 0, flags & super::arrays::CUBEMAP != 0) {
        (true, true) => [LAYERED_CUBEMAP[0], LAYERED_CUBEMAP[0], LAYERED_CUBEMAP[1]],
        (false, true) => [attribute::CUBEMAP; 3],
        (true, false) if height == 0 => [LAYERED_1D[0], 0, LAYERED_1D[1]],
        (true, false) => LAYERED_2D,
        _ if depth > 0 => TEXTURE_3D,
        _ if height > 0 => [TEXTURE_2D[0], TEXTURE_2D[1], 0],
        _ => [TEXTURE_1D, 0, 0],
    };
    attributes.map(|attribute| properties::value(device, attribute))
}

impl Call<'_> {
    pub fn array(&self, handle: u64) -> Status<Array> {
        let found = self.process.arrays.get(handle).copied();
        found.map_err(|it| self.process.graphics.explain_stale(handle).unwrap_or_else(|| it.into()))
    }

    fn add_array(&mut self, made: u64, format: Format, size: [u64; 3], flags: u32) -> Status {
        require(made != 0 && size[0] > 0 && flags < 16, Code::InvalidValue)?;
        let largest = largest(self.gpu.device(), size, flags);
        if size.iter().zip(largest).any(|(&size, most)| size > most) {
            let device = self.gpu.device().title();
            return Err(Code::InvalidValue.because(format!(
                "on the {device} an array of this kind is at most {largest:?}, not {size:?}"
            )));
        }
        let [width, height, depth] = size;
        let has_six_faces = width == height
            && depth > 0
            && if flags & LAYERED == 0 { depth == 6 } else { depth % 6 == 0 };
        require(flags & CUBEMAP == 0 || has_six_faces, Code::InvalidValue)?;
        let is_layered = flags & LAYERED != 0;
        require(if is_layered { depth > 0 } else { height > 0 || depth == 0 }, Code::InvalidValue)?;
        let is_flat = height > 0 && depth == 0;
        require(flags & TEXTURE_GATHER == 0 || is_flat, Code::InvalidValue)?;
        let (context, mut array) = (self.context()?, Array { address: 0, format, size, flags });
        let bytes = array.extent().bytes();
        array.address = self.allocate("array", bytes)?;
        let handle = self.process.arrays.add(array);
        self.hold(Resource::Array(handle), context, bytes);
        self.client.write(made, handle)
    }
}

fn allocate(
    call: &mut Call<'_>,
    made: u64,
    format: u64,
    width: u64,
    height: u64,
    depth: u64,
    flags: u32,
) -> Status {
    let format = Format::from_channels(call.client.read(format)?)?;
    call.add_array(made, format, [width, height, depth], flags)
}

fn create(call: &mut Call<'_>, made: u64, descriptor: u64) -> Status {
    let [width, height] = call.client.read::<[u64; 2]>(descriptor)?;
    let [format, channels] = call.client.read::<[u32; 2]>(descriptor + 16)?;
    call.add_array(made, Format::from_driver(format, channels)?, [width, height, 0], 0)
}

fn create_3d(call: &mut Call<'_>, made: u64, descriptor: u64) -> Status {
    let size = call.client.read(descriptor)?;
    let [format, channels, flags] = call.client.read::<[u32; 3]>(descriptor + 24)?;
    call.add_array(made, Format::from_driver(format, channels)?, size, flags)
}

fn free(call: &mut Call<'_>, handle: u64) -> Status {
    if handle == 0 {
        return Ok(());
    }
    call.synchronize()?;
    call.release(Resource::Array(handle))
}

fn describe(call: &mut Call<'_>, format: u64, extent: u64, flags: u64, handle: u64) -> Status {
    let array = call.array(handle)?;
    call.client.write_if_wanted(format, array.format.to_channels())?;
    call.client.write_if_wanted(extent, array.size)?;
    call.client.write_if_wanted(flags, array.flags)
}

fn descriptor(call: &mut Call<'_>, descriptor: u64, handle: u64) -> Status {
    let Array { size: [width, height, _], format, .. } = call.array(handle)?;
    call.client.write(descriptor, [width, height])?;
    call.client.write(descriptor + 16, format.to_driver())
}

fn descriptor_3d(call: &mut Call<'_>, descriptor: u64, handle: u64) -> Status {
    let Array { size, format, flags, .. } = call.array(handle)?;
    call.client.write(descriptor, size)?;
    call.client.write(descriptor + 24, format.to_driver())?;
    call.client.write(descriptor + 32, flags)
}
