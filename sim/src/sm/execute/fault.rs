//! What a kernel can do wrong, and the message for it.

use super::texture::TextureProblem;
use crate::base::{Error, ErrorKind, LaunchSlot, Transfer, WarpSlot, space_name, triple};
use crate::kernel::Grid;
use crate::memory::GlobalMemory;
use fermisim_isa::machine::Space;
use std::collections::BTreeMap;

/// The most warps or lines in a message.
const LISTED: usize = 8;

pub type Outcome<T> = Result<T, Box<Fault>>;

pub enum Problem {
    Address {
        transfer: Transfer,
        space: Space,
        address: u64,
        bytes: u8,
        misaligned: bool,
    },
    /// A generic atomic reached memory that has none on this device.
    AtomicSpace(Space),
    FunctionPointer(u32),
    StackOverflow,
    BarrierOperands,
    Deadlock(Vec<Whereabouts>),
    ExchangeAcrossBranch,
    /// A policy has broken its rules, which is no fault of the kernel.
    Policy(Error),
    Texture(u32, TextureProblem),
    Trace(Error),
    Trap,
}

/// Where a warp stands, for a message.
pub struct Whereabouts {
    pub launch: LaunchSlot,
    pub block: [u32; 3],
    pub warp: u8,
    pub pc: u32,
    /// The barrier that it waits at, with the warps that have arrived and that must.
    pub barrier: Option<(usize, u32, u32)>,
}

pub struct Fault {
    pub warp: WarpSlot,
    pub whereabouts: Whereabouts,
    pub lane: usize,
    pub problem: Problem,
}

impl Whereabouts {
    pub fn describe(&self, grid: &Grid) -> String {
        let (warp, block, line) =
            (self.warp, triple(self.block), grid.origin(self.pc).position.line);
        match self.barrier {
            Some((number, arrived, expected)) => format!(
                "warp {warp} of block {block} waits at barrier {number}, line {line}, which {arrived} of {expected} warps have reached"
            ),
            None => format!("warp {warp} of block {block} is at line {line}"),
        }
    }
}

/// A line for each of the first few warps.
pub fn list_warps(warps: &[Whereabouts], grid: &Grid) -> String {
    let mut text: String =
        warps.iter().take(LISTED).map(|warp| format!("\n  {}", warp.describe(grid))).collect();
    if warps.len() > LISTED {
        text += &format!("\n  and {} more warps", warps.len() - LISTED);
    }
    text
}

/// A line for each of the few source lines at which most of `warps` stand.
pub fn count_by_line<'a>(warps: impl Iterator<Item = &'a Whereabouts>, grid: &Grid) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for warp in warps {
        *counts.entry((grid.kernel.line(warp.pc), warp.barrier.is_some())).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| !count);
    let mut text = String::new();
    for &((line, is_at_barrier), count) in counts.iter().take(LISTED) {
        let (plural, place) =
            (if count == 1 { "" } else { "s" }, if is_at_barrier { "the barrier of " } else { "" });
        text += &format!("\n  {count} warp{plural} at {place}{line}");
    }
    if counts.len() > LISTED {
        text += &format!("\n  and others at {} more lines", counts.len() - LISTED);
    }
    text
}

impl Fault {
    pub fn explain(&self, grid: &Grid, memory: &GlobalMemory) -> Error {
        let thread = grid.thread_index(self.whereabouts.warp, self.lane);
        let kernel = grid.kernel.display_name();
        let who = format!(
            "in kernel `{kernel}`, block {}, thread {}",
            triple(self.whereabouts.block),
            triple(thread)
        );
        let fault = |what: String| Error::new(ErrorKind::Fault, format!("{what} {who}"));
        let error = match &self.problem {
            &Problem::Address { transfer, space, address, bytes, misaligned } => {
                let (verb, name) = (transfer.name(), space_name(space));
                let problem = if misaligned { "misaligned" } else { "bad" };
                fault(format!("{problem} address {address:#x} for a {bytes}-byte {name} {verb}"))
                    .help(if misaligned {
                        format!("the address must be a multiple of {bytes}")
                    } else {
                        grid.describe_address(space, address, memory)
                    })
            }
            Problem::AtomicSpace(Space::Shared) => Error::refused(format!(
                "a generic `atom` reached shared memory {who}; shared atomics need compute capability 1.2, and 2.0 for 64 bits"
            )),
            Problem::AtomicSpace(_) => fault("an atomic on memory that has none".into())
                .hint("atomics work on global and shared memory"),
            Problem::FunctionPointer(pointer) => fault(format!(
                "a call through {pointer:#x}, which is no function with these parameters,"
            )),
            Problem::StackOverflow => fault("stack overflow".into())
                .hint("if the recursion does end, raise `--set stack_bytes=N`"),
            Problem::BarrierOperands => fault("an invalid barrier".into())
                .hint("barriers are numbered 0 to 15, and count threads in multiples of 32"),
            Problem::Deadlock(warps) => {
                let message = format!(
                    "barrier deadlock in kernel `{kernel}`: no warp of the block can go on{}",
                    list_warps(warps, grid)
                );
                Error::new(ErrorKind::Fault, message)
                    .hint("every warp that a barrier counts must reach that same barrier")
            }
            Problem::ExchangeAcrossBranch => Error::refused(format!(
                "a warp's operation waits for lanes on the other side of a branch {who}"
            ))
            .hint("no board here schedules threads independently: move it out of the branch, or leave those lanes out of its mask"),
            Problem::Texture(handle, problem) => problem.explain(*handle, grid, memory, &who),
            Problem::Policy(error) => return error.clone(),
            Problem::Trace(error) => error.clone(),
            Problem::Trap if grid.code.has_grid_barrier() && grid.barrier == 0 => {
                fault("a trap".into()).hint(
                    "a kernel with a barrier of its whole grid must be launched by `cudaLaunchCooperativeKernel`",
                )
            }
            Problem::Trap => fault("a trap".into()),
        };
        grid.locate(error, self.whereabouts.pc)
    }
}
