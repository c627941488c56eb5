//! Turns a configuration of GPGPU-Sim into a device file.
//!
//! It starts from the board of the same generation, and changes each parameter that an option
//! states in the same sense. `cores.rs` and `memory.rs` say which those are.

mod config;
mod cores;
mod memory;

use crate::report::plain;
use crate::{Device, Error, Result};
use config::{Config, Setting};
use std::collections::BTreeMap;
use std::fmt::Display;

/// Why options are left, by how their names begin. The rest have no counterpart.
const REASONS: [(&[&str], &str); 9] = [
    (&["ptx_opcode_initiation"], "the rates of units are the parameters `*_lanes`"),
    (
        &[
            "ptx_opcode_latency",
            "gpgpu_l1_latency",
            "gpgpu_smem_latency",
            "gpgpu_l2_rop_latency",
            "dram_latency",
            "rop_latency",
        ],
        "it times one stage, and our latencies are whole ones, measured on boards",
    ),
    (
        &["gpgpu_operand_collector", "gpgpu_num_reg_banks", "gpgpu_reg_"],
        "register banks are not modelled",
    ),
    (&["gpgpu_cache:il1", "gpgpu_inst_fetch"], "instruction caches are not modelled"),
    (&["network_mode", "inter_config_file", "icnt_"], "the network is always a crossbar"),
    (&["power_", "gpuwattch_", "accelwattch_"], "power is not modelled"),
    (&["gpgpu_max_cycle", "gpgpu_max_insn"], "use `--max-cycles` or `--max-instructions`"),
    (&["gpgpu_ptx_sim_mode"], "use `--functional` for values alone"),
    (
        &[
            "gpgpu_ptx_",
            "gpgpu_memlatency_stat",
            "gpgpu_runtime_stat",
            "enable_ptx_",
            "visualizer_",
            "trace_",
        ],
        "it is about the simulator, not the device",
    ),
];

/// An option that was not carried over, or not all of it.
pub struct Leftover {
    pub line: u32,
    pub option: String,
    pub reason: String,
}

pub struct Imported {
    /// The text of a device file.
    pub file: String,
    pub leftovers: Vec<Leftover>,
}

struct Import {
    config: Config,
    device: Device,
    /// The lines of the file so far.
    lines: Vec<String>,
    /// The options that have been looked at, each with what was left of it.
    seen: BTreeMap<&'static str, Vec<String>>,
    /// Our cycles in one of GPGPU-Sim's, in which a scheduler issues a whole warp.
    clock_ratio: f64,
}

impl Import {
    fn take(&mut self, option: &'static str) -> Option<Setting> {
        let setting = self.config.settings.get(option)?.clone();
        self.seen.entry(option).or_default();
        Some(setting)
    }

    /// At least `N` numbers, with colons or commas between.
    fn numbers<const N: usize>(&mut self, option: &'static str) -> Result<Option<[f64; N]>> {
        let Some(setting) = self.take(option) else { return Ok(None) };
        let number = |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
        let numbers: Option<Vec<f64>> = setting.value.split([':', ',']).map(number).collect();
        let expected = if N == 1 { "a number".into() } else { format!("a list of {N} numbers") };
        let first = numbers.and_then(|numbers| numbers.first_chunk().copied());
        first.map(Some).ok_or_else(|| self.config.malformed(&setting, &expected))
    }

    fn number(&mut self, option: &'static str) -> Result<Option<f64>> {
        Ok(self.numbers(option)?.map(|[number]| number))
    }

    /// Sets a parameter, which comes from those of `options` that the file has.
    fn set(&mut self, key: &str, value: impl Display, options: &[&'static str]) {
        let given = options.iter().filter(|&&option| self.config.settings.contains_key(option));
        let given: Vec<&'static str> = given.copied().collect();
        if given.is_empty() {
            return;
        }
        match self.device.set(key, &value.to_string()) {
            Ok(()) => {
                let parameter = self.device.parameters().into_iter().find(|it| it.key == key);
                let line = format!("{key} = {}", parameter.expect("it has been set").value);
                self.lines.push(format!("{line:<36} # -{}", given.join(", -")));
            }
            Err(error) => {
                let help = error.remedy().map_or(String::new(), |help| format!(": {help}"));
                given
                    .iter()
                    .for_each(|option| self.leave(option, format!("{}{help}", error.message())));
            }
        }
    }

    /// For an option that is a parameter under another name.
    fn copy(&mut self, key: &str, option: &'static str) -> Result<()> {
        self.number(option)?.into_iter().for_each(|value| self.set(key, value, &[option]));
        Ok(())
    }

    fn leave(&mut self, option: &'static str, reason: impl Into<String>) {
        self.seen.entry(option).or_default().push(reason.into());
    }

    /// Chooses the board to start from, and returns its name.
    fn choose_base(&mut self) -> Result<&'static str> {
        const STATED: [&str; 2] =
            ["gpgpu_compute_capability_major", "gpgpu_compute_capability_minor"];
        const IMPLIED: [&str; 2] = ["gpgpu_ptx_force_max_capability", "gpgpu_occupancy_sm_number"];
        let (major, minor) = (self.number(STATED[0])?, self.number(STATED[1])?);
        let stated = major.map(|major| 10.0 * major + minor.unwrap_or(0.0));
        let all = [stated, self.number(IMPLIED[0])?, self.number(IMPLIED[1])?];
        let capability = all.into_iter().flatten().find(|&number| number > 0.0).unwrap_or(20.0);
        let base = match capability as u32 {
            ..=10 => "8800gtx",
            11 => "8800gt",
            12 => "gt240",
            13..20 => "gtx280",
            20 => "gtx480",
            21 => "gtx460",
            _ => {
                for option in STATED.into_iter().chain(IMPLIED) {
                    self.leave(
                        option,
                        "the SM stays a Fermi's, with the later features of `gtx480-plus`",
                    );
                }
                "gtx480-plus"
            }
        };
        (self.device, self.clock_ratio) =
            (Device::named(base)?, if capability < 20.0 { 4.0 } else { 2.0 });
        Ok(base)
    }

    fn leftovers(&self) -> Vec<Leftover> {
        let leftover = |Setting { name, value, line }: &Setting| {
            let usual =
                REASONS.iter().find(|(starts, _)| starts.iter().any(|it| name.starts_with(it)));
            let reason = match self.seen.get(name.as_str()) {
                Some(reasons) if reasons.is_empty() => return None,
                Some(reasons) => reasons.join("; "),
                None => usual.map_or("it has no counterpart", |(_, reason)| reason).into(),
            };
            Some(Leftover {
                line: *line,
                option: plain(format!("-{name} {value}").trim_end()),
                reason: plain(&reason),
            })
        };
        let mut leftovers: Vec<_> = self.config.settings.values().filter_map(leftover).collect();
        leftovers.sort_by_key(|leftover| leftover.line);
        leftovers
    }
}

/// `file_name` is for errors.
pub fn import(file_name: &str, text: &str) -> Result<Imported> {
    let (config, (device, lines, seen)) = (Config::parse(file_name, text)?, Default::default());
    let mut import = Import { config, device, lines, seen, clock_ratio: 0.0 };
    let base = import.choose_base()?;
    import.cores()?;
    import.memory()?;
    if import.seen.is_empty() {
        let message = format!("`{file_name}` has no option that describes a device");
        return Err(Error::input(message).hint("give a `gpgpusim.config`"));
    }
    let leftovers = import.leftovers();
    let mut file = format!(
        "# Imported from {}. Each parameter that is not here is the base's.\nformat = {}\nbase = \"{base}\"\n\n",
        plain(file_name),
        Device::FILE_FORMAT
    );
    file.extend(import.lines.iter().map(|line| format!("{line}\n")));
    file.extend((!leftovers.is_empty()).then_some("\n# Not carried over:\n"));
    file.extend(leftovers.iter().map(|it| format!("# {}: {}\n", it.option, it.reason)));
    Ok(Imported { file, leftovers })
}
