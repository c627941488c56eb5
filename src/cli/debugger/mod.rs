//! The debugger. The simulator calls it between any two issue slots, and when it decides to stop
//! it takes commands right there.

// The session.
mod commands;
mod console;
mod focus;
mod past;
mod subjects;

// Where it stops.
mod breakpoints;
mod motion;
mod places;
mod stops;
mod walk;

// What it sees there.
mod evaluate;
mod expression;
mod scope;
mod symbols;
mod thread;
mod value;

// How it shows that.
mod format;
mod print;
mod show;
mod tables;

pub use console::Prompt;

use crate::cli::terminal;
use crate::report;
use crate::sources::Sources;
use crate::workload::Buffers;
use crate::{Gpu, Result};
use breakpoints::Breakpoints;
use fermisim_sim::probe::{Journal, Paused, Probes};
use focus::Focus;
use motion::{Motion, Stop};
use past::SharedSession;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use symbols::Symbols;

/// What to do after a command.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Prompt,
    Resume,
    Restart,
    Quit,
}

#[derive(Default)]
pub struct Session {
    console: Prompt,
    sources: Sources,
    symbols: Symbols,
    /// Those of a workload.
    buffers: Buffers,
    is_program: bool,
    journal: Journal,
    breakpoints: Breakpoints,
    displays: Vec<String>,
    motion: Motion,
    /// The cycle of the latest look at the device.
    seen: u64,
    /// The current stop. The earlier ones follow, for going back.
    stop: Stop,
    history: Vec<Stop>,
    /// Further warps that reached a breakpoint in the same slot.
    queued: VecDeque<Stop>,
    /// What the checkers have found so far, and how much of that lies behind the current cycle.
    defects: Vec<Stop>,
    defects_passed: usize,
    has_faulted: bool,
    /// Set once the session is over.
    ending: Option<Result<()>>,
}

/// Makes a session the debugger of `gpu`.
pub fn attach(gpu: &mut Gpu, console: Prompt, sources: Sources, probes: Probes) -> SharedSession {
    let session = Session { console, sources, ..Session::default() };
    let journal = Some(session.journal.clone());
    let shared = SharedSession(Arc::new(Mutex::new(session)));
    let debugger = Arc::new(Mutex::new(shared.clone()));
    gpu.driver().attach(Probes { debugger: Some(debugger), journal, ..probes });
    shared
}

impl Session {
    fn focus(&self) -> Option<Focus> {
        self.stop.focus
    }

    /// Takes commands for as long as `next` is to prompt.
    fn converse(&mut self, device: &Paused<'_>, mut next: Next) -> Next {
        while next == Next::Prompt {
            let outcome = match self.console.next_line() {
                Ok(Some(line)) => self
                    .obey(device, &line)
                    .or_else(|error| self.console.complain(error).map(|()| Next::Prompt)),
                other => other.map(|_| Next::Quit),
            };
            next = *outcome.as_ref().unwrap_or(&Next::Quit);
            self.ending = (next == Next::Quit).then(|| outcome.map(drop));
        }
        next
    }
}

/// Prints a line. With nobody to read it there is still nothing better to do than go on.
fn say(text: &str) {
    let lines: Vec<String> =
        text.trim_end().lines().map(|line| report::plain(&line.replace('\t', "    "))).collect();
    _ = terminal::print(&(lines.join("\n") + "\n"));
}
