//! `fermisim occupancy`

use super::options::{DeviceOptions, apply_settings};
use crate::cli::terminal;
use crate::report::{self, limiters};
use crate::{
    BlockResources, ComputeCapability, Device, Error, ErrorKind, Occupancy, Result, occupancy,
};
use serde::Serialize;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    device: DeviceOptions,
    /// A compute capability, such as 1.3, in place of a device
    #[arg(long, conflicts_with = "device")]
    cc: Option<ComputeCapability>,
    /// Threads in a block
    #[arg(short, long, value_name = "N")]
    threads: u32,
    /// Registers for each thread
    #[arg(short, long, value_name = "N")]
    regs: u32,
    /// Shared memory for each block; on cc 1.x, with the kernel's parameters
    #[arg(short, long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A block with one thing changed, and the occupancy that gives.
#[derive(Serialize)]
struct Step {
    threads: u32,
    registers: u32,
    shared_bytes: u32,
    warps_per_sm: u32,
    occupancy: f64,
    #[serde(skip)]
    change: String,
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    occupancy: Occupancy,
    next_steps: Vec<Step>,
}

/// One thing about a block that can be varied.
struct Axis {
    name: &'static str,
    field: fn(&mut BlockResources) -> &mut u32,
    step: u32,
    most: u32,
}

impl Axis {
    fn all(device: &Device) -> [Self; 3] {
        [
            Self {
                name: "threads a block",
                field: |block| &mut block.threads,
                step: if device.is_radeon() { 64 } else { 32 },
                most: device.max_block_threads,
            },
            Self {
                name: "registers a thread",
                field: |block| &mut block.registers,
                step: 1,
                most: device.max_thread_registers,
            },
            Self {
                name: "shared bytes a block",
                field: |block| &mut block.shared_bytes,
                step: device.shared_unit,
                most: device.shared_bytes,
            },
        ]
    }

    fn of(&self, mut block: BlockResources) -> u32 {
        *(self.field)(&mut block)
    }

    fn with(&self, mut block: BlockResources, value: u32) -> BlockResources {
        *(self.field)(&mut block) = value;
        block
    }

    /// The smallest change along this axis that gives more warps.
    fn next_step(&self, device: &Device, block: BlockResources) -> Option<Step> {
        let warps = |block: BlockResources| occupancy(device, block).warps_per_sm;
        let (now, first) = (warps(block), u32::from(self.step == 1));
        let better = (first..=self.most / self.step)
            .map(|steps| steps * self.step)
            .filter(|&value| warps(self.with(block, value)) > now);
        let value = better.min_by_key(|value| value.abs_diff(self.of(block)))?;
        let changed @ BlockResources { threads, registers, shared_bytes, .. } =
            self.with(block, value);
        let Occupancy { warps_per_sm, occupancy, .. } = occupancy(device, changed);
        Some(Step {
            threads,
            registers,
            shared_bytes,
            warps_per_sm,
            occupancy,
            change: format!("{value} {}", self.name),
        })
    }

    /// Occupancy along this axis, with the block's own place marked.
    fn chart(&self, device: &Device, block: BlockResources) -> String {
        const COLUMNS: u32 = 64;
        const ROWS: u32 = 4;
        const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let step = self.most.div_ceil(COLUMNS).next_multiple_of(self.step).max(self.step);
        let width = (COLUMNS / (self.most / step).max(1)).max(1) as usize;
        let height = |column: u32| {
            (occupancy(device, self.with(block, column * step)).occupancy * f64::from(8 * ROWS))
                .round() as u32
        };
        let heights: Vec<u32> = (1..=self.most / step).map(height).collect();
        let mut text = format!("\nBy {}\n", self.name);
        for row in (0..ROWS).rev() {
            let cell = |height: &u32| {
                EIGHTHS[height.saturating_sub(8 * row).min(8) as usize].to_string().repeat(width)
            };
            text += format!(
                "{:>5}% |{}",
                100 * (row + 1) / ROWS,
                heights.iter().map(cell).collect::<String>()
            )
            .trim_end();
            text.push('\n');
        }
        let (columns, here) = (heights.len() * width, self.of(block));
        let mark = (here.div_ceil(step).max(1) as usize * width).min(columns);
        let (rule, last, gap) =
            ("-".repeat(columns - mark), self.most / step * step, columns.saturating_sub(8));
        text + &format!("       +{:->mark$}{rule}\n        {step:<8}{last:>gap$}\n", '^')
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = match arguments.cc.and_then(Device::with_capability) {
        Some(board) => apply_settings(board, &arguments.device.set)?,
        None => arguments.device.resolve()?,
    };
    let (block, axes) = (
        BlockResources::new(arguments.threads, arguments.regs, arguments.shared),
        Axis::all(&device),
    );
    let next_steps = axes.iter().filter_map(|axis| axis.next_step(&device, block)).collect();
    let answer = Answer { occupancy: occupancy(&device, block), next_steps };
    if arguments.json {
        terminal::print(&report::json(&answer))?;
    } else {
        let charts: String = axes.iter().map(|axis| axis.chart(&device, block)).collect();
        terminal::print(&(explain(&device, block, &answer) + &charts))?;
    }
    match answer.occupancy.reason {
        Some(reason) => {
            Err(Error::new(ErrorKind::Refused, format!("this block cannot launch: {reason}")))
        }
        None => Ok(()),
    }
}

/// As in `32 of 48 warps`, or on a Radeon `16 of 24 wavefronts`.
fn held(device: &Device, warps: u32, names_most: bool) -> String {
    let (in_each, noun) = if device.is_radeon() { (2, "wavefronts") } else { (1, "warps") };
    let most =
        if names_most { format!(" of {}", device.max_warps / in_each) } else { String::new() };
    format!("{}{most} {noun}", warps / in_each)
}

fn explain(
    device: &Device,
    block: BlockResources,
    Answer { occupancy, next_steps }: &Answer,
) -> String {
    let BlockResources { threads, registers, shared_bytes, .. } = block;
    let mut text = format!(
        "{} ({}): {threads} threads, {registers} registers, {shared_bytes} shared bytes\n\n\
         Occupancy   {:.0}%: {} blocks, {} on each {}\n\
         Limited by  {}\n\
         A block     takes {} of {} registers and {} of {} shared bytes\n",
        device.title(),
        device.family(),
        100.0 * occupancy.occupancy,
        occupancy.blocks_per_sm,
        held(device, occupancy.warps_per_sm, true),
        device.core_name(),
        limiters(occupancy),
        occupancy.registers_per_block,
        device.registers,
        occupancy.shared_bytes_per_block,
        device.shared_bytes,
    );
    for (number, step) in next_steps.iter().enumerate() {
        let heading = if number == 0 { "Next step" } else { "or" };
        text += &format!(
            "{heading:<12}{} would give {:.0}% ({})\n",
            step.change,
            100.0 * step.occupancy,
            held(device, step.warps_per_sm, false)
        );
    }
    if next_steps.is_empty() && occupancy.occupancy < 1.0 {
        text += "Next step   no one change helps; change two of them together\n";
    }
    text
}
