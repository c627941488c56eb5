//! The bytes of one warp; `docs/traces.md` specifies them.
//!
//! Addresses are counted from the last ones, so the warps of a regular kernel write nearly the
//! same bytes, which the file's compression then all but removes.

mod reader;
mod writer;

pub use reader::{Passage, WarpReader};
pub use writer::WarpWriter;

use super::MemorySpace;
use fermisim_warp::{LaneMask, Lanes};

/// A writer's bytes are handed on once there are this many, between two events. Each such segment is
/// compressed by itself, so shorter ones make a replay slower, and longer ones take more memory.
pub const SEGMENT_BYTES: usize = 8192;
/// Each of an access's lanes may lie in a space or allocation of its own, and straddle two.
const MAX_GROUPS: usize = 64;

const SPACES: [MemorySpace; 5] = [
    MemorySpace::Global,
    MemorySpace::Shared,
    MemorySpace::Local,
    MemorySpace::Constant,
    MemorySpace::Parameter,
];
const SPACE_BITS: u8 = 0b111;
const SOME_LANES: u8 = 1 << 3;
const LISTED: u8 = 1 << 4;
const SECOND_ROW: u8 = 1 << 5;
const MORE_GROUPS: u8 = 1 << 6;

/// Lanes of one access that lie in one space, and in one 4 GiB page of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Group {
    pub space: MemorySpace,
    /// The high word of the addresses.
    pub page: u32,
    pub lanes: LaneMask,
    pub addresses: Lanes,
}

/// What both the writer and the reader remember of earlier events, to count the next from.
#[derive(Default)]
struct Previous {
    /// The first lane's address in the last access outside global memory, and in the last inside it.
    address: [u64; 2],
    next_instruction: u32,
    lanes: LaneMask,
}

/// Addresses that step by `stride`, the second half-warp's shifted by `jump` more.
#[inline(always)]
fn regular(first: usize, base: u32, stride: u32, jump: u32) -> Lanes {
    let start = base.wrapping_sub(stride.wrapping_mul(first as u32));
    let (starts, numbers) = (Lanes::by_half(start, start.wrapping_add(jump)), Lanes::numbers());
    Lanes::from_fn(|lane| starts[lane].wrapping_add(stride.wrapping_mul(numbers[lane])))
}

#[test]
fn listed_addresses_of_every_distance_are_read_back() {
    use super::{Result, TraceSource, WarpTrace};
    struct NoSegments;
    impl TraceSource for NoSegments {
        fn block(&self, _: u32, _: u64) -> Result<Vec<WarpTrace>> {
            unreachable!()
        }
        fn segment(&self, _: u64) -> Result<Vec<u8>> {
            unreachable!()
        }
    }
    let addresses = |bits: u32| {
        Lanes::from_fn(|lane| (lane as u32).pow(3).wrapping_mul(0x9e37_79b9) >> (32 - bits))
    };
    let mut writer = WarpWriter::default();
    for bits in (2..=32).chain(2..=32) {
        writer.site(0);
        writer.group(&Group {
            lanes: LaneMask::ALL,
            addresses: addresses(bits),
            ..Group::default()
        });
    }
    let (mut reader, mut groups) =
        (WarpReader::new(WarpTrace { segments: vec![], tail: writer.bytes }), vec![]);
    for bits in (2..=32).chain(2..=32) {
        assert!(reader.has_more(&NoSegments).unwrap());
        reader.site(1).and_then(|_| reader.groups(&mut groups)).unwrap();
        assert_eq!(groups[0].addresses, addresses(bits), "of {bits} bits");
    }
}
