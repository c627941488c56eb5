//! The internal formats of OpenGL that can be shared, by the numbers of `GL/gl.h` and `GL/glext.h`.

use fermisim_sim::ChannelType::{self, *};
use fermisim_sim::driver::ChannelOrder::{self, *};
use fermisim_sim::driver::ImageFormat;

/// For each type of channel, and whether it is a fraction: the formats with 1, 2 and 4 channels.
const SIZED: [(ChannelType, bool, [u64; 3]); 12] = [
    (U8, true, [0x8229, 0x822b, 0x8058]),
    (U16, true, [0x822a, 0x822c, 0x805b]),
    (I8, true, [0x8f94, 0x8f95, 0x8f97]),
    (I16, true, [0x8f98, 0x8f99, 0x8f9b]),
    (F16, false, [0x822d, 0x822f, 0x881a]),
    (F32, false, [0x822e, 0x8230, 0x8814]),
    (I8, false, [0x8231, 0x8237, 0x8d8e]),
    (U8, false, [0x8232, 0x8238, 0x8d7c]),
    (I16, false, [0x8233, 0x8239, 0x8d88]),
    (U16, false, [0x8234, 0x823a, 0x8d76]),
    (I32, false, [0x8235, 0x823b, 0x8d82]),
    (U32, false, [0x8236, 0x823c, 0x8d70]),
];

/// For each order: its formats of bytes, which may name no size; of 16-bit fractions; of halves;
/// and of floats.
const OLDER: [(ChannelOrder, [&[u64]; 4]); 7] = [
    (R, [&[0x1903], &[], &[], &[]]),
    (Rg, [&[0x8227], &[], &[], &[]]),
    (Rgba, [&[0x1908, 4, 0x8c43], &[], &[], &[]]),
    (A, [&[0x1906, 0x803c], &[0x803e], &[0x881c], &[0x8816]]),
    (Luminance, [&[0x1909, 1, 0x8040], &[0x8042], &[0x881e], &[0x8818]]),
    (Ra, [&[0x190a, 2, 0x8045], &[0x8048], &[0x881f], &[0x8819]]),
    (Intensity, [&[0x8049, 0x804b], &[0x804d], &[0x881d], &[0x8817]]),
];

pub fn image_format(internal: u64) -> Option<ImageFormat> {
    let sized = SIZED.iter().find_map(|&(channel_type, normalized_values, formats)| {
        let order = [R, Rg, Rgba][formats.iter().position(|&known| known == internal)?];
        Some(ImageFormat { order, channel_type, normalized_values })
    });
    sized.or_else(|| {
        OLDER.iter().find_map(|&(order, formats)| {
            let size = formats.iter().position(|known| known.contains(&internal))?;
            Some(ImageFormat {
                order,
                channel_type: [U8, U16, F16, F32][size],
                normalized_values: size < 2,
            })
        })
    })
}

/// The `format` and `type` with which such pixels are read and written as they are.
pub fn transfer_format(
    ImageFormat { order, channel_type, normalized_values }: ImageFormat,
) -> [u64; 2] {
    let is_integer = !normalized_values && !matches!(channel_type, F16 | F32);
    let format = match (order, is_integer) {
        (R, false) => 0x1903,
        (R, true) => 0x8d94,
        (Rg, false) => 0x8227,
        (Rg, true) => 0x8228,
        (A, _) => 0x1906,
        (Luminance | Intensity, _) => 0x1909,
        (Ra, _) => 0x190a,
        (_, false) => 0x1908,
        (_, true) => 0x8d99,
    };
    let data_type = match channel_type {
        I8 => 0x1400,
        U8 => 0x1401,
        I16 => 0x1402,
        U16 => 0x1403,
        I32 => 0x1404,
        U32 => 0x1405,
        F16 => 0x140b,
        _ => 0x1406,
    };
    [format, data_type]
}
