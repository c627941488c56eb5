//! Between quanta, moves the data of what every SM has deferred, in the order of time, SM and
//! sequence. That order does not depend on which thread ran which SM, so neither does any value.

use super::deferred::{DeferredAccesses, Move, MoveKind, RowStore};
use super::global::GlobalMemory;
use crate::base::Transfer;

#[derive(Default)]
pub struct Committer {
    /// Each move with the index of its SM. It only grows, so that it need not be filled twice.
    merged: Vec<(Move, u16)>,
}

impl Committer {
    #[inline(always)]
    pub fn commit(&mut self, sms: &mut [&mut DeferredAccesses], memory: &mut GlobalMemory) {
        for &(Move { kind, index, .. }, sender) in self.merge(sms) {
            let (deferred, index) = (&mut *sms[usize::from(sender)], index as usize);
            match kind {
                MoveKind::Rows => {
                    let RowStore { rows, words } = &deferred.row_stores[index];
                    memory.write_rows(rows.allocation, rows.starts, words);
                }
                MoveKind::Logged => {
                    let (log, mut records) = (&deferred.log, deferred.logged[index].clone());
                    while !records.is_empty() {
                        let bytes = memory.all_bytes_mut(log.allocation(records.start));
                        records.start = log.perform(records.start, bytes);
                    }
                }
                MoveKind::General => {
                    let access = &deferred.general[index];
                    let data = &mut deferred.data[access.data as usize..];
                    memory.access(
                        access.region,
                        &access.pattern,
                        access.transfer != Transfer::Load,
                        #[inline(always)]
                        |pattern, bytes, origin| access.perform(pattern, bytes, origin, data),
                    );
                }
            }
        }
    }

    /// A counting sort by issue slot, which keeps the order within each.
    #[inline(always)]
    fn merge(&mut self, sms: &[&mut DeferredAccesses]) -> &[(Move, u16)] {
        let total = sms.iter().map(|sm| sm.moves.len()).sum();
        self.merged.resize(self.merged.len().max(total), Default::default());
        let merged = &mut self.merged[..total];
        if let Some(only) = sms.iter().position(|sm| sm.moves.len() == total) {
            for (into, &item) in merged.iter_mut().zip(&sms[only].moves) {
                *into = (item, only as u16);
            }
            return merged;
        }
        let mut next = [0_u32; 256];
        for sm in sms {
            sm.moves.iter().for_each(|item| next[usize::from(item.slot)] += 1);
        }
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for (number, sm) in (0..).zip(sms) {
            for item in &sm.moves {
                let index = &mut next[usize::from(item.slot)];
                merged[*index as usize] = (*item, number);
                *index += 1;
            }
        }
        merged
    }
}
