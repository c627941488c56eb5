//! Runs a program, and answers the calls of each process that it starts.
//!
//! Each socket from the program has a thread here. The threads take turns at the device, by its lock.

mod client;
mod dispatch;
mod handles;
mod listener;
mod messages;
mod page_table;
mod places;
mod process;
pub mod shim;
mod unattended;
mod waiting;
mod window;

pub use client::{Failure, NAME_BYTES, PAGE_BYTES, RemoteProcess, Words};
pub use dispatch::{Argument, Body, CallTable, Handler};
pub use handles::{Handles, UnknownHandle, new_handle};
pub use listener::Callback;
pub use messages::{Console, Messages};
pub use page_table::PageTable;
pub use places::{CodeAddress, Places};
pub use process::{Peer, Process};
pub use window::{WINDOW_BYTES, Window};

use client::{Client, Message};
use fermisim_sim::{Cause, Error, ErrorKind, Gpu, Result};
use fermisim_toolchain::cleanup::{self, Temporary};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use parking_lot::{ArcMutexGuard, Mutex, MutexGuard, RawMutex};
use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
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
type Status<P> = std::result::Result<(), <P as Process>::Failure>;

/// One call of a program, with all that it may touch.
pub struct Call<'a, P: Process> {
    /// The C function's name, as the program was linked to it.
    pub name: &'a str,
    pub gpu: MutexGuard<'a, Gpu>,
    pub process: MutexGuard<'a, P>,
    pub client: &'a mut Client<P::Failure>,
    pub server: &'a Server<P>,
    /// The host thread that made it.
    pub thread: u64,
    /// The address that it returns to.
    pub caller: u64,
    /// The simulated host's clock when its turn began.
    clock: Duration,
}

/// The device is always locked first, then a process, then anything else.
pub struct Server<P> {
    pub gpu: Arc<Mutex<Gpu>>,
    /// How many threads are waiting for their turn at the device.
    callers: AtomicUsize,
    /// Process `n` is at `n - 1`.
    processes: Mutex<Vec<Arc<Mutex<P>>>>,
    /// Processes that have ended, and may still hold memory.
    ended: Mutex<Vec<Arc<Mutex<P>>>>,
    pub messages: Mutex<Messages>,
    pub window: Mutex<Window>,
    pub unattended: Mutex<Unattended>,
    real_clocks: bool,
    is_debugged: bool,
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
pub fn run<P: Process>(mut program: Command, mut gpu: Gpu, settings: Settings) -> Result<Finished> {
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
    let server = Arc::new(Server::<P> {
        gpu: Arc::new(Mutex::new(gpu)),
        callers: AtomicUsize::new(0),
        processes: Mutex::default(),
        ended: Mutex::default(),
        messages: Mutex::new(Messages::new(settings.console)),
        window: Mutex::default(),
        unattended: Mutex::default(),
        real_clocks: settings.real_clocks,
        is_debugged: settings.is_debugged,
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
        leaks
            .extend(server.processes.lock().iter().flat_map(|process| process.lock().take_leaks()));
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

impl<P: Process> Server<P> {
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
            process.lock().peer().kill();
        }
    }

    /// Answers the calls on one socket. Returning closes it, and that ends the process.
    fn serve(&self, stream: UnixStream) -> Option<()> {
        let mut client = Client::new(stream).ok()?;
        let (number, process) = self.admit(&mut client)?;
        let mut answered = client.answer(number as u64, self.waited(Duration::ZERO));
        while let Ok(message) = answered.and_then(|()| client.next_call()) {
            let (result, waited) = self.answer(&process, &mut client, &message)?;
            answered = client.answer(result.into(), self.waited(waited));
        }
        let _turn = self.take_turn();
        let mut locked = process.lock();
        locked.peer().connections -= 1;
        if locked.peer().connections == 0 {
            self.ended.lock().push(Arc::clone(&process));
        }
        Some(())
    }

    /// The time by which the program's clocks are to be shifted, unless they are left alone.
    fn waited(&self, simulated: Duration) -> Option<Duration> {
        (!self.real_clocks).then_some(simulated)
    }

    /// Reads the first message on a new socket, and returns its process's number and that process.
    fn admit(&self, client: &mut Client<P::Failure>) -> Option<(usize, Arc<Mutex<P>>)> {
        let [abi, known_as, is_another_socket, ..] = client.next_call().ok()?.arguments;
        let mut gpu = self.take_turn();
        let known = self.processes.lock().get((known_as as usize).wrapping_sub(1)).cloned();
        if is_another_socket == 1 {
            known.as_ref()?.lock().peer().connections += 1;
            return Some((known_as as usize, known?));
        }
        self.clear_up_after_ended(&mut gpu);
        let peer = Peer::new(client.id());
        // A forked process gives its parent's number, so that it can inherit the parent's kernels.
        let process = match known {
            Some(parent) => parent.lock().forked(peer),
            None => P::new(peer, abi as u32),
        };
        let (process, mut processes) = (Arc::new(Mutex::new(process)), self.processes.lock());
        processes.push(Arc::clone(&process));
        Some((processes.len(), process))
    }

    /// Gives the next program of a script the device as the last one found it.
    fn clear_up_after_ended(&self, gpu: &mut Gpu) {
        let ended = std::mem::take(&mut *self.ended.lock());
        let held_something = |process: &Arc<Mutex<P>>| process.lock().holds_resources();
        if !ended.iter().any(held_something) {
            return;
        }
        if gpu.synchronize().is_err() {
            self.messages.lock().tell_trouble(gpu);
            gpu.driver().abandon();
        }
        for process in ended {
            process.lock().release_all(gpu, self);
        }
        if !self.processes.lock().clone().iter().any(held_something) {
            _ = gpu.driver().reset_limits();
        }
    }

    /// The call's result and the time for which the process has waited in all, or `None` if it
    /// must not go on.
    fn answer(
        &self,
        process: &Mutex<P>,
        client: &mut Client<P::Failure>,
        &Message { ref name, thread, caller, ref arguments }: &Message,
    ) -> Option<(u32, Duration)> {
        if self.is_debugged {
            client.flush_output().ok()?;
        }
        let mut gpu = self.take_turn();
        let (clock, process) = (gpu.driver().host_clock(), process.lock());
        let mut call = Call { name, gpu, process, client, server: self, thread, caller, clock };
        let status = P::perform(&mut call, arguments);
        // A program must not hear that its kernel failed, when a signal is ending us both.
        cleanup::give_way();
        call.count_wait();
        for (address, bytes) in std::mem::take(&mut call.process.peer().to_unmap) {
            _ = call.client.unmap(address, bytes);
        }
        let printed = call.gpu.take_printed();
        if !printed.is_empty() {
            _ = call.client.print(&printed);
        }
        let mut messages = self.messages.lock();
        messages.tell_trouble(&mut call.gpu);
        if messages.is_abandoned {
            return None;
        }

        let waited = call.process.peer().waited;
        let Err(failure) = status else { return Some((0, waited)) };
        let code = P::explain(name, failure, &mut messages);
        (!messages.has_hit_limit()).then_some((code, waited))
    }
}
