//! Latency that more warps would hide, and SMs with nothing to do.

use super::counted;
use super::ledger::{Diagnosis, Ledger};
use super::streams::Overlap;
use super::waits::{IN_THE_SM, waiting_for};
use crate::base::{Counter, Dim3, Stall};
use crate::device::{BlockResources, Limiter, Occupancy, occupancy};
use crate::report::gain::Remedy;
use fermisim_isa::limits::MIN_REGISTERS;
use fermisim_warp::WARP_SIZE;

/// With more of an SM's warp slots filled, filling the rest wins little.
const ENOUGH_OCCUPANCY: f64 = 0.7;
/// The sizes of block that are advised, the most usual first.
const BLOCK_THREADS: [u32; 4] = [256, 128, 192, 64];
/// The advice asks for the smallest change that wins this share of what the largest would.
const NEARLY_ALL: f64 = 0.95;

pub fn blame(ledger: &mut Ledger<'_>, overlap: Overlap) {
    let (device, launch) = (ledger.device, &ledger.profile.longest);
    let (blocks, per_sm) = (Dim3(launch.grid).count(), launch.occupancy.blocks_per_sm);
    let resident = blocks.div_ceil(device.sms.into()).min(per_sm.into()) as u32;
    let warps = launch.occupancy.warps_per_sm / per_sm * resident;
    let occupancy = f64::from(warps) / f64::from(device.max_warps);
    let is_small = resident < per_sm || blocks < device.sms.into();
    // Other kernels' blocks fill the room that a small grid leaves.
    if is_small && overlap.kernels_overlap {
        return;
    }
    let others = [Stall::Atomic, Stall::Barrier, Stall::BlockLaunch];
    let latencies = [&IN_THE_SM[..], &Stall::OFF_CHIP, &others].concat();
    let is_low = occupancy < ENOUGH_OCCUPANCY;
    let exposed = if is_low { ledger.draw_share(1.0 - occupancy, &latencies) } else { 0.0 };
    let waiting = waiting_for(ledger, &latencies);
    if is_small {
        return ledger.blame(exposed + ledger.idle, &waiting, small_grid(ledger, overlap));
    }
    if is_low && let Some(diagnosis) = few_warps(ledger) {
        ledger.blame(exposed, &waiting, diagnosis);
    }
    let diagnosis = Diagnosis {
        kind: "tail",
        text: "SMs stand idle while the last blocks end".into(),
        advice: "Use four times as many blocks, each with a quarter of the work.".into(),
        remedy: Remedy::MoreBlocks(4.0),
    };
    ledger.blame_if_large(ledger.idle, &ledger.suspects(|site| site.issued()), diagnosis);
}

fn small_grid(ledger: &Ledger<'_>, overlap: Overlap) -> Diagnosis {
    let (device, profile) = (ledger.device, ledger.profile);
    let blocks = Dim3(profile.longest.grid).count();
    let are_alike = blocks * profile.launches == profile.statistics.counters[Counter::Blocks];
    let launches = match profile.launches {
        1 => format!("a launch of {} is", counted(blocks, "block")),
        many if are_alike => format!("{many} launches of {} are", counted(blocks, "block")),
        many => format!("{many} launches, the longest of {}, are", counted(blocks, "block")),
    };
    let room = device.sms * profile.longest.occupancy.blocks_per_sm;
    let can_share = overlap.launches > 1 && device.concurrent_kernels > 1;
    let or_streams =
        if can_share { ", or put independent kernels in different streams" } else { "" };
    Diagnosis {
        kind: "small_grid",
        text: format!("{launches} too small: {} SMs have room for {room}", device.sms),
        advice: format!("Spread the work over more blocks{or_streams}."),
        remedy: Remedy::MoreBlocks(f64::from(room) / profile.mean(Counter::Blocks)),
    }
}

fn resources(ledger: &Ledger<'_>) -> BlockResources {
    let launch = &ledger.profile.longest;
    BlockResources::new(launch.block.iter().product(), launch.registers, launch.shared_bytes)
}

fn reshape(ledger: &Ledger<'_>, block: BlockResources) -> Remedy {
    let Occupancy { blocks_per_sm, .. } = occupancy(ledger.device, block);
    Remedy::Reshape { warps: block.threads.div_ceil(WARP_SIZE as u32), blocks_per_sm }
}

/// The first of the `blocks` that gives an SM more warps, and gains nearly as much as any.
fn best_of(
    ledger: &Ledger<'_>,
    blocks: impl Iterator<Item = BlockResources>,
) -> Option<BlockResources> {
    let warps = |block| occupancy(ledger.device, block).warps_per_sm;
    let now = ledger.profile.longest.occupancy.warps_per_sm;
    let mut blocks: Vec<_> = blocks.filter(|&block| warps(block) > now).collect();
    blocks.dedup_by_key(|block| (block.threads, warps(*block)));
    let gain = |&block: &BlockResources| ledger.model.gain(&reshape(ledger, block), &[]);
    let gains: Vec<f64> = blocks.iter().map(gain).collect();
    let best = gains.iter().copied().fold(0.0, f64::max);
    gains.iter().position(|&gain| gain >= NEARLY_ALL * best).map(|index| blocks[index])
}

/// What keeps more blocks off an SM.
fn few_warps(ledger: &Ledger<'_>) -> Option<Diagnosis> {
    let (device, now) = (ledger.device, resources(ledger));
    let Occupancy { limited_by, warps_per_sm, blocks_per_sm, .. } =
        &ledger.profile.longest.occupancy;
    let (BlockResources { threads, registers, shared_bytes }, held) =
        (now, counted(*blocks_per_sm, "block"));
    let resized = BLOCK_THREADS.into_iter().map(|new| BlockResources {
        threads: new,
        shared_bytes: shared_bytes * new / threads,
        ..now
    });
    let (kind, cause, advice, better);
    if limited_by.contains(&Limiter::Blocks) {
        better = best_of(ledger, resized)?;
        kind = "small_blocks";
        cause =
            format!("an SM takes at most {held}, and these have {}", counted(threads, "thread"));
        advice = format!("Use blocks of {} threads.", better.threads);
    } else if limited_by.contains(&Limiter::Registers) {
        let fewer = (MIN_REGISTERS..registers).rev();
        better = best_of(ledger, fewer.map(|registers| BlockResources { registers, ..now }))?;
        kind = "registers";
        cause = format!(
            "at {registers} registers a thread, {} registers hold {held}",
            device.registers
        );
        advice = fewer_registers(ledger, better.registers);
    } else if limited_by.contains(&Limiter::Shared) {
        let unit = device.shared_unit;
        let less = (*blocks_per_sm..=device.max_blocks).map(|blocks| BlockResources {
            shared_bytes: device.shared_bytes / blocks / unit * unit,
            ..now
        });
        better = best_of(ledger, less)?;
        kind = "shared_capacity";
        cause = format!("at {shared_bytes} shared bytes a block, an SM holds {held}");
        advice = format!("Use at most {} bytes of shared memory a block.", better.shared_bytes);
    } else {
        better = best_of(ledger, resized)?;
        kind = "large_blocks";
        cause = format!("no further block of {threads} threads fits");
        advice = format!("Use blocks of {} threads.", better.threads);
    }
    let text = format!("only {warps_per_sm} of {} warps hide latency: {cause}", device.max_warps);
    Some(Diagnosis { kind, text, advice, remedy: reshape(ledger, better) })
}

/// A limit on registers is the quick way, but spills can cost more than the warps win.
fn fewer_registers(ledger: &Ledger<'_>, most: u32) -> String {
    let kernel = &ledger.profile.kernel;
    let limited = kernel.recompiled(Dim3(ledger.profile.longest.grid), Some(most));
    match limited.map(|limited| limited.spill_bytes().saturating_sub(kernel.spill_bytes())) {
        Ok(0) => format!("Use at most {most} registers, as with `--maxrregcount {most}`."),
        Ok(bytes) => format!(
            "Keep fewer values alive, so that {most} registers are enough. `--maxrregcount {most}` would spill {bytes} bytes a thread, and gain less."
        ),
        Err(_) => format!("Keep fewer values alive, so that {most} registers are enough."),
    }
}
