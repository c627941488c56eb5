//! `fermisim examples`

use crate::cli::terminal;
use crate::files::NewFile;
use crate::files::{default_device, find_device};
use crate::report::{self, Table};
use crate::workload::{Workload, embedded};
use crate::{Error, Result};
use fermisim_sim::driver::WHAT_IF;
use fermisim_toolchain::compiler::FERMI;
use serde_json::json;
use std::path::Path;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write an example's workload, CUDA source and PTX to the current folder
    #[arg(long, value_name = "NAME", conflicts_with = "json")]
    copy: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if let Some(name) = &arguments.copy {
        return copy(name);
    }
    let new_table = || Table::new(["name", "needs cc", "what it shows"], 3..);
    let (mut table, mut later, mut entries) = (new_table(), new_table(), Vec::new());
    let newest = find_device(&default_device())?.reported_capability().max(FERMI);
    for name in embedded::names() {
        let workload = Workload::example(name)?;
        let (needs, description) = (workload.needs()?, workload.description());
        if needs <= FERMI { &mut table } else { &mut later }.row([
            name,
            &needs.to_string(),
            description,
        ]);
        // Scripts run all that this lists, so it has only what the default board can.
        if needs <= newest {
            entries.push(
                json!({ "name": name, "needs": needs.to_string(), "description": description }),
            );
        }
    }
    let hint =
        "`fermisim run NAME` runs one, and `fermisim examples --copy NAME` writes its files.";
    terminal::print(&if arguments.json {
        report::json(&entries)
    } else {
        format!("{table}\nWith `--device {WHAT_IF}`:\n{later}\n{hint}\n")
    })
}

fn copy(name: &str) -> Result<()> {
    let files = embedded::files_of(name)?;
    let differs = |(name, contents): &&(&str, &[u8])| {
        let path = Path::new(name);
        let is_same = path.is_file() && std::fs::read(path).is_ok_and(|found| found == *contents);
        path.symlink_metadata().is_ok() && !is_same
    };
    if let Some((name, _)) = files.iter().find(differs) {
        return Err(Error::input(format!("`{name}` exists, and copying would overwrite it"))
            .hint("move it, or use another folder"));
    }
    let whole = fermisim_toolchain::cleanup::hold();
    for (name, contents) in files.iter().filter(|(name, _)| !Path::new(name).exists()) {
        NewFile::create(Path::new(name))?.write_with(|out| out.write_all(contents))?;
    }
    drop(whole);
    files.iter().try_for_each(|(name, _)| terminal::print(&format!("{name}\n")))
}
