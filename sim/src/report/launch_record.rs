//! What is kept of a launch that has ended. A [`KernelReport`] takes kilobytes, and a program may
//! launch a million times, so the numbers are packed and the rest is shared.

use super::results::{HotLine, KernelReport, Sampled};
use crate::base::{Counter, Counters, Cycle, SLOT_CYCLES, Stall, StallSlots, Statistics, add_each};
use crate::chip::Ended;
use crate::device::{BlockResources, Device, Occupancy};
use crate::kernel::{Grid, Kernel};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

const HOT_LINES: usize = 5;
/// Most long runs repeat a few launches exactly. This many are remembered, to be shared.
const REMEMBERED: usize = 1024;

/// What the launches of a kernel with the same resources have in common.
struct Common {
    kernel: Kernel,
    display_name: String,
    registers: u32,
    shared_bytes: u32,
    occupancy: Occupancy,
    /// Whether the run is.
    timed: bool,
}

/// How much of a launch its figures cover.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Coverage {
    /// `--kernels` has not chosen it.
    pub is_skipped: bool,
    /// A limit has cut it short.
    pub is_partial: bool,
}

pub struct LaunchRecord {
    common: Arc<Common>,
    pub coverage: Coverage,
    pub cycles: Cycle,
    pub warp_instructions: u64,
    /// In a sampled run, those of them that were not timed.
    pub untimed_instructions: Option<u64>,
    /// In LEB128: the grid, the block, the [`Totals`], and three numbers for each hot line.
    numbers: Box<[u8]>,
}

/// The counts of a launch, or of several.
#[derive(Clone, Default)]
pub struct Totals {
    cycles: Cycle,
    peak_blocks: u64,
    counters: Counters,
    lost_slots: StallSlots,
}

/// The address of a record's [`Common`], its coverage, its untimed instructions, and its numbers.
type RecordKey = (usize, Coverage, Option<u64>, Vec<u8>);

#[derive(Default)]
pub struct Records {
    /// By the code's address, threads, registers, and bytes of shared memory and of L1.
    common: FxHashMap<(usize, [u32; 4]), Arc<Common>>,
    /// Records that can be shared, by all that they hold.
    recent: FxHashMap<RecordKey, Arc<LaunchRecord>>,
}

impl Records {
    pub fn make(&mut self, grid: &Grid, ended: &Ended, timed: bool) -> Arc<LaunchRecord> {
        let BlockResources { threads, registers, shared_bytes } = grid.resources;
        let code = Arc::as_ptr(&grid.code).addr();
        let common = self.common.entry((code, [threads, registers, shared_bytes, grid.l1_bytes]));
        let common = common.or_insert_with(|| {
            let (kernel, occupancy) = (grid.kernel.clone(), grid.occupancy.clone());
            let display_name = kernel.display_name();
            Arc::new(Common { kernel, display_name, registers, shared_bytes, occupancy, timed })
        });
        let coverage =
            Coverage { is_skipped: timed && !grid.is_timed, is_partial: ended.is_partial };
        let cycles = if grid.is_timed { ended.end - ended.start } else { 0 };
        let totals = Totals::new(cycles, &ended.statistics);
        let shape = grid.grid.0.into_iter().chain(grid.block.0).map(u64::from);
        let hot_lines = hot_lines(grid, &ended.statistics.stalls);
        let mut numbers = Vec::new();
        for number in shape.chain(totals.numbers()).chain(hot_lines.flatten()) {
            leb128::write::unsigned(&mut numbers, number).expect("a vector takes any bytes");
        }
        if self.recent.len() == REMEMBERED {
            self.recent.clear();
        }
        let known = self.recent.entry((
            Arc::as_ptr(common).addr(),
            coverage,
            ended.untimed_instructions,
            numbers,
        ));
        Arc::clone(known.or_insert_with_key(|&(_, _, untimed_instructions, ref numbers)| {
            let (common, numbers) = (Arc::clone(common), numbers[..].into());
            let warp_instructions = totals.counters[Counter::WarpInstructions];
            Arc::new(LaunchRecord {
                common,
                coverage,
                cycles,
                warp_instructions,
                untimed_instructions,
                numbers,
            })
        }))
    }
}

/// The first operation, the lost slots and the main reason of each of the worst PTX lines.
fn hot_lines(grid: &Grid, stalls: &[StallSlots]) -> impl Iterator<Item = [u64; 3]> {
    let total = |slots: &StallSlots| slots.iter().sum::<u64>();
    let mut by_line: BTreeMap<u32, (u32, StallSlots)> = BTreeMap::new();
    for (pc, mut slots) in (0..).zip(stalls.iter().copied()) {
        // Arithmetic units that are busy are no fault of the line that meets them.
        slots[Stall::ArithmeticBusy as usize] = 0;
        if total(&slots) > 0 {
            let line = by_line.entry(grid.origin(pc).position.line);
            add_each(&mut line.or_insert((pc, StallSlots::default())).1, &slots);
        }
    }
    let mut lines: Vec<_> = by_line.into_values().collect();
    lines.sort_by_key(|(_, slots)| !total(slots));
    lines.into_iter().take(HOT_LINES).map(move |(pc, slots)| {
        let reason = (0..Stall::NAMES.len()).max_by_key(|&reason| slots[reason]);
        [pc.into(), total(&slots), reason.unwrap_or(0) as u64]
    })
}

impl Totals {
    pub fn new(cycles: Cycle, statistics: &Statistics) -> Self {
        let (counters, lost_slots) = (statistics.counters.clone(), statistics.lost_slots());
        Self { cycles, peak_blocks: statistics.peak_blocks.into(), counters, lost_slots }
    }

    fn numbers(&self) -> impl Iterator<Item = u64> {
        [self.cycles, self.peak_blocks].into_iter().chain(self.counters.0).chain(self.lost_slots)
    }

    fn from_numbers(mut next: impl FnMut() -> u64) -> Self {
        Self {
            cycles: next(),
            peak_blocks: next(),
            counters: Counters(std::array::from_fn(|_| next())),
            lost_slots: std::array::from_fn(|_| next()),
        }
    }

    fn slots(&self, device: &Device) -> u64 {
        self.cycles / SLOT_CYCLES * u64::from(device.sms * device.issue_width())
    }

    fn issued_slots(&self) -> u64 {
        self.counters[Counter::WarpInstructions] - self.counters[Counter::DualIssued]
    }

    /// As [`KernelReport::counters`].
    pub fn counters(&self, device: &Device, timed: bool) -> BTreeMap<&'static str, u64> {
        let known = if timed { Counter::NAMES.len() } else { Counter::DualIssued as usize };
        let mut counters: BTreeMap<_, _> =
            Counter::NAMES.iter().copied().zip(self.counters.0).take(known).collect();
        counters.insert("peak_blocks_per_sm", self.peak_blocks);
        if timed {
            counters.insert("issue_slots", self.slots(device));
            counters.insert("issued_slots", self.issued_slots());
        }
        counters
    }

    /// As [`KernelReport::stalls`], of a timed run.
    pub fn stalls(&self, device: &Device) -> BTreeMap<&'static str, u64> {
        let idle = self.slots(device) - self.issued_slots() - self.lost_slots.iter().sum::<u64>();
        Stall::NAMES.iter().copied().zip(self.lost_slots).chain([("idle", idle)]).collect()
    }
}

impl LaunchRecord {
    pub fn display_name(&self) -> &str {
        &self.common.display_name
    }

    /// Its report. The caller fills in the stream and the times.
    pub fn report(&self) -> KernelReport {
        let Common { kernel, display_name, registers, shared_bytes, occupancy, timed } =
            &*self.common;
        let timed = *timed && !self.coverage.is_skipped;
        let (device, mut bytes) = (&kernel.module.0.device, &*self.numbers);
        let mut numbers = std::iter::from_fn(|| leb128::read::unsigned(&mut bytes).ok());
        let mut next = || numbers.next().expect("all were packed");
        let [grid, block] = [(); 2].map(|()| [(); 3].map(|()| next() as u32));
        let totals = Totals::from_numbers(next);
        let hot_line = |&[pc, slots, reason]: &[u64; 3]| {
            let line = kernel.code.compiled.ops[pc as usize].origin.position.line;
            let (text, source) = (kernel.ptx_text(line), kernel.source_line(pc as u32));
            HotLine { line, text, source, slots, reason: Stall::NAMES[reason as usize] }
        };
        KernelReport {
            name: kernel.name().to_owned(),
            display_name: display_name.clone(),
            stream: 0,
            start_us: 0.0,
            end_us: 0.0,
            cycles: self.cycles,
            warp_instructions: self.warp_instructions,
            thread_instructions: totals.counters[Counter::ThreadInstructions],
            grid,
            block,
            registers: *registers,
            shared_bytes: *shared_bytes,
            local_bytes: kernel.local_bytes(),
            occupancy: occupancy.clone(),
            stalls: if timed { totals.stalls(device) } else { BTreeMap::new() },
            counters: totals.counters(device, timed),
            hot_lines: numbers.collect::<Vec<_>>().as_chunks().0.iter().map(hot_line).collect(),
            waited: None,
            untimed: self.coverage.is_skipped,
            partial: self.coverage.is_partial,
            sampled: self
                .untimed_instructions
                .map(|untimed| Sampled::new(self.warp_instructions, untimed)),
        }
    }
}
