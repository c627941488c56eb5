//! Lets another thread stop a running device, and learn where its warps stood.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[derive(Clone, Default)]
pub struct Doorbell(Arc<Shared>);

#[derive(Default)]
struct Shared {
    is_rung: AtomicBool,
    state: Mutex<State>,
    has_stopped: Condvar,
}

#[derive(Default)]
struct State {
    is_running: bool,
    whereabouts: Option<String>,
}

impl Doorbell {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stops the device. Returns which kernels were running, and at which lines, if any
    /// were and the device says so within `patience`.
    pub fn stop(&self, patience: Duration) -> Option<String> {
        self.0.is_rung.store(true, Ordering::Relaxed);
        let is_running = |state: &mut State| state.is_running;
        let waited = self.0.has_stopped.wait_timeout_while(self.state(), patience, is_running);
        waited.unwrap_or_else(PoisonError::into_inner).0.whereabouts.clone()
    }

    /// Lets a device that has been stopped run again.
    pub fn reset(&self) {
        self.0.is_rung.store(false, Ordering::Relaxed);
    }

    pub(super) fn is_rung(&self) -> bool {
        self.0.is_rung.load(Ordering::Relaxed)
    }

    pub(super) fn note_start(&self) {
        self.state().is_running = true;
    }

    /// `whereabouts` are those of the warps that were left unfinished.
    pub(super) fn note_stop(&self, whereabouts: Option<String>) {
        *self.state() = State { is_running: false, whereabouts };
        if self.is_rung() {
            self.0.has_stopped.notify_all();
        }
    }
}
