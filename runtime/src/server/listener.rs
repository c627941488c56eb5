//! The simulator's end of the thread in a program that runs the functions which streams call.

use fermisim_sim::driver::HostFunction;
use nix::sys::socket::{MsgFlags, send};
use std::io::{ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

/// A call of a function with three words.
pub struct Callback {
    pub listener: Arc<UnixStream>,
    pub function: u64,
    /// Its arguments as usual, and after a kernel has failed.
    pub arguments: [[u64; 3]; 2],
}

impl HostFunction for Callback {
    fn call(&mut self, has_failed: bool) {
        let [first, second, third] = self.arguments[usize::from(has_failed)];
        let words = [self.function, first, second, third];
        // A program that has ended has no function to call.
        _ = send(self.listener.as_raw_fd(), bytemuck::cast_slice(&words), MsgFlags::MSG_NOSIGNAL);
    }

    fn has_returned(&mut self, patience: Duration) -> bool {
        let answer = self
            .listener
            .set_read_timeout(Some(patience))
            .and_then(|()| (&*self.listener).read(&mut [0]));
        !answer.is_err_and(|error| {
            matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
        })
    }
}
