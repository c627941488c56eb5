//! The machine program: a flat array of operations on 32-bit registers.
//!
//! The compiler's passes use the same types with virtual registers and block numbers. A 64-bit
//! value is two operands, low word first.

use crate::alu::{Alu, AtomicOp, Shuffle};
use crate::texture::Texture;
use crate::vliw::Packing;
use crate::{ComputeCapability, Position, Type};
use smallvec::SmallVec;

/// A register. After allocation the first [`Reg::PREDICATES`] numbers are the predicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

impl Reg {
    pub const PREDICATES: u32 = 8;

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Imm(u32),
    Uniform(Uniform),
}

impl Operand {
    pub const ZERO: Self = Self::Imm(0);

    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn imm(self) -> Option<u32> {
        match self {
            Self::Imm(value) => Some(value),
            _ => None,
        }
    }
}

/// A word that is the same for every thread of a launch, and that an instruction reads in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uniform {
    /// The word at this byte offset of the kernel's parameters.
    Param(u32),
    /// The word at this byte offset of constant memory.
    Const(u32),
    BlockSize(u8),
    GridSize(u8),
    /// The low word of the address of the module's `n`th symbol.
    SymbolLow(u32),
    SymbolHigh(u32),
    /// The offset in shared memory where the launch's dynamic bytes start.
    DynamicSharedBase,
    DynamicSharedBytes,
    GridId,
    /// How many dimensions an OpenCL launch has.
    WorkDimensions,
    /// The global ID of its first work-item, along an axis.
    GlobalOffset(u8),
    /// A word of the address where a cooperative launch keeps its barrier. Other launches have zero.
    GridBarrier {
        high: bool,
    },
    SmCount,
    WarpsPerSm,
}

/// A register that the hardware sets for each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    Thread(u8),
    Block(u8),
    Lane,
    Warp,
    Sm,
    Clock,
    /// The local address of the running function's frame.
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Shared,
    Local,
    Const,
    Param,
    /// Decided for each lane by its address.
    Generic,
    /// Local memory, counted from the running function's frame.
    Frame,
    /// Local memory, counted from the next callee's frame. Linking turns it into `Frame`.
    Outgoing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caching {
    Default,
    /// Cached in L2 alone.
    SkipL1,
    /// Skips L1, and is neither moved nor removed by the compiler.
    Volatile,
}

/// What a memory operation touches. Its first sources are the address, the rest are data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// Bytes for each thread: 1, 2, 4, 8 or 16.
    pub bytes: u8,
    /// Whether a load of less than a word extends its sign.
    pub signed: bool,
    pub caching: Caching,
    /// Whether the address has a second, high word.
    pub wide_address: bool,
    pub offset: i32,
}

impl Access {
    /// An access to the word at `offset` of `space`.
    pub fn word(space: Space, offset: u32) -> Self {
        let (signed, wide_address) = (false, false);
        Self {
            space,
            bytes: 4,
            signed,
            caching: Caching::Default,
            wide_address,
            offset: offset as i32,
        }
    }

    pub fn address_words(self) -> usize {
        1 + usize::from(self.wide_address)
    }
}

/// How many barriers a block has.
pub const BARRIERS: usize = 16;

/// Sources are the barrier's number, its thread count (zero for all) and, to reduce, a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barrier {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}

/// Sources are the predicate and the mask of the lanes that take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
}

/// How the lanes of a warp see each other's registers. The first source is the mask of the lanes
/// that take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exchange {
    /// Then come the value, and the two operands of [`Shuffle::source`].
    Shuffle(Shuffle),
    /// Then come the two words of a value. The result is the lanes that hold the same.
    MatchAny,
    /// Likewise, but the result is zero unless all do.
    MatchAll,
    /// `__syncwarp`. Lanes run in lockstep, so it only asks that they are together.
    Sync,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub target: u32,
    /// Where lanes that diverge here reconverge. `None` if that is no sooner than they would
    /// anyway.
    pub reconverge: Option<u32>,
    /// The compiler inverted the condition, so the path that the PTX calls taken falls through.
    pub inverted: bool,
}

/// The kind of execution unit that an operation needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Float arithmetic, integer addition, logic.
    Simple,
    /// Single-precision multiplication, which cc 1.x can also send to the SFUs.
    Multiply,
    /// Integer multiplication, shifts, comparisons and conversions: half rate on Fermi.
    Integer,
    Transcendental,
    Double,
    Memory,
    /// Shuffles and matches, which pass through the crossbar of shared memory.
    Crossbar,
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Alu(Alu),
    /// One instruction of a routine such as division. It has a cost but no result: the
    /// routine's last operation computes the value.
    Step(Class),
    Special(Special),
    /// Arithmetic that reads one operand from shared memory; the number says which. The first
    /// source of the operation is the address, and the sources of the arithmetic follow.
    SharedOperand(Access, Alu, u8),
    Load(Access),
    Store(Access),
    Atomic(Access, AtomicOp),
    Texture(Texture),
    Vote(Vote),
    Exchange(Exchange),
    Barrier(Barrier),
    Fence {
        device_wide: bool,
    },
    Branch(Branch),
    /// With no `target`, the source holds each lane's function pointer.
    Call {
        target: Option<u32>,
        caller_frame: u32,
    },
    Return,
    Exit,
    Trap,
    /// Takes an issue slot and does nothing: a prefetch hint or a profiler event.
    Nop,
}

impl Opcode {
    pub fn class(self) -> Class {
        match self {
            Self::Alu(alu) => alu.class(),
            Self::Step(class) => class,
            Self::Special(_) | Self::Vote(_) | Self::Nop => Class::Simple,
            Self::Exchange(Exchange::Sync) => Class::Simple,
            Self::Exchange(_) => Class::Crossbar,
            Self::Load(_) | Self::Store(_) | Self::Atomic(..) => Class::Memory,
            Self::SharedOperand(..) => Class::Memory,
            Self::Texture(texture) => texture.class(),
            _ => Class::Control,
        }
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(access, _) => Some(access),
            Self::SharedOperand(access, ..) => Some(access),
            _ => None,
        }
    }

    pub fn reads_texels(self) -> bool {
        matches!(self, Self::Texture(texture) if texture.reads_texels())
    }

    pub(crate) fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(access, _) => Some(access),
            _ => None,
        }
    }

    /// Whether the operation matters even when nothing reads its results.
    pub(crate) fn has_effect(self) -> bool {
        match self {
            Self::Alu(_) | Self::Step(_) | Self::Special(_) | Self::Vote(_) => false,
            Self::Load(access) | Self::SharedOperand(access, ..) => {
                access.caching == Caching::Volatile
            }
            Self::Exchange(exchange) => exchange == Exchange::Sync,
            Self::Texture(texture) => matches!(texture, Texture::Unsupported(_)),
            _ => true,
        }
    }

    pub(crate) fn ends_block(self) -> bool {
        matches!(self, Self::Branch(_) | Self::Return | Self::Exit | Self::Trap)
    }
}

/// The predicate that a lane must have set (or, if `negated`, clear) to take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub predicate: Reg,
    pub negated: bool,
}

/// The PTX instruction that an operation came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub position: Position,
    /// The file number and line in the source.
    pub source: Option<(u32, u32)>,
    /// The column there. In a function that describes its variables, the number of a scope.
    pub column: u32,
    /// Whether the operation only serves that line, and may run far from the rest of it.
    pub is_aside: bool,
    /// The instruction's number in the kernel, counted with calls inlined. It is the same for every
    /// generation, so traces name instructions by it.
    pub instance: u32,
    /// The `instance` of the branch that the operation's guard has replaced.
    pub predicated_for: Option<u32>,
}

impl Origin {
    /// Takes the line of `lender`, if it has none of its own.
    pub(crate) fn borrow_line(&mut self, lender: Self) {
        if self.source.is_none() && lender.source.is_some() {
            (self.source, self.column, self.is_aside) = (lender.source, lender.column, true);
        }
    }

    /// The origin of something that the compiler adds, or repeats elsewhere, for this instruction.
    pub(crate) fn aside(self) -> Self {
        Self { is_aside: true, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Op {
    pub opcode: Opcode,
    pub guard: Option<Guard>,
    pub dst: SmallVec<[Reg; 4]>,
    pub src: SmallVec<[Operand; 4]>,
    pub origin: Origin,
    /// Its number when registers were allocated, if the kernel is compiled for a debugger.
    pub serial: Option<u32>,
}

impl Op {
    pub(crate) fn new(opcode: Opcode, dst: &[Reg], src: &[Operand], origin: Origin) -> Self {
        Self { opcode, guard: None, dst: dst.into(), src: src.into(), origin, serial: None }
    }

    pub(crate) fn guarded(mut self, guard: Option<Guard>) -> Self {
        self.guard = guard;
        self
    }

    /// Every register that the operation reads, its guard included.
    pub fn reads(&self) -> impl Iterator<Item = Reg> + '_ {
        self.src.iter().filter_map(|src| src.reg()).chain(self.guard.map(|guard| guard.predicate))
    }

    pub(crate) fn rename_reads(&mut self, mut rename: impl FnMut(Reg) -> Reg) {
        for src in &mut self.src {
            if let Operand::Reg(reg) = src {
                *reg = rename(*reg);
            }
        }
        if let Some(guard) = &mut self.guard {
            guard.predicate = rename(guard.predicate);
        }
    }

    /// The load and the arithmetic that an [`Opcode::SharedOperand`] does, which pass the word
    /// in `latch`.
    pub fn split_shared_operand(&self, latch: Reg) -> Option<[Self; 2]> {
        let Opcode::SharedOperand(access, alu, position) = self.opcode else { return None };
        let mut arithmetic = Self::new(Opcode::Alu(alu), &self.dst, &self.src[1..], self.origin);
        arithmetic.src[usize::from(position)] = Operand::Reg(latch);
        Some([Self::new(Opcode::Load(access), &[latch], &self.src[..1], self.origin), arithmetic])
    }

    /// The barrier's number, if this is a plain `__syncthreads`.
    pub fn block_barrier(&self) -> Option<u8> {
        let is_plain = self.opcode == Opcode::Barrier(Barrier::Sync)
            && self.dst.is_empty()
            && self.src.iter().skip(1).all(|&operand| operand == Operand::ZERO);
        let number: u8 = self.src.first()?.imm()?.try_into().ok()?;
        (is_plain && usize::from(number) < BARRIERS).then_some(number)
    }

    /// The destination and source, if the operation is a plain copy.
    pub(crate) fn as_copy(&self) -> Option<(Reg, Operand)> {
        matches!(self.opcode, Opcode::Alu(Alu::Mov | Alu::COPY_PREDICATE))
            .then(|| (self.dst[0], self.src[0]))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    /// `None` for a structure or array passed by value.
    pub scalar: Option<Type>,
    /// The space that the parameter points into, if that is shared or constant memory. Only OpenCL
    /// kernels take such pointers.
    pub points_to: Option<Space>,
    pub offset: u32,
    pub bytes: u32,
}

/// A function that was not inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    pub name: String,
    /// The value of a pointer to it.
    pub address: u32,
    pub entry: u32,
}

/// A variable of fixed size in shared memory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedVariable {
    pub offset: u32,
    pub bytes: u32,
    pub name: String,
}

/// One kernel, compiled for one generation.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub name: String,
    pub position: Position,
    /// The lowest capability that has every feature it uses.
    pub needs: ComputeCapability,
    pub ops: Vec<Op>,
    /// How many instructions the real machine code would have. That differs from the length of
    /// `ops`, which repeats a subroutine's usual path at every call: this counts each subroutine
    /// once and whole, and leaves out the driver's `printf` and `malloc`.
    pub instructions: u32,
    pub callees: Vec<Callee>,
    /// Its clauses and bundles, if it is for a Radeon.
    pub packing: Option<Packing>,
    /// Whether the kernel only lists the instructions that a trace holds. It then has no control
    /// flow of its own, and a warp may go from any instruction to any other.
    pub is_listing: bool,
    pub parameters: Vec<Parameter>,
    pub parameter_bytes: u32,
    pub registers: u32,
    /// Bytes of shared variables, padded to the alignment of the dynamic part.
    pub static_shared_bytes: u32,
    /// In order of offset.
    pub shared_variables: Vec<SharedVariable>,
    /// Shared bytes that a block occupies: on cc 1.x its parameters count too.
    pub shared_bytes: u32,
    /// The kernel's own frame: local variables and spills.
    pub local_bytes: u32,
    /// The largest frame of a callee, with the arguments that it passes on.
    pub callee_frame_bytes: u32,
    pub spill_bytes: u32,
    /// From `.maxntid`.
    pub max_threads: Option<u32>,
    /// From `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// Its first instruction on doubles, if it computes them as singles.
    pub first_demotion: Option<Position>,
}
