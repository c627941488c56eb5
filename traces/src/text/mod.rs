//! The text form of a trace, for people and scripts.

mod events;
mod fields;
mod read;
mod write;

pub use read::read;
pub use write::dump;

use fermisim_sim::trace::{CopyKind, MemorySpace, Operation, StreamKind, Topic};

pub const SIGNATURE: &str = "fermisim-trace";
const VERSION: &str = "1";

const SPACES: [(&str, MemorySpace); 6] = [
    ("global", MemorySpace::Global),
    ("shared", MemorySpace::Shared),
    ("local", MemorySpace::Local),
    ("constant", MemorySpace::Constant),
    ("parameter", MemorySpace::Parameter),
    ("generic", MemorySpace::Generic),
];

const OPERATIONS: [(&str, Operation); 10] = [
    ("simple", Operation::Simple),
    ("multiply", Operation::Multiply),
    ("integer", Operation::Integer),
    ("special", Operation::Transcendental),
    ("double", Operation::Double),
    ("branch", Operation::Branch),
    ("barrier", Operation::Barrier),
    ("fence", Operation::Fence),
    ("exit", Operation::Exit),
    ("texture", Operation::Texture),
];

type MakeAccess = fn(MemorySpace, u8) -> Operation;
const ACCESSES: [(&str, MakeAccess); 4] = [
    ("load", Operation::Load),
    ("load-l2", Operation::LoadFromL2),
    ("store", Operation::Store),
    ("atomic", Operation::Atomic),
];

const STREAM_KINDS: [(&str, StreamKind); 3] = [
    ("blocking", StreamKind::Blocking),
    ("non-blocking", StreamKind::NonBlocking),
    ("per-thread", StreamKind::PerThread),
];
const COPIES: [(&str, CopyKind); 3] = [
    ("device", CopyKind::ToDevice),
    ("host", CopyKind::ToHost),
    ("within", CopyKind::WithinDevice),
];

const TOPICS: [(&str, Topic); 5] = [
    ("largest-block", Topic::LargestBlock),
    ("registers", Topic::Registers),
    ("blocks-per-sm", Topic::BlocksPerSm),
    ("best-block", Topic::BestBlock),
    ("best-grid", Topic::BestGrid),
];

fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: &T) -> Option<&'static str> {
    table.iter().find(|(_, known)| known == value).map(|(name, _)| *name)
}
