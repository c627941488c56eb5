//! Maps a kernel's code into memory, and calls it.
#![allow(unsafe_code)]

use crate::access_log::AccessLog;
use crate::crew::{END, Member};
use crate::frame::{Frame, PATHS, Writes};
use crate::generator::{self, Generated};
use crate::sites::Sites;
use crate::store_log::StoreLog;
use fermisim_isa::machine::{Kernel, Operand};
use fermisim_warp::{LaneMask, Lanes, Level, NEVER, Path, ReconvergenceStack};
use memmap2::{Mmap, MmapMut};
use std::cmp::Ordering;

/// Why the code has returned.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Halt {
    /// It cannot run the warp's next operation.
    Stopped,
    /// It has jumped or passed a barrier, and has no credit left.
    Yielded,
    /// The warp's last lane has exited.
    Finished,
}

/// How a run has ended.
pub struct Ending {
    /// The member that was running. Those before it have finished, or stand before one barrier.
    pub member: usize,
    pub halt: Halt,
    /// How many barriers all have passed.
    pub barriers: u32,
    pub have_all_finished: bool,
}

impl Ending {
    /// Moves the members' stacks to where the code has left them. That can be spared if all have finished.
    #[inline(always)]
    pub fn settle(&self, frame: &Frame, members: &mut [Member<'_>], sites: &mut Sites) {
        let Self { member: running, halt, .. } = *self;
        for (number, member) in members.iter_mut().enumerate() {
            let path = &mut member.stack.running;
            (path.pc, path.lanes) = match number.cmp(&running) {
                Ordering::Less if frame.goal == END => (0, LaneMask::NONE),
                Ordering::Less => (frame.goal, member.lanes),
                Ordering::Equal => (alone(&frame.running.pc), member.lanes),
                Ordering::Greater => (frame.start, member.lanes),
            };
            member.clock += i64::from(path.pc);
            if !path.lanes.is_empty() {
                sites.arrive(path.pc, -1, -i64::from(path.lanes.lanes()));
            }
        }
        if halt != Halt::Finished {
            let stack = &mut *members[running].stack;
            let Path { until, frame: local, callers, .. } = &frame.running;
            stack.running =
                Path { until: alone(until), frame: *local, callers: *callers, ..stack.running };
            stack.set_waiting(&frame.waiting[..frame.depth / size_of::<Path>()]);
            // It may have jumped to where its path ends.
            stack.advance(0);
        } else {
            members[running].stack.set_waiting(&[]);
        }
    }
}

/// All else that a warp can reach.
pub struct Surroundings<'a> {
    /// The vectors of the kernel's constants.
    pub constants: &'a [Lanes],
    pub block_index: [u32; 3],
    /// What the block's warps have written.
    pub writes: &'a mut Writes,
    pub shared: &'a mut [u8],
    pub constant_memory: &'a [u8],
    pub parameters: &'a [u8],
    pub sites: &'a mut Sites,
    /// For each operation, how many more times it may access memory before the code stops there.
    pub countdowns: &'a mut [u32],
    pub log: &'a mut StoreLog,
    pub access_log: &'a mut AccessLog,
}

/// What the code must do for those who watch it.
#[derive(Clone, Copy)]
pub struct Observed {
    /// Stop at an access whose countdown has run out.
    pub counts_down: bool,
    /// Log accesses, and stop at a barrier that some lanes have missed.
    pub is_checked: bool,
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
        observed: Observed,
        level: Level,
    ) -> Option<Self> {
        if !level.has_avx512() {
            return None;
        }
        let (bytes, generated) = generator::generate(kernel, constants, observed);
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
            countdowns: if observed.counts_down { kernel.ops.len() } else { 0 },
        })
    }

    /// Whether it gets far enough with a warp that has this `stack` to be worth a call.
    #[inline(always)]
    pub fn is_worth_running(&self, stack: &ReconvergenceStack) -> bool {
        self.generated.entries[stack.running.pc as usize].is_worth_entering
            && stack.depth() <= PATHS
    }

    /// Whether a warp with this `stack` can be in a crew whose warps all stand at `pc`.
    #[inline(always)]
    pub fn can_join_crew(&self, stack: &ReconvergenceStack, pc: u32) -> bool {
        let Path { until, frame, .. } = stack.running;
        stack.running.pc == pc
            && (stack.depth(), until, frame) == (0, NEVER, 0)
            && self.generated.entries[pc as usize].starts_line
    }

    /// Runs one warp that is worth it, or, if `is_crew`, all warps of a block, each with credit left.
    /// Their stacks stay as they are until [`Ending::settle`].
    #[inline(always)]
    pub fn run(
        &self,
        frame: &mut Frame,
        members: &mut [Member<'_>],
        is_crew: bool,
        mut around: Surroundings<'_>,
    ) -> Ending {
        let log_start = self.surround(frame, &mut around);
        let accesses = around.access_log.room();
        (frame.access_log, frame.access_log_end) = (accesses.start, accesses.end);
        self.set_start(frame, members[0].stack);
        let mut lanes = 0;
        for member in &*members {
            assert!(member.register_count >= self.registers);
            lanes += member.lanes.lanes();
        }
        around.sites.arrive(frame.start, members.len() as i64, lanes.into());
        frame.sites = address_mut(&mut around.sites.each);
        frame.first_member = address_mut(members);
        frame.last_member = frame.first_member + size_of_val(&members[1..]);
        (frame.is_crew, frame.barriers) = (is_crew.into(), 0);

        // SAFETY: `new` found AVX-512 on this processor, and mapped a function of this type there. It
        // reaches only what has been borrowed, within the lengths that have been checked, and the
        // windows that the sites were promised to be good.
        let halt = unsafe {
            let function = self.code.as_ptr().add(self.generated.function);
            std::mem::transmute::<*const u8, Function>(function)(frame)
        };

        around.log.extend(frame.log - log_start);
        around.access_log.fill(frame.access_log - accesses.start, frame.first_member);
        (around.writes.visible, around.writes.volatile) =
            (alone(&frame.writes.visible), alone(&frame.writes.volatile));
        let running = (frame.member - frame.first_member) / size_of::<Member>();
        let have_all_finished = halt == Halt::Finished
            && running + 1 == members.len()
            && (running == 0 || frame.goal == END);
        Ending { member: running, halt, barriers: frame.barriers, have_all_finished }
    }

    /// Tells the code where everything lies. Returns the address of the log's next record.
    #[inline(always)]
    fn surround(&self, frame: &mut Frame, around: &mut Surroundings<'_>) -> usize {
        let Surroundings { shared, constant_memory, parameters, sites, .. } = around;
        assert!(
            sites.lengths[0] <= shared.len()
                && sites.lengths[1] <= constant_memory.len()
                && sites.lengths[2] <= parameters.len()
                && sites.each.len() > self.targets.len()
        );
        (frame.constant_memory, frame.parameters) = (address(constant_memory), address(parameters));
        (frame.shared, frame.targets) = (address_mut(shared), address(&self.targets));
        frame.constants = address(&around.constants[..self.constants]);
        frame.countdowns = address_mut(&mut around.countdowns[..self.countdowns]);
        frame.block_index = around.block_index;
        (frame.writes.visible, frame.writes.volatile) =
            (alone(&around.writes.visible), alone(&around.writes.volatile));
        let room = around.log.room();
        (frame.log, frame.log_end, frame.last_rows) =
            (room.start, room.end, address(&frame.no_rows));
        room.start
    }

    /// Tells it where to start, which is where a warp with this `stack` stands.
    #[inline(always)]
    fn set_start(&self, frame: &mut Frame, stack: &ReconvergenceStack) {
        let (Path { pc, until, frame: local, callers, .. }, to) =
            (&stack.running, &mut frame.running);
        (frame.start, to.until, to.frame, to.callers) = (*pc, alone(until), *local, *callers);
        frame.shapes.iter_mut().for_each(|shape| shape.is_known = 0);
        let mut loader = self.generated.entries[*pc as usize].loader;
        frame.depth = size_of_val(stack.waiting());
        if frame.depth > 0 {
            assert!(stack.waiting().iter().all(|path| (path.pc as usize) < self.targets.len()));
            frame.waiting[..stack.depth()].copy_from_slice(stack.waiting());
            // Lanes that wait may need any register.
            loader = self.generated.loader_of_all;
        }
        (frame.loader, frame.target) =
            (self.code.as_ptr().addr() + loader, self.targets[*pc as usize]);
    }
}

/// Reads a field that has just been written. One wide load of it and its neighbours, as the compiler
/// would make, has to wait until all earlier stores have reached the host's cache.
#[inline(always)]
fn alone<T: Copy>(field: &T) -> T {
    // SAFETY: a reference is good to read.
    unsafe { std::ptr::read_volatile(field) }
}

#[cfg(target_arch = "x86_64")]
type Function = unsafe extern "sysv64" fn(&mut Frame) -> Halt;
#[cfg(not(target_arch = "x86_64"))]
type Function = unsafe extern "C" fn(&mut Frame) -> Halt;

#[inline(always)]
pub(crate) fn address<T>(items: &[T]) -> usize {
    items.as_ptr().expose_provenance()
}

#[inline(always)]
pub(crate) fn address_mut<T>(items: &mut [T]) -> usize {
    items.as_mut_ptr().expose_provenance()
}
