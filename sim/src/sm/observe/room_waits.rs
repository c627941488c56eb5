//! How long each warp has waited for room in the SM's queue of requests to memory.

use crate::base::{Cycle, PerWarp, WarpSlot};
use crate::sm::issue::IssueStage;
use crate::units::Unit;

#[derive(Default)]
pub struct RoomWaits {
    /// When an instruction last went to memory. Only such a one can fill the queue.
    last_issue: Cycle,
    waited: Option<Box<PerWarp<Cycle>>>,
}

impl RoomWaits {
    /// The cycles for which `warp`, which issues `now`, had all that it needed but room.
    pub fn take(&mut self, stage: &IssueStage, warp: WarpSlot, now: Cycle) -> Cycle {
        if stage.next[warp].timing.queue != Unit::Memory {
            return 0;
        }
        // The queue was full from the last such issue until there was room, for all that waited.
        let (waited, room_at) =
            (self.waited.get_or_insert_default(), stage.dispatch.room_at().min(now));
        let full_since = std::mem::replace(&mut self.last_issue, now);
        for other in stage.dispatch.state(Unit::Memory).queue {
            waited[other] += room_at.saturating_sub(full_since.max(stage.next[other].wake.at()));
        }
        // A launch that is not watched may have had the slot before.
        std::mem::take(&mut waited[warp]).min(now.saturating_sub(stage.next[warp].wake.at()))
    }
}
