//! Puts a race in global memory into words.

use super::segments::{Launch, Segment, Segments};
use super::shadow::{Copied, Touch, lane_of, segment_of};
use super::sites::Site;
use crate::base::{Defect, DefectKind, triple};
use crate::kernel::Line;
use crate::memory::GlobalMemory;
use crate::sm::observe::checker::defect::{Culprit, Thread};
use fermisim_warp::WARP_SIZE;

#[derive(Clone, Copy)]
pub struct Party {
    pub site: Site,
    pub touch: Touch,
}

pub enum Rival {
    Thread(Party),
    Copy(Copied),
}

pub struct Race {
    pub party: Party,
    pub rival: Rival,
    pub address: u64,
}

/// A party, with all that is known of it.
struct Known<'a> {
    site: Site,
    segment: &'a Segment,
    launch: &'a Launch,
    line: Line<'a>,
    thread: Thread,
}

impl<'a> Known<'a> {
    fn new(Party { site, touch }: Party, segments: &'a Segments) -> Self {
        let segment = segments.get(segment_of(touch));
        let launch = &*segments.launches[&segment.launch];
        let number = u64::from(segment.warp) * WARP_SIZE as u64 + u64::from(lane_of(touch));
        let thread = Thread {
            block: launch.grid.position(segment.block.into()),
            index: launch.block.position(number),
        };
        Self { site, segment, launch, line: launch.kernel.line(site.pc), thread }
    }

    /// A race is reported at the greater of its two, whichever happened to come first.
    fn blame(&self) -> impl Ord {
        let role = self.site.role;
        (role.is_store(), role.is_atomic(), self.line, self.launch.number)
    }

    /// Says what it does, and why nothing keeps it apart from `other`.
    fn against(&self, other: &Self) -> String {
        let (thread, block) = (triple(self.thread.index), triple(self.thread.block));
        let does = format!("{} there at {}", self.site.role.noun_and_verb().1, self.line);
        let (own, others) = (self.segment, other.segment);
        if own.launch != others.launch {
            format!(
                "thread {thread} of block {block} of kernel `{}` {does}, {}",
                self.launch.kernel.display_name(),
                unordered_streams(self.launch.command.stream.number, other.launch)
            )
        } else if own.block != others.block {
            format!("thread {thread} of block {block} {does}, and blocks run in any order")
        } else if own.warp != others.warp {
            format!("thread {thread} {does}, with no barrier between")
        } else {
            format!("thread {thread} stores another value there at the same time")
        }
    }
}

fn unordered_streams(stream: u32, other: &Launch) -> String {
    let other = other.command.stream.number;
    format!("in stream {stream}, with no event or wait between that and stream {other}")
}

impl Race {
    pub fn describe(&self, segments: &Segments, memory: &GlobalMemory) -> Defect {
        let known = Known::new(self.party, segments);
        let (blamed, other_line, rival) = match &self.rival {
            Rival::Thread(rival) => {
                let mut both = [Known::new(*rival, segments), known];
                if both[0].blame() > both[1].blame() {
                    both.reverse();
                }
                let [other, blamed] = both;
                let text = other.against(&blamed);
                (blamed, Some(other.line.number), text)
            }
            Rival::Copy(copy) => {
                let does = if copy.is_write { "a copy or fill writes" } else { "a copy reads" };
                let why = unordered_streams(copy.stream.number, known.launch);
                (known, None, format!("{does} there {why}"))
            }
        };
        let Known { site: Site { pc, role, bytes, .. }, launch, thread, .. } = blamed;
        let what = format!("race on a {bytes}-byte global {}", role.noun_and_verb().0);
        let detail = format!("{rival}; {}", memory.describe(self.address));
        let culprit = Culprit { kernel: &launch.kernel, pc, thread };
        Defect { other_line, ..culprit.defect(DefectKind::Race, &what, detail) }
    }
}
