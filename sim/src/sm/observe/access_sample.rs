//! Keeps an example of each of a kernel's accesses, for the report to draw.

use super::passes::{bank_passes, constant_passes, retries, transactions};
use crate::base::{AccessSample, PassKind, Sample, Transfer, WHOLE_LINE, space_name};
use crate::device::{Coalescing, Device};
use crate::kernel::MemoryOp;
use crate::sm::cost::local_word;
use crate::sm::execute::{LaneGroup, Scene};
use crate::units::{Banks, Repeats};
use fermisim_isa::machine::{Caching, Space};
use fermisim_warp::{Pattern, WARP_SIZE};

/// Puts an access of operation `pc` into the sample, unless that has a worse one. Generic addresses
/// may lie in several spaces, each of which has its own example.
#[cold]
pub fn sample_access(
    sample: &mut Sample,
    scene: &Scene<'_>,
    pc: u32,
    op: &MemoryOp,
    groups: &[LaneGroup],
) {
    let device = &scene.grid.kernel.module.0.device;
    for (index, first) in groups.iter().enumerate() {
        let is_alike = |group: &&LaneGroup| group.space == first.space;
        if groups[..index].iter().any(|group| is_alike(&group)) {
            continue;
        }
        let key = (pc, space_name(first.space));
        // Loads of shared memory are the commonest by far, and quicker to count than to list.
        if let ([_], Space::Shared, Transfer::Load) = (groups, first.space, op.transfer) {
            let passes = Banks::new(device).passes(&first.pattern, true).needed;
            if !sample.wants_access(key, (1, passes as usize, first.pattern.lanes.lanes() as usize))
            {
                continue;
            }
        }
        let mut access = AccessSample {
            block: scene.block().number,
            warp: scene.warp().number,
            bytes: first.pattern.bytes,
            addresses: [None; WARP_SIZE],
            passes: Vec::new(),
            rounds: 1,
            is_through_l1: scene.grid.l1_bytes > 0 && goes_through_l1(op, first.space),
        };
        for group in groups.iter().filter(is_alike) {
            add_group(&mut access, device, op.transfer, group);
        }
        sample.note_access(key, access);
    }
}

fn goes_through_l1(op: &MemoryOp, space: Space) -> bool {
    match space {
        Space::Shared | Space::Const | Space::Param => false,
        Space::Global => op.transfer == Transfer::Load && op.access.caching == Caching::Default,
        _ => true,
    }
}

fn add_group(access: &mut AccessSample, device: &Device, transfer: Transfer, group: &LaneGroup) {
    let &LaneGroup { space, page, ref pattern } = group;
    let (is_load, is_atomic) =
        (transfer == Transfer::Load, matches!(transfer, Transfer::Atomic(_)));
    for lane in pattern.lanes {
        access.addresses[lane] = Some(page + u64::from(pattern.addresses[lane]));
    }
    if is_atomic {
        access.rounds = access.rounds.max(Repeats::among(&pattern.addresses, pattern.lanes).most);
    }
    let passes = &mut access.passes;
    match space {
        Space::Shared => {
            passes.extend(bank_passes(device, pattern, is_load));
            if is_atomic {
                passes.extend(retries(pattern));
            }
        }
        Space::Const | Space::Param => passes.extend(constant_passes(device, pattern)),
        Space::Global => {
            let rule = if is_atomic { Coalescing::Lines } else { device.coalescing };
            passes.extend(transactions(device, rule, pattern, page));
        }
        _ => {
            for word in 0..pattern.bytes.div_ceil(4) {
                let words = Pattern::new(local_word(pattern, word), pattern.lanes, 4, false);
                passes.extend(transactions(device, device.coalescing, &words, 0));
            }
        }
    }
    for pass in passes.iter_mut().filter(|_| access.is_through_l1) {
        if let PassKind::Transaction { sectors, .. } = &mut pass.kind {
            *sectors = WHOLE_LINE;
        }
    }
}
