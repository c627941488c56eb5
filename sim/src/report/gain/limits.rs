//! The cycles that a launch would take if only one thing held it back, and the time that they foretell.

use super::demand::{Busy, Demand, Resource, write_latency};
use super::work::Work;
use fermisim_isa::machine::Reg;

/// Limits that are near each other overlap only in part: two equal ones take 15% longer than one.
const SHARPNESS: i32 = 5;
/// The share of its best rate that DRAM reaches when reads and writes mix.
const DRAM_TURNAROUND_SHARE: f64 = 0.9;
/// The share of a kernel's time that counts as overlapped even if it has only one limit.
const LEAST_OVERLAP: f64 = 0.1;
/// After so many waves of blocks the SMs are out of step, and a wave that is part full costs less.
const WAVES_IN_STEP: f64 = 3.0;

/// A maximum with its corner rounded off.
pub fn soft_max(cycles: &[f64]) -> f64 {
    let sum: f64 = cycles.iter().map(|cycles| cycles.powi(SHARPNESS)).sum();
    libm::pow(sum, f64::from(SHARPNESS).recip())
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// What nothing can hide: the wait for the first load, and for the last store.
    pub ends: f64,
    /// The busiest SM's waves of blocks, if each block had the SM to itself.
    pub latency: f64,
    /// The schedulers and the SPs, then the SFUs, the double units, the load/store and texture units.
    pub units: [f64; 5],
    /// From the SMs' links to DRAM.
    pub memory: f64,
    pub atomics: f64,
    pub queues: f64,
}

impl Limits {
    pub fn of(work: &Work<'_>) -> Self {
        use Resource::*;
        let (device, block) = (work.device, Block::run(work));
        let on_an_sm = |resource| block.busy[resource] * work.most_blocks;
        let on_the_chip = |resource| block.busy[resource] * work.blocks;

        let waves = (work.most_blocks / work.blocks_per_sm).max(1.0);
        let waves = if waves > WAVES_IN_STEP { waves + 0.25 } else { (waves - 0.1).ceil() };
        // Fewer blocks than fit take as long as the longest of them.
        let longest = (work.most_blocks / (work.blocks / f64::from(device.sms)).ceil()).max(1.0);
        let lives = waves.max(longest);
        let latency = lives * block.cycles + (waves - 1.0) * work.block_launch_cycles;

        let cycles_a_ns = device.shader_mhz / 1000.0;
        let bytes_a_ns = device.streaming_gbs() * DRAM_TURNAROUND_SHARE;
        let bus = work.dram_bytes.iter().sum::<f64>() / bytes_a_ns * cycles_a_ns;
        let rows = work.dram_rows / f64::from(device.partitions());
        let rows = rows * device.dram_row_to_row_ns * cycles_a_ns;
        let links = soft_max(&[LinkIn, LinkOut, Mshrs, WriteBuffers].map(on_an_sm));
        Self {
            ends: block.first_wait + write_latency(device),
            latency: (latency - block.first_wait).max(0.0),
            units: [
                soft_max(&[Schedulers, Sps, IntegerUnits].map(on_an_sm)),
                on_an_sm(Sfus),
                on_an_sm(DoubleUnits),
                on_an_sm(LoadStoreUnit),
                on_an_sm(TextureUnit),
            ],
            memory: soft_max(&[links, on_the_chip(WritePorts), on_the_chip(L2), bus, rows]),
            atomics: work.atomic_cycles,
            queues: work.queue_cycles,
        }
    }

    /// Those that can overlap.
    fn side_by_side(&self) -> Vec<f64> {
        let memory = soft_max(&[self.memory, self.atomics, self.queues]);
        [&[self.latency, memory], &self.units[..]].concat()
    }

    pub fn cycles(&self) -> f64 {
        self.ends + soft_max(&self.side_by_side())
    }

    /// What no overlap can get below: the busiest unit's time.
    pub fn least_cycles(&self) -> f64 {
        self.ends + self.units.iter().copied().fold(0.0, f64::max)
    }

    /// The cycles that are taken to be hidden behind others.
    pub fn overlapped(&self) -> f64 {
        let limits = self.side_by_side();
        limits.iter().sum::<f64>() - (1.0 - LEAST_OVERLAP) * soft_max(&limits)
    }
}

/// The mean block, alone on an SM.
#[derive(Default)]
struct Block {
    cycles: f64,
    busy: Busy,
    first_wait: f64,
}

/// The code between two barriers.
#[derive(Default)]
struct Phase {
    /// The warps start together, so they all sit out their first load together.
    first_wait: f64,
    /// The rest of the busiest warp's time, if it had the SM to itself.
    alone: f64,
    busy: Busy,
}

/// When a register gets its value, in one pass through the code.
#[derive(Clone, Copy, Default)]
struct Pending {
    ready: f64,
    /// How often the busiest warp writes it.
    writes: f64,
    is_from_memory: bool,
}

impl Block {
    /// Goes through the code once, with a scoreboard. Each wait counts as often as it happens.
    fn run(work: &Work<'_>) -> Self {
        let mut block = Self::default();
        let registers = Reg::PREDICATES + work.kernel.registers();
        let (mut scoreboard, mut now) = (vec![Pending::default(); registers as usize], 0.0);
        let phases = work.instructions.split_inclusive(|instruction| instruction.is_barrier());
        for instructions in phases {
            let barrier = instructions.last().filter(|last| last.is_barrier());
            let rounds = barrier.map_or(1.0, |barrier| barrier.issues / work.warps());
            let mut phase = Phase::default();
            for instruction in instructions {
                let (op, demand) = (instruction.op, Demand::of(instruction, work));
                let times = instruction.issues / work.warps() * instruction.skew;
                let operands = op.reads().chain(op.dst.iter().copied());
                let pending = operands.filter_map(|reg| scoreboard.get(reg.index()).copied());
                let last = pending.max_by(|a, b| a.ready.total_cmp(&b.ready)).unwrap_or_default();
                let (wait, waits) = ((last.ready - now).max(0.0), times.min(last.writes));
                let mut together = 0.0;
                if last.is_from_memory && phase.first_wait == 0.0 {
                    together = waits.min(rounds);
                    phase.first_wait = wait * together;
                }
                if last.is_from_memory && block.first_wait == 0.0 {
                    block.first_wait = wait * waits.min(1.0);
                }
                phase.alone += wait * (waits - together) + demand.hold * times;
                phase.busy.add(&demand.busy, instruction.issues / work.blocks);

                let (ready, is_from_memory) =
                    (now + wait + demand.latency, instruction.is_off_chip());
                for reg in &op.dst {
                    if let Some(entry) = scoreboard.get_mut(reg.index()) {
                        *entry = Pending { ready, writes: times, is_from_memory };
                    }
                }
                now += wait + demand.hold;
            }
            let working = soft_max(&[phase.alone, phase.busy.longest_in_the_sm()]);
            block.cycles += phase.first_wait + working;
            block.busy.add(&phase.busy, 1.0);
        }
        block
    }
}
