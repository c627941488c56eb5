//! OpenCL's images and its `__local` and `__constant` arguments, which have an address or a handle
//! only within a launch.

use super::arguments::Arg;
use super::launch::Launch;
use crate::base::{Error, Result};
use crate::device::Texture;
use crate::kernel::{Bindings, ConstantBuffer, ConstantSource, Kernel};
use crate::memory::GlobalMemory;
use fermisim_isa::limits::CONSTANT_BYTES;
use fermisim_isa::machine::{Parameter, Space};
use std::borrow::Cow;

/// The widest access.
const ALIGN: u64 = 16;

impl Launch {
    /// This launch with such arguments laid out, and replaced by their addresses.
    pub(super) fn with_pointers_placed(
        &self,
        kernel: &Kernel,
        memory: &GlobalMemory,
    ) -> Result<Cow<'_, Self>> {
        let parameters = &kernel.code.compiled.parameters;
        let has_pointers = parameters.iter().any(|parameter| parameter.points_to.is_some());
        if !has_pointers && self.given_images().next().is_none() {
            return Ok(Cow::Borrowed(self));
        }
        let mut launch = self.clone();
        launch.place_shared(kernel, parameters)?;
        launch.place_constant(kernel, parameters, memory)?;
        launch.place_images();
        Ok(Cow::Owned(launch))
    }

    pub(super) fn given_images(&self) -> impl Iterator<Item = &Texture> {
        self.args
            .iter()
            .filter_map(|arg| if let Arg::Image(image) = arg { Some(image) } else { None })
    }

    fn place_images(&mut self) {
        for arg in &mut self.args {
            if let Arg::Image(image) = *arg {
                let format = image.image_format().map_or(0, |format| format.word());
                let handle = Bindings::image_handle(self.images.len());
                *arg = Arg::Integer(i128::from(format) << 32 | i128::from(handle));
                self.images.push(image);
            }
        }
    }

    /// A plain number is a size in bytes too, unless the launch has dynamic shared memory and one
    /// of them is 0: then they are offsets in that. A lone argument that is left out is all of it.
    fn place_shared(&mut self, kernel: &Kernel, parameters: &[Parameter]) -> Result<()> {
        let shared: Vec<usize> = (0..parameters.len())
            .filter(|&i| parameters[i].points_to == Some(Space::Shared))
            .collect();
        let given = u64::from(self.dynamic_shared_bytes);
        if let [only] = shared[..]
            && given > 0
            && self.args.len() + 1 == parameters.len()
        {
            self.args.insert(only, Arg::Integer(0));
        }
        if shared.is_empty() || self.args.len() != parameters.len() {
            return Ok(());
        }
        let are_offsets = given > 0 && shared.iter().any(|&i| self.args[i] == Arg::Integer(0));
        let fixed = u64::from(kernel.code.compiled.static_shared_bytes);
        let base = fixed.next_multiple_of(ALIGN);
        let mut end = base + if are_offsets { given } else { 0 };
        for index in shared {
            let (number, is_offset) = match self.args[index] {
                Arg::Local(bytes) => (Some(bytes), false),
                Arg::Integer(number) => (number.try_into().ok(), are_offsets),
                _ => (None, false),
            };
            let address = match number.map(u64::from) {
                Some(offset) if is_offset && offset < given => base + offset,
                Some(bytes) if !is_offset && bytes > 0 => {
                    let start = end.next_multiple_of(ALIGN);
                    end = start + bytes;
                    start
                }
                _ => {
                    return Err(wrong(
                        kernel,
                        index,
                        "points to `__local` memory, and needs a size",
                    )
                    .hint("give it in bytes, as in `{ local = 1024 }`"));
                }
            };
            self.args[index] = Arg::Integer(address.into());
        }
        self.dynamic_shared_bytes = (end - fixed).max(given).try_into().unwrap_or(u32::MAX);
        Ok(())
    }

    /// The buffers follow the module's own constants.
    fn place_constant(
        &mut self,
        kernel: &Kernel,
        parameters: &[Parameter],
        memory: &GlobalMemory,
    ) -> Result<()> {
        let mut end = u64::from(kernel.module.0.parsed.constant_bytes());
        for (index, (parameter, arg)) in parameters.iter().zip(&mut self.args).enumerate() {
            let (address, most) = match (parameter.points_to, &*arg) {
                (Some(Space::Const), Arg::Pointer(pointer)) => (pointer.address(), u64::MAX),
                (Some(Space::Const), Arg::Constant(pointer, bytes)) => (pointer.address(), *bytes),
                _ => continue,
            };
            let (start, length) = memory
                .allocation_at(address)
                .ok_or_else(|| wrong(kernel, index, "points to no device memory"))?;
            let bytes = most.min(start + length - address);
            let offset = end.next_multiple_of(ALIGN);
            end = offset + bytes;
            if end > CONSTANT_BYTES {
                return Err(Error::refused(format!(
                    "`{}` needs {end} bytes of constant memory with argument {}, and there are {CONSTANT_BYTES}",
                    kernel.display_name(),
                    index + 1
                ))
                .hint("declare the parameter `__global const`"));
            }
            let source = ConstantSource::Memory { address, bytes };
            self.constant_buffers.push(ConstantBuffer { source, offset });
            *arg = Arg::Integer(offset.into());
        }
        Ok(())
    }
}

fn wrong(kernel: &Kernel, index: usize, problem: &str) -> Error {
    Error::input(format!("argument {} of kernel `{}` {problem}", index + 1, kernel.display_name()))
}
