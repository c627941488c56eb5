//! Where in its source a program has made a call.

use fermisim_toolchain::compiler::{SourcePlace, source_places};
use nix::unistd::Pid;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// Files that cannot be moved are linked below this, and the system loads the others above it.
const FIXED_FILES_END: u64 = 1 << 32;

/// An address of code, as its executable or library counts.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodeAddress {
    file: Arc<Path>,
    address: u64,
}

/// The files that a process has mapped: addresses, the file, and how far it has been moved.
#[derive(Default)]
pub(super) struct Mappings(Vec<(Range<u64>, Arc<Path>, u64)>);

impl Mappings {
    pub fn locate(&mut self, process: Pid, address: u64) -> Option<CodeAddress> {
        if self.find(address).is_none() {
            self.read(&std::fs::read_to_string(format!("/proc/{process}/maps")).ok()?);
        }
        self.find(address)
    }

    fn find(&self, address: u64) -> Option<CodeAddress> {
        let (_, file, moved) =
            self.0.iter().find(|(addresses, ..)| addresses.contains(&address))?;
        Some(CodeAddress { file: Arc::clone(file), address: address - moved })
    }

    fn read(&mut self, maps: &str) {
        self.0.clear();
        for (addresses, file) in maps.lines().filter_map(mapped_file) {
            match self.0.last_mut() {
                Some((known, last, _)) if **last == *file => known.end = addresses.end,
                _ => {
                    let moved = if addresses.start < FIXED_FILES_END { 0 } else { addresses.start };
                    self.0.push((addresses, file.into(), moved));
                }
            }
        }
    }
}

/// Reads a line such as `5600-5700 r-xp 00001000 08:01 42  /bin/program`.
fn mapped_file(line: &str) -> Option<(Range<u64>, &Path)> {
    let (start, end) = line.split_once(' ')?.0.split_once('-')?;
    let [start, end] = [start, end].map(|number| u64::from_str_radix(number, 16).ok());
    Some((start?..end?, Path::new(&line[line.find('/')?..])))
}

pub struct Places(BTreeMap<CodeAddress, SourcePlace>);

impl Places {
    /// Each of `returns` is where a call returns to.
    pub fn look_up<'a>(returns: impl Iterator<Item = &'a CodeAddress>) -> Self {
        let mut by_file = BTreeMap::<_, Vec<&CodeAddress>>::new();
        returns.for_each(|each| by_file.entry(&each.file).or_default().push(each));
        let mut places = BTreeMap::new();
        for (file, returns) in by_file {
            let calls: Vec<u64> =
                returns.iter().map(|each| each.address.saturating_sub(1)).collect();
            places.extend(returns.into_iter().cloned().zip(source_places(file, &calls)));
        }
        Self(places)
    }

    pub fn of(&self, address: &CodeAddress) -> SourcePlace {
        self.0.get(address).cloned().unwrap_or_default()
    }
}
