//! Going from one member of a crew to the next, at a barrier and at the end.

use super::*;
use crate::crew::{END, Member};
use crate::run::Halt;

impl Generator<'_> {
    /// Goes on at `otherwise` unless the members before this one have come to `goal` too. Then it
    /// notes how far this one has got, and points RAX at it.
    fn reach(&mut self, goal: u32, otherwise: Label) {
        let agreed = self.assembler.label();
        emit!(self:
            LOAD_Q(RAX, frame!(member));
            CMP_Q(RAX, frame!(first_member));
            JE(agreed);
            CMP_WITH(frame!(goal), goal);
            JNE(otherwise);
        );
        self.assembler.place(agreed);
        emit!(self: SET(frame!(goal), goal););
        self.save_member();
        emit!(self: OR_Q_TO(frame!(writes.volatile), RCX););
    }

    /// Saves all but the registers of the member that RAX points at. RCX has what it has written.
    pub(super) fn save_member(&mut self) {
        emit!(self:
            STORE_Q(member!(clock), CLOCK);
            STORE(member!(lanes), ACTIVE);
            LOAD_Q(RCX, frame!(writes.own));
            STORE_Q(member!(written), RCX);
        );
    }

    /// Makes the member that RAX points at the running one, but for its pinned registers.
    pub(super) fn load_member(&mut self) {
        emit!(self:
            STORE_Q(frame!(member), RAX);
            LOAD_Q(REGISTERS, member!(registers));
            LOAD_Q(PREDICATES, member!(predicates));
            LOAD_Q(CLOCK, member!(clock));
            LOAD(ACTIVE, member!(lanes));
            LOAD(UNTIL, frame!(running.until));
        );
        for (to, from) in [
            (frame!(writes.own), member!(written)),
            (frame!(thread_indices), member!(thread_indices)),
            (frame!(local_pages), member!(local_pages)),
            (frame!(local_page_count), member!(local_page_count)),
        ] {
            emit!(self:
                LOAD_Q(RCX, from);
                STORE_Q(to, RCX);
            );
        }
        self.activate();
    }

    /// Takes up the member that RAX points at. If it has no credit left, it yields at once.
    fn take_up_member(&mut self) {
        self.load_member();
        emit!(self:
            LOAD(EDX, frame!(start));
            ADD_Q(RDX, CLOCK);
            JGE(self.stubs.no_credit);
            JMP_THROUGH(frame!(loader));
        );
    }

    /// `__syncthreads`. The code can run it only for a crew.
    pub(super) fn barrier(&mut self) -> bool {
        let (next, stop, release) = (self.pc + 1, self.stop(), self.assembler.label());
        emit!(self:
            CMP_WITH(frame!(is_crew), 0_u32);
            JE(stop);
            CMP_Q_WITH(frame!(depth), 0);
            JNE(stop);
        );
        if self.observed.is_checked {
            emit!(self:
                LOAD_Q(RAX, frame!(member));
                CMP(ACTIVE, member!(lanes));
                JNE(stop);
            );
        }
        self.reach(self.pc as u32, stop);
        self.move_pinned(self.live_at(next), false);
        emit!(self:
            CMP_Q(RAX, frame!(last_member));
            JE(release);
            ADD_Q_WITH(RAX, size_of::<Member>() as i32);
        );
        let take_up = self.assembler.label();
        self.assembler.place(take_up);
        self.take_up_member();

        let loader = at(RIP, self.here());
        self.move_pinned(self.live_at(next), true);
        emit!(self: JMP(self.labels[next]););

        self.assembler.place(release);
        emit!(self:
            ADD_WITH(frame!(barriers), 1_u32);
            SET(frame!(start), next as u32);
            LOAD_Q(RAX, frame!(writes.volatile));
            STORE_Q(frame!(writes.visible), RAX);
            LEA_Q(RAX, loader);
            STORE_Q(frame!(loader), RAX);
            LOAD_Q(RAX, frame!(first_member));
            JMP(take_up);
        );
        false
    }

    /// Goes on with the next member after one has finished, or else leaves.
    pub(super) fn finish_member(&mut self) {
        let leave = self.assembler.label();
        emit!(self:
            LOAD_Q(RAX, frame!(member));
            CMP_Q(RAX, frame!(last_member));
            JE(leave);
        );
        self.reach(END, leave);
        emit!(self: ADD_Q_WITH(RAX, size_of::<Member>() as i32););
        self.take_up_member();

        self.assembler.place(leave);
        emit!(self:
            SET(EAX, Halt::Finished as u32);
            JMP(self.stubs.leave);
        );
        self.assembler.place(self.stubs.no_credit);
        emit!(self:
            LOAD(EAX, frame!(start));
            STORE(frame!(running.pc), EAX);
            SET(EAX, Halt::Yielded as u32);
            JMP(self.stubs.leave);
        );
    }
}
