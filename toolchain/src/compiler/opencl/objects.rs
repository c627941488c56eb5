//! OpenCL's compiled objects and libraries, which are LLVM's bitcode before it is optimised.

use crate::Result;
use crate::compiler::cache::digest;
use crate::compiler::ir::UNOPTIMISED_IR;
use crate::compiler::{BuildOptions, Toolchain, read, write};
use std::path::Path;

pub fn is_opencl_object(binary: &[u8]) -> bool {
    binary.starts_with(b"BC\xc0\xde")
}

impl Toolchain {
    pub fn opencl_object(&self, source: &Path, options: &BuildOptions) -> Result<Vec<u8>> {
        let (toolchain, mut flags) = self.for_opencl(options)?;
        flags.add(["-c"]).add(UNOPTIMISED_IR);
        read(&self.cache.file("unit.bc", &toolchain.recipe(source, &flags), |output| {
            toolchain.compile_opencl(source, &flags, output, options.capability)
        })?)
    }

    /// `options` with which whatever is compiled takes in `objects`.
    pub fn linking(&self, objects: &[Vec<u8>], options: &BuildOptions) -> Result<BuildOptions> {
        let mut options = options.clone();
        for object in objects {
            let fill = |folder: &Path| write(&folder.join("object.bc"), object);
            let path = self.cache.folder(&digest(object), fill)?.join("object.bc");
            let flags = ["-Xclang", "-mlink-bitcode-file", "-Xclang", &path.to_string_lossy()];
            options.flags.extend(flags.map(String::from));
        }
        Ok(options)
    }
}
