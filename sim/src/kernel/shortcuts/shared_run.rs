//! A *shared run* is a straight line of arithmetic and loads of shared memory, such as an unrolled
//! loop over a tile. Its loads count from a few base registers, so checking those checks them all.

use crate::kernel::code::Code;
use crate::kernel::operation::{Action, Decoded, MemoryOp};
use crate::units::Banks;
use fermisim_isa::machine::{Op, Reg};
use fermisim_warp::{
    HALF_WARP, HalfWarp, LaneMask, Lanes, Registers, Source, is_run, is_same, read_run, read_word,
};
use std::ops::Range;

const MOST_BASES: usize = 4;
/// Longer runs are cut, to keep plans short.
const LONGEST_SHARED_RUN: u32 = 64;

pub struct SharedRun {
    /// How many operations it has.
    pub length: u32,
    bases: Vec<Base>,
    loads: Vec<Load>,
    free_span: i64,
}

/// A register that loads of one width count from, with their least and greatest offsets.
struct Base {
    source: Source,
    words: usize,
    offsets: [i64; 2],
}

struct Load {
    base: usize,
    offset: u32,
    words: usize,
    results: [Reg; 4],
    /// The arithmetic before the next load.
    computes: Range<u32>,
}

/// Where a half-warp counts from, and whether its lanes name words in a row or all the same.
type Half = (u32, bool);

fn regular_load(op: &Decoded) -> Option<&MemoryOp> {
    let access = op.action.access()?;
    let is_aligned = access.access.offset % i32::from(access.access.bytes) == 0;
    access.regular.as_ref().filter(|regular| regular.is_load && is_aligned).map(|_| access)
}

impl SharedRun {
    /// The longest run that starts with the first of `decoded`, if it has several loads. It ends
    /// where paths reconverge, since its lanes must stay the same.
    fn starting(
        decoded: &[Decoded],
        ops: &[Op],
        is_meeting_point: &[bool],
        banks: Banks,
    ) -> Option<Self> {
        regular_load(&decoded[0])?;
        let free_span = banks.free_span().try_into().unwrap_or(i64::MAX);
        let mut run = Self { length: 0, bases: Vec::new(), loads: Vec::new(), free_span };
        let mut written = Vec::new();
        for (index, (decoded, op)) in
            decoded.iter().zip(ops).enumerate().take(LONGEST_SHARED_RUN as usize)
        {
            let fits = match (&decoded.action, regular_load(decoded)) {
                _ if op.guard.is_some() || (index > 0 && is_meeting_point[index]) => false,
                (_, Some(load)) => !written.contains(&load.address[0]) && run.add(load),
                (action, None) => matches!(action, Action::Compute(_)),
            };
            let Some(last) = run.loads.last_mut().filter(|_| fits) else { break };
            last.computes.end = decoded.run_computes.start;
            written.extend(op.dst.iter().map(|&reg| Source::register(reg)));
            run.length += 1;
        }
        (run.loads.len() > 1).then_some(run)
    }

    fn add(&mut self, load: &MemoryOp) -> bool {
        let (source, words, offset) = (load.address[0], load.results.len(), load.access.offset);
        let known = self.bases.iter().position(|base| (base.source, base.words) == (source, words));
        let base = known.unwrap_or(self.bases.len());
        if base == MOST_BASES {
            return false;
        }
        self.bases.extend(known.is_none().then_some(Base {
            source,
            words,
            offsets: [offset.into(); 2],
        }));
        let [least, greatest] = &mut self.bases[base].offsets;
        (*least, *greatest) = ((*least).min(offset.into()), (*greatest).max(offset.into()));
        let results = std::array::from_fn(|word| load.results[word % words]);
        self.loads.push(Load {
            base,
            offset: offset as u32,
            words,
            results,
            computes: load.then.clone(),
        });
        true
    }

    /// The halves of a base, if all its loads are in bounds and, when timed, free of conflicts.
    #[inline(always)]
    fn examine(
        &self,
        base: &Base,
        addresses: &Lanes,
        size: usize,
        is_timed: bool,
    ) -> Option<[Half; 2]> {
        let (mut halves, mut low, mut high) = ([(0, false); 2], i64::MAX, 0);
        for (half, addresses) in halves.iter_mut().zip(addresses.halves()) {
            let is_row = base.words == 1 && is_run(addresses, Lanes::multiples(4));
            let (start, bytes) = (
                i64::from(addresses[0]),
                if is_row { size_of::<HalfWarp>() } else { 4 * base.words },
            );
            if !(is_row || is_same(addresses)) || addresses[0] as usize & (4 * base.words - 1) != 0
            {
                return None;
            }
            (*half, low, high) =
                ((addresses[0], is_row), low.min(start), high.max(start + bytes as i64));
        }
        let is_free = base.words > 1 || !is_timed || high - low <= self.free_span;
        (low + base.offsets[0] >= 0 && high + base.offsets[1] <= size as i64 && is_free)
            .then_some(halves)
    }

    /// Runs it for a full warp if all its loads are regular and, with a checker, read bytes that
    /// `are_written`. Otherwise does nothing, and says so.
    #[inline(always)]
    pub fn attempt(
        &self,
        code: &Code,
        registers: &mut Registers,
        constants: &[Lanes],
        shared: &[u8],
        is_timed: bool,
        are_written: Option<impl Fn(u32, u32) -> bool>,
    ) -> bool {
        let mut bases = [[(0, false); 2]; MOST_BASES];
        for (halves, base) in bases.iter_mut().zip(&self.bases) {
            match self.examine(base, registers.read(base.source, constants), shared.len(), is_timed)
            {
                Some(found) => *halves = found,
                None => return false,
            }
        }
        if let Some(are_written) = are_written {
            for load in &self.loads {
                for (start, is_row) in bases[load.base % MOST_BASES] {
                    let words = if is_row { HALF_WARP } else { load.words };
                    if !are_written(start.wrapping_add(load.offset), 4 * words as u32) {
                        return false;
                    }
                }
            }
        }
        for load in &self.loads {
            let halves = &bases[load.base % MOST_BASES];
            read(registers.word_mut(load.results[0]), halves, load.offset, shared);
            for word in 1..load.words {
                read(
                    registers.word_mut(load.results[word % 4]),
                    halves,
                    load.offset.wrapping_add(4 * word as u32),
                    shared,
                );
            }
            code.compute(load.computes.clone(), registers, constants, LaneMask::ALL);
        }
        true
    }
}

#[inline(always)]
fn read(into: &mut Lanes, halves: &[Half; 2], offset: u32, shared: &[u8]) {
    for (into, &(start, is_row)) in into.halves_mut().iter_mut().zip(halves) {
        let at = start.wrapping_add(offset) as usize;
        *into = if is_row { read_run(shared, at) } else { [read_word(shared, at); HALF_WARP] };
    }
}

/// Gives the first load of each run its description.
pub fn mark_shared_runs(
    decoded: &mut [Decoded],
    ops: &[Op],
    is_meeting_point: &[bool],
    banks: Banks,
) {
    let mut pc = 0;
    while pc < ops.len() {
        let run = SharedRun::starting(&decoded[pc..], &ops[pc..], &is_meeting_point[pc..], banks);
        let length = run.as_ref().map_or(1, |run| run.length);
        if let Action::Memory(first) = &mut decoded[pc].action {
            first.shared_run = run;
        }
        pc += length as usize;
    }
}
