//! `fermisim doctor`

mod packages;

use crate::cli::terminal;
use crate::report::{self, Table};
use crate::{Result, files};
use fermisim_toolchain::BuildOptions;
use fermisim_toolchain::cleanup::{self, Temporary};
use fermisim_toolchain::compiler::{Part, Survey};
use packages::Manager;
use serde::Serialize;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub struct Arguments {
    /// The compiler [default: FERMISIM_CLANG, else `clang`, else the newest `clang-N` on PATH]
    #[arg(long, value_name = "PATH")]
    clang: Option<PathBuf>,
    /// Look for headers in this folder too
    #[arg(short = 'I', long = "include-path", value_name = "FOLDER")]
    include_dirs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Each part, its name, whether no CUDA program builds without it, and what it is for.
const PARTS: [(Part, &str, bool, &str); 12] = [
    (Part::Clang, "clang", true, "compiling CUDA and OpenCL"),
    (Part::CppLibrary, "C++ library", true, "compiling CUDA"),
    (Part::Linker, "ld", true, "linking programs"),
    (Part::Archiver, "ar", false, "`cc -lib` and `cc --toolkit`"),
    (Part::Gcc, "g++", false, "builds that call it, and `-ccbin g++`"),
    (Part::OpenMp, "OpenMP", false, "running `-fopenmp` code on several threads"),
    (Part::Thrust, "Thrust", false, "programs that include it"),
    (Part::Cub, "CUB", false, "Thrust, and programs that include it"),
    (Part::Make, "make", false, "Makefiles"),
    (Part::CMake, "cmake", false, "CMake projects"),
    (Part::Glslang, "glslang", false, "HLSL"),
    (Part::SpirvTools, "spirv-opt", false, "HLSL"),
];

#[derive(Serialize)]
struct Diagnosis {
    tools: Vec<Tool>,
    /// Whether a small CUDA program was built, and gave the right answer.
    works: bool,
    /// If not, what was said.
    failure: Option<String>,
    /// The command that installs what is missing.
    install: Option<String>,
}

#[derive(Serialize)]
struct Tool {
    name: &'static str,
    required: bool,
    needed_for: &'static str,
    found: bool,
    path: Option<String>,
    version: Option<String>,
    /// The package that has it on this system.
    package: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let os_release = ["/etc/os-release", "/usr/lib/os-release"].map(std::fs::read_to_string);
    let manager = os_release.iter().flatten().next().and_then(|text| Manager::of(text));
    let tools = find_tools(arguments, manager);
    let failure = try_a_program(arguments)
        .map_err(|error| files::cannot("build a program in", &std::env::temp_dir(), &error))?;
    let install = manager.and_then(|manager| install_command(manager, &tools));
    let diagnosis = Diagnosis { tools, works: failure.is_none(), failure, install };
    terminal::print(&if arguments.json { report::json(&diagnosis) } else { text(&diagnosis) })?;
    // As for a build that lacks its compiler.
    Ok(if diagnosis.works { 0 } else { 2 })
}

fn find_tools(arguments: &Arguments, manager: Option<Manager>) -> Vec<Tool> {
    let (clang, include_dirs) = (arguments.clang.clone(), arguments.include_dirs.clone());
    let survey = Survey::new(BuildOptions { clang, include_dirs, ..BuildOptions::default() });
    let mut tools = Vec::new();
    for (part, name, required, needed_for) in PARTS {
        let found = survey.find(part);
        tools.push(Tool {
            name,
            required,
            needed_for,
            found: found.as_ref().is_some_and(|found| !found.is_too_old),
            path: found.as_ref().map(|found| found.path.display().to_string()),
            version: found.and_then(|found| found.version),
            package: manager.and_then(|manager| manager.package(part, &survey)),
        });
    }
    tools
}

/// Runs `fermisim exec` on a small program, and returns what that said if it failed.
fn try_a_program(arguments: &Arguments) -> io::Result<Option<String>> {
    let folder = Temporary::folder_in(&std::env::temp_dir())?;
    let source = folder.path().join("trial.cu");
    std::fs::write(&source, include_str!("trial.cu"))?;
    let mut command = Command::new(fermisim_toolchain::own_command()?);
    command.arg("exec").arg(source).args(["--jobs", "1"]);
    command.args(arguments.clang.iter().flat_map(|path| ["--clang".as_ref(), path.as_os_str()]));
    let outcome = cleanup::output(&mut command)?;
    let said = String::from_utf8_lossy(&outcome.stderr);
    Ok((!outcome.status.success()).then(|| said.trim().to_owned()))
}

fn install_command(manager: Manager, tools: &[Tool]) -> Option<String> {
    let mut packages = Vec::new();
    for package in tools.iter().filter(|tool| !tool.found).flat_map(|tool| &tool.package) {
        if !packages.contains(&package.as_str()) {
            packages.push(package);
        }
    }
    // A process owns its own folder in /proc.
    let is_root = std::fs::metadata("/proc/self").is_ok_and(|own| own.uid() == 0);
    let sudo = if is_root { "" } else { "sudo " };
    (!packages.is_empty()).then(|| format!("{sudo}{} {}", manager.install(), packages.join(" ")))
}

fn text(Diagnosis { tools, failure, install, .. }: &Diagnosis) -> String {
    let mut table = Table::new(["tool", "state", "version", "where, or what for"], 0..0);
    for tool in tools {
        let purpose = format!("for {}", tool.needed_for);
        let (state, remark) = match (&tool.path, tool.found, tool.required) {
            (Some(path), true, _) => ("found", path),
            (Some(path), false, _) => ("too old", path),
            (None, _, true) => ("missing", &purpose),
            (None, _, false) => ("missing (optional)", &purpose),
        };
        table.row([tool.name, state, tool.version.as_deref().unwrap_or_default(), remark]);
    }
    let mut text = match failure {
        None => format!("{table}\nA small CUDA program builds and runs.\n"),
        Some(said) => format!("{table}\nA small CUDA program does not build or run:\n\n{said}\n"),
    };
    text.extend(install.iter().map(|command| format!("\nTo install the rest:\n\n  {command}\n")));
    let unpackaged = tools.iter().filter(|tool| !tool.found && tool.package.is_none());
    let names: Vec<_> = unpackaged.map(|tool| tool.name).collect();
    if !names.is_empty() {
        text += &format!("\nNo package of this system is known for: {}.\n", names.join(", "));
    }
    text
}
