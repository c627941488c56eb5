//! Accesses whose lanes may name anything, and so are moved one by one.

use super::access::{Kind, Transfer};
use super::operands::staged;
use super::*;
use crate::store_log::{ALLOCATION, BYTES, LANES};
use fermisim_isa::machine::Space;
use fermisim_warp::LocalMemory;

impl Generator<'_> {
    pub(super) fn by_lanes(&mut self, transfer: &Transfer) {
        self.find_offsets(transfer);
        if transfer.is_global() && transfer.kind == Kind::Store {
            return self.record_lanes(transfer);
        }
        for half in HALVES {
            emit!(self: VSTORE(frame!(offsets).plus(half * HALF_BYTES), T[half]););
            for (word, &data) in transfer.data().iter().enumerate() {
                emit!(self: VSTORE(staged(word, half), self.vector(data, half, T[2])););
            }
        }
        let memory = (!transfer.is_local()).then(|| self.memory(transfer));
        // The words of one lane go in turn for all lanes, as they do in the interpreter.
        let words =
            if transfer.kind == Kind::Load { transfer.op.dst.len() } else { transfer.data().len() };
        for word in 0..words {
            let next_lane = self.assembler.label();
            emit!(self: LOAD(EAX, self.mask.bits););
            self.assembler.place(next_lane);
            emit!(self:
                TZCNT(ECX, EAX);
                LOAD(EDX, frame!(offsets).indexed(RCX, 4));
            );
            let place = match memory {
                Some(memory) => memory.plus(4 * word).indexed(RDX, 1),
                None => self.find_local_word(word),
            };
            self.move_word(transfer, place, staged(word, 0).indexed(RCX, 4));
            emit!(self:
                BLSR(EAX, EAX);
                JNE(next_lane);
            );
        }
        self.assign_staged(&transfer.op);
    }

    /// Leaves each lane's offset into the memory in the first two free vectors. Stops unless all fit.
    fn find_offsets(&mut self, transfer: &Transfer) {
        let low_bits = self.each(u32::from(transfer.access.bytes) - 1);
        for (half, found) in [K5, K6].into_iter().enumerate() {
            let mask = self.mask.halves[half];
            emit!(self: VPSUBD(T[half], self.vector(transfer.address(), half, T[half]), site!(self.pc, origin).each()););
            if transfer.access.space == Space::Frame {
                emit!(self: VPADDD(T[half], T[half], frame!(running.frame).each()););
            }
            emit!(self:
                VPCMPUD{mask}(found, T[half], site!(self.pc, starts).each(), NOT_LESS);
                VPTESTMD{mask}(K7, T[half], low_bits);
                KORW(found, found, K7);
            );
        }
        self.stop_if_any();
    }

    /// Moves one word, or less, between a `place` in memory and the lane's `own` among the staged words.
    fn move_word(&mut self, transfer: &Transfer, place: At, own: At) {
        match (transfer.kind, transfer.access.bytes, transfer.access.signed) {
            (Kind::Load, bytes, signed) => {
                let load = match (bytes, signed) {
                    (1, false) => LOAD_U8,
                    (1, true) => LOAD_I8,
                    (2, false) => LOAD_U16,
                    (2, true) => LOAD_I16,
                    _ => LOAD,
                };
                emit!(self:
                    load(EDX, place);
                    STORE(own, EDX);
                );
            }
            (Kind::Store, bytes, _) => {
                let (store, register) = match bytes {
                    1 => (STORE_8, CL),
                    2 => (STORE_16, CX),
                    _ => (STORE, ECX),
                };
                emit!(self:
                    LOAD(ECX, own);
                    store(place, register);
                );
            }
            (Kind::Add, ..) if transfer.op.dst.is_empty() => emit!(self:
                LOAD(ESI, own);
                ADD_TO(place, ESI);
            ),
            (Kind::Add, ..) => emit!(self:
                LOAD(ESI, own);
                XADD(place, ESI);
                STORE(own, ESI);
            ),
        }
    }

    /// Points RSI at the row of local memory that holds the address in EDX, of which the low two bits
    /// stay there. Stops if its page has yet to be made.
    pub(super) fn find_local_row(&mut self) {
        const PAGE_BYTES: u32 = 4 * LocalMemory::PAGE_ROWS as u32;
        emit!(self:
            LOAD(ESI, EDX);
            SHR_WITH(ESI, PAGE_BYTES.ilog2() as u8);
            CMP_Q(RSI, frame!(local_page_count));
            JAE(self.stop());
            SHL_WITH(ESI, size_of::<usize>().ilog2() as u8);
            ADD_Q(RSI, frame!(local_pages));
            LOAD_Q(RSI, at(RSI, 0));
            TEST_Q(RSI, RSI);
            JE(self.stop());
            PUSH(RDX);
            AND_WITH(EDX, PAGE_BYTES - 4);
            SHL_WITH(EDX, (size_of::<Lanes>() / 4).ilog2() as u8);
            ADD_Q(RSI, RDX);
            POP(RDX);
            AND_WITH(EDX, 3_u32);
        );
    }

    /// Word `word` after the local address in EDX, for the lane in RCX. Stopping half way through a
    /// store does no harm, since the interpreter then stores the same again.
    fn find_local_word(&mut self, word: usize) -> At {
        self.find_local_row();
        emit!(self: LEA_Q(RSI, at(RSI, 0).indexed(RCX, 4)););
        at(RSI, word * size_of::<Lanes>()).indexed(RDX, 1)
    }

    /// Adds a record with the offsets that have been found to the log.
    fn record_lanes(&mut self, transfer: &Transfer) {
        let line = |vector: usize, half: usize| at(RSI, (1 + 2 * vector + half) * HALF_BYTES);
        let words = usize::from(transfer.access.bytes).div_ceil(4);
        emit!(self:
            LOAD_Q(RSI, frame!(log));
            ADD_Q_WITH(frame!(log), ((3 + 2 * words) * HALF_BYTES) as i32);
            LOAD(EAX, site!(self.pc, allocation));
            STORE(at(RSI, 4 * ALLOCATION), EAX);
            STORE(at(RSI, 4 * LANES), self.mask.bits);
            SET(at(RSI, 4 * BYTES), u32::from(transfer.access.bytes));
            LEA_Q(RAX, frame!(no_rows));
            STORE_Q(frame!(last_rows), RAX);
        );
        for half in HALVES {
            emit!(self: VSTORE(line(0, half), T[half]););
            for (word, &data) in transfer.data().iter().enumerate() {
                emit!(self: VSTORE(line(1 + word, half), self.vector(data, half, T[2])););
            }
        }
    }
}
