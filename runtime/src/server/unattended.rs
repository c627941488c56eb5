//! Runs the device while the program makes no call, in case it is watching pinned memory or
//! waiting for a callback.
//!
//! Host code takes no simulated time, so the device normally stands still until a call waits: work
//! that is issued later may yet overlap what is queued now. Running it sooner changes no result if
//! nothing can overlap it. Otherwise the program must first have been quiet for a long time.

use super::{Call, Process, Server, Status};
use fermisim_sim::driver::StreamKind;
use fermisim_sim::{Gpu, Stream};
use parking_lot::MutexGuard;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// How long a program must be quiet before the device runs: with only the default stream at work;
/// with other streams too; and if its calls have given the device no pinned memory to write.
const QUIET_ALONE: Duration = Duration::from_millis(50);
const QUIET_WITH_STREAMS: Duration = Duration::from_secs(2);
const QUIET_UNWATCHED: Duration = Duration::from_secs(10);
/// With several streams, a program that has slept this long counts as quiet too.
const SLEEP_WITH_STREAMS: Duration = Duration::from_secs(1);
/// A program that calls this soon after the device has run was waiting for it. Each time, those
/// quiet times shrink by this factor, up to this many times.
const PROMPT: Duration = Duration::from_millis(30);
const HASTE: u32 = 16;
const MOST_HASTE: u32 = 3;
/// A sleep is drawn out this many times at most, for the device to cover its length.
const SLEEP_STRETCH: u32 = 10;
/// Half of the cycles that `--max-cycles` leaves are kept until the program has been quiet for
/// this long, since a kernel may be spending them waiting for it.
const QUIET_FOR_LAST_CYCLES: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Unattended {
    /// The streams that can be given work.
    open_streams: BTreeMap<Stream, StreamKind>,
    open_non_blocking: usize,
    /// Whether the device has been given pinned memory to write.
    pub is_watched: bool,
    pub has_callbacks: bool,
    /// How often the program has proved to be waiting: when running could change no result, and
    /// when it could. Chance can look like proof, so the first says nothing about the second.
    haste: [u32; 2],
    silence: Option<Silence>,
}

/// A time in which the program has neither issued work nor waited.
struct Silence {
    host_cycles: u64,
    since: Instant,
    slept: Duration,
    /// The device pauses at this count of busy cycles. See [`QUIET_FOR_LAST_CYCLES`].
    reserve: u64,
    /// When the device began to run, and when it ran out of work.
    began: Option<Instant>,
    finished: Option<Instant>,
    /// Whether later work might have overlapped what it ran.
    is_risky: bool,
}

impl Unattended {
    pub fn open(&mut self, stream: Stream, kind: StreamKind) {
        self.open_streams.insert(stream, kind);
        self.open_non_blocking += usize::from(kind == StreamKind::NonBlocking);
    }

    pub fn close(&mut self, stream: Stream) {
        let kind = self.open_streams.remove(&stream);
        self.open_non_blocking -= usize::from(kind == Some(StreamKind::NonBlocking));
    }

    /// Whether whatever the program issues next will wait for all that is queued.
    fn is_default_stream_alone(&self, gpu: &mut Gpu) -> bool {
        self.open_non_blocking == 0 && gpu.driver().streams_in_use().next().is_none()
    }

    fn has_one_stream(&self, gpu: &mut Gpu) -> bool {
        let mut streams = gpu.driver().streams_in_use().chain(self.open_streams.keys().copied());
        streams.next().is_none_or(|first| streams.all(|other| other == first))
    }

    fn hurried(&self, time: Duration, is_risky: bool) -> Duration {
        time / HASTE.pow(self.haste[usize::from(is_risky)])
    }

    fn quiet_time(&self, is_risky: bool) -> Duration {
        let unhurried = match (self.is_watched || self.has_callbacks, is_risky) {
            (true, false) => QUIET_ALONE,
            (true, true) => QUIET_WITH_STREAMS,
            (false, _) => QUIET_UNWATCHED,
        };
        self.hurried(unhurried, is_risky)
    }

    /// Ends the silence if the program has acted, and learns from how promptly it did.
    fn listen(&mut self, gpu: &mut Gpu) {
        let host_cycles = gpu.driver().host_cycles();
        let ended = self.silence.take_if(|silence| silence.host_cycles != host_cycles);
        if let Some(Silence { began: Some(began), finished, is_risky, .. }) = ended {
            let haste = &mut self.haste[usize::from(is_risky)];
            *haste = match finished.unwrap_or(began).elapsed() < PROMPT {
                true => MOST_HASTE.min(*haste + 1),
                false => haste.saturating_sub(1),
            };
        }
    }

    /// The present silence, which may begin now.
    fn silence(&mut self, gpu: &mut Gpu) -> &mut Silence {
        self.silence.get_or_insert_with(|| {
            let (spent, left) = (gpu.driver().busy_cycles(), gpu.driver().cycles_left());
            Silence {
                host_cycles: gpu.driver().host_cycles(),
                since: Instant::now(),
                slept: Duration::ZERO,
                reserve: left.map_or(u64::MAX, |left| spent + left / 2),
                began: None,
                finished: None,
                is_risky: false,
            }
        })
    }
}

impl Silence {
    /// Runs the device, unless `should_pause` for the busy cycles so far.
    fn run(&mut self, gpu: &mut Gpu, is_risky: bool, should_pause: &dyn Fn(u64) -> bool) {
        self.is_risky = is_risky;
        let has_waited_long = self.since.elapsed() > QUIET_FOR_LAST_CYCLES;
        let reserve = if has_waited_long { u64::MAX } else { self.reserve };
        self.began.get_or_insert_with(Instant::now);
        if gpu.driver().run_towards(None, &|busy| busy >= reserve || should_pause(busy)) {
            self.finished = Some(Instant::now());
        }
    }
}

impl Server {
    /// Whether the program can learn of the device's work without a call.
    fn may_be_watched(&self) -> bool {
        let has_shared_memory = !self.window.lock().is_empty();
        has_shared_memory || self.unattended.lock().has_callbacks
    }
}

/// Never returns. Once the program has ended, the device stays locked.
pub fn keep_watch(server: &Server) {
    let mut nap = QUIET_ALONE;
    loop {
        std::thread::sleep(nap.clamp(PROMPT / 200, PROMPT / 3));
        server.attend();
        if !server.may_be_watched() {
            continue;
        }
        let Some(mut gpu) = server.gpu.try_lock() else { continue };
        let mut unattended = server.unattended.lock();
        unattended.listen(&mut gpu);
        let is_risky = !unattended.is_default_stream_alone(&mut gpu);
        nap = unattended.quiet_time(is_risky);
        let silence = unattended.silence(&mut gpu);
        if silence.since.elapsed() < nap || !gpu.driver().has_work() {
            continue;
        }
        silence.run(&mut gpu, is_risky, &|_| server.is_wanted());
        drop(unattended);
        server.tell_unattended_trouble(&mut gpu);
        nap = Duration::ZERO;
        MutexGuard::unlock_fair(gpu);
    }
}

/// The program is about to sleep. What a real device would finish meanwhile should be there when
/// it wakes, however long that takes to simulate.
pub fn sleep<P: Process>(call: &mut Call<'_, P>, nanoseconds: u64) -> Status<P> {
    let (Call { gpu, server, peer, .. }, length) = (call, Duration::from_nanos(nanoseconds));
    if !gpu.driver().has_work() {
        return Ok(());
    }
    peer.slept = peer.slept.saturating_add(length);
    if !server.may_be_watched() {
        return Ok(());
    }
    let mut unattended = server.unattended.lock();
    unattended.listen(gpu);
    let is_risky = !unattended.is_default_stream_alone(gpu) && !unattended.has_one_stream(gpu);
    let least =
        if is_risky { unattended.hurried(SLEEP_WITH_STREAMS, true) } else { Duration::ZERO };
    let silence = unattended.silence(gpu);
    silence.slept = silence.slept.saturating_add(length);
    if silence.slept >= least {
        let cycles = length.as_secs_f64() * 1e6 * gpu.device().shader_mhz;
        let last_cycle = gpu.driver().busy_cycles().saturating_add(cycles as u64);
        let (started, longest) = (Instant::now(), length.saturating_mul(SLEEP_STRETCH));
        silence.run(gpu, is_risky, &|busy| {
            busy >= last_cycle || server.is_wanted() || started.elapsed() > longest
        });
    }
    Ok(())
}
