//! Rematerialization: computes a cheap value again in each block that reads it, in place of holding
//! it in a register. It undoes a compiler's hoisting of `x + 1`, `x + 2` and so on out of a loop.

use super::function::Function;
use super::pressure::Pressure;
use super::{dead_code, sink};
use crate::Features;
use crate::diagnostic::Result;
use crate::machine::{Op, Operand, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

/// A copy of `function` that holds fewer values through the blocks that need over `goal` registers,
/// if it has any such values.
pub fn run(
    function: &Function,
    features: Features,
    pressure: &Pressure,
    goal: u32,
) -> Result<Option<Function>> {
    let cheap = cheap_values(function, features, pressure);
    let chosen = choose(function, &cheap, pressure, goal);
    if chosen.is_empty() {
        return Ok(None);
    }
    let mut leaner = function.clone();
    for (block, ops) in function.blocks.iter().enumerate() {
        let mut rewritten = Vec::new();
        // The registers that hold the chosen values in this block.
        let mut holders = FxHashMap::default();
        for mut op in ops.iter().cloned() {
            op.rename_reads(|reg| match chosen.contains(&reg) {
                false => reg,
                true => *holders.entry(reg).or_insert_with(|| {
                    let holder = leaner.new_reg(false);
                    let (dst, origin) = ([holder][..].into(), cheap[&reg].origin.aside());
                    rewritten.push(Op { dst, origin, ..cheap[&reg].clone() });
                    holder
                }),
            });
            holders.extend(op.dst.iter().filter(|reg| chosen.contains(reg)).map(|&reg| (reg, reg)));
            rewritten.push(op);
        }
        leaner.blocks[block] = rewritten;
    }
    dead_code::remove(&mut leaner)?;
    Ok(Some(leaner))
}

/// The values that one operation can make anew wherever they are read, with that operation.
fn cheap_values<'a>(
    function: &'a Function,
    features: Features,
    pressure: &Pressure,
) -> FxHashMap<Reg, &'a Op> {
    let stable = function.stable_registers(&pressure.liveness.live_at_entry);
    // The words of a 64-bit address stay together, in a pair of registers.
    let has_wide_address = |op: &&Op| op.opcode.access().is_some_and(|access| access.wide_address);
    let in_pairs: FxHashSet<Operand> =
        function.ops().filter(has_wide_address).flat_map(|op| [op.src[0], op.src[1]]).collect();
    let is_cheap = |op: &&Op| {
        sink::is_movable(function, features, op)
            && op.dst.len() == 1
            && !in_pairs.contains(&Operand::Reg(op.dst[0]))
            && op.reads().count() <= 1
            && op.reads().chain([op.dst[0]]).all(|reg| stable[reg.index()])
    };
    function.ops().filter(is_cheap).map(|op| (op.dst[0], op)).collect()
}

/// Picks as many values as each block has too many. A value frees a register if its source is live
/// there anyway, or if others share that source.
fn choose(
    function: &Function,
    cheap: &FxHashMap<Reg, &Op>,
    pressure: &Pressure,
    goal: u32,
) -> FxHashSet<Reg> {
    let reads = function.read_counts();
    let (mut chosen, mut sources) = (FxHashSet::default(), FxHashSet::default());
    for (live, &needed) in pressure.liveness.live_out.iter().zip(&pressure.by_block) {
        if needed <= goal {
            continue;
        }
        let mut candidates: Vec<Reg> =
            live.iter().copied().filter(|reg| cheap.contains_key(reg)).collect();
        candidates.sort_by_key(|reg| reads[reg.index()]);
        let mut users = FxHashMap::<Reg, u32>::default();
        for source in candidates.iter().flat_map(|reg| cheap[reg].reads()) {
            *users.entry(source).or_default() += 1;
        }
        let mut held: FxHashSet<Reg> = live.iter().copied().collect();
        // One more must go, to make room for a value while it is computed anew.
        let goal = (held.len() as u32).saturating_sub(needed - goal + 1) as usize;
        for reg in candidates {
            let is_shared = |source: Reg| held.contains(&source) || users[&source] > 1;
            if held.len() > goal
                && !sources.contains(&reg)
                && cheap[&reg].reads().all(|source| is_shared(source) && !chosen.contains(&source))
            {
                held.remove(&reg);
                held.extend(cheap[&reg].reads());
                sources.extend(cheap[&reg].reads());
                chosen.insert(reg);
            }
        }
    }
    chosen
}
