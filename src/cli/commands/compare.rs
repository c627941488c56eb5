//! `fermisim compare`

use super::options::{CompileOptions, EngineOptions, apply_settings};
use crate::cli::terminal;
use crate::compare::{self, Side};
use crate::files;
use crate::files::{default_device, find_device};
use crate::report;
use crate::subject::Subject;
use crate::{Device, Error, ErrorKind, Result};
use std::path::Path;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fermisim compare transpose --device 8800gtx,gtx280,gtx480
  fermisim compare registers --device 8800gtx,8800gtx:registers=16384
  fermisim compare banks banks-fixed
  fermisim compare before.json after.json")]
pub struct Arguments {
    /// Workloads, built-in examples, traces, or results from `--json`
    #[arg(required = true, value_name = "WHAT")]
    subjects: Vec<String>,
    /// Boards or device files, with commas between, each with any changes as in `gtx280:sms=8`; may be repeated [default: gtx480]
    #[arg(
        short,
        long,
        visible_alias = "devices",
        value_delimiter = ',',
        value_name = "NAME[:KEY=VALUE]..."
    )]
    device: Vec<String>,
    /// Change a parameter of every device; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    compile: CompileOptions,
}

impl Arguments {
    fn resolve(&self, described: &str) -> Result<Device> {
        let mut parts = described.split(':').map(String::from);
        let device = apply_settings(find_device(&parts.next().unwrap_or_default())?, &self.set)?;
        apply_settings(device, &parts.collect::<Vec<_>>())
    }
}

fn is_result(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("json"))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { subjects, device: given, .. } = arguments;
    let names = if given.is_empty() { &[default_device()][..] } else { given };
    let devices: Vec<Device> =
        names.iter().map(|name| arguments.resolve(name)).collect::<Result<_>>()?;
    if subjects.iter().all(|name| is_result(name))
        && !(given.is_empty() && arguments.set.is_empty())
    {
        return Err(Error::input("a result cannot be run again on another device")
            .hint("name its workload instead"));
    }
    if subjects.len() * devices.len() < 2 {
        return Err(Error::input("there is only one thing to compare").hint(
            "name two devices, as in `--device gtx280,gtx480`, or two workloads or results",
        ));
    }
    let mut sides = Vec::new();
    for name in subjects {
        if is_result(name) {
            sides.push(read_side(name, &files::read_text(Path::new(name))?)?);
            continue;
        }
        let subject = Subject::find(name, arguments.compile.resolve(&devices[0]), terminal::note)?;
        for (device_name, device) in names.iter().zip(&devices) {
            let label = match (subjects.len(), devices.len()) {
                (1, _) => device_name.clone(),
                (_, 1) => name.clone(),
                _ => format!("{name} on {device_name}"),
            };
            let simulate = |mut gpu| subject.simulate(&mut gpu, terminal::show_warning);
            sides.push(match subject.gpu(device, &arguments.engine.resolve()).and_then(simulate) {
                Ok(outcome) => read_side(&label, &outcome.json())?,
                Err(error) if error.kind() == ErrorKind::Refused => Side::refused(&label, &error),
                Err(error) => return Err(error),
            });
        }
    }
    let comparison = compare::Comparison::new(&sides);
    terminal::print(&if arguments.json { report::json(&comparison) } else { comparison.text() })?;
    match sides.iter().filter(|side| side.refusal.is_none()).count() {
        0 | 1 => Err(Error::new(ErrorKind::Refused, "fewer than two of these could run")),
        _ => Ok(()),
    }
}

fn read_side(label: &str, json: &str) -> Result<Side> {
    let side = Side::read(label, json)?;
    if side.had_errors {
        terminal::warn(&format!("warning: `{label}` had errors, and may not have run to its end"));
    }
    Ok(side)
}
