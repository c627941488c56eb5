//! Leaves nothing behind when a signal ends this process.
//!
//! Make temporary files and folders as a [`Temporary`], and start programs with [`spawn`]. On a
//! signal, one thread prints the [`last_words`], ends those programs, removes those files, and
//! then lets the signal end the process. Signals are caught only from the first such call on.

mod child;
mod descendants;
mod temporary;

pub use child::{Child, output, spawn, start};
pub use temporary::Temporary;

use signal_hook::consts::*;
use signal_hook::iterator::Signals;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// The signals with which people, terminals, limits and batch systems end a process.
const SIGNALS: [i32; 9] =
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];
/// How long a signal waits for last words, and for a [`Hold`].
const PATIENCE: Duration = Duration::from_secs(2);

type Speaker = Box<dyn FnOnce() -> String + Send>;

/// What a signal would leave behind now.
struct Leftovers {
    paths: BTreeSet<PathBuf>,
    processes: BTreeSet<u32>,
    last_words: Option<Speaker>,
}

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { paths: BTreeSet::new(), processes: BTreeSet::new(), last_words: None });
/// Set by the handler itself, so before anything else that the signal causes can be seen.
static IS_ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_CTRL_C_TAKEN: AtomicBool = AtomicBool::new(false);
static CATCH: Once = Once::new();
static HOLDS: AtomicUsize = AtomicUsize::new(0);

fn leftovers() -> MutexGuard<'static, Leftovers> {
    // If they cannot be caught, signals still end the process.
    CATCH.call_once(|| _ = catch_signals());
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a command that handles Ctrl-C itself. It must come before any other call here.
pub fn leave_ctrl_c_alone() {
    IS_CTRL_C_TAKEN.store(true, SeqCst);
}

/// For a process whose signals are not ours, such as Python's. It must come before any other call here.
pub fn leave_signals_alone() {
    CATCH.call_once(|| {});
}

/// Never returns once a signal has come, so that the caller neither reports what the signal did
/// as an error nor exits in another way.
pub fn give_way() {
    while IS_ENDING.load(SeqCst) {
        thread::park();
    }
}

/// Call this last in `main`. It removes the temporaries that will never be dropped, being held by
/// a thread that still runs or by a value that was forgotten.
pub fn finish() {
    give_way();
    let leftovers = LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner);
    leftovers.paths.iter().for_each(|path| temporary::remove(path));
}

/// Where a panic aborts, no destructor runs. This makes it remove the temporaries all the same, and
/// exit with the usual code of a panic. Children are ended by their watchdogs.
pub fn finish_on_panic() {
    const PANIC_EXIT_CODE: i32 = 101;
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        // The thread that panics may be the one that holds the lock.
        if let Ok(leftovers) = LEFTOVERS.try_lock() {
            leftovers.paths.iter().for_each(|path| temporary::remove(path));
        }
        signal_hook::low_level::exit(PANIC_EXIT_CODE);
    }));
}

/// Takes the last words back when dropped.
#[must_use]
pub struct LastWords(());

/// On a signal, what `speak` returns is printed on stderr. It is called on a thread of its own,
/// before anything is cleaned up, and may take a second.
pub fn last_words(speak: impl FnOnce() -> String + Send + 'static) -> LastWords {
    leftovers().last_words = Some(Box::new(speak));
    LastWords(())
}

impl Drop for LastWords {
    fn drop(&mut self) {
        give_way();
        leftovers().last_words = None;
    }
}

/// Lets signals through again when dropped.
#[must_use]
pub struct Hold(());

/// Makes a signal wait for a short piece of work that must not be left half done.
pub fn hold() -> Hold {
    drop(leftovers());
    HOLDS.fetch_add(1, SeqCst);
    if IS_ENDING.load(SeqCst) {
        HOLDS.fetch_sub(1, SeqCst);
        give_way();
    }
    Hold(())
}

impl Drop for Hold {
    fn drop(&mut self) {
        HOLDS.fetch_sub(1, SeqCst);
    }
}

fn catch_signals() -> io::Result<()> {
    let ignored = ignored_signals().unwrap_or(0);
    let mut signals = Signals::new::<_, i32>([])?;
    let handle = signals.handle();
    thread::Builder::new().spawn(move || signals.forever().next().map(end))?;
    for signal in SIGNALS {
        let is_taken = signal == SIGINT && IS_CTRL_C_TAKEN.load(SeqCst);
        if !is_taken && ignored >> (signal - 1) & 1 == 0 {
            handle.add_signal(signal)?;
            signal_hook::flag::register(signal, Arc::clone(&IS_ENDING))?;
        }
    }
    Ok(())
}

/// A bit for each signal that whoever started this process, as `nohup` does, wants ignored.
fn ignored_signals() -> Option<u128> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u128::from_str_radix(status.split_once("SigIgn:")?.1.split_whitespace().next()?, 16).ok()
}

fn end(signal: i32) {
    IS_ENDING.store(true, SeqCst);
    let last_words = leftovers().last_words.take();
    if let Some(speak) = last_words {
        say(speak);
    }
    wait_until(PATIENCE, || HOLDS.load(SeqCst) == 0);
    // Locked until the end, so that nothing new is made.
    let leftovers = leftovers();
    if !leftovers.processes.is_empty() {
        descendants::end(&leftovers.processes, &child::MARK, signal);
    }
    leftovers.paths.iter().for_each(|path| temporary::remove(path));
    // A container's first process is immune to its own signals.
    if std::process::id() != 1 {
        _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    signal_hook::low_level::exit(128 + signal);
}

/// Neither a speaker that hangs nor a full pipe may keep the process alive.
fn say(speak: Speaker) {
    let (speaking, ended) = mpsc::channel::<()>();
    _ = thread::Builder::new().spawn(move || {
        let words = speak();
        if !words.is_empty() {
            _ = writeln!(io::stderr(), "{}", words.trim_end());
        }
        drop(speaking);
    });
    _ = ended.recv_timeout(PATIENCE);
}

fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < limit {
        thread::sleep(Duration::from_millis(5));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::process::ExitStatusExt;

    const FOLDER_VARIABLE: &str = "FERMISIM_TEST_FOLDER";

    /// The test runs itself again, as the process that gets the signal.
    #[test]
    fn last_words_come_before_the_clean_up() {
        if let Some(parent) = std::env::var_os(FOLDER_VARIABLE) {
            let folder = Temporary::folder_in(parent.as_ref()).unwrap();
            let path = folder.path().to_owned();
            let _words = last_words(move || format!("still there: {}", path.exists()));
            signal_hook::low_level::raise(SIGTERM).unwrap();
            return give_way();
        }
        let parent = tempfile::tempdir().unwrap();
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.arg("last_words_come_before").env(FOLDER_VARIABLE, parent.path());
        let output = again.output().unwrap();
        assert_eq!(output.status.signal(), Some(SIGTERM));
        assert_eq!(output.stderr, b"still there: true\n");
        assert_eq!(parent.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_panic_that_runs_no_destructor_leaves_no_folder() {
        if let Some(parent) = std::env::var_os(FOLDER_VARIABLE) {
            finish_on_panic();
            let _folder =
                std::mem::ManuallyDrop::new(Temporary::folder_in(parent.as_ref()).unwrap());
            panic!("on purpose");
        }
        let parent = tempfile::tempdir().unwrap();
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.args(["a_panic_that_runs_no", "--nocapture"]).env(FOLDER_VARIABLE, parent.path());
        let output = again.output().unwrap();
        assert_eq!(output.status.code(), Some(101));
        assert!(String::from_utf8_lossy(&output.stderr).contains("on purpose"));
        assert_eq!(parent.path().read_dir().unwrap().count(), 0);
    }
}
