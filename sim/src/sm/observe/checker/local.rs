//! Reads of local memory that was never written.

use super::{Checker, is_in_service};
use crate::base::{DefectKind, Transfer};
use crate::kernel::MemoryOp;
use crate::sm::execute::Scene;
use fermisim_isa::machine::Space;
use fermisim_warp::{Pattern, WARP_SIZE};

#[derive(Default)]
pub struct WarpShadow {
    /// For each byte, the lanes that have written it.
    written: Vec<u32>,
    /// What each lane last asked `malloc` for.
    pub asked: [u32; WARP_SIZE],
}

impl WarpShadow {
    pub fn reset(&mut self) {
        self.written.clear();
    }
}

impl Checker {
    pub(super) fn check_local(
        &mut self,
        scene: Scene<'_>,
        op: &MemoryOp,
        space: Space,
        pattern: &Pattern,
    ) {
        // The compiler spills and reloads registers whether or not they hold anything.
        let is_exempt = space == Space::Frame || is_in_service(scene);
        let written = &mut self.warps[scene.slot].written;
        let bytes_of = |lane: usize| {
            pattern.addresses[lane] as usize..(pattern.addresses[lane] + pattern.bytes) as usize
        };
        if op.transfer != Transfer::Load {
            for lane in pattern.lanes {
                written.resize(written.len().max(bytes_of(lane).end), 0);
                written[bytes_of(lane)].iter_mut().for_each(|lanes| *lanes |= 1 << lane);
            }
            return;
        }
        let is_unwritten = |&lane: &usize| {
            !bytes_of(lane)
                .any(|byte| written.get(byte).is_some_and(|lanes| lanes >> lane & 1 == 1))
        };
        if !is_exempt && let Some(lane) = pattern.lanes.into_iter().find(is_unwritten) {
            let detail = || scene.grid.describe_offset(space, pattern.addresses[lane]);
            self.report_access(scene.into(), op, DefectKind::Uninitialised, space, lane, detail);
        }
    }
}
