//! A host program as the subject of a sweep.

use super::rows::Status;
use crate::build_error::from_toolchain;
use crate::cli::commands::exec::{Leniency, exit_code};
use crate::cli::terminal;
use crate::files::{self, cannot};
use crate::workload::embedded;
use crate::{Error, ErrorKind, Gpu, Result};
use fermisim_runtime::{Console, Finished, LIBRARY, Settings};
use fermisim_toolchain::compiler::{Language, is_buildable};
use fermisim_toolchain::{BuildOptions, Toolchain};
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

#[derive(Debug)]
pub struct Program {
    pub files: Vec<PathBuf>,
    pub args: Vec<OsString>,
}

fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    let has_start = path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_buildable(path, &BuildOptions::default())
        || (has_start && matches!(&start, b"\x7fELF" | [b'#', b'!', ..]))
}

struct Stderr;

impl Console for Stderr {
    fn warn(&self, text: &str) {
        terminal::warn(text);
    }

    fn make_way(&self) {}
}

impl Program {
    /// The program that `subject` names, if it is one: a file, or words as in `main.cu util.cu 128`.
    pub fn parse(subject: &str, common_args: &[OsString]) -> Result<Option<Self>> {
        let unclosed = || Error::input(format!("`{subject}` has a quote that is not closed"));
        let words = match Path::new(subject).exists() || !subject.contains(char::is_whitespace) {
            true => vec![subject.to_owned()],
            false => shlex::split(subject).ok_or_else(unclosed)?,
        };
        let Some(first) = words.first().map(Path::new) else { return Ok(None) };
        let is_example = embedded::names().contains(&words[0].as_str());
        let is_on_path = words.len() > 1 && !words[0].contains(['.', '/']) && !first.exists();
        if !(is_program(first) || (is_on_path && !is_example)) {
            return Ok(None);
        }
        let is_source = |word: &&String| is_buildable(word.as_ref(), &BuildOptions::default());
        let (files, args) = words.split_at(words.iter().take_while(is_source).count().max(1));
        let args = args.iter().skip(usize::from(args.first().is_some_and(|word| word == "--")));
        let args = args.map(OsString::from).chain(common_args.iter().cloned()).collect();
        Ok(Some(Self { files: files.iter().map(PathBuf::from).collect(), args }))
    }

    pub fn is_source(&self) -> bool {
        self.files.iter().any(|file| Language::of(file).is_some())
    }

    pub fn build(&self, options: &BuildOptions) -> Result<Command> {
        let built = fermisim_toolchain::prepare_program(&self.files, options, &LIBRARY);
        built.map_err(from_toolchain)
    }

    /// Its files, and the user's headers that those include.
    pub fn inputs(&self, options: &BuildOptions) -> Result<Vec<PathBuf>> {
        let mut inputs: Vec<_> = self.files.iter().filter(|file| file.exists()).cloned().collect();
        for source in self.files.iter().filter(|file| Language::of(file).is_some()) {
            files::open(source)?;
            let toolchain = Toolchain::find(options).map_err(from_toolchain)?;
            inputs.extend(toolchain.headers_of(source, options, false).map_err(from_toolchain)?);
        }
        Ok(inputs)
    }

    /// The runtime serves one program in a process's life, so each point has a process of its own.
    pub fn run<R>(
        &self,
        mut gpu: Gpu,
        options: &BuildOptions,
        leniency: &Leniency,
        sum_up: impl FnOnce(&Status, &mut Gpu) -> R,
    ) -> Result<R> {
        let mut command = match self.build(options) {
            Ok(command) => command,
            Err(error) => return Ok(sum_up(&Status::of(&error)?, &mut gpu)),
        };
        command.args(&self.args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let settings = Settings {
            real_clocks: leniency.real_clocks,
            console: Arc::new(Stderr),
            is_debugged: false,
            kernels: options.for_run_time(&self.files),
        };
        let Finished { status, mut gpu, errors, .. } =
            fermisim_runtime::run(command, gpu, settings)?;
        // A program may try a call, see it fail, and go on.
        let serious = errors.iter().find(|error| error.kind() != ErrorKind::Input);
        let failed_call = errors.first().map_or("", |it| it.message().lines().next().unwrap_or(""));
        let status = match (serious, exit_code(status)) {
            (Some(error), _) => Status::of(error)?,
            (None, 0) => Status("ok", failed_call.into()),
            (None, code) => {
                let cause = if failed_call.is_empty() { "" } else { ", after " };
                Status("fault", format!("the program exited with code {code}{cause}{failed_call}"))
            }
        };
        Ok(sum_up(&status, &mut gpu))
    }
}

/// Starts this command again for one point, and returns its rows as JSON, and its warnings.
pub fn run_apart(command_line: &[OsString], point: u64, jobs: usize) -> Result<(Vec<u8>, String)> {
    let failed = |error| cannot("run", "fermisim".as_ref(), &error);
    let mut command = Command::new(fermisim_toolchain::own_command().map_err(failed)?);
    command
        .args(["sweep", "--point", &point.to_string(), &jobs.to_string()])
        .args(&command_line[2..]);
    let output = fermisim_toolchain::cleanup::output(&mut command).map_err(failed)?;
    let said = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
    match output.status.success() {
        true => Ok((output.stdout, said)),
        false => Err(Error::input(format!("point {point} has failed ({})\n{said}", output.status))),
    }
}
