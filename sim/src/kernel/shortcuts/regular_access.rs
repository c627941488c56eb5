//! A *regular access* to shared memory is the commonest kind: each half of a full warp names one
//! address, or sixteen words in a row. It needs no work lane by lane.

use crate::base::{Counter, Counters, Tally, Transfer};
use crate::device::Device;
use crate::kernel::operation::MemoryOp;
use crate::units::Banks;
use fermisim_isa::machine::{Reg, Space};
use fermisim_warp::{
    HALF_WARP, HalfWarp, Lanes, Level, Registers, SharedFn, Source, is_run, is_same, read_run,
    read_word,
};

const RUN_BYTES: usize = size_of::<HalfWarp>();

/// An operation, compiled for the case that its addresses are regular.
pub struct RegularAccess {
    /// Does the access if it is regular, in bounds and, when timed, free of conflicts.
    /// Otherwise it does nothing, and says so.
    pub attempt: SharedFn,
    pub is_load: bool,
    pub passes: u32,
}

/// Where the lanes' addresses come from, and how far apart words may lie with no conflict.
#[derive(Clone, Copy)]
struct Addressing {
    base: Source,
    offset: u32,
    free_span: usize,
}

/// A half-warp's first byte, and how many it names.
type Span = (usize, usize);

impl Addressing {
    /// The bytes that each half-warp names, if the access is regular. Each lane moves `WORDS` words;
    /// with more than one, only a single address counts as regular.
    #[inline(always)]
    fn spans<const WORDS: usize>(
        self,
        registers: &Registers,
        constants: &[Lanes],
        size: usize,
        is_timed: bool,
    ) -> Option<[Span; 2]> {
        let (bases, steps) = (registers.read(self.base, constants).halves(), Lanes::multiples(4));
        let mut spans = [(0, 0); 2];
        for half in 0..2 {
            let bytes = match &bases[half] {
                bases if is_same(bases) => 4 * WORDS,
                bases if WORDS == 1 && is_run(bases, steps) => RUN_BYTES,
                _ => return None,
            };
            spans[half] = (bases[half][0].wrapping_add(self.offset) as usize, bytes);
        }
        let [(low, low_bytes), (high, high_bytes)] = spans;
        let end = (low + low_bytes).max(high + high_bytes);
        let is_free = WORDS > 1 || !is_timed || end - low.min(high) <= self.free_span;
        ((low | high).is_multiple_of(4 * WORDS) && end <= size && is_free).then_some(spans)
    }

    fn load<const WORDS: usize>(self, results: &[Reg], level: Level) -> SharedFn {
        let results: [Reg; WORDS] = std::array::from_fn(|word| results[word]);
        level.boxed_shared(
            #[inline(always)]
            move |registers, constants, shared, is_timed| {
                let Some(spans) = self.spans::<WORDS>(registers, constants, shared.len(), is_timed)
                else {
                    return false;
                };
                for (word, result) in results.into_iter().enumerate() {
                    for (into, (start, bytes)) in
                        registers.word_mut(result).halves_mut().iter_mut().zip(spans)
                    {
                        *into = if bytes == RUN_BYTES {
                            read_run(shared, start)
                        } else {
                            [read_word(shared, start + 4 * word); HALF_WARP]
                        };
                    }
                }
                true
            },
        )
    }

    fn store(self, data: Source, level: Level) -> SharedFn {
        level.boxed_shared(
            #[inline(always)]
            move |registers, constants, shared, is_timed| {
                let Some([(low, RUN_BYTES), (high, RUN_BYTES)]) =
                    self.spans::<1>(registers, constants, shared.len(), is_timed)
                else {
                    return false;
                };
                let from = registers.read(data, constants);
                let words = Lanes::from_fn(|lane| from[lane].to_le());
                for (start, words) in [low, high].into_iter().zip(words.halves()) {
                    shared[start..][..RUN_BYTES].copy_from_slice(bytemuck::bytes_of(words));
                }
                true
            },
        )
    }
}

impl RegularAccess {
    #[inline(always)]
    pub fn count(&self, tally: &mut Tally, counters: &mut Counters) {
        counters[if self.is_load { Counter::SharedLoads } else { Counter::SharedStores }] += 1;
        tally.passes += u64::from(self.passes);
    }

    pub fn new(op: &MemoryOp, device: &Device, level: Level) -> Option<Self> {
        let (banks, is_load) = (Banks::new(device), op.transfer == Transfer::Load);
        let addressing = Addressing {
            base: op.address[0],
            offset: op.access.offset as u32,
            free_span: banks.free_span(),
        };
        let attempt = match (op.access.space, op.transfer, op.access.bytes) {
            // Words that nothing reads have no register.
            (_, Transfer::Load, bytes) if usize::from(bytes) != 4 * op.results.len() => {
                return None;
            }
            (Space::Shared, Transfer::Load, 4) => addressing.load::<1>(&op.results, level),
            (Space::Shared, Transfer::Load, 8) => addressing.load::<2>(&op.results, level),
            (Space::Shared, Transfer::Load, 16) => addressing.load::<4>(&op.results, level),
            (Space::Shared, Transfer::Store, 4) => addressing.store(op.data[0], level),
            _ => return None,
        };

        Some(Self {
            attempt,
            is_load,
            passes: banks.fewest_passes(op.access.bytes.into(), is_load),
        })
    }
}
