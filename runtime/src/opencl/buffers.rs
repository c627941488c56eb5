//! Making buffers, and parts of them.

use super::Call;
use super::calls::Api;
use super::contexts::Context;
use super::memory::{Memory, check_flags, check_host_pointer};
use super::status::{Code, Status, require};
use fermisim_sim::driver::{ALIGNMENT, Rows};

const BUFFER_CREATE_TYPE_REGION: u32 = 0x1220;

pub fn register(api: &mut Api) {
    api.add_maker("clCreateBuffer", create);
    api.add_maker("clCreateSubBuffer", create_part);
}

fn create(call: &mut Call<'_>, context: u64, flags: u64, bytes: u64, pointer: u64) -> Status<u64> {
    call.get::<Context>(context)?;
    check_flags(flags)?;
    require(bytes > 0, Code::InvalidBufferSize, "the size is 0")?;
    check_host_pointer(flags, pointer)?;
    call.add_memory(Memory::new(flags, bytes), context, Rows::linear(pointer))
}

fn create_part(
    call: &mut Call<'_>,
    handle: u64,
    flags: u64,
    kind: u32,
    region: u64,
) -> Status<u64> {
    let Memory { parent, image, .. } = call.get(handle)?;
    require(
        parent.is_none() && image.is_none(),
        Code::InvalidMemObject,
        "that is no whole buffer",
    )?;
    require(
        kind == BUFFER_CREATE_TYPE_REGION && region != 0,
        Code::InvalidValue,
        "no region is given",
    )?;
    let ([offset, bytes], whole): ([u64; 2], &Memory) =
        (call.client.read(region)?, call.get(handle)?);
    require(
        offset.saturating_add(bytes) <= whole.bytes,
        Code::InvalidValue,
        "the region is not in the buffer",
    )?;
    require(bytes > 0, Code::InvalidBufferSize, "the size is 0")?;
    let problem = format!("the offset {offset} is no multiple of {ALIGNMENT}");
    require(offset.is_multiple_of(ALIGNMENT), Code::MisalignedSubBufferOffset, &problem)?;
    let part = whole.part(handle, flags, offset, bytes)?;
    call.add_object(part, Some(handle))
}
