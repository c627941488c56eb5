//! The command line. It alone prints results, and nothing else in the library imports it.

mod commands;
mod debugger;
mod progress;
mod terminal;

use crate::{ErrorKind, Result};
pub use fermisim_toolchain::set_own_command;

use clap::{CommandFactory, Parser, Subcommand};
use fermisim_toolchain::cleanup;
use std::ffi::OsString;

/// A fast, cycle-approximate simulator of NVIDIA's G80, GT200 and Fermi GPUs.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Try:
  fermisim run reduction --device gtx280
  fermisim run banks --report banks.html
  fermisim exec program.cu -- its arguments
  fermisim occupancy --cc 1.3 --threads 256 --regs 20

Exit codes: 0 success; 1 the simulated program is at fault, or the device refuses it; 2 bad usage or input.
`exec` exits with its program's code.";

// Only the chosen command's arguments are set up, which shortens every start. A struct of arguments
// must have no doc comment, as that would then replace its command's summary.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// List the boards, show one's parameters, or import one from GPGPU-Sim
    Devices(commands::devices::Arguments),
    /// Work out how many blocks fit on an SM, and what limits them
    Occupancy(commands::occupancy::Arguments),
    /// Run a workload file or a built-in example, check its result and say where the cycles went
    Run(commands::run::Arguments),
    /// Compile and run a CUDA program, or run one that is built, and say where the cycles went
    Exec(commands::exec::Arguments),
    /// Time a trace on any device that has its features
    Replay(commands::replay::Arguments),
    /// Put devices or results side by side, and say why they differ
    Compare(commands::compare::Arguments),
    /// Step through a program or a workload warp by warp, forwards and back
    Debug(commands::debug::Arguments),
    /// Look into, print or import traces
    #[command(subcommand)]
    Trace(commands::trace::Command),
    /// Run programs, workloads or traces across devices, parameters and macros, to a table or a plot
    Sweep(commands::sweep::Arguments),
    /// Compile a module and show its kernels' registers, spills and instructions
    Inspect(commands::inspect::Arguments),
    /// Compile and link CUDA programs as nvcc does, as in `make NVCC="fermisim cc"`
    Cc(commands::cc::Arguments),
    /// Say which tools for building programs were found, and how to install the rest
    Doctor(commands::doctor::Arguments),
    /// Repeat published measurements of real boards, and show the error
    Validate(commands::validate::Arguments),
    /// List the built-in examples, or copy one to edit
    Examples(commands::examples::Arguments),
    /// Print a completion script, as in `source <(fermisim completions bash)`
    Completions { shell: clap_complete::Shell },
}

fn run(command: Command, command_line: &[OsString]) -> Result<u8> {
    match command {
        Command::Devices(arguments) => commands::devices::run(&arguments),
        Command::Occupancy(arguments) => commands::occupancy::run(&arguments),
        Command::Run(arguments) => commands::run::run(&arguments),
        Command::Exec(arguments) => return commands::exec::run(&arguments),
        Command::Replay(arguments) => commands::replay::run(&arguments),
        Command::Compare(arguments) => commands::compare::run(&arguments),
        Command::Debug(arguments) => return commands::debug::run(&arguments),
        Command::Trace(command) => commands::trace::run(&command),
        Command::Sweep(arguments) => commands::sweep::run(&arguments, command_line),
        Command::Inspect(arguments) => commands::inspect::run(&arguments),
        Command::Cc(arguments) => return commands::cc::run(&arguments),
        Command::Doctor(arguments) => return commands::doctor::run(&arguments),
        Command::Validate(arguments) => commands::validate::run(&arguments),
        Command::Examples(arguments) => commands::examples::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "fermisim", &mut script);
            terminal::print(&script)
        }
    }
    .map(|()| 0)
}

/// Runs `command_line`, whose first word is the command's own name, and returns the exit code.
pub fn main(command_line: &[OsString]) -> u8 {
    cleanup::start(command_line);
    if cfg!(panic = "abort") {
        cleanup::finish_on_panic();
    }
    let result = run(Arguments::parse_from(command_line).command, command_line);
    cleanup::finish();
    result.unwrap_or_else(|error| {
        terminal::warn(&format!("error: {error}"));
        if error.kind() == ErrorKind::Input { 2 } else { 1 }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_up_a_commands_arguments_keeps_its_summary() {
        let summaries = |all: &clap::Command| -> Vec<_> {
            let own = all.get_subcommands().filter(|command| command.get_name() != "help");
            own.map(|command| command.get_about().map(ToString::to_string)).collect()
        };
        let mut all = Arguments::command();
        let before = summaries(&all);
        all.build();
        assert_eq!(summaries(&all), before);
    }
}
