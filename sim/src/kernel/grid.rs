//! A launch as the SMs see it, once the device has accepted it.

use super::bindings::Bindings;
use super::code::Code;
use super::compiled::Kernel;
use crate::base::{Dim3, Error, Result, Watch};
use crate::device::{BlockResources, Occupancy};
use crate::memory::GlobalMemory;
use crate::trace::Tracing;
use fermisim_isa::machine::{Operand, Origin, Space, Uniform};
use fermisim_warp::{LaneMask, Lanes, WARP_SIZE};
use std::sync::Arc;

pub struct Grid {
    pub kernel: Kernel,
    pub code: Arc<Code>,
    pub grid: Dim3,
    pub block: Dim3,
    pub work_dimensions: u32,
    pub global_offset: [u32; 3],
    /// Where a cooperative launch keeps its barrier. Others have zero.
    pub barrier: u64,
    pub resources: BlockResources,
    pub occupancy: Occupancy,
    /// The memory that a block, and a thread, can address.
    pub shared_bytes: u32,
    pub local_bytes: u32,
    pub l1_bytes: u32,
    pub parameters: Vec<u8>,
    pub textures: Arc<Bindings>,
    pub constant_buffers: Vec<ConstantBuffer>,
    /// Its number among the GPU's launches.
    pub number: u32,
    /// If not, it runs for its values alone.
    pub is_timed: bool,
    pub tracing: Tracing,
    pub watch: Watch,
    /// Whether its warps may run ahead. A recording, or a listing, needs each operation in its turn.
    pub runs_ahead: bool,
    /// Where the driver's `printf` and `malloc` start in the PTX.
    pub first_service_line: Option<u32>,
    /// These two are filled in when the launch's turn comes.
    pub constant_memory: Vec<u8>,
    /// The code's constants, then `%tid` for each warp of a block.
    pub constants: Vec<Lanes>,
    /// If races are checked, this is too: for each operation, whether the checker must see it.
    pub watched: Vec<bool>,
}

/// Bytes that are copied into constant memory when the launch starts.
#[derive(Clone, Debug)]
pub struct ConstantBuffer {
    pub source: ConstantSource,
    /// Where they go in constant memory.
    pub offset: u64,
}

#[derive(Clone, Debug)]
pub enum ConstantSource {
    Memory { address: u64, bytes: u64 },
    Bytes(Arc<[u8]>),
}

impl Grid {
    /// Takes constant memory and remote texels as they are now, and lays out the operands that all
    /// warps share.
    pub fn prepare(&mut self, memory: &mut GlobalMemory) -> Result<()> {
        let module = &self.kernel.module.0;
        if module.constants != 0 {
            self.constant_memory =
                memory.range(module.constants, module.parsed.constant_bytes().into())?.to_vec();
        }
        for buffer in &self.constant_buffers {
            let bytes = match buffer.source {
                ConstantSource::Memory { address, bytes } => &*memory.range(address, bytes)?,
                ConstantSource::Bytes(ref bytes) => bytes,
            };
            let place = buffer.offset as usize..buffer.offset as usize + bytes.len();
            self.constant_memory.resize(place.end.max(self.constant_memory.len()), 0);
            self.constant_memory[place].copy_from_slice(bytes);
        }
        for texture in self.textures.bound() {
            // One whose memory has been freed is a fault only if the kernel reads it.
            let start = texture.pointer.address();
            _ = memory.refresh(start, texture.bytes());
            memory.note_all_touched(start..start.saturating_add(texture.bytes()));
        }
        self.constants = self
            .code
            .constants
            .iter()
            .map(|&operand| Lanes::splat(self.value_of(operand)))
            .collect();
        let indices = |warp: u8| {
            [0, 1, 2].map(|axis| Lanes::from_fn(|lane| self.thread_index(warp, lane)[axis]))
        };
        let indices: Vec<Lanes> = (0..self.warps_per_block() as u8).flat_map(indices).collect();
        self.constants.extend(indices);
        Ok(())
    }

    /// The value of an operand that is no register.
    pub fn value_of(&self, operand: Operand) -> u32 {
        let Operand::Uniform(uniform) = operand else {
            return operand.imm().unwrap_or_default();
        };
        let (module, compiled) = (&self.kernel.module.0, &self.code.compiled);
        let word = |bytes: &[u8], offset: u32| {
            let word = bytes[offset as usize..].first_chunk();
            u32::from_le_bytes(*word.expect("the compiler makes operands only of words that exist"))
        };
        match uniform {
            Uniform::Param(offset) => word(&self.parameters, offset),
            Uniform::Const(offset) => word(&self.constant_memory, offset),
            Uniform::BlockSize(axis) => self.block.0[usize::from(axis)],
            Uniform::GridSize(axis) => self.grid.0[usize::from(axis)],
            Uniform::SymbolLow(symbol) => module.addresses[symbol as usize] as u32,
            Uniform::SymbolHigh(symbol) => (module.addresses[symbol as usize] >> 32) as u32,
            Uniform::DynamicSharedBase => compiled.static_shared_bytes,
            Uniform::DynamicSharedBytes => self.shared_bytes - compiled.static_shared_bytes,
            Uniform::GridId => self.number + 1,
            Uniform::WorkDimensions => self.work_dimensions,
            Uniform::GlobalOffset(axis) => self.global_offset[usize::from(axis)],
            Uniform::GridBarrier { high } => (self.barrier >> (32 * u32::from(high))) as u32,
            Uniform::SmCount => module.device.sms,
            Uniform::WarpsPerSm => module.device.max_warps,
        }
    }

    /// The start of the allocation that `low` points into, if it is the low word of a pointer.
    pub fn pointee(&self, low: Uniform, memory: &GlobalMemory) -> Option<u64> {
        let high = match low {
            Uniform::Param(at) if at as usize + 8 <= self.parameters.len() => {
                Uniform::Param(at + 4)
            }
            Uniform::Const(at) if at as usize + 8 <= self.constant_memory.len() => {
                Uniform::Const(at + 4)
            }
            Uniform::SymbolLow(symbol) => Uniform::SymbolHigh(symbol),
            _ => return None,
        };
        let [low, high] = [low, high].map(|word| u64::from(self.value_of(Operand::Uniform(word))));
        // In 32-bit code a pointer has no high word.
        Some(memory.allocation_at(high << 32 | low).or_else(|| memory.allocation_at(low))?.0)
    }

    /// Whether operation `pc` is in the driver's `printf` or `malloc`.
    pub fn is_in_service(&self, pc: u32) -> bool {
        self.first_service_line.is_some_and(|first| self.origin(pc).position.line >= first)
    }

    /// Where a warp's `%tid` starts among the constants.
    pub fn thread_indices(&self, warp: u32) -> u32 {
        self.code.constants.len() as u32 + 3 * warp
    }

    /// The `%tid` of a lane, in the warp that has this number in its block.
    pub fn thread_index(&self, warp: u8, lane: usize) -> [u32; 3] {
        self.block.position((WARP_SIZE * usize::from(warp) + lane) as u64)
    }

    /// The lanes of that warp that hold threads. A block's last warp may not be full.
    #[inline(always)]
    pub fn lanes_of(&self, warp: u8) -> LaneMask {
        let before = (WARP_SIZE * usize::from(warp)) as u32;
        LaneMask::range(0, (self.resources.threads - before).min(WARP_SIZE as u32))
    }

    /// A block's shared memory, with the bytes that rounding its size up adds.
    pub fn padded_shared_bytes(&self) -> u64 {
        let added = self.occupancy.shared_bytes_per_block - u64::from(self.resources.shared_bytes);
        u64::from(self.shared_bytes) + added
    }

    /// Constant memory, or else the parameters.
    #[inline(always)]
    pub fn read_only(&self, space: Space) -> &[u8] {
        if space == Space::Const { &self.constant_memory } else { &self.parameters }
    }

    pub fn warps_per_block(&self) -> u32 {
        self.resources.threads.div_ceil(WARP_SIZE as u32)
    }

    pub fn origin(&self, pc: u32) -> Origin {
        self.code.compiled.ops[pc as usize].origin
    }

    /// The name of the texture or surface that `handle` stands for, if it stands for one.
    pub fn reference_name(&self, handle: u32) -> Option<String> {
        self.kernel.module.reference_name(handle)
    }

    /// Points `error` at the PTX of operation `pc`.
    pub fn locate(&self, error: Error, pc: u32) -> Error {
        self.kernel
            .module
            .0
            .source
            .locate(error.compiled_from(self.kernel.source_line(pc)), self.origin(pc).position)
    }
}
