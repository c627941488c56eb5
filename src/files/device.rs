//! Devices by name or from a file.

use super::{has_suffix, read_text};
use crate::{Device, Result};
use std::path::Path;

/// The name of the device where none is given.
pub fn default_device() -> String {
    let named = std::env::var("FERMISIM_DEVICE").ok().filter(|name| !name.is_empty());
    named.unwrap_or_else(|| "gtx480".into())
}

/// A built-in device, or the one that a file describes.
pub fn find_device(name: &str) -> Result<Device> {
    let path = Path::new(name);
    let is_path = has_suffix(path, "toml") || name.contains(['/', '\\']);
    match Device::named(name) {
        Err(_) if is_path || path.is_file() => Device::from_toml(name, &read_text(path)?),
        found => found,
    }
}

/// The text of a file that describes `device` in full.
pub fn device_file(device: &Device) -> String {
    let line = |parameter: crate::Parameter| {
        format!(
            "{:<34} # {}\n",
            format!("{} = {}", parameter.key, parameter.value),
            parameter.meaning
        )
    };
    let lines: String = device.parameters().into_iter().map(line).collect();
    format!("format = {}\n{lines}", Device::FILE_FORMAT)
}
