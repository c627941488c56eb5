//! How far one warp has come in its trace.

use crate::base::{Error, Result};
use crate::trace::{Group, GuardFrom, MemorySpace, Passage, Replay, WarpReader};
use fermisim_warp::{LaneMask, Predicate};

/// Two lowerings may order a few accesses differently. This is far more than they ever do.
const MOST_READ_AHEAD: usize = 256;

#[derive(Default)]
pub struct Playback {
    pub reader: WarpReader,
    /// Events that the recorded lowering met earlier than this one does.
    read_ahead: Vec<(u32, LaneMask, Vec<Group>)>,
    /// The guards of PTX instructions that have become several operations.
    pub guards: Vec<LaneMask>,
}

#[cold]
fn mismatch() -> Error {
    Error::input("the trace does not match its kernel as lowered for this device")
        .hint("record it on this generation; docs/traces.md says when that is needed")
}

/// Whether the trace's site `recorded` is this lowering's `site`, and has operands.
#[inline(always)]
fn is_site(replay: &Replay, recorded: usize, site: u32) -> bool {
    replay.sites.as_deref().unwrap_or_default().get(recorded) == Some(&(Some(site), true))
}

impl Playback {
    /// Those of the `active` lanes that pass an operation's guard. `groups` is scratch space.
    #[inline(always)]
    pub fn passing(
        &mut self,
        replay: &Replay,
        from: GuardFrom,
        guard: Predicate,
        active: LaneMask,
        groups: &mut Vec<Group>,
    ) -> Result<LaneMask> {
        let predicate = match from {
            GuardFrom::Nowhere => return Ok(active),
            GuardFrom::Slot(slot) => self.guards[slot as usize],
            GuardFrom::Event(site, slot) => {
                let predicate = self.next(replay, site, groups)?;
                slot.into_iter().for_each(|slot| self.guards[slot as usize] = predicate);
                predicate
            }
        };
        Ok(active & guard.apply(predicate))
    }

    /// The next event of `site`: its predicate, or its operands in `groups`.
    #[inline(always)]
    pub fn next(
        &mut self,
        replay: &Replay,
        site: u32,
        groups: &mut Vec<Group>,
    ) -> Result<LaneMask> {
        if let Some(index) = self.read_ahead.iter().position(|(early, ..)| *early == site) {
            let (_, predicate, early_groups) = self.read_ahead.remove(index);
            *groups = early_groups;
            return Ok(predicate);
        }
        while self.read_ahead.len() < MOST_READ_AHEAD && self.reader.has_more(&*replay.source)? {
            match self.read(replay, groups)? {
                (Some(found), predicate) if found == site => return Ok(predicate),
                (Some(other), predicate) => {
                    self.read_ahead.push((other, predicate, groups.clone()))
                }
                (None, _) => {}
            }
        }
        Err(mismatch())
    }

    /// Passes over the next event of `site` if it comes first, has evenly spaced addresses in `space`,
    /// and `accept` makes something of those: each half-warp's first, and the stride.
    #[inline(always)]
    pub fn pass_if<T>(
        &mut self,
        replay: &Replay,
        (site, space): (u32, MemorySpace),
        accept: impl FnOnce([u64; 2], u32) -> Option<T>,
    ) -> Result<Option<T>> {
        if !self.read_ahead.is_empty() || !self.reader.has_more(&*replay.source)? {
            return Ok(None);
        }
        self.reader.pass_regular(space, |recorded| is_site(replay, recorded, site), accept)
    }

    /// After that has passed the first load of a shared run, passes all the `later` ones, or none. Each
    /// has a site and a width. They mostly repeat the `passage` of the last time, and then need no reading.
    #[inline(always)]
    pub fn pass_run(
        &mut self,
        replay: &Replay,
        passage: &mut Passage,
        later: impl Iterator<Item = (Option<u32>, u32)>,
        is_free: impl Fn([u64; 2], u32, u32) -> bool,
    ) -> Result<bool> {
        if self.reader.repeat(passage) {
            return Ok(true);
        }
        self.reader.note_passage(passage, |reader| {
            for (site, bytes) in later {
                let is_wanted = |recorded| site.is_some_and(|site| is_site(replay, recorded, site));
                let accept = |starts, stride| is_free(starts, stride, bytes).then_some(());
                if reader.pass_regular(MemorySpace::Shared, is_wanted, accept)?.is_none() {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    #[inline(always)]
    fn read(
        &mut self,
        replay: &Replay,
        groups: &mut Vec<Group>,
    ) -> Result<(Option<u32>, LaneMask)> {
        let sites = replay.sites.as_deref().unwrap_or_default();
        match sites[self.reader.site(sites.len())?] {
            (site, true) => self.reader.groups(groups).map(|()| (site, LaneMask::NONE)),
            (site, false) => self.reader.predicate().map(|predicate| (site, predicate)),
        }
    }

    /// Checks that a warp that has exited has left nothing that it should have used.
    pub fn finish(&mut self, replay: &Replay, groups: &mut Vec<Group>) -> Result<()> {
        while self.read_ahead.is_empty() {
            if !self.reader.has_more(&*replay.source)? {
                return Ok(());
            }
            if self.read(replay, groups)?.0.is_some() {
                break;
            }
        }
        Err(mismatch())
    }
}
