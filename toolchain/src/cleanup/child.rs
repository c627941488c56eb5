//! Programs that do not outlive this process.
//!
//! SIGKILL leaves no time to end them. So each has a *watchdog*: a shell that waits for a pipe
//! from this process to close, and then starts this executable again to clean up.

use super::{descendants, give_way, leftovers, temporary};
use signal_hook::consts::SIGTERM;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Command, ExitStatus, Output, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

const CLEAN_UP: &str = "--clean-up-after";

/// A mark that no other process has, not even an earlier one with the same ID.
pub(super) static MARK: LazyLock<String> = LazyLock::new(|| {
    format!("{}.{}", process::id(), UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos())
});
/// Whether this executable knows what to do when a watchdog starts it.
static HAS_WATCHDOGS: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`. If a watchdog has started this process, it does not return.
pub fn start(command_line: &[OsString]) {
    let mut arguments = command_line.iter().skip(1).cloned();
    if arguments.next().is_none_or(|first| first != CLEAN_UP) {
        return HAS_WATCHDOGS.store(true, Relaxed);
    }
    let mut word = || arguments.next().and_then(|word| word.into_string().ok());
    let (Some(mark), Some(Ok(child))) = (word(), word().map(|id| id.parse())) else { return };
    descendants::end(&BTreeSet::from([child]), &mark, SIGTERM);
    arguments.for_each(|path| temporary::remove(path.as_ref()));
    process::exit(0);
}

/// If it is dropped and has not been waited for, its watchdog ends it.
pub struct Child {
    process: process::Child,
    watchdog: Option<process::Child>,
}

/// As [`Command::spawn`], but the program and all that it starts end if this process is ended.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let mut leftovers = leftovers();
    let process = command.env(descendants::MARK_VARIABLE, &*MARK).spawn()?;
    let watchdog = watch(process.id(), &leftovers.paths);
    leftovers.processes.insert(process.id());
    leftovers.processes.extend(watchdog.as_ref().map(process::Child::id));
    Ok(Child { process, watchdog })
}

/// As [`Command::output`].
pub fn output(command: &mut Command) -> io::Result<Output> {
    let command = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let Child { process, watchdog } = spawn(command)?;
    let id = process.id();
    let output = process.wait_with_output();
    release(id, watchdog);
    output
}

impl Child {
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Does not return if a signal is ending this process too.
    pub fn wait(mut self) -> io::Result<ExitStatus> {
        let status = self.process.wait();
        release(self.id(), self.watchdog);
        status
    }
}

fn watch(child: u32, paths: &BTreeSet<PathBuf>) -> Option<process::Child> {
    let executable = crate::own_command().ok().filter(|_| HAS_WATCHDOGS.load(Relaxed))?;
    let mut clean_up: Vec<OsString> = vec![executable.into(), CLEAN_UP.into()];
    clean_up.extend([MARK.clone(), child.to_string()].map(OsString::from));
    clean_up.extend(paths.iter().map(OsString::from));
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "read -r line; exec \"$@\"", "watchdog"]).args(clean_up);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a process group of its own, the watchdog survives a signal sent to our group.
    shell.process_group(0).spawn().ok()
}

fn release(child: u32, watchdog: Option<process::Child>) {
    give_way();
    let mut leftovers = leftovers();
    leftovers.processes.remove(&child);
    if let Some(mut watchdog) = watchdog {
        leftovers.processes.remove(&watchdog.id());
        _ = watchdog.kill().and_then(|()| watchdog.wait());
    }
}
