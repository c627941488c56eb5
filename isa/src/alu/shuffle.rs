//! Which lane a shuffle reads.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

impl Shuffle {
    /// The lane that `lane` reads, unless that lies outside its segment of the warp.
    ///
    /// `by` is a distance, a mask or an index. The low byte of `bounds` is the furthest lane within a
    /// segment, and its next byte has the bits that the lanes of a segment share.
    #[inline(always)]
    pub fn source(self, lane: u32, by: u32, bounds: u32) -> Option<u32> {
        let (by, shared_bits) = (by & 31, bounds >> 8 & 31);
        let first = lane & shared_bits;
        let furthest = first | (bounds & 31 & !shared_bits);
        let source = match self {
            Self::Up => return lane.checked_sub(by).filter(|&source| source >= furthest),
            Self::Down => lane + by,
            Self::Butterfly => lane ^ by,
            Self::Index => first | (by & !shared_bits),
        };
        (source <= furthest).then_some(source)
    }
}
