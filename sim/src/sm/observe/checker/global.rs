//! Reads of global memory that was never written, and misuse of the kernels' heap.

use super::{Checker, Offence, is_in_service};
use crate::base::{DefectKind, LINE_BYTES, Transfer};
use crate::kernel::MemoryOp;
use crate::memory::{HeapBlock, LineBytes, MallocSite, Region, Shadow, bytes_in_lines};
use crate::sm::execute::Scene;
use fermisim_isa::alu::AtomicOp;
use fermisim_isa::machine::Space;
use fermisim_isa::services::{CLASS_BEFORE_BLOCK, SIZE_BEFORE_BLOCK, unset_variable};
use fermisim_warp::{LaneMask, Pattern};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What this SM has written and allocated in this quantum, which the shadow does not know yet.
#[derive(Default)]
pub struct Unmerged {
    written: FxHashMap<u64, LineBytes>,
    heap_blocks: BTreeMap<u64, HeapBlock>,
}

impl Unmerged {
    pub fn merge_into(&mut self, shadow: &mut Shadow) {
        std::mem::take(&mut self.heap_blocks)
            .into_values()
            .for_each(|block| shadow.note_heap_block(block));
        self.written.drain().for_each(|(line, bytes)| shadow.mark_written(line, bytes));
    }

    fn heap_block(&self, shadow: &Shadow, address: u64) -> Option<HeapBlock> {
        let own = self.heap_blocks.range(..=address).next_back().map(|(_, block)| block);
        shadow.heap_block(address).into_iter().chain(own).max_by_key(|block| block.start).cloned()
    }

    fn written_in(&self, line: u64) -> LineBytes {
        self.written.get(&line).copied().unwrap_or(0)
    }
}

impl Checker {
    pub(super) fn check_global(
        &mut self,
        scene: Scene<'_>,
        op: &MemoryOp,
        region: Region,
        pattern: &Pattern,
    ) {
        let memory = scene.memory;
        let Some(shadow) = memory.shadow.as_deref() else { return };
        let address = |lane: usize| region.page() + u64::from(pattern.addresses[lane]);
        let (first, transfer) = (address(pattern.lanes.first()), op.transfer);
        let is_heap = shadow.heap.contains(&first);
        match (is_in_service(scene), is_heap) {
            (true, true) => return self.follow_allocator(shadow, scene, op, region, pattern),
            (true, false) => return,
            (false, true) => self.check_heap(shadow, scene, op, region, pattern),
            (false, false) => {}
        }
        let known = shadow.unwritten_around(first / LINE_BYTES);
        if known.is_none() && !is_heap {
            return;
        }
        let (first_line, lines) = known.unwrap_or_default();
        let unwritten =
            |line: u64| lines.get(line.wrapping_sub(first_line) as usize).copied().unwrap_or(0);
        let (own, mut is_suspect) = (&mut self.global, false);
        pattern.for_each_span(
            LaneMask::ALL,
            #[inline(always)]
            |start, length| {
                let (start, length) = (region.page() + u64::from(start), u64::from(length));
                let is_within_a_line = start % LINE_BYTES + length <= LINE_BYTES;
                if is_within_a_line && unwritten(start / LINE_BYTES) == 0 && !is_heap {
                    return;
                }
                for (line, bytes) in bytes_in_lines(start, length) {
                    match transfer {
                        _ if unwritten(line) & bytes == 0 && !is_heap => {}
                        Transfer::Store => *own.written.entry(line).or_default() |= bytes,
                        _ => is_suspect |= unwritten(line) & bytes & !own.written_in(line) != 0,
                    }
                }
            },
        );
        if !is_suspect {
            return;
        }
        // A structure's padding may be read along with the rest of it.
        let is_unwritten = |&lane: &usize| {
            bytes_in_lines(address(lane), pattern.bytes.into())
                .all(|(line, bytes)| unwritten(line) & !own.written_in(line) & bytes == bytes)
        };
        let needs_old_value = transfer != Transfer::Atomic(AtomicOp::Exch);
        let culprit = pattern.lanes.into_iter().find(is_unwritten).filter(|_| needs_old_value);
        if transfer != Transfer::Load {
            let touched = pattern
                .lanes
                .into_iter()
                .flat_map(|lane| bytes_in_lines(address(lane), pattern.bytes.into()));
            touched.for_each(|(line, bytes)| *own.written.entry(line).or_default() |= bytes);
        }
        if let Some(name) = culprit.and_then(|_| unset_variable(memory.label_at(first)?)) {
            let offence = Offence::new(DefectKind::Uninitialised, pattern.lanes.first());
            self.report(scene.into(), offence, || {
                let detail = "nothing has been stored in what is read here; give it a value where it is declared";
                [format!("`{name}` is used before it is set"), detail.into()]
            });
        } else if let Some(lane) = culprit {
            let block = own.heap_block(shadow, address(lane)).filter(|_| is_heap);
            if block.as_ref().is_none_or(|block| !block.is_free) {
                let in_heap = block.map(|block| describe(block, address(lane)));
                let detail = || in_heap.unwrap_or_else(|| memory.describe(address(lane)));
                self.report_access(
                    scene.into(),
                    op,
                    DefectKind::Uninitialised,
                    Space::Global,
                    lane,
                    detail,
                );
            }
        }
    }

    /// Learns of blocks from what `malloc` and `free` write to their headers.
    fn follow_allocator(
        &mut self,
        shadow: &Shadow,
        scene: Scene<'_>,
        op: &MemoryOp,
        region: Region,
        pattern: &Pattern,
    ) {
        let Some(&source) = op.data.first() else { return };
        let stored = scene.warp().registers.read(source, &scene.grid.constants);
        let site = std::cell::LazyCell::new(|| {
            let (kernel, line) = (&scene.grid.kernel, scene.grid.kernel.line(scene.warp().pc()));
            let (file, kernel) = (line.file.to_owned(), kernel.display_name());
            Arc::new(MallocSite { file, line: line.number, kernel })
        });
        for lane in pattern.lanes {
            let start = region.page() + u64::from(pattern.addresses[lane]) + CLASS_BEFORE_BLOCK;
            let block = match (op.transfer, pattern.bytes) {
                (Transfer::Store, 8) => {
                    self.warps[scene.slot].asked[lane] = stored[lane];
                    continue;
                }
                (Transfer::Store, _) => HeapBlock {
                    start,
                    bytes: self.warps[scene.slot].asked[lane].into(),
                    is_free: false,
                    site: Arc::clone(&site),
                },
                _ => match self.global.heap_block(shadow, start) {
                    Some(block) if block.start == start => HeapBlock { is_free: true, ..block },
                    _ => continue,
                },
            };
            self.global.heap_blocks.insert(start, block);
        }
    }

    fn check_heap(
        &mut self,
        shadow: &Shadow,
        scene: Scene<'_>,
        op: &MemoryOp,
        region: Region,
        pattern: &Pattern,
    ) {
        for lane in pattern.lanes {
            let address = region.page() + u64::from(pattern.addresses[lane]);
            let own = &self.global;
            let holds =
                |block: &HeapBlock| address + u64::from(pattern.bytes) <= block.start + block.bytes;
            let (kind, block) = match own.heap_block(shadow, address) {
                Some(block) if holds(&block) && !block.is_free => continue,
                Some(block) if holds(&block) => (DefectKind::UseAfterFree, Some(block)),
                block => (
                    DefectKind::OutOfBounds,
                    block.or(own.heap_block(shadow, address + SIZE_BEFORE_BLOCK)),
                ),
            };
            let detail = || {
                block.map_or("no block from `malloc` is there".into(), |block| {
                    describe(block, address)
                })
            };
            return self.report_access(scene.into(), op, kind, Space::Global, lane, detail);
        }
    }
}

fn describe(HeapBlock { start, bytes, is_free, .. }: HeapBlock, address: u64) -> String {
    let fate = if is_free { ", which has been freed" } else { "" };
    format!(
        "that is byte {} of a block of {bytes} bytes from `malloc`{fate}",
        address.wrapping_sub(start) as i64
    )
}
