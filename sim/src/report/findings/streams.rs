//! Time lost between kernels and copies.

use super::{Finding, LEAST_GAIN, counted};
use crate::device::Device;
use crate::report::history::History;
use crate::report::profile::Profile;
use crate::report::results::CopyReport;
use std::collections::BTreeSet;

/// Smaller copies are flags and counts that the host waits for, not data to overlap.
const LEAST_COPY_BYTES: u64 = 64 << 10;
/// With fewer launches, the time between them is no fault of the program.
const MANY_LAUNCHES: usize = 8;

type Span = (f64, f64);

/// The time that at least one of `spans` covers.
fn covered(spans: impl IntoIterator<Item = Span>) -> f64 {
    let mut spans: Vec<Span> = spans.into_iter().collect();
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut total, mut reached) = (0.0, 0.0_f64);
    for (start, end) in spans {
        total += (end - start.max(reached)).max(0.0);
        reached = reached.max(end);
    }
    total
}

fn kernel_spans(report: &History) -> impl Iterator<Item = Span> {
    report.kernels.iter().map(|kernel| (kernel.start_us, kernel.end_us))
}

fn copy_spans<'a>(copies: impl IntoIterator<Item = &'a CopyReport>) -> impl Iterator<Item = Span> {
    copies.into_iter().map(|copy| (copy.start_us, copy.end_us))
}

/// How kernels shared the device.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub launches: usize,
    pub kernels_overlap: bool,
    /// The share of a kernel's idle slots that no other kernel used either.
    pub share_truly_idle: f64,
}

impl Overlap {
    pub fn new(device: &Device, report: &History, profiles: &[Profile]) -> Self {
        let slots_a_us = device.shader_mhz / 2.0 * f64::from(device.sms * device.issue_width());
        let in_all: f64 = kernel_spans(report).map(|(start, end)| end - start).sum();
        let shared_us = in_all - covered(kernel_spans(report));
        let idle: f64 =
            profiles.iter().map(|each| each.totals().stalls(device)["idle"] as f64).sum();
        Self {
            launches: report.kernels.len(),
            kernels_overlap: shared_us > 0.1 * in_all,
            share_truly_idle: (1.0 - shared_us * slots_a_us / idle.max(1.0)).clamp(0.0, 1.0),
        }
    }
}

/// How often a large copy is followed by a kernel, or the other way round: whichever is more.
fn pieces(report: &History, up: &[&CopyReport], down: &[&CopyReport]) -> usize {
    let mut starts: Vec<f64> = report.kernels.iter().map(|kernel| kernel.start_us).collect();
    starts.sort_by(f64::total_cmp);
    let apart = |copies: &[&CopyReport]| {
        let place = |copy: &&CopyReport| {
            (copy.stream, starts.partition_point(|&start| start < copy.start_us))
        };
        copies.iter().map(place).collect::<BTreeSet<_>>().len()
    };
    apart(up).max(apart(down)).min(starts.len()).max(1)
}

#[derive(Clone, Copy)]
struct Run<'a> {
    device: &'a Device,
    report: &'a History,
}

/// A finding about the whole run, whose fix would save `us`.
fn finding(run: Run<'_>, kind: &'static str, us: f64, text: String, advice: &str) -> Finding {
    let (cycles, share) = (run.device.cycles(us.max(0.0)), us / run.report.time_us);
    Finding {
        kind,
        kernel: None,
        file: None,
        line: None,
        ptx_line: None,
        other_lines: Vec::new(),
        gain: share,
        saved_cycles: cycles,
        cycles,
        share,
        text,
        advice: advice.into(),
        profile: None,
    }
}

/// The large copies, each way, and the kernels between them.
struct Pipeline<'a> {
    copies: [Vec<&'a CopyReport>; 2],
    pieces: usize,
    kernel_us: f64,
    /// The time that they all take now.
    busy_us: f64,
}

impl<'a> Pipeline<'a> {
    fn new(report: &'a History) -> Self {
        let copies = [("host", "device"), ("device", "host")].map(|way| {
            let is_large =
                |copy: &&CopyReport| !copy.is_of_faults() && copy.bytes >= LEAST_COPY_BYTES;
            let large = report.copies.iter().filter(is_large);
            large.filter(|copy| (copy.from, copy.to) == way).collect::<Vec<_>>()
        });
        let all = copy_spans(copies.iter().flatten().copied());
        Self {
            pieces: pieces(report, &copies[0], &copies[1]),
            kernel_us: covered(kernel_spans(report)),
            busy_us: covered(kernel_spans(report).chain(all)),
            copies,
        }
    }

    /// The time of the copies each way, from pinned memory.
    fn pinned_us(&self, device: &Device) -> [f64; 2] {
        let moving = |bytes: u64| device.pcie_latency_us + bytes as f64 / device.pcie_gbs / 1000.0;
        self.copies.each_ref().map(|copies| copies.iter().map(|copy| moving(copy.bytes)).sum())
    }

    /// The time that they would take at best, from pinned memory and with so many copy `engines`.
    fn overlapped_us(&self, device: &Device, engines: u32) -> f64 {
        let [up, down] = self.pinned_us(device);
        let both_ways = up.min(down);
        let copying = match engines {
            2 => up.max(down) + both_ways * (device.pcie_duplex.recip() - 1.0),
            _ => up + down,
        };
        // A pipeline takes its longest stage, and one piece of the others to fill and to drain.
        let longest = copying.max(self.kernel_us);
        longest + (up + down + self.kernel_us - longest).max(0.0) / self.pieces as f64
    }

    /// The time for which copies were ready, but stood behind one that went the other way.
    fn queued_us(&self) -> f64 {
        let mut all: Vec<&CopyReport> = self.copies.concat();
        all.sort_by(|a, b| a.start_us.total_cmp(&b.start_us));
        let behind = all.windows(2).filter(|pair| pair[0].to != pair[1].to);
        let waits = behind.filter_map(|pair| pair[1].waited.as_ref());
        waits.filter(|wait| matches!(wait.reason, "engine" | "queue")).map(|wait| wait.us).sum()
    }
}

pub fn find(device: &Device, report: &History) -> Vec<Finding> {
    let (run, pipeline) = (Run { device, report }, Pipeline::new(report));
    let findings = [
        serial_copies(run, &pipeline),
        one_copy_engine(run, &pipeline),
        page_migration(run),
        launch_overhead(run),
    ];
    findings.into_iter().flatten().collect()
}

fn serial_copies(run: Run<'_>, pipeline: &Pipeline<'_>) -> Option<Finding> {
    let (pieces, engines) = (pipeline.pieces, run.device.copy_engines);
    let overlapped = pipeline.overlapped_us(run.device, engines);
    let in_turn = pipeline.kernel_us + pipeline.pinned_us(run.device).iter().sum::<f64>();
    // Pinned memory is faster too, but the overlap itself must be worth the trouble.
    (engines > 0 && overlapped < (1.0 - LEAST_GAIN) * in_turn).then(|| {
        let saved = pipeline.busy_us - overlapped;
        let text = format!("copies and kernels take turns, though the work comes in {pieces} pieces");
        let advice = "If the pieces are independent, give each a stream and pinned memory; docs/streams.md says in which order to issue them.";
        finding(run, "serial_copies", saved, text, advice)
    })
}

/// A second engine helps only copies that have been issued, and wait for the first.
fn one_copy_engine(run: Run<'_>, pipeline: &Pipeline<'_>) -> Option<Finding> {
    (run.device.copy_engines == 1).then(|| {
        let at_best = pipeline.busy_us - pipeline.overlapped_us(run.device, 2);
        let text = "copies to and from the device take turns on its one copy engine".into();
        let advice = "Use a board with two, such as the `c2050`.";
        finding(run, "one_copy_engine", at_best.min(pipeline.queued_us()), text, advice)
    })
}

fn page_migration(run: Run<'_>) -> Option<Finding> {
    let faults = || run.report.copies.iter().filter(|copy| copy.is_of_faults());
    faults().next()?;
    let pages_to = |side: &str| {
        let migrations = faults().filter(|copy| copy.to == side).filter_map(|copy| copy.migration);
        migrations.map(|migration| migration.pages).sum::<u64>()
    };
    let text = format!(
        "managed memory migrates a fault at a time: {} to the device, and {} to the host",
        counted(pages_to("device"), "page"),
        pages_to("host")
    );
    // A prefetch would move the same bytes, and spare the rest.
    let (device, bytes) = (run.device, faults().map(|copy| copy.bytes).sum());
    let moving_us = device.microseconds(device.transfer_cycles(bytes, device.pcie_gbs));
    let advice = "Move it ahead with `cudaMemPrefetchAsync`, and keep it on one side: let a kernel fill it, and let the host read only what it needs.";
    Some(finding(run, "page_migration", covered(copy_spans(faults())) - moving_us, text, advice))
}

fn launch_overhead(run: Run<'_>) -> Option<Finding> {
    let (report, launches) = (run.report, run.report.kernels.len());
    (launches >= MANY_LAUNCHES).then(|| {
        let is_sizeable =
            |copy: &&CopyReport| copy.bytes >= LEAST_COPY_BYTES || copy.is_of_faults();
        let sizeable = copy_spans(report.copies.iter().filter(is_sizeable));
        let gaps = report.time_us - covered(kernel_spans(report).chain(sizeable));
        let text = format!("the device waits between {launches} launches");
        let advice = "Do more in each launch, and wait for results less often.";
        // One launch would be left.
        finding(run, "launch_overhead", gaps - run.device.launch_latency_us, text, advice)
    })
}
