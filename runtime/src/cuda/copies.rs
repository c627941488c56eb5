//! The copying and filling calls of both APIs.
#![allow(clippy::too_many_arguments, reason = "they are CUDA's")]

use super::calls::{Api, Queue};
use super::properties::MOST_PITCH;
use super::status::{Code, Status, require};
use super::transfer::{End, Side};
use super::{Call, devices};
use fermisim_sim::driver::{Extent, Rows};

const TO_DEVICE: u32 = 1;
const TO_HOST: u32 = 2;
const WITHIN_DEVICE: u32 = 3;
const BY_ADDRESS: u32 = 4;

pub fn register(api: &mut Api) {
    api.add_with_async("cudaMemcpy", linear);
    api.add_with_async("cudaMemcpyPeer", peer);
    api.add_with_async("cudaMemcpy2D", pitched);
    api.add_with_async("cudaMemcpy3D", volume);
    api.add_with_async("cudaMemcpyToArray", to_array);
    api.add_with_async("cudaMemcpyFromArray", from_array);
    api.add_with_async("cudaMemcpy2DToArray", rows_to_array);
    api.add_with_async("cudaMemcpy2DFromArray", rows_from_array);
    api.add("cudaMemcpyArrayToArray", between_arrays);
    api.add("cudaMemcpy2DArrayToArray", rows_between_arrays);
    api.add_with_async("cudaMemset cuMemsetD8", fill::<1>);
    api.add_with_async("cuMemsetD16", fill::<2>);
    api.add_with_async("cuMemsetD32", fill::<4>);
    api.add_with_async("cudaMemset2D cuMemsetD2D8", fill_rows::<1>);
    api.add_with_async("cuMemsetD2D16", fill_rows::<2>);
    api.add_with_async("cuMemsetD2D32", fill_rows::<4>);
    api.add_with_async("cudaMemset3D", fill_volume);

    let kinds = [("HtoD", TO_DEVICE), ("DtoH", TO_HOST), ("DtoD", WITHIN_DEVICE), ("", BY_ADDRESS)];
    for (way, kind) in kinds {
        let copy = move |call: &mut Call<'_>, to, from, bytes, queue| {
            linear(call, to, from, bytes, kind, queue)
        };
        api.add_with_async(&format!("cuMemcpy{way}"), copy);
    }
    for (name, kind) in [("cuMemcpyHtoA", TO_DEVICE), ("cuMemcpyDtoA", WITHIN_DEVICE)] {
        api.add_with_async(name, move |call: &mut Call<'_>, to, x, from, bytes, queue| {
            to_array(call, to, x, 0, from, bytes, kind, queue)
        });
    }
    for (name, kind) in [("cuMemcpyAtoH", TO_HOST), ("cuMemcpyAtoD", WITHIN_DEVICE)] {
        api.add_with_async(name, move |call: &mut Call<'_>, to, from, x, bytes, queue| {
            from_array(call, to, from, x, 0, bytes, kind, queue)
        });
    }
    api.add("cuMemcpyAtoA", |call: &mut Call<'_>, to, to_x, from, from_x, bytes| {
        between_arrays(call, to, to_x, 0, from, from_x, 0, bytes, WITHIN_DEVICE)
    });
    api.add_with_async("cuMemcpy2D cuMemcpy2DUnaligned", described_rows);
    api.add_with_async("cuMemcpy3D", described_volume);
}

fn rows(width: u64, height: u64) -> Extent {
    Extent { width, height, depth: 1 }
}

/// The part at `[x, y, z]`, with `x` in bytes, of linear memory whose slices have `height` rows.
fn corner(
    side: Side,
    start: u64,
    pitch: u64,
    height: u64,
    [x, y, z]: [u64; 3],
    extent: Extent,
) -> Status<End> {
    let row_end = x.saturating_add(extent.width);
    if pitch > MOST_PITCH {
        return Err(Code::InvalidPitchValue.because(format!("a pitch is at most {MOST_PITCH}")));
    } else if extent.bytes() > 0 && row_end > pitch {
        let problem = format!("rows of {row_end} bytes do not fit a pitch of {pitch}");
        return Err(Code::InvalidPitchValue.because(problem));
    } else if (extent.depth > 1 || z > 0) && y.saturating_add(extent.height) > height {
        return Err(
            Code::InvalidValue.because(format!("the rows do not fit in slices of {height}"))
        );
    }
    let slice_pitch = pitch.saturating_mul(height);
    let offset =
        x.saturating_add(y.saturating_mul(pitch)).saturating_add(z.saturating_mul(slice_pitch));
    Ok(End { side, rows: Rows { start: start.saturating_add(offset), pitch, slice_pitch } })
}

fn plane(side: Side, start: u64, pitch: u64, extent: Extent) -> Status<End> {
    corner(side, start, pitch, 0, [0; 3], extent)
}

fn linear(call: &mut Call<'_>, to: u64, from: u64, bytes: u64, kind: u32, queue: Queue) -> Status {
    let (to_side, from_side) = Side::of_kind(kind)?;
    call.copy(to_side.at(to), from_side.at(from), Extent::linear(bytes), queue)
}

fn peer(
    call: &mut Call<'_>,
    to: u64,
    to_device: i32,
    from: u64,
    from_device: i32,
    bytes: u64,
    queue: Queue,
) -> Status {
    devices::check(to_device | from_device)?;
    linear(call, to, from, bytes, WITHIN_DEVICE, queue)
}

fn pitched(
    call: &mut Call<'_>,
    to: u64,
    to_pitch: u64,
    from: u64,
    from_pitch: u64,
    width: u64,
    height: u64,
    kind: u32,
    queue: Queue,
) -> Status {
    let ((to_side, from_side), extent) = (Side::of_kind(kind)?, rows(width, height));
    let to = plane(to_side, to, to_pitch, extent)?;
    call.copy(to, plane(from_side, from, from_pitch, extent)?, extent, queue)
}

fn to_array(
    call: &mut Call<'_>,
    array: u64,
    x: u64,
    y: u64,
    from: u64,
    bytes: u64,
    kind: u32,
    queue: Queue,
) -> Status {
    let (to_side, from_side) = Side::of_kind(kind)?;
    let to = to_side.must_be_device()?.at(call.array(array)?.address_of(x, y)?);
    call.copy(to, from_side.at(from), Extent::linear(bytes), queue)
}

fn from_array(
    call: &mut Call<'_>,
    to: u64,
    array: u64,
    x: u64,
    y: u64,
    bytes: u64,
    kind: u32,
    queue: Queue,
) -> Status {
    let (to_side, from_side) = Side::of_kind(kind)?;
    let from = from_side.must_be_device()?.at(call.array(array)?.address_of(x, y)?);
    call.copy(to_side.at(to), from, Extent::linear(bytes), queue)
}

fn between_arrays(
    call: &mut Call<'_>,
    to: u64,
    to_x: u64,
    to_y: u64,
    from: u64,
    from_x: u64,
    from_y: u64,
    bytes: u64,
    kind: u32,
) -> Status {
    Side::of_kind(kind)?.1.must_be_device()?;
    let from = call.array(from)?.address_of(from_x, from_y)?;
    to_array(call, to, to_x, to_y, from, bytes, kind, Queue::Blocking)
}

fn rows_to_array(
    call: &mut Call<'_>,
    array: u64,
    x: u64,
    y: u64,
    from: u64,
    pitch: u64,
    width: u64,
    height: u64,
    kind: u32,
    queue: Queue,
) -> Status {
    let ((to_side, from_side), extent) = (Side::of_kind(kind)?, rows(width, height));
    let to = call.array(array)?.part(to_side, [x, y, 0], extent)?;
    call.copy(to, plane(from_side, from, pitch, extent)?, extent, queue)
}

fn rows_from_array(
    call: &mut Call<'_>,
    to: u64,
    pitch: u64,
    array: u64,
    x: u64,
    y: u64,
    width: u64,
    height: u64,
    kind: u32,
    queue: Queue,
) -> Status {
    let ((to_side, from_side), extent) = (Side::of_kind(kind)?, rows(width, height));
    let from = call.array(array)?.part(from_side, [x, y, 0], extent)?;
    call.copy(plane(to_side, to, pitch, extent)?, from, extent, queue)
}

fn rows_between_arrays(
    call: &mut Call<'_>,
    to: u64,
    to_x: u64,
    to_y: u64,
    from: u64,
    from_x: u64,
    from_y: u64,
    width: u64,
    height: u64,
    kind: u32,
) -> Status {
    let ((to_side, from_side), extent) = (Side::of_kind(kind)?, rows(width, height));
    let to = call.array(to)?.part(to_side, [to_x, to_y, 0], extent)?;
    let from = call.array(from)?.part(from_side, [from_x, from_y, 0], extent)?;
    call.copy(to, from, extent, Queue::Blocking)
}

fn volume(call: &mut Call<'_>, parameters: u64, queue: Queue) -> Status {
    let (to, from, extent) = read_volume(call, parameters)?;
    call.copy(to, from, extent, queue)
}

/// The target, source and extent of a `cudaMemcpy3DParms`. If it names an array, widths count that
/// array's elements.
pub fn read_volume(call: &mut Call<'_>, parameters: u64) -> Status<(End, End, Extent)> {
    let [from, to]: [[u64; 8]; 2] = call.client.read(parameters)?;
    let [width, height, depth, kind]: [u64; 4] = call.client.read(parameters + 128)?;
    let (to_side, from_side) = Side::of_kind(kind as u32)?;
    let element_bytes = |array: u64| match array {
        0 => Ok(1),
        _ => call.array(array).map(|array| array.format.bytes()),
    };
    let (from_element, to_element) = (element_bytes(from[0])?, element_bytes(to[0])?);
    if from[0] != 0 && to[0] != 0 && from_element != to_element {
        let problem = format!("the arrays' elements have {from_element} and {to_element} bytes");
        return Err(Code::InvalidValue.because(problem));
    }
    let element = from_element.max(to_element);
    let extent = Extent { width: width.saturating_mul(element), height, depth };
    let end = |side: Side, [array, x, y, z, start, pitch, _, rows]: [u64; 8]| {
        require((array == 0) != (start == 0), Code::InvalidValue)?;
        match array {
            0 => corner(side, start, pitch, rows, [x, y, z], extent),
            // An array is on the device, whatever the kind says.
            _ => call.array(array)?.part(Side::Device, [x.saturating_mul(element), y, z], extent),
        }
    };
    Ok((end(to_side, to)?, end(from_side, from)?, extent))
}

/// One end of a `CUDA_MEMCPY2D` or `CUDA_MEMCPY3D`.
fn described_end(
    call: &Call<'_>,
    at: [u64; 3],
    [kind, host, device, array]: [u64; 4],
    pitch: u64,
    height: u64,
    extent: Extent,
) -> Status<End> {
    match kind as u32 {
        1 => corner(Side::Host, host, pitch, height, at, extent),
        2 => corner(Side::Device, device, pitch, height, at, extent),
        3 => call.array(array)?.part(Side::Device, at, extent),
        4 => corner(Side::Either, device, pitch, height, at, extent),
        _ => Err(Code::InvalidValue.because("a memory type is not set")),
    }
}

fn described_rows(call: &mut Call<'_>, parameters: u64, queue: Queue) -> Status {
    let ends: [[u64; 7]; 2] = call.client.read(parameters)?;
    let [width, height] = call.client.read::<[u64; 2]>(parameters + 112)?;
    let extent = rows(width, height);
    let [from, to] = ends.map(|[x, y, place @ .., pitch]| {
        described_end(
            call,
            [x, y, 0],
            place,
            if pitch == 0 { x.saturating_add(width) } else { pitch },
            0,
            extent,
        )
    });
    call.copy(to?, from?, extent, queue)
}

fn described_volume(call: &mut Call<'_>, parameters: u64, queue: Queue) -> Status {
    let ends: [[u64; 11]; 2] = call.client.read(parameters)?;
    let [width, height, depth] = call.client.read::<[u64; 3]>(parameters + 176)?;
    let extent = Extent { width, height, depth };
    let [from, to] = ends.map(|[x, y, z, _, place @ .., _, pitch, rows]| {
        let (pitch, rows) = (
            if pitch == 0 { x.saturating_add(width) } else { pitch },
            if rows == 0 { y.saturating_add(height) } else { rows },
        );
        described_end(call, [x, y, z], place, pitch, rows, extent)
    });
    call.copy(to?, from?, extent, queue)
}

fn fill<const BYTES: usize>(
    call: &mut Call<'_>,
    to: u64,
    value: u32,
    count: u64,
    queue: Queue,
) -> Status {
    fill_rows::<BYTES>(call, to, 0, value, count, 1, queue)
}

fn fill_rows<const BYTES: usize>(
    call: &mut Call<'_>,
    to: u64,
    pitch: u64,
    value: u32,
    count: u64,
    height: u64,
    queue: Queue,
) -> Status {
    require((to | pitch).is_multiple_of(BYTES as u64), Code::InvalidValue)?;
    let pattern = std::array::from_fn(|at| value.to_le_bytes()[at % BYTES]);
    let extent = rows(count.saturating_mul(BYTES as u64), height);
    let to =
        if height == 1 { Side::Device.at(to) } else { plane(Side::Device, to, pitch, extent)? };
    call.fill(to.rows, pattern, extent, queue)
}

fn fill_volume(
    call: &mut Call<'_>,
    to: u64,
    pitch: u64,
    rows: u64,
    value: u8,
    width: u64,
    height: u64,
    depth: u64,
    queue: Queue,
) -> Status {
    let extent = Extent { width, height, depth };
    let pitch = if height == 1 && depth == 1 { width } else { pitch };
    call.fill(
        corner(Side::Device, to, pitch, rows, [0; 3], extent)?.rows,
        [value; 4],
        extent,
        queue,
    )
}
