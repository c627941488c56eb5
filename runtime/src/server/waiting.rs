//! Calls that wait for the device. One that takes long lets other threads' calls in, since the
//! kernel that it waits for may be waiting for them.

use super::{Call, Process, Status};
use fermisim_sim::{Event, Gpu, Stream};
use parking_lot::MutexGuard;
use std::time::{Duration, Instant};

/// How long a wait keeps the device from other threads: at first, and after it has given way.
const FIRST_TURN: Duration = Duration::from_millis(50);
const LATER_TURN: Duration = Duration::from_millis(1);
const NAP: Duration = Duration::from_micros(100);

impl<P: Process> Call<'_, P> {
    /// The fault that stopped the device, which every call that needs the device then returns.
    pub fn check_device(&mut self) -> Status<P> {
        Ok(self.gpu.driver().known_failure()?)
    }

    pub fn wait_for(&mut self, event: &Event) -> Status<P> {
        let (server, mut turn_ends) = (self.server, Instant::now() + FIRST_TURN);
        while !(self.gpu.driver())
            .run_towards(Some(event), &|_| server.is_wanted() && Instant::now() > turn_ends)
        {
            self.give_way();
            turn_ends = Instant::now() + LATER_TURN;
        }
        self.peer.slept = Duration::ZERO;
        Ok(self.gpu.synchronize_event(event)?)
    }

    pub fn wait_for_stream(&mut self, stream: Stream) -> Status<P> {
        let end = self.gpu.record_event(stream);
        self.wait_for(&end)
    }

    /// Waits for all work that has been issued.
    pub fn synchronize(&mut self) -> Status<P> {
        self.wait_for_streams(true)
    }

    /// Waits as a call does that changes the device's memory map: not for non-blocking streams.
    pub fn synchronize_implicitly(&mut self) -> Status<P> {
        self.wait_for_streams(false)
    }

    fn wait_for_streams(&mut self, with_non_blocking: bool) -> Status<P> {
        for end in self.gpu.driver().outstanding_ends(with_non_blocking) {
            self.wait_for(&end)?;
        }
        self.check_device()
    }

    /// Waits until no work is left, not even what other threads issue meanwhile.
    pub fn drain(&mut self) -> Status<P> {
        self.synchronize()?;
        Ok(self.gpu.synchronize()?)
    }

    fn give_way(&mut self) {
        self.with_others(|gpu| MutexGuard::bump(gpu));
    }

    /// Lets the program's other threads make calls for a moment.
    pub fn nap(&mut self) {
        self.with_others(|gpu| MutexGuard::unlocked_fair(gpu, || std::thread::sleep(NAP)));
    }

    fn with_others(&mut self, let_in: impl FnOnce(&mut MutexGuard<'_, Gpu>)) {
        self.count_wait();
        let Self { gpu, peer, process, server, .. } = self;
        let wait = || MutexGuard::unlocked(peer, || server.queue_for(|| let_in(gpu)));
        MutexGuard::unlocked(process, wait);
        self.clock = self.gpu.driver().host_clock();
    }

    /// Whether `event` has happened. Asking in vain takes the host some time.
    pub fn poll(&mut self, event: &Event) -> Status<P, bool> {
        let slept = std::mem::take(&mut self.peer.slept);
        Ok(self.gpu.driver().poll(event, slept)?)
    }

    /// Does what the program did before this call, whose time its clocks should not show now.
    pub fn belatedly(&mut self, work: impl FnOnce(&mut Self)) {
        self.count_wait();
        work(self);
        self.clock = self.gpu.driver().host_clock();
    }

    /// Adds the simulated time of this turn to what the process's clocks show.
    pub fn count_wait(&mut self) {
        let now = self.gpu.driver().host_clock();
        self.peer.waited += now.saturating_sub(std::mem::replace(&mut self.clock, now));
    }
}
