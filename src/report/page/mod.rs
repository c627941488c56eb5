//! `--report`: one page with its data, style and script inside. `web/page/` has what draws it, and
//! `web/page/data.d.ts` describes the data.

mod kernel;
mod listing;
mod sample;

use crate::Finding;
use crate::outcome::{Outcome, Problem};
use crate::report::{series, summary, timeline};
use crate::sources::Sources;
use fermisim_sim::probe::{Line, Profile, Stall};
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};
use std::path::Path;

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/web/page");

/// These bound the page's size, with the limits in the other files here.
const DETAILED_KERNELS: usize = 12;
/// So many have all of their sample's issues, and the others only the first few.
const FULLY_SAMPLED_KERNELS: usize = 4;
const FEW_ISSUES: usize = 2000;
const SPANS: usize = 1000;
const PROBLEMS: usize = 100;
const MESSAGE_LINES: usize = 10;
const TEXT_CHARACTERS: usize = 240;
const SENTENCE_CHARACTERS: usize = 1000;

fn cut(text: &str, characters: usize) -> String {
    let text = text.replace('\t', "    ");
    let mut kept: String = text.chars().filter(|c| !c.is_control()).take(characters).collect();
    kept.extend(text.chars().nth(characters).map(|_| '…'));
    kept
}

/// As much of a user's text as is shown.
fn short(text: &str) -> String {
    cut(text, TEXT_CHARACTERS)
}

/// How the page and its address name a line, as in `banks.cu:13` or `PTX:79`.
fn line_name(Line { file, number, is_ptx }: Line<'_>) -> String {
    let file = Path::new(if is_ptx { "PTX" } else { file }).file_name().unwrap_or_default();
    format!("{}:{number}", short(&file.to_string_lossy()))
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
    names.into_iter().map(|name| without_imports(asset(name))).collect()
}

/// What follows a module's last import.
fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";").map_or(module, |(_, rest)| rest)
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
    let mut numbers: Vec<usize> = (0..profiles.len()).collect();
    numbers.sort_by_key(|&number| {
        (!profiles[number].cycles, !profiles[number].longest.warp_instructions)
    });
    numbers.truncate(DETAILED_KERNELS);
    let shown: Vec<&Profile> = numbers.iter().map(|&number| &profiles[number]).collect();
    let describe_kernel = |(rank, profile): (usize, &&Profile)| {
        let issues = if rank < FULLY_SAMPLED_KERNELS { usize::MAX } else { FEW_ISSUES };
        kernel::describe(profile, device, issues, sources)
    };
    let kernels: Vec<Value> = shown.iter().enumerate().map(describe_kernel).collect();
    let finding = |finding: &Finding| {
        let rank = numbers.iter().position(|&number| Some(number) == finding.profile);
        describe_finding(finding, rank, profiles)
    };
    let stall = |name: &&str| summary::meaning(name).to_owned();
    let mut data = json!({
        "device": {
            "title": short(device.title()),
            "cc": device.compute_capability().to_string(),
            "radeon": device.is_radeon().then_some(&device.chip),
            "sms": f64::from(device.sms),
            "mhz": device.shader_mhz,
            "schedulers": f64::from(device.issue_width()),
            "registers": f64::from(device.registers),
            "maxWarps": f64::from(device.max_warps),
            "maxBlocks": f64::from(device.max_blocks),
            "banks": f64::from(device.shared_banks),
            "coalescing": format!("{:?}", device.coalescing),
            "gbs": device.bandwidth_gbs,
        },
        "functional": outcome.functional,
        "estimate": report.sampled.map(|sampled| sampled.to_string()),
        "coverage": summary::coverage(outcome),
        "partial": report.partial,
        "versions": short(&outcome.versions.to_string()),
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
        "spans": spans(outcome, &shown),
        "series": over_time(outcome),
        "allSpans": report.kernels.len() + report.copies.len() + report.ranges.len(),
    });
    // They are large, and `json!` would copy them.
    data["kernels"] = kernels.into();
    data
}

/// `rank` is the place of its kernel among those that are shown.
fn describe_finding(finding: &Finding, rank: Option<usize>, profiles: &[Profile]) -> Value {
    let ptx = finding.profile.map(|number| profiles[number].kernel.ptx().name.as_str());
    let line = finding.file.as_deref().zip(finding.line);
    json!({
        "kind": finding.kind,
        "text": cut(&finding.text, SENTENCE_CHARACTERS),
        "advice": cut(&finding.advice, SENTENCE_CHARACTERS),
        "gain": finding.gain,
        "name": finding.kernel.as_deref().map(short),
        "kernel": rank,
        "line": line.map(|(file, number)| line_name(Line { file, number, is_ptx: Some(file) == ptx })),
        "otherLines": finding.other_lines.len(),
        "ptxLine": finding.ptx_line,
    })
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

/// By column.
fn over_time(outcome: &Outcome) -> Value {
    let mut columns: Vec<_> = series::columns().map(|name| (name, Vec::new())).collect();
    for interval in &outcome.series.coarse().intervals {
        let values = series::row(interval, &outcome.device);
        columns.iter_mut().zip(values).for_each(|((_, column), value)| column.push(value));
    }
    columns.into_iter().collect()
}

fn spans(outcome: &Outcome, shown: &[&Profile]) -> Vec<Value> {
    let spans = timeline::spans(&outcome.report);
    let rank = |span: &timeline::Span<'_>| {
        shown.iter().position(|it| {
            it.longest.display_name == span.name && it.early_launches.contains(&span.index)
        })
    };
    let describe = |span: &timeline::Span<'_>| {
        let wait = span.waited.map(|wait| short(&timeline::explain(wait, &outcome.report)));
        json!({
            "name": short(span.name),
            "stream": span.stream,
            "engine": timeline::engine_name(span.engine),
            "row": span.row,
            "isRange": span.engine == timeline::RANGES,
            "isKernel": span.is_kernel,
            "kernel": span.is_kernel.then(|| rank(span)),
            "start": span.start_us,
            "end": span.end_us,
            "waited": wait,
        })
    };
    spans.iter().take(if outcome.functional { 0 } else { SPANS }).map(describe).collect()
}
