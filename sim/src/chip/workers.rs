//! Runs the SMs of a quantum on several threads, and then its partitions.
//!
//! A quantum lasts microseconds, too short to fork and join for. So rayon's workers stay in one
//! scope for as long as the device runs, and take jobs by ticket: first those of their own share,
//! whose state is in their core's cache, then any that are left. The leading thread waits only
//! for jobs that someone has taken, so a worker that the system has put aside delays nothing.

use super::{Chip, POISONED};
use crate::base::Cycle;
use crate::sm::Mode;
use crossbeam_utils::atomic::AtomicCell;
use crossbeam_utils::{Backoff, CachePadded};
use rayon::ThreadPool;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

pub struct Workers<'a> {
    pub chip: &'a Chip,
    threads: usize,
    /// Counts phases, to wake the workers.
    round: CachePadded<AtomicU64>,
    is_dismissed: AtomicBool,
    /// Workers that have waited long sleep on `alarm`, so that a kernel on one SM has the host to itself.
    sleepers: AtomicUsize,
    alarm: (Mutex<()>, Condvar),
    /// Whether each SM, and each partition, has yet to be taken.
    sm_tickets: Tickets,
    partition_tickets: Tickets,
    mode: AtomicCell<Mode>,
    /// The start and the end of the quantum.
    quantum: [AtomicU64; 2],
    /// The SMs do not all fit in a core's cache. So they run in the opposite order in every other
    /// timed quantum, which then starts with those that are still there.
    is_reversed: AtomicBool,
    unfinished: CachePadded<AtomicUsize>,
}

type Tickets = Vec<CachePadded<AtomicBool>>;

/// Runs a closure when dropped, so that a panic on one thread leaves no other spinning.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl<'a> Workers<'a> {
    /// Calls `lead` on this thread, with the threads of `pool` standing by.
    pub fn gather<R>(
        chip: &'a Chip,
        pool: Option<&ThreadPool>,
        lead: impl FnOnce(&Self) -> R,
    ) -> R {
        let workers = &Self {
            chip,
            threads: 1 + pool.map_or(0, ThreadPool::current_num_threads),
            round: CachePadded::default(),
            is_dismissed: AtomicBool::new(false),
            sleepers: AtomicUsize::new(0),
            alarm: Default::default(),
            sm_tickets: chip.sms.iter().map(|_| CachePadded::default()).collect(),
            partition_tickets: chip.partitions.iter().map(|_| CachePadded::default()).collect(),
            mode: AtomicCell::new(Mode::Timed),
            quantum: Default::default(),
            is_reversed: AtomicBool::new(false),
            unfinished: CachePadded::default(),
        };
        let Some(pool) = pool else { return lead(workers) };
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, worker| workers.stand_by(1 + worker.index()));
            let _dismiss = Finally(|| {
                workers.is_dismissed.store(true, SeqCst);
                workers.wake_sleepers();
            });
            lead(workers)
        })
    }

    /// Runs the SMs numbered in `due`. Returns how long that took, if they are several.
    pub fn run_sms(&self, due: &[usize], quantum: Range<Cycle>, mode: Mode) -> Duration {
        self.mode.store(mode);
        self.is_reversed.store(mode == Mode::Timed && !self.is_reversed.load(Relaxed), Relaxed);
        self.run(&self.sm_tickets, due, quantum, true, |due| {
            self.work_on_sms(self.in_turn(0..due.len()).map(|at| due[at]))
        })
    }

    /// The same for partitions. Unless they are `worth_sharing`, this thread runs them all.
    pub fn run_partitions(
        &self,
        due: &[usize],
        quantum: Range<Cycle>,
        worth_sharing: bool,
    ) -> Duration {
        self.run(&self.partition_tickets, due, quantum, worth_sharing, |due| {
            self.work_on_partitions(due.iter().copied())
        })
    }

    fn run(
        &self,
        tickets: &Tickets,
        due: &[usize],
        quantum: Range<Cycle>,
        worth_sharing: bool,
        run_alone: impl FnOnce(&[usize]),
    ) -> Duration {
        self.quantum[0].store(quantum.start, Relaxed);
        self.quantum[1].store(quantum.end, Relaxed);
        let started = (worth_sharing && due.len() > 1).then(Instant::now);
        if self.threads > 1 && started.is_some() {
            self.share_out(tickets, due);
        } else {
            run_alone(due);
        }
        started.map_or(Duration::ZERO, |started| started.elapsed())
    }

    fn share_out(&self, tickets: &Tickets, due: &[usize]) {
        self.unfinished.store(due.len(), Relaxed);
        due.iter().for_each(|&number| tickets[number].store(true, Release));
        self.round.fetch_add(1, SeqCst);
        self.wake_sleepers();
        self.work(0);
        let backoff = Backoff::new();
        while self.unfinished.load(Acquire) != 0 {
            backoff.snooze();
        }
    }

    fn stand_by(&self, thread: usize) {
        /// Yields before a worker takes it that the leader has no work for a while.
        const PATIENCE: u32 = 2000;
        let (mut seen, mut idle, backoff) = (0, 0, Backoff::new());
        while !self.is_dismissed.load(Acquire) {
            let round = self.round.load(Acquire);
            if round != seen {
                (seen, idle) = (round, 0);
                self.work(thread);
                backoff.reset();
            } else if idle < PATIENCE {
                idle += 1;
                backoff.snooze();
            } else {
                self.sleep_through(seen);
            }
        }
    }

    fn sleep_through(&self, round: u64) {
        let (lock, alarm) = &self.alarm;
        self.sleepers.fetch_add(1, SeqCst);
        let is_quiet =
            |(): &mut ()| self.round.load(SeqCst) == round && !self.is_dismissed.load(SeqCst);
        drop(alarm.wait_while(lock.lock().expect(POISONED), is_quiet));
        self.sleepers.fetch_sub(1, SeqCst);
    }

    fn wake_sleepers(&self) {
        if self.sleepers.load(SeqCst) != 0 {
            let (lock, alarm) = &self.alarm;
            // Whoever holds the lock has yet to wait, and would miss the call.
            drop(lock.lock());
            alarm.notify_all();
        }
    }

    fn work(&self, thread: usize) {
        let taken = Cell::new(0);
        let _report = Finally(|| _ = self.unfinished.fetch_sub(taken.get(), AcqRel));
        let count = |_: &usize| taken.set(taken.get() + 1);
        self.work_on_sms(self.take(&self.sm_tickets, thread).inspect(count));
        self.work_on_partitions(self.take(&self.partition_tickets, thread).inspect(count));
    }

    /// `numbers` in this quantum's direction.
    fn in_turn(&self, numbers: Range<usize>) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let (is_reversed, sum) = (self.is_reversed.load(Relaxed), numbers.start + numbers.end);
        numbers.map(move |number| if is_reversed { sum - 1 - number } else { number })
    }

    /// Takes tickets through this thread's share, then through the others' from their far end.
    fn take<'t>(&self, tickets: &'t Tickets, thread: usize) -> impl Iterator<Item = usize> + 't {
        let count = tickets.len();
        let (first, end) = (thread * count / self.threads, (thread + 1) * count / self.threads);
        let others = self.in_turn(0..first).rev().chain(self.in_turn(end..count).rev());
        self.in_turn(first..end)
            .chain(others)
            .filter(|&number| tickets[number].load(Relaxed) && tickets[number].swap(false, Acquire))
    }

    /// The leader changes the crossbar and memory between phases. So a worker reads them, and the
    /// time, only once it holds a ticket.
    fn work_on_sms(&self, numbers: impl Iterator<Item = usize>) {
        let (chip, mut shared) = (self.chip, None);
        for number in numbers {
            let (memory, crossbar) = shared.get_or_insert_with(|| (chip.memory(), chip.crossbar()));
            chip.sm(number).run(self.quantum[0].load(Relaxed), self.mode.load(), memory, crossbar);
        }
    }

    fn work_on_partitions(&self, numbers: impl Iterator<Item = usize>) {
        let (chip, mut crossbar) = (self.chip, None);
        for number in numbers {
            let requests = &crossbar.get_or_insert_with(|| chip.crossbar()).requests;
            let [start, end] = self.quantum.each_ref().map(|cycle| cycle.load(Relaxed));
            let mut partition = chip.partition(number);
            chip.level.run(
                #[inline(always)]
                || partition.run(requests, start..end),
            );
        }
    }
}
