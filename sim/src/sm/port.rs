//! All that passes between an SM and the rest of the chip, which happens between quanta.

use super::execute::Fault;
use crate::base::{Cycle, LaunchSlot, Ready};
use crate::device::Device;
use crate::kernel::Grid;
use crate::memory::Mailbox;
use std::sync::Arc;

/// Long enough that a block's registers are seldom fetched anew, and short enough for a spinning one.
const TURN_LENGTH: u64 = 512;

/// A block for the SM to start.
pub struct Arrival {
    pub time: Cycle,
    pub launch: LaunchSlot,
    pub number: u64,
    /// Sent with the launch's first block on this SM.
    pub grid: Option<Arc<Grid>>,
}

/// A block that has ended.
#[derive(Clone, Copy)]
pub struct Departure {
    pub time: Cycle,
    pub launch: LaunchSlot,
}

/// What the SMs do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// They run a quantum at a time.
    Timed,
    /// They issue nothing, while what they have sent to memory is answered.
    Draining,
    /// They run for values alone, a turn at a time.
    Untimed,
}

pub struct Port {
    /// The length of the quanta to come.
    pub quantum: Cycle,
    pub arriving: Vec<Arrival>,
    pub departed: Vec<Departure>,
    pub mailbox: Mailbox,
    /// Ticks of work that the SM has given its cluster's texture unit in this quantum.
    pub texture_work: u64,
    /// The tick at which that unit will have done the work of all earlier quanta.
    pub texture_free: u64,
    /// What has stopped the SM, and when.
    pub fault: Option<(Cycle, Box<Fault>)>,
    /// The first cycle in which the SM has something to do, unless it hears from outside.
    pub next_work: Cycle,
    /// The instructions in a block's untimed turn, for each of its warps. With none it has no turn.
    pub turn_length: u64,
    /// How much the lengths of those turns differ from block to block, and within a block, as
    /// standard deviations.
    pub pace_spreads: [f64; 2],
    /// From 0 up to 1: what is added to a turn's length before it is rounded down. It changes from turn
    /// to turn, or a slight difference in pace would be a whole instruction in each.
    pub rounding: f64,
    /// Whether accesses are probed in those turns.
    pub is_probed: bool,
    /// The instructions in its last turn.
    pub elapsed: Cycle,
}

impl Port {
    pub fn new(device: &Device) -> Self {
        Self {
            quantum: device.quantum(),
            arriving: Vec::new(),
            departed: Vec::new(),
            mailbox: Mailbox::new(device),
            texture_work: 0,
            texture_free: 0,
            fault: None,
            next_work: Ready::UNKNOWN,
            turn_length: TURN_LENGTH,
            pace_spreads: [0.0; 2],
            rounding: 0.0,
            is_probed: false,
            elapsed: 0,
        }
    }
}
