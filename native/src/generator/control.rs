//! Branches, exits and reconvergence, as `ReconvergenceStack` does them.
//!
//! Nothing is counted along a straight line. The clock and the sites' counts change only where a warp
//! leaves one or comes to one.

use super::*;
use crate::frame::PATHS;
use crate::run::Halt;
use crate::sites::Site;
use fermisim_isa::machine::Branch;
use fermisim_warp::Path;
use std::mem::offset_of;

const PATH_BYTES: usize = size_of::<Path>();

/// A field of the waiting path that starts RSI bytes into the stack.
macro_rules! path {
    ($field:ident) => {
        frame!(waiting).plus(offset_of!(Path, $field)).indexed(RSI, 1)
    };
}

impl Generator<'_> {
    /// Follows a change of the active lanes. It leaves RAX alone.
    pub(super) fn activate(&mut self) {
        self.spread_mask(Mask::active());
        self.find_first_lanes(Mask::active());
        emit!(self: POPCNT(R10D, ACTIVE););
    }

    /// The active lanes leave the straight line before operation `pc`.
    fn leave_line(&mut self, pc: usize) {
        emit!(self:
            ADD_Q_WITH(site!(pc, arrived), -1);
            SUB_Q_TO(site!(pc, arrived).plus(8), ACTIVE_COUNT);
            ADD_Q_WITH(CLOCK, pc as i32);
        );
    }

    /// Other lanes come to one, at `pc`.
    fn enter_line(&mut self, pc: usize) {
        self.activate();
        emit!(self:
            ADD_Q_WITH(site!(pc, arrived), 1);
            ADD_Q_TO(site!(pc, arrived).plus(8), ACTIVE_COUNT);
            ADD_Q_WITH(CLOCK, -(pc as i32));
        );
    }

    /// Goes on at `target` after a jump, unless the warp's turn is over.
    fn land(&mut self, target: usize) {
        emit!(self:
            CMP_Q_WITH(CLOCK, -(target as i32));
            JGE(self.halt(target, Halt::Yielded));
            JMP(self.labels[target]);
        );
    }

    /// Ends the running path, if this is where it reconverges.
    pub(super) fn meet(&mut self) {
        let end = self.later(|this| {
            this.leave_line(this.pc);
            emit!(this: JMP(this.stubs.resume););
        });
        emit!(self:
            CMP_WITH(UNTIL, self.pc as u32);
            JE(end);
        );
    }

    pub(super) fn branch(&mut self, branch: Branch) -> bool {
        let (pc, target) = (self.pc, branch.target as usize);
        if self.mask.bits == PASSED {
            let split = self.later(move |this| this.split(branch));
            emit!(self:
                CMP(PASSED, ACTIVE);
                JNE(split);
            );
        }
        emit!(self:
            ADD_Q_WITH(site!(pc, jumped), 1);
            ADD_Q_TO(site!(pc, jumped).plus(8), ACTIVE_COUNT);
            ADD_Q_WITH(CLOCK, pc as i32 + 1 - target as i32);
        );
        self.land(target);
        true
    }

    /// Adds a path with the running one's frame and end.
    fn push(&mut self, pc: usize, lanes: Register) {
        emit!(self:
            SET(path!(pc), pc as u32);
            STORE(path!(lanes), lanes);
            STORE(path!(until), UNTIL);
            LOAD_Q(RAX, frame!(running.frame));
            STORE_Q(path!(frame), RAX);
            ADD_Q_WITH(RSI, PATH_BYTES as i32);
        );
    }

    /// A branch that some of the active lanes take, but not all.
    fn split(&mut self, branch: Branch) {
        const { assert!(offset_of!(Path, callers) == offset_of!(Path, frame) + 4) };
        emit!(self:
            LOAD_Q(RSI, frame!(depth));
            CMP_Q_WITH(RSI, ((PATHS - 1) * PATH_BYTES) as i32);
            JAE(self.stop());
            ADD_Q_WITH(site!(self.pc, splits), 1);
        );
        self.count_passed();
        self.leave_line(self.pc + 1);
        if let Some(until) = branch.reconverge {
            let ends_there_anyway = self.assembler.label();
            emit!(self:
                CMP_WITH(UNTIL, until);
                JE(ends_there_anyway);
            );
            self.push(until as usize, ACTIVE);
            emit!(self: SET(UNTIL, until););
            self.assembler.place(ends_there_anyway);
        }
        emit!(self: XOR(ACTIVE, PASSED););
        let (jumping, falling) = ((branch.target as usize, PASSED), (self.pc + 1, ACTIVE));
        let (first, second) = if branch.inverted { (falling, jumping) } else { (jumping, falling) };
        self.push(second.0, second.1);
        emit!(self:
            STORE_Q(frame!(depth), RSI);
            LOAD(ACTIVE, first.1);
        );
        self.enter_line(first.0);
        self.land(first.0);
    }

    pub(super) fn exit(&mut self) -> bool {
        let (next, leaving, resume) = (self.pc + 1, self.mask.bits, self.stubs.resume);
        let [remove, removed] = [(); 2].map(|()| self.assembler.label());
        self.count_passed();
        self.leave_line(next);
        emit!(self:
            LOAD(EAX, leaving);
            NOT(EAX);
            LOAD_Q(RSI, frame!(depth));
        );
        self.assembler.place(remove);
        emit!(self:
            TEST_Q(RSI, RSI);
            JE(removed);
            ADD_Q_WITH(RSI, -(PATH_BYTES as i32));
            AND_TO(path!(lanes), EAX);
            JMP(remove);
        );
        self.assembler.place(removed);
        emit!(self:
            AND(ACTIVE, EAX);
            JE(resume);
            ADD_Q_WITH(site!(self.pc, splits), 1);
        );
        self.enter_line(next);
        true
    }

    /// Takes up the next path that has lanes and work. With none, the warp has finished.
    pub(super) fn resume(&mut self) {
        let [next, finished] = [(); 2].map(|()| self.assembler.label());
        emit!(self: LOAD_Q(RSI, frame!(depth)););
        self.assembler.place(next);
        emit!(self:
            TEST_Q(RSI, RSI);
            JE(finished);
            ADD_Q_WITH(RSI, -(PATH_BYTES as i32));
            LOAD(EAX, path!(pc));
            LOAD(ACTIVE, path!(lanes));
            LOAD(UNTIL, path!(until));
            TEST(ACTIVE, ACTIVE);
            JE(next);
            CMP(EAX, UNTIL);
            JE(next);
            STORE_Q(frame!(depth), RSI);
            LOAD_Q(RCX, path!(frame));
            STORE_Q(frame!(running.frame), RCX);
        );
        self.activate();
        emit!(self:
            IMUL(ECX, EAX, size_of::<Site>() as u32);
            ADD_Q_WITH(site!(0, arrived).indexed(RCX, 1), 1);
            ADD_Q_TO(site!(0, arrived).plus(8).indexed(RCX, 1), ACTIVE_COUNT);
            SUB_Q_TO(CLOCK, RAX);
            LOAD_Q(RCX, frame!(targets));
            JMP_THROUGH(at(RCX, 0).indexed(RAX, 8));
        );
        self.assembler.place(finished);
        emit!(self:
            STORE_Q(frame!(depth), RSI);
            SET(frame!(running.pc), 0_u32);
            XOR(ACTIVE, ACTIVE);
        );
        self.finish_member();
    }
}
