//! What streams and events make each command wait for. Commands are named by their issue order.

use super::commands::Dependency;
use crate::base::Cycle;
use crate::sm::VectorClock;
use crate::trace::StreamKind;
use std::collections::{BTreeMap, BTreeSet};

/// A list of more commands than this is replaced by one that joins them, so that a program with
/// many streams does not pay for them all at each event.
const MOST_DEPENDENCIES: usize = 64;

/// A queue of work that runs in order. Work in different streams may overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stream(pub(super) u32);

impl Stream {
    /// Stream 0. Its work waits for all earlier work, and all later work waits for it.
    pub const DEFAULT: Self = Self(0);

    /// The stream with this number.
    pub fn new(number: u32) -> Self {
        Self(number)
    }
}

/// A point in a stream: it happens when the work before it has ended.
#[derive(Clone, Debug)]
pub struct Event {
    pub(super) waits: Vec<Dependency>,
    /// Its number in the trace that is being recorded.
    pub(super) number: u32,
    /// The host's clock when it was recorded.
    pub(super) recorded: Cycle,
    /// What it stands for to the race checker, if that is on.
    pub(super) clock: Option<VectorClock>,
}

/// Leaves each command once. The sort is stable, so its first, most direct reason stays.
fn keep_first_reasons(waits: &mut Vec<Dependency>) {
    waits.sort_by_key(|&(command, _)| command);
    waits.dedup_by_key(|&mut (command, _)| command);
}

/// Makes a command that ends when all of these have.
pub type Join<'a> = &'a mut dyn FnMut(&[Dependency]) -> usize;

fn shorten(waits: &mut Vec<Dependency>, join: Join<'_>) {
    keep_first_reasons(waits);
    if waits.len() > MOST_DEPENDENCIES {
        *waits = vec![(join(waits), "event")];
    }
}

#[derive(Default)]
pub struct Streams {
    /// The kind of each stream that is not a plain blocking one.
    kinds: BTreeMap<Stream, StreamKind>,
    /// What the next command of each blocking stream waits for, beside the last barrier.
    frontiers: BTreeMap<Stream, Vec<Dependency>>,
    /// What all of those wait for: the last command that waited for them all.
    barrier: Vec<Dependency>,
    /// The frontiers as the default stream's last event found them, and those that have moved since.
    recorded: Vec<Dependency>,
    moved: BTreeSet<Stream>,
    /// The latest work of each non-blocking stream, which neither waits for the others nor holds them up.
    non_blocking: BTreeMap<Stream, Vec<Dependency>>,
    /// The non-blocking streams that may have work that the host has not waited for.
    pub busy_non_blocking: BTreeSet<Stream>,
    /// The streams of the higher priority.
    pub urgent: BTreeSet<Stream>,
}

impl Streams {
    pub fn set_kind(&mut self, stream: Stream, kind: StreamKind) {
        self.kinds.insert(stream, kind);
        if kind == StreamKind::NonBlocking {
            self.non_blocking.entry(stream).or_default();
        }
    }

    pub fn kind(&self, stream: Stream) -> StreamKind {
        self.kinds.get(&stream).copied().unwrap_or_default()
    }

    /// Whether a program may count on work in one not waiting for the end of work in the other.
    pub fn are_independent(&self, one: Stream, other: Stream) -> bool {
        one != other && (self.kinds.contains_key(&one) || self.kinds.contains_key(&other))
    }

    /// The streams but the default one that have been given work since it last was.
    pub fn in_use(&self) -> impl Iterator<Item = Stream> {
        let blocking = self.frontiers.keys().filter(|&&stream| stream != Stream::DEFAULT);
        blocking.chain(&self.busy_non_blocking).copied()
    }

    fn frontier_mut(&mut self, stream: Stream) -> &mut Vec<Dependency> {
        match self.non_blocking.get_mut(&stream) {
            Some(frontier) => {
                self.busy_non_blocking.insert(stream);
                frontier
            }
            None => {
                self.moved.insert(stream);
                self.frontiers.entry(stream).or_default()
            }
        }
    }

    /// Adds `command` to `stream` and returns what it waits for. One that `serialises` in a
    /// plain stream overlaps nothing in any that blocks.
    pub fn append(&mut self, stream: Stream, command: usize, serialises: bool) -> Vec<Dependency> {
        let mut waits = std::mem::take(self.frontier_mut(stream));
        let kind = self.kind(stream);
        if kind != StreamKind::NonBlocking {
            let serialises = serialises && kind == StreamKind::Blocking;
            let everything = (stream == Stream::DEFAULT)
                .then_some("default_stream")
                .or(serialises.then_some("implicit_sync"));
            if let Some(reason) = everything {
                let others = std::mem::take(&mut self.frontiers).into_values().flatten();
                waits.extend(others.map(|(other, _)| (other, reason)));
                waits.extend(std::mem::replace(&mut self.barrier, vec![(command, reason)]));
                self.recorded.clear();
                self.moved.clear();
            } else {
                waits.extend(&self.barrier);
            }
        }
        *self.frontier_mut(stream) = vec![(command, "stream")];
        keep_first_reasons(&mut waits);
        waits
    }

    /// What an event that is recorded in `stream` now waits for.
    pub fn end_of(&mut self, stream: Stream, join: Join<'_>) -> Vec<Dependency> {
        if let Some(frontier) = self.non_blocking.get(&stream) {
            return frontier.clone();
        }
        let mut waits = if stream == Stream::DEFAULT {
            for moved in std::mem::take(&mut self.moved) {
                self.recorded.extend(&self.frontiers[&moved]);
            }
            shorten(&mut self.recorded, join);
            self.recorded.clone()
        } else {
            self.frontiers.get(&stream).cloned().unwrap_or_default()
        };
        waits.extend(&self.barrier);
        keep_first_reasons(&mut waits);
        waits
    }

    pub fn wait(&mut self, stream: Stream, commands: impl Iterator<Item = usize>, join: Join<'_>) {
        let waits =
            if stream == Stream::DEFAULT { &mut self.barrier } else { self.frontier_mut(stream) };
        waits.extend(commands.map(|command| (command, "event")));
        shorten(waits, join);
    }

    /// The same streams, with no work in them.
    pub fn emptied(&self) -> Self {
        let non_blocking = self.non_blocking.keys().map(|&stream| (stream, Vec::new())).collect();
        Self {
            kinds: self.kinds.clone(),
            urgent: self.urgent.clone(),
            non_blocking,
            ..Self::default()
        }
    }
}
