//! Making images. On the device their pixels are tightly packed, as those of CUDA's arrays are.

use super::Call;
use super::calls::Api;
use super::contexts::Context;
use super::info::{ListOut, Request, uint, unknown, word};
use super::memory::{Memory, check_flags, check_host_pointer};
use super::status::{Code, Status, require};
use super::transfers::pitched;
use fermisim_sim::driver::{Extent, ImageFormat, Rows, pointer};
use fermisim_sim::{Device, Texture, TextureLayout};

/// `cl_mem_object_type`
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Plane = 0x10f1,
    Volume,
    Planes,
    Line,
    Lines,
    Buffer,
}

const SHAPES: [(Shape, &str); 6] = [
    (Shape::Plane, "image2d_t"),
    (Shape::Volume, "image3d_t"),
    (Shape::Planes, "image2d_array_t"),
    (Shape::Line, "image1d_t"),
    (Shape::Lines, "image1d_array_t"),
    (Shape::Buffer, "image1d_buffer_t"),
];

#[derive(Clone, Copy)]
pub struct Image {
    pub shape: Shape,
    pub format: ImageFormat,
    /// As a region counts it: the layers come after the last dimension, and the rest is 1.
    pub size: [u64; 3],
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateImage", create_described);
    api.add_maker(
        "clCreateImage2D",
        |call: &mut Call<'_>, start, [width, height, pitch, pointer]: [u64; 4]| {
            create(call, start, Shape::Plane, [width, height, 1], [pitch, 0], pointer)
        },
    );
    api.add_maker("clCreateImage3D", |call: &mut Call<'_>, start, size, pitches, pointer| {
        create(call, start, Shape::Volume, size, pitches, pointer)
    });
    api.add("clGetSupportedImageFormats", formats);
    api.add("clGetImageInfo", describe);
}

impl Shape {
    fn numbered(number: u32) -> Option<Self> {
        SHAPES.iter().map(|known| known.0).find(|&shape| shape as u32 == number)
    }

    /// By its type in OpenCL C.
    pub fn named(name: &str) -> Option<Self> {
        SHAPES.iter().find(|known| known.1 == name).map(|known| known.0)
    }

    pub fn largest(self, device: &Device) -> [u64; 3] {
        let (side, layers) = (device.texture_max_layered, device.texture_max_layers);
        let width = device.texture_max_1d.min(device.texture_max_width);
        let sizes = match self {
            Self::Plane => [width, device.texture_max_height, 1],
            Self::Volume => [device.texture_max_3d; 3],
            Self::Planes => [side, side, layers],
            Self::Line => [width, 1, 1],
            Self::Lines => [side, layers, 1],
            Self::Buffer => [device.texture_max_linear, 1, 1],
        };
        sizes.map(u64::from)
    }
}

impl Image {
    pub fn extent(&self, [width, height, depth]: [u64; 3]) -> Extent {
        Extent { width: width.saturating_mul(self.format.bytes()), height, depth }
    }

    pub fn rows(&self, start: u64) -> Rows {
        let Extent { width, height, .. } = self.extent(self.size);
        Rows { start, pitch: width, slice_pitch: width * height }
    }

    /// Where a region lies in the host's memory. The layers of a 1D array count as slices there.
    pub fn host_rows(&self, start: u64, [row, slice]: [u64; 2], region: [u64; 3]) -> Status<Rows> {
        let pitches = match self.shape {
            Shape::Lines => [if slice == 0 { row } else { slice }, 0],
            Shape::Volume | Shape::Planes => [row, slice],
            _ => [row, 0],
        };
        pitched(start, pitches, self.extent(region))
    }

    /// The pitches that a program is told of such rows.
    pub fn pitches(&self, rows: Rows) -> [u64; 2] {
        match self.shape {
            Shape::Lines => [rows.pitch; 2],
            Shape::Volume | Shape::Planes => [rows.pitch, rows.slice_pitch],
            _ => [rows.pitch, 0],
        }
    }

    pub fn texture(&self, address: u64) -> Texture {
        let [x, y, z] = self.size.map(|size| size as u32);
        let (layout, extent) = match self.shape {
            Shape::Plane => (TextureLayout::Array, [x, y, 0]),
            Shape::Volume => (TextureLayout::Array, [x, y, z]),
            Shape::Planes => (TextureLayout::Layered, [x, y, z]),
            Shape::Line => (TextureLayout::Array, [x, 0, 0]),
            Shape::Lines => (TextureLayout::Layered, [x, 0, y]),
            Shape::Buffer => (TextureLayout::Linear, [x, 0, 0]),
        };
        Texture::new(pointer(address), layout, extent, self.format.channel_type)
            .in_format(self.format)
    }

    pub fn check_size(&self, device: &Device) -> Status {
        require(
            super::device::has_images(device),
            Code::InvalidOperation,
            "the device has no images",
        )?;
        let (size, largest) = (self.size, self.shape.largest(device));
        let fits = size.iter().zip(largest).all(|(size, most)| (1..=most).contains(size));
        let problem =
            format!("such an image has from [1, 1, 1] to {largest:?} pixels, not {size:?}");
        require(fits, Code::InvalidImageSize, &problem)
    }

    pub fn into_memory(self, flags: u64) -> Memory {
        let mut memory = Memory::new(flags, self.extent(self.size).bytes());
        memory.image = Some(self);
        memory
    }
}

impl Memory {
    pub fn as_image(&self) -> Status<Image> {
        self.image.ok_or_else(|| Code::InvalidMemObject.because("that is a buffer, not an image"))
    }
}

/// The first arguments of a call that makes an image: its context, flags and format.
type Start = [u64; 3];

fn read_format(call: &mut Call<'_>, [context, flags, address]: Start) -> Status<ImageFormat> {
    call.get::<Context>(context)?;
    check_flags(flags)?;
    require(address != 0, Code::InvalidImageFormatDescriptor, "the format is null")?;
    let numbers @ [order, channel_type]: [u32; 2] = call.client.read(address)?;
    let is_valid = (0x10b0..=0x10bc).contains(&order) && (0x10d0..=0x10de).contains(&channel_type);
    require(is_valid, Code::InvalidImageFormatDescriptor, "that is no format")?;
    let problem =
        "the texture units cannot read this format; `clGetSupportedImageFormats` has theirs";
    let format = ImageFormat::all().find(|format| format.numbers() == numbers);
    format.ok_or_else(|| Code::ImageFormatNotSupported.because(problem))
}

fn create(
    call: &mut Call<'_>,
    start @ [context, flags, _]: Start,
    shape: Shape,
    size: [u64; 3],
    pitches: [u64; 2],
    pointer: u64,
) -> Status<u64> {
    let image = Image { shape, format: read_format(call, start)?, size };
    check_host_pointer(flags, pointer)?;
    image.check_size(call.gpu.device())?;
    let code = if call.name == "clCreateImage" {
        Code::InvalidImageDescriptor
    } else {
        Code::InvalidImageSize
    };
    let first = image.host_rows(pointer, pitches, size).ok().filter(|rows| {
        let fits = rows.start.checked_add(rows.span(image.extent(size))).is_some();
        fits && rows.pitch.is_multiple_of(image.format.bytes())
            && (pointer != 0 || pitches == [0; 2])
    });
    let problem = "a pitch must hold its whole pixels, and is 0 if there is no host pointer";
    call.add_memory(image.into_memory(flags), context, first.ok_or_else(|| code.because(problem))?)
}

fn create_described(
    call: &mut Call<'_>,
    start: Start,
    description: u64,
    pointer: u64,
) -> Status<u64> {
    let format = read_format(call, start)?;
    let invalid = |problem| Code::InvalidImageDescriptor.because(problem);
    require(description != 0, Code::InvalidImageDescriptor, "the description is null")?;
    let [shape, width, height, depth, layers, row, slice, levels_and_samples, buffer]: [u64; 9] =
        call.client.read(description)?;
    let shape = Shape::numbered(shape as u32).ok_or_else(|| invalid("that is no type of image"))?;
    if levels_and_samples != 0 || (buffer != 0) != (shape == Shape::Buffer) {
        return Err(invalid("an image has no levels or samples, and only one type has a buffer"));
    }
    let size = match shape {
        Shape::Plane => [width, height, 1],
        Shape::Volume => [width, height, depth],
        Shape::Planes => [width, height, layers],
        Shape::Lines => [width, layers, 1],
        Shape::Line | Shape::Buffer => [width, 1, 1],
    };
    if shape != Shape::Buffer {
        return create(call, start, shape, size, [row, slice], pointer);
    }
    let ([context, flags, _], image) = (start, Image { shape, format, size });
    image.check_size(call.gpu.device())?;
    let bytes = image.extent(size).bytes();
    let whole = call.process.objects.get_beside::<Memory>(buffer, context).ok();
    let whole = whole.filter(|whole| whole.image.is_none() && bytes <= whole.bytes);
    let whole = whole.ok_or_else(|| invalid("there is no buffer that holds so many pixels"))?;
    let mut memory = whole.part(buffer, flags, 0, bytes)?;
    memory.image = Some(image);
    call.add_object(memory, Some(buffer))
}

fn formats(call: &mut Call<'_>, context: u64, flags: u64, shape: u32, list: ListOut) -> Status {
    call.get::<Context>(context)?;
    check_flags(flags)?;
    require(Shape::numbered(shape).is_some(), Code::InvalidValue, "that is no type of image")?;
    call.answer_list(list, &ImageFormat::all().map(ImageFormat::numbers).collect::<Vec<_>>())
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let memory = call.get::<Memory>(handle)?;
    let image = memory.as_image()?;
    let on_host = memory.on_host.filter(|_| image.shape != Shape::Buffer);
    let [row, slice] = image.pitches(on_host.unwrap_or(image.rows(0)));
    let [height, depth, layers] = match (image.shape, image.size) {
        (Shape::Plane, [_, y, _]) => [y, 0, 0],
        (Shape::Volume, [_, y, z]) => [y, z, 0],
        (Shape::Planes, [_, y, z]) => [y, 0, z],
        (Shape::Lines, [_, y, _]) => [0, 0, y],
        (Shape::Line | Shape::Buffer, _) => [0; 3],
    };
    let value = match request.name {
        0x1110 => image.format.numbers().map(uint).concat(),
        0x1111 => word(image.format.bytes()),
        0x1112 => word(row),
        0x1113 => word(slice),
        0x1114 => word(image.size[0]),
        0x1115 => word(height),
        0x1116 => word(depth),
        0x1117 => word(layers),
        0x1118 => word(memory.parent.unwrap_or_default().0),
        0x1119 | 0x111a => uint(0_u32), // NUM_MIP_LEVELS, NUM_SAMPLES
        _ => return unknown(),
    };
    call.answer(request, &value)
}
