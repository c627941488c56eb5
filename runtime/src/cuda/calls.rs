//! The table of CUDA's calls, and the rules by which NVIDIA names them.

use super::Call;
use super::process::CudaProcess;
use super::status::{Code, Status};
use crate::server::{Argument, Body, CallTable, Handler, Words};
use fermisim_sim::Device;
use std::sync::{Arc, LazyLock};

pub type Api = CallTable<CudaProcess>;

/// The last argument of a call that has an `Async` twin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Blocking,
    Stream(u64),
}

const BLOCKING: u64 = u64::MAX;

impl Argument for Queue {
    fn from_words(words: &[u64]) -> Self {
        if words[0] == BLOCKING { Self::Blocking } else { Self::Stream(words[0]) }
    }
}

impl Api {
    /// Adds each name with `Async` and without. The handler's last argument is a [`Queue`].
    pub fn add_with_async<A, H: Handler<CudaProcess, A>>(&mut self, names: &str, handler: H) {
        let body: Body<CudaProcess> = Arc::new(move |call, words| handler.run(call, words));
        self.insert(names, "Async", H::COUNT, Arc::clone(&body));
        let blocking = move |call: &mut Call<'_>, words: &Words| {
            let mut words = *words;
            words[H::COUNT - 1] = BLOCKING;
            body(call, &words)
        };
        self.insert(names, "", H::COUNT - 1, Arc::new(blocking));
    }
}

static API: LazyLock<Api> = LazyLock::new(|| {
    let mut api = Api::new();
    super::register_all(&mut api);
    api
});

pub fn is_driver_call(name: &str) -> bool {
    name.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// `name` without the suffixes that NVIDIA's headers add for 64-bit sizes and per-thread streams.
pub fn plain_name(mut name: &str) -> &str {
    // Every call comes through here, and `trim_end_matches` is slow to set up.
    for suffix in ["_ptsz", "_ptds", "_v2"] {
        while let Some(rest) = name.strip_suffix(suffix) {
            name = rest;
        }
    }
    name
}

/// Whether `name` is the form of a call in which stream 0 means the thread's own stream.
pub fn uses_own_stream(name: &str) -> bool {
    name.ends_with("_ptsz") || name.ends_with("_ptds")
}

/// Every call, by the names that programs usually link to.
pub fn names() -> impl Iterator<Item = String> {
    let renamed = API.names().filter(|name| is_driver_call(name)).map(|name| format!("{name}_v2"));
    let exported = API.names().filter(|name| name.starts_with(['c', '_']));
    exported.cloned().chain(renamed).chain(["cudaGetDeviceProperties_v2".into()])
}

pub fn argument_count(name: &str) -> usize {
    API.get(plain_name(name)).map_or(0, |entry| entry.argument_count)
}

pub fn dispatch(call: &mut Call<'_>, words: &Words) -> Status {
    let name = call.name;
    initialise(call, name)?;
    match API.get(plain_name(name)) {
        Some(entry) => (entry.body)(call, words),
        None => Err(Code::NotSupported.with(
            fermisim_sim::Error::input(format!("`{name}` is not implemented"))
                .hint("docs/cuda.md says what is"),
        )),
    }
}

impl Call<'_> {
    /// Refuses this call unless the device `has` a `feature` of later chips.
    pub fn require_feature(&self, feature: &str, has: fn(&Device) -> bool) -> Status {
        let device = self.gpu.device();
        match has(device) {
            true => Ok(()),
            false => Err(Code::NotSupported
                .with(device.lacks(&format!("`{}`", plain_name(self.name)), feature))),
        }
    }
}

/// The runtime API starts by itself; the driver API wants `cuInit` first.
fn initialise(call: &mut Call<'_>, name: &str) -> Status {
    call.process.uses_runtime_api |= name.starts_with("cuda");
    call.process.is_initialised |= call.process.uses_runtime_api || name == "cuInit";
    if call.process.is_initialised || !is_driver_call(name) || name == "cuDriverGetVersion" {
        Ok(())
    } else {
        Err(Code::InitializationError.because("`cuInit` has not been called"))
    }
}
