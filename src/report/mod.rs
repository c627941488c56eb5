//! Results for people to read: as text, as a web page, and as a timeline. Nothing here prints.

#[cfg(feature = "cli")]
pub mod chart;
mod findings;
pub mod page;
pub mod summary;
mod table;
mod totals;

pub use fermisim_bulk::results::text::{count, duration, json, limiters, plain};
pub use fermisim_bulk::results::{perfetto, series, timeline};
pub use table::Table;
pub use totals::KernelTotals;
