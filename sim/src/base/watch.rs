//! What the observers want to know of a launch.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// Bad addresses, use after free, and reads of what was never written.
    pub memory: bool,
    /// Races in shared and global memory, and barriers that not all threads reach.
    pub races: bool,
}

impl Checks {
    #[inline(always)]
    pub fn any(self) -> bool {
        self.memory | self.races
    }
}

/// What an SM must tell of a launch.
#[derive(Clone, Copy)]
pub struct Watch {
    pub checks: Checks,
    pub samples: bool,
    pub is_debugged: bool,
    /// Whether anything wants to hear of each issue, and of each access.
    pub issues: bool,
    pub accesses: bool,
}
