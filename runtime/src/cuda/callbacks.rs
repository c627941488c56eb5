//! Functions of the program that a stream calls in their turn.

use super::Call;
use super::calls::{Api, Queue};
use super::graphs::Action;
use super::status::{Code, Status, require};
use crate::server::Callback;
use fermisim_sim::Stream;
use std::sync::Arc;

pub fn register(api: &mut Api) {
    api.add("cudaStreamAddCallback cuStreamAddCallback", add_callback);
    api.add("cudaLaunchHostFunc cuLaunchHostFunc", |call: &mut Call<'_>, queue, function, data| {
        call.launch_host_function(function, data, queue)
    });
}

impl Call<'_> {
    pub fn launch_host_function(&mut self, function: u64, data: u64, queue: Queue) -> Status {
        let stream = self.stream_for_callback(queue, function)?;
        if self.is_capturing(stream) {
            return self.capture(stream, Action::Host { function, data });
        }
        self.queue_callback(stream, function, [[data, 0, 0]; 2])
    }

    fn stream_for_callback(&mut self, queue: Queue, function: u64) -> Status<Stream> {
        self.require_feature("stream callbacks", |device| device.stream_callbacks)?;
        require(function != 0, Code::InvalidValue)?;
        self.stream(queue)
    }

    fn queue_callback(
        &mut self,
        stream: Stream,
        function: u64,
        arguments: [[u64; 3]; 2],
    ) -> Status {
        let listener = match self.process.listener.clone() {
            Some(listener) => listener,
            None => Arc::new(self.client.start_listener()?),
        };
        self.process.listener = Some(Arc::clone(&listener));
        self.server.unattended.lock().has_callbacks = true;
        self.gpu
            .driver()
            .call_back(Some(Box::new(Callback { listener, function, arguments })), stream);
        Ok(())
    }
}

fn add_callback(call: &mut Call<'_>, handle: u64, function: u64, data: u64, flags: u32) -> Status {
    require(flags == 0, Code::InvalidValue)?;
    let stream = call.stream_for_callback(Queue::Stream(handle), function)?;
    call.refuse_in_capture(stream)?;
    let statuses = [0, Code::LaunchFailure as u64];
    call.queue_callback(stream, function, statuses.map(|status| [handle, status, data]))
}
