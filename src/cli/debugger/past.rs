//! Going back. The real device waits where it has come to, and a second one repeats its journal
//! from the start. Once that has caught up, the real one goes on.

use super::{Next, Session};
use crate::Module;
use fermisim_sim::probe::{Debugger, Paused, SharedDebugger};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone)]
pub struct SharedSession(pub Arc<Mutex<Session>>);

impl SharedSession {
    pub fn lock(&self) -> MutexGuard<'_, Session> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes commands while the real device stands still, until it is to go on or the session is
    /// over. `arrive` says what to make of that device, which is at the cycle `present`.
    pub(super) fn attend(
        &self,
        device: &Paused<'_>,
        present: u64,
        arrive: impl Fn(&mut Session) -> Next,
    ) -> ControlFlow<()> {
        loop {
            let mut session = self.lock();
            let next = arrive(&mut session);
            let mut next = session.converse(device, next);
            drop(session);
            if next == Next::Resume {
                return ControlFlow::Continue(());
            }
            while next == Next::Restart {
                next = self.repeat_until(present);
            }
            if next == Next::Quit {
                return ControlFlow::Break(());
            }
        }
    }

    fn repeat_until(&self, present: u64) -> Next {
        let journal = self.lock().start_again();
        let past =
            Arc::new(Mutex::new(Past { session: self.clone(), present, next: Next::Resume }));
        if let Err(error) = journal.repeat(&(past.clone() as SharedDebugger)) {
            self.lock().give_up_going_back(&error, present);
        }
        past.lock().unwrap_or_else(PoisonError::into_inner).next
    }
}

/// The session as the real device's debugger.
impl Debugger for SharedSession {
    fn skips_until(&self) -> u64 {
        self.lock().skips_until()
    }

    fn note_module(&mut self, loaded: &Module) {
        self.lock().symbols.modules.push(loaded.clone());
    }

    fn look(&mut self, device: &Paused<'_>) -> ControlFlow<()> {
        self.lock().note_defects(device);
        self.attend(device, device.now, |session| session.decide(device))
    }
}

/// The session as the second device's debugger.
struct Past {
    session: SharedSession,
    present: u64,
    /// What is to follow when this device is dropped.
    next: Next,
}

impl Debugger for Past {
    fn skips_until(&self) -> u64 {
        self.session.lock().skips_until().min(self.present)
    }

    fn look(&mut self, device: &Paused<'_>) -> ControlFlow<()> {
        if device.now >= self.present {
            return ControlFlow::Break(());
        }
        let mut session = self.session.lock();
        let next = session.decide(device);
        self.next = session.converse(device, next);
        if self.next == Next::Resume { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
