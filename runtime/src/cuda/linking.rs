//! Relocatable device code: all that one program or shared library has of it is one module.

use super::modules::Named;
use super::status::Status;
use fermisim_toolchain::device_link::Linker;

/// A program or a shared library, by where it is loaded and by its file.
pub type Binary = (u64, String);

#[derive(Clone, Default)]
pub struct Links(Vec<Link>);

#[derive(Clone)]
struct Link {
    binary: Binary,
    /// The handles of its fat binaries. The first is the module's too.
    handles: Vec<u64>,
    linker: Status<Linker>,
}

impl Links {
    /// Adds the PTX of the fat binary `handle`, and returns the handle of its module.
    pub fn add(&mut self, binary: Binary, handle: u64, ptx: Status<String>) -> u64 {
        let known = self.0.iter().position(|link| link.binary == binary);
        let place = known.unwrap_or_else(|| {
            self.0.push(Link { binary, handles: Vec::new(), linker: Ok(Linker::default()) });
            self.0.len() - 1
        });
        let link = &mut self.0[place];
        link.handles.push(handle);
        match (&mut link.linker, ptx) {
            (Ok(linker), Ok(ptx)) => linker.add(&ptx),
            (Ok(_), Err(failure)) => link.linker = Err(failure),
            (Err(_), _) => {}
        }
        link.handles[0]
    }

    /// Drops what a library that has been unloaded left at this address.
    pub fn forget(&mut self, handle: u64) {
        self.0.retain(|link| !link.handles.contains(&handle));
    }

    /// The PTX of the module `handle`, if it is a linked one.
    pub fn module(&self, handle: u64) -> Option<Status<String>> {
        let link = self.0.iter().find(|link| link.handles[0] == handle)?;
        Some(link.linker.as_ref().map(Linker::module).map_err(Clone::clone))
    }

    /// Where the thing is that the fat binary `handle` calls `name`.
    pub fn named(&self, handle: u64, name: String) -> Named {
        for link in &self.0 {
            if let Some(unit) = link.handles.iter().position(|&other| other == handle) {
                let linked = link.linker.as_ref().map(|linker| linker.linked_name(unit, &name));
                return Named { module: link.handles[0], name: linked.unwrap_or(&name).to_owned() };
            }
        }
        Named { module: handle, name }
    }
}
