//! Loads in a straight line often share their address register. The first finds its *shape*, which is
//! where each lane lies in its row, and keeps that in the frame for the others.

use super::access::Transfer;
use super::rows::ROW_STARTS_32;
use super::*;
use crate::frame::Shape;
use fermisim_isa::machine::{Access, Space};
use std::mem::offset_of;

/// What a load has left in one of the frame's shapes.
#[derive(Clone, Copy)]
pub struct KeptShape {
    /// Its address register, and the bytes that it loads.
    pub key: (Reg, u8),
    /// The least and the greatest offset at which those rows are known to fit shared memory.
    checked: Option<[i32; 2]>,
}

fn is_aligned_and_shared(access: &Access) -> bool {
    access.space == Space::Shared && access.offset % i32::from(access.bytes) == 0
}

impl Generator<'_> {
    /// `by_lanes` gives the code for other addresses, which first clears the flag that it is given.
    pub(super) fn load_rows(
        &mut self,
        transfer: &Transfer,
        by_lanes: impl Fn(&mut Self, Option<At>) -> Label,
    ) {
        let key = transfer.address().reg().map(|reg| (reg, transfer.access.bytes));
        let is_wanted = key.is_some_and(|key| self.followers(key).next().is_some());
        let known =
            self.shapes.iter().position(|kept| kept.is_some_and(|kept| Some(kept.key) == key));
        // Under a guard only some lanes are looked at.
        let free =
            self.shapes.iter().position(Option::is_none).filter(|_| self.mask.bits == ACTIVE);
        let shape_at = |index: usize| frame!(shapes).plus(index * size_of::<Shape>());

        if let Some(index) = known {
            let otherwise = by_lanes(self, None);
            let checked = self.shapes[index].and_then(|kept| kept.checked);
            self.reuse_shape(transfer, shape_at(index), checked, otherwise);
            self.shapes[index].take_if(|_| !is_wanted);
        } else if let Some((index, key)) = free.zip(key).filter(|_| is_wanted) {
            let otherwise = by_lanes(self, Some(shape_at(index).plus(offset_of!(Shape, is_known))));
            self.find_shape(transfer, otherwise);
            self.shapes[index] = Some(self.keep_shape(transfer, key, shape_at(index)));
            self.check_rows(transfer, otherwise);
        } else {
            let otherwise = by_lanes(self, None);
            self.find_shape(transfer, otherwise);
            self.check_rows(transfer, otherwise);
        }
        self.pick_from_rows(transfer);
    }

    /// Does what [`Self::find_shape`] and [`Self::check_rows`] do, with a `shape` that has been kept.
    fn reuse_shape(
        &mut self,
        transfer: &Transfer,
        shape: At,
        checked: Option<[i32; 2]>,
        otherwise: Label,
    ) {
        // It has not been if that load failed, or if the code was entered after it.
        let (found, own) = (self.assembler.label(), transfer.clone());
        let find_anew = self.later(move |this| {
            this.find_shape(&own, otherwise);
            this.check_rows(&own, otherwise);
            emit!(this: JMP(found););
        });
        emit!(self:
            CMP_WITH(shape.plus(offset_of!(Shape, is_known)), 0_u32);
            JE(find_anew);
        );
        for half in HALVES {
            emit!(self:
                VLOAD(T[half], shape.plus(half * HALF_BYTES));
                LOAD(ROW_STARTS_32[half], shape.plus(offset_of!(Shape, firsts) + 4 * half));
            );
        }
        let offset = transfer.access.offset;
        if is_aligned_and_shared(&transfer.access)
            && checked.is_some_and(|[least, most]| (least..=most).contains(&offset))
        {
            ROW_STARTS_32
                .into_iter()
                .for_each(|start| emit!(self: ADD_WITH(start, offset as u32);));
        } else {
            self.check_rows(transfer, otherwise);
        }
        self.assembler.place(found);
    }

    /// The loads after the present one in this straight line that can use its shape.
    fn followers(&self, (address, bytes): (Reg, u8)) -> impl Iterator<Item = Access> {
        const LOOKS_AHEAD: usize = 256;
        let line = (self.pc + 1..self.ops.len()).take(LOOKS_AHEAD).take_while(move |&pc| {
            !self.analysis.starts_line[pc] && !self.ops[pc - 1].dst.contains(&address)
        });
        line.filter_map(move |pc| match self.ops[pc].opcode {
            Opcode::Load(access) | Opcode::SharedOperand(access, ..) => (access.bytes == bytes
                && self.ops[pc].src[0] == Operand::Reg(address))
            .then_some(access),
            _ => None,
        })
    }

    /// Keeps the shape that has just been found at `shape`, for the loads that follow. Those of shared
    /// memory, as in an unrolled loop, are checked here once and for all.
    fn keep_shape(&mut self, transfer: &Transfer, key: (Reg, u8), shape: At) -> KeptShape {
        let offsets = self.followers(key).filter(is_aligned_and_shared).map(|access| access.offset);
        let checked = offsets
            .map(|offset| [offset; 2])
            .reduce(|[least, most], [offset, _]| [least.min(offset), most.max(offset)])
            .filter(|[least, most]| {
                transfer.access.space == Space::Shared && most.checked_sub(*least).is_some()
            });
        let (is_known, done) = (shape.plus(offset_of!(Shape, is_known)), self.assembler.label());
        let misfit = self.later(move |this| {
            emit!(this:
                SET(is_known, 0_u32);
                JMP(done);
            );
        });
        for (half, start) in ROW_STARTS_32.into_iter().enumerate() {
            emit!(self:
                VSTORE(shape.plus(half * HALF_BYTES), T[half]);
                STORE(shape.plus(offset_of!(Shape, firsts) + 4 * half), start);
            );
            for offset in checked.into_iter().flatten() {
                emit!(self:
                    LOAD(EDX, start);
                    ADD_WITH(EDX, offset as u32);
                );
                self.check_row(EDX, transfer, misfit);
            }
        }
        emit!(self: SET(is_known, 1_u32););
        self.assembler.place(done);
        KeptShape { key, checked }
    }
}
