//! Functions of the host that streams call. The device stands still until one has returned, so that
//! no result depends on how long it takes.

use super::engines::Advance;
use super::{HOST, Timeline};
use crate::base::Cycle;
use crate::host::commands::{HostFunction, Work};
use crate::host::streams::Stream;
use std::time::{Duration, Instant};

/// How long the device waits before it lets its caller look around.
const SLICE: Duration = Duration::from_millis(5);
/// A function that takes longer may be waiting for the program, so a query no longer waits for it.
const PATIENCE: Duration = Duration::from_secs(1);

/// A function that has been called and has not returned.
pub(super) struct Calling {
    command: usize,
    function: Box<dyn HostFunction>,
    since: Instant,
}

impl Timeline {
    pub fn issue_callback(&mut self, function: Option<Box<dyn HostFunction>>, stream: Stream) {
        self.issue(Work::Callback(function), stream, HOST, 0, false);
    }

    pub(super) fn call(&mut self, command: usize, function: Option<Box<dyn HostFunction>>) {
        let Some(mut function) = function else {
            return self.commands.end(command, self.commands[command].start);
        };
        function.call(false);
        self.calling = Some(Calling { command, function, since: Instant::now() });
    }

    /// The device's move while a function is being called, if one is.
    pub(super) fn await_return(&mut self, deadline: Cycle) -> Option<Advance> {
        let Calling { command, function, since } = self.calling.as_mut()?;
        if function.has_returned(SLICE) {
            let command = *command;
            self.commands.end(command, self.commands[command].start);
            self.calling = None;
        } else if deadline != Cycle::MAX && since.elapsed() > PATIENCE {
            return Some(Advance::None);
        }
        Some(Advance::Command)
    }

    /// Tells the functions that have not been called of a fault, since the program may wait for them.
    pub fn fail_callbacks(&mut self) {
        for &command in &self.engines[HOST].queue {
            if let Work::Callback(function) = &mut self.commands[command].work
                && let Some(mut function) = function.take()
            {
                function.call(true);
                function.has_returned(PATIENCE);
            }
        }
    }
}
