//! What the page shows of one kernel.

use super::{listing, sample, short};
use crate::Device;
use crate::report::limiters;
use crate::report::summary::shape;
use crate::sources::Sources;
use fermisim_isa::alu::Alu;
use fermisim_isa::machine::Opcode;
use fermisim_sim::probe::{Counter, Profile, Stall};
use serde_json::{Value, json};

/// For each kind of operation: how many the kernel's lanes did, and how many billion a second the
/// device's units for them can do.
fn roofs(Profile { kernel, statistics, .. }: &Profile, device: &Device) -> Value {
    let [mut single, mut double, mut half] = [0; 3];
    for (op, tally) in kernel.compiled().ops.iter().zip(&statistics.tallies) {
        let (Opcode::Alu(alu) | Opcode::SharedOperand(_, alu, _)) = op.opcode else { continue };
        let flops = match alu {
            Alu::Double(..) => &mut double,
            Alu::Half(_) => &mut half,
            _ => &mut single,
        };
        *flops += u64::from(alu.flops()) * tally.issued.lanes;
    }
    let roof = |done: u64, each_cycle: u32| {
        let peak = f64::from(device.sms) * f64::from(each_cycle) * device.shader_mhz / 1000.0;
        json!({ "done": done, "peak": peak })
    };
    // A multiply-add counts as two, and halves come in pairs.
    json!({
        "single": roof(single, 2 * device.sp_lanes),
        "double": roof(double, if device.features().doubles { 2 * device.double_lanes } else { 0 }),
        "half": roof(half, 4 * device.sp_lanes),
        "instructions": roof(statistics.counters[Counter::ThreadInstructions], device.sp_lanes),
    })
}

/// With no more than `most_issues` of its sample.
pub fn describe(
    profile: &Profile,
    device: &Device,
    most_issues: usize,
    sources: &Sources,
) -> Value {
    let Profile { statistics, longest, .. } = profile;
    let (counters, occupancy) = (&statistics.counters, &longest.occupancy);
    let sample = profile.sample.as_deref();
    // A kernel that prefers L1 gives it some of the shared memory.
    let l1_bytes = sample.map_or(device.l1_bytes, |sample| sample.l1_bytes);
    let mut described = json!({
        "name": short(&longest.display_name),
        "shape": format!("{}, {}", shape(longest.grid), shape(longest.block)),
        "launches": profile.launches,
        "cycles": profile.cycles,
        "instructions": counters[Counter::WarpInstructions],
        "issued": counters[Counter::WarpInstructions] - counters[Counter::DualIssued],
        "stalls": statistics.lost_slots()[..Stall::NAMES.len()],
        "roofs": roofs(profile, device),
        "dramBytes": counters[Counter::DramReadBytes] + counters[Counter::DramWriteBytes],
        "fill": {
            "blocks": occupancy.blocks_per_sm,
            "resident": statistics.peak_blocks,
            "warps": occupancy.warps_per_sm / occupancy.blocks_per_sm,
            "threadRegisters": longest.registers,
            "registers": occupancy.registers_per_block,
            "sharedBytes": occupancy.shared_bytes_per_block,
            "sharedCapacity": device.shared_bytes + device.l1_bytes - l1_bytes,
            "gridBlocks": longest.grid.into_iter().map(f64::from).product::<f64>(),
            "threads": longest.block.into_iter().product::<u32>(),
            "limitedBy": limiters(occupancy),
        },
    });
    // These are large, and `json!` would copy them.
    described["listing"] = listing::describe(profile, sources);
    described["sample"] =
        sample.map(|sample| sample::describe(profile, sample, most_issues, sources)).into();
    described
}
