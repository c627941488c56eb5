//! Which kernels and copies the program has put in order: by streams, by events, and by waiting for
//! them. That depends only on its calls, and not on what a board happens to overlap.
//!
//! Commands are named by their numbers, which rise in the order of issue.

use std::collections::{BTreeMap, VecDeque};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamName {
    pub number: u32,
    /// Whether it waits for the default stream, and that for it.
    pub is_blocking: bool,
}

impl StreamName {
    pub const DEFAULT: Self = Self { number: 0, is_blocking: true };
}

/// The commands that come before some point, but for those that the host has waited for.
#[derive(Clone, Debug, Default)]
pub struct VectorClock {
    /// Those of all blocking streams with numbers below this.
    blocking: usize,
    /// The same for single streams.
    streams: BTreeMap<StreamName, usize>,
}

impl VectorClock {
    fn covers(&self, command: usize, stream: StreamName) -> bool {
        (stream.is_blocking && command < self.blocking)
            || self.streams.get(&stream).is_some_and(|&below| command < below)
    }

    fn join(&mut self, other: &Self) {
        self.blocking = self.blocking.max(other.blocking);
        for (&stream, &below) in &other.streams {
            let own = self.streams.entry(stream).or_default();
            *own = below.max(*own);
        }
    }
}

#[derive(Clone)]
pub struct Command {
    pub number: usize,
    pub stream: StreamName,
    /// All commands of one era come before all of the next.
    pub era: u64,
    /// Whether it is sure to be the only one of its era.
    pub is_alone: bool,
    after: VectorClock,
    has_started: bool,
    /// The first command that the host issued after it had waited for this one.
    awaited_before: usize,
}

#[derive(Default)]
pub struct StreamOrder {
    commands: BTreeMap<usize, Command>,
    next: usize,
    era: u64,
    last_was_alone: bool,
    pub has_non_blocking: bool,
    /// What the next command of each stream comes after.
    tails: BTreeMap<StreamName, VectorClock>,
    /// The events that blocking streams have waited for.
    blocking_waits: VectorClock,
    /// The commands that the host has not waited for. A stream with none is not here.
    unawaited: BTreeMap<StreamName, VecDeque<usize>>,
    /// None of those that are in blocking streams has a number below this.
    awaited_blocking: usize,
}

impl StreamOrder {
    pub fn issue(&mut self, number: usize, stream: StreamName) {
        let is_alone = stream == StreamName::DEFAULT && !self.has_non_blocking;
        let follows_alone = std::mem::replace(&mut self.last_was_alone, is_alone);
        self.era += u64::from(is_alone || follows_alone || self.unawaited.is_empty());
        let (after, era, awaited_before) = (self.record(stream), self.era, usize::MAX);
        let command =
            Command { number, stream, era, is_alone, after, has_started: false, awaited_before };
        self.commands.insert(number, command);
        self.next = number + 1;
        self.tails.entry(stream).or_default().streams.insert(stream, self.next);
        self.unawaited.entry(stream).or_default().push_back(number);
    }

    /// What an event stands for that is recorded in `stream` now.
    pub fn record(&mut self, stream: StreamName) -> VectorClock {
        let mut clock = self.tails.remove(&stream).unwrap_or_default();
        if stream == StreamName::DEFAULT {
            clock.join(&std::mem::take(&mut self.blocking_waits));
            clock.blocking = self.next;
        } else if let Some(default) = self.tails.get(&StreamName::DEFAULT)
            && stream.is_blocking
        {
            clock.join(default);
        }
        // Clocks stay short, however many streams a program makes.
        let blocking = clock.blocking;
        clock.streams.retain(|stream, &mut below| {
            let is_unawaited = self.unawaited.get(stream).is_some_and(|queue| queue[0] < below);
            is_unawaited && !(stream.is_blocking && below <= blocking)
        });
        self.tails.insert(stream, clock.clone());
        clock
    }

    pub fn wait(&mut self, stream: StreamName, event: &VectorClock) {
        self.tails.entry(stream).or_default().join(event);
        if stream.is_blocking {
            self.blocking_waits.join(event);
        }
    }

    /// The host has waited for `event`.
    pub fn synchronize(&mut self, event: &VectorClock) {
        let streams: Vec<StreamName> = match event.blocking > self.awaited_blocking {
            true => self.unawaited.keys().copied().collect(),
            false => event.streams.keys().copied().collect(),
        };
        self.awaited_blocking = self.awaited_blocking.max(event.blocking);
        for stream in streams {
            self.await_in(stream, |command| event.covers(command, stream));
        }
    }

    pub fn synchronize_stream(&mut self, stream: StreamName) {
        let end = self.record(stream);
        self.synchronize(&end);
    }

    /// The host has waited for all blocking streams, and perhaps for the others.
    pub fn synchronize_all(&mut self, with_non_blocking: bool) {
        self.synchronize_stream(StreamName::DEFAULT);
        while with_non_blocking && let Some((&stream, _)) = self.unawaited.first_key_value() {
            self.await_in(stream, |_| true);
        }
    }

    fn await_in(&mut self, stream: StreamName, is_awaited: impl Fn(usize) -> bool) {
        let Some(queue) = self.unawaited.get_mut(&stream) else { return };
        while let Some(number) = queue.pop_front_if(|number| is_awaited(*number)) {
            self.commands.entry(number).and_modify(|command| command.awaited_before = self.next);
        }
        if queue.is_empty() {
            self.unawaited.remove(&stream);
        }
    }

    /// All commands have been given up, after a fault.
    pub fn abandon(&mut self) {
        self.synchronize_all(true);
        self.commands.clear();
    }

    /// A command that is starting. Those of earlier eras are forgotten.
    pub(super) fn start(&mut self, number: usize) -> Command {
        let command = self.commands.get_mut(&number).expect("it has been issued");
        command.has_started = true;
        let command = command.clone();
        let is_over = |earlier: &Command| earlier.has_started && earlier.era < command.era;
        while let Some(first) = self.commands.first_entry().filter(|first| is_over(first.get())) {
            first.remove();
        }
        command
    }

    /// Whether the command numbered `earlier` must have ended before `later` starts.
    pub(super) fn precedes(&self, earlier: usize, later: &Command) -> bool {
        self.commands.get(&earlier).is_none_or(|earlier| {
            earlier.awaited_before <= later.number
                || later.after.covers(earlier.number, earlier.stream)
        })
    }
}
