//! One process of the program: what the server keeps for it, and what an API must add.

use super::client::{Failure, Words};
use super::handles::ObjectPages;
use super::places::{CodeAddress, Mappings};
use super::{Call, Messages, Server};
use fermisim_sim::{Error, Gpu};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::{read_dir, read_link};
use std::path::PathBuf;
use std::time::Duration;

/// A process as one API sees it: the objects that it holds, and the calls that it can make.
pub trait Process: Send + Sized + 'static {
    type Failure: Failure;

    /// `abi` is the version of the API whose structures the process expects.
    fn new(abi: u32) -> Self;

    /// The child that this process has forked.
    fn forked(&self) -> Self;

    /// Whether a call of this name is one of the API's.
    fn serves(name: &str) -> bool;

    /// A call's name as its manual has it.
    fn plain_name(name: &str) -> &str {
        name
    }

    /// Carries out the call that `call` names.
    fn perform(call: &mut Call<'_, Self>, arguments: &Words) -> Result<(), Self::Failure>;

    /// Tells the user why the call `name` has failed, and returns the code that the program gets.
    fn explain(name: &str, failure: Self::Failure, messages: &mut Messages) -> u32;

    fn holds_resources(&self) -> bool;

    /// Warnings of the memory that it has never freed, once it has ended.
    fn take_leaks(&mut self) -> Vec<Error>;

    /// Frees all that it holds, once it has ended and the device is idle.
    fn release_all(&mut self, gpu: &mut Gpu, server: &Server);

    /// Called now and then between calls, once [`Server::keep_attending`] has been.
    fn attend(&mut self, _gpu: &mut Gpu, _server: &Server) {}
}

/// What the server keeps for a process, whichever API it calls.
#[derive(Default)]
pub struct Peer {
    id: Option<Pid>,
    /// How many sockets it has open to the server. It has ended when there are none.
    pub(super) connections: usize,
    /// The simulated time for which its calls have held it up.
    pub(super) waited: Duration,
    /// How long it has slept beside queued work since it last waited or polled.
    pub slept: Duration,
    /// Addresses and sizes of pages that it is to give back when this call ends.
    pub to_unmap: Vec<(u64, u64)>,
    mappings: Mappings,
    /// Whether it has mapped the window of pinned memory, once it has tried.
    pub(super) has_window: Option<bool>,
    pub(super) objects: ObjectPages,
}

impl Peer {
    pub(super) fn new(id: Option<Pid>, objects: ObjectPages) -> Self {
        Self { id, connections: 1, objects, ..Self::default() }
    }

    pub(super) fn forked(&self, id: Option<Pid>) -> Self {
        Self { has_window: self.has_window, ..Self::new(id, self.objects.clone()) }
    }

    /// Its current folder, which it may have changed since it started.
    pub fn folder(&self) -> PathBuf {
        self.id.and_then(|id| read_link(format!("/proc/{id}/cwd")).ok()).unwrap_or_default()
    }

    pub fn threads(&self) -> Option<usize> {
        Some(read_dir(format!("/proc/{}/task", self.id?)).ok()?.count())
    }

    /// Which of its files has the code at `address`.
    pub fn locate(&mut self, address: u64) -> Option<CodeAddress> {
        self.mappings.locate(self.id.filter(|_| address != 0)?, address)
    }

    pub(super) fn kill(&self) {
        if let Some(id) = self.id.filter(|_| self.connections > 0) {
            _ = kill(id, Signal::SIGKILL);
        }
    }
}
