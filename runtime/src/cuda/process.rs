//! What CUDA keeps for one process of the program.

use super::arrays::Array;
use super::contexts::Contexts;
use super::graphics::Graphics;
use super::graphs::Graphs;
use super::managed::ManagedMemory;
use super::modules::Registry;
use super::pinned::PinnedMemory;
use super::resources::{Resource, counterpart};
use super::status::{Code, Failure, Status};
use super::streams::EventState;
use super::{Call, calls};
use crate::server::{Handles, Leaks, Messages, Process, Server, Words};
use fermisim_sim::{Error, Gpu, Stream};
use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

#[derive(Default)]
pub struct CudaProcess {
    /// The major version of CUDA whose structures it expects.
    pub abi: u32,
    pub is_initialised: bool,
    pub uses_runtime_api: bool,
    pub registry: Registry,
    pub contexts: Contexts,
    pub settings: DeviceSettings,

    /// All that it holds, each with the context that owns it.
    pub resources: BTreeMap<Resource, u64>,
    pub leaks: Leaks<Resource>,
    pub arrays: Handles<Array>,
    pub bindings: BTreeMap<u64, super::textures::Binding>,
    pub streams: Handles<Stream>,
    /// The handle of each thread's own default stream.
    pub thread_streams: BTreeMap<u64, u64>,
    pub events: Handles<EventState>,
    pub pinned: PinnedMemory,
    pub managed: ManagedMemory,
    pub graphs: Graphs,
    /// The socket of the thread that runs its callbacks, once it has one.
    pub listener: Option<Arc<UnixStream>>,
    pub graphics: Graphics,
    /// Addresses and sizes of pages that it is to give back.
    pub to_unmap: Vec<(u64, u64)>,
}

/// What a reset of the device sets back.
#[derive(Default)]
pub struct DeviceSettings {
    /// How many allocations there have been, to name them.
    pub allocated: u64,
    pub device_flags: u32,
    pub cache_preference: u32,
    pub printf_fifo_bytes: Option<u64>,
    /// Where each stream's cooperative launches keep their barrier.
    pub grid_barriers: BTreeMap<Stream, u64>,
}

impl Process for CudaProcess {
    type Failure = Failure;

    fn new(abi: u32) -> Self {
        Self { abi, ..Self::default() }
    }

    fn forked(&self) -> Self {
        Self { registry: self.registry.inherited(), ..Self::new(self.abi) }
    }

    /// It also refuses, by name, what no API knows.
    fn serves(_: &str) -> bool {
        true
    }

    fn plain_name(name: &str) -> &str {
        calls::plain_name(name)
    }

    fn perform(call: &mut Call<'_>, arguments: &Words) -> Status {
        let status = calls::dispatch(call, arguments);
        call.peer.to_unmap.append(&mut call.process.to_unmap);
        status
    }

    fn explain(name: &str, Failure { code, reason }: Failure, messages: &mut Messages) -> u32 {
        if let Some(reason) = reason {
            match code {
                Code::LaunchFailure | Code::Assert | Code::EccUncorrectable => {
                    messages.tell_fault(&reason);
                }
                Code::NotSupported => messages.tell_failed_call(reason),
                _ => messages.tell_failed_call(reason.after(&format!("`{name}` failed: "))),
            }
        }
        let code = if calls::is_driver_call(name) { code.for_driver_api() } else { code };
        code as u32
    }

    fn holds_resources(&self) -> bool {
        !self.resources.is_empty()
    }

    fn take_leaks(&mut self) -> Vec<Error> {
        self.leaks.take_warnings(counterpart)
    }

    fn release_all(&mut self, gpu: &mut Gpu, server: &Server) {
        _ = self.release_where(gpu, server, |_| true);
        _ = self.managed.free_variables(gpu, &mut server.window.lock());
    }
}
