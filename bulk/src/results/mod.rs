//! A run's results, and each form of them that has an entry for every launch and copy.

pub mod outcome;
pub mod perfetto;
mod problems;
pub mod series;
pub mod side;
pub mod text;
pub mod timeline;
