//! Checks what generated code has done, from the log that it has kept.

use super::races::Event;
use super::{Actor, Checker};
use fermisim_isa::machine::Space;
use fermisim_native::AccessLog;
use fermisim_warp::Pattern;

impl Checker {
    /// The code has run the warp of `first`, and any after it in its block, through so many `barriers`.
    #[inline(always)]
    pub fn check_logged(&mut self, first: Actor<'_>, log: &AccessLog, barriers: u32) {
        let mut passed = 0;
        for record in log.records() {
            let pc = record.pc();
            let actor = Actor { warp: first.warp + record.member(), pc, ..first };
            self.pass_barriers(first, record.barriers() - passed);
            passed = record.barriers();

            let op = first.grid.code.access_at(pc as usize);
            let (page, addresses) = record.addresses(op.access);
            let pattern = Pattern::new(addresses, record.lanes(), op.access.bytes.into(), true);
            if op.access.space == Space::Shared {
                self.check_shared(actor, op, &pattern, record.data());
            } else {
                let event = self.journal.access(pc, page, &pattern, record.data());
                self.note(actor, event);
            }
        }
        self.pass_barriers(first, barriers - passed);
    }

    /// With no access between them, several order no more than one.
    #[inline(always)]
    fn pass_barriers(&mut self, actor: Actor<'_>, count: u32) {
        if count > 0 {
            self.blocks[actor.block.index()].ordering.settle();
            self.note(actor, Event::Barrier);
        }
    }
}
