//! Loads, stores and atomics: the checks that come first, and the choice of a way to move the data.
//!
//! Most accesses lie within 64 bytes for each half-warp, and take a few instructions (`rows.rs`). The
//! others go lane by lane (`by_lanes.rs`). Stores to global memory go into the log.

use super::operands::source;
use super::*;
use fermisim_isa::alu::AtomicOp;
use fermisim_isa::machine::{Access, Caching, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// The one atomic that the code runs: of a word of shared memory.
    Add,
}

/// An access, with what its code needs at hand.
#[derive(Clone)]
pub struct Transfer {
    pub op: Op,
    pub kind: Kind,
    pub access: Access,
}

impl Transfer {
    /// The low word.
    pub fn address(&self) -> Operand {
        source(&self.op, 0)
    }

    pub fn data(&self) -> &[Operand] {
        &self.op.src[self.access.address_words()..]
    }

    /// A generic address that is not global finds its window closed.
    pub fn is_global(&self) -> bool {
        matches!(self.access.space, Space::Global | Space::Generic)
    }

    pub fn is_local(&self) -> bool {
        matches!(self.access.space, Space::Local | Space::Frame)
    }
}

impl Generator<'_> {
    pub(super) fn access(&mut self, op: &Op) -> bool {
        let (kind, access) = match op.opcode {
            Opcode::Load(access) => (Kind::Load, access),
            Opcode::Store(access) if !matches!(access.space, Space::Const | Space::Param) => {
                (Kind::Store, access)
            }
            Opcode::Atomic(
                access @ Access { space: Space::Shared, bytes: 4, .. },
                AtomicOp::Add,
            ) => (Kind::Add, access),
            _ => return false,
        };
        let transfer = Transfer { op: op.clone(), kind, access };
        let counts_down = self.observed.counts_down && (transfer.is_global() || kind == Kind::Add);
        let countdown = at(RAX, 4 * self.pc);
        if counts_down {
            emit!(self:
                LOAD_Q(RAX, frame!(countdowns));
                CMP_WITH(countdown, 0_u32);
                JE(self.stop());
            );
        }
        if transfer.is_global() {
            self.check_global(&transfer);
        }
        self.begin_logging(&transfer);

        let done = self.assembler.label();
        let by_lanes = |this: &mut Self, shape: Option<At>| {
            let transfer = transfer.clone();
            this.later(move |this| {
                shape.into_iter().for_each(|is_known| emit!(this: SET(is_known, 0_u32);));
                this.by_lanes(&transfer);
                emit!(this: JMP(done););
            })
        };
        match kind {
            _ if transfer.is_local() && access.bytes >= 4 => {
                let otherwise = by_lanes(self, None);
                self.move_local_rows(&transfer, otherwise);
            }
            Kind::Load if !transfer.is_local() => self.load_rows(&transfer, by_lanes),
            Kind::Store if access.bytes == 4 => {
                let otherwise = by_lanes(self, None);
                self.store_rows(&transfer, otherwise);
            }
            _ => self.by_lanes(&transfer),
        }
        self.assembler.place(done);
        self.finish_logging(&transfer);

        if transfer.is_global() && kind == Kind::Store {
            emit!(self:
                LOAD_Q(RAX, site!(self.pc, bit));
                OR_Q_TO(frame!(writes.own), RAX);
            );
        }
        if counts_down {
            emit!(self:
                LOAD_Q(RAX, frame!(countdowns));
                ADD_WITH(countdown, u32::MAX);
            );
        }
        true
    }

    /// Stops unless all lanes name the page of the operation's window, a load would miss no store,
    /// and a store has room in the log.
    fn check_global(&mut self, transfer: &Transfer) {
        if transfer.access.wide_address {
            for (half, found) in [K5, K6].into_iter().enumerate() {
                let high = self.vector(source(&transfer.op, 1), half, T[0]);
                emit!(self: VPCMPD{self.mask.halves[half]}(found, high, site!(self.pc, page).each(), UNEQUAL););
            }
            self.stop_if_any();
        }
        if transfer.kind == Kind::Load {
            let is_volatile = transfer.access.caching == Caching::Volatile;
            emit!(self:
                LOAD_Q(RAX, frame!(writes.own));
                OR_Q(RAX, if is_volatile { frame!(writes.volatile) } else { frame!(writes.visible) });
                TEST_Q(site!(self.pc, bit), RAX);
                JNE(self.stop());
            );
        } else {
            emit!(self:
                LOAD_Q(RAX, frame!(log));
                CMP_Q(RAX, frame!(log_end));
                JAE(self.stop());
            );
        }
    }

    /// The first byte of any memory but local. It may take RSI.
    pub(super) fn memory(&mut self, transfer: &Transfer) -> At {
        let pointer = match transfer.access.space {
            Space::Shared => return at(SHARED, 0),
            Space::Const => frame!(constant_memory),
            Space::Param => frame!(parameters),
            _ => site!(self.pc, bytes),
        };
        emit!(self: LOAD_Q(RSI, pointer););
        at(RSI, 0)
    }
}
