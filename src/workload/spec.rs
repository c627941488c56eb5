//! A workload file as written. `docs/workloads.md` describes it.

pub use fermisim_bulk::values::Value;

use super::textures::Substitutes;
use super::{Element, Number};
use crate::{ChannelType, Filter};
use fermisim_sim::driver::{ChannelOrder, Sampler};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(rename = "format")]
    _format: Option<i64>,
    #[serde(default)]
    pub description: String,
    pub module: Option<Spanned<String>>,
    #[serde(default)]
    pub defines: Vec<String>,
    #[serde(default)]
    pub include_dirs: Vec<String>,
    #[serde(default)]
    pub fast_math: bool,
    /// OpenCL's build options, as `clBuildProgram` takes them.
    #[serde(alias = "options")]
    pub build_options: Option<Spanned<String>>,
    #[serde(default)]
    pub buffers: BTreeMap<Spanned<String>, Buffer>,
    #[serde(default)]
    pub textures: BTreeMap<Spanned<String>, Binding>,
    #[serde(default)]
    pub surfaces: BTreeMap<Spanned<String>, Binding>,
    #[serde(default)]
    pub images: BTreeMap<Spanned<String>, Binding>,
    #[serde(default)]
    pub steps: Vec<Spanned<Step>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Buffer {
    #[serde(rename = "type")]
    pub element: Element,
    pub len: Option<u64>,
    /// As a stream of Brook+ or a shader's texture: height before width.
    pub shape: Option<Vec<u64>>,
    pub symbol: Option<Spanned<String>>,
    pub init: Option<Spanned<Value<Contents>>>,
    pub expect: Option<Spanned<Value<Contents>>>,
}

/// A texture, a surface or an image.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub buffer: Spanned<String>,
    pub offset: Option<u64>,
    pub size: Option<Spanned<toml::Value>>,
    pub layout: Option<Layout>,
    pub pitch: Option<u64>,
    #[serde(rename = "type")]
    pub channel_type: Option<ChannelType>,
    pub channels: Option<u32>,
    pub order: Option<ChannelOrder>,
    #[serde(default)]
    pub filter: Filter,
    pub address: Option<Spanned<toml::Value>>,
    #[serde(default, alias = "normalised")]
    pub normalized: bool,
    #[serde(default)]
    pub read: ReadMode,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    Linear,
    Array,
    Layered,
    Cubemap,
}

#[derive(Deserialize, Clone, Copy, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum ReadMode {
    #[default]
    Element,
    #[serde(alias = "normalised")]
    Normalized,
}

/// The table of an `init` or an `expect`.
#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub struct Contents {
    pub fill: Option<Number>,
    pub values: Option<Vec<Number>>,
    pub random: Option<Random>,
    pub file: Option<String>,
    /// The file's bytes are the values, whatever they look like.
    pub raw: Option<bool>,
    pub sha256: Option<String>,
    pub tolerance: Option<f64>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields)]
pub struct Random {
    #[serde(default)]
    pub seed: u64,
    pub min: Option<Number>,
    pub max: Option<Number>,
    /// Floats are whole numbers, so that sums of them are exact on every generation.
    #[serde(default)]
    pub whole: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub launch: Option<Spanned<String>>,
    pub copy: Option<Spanned<String>>,
    pub memset: Option<Spanned<String>>,
    pub event: Option<Spanned<String>>,
    pub wait: Option<Spanned<String>>,
    #[serde(alias = "synchronise")]
    pub synchronize: Option<Spanned<toml::Value>>,
    pub repeat: Option<u64>,

    pub stream: Option<u32>,
    pub grid: Option<Spanned<toml::Value>>,
    pub block: Option<Spanned<toml::Value>>,
    pub shared: Option<u32>,
    pub registers: Option<u32>,
    pub cache: Option<CachePreference>,
    pub args: Option<Spanned<Vec<Given>>>,
    pub bind: Option<BTreeMap<Spanned<String>, Given>>,
    pub shape: Option<Vec<u64>>,
    pub textures: Option<Substitutes>,
    pub to: Option<Spanned<String>>,
    pub offset: Option<u64>,
    pub to_offset: Option<u64>,
    pub len: Option<u64>,
    pub pinned: Option<bool>,
    pub value: Option<u8>,
    pub steps: Option<Vec<Spanned<Step>>>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum CachePreference {
    Shared,
    L1,
}

/// An argument, or what is bound to a name. A list is a vector, a matrix or an array of constants.
pub enum Given {
    One(Value<Argument>),
    List(Vec<Given>),
}

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = toml::Value::deserialize(deserializer)?;
        let given = match written.is_array() {
            true => written.try_into().map(Self::List),
            false => written.try_into().map(Self::One),
        };
        given.map_err(|error| D::Error::custom(error.message()))
    }
}

/// The table form of a kernel argument.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    pub buffer: Option<String>,
    pub offset: Option<u64>,
    /// The buffer whose first word counts the elements of a shader's append or consume buffer.
    pub counter: Option<String>,
    pub iteration: Option<i64>,
    pub bytes: Option<Vec<u8>>,
    /// The bytes that an OpenCL `__local` pointer points to.
    #[serde(alias = "shared")]
    pub local: Option<NonZeroU32>,
    pub image: Option<String>,
    pub sampler: Option<Sampler>,
    /// A structure: each field is a buffer's name, or a table such as `{ f32 = 1.5 }`.
    pub fields: Option<Vec<Value<BTreeMap<Element, Number>>>>,
}
