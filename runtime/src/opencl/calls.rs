//! The table of OpenCL's calls.

use super::Call;
use super::process::ClProcess;
use super::status::{Code, Status};
use crate::server::{CallTable, Handler, Words};
use fermisim_sim::Error;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

pub struct Api {
    pub table: CallTable<ClProcess>,
    /// The calls that return a pointer, and give their status through their last argument.
    pub makers: BTreeSet<&'static str>,
}

/// Such calls of later versions, each with the number of its other arguments.
const LATER_MAKERS: [(&str, usize); 7] = [
    ("clCreatePipe", 5),
    ("clCloneKernel", 1),
    ("clCreateProgramWithIL", 3),
    ("clCreateBufferWithProperties", 5),
    ("clCreateImageWithProperties", 6),
    ("clCreateEventFromGLsyncKHR", 2),
    ("clCreateFromEGLImageKHR", 5),
];

pub static API: LazyLock<Api> = LazyLock::new(|| {
    let mut api = Api { table: CallTable::new(), makers: BTreeSet::new() };
    super::register_all(&mut api);
    for (name, arguments) in LATER_MAKERS {
        api.makers.insert(name);
        api.table.insert(name, "", 1 + arguments, Arc::new(|_, _| refuse()));
    }
    api
});

impl Api {
    /// `names` are separated by spaces.
    pub fn add<A>(&mut self, names: &str, handler: impl Handler<ClProcess, A>) {
        self.table.add(names, handler);
    }

    /// Adds a call that returns a pointer. The shim's first word says where that goes.
    pub fn add_maker<A, H: Handler<ClProcess, A, u64>>(&mut self, names: &'static str, handler: H) {
        self.makers.extend(names.split(' '));
        let body = move |call: &mut Call<'_>, words: &Words| {
            let made = handler.run(call, &words[1..])?;
            call.client.write(words[0], made)
        };
        self.table.insert(names, "", 1 + H::COUNT, Arc::new(body));
    }
}

fn refuse() -> Status {
    let error = Error::input("it is not in OpenCL 1.2, or not in this platform's extensions");
    Err(Code::InvalidOperation.with(error.hint("docs/opencl.md says what is")))
}

pub fn dispatch(call: &mut Call<'_>, words: &Words) -> Status {
    API.table.get(call.name).map_or_else(refuse, |entry| (entry.body)(call, words))
}
