//! What an SM leaves for memory during a quantum: requests to time, and data to move. This is all
//! that the memory system sees of an SM.

use super::address_map::PartitionMap;
use super::crossbar::Outbox;
use super::deferred::{Deferred, DeferredAccesses, Move, MoveKind, RowPair, RowStore};
use super::global::{GlobalMemory, Region};
use super::own_writes::OwnWrites;
use super::request::Request;
use crate::base::{LaunchSlot, Transfer};
use crate::device::Device;
use fermisim_warp::Pattern;

pub struct Mailbox {
    /// The issue slot of the quantum that the SM has reached. It stamps whatever is deferred.
    pub slot: u8,
    /// The requests that have left the SM, until [`Self::route`] puts them in the `outbox`.
    pub sent: Vec<Request>,
    pub outbox: Outbox<Request>,
    map: PartitionMap,
    /// The requests that each launch has issued, by launch slot.
    pub issued: Vec<u64>,
    /// The requests whose answers the SM has not had.
    pub unanswered: usize,
    pub deferred: DeferredAccesses,
    pub own_writes: OwnWrites,
}

impl Mailbox {
    pub fn new(device: &Device) -> Self {
        let map = PartitionMap::new(device);
        Self {
            slot: 0,
            sent: Vec::new(),
            outbox: Outbox::new(map.partitions + 1),
            map,
            issued: vec![0; device.concurrent_kernels as usize],
            unanswered: 0,
            deferred: DeferredAccesses::default(),
            own_writes: OwnWrites::default(),
        }
    }

    /// Empties it for the next quantum.
    pub fn clear(&mut self) {
        self.outbox.clear();
        self.deferred.clear();
        self.own_writes.clear();
    }

    /// Whether the SM may hear from memory before the next quantum.
    pub fn has_mail(&self) -> bool {
        self.unanswered != 0 || !self.deferred.moves.is_empty()
    }

    #[inline(always)]
    pub fn count_request(&mut self, launch: LaunchSlot) {
        self.issued[launch.index()] += 1;
        self.unanswered += 1;
    }

    /// Addresses what has been sent to its partitions, or to the host's link, which comes after them.
    pub fn route(&mut self, memory: &GlobalMemory) {
        for request in self.sent.drain(..) {
            let (receiver, line) = match memory.host_lines.holds(request.line) {
                true => (self.map.partitions, request.line),
                false => self.map.locate(request.line),
            };
            self.outbox.post(receiver, Request { line, ..request });
        }
    }

    /// Its operands must be in [`DeferredAccesses::data`] already.
    #[inline(always)]
    pub fn defer(&mut self, access: Deferred) {
        let index = self.deferred.general.len() as u32;
        if access.transfer != Transfer::Load {
            self.own_writes.note(access.region);
        }
        if access.results > 0 {
            self.deferred.with_results.push(index);
        }
        self.deferred.moves.push(Move { slot: self.slot, kind: MoveKind::General, index });
        self.deferred.general.push(access);
    }

    #[inline(always)]
    pub fn defer_rows(&mut self, store: RowStore) {
        let index = self.deferred.row_stores.len() as u32;
        self.own_writes.note_rows(store.rows);
        self.deferred.moves.push(Move { slot: self.slot, kind: MoveKind::Rows, index });
        self.deferred.row_stores.push(store);
    }

    /// Whether a deferred write touches a line that `pattern` names.
    #[inline(always)]
    pub fn has_written(&mut self, region: Region, pattern: &Pattern) -> bool {
        self.own_writes.overlap(&self.deferred, region, pattern)
    }

    /// A quick [`Self::has_written`], which may say yes in error but never no.
    #[inline(always)]
    pub fn may_have_written(&self, rows: RowPair) -> bool {
        self.own_writes.may_overlap_rows(rows)
    }
}
