//! Races in shared memory, and reads of what was never written there.

use super::ordering::Channel;
use super::races::{Event, Scope};
use super::shared_shadow::Touch;
use super::{Actor, Checker, Offence, stored};
use crate::base::{DefectKind, Transfer, triple};
use crate::kernel::MemoryOp;
use crate::sm::execute::Scene;
use fermisim_isa::machine::{Caching, Space};
use fermisim_warp::{LaneMask, Lanes, Pattern, distinct_words};
use std::borrow::Borrow;

impl Checker {
    #[inline(always)]
    pub(super) fn check_shared_in(&mut self, scene: Scene<'_>, op: &MemoryOp, pattern: &Pattern) {
        let actor = Actor::from(scene);
        if scene.block().is_read_only && op.transfer == Transfer::Load && !self.level.is_scalar() {
            let mut is_written = true;
            pattern.for_each_span(
                LaneMask::ALL,
                #[inline(always)]
                |start, bytes| is_written &= self.has_written(actor.block, start, bytes),
            );
            if is_written {
                return;
            }
        }
        if actor.grid.watch.checks.memory || actor.grid.watched[actor.pc as usize] {
            self.check_shared(actor, op, pattern, &stored(scene, op));
        }
    }

    /// `data` has the words that a store stores.
    #[inline(always)]
    pub(super) fn check_shared(
        &mut self,
        actor: Actor<'_>,
        op: &MemoryOp,
        pattern: &Pattern,
        data: &[impl Borrow<Lanes>],
    ) {
        let (grid, number) = (actor.grid, usize::from(actor.warp));
        let shadow = &mut self.blocks[actor.block.index()];
        let synchronises = shadow.synchronises(op, pattern);
        let channels = || {
            distinct_words(&pattern.addresses, pattern.lanes)
                .map(|(address, _)| Channel::Word(address))
        };
        if synchronises && op.transfer != Transfer::Store {
            channels().for_each(|channel| shadow.ordering.acquire(number, channel));
        }
        let is_atomic = synchronises || matches!(op.transfer, Transfer::Atomic(_));
        let touch = Touch::new(shadow.ordering.clock, actor.warp, actor.pc, is_atomic);

        let bytes = pattern.bytes as usize;
        let value = |lane: usize| {
            data.iter().rev().fold(0, |value, words| value << 32 | u128::from(words.borrow()[lane]))
                & u128::MAX >> (128 - 8 * bytes)
        };
        let mut found = shadow.touch(pattern, op.transfer, touch, value);
        for (word, words) in data.iter().enumerate() {
            pattern.store(&mut shadow.stored, 0, word, words.borrow());
        }
        // With `volatile`, programs let lanes collide on purpose and read back who won.
        if op.transfer == Transfer::Store && !is_atomic && op.access.caching != Caching::Volatile {
            found.race = found.race.or(shadow.overwritten(pattern, value));
        }
        if synchronises && op.transfer != Transfer::Load {
            channels().for_each(|channel| shadow.ordering.release(number, channel));
            self.note(actor, Event::Release(Scope::Block));
        }
        if synchronises && op.transfer != Transfer::Store {
            self.note(actor, Event::Acquire(Scope::Block));
        }

        let detail = |lane: usize| grid.describe_offset(Space::Shared, pattern.addresses[lane]);
        if let Some(lane) = found.unwritten.filter(|_| grid.watch.checks.memory) {
            self.report_access(actor, op, DefectKind::Uninitialised, Space::Shared, lane, || {
                detail(lane)
            });
        }
        if let Some((lane, other, is_write)) = found.race.filter(|_| grid.watch.checks.races) {
            let offence = Offence { kind: DefectKind::Race, lane, other_pc: Some(other.pc()) };
            self.report(actor, offence, || {
                let thread = triple(grid.block.position(other.thread().into()));
                let (verb, line) =
                    (if is_write { "writes" } else { "reads" }, grid.kernel.line(other.pc()));
                [
                    format!("race on a {bytes}-byte shared {}", op.transfer.name()),
                    format!(
                        "thread {thread} {verb} there at {line}, with no barrier between; {}",
                        detail(lane)
                    ),
                ]
            });
        }
    }
}
