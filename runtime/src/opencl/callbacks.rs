//! Functions of the program that are called when a command has ended, a build has, or an object has
//! died. They run on a thread of their own, and may make calls.

use super::Call;
use super::calls::Api;
use super::events::{COMPLETE, Event, RUNNING, SUBMITTED, State};
use super::memory::Memory;
use super::process::ClProcess;
use super::status::{Code, Status, require};
use crate::server::{Notifier, Server};
use fermisim_sim::Gpu;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A call waits this long for the callbacks that it has caused. They may be waiting for it.
const PATIENCE: Duration = Duration::from_millis(200);
/// A program that makes no call for this long is taken to be waiting for a callback.
const QUIET: Duration = Duration::from_millis(20);

/// A function, the status that it has asked for, and its data.
type EventCallback = (u64, i32, u64);

#[derive(Default)]
pub struct Callbacks {
    /// Each call notes the object that it holds.
    notifier: Option<Notifier<u64>>,
    /// By the order of the commands, and their events.
    watched: BTreeMap<(u64, u64), Vec<EventCallback>>,
    has_new: bool,
    last_call: Option<Instant>,
}

pub fn register(api: &mut Api) {
    api.add("clSetEventCallback", on_event);
    api.add("clSetMemObjectDestructorCallback", on_destruction);
}

impl ClProcess {
    /// Has `function` called soon. The object that is its first argument lives until then.
    pub fn notify(&mut self, function: u64, arguments: [u64; 3]) {
        if let Some(notifier) = &mut self.callbacks.notifier {
            self.objects.hold(arguments[0]);
            notifier.add(function, arguments, arguments[0]);
            self.callbacks.has_new = true;
        }
    }

    /// Calls the functions of an event that has ended.
    pub fn call_back(&mut self, handle: u64, gpu: &mut Gpu) {
        let Ok(event) = self.objects.get::<Event>(handle) else { return };
        let Some(callbacks) = self.callbacks.watched.remove(&(event.number, handle)) else {
            return;
        };
        let failure = if let State::Set(status @ ..0) = event.state { Some(status) } else { None };
        // The race checker must learn that the host knows of the end.
        _ = event.end().map(|end| gpu.synchronize_event(&end));
        for (function, status, data) in callbacks {
            self.notify(function, [handle, failure.unwrap_or(status) as u64, data]);
        }
        self.objects.let_go(handle);
    }

    /// The end of the first submitted command that has callbacks.
    pub fn first_watched(&self) -> Option<fermisim_sim::Event> {
        let mut events = self.callbacks.watched.keys();
        events.find_map(|&(_, handle)| self.objects.get::<Event>(handle).ok()?.end())
    }

    /// Whether only the calling thread, of all `threads`, could make a call.
    pub fn is_alone(&self, threads: Option<usize>) -> bool {
        match &self.callbacks.notifier {
            Some(notifier) => notifier.is_idle() && threads == Some(2),
            None => threads == Some(1),
        }
    }

    /// Does all that follows from the commands and callbacks that have ended.
    pub fn catch_up(&mut self, gpu: &mut Gpu, server: &Server) {
        self.retire_ended(gpu);
        loop {
            self.bury(gpu, server);
            match self.callbacks.notifier.as_mut().map(Notifier::go_on) {
                Some(held) if !held.is_empty() => {
                    held.into_iter().for_each(|it| self.objects.let_go(it))
                }
                _ => return,
            }
        }
    }

    pub fn serve_quiet_program(&mut self, gpu: &mut Gpu, server: &Server) {
        if self.callbacks.last_call.is_some_and(|last| last.elapsed() > QUIET)
            && let Some(end) = self.first_watched()
            && gpu.driver().run_towards(Some(&end), &|_| server.is_wanted())
        {
            _ = gpu.synchronize_event(&end);
        }
        self.catch_up(gpu, server);
        self.callbacks.has_new = false;
    }
}

impl Call<'_> {
    /// Makes sure that the program has a thread for callbacks.
    pub fn prepare_callbacks(&mut self) -> Status {
        if self.process.callbacks.notifier.is_none() {
            self.process.callbacks.notifier = Some(Notifier::new(self.client.start_listener()?));
            // The thread starts only when the program has got the request.
            self.client.read_into(0, &mut [])?;
            self.server.keep_attending();
        }
        Ok(())
    }

    /// Ends a call. Programs expect that a callback has run once they know its command to have ended.
    pub fn settle(&mut self) {
        self.process.catch_up(&mut self.gpu, self.server);
        if std::mem::take(&mut self.process.callbacks.has_new) && self.thread != 0 {
            let is_busy =
                |call: &Self| call.process.callbacks.notifier.iter().any(|it| !it.is_idle());
            let started = Instant::now();
            while is_busy(self) && started.elapsed() < PATIENCE {
                self.process.callbacks.last_call = None;
                self.nap();
                self.process.catch_up(&mut self.gpu, self.server);
            }
        }
        self.process.callbacks.last_call = Some(Instant::now());
    }
}

fn on_event(call: &mut Call<'_>, handle: u64, status: i32, function: u64, data: u64) -> Status {
    let event = call.get::<Event>(handle)?;
    let (key, is_retired, is_submitted) =
        ((event.number, handle), event.is_retired, !event.is_waiting());
    require(function != 0, Code::InvalidValue, "the function is null")?;
    let is_status = matches!(status, COMPLETE | RUNNING | SUBMITTED);
    require(
        is_status,
        Code::InvalidValue,
        "the status is CL_COMPLETE, CL_RUNNING or CL_SUBMITTED",
    )?;
    call.prepare_callbacks()?;
    let process = &mut *call.process;
    if status == SUBMITTED && is_submitted && !is_retired {
        process.notify(function, [handle, status as u64, data]);
        return Ok(());
    }
    if !process.callbacks.watched.contains_key(&key) {
        process.objects.hold(handle);
    }
    process.callbacks.watched.entry(key).or_default().push((function, status, data));
    if is_retired {
        process.call_back(handle, &mut call.gpu);
    }
    Ok(())
}

fn on_destruction(call: &mut Call<'_>, memory: u64, function: u64, data: u64) -> Status {
    call.get::<Memory>(memory)?;
    require(function != 0, Code::InvalidValue, "the function is null")?;
    call.prepare_callbacks()?;
    call.get_mut::<Memory>(memory)?.destructors.push([function, data]);
    Ok(())
}
