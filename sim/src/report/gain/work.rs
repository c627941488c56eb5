//! What the mean launch of a profile did, in a form that a remedy can change.

use crate::base::{Counter, SECTOR_BYTES, Tally};
use crate::device::Device;
use crate::kernel::Kernel;
use crate::report::profile::Profile;
use fermisim_isa::machine::{Class, Op, Opcode, Space};
use fermisim_warp::WARP_SIZE;

/// Cycles that opening a row and a miss in the TLB add to the mean load from idle DRAM.
const ROW_AND_TLB_CYCLES: f64 = 80.0;

/// The memory that an access goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Shared,
    Constant,
    Global,
    Local,
    Texture,
}

/// An operation that has run. Its costs are the means of one issue.
#[derive(Clone)]
pub struct Instruction<'a> {
    pub pc: u32,
    pub op: &'a Op,
    pub class: Class,
    pub memory: Option<Memory>,
    pub issues: f64,
    /// How much more often a block's busiest warp issues it than the mean warp does.
    pub skew: f64,
    /// Whether it lies on a side of an `if` that has an `else`.
    pub has_alternative: bool,
    /// The share of its issues in which a guard lets any lane through, if it is an access.
    pub taking_part: f64,
    /// The share of its issues that jump.
    pub taken: f64,
    pub passes: f64,
    pub conflicts: f64,
    pub retries: f64,
    pub bytes_named: f64,
    pub bytes_sent: f64,
}

impl Instruction<'_> {
    pub fn is_store(&self) -> bool {
        matches!(self.op.opcode, Opcode::Store(_))
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.op.opcode, Opcode::Atomic(..))
    }

    pub fn is_barrier(&self) -> bool {
        matches!(self.op.opcode, Opcode::Barrier(_))
    }

    pub fn is_off_chip(&self) -> bool {
        matches!(self.memory, Some(Memory::Global | Memory::Local | Memory::Texture))
    }
}

#[derive(Clone)]
pub struct Work<'a> {
    pub device: &'a Device,
    pub kernel: &'a Kernel,
    pub instructions: Vec<Instruction<'a>>,
    /// As measured.
    pub cycles: f64,
    pub blocks: f64,
    pub warps_per_block: f64,
    pub blocks_per_sm: f64,
    /// The blocks' worth of work that the busiest SM gets.
    pub most_blocks: f64,
    pub block_launch_cycles: f64,
    /// Of a request to idle memory, with this kernel's hits in L2.
    pub memory_latency: f64,
    /// How many independent chains of loads, and of arithmetic, each one of a thread has become.
    pub load_chains: f64,
    pub arithmetic_chains: f64,
    /// Read, and written.
    pub dram_bytes: [f64; 2],
    pub dram_rows: f64,
    /// The limits that are fitted, not counted.
    pub atomic_cycles: f64,
    pub queue_cycles: f64,
}

impl<'a> Work<'a> {
    pub fn new(device: &'a Device, profile: &'a Profile, idle_share: f64) -> Self {
        let each = |counter| profile.mean(counter);
        let threads: u32 = profile.longest.block.iter().product();
        let (blocks, warps) =
            (each(Counter::Blocks), f64::from(threads.div_ceil(WARP_SIZE as u32)));
        let mean_blocks = blocks / f64::from(device.sms);
        // A scheduler that never had a warp has been idle too, but that says nothing of balance.
        let schedulers_used = (mean_blocks.ceil() * warps / f64::from(device.schedulers)).min(1.0);
        let busy_share = ((1.0 - idle_share) / schedulers_used).max(f64::EPSILON);
        let l2_hits = each(Counter::L2Hits);
        let l2_share = l2_hits / (l2_hits + each(Counter::L2Misses)).max(1.0);
        Self {
            device,
            kernel: &profile.kernel,
            instructions: instructions(profile, warps),
            cycles: profile.cycles as f64 / profile.launches as f64,
            blocks,
            warps_per_block: warps,
            blocks_per_sm: profile.longest.occupancy.blocks_per_sm.into(),
            most_blocks: mean_blocks.ceil().max((mean_blocks / busy_share).min(blocks)),
            block_launch_cycles: device.block_launch_cycles.into(),
            memory_latency: l2_share * f64::from(device.l2_latency)
                + (1.0 - l2_share) * (f64::from(device.dram_latency) + ROW_AND_TLB_CYCLES),
            load_chains: 1.0,
            arithmetic_chains: 1.0,
            dram_bytes: [Counter::DramReadBytes, Counter::DramWriteBytes].map(each),
            dram_rows: each(Counter::DramRowMisses),
            atomic_cycles: 0.0,
            queue_cycles: 0.0,
        }
    }

    pub fn warps(&self) -> f64 {
        self.blocks * self.warps_per_block
    }

    /// The bytes that the SMs read, and those that they write.
    pub fn bytes_sent(&self) -> [f64; 2] {
        let mut bytes = [0.0; 2];
        for instruction in &self.instructions {
            let ways = [!instruction.is_store(), instruction.is_store() || instruction.is_atomic()];
            for (sum, goes) in bytes.iter_mut().zip(ways) {
                *sum += f64::from(goes) * instruction.issues * instruction.bytes_sent;
            }
        }
        bytes
    }
}

fn memory_of(op: &Op, tally: &Tally) -> Option<Memory> {
    let Some(access) = op.opcode.access() else {
        return op.opcode.reads_texels().then_some(Memory::Texture);
    };
    Some(match access.space {
        Space::Generic if tally.bytes_named == 0 => Memory::Shared,
        Space::Generic | Space::Global => Memory::Global,
        Space::Shared => Memory::Shared,
        Space::Const | Space::Param => Memory::Constant,
        Space::Local | Space::Frame | Space::Outgoing => Memory::Local,
    })
}

/// The operations that a forward branch can jump over.
struct Region {
    end: u32,
    has_alternative: bool,
    /// The share of warps that go through it.
    entering: f64,
}

fn region_after(ops: &[Op], pc: u32, entering: f64) -> Option<Region> {
    let (end, meeting) = match ops[pc as usize].opcode {
        Opcode::Branch(branch) => (branch.target, branch.reconverge.unwrap_or(ops.len() as u32)),
        Opcode::Exit => (ops.len() as u32, 0),
        _ => return None,
    };
    let jumps_away =
        |op: &Op| matches!(op.opcode, Opcode::Branch(_) | Opcode::Exit) && op.guard.is_none();
    (end > pc && entering > 0.0).then(|| {
        let has_alternative = meeting > end && jumps_away(&ops[end as usize - 1]);
        Region { end: if has_alternative { meeting } else { end }, has_alternative, entering }
    })
}

fn instructions(profile: &Profile, warps_per_block: f64) -> Vec<Instruction<'_>> {
    let (ops, statistics) = (&profile.kernel.compiled().ops, &profile.statistics);
    let texel_bytes = f64::from(SECTOR_BYTES) * statistics.counters[Counter::TextureMisses] as f64
        / statistics.counters[Counter::TextureFetches].max(1) as f64;
    let groups = profile.kernel.module.0.device.bank_groups();
    let (mut list, mut regions) = (Vec::new(), Vec::<Region>::new());
    for (pc, (op, tally)) in (0..).zip(ops.iter().zip(&statistics.tallies)) {
        if tally.issued.warps == 0 {
            continue;
        }
        let mean = |sum: u64| sum as f64 / tally.issued.warps as f64;
        let memory = memory_of(op, tally);
        let next = statistics.tallies.get(pc as usize + 1).filter(|_| op.guard.is_some());
        let falling = next.map_or(0.0, |next| mean(next.issued.warps).min(1.0));
        let is_branch = matches!(op.opcode, Opcode::Branch(_));
        regions.retain(|region| region.end > pc);
        // What only some warps run is taken to be run by the same ones each time.
        let skipped = regions.iter().filter(|region| !region.has_alternative);
        let entering: f64 = skipped.map(|region| region.entering).product();
        list.push(Instruction {
            pc,
            op,
            class: op.opcode.class(),
            memory,
            issues: tally.issued.warps as f64 / profile.launches as f64,
            skew: entering.recip().min(warps_per_block),
            has_alternative: regions.iter().any(|region| region.has_alternative),
            taking_part: match op.guard {
                Some(_) => (mean(tally.passes - tally.conflicts.min(tally.passes)) / groups)
                    .clamp(warps_per_block.recip(), 1.0),
                None => 1.0,
            },
            taken: if is_branch { (1.0 - falling + mean(tally.conflicts)).min(1.0) } else { 0.0 },
            passes: mean(tally.passes),
            conflicts: memory.map_or(0.0, |_| mean(tally.conflicts)),
            retries: mean(tally.retries),
            bytes_named: mean(tally.bytes_named),
            bytes_sent: match memory {
                Some(Memory::Texture) => texel_bytes,
                _ => mean(tally.bytes_sent),
            },
        });
        // Deeper nests than this change nothing, and would take long to look through.
        if regions.len() < WARP_SIZE {
            regions.extend(region_after(ops, pc, falling));
        }
    }
    list
}
