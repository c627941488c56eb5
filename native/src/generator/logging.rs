//! Writes the records of the [`AccessLog`](crate::AccessLog).

use super::access::{Kind, Transfer};
use super::*;
use crate::access_log::{BARRIERS, LANES, MEMBER, PAGE, PC, WORDS};
use fermisim_isa::machine::Space;

impl Transfer {
    fn logged_data(&self) -> &[Operand] {
        if self.kind == Kind::Store { self.data() } else { &[] }
    }
}

impl Generator<'_> {
    fn may_log(&self, transfer: &Transfer) -> bool {
        self.observed.is_checked && (transfer.is_global() || transfer.access.space == Space::Shared)
    }

    /// Writes the record before the access, which may replace its own address. It stops if the log is full.
    pub(super) fn begin_logging(&mut self, transfer: &Transfer) {
        if !self.may_log(transfer) {
            return;
        }
        let (data, done) = (transfer.logged_data(), self.assembler.label());
        emit!(self:
            CMP_WITH(site!(self.pc, is_watched), 0_u32);
            JE(done);
            LOAD_Q(RSI, frame!(access_log));
            CMP_Q(RSI, frame!(access_log_end));
            JAE(self.stop());
            SET(at(RSI, 4 * PC), self.pc as u32);
            SET(at(RSI, 4 * WORDS), data.len() as u32);
            STORE(at(RSI, 4 * LANES), self.mask.bits);
        );
        let copied =
            [(MEMBER, frame!(member)), (BARRIERS, frame!(barriers)), (PAGE, site!(self.pc, page))];
        for (field, from) in copied {
            emit!(self:
                LOAD(EAX, from);
                STORE(at(RSI, 4 * field), EAX);
            );
        }
        for (vector, &operand) in (1..).zip([transfer.address()].iter().chain(data)) {
            for half in HALVES {
                let place = at(RSI, (2 * vector + half) * HALF_BYTES);
                emit!(self: VSTORE(place, self.vector(operand, half, T[0])););
            }
        }
        self.assembler.place(done);
    }

    /// Keeps that record, now that the access has not stopped.
    pub(super) fn finish_logging(&mut self, transfer: &Transfer) {
        if !self.may_log(transfer) {
            return;
        }
        let bytes = (2 + transfer.logged_data().len()) * size_of::<Lanes>();
        let done = self.assembler.label();
        emit!(self:
            CMP_WITH(site!(self.pc, is_watched), 0_u32);
            JE(done);
            ADD_Q_WITH(frame!(access_log), bytes as i32);
        );
        self.assembler.place(done);
    }
}
