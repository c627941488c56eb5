//! Time lost between kernels and copies.

use super::{Finding, counted};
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
        let slots_a_us = device.shader_mhz / 2.0 * f64::from(device.sms * device.schedulers);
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

pub fn find(device: &Device, report: &History) -> Vec<Finding> {
    let finding = |kind: &'static str, us: f64, text: String, advice: &str| Finding {
        kind,
        kernel: None,
        file: None,
        line: None,
        ptx_line: None,
        cycles: device.cycles(us.max(0.0)),
        share: us / report.time_us,
        text,
        advice: advice.into(),
        profile: None,
    };
    let large = |from: &str, to: &str| -> Vec<&CopyReport> {
        let is_wanted = |copy: &&CopyReport| {
            (copy.from, copy.to) == (from, to)
                && !copy.is_of_faults()
                && copy.bytes >= LEAST_COPY_BYTES
        };
        report.copies.iter().filter(is_wanted).collect()
    };
    let (up, down) = (large("host", "device"), large("device", "host"));
    let [up_us, down_us] = [&up, &down].map(|copies| covered(copy_spans(copies.iter().copied())));
    let kernel_us = covered(kernel_spans(report));
    let busy_us = covered(kernel_spans(report).chain(copy_spans(up.iter().chain(&down).copied())));
    let pieces = pieces(report, &up, &down);
    // A pipeline takes its longest stage, and one piece of the others to fill and to drain.
    let pipelined =
        |longest: f64| longest + (up_us + down_us + kernel_us - longest) / pieces as f64;
    let one_engine = pipelined(kernel_us.max(up_us + down_us));
    let two_engines = pipelined(kernel_us.max(up_us).max(down_us));

    let best = if device.copy_engines == 2 { two_engines } else { one_engine };
    let advice = match device.copy_engines {
        0 => "this board has no copy engine, so only copying less can help",
        _ => {
            "if the pieces are independent, give each a stream and pinned memory; docs/streams.md says in which order to issue them"
        }
    };
    let text = format!("copies and kernels take turns, though the work comes in {pieces} pieces");
    let mut findings = vec![finding("serial_copies", busy_us - best, text, advice)];
    if device.copy_engines == 1 {
        let text = "copies to and from the device take turns on its one copy engine".into();
        let lost = one_engine.min(busy_us) - two_engines;
        findings.push(finding(
            "one_copy_engine",
            lost,
            text,
            "copy less, or use a board with two, such as the `c2050`",
        ));
    }
    let faults = || report.copies.iter().filter(|copy| copy.is_of_faults());
    let pages_to = |side: &str| {
        let migrations = faults().filter(|copy| copy.to == side).filter_map(|copy| copy.migration);
        migrations.map(|migration| migration.pages).sum::<u64>()
    };
    if faults().next().is_some() {
        let text = format!(
            "managed memory migrates a fault at a time: {} to the device, and {} to the host",
            counted(pages_to("device"), "page"),
            pages_to("host")
        );
        // A prefetch would move the same bytes, and spare the rest.
        let bytes = faults().map(|copy| copy.bytes).sum();
        let moving_us = device.microseconds(device.transfer_cycles(bytes, device.pcie_gbs));
        let lost = covered(copy_spans(faults())) - moving_us;
        let advice = "move it ahead with `cudaMemPrefetchAsync`, and keep it on one side: let a kernel fill it, and let the host read only what it needs";
        findings.push(finding("page_migration", lost, text, advice));
    }
    if report.kernels.len() >= MANY_LAUNCHES {
        let sizeable = report
            .copies
            .iter()
            .filter(|copy| copy.bytes >= LEAST_COPY_BYTES || copy.is_of_faults());
        let gaps = report.time_us - covered(kernel_spans(report).chain(copy_spans(sizeable)));
        let text = format!("the device waits between {} launches", report.kernels.len());
        findings.push(finding(
            "launch_overhead",
            gaps,
            text,
            "do more in each launch, and wait for results less often",
        ));
    }
    findings
}
