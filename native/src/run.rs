//! Maps a kernel's code into memory, and calls it.
#![allow(unsafe_code)]

use crate::frame::{Frame, PATHS, Writes};
use crate::generator::{self, Generated};
use crate::sites::Sites;
use crate::store_log::StoreLog;
use fermisim_isa::machine::{Kernel, Operand};
use fermisim_warp::{Lanes, Level, LocalMemory, Path, ReconvergenceStack, Registers};
use memmap2::{Mmap, MmapMut};

/// Why the code has returned.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Halt {
    /// It cannot run the warp's next operation.
    Stopped,
    /// It has jumped, after as many instructions as it was allowed.
    Yielded,
    /// The warp's last lane has exited.
    Finished,
}

pub struct WarpState<'a> {
    pub registers: &'a mut Registers,
    pub stack: &'a mut ReconvergenceStack,
    pub local: &'a mut LocalMemory,
    pub writes: &'a mut Writes,
}

/// All else that a warp can reach.
pub struct Surroundings<'a> {
    /// The vectors of the kernel's constants, and then those of `%tid`.
    pub constants: &'a [Lanes],
    pub shared: &'a mut [u8],
    pub constant_memory: &'a [u8],
    pub parameters: &'a [u8],
    pub sites: &'a mut Sites,
    /// For each operation, how many more times it may access memory before the code stops there.
    pub countdowns: &'a mut [u32],
    pub log: &'a mut StoreLog,
}

pub struct NativeKernel {
    code: Mmap,
    generated: Generated,
    /// The address of each operation's code.
    targets: Vec<usize>,
    /// How many registers, constants and countdowns the code reads.
    registers: usize,
    constants: usize,
    countdowns: usize,
}

impl NativeKernel {
    /// `constants` are the operands that are not registers, in the order of their vectors. `None` if
    /// `level` is not AVX-512, or if the system lets no code be made.
    pub fn new(
        kernel: &Kernel,
        constants: &[Operand],
        counts_down: bool,
        level: Level,
    ) -> Option<Self> {
        if !level.has_avx512() {
            return None;
        }
        let (bytes, generated) = generator::generate(kernel, constants, counts_down);
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        let code = code.make_exec().ok()?;
        Some(Self {
            targets: generated
                .entries
                .iter()
                .map(|entry| code.as_ptr().addr() + entry.code)
                .collect(),
            code,
            generated,
            // The register past the kernel's own holds an operand from shared memory.
            registers: kernel.registers as usize + 1,
            constants: constants.len(),
            countdowns: if counts_down { kernel.ops.len() } else { 0 },
        })
    }

    /// Whether it gets far enough with a warp that has this `stack` to be worth a call.
    #[inline(always)]
    pub fn is_worth_running(&self, stack: &ReconvergenceStack) -> bool {
        self.generated.entries[stack.running.pc as usize].is_worth_entering
            && stack.depth() <= PATHS
    }

    /// Runs such a warp until it stops, or jumps after `allowed` instructions. Returns how many it ran.
    #[inline(always)]
    pub fn run(
        &self,
        frame: &mut Frame,
        warp: WarpState<'_>,
        around: Surroundings<'_>,
        allowed: u32,
    ) -> (u32, Halt) {
        let WarpState { registers, stack, local, writes } = warp;
        let Surroundings { constants, shared, constant_memory, parameters, sites, countdowns, log } =
            around;
        let (path, start, room) = (stack.running, self.code.as_ptr().addr(), log.room());
        assert!(
            sites.lengths[0] <= shared.len()
                && sites.lengths[1] <= constant_memory.len()
                && sites.lengths[2] <= parameters.len()
                && sites.each.len() > self.targets.len()
        );
        let indices = &constants[registers.thread_indices as usize..][..3];
        (frame.constants, frame.thread_indices) =
            (address(&constants[..self.constants]), address(indices));
        frame.block_index = registers.block_index;
        let (words, predicates) = registers.storage_mut();
        (frame.registers, frame.predicates) =
            (address_mut(&mut words[..self.registers]), address_mut(predicates));
        (frame.constant_memory, frame.parameters) = (address(constant_memory), address(parameters));
        (frame.shared, frame.countdowns) =
            (address_mut(shared), address_mut(&mut countdowns[..self.countdowns]));
        (frame.local_page_count, frame.local_pages) =
            (local.pages_mut().len(), address_mut(local.pages_mut()));
        (frame.log, frame.log_end, frame.last_rows) =
            (room.start, room.end, address(&frame.no_rows));
        (frame.running, frame.writes) = (path, *writes);
        frame.clock = -i64::from(allowed) - i64::from(path.pc);
        frame.shapes.iter_mut().for_each(|shape| shape.is_known = 0);

        // Lanes that wait may need any register.
        let mut loader = self.generated.entries[path.pc as usize].loader;
        frame.depth = size_of_val(stack.waiting());
        if frame.depth > 0 {
            assert!(stack.waiting().iter().all(|path| (path.pc as usize) < self.targets.len()));
            frame.waiting[..stack.depth()].copy_from_slice(stack.waiting());
            loader = self.generated.loader_of_all;
        }
        (frame.loader, frame.target) = (start + loader, self.targets[path.pc as usize]);
        sites.arrive(path.pc, path.lanes.lanes(), 1);
        (frame.targets, frame.sites) = (address(&self.targets), address_mut(&mut sites.each));

        // SAFETY: `new` found AVX-512 on this processor, and mapped a function of this type there. It
        // reaches only what has just been borrowed, within the lengths that have been checked, and
        // the windows that `sites` were promised to be good.
        let halt = unsafe {
            let function = self.code.as_ptr().add(self.generated.function);
            std::mem::transmute::<*const u8, Function>(function)(frame)
        };

        log.extend(frame.log - room.start);
        (stack.running, writes.own) = (frame.running, frame.writes.own);
        stack.set_waiting(&frame.waiting[..frame.depth / size_of::<Path>()]);
        let ran = (frame.clock + i64::from(stack.running.pc) + i64::from(allowed)) as u32;
        if halt != Halt::Finished {
            sites.arrive(stack.running.pc, stack.running.lanes.lanes(), -1);
            // It may have jumped to where its path ends.
            stack.advance(0);
        }
        (ran, halt)
    }
}

#[cfg(target_arch = "x86_64")]
type Function = unsafe extern "sysv64" fn(&mut Frame) -> Halt;
#[cfg(not(target_arch = "x86_64"))]
type Function = unsafe extern "C" fn(&mut Frame) -> Halt;

#[inline(always)]
fn address<T>(items: &[T]) -> usize {
    items.as_ptr().expose_provenance()
}

#[inline(always)]
fn address_mut<T>(items: &mut [T]) -> usize {
    items.as_mut_ptr().expose_provenance()
}
