//! Barriers and shuffles that not every thread reaches, and the order that barriers give.

use super::ordering::Channel;
use super::races::{Event, Scope};
use super::{Actor, Checker, Offence};
use crate::base::{DefectKind, WarpSlot, triple};
use crate::sm::execute::{Absence, BarrierArrival, Scene};
use crate::units::BarrierState;

const RULE: &str = "every thread of a block must reach the same `__syncthreads()`";

impl Checker {
    pub(super) fn check_arrival(&mut self, scene: Scene<'_>, arrival: &BarrierArrival) {
        let (grid, warp) = (scene.grid, scene.warp());
        let absent = grid.lanes_of(warp.number) & !arrival.lanes;
        if !absent.is_empty() {
            self.report_barrier(scene, arrival.lanes.first(), warp.pc(), || {
                let first = triple(grid.thread_index(warp.number, absent.first()));
                format!(
                    "its warp arrives without {} of its threads, the first {first}",
                    absent.lanes()
                )
            });
        }
        if arrival.threads != 0 {
            let ordering = &mut self.blocks[warp.block.index()].ordering;
            ordering.release(warp.number.into(), Channel::Barrier(arrival.number as usize));
            self.note(scene.into(), Event::Release(Scope::Block));
        }
    }

    pub(super) fn check_release(&mut self, scene: Scene<'_>, barrier: usize, state: &BarrierState) {
        let (grid, warps) = (scene.grid, &scene.residents.warps);
        let ordering = &mut self.blocks[scene.warp().block.index()].ordering;
        if state.expected != 0 {
            let channel = Channel::Barrier(barrier);
            for slot in state.waiting {
                let (block, number) = (warps[slot].block, warps[slot].number);
                ordering.acquire(number.into(), channel);
                self.journal.note(block, number, Event::Acquire(Scope::Block));
            }
            return ordering.forget(channel);
        }
        ordering.settle();
        self.note(scene.into(), Event::Barrier);

        let mut waiting =
            state.waiting.into_iter().filter_map(|slot| Some((slot, warps[slot].barrier?.pc)));
        let Some((slot, pc)) = waiting.next() else { return };
        let elsewhere =
            waiting.find(|&(_, other)| grid.origin(other).instance != grid.origin(pc).instance);
        let (scene, exited) =
            (Scene { slot, ..scene }, scene.block().warps & !scene.block().running);
        let first_thread = |slot: WarpSlot| triple(grid.thread_index(warps[slot].number, 0));
        if let Some((other, other_pc)) = elsewhere {
            self.report_barrier(scene, 0, pc, || {
                format!(
                    "thread {} waits at another, at {}",
                    first_thread(other),
                    grid.kernel.line(other_pc)
                )
            });
        } else if !exited.is_empty() {
            self.report_barrier(scene, 0, pc, || {
                format!("thread {} has exited without reaching it", first_thread(exited.first()))
            });
        }
    }

    pub(super) fn report_absence(&mut self, scene: Scene<'_>, absence: Absence) {
        let (Absence::FromOwnMask(lane) | Absence::OfSource { reader: lane, .. }) = absence;
        self.report(scene.into(), Offence::new(DefectKind::DivergentShuffle, lane), || match absence {
            Absence::FromOwnMask(_) => [
                "a warp's operation with a wrong mask".into(),
                format!("the mask leaves out lane {lane}, which takes part"),
            ],
            Absence::OfSource { source, .. } => [
                "divergent shuffle".into(),
                format!(
                    "lane {lane} reads lane {source}, which the mask names and which does not take part, so the value is undefined"
                ),
            ],
        });
    }

    fn report_barrier(
        &mut self,
        scene: Scene<'_>,
        lane: usize,
        pc: u32,
        missing: impl FnOnce() -> String,
    ) {
        let offence = Offence::new(DefectKind::DivergentBarrier, lane);
        self.report(Actor { pc, ..scene.into() }, offence, || {
            ["divergent barrier".into(), format!("{}; {RULE}", missing())]
        });
    }
}
