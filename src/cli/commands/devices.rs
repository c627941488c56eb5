//! `fermisim devices`

use super::options::apply_settings;
use crate::cli::terminal;
use crate::files::{NewFile, device_file, find_device, read_text};
use crate::gpgpu_sim::{self, Imported, Leftover};
use crate::report::{self, Table};
use crate::{Device, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A board or a device file, to show in full. The output is itself a device file
    name: Option<String>,
    /// Change a parameter first, as in `--set registers=16384`
    #[arg(long, value_name = "KEY=VALUE", requires = "name")]
    set: Vec<String>,
    /// List the Radeons, in place of NVIDIA's boards
    #[arg(long, conflicts_with = "name")]
    radeons: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Turn a configuration of GPGPU-Sim into a device file, and list what was not carried over
    Import {
        #[arg(value_name = "gpgpusim.config")]
        config: PathBuf,
        /// Write the device file here, and not to standard output
        #[arg(short, long, value_name = "FILE.toml")]
        output: Option<PathBuf>,
    },
}

fn import(config: &Path, output: Option<&Path>) -> Result<()> {
    let Imported { file, leftovers } =
        gpgpu_sim::import(&config.to_string_lossy(), &read_text(config)?)?;
    match output {
        Some(path) => NewFile::create(path)?.write_with(|out| out.write_all(file.as_bytes()))?,
        None => terminal::print(&file)?,
    }
    if !leftovers.is_empty() {
        terminal::warn(&format!(
            "note: {} options were not carried over, or only in part:",
            leftovers.len()
        ));
    }
    for Leftover { line, option, reason } in leftovers {
        terminal::warn(&format!("  line {line}: {option}: {reason}"));
    }
    Ok(())
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if let Some(Command::Import { config, output }) = &arguments.command {
        return import(config, output.as_deref());
    }
    let device = arguments
        .name
        .as_deref()
        .map(|name| apply_settings(find_device(name)?, &arguments.set))
        .transpose()?;
    let boards = if arguments.radeons { Device::radeons } else { Device::boards };
    terminal::print(&match (device, arguments.json) {
        (Some(device), true) => report::json(&device),
        (Some(device), false) => device_file(&device),
        (None, true) => report::json(&boards()),
        (None, false) => list(&boards()),
    })
}

fn list(boards: &[Device]) -> String {
    let headings =
        ["name", "board", "chip", "cc", "SMs", "MHz", "registers", "GB/s", "MiB", "copy engines"];
    let mut table = Table::new(headings, 4..);
    for board in boards {
        table.row([
            board.name.clone(),
            board.title.clone(),
            board.chip.clone(),
            board.cc.to_string(),
            board.sms.to_string(),
            board.shader_mhz.to_string(),
            board.registers.to_string(),
            board.bandwidth_gbs.to_string(),
            board.memory_mib.to_string(),
            board.copy_engines.to_string(),
        ]);
    }
    format!(
        "{table}\n`fermisim devices NAME` shows every parameter of one. `--radeons` lists `hd4870` and `hd5870`.\n"
    )
}
