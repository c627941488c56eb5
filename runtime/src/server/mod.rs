//! Runs a program, and answers the calls of each process that it starts.
//!
//! Each socket from the program has a thread here. The threads take turns at the device, by its lock.

mod client;
mod copies;
mod dispatch;
mod guest;
mod handles;
mod leaks;
mod listener;
mod messages;
mod page_table;
mod places;
mod process;
mod queries;
mod register_fit;
pub mod shim;
mod unattended;
mod waiting;
mod window;

pub use client::{Failure, NAME_BYTES, PAGE_BYTES, RemoteProcess, Words};
pub use copies::{STAGED_BYTES, without_rows};
pub use dispatch::{Argument, Body, CallTable, Handler};
pub use guest::{Api, Call, api};
pub use handles::{Handles, UnknownHandle, new_handle};
pub use leaks::Leaks;
pub use listener::{Callback, Notifier};
pub use messages::{Console, Messages};
pub use page_table::PageTable;
pub use process::Process;
pub use window::Window;

use client::Line;
use fermisim_sim::{Cause, Error, ErrorKind, Gpu, Result};
use fermisim_toolchain::BuildOptions;
use fermisim_toolchain::cleanup::{self, Temporary};
use guest::Guest;
use handles::ObjectPages;
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use parking_lot::{ArcMutexGuard, Mutex, MutexGuard, RawMutex};
use process::Peer;
use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use unattended::Unattended;

const SOCKET_VARIABLE: &str = "FERMISIM_SOCKET";
const TUNABLES_VARIABLE: &str = "GLIBC_TUNABLES";
/// Has `malloc` ask for huge pages, with which a program's arrays are quicker to fill and to copy.
const HUGE_PAGES: &str = "glibc.malloc.hugetlb=1";

pub struct Settings {
    /// Leave the program's clocks alone.
    pub real_clocks: bool,
    pub console: Arc<dyn Console>,
    /// A debugger shares the terminal. The program's output is then flushed at each call, and
    /// Ctrl-C does not reach it.
    pub is_debugged: bool,
    /// How to compile the kernels that the program builds as it runs.
    pub kernels: BuildOptions,
}

/// A program that has ended.
pub struct Finished {
    pub status: ExitStatus,
    /// It stays locked, so no process that the program left behind is answered again.
    pub gpu: ArcMutexGuard<RawMutex, Gpu>,
    /// These and the warnings have been shown to the user already.
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
    /// Whether all work that was issued ran to its end.
    pub is_complete: bool,
}

/// What a call of the API `P` returns.
pub type Status<P, R = ()> = std::result::Result<R, <P as Process>::Failure>;

/// Makes what a new process has of each API, given the version of CUDA that it expects.
pub type Apis = fn(u32) -> Vec<Box<dyn Api>>;

/// The device is always locked first, then a process, then anything else.
pub struct Server {
    pub gpu: Arc<Mutex<Gpu>>,
    /// How many threads are waiting for their turn at the device.
    callers: AtomicUsize,
    /// Process `n` is at `n - 1`.
    processes: Mutex<Vec<Arc<Guest>>>,
    /// Processes that have ended, and may still hold memory.
    ended: Mutex<Vec<Arc<Guest>>>,
    pub messages: Mutex<Messages>,
    pub window: Mutex<Window>,
    pub unattended: Mutex<Unattended>,
    is_attending: AtomicBool,
    pub settings: Settings,
    apis: Apis,
}

/// A socket in a folder that only this user can enter.
fn listen() -> io::Result<(Temporary, UnixListener)> {
    let listen_in = |parent: &std::path::Path| {
        let folder = Temporary::folder_in(parent)?;
        let listener = UnixListener::bind(folder.path().join("gpu"))?;
        io::Result::Ok((folder, listener))
    };
    // A socket's path must be short, which the user's temporary folder may not be.
    listen_in(&std::env::temp_dir()).or_else(|_| listen_in("/tmp".as_ref()))
}

/// A program inherits the signals that are blocked in the thread that starts it.
fn spawn(program: &mut Command, blocks_ctrl_c: bool) -> io::Result<cleanup::Child> {
    let blocked = SigSet::from_iter(blocks_ctrl_c.then_some(Signal::SIGINT));
    let usual = blocked.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let child = cleanup::spawn(program);
    usual.thread_set_mask()?;
    child
}

/// Runs `program` on `gpu`, then the work that it left queued.
pub fn run(mut program: Command, mut gpu: Gpu, settings: Settings, apis: Apis) -> Result<Finished> {
    let (folder, listener) = listen()
        .map_err(|error| Error::input(format!("cannot make a socket for the program: {error}")))?;
    let name = program.get_program().to_string_lossy().into_owned();
    let cannot_run = |error| Error::input(format!("cannot run `{name}`: {error}"));
    if std::env::var_os(TUNABLES_VARIABLE).is_none() {
        program.env(TUNABLES_VARIABLE, HUGE_PAGES);
    }
    program.env(SOCKET_VARIABLE, folder.path().join("gpu"));
    let child = spawn(&mut program, settings.is_debugged).map_err(cannot_run)?;

    let doorbell = gpu.driver().doorbell();
    let server = Arc::new(Server {
        gpu: Arc::new(Mutex::new(gpu)),
        callers: AtomicUsize::new(0),
        processes: Mutex::default(),
        ended: Mutex::default(),
        messages: Mutex::new(Messages::new(Arc::clone(&settings.console))),
        window: Mutex::default(),
        unattended: Mutex::default(),
        is_attending: AtomicBool::new(false),
        settings,
        apis,
    });
    let (for_listener, for_watch) = (Arc::clone(&server), Arc::clone(&server));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let server = Arc::clone(&for_listener);
            std::thread::spawn(move || server.serve(stream));
        }
    });
    std::thread::spawn(move || unattended::keep_watch(&for_watch));
    let status = child.wait().map_err(cannot_run)?;

    // A program may have been killed because its kernel never ends.
    let whereabouts = status.signal().and_then(|_| doorbell.stop(Duration::from_secs(1)));
    server.callers.fetch_add(1, Relaxed);
    let mut gpu = server.gpu.lock_arc();
    let ends_well = status.signal().is_none() && gpu.synchronize().is_ok();
    // A program that gives up need not tidy up.
    let mut leaks = Vec::new();
    if ends_well && status.success() {
        let processes = server.processes.lock();
        leaks.extend(processes.iter().flat_map(|it| &it.apis).flat_map(|api| api.take_leaks()));
        leaks.extend(gpu.driver().heap_leaks());
    }
    let mut messages = server.messages.lock();
    messages.tell_trouble(&mut gpu);
    leaks.into_iter().for_each(|leak| messages.tell_warning(leak));
    if ends_well {
        gpu.driver().unmatched_choices().into_iter().for_each(|miss| messages.tell_warning(miss));
    }
    if !ends_well {
        gpu.driver().abandon();
    }
    if let Some(signal) = status.signal().filter(|_| !messages.has_hit_limit()) {
        let place = whereabouts.map_or(String::new(), |kernels| format!("; {kernels}"));
        let message = format!("the program was killed by signal {signal}{place}");
        messages.tell_fault(&Error::new(ErrorKind::Fault, message).because(Cause::Signal));
    }
    let is_complete = ends_well && !messages.has_fault();
    let (errors, warnings) = messages.take();
    Ok(Finished { status, gpu, errors, warnings, is_complete })
}

impl Server {
    /// Whether some thread is waiting for the device.
    pub fn is_wanted(&self) -> bool {
        self.callers.load(Relaxed) > 0
    }

    fn take_turn(&self) -> MutexGuard<'_, Gpu> {
        self.queue_for(|| self.gpu.lock())
    }

    /// Counts this thread among those that want the device while `wait` waits for it.
    pub fn queue_for<R>(&self, wait: impl FnOnce() -> R) -> R {
        self.callers.fetch_add(1, Relaxed);
        let result = wait();
        self.callers.fetch_sub(1, Relaxed);
        result
    }

    /// Ends the processes that have made calls, which are not listening for an answer.
    pub fn kill_processes(&self) {
        for process in self.processes.lock().clone() {
            process.peer.lock().kill();
        }
    }

    /// Answers the calls on one socket. Returning closes it, and that ends the process.
    fn serve(&self, stream: UnixStream) -> Option<()> {
        let mut line = Line::new(stream).ok()?;
        let (number, process) = self.admit(&mut line)?;
        let mut answered = line.answer(number as u64, self.waited(Duration::ZERO));
        while let Ok(message) = answered.and_then(|()| line.next_call()) {
            let (result, waited) = process.answer(self, &mut line, &message)?;
            answered = line.answer(result.into(), self.waited(waited));
        }
        let (_turn, mut peer) = (self.take_turn(), process.peer.lock());
        peer.connections -= 1;
        if peer.connections == 0 {
            self.ended.lock().push(Arc::clone(&process));
        }
        Some(())
    }

    /// Has [`Process::attend`] called from now on.
    pub fn keep_attending(&self) {
        self.is_attending.store(true, Relaxed);
    }

    fn attend(&self) {
        let Some(mut gpu) = self.is_attending.load(Relaxed).then(|| self.gpu.try_lock()).flatten()
        else {
            return;
        };
        let processes = self.processes.lock().clone();
        processes.iter().flat_map(|process| &process.apis).for_each(|it| it.attend(&mut gpu, self));
        self.tell_unattended_trouble(&mut gpu);
    }

    fn tell_unattended_trouble(&self, gpu: &mut Gpu) {
        let mut messages = self.messages.lock();
        messages.tell_trouble(gpu);
        if messages.has_hit_limit() || messages.is_abandoned {
            drop(messages);
            self.kill_processes();
        }
    }

    /// The time by which the program's clocks are to be shifted, unless they are left alone.
    fn waited(&self, simulated: Duration) -> Option<Duration> {
        (!self.settings.real_clocks).then_some(simulated)
    }

    /// Reads the first message on a new socket, and returns its process's number and that process.
    fn admit(&self, line: &mut Line) -> Option<(usize, Arc<Guest>)> {
        let [abi, known_as, is_another_socket, header, ..] = line.next_call().ok()?.arguments;
        let mut gpu = self.take_turn();
        let known = self.processes.lock().get((known_as as usize).wrapping_sub(1)).cloned();
        if is_another_socket == 1 {
            known.as_ref()?.peer.lock().connections += 1;
            return Some((known_as as usize, known?));
        }
        self.clear_up_after_ended(&mut gpu);
        // A forked process gives its parent's number, so that it can inherit the parent's kernels.
        let (peer, apis) = match known {
            Some(parent) => {
                let apis = parent.apis.iter().map(|api| api.forked()).collect();
                (parent.peer.lock().forked(line.id()), apis)
            }
            None => (Peer::new(line.id(), ObjectPages::new(header)), (self.apis)(abi as u32)),
        };
        let process = Arc::new(Guest { peer: Mutex::new(peer), apis });
        let mut processes = self.processes.lock();
        processes.push(Arc::clone(&process));
        Some((processes.len(), process))
    }

    /// Gives the next program of a script the device as the last one found it.
    fn clear_up_after_ended(&self, gpu: &mut Gpu) {
        let ended = std::mem::take(&mut *self.ended.lock());
        let held_something = |process: &Arc<Guest>| process.holds_resources();
        if !ended.iter().any(held_something) {
            return;
        }
        if gpu.synchronize().is_err() {
            self.messages.lock().tell_trouble(gpu);
            gpu.driver().abandon();
        }
        for api in ended.iter().flat_map(|process| &process.apis) {
            api.release_all(gpu, self);
        }
        if !self.processes.lock().clone().iter().any(held_something) {
            _ = gpu.driver().reset_limits();
        }
    }
}
