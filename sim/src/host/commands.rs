//! All that the host has asked of the device, in the order of issue, and what each waits for.
//!
//! A run may issue millions, so one that has ended keeps little, and nothing here takes time in
//! proportion to their number.

use super::copies::CopyCommand;
use super::streams::Stream;
use crate::base::Cycle;
use crate::kernel::Grid;
use crate::report::LaunchRecord;
use rustc_hash::FxHashMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

/// A command to wait for, and why.
pub type Dependency = (usize, &'static str);

/// A function of a host program, which a stream calls in its turn. It takes no simulated time.
pub trait HostFunction: Send {
    /// Sets it going, and says whether a kernel has failed.
    fn call(&mut self, has_failed: bool);
    /// Whether it returns within `patience`.
    fn has_returned(&mut self, patience: Duration) -> bool;
}

pub enum Work {
    Queued(Box<Grid>),
    Running(Arc<Grid>),
    Ended(Arc<LaunchRecord>),
    Copy(CopyCommand),
    /// `None` once it has been called, and in a replay.
    Callback(Option<Box<dyn HostFunction>>),
    Signal,
    /// Stands for many commands, and ends with the last of them. It counts those that have not ended.
    Join(usize),
    /// It was given up, after a fault.
    Dropped,
}

/// The latest of the times that a command waited for.
#[derive(Clone, Copy)]
pub struct Hold {
    pub until: Cycle,
    pub reason: &'static str,
    pub on: Option<usize>,
}

pub struct Command {
    pub work: Work,
    pub stream: Stream,
    pub engine: u8,
    pub has_started: bool,
    pub is_in_graph: bool,
    /// When it would start with nothing to wait for.
    pub unhindered: Cycle,
    /// The dependencies that `hold` has not taken in yet, with the earliest last.
    pub waits: Vec<Dependency>,
    /// For a kernel, the signal that reports its end.
    pub signal: Option<usize>,
    pub hold: Hold,
    pub start: Cycle,
    pub end: Option<Cycle>,
}

#[derive(Default)]
pub struct Commands {
    list: Vec<Command>,
    /// The joins that wait for each command.
    joins_after: FxHashMap<usize, Vec<usize>>,
    /// The latest time at which any command ended.
    pub last_end: Cycle,
}

impl Hold {
    pub fn consider(&mut self, until: Cycle, reason: &'static str, on: Option<usize>) {
        if until > self.until {
            *self = Self { until, reason, on };
        }
    }
}

impl Commands {
    /// Adds a command, and returns its number.
    pub fn add(&mut self, work: Work, stream: Stream, engine: usize, unhindered: Cycle) -> usize {
        self.list.push(Command {
            work,
            stream,
            engine: engine as u8,
            has_started: false,
            is_in_graph: false,
            unhindered,
            waits: Vec::new(),
            signal: None,
            hold: Hold { until: unhindered, reason: "", on: None },
            start: 0,
            end: None,
        });
        self.list.len() - 1
    }

    /// Adds a command that ends when all of `members` have, and returns its number.
    pub fn join(&mut self, members: &[Dependency]) -> usize {
        let join = self.add(Work::Join(members.len()), Stream::DEFAULT, 0, 0);
        for &(member, _) in members {
            if self[member].end.is_none() {
                self.joins_after.entry(member).or_default().push(join);
            } else if let Some(end) = self.count_in(join, member) {
                self.end(join, end);
            }
        }
        join
    }

    /// Tells `join` that `member` has ended. Returns the join's end if that was the last.
    fn count_in(&mut self, join: usize, member: usize) -> Option<Cycle> {
        let (end, cause) = (self[member].end?, self.cause(member));
        let Command { work: Work::Join(unended), hold, .. } = &mut self[join] else { return None };
        hold.consider(end, "event", cause);
        *unended -= 1;
        (*unended == 0).then_some(hold.until)
    }

    /// What to blame a wait for `command` on.
    pub fn cause(&self, command: usize) -> Option<usize> {
        match self[command].work {
            Work::Join(_) => self[command].hold.on,
            _ => Some(command),
        }
    }

    pub fn end(&mut self, command: usize, end: Cycle) {
        let mut ended = vec![(command, end)];
        while let Some((command, end)) = ended.pop() {
            (self[command].end, self[command].waits) = (Some(end), Vec::new());
            self.last_end = self.last_end.max(end);
            for join in self.joins_after.remove(&command).unwrap_or_default() {
                ended.extend(self.count_in(join, command).map(|end| (join, end)));
            }
        }
    }

    /// Gives up every command that has not ended.
    pub fn drop_unended(&mut self, now: Cycle) {
        self.joins_after.clear();
        for command in self.list.iter_mut().filter(|command| command.end.is_none()) {
            (command.work, command.waits) = (Work::Dropped, Vec::new());
            (command.has_started, command.end) = (true, Some(now));
        }
    }
}

impl Deref for Commands {
    type Target = [Command];

    fn deref(&self) -> &[Command] {
        &self.list
    }
}

impl DerefMut for Commands {
    fn deref_mut(&mut self) -> &mut [Command] {
        &mut self.list
    }
}
