//! The launches of one kernel, summed.

use crate::{Device, KernelReport};
use fermisim_sim::probe::Profile;
use std::collections::BTreeMap;

pub struct KernelTotals<'a> {
    pub count: u64,
    pub cycles: u64,
    pub us: f64,
    pub counters: BTreeMap<&'static str, u64>,
    pub stalls: BTreeMap<&'static str, u64>,
    /// The launch whose shape and occupancy stand for all.
    pub longest: &'a KernelReport,
    /// Whether a limit has cut one of them short.
    pub is_partial: bool,
}

impl<'a> KernelTotals<'a> {
    /// For each kernel's name, in the order of their first launches.
    pub fn by_kernel(profiles: &'a [Profile], device: &Device, timed: bool) -> Vec<Self> {
        let mut profiles: Vec<&Profile> = profiles.iter().collect();
        profiles.sort_by_key(|profile| profile.first_launch);
        let (mut groups, mut places) = (Vec::new(), BTreeMap::new());
        for profile in profiles {
            let place = *places.entry(profile.kernel.name()).or_insert(groups.len());
            if place == groups.len() {
                groups.push(Self::none(&profile.longest));
            }
            groups[place].add(profile, device, timed);
        }
        groups
    }

    /// All launches, as if they were of one kernel. `None` if there were none.
    pub fn of_run(profiles: &'a [Profile], device: &Device) -> Option<Self> {
        let mut all = Self::none(&profiles.first()?.longest);
        profiles.iter().for_each(|profile| all.add(profile, device, true));
        Some(all)
    }

    fn none(longest: &'a KernelReport) -> Self {
        let (counters, stalls) = Default::default();
        Self { count: 0, cycles: 0, us: 0.0, counters, stalls, longest, is_partial: false }
    }

    fn add(&mut self, profile: &'a Profile, device: &Device, timed: bool) {
        self.count += profile.launches;
        self.cycles += profile.cycles;
        self.us = self.cycles as f64 / device.shader_mhz;
        self.is_partial |= profile.longest.partial;
        for (name, count) in profile.totals().counters(device, timed) {
            let total = self.counters.entry(name).or_default();
            *total = if name.starts_with("peak_") { count.max(*total) } else { *total + count };
        }
        if timed {
            for (name, slots) in profile.totals().stalls(device) {
                *self.stalls.entry(name).or_default() += slots;
            }
        }
        let length = |launch: &KernelReport| (launch.cycles, launch.warp_instructions);
        if length(&profile.longest) > length(self.longest) {
            self.longest = &profile.longest;
        }
    }

    pub fn counter(&self, name: &str) -> u64 {
        self.counters.get(name).copied().unwrap_or(0)
    }
}
