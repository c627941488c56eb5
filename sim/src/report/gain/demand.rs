//! What one issue of an instruction asks of the chip, and of its own warp.

use super::work::{Instruction, Memory, Work};
use crate::base::{LINE_BYTES, SLOT_CYCLES};
use crate::device::Device;
use crate::units::PASS_CYCLES;
use fermisim_isa::machine::{Class, Opcode};
use fermisim_warp::WARP_SIZE;
use std::ops::{Index, IndexMut};

/// A part that serves one warp at a time.
#[derive(Clone, Copy)]
pub enum Resource {
    Schedulers,
    Sps,
    IntegerUnits,
    Sfus,
    DoubleUnits,
    LoadStoreUnit,
    TextureUnit,
    /// This and the next three are an SM's way to memory.
    LinkIn,
    LinkOut,
    Mshrs,
    WriteBuffers,
    /// These two are the whole chip's.
    WritePorts,
    L2,
}

/// Cycles of each resource.
#[derive(Clone, Copy, Default)]
pub struct Busy([f64; Resource::L2 as usize + 1]);

impl Busy {
    pub fn add(&mut self, other: &Self, times: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, part)| *sum += part * times);
    }

    /// Of the units that issue and execute.
    pub fn longest_in_the_sm(&self) -> f64 {
        self.0[..Resource::LinkIn as usize].iter().copied().fold(0.0, f64::max)
    }
}

impl Index<Resource> for Busy {
    type Output = f64;

    fn index(&self, resource: Resource) -> &f64 {
        &self.0[resource as usize]
    }
}

impl IndexMut<Resource> for Busy {
    fn index_mut(&mut self, resource: Resource) -> &mut f64 {
        &mut self.0[resource as usize]
    }
}

pub struct Demand {
    pub busy: Busy,
    /// Cycles until its results can be used, and until its warp can issue again.
    pub latency: f64,
    pub hold: f64,
}

fn cycles_on(lanes: u32) -> f64 {
    WARP_SIZE as f64 / f64::from(lanes)
}

/// Until a store has arrived.
pub fn write_latency(device: &Device) -> f64 {
    f64::from(if device.l2_partition_bytes > 0 { device.l2_latency } else { device.dram_latency })
}

impl Demand {
    pub fn of(instruction: &Instruction<'_>, work: &Work<'_>) -> Self {
        let device = work.device;
        let (latency, hold) = (device.sp_latency.into(), device.warp_issue_cycles.into());
        let mut demand = Self { busy: Busy::default(), latency, hold };
        let width = if device.dual_issue { 1.5 } else { 1.0 };
        demand.busy[Resource::Schedulers] =
            SLOT_CYCLES as f64 / f64::from(device.schedulers) / width;
        match instruction.memory {
            None => {
                demand.execute(instruction, device);
                demand.latency /= work.arithmetic_chains;
            }
            Some(Memory::Shared) => demand.pass_the_banks(instruction, device),
            Some(Memory::Constant) => {
                demand.hold_load_store(instruction.passes, device);
                demand.latency += demand.busy[Resource::LoadStoreUnit];
                demand.latency += f64::from(device.constant_l1_latency);
            }
            Some(Memory::Texture) => demand.fetch(instruction, work),
            Some(Memory::Global | Memory::Local) => demand.send(instruction, work),
        }
        demand
    }

    fn execute(&mut self, instruction: &Instruction<'_>, device: &Device) {
        let busy = &mut self.busy;
        match instruction.class {
            Class::Multiply => {
                busy[Resource::Sps] = cycles_on(device.sp_lanes + device.sfu_multiply_lanes)
            }
            Class::Integer if device.integer_lanes < device.sp_lanes => {
                busy[Resource::IntegerUnits] = cycles_on(device.integer_lanes)
            }
            Class::Simple | Class::Integer => busy[Resource::Sps] = cycles_on(device.sp_lanes),
            Class::Transcendental => {
                busy[Resource::Sfus] = cycles_on(device.sfu_lanes);
                self.latency = device.sfu_latency.into();
            }
            Class::Double => {
                busy[Resource::DoubleUnits] = cycles_on(device.double_lanes);
                self.latency = device.double_latency.into();
                if device.double_blocks_issue {
                    busy[Resource::Schedulers] = SLOT_CYCLES as f64;
                }
            }
            Class::Crossbar | Class::Memory => {
                self.hold_load_store(1.0, device);
                self.latency = device.shared_latency.into();
            }
            Class::Control => {
                if device.sp_issues_all {
                    busy[Resource::Sps] = cycles_on(device.sp_lanes);
                }
                let jumping = f64::from(device.branch_latency) - self.hold;
                self.hold = match instruction.op.opcode {
                    Opcode::Barrier(_) => device.barrier_latency.into(),
                    Opcode::Fence { device_wide: true } => device.dram_latency.into(),
                    _ => self.hold + instruction.taken * jumping,
                };
            }
        }
    }

    fn hold_load_store(&mut self, passes: f64, device: &Device) {
        let cycles = passes * PASS_CYCLES as f64;
        self.busy[Resource::LoadStoreUnit] = cycles;
        if device.sp_issues_all {
            self.busy[Resource::Sps] = cycles.min(cycles_on(device.sp_lanes));
        }
    }

    fn pass_the_banks(&mut self, instruction: &Instruction<'_>, device: &Device) {
        let &Instruction { mut passes, conflicts, retries, taking_part, .. } = instruction;
        // A block waits for its warps that take part, and they have all the conflicts.
        let replays = conflicts / taking_part * f64::from(device.shared_replay_cycles);
        if instruction.is_atomic() {
            passes = 2.0 * (passes + retries * (passes - conflicts));
            self.hold =
                (1.0 + retries / taking_part) * f64::from(device.shared_atomic_cycles) + replays;
        } else {
            self.hold = self.hold.max(replays);
            self.latency = replays + f64::from(device.shared_latency);
        }
        self.hold_load_store(passes, device);
        if device.sp_issues_all {
            self.busy[Resource::Sps] = self.busy[Resource::LoadStoreUnit];
        }
    }

    fn fetch(&mut self, instruction: &Instruction<'_>, work: &Work<'_>) {
        let (device, misses) = (work.device, instruction.bytes_sent / LINE_BYTES as f64);
        self.hold_load_store(2.0, device);
        self.busy[Resource::TextureUnit] = WARP_SIZE as f64 / device.texture_rate
            + instruction.bytes_sent / f64::from(device.texture_fill_bytes_per_cycle);
        self.wait_for(misses, device.texture_latency, work);
    }

    fn send(&mut self, instruction: &Instruction<'_>, work: &Work<'_>) {
        let (device, bytes) = (work.device, instruction.bytes_sent);
        let is_load = !instruction.is_store() && !instruction.is_atomic();
        let is_cached =
            device.l1_bytes > 0 && (is_load || instruction.memory == Some(Memory::Local));
        let requests = if is_cached { bytes / LINE_BYTES as f64 } else { instruction.passes };
        self.hold_load_store(instruction.passes, device);
        self.wait_for(requests, device.l1_latency, work);

        let (busy, partitions) = (&mut self.busy, f64::from(device.partitions()));
        let crossing = bytes / f64::from(device.sm_bytes_per_cycle);
        if instruction.is_store() {
            let with_headers = bytes + requests * f64::from(device.write_header_bytes);
            busy[Resource::LinkOut] = crossing;
            busy[Resource::WriteBuffers] =
                requests * write_latency(device) / f64::from(device.write_buffers);
            busy[Resource::WritePorts] = with_headers / device.write_bytes_per_cycle / partitions;
        } else {
            busy[Resource::LinkIn] = crossing;
            busy[Resource::Mshrs] = requests * work.memory_latency / f64::from(device.l1_mshrs);
        }
        if device.l2_partition_bytes > 0 {
            busy[Resource::L2] = bytes / f64::from(device.l2_bytes_per_cycle) / partitions;
        }
    }

    /// One miss among an access's transactions makes it wait as long as several would.
    fn wait_for(&mut self, misses: f64, hit_latency: u32, work: &Work<'_>) {
        let hit = f64::from(hit_latency);
        let missing = misses.min(1.0) * (work.memory_latency - hit).max(0.0);
        self.latency = self.busy[Resource::LoadStoreUnit] + (hit + missing) / work.load_chains;
    }
}
