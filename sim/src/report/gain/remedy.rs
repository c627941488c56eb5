//! What following each piece of advice does to a kernel's work.

use super::atomics;
use super::work::{Instruction, Memory, Work};
use crate::base::LINE_BYTES;
use fermisim_isa::alu::Alu;
use fermisim_isa::machine::{Class, Opcode};
use std::collections::{BTreeMap, BTreeSet};

/// The bytes that a tidy stream of accesses moves for each row of DRAM that it opens.
const BYTES_A_ROW: f64 = 1024.0;

pub enum Remedy {
    NoBankConflicts,
    NoCollisions,
    /// A table of constants moves to shared memory.
    SharedTable,
    /// Atomics go to shared memory, and each block adds its result once.
    CombineInBlocks,
    Coalesce,
    /// Accesses to local memory become registers.
    InRegisters,
    /// The operations run so many times as often.
    Scale(f64),
    /// Likewise, but what they no longer load is what a cache held, so memory is spared nothing.
    ScaleReloads(f64),
    /// Accesses move so many times their bytes.
    ScaleBytes(f64),
    SpreadOverPartitions,
    Floats,
    /// The routines that the operations belong to become one simple operation each.
    CheapOperation,
    /// Those routines run so many times as often.
    ScaleRoutines(f64),
    /// By operation, the share of its issues that full warps would need.
    PackLanes(BTreeMap<u32, f64>),
    /// The same threads, in so many times as many warps.
    ScaleWarps(f64),
    /// The same threads in blocks of this many warps, of which an SM holds so many.
    Reshape {
        warps: u32,
        blocks_per_sm: u32,
    },
    /// The same work in so many times as many blocks, of even length.
    MoreBlocks(f64),
    /// Each thread does the work of so many.
    LongerBlocks(f64),
    /// Each thread has so many independent loads under way for each one now, and uses them in pairs.
    MoreLoads(f64),
    /// Likewise for arithmetic.
    MoreChains(f64),
}

impl Remedy {
    /// `pcs` are sorted, and are the operations that it is about.
    pub(super) fn apply(&self, work: &mut Work<'_>, pcs: &[u32]) {
        let (sent, sms) = (work.bytes_sent(), f64::from(work.device.sms));
        if let Self::CombineInBlocks = self {
            work.atomic_cycles = atomics::cycles_when_combined(work);
        }
        let fewest_passes = work.device.bank_groups();
        let ops = &work.kernel.compiled().ops;
        let routines: BTreeSet<u32> = match self {
            Self::CheapOperation | Self::ScaleRoutines(_) => {
                pcs.iter().map(|&pc| ops[pc as usize].origin.instance).collect()
            }
            _ => BTreeSet::new(),
        };
        for instruction in &mut work.instructions {
            if pcs.binary_search(&instruction.pc).is_ok()
                || routines.contains(&instruction.op.origin.instance)
            {
                self.change(instruction, fewest_passes);
            }
        }
        match *self {
            Self::Coalesce => coalesce(work, pcs),
            Self::InRegisters => drop_with_addresses(work, pcs),
            Self::Floats => halve_doubles_in_memory(work, fewest_passes),
            Self::PackLanes(ref shares) => pack_lanes(work, shares),
            Self::ScaleWarps(share) => {
                work.blocks *= share;
                work.most_blocks = (work.most_blocks * share).max(1.0);
            }
            Self::Reshape { warps, blocks_per_sm } => {
                let more_blocks = work.warps_per_block / f64::from(warps);
                (work.warps_per_block, work.blocks_per_sm) = (warps.into(), blocks_per_sm.into());
                work.blocks *= more_blocks;
                work.most_blocks = (work.most_blocks * more_blocks).max(1.0);
            }
            Self::MoreBlocks(times) => {
                scale_prologue(work, times);
                work.blocks = (work.blocks * times).round();
                work.most_blocks = (work.blocks / sms).ceil();
            }
            Self::LongerBlocks(times) => {
                scale_prologue(work, times.recip());
                work.block_launch_cycles /= times;
            }
            Self::MoreLoads(chains) => (work.load_chains, work.arithmetic_chains) = (chains, 2.0),
            Self::MoreChains(chains) => work.arithmetic_chains = chains,
            _ => {}
        }
        work.instructions.retain(|instruction| instruction.issues > 0.0);
        self.follow_traffic(work, sent);
    }

    fn change(&self, instruction: &mut Instruction<'_>, fewest_passes: f64) {
        match *self {
            Self::NoBankConflicts => {
                instruction.passes -= std::mem::take(&mut instruction.conflicts)
            }
            Self::NoCollisions => instruction.retries = 0.0,
            Self::SharedTable | Self::CombineInBlocks => {
                (instruction.memory, instruction.passes) = (Some(Memory::Shared), fewest_passes);
                (instruction.bytes_sent, instruction.retries) = (0.0, 1.0);
            }
            Self::Scale(share) | Self::ScaleRoutines(share) => instruction.issues *= share,
            Self::ScaleReloads(share) => {
                instruction.issues *= share;
                instruction.bytes_sent /= share;
            }
            Self::ScaleBytes(share) => {
                instruction.bytes_sent *= share;
                instruction.passes *= share;
            }
            Self::Floats | Self::CheapOperation => {
                let is_gone = match instruction.op.opcode {
                    Opcode::Step(_) => matches!(self, Self::CheapOperation),
                    Opcode::Alu(Alu::Convert(..)) => true,
                    _ => false,
                };
                instruction.class = Class::Simple;
                instruction.issues *= f64::from(!is_gone);
            }
            Self::ScaleWarps(share) => {
                instruction.issues *= share;
                if instruction.memory == Some(Memory::Global) {
                    instruction.bytes_named /= share;
                    instruction.bytes_sent /= share;
                }
            }
            _ => {}
        }
    }

    /// Lets DRAM's work follow the bytes that the SMs now send, where they were `sent` before.
    fn follow_traffic(&self, work: &mut Work<'_>, sent: [f64; 2]) {
        let (before, now_sent) = (work.dram_bytes.iter().sum::<f64>(), work.bytes_sent());
        for ((dram, now_sent), sent) in work.dram_bytes.iter_mut().zip(now_sent).zip(sent) {
            *dram = match self {
                // What a cache has caught of the waste never cost DRAM anything.
                Self::Coalesce => dram.min(now_sent),
                _ if sent > 0.0 => *dram * now_sent / sent,
                _ => *dram,
            };
        }
        let after = work.dram_bytes.iter().sum::<f64>();
        let share = if before > 0.0 { after / before } else { 1.0 };
        work.dram_rows *= share;
        work.queue_cycles *= share;
        if matches!(self, Self::Coalesce | Self::SpreadOverPartitions) {
            (work.queue_cycles, work.dram_rows) = (0.0, work.dram_rows.min(after / BYTES_A_ROW));
        }
    }
}

fn coalesce(work: &mut Work<'_>, pcs: &[u32]) {
    let fewest_passes = work.device.bank_groups();
    for are_stores in [false, true] {
        let is_fixed = |each: &&mut Instruction<'_>| {
            each.is_store() == are_stores && pcs.binary_search(&each.pc).is_ok()
        };
        let fixed: Vec<_> = work.instructions.iter_mut().filter(is_fixed).collect();
        let sent: f64 = fixed.iter().map(|each| each.issues * each.bytes_sent).sum();
        let named: f64 = fixed.iter().map(|each| each.issues * each.bytes_named).sum();
        for access in fixed {
            let fewest = fewest_passes.max(access.bytes_named / LINE_BYTES as f64);
            access.passes = access.passes.min(fewest);
            // A load that hits on what its neighbour has wasted must then fetch its own bytes.
            access.bytes_sent = access.bytes_named * (sent / named).min(1.0);
        }
    }
}

/// Drops accesses, and the arithmetic that does nothing but work out their addresses.
fn drop_with_addresses(work: &mut Work<'_>, pcs: &[u32]) {
    // Going backwards: for each register that is read later, whether any reader stays.
    let mut is_needed = BTreeMap::<usize, bool>::new();
    for instruction in work.instructions.iter_mut().rev() {
        let op = instruction.op;
        let is_access = pcs.binary_search(&instruction.pc).is_ok();
        let uses: Vec<_> = op.dst.iter().filter_map(|reg| is_needed.remove(&reg.index())).collect();
        let is_spare = instruction.memory.is_none() && !uses.is_empty() && !uses.contains(&true);
        let address = op.src.first().and_then(|operand| operand.reg()).filter(|_| is_access);
        for reg in op.reads() {
            *is_needed.entry(reg.index()).or_default() |= !is_spare && Some(reg) != address;
        }
        instruction.issues *= f64::from(!is_access && !is_spare);
    }
}

/// Doubles that are computed as floats are stored as floats too.
fn halve_doubles_in_memory(work: &mut Work<'_>, fewest_passes: f64) {
    for instruction in work.instructions.iter_mut().filter(|each| each.memory.is_some()) {
        if work.kernel.ptx_text(instruction.op.origin.position.line).contains(".f64") {
            instruction.passes =
                (instruction.passes / 2.0).max(fewest_passes.min(instruction.passes));
            instruction.conflicts = (instruction.conflicts / 2.0).min(instruction.passes);
            instruction.bytes_sent /= 2.0;
        }
    }
}

fn pack_lanes(work: &mut Work<'_>, shares: &BTreeMap<u32, f64>) {
    for instruction in &mut work.instructions {
        let Some(&share) = shares.get(&instruction.pc) else { continue };
        instruction.issues *= share;
        // The warps that get the work take as long as before, unless they are spared the other side.
        if !instruction.has_alternative {
            instruction.skew = (instruction.skew / share).min(work.warps_per_block);
        }
        if instruction.is_off_chip() {
            // The lanes that join fill the gaps in a dense access, and widen a scattered one.
            let dense = instruction.bytes_named / share;
            let more = match instruction.passes <= work.device.bank_groups() {
                true => (dense / instruction.bytes_sent.max(instruction.bytes_named)).max(1.0),
                false => share.recip(),
            };
            instruction.passes *= more;
            instruction.bytes_sent *= more;
        }
    }
}

/// What a thread does once before its first access, it does whatever its share of the work.
fn scale_prologue(work: &mut Work<'_>, times: f64) {
    let warps = work.warps();
    let is_prologue = |each: &&mut Instruction<'_>| each.memory.is_none() && each.issues <= warps;
    work.instructions.iter_mut().take_while(is_prologue).for_each(|each| each.issues *= times);
}
