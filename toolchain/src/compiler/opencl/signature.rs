//! What OpenCL's host API must know of a kernel and PTX does not say. Pragmas carry it in the PTX.

use serde::{Deserialize, Serialize};

const START: &str = ".pragma \"OpenCL kernel ";
const END: &str = "\";";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub required_size: Option<[u32; 3]>,
    /// As they stand inside `__attribute__((…))`.
    pub attributes: Vec<String>,
    pub arguments: Vec<KernelArgument>,
}

/// In the words of the source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelArgument {
    pub name: String,
    /// `global`, `constant`, `local` or `private`.
    pub space: String,
    /// For an image, `read_only` or `write_only`.
    pub access: String,
    pub type_name: String,
    /// The same with no `typedef`.
    pub base_type: String,
    pub qualifiers: String,
}

impl Signature {
    /// JSON with single quotes fits into a string of PTX.
    pub(in crate::compiler) fn pragma(&self) -> String {
        let json = serde_json::to_string(self).expect("it has no map");
        format!("{START}{}{END}\n", json.replace('"', "'"))
    }

    pub fn all_in(ptx: &str) -> impl Iterator<Item = Self> {
        let texts = ptx.lines().filter_map(|line| line.strip_prefix(START)?.strip_suffix(END));
        texts.filter_map(|text| serde_json::from_str(&text.replace('\'', "\"")).ok())
    }
}
