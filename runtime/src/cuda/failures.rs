//! The call by which our cuBLAS and cuRAND, which run in the program, explain their failures.

use super::Call;
use super::calls::Api;
use super::status::Status;
use fermisim_sim::Error;

pub fn register(api: &mut Api) {
    api.add("__cudaTellFailure", tell_failure);
}

fn tell_failure(call: &mut Call<'_>, message: u64, help: u64) -> Status {
    let help = (help != 0).then(|| call.client.read_text(help)).transpose()?;
    let error = Error::input(call.client.read_text(message)?).help(help);
    call.server.messages.lock().tell_failed_call(error);
    Ok(())
}
