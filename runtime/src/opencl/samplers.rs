//! Samplers that the host makes.

use super::Call;
use super::calls::Api;
use super::contexts::Context;
use super::info::{Request, uint, unknown, word};
use super::objects::Kind;
use super::status::{Code, Status, require};

const ADDRESS_NONE: u32 = 0x1130;
const ADDRESS_CLAMP: u32 = 0x1132;
const ADDRESS_MIRRORED_REPEAT: u32 = 0x1134;
const FILTER_NEAREST: u32 = 0x1140;
const FILTER_LINEAR: u32 = 0x1141;

#[derive(Clone, Copy)]
pub struct Sampler {
    normalized: u32,
    addressing: u32,
    filter: u32,
}

impl Kind for Sampler {
    const NOUN: &str = "sampler";
    const INVALID: Code = Code::InvalidSampler;
}

impl Sampler {
    /// Its value in a kernel: the `CLK_` constants, joined.
    pub fn bits(self) -> u32 {
        self.normalized
            | (self.addressing - ADDRESS_NONE) << 1
            | 0x10 << (self.filter - FILTER_NEAREST)
    }
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateSampler", create);
    api.add_maker("clCreateSamplerWithProperties", create_with_list);
    api.add_counting::<Sampler>("Sampler");
    api.add("clGetSamplerInfo", describe);
}

fn create(
    call: &mut Call<'_>,
    context: u64,
    normalized: u32,
    addressing: u32,
    filter: u32,
) -> Status<u64> {
    call.get::<Context>(context)?;
    let is_valid = normalized <= 1
        && (ADDRESS_NONE..=ADDRESS_MIRRORED_REPEAT).contains(&addressing)
        && matches!(filter, FILTER_NEAREST | FILTER_LINEAR);
    require(is_valid, Code::InvalidValue, "there is no such mode")?;
    call.add_object(Sampler { normalized, addressing, filter }, Some(context))
}

/// From OpenCL 2.0, but today's headers lead programs to it.
fn create_with_list(call: &mut Call<'_>, context: u64, list: u64) -> Status<u64> {
    let mut modes = [1, ADDRESS_CLAMP, FILTER_NEAREST];
    for [name, value] in call.read_properties(list)? {
        let mode = modes.get_mut(name.wrapping_sub(0x1152) as usize);
        *mode.ok_or_else(|| Code::InvalidValue.because("a sampler has no such property"))? =
            value as u32;
    }
    create(call, context, modes[0], modes[1], modes[2])
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let sampler = call.get::<Sampler>(handle)?;
    let value = match request.name {
        0x1150 => uint(call.process.objects.references(handle)),
        0x1151 => word(call.process.objects.context(handle)),
        0x1152 => uint(sampler.normalized),
        0x1153 => uint(sampler.addressing),
        0x1154 => uint(sampler.filter),
        _ => return unknown(),
    };
    call.answer(request, &value)
}
