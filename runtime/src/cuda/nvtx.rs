//! NVTX: the names that a program gives to ranges of its time. The rest is in `shim/later.c`.

use super::Call;
use super::calls::Api;
use super::status::Status;

pub fn register(api: &mut Api) {
    api.add("nvtxRangeStartA", begin);
    api.add("nvtxRangeEnd", end);
}

fn begin(call: &mut Call<'_>, handle: u64, name: u64) -> Status {
    call.look_for_host_touches()?;
    let name = if name == 0 { String::new() } else { call.client.read_text(name)? };
    let range = call.gpu.driver().begin_range(&name);
    call.client.write(handle, u64::from(range) + 1)
}

fn end(call: &mut Call<'_>, handle: u32) -> Status {
    call.look_for_host_touches()?;
    call.gpu.driver().end_range(handle.wrapping_sub(1));
    Ok(())
}
