//! Hands blocks to SMs in turn, as far as their resources go. One launch at a time has blocks
//! to hand out; the next begins when it has none left, unless that is urgent. Then it takes the room
//! that comes free, and the other goes on after it.

use crate::base::{Cycle, LaunchSlot, SLOT_CYCLES};
use crate::device::Device;
use crate::kernel::Grid;
use crate::sm::{Arrival, Departure};
use std::sync::Arc;

#[derive(Clone, Default)]
struct SmLoad {
    blocks: u32,
    warps: u32,
    registers: u64,
    shared_bytes: u64,
    /// The resident blocks' split of L1 and shared memory.
    l1_bytes: u32,
    /// When the resources that were freed last can be used.
    freed: Cycle,
}

struct Current {
    launch: LaunchSlot,
    grid: Arc<Grid>,
    next_block: u64,
    earliest: Cycle,
    is_urgent: bool,
    /// For each SM: how many of its blocks are there, or `None` if none has been yet.
    resident: Vec<Option<u32>>,
}

pub struct WorkDistributor {
    device: Arc<Device>,
    sms: Vec<SmLoad>,
    next_sm: usize,
    current: Option<Current>,
    /// The launch that an urgent one has put off.
    overtaken: Option<Current>,
    /// Blocks placed, with their SMs, for the caller to deliver.
    pub placed: Vec<(usize, Arrival)>,
    /// When the last block that was placed starts.
    pub last_start: Cycle,
}

impl WorkDistributor {
    pub fn new(device: &Arc<Device>) -> Self {
        let sms = vec![SmLoad::default(); device.sms as usize];
        Self {
            device: Arc::clone(device),
            sms,
            next_sm: 0,
            current: None,
            overtaken: None,
            placed: Vec::new(),
            last_start: 0,
        }
    }

    pub fn has_blocks_left(&self) -> bool {
        self.current.is_some()
    }

    /// Whether an urgent launch can begin. The blocks of a cooperative one must stay together.
    pub fn can_be_overtaken(&self) -> bool {
        self.current.as_ref().is_some_and(|current| !current.is_urgent && current.grid.barrier == 0)
    }

    pub fn begin(
        &mut self,
        launch: LaunchSlot,
        grid: &Arc<Grid>,
        earliest: Cycle,
        is_urgent: bool,
    ) {
        if self.sms.iter().all(|sm| sm.blocks == 0) {
            self.next_sm = 0;
        }
        let (grid, resident) = (Arc::clone(grid), vec![None; self.sms.len()]);
        let current = Current { launch, grid, next_block: 0, earliest, is_urgent, resident };
        self.overtaken = self.current.replace(current);
        let mut refusals = 0;
        let mut number = self.next_sm;
        while refusals < self.sms.len() {
            refusals = if self.place(number) { 0 } else { refusals + 1 };
            number = (number + 1) % self.sms.len();
        }
    }

    /// Frees what a block of `grid` held on SM `number`, and fills the room.
    pub fn release(&mut self, number: usize, departure: Departure, grid: &Grid) {
        let sm = &mut self.sms[number];
        sm.blocks -= 1;
        sm.warps -= grid.warps_per_block();
        sm.registers -= grid.occupancy.registers_per_block;
        sm.shared_bytes -= grid.occupancy.shared_bytes_per_block;
        let mut unfinished = self.current.iter_mut().chain(&mut self.overtaken);
        if let Some(own) = unfinished.find(|current| current.launch == departure.launch) {
            own.resident[number] = own.resident[number].map(|blocks| blocks - 1);
        }
        sm.freed = (departure.time + Cycle::from(self.device.block_launch_cycles))
            .next_multiple_of(SLOT_CYCLES);
        while self.place(number) {}
    }

    fn place(&mut self, number: usize) -> bool {
        let Some(current) = &mut self.current else { return false };
        let (sm, grid, device) = (&mut self.sms[number], &current.grid, &self.device);
        let occupancy = &grid.occupancy;
        let resident = current.resident[number];
        let fits = resident.unwrap_or(0) < occupancy.blocks_per_sm
            && sm.blocks < device.max_blocks
            && sm.warps + grid.warps_per_block() <= device.max_warps
            && sm.registers + occupancy.registers_per_block <= device.registers.into()
            && sm.shared_bytes + occupancy.shared_bytes_per_block
                <= (device.shared_bytes + device.l1_bytes - grid.l1_bytes).into()
            && (sm.blocks == 0 || sm.l1_bytes == grid.l1_bytes);
        if !fits {
            return false;
        }
        sm.blocks += 1;
        current.resident[number] = Some(resident.unwrap_or(0) + 1);
        sm.warps += grid.warps_per_block();
        sm.registers += occupancy.registers_per_block;
        sm.shared_bytes += occupancy.shared_bytes_per_block;
        sm.l1_bytes = grid.l1_bytes;
        let time = current.earliest.max(sm.freed);
        let introduction = resident.is_none().then(|| Arc::clone(grid));
        self.placed.push((
            number,
            Arrival {
                time,
                launch: current.launch,
                number: current.next_block,
                grid: introduction,
            },
        ));
        (self.last_start, self.next_sm) =
            (self.last_start.max(time), (number + 1) % self.sms.len());
        current.next_block += 1;
        if current.next_block == grid.grid.count() {
            self.current = self.overtaken.take();
        }
        true
    }
}
