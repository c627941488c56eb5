//! The table of calls: from a name and words to a function with typed arguments.

use super::{Call, Process, Status, Words};
use std::collections::BTreeMap;
use std::sync::Arc;

pub type Body<P> = Arc<dyn Fn(&mut Call<'_, P>, &Words) -> Status<P> + Send + Sync>;

/// One or more C arguments, from words whose upper half is rubbish if the C type has 32 bits.
pub trait Argument {
    const WORDS: usize = 1;
    fn from_words(words: &[u64]) -> Self;
}

macro_rules! integer_arguments {
    ($($ty:ty),*) => {$(
        impl Argument for $ty {
            fn from_words(words: &[u64]) -> Self {
                words[0] as Self
            }
        }
    )*};
}

integer_arguments!(u8, u16, i32, u32, u64);

impl<const N: usize> Argument for [u64; N] {
    const WORDS: usize = N;

    fn from_words(words: &[u64]) -> Self {
        std::array::from_fn(|index| words[index])
    }
}

fn take<A: Argument>(words: &mut &[u64]) -> A {
    let (own, rest) = words.split_at(A::WORDS);
    *words = rest;
    A::from_words(own)
}

/// A function of a [`Call`] and typed arguments.
pub trait Handler<P: Process, Arguments, R = ()>: Send + Sync + 'static {
    /// The number of its C arguments.
    const COUNT: usize;
    fn run(&self, call: &mut Call<'_, P>, words: &[u64]) -> Status<P, R>;
}

/// Implements [`Handler`] for this many arguments, and for each smaller number.
macro_rules! handlers {
    () => { handlers!(@each); };
    ($first:ident $($rest:ident)*) => {
        handlers!(@each $first $($rest)*);
        handlers!($($rest)*);
    };
    (@each $($argument:ident)*) => {
        impl<P: Process, Function, R, $($argument: Argument),*> Handler<P, ($($argument,)*), R> for Function
        where
            Function: Fn(&mut Call<'_, P>, $($argument),*) -> Status<P, R> + Send + Sync + 'static,
        {
            const COUNT: usize = 0 $(+ $argument::WORDS)*;

            fn run(&self, call: &mut Call<'_, P>, mut _words: &[u64]) -> Status<P, R> {
                self(call, $(take::<$argument>(&mut _words)),*)
            }
        }
    };
}

handlers!(A B C D E F G H I J K);

pub struct Entry<P: Process> {
    pub argument_count: usize,
    pub body: Body<P>,
}

pub struct CallTable<P: Process>(BTreeMap<String, Entry<P>>);

impl<P: Process> CallTable<P> {
    /// A table with the server's own calls, which the shim makes whatever the API.
    pub fn new() -> Self {
        let mut table = Self(BTreeMap::new());
        table.add("sleep", super::unattended::sleep);
        table
    }

    /// `names` are separated by spaces.
    pub fn add<A, H: Handler<P, A>>(&mut self, names: &str, handler: H) {
        self.insert(names, "", H::COUNT, Arc::new(move |call, words| handler.run(call, words)));
    }

    /// Adds `body` under each of `names`, with `suffix` after it.
    pub fn insert(&mut self, names: &str, suffix: &str, argument_count: usize, body: Body<P>) {
        for name in names.split(' ') {
            let entry = Entry { argument_count, body: Arc::clone(&body) };
            self.0.insert(format!("{name}{suffix}"), entry);
        }
    }

    pub fn get(&self, name: &str) -> Option<&Entry<P>> {
        self.0.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }
}
