//! Binding a module's texture and surface references to memory.

use super::{Gpu, Launch};
use crate::base::{Error, Result};
use crate::device::{Texture, TextureLayout};
use crate::kernel::{Module, SURFACE_ACCESS_BYTES};
use std::sync::Arc;

impl Gpu {
    /// Binds a texture reference, named as in the PTX or in its C++ source, for the launches that
    /// are issued from now on.
    pub fn bind_texture(&mut self, module: &Module, name: &str, texture: &Texture) -> Result<()> {
        if !Arc::ptr_eq(&self.device, &module.0.device) {
            return Err(Error::input("the module was loaded on another GPU"));
        }
        self.check_texture(texture)?;
        module.set_binding(name, Some(*texture))
    }

    /// Binds a surface reference to an array. How the array would be sampled does not matter.
    pub fn bind_surface(&mut self, module: &Module, name: &str, array: &Texture) -> Result<()> {
        if !matches!(array.layout, TextureLayout::Array | TextureLayout::Layered) {
            return Err(Error::input("a surface is bound to an array, not to linear memory"));
        }
        self.prepare_surfaces(module)?;
        self.bind_texture(module, name, array)
    }

    pub(super) fn prepare_images(&mut self, module: &Module, launch: &Launch) -> Result<()> {
        launch.given_images().try_for_each(|image| {
            self.check_texture(image)?;
            self.prepare_surfaces(module)
        })
    }

    fn check_texture(&self, texture: &Texture) -> Result<()> {
        texture.check(&self.device)?;
        self.chip.memory().check(texture.pointer.0, texture.bytes()).map(drop)
    }

    fn prepare_surfaces(&mut self, module: &Module) -> Result<()> {
        if module.bindings().outside_surfaces == 0 {
            let outside =
                self.driver().allocate("the outside of surfaces", 2 * SURFACE_ACCESS_BYTES)?;
            Arc::make_mut(&mut module.bindings()).outside_surfaces = outside;
        }
        Ok(())
    }

    /// Unbinds a texture or surface reference, for the launches that are issued from now on.
    pub fn unbind_texture(&mut self, module: &Module, name: &str) -> Result<()> {
        module.set_binding(name, None)
    }
}
