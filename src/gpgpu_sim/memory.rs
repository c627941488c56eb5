//! The options about caches and DRAM.

use super::Import;
use super::config::Cache;
use super::cores::CLOCKS;
use crate::Result;

const CHANNELS: &str = "gpgpu_n_mem";
/// Each of our partitions is 64 bits wide.
const PARTITION_BYTES: f64 = 8.0;
/// By their names in `-gpgpu_dram_timing_opt`.
const DRAM_TIMES: [(&str, &str); 5] = [
    ("RC", "dram_row_ns"),
    ("RRD", "dram_row_to_row_ns"),
    ("RCD", "dram_activate_ns"),
    ("RP", "dram_precharge_ns"),
    ("WR", "dram_write_recovery_ns"),
];
/// The order of that option's values where it has no names.
const DRAM_ORDER: [&str; 11] =
    ["nbk", "CCD", "RRD", "RCD", "RAS", "RP", "RC", "CL", "WL", "CDLR", "WR"];

impl Import {
    pub(super) fn memory(&mut self) -> Result<()> {
        let option = "gpgpu_coalesce_arch";
        match self.number(option)? {
            Some(20.0..) => self.set("coalescing", "lines", &[option]),
            Some(12.0..) => self.set("coalescing", "segments", &[option]),
            Some(_) => self.set("coalescing", "in-order", &[option]),
            None => {}
        }
        let channels = self.number(CHANNELS)?.unwrap_or((self.device.bus_bits / 64).into());
        self.bus(channels)?;
        self.dram()?;
        self.data_cache("l1", "gpgpu_cache:dl1", 1.0, &[])?;
        let skip = "gpgpu_gmem_skip_L1D";
        if self.number(skip)?.is_some_and(|skips| skips > 0.0) {
            self.leave(skip, "build with `fermisim cc -Xptxas -dlcm=cg`");
        }
        self.l2(channels)?;
        self.capacity("texture_cache_bytes", "gpgpu_tex_cache:l1", 1.0, &[])?;
        self.capacity("constant_l1_bytes", "gpgpu_const_cache:l1", 1.0, &[])
    }

    fn bus(&mut self, channels: f64) -> Result<()> {
        let [chips, width, ratio] =
            ["gpgpu_n_mem_per_ctrlr", "gpgpu_dram_buswidth", "dram_data_command_freq_ratio"];
        let usual_transfers = if self.device.cc.major() >= 2 { 4.0 } else { 2.0 };
        let usual_gbs_a_byte = self.device.bandwidth_gbs / f64::from(self.device.bus_bits / 8);
        let channel_bytes = self.number(chips)?.unwrap_or(2.0) * self.number(width)?.unwrap_or(4.0);
        self.set("bus_bits", 8.0 * channels * channel_bytes, &[CHANNELS, chips, width]);
        if channel_bytes != PARTITION_BYTES {
            self.leave(
                CHANNELS,
                "took only the bus's whole width: each 64 bits of it are a channel here",
            );
        }
        let gbs_a_byte = match self.numbers(CLOCKS)? {
            Some([_, _, _, mhz]) => mhz * self.number(ratio)?.unwrap_or(usual_transfers) / 1000.0,
            None => usual_gbs_a_byte,
        };
        let gbs = format!("{:.1}", channels * channel_bytes * gbs_a_byte);
        self.set("bandwidth_gbs", gbs, &[CLOCKS, ratio, CHANNELS]);

        let (mapping, indexing) = ("gpgpu_mem_addr_mapping", "gpgpu_memory_partition_indexing");
        if let Some(setting) = self.take(mapping) {
            let bit = setting.value.strip_prefix("dramid@").and_then(|rest| rest.split(';').next());
            if let Some(Ok(bit)) = bit.map(str::parse) {
                self.set("partition_bytes", 2_f64.powi(bit), &[mapping]);
            }
            self.leave(mapping, "took only `dramid`: banks and rows follow `dram_mapping`");
        }
        if let Some(kind) = self.number(indexing)? {
            self.set("partition_hash", kind > 0.0, &[indexing]);
        }
        Ok(())
    }

    fn dram(&mut self) -> Result<()> {
        let order = "gpgpu_dram_scheduler";
        if let Some(kind) = self.number(order)? {
            self.set("dram_scheduler", if kind > 0.0 { "fr-fcfs" } else { "fifo" }, &[order]);
        }
        self.copy("dram_queue", "gpgpu_frfcfs_dram_sched_queue_size")?;

        let option = "gpgpu_dram_timing_opt";
        let Some(setting) = self.take(option) else { return Ok(()) };
        let (mhz, mut left) = (self.numbers(CLOCKS)?.map(|[_, _, _, mhz]| mhz), Vec::new());
        for (place, part) in setting.value.split(':').filter(|part| !part.is_empty()).enumerate() {
            let unnamed = (DRAM_ORDER.get(place).copied().unwrap_or("the rest"), part);
            let (name, value) = part.split_once('=').unwrap_or(unnamed);
            let value: f64 = value
                .parse()
                .map_err(|_| self.config.malformed(&setting, "as in `nbk=16:RCD=12`"))?;
            match (DRAM_TIMES.iter().find(|(known, _)| *known == name), mhz) {
                _ if name == "nbk" => self.set("dram_banks", value, &[option]),
                (Some((_, key)), Some(mhz)) => {
                    self.set(key, format!("{:.1}", 1000.0 * value / mhz), &[option])
                }
                _ => left.push(name),
            }
        }
        if !left.is_empty() {
            self.leave(option, format!("took all but {}", left.join(", ")));
        }
        Ok(())
    }

    fn l2(&mut self, channels: f64) -> Result<()> {
        let (option, only) = ("gpgpu_cache:dl2", "gpgpu_cache:dl2_texture_only");
        let parts = "gpgpu_n_sub_partition_per_mchannel";
        if !self.config.settings.contains_key(option) {
            return Ok(());
        }
        let copies =
            channels * self.number(parts)?.unwrap_or(1.0) / f64::from(self.device.bus_bits / 64);
        if !self.number(only)?.map_or(self.device.l2_partition_bytes == 0, |is_so| is_so > 0.0) {
            self.set("texture_l2_partition_bytes", 0, &[only]);
            return self.data_cache("l2", option, copies, &[parts]);
        }
        self.set("l2_partition_bytes", 0, &[only]);
        self.capacity("texture_l2_partition_bytes", option, copies, &[parts])
    }

    /// Sets `key` to the size of so many `copies` of a cache, and returns that unless it is `none`.
    fn cache(
        &mut self,
        key: &str,
        option: &'static str,
        copies: f64,
        with: &[&'static str],
    ) -> Result<Option<Cache>> {
        let Some(setting) = self.take(option) else { return Ok(None) };
        let malformed =
            || self.config.malformed(&setting, "`none`, or as in `N:32:128:4,L:L:m:N:H,S:64:8,8`");
        let cache = (setting.value != "none")
            .then(|| Cache::parse(&setting.value).ok_or_else(malformed))
            .transpose()?;
        let bytes = cache.as_ref().map_or(0.0, |cache| (cache.bytes * copies).round());
        self.set(key, bytes, &[&[option], with].concat());
        Ok(cache)
    }

    fn capacity(
        &mut self,
        key: &str,
        option: &'static str,
        copies: f64,
        with: &[&'static str],
    ) -> Result<()> {
        if self.cache(key, option, copies, with)?.is_some() {
            self.leave(option, "took only its capacity");
        }
        Ok(())
    }

    fn data_cache(
        &mut self,
        level: &str,
        option: &'static str,
        copies: f64,
        with: &[&'static str],
    ) -> Result<()> {
        let size = if level == "l1" { "l1_bytes" } else { "l2_partition_bytes" };
        let Some(cache) = self.cache(size, option, copies, with)? else { return Ok(()) };
        let mut left = vec!["its policies for writes and allocation", "its queues"];
        left.extend((cache.line_bytes != 128).then_some("its size of line"));
        self.set(&format!("{level}_ways"), cache.ways, &[option]);
        self.set(&format!("{level}_mshrs"), (f64::from(cache.mshrs) * copies).ceil(), &[option]);
        match cache.replacement.as_str() {
            "L" => self.set(&format!("{level}_replacement"), "lru", &[option]),
            "F" => self.set(&format!("{level}_replacement"), "fifo", &[option]),
            _ => left.push("its replacement"),
        }
        match cache.index.as_deref() {
            Some("L") | None => self.set(&format!("{level}_index"), "linear", &[option]),
            Some("H") => self.set(&format!("{level}_index"), "fermi", &[option]),
            Some("X") => self.set(&format!("{level}_index"), "xor", &[option]),
            Some(_) => {
                self.set(&format!("{level}_index"), "hash", &[option]);
                left.push("its exact hash");
            }
        }
        self.leave(option, format!("took all but {}", left.join(", ")));
        Ok(())
    }
}
