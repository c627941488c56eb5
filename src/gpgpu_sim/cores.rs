//! The options about SMs.

use super::Import;
use crate::Result;

pub const CLOCKS: &str = "gpgpu_clock_domains";
const WARP_SIZE: f64 = fermisim_isa::WARP_SIZE as f64;

impl Import {
    pub(super) fn cores(&mut self) -> Result<()> {
        let options @ [clusters, cores] = ["gpgpu_n_clusters", "gpgpu_n_cores_per_cluster"];
        let usual = self.device.sms.div_ceil(self.device.cluster_sms);
        let count = self.number(clusters)?.unwrap_or(usual.into())
            * self.number(cores)?.unwrap_or(self.device.cluster_sms.into());
        self.set("sms", count, &options);
        self.copy("cluster_sms", cores)?;
        if let Some([core, _, _, _]) = self.numbers(CLOCKS)? {
            self.set("shader_mhz", core * self.clock_ratio, &[CLOCKS]);
            self.leave(
                CLOCKS,
                "took only the core's and DRAM's: the crossbar and L2 have no clocks of their own",
            );
        }

        let pipeline = "gpgpu_shader_core_pipeline";
        if let Some([threads, warp_size]) = self.numbers(pipeline)? {
            self.set("max_warps", threads / WARP_SIZE, &[pipeline]);
            if warp_size != WARP_SIZE {
                self.leave(pipeline, "a warp always has 32 threads");
            }
        }
        self.copy("registers", "gpgpu_shader_registers")?;
        self.copy("max_blocks", "gpgpu_shader_cta")?;
        self.copy("shared_bytes", "gpgpu_shmem_size")?;
        self.copy("shared_banks", "gpgpu_shmem_num_banks")?;
        let broadcast = "gpgpu_shmem_limited_broadcast";
        if let Some(is_limited) = self.number(broadcast)? {
            let words = if is_limited > 0.0 { "one-word" } else { "any-words" };
            self.set("shared_broadcast", words, &[broadcast]);
        }
        self.copy("concurrent_kernels", "gpgpu_max_concurrent_kernel")?;
        let latency = "gpgpu_kernel_launch_latency";
        if let Some(cycles) = self.number(latency)? {
            let us = cycles * self.clock_ratio / self.device.shader_mhz;
            self.set("launch_latency_us", format!("{us:.3}"), &[latency]);
        }
        self.schedulers()?;
        self.lanes("sp_lanes", "gpgpu_num_sp_units", "ptx_opcode_initiation_fp")?;
        self.lanes("integer_lanes", "gpgpu_num_int_units", "ptx_opcode_initiation_int")?;
        self.lanes("sfu_lanes", "gpgpu_num_sfu_units", "ptx_opcode_initiation_sfu")?;
        self.lanes("double_lanes", "gpgpu_num_dp_units", "ptx_opcode_initiation_dp")
    }

    fn schedulers(&mut self) -> Result<()> {
        self.copy("schedulers", "gpgpu_num_sched_per_core")?;
        let width = "gpgpu_max_insn_issue_per_warp";
        if let Some(most) = self.number(width)? {
            self.set("dual_issue", most > 1.0, &[width]);
        }
        let option = "gpgpu_scheduler";
        let Some(setting) = self.take(option) else { return Ok(()) };
        match setting.value.split(':').collect::<Vec<_>>()[..] {
            ["lrr"] => self.set("scheduler", "round-robin", &[option]),
            ["gto"] => self.set("scheduler", "greedy-then-oldest", &[option]),
            ["two_level_active", warps, ..] => {
                self.set("scheduler", "two-level", &[option]);
                self.set("two_level_warps", warps, &[option]);
                self.leave(
                    option,
                    "took only its size: our two-level scheduler has fixed groups, not a pool",
                );
            }
            ["warp_limiting", _, warps] => {
                let warps = warps
                    .parse::<u16>()
                    .map_err(|_| self.config.malformed(&setting, "as in `warp_limiting:2:4`"))?;
                self.set("scheduler", "greedy-then-oldest", &[option]);
                self.set("warp_limit", u32::from(warps) * self.device.schedulers, &[option]);
            }
            _ => self.leave(option, "there is no such scheduler here"),
        }
        Ok(())
    }

    /// Each of the `units` takes a warp at the first of the `intervals`, which is that of an addition.
    fn lanes(&mut self, key: &str, units: &'static str, intervals: &'static str) -> Result<()> {
        let Some(count) = self.number(units)? else { return Ok(()) };
        if count == 0.0 {
            self.leave(units, format!("such work has its own rate here, `{key}`"));
        } else if let Some([interval]) = self.numbers(intervals)? {
            let lanes = WARP_SIZE * count / (interval * self.clock_ratio);
            self.set(key, lanes, &[units, intervals]);
            if self.config.settings[intervals].value.contains(',') {
                self.leave(
                    intervals,
                    "took only the first: the other operations follow from their routines",
                );
            }
        } else if key == "sp_lanes" {
            self.set(key, WARP_SIZE * count / self.clock_ratio, &[units]);
        } else {
            self.leave(units, format!("`{key}` also needs `-{intervals}`"));
        }
        Ok(())
    }
}
