//! What a kernel can do wrong with a texture or surface, and the message for it.

use crate::base::{Error, ErrorKind};
use crate::device::dimensions;
use crate::kernel::Grid;
use crate::memory::GlobalMemory;

#[derive(Clone, Copy)]
pub enum TextureProblem {
    Unbound,
    Freed,
    NotASurface,
    /// A byte, a row, and a slice or layer.
    OutsideSurface([i32; 3]),
    Unsupported(&'static str),
}

impl TextureProblem {
    /// `who` names the thread.
    pub fn explain(self, handle: u32, grid: &Grid, memory: &GlobalMemory, who: &str) -> Error {
        let fault = |what: String| Error::new(ErrorKind::Fault, format!("{what} {who}"));
        let name = grid.reference_name(handle);
        match (self, name) {
            (Self::Unsupported(feature), _) => {
                Error::input(format!("{feature} is not supported, and is used {who}"))
            }
            (_, None) => fault(format!("{handle:#x} is used as a texture or surface"))
                .hint("only references can be used; texture objects need compute capability 3.0"),
            (Self::Unbound, Some(name)) => {
                fault(format!("the texture or surface `{name}` is bound to nothing")).help(format!(
                    "bind it before the launch; a workload does so under `[textures.{name}]`"
                ))
            }
            (Self::Freed, Some(name)) => fault(format!(
                "the texture `{name}` is bound to memory that has been freed"
            ))
            .help(grid.textures.get(handle).and_then(|it| memory.describe_freed(it.pointer.0))),
            (Self::NotASurface, Some(name)) => {
                fault(format!("`{name}` is bound as a texture and used as a surface"))
            }
            (Self::OutsideSurface([x, y, z]), Some(name)) => {
                let size = grid.textures.get(handle).map(|surface| {
                    let (texels, bytes) = (dimensions(surface.extent), surface.texel_bytes());
                    format!("it has {texels} texels of {bytes} bytes, and x counts bytes")
                });
                fault(format!("an access at ({x}, {y}, {z}) is outside the surface `{name}`"))
                    .help(size)
            }
        }
    }
}
