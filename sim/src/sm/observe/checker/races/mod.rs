//! Races in global memory: between warps, between blocks, and between streams.
//!
//! Two accesses race if they touch the same byte, their [roles](sites::Role) conflict, and neither is
//! sure to come before the other. So a race is found whether or not the two overlap in this run.
//!
//! SMs only keep a [`Journal`]. Between quanta one thread reads those in the order of the SMs, so no
//! report depends on the number of threads.

mod access;
mod journal;
mod report;
mod segments;
mod shadow;
mod sites;
mod streams;
mod values;

pub use journal::{Event, Journal, Scope};
pub use sites::may_lock;
pub use streams::{StreamName, StreamOrder, VectorClock};

use crate::base::Defects;
use crate::kernel::{Code, Grid};
use crate::memory::GlobalMemory;
use access::{Checked, Found, conflicts_with_copy};
use fermisim_warp::Level;
use journal::{Access, Entry};
use report::{Party, Race, Rival};
use rustc_hash::FxHashMap;
use segments::{Block, Launch, Segments, Viewpoint};
use shadow::{Copied, Owner, PAGE_BYTES, Shadow};
use sites::{Role, Sites};
use std::ops::Range;
use std::sync::{Arc, Weak};
use streams::Command;
use values::Values;

/// An era with more segments than this is cut in two, which bounds their numbers and their memory.
const MOST_SEGMENTS: usize = 1 << 24;

pub struct GlobalRaces {
    pub order: StreamOrder,
    level: Level,
    /// By the address of a kernel's code, which the weak pointer keeps from being used again.
    sites: FxHashMap<usize, (Weak<Code>, Arc<Sites>)>,
    running: Vec<u32>,
    /// By SM and block slot.
    blocks: FxHashMap<(usize, usize), Box<Block>>,
    /// The number of the next quantum, from 1.
    quantum: u32,
    era: u64,
    segments: Segments,
    shadow: Shadow,
    found: Found,
}

impl GlobalRaces {
    pub fn new(level: Level) -> Self {
        let (order, sites, running, blocks, segments, shadow, found) = Default::default();
        Self { order, level, sites, running, blocks, quantum: 1, era: 0, segments, shadow, found }
    }

    fn start(&mut self, command: usize) -> Command {
        let command = self.order.start(command);
        if command.era > self.era {
            self.era = command.era;
            self.forget();
        }
        command
    }

    /// Takes all accesses so far to come before all that follow.
    fn forget(&mut self) {
        (self.shadow, self.found) = Default::default();
        self.segments.forget_all_but(&self.running);
        self.blocks.retain(|_, block| self.running.contains(&block.launch.number));
        self.blocks.values_mut().for_each(|block| block.forget_segments());
    }

    /// Takes note of a launch that is starting, and tells it which operations to show.
    pub fn start_launch(&mut self, command: usize, grid: &mut Grid, memory: &GlobalMemory) {
        let command = self.start(command);
        let (_, sites) = (self.sites.entry(Arc::as_ptr(&grid.code).addr()))
            .or_insert_with(|| (Arc::downgrade(&grid.code), Arc::new(Sites::new(grid))));
        grid.watched = sites.watched(grid, memory, command.is_alone);
        let Grid { number, ref kernel, grid, block, .. } = *grid;
        let (kernel, sites) = (kernel.clone(), Arc::clone(sites));
        let launch = Launch { number, command, kernel, grid, block, sites };
        self.segments.launches.insert(number, Arc::new(launch));
        self.running.push(number);
    }

    /// All commands have been given up, after a fault.
    pub fn abandon(&mut self) {
        self.order.abandon();
        self.running.clear();
    }

    pub fn end_launch(&mut self, number: u32) {
        self.running.retain(|&running| running != number);
    }

    /// Checks a copy or fill that is starting. Each of its `rows` says whether it is written.
    pub fn check_copy(
        &mut self,
        command: usize,
        rows: impl Iterator<Item = (Range<u64>, bool)>,
        memory: &GlobalMemory,
        defects: &mut Defects,
    ) {
        let command = self.start(command);
        if command.is_alone {
            return;
        }
        for (Range { mut start, end }, is_write) in rows {
            while start < end {
                let addresses = start..end.min((start + 1).next_multiple_of(PAGE_BYTES));
                start = addresses.end;
                let (stream, quantum) = (command.stream, self.quantum);
                let part = Copied { addresses, is_write, command: command.number, stream, quantum };
                self.check_copied(&command, part);
            }
        }
        self.report(memory, defects);
    }

    fn check_copied(&mut self, command: &Command, copy: Copied) {
        let Self { order, segments, shadow, found, .. } = self;
        let page = shadow.page(copy.addresses.start);
        for layer in &page.layers {
            let site = layer.site;
            if layer.owner.stream == copy.stream || !conflicts_with_copy(&site, copy.is_write) {
                continue;
            }
            // The host may be watching a flag, and then fetch what a fence has released before it.
            let is_harmless = |segment: u32| {
                let segment = segments.get(segment);
                let launch = &segments.launches[&segment.launch];
                let is_flag = site.role.may_signal() && launch.sites.has_fence;
                order.precedes(launch.command.number, command)
                    || (!copy.is_write && (is_flag || segment.released <= copy.quantum))
            };
            layer.visit(&copy.addresses, is_harmless, |touch, address| {
                let (party, rival) = (Party { site, touch }, Rival::Copy(copy.clone()));
                found.add((layer.owner, None), Race { party, rival, address });
            });
        }
        page.add_copy(copy);
    }

    /// Empties a quantum's journals, each with its SM's number. Their stores have not reached `memory`.
    pub fn check_quantum(
        &mut self,
        journals: Vec<(usize, &mut Journal)>,
        memory: &GlobalMemory,
        defects: &mut Defects,
    ) {
        if self.segments.count() > MOST_SEGMENTS {
            self.forget();
        }
        let mut values = Values::new(memory);
        for (sm, journal) in &journals {
            for entries in journal.entries.chunk_by(Entry::is_of_same_block) {
                self.level.run(
                    #[inline(always)]
                    || self.read(*sm, journal, entries, &mut values),
                );
            }
        }
        journals.into_iter().for_each(|(_, journal)| journal.clear());
        self.quantum = (self.quantum + 1).min(u32::MAX - 1);
        self.report(memory, defects);
    }

    /// Reads `entries` of one block.
    #[inline(always)]
    fn read<'a>(
        &mut self,
        sm: usize,
        journal: &'a Journal,
        entries: &'a [Entry],
        values: &mut Values<'a>,
    ) {
        let (place, quantum) = ((sm, entries[0].block.index()), self.quantum);
        let mut block = match entries[0].event {
            Event::Begin { launch, block } => {
                Box::new(Block::new(Arc::clone(&self.segments.launches[&launch]), block))
            }
            _ => self.blocks.remove(&place).expect("a block's first event is its beginning"),
        };
        for &Entry { warp, ref event, .. } in entries {
            match *event {
                Event::Begin { .. } => {}
                Event::Barrier => block.pass_barrier(),
                Event::Acquire(scope) => block.acquire(warp, scope, quantum),
                Event::Release(scope) => self.segments.release(&mut block, warp, scope, quantum),
                Event::Access(ref access) => {
                    self.read_access(&mut block, warp, journal, access, values)
                }
            }
        }
        self.blocks.insert(place, block);
    }

    #[inline(always)]
    fn read_access<'a>(
        &mut self,
        block: &mut Block,
        warp: u8,
        journal: &'a Journal,
        access: &'a Access,
        values: &mut Values<'a>,
    ) {
        let Self { order, segments, shadow, found, quantum, .. } = self;
        let Some(&site) = block.launch.sites.at(access.pc) else { return };
        // Many locks are opened with no fence. They work where the data bypasses L1, and here.
        if block.has_locked && (site.role.is_atomic() || site.role.may_signal()) {
            segments.release(block, warp, Scope::Device, *quantum);
        }
        segments.open(block, warp, *quantum);

        let Launch { command, kernel, .. } = &*block.launch;
        let code = Arc::as_ptr(&kernel.code).addr();
        let owner = Owner { stream: command.stream, code, pc: site.pc };
        let view = Viewpoint { segments, order, block, warp: &block.warps[usize::from(warp)] };
        Checked { view, owner, site: &site, journal, access }.check(shadow, values, found);

        if site.role.is_store() {
            values.note_store(owner, journal, access);
        } else if site.acquires {
            block.acquire(warp, Scope::Device, *quantum);
            block.warps[usize::from(warp)].flag = journal.spans(access)[0].address;
            block.has_locked |= site.role == Role::Lock;
        }
    }

    fn report(&mut self, memory: &GlobalMemory, defects: &mut Defects) {
        for race in self.found.new.drain(..) {
            defects.add(race.describe(&self.segments, memory));
        }
    }
}
