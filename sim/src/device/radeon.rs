//! What sets a Radeon apart. It keeps the SM's words: a *warp* is half of a wavefront, *shared memory*
//! is the local data share, and an *SM* is a SIMD engine.

use super::Device;
use super::parameters::Core;
use crate::base::{Error, Result};
use fermisim_isa::{ComputeCapability, InstructionSet};

/// How the parameters begin that describe parts which a SIMD engine does not have.
const OF_AN_SM: &[&str] = &[
    "branch_latency",
    "ccws_",
    "coalescing",
    "coarse_register_counts",
    "concurrent_kernels",
    "double_blocks_issue",
    "double_la",
    "dual_issue",
    "integer_lanes",
    "l1_bytes",
    "l1_index",
    "l1_latency",
    "l1_replacement",
    "l1_ways",
    "register_",
    "scheduler",
    "sfu_",
    "shared_atomic_cycles",
    "shared_replay_cycles",
    "sp_",
    "two_level_warps",
    "warp_issue_cycles",
    "warp_limit",
];

impl Device {
    /// Whether its threads run in wavefronts, on ATI's SIMD engines.
    pub fn is_radeon(&self) -> bool {
        self.core != Core::Sm
    }

    #[doc(hidden)]
    pub fn radeon_instruction_set(&self) -> Option<InstructionSet> {
        match self.core {
            Core::Sm => None,
            Core::R700 => Some(InstructionSet::R700),
            Core::Evergreen => Some(InstructionSet::Evergreen),
        }
    }

    /// What stands beside its title: `cc 2.0`, or a Radeon's chip.
    #[doc(hidden)]
    pub fn family(&self) -> String {
        if self.is_radeon() { self.chip.clone() } else { format!("cc {}", self.cc) }
    }

    /// What one of its cores is called.
    #[doc(hidden)]
    pub fn core_name(&self) -> &'static str {
        if self.is_radeon() { "SIMD" } else { "SM" }
    }

    /// The error for `what`, if this is a Radeon, on which that does not work.
    #[doc(hidden)]
    pub fn refuse_radeon(&self, what: &str) -> Result<()> {
        if !self.is_radeon() {
            return Ok(());
        }
        let message = format!("{what} does not work on a Radeon, such as the {}", self.title);
        Err(Error::refused(message).hint("try `--device gtx480`, which computes the same values"))
    }

    pub(super) fn check_radeon(&self) -> Result<()> {
        let broken =
            if self.cc != ComputeCapability::new(2, 0) || self.reported_capability() != self.cc {
                "it is given the code of compute capability 2.0, with no later feature"
            } else if self.concurrent_kernels > 1 {
                "it runs one kernel at a time"
            } else if self.l1_bytes > 0 {
                "it has no L1 but its texture cache"
            } else {
                return Ok(());
            };
        Err(Error::input(format!("that cannot be a Radeon: {broken}")).hint("start from `hd5870`"))
    }

    /// Refuses a change of `key` that would have no effect on this Radeon.
    pub(super) fn check_change(&self, key: &str, changed: &Self) -> Result<()> {
        let value = |device: &Self| device.values().into_iter().find(|(known, ..)| *known == key);
        let is_of_an_sm = OF_AN_SM.iter().any(|start| key.starts_with(start));
        if self.is_radeon() && is_of_an_sm && value(self) != value(changed) {
            let message = format!("`{key}` describes an SM, and a Radeon has no such part");
            return Err(Error::input(message).hint("docs/radeons.md names its parameters"));
        }
        Ok(())
    }
}
