//! Memory that a program has never freed, for `--check memory`.

use super::places::{CodeAddress, Places};
use super::{Call, Process};
use fermisim_sim::Error;
use fermisim_sim::driver::leak;
use std::collections::BTreeMap;

/// A call that has allocated memory, and where it was made.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    caller: Option<CodeAddress>,
    call: String,
}

/// Each block is named by a `K`.
pub struct Leaks<K> {
    held: BTreeMap<K, (Origin, u64)>,
    /// The blocks that went with their context or their process, and their bytes.
    lost: BTreeMap<Origin, (u64, u64)>,
}

impl<K> Default for Leaks<K> {
    fn default() -> Self {
        Self { held: BTreeMap::new(), lost: BTreeMap::new() }
    }
}

impl<P: Process> Call<'_, P> {
    /// This call as the origin of a block, if leaks are looked for.
    pub fn origin(&mut self) -> Option<Origin> {
        let call = P::plain_name(self.name);
        let is_checked = self.gpu.driver().checks().memory;
        is_checked.then(|| Origin { caller: self.peer.locate(self.caller), call: call.into() })
    }
}

impl<K: Copy + Ord> Leaks<K> {
    pub fn note_held(&mut self, memory: K, origin: Option<Origin>, bytes: u64) {
        self.held.extend(origin.map(|origin| (memory, (origin, bytes))));
    }

    pub fn note_freed(&mut self, memory: K) {
        self.held.remove(&memory);
    }

    pub fn note_lost(&mut self, memory: K) {
        if let Some((origin, bytes)) = self.held.remove(&memory) {
            let lost = self.lost.entry(origin).or_default();
            *lost = (lost.0 + 1, lost.1 + bytes);
        }
    }

    /// One for each line and call, once the process has ended. `counterpart` names what undoes a call.
    pub fn take_warnings(&mut self, counterpart: fn(&str) -> &'static str) -> Vec<Error> {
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
