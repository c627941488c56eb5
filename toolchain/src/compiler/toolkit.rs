//! A folder that is laid out as NVIDIA's toolkit is, for Makefiles and CMake to look inside.

use super::{RuntimeLibrary, Toolchain, cannot, headers, read, write};
use crate::{Error, Result};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The variable by which `bin/nvcc` tells `fermisim cc` the folder that it is in.
pub const TOOLKIT_VARIABLE: &str = "FERMISIM_TOOLKIT";

/// NVIDIA's libraries that our runtime library stands for.
pub(super) const RUNTIME_NAMES: [&str; 6] =
    ["cuda", "cudart", "cudart_static", "cudadevrt", "nvToolsExt", "OpenCL"];

const LIBRARY_FOLDERS: [&str; 2] = ["lib", "lib64"];
/// CMake tells a toolkit by this folder, which it never reads.
const LANDMARK: &str = "nvvm/libdevice";

impl Toolchain {
    pub fn write_toolkit(
        &self,
        folder: &Path,
        library: &RuntimeLibrary,
        simulator: &Path,
    ) -> Result<()> {
        let nvcc = folder.join("bin/nvcc");
        let is_ours = read(&nvcc).is_ok_and(|script| script.ends_with(b" cc \"$@\"\n"));
        if !is_ours && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::input(format!("`{}` is not empty", folder.display()))
                .hint("name a new folder"));
        }
        let archive = read(&self.archive(&[self.runtime_object(library, Some(simulator))?])?)?;
        let own_libraries = self.toolkit_libraries()?;
        let _whole = crate::cleanup::hold();
        for name in ["bin", LANDMARK].iter().chain(&LIBRARY_FOLDERS).map(|name| folder.join(name)) {
            fs::create_dir_all(&name).map_err(|error| cannot("create", &name, &error))?;
        }
        write(&nvcc, script(simulator))?;
        fs::set_permissions(&nvcc, Permissions::from_mode(0o755))
            .map_err(|error| cannot("write", &nvcc, &error))?;
        for libraries in LIBRARY_FOLDERS.map(|name| folder.join(name)) {
            for name in RUNTIME_NAMES {
                write(&libraries.join(format!("lib{name}.a")), &archive)?;
            }
            for (name, contents) in &own_libraries {
                write(&libraries.join(name), contents)?;
            }
        }
        headers::write_into(&folder.join("include"))
    }
}

/// `bin/nvcc`. It finds its own folder, so that this can be moved, or the script linked to.
fn script(simulator: &Path) -> String {
    let quoted = simulator.to_string_lossy().replace('\'', r"'\''");
    format!(
        "#!/bin/sh\nself=$(readlink -f \"$0\")\nexport {TOOLKIT_VARIABLE}=\"${{self%/bin/*}}\"\n\
         exec '{quoted}' cc \"$@\"\n"
    )
}
