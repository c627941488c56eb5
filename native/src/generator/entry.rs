//! The ways into the code and out of it, on which the pinned registers are loaded and saved.

use super::operands::{home, pinned_vector};
use super::*;
use crate::run::Halt;

/// Calling the code costs about as much as interpreting this many operations.
const WORTH_A_CALL: usize = 3;
/// The registers that the host's calling convention wants back.
const PRESERVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];

/// A bit for each pinned register, by its rank.
type Pinned = u16;

/// Where things lie in the code.
pub struct Generated {
    /// The function that Rust calls.
    pub function: usize,
    pub entries: Vec<Entry>,
    pub loader_of_all: usize,
}

/// The way in at one operation.
pub struct Entry {
    pub code: usize,
    /// What loads the registers that are live there.
    pub loader: usize,
    pub is_worth_entering: bool,
    /// Whether the code there relies on nothing that earlier operations have left in the frame.
    pub starts_line: bool,
}

/// The labels of code that operations share.
pub struct Stubs {
    /// For each operation, what stops before it.
    stops: Vec<Option<Label>>,
    savers: FxHashMap<Pinned, Label>,
    /// Takes up the next path that waits.
    pub resume: Label,
    /// Returns the [`Halt`] in EAX.
    pub leave: Label,
    /// Yields before a member of a crew has run again.
    pub no_credit: Label,
}

impl Stubs {
    pub fn new(assembler: &mut Assembler, operations: usize) -> Self {
        let [resume, leave, no_credit] = [(); 3].map(|()| assembler.label());
        Self {
            stops: vec![None; operations],
            savers: FxHashMap::default(),
            resume,
            leave,
            no_credit,
        }
    }
}

impl Generator<'_> {
    pub(super) fn live_at(&self, pc: usize) -> Pinned {
        let ranks = self.analysis.pinned.iter().enumerate();
        ranks.map(|(rank, &reg)| Pinned::from(self.analysis.live[pc].contains(reg)) << rank).sum()
    }

    /// Loads or saves `registers`.
    pub(super) fn move_pinned(&mut self, registers: Pinned, is_load: bool) {
        let ranks = self.analysis.pinned.iter().enumerate();
        for (rank, &reg) in ranks.filter(|(rank, _)| registers >> rank & 1 != 0) {
            for half in HALVES {
                if is_load {
                    emit!(self: VLOAD(pinned_vector(rank, half), home(reg, half)););
                } else {
                    emit!(self: VSTORE(home(reg, half), pinned_vector(rank, half)););
                }
            }
        }
    }

    /// What saves `registers` and leaves. Lanes that wait may need any, so with those it saves all.
    fn saver(&mut self, registers: Pinned) -> Label {
        if let Some(&label) = self.stubs.savers.get(&registers) {
            return label;
        }
        let label = self.later(move |this| {
            if registers != !0 {
                emit!(this:
                    CMP_Q_WITH(frame!(depth), 0);
                    JNE(this.saver(!0));
                );
            }
            this.move_pinned(registers, false);
            emit!(this: JMP(this.stubs.leave););
        });
        self.stubs.savers.insert(registers, label);
        label
    }

    /// What returns `halt`, with the warp before operation `pc`.
    pub(super) fn halt(&mut self, pc: usize, halt: Halt) -> Label {
        self.later(move |this| {
            emit!(this:
                SET(frame!(running.pc), pc as u32);
                SET(EAX, halt as u32);
                JMP(this.saver(this.live_at(pc)));
            );
        })
    }

    /// What leaves the present operation to the interpreter. Nothing of it may have been written.
    pub(super) fn stop(&mut self) -> Label {
        let label = self.stubs.stops[self.pc].unwrap_or_else(|| self.halt(self.pc, Halt::Stopped));
        *self.stubs.stops[self.pc].insert(label)
    }

    pub(super) fn here(&mut self) -> usize {
        let label = self.assembler.label();
        self.assembler.place(label);
        self.assembler.offset_of(label)
    }

    /// Writes the code that operations share. `are_covered` says which of them the code can run.
    pub(super) fn ways_in_and_out(&mut self, are_covered: &[bool]) -> Generated {
        self.assembler.place(self.stubs.resume);
        self.resume();
        self.assembler.place(self.stubs.leave);
        emit!(self:
            STORE(frame!(running.until), UNTIL);
            LOAD(EDX, EAX);
            LOAD_Q(RAX, frame!(member));
        );
        self.save_member();
        emit!(self: LOAD(EAX, EDX););
        PRESERVED.into_iter().rev().for_each(|register| emit!(self: POP(register);));
        emit!(self:
            VZEROUPPER();
            RET();
        );

        let function = self.here();
        PRESERVED.into_iter().for_each(|register| emit!(self: PUSH(register);));
        emit!(self:
            LOAD_Q(FRAME, RDI);
            LOAD_Q(CONSTANTS, frame!(constants));
            LOAD_Q(SITES, frame!(sites));
            LOAD_Q(SHARED, frame!(shared));
            LOAD_Q(RAX, frame!(first_member));
        );
        self.load_member();
        emit!(self: JMP_THROUGH(frame!(loader)););

        let mut loaders = FxHashMap::default();
        let mut loader = |this: &mut Self, registers: Pinned| {
            *loaders.entry(registers).or_insert_with(|| {
                let start = this.here();
                this.move_pinned(registers, true);
                emit!(this: JMP_THROUGH(frame!(target)););
                start
            })
        };
        let (mut entries, mut ahead) = (Vec::new(), WORTH_A_CALL);
        for (pc, op) in self.ops.iter().enumerate().rev() {
            ahead = match op.opcode {
                Opcode::Branch(_) => WORTH_A_CALL,
                _ if are_covered[pc] => ahead + 1,
                _ => 0,
            };
            let (code, live) = (self.assembler.offset_of(self.labels[pc]), self.live_at(pc));
            entries.push(Entry {
                code,
                loader: loader(self, live),
                is_worth_entering: ahead >= WORTH_A_CALL,
                starts_line: pc == 0 || self.analysis.starts_line[pc],
            });
        }
        entries.reverse();
        Generated { function, entries, loader_of_all: loader(self, !0) }
    }
}
