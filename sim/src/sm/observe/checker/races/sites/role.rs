//! What an access to global memory is for, and which pairs of accesses do harm when nothing orders them.

use super::flow::{Facts, TESTED};
use fermisim_isa::alu::AtomicOp;
use fermisim_isa::machine::{Caching, Opcode};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// A load whose value goes into a result.
    Load,
    /// A load whose value is only compared, or is the first guess of a loop around `atomicCAS`.
    Test,
    /// A `volatile` load, or an atomic that changes nothing, whose value is compared: the thread is
    /// watching a flag.
    Poll,
    Store,
    /// A store that may raise a flag: it is `volatile`, or its value is the same for the whole launch.
    Signal,
    /// A store of such a value after a test, as in `if (!seen[v]) seen[v] = 1`.
    Mark,
    /// An atomic that adds, and whose result is not compared.
    Count,
    /// Any other atomic, such as a maximum. A thread may well test first whether it is needed.
    Update,
    /// An atomic that is compared, in a kernel with a fence: it may be watching a flag.
    Await,
    /// An `atomicCAS` or `atomicExch` that is compared: it may be taking a lock.
    Lock,
}

use Role::*;

impl Role {
    pub fn of(opcode: Opcode, facts: &Facts, has_fence: bool) -> Self {
        use AtomicOp::*;
        // Beside a fence, to go past L1 is as good as `volatile`.
        let is_volatile = opcode.access().is_some_and(|access| {
            access.caching == Caching::Volatile || (access.caching == Caching::SkipL1 && has_fence)
        });
        let (is_tested, is_constant) = (facts.uses & TESTED != 0, facts.constant.is_some());
        match opcode {
            Opcode::Store(_) if is_constant && facts.follows_test => Mark,
            Opcode::Store(_) if is_constant || is_volatile => Signal,
            Opcode::Store(_) => Store,
            Opcode::Atomic(_, Add | AddFloat | Or | Xor) if is_tested && facts.is_zero => Poll,
            Opcode::Atomic(_, Cas | Exch) if is_tested => Lock,
            Opcode::Atomic(..) if is_tested && has_fence => Await,
            Opcode::Atomic(_, Add | AddFloat | AddDouble | AddHalves | Inc | Dec) if !is_tested => {
                Count
            }
            Opcode::Atomic(..) => Update,
            _ if is_volatile && is_tested => Poll,
            _ if facts.is_test() => Test,
            _ => Load,
        }
    }

    #[inline(always)]
    pub fn is_load(self) -> bool {
        matches!(self, Load | Test | Poll)
    }

    #[inline(always)]
    pub fn is_store(self) -> bool {
        matches!(self, Store | Signal | Mark)
    }

    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        matches!(self, Count | Update | Await | Lock)
    }

    #[inline(always)]
    pub fn may_signal(self) -> bool {
        matches!(self, Signal | Mark)
    }

    /// Whether the two race if they touch the same byte and nothing orders them.
    #[inline(always)]
    pub fn conflicts_with(self, other: Self) -> bool {
        !self.tolerates(other) && !other.tolerates(self)
    }

    #[inline(always)]
    fn tolerates(self, other: Self) -> bool {
        match self {
            Poll => true,
            Load => other.is_load(),
            Test => matches!(other, Test | Mark | Update | Await | Lock),
            Count | Update => other.is_atomic(),
            Await | Lock => other.is_atomic() || other.may_signal(),
            Store | Signal | Mark => false,
        }
    }

    /// As messages name such an access, and what it does.
    pub fn noun_and_verb(self) -> (&'static str, &'static str) {
        match self {
            Load | Test | Poll => ("load", "reads"),
            Store | Signal | Mark => ("store", "writes"),
            Count | Update | Await | Lock => ("atomic", "does an atomic"),
        }
    }
}
