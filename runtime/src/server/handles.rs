//! Objects that a program names by opaque pointers.

use super::{Call, Process, Status};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// A handle that names no object of the kind that a call needs.
pub struct UnknownHandle;

/// The objects of one kind.
#[derive(Clone)]
pub struct Handles<T>(BTreeMap<u64, T>);

/// No handle is used twice, so a stale one, or one of another kind, is caught.
pub fn new_handle() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0xcd00_0000_0000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Handles<T> {
    pub fn add(&mut self, object: T) -> u64 {
        let handle = new_handle();
        self.0.insert(handle, object);
        handle
    }

    pub fn get(&self, handle: u64) -> Result<&T, UnknownHandle> {
        self.0.get(&handle).ok_or(UnknownHandle)
    }

    pub fn get_mut(&mut self, handle: u64) -> Result<&mut T, UnknownHandle> {
        self.0.get_mut(&handle).ok_or(UnknownHandle)
    }

    pub fn remove(&mut self, handle: u64) -> Result<T, UnknownHandle> {
        self.0.remove(&handle).ok_or(UnknownHandle)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Handles that a loader can follow: addresses in the program, at each of which stands `header`.
#[derive(Clone, Default)]
pub(super) struct ObjectPages {
    header: u64,
    unused: Range<u64>,
}

impl ObjectPages {
    pub fn new(header: u64) -> Self {
        Self { header, unused: 0..0 }
    }
}

impl<P: Process> Call<'_, P> {
    /// Such a handle. Like the others, it is never used again.
    pub fn new_object(&mut self) -> Status<P, u64> {
        const AT_ONCE: usize = 4096;
        let ObjectPages { header, unused } = &mut self.peer.objects;
        if unused.is_empty() {
            let headers = header.to_ne_bytes().repeat(AT_ONCE);
            let start = self.client.map(headers.len() as u64)?;
            self.client.write_bytes(start, &headers)?;
            *unused = start..start + headers.len() as u64;
        }
        unused.start += 8;
        Ok(unused.start - 8)
    }
}
