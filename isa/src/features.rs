//! What sets the generations apart. Code asks for a feature by name, and only this file knows which
//! compute capability brought it.

use crate::ComputeCapability;

/// What a chip can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// Stores of less than a word.
    pub byte_stores: bool,
    /// Atomics on 32-bit words of global memory.
    pub global_atomics: bool,
    /// Atomics on 64-bit words of global memory.
    pub wide_global_atomics: bool,
    /// Atomics on 32-bit words of shared memory.
    pub shared_atomics: bool,
    /// Atomics on 64-bit words of shared memory.
    pub wide_shared_atomics: bool,
    /// A warp can vote on a predicate: all, any or uniform.
    pub vote: bool,
    /// Arithmetic in double precision.
    pub doubles: bool,
    /// Denormal singles, fused multiply-adds of singles, and division and roots rounded as asked.
    pub ieee_arithmetic: bool,
    /// The integer multiplier takes 32-bit factors, in place of 24-bit ones.
    pub full_multiply: bool,
    /// A call stack: recursion, indirect calls and branches, `printf`, `malloc` and `assert`.
    pub calls: bool,
    /// Ballot, video instructions, float atomics, counting barriers, system fences, `%clock64`.
    pub ptx2_instructions: bool,
    /// Layered, cube, gathered and mipmapped textures.
    pub layered_textures: bool,
    /// Surfaces: arrays that a kernel can both read and write.
    pub surfaces: bool,

    /// Lanes can read each other's registers. No real board has this or the next four.
    pub shuffles: bool,
    /// Atomic logic, minimum and maximum on 64-bit words.
    pub wide_atomic_logic: bool,
    /// Arithmetic and atomics in half precision.
    pub halves: bool,
    /// Atomic addition of doubles.
    pub double_atomics: bool,
    /// Lanes can find the others that hold the same value.
    pub warp_match: bool,

    /// Addresses of more than 32 bits.
    pub wide_addresses: bool,
    /// One address space holds global, shared and local memory, and the host's pinned memory.
    pub generic_addresses: bool,
    /// Kernels can reach pinned host memory.
    pub mapped_memory: bool,
    /// Global loads go through an L1 cache, which `ld.global.cg` bypasses.
    pub l1_cache: bool,
    /// Arithmetic can read an operand from shared memory, where a kernel's parameters are too.
    pub shared_operands: bool,

    /// Whose machine code the compiler imitates.
    pub instruction_set: InstructionSet,
    /// Predicate registers that a thread has.
    pub predicate_registers: u32,
    /// The register counts past which an SM holds fewer blocks of 128, 256 or 512 threads.
    pub occupancy_steps: &'static [u32],
}

/// A family of machine code. It decides what is a habit of the vendor's assembler or of the encoding
/// more than an ability of the chip: the routines for division, and what is predicated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstructionSet {
    /// G80 to GT200.
    Tesla,
    /// GF100 and its successors.
    Fermi,
    /// The Radeon HD 4000 series.
    R700,
    /// The Radeon HD 5000 series.
    Evergreen,
}

impl InstructionSet {
    pub fn is_radeon(self) -> bool {
        matches!(self, Self::R700 | Self::Evergreen)
    }
}

/// Something that a PTX instruction may need, and be refused for.
///
/// The first two groups are the flags of [`Features`]: those of the real boards, and later ones that
/// a what-if board may have. The last group has no flags, because nothing simulates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    ByteStores,
    GlobalAtomics,
    WideGlobalAtomics,
    SharedAtomics,
    WideSharedAtomics,
    Vote,
    Doubles,
    IeeeArithmetic,
    Calls,
    Ptx2Instructions,
    LayeredTextures,
    Surfaces,

    Shuffle,
    WideAtomicLogic,
    Halves,
    DoubleAtomicAdd,
    WarpMatch,

    SimdVideo,
    MultiSampleTextures,
    GlobalTimer,
    DotProducts,
    Sleep,
    TensorCores,
    Tanh,
    WarpReduction,
    AsynchronousCopies,
    Bfloat16,
}

impl Feature {
    /// The first compute capability that had it.
    pub const fn since(self) -> ComputeCapability {
        use Feature::*;
        let (major, minor) = match self {
            ByteStores => (1, 0),
            GlobalAtomics => (1, 1),
            WideGlobalAtomics | SharedAtomics | Vote => (1, 2),
            Doubles => (1, 3),
            WideSharedAtomics | IeeeArithmetic | Calls | Ptx2Instructions => (2, 0),
            LayeredTextures | Surfaces => (2, 0),
            Shuffle | SimdVideo | MultiSampleTextures | GlobalTimer => (3, 0),
            WideAtomicLogic => (3, 5),
            Halves => (5, 3),
            DoubleAtomicAdd => (6, 0),
            DotProducts => (6, 1),
            WarpMatch | Sleep | TensorCores => (7, 0),
            Tanh => (7, 5),
            WarpReduction | AsynchronousCopies | Bfloat16 => (8, 0),
        };
        ComputeCapability::new(major, minor)
    }
}

impl Features {
    /// Those of NVIDIA's chips with this compute capability.
    pub fn of(capability: ComputeCapability) -> Self {
        let has = |feature: Feature| capability >= feature.since();
        let since = |major: u8, minor: u8| capability >= ComputeCapability::new(major, minor);
        let (instruction_set, predicate_registers, occupancy_steps) = if since(2, 0) {
            (InstructionSet::Fermi, 7, &[20, 24, 32, 36, 42, 50][..])
        } else if since(1, 2) {
            (InstructionSet::Tesla, 4, &[16, 20, 24, 32, 40, 64][..])
        } else {
            (InstructionSet::Tesla, 4, &[10, 12, 16, 20, 32, 64][..])
        };
        Self {
            byte_stores: has(Feature::ByteStores),
            global_atomics: has(Feature::GlobalAtomics),
            wide_global_atomics: has(Feature::WideGlobalAtomics),
            shared_atomics: has(Feature::SharedAtomics),
            wide_shared_atomics: has(Feature::WideSharedAtomics),
            vote: has(Feature::Vote),
            doubles: has(Feature::Doubles),
            ieee_arithmetic: has(Feature::IeeeArithmetic),
            full_multiply: since(2, 0),
            calls: has(Feature::Calls),
            ptx2_instructions: has(Feature::Ptx2Instructions),
            layered_textures: has(Feature::LayeredTextures),
            surfaces: has(Feature::Surfaces),
            shuffles: has(Feature::Shuffle),
            wide_atomic_logic: has(Feature::WideAtomicLogic),
            halves: has(Feature::Halves),
            double_atomics: has(Feature::DoubleAtomicAdd),
            warp_match: has(Feature::WarpMatch),
            wide_addresses: since(2, 0),
            generic_addresses: since(2, 0),
            mapped_memory: since(1, 2),
            l1_cache: since(2, 0),
            shared_operands: !since(2, 0),
            instruction_set,
            predicate_registers,
            occupancy_steps,
        }
    }

    /// Those of a Radeon. It computes the values that a Fermi does. So that CUDA can be tried on it,
    /// Evergreen also keeps Fermi's votes, float atomics and calls, which it never had.
    pub fn of_radeon(instruction_set: InstructionSet) -> Self {
        let is_evergreen = instruction_set == InstructionSet::Evergreen;
        Self {
            byte_stores: is_evergreen,
            global_atomics: is_evergreen,
            wide_global_atomics: false,
            shared_atomics: is_evergreen,
            wide_shared_atomics: false,
            vote: is_evergreen,
            calls: is_evergreen,
            ptx2_instructions: is_evergreen,
            layered_textures: is_evergreen,
            surfaces: is_evergreen,
            wide_addresses: false,
            generic_addresses: false,
            l1_cache: false,
            instruction_set,
            occupancy_steps: &[40, 48, 60, 80, 124],
            ..Self::of(ComputeCapability::new(2, 0))
        }
    }

    /// Whether instructions that need `feature` can run.
    pub fn has(self, feature: Feature) -> bool {
        use Feature::*;
        match feature {
            ByteStores => self.byte_stores,
            GlobalAtomics => self.global_atomics,
            WideGlobalAtomics => self.wide_global_atomics,
            SharedAtomics => self.shared_atomics,
            WideSharedAtomics => self.wide_shared_atomics,
            Vote => self.vote,
            Doubles => self.doubles,
            IeeeArithmetic => self.ieee_arithmetic,
            Calls => self.calls,
            Ptx2Instructions => self.ptx2_instructions,
            LayeredTextures => self.layered_textures,
            Surfaces => self.surfaces,
            Shuffle => self.shuffles,
            WideAtomicLogic => self.wide_atomic_logic,
            Halves => self.halves,
            DoubleAtomicAdd => self.double_atomics,
            WarpMatch => self.warp_match,
            SimdVideo | MultiSampleTextures | GlobalTimer | DotProducts | Sleep | TensorCores
            | Tanh | WarpReduction | AsynchronousCopies | Bfloat16 => false,
        }
    }
}
