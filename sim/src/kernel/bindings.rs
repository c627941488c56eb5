//! What a module's texture and surface references are bound to.

use super::module::Module;
use super::names::{demangle, resolve};
use crate::base::Result;
use crate::device::Texture;
use std::sync::{Arc, MutexGuard, PoisonError};

/// The most that one thread reads from a surface or writes to it.
pub const SURFACE_ACCESS_BYTES: u64 = 16;

/// An image's handle has this bit, then its number, and in its low byte the kernel's sampler.
const IMAGE: u32 = 1 << 31;

/// What a module's references are bound to. A launch keeps them as they were when it was issued.
#[derive(Clone, Default)]
pub struct Bindings {
    /// By symbol number, which is what a reference's handle holds.
    textures: Vec<Option<Texture>>,
    /// Those among a launch's arguments.
    pub images: Vec<Texture>,
    /// Where accesses outside a surface are sent: bytes that stay zero, then bytes to write to.
    pub outside_surfaces: u64,
}

impl Bindings {
    pub fn image_handle(number: usize) -> u32 {
        IMAGE | (number as u32) << 8
    }

    #[inline]
    pub fn get(&self, handle: u32) -> Option<Texture> {
        match handle.checked_sub(IMAGE) {
            Some(rest) => Some(self.images.get(rest as usize >> 8)?.sampled_by(rest & 0xff)),
            None => *self.textures.get(handle as usize)?,
        }
    }

    pub fn bound(&self) -> impl Iterator<Item = &Texture> {
        self.textures.iter().flatten().chain(&self.images)
    }
}

impl Module {
    /// The texture and surface references, named as in the PTX.
    pub fn texture_names(&self) -> Vec<&str> {
        let references = self.0.parsed.symbols().iter().filter(|symbol| symbol.is_reference);
        references.map(|symbol| symbol.name.as_str()).collect()
    }

    pub(crate) fn bindings(&self) -> MutexGuard<'_, Arc<Bindings>> {
        self.0.bindings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The source name of the reference that `handle` stands for, if it stands for one.
    pub(crate) fn reference_name(&self, handle: u32) -> Option<String> {
        let symbol = self.0.parsed.symbols().get(handle as usize)?;
        symbol.is_reference.then(|| demangle(&symbol.name, false))
    }

    pub(crate) fn set_binding(&self, name: &str, texture: Option<Texture>) -> Result<()> {
        let name = resolve(name, "texture or surface", &self.texture_names())?;
        let (symbols, mut bindings) = (self.0.parsed.symbols(), self.bindings());
        let textures = &mut Arc::make_mut(&mut bindings).textures;
        textures.resize(symbols.len(), None);
        for (symbol, binding) in symbols.iter().zip(textures) {
            if symbol.is_reference && symbol.name == name {
                *binding = texture;
            }
        }
        Ok(())
    }
}
