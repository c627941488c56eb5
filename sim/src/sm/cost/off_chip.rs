//! The cost of global and local memory: through the coalescer, through L1 or past it, and out.

use super::{Charge, MemoryPipeline, TRANSACTION_CYCLES};
use crate::base::{Counter, Cycle, LINE_BYTES, MAX_WARPS, Ready, Stall, Transfer, WHOLE_LINE};
use crate::device::Coalescing;
use crate::kernel::{Grid, MemoryOp};
use crate::memory::{RequestKind, Transaction};
use crate::units::{Lookup, Repeats, coalesce, local_word, partial_sectors};
use fermisim_isa::machine::Caching;
use fermisim_warp::{HALF_WARP, LaneMask, Pattern, WARP_SIZE};

/// Where local memory lies among the addresses that caches and DRAM see.
const LOCAL_BASE: u64 = 1 << 44;

/// What sending a group's transactions came to.
struct Sent {
    bytes: u32,
    /// When the data is there, as far as is known.
    ready: Cycle,
}

impl MemoryPipeline {
    #[inline(always)]
    pub(super) fn time_global(
        &mut self,
        charge: &mut Charge<'_>,
        op: &MemoryOp,
        page: u64,
        pattern: &Pattern,
    ) {
        coalesce(self.device.coalescing, pattern, page, &mut self.transactions);
        self.send_global(
            charge,
            op,
            pattern.lanes,
            #[inline(always)]
            |transaction| partial_sectors(pattern, transaction),
        );
    }

    /// Sends the transactions of a global load or store by `lanes`. With ECC, `partial` is asked
    /// which of a store's sectors are written only in part.
    #[inline(always)]
    pub fn send_global(
        &mut self,
        charge: &mut Charge<'_>,
        op: &MemoryOp,
        lanes: LaneMask,
        partial: impl Fn(Transaction) -> u8,
    ) {
        let has_ecc = self.device.ecc;
        let named = lanes.lanes() * u32::from(op.access.bytes);
        let sent;
        if op.transfer == Transfer::Store {
            sent = self.past_l1(
                charge,
                false,
                #[inline(always)]
                |transaction| RequestKind::Write(if has_ecc { partial(transaction) } else { 0 }),
            );
            charge.counters[Counter::GlobalStores] += 1;
            self.count_global(charge, Counter::GlobalStoreTransactions, named, sent.bytes);
        } else {
            sent = if op.access.caching == Caching::Default && !self.l1.is_absent() {
                self.through_l1(charge, true)
            } else {
                self.past_l1(charge, !op.results.is_empty(), |_| RequestKind::Read)
            };
            charge.counters[Counter::GlobalLoads] += 1;
            self.count_global(charge, Counter::GlobalLoadTransactions, named, sent.bytes);
        }
        self.add_to_cost(charge, named, Ready::new(sent.ready, Stall::GlobalMemory));
    }

    #[inline(always)]
    pub(super) fn time_global_atomic(
        &mut self,
        charge: &mut Charge<'_>,
        op: &MemoryOp,
        page: u64,
        pattern: &Pattern,
    ) {
        self.send_to_atomic_units(charge, op, page, pattern, Counter::GlobalAtomicTransactions);
        charge.counters[Counter::GlobalAtomics] += 1;
    }

    /// Atomics go lane by lane at the partition, so every generation just groups them by line,
    /// cc 1.x half a warp at a time.
    #[inline(always)]
    pub(super) fn send_to_atomic_units(
        &mut self,
        charge: &mut Charge<'_>,
        op: &MemoryOp,
        page: u64,
        pattern: &Pattern,
        transactions: Counter,
    ) {
        let group_lanes =
            if self.device.coalescing == Coalescing::Lines { WARP_SIZE } else { HALF_WARP };
        for first in (0..WARP_SIZE as u32).step_by(group_lanes) {
            let lanes = pattern.lanes & LaneMask::range(first, group_lanes as u32);
            let group =
                Pattern::new(pattern.addresses, lanes, pattern.bytes, !self.level.is_scalar());
            coalesce(Coalescing::Lines, &group, page, &mut self.transactions);
            let sent = self.past_l1(
                charge,
                !op.results.is_empty(),
                #[inline(always)]
                |Transaction { line, .. }| {
                    let start = (line * LINE_BYTES) as u32;
                    let inside = lanes
                        & LaneMask::from_fn(|lane| {
                            pattern.addresses[lane] & !(LINE_BYTES as u32 - 1) == start
                        });
                    let most = Repeats::among(&pattern.addresses, inside).most;
                    RequestKind::Atomic(inside.lanes() as u8, most as u8)
                },
            );
            let named = lanes.lanes() * pattern.bytes;
            self.count_global(charge, transactions, named, sent.bytes);
            self.add_to_cost(charge, named, Ready::new(sent.ready, Stall::Atomic));
        }
    }

    /// Word `n` of all lanes' local memory lies in one line, so each word is an access of its own.
    #[inline(always)]
    pub(super) fn time_local(
        &mut self,
        charge: &mut Charge<'_>,
        grid: &Grid,
        op: &MemoryOp,
        pattern: &Pattern,
    ) {
        // An odd stride spreads the warps' frames over the cache sets and partitions.
        let lines_per_warp = u64::from((grid.local_bytes / 4) | 1);
        let warp_on_chip = u64::from(self.sm) * MAX_WARPS as u64 + charge.warp.0 as u64;
        let base = LOCAL_BASE + warp_on_chip * lines_per_warp * LINE_BYTES;
        let is_load = op.transfer == Transfer::Load;
        let kind = if is_load { RequestKind::Read } else { RequestKind::Write(0) };
        for word in 0..pattern.bytes.div_ceil(4) {
            let interleaved = local_word(pattern, word);
            let words = Pattern::new(interleaved, pattern.lanes, 4, !self.level.is_scalar());
            coalesce(self.device.coalescing, &words, base, &mut self.transactions);
            let sent = if self.l1.is_absent() {
                self.past_l1(charge, !op.results.is_empty(), |_| kind)
            } else {
                self.through_l1(charge, is_load)
            };
            self.add_to_cost(
                charge,
                pattern.lanes.lanes() * 4,
                Ready::new(sent.ready, Stall::LocalMemory),
            );
        }
        charge.counters[if is_load { Counter::LocalLoads } else { Counter::LocalStores }] += 1;
    }

    /// L1 moves whole lines.
    #[inline(always)]
    fn through_l1(&mut self, charge: &mut Charge<'_>, is_load: bool) -> Sent {
        let whole = |line: u64| Transaction { line, sectors: WHOLE_LINE };
        let (requester, count) = (&mut self.requester, self.transactions.len() as u64);
        let last_starts = charge.now + charge.cost.busy + (count - 1) * TRANSACTION_CYCLES;
        let mut ready = last_starts + Cycle::from(self.device.l1_latency);
        for &Transaction { line, .. } in &self.transactions {
            let lookup = self.l1.access(
                charge.warp,
                line,
                !is_load,
                #[inline(always)]
                |after| {
                    charge.counters[Counter::L1Misses] += 1;
                    let fill = requester.send_fill(charge, whole(line), after);
                    requester.mshrs.wait_for(fill);
                    fill
                },
            );
            match lookup {
                Lookup::Hit(fill) if is_load => {
                    charge.counters[Counter::L1Hits] += 1;
                    ready = ready.max(requester.mshrs.merge_with(fill));
                }
                Lookup::Miss { write_back: Some(dirty) } => {
                    requester.send(charge, whole(dirty), RequestKind::Write(0));
                }
                Lookup::Hit(_) | Lookup::Miss { write_back: None } => {}
            }
        }
        Sent { bytes: (count * LINE_BYTES) as u32, ready }
    }

    #[inline(always)]
    fn past_l1(
        &mut self,
        charge: &mut Charge<'_>,
        has_results: bool,
        kind_of: impl Fn(Transaction) -> RequestKind,
    ) -> Sent {
        let mut bytes = 0;
        for &transaction in &self.transactions {
            let kind = kind_of(transaction);
            if kind != RequestKind::Read {
                self.l1.evict(transaction.line);
            }
            let request = self.requester.send(charge, transaction, kind);
            if has_results {
                self.requester.mshrs.wait_for(request);
            }
            bytes += transaction.bytes();
        }
        Sent { bytes, ready: charge.now }
    }

    #[inline(always)]
    fn count_global(
        &self,
        charge: &mut Charge<'_>,
        transactions: Counter,
        bytes_named: u32,
        bytes_moved: u32,
    ) {
        charge.counters[transactions] += self.transactions.len() as u64;
        charge.counters[Counter::GlobalBytesRequested] += u64::from(bytes_named);
        charge.counters[Counter::GlobalBytesMoved] += u64::from(bytes_moved);
    }

    #[inline(always)]
    fn add_to_cost(&self, charge: &mut Charge<'_>, bytes_named: u32, ready: Ready) {
        let count = self.transactions.len() as u64;
        charge.cost.busy += count * TRANSACTION_CYCLES;
        charge.cost.results = charge.cost.results.max(ready);
        charge.tally.passes += count;
        charge.tally.bytes_named += u64::from(bytes_named);
    }
}
