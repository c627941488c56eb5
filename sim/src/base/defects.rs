//! What the checkers find.

use super::error::Error;
use super::slots::WarpSlot;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DefectKind {
    Misaligned,
    OutOfBounds,
    UseAfterFree,
    Uninitialised,
    Race,
    DivergentBarrier,
    DivergentShuffle,
}

/// One thing that a checker has found. It is an entry of `defects` in the JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Defect {
    pub kind: DefectKind,
    pub kernel: String,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub file: String,
    pub line: u32,
    pub ptx_line: u32,
    /// For a race, the line of the earlier access.
    pub other_line: Option<u32>,
    pub message: String,
    /// The allocation or variable, or for a barrier the threads that are missing.
    pub detail: String,
    #[serde(skip)]
    pub error: Error,
    /// The warp and its lane, for the debugger.
    #[serde(skip)]
    pub(crate) culprit: (WarpSlot, usize),
}

#[derive(Default)]
pub struct Defects {
    pub list: Vec<Defect>,
    sites: BTreeSet<(DefectKind, String, String, [u32; 2])>,
}

impl Defects {
    /// Keeps it unless its kernel has one of its kind on that line, or pair of lines.
    pub fn add(&mut self, defect: Defect) {
        let mut lines = [defect.line, defect.other_line.unwrap_or(0)];
        lines.sort_unstable();
        if self.sites.insert((defect.kind, defect.kernel.clone(), defect.file.clone(), lines)) {
            self.list.push(defect);
        }
    }
}
