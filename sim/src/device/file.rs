//! Device files: a `base` to start from, and the parameters that differ from it.

use super::Device;
use super::format_1::Retired;
use super::parameters::Parameters;
use crate::base::{Error, Result, SourceText};
use std::collections::BTreeMap;
use toml::{Spanned, Value};

const FORMAT: i64 = Device::FILE_FORMAT;
/// How the parameters begin that a file with no `base` may leave out, as older ones do.
const OPTIONAL: &[&str] = &[
    "ccws_",
    "clause_switch_cycles",
    "cluster_sms",
    "core",
    "crossbar_latency",
    "double_atomics",
    "dram_activate_ns",
    "dram_idle_row_ns",
    "dram_mapping",
    "dram_precharge_ns",
    "dram_queue",
    "dram_row_to_row_ns",
    "dram_scheduler",
    "dram_turnaround_ns",
    "dram_write_recovery_ns",
    "ecc",
    "export_cycles",
    "graph",
    "grid_barriers",
    "half_precision",
    "l1_index",
    "l1_mshrs",
    "l1_replacement",
    "l1_ways",
    "l2_dirty_share",
    "l2_index",
    "l2_mshrs",
    "l2_replacement",
    "l2_ways",
    "managed_",
    "partition_queue_cycles",
    "read_only_loads",
    "shared_replay_cycles",
    "shuffles",
    "spills_to_fit",
    "stream_",
    "texture_",
    "tlb_",
    "two_level_",
    "warp_limit",
    "warp_match",
    "wide_atomic_logic",
    "write_",
];

fn is_optional(key: &str) -> bool {
    OPTIONAL.iter().any(|start| key.starts_with(start))
}

fn read_format(format: &Value) -> Result<i64> {
    let hint = match *format {
        Value::Integer(known @ 1..=FORMAT) => return Ok(known),
        Value::Integer(_) => "upgrade fermisim",
        _ => &format!("write a bare whole number: `format = {FORMAT}`"),
    };
    let message = format!("device files of format {format} cannot be read, only up to {FORMAT}");
    Err(Error::input(message).hint(hint))
}

impl Device {
    /// The latest version of device files. Earlier ones are read too.
    pub const FILE_FORMAT: i64 = 2;

    /// Reads a device file. `file_name` is for errors, and names the device if the file does not.
    pub fn from_toml(file_name: &str, text: &str) -> Result<Self> {
        let source = SourceText::new(file_name, text);
        let mut entries: BTreeMap<Spanned<String>, Value> =
            toml::from_str(&source.text).map_err(|error| source.toml_error(&error))?;
        let at = |key: &Spanned<String>, error: Error| source.locate_byte(error, key.span().start);

        let format = match entries.remove_entry("format") {
            Some((key, format)) => read_format(&format).map_err(|error| at(&key, error))?,
            None => 1,
        };
        let base = entries.remove_entry("base").map(|(key, base)| {
            Self::named(&base.as_str().map_or_else(|| base.to_string(), String::from))
                .map_err(|error| at(&key, error))
        });
        let is_complete = base.is_some();
        let mut device = match base {
            Some(base) => base?,
            None => Self::default(),
        };
        let stem =
            std::path::Path::new(file_name).file_stem().unwrap_or_default().to_string_lossy();
        device.0.name = entries.get("name").and_then(Value::as_str).unwrap_or(&stem).to_owned();
        device.0.title = device.name.clone();

        let mut in_order: Vec<_> = entries.iter().collect();
        in_order.sort_by_key(|(key, _)| key.span().start);
        let (retired, current): (Vec<_>, Vec<_>) =
            in_order.into_iter().partition(|(key, _)| Retired::named(key.get_ref()).is_some());
        let base = device.clone();
        for (key, value) in current {
            device.0.assign(key.get_ref(), value).map_err(|error| at(key, error))?;
            if is_complete {
                let is_usable =
                    device.check().and_then(|()| base.check_change(key.get_ref(), &device));
                is_usable.map_err(|error| at(key, error))?;
            }
        }
        if !is_complete {
            device.default_optional_parameters(|key| entries.contains_key(key))?;
        }
        let is_missing = |key: &&&str| {
            let has_default = matches!(**key, "name" | "title") || is_optional(key);
            !is_complete && !has_default && !entries.contains_key(**key)
        };
        if let Some(key) = Parameters::KEYS.iter().find(is_missing) {
            let error = Error::input(format!("the device has no `{key}`"));
            return Err(
                source.locate_byte(error.hint("start from a board, as in `base = \"gtx280\"`"), 0)
            );
        }
        // What they become depends on the rest.
        for (key, value) in retired {
            if let Some(Retired { successors, .. }) = Retired::named(key.get_ref())
                && format > 1
            {
                let error = Error::input(format!("`{key}` is a parameter of format 1 only"));
                return Err(at(key, error.hint(&format!("set {successors}"))));
            }
            device.assign(key.get_ref(), value).map_err(|error| at(key, error))?;
        }
        device.check().map_err(|error| source.locate_byte(error, 0))?;
        Ok(device)
    }

    /// Gives the optional parameters that a file leaves out their generation's values.
    fn default_optional_parameters(&mut self, is_given: impl Fn(&str) -> bool) -> Result<()> {
        let is_wanted = |key: &str| is_optional(key) && !is_given(key);
        if !Parameters::KEYS.iter().any(|key| is_wanted(key)) {
            return Ok(());
        }
        let generation = self.generation()?;
        let mut wanted = generation.values().into_iter().filter(|(key, ..)| is_wanted(key));
        wanted.try_for_each(|(key, value, _)| self.0.assign(key, &value))
    }
}
