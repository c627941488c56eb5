//! The boards and architectures that are built in.

use super::Device;
use crate::base::{Error, Result};
use fermisim_isa::{ComputeCapability, did_you_mean};
use include_dir::{Dir, File, include_dir};

static BOARDS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/devices/boards");
static RADEONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/devices/radeons");
static ARCHITECTURES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/devices/architectures");

fn stem(file: &File<'_>) -> String {
    file.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn read(file: &File<'_>) -> Result<Device> {
    Device::from_toml(&file.path().to_string_lossy(), file.contents_utf8().unwrap_or_default())
}

fn canonical(name: &str) -> String {
    let letters: String =
        name.to_lowercase().chars().filter(|c| !c.is_whitespace() && !"-_".contains(*c)).collect();
    let strip = |rest: &'_ str, brand: &str| rest.strip_prefix(brand).unwrap_or(rest).to_owned();
    ["nvidia", "geforce", "tesla", "amd", "ati", "radeon"]
        .into_iter()
        .fold(letters, |rest, brand| strip(&rest, brand))
}

impl Device {
    /// A built-in board (`gtx280`) or architecture (`gt200`). Case, spaces, dashes and a leading
    /// "GeForce", "Tesla" or "Radeon" don't matter.
    pub fn named(name: &str) -> Result<Self> {
        let wanted = canonical(name);
        let files = || BOARDS.files().chain(RADEONS.files()).chain(ARCHITECTURES.files());
        read(files().find(|file| canonical(&stem(file)) == wanted).ok_or_else(|| {
            Error::input(format!("there is no device `{name}`"))
                .help(did_you_mean(&wanted, files().map(stem)))
                .hint("`fermisim devices` lists them")
        })?)
    }

    /// Every built-in board of NVIDIA's, by compute capability and then by name.
    pub fn boards() -> Vec<Self> {
        Self::all_in(&BOARDS)
    }

    /// The built-in Radeons, by name.
    pub fn radeons() -> Vec<Self> {
        Self::all_in(&RADEONS)
    }

    fn all_in(folder: &Dir<'_>) -> Vec<Self> {
        let mut boards: Vec<Self> =
            folder.files().map(|file| read(file).expect("built-in boards are valid")).collect();
        boards.sort_by(|a, b| (a.cc, &a.name).cmp(&(b.cc, &b.name)));
        boards
    }

    /// The largest board of this capability.
    pub fn with_capability(capability: ComputeCapability) -> Option<Self> {
        Self::largest(|cc| cc == capability)
    }

    /// Of the boards whose capability is `accepted` and that have the most SMs, the one with the
    /// most bandwidth.
    pub(crate) fn largest(accepted: impl Fn(ComputeCapability) -> bool) -> Option<Self> {
        let boards = Self::boards().into_iter().filter(|board| accepted(board.cc));
        boards.max_by_key(|board| (board.sms, board.bandwidth_gbs as u64))
    }
}
