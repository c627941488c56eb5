//! Answers a program's questions about its device and its kernels, and puts those of a trace to another.

use super::Gpu;
use crate::base::{Cause, Error};
use crate::device::{BlockResources, Device, attribute, occupancy};
use crate::kernel::Kernel;
use crate::trace::{Call, KernelQuestion, Query, Question, Topic};
use fermisim_warp::WARP_SIZE;

pub fn answer(device: &Device, kernel: &Kernel, question: KernelQuestion) -> u32 {
    let KernelQuestion { topic, threads, dynamic_shared_bytes, prefers_l1 } = question;
    let bound = kernel.compiled().max_threads.unwrap_or(u32::MAX);
    let shared = kernel.shared_bytes().saturating_add(dynamic_shared_bytes);
    let with_more_l1 = (prefers_l1 && device.l1_bytes > 0)
        .then(|| device.with_shared_bytes(device.shared_bytes.min(device.l1_bytes)));
    // A kernel that does not fit in the split that it prefers gets the other.
    let blocks_per_sm = |threads: u32| {
        let resources = BlockResources::new(threads, kernel.registers(), shared);
        let splits = with_more_l1.iter().chain([device]).filter(|_| threads <= bound);
        let mut blocks = splits.map(|device| occupancy(device, resources).blocks_per_sm);
        blocks.find(|&blocks| blocks > 0).unwrap_or(0)
    };
    let (most, warp) = (device.max_block_threads.min(bound).min(threads), WARP_SIZE as u32);
    let sizes = (1..=most.div_ceil(warp)).map(|warps| most.min(warp * warps));
    let fitting = sizes.filter(|&threads| blocks_per_sm(threads) > 0);
    let best = || fitting.clone().max_by_key(|&threads| threads * blocks_per_sm(threads));
    match topic {
        Topic::LargestBlock => fitting.clone().max().unwrap_or(0),
        Topic::Registers => kernel.registers(),
        Topic::BlocksPerSm => blocks_per_sm(threads),
        Topic::BestBlock => best().unwrap_or(0),
        Topic::BestGrid => best().map_or(0, blocks_per_sm) * device.sms,
    }
}

impl Gpu {
    /// A warning for each function of CUDA that would answer the program of a trace otherwise here. A
    /// question about a kernel that is none of `kernels` has shaped no launch.
    pub(super) fn changed_answers(&self, calls: &[Call], kernels: &[&Kernel]) -> Vec<Error> {
        let mut changes: Vec<(&str, Vec<String>)> = Vec::new();
        for call in calls {
            let Call::Query(Query { call, name, question, answer: recorded }) = call else {
                continue;
            };
            let (now, of_kernel) = match *question {
                Question::Attribute(number) => (attribute(&self.device, number), String::new()),
                Question::Memory => (self.device.usable_bytes(), String::new()),
                Question::Kernel(ref name, question) => {
                    let Some(kernel) = kernels.iter().find(|kernel| kernel.name() == name) else {
                        continue;
                    };
                    let now = answer(&self.device, kernel, question);
                    (now.into(), format!(" of `{}`", kernel.display_name()))
                }
            };
            if now != *recorded {
                let change = format!("`{name}`{of_kernel} was {recorded} and is {now}");
                match changes.iter_mut().find(|(known, _)| known == call) {
                    Some((_, list)) => list.push(change),
                    None => changes.push((call, vec![change])),
                }
            }
        }
        let warning = |(call, changes): (&str, Vec<String>)| {
            let message = format!(
                "the recorded program called `{call}`, which answers otherwise on the {}:\n  {}",
                self.device.title,
                changes.join("\n  ")
            );
            Error::input(message).because(Cause::ChangedAnswer).hint(
                "the replay repeats the recorded work; if the program shapes its work by such an answer, record it on this device",
            )
        };
        changes.into_iter().map(warning).collect()
    }
}
