//! The words that every other layer uses: errors, time, sizes, and what is counted or observed.

mod defects;
mod dim3;
mod error;
mod pointer;
mod sample;
mod series;
mod sizes;
mod slots;
mod statistics;
mod time;
mod time_order;
mod transfer;
mod watch;

pub use defects::{Defect, DefectKind, Defects};
pub use dim3::{Dim3, triple};
pub use error::{Cause, Error, ErrorKind, Result, SourceText};
pub use pointer::Pointer;
pub use sample::{AccessSample, Issue, Pass, PassKind, Sample};
pub use series::{Interval, Population, Series};
pub use sizes::{LINE_BYTES, MAX_REGISTERS, ROW_BYTES, SECTOR_BYTES, WHOLE_LINE};
pub use slots::{BlockSlot, LaunchSlot, MAX_WARPS, PerWarp, WarpSet, WarpSlot, WarpSlots};
pub use statistics::{
    Count, Counter, Counters, Probe, STALL_COLUMNS, Stall, StallSlots, Statistics, Tally, add_each,
};
pub use time::{Cycle, Delay, LONGEST_QUANTUM, Ready, SLOT_CYCLES, SLOT_TICKS, TICKS_PER_CYCLE};
pub use time_order::{Event, sort_events};
pub use transfer::{Transfer, space_name};
pub use watch::{Checks, Watch};
