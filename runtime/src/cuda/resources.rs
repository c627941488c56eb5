//! What a context owns, and takes with it when it is destroyed.

use super::Call;
use super::process::CudaProcess;
use super::status::Status;
use crate::server::Server;
use fermisim_sim::Gpu;

/// Something that a context owns, named by its address or handle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Allocation(u64),
    Array(u64),
    Pinned(u64),
    Managed(u64),
    Stream(u64),
    Event(u64),
    Module(u64),
    Graphics(u64),
}

impl CudaProcess {
    /// Frees `resource`. The caller must have waited for all work that uses it.
    fn release(&mut self, gpu: &mut Gpu, server: &Server, resource: Resource) -> Status {
        self.resources.remove(&resource);
        self.leaks.note_freed(resource);
        match resource {
            Resource::Allocation(address) => gpu.driver().free(address)?,
            Resource::Array(handle) => gpu.driver().free(self.arrays.remove(handle)?.address)?,
            Resource::Pinned(address) => {
                let bytes = self.pinned.remove(address, gpu, &mut server.window.lock())?;
                self.to_unmap.extend((bytes > 0).then_some((address, bytes)));
            }
            Resource::Managed(address) => {
                self.managed.free(address, gpu, &mut server.window.lock())?
            }
            Resource::Stream(handle) => {
                server.unattended.lock().close(self.streams.remove(handle)?)
            }
            Resource::Event(handle) => _ = self.events.remove(handle)?,
            Resource::Graphics(handle) => self.unregister(handle, gpu)?,
            Resource::Module(handle) => {
                let references = &self.registry.references;
                let is_elsewhere = |key: &u64| {
                    references.get(key).is_some_and(|reference| reference.named.module != handle)
                };
                self.bindings.retain(|key, _| is_elsewhere(key));
                self.registry.unload(gpu, handle)?;
            }
        }
        Ok(())
    }

    /// Releases all that the contexts for which `is_doomed` holds own.
    pub fn release_where(
        &mut self,
        gpu: &mut Gpu,
        server: &Server,
        is_doomed: impl Fn(u64) -> bool,
    ) -> Status {
        let doomed = self.resources.iter().filter(|&(_, &context)| is_doomed(context));
        for resource in doomed.map(|(&resource, _)| resource).collect::<Vec<_>>() {
            self.leaks.note_lost(resource);
            self.release(gpu, server, resource)?;
        }
        Ok(())
    }
}

impl Call<'_> {
    /// Gives `context` a block of memory, which the program should free.
    pub fn hold(&mut self, memory: Resource, context: u64, bytes: u64) {
        let origin = self.origin();
        self.process.resources.insert(memory, context);
        self.process.leaks.note_held(memory, origin, bytes);
    }

    pub fn release(&mut self, resource: Resource) -> Status {
        self.process.release(&mut self.gpu, self.server, resource)
    }

    /// Waits for the device, and releases what these contexts own. A fault that the program has not
    /// heard of yet is returned, and cleared all the same.
    pub fn release_contexts(&mut self, is_doomed: impl Fn(u64) -> bool) -> Status {
        let was_running = self.check_device().is_ok();
        let status = self.drain();
        if status.is_err() {
            self.server.messages.lock().tell_trouble(&mut self.gpu);
            self.gpu.driver().abandon();
        }
        self.process.release_where(&mut self.gpu, self.server, is_doomed)?;
        if was_running { status } else { Ok(()) }
    }

    /// Leaves the device's settings and limits as a new process finds them.
    pub fn reset_settings(&mut self) -> Status {
        self.process.settings = Default::default();
        self.process.graphs = Default::default();
        self.process.registry.forget_preferences();
        Ok(self.gpu.driver().reset_limits()?)
    }
}

/// The call that undoes `call`.
pub fn counterpart(call: &str) -> &'static str {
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
