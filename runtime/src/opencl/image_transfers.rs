//! Reading, writing, copying and filling images.

use super::Call;
use super::calls::Api;
use super::commands::{Command, Order, Type};
use super::images::Image;
use super::status::{Code, Status, require};
use super::transfers::{check_pointer, pitched};
use fermisim_sim::ChannelType;
use fermisim_sim::driver::{Extent, ImageFormat, Rows};

/// A region of an image.
pub struct Part {
    pub image: Image,
    pub origin: [u64; 3],
    pub region: [u64; 3],
    pub rows: Rows,
    pub extent: Extent,
}

pub fn register(api: &mut Api) {
    api.add("clEnqueueReadImage clEnqueueWriteImage", with_host);
    api.add("clEnqueueCopyImage", between_images);
    api.add("clEnqueueCopyImageToBuffer", to_buffer);
    api.add("clEnqueueCopyBufferToImage", from_buffer);
    api.add("clEnqueueFillImage", fill);
}

impl Image {
    /// `rows`, which hold the whole image, from the pixel at `[x, y, z]` on.
    pub fn rows_from(&self, rows: Rows, [x, y, z]: [u64; 3]) -> Rows {
        let start = rows.start + x * self.format.bytes() + y * rows.pitch + z * rows.slice_pitch;
        Rows { start, ..rows }
    }
}

impl Call<'_> {
    /// The origin and the region are given by their addresses.
    pub fn in_image(
        &mut self,
        handle: u64,
        queue: u64,
        [origin, region]: [u64; 2],
    ) -> Status<Part> {
        let memory = self.usable(handle, queue)?;
        let (address, image) = (memory.address, memory.as_image()?);
        let (origin, region) = (self.read_triple(origin)?, self.read_region(region)?);
        if (0..3).any(|axis| origin[axis].saturating_add(region[axis]) > image.size[axis]) {
            let problem = format!(
                "{region:?} pixels from {origin:?} are not in an image of {:?}",
                image.size
            );
            return Err(Code::InvalidValue.because(problem));
        }
        let rows = image.rows_from(image.rows(address), origin);
        Ok(Part { image, origin, region, rows, extent: image.extent(region) })
    }
}

fn with_host(
    call: &mut Call<'_>,
    [queue, handle]: [u64; 2],
    is_blocking: u32,
    place: [u64; 2],
    pitches: [u64; 2],
    pointer: u64,
    order: Order,
) -> Status {
    let Part { image, region, rows, extent, .. } = call.in_image(handle, queue, place)?;
    check_pointer(pointer)?;
    let kind = if call.is_read() { Type::ReadImage } else { Type::WriteImage };
    let command = Command::new(kind, queue, order).blocking(is_blocking);
    call.enqueue_with_host(
        command,
        (handle, rows),
        image.host_rows(pointer, pitches, region)?,
        extent,
    )
}

fn between_images(
    call: &mut Call<'_>,
    [queue, source, target]: [u64; 3],
    [from, to, region]: [u64; 3],
    order: Order,
) -> Status {
    let from = call.in_image(source, queue, [from, region])?;
    let to = call.in_image(target, queue, [to, region])?;
    require(to.image.format == from.image.format, Code::ImageFormatMismatch, "the formats differ")?;
    let command = Command::new(Type::CopyImage, queue, order);
    call.enqueue_within(command, [target, source], [to.rows, from.rows], to.extent)
}

fn to_buffer(
    call: &mut Call<'_>,
    [queue, image, buffer]: [u64; 3],
    place: [u64; 2],
    offset: u64,
    order: Order,
) -> Status {
    let Part { rows: from, extent, .. } = call.in_image(image, queue, place)?;
    let to = call.in_buffer(buffer, queue, pitched(offset, [0; 2], extent)?, extent)?;
    let command = Command::new(Type::CopyImageToBuffer, queue, order);
    call.enqueue_within(command, [buffer, image], [to, from], extent)
}

fn from_buffer(
    call: &mut Call<'_>,
    [queue, buffer, image]: [u64; 3],
    offset: u64,
    place: [u64; 2],
    order: Order,
) -> Status {
    let Part { rows: to, extent, .. } = call.in_image(image, queue, place)?;
    let from = call.in_buffer(buffer, queue, pitched(offset, [0; 2], extent)?, extent)?;
    let command = Command::new(Type::CopyBufferToImage, queue, order);
    call.enqueue_within(command, [image, buffer], [to, from], extent)
}

fn fill(
    call: &mut Call<'_>,
    [queue, handle]: [u64; 2],
    colour: u64,
    place: [u64; 2],
    order: Order,
) -> Status {
    let Part { image, rows, extent, .. } = call.in_image(handle, queue, place)?;
    require(colour != 0, Code::InvalidValue, "the colour is null")?;
    let pattern = pixel(image.format, call.client.read(colour)?);
    call.enqueue(
        Command::new(Type::FillImage, queue, order).using([handle]).filling(rows, pattern, extent),
    )
}

/// The bytes that a kernel would write for a colour.
fn pixel(format: ImageFormat, colour: [u32; 4]) -> Vec<u8> {
    use ChannelType::*;
    let ImageFormat { order, channel_type, normalized_values } = format;
    let (bytes, is_signed) = (channel_type.bytes(), matches!(channel_type, I8 | I16 | I32));
    let most = (1_i64 << (8 * bytes - u32::from(is_signed))) - 1;
    let least = if is_signed { !most } else { 0 };
    let stored = |word: u32| match channel_type {
        F32 => word.into(),
        F16 => half::f16::from_f32(f32::from_bits(word)).to_bits().into(),
        _ if normalized_values => {
            ((f32::from_bits(word) * most as f32).round_ties_even() as i64).clamp(least, most)
        }
        _ if is_signed => i64::from(word as i32).clamp(least, most),
        _ => i64::from(word).min(most),
    };
    let channels =
        (0..4).filter_map(|channel| order.sources().iter().position(|&it| it == Some(channel)));
    channels
        .flat_map(|of| stored(colour[of]).to_le_bytes().into_iter().take(bytes as usize))
        .collect()
}
