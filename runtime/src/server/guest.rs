//! A process with all the APIs that it may call, and one call of one of them.

use super::Server;
use super::client::{Client, Line, Message};
use super::process::{Peer, Process};
use fermisim_sim::{Error, Gpu};
use fermisim_toolchain::cleanup;
use parking_lot::{Mutex, MutexGuard};
use std::time::Duration;

pub struct Guest {
    pub peer: Mutex<Peer>,
    pub apis: Vec<Box<dyn Api>>,
}

/// One call of a program, with all that it may touch.
pub struct Call<'a, P: Process> {
    /// The C function's name, as the program was linked to it.
    pub name: &'a str,
    pub gpu: MutexGuard<'a, Gpu>,
    pub peer: MutexGuard<'a, Peer>,
    pub process: MutexGuard<'a, P>,
    pub client: Client<'a, P::Failure>,
    pub server: &'a Server,
    /// The host thread that made it, or 0 for one that runs callbacks.
    pub thread: u64,
    /// The address that it returns to.
    pub caller: u64,
    /// The simulated host's clock when its turn began.
    pub(super) clock: Duration,
}

/// A call's result, and the time for which the process has waited in all.
type Answer = (u32, Duration);

/// A [`Process`] of any API.
pub trait Api: Send + Sync {
    fn serves(&self, name: &str) -> bool;
    /// `None` if the process must not go on.
    fn answer(&self, _: &Server, _: &Mutex<Peer>, _: &mut Line, _: &Message) -> Option<Answer>;
    fn forked(&self) -> Box<dyn Api>;
    fn holds_resources(&self) -> bool;
    fn take_leaks(&self) -> Vec<Error>;
    fn release_all(&self, gpu: &mut Gpu, server: &Server);
    fn attend(&self, gpu: &mut Gpu, server: &Server);
}

pub fn api<P: Process>(abi: u32) -> Box<dyn Api> {
    Box::new(Mutex::new(P::new(abi)))
}

impl Guest {
    pub fn answer(&self, server: &Server, line: &mut Line, message: &Message) -> Option<Answer> {
        let api = self.apis.iter().find(|api| api.serves(&message.name))?;
        api.answer(server, &self.peer, line, message)
    }

    pub fn holds_resources(&self) -> bool {
        self.apis.iter().any(|api| api.holds_resources())
    }
}

impl<P: Process> Api for Mutex<P> {
    fn serves(&self, name: &str) -> bool {
        P::serves(name)
    }

    fn answer(
        &self,
        server: &Server,
        peer: &Mutex<Peer>,
        line: &mut Line,
        &Message { ref name, thread, caller, ref arguments }: &Message,
    ) -> Option<Answer> {
        let mut client = line.in_call::<P::Failure>();
        if server.settings.is_debugged {
            client.flush_output().ok()?;
        }
        let mut gpu = server.take_turn();
        let (clock, peer, process) = (gpu.driver().host_clock(), peer.lock(), self.lock());
        let mut call = Call { name, gpu, peer, process, client, server, thread, caller, clock };
        let status = P::perform(&mut call, arguments);
        // A program must not hear that its kernel failed, when a signal is ending us both.
        cleanup::give_way();
        call.count_wait();
        for (address, bytes) in std::mem::take(&mut call.peer.to_unmap) {
            _ = call.client.unmap(address, bytes);
        }
        let printed = call.gpu.take_printed();
        if !printed.is_empty() {
            _ = call.client.print(&printed);
        }
        let mut messages = server.messages.lock();
        messages.tell_trouble(&mut call.gpu);
        if messages.is_abandoned {
            return None;
        }

        let waited = call.peer.waited;
        let Err(failure) = status else { return Some((0, waited)) };
        let code = P::explain(name, failure, &mut messages);
        (!messages.has_hit_limit()).then_some((code, waited))
    }

    fn forked(&self) -> Box<dyn Api> {
        Box::new(Self::new(self.lock().forked()))
    }

    fn holds_resources(&self) -> bool {
        self.lock().holds_resources()
    }

    fn take_leaks(&self) -> Vec<Error> {
        self.lock().take_leaks()
    }

    fn release_all(&self, gpu: &mut Gpu, server: &Server) {
        self.lock().release_all(gpu, server);
    }

    fn attend(&self, gpu: &mut Gpu, server: &Server) {
        self.lock().attend(gpu, server);
    }
}
