//! Calls of OpenGL in the program's context, which is left as it was found.

use super::{Problem, Refusal};
use crate::server::{Call, PAGE_BYTES, Process, Status};

pub struct Gl<'c, 'a, P: Process> {
    pub call: &'c mut Call<'a, P>,
    /// A page of the program's, for the results of queries.
    scratch: u64,
    /// The calls that undo our changes.
    undo: Vec<(&'static str, [u64; 2])>,
}

impl<'a, P: Process<Failure: From<Refusal>>> Gl<'_, 'a, P> {
    pub fn with<R>(
        call: &mut Call<'a, P>,
        work: impl FnOnce(&mut Gl<'_, 'a, P>) -> Status<P, R>,
    ) -> Status<P, R> {
        let scratch = call.client.map(PAGE_BYTES)?;
        call.peer.to_unmap.push((scratch, PAGE_BYTES));
        let mut gl = Gl { call, scratch, undo: Vec::new() };
        let result = work(&mut gl);
        while let Some((function, arguments)) = gl.undo.pop() {
            gl.run(function, &arguments)?;
        }
        result
    }

    pub fn run(&mut self, function: &str, arguments: &[u64]) -> Status<P, u64> {
        let no_context =
            || Refusal(Problem::Context, "no OpenGL context is current in this thread".into());
        Ok(self.call.client.call_opengl(function, arguments)?.ok_or_else(no_context)?)
    }

    /// For a function that returns a `GLboolean`.
    pub fn test(&mut self, function: &str, name: u32) -> Status<P, bool> {
        Ok(self.run(function, &[name.into()])? as u8 != 0)
    }

    /// For a function that gives an integer through its last argument.
    pub fn query(&mut self, function: &str, arguments: &[u64]) -> Status<P, u64> {
        self.call.client.write(self.scratch, 0_u32)?;
        self.run(function, &[arguments, &[self.scratch]].concat())?;
        Ok(self.call.client.read::<u32>(self.scratch)?.into())
    }

    /// Calls `function(what, value)`, whose effect `glGetIntegerv` shows under `shown_by`, until
    /// our work is done. Returns whether it has had that effect.
    pub fn set(
        &mut self,
        function: &'static str,
        what: u64,
        value: u64,
        shown_by: u64,
    ) -> Status<P, bool> {
        let before = self.query("glGetIntegerv", &[shown_by])?;
        if before == value {
            return Ok(true);
        }
        self.run(function, &[what, value])?;
        self.undo.push((function, [what, before]));
        let is_set = self.query("glGetIntegerv", &[shown_by])? == value;
        if !is_set {
            // The error is ours, and the program must not find it.
            self.run("glGetError", &[])?;
        }
        Ok(is_set)
    }

    /// A texture that is deleted when our work is done.
    pub fn temporary_texture(&mut self) -> Status<P, u64> {
        let (name, kept_at) = (self.query("glGenTextures", &[1])?, self.scratch + 8);
        self.call.client.write(kept_at, name as u32)?;
        self.undo.push(("glDeleteTextures", [1, kept_at]));
        Ok(name)
    }
}
