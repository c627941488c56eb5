//! What a recorded program has asked about its device. It may have shaped its work by the answers, so a
//! replay says where they would be others.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Query {
    /// The function that the program called, and that function's name for the value.
    pub call: String,
    pub name: String,
    pub question: Question,
    pub answer: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    /// One of CUDA's attributes of a device, by its number.
    Attribute(u32),
    Memory,
    /// Something about the kernel that has this name in its PTX.
    Kernel(String, KernelQuestion),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelQuestion {
    pub topic: Topic,
    /// The size of a block; or for the best one, the most that it may be.
    pub threads: u32,
    pub dynamic_shared_bytes: u32,
    pub prefers_l1: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// The largest block that can be launched.
    LargestBlock,
    Registers,
    BlocksPerSm,
    /// The largest block among those that keep most threads on an SM, and the grid that fills the chip.
    BestBlock,
    BestGrid,
}
