//! What a site has stored at an address. Stores of the same value do not race, so the checker asks this
//! when two stores meet. Those of this quantum have not reached memory yet.

use super::journal::{Access, Journal};
use super::shadow::Owner;
use super::sites::Site;
use crate::memory::GlobalMemory;
use rustc_hash::FxHashMap;

pub struct Values<'a> {
    pub memory: &'a GlobalMemory,
    /// The stores of this quantum so far.
    stores: Vec<(Owner, &'a Journal, &'a Access)>,
    /// For each site that has been asked about: how many of those have been gone through, and the values
    /// among them that are the site's, by address.
    indexed: FxHashMap<Owner, (usize, FxHashMap<u64, [u8; 16]>)>,
}

impl<'a> Values<'a> {
    pub fn new(memory: &'a GlobalMemory) -> Self {
        Self { memory, stores: Vec::new(), indexed: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn note_store(&mut self, owner: Owner, journal: &'a Journal, access: &'a Access) {
        self.stores.push((owner, journal, access));
    }

    /// Whether `bytes` are what the site has left at `address`.
    pub fn has_stored(&mut self, owner: Owner, site: &Site, address: u64, bytes: &[u8]) -> bool {
        let (count, values) = self.indexed.entry(owner).or_default();
        let new = &self.stores[std::mem::replace(count, self.stores.len())..];
        for &(_, journal, access) in new.iter().filter(|(other, ..)| *other == owner) {
            for span in journal.spans(access) {
                let addresses = span.addresses(site.bytes).step_by(site.bytes.into());
                for (lane, address) in (span.first_lane..).zip(addresses) {
                    values.insert(address, journal.value(access, lane));
                }
            }
        }
        let offset = address % u64::from(site.bytes);
        match values.get(&(address - offset)) {
            Some(value) => value[offset as usize..].starts_with(bytes),
            None => {
                let stored = &mut [0; 16][..bytes.len()];
                self.memory.read(address, stored).is_ok() && stored == bytes
            }
        }
    }
}
