//! Memory that a program has never freed, for `--check memory`.

use super::Call;
use super::calls::plain_name;
use super::resources::Resource;
use crate::server::{CodeAddress, Places};
use fermisim_sim::Error;
use fermisim_sim::driver::leak;
use std::collections::BTreeMap;

/// A call that has allocated memory, and where it was made.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Origin {
    caller: Option<CodeAddress>,
    call: String,
}

#[derive(Default)]
pub struct Leaks {
    held: BTreeMap<Resource, (Origin, u64)>,
    /// The blocks that went with their context or their process, and their bytes.
    lost: BTreeMap<Origin, (u64, u64)>,
}

impl Call<'_> {
    /// Gives `context` a block of memory, which the program should free.
    pub fn hold(&mut self, memory: Resource, context: u64, bytes: u64) {
        self.process.resources.insert(memory, context);
        if self.gpu.driver().checks().memory {
            let caller = self.process.peer.locate(self.caller);
            let origin = Origin { caller, call: plain_name(self.name).to_owned() };
            self.process.leaks.held.insert(memory, (origin, bytes));
        }
    }
}

impl Leaks {
    pub fn note_freed(&mut self, memory: Resource) {
        self.held.remove(&memory);
    }

    pub fn note_lost(&mut self, memory: Resource) {
        if let Some((origin, bytes)) = self.held.remove(&memory) {
            let lost = self.lost.entry(origin).or_default();
            *lost = (lost.0 + 1, lost.1 + bytes);
        }
    }

    /// One for each line and call, once the process has ended.
    pub fn take_warnings(&mut self) -> Vec<Error> {
        while let Some((&memory, _)) = self.held.first_key_value() {
            self.note_lost(memory);
        }
        let lost = std::mem::take(&mut self.lost);
        let places = Places::look_up(lost.keys().filter_map(|origin| origin.caller.as_ref()));
        // An unrolled loop makes one line's call from several addresses.
        let mut by_place = BTreeMap::<_, (u64, u64)>::new();
        for (Origin { caller, call }, (blocks, bytes)) in &lost {
            let place = caller.as_ref().map(|caller| places.of(caller)).unwrap_or_default();
            let sum = by_place.entry((place, call)).or_default();
            *sum = (sum.0 + blocks, sum.1 + bytes);
        }
        let warnings = by_place.into_iter().map(|((place, call), (blocks, bytes))| {
            let function = place.function.map(|name| format!(" in `{name}`")).unwrap_or_default();
            leak(&format!("`{call}`{function}"), place.line, blocks, bytes)
                .help(format!("`{}` frees such memory", counterpart(call)))
        });
        warnings.collect()
    }
}

/// The call that undoes `call`.
fn counterpart(call: &str) -> &'static str {
    match call {
        "cudaMallocHost" | "cudaHostAlloc" => "cudaFreeHost",
        "cudaHostRegister" => "cudaHostUnregister",
        "cudaMallocArray" | "cudaMalloc3DArray" => "cudaFreeArray",
        "cuMemAllocHost" | "cuMemHostAlloc" => "cuMemFreeHost",
        "cuMemHostRegister" => "cuMemHostUnregister",
        "cuArrayCreate" | "cuArray3DCreate" => "cuArrayDestroy",
        _ if call.starts_with("cuda") => "cudaFree",
        _ => "cuMemFree",
    }
}
