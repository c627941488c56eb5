//! The second phase of a quantum: what the SMs have sent crosses to the partitions, those run, and
//! their answers cross back.

use super::Chip;
use super::workers::Workers;
use crate::base::{Counters, Cycle, LaunchSlot, Result, add_each};
use crate::device::Device;
use crate::memory::{ClusterQueues, Committer, DeferredAccesses, HostLink, Mailbox, Traffic};
use fermisim_warp::Level;
use smallvec::SmallVec;
use std::ops::Range;
use std::time::Duration;

pub struct MemorySystem {
    level: Level,
    committer: Committer,
    /// On the crossbar it comes after the last partition.
    host_link: HostLink,
    /// For each partition, whether it has work left from earlier quanta.
    is_busy: Vec<bool>,
    due: Vec<usize>,
    /// None if each SM has the crossbar to itself.
    cluster_queues: Option<ClusterQueues>,
}

impl MemorySystem {
    pub fn new(device: &Device, level: Level) -> Self {
        Self {
            level,
            committer: Committer::default(),
            host_link: HostLink::new(device),
            is_busy: vec![false; device.partitions() as usize],
            due: Vec::new(),
            cluster_queues: (device.cluster_sms > 1).then(|| ClusterQueues::new(device)),
        }
    }

    /// Moves the data of the deferred accesses.
    pub fn commit(&mut self, chip: &Chip, mailboxes: &mut [&mut Mailbox]) {
        let mut deferred: SmallVec<[&mut DeferredAccesses; 32]> =
            mailboxes.iter_mut().map(|mailbox| &mut mailbox.deferred).collect();
        deferred.retain(|deferred| !deferred.moves.is_empty());
        if !deferred.is_empty() {
            self.level.run(
                #[inline(always)]
                || self.committer.commit(&mut deferred, &mut chip.memory_mut()),
            );
        }
    }

    /// Runs `quantum`, for the `mailboxes` of the SMs numbered in `senders`. Returns the host's time
    /// for the part that threads can share.
    pub fn run(
        &mut self,
        workers: &Workers<'_>,
        senders: &[usize],
        mailboxes: &mut [&mut Mailbox],
        quantum: Range<Cycle>,
    ) -> Result<Duration> {
        let (chip, host) = (workers.chip, self.is_busy.len());
        let mut crossbar = chip.crossbar_mut();
        crossbar.requests.reset();
        crossbar.answers.reset();
        for (&number, mailbox) in senders.iter().zip(mailboxes) {
            match &mut self.cluster_queues {
                Some(queues) => queues.receive(number, &mailbox.outbox),
                None => crossbar.requests.collect(number, &mut mailbox.outbox),
            }
        }
        if let Some(queues) = &mut self.cluster_queues {
            queues.send(&mut crossbar.requests, quantum.end);
        }
        if crossbar.requests.has_any_for(host) {
            self.host_link.serve(crossbar.requests.deliveries(host));
            crossbar.answers.collect(host, &mut self.host_link.replies.outbox);
        }
        let is_due =
            |&number: &usize| self.is_busy[number] || crossbar.requests.has_any_for(number);
        self.due.clear();
        self.due.extend((0..host).filter(is_due));
        if self.due.is_empty() {
            return Ok(Duration::ZERO);
        }
        drop(crossbar);

        // One SM sends too little to be worth passing between cores.
        let shared_time = workers.run_partitions(&self.due, quantum, senders.len() > 1);

        let mut crossbar = chip.crossbar_mut();
        for &number in &self.due {
            let mut partition = chip.partition(number);
            partition.failure.take().map_or(Ok(()), Err)?;
            self.is_busy[number] = partition.is_busy();
            crossbar.answers.collect(number, &mut partition.replies.outbox);
        }
        Ok(shared_time)
    }

    /// How many requests of `launch` have been answered.
    pub fn answered(&self, chip: &Chip, launch: LaunchSlot) -> u64 {
        let in_partitions =
            chip.all_partitions().map(|partition| partition.replies.answered(launch));
        in_partitions.sum::<u64>() + self.host_link.replies.answered(launch)
    }

    /// What has been counted for a launch so far.
    pub fn counters(&self, chip: &Chip, launch: LaunchSlot) -> Counters {
        let mut all = self.host_link.replies.traffic[launch.index()].counters.clone();
        for mut partition in chip.all_partitions() {
            add_each(&mut all.0, &partition.replies.counters(launch).0);
        }
        all
    }

    /// Forgets a launch that has ended, and returns what has been counted for it.
    pub fn retire(&mut self, chip: &Chip, launch: LaunchSlot) -> Traffic {
        let mut all = std::mem::take(&mut self.host_link.replies.traffic[launch.index()]);
        for mut partition in chip.all_partitions() {
            let part = partition.retire(launch);
            add_each(&mut all.counters.0, &part.counters.0);
            all.drained = all.drained.max(part.drained);
        }
        all
    }
}
