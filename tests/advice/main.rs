//! Holds findings against what their advice really gains.

#[path = "../common/mod.rs"]
mod common;
#[path = "../cuda/tools.rs"]
mod tools;

mod gains;
mod wording;
