//! `--report`: one page with its data, style and script inside. `web/page/` has what draws it, and
//! `web/page/data.d.ts` describes the data.

mod kernel;
mod listing;
mod sample;

use crate::outcome::{Outcome, Problem};
use crate::report::findings::sentence;
use crate::report::{summary, timeline};
use crate::sources::Sources;
use fermisim_sim::probe::{Profile, Stall};
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/web/page");

/// These bound the page's size, with the limits in the other files here.
const DETAILED_KERNELS: usize = 12;
const SAMPLED_KERNELS: usize = 4;
const SPANS: usize = 1000;
const PROBLEMS: usize = 100;
const MESSAGE_LINES: usize = 10;
const TEXT_CHARACTERS: usize = 240;

/// As much of a user's text as is shown.
fn short(text: &str) -> String {
    let text = text.replace('\t', "    ");
    let mut kept: String = text.chars().filter(|c| !c.is_control()).take(TEXT_CHARACTERS).collect();
    kept.extend(text.chars().nth(TEXT_CHARACTERS).map(|_| '…'));
    kept
}

fn asset(name: &str) -> &'static str {
    PAGE.get_file(name)
        .and_then(|file| file.contents_utf8())
        .expect("the page's files are built in")
}

/// The modules as one. They share no names, and only `main.js` does anything when it is loaded.
fn script() -> String {
    let mut names: Vec<&str> = PAGE
        .files()
        .filter_map(|file| file.path().to_str())
        .filter(|name| name.ends_with(".js"))
        .collect();
    names.sort_by_key(|&name| (name == "main.js", name));
    let lines = names.into_iter().flat_map(|name| asset(name).lines());
    lines.filter(|line| !line.starts_with("import ")).collect::<Vec<_>>().join("\n")
}

pub fn html(outcome: &Outcome, profiles: &[Profile], sources: &Sources) -> String {
    // With no `<`, nothing in the data can end its element or open a comment.
    let data = data(outcome, profiles, sources).to_string().replace('<', "\\u003c");
    let parts = [("/*style*/", asset("style.css")), ("/*script*/", &script()), ("/*data*/", &data)];
    parts
        .into_iter()
        .fold(asset("page.html").to_owned(), |page, (mark, part)| page.replacen(mark, part, 1))
}

fn data(outcome: &Outcome, profiles: &[Profile], sources: &Sources) -> Value {
    let Outcome { report, device, .. } = outcome;
    let mut shown: Vec<usize> = (0..profiles.len()).collect();
    shown.sort_by_key(|&number| {
        (!profiles[number].cycles, !profiles[number].longest.warp_instructions)
    });
    shown.truncate(DETAILED_KERNELS);
    let kernels: Vec<Value> = (0..)
        .zip(&shown)
        .map(|(rank, &number)| kernel::describe(&profiles[number], rank < SAMPLED_KERNELS, sources))
        .collect();
    let finding = |finding: &crate::Finding| {
        json!({
            "kind": finding.kind,
            "sentence": short(&sentence(finding)),
            "name": finding.kernel.as_deref().map(short),
            "kernel": shown.iter().position(|&number| Some(number) == finding.profile),
            "ptxLine": finding.ptx_line,
            "cycles": finding.cycles,
        })
    };
    let peak = |lanes: u32| f64::from(device.sms) * f64::from(lanes) * device.shader_mhz / 1000.0;
    let stall = |name: &&str| summary::meaning(name).to_owned();
    let mut data = json!({
        "device": {
            "title": short(device.title()),
            "cc": device.compute_capability().to_string(),
            "sms": f64::from(device.sms),
            "mhz": device.shader_mhz,
            "schedulers": f64::from(device.schedulers),
            "registers": f64::from(device.registers),
            "sharedBytes": f64::from(device.shared_bytes),
            "maxWarps": f64::from(device.max_warps),
            "maxBlocks": f64::from(device.max_blocks),
            "banks": f64::from(device.shared_banks),
            "gbs": device.bandwidth_gbs,
            "singleRate": peak(device.sp_lanes),
            "doubleRate": device.features().doubles.then(|| peak(device.double_lanes)),
        },
        "functional": outcome.functional,
        "estimate": report.sampled.map(|sampled| sampled.to_string()),
        "us": report.time_us,
        "stallNames": Stall::NAMES,
        "stallMeanings": Stall::NAMES.iter().map(stall).collect::<Vec<_>>(),
        "errors": banners(&outcome.errors),
        "allErrors": outcome.errors.len(),
        "warnings": banners(&outcome.warnings),
        "allWarnings": outcome.warnings.len(),
        "findings": report.findings.iter().map(finding).collect::<Vec<_>>(),
        "kernels": null,
        "allKernels": profiles.len(),
        "spans": spans(outcome),
        "allSpans": report.kernels.len() + report.copies.len() + report.ranges.len(),
    });
    // They are large, and `json!` would copy them.
    data["kernels"] = kernels.into();
    data
}

fn banners(problems: &[Problem]) -> Vec<Value> {
    let describe = |problem: &Problem| {
        let line = problem.line.map_or(String::new(), |line| format!(":{line}"));
        json!({
            "kind": problem.kind,
            "lines": problem.message.lines().take(MESSAGE_LINES).map(short).collect::<Vec<_>>(),
            "place": problem.file.as_ref().map(|file| short(&format!("{file}{line}"))),
            "help": problem.help.as_deref().map(short),
        })
    };
    // What ended the run comes last, and must not be the one that is left out.
    problems[problems.len().saturating_sub(PROBLEMS)..].iter().map(describe).collect()
}

fn spans(outcome: &Outcome) -> Vec<Value> {
    let spans = timeline::spans(&outcome.report);
    let describe = |span: &timeline::Span<'_>| {
        let wait = span.waited.map(|wait| short(&timeline::explain(wait, &outcome.report)));
        json!({
            "name": short(span.name),
            "stream": span.stream,
            "engine": timeline::engine_name(span.engine),
            "row": span.row,
            "isRange": span.engine == timeline::RANGES,
            "isKernel": span.is_kernel,
            "start": span.start_us,
            "end": span.end_us,
            "waited": wait,
        })
    };
    spans.iter().take(if outcome.functional { 0 } else { SPANS }).map(describe).collect()
}
