//! The objects that a program has made. Each lives while the program has a reference to it, or
//! another object or a command holds it.

use super::Call;
use super::calls::Api;
use super::status::{Code, Failure, Status, require};
use std::any::Any;
use std::collections::BTreeMap;

pub trait Kind: Any + Send {
    const NOUN: &str;
    /// What a handle gives that names none.
    const INVALID: Code;
}

struct Entry {
    object: Box<dyn Any + Send>,
    context: u64,
    references: u32,
    holders: u32,
    held: Vec<u64>,
}

#[derive(Default)]
pub struct Objects {
    entries: BTreeMap<u64, Entry>,
    /// Those that have died and may own something, each before those that it held.
    pub dead: Vec<(u64, Box<dyn Any + Send>)>,
}

fn invalid<T: Kind>(handle: u64) -> Failure {
    T::INVALID.because(match handle {
        0 => format!("the {} is null", T::NOUN),
        _ => format!("that is no {}, or one that has been released", T::NOUN),
    })
}

impl Objects {
    pub fn get<T: Kind>(&self, handle: u64) -> Status<&T> {
        let found = self.entries.get(&handle).and_then(|entry| entry.object.downcast_ref());
        found.ok_or_else(|| invalid::<T>(handle))
    }

    pub fn get_mut<T: Kind>(&mut self, handle: u64) -> Status<&mut T> {
        let found = self.entries.get_mut(&handle).and_then(|entry| entry.object.downcast_mut());
        found.ok_or_else(|| invalid::<T>(handle))
    }

    /// One that belongs to the same context as `other`.
    pub fn get_beside<T: Kind>(&self, handle: u64, other: u64) -> Status<&T> {
        let object = self.get(handle)?;
        match self.context(handle) == self.context(other) {
            true => Ok(object),
            false => {
                Err(Code::InvalidContext.because(format!("the {} is another context's", T::NOUN)))
            }
        }
    }

    pub fn context(&self, handle: u64) -> u64 {
        self.entries.get(&handle).map_or(0, |entry| entry.context)
    }

    pub fn references(&self, handle: u64) -> u32 {
        self.entries.get(&handle).map_or(0, |entry| entry.references)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn any<T: Kind>(&self) -> bool {
        self.entries.values().any(|entry| entry.object.is::<T>())
    }

    pub fn hold(&mut self, handle: u64) {
        self.entries.entry(handle).and_modify(|entry| entry.holders += 1);
    }

    pub fn let_go(&mut self, handle: u64) {
        self.entries.entry(handle).and_modify(|entry| entry.holders -= 1);
        self.remove_if_unused(handle);
    }

    pub fn release(&mut self, handle: u64) {
        self.entries.entry(handle).and_modify(|entry| entry.references -= 1);
        self.remove_if_unused(handle);
    }

    fn remove_if_unused(&mut self, handle: u64) {
        let is_unused = |entry: &Entry| entry.references == 0 && entry.holders == 0;
        if self.entries.get(&handle).is_some_and(is_unused)
            && let Some(Entry { object, held, .. }) = self.entries.remove(&handle)
        {
            self.dead.push((handle, object));
            held.into_iter().for_each(|other| self.let_go(other));
        }
    }

    pub fn remove_all(&mut self) {
        let entries = std::mem::take(&mut self.entries).into_iter();
        self.dead.extend(entries.map(|(handle, entry)| (handle, entry.object)));
    }
}

impl Call<'_> {
    /// Gives the program a reference to a new object, which holds the one that it was made from.
    /// Only a context has none.
    pub fn add_object<T: Kind>(&mut self, object: T, parent: Option<u64>) -> Status<u64> {
        let (handle, objects) = (self.new_object()?, &mut self.process.objects);
        let context = parent.map_or(handle, |parent| objects.context(parent));
        parent.into_iter().for_each(|parent| objects.hold(parent));
        let (object, held) = (Box::new(object), parent.into_iter().collect());
        objects.entries.insert(handle, Entry { object, context, references: 1, holders: 0, held });
        Ok(handle)
    }

    pub fn get<T: Kind>(&self, handle: u64) -> Status<&T> {
        self.process.objects.get(handle)
    }

    pub fn get_mut<T: Kind>(&mut self, handle: u64) -> Status<&mut T> {
        self.process.objects.get_mut(handle)
    }

    pub fn release<T: Kind>(&mut self, handle: u64) -> Status {
        self.get::<T>(handle)?;
        let objects = &mut self.process.objects;
        require(objects.references(handle) > 0, T::INVALID, "it has been released already")?;
        objects.release(handle);
        Ok(())
    }
}

impl Api {
    /// Adds `clRetain` and `clRelease`, followed by `suffix`.
    pub fn add_counting<T: Kind>(&mut self, suffix: &str) {
        self.add(&format!("clRetain{suffix}"), |call: &mut Call<'_>, handle: u64| {
            call.get::<T>(handle)?;
            call.process.objects.entries.entry(handle).and_modify(|entry| entry.references += 1);
            Ok(())
        });
        self.add(&format!("clRelease{suffix}"), |call: &mut Call<'_>, handle| {
            call.release::<T>(handle)
        });
    }
}
