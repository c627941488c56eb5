//! What OpenCL keeps for one process of the program.

use super::callbacks::Callbacks;
use super::commands::Commands;
use super::contexts::Context;
use super::memory::Memory;
use super::objects::Objects;
use super::programs::Program;
use super::status::{Code, Failure, Status};
use super::{Call, calls};
use crate::server::{Leaks, Messages, Process, Server, Words};
use fermisim_sim::{Error, ErrorKind, Gpu};

#[derive(Default)]
pub struct ClProcess {
    /// The handles of the platform and the device, once it has asked for one.
    pub roots: Option<[u64; 2]>,
    pub objects: Objects,
    pub commands: Commands,
    pub callbacks: Callbacks,
    pub leaks: Leaks<u64>,
    /// How many memory objects and programs it has made, to name them.
    pub memories: u64,
    pub programs: u64,
    /// Addresses and sizes of pages that it is to give back.
    pub to_unmap: Vec<(u64, u64)>,
}

impl Process for ClProcess {
    type Failure = Failure;

    fn new(_: u32) -> Self {
        Self::default()
    }

    fn forked(&self) -> Self {
        Self { roots: self.roots, ..Self::default() }
    }

    fn serves(name: &str) -> bool {
        name.starts_with("cl")
    }

    fn perform(call: &mut Call<'_>, arguments: &Words) -> Status {
        let status = calls::dispatch(call, arguments);
        call.settle();
        call.peer.to_unmap.append(&mut call.process.to_unmap);
        status
    }

    fn explain(name: &str, Failure { code, reason }: Failure, messages: &mut Messages) -> u32 {
        match reason {
            Some(fault) if code == Code::OutOfResources && fault.kind() == ErrorKind::Fault => {
                messages.tell_fault(&fault);
            }
            Some(reason) => {
                let context = format!("`{name}` failed with {}: ", code.name());
                messages.tell_failed_call(reason.after(&context));
            }
            None => {}
        }
        code as u32
    }

    fn holds_resources(&self) -> bool {
        !self.objects.is_empty()
    }

    fn take_leaks(&mut self) -> Vec<Error> {
        self.leaks.take_warnings(|_| "clReleaseMemObject")
    }

    fn release_all(&mut self, gpu: &mut Gpu, server: &Server) {
        (self.commands, self.callbacks) = Default::default();
        self.objects.remove_all();
        self.bury(gpu, server);
    }

    fn attend(&mut self, gpu: &mut Gpu, server: &Server) {
        self.serve_quiet_program(gpu, server);
    }
}

impl ClProcess {
    /// Frees what the objects that have died own.
    pub fn bury(&mut self, gpu: &mut Gpu, server: &Server) {
        for (handle, object) in std::mem::take(&mut self.objects.dead) {
            if let Some(memory) = object.downcast_ref::<Memory>() {
                self.free(handle, memory, gpu, server);
            } else if let Some(program) = object.downcast_ref::<Program>() {
                program.modules.iter().for_each(|module| _ = gpu.driver().unload(module));
            } else if object.is::<Context>() && !self.objects.any::<Context>() {
                recover(gpu, server);
            }
        }
    }
}

/// A fault ends with the last context, so that the program can make another.
fn recover(gpu: &mut Gpu, server: &Server) {
    if gpu.driver().failure().is_some_and(|failure| !failure.is_limit()) {
        server.messages.lock().tell_trouble(gpu);
        gpu.driver().abandon();
    }
}
