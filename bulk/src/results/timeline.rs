//! The engines over time, a row each, and why work waited.

use super::text::{duration, plain};
use fermisim_sim::driver::History;
use fermisim_sim::{CopyReport, Wait};

const COLUMNS: usize = 64;
const EXPLAINED_WAITS: usize = 6;
pub const COMPUTE_ENGINE: u32 = 2;
/// The host's NVTX ranges are shown as if they ran on this engine.
pub const RANGES: u32 = 3;
const NAMED_RANGES: usize = 12;

/// A kernel, a copy or a range.
pub struct Span<'a> {
    pub is_kernel: bool,
    /// Its index among those of its kind.
    pub index: u32,
    pub name: &'a str,
    pub stream: u32,
    pub engine: u32,
    /// Kernels or ranges that overlap get rows of their own.
    pub row: usize,
    pub start_us: f64,
    pub end_us: f64,
    pub waited: Option<&'a Wait>,
}

impl Span<'_> {
    /// Its name in a [`Wait`], such as `kernels[3]`.
    pub fn id(&self) -> String {
        let list = match self.engine {
            RANGES => "ranges",
            _ if self.is_kernel => "kernels",
            _ => "copies",
        };
        format!("{list}[{}]", self.index)
    }
}

fn copy_name(copy: &CopyReport) -> &'static str {
    match (copy.from, copy.to) {
        (_, "device") if copy.is_of_faults() => "to the device, by page faults",
        (_, _) if copy.is_of_faults() => "to the host, by page faults",
        (_, "device") if copy.migration.is_some() => "prefetch to the device",
        (_, _) if copy.migration.is_some() => "prefetch to the host",
        ("value", _) => "memset",
        ("device", "device") => "copy within the device",
        (_, "device") => "copy to the device",
        _ => "copy to the host",
    }
}

fn in_stream(name: &str, stream: u32) -> String {
    format!("{} in stream {stream}", plain(name))
}

/// Why `wait` came about, naming the work that it was for.
pub fn explain(wait: &Wait, report: &History) -> String {
    let describe = |id: &String| {
        let (list, index) = id.strip_suffix(']')?.split_once('[')?;
        let index: usize = index.parse().ok()?;
        match list {
            "kernels" => {
                report.kernels.get(index).map(|it| in_stream(it.record.display_name(), it.stream))
            }
            _ => report.copies.get(index).map(|copy| in_stream(copy_name(copy), copy.stream)),
        }
    };
    why(wait.reason, &wait.on.as_ref().and_then(describe).unwrap_or("earlier work".into()))
}

/// Everything that ran, by start.
pub fn spans(report: &History) -> Vec<Span<'_>> {
    let kernels = report.kernels.iter().zip(0..).map(|(kernel, index)| Span {
        is_kernel: true,
        index,
        name: kernel.record.display_name(),
        stream: kernel.stream,
        engine: COMPUTE_ENGINE,
        row: 0,
        start_us: kernel.start_us,
        end_us: kernel.end_us,
        waited: kernel.waited.as_ref(),
    });
    let copies = report.copies.iter().zip(0..).map(|(copy, index)| Span {
        is_kernel: false,
        index,
        name: copy_name(copy),
        stream: copy.stream,
        engine: copy.engine,
        row: 0,
        start_us: copy.start_us,
        end_us: copy.end_us,
        waited: copy.waited.as_ref(),
    });
    let ranges = report.ranges.iter().zip(0..).map(|(range, index)| Span {
        is_kernel: false,
        index,
        name: &range.name,
        stream: 0,
        engine: RANGES,
        row: 0,
        start_us: range.start_us,
        end_us: range.end_us,
        waited: None,
    });
    let mut spans: Vec<Span<'_>> = kernels.chain(copies).chain(ranges).collect();
    // An unstable sort needs no second buffer, and there may be millions of spans.
    spans.sort_unstable_by(|a, b| {
        a.start_us.total_cmp(&b.start_us).then((b.is_kernel, a.index).cmp(&(a.is_kernel, b.index)))
    });
    let mut rows: [Vec<f64>; 2] = Default::default();
    for span in spans.iter_mut().filter(|span| span.engine >= COMPUTE_ENGINE) {
        let busy_until = &mut rows[usize::from(span.engine == RANGES)];
        span.row =
            busy_until.iter().position(|&until| until <= span.start_us).unwrap_or(busy_until.len());
        busy_until.resize(busy_until.len().max(span.row + 1), 0.0);
        busy_until[span.row] = span.end_us;
    }
    spans
}

pub fn engine_name(engine: u32) -> String {
    match engine {
        COMPUTE_ENGINE => "compute".into(),
        RANGES => "NVTX".into(),
        _ => format!("copy {engine}"),
    }
}

pub fn text(report: &History) -> String {
    let spans = spans(report);
    let mut rows = std::collections::BTreeMap::new();
    let columns = |span: &Span<'_>| {
        let column = |us: f64| (us / report.time_us * COLUMNS as f64).round() as usize;
        let first = column(span.start_us).min(COLUMNS - 1);
        first..column(span.end_us).clamp(first + 1, COLUMNS)
    };
    for span in spans.iter().filter(|span| span.engine != RANGES) {
        let row = rows.entry((span.engine, span.row)).or_insert(['.'; COLUMNS]);
        row[columns(span)].fill(char::from_digit(span.stream % 36, 36).unwrap_or('#'));
    }
    let mut text =
        format!("\nTimeline, by stream number, from 0 to {}\n", duration(report.time_us));
    for ((engine, row), cells) in rows {
        text += &format!(
            "  {:<9}{}\n",
            if row == 0 { engine_name(engine) } else { String::new() },
            String::from_iter(cells)
        );
    }
    for (shown, span) in spans.iter().filter(|span| span.engine == RANGES).enumerate() {
        if shown == NAMED_RANGES {
            text += &format!("  and {} more ranges\n", report.ranges.len() - shown);
            break;
        }
        let mut cells = ['.'; COLUMNS];
        cells[columns(span)].fill('=');
        let heading = if shown == 0 { engine_name(RANGES) } else { String::new() };
        text += &format!("  {heading:<9}{} {}\n", String::from_iter(cells), plain(span.name));
    }
    // Waiting for the step before it in its own stream is what a user expects.
    let mut surprising: Vec<_> = spans
        .iter()
        .filter_map(|span| Some((span, span.waited.filter(|wait| wait.reason != "stream")?)))
        .collect();
    let more = surprising.len().saturating_sub(EXPLAINED_WAITS);
    // That an engine was busy shows in the rows, so it comes last.
    surprising.sort_by_key(|(_, wait)| wait.reason == "engine");
    surprising.truncate(EXPLAINED_WAITS);
    for (span, wait) in surprising {
        text += &format!(
            "  {} waited until {} {}\n",
            in_stream(span.name, span.stream),
            duration(span.start_us),
            explain(wait, report)
        );
    }
    text.extend(
        (more > 0).then(|| {
            format!("  and {more} more waited; `--json` and `--timeline` have them all\n")
        }),
    );
    text
}

pub fn why(reason: &str, other: &str) -> String {
    match reason {
        "stream" => format!("for {other}, before it in its stream"),
        "event" => format!("for an event after {other}"),
        "default_stream" => format!("for {other}: the default stream overlaps nothing"),
        "implicit_sync" => format!(
            "for {other}: memsets, and pageable or device-to-device copies, overlap nothing"
        ),
        "engine" => format!("for its engine, busy with {other}"),
        "queue" => format!("behind {other}, issued earlier to the same engine's queue"),
        "signal" => format!("for the completion signal, which comes only after {other}"),
        "migration" => "for its pages of managed memory to migrate".into(),
        "kernel_limit" => "for a place among the kernels that can run at once".into(),
        _ => "for room on an SM".into(),
    }
}
