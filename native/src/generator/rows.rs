//! Accesses in which each half-warp keeps within a *row*: 64 bytes from its first lane's address.

use super::access::{Kind, Transfer};
use super::operands::xmm;
use super::*;
use crate::store_log::{ALLOCATION, BYTES, LANES, STARTS};
use fermisim_isa::machine::Space;

/// Where each half's row starts in its memory.
const ROW_STARTS: [Register; 2] = [RAX, RCX];
pub const ROW_STARTS_32: [Register; 2] = [EAX, ECX];
/// The next warps are likely to go on through global memory, so the host is asked for what lies this far on.
const PREFETCHED: usize = 1024;

impl Generator<'_> {
    /// Gives all lanes of `into` the word that the first lane of `half` has among the `words` of a warp.
    fn spread_first(&mut self, words: [Register; 2], half: usize, into: Register) {
        emit!(self:
            VPBROADCASTD(into, self.mask.firsts.plus(4 * half));
            VPERMI2D(into, words[0], words[1]);
            VMOVD(ROW_STARTS_32[half], xmm(into));
        );
    }

    /// Turns the addresses of the rows into offsets, and goes on at `otherwise` unless they fit.
    pub(super) fn check_rows(&mut self, transfer: &Transfer, otherwise: Label) {
        for (half, start) in ROW_STARTS_32.into_iter().enumerate() {
            match transfer.access.offset {
                _ if transfer.is_global() => emit!(self: SUB(start, site!(self.pc, origin));),
                0 => {}
                offset => emit!(self: ADD_WITH(start, offset as u32);),
            }
            if transfer.kind != Kind::Load || transfer.access.bytes < 4 {
                self.check_row(start, transfer, otherwise);
                continue;
            }
            let (fits, bytes) = (self.assembler.label(), transfer.access.bytes);
            let too_far = self.later(move |this| {
                this.move_row_back(half, bytes, otherwise);
                emit!(this: JMP(fits););
            });
            self.check_row(start, transfer, too_far);
            self.assembler.place(fits);
        }
    }

    /// A row may reach past the end of its memory though no lane does, as when all read the last word
    /// of a tile. This takes the memory's last row instead.
    fn move_row_back(&mut self, half: usize, bytes: u8, otherwise: Label) {
        let start = ROW_STARTS_32[half];
        emit!(self:
            TEST_WITH(start, u32::from(bytes) - 1);
            JNE(otherwise);
            LOAD(EDX, site!(self.pc, row_starts));
            TEST(EDX, EDX);
            JE(otherwise);
            ADD_WITH(EDX, u32::MAX);
            AND_WITH(EDX, !3_u32);
            SUB(start, EDX);
            SHR_WITH(start, 2_u8);
            VPBROADCASTD_IN(T[2], start);
            LOAD(start, EDX);
            VPADDD(T[half], T[half], T[2]);
            VPTESTMD{self.mask.halves[half]}(K5, T[half], self.each(!15));
            KORTESTW(K5, K5);
            JNE(otherwise);
        );
    }

    pub(super) fn check_row(&mut self, offset: Register, transfer: &Transfer, otherwise: Label) {
        emit!(self:
            CMP(offset, site!(self.pc, row_starts));
            JAE(otherwise);
            TEST_WITH(offset, u32::from(transfer.access.bytes) - 1);
            JNE(otherwise);
        );
    }

    fn prefetch(&mut self, memory: At) {
        ROW_STARTS
            .into_iter()
            .for_each(|start| emit!(self: PREFETCH(memory.plus(PREFETCHED).indexed(start, 1));));
    }

    /// Leaves each lane's place in its row in the first two free vectors, and the rows' addresses in
    /// [`ROW_STARTS`]. Goes on at `otherwise` if a lane is outside.
    pub(super) fn find_shape(&mut self, transfer: &Transfer, otherwise: Label) {
        let addresses = HALVES.map(|half| self.vector(transfer.address(), half, T[2 + half]));
        let outside = self.each(!(HALF_BYTES as u32 - u32::from(transfer.access.bytes)));
        for (half, found) in [K5, K6].into_iter().enumerate() {
            self.spread_first(addresses, half, T[half]);
            emit!(self:
                VPSUBD(T[half], addresses[half], T[half]);
                VPTESTMD{self.mask.halves[half]}(found, T[half], outside);
            );
            // Places are counted in words, unless less is loaded.
            if transfer.access.bytes >= 4 {
                emit!(self: VPSRLD(T[half], T[half], 2_u8););
            }
        }
        emit!(self:
            KORTESTW(K5, K6);
            JNE(otherwise);
        );
    }

    /// Gives each lane the data at its place in its row.
    pub(super) fn pick_from_rows(&mut self, transfer: &Transfer) {
        let (memory, bytes) = (self.memory(transfer), transfer.access.bytes);
        if transfer.is_global() {
            self.prefetch(memory);
        }
        for (word, &to) in transfer.op.dst.iter().enumerate() {
            for half in HALVES {
                let row = memory.plus(4 * word).indexed(ROW_STARTS[half], 1);
                if bytes >= 4 {
                    self.assign_result(to, half, VPERMD, &[T[half].into(), row.into()]);
                    continue;
                }
                emit!(self:
                    VPSRLD(T[2], T[half], 2_u8);
                    VPERMD(T[2], T[2], row);
                    // The bits before the lane's own in that word.
                    VPSLLD(T[3], T[half], 30_u8);
                    VPSRLD(T[3], T[3], 27_u8);
                    VPSRLVD(T[2], T[2], T[3]);
                    VPSLLD(T[2], T[2], 32 - 8 * bytes);
                );
                let extend = if transfer.access.signed { VPSRAD } else { VPSRLD };
                self.assign_result(to, half, extend, &[T[2].into(), (32 - 8 * bytes).into()]);
            }
        }
    }

    /// A store of a word, if each lane's lies at its own place in its row.
    pub(super) fn store_rows(&mut self, transfer: &Transfer, otherwise: Label) {
        for half in HALVES {
            emit!(self: VPSUBD(T[half], self.vector(transfer.address(), half, T[half]), self.table(|lane| 4 * lane)););
        }
        for (half, found) in [K5, K6].into_iter().enumerate() {
            self.spread_first([T[0], T[1]], half, T[2]);
            emit!(self: VPCMPD{self.mask.halves[half]}(found, T[half], T[2], UNEQUAL););
        }
        emit!(self:
            KORTESTW(K5, K6);
            JNE(otherwise);
        );
        self.check_rows(transfer, otherwise);
        if transfer.is_global() {
            let memory = self.memory(transfer);
            self.prefetch(memory);
            self.begin_record_of_rows();
        }
        for half in HALVES {
            let words = self.vector(transfer.data()[0], half, T[0]);
            if transfer.is_global() {
                emit!(self: VSTORE(at(RSI, (1 + half) * HALF_BYTES), words););
            } else {
                emit!(self: VSTORE{self.mask.halves[half]}(at(SHARED, 0).indexed(ROW_STARTS[half], 1), words););
            }
        }
    }

    /// Points RSI at a record for the rows. A store to the same words as the last takes that one's
    /// record, so that a loop that adds up in memory needs only one.
    fn begin_record_of_rows(&mut self) {
        let header = [(STARTS, EAX), (STARTS + 1, ECX), (LANES, self.mask.bits), (ALLOCATION, EDX)];
        let [new, ready] = [(); 2].map(|()| self.assembler.label());
        emit!(self:
            LOAD(EDX, site!(self.pc, allocation));
            LOAD_Q(RSI, frame!(last_rows));
        );
        for (field, register) in header {
            emit!(self:
                CMP(register, at(RSI, 4 * field));
                JNE(new);
            );
        }
        emit!(self: JMP(ready););
        self.assembler.place(new);
        emit!(self:
            LOAD_Q(RSI, frame!(log));
            STORE_Q(frame!(last_rows), RSI);
            ADD_Q_WITH(frame!(log), 3 * HALF_BYTES as i32);
            SET(at(RSI, 4 * BYTES), 0_u32);
        );
        header
            .into_iter()
            .for_each(|(field, register)| emit!(self: STORE(at(RSI, 4 * field), register);));
        self.assembler.place(ready);
    }

    /// An access to local memory, if all lanes name the same place in theirs. Their words then lie side by side.
    pub(super) fn move_local_rows(&mut self, transfer: &Transfer, otherwise: Label) {
        let addresses = HALVES.map(|half| self.vector(transfer.address(), half, T[2 + half]));
        self.spread_first(addresses, 0, T[0]);
        for (half, found) in [K5, K6].into_iter().enumerate() {
            emit!(self: VPCMPD{self.mask.halves[half]}(found, addresses[half], T[0], UNEQUAL););
        }
        emit!(self:
            KORTESTW(K5, K6);
            JNE(otherwise);
            LOAD(EDX, EAX);
            ADD_WITH(EDX, transfer.access.offset as u32);
        );
        if transfer.access.space == Space::Frame {
            emit!(self: ADD(EDX, frame!(running.frame)););
        }
        emit!(self:
            CMP(EDX, site!(self.pc, starts));
            JAE(self.stop());
            TEST_WITH(EDX, u32::from(transfer.access.bytes) - 1);
            JNE(self.stop());
        );
        self.find_local_row();
        for half in HALVES {
            let row = |word: usize| at(RSI, (2 * word + half) * HALF_BYTES);
            if transfer.kind == Kind::Load {
                transfer
                    .op
                    .dst
                    .iter()
                    .enumerate()
                    .for_each(|(word, &to)| self.assign(to, half, row(word).into()));
                continue;
            }
            for (word, &data) in transfer.data().iter().enumerate() {
                emit!(self: VSTORE{self.mask.halves[half]}(row(word), self.vector(data, half, T[0])););
            }
        }
    }
}
