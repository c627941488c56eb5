//! The simulator's end of the thread in a program that runs its callbacks.

use fermisim_sim::driver::HostFunction;
use nix::sys::socket::{MsgFlags, recv, send};
use std::collections::VecDeque;
use std::io::{ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

/// The socket's buffer must have room for all calls that are under way.
const MOST_UNDER_WAY: usize = 32;

fn start(listener: &UnixStream, function: u64, [first, second, third]: [u64; 3]) {
    let words = [function, first, second, third];
    // A program that has ended has no function to call.
    _ = send(listener.as_raw_fd(), bytemuck::cast_slice(&words), MsgFlags::MSG_NOSIGNAL);
}

/// A call of a function with three words, which the device waits for.
pub struct Callback {
    pub listener: Arc<UnixStream>,
    pub function: u64,
    /// Its arguments as usual, and after a kernel has failed.
    pub arguments: [[u64; 3]; 2],
}

impl HostFunction for Callback {
    fn call(&mut self, has_failed: bool) {
        start(&self.listener, self.function, self.arguments[usize::from(has_failed)]);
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

/// Calls functions in order, while the device and the program go on. Each has a note, a `T`.
pub struct Notifier<T> {
    listener: UnixStream,
    calls: VecDeque<(u64, [u64; 3], T)>,
    /// How many of those have been sent.
    under_way: usize,
}

impl<T> Notifier<T> {
    pub fn new(listener: UnixStream) -> Self {
        Self { listener, calls: VecDeque::new(), under_way: 0 }
    }

    pub fn add(&mut self, function: u64, arguments: [u64; 3], note: T) {
        self.calls.push_back((function, arguments, note));
    }

    pub fn is_idle(&self) -> bool {
        self.calls.is_empty()
    }

    /// Starts more calls, and gives the notes of those that have returned.
    pub fn go_on(&mut self) -> Vec<T> {
        let answers = &mut [0; MOST_UNDER_WAY][..self.under_way];
        let returned = match answers {
            [] => 0,
            _ => recv(self.listener.as_raw_fd(), answers, MsgFlags::MSG_DONTWAIT).unwrap_or(0),
        };
        let notes = self.calls.drain(..returned).map(|(.., note)| note).collect();
        self.under_way -= returned;
        for &(function, arguments, _) in self.calls.iter().take(MOST_UNDER_WAY).skip(self.under_way)
        {
            start(&self.listener, function, arguments);
        }
        self.under_way = self.calls.len().min(MOST_UNDER_WAY);
        notes
    }
}
