//! The features that came after Fermi. A what-if board has each as a parameter.

use super::Device;
use crate::base::{Error, Result};
use fermisim_isa::{ComputeCapability, Feature, Features};

/// The board that has them all.
pub const WHAT_IF: &str = "gtx480-plus";
/// What to tell somebody who needs one of them.
pub const TRY_WHAT_IF: &str =
    "try the what-if board: `--device gtx480-plus`, or FERMISIM_DEVICE=gtx480-plus";

impl Device {
    /// What its instructions can do.
    #[doc(hidden)]
    pub fn features(&self) -> Features {
        if let Some(instruction_set) = self.radeon_instruction_set() {
            return Features::of_radeon(instruction_set);
        }
        Features {
            shuffles: self.shuffles,
            wide_atomic_logic: self.wide_atomic_logic,
            halves: self.half_precision,
            double_atomics: self.double_atomics,
            warp_match: self.warp_match,
            ..Features::of(self.cc)
        }
    }

    /// The capability that programs are told, in `__CUDA_ARCH__` and the device's properties. It is
    /// the board's own, unless that has later features: then it is the first that had them all,
    /// since programs ask for a capability before they use a feature.
    pub fn reported_capability(&self) -> ComputeCapability {
        self.later_features().map(|(_, since)| since).fold(self.cc, Ord::max)
    }

    /// The parameters of those that it has, each with the capability that brought it.
    fn later_features(&self) -> impl Iterator<Item = (&'static str, ComputeCapability)> {
        let all = [
            ("shuffles", self.shuffles, Feature::Shuffle.since()),
            ("read_only_loads", self.read_only_loads, ComputeCapability::new(3, 5)),
            ("wide_atomic_logic", self.wide_atomic_logic, Feature::WideAtomicLogic.since()),
            ("half_precision", self.half_precision, Feature::Halves.since()),
            ("double_atomics", self.double_atomics, Feature::DoubleAtomicAdd.since()),
            ("grid_barriers", self.grid_barriers, ComputeCapability::new(6, 0)),
            ("managed_memory", self.managed_memory, ComputeCapability::new(6, 0)),
            ("warp_match", self.warp_match, Feature::WarpMatch.since()),
        ];
        all.into_iter().filter_map(|(key, is_on, since)| is_on.then_some((key, since)))
    }

    /// Code for a later capability takes all of Fermi's features for granted.
    pub(super) fn check_later_features(&self) -> Result<()> {
        match self.later_features().next() {
            Some((key, _)) if self.cc.major() < 2 => {
                Err(Error::input(format!("`{key}` cannot be added to a board of cc {}", self.cc))
                    .hint("the features of later chips build on Fermi's: start from `gtx480`"))
            }
            _ => Ok(()),
        }
    }

    /// The error for `what`, which needs a later `feature` that it does not have.
    #[doc(hidden)]
    pub fn lacks(&self, what: &str, feature: &str) -> Error {
        let message = format!("{what} needs {feature}, which the {} does not have", self.title);
        Error::refused(message).hint(TRY_WHAT_IF)
    }

    /// What to tell somebody whose board lacks `feature`.
    pub(crate) fn remedy_for(&self, feature: Feature) -> String {
        let has_it = |board: &Self| board.features().has(feature);
        if self.is_radeon()
            && let Some(board) = Self::radeons().into_iter().find(has_it)
        {
            return format!("try `--device {}`", board.name);
        }
        let needs = feature.since();
        match Self::largest(|cc| cc >= needs && cc.major() == needs.major()) {
            Some(board) => format!("try `--device {}`", board.name),
            None if Features::of(needs).has(feature) => TRY_WHAT_IF.into(),
            None => "that came after Fermi, and no board here has it".into(),
        }
    }
}
