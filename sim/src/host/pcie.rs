//! The PCIe link. Two copies, one each way, slow each other down while both run.

use crate::base::Cycle;

#[derive(Clone, Copy)]
struct Transfer {
    command: usize,
    /// The cycles that the rest of the copy would take with the link to itself.
    remaining: f64,
    bytes_per_cycle: f64,
}

pub struct Link {
    /// The copy that each engine is running, if any.
    transfers: [Option<Transfer>; 3],
    /// The time up to which `remaining` is worked out.
    clock: Cycle,
    duplex: f64,
}

impl Link {
    pub fn new(duplex: f64) -> Self {
        Self { transfers: [None; 3], clock: 0, duplex }
    }

    pub fn is_busy(&self, engine: usize) -> bool {
        self.transfers.get(engine).is_some_and(Option::is_some)
    }

    fn speed(&self) -> f64 {
        if self.transfers.iter().flatten().count() > 1 { self.duplex } else { 1.0 }
    }

    fn advance(&mut self, to: Cycle) {
        let done = to.saturating_sub(self.clock) as f64 * self.speed();
        self.transfers.iter_mut().flatten().for_each(|transfer| transfer.remaining -= done);
        self.clock = self.clock.max(to);
    }

    /// Starts a copy that would take `cycles` alone, and returns when it starts.
    pub fn start(
        &mut self,
        engine: usize,
        command: usize,
        bytes: u64,
        cycles: Cycle,
        at: Cycle,
    ) -> Cycle {
        self.advance(at);
        let remaining = cycles.max(1) as f64;
        self.transfers[engine] =
            Some(Transfer { command, remaining, bytes_per_cycle: bytes as f64 / remaining });
        self.clock
    }

    /// When the next copy ends, unless another starts first, and on which engine.
    pub fn next_end(&self) -> Option<(Cycle, usize)> {
        let end = |engine: usize| {
            Some((
                self.clock + (self.transfers[engine]?.remaining / self.speed()).ceil() as Cycle,
                engine,
            ))
        };
        (0..self.transfers.len()).filter_map(end).min()
    }

    /// Ends the copy on `engine` and returns its command.
    pub fn end(&mut self, engine: usize, at: Cycle) -> Option<usize> {
        self.advance(at);
        self.transfers[engine].take().map(|transfer| transfer.command)
    }

    /// The bandwidth that the running copies take from DRAM.
    pub fn bytes_per_cycle(&self) -> f64 {
        self.transfers.iter().flatten().map(|transfer| transfer.bytes_per_cycle).sum::<f64>()
            * self.speed()
    }
}
